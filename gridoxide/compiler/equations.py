"""Reduces a trace to its fewest unknowns, by substituting every definition that allows it."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise

import casadi

from gridoxide.language.declarations import State, attribute_of, is_free_state
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Trace, column, variable_named, variables_in


class Equations:
    """`times · dx/dt = rates(x, settings, parameters)`; `x` ends with the terminals' voltages."""

    def __init__(self, trace: Trace):
        self.trace = trace
        for name in trace.symbols:
            if not trace.is_given(name) and not is_free_state(name):
                raise ValueError(f"'{attribute_of(name)}' is read, but nothing gives its value")
        self._depths, looped = _substitution_depths(trace)
        self._defined, self._expanded = _expand(trace, self._depths)
        self.unknowns = trace.states | {
            name: State(
                trace.symbols[name], trace.definitions[name] - trace.symbols[name], 0, False
            )
            for name in looped
        }
        voltages = [part for terminal in trace.terminals for part in terminal.voltage]
        currents = [part for terminal in trace.terminals for part in terminal.current]
        self.x = column([*(state.symbol for state in self.unknowns.values()), *voltages])
        self.settings = column(trace.symbols[name] for name in trace.settings)
        self.parameters = column(trace.parameters.values())
        self.scalars = column([trace.ease, trace.elapsed])
        self.latching = [limit for limit in trace.limits if limit.pull is not None]
        self.observed = trace.observed

        self.rates, self.bounds, self.observations = self.resolve(
            [*(state.rate for state in self.unknowns.values()), *currents],
            [part for limit in self.latching for part in (limit.low, limit.high, limit.pull)],
            [trace.symbols[name] for name in self.observed],
        )
        self.eases = bool(casadi.depends_on(self.rates, trace.ease))

    def resolve(self, *groups: Iterable[Expr]) -> list[Expr]:
        """Each group as a column, in terms of `x`, settings and parameters alone."""
        columns = [column(group) for group in groups]
        whole = casadi.substitute(column(columns), self._defined, self._expanded)
        return list(casadi.vertsplit(whole, [0, *accumulate(each.numel() for each in columns)]))

    def unknown_behind(self, name: str) -> str | None:
        """The unknown for which a variable is only another name, if there is one."""
        while name in self._depths and self.trace.definitions[name].is_symbolic():
            name = variable_named(self.trace.definitions[name])
        return name if name in self.unknowns else None


def _expand(trace: Trace, depths: dict[str, int]) -> tuple[Expr, Expr]:
    """The defined symbols, and their values with every other definition put in."""
    order = sorted(depths, key=depths.__getitem__)
    defined = column(trace.symbols[name] for name in order)
    expanded = column(trace.definitions[name] for name in order)
    # `substitute_inplace` would do this at once, but fails as `function_of` describes.
    ends = accumulate(Counter(depths[name] for name in order).values())
    for start, end in pairwise(ends):
        layer = expanded[start:end]
        expanded[start:end] = casadi.substitute(layer, defined[:start], expanded[:start])
    return defined, casadi.cse(expanded)


def _substitution_depths(trace: Trace) -> tuple[dict[str, int], list[str]]:
    """Definitions, each deeper than those it uses; and the ones kept as unknowns to break loops."""
    depths: dict[str, int] = {}
    looped: dict[str, None] = {}
    open_names: set[str] = set()

    def visit(name: str) -> None:
        if name in open_names:
            looped[name] = None
        elif name in trace.definitions and name not in depths and name not in looped:
            open_names.add(name)
            uses = variables_in(trace.definitions[name])
            for used in uses:
                visit(used)
            open_names.remove(name)
            if name not in looped:
                depths[name] = 1 + max((depths.get(used, 0) for used in uses), default=0)

    for name in trace.definitions:
        visit(name)
    return depths, list(looped)
