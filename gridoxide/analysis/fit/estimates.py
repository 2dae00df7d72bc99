"""How well a fit's recordings fix each parameter, and how well its model explains them."""

import math
from typing import NamedTuple

import numpy as np

from gridoxide.analysis.fit.curves import Curve
from gridoxide.analysis.fit.search import Fit
from gridoxide.analysis.sensitivity.information import identify
from gridoxide.language.trace import Values
from gridoxide.network.grid import Flags

_NORMAL_95 = 1.96
_NO_INFORMATION = 1e-7  # as a share of the most that any direction has
_AT_BOUND = 1e-3  # of a parameter's size
_POOR_FIT = 3.0, 0.2  # times the samples' own noise, and as a share of their scatter


class Estimate(NamedTuple):
    name: str
    start: float
    value: float
    interval: tuple[float, float] | None  # 95%, within its bounds; None if it would fill them
    reason: str  # why it is not identified; empty if it is


class Match(NamedTuple):
    """Errors are root mean squares, in the signal's unit."""

    recording: str
    signal: str
    unit: str
    samples: int
    noise: float
    error_before: float
    error_after: float
    offset: float


def estimates(fit: Fit) -> list[Estimate]:
    unknowns, values = fit.unknowns, fit.best.values
    size = np.maximum(np.abs(values), _AT_BOUND * unknowns.scale)
    slopes, doubts = _weighed(fit)
    found = identify(slopes * size, unknowns.names, fit.table.precision / _NORMAL_95)
    # How far each doubt would move the fitted values.
    shifts = np.linalg.lstsq(slopes * size, doubts, rcond=_NO_INFORMATION)[0]
    rows, is_explained = [], not any(map(_is_poor, fit.best.curves, fit.used))
    pairs = zip(fit.best.curves, fit.used, strict=True)
    is_noisy = any(each.misfit(used) > _POOR_FIT[0] * each.channel.noise for each, used in pairs)
    for at, name in enumerate(unknowns.names):
        value, low, high = (float(each[at]) for each in (values, unknowns.low, unknowns.high))
        share = _NORMAL_95 * math.hypot(found.spread[name], *shifts[at])
        reach, reason = share * float(size[at]), found.reasons.get(name, "")
        if share > fit.table.precision and not reason:
            reason = "depends too much on the starting voltage, or on when a jump came"
        if reason and is_noisy and share < math.inf:
            reason += "; the errors exceed the noise, so the model may be wrong"
        if any(name.rpartition(".")[0] in record.shifted for record in fit.records):
            reason = "has a dead band, and a recording starts off nominal frequency"
        interval = max(value - reach, low), min(value + reach, high)
        has_moved = value != unknowns.start[at] and reach < high - low
        if has_moved and min(value - low, high - value) < _AT_BOUND * unknowns.scale[at]:
            reason = "rests on a bound"
        elif not is_explained:
            reason = "the model does not explain the recordings"
        shown = None if not is_explained or interval == (low, high) else interval
        rows.append(Estimate(name, float(unknowns.start[at]), value, shown, reason))
    return rows


def _is_poor(curve: Curve, used: Flags) -> bool:
    own = curve.channel
    return bool(curve.misfit(used) > max(_POOR_FIT[0] * own.noise, _POOR_FIT[1] * own.values.std()))


def _weighed(fit: Fit) -> tuple[Values, Values]:
    """Each sample's slopes over its noise: to the parameters, and to every record's doubts."""
    slopes, doubts = [], []
    for curve, used in zip(fit.best.curves, fit.used, strict=True):
        noise = max(curve.misfit(used), curve.channel.noise)
        noise *= math.sqrt(persistence(curve.errors(used)))
        slopes.append(curve.error_slopes(used) / noise)
        own = curve.beyond_offset(curve.doubts[used]) / noise
        blocks = (
            own if r is curve.record else np.zeros((len(own), len(r.doubts))) for r in fit.records
        )
        doubts.append(np.hstack(list(blocks)))
    return np.vstack(slopes), np.vstack(doubts)


def persistence(errors: Values) -> float:
    """How many samples tell as much as one independent one would.

    A filtered signal or a flawed model leaves errors that follow each other. This sums their
    correlation up to the lag at which it first vanishes.
    """
    spectrum = np.fft.rfft(errors, 2 * len(errors))
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[: len(errors)]
    if not covariance[0] > 0:
        return 1.0
    lags = int(np.argmax(np.r_[covariance, 0.0] <= 0))
    return float(2 * covariance[:lags].sum() / covariance[0] - 1)


def matches(fit: Fit) -> list[Match]:
    """Also warns of each signal that the fitted model does not explain."""
    rows = []
    for before, after, used in zip(fit.first.curves, fit.best.curves, fit.used, strict=True):
        own, error = after.channel, after.misfit(used)
        figures = own.noise, before.misfit(used), error, after.offset(used)
        rows.append(Match(after.record.source, own.name, own.unit, int(used.sum()), *figures))
        if _is_poor(after, used):
            fit.warnings.warn(
                f"{after.record.source}: {own.name} is still off by {error:.3g} {own.unit}, "
                "far beyond its noise, so the values mean little. Check the model, the times, the "
                "column's unit and sign, and which parameters are adjusted."
            )
    return rows
