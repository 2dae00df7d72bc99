"""Collects what the models of one device declare while their equations run on symbols."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import casadi
import numpy as np
from numpy.typing import NDArray

from gridoxide.language.declarations import (
    Check,
    Copied,
    Delay,
    Drive,
    Input,
    Latch,
    Limit,
    Mirror,
    Source,
    State,
    Terminal,
    Trigger,
    attribute_of,
    widths_of,
)
from gridoxide.language.maths import Expr
from gridoxide.language.traced import traced

Values = NDArray[np.float64]

_DEEPEST_BY_NUMPY = 4
# Operations in which NumPy gives the very bits that CasADi does.
_EXACT: dict[int, np.ufunc] = {
    casadi.OP_ADD: np.add,
    casadi.OP_SUB: np.subtract,
    casadi.OP_MUL: np.multiply,
    casadi.OP_DIV: np.divide,
    casadi.OP_EQ: np.equal,
    casadi.OP_NE: np.not_equal,
    casadi.OP_LT: np.less,
    casadi.OP_LE: np.less_equal,
    casadi.OP_AND: np.logical_and,
    casadi.OP_OR: np.logical_or,
}


@dataclass
class Trace:
    """One device, traced for all the instances whose parameters are in `values`."""

    values: dict[str, Values]
    kept: Sequence[re.Pattern[str]] = ()  # for MODEL.FIELD: those that no shortcut may drop
    parameters: dict[str, Expr] = field(default_factory=dict)
    symbols: dict[str, Expr] = field(default_factory=dict)
    definitions: dict[str, Expr] = field(default_factory=dict)
    states: dict[str, State] = field(default_factory=dict)
    # Numbers that stay fixed through a step, but that the engine or a host may change.
    settings: list[str] = field(default_factory=list)
    solved: list[str] = field(default_factory=list)  # the settings that the start chooses
    guesses: dict[str, Expr] = field(default_factory=dict)
    resting: dict[str, Expr] = field(default_factory=dict)  # states that start on a limit
    moving: dict[str, Expr] = field(default_factory=dict)  # and those that are not at rest
    conditions: list[Expr] = field(default_factory=list)  # zero at the start
    limits: list[Limit] = field(default_factory=list)
    latches: list[Latch] = field(default_factory=list)
    delays: list[Delay] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    mirrors: list[Mirror] = field(default_factory=list)
    readings: list[Copied] = field(default_factory=list)  # of the grid's outputs
    drives: list[Drive] = field(default_factory=list)
    terminals: list[Terminal] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    start_checks: dict[str, Check] = field(default_factory=dict)  # by the setting that answers
    decisions: list[Expr] = field(default_factory=list)  # what the equations take to be true
    units: dict[str, str] = field(default_factory=dict)  # of the variables that are outputs
    start_warnings: dict[str, str] = field(default_factory=dict)  # by a setting that should be 1
    read: set[str] = field(default_factory=set)  # the wires that some model has read
    idle: list[str] = field(default_factory=list)  # the scopes of models that can have no effect

    def __post_init__(self) -> None:
        count = len(next(iter(self.values.values())))
        # The instances that take the same branches through the equations as the first.
        self.alike = np.ones(count, np.bool_)
        self.ease = casadi.SX.sym("ease")
        self.elapsed = casadi.SX.sym("elapsed")

    @property
    def observed(self) -> list[str]:
        """The variables whose values the engine may ask for."""
        return [
            *self.units,
            *(latch.following for latch in self.latches),
            *(delay.source for delay in self.delays),
            *{key: 0 for each in self.triggers for key in (each.excess, each.value) if key},
            *(drive.value for drive in self.drives),
        ]

    def parameter(self, name: str) -> Expr:
        if name not in self.parameters:
            self.parameters[name] = traced(casadi.SX.sym(name))
        return self.parameters[name]

    def must_keep(self, condition: Expr) -> bool:
        symbols = casadi.symvar(traced(condition)) if self.kept else []
        names = [attribute_of(symbol.name()).lower() for symbol in symbols]
        return any(pattern.fullmatch(name) for pattern in self.kept for name in names)

    def filled_at_start(self, name: str) -> Expr:
        """A parameter that has no value until there is an operating point."""
        self.values[name] = np.zeros(len(self.alike))
        return self.parameter(name)

    def copy(self, copied: Copied) -> Expr:
        return self.setting(copied.setting, self.filled_at_start(copied.start))

    def symbol(self, name: str) -> Expr:
        if name not in self.symbols:
            self.symbols[name] = traced(casadi.SX.sym(f"${name}"))
        return self.symbols[name]

    def is_given(self, name: str) -> bool:
        return name in self.definitions or name in self.states or name in self.settings

    def claim(self, name: str) -> Expr:
        if self.is_given(name):
            raise ValueError(f"'{attribute_of(name)}' is given a value twice")
        return self.symbol(name)

    def define(self, name: str, value: Expr) -> Expr:
        symbol = self.claim(name)
        self.definitions[name] = traced(value)
        return symbol

    def setting(self, name: str, guess: Expr, solved: bool = False) -> Expr:
        symbol = self.claim(name)
        self.settings.append(name)
        self.guesses[name] = guess
        if solved:
            self.solved.append(name)
        return symbol

    def terminal(self, scope: str, bus: Expr, by_number: bool = False) -> Terminal:
        voltage = traced(casadi.SX.sym("real")), traced(casadi.SX.sym("imaginary"))
        self.terminals.append(Terminal(scope, bus, by_number, voltage))
        return self.terminals[-1]

    def widened(self, name: str, low: Expr, high: Expr) -> tuple[Expr, Expr]:
        below, above = map(self.filled_at_start, widths_of(name))
        return low - below, high + above

    def evaluate(self, expression: Expr) -> Values:
        """An expression of parameters alone, for each instance."""
        expression = traced(expression)
        with np.errstate(all="ignore"):
            values = self._by_numpy(expression, _DEEPEST_BY_NUMPY)
        if values is None:
            return self.evaluate_column(expression)[:, 0]
        return np.full(len(self.alike), values, np.float64)

    def _by_numpy(self, expression: Expr, depth: int) -> Values | float | None:
        """Most are as small as `time == 0`, and not worth a function. None for any other."""
        if expression.is_constant():
            return float(expression)
        if expression.is_symbolic():
            return self._values_of(expression)
        if not depth or (operation := _EXACT.get(expression.op())) is None:
            return None
        first, second = (self._by_numpy(expression.dep(k), depth - 1) for k in (0, 1))
        return None if first is None or second is None else 1.0 * operation(first, second)

    def evaluate_column(self, expressions: Expr) -> Values:
        """Several at the cost of one, with a row for each instance."""
        symbols = casadi.symvar(expressions)
        table = np.array([self._values_of(each) for each in symbols]).reshape(-1, len(self.alike))
        function = function_of("parameters", [column(symbols)], [expressions])
        return for_each(function, table.T)[0]

    def _values_of(self, symbol: Expr) -> Values:
        if (name := symbol.name()) not in self.values:
            variable = attribute_of(name) or name
            raise ValueError(f"'{variable}' changes with time, but only parameters may be here")
        return self.values[name]


def column(items: Iterable[Expr]) -> Expr:
    stacked = casadi.vcat([casadi.SX(0, 1), *items])
    return stacked if stacked.is_dense() else casadi.densify(stacked)


def variables_in(expression: Expr) -> list[str]:
    """The keys of the variables that it reads, apart from terminals' voltages."""
    return list(filter(None, map(variable_named, casadi.symvar(traced(expression)))))


def variable_named(symbol: Expr) -> str:
    """Its key; empty if the symbol is no variable."""
    name: str = symbol.name()
    return name[1:] if name.startswith("$") else ""


def function_of(name: str, inputs: list[Expr], outputs: list[Expr]) -> Expr:
    """A CasADi function, whose arguments are named here.

    CasADi would number them through a C++ stream, and those print no numbers in a process
    that imported `helics` first: its ZeroMQ library exports a second C++ runtime's locale.
    """
    names = [f"i{k}" for k in range(len(inputs))], [f"o{k}" for k in range(len(outputs))]
    return casadi.Function(name, inputs, outputs, *names)


def for_each(function: Expr, *arguments: Values) -> list[Values]:
    """Call `function` on each row of the arguments. Results hold their nonzeros, a row each."""
    return call_mapped(function.map(len(arguments[0])), *arguments)


def call_mapped(mapped: Expr, *arguments: Values) -> list[Values]:
    """As `for_each`, with a function that has been mapped over that many rows beforehand."""
    count = len(arguments[0])
    # Buffers avoid CasADi's own matrices, whose conversion would take most of the time.
    buffer, run = mapped.buffer()
    inputs = [np.ascontiguousarray(argument, np.float64).ravel() for argument in arguments]
    results = [np.zeros(mapped.nnz_out(k)) for k in range(mapped.n_out())]
    for number, array in enumerate(inputs):
        buffer.set_arg(number, array.data)
    for number, array in enumerate(results):
        buffer.set_res(number, array.data)
    run()
    return [array.reshape(count, -1) for array in results]
