"""Which of a batch's parameters may change during a run, and the numbers that follow them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import casadi

from gridoxide.compiler import Batch, Code, Element, Kernels, one_thread_traces
from gridoxide.engine.codes import Derived
from gridoxide.errors import InputError
from gridoxide.language import Label, Parameter, scope_of
from gridoxide.language.maths import Expr, both
from gridoxide.language.trace import Values, column
from gridoxide.language.traced import traced
from gridoxide.network.grid import IndexArray

CHANGES_FORM = "changes the form of the model's equations"
# Each array's name in the engine's table.
DERIVED_FIELDS = {
    Derived.TIME_CONSTANT: "equations_time_constant",
    Derived.INERTIA: "sources_inertia",
    Derived.DELAY: "memories_delay_length",
    Derived.RELAY_TIME: "relays_times",
}


class DerivedNumber(NamedTuple):
    array: Derived
    indices: IndexArray  # in that array, for each device
    expression: Expr


class Tuning:
    def __init__(self, batch: Batch, elements: tuple[Element, ...], kernels: Kernels):
        self._trace, self._kernels = batch.trace, kernels
        # The models' numeric fields, by their keys.
        self.fields: dict[str, Parameter] = {
            scope_of(number, model) + name: field
            for number, element in enumerate(elements)
            for model in element.models
            for name, field in model.parameters.items()
            if not isinstance(field, Label)
        }
        self.derived: list[DerivedNumber] = []
        self.is_wanted = False  # one of its parameters has been named as an input

    @property
    def heights(self) -> dict[str, int]:
        """The first derived number says whether the `rules` hold."""
        if not self.fields:
            return {"parameters": 0, "derived": 0}
        return {"parameters": len(self._trace.parameters), "derived": 1 + len(self.derived)}

    def derive(self, array: Derived, indices: IndexArray, expression: Expr) -> Values:
        """Its value for each device. From here on, it follows a change of parameter."""
        if not traced(expression).is_constant():
            self.derived.append(DerivedNumber(array, indices, expression))
        return self._trace.evaluate(expression)

    def rules(self) -> Iterator[tuple[Expr, str]]:
        """Conditions on the parameters, each with what a value that breaks it does."""
        for key, field in self.fields.items():
            if (value := self._trace.parameters.get(key)) is None:
                continue
            if field.at_least is not None:
                yield value >= field.at_least, f"falls below {field.at_least:g}"
            if field.above is not None:
                yield value > field.above, f"is not above {field.above:g}"
        for check in self._trace.checks:
            if check.otherwise != "warning":
                yield check.condition, f"breaks the model's rule: {check.message}"
        for decision in self._trace.decisions:
            yield decision, CHANGES_FORM

    def is_structural(self, key: str) -> bool:
        return bool(self.fields[key].one_of) or key in self._in_fixed_tables

    @one_thread_traces()
    def objection(self, key: str) -> str:
        """Why a field cannot change during a run; empty if it can."""
        if self.is_structural(key):
            return f"a change to it {CHANGES_FORM}"
        return "" if key in self._effective else "no equation reads it after the start"

    def require(self, key: str, name: str) -> None:
        if objection := self.objection(key):
            raise InputError(
                f"{name} cannot be set during a run, since {objection}. Set it under [parameters]."
            )
        self.is_wanted = True

    @cached_property
    def code(self) -> Code:
        holds = casadi.SX(1)
        for condition, _ in self.rules():
            holds = both(holds, casadi.SX(condition) != 0)
        return self._kernels.tuning([holds, *(each.expression for each in self.derived)])

    @cached_property
    def _effective(self) -> set[str]:
        constants = self._kernels.constants_of(column(self._trace.parameters.values()))
        times = [state.time for state in self._trace.states.values()]
        others = [source.inertia for source in self._trace.sources]
        others += [delay.length for delay in self._trace.delays]
        others += [time for trigger in self._trace.triggers for time in trigger.times]
        return _parameters_in([constants, *times, *others])

    @cached_property
    def _in_fixed_tables(self) -> set[str]:
        triggers = self._trace.triggers
        thresholds = [level.threshold for trigger in triggers for level in trigger.levels]
        return self.in_wiring | _parameters_in([*thresholds, *(each.is_used for each in triggers)])

    @cached_property
    def in_wiring(self) -> set[str]:
        """The fields that name a bus, scale an input, or size a relay's action."""
        trace = self._trace
        settings = [value for trigger in trace.triggers for value in trigger.settings.values()]
        buses = [terminal.bus for terminal in trace.terminals]
        return _parameters_in([*buses, *(each.scale for each in trace.inputs), *settings])


def _parameters_in(expressions: list[Expr]) -> set[str]:
    return {symbol.name() for symbol in casadi.symvar(column(expressions))}
