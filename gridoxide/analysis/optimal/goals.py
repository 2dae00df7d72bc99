"""The cost of a run, and how far it stays inside its limits. Each comes with its gradient."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import casadi
import numpy as np

from gridoxide.analysis.sensitivity.result import Sensitivities
from gridoxide.compiler import one_thread_traces
from gridoxide.devices.signals import Signals
from gridoxide.errors import InputError
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column, for_each, function_of
from gridoxide.language.traced import traced

# A limit holds in each of so many spans of time, since one worst row would jump from peak to peak.
_SPANS = 60
_TRACED = "Use arithmetic and the functions of gridoxide.modelling, and not those of math."

Courses = Mapping[str, tuple[Values, Values]]
"""For some signals, their values at a run's rows, and their derivatives there."""


class _Row:
    """What a cost function is given: `row[name]` stands for a signal, and `row["t"]` for time."""

    def __init__(self, signals: Signals, inputs: Collection[str]):
        self._signals, self._inputs = signals, inputs
        self.symbols = {"t": traced(casadi.SX.sym("t"))}

    def __getitem__(self, name: str) -> Expr:
        if "*" in name:
            raise InputError(f"the cost reads '{name}'. Name each signal by itself, with no *.")
        if name not in self.symbols:
            if name not in self._inputs:
                self._signals.resolve(name, "output")
            self.symbols[name] = traced(casadi.SX.sym(name))
        return self.symbols[name]


class Cost:
    """The integral over the run of a function of its outputs, and of the planned `inputs`."""

    @one_thread_traces()
    def __init__(self, rate: Callable[[Any], Expr], signals: Signals, inputs: Collection[str] = ()):
        if not callable(rate):
            raise InputError(
                'the cost is a function, as in lambda y: (y["system.freq"] - 60) ** 2.'
            )
        row = _Row(signals, inputs)
        try:
            value = rate(row)
        except RuntimeError as error:
            raise InputError(
                "the cost cannot be traced, since it gets symbols and no numbers. Write `where` "
                "for `if`, and `maximum` for `max`, from gridoxide.modelling."
            ) from error
        time, *symbols = row.symbols.values()
        self._names = list(row.symbols)[1:]
        self.outputs = [name for name in self._names if name not in inputs]
        is_number = isinstance(value, casadi.SX) and value.is_scalar()
        if not (is_number and casadi.depends_on(value, column(symbols))):
            raise InputError(f"the cost must return one number that is made of signals. {_TRACED}")
        slopes = casadi.densify(casadi.gradient(value, column(symbols)))
        self._function = function_of("cost", [time, column(symbols)], [value, slopes])

    def of(self, run: Sensitivities, inputs: Courses) -> tuple[float, Values]:
        outputs = {
            name: (run.result[name], run.derivatives[:, run.outputs.index(name)])
            for name in self.outputs
        }
        rows, changes = zip(*({**inputs, **outputs}[name] for name in self._names), strict=True)
        rates, slopes = for_each(self._function, run.t[:, None], np.column_stack(rows))
        if not (np.isfinite(rates).all() and np.isfinite(slopes).all()):
            time = run.t[~np.isfinite(rates[:, 0] + slopes.sum(axis=1))][0]
            raise InputError(f"the cost or its slope is not finite at t = {time:g} s. {_TRACED}")
        weights = np.convolve(np.diff(run.t), [0.5, 0.5])
        gradient = np.einsum("r,ro,orp->p", weights, slopes, np.array(changes))
        # Where the rate jumps at an event, a later event counts more of the earlier rate.
        jumps = np.flatnonzero(np.diff(run.t) == 0)
        gradient += (rates[jumps, 0] - rates[jumps + 1, 0]) @ run.shifts[jumps]
        return float(weights @ rates[:, 0]), gradient


class Limit(NamedTuple):
    output: str
    sign: float  # 1 for an upper limit, and -1 for a lower one
    bound: float
    after: float


class Limits:
    def __init__(self, given: Mapping[str, Sequence[float | None]], signals: Signals, end: float):
        self.all, self._end = list[Limit](), end
        for pattern, entries in given.items():
            has_many = isinstance(entries, list) and all(
                isinstance(e, tuple | list) for e in entries
            )
            for entry in entries if has_many else [entries]:
                low, high, after = _checked(pattern, entry, end)
                self.all += [
                    Limit(each.signal.name, sign, bound, after)
                    for each in signals.select(pattern, "output")
                    for sign, bound in ((-1.0, low), (1.0, high))
                    if math.isfinite(bound)
                ]
        self.outputs = [each.output for each in self.all]

    def room(self, run: Sensitivities) -> tuple[Values, Values, list[tuple[Limit, float]]]:
        """Of each limit's worst row in each span: its room, the gradient of that, and when."""
        rooms, gradients, places = [], [], []
        for limit in self.all:
            own = limit.sign * (limit.bound - run.result[limit.output])
            slopes = -limit.sign * run.derivatives[:, run.outputs.index(limit.output)]
            count = max(math.ceil(_SPANS * (1 - limit.after / self._end)), 1)
            firsts = np.searchsorted(
                run.t, np.linspace(limit.after, self._end, count + 1)[:-1] - 1e-9
            )
            for first, stop in zip(firsts, [*firsts[1:], len(own)], strict=True):
                row = min(first, len(own) - 1) + int(
                    np.argmin(own[first:stop]) if stop > first else 0
                )
                rooms.append(own[row])
                gradients.append(slopes[row] + _rate_at(run.t, own, row) * run.shifts[row])
                places.append((limit, float(run.t[row])))
        return np.array(rooms), np.reshape(gradients, (len(rooms), len(run.parameters))), places


def _rate_at(times: Values, values: Values, row: int) -> float:
    """On the row's own side of any jump. An extreme at a relay's action moves with that."""
    for other in (row - 1, row + 1):
        if 0 <= other < len(times) and times[other] != times[row]:
            return float((values[other] - values[row]) / (times[other] - times[row]))
    return 0.0


def _checked(name: str, given: Any, end: float) -> tuple[float, float, float]:
    try:
        low, high, after = (*given, 0.0) if len(given) == 2 else given
        found = -math.inf if low is None else float(low), math.inf if high is None else float(high)
        if found[0] < found[1] and 0 <= after <= end and any(map(math.isfinite, found)):
            return *found, float(after)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{name} has the limits {given!r}. Write (low, high), with None for an open side; or "
        f"(low, high, after), for limits that hold from a time up to {end:g} s."
    )
