"""The cost of a run, and how far it stays inside its limits. Each comes with its gradient."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import casadi
import numpy as np

from gridoxide.analysis.sensitivity.result import Sensitivities
from gridoxide.devices.signals import Signals
from gridoxide.errors import InputError
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column, for_each, function_of
from gridoxide.language.traced import traced

# A limit holds in each of so many spans of time, since one worst row would jump from peak to peak.
_SPANS = 60


class _Row:
    """What a cost function is given: `row[name]` stands for an output, and `row["t"]` for time."""

    def __init__(self, signals: Signals):
        self._signals, self.symbols = signals, {"t": traced(casadi.SX.sym("t"))}

    def __getitem__(self, name: str) -> Expr:
        if name not in self.symbols:
            self._signals.resolve(name, "output")
            self.symbols[name] = traced(casadi.SX.sym(name))
        return self.symbols[name]


class Cost:
    """The integral over the run of a function of its outputs."""

    def __init__(self, rate: Callable[[Any], Expr], signals: Signals):
        if not callable(rate):
            raise InputError(
                'the cost is a function, such as lambda y: (y["system.freq"] - 60) ** 2.'
            )
        row = _Row(signals)
        try:
            value = casadi.SX(rate(row))
        except (RuntimeError, NotImplementedError) as error:
            raise InputError(
                "the cost cannot be traced. It gets symbols, so use arithmetic and the functions "
                "of gridoxide.modelling: `where` for `if`, and `maximum` for `max`."
            ) from error
        time, *outputs = row.symbols.values()
        self.outputs = list(row.symbols)[1:]
        if not (value.is_scalar() and casadi.depends_on(value, column(outputs))):
            raise InputError("the cost reads no output. Return one number that is made of some.")
        slopes = casadi.densify(casadi.gradient(value, column(outputs)))
        self._function = function_of("cost", [time, column(outputs)], [value, slopes])

    def of(self, run: Sensitivities) -> tuple[float, Values]:
        places = [run.outputs.index(name) for name in self.outputs]
        rows = np.column_stack([run.result[name] for name in self.outputs])
        rates, slopes = for_each(self._function, run.t[:, None], rows)
        if not (np.isfinite(rates).all() and np.isfinite(slopes).all()):
            time = run.t[~np.isfinite(rates[:, 0] + slopes.sum(axis=1))][0]
            raise InputError(f"the cost or its slope is not finite at t = {time:g} s. Correct it.")
        weights = np.convolve(np.diff(run.t), [0.5, 0.5])
        gradient = np.einsum("r,ro,rop->p", weights, slopes, run.derivatives[:, places])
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
