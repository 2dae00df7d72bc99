"""One panel of a plot, and the choice of the curves that it names."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridoxide.errors import listing
from gridoxide.language.trace import Values
from gridoxide.network.grid import Flags
from gridoxide.simulation.results.extremes import Extremes

DEGREES = "degrees"
ALL_NAMED = 9  # curves; of any more, only the worst few are
WORST_FEW = 6
_LEAST_SPANS, _MOST_SPANS, _MOST_VALUES = 100, 1200, 20_000_000
_TURN = 360.0
_HIDDEN = 0.002  # of a panel's height; curves as near as this look like one


@dataclass(frozen=True)
class Panel:
    title: str
    unit: str | None  # empty for a switch, and None if it is not known
    names: Sequence[str]
    t: Values
    curves: Values  # a column for each name; NaN where it is left out
    note: str = ""
    wanted: Sequence[str] = ()  # named, however little they move
    limits: tuple[float, float] | None = None  # of the axis, where curves run away

    def scaled(self, low: float, high: float, beyond: str) -> "Panel":
        note = "; ".join(filter(None, (self.note, f"off the scale: {beyond}")))
        return replace(self, limits=(low, high), note=note)

    def only(self, names: Collection[str]) -> "Panel":
        columns = [column for column, name in enumerate(self.names) if name in names]
        if len(columns) == len(self.names):
            return self
        kept = [self.names[column] for column in columns]
        return Panel(self.title, self.unit, kept, self.t, self.curves[:, columns])


def elements(names: Iterable[str]) -> list[str]:
    return [name.partition(".")[0] for name in names]


def thinner(columns: int) -> Extremes:
    """About a span for each pixel; fewer, where so many would not fit in memory."""
    return Extremes(min(max(_MOST_VALUES // (2 * columns), _LEAST_SPANS), _MOST_SPANS))


def left_out(reason: str, names: Sequence[str], flags: Flags) -> str:
    absent = elements(names[column] for column in np.flatnonzero(flags).tolist())
    return f"left out while {reason}: {listing(absent, 2)}" if absent else ""


def within_a_turn(panel: Panel) -> Panel:
    """Slipping poles adds thousands of degrees, which would flatten the first swing."""
    low, high = (float(each.reduce(panel.curves, axis=None)) for each in (np.fmin, np.fmax))
    if not max(-low, high) > _TURN:
        return panel
    return panel.scaled(max(low, -_TURN), min(high, _TURN), "beyond a full turn")


def named_columns(panel: Panel, least: Values, most: Values) -> list[list[int]]:
    """For each curve to name, its column and then any that it hides, as a plant's units do.

    `least` and `most` are each column's.
    """
    if len(panel.names) <= ALL_NAMED:
        return [[column] for column in range(len(panel.names))]
    wanted = [panel.names.index(name) for name in panel.wanted if name in panel.names]
    named, is_free = [[column] for column in wanted], np.ones(len(panel.names), np.bool_)
    is_free[wanted] = False
    low, high = panel.limits or (np.fmin.reduce(least), np.fmax.reduce(most))
    near, curves = _HIDDEN * (high - low), panel.curves
    for column in _worst_first(panel, least, most):
        if len(named) >= min(max(WORST_FEW, len(wanted) + 4), ALL_NAMED):
            break
        if is_free[column]:
            is_free[column] = False
            apart = np.maximum(np.abs(least - least[column]), np.abs(most - most[column]))
            alike = np.flatnonzero(is_free & (apart <= near))
            is_close = np.isclose(curves[:, alike], curves[:, [column]], 0, near, equal_nan=True)
            hidden = alike[is_close.all(axis=0)]
            is_free[hidden] = False
            named.append([column, *hidden.tolist()])
    return named


def _worst_first(panel: Panel, least: Values, most: Values) -> list[int]:
    """Those that go furthest from their start, stay away longest, and go lowest or highest."""
    curves = panel.curves
    start = curves[0]
    if np.isnan(start).any():
        start = curves[np.isnan(curves).argmin(axis=0), np.arange(len(start))]
    further, level, other_way = most - start, most, start - least
    if np.fmax.reduce(other_way) > np.fmax.reduce(further):
        further, level, other_way = other_way, -least, further
    away = curves - start
    np.fmax(np.abs(away, out=away), 0.0, out=away)  # which also makes NaN zero
    area = np.einsum("i,ij", np.diff(panel.t), away[1:])
    moving = np.flatnonzero(most > least)
    scores = np.array([further, area, level, other_way])[:, moving]
    ranked = moving[np.argsort(-scores, kind="stable")]
    return [int(column) for column in np.r_[ranked[:, :1].ravel(), ranked[:2].T.ravel()]]
