"""Finds lasting changes that follow a time beyond a voltage, as when solar plants trip.

They have no gradient, so they are searched for, with a linear model in place of the network.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray
from scipy.linalg import orth

from gridoxide.analysis.learning.samples import Samples
from gridoxide.language.trace import Values

Counts = NDArray[np.int64]

_LEVEL_SPACING, _NEAREST_LEVEL = 0.005, 0.03  # pu; the second is from any starting voltage
_LONGEST_DELAY, _MOST_DELAYS = 2.0, 40
_ROUND_OFF = 1e-9
_DEGREE, _LAGS = 8, (0.02, 0.1, 0.5, 2.5, 12.5)  # of the linear model
_LEAST_GAIN = 0.25  # the share of the squared error that a trip must take away
_LEAST_CHANGE = 0.01  # in the power, as a share of the start's


class Trip(NamedTuple):
    side: float  # -1 below the level, and 1 above
    level: float
    delay: float


class Found(NamedTuple):
    trip: Trip
    levels: tuple[float, float]  # between which the recordings cannot tell


def tripped(samples: Samples, trips: Sequence[Trip]) -> Values:
    """0 or 1 in each row, with a column for each trip."""
    columns = np.zeros((len(samples.owner), len(trips)))
    for number, (side, level, delay) in enumerate(trips):
        columns[:, number] = _longest_beyond(samples, side, level) >= delay * (1 - _ROUND_OFF)
    return columns


def find_trips(samples: Samples, most: int) -> list[Found]:
    """The one that explains most first, while any explains much."""
    found: list[Found] = []
    choices, untripped = _choices(samples) if most else ([], np.zeros(0, np.int64))
    # What a trip takes away may be an impedance, a current or a power.
    terms, parts = _smooth_terms(samples), np.sqrt(samples.squares) ** [2, 1, 0]
    while choices and len(found) < most:
        lasts = _lasting(samples, [each.trip for each in found], untripped) > _LEAST_CHANGE
        gains = lasts * _gains(samples, orth(terms), parts, untripped)
        if gains[best := int(np.argmax(gains))] < _LEAST_GAIN:
            break
        found.append(choices[best])
        terms = np.c_[terms, tripped(samples, [choices[best].trip]) * parts]
    return found


def _longest_beyond(samples: Samples, side: float, level: float) -> Values:
    """At each row, the longest time so far for which the voltage has stayed beyond the level."""
    longest = np.zeros(len(samples.owner))
    starts = samples.start_inputs[:, 0]
    for record, span, start in zip(samples.records, samples.spans, starts, strict=True):
        is_beyond = side * (record.inputs[:-1, 0] - level) > 0
        if is_beyond.any() and side * (start - level) <= 0:
            began = np.maximum.accumulate(np.where(is_beyond, record.times[0], record.times[1:]))
            longest[span][1:] = np.maximum.accumulate(record.times[1:] - began)
    return longest


def _candidates(samples: Samples) -> Iterator[tuple[Trip, tuple[int, ...]]]:
    """Each, with how many rows of each record it leaves untripped."""
    step = float(np.median(samples.steps[np.isfinite(samples.steps) & (samples.steps > 0)]))
    counts = np.geomspace(1, max(_LONGEST_DELAY / step, 2), _MOST_DELAYS).round()
    # Halfway between two rows, since that is all that the rows tell of it.
    delays = (np.union1d(counts, np.arange(1, _MOST_DELAYS)) - 0.5) * step
    vm, starts = samples.inputs[:, 0], samples.start_inputs[:, 0]
    for side in (-1.0, 1.0):
        nearest, furthest = (side * starts).max() + _NEAREST_LEVEL, (side * vm).max()
        for level in (side * np.arange(nearest, min(furthest, 2.0), _LEVEL_SPACING)).tolist():
            longest = _longest_beyond(samples, side, level)
            rows = np.array([np.searchsorted(longest[span], delays) for span in samples.spans])
            for delay, own in zip(delays[delays <= longest.max()].tolist(), rows.T, strict=False):
                yield Trip(side, level, delay), tuple(own.tolist())


def _choices(samples: Samples) -> tuple[list[Found], Counts]:
    """Of the candidates that trip at the very same rows, the middle one; and those rows."""
    alike: defaultdict[tuple[float, tuple[int, ...]], list[Trip]] = defaultdict(list)
    for trip, rows in _candidates(samples):
        alike[trip.side, rows].append(trip)
    choices = []
    for trips in alike.values():
        levels = [each.level for each in trips]
        ends = min(levels) - _LEVEL_SPACING, max(levels) + _LEVEL_SPACING
        choices.append(Found(trips[len(trips) // 2], ends))
    return choices, np.array([rows for _, rows in alike], np.int64)


def _smooth_terms(samples: Samples) -> Values:
    low, high = samples.inputs.min(axis=0), samples.inputs.max(axis=0)

    def shapes(inputs: Values) -> Values:
        scaled = (2 * inputs - low - high) / np.maximum(high - low, 1e-9)
        return np.asarray(chebvander(scaled, _DEGREE)[:, :, 1:])

    changes = shapes(samples.inputs) - shapes(samples.start_inputs)[samples.owner]
    rows = len(changes)
    lagged = [samples.lagged(time, changes[:, :, :3].reshape(rows, -1)) for time in _LAGS]
    return np.asarray(samples.squares * np.c_[changes.reshape(rows, -1), *lagged])


def _lasting(samples: Samples, known: Sequence[Trip], untripped: Counts) -> Values:
    """For each choice, the change of power that it would account for at the records' ends.

    A transient that the linear model cannot follow might otherwise pass for a trip.
    """
    moved = samples.inputs - samples.start_inputs[samples.owner]
    table = np.c_[samples.target, moved, tripped(samples, known)]
    counts = np.array([span.stop - span.start for span in samples.spans])
    ends = np.array(
        [table[s][-(n // 10) :].mean(axis=0) for s, n in zip(samples.spans, counts, strict=True)]
    )
    powers, causes = ends[:, :2], ends[:, 2:]
    ridge = _LEAST_CHANGE**2 * np.eye(causes.shape[1])
    unexplained = np.eye(len(ends)) - causes @ np.linalg.solve(causes.T @ causes + ridge, causes.T)
    has_tripped = 1.0 * (untripped < counts)
    own = has_tripped @ unexplained
    return np.asarray(np.abs(own @ powers).max(axis=1) / np.sum(own * has_tripped, axis=1))


def _gains(samples: Samples, basis: Values, parts: Values, untripped: Counts) -> Values:
    """For each choice, the share of the squared error that it takes away.

    A trip is a step, so the sums that least squares needs are differences of running totals.
    """
    left = samples.target - basis @ (basis.T @ samples.target)
    products = np.c_[left, parts, basis][:, :, None] * parts[:, None]
    totals = np.pad(products.cumsum(axis=0), ((1, 0), (0, 0), (0, 0)))
    sums = np.zeros((len(untripped), *totals.shape[1:]))
    for span, counts in zip(samples.spans, untripped.T, strict=True):
        sums += totals[span.stop] - totals[span.start + counts]
    moments, squares, shared = sums[:, :2].mT, sums[:, 2:5], sums[:, 5:]
    ridge = 1e-9 * len(parts) * np.eye(3)
    sizes = np.linalg.solve(squares - shared.mT @ shared + ridge, moments)
    return np.asarray(np.sum(sizes * moments, axis=(1, 2)) / max(np.sum(left**2), 1e-12))
