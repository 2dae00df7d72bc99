"""Compiles what follows from a change to model parameters, and the conditions on that change.

A parameter may change only if the start and the kernels stay as they are. That is tried on small
changes at export, and checked again in compiled code for the values that a host gives.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import casadi
import numpy as np

from gridoxide.compiler.emitter import REALS, Emitter
from gridoxide.compiler.lowering import lower
from gridoxide.devices.group import Group
from gridoxide.devices.tuning import CHANGES_FORM, DERIVED_FIELDS
from gridoxide.engine.state import Engine
from gridoxide.errors import InputError, listing
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column, function_of
from gridoxide.native import machine
from gridoxide.native.cache import cached, digest
from gridoxide.native.structs import WORDS_PER_FIELD
from gridoxide.simulation.fields import FIELD_PLACES
from gridoxide.simulation.portable.image import Image
from gridoxide.system.system import System

_MOVES_START = "moves the starting point"
_SAME = 1e-9  # a residual that moves less than this has only been rounded differently
_MOST_NAMES = 8
_TRIAL_SHARE = 1e-2
_ARGUMENTS = "ptr %engine, ptr %given"


@dataclass(frozen=True)
class _Chosen:
    name: str
    number: int  # its place among those that the host gives
    traced: str  # its name in the trace


class Tuning:
    """`int64 gridoxide_tune(Engine *, const double *)` writes all that depends on `names`.

    It returns 0, or else 1 + the place in `objections` of a condition that the values break.
    One of `tunable` that would move the start is not refused, but listed in `left_out`.
    """

    def __init__(
        self, system: System, image: Image, names: Sequence[str], tunable: Container[str] = ()
    ):
        self.left_out: set[str] = set()
        devices, unfit = list[_Device](), list[tuple[str, str]]()
        for (group, member), chosen in _find(system, names).items():
            device_of = partial(_Device, image.engine, system.groups[group], member)
            own = dict((device := device_of(chosen)).unfit())
            unfit += [(n, why) for n, why in own.items() if n not in tunable or why == CHANGES_FORM]
            self.left_out.update(own)
            if fit := [each for each in chosen if each.name not in own]:
                devices.append(device_of(fit) if own else device)
        _refuse(system, unfit)
        self.objections = [text for device in devices for text in device.objections()]
        self.source = _source(devices)

    def portable_code(self, target: machine.Target) -> bytes:
        def build() -> bytes:
            module = machine.parse(self.source)
            machine.optimise(module)
            return machine.emit_portable(module, target, "gridoxide_")

        with machine.llvm_lock:
            return cached(digest(self.source, machine.machine_identity(), *target), build)


def _find(system: System, names: Sequence[str]) -> dict[tuple[int, int], list[_Chosen]]:
    """The parameters of each device, by its group and its place in that."""
    wanted, found = {name.lower(): place for place, name in enumerate(names)}, defaultdict(list)
    elements = {name.partition(".")[0] for name in names}
    for number, group in enumerate(system.groups):
        for member in (at for at, own in enumerate(group.names) if elements.intersection(own)):
            for key in group.tuning.fields:
                name = group.signal_name(member, key)
                place = wanted.get(name.lower())
                if place is not None:
                    found[number, member].append(_Chosen(names[place], place, key))
    for chosen in found.values():
        chosen.sort(key=lambda each: each.number)
    if missing := set(names) - {each.name for chosen in found.values() for each in chosen}:
        raise InputError(f"no model that runs has the parameters {listing(sorted(missing))}.")
    return found


def _refuse(system: System, unfit: list[tuple[str, str]]) -> None:
    reasons = defaultdict(list)
    for name, reason in unfit:
        reasons[reason].append(name)
    if reasons:
        lines = [f"  A change {reason}: {_by_field(names)}." for reason, names in reasons.items()]
        raise InputError(
            "\n".join(
                [
                    f"{system.study.origin}: a native FMU cannot carry these [fmu] parameters.",
                    *lines,
                    "Take them off that list and set them under [parameters], or export without "
                    "--native.",
                ]
            )
        )


def _by_field(names: list[str]) -> str:
    """A long list names each field once, since that is what a pattern must leave out."""
    fields = dict.fromkeys(name.partition(".")[2] for name in names)
    return (
        listing(names) if len(names) <= _MOST_NAMES else ", ".join(f"*.{each}" for each in fields)
    )


class _Device:
    """One device's numbers as functions of its chosen parameters, with all else as it starts."""

    def __init__(self, engine: Engine, group: Group, member: int, chosen: list[_Chosen]):
        self._group, self._member, self.chosen = group, member, chosen
        trace, equations = group.trace, group.equations
        self._starts = np.array([trace.values[each.traced][member] for each in chosen])
        self._given = casadi.SX.sym("given", len(chosen))
        free = {each.traced: self._given[at] for at, each in enumerate(chosen)}
        x = engine.devices.x[group.slots("x", range(equations.x.numel()))[member]]
        settings = engine.devices.data[group.slots("data", range(len(trace.settings)))[member]]
        self._symbols = column(
            [equations.x, equations.settings, equations.scalars, *trace.parameters.values()]
        )
        self._values = column(
            [*x, *settings, 1.0, 0.0]
            + [free.get(name, trace.values[name][member]) for name in trace.parameters]
        )
        conditions = [(self._bound(each), reason) for each, reason in self._list_conditions()]
        self._conditions = [each for each in conditions if casadi.depends_on(each[0], self._given)]
        bound = [(field, at, self._bound(new)) for field, at, new in self._outcomes()]
        writes = [each for each in bound if casadi.depends_on(each[2], self._given)]
        self._effective = self._named_in(column(new for _, _, new in writes))
        # A change during the run starts from these.
        writes += [
            ("devices_parameters", group.slots("parameters", row)[member], free[key])
            for row, key in enumerate(trace.parameters)
            if key in free
        ]
        self.places = [(field, int(index)) for field, index, _ in writes]
        results = column(c != 0 for c, _ in self._conditions), column(each[2] for each in writes)
        self.function = function_of("tune", [self._given], list(results))

    def objections(self) -> list[str]:
        return [
            f"the value of {' or '.join(self._named_in(condition))} {reason}"
            for condition, reason in self._conditions
        ]

    def unfit(self) -> Iterator[tuple[str, str]]:
        """The parameters that cannot move a little either way, each with the reason."""
        for at, each in enumerate(self.chosen):
            change = np.zeros(len(self.chosen))
            change[at] = _TRIAL_SHARE * (abs(self._starts[at]) or 1.0)
            reasons = [self._objection(self._starts + sign * change) for sign in (1, -1)]
            if all(reasons):
                yield each.name, reasons[0]
            elif each.name not in self._effective:
                yield each.name, "has no effect on the equations"

    def _objection(self, values: Values) -> str:
        met = self.function.call([values])[0].full().ravel()
        return next((self._conditions[at][1] for at in np.flatnonzero(met == 0)), "")

    def _named_in(self, expression: Expr) -> list[str]:
        return [
            each.name
            for at, each in enumerate(self.chosen)
            if casadi.depends_on(expression, self._given[at])
        ]

    def _bound(self, expression: Expr) -> Expr:
        return casadi.substitute(casadi.SX(expression), self._symbols, self._values)

    def _as_exported(self, expression: Expr) -> float:
        exported = casadi.substitute(self._bound(expression), self._given, casadi.SX(self._starts))
        return float(casadi.evalf(exported))

    def _list_conditions(self) -> Iterator[tuple[Expr, str]]:
        trace, equations = self._group.trace, self._group.equations
        for at, each in enumerate(self.chosen):
            if self._group.tuning.is_structural(each.traced):
                yield self._given[at] == self._starts[at], CHANGES_FORM
        yield from self._group.tuning.rules()
        for unknown in equations.unknowns.values():
            is_state = casadi.SX(unknown.time) != 0
            yield is_state == self._as_exported(is_state), CHANGES_FORM
        conditions, guesses, limits = equations.resolve(
            trace.conditions,
            [trace.guesses[name] for name in trace.settings if name not in trace.solved],
            [gap for at in trace.limits for gap in (at.value - at.low, at.high - at.value)],
        )
        for still in column([equations.rates, conditions, guesses]).nonzeros():
            yield casadi.fabs(still - self._as_exported(still)) <= _SAME, _MOVES_START
        widths = [width for limit in trace.limits for width in limit.widths]
        for gap, width in zip(limits.nonzeros(), widths, strict=True):
            if trace.values[width][self._member] > _SAME:
                yield casadi.fabs(gap) <= _SAME, "moves a limit that was widened to the start"
            yield gap >= -_SAME, "leaves the starting point beyond a limit"

    def _outcomes(self) -> Iterator[tuple[str, int, Expr]]:
        """Each number of the engine that a parameter may reach: field, index and value."""
        group, member, trace = self._group, self._member, self._group.trace
        constants = group.kernels.constants_of(group.equations.parameters)
        for row, constant in enumerate(constants.nonzeros(), start=len(trace.settings)):
            yield "devices_data", group.slots("data", row)[member], constant
        for each in group.tuning.derived:
            yield DERIVED_FIELDS[each.array], each.indices[member], each.expression


def _source(devices: list[_Device]) -> str:
    """The kernels' emitter works in lanes, of which this uses the first."""
    declarations: dict[str, None] = {}
    functions, calls, first = [], [], 1
    for number, device in enumerate(devices):
        functions.append(_device_source(device, f"device{number}", first, Emitter(declarations)))
        earlier = f"%broken{number - 1}" if number else "0"
        calls.append(f"%broken{number} = call i64 @device{number}({_ARGUMENTS}, i64 {earlier})")
        first += device.function.nnz_out(0)
    result = f"%broken{len(devices) - 1}" if devices else "0"
    tune = [f"define i64 @tune({_ARGUMENTS}) nounwind {{", *calls, f"ret i64 {result}", "}"]
    return "\n".join([*declarations, *functions, *tune])


def _device_source(device: _Device, name: str, first_objection: int, out: Emitter) -> str:
    is_met: dict[int, str] = {}

    def load(_: int, row: int) -> str:
        place = out.emit(f"getelementptr double, ptr %given, i64 {device.chosen[row].number}")
        value = out.emit(f"load double, ptr {place}")
        return out.emit(f"insertelement {REALS} zeroinitializer, double {value}, i32 0")

    def store(result: int, row: int, lanes: str) -> None:
        value = out.emit(f"extractelement {REALS} {lanes}, i32 0")
        if result == 0:
            is_met[row] = out.emit(f"fcmp one double {value}, 0.0")
            return
        field, index = device.places[row]
        offset = WORDS_PER_FIELD * FIELD_PLACES[field]
        word = out.emit(f"getelementptr i64, ptr %engine, i64 {offset}")
        array = out.emit(f"load ptr, ptr {word}")
        place = out.emit(f"getelementptr double, ptr {array}, i64 {index}")
        out.lines.append(f"store double {value}, ptr {place}")

    lower(device.function, out, load, store)
    broken = "%earlier"
    # The first condition that is broken says the most, so it is chosen last.
    for row in sorted(is_met, reverse=True):
        broken = out.emit(f"select i1 {is_met[row]}, i64 {broken}, i64 {first_objection + row}")
    head = f"define internal i64 @{name}({_ARGUMENTS}, i64 %earlier) nounwind noinline {{"
    return "\n".join([head, *out.lines, f"ret i64 {broken}", "}"])
