"""The language in which a model is written: parameters, variables and their equations."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from casadi import SX

from gridoxide.language.declarations import (
    Check,
    Delay,
    Input,
    Latch,
    Limit,
    State,
    Trigger,
    excess_key,
)
from gridoxide.language.maths import Expr, clamp, where
from gridoxide.language.trace import Trace, variables_in

Bounds = tuple[Expr, Expr]
AnyModel = TypeVar("AnyModel", bound="Model")


@dataclass
class Parameter:
    """A number from the model's record. The order of declaration is the order of the fields."""

    description: str
    unit: str = "pu"
    at_least: float | None = None
    above: float | None = None
    one_of: tuple[int, ...] = ()
    default: float | None = None  # for a last field, which some records omit
    typical: float | None = None  # for a study that does not give the field
    name: str = field(default="", init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: "Model | None", owner: type) -> Expr:
        return self if model is None else model.trace.parameter(model.scope + self.name)

    def objection(self, value: float) -> str:
        """What the value must be, if it is not."""
        if self.at_least is not None and value < self.at_least:
            return f"at least {self.at_least:g}"
        if self.above is not None and value <= self.above:
            return f"above {self.above:g}"
        if self.one_of and value not in self.one_of:
            return "one of " + ", ".join(map(str, self.one_of))
        return ""


class Label(Parameter):
    """A field that is text, such as a machine's or a circuit's id. Equations cannot read it."""


class Part(Generic[AnyModel]):
    """A model inside another. Its fields and variables are the other's, after `NAME_`."""

    def __init__(self, model: type[AnyModel], label: str, **typical: float):
        self._model, self._label, self._typical = model, label, typical

    def __set_name__(self, owner: type, name: str) -> None:
        self._prefix = f"{name}_"

    def __get__(self, whole: "Model", owner: type) -> AnyModel:
        return self._model(whole.trace, whole.scope + self._prefix)

    def parameters(self) -> Iterator[Parameter]:
        for name, inner in self._model.parameters.items():
            field = copy(inner)
            field.name, field.description = (
                self._prefix + name,
                f"{self._label}: {inner.description}",
            )
            field.typical = self._typical.get(name, inner.typical)
            yield field


class Model:
    """Equations, written once for all instances. A name that starts with `_` is no output."""

    parameters: ClassVar[dict[str, Parameter]] = {}

    def __init_subclass__(cls) -> None:
        cls.parameters = dict(cls.parameters)
        for name, item in vars(cls).items():
            if isinstance(item, Parameter):
                cls.parameters[name] = item
            elif isinstance(item, Part):
                cls.parameters.update((field.name, field) for field in item.parameters())

    def __init__(self, trace: Trace, scope: str):
        self.trace = trace
        self.scope = scope

    def equations(self, wires: Any) -> None:
        raise NotImplementedError

    def has_effect(self, wires: Any) -> bool:
        """If not, the model is left out, with a warning."""
        return True

    # Variables.

    def variable(self, name: str) -> Expr:
        """A variable that is given its equation elsewhere, which is how a loop is closed."""
        return self.trace.symbol(self.scope + name)

    def define(self, name: str, value: Expr, unit: str = "pu") -> Expr:
        self._show(name, unit)
        return self.trace.define(self.scope + name, value)

    def integrate(
        self,
        name: str,
        rate: Expr,
        time: Expr = 1.0,
        limits: Bounds | None = None,
        rests_at: Expr | None = None,
        starts_at: Expr | None = None,
    ) -> Expr:
        """The state with `time · d(state)/dt = rate`. Limits are non-windup, and may vary.

        One that starts pressed against a limit, as a limiter's does, `rests_at` that limit. One
        that is not at rest, such as a battery's charge, `starts_at` a value.
        """
        self._show(name, "pu")
        trace, name = self.trace, self.scope + name
        if starts_at is not None:
            trace.moving[name] = trace.guesses[name] = starts_at
        if rests_at is not None:
            if limits is None:
                raise ValueError("rests_at needs limits, one of which the state rests on")
            trace.resting[name] = rests_at
        if limits is None:
            trace.states[name] = State(trace.claim(name), rate, time, angle=False)
            return trace.symbol(name)
        state, (low, high) = trace.symbol(f"{name}#state"), trace.widened(name, *limits)
        limit = Limit(name, state, low, high, pull=rate)
        side = trace.setting(limit.side, 0.0)
        # What follows sees the bound itself, even while an event keeps the state pinned.
        output = trace.define(name, where(side == 0, state, where(side > 0, high, low)))
        trace.states[name] = State(state, where(side == 0, rate, output - state), time, angle=False)
        trace.limits.append(limit)
        return output

    def angle(self, name: str, speed: Expr) -> Expr:
        """An angle in the network's frame, that gains on nominal frequency by `speed` rad/s."""
        self._show(name, "rad")
        name = self.scope + name
        self.trace.states[name] = State(self.trace.claim(name), speed, 1.0, angle=True)
        return self.trace.symbol(name)

    def clip(self, name: str, value: Expr, low: Expr, high: Expr) -> Expr:
        """A limiter with no state. Like every limit, it is widened if the start lies beyond it."""
        low, high = self.trace.widened(self.scope + name, low, high)
        self.trace.limits.append(Limit(self.scope + name, value, low, high))
        return self.define(name, clamp(value, low, high))

    def remember(self, name: str, following: Expr, start: Expr = 0.0) -> Expr:
        """A latch or timer: fixed through a step, and set to `following` once that is accepted."""
        self.trace.latches.append(latch := Latch(self.scope + name))
        self.trace.define(latch.following, following)
        if isinstance(start, SX):
            return self.starting(name, start)
        # Left out of Newton's method, whose round-off would make a latch at 0 read as set.
        self._show(name, "pu")
        return self.trace.setting(self.scope + name, start)

    def delay(self, name: str, value: Expr, time: Expr) -> Expr:
        """`value` as it was `time` seconds ago."""
        self.trace.delays.append(delay := Delay(self.scope + name, time))
        source = self.trace.define(delay.source, value)
        # A delay shorter than the step reaches into it, and so takes a share of the present.
        share = self.trace.setting(delay.share, 0.0)
        past = self.trace.setting(delay.past, source, solved=True)
        self.initially(past - source)
        return self.define(name, past + share * source)

    def voltage_at(self, bus: Expr) -> tuple[Expr, Expr]:
        """The real and imaginary voltage of the bus whose number is the parameter `bus`."""
        return self.trace.terminal(self.scope, bus, by_number=True).voltage

    @property
    def elapsed(self) -> Expr:
        """The length of the step being accepted, for timers."""
        return self.trace.elapsed

    @property
    def ease(self) -> Expr:
        """1, except while a hard solution is approached from 0, where currents should be linear."""
        return self.trace.ease

    def given(self, name: str) -> Expr:
        """A parameter that is no field of the record, but that the kind of device supplies."""
        return self.trace.parameter(self.scope + name)

    # What a model offers to the rest of the system.

    def input(
        self,
        name: str,
        start: Expr = 0.0,
        unit: str = "pu",
        *,
        solved: bool = False,
        scale: Expr = 1.0,
    ) -> Expr:
        """What a host, an event or a controller sets in `unit`, times `scale`.

        With no unit, it is a switch. If `solved`, `start` is a guess at what makes the start flat.
        """
        self.trace.inputs.append(declared := Input(self.scope + name, unit, scale))
        follows_start = not solved and bool(variables_in(start))
        setting = self.trace.setting(declared.setting, start, solved or follows_start)
        if follows_start:
            self.initially(setting - start)
        return setting

    def when(
        self,
        name: str,
        excess: Expr,
        action: Mapping[str, Any],
        *,
        delay: Expr = 0.0,
        breaker: Expr = 0.0,
        every: Expr = 0.0,
    ) -> None:
        """Fire `action`, which has an event's keys, once `excess` has been above 0 for `delay`.

        It acts `breaker` seconds later. It fires again `every` so many seconds while the condition
        holds; or with 0, only when the condition begins anew.
        """
        if not action:
            raise ValueError(f"the action of '{name}' is empty")
        key = excess_key(self.scope + name)
        trigger = Trigger(self.scope + name, self.scope, dict(action), (delay, breaker, every), key)
        self.trace.triggers.append(trigger)
        self.trace.define(key, excess)
        if trigger.value:
            if "value" not in action:
                raise ValueError(f"the action of '{name}' sets an input, but has no value")
            self.trace.define(trigger.value, 1.0 * action["value"])
        for time in trigger.times:
            self.trace.evaluate(time)  # refuses a variable, while the author's line is known
            self.require(time >= 0, f"a time of '{name}' is negative. Make it 0 or more")

    def warn_when(self, name: str, excess: Expr, message: str) -> None:
        """Warn, with the time and the element, when `excess` first rises above 0 in a run."""
        name, times = self.scope + name, (0.0, 0.0, 0.0)
        self.trace.define(key := excess_key(name), excess)
        self.trace.triggers.append(
            Trigger(name, self.scope, {}, times, key, once=True, is_quiet=True, warning=message)
        )

    # The start. Newton's method makes every rate zero, and each `initially` too.

    def guess(self, name: str, value: Expr) -> None:
        """Where the search for a state's starting value begins, if not at zero."""
        self.trace.guesses[self.scope + name] = value

    def constant(self, name: str, guess: Expr = 0.0) -> Expr:
        """A number that is chosen so that the start is flat."""
        self._show(name, "pu")
        return self.trace.setting(self.scope + name, guess, solved=True)

    def initially(self, zero: Expr) -> None:
        self.trace.conditions.append(zero)

    def starting(self, name: str, value: Expr) -> Expr:
        """What `value` was at the start."""
        constant = self.constant(name, value)
        self.initially(constant - value)
        return constant

    def holds_at_start(self, name: str, condition: Expr, message: str) -> Expr:
        """Whether `condition` held at the start. As `repair`, it names each record where not."""
        self.trace.start_checks[self.scope + name] = Check(self.scope, condition, message, "repair")
        return self.starting(name, condition) > 0.5

    # Conditions on parameters.

    def holds(self, condition: Expr) -> bool:
        """For Python's `if`. Instances that answer differently are compiled apart."""
        answers = self.trace.evaluate(condition) != 0
        self.trace.alike &= answers == answers[0]
        self.trace.decisions.append(condition if answers[0] else condition == 0)
        return bool(answers[0])

    def always(self, condition: Expr) -> bool:
        """Whether all the instances meet `condition`, so that a shortcut serves them."""
        answer = bool(self.trace.evaluate(condition)[self.trace.alike].all())
        if answer := answer and not self.trace.must_keep(condition):
            self.trace.decisions.append(condition)
        return answer

    def require(self, condition: Expr, message: str) -> None:
        """Refuse a record that does not meet `condition`."""
        self.trace.checks.append(Check(self.scope, condition, message, "error"))

    def repair(self, condition: Expr, message: str) -> None:
        """Name each record that fails `condition`, and so is changed. `strict` refuses it."""
        self.trace.checks.append(Check(self.scope, condition, message, "repair"))

    def expect(self, condition: Expr, message: str) -> None:
        """Warn of a record that does not meet `condition`."""
        self.trace.checks.append(Check(self.scope, condition, message, "warning"))

    def expect_at_start(self, name: str, condition: Expr, message: str) -> None:
        """As `expect`, for a condition on variables. The constant `name` keeps the answer."""
        self.starting(name, condition)
        self.trace.start_warnings[self.scope + name] = message

    def _show(self, name: str, unit: str) -> None:
        if not name.startswith("_"):
            self.trace.units[self.scope + name] = unit
