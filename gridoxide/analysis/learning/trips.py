"""Finds lasting changes that follow a time beyond a voltage, as when solar plants trip.

They have no gradient, so they are searched for, with a linear model in place of the network.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray
from scipy.linalg import orth

from gridoxide.analysis.learning.coverage import time_after_event
from gridoxide.analysis.learning.samples import Samples, longest_beyond
from gridoxide.language.trace import Values

Counts = NDArray[np.int64]

_LEVEL_SPACING, _NEAREST_LEVEL = 0.005, 0.03  # pu; the second is from any starting voltage
_LONGEST_DELAY, _MOST_DELAYS = 2.0, 40
_ROUND_OFF = 1e-9
_DEGREE, _LAGS = 8, (0.02, 0.1, 0.5, 2.5, 12.5)  # of the linear model
_LEAST_GAIN = 0.25  # the share of the squared error that a trip must take away
_LEAST_CHANGE = 0.01  # in the power, as a share of the start's
_FADING = 4.0  # a lasting change is this many times what it still moves by near the end
MARGIN = 0.02  # pu by which a run's voltage may differ from a recording's of the same fault
_DELAY_MARGIN = 1.1
_SHORTLIST = 400


class Trip(NamedTuple):
    side: float  # -1 below the level, and 1 above
    level: float
    delay: float


class Found(NamedTuple):
    trip: Trip
    levels: tuple[float, float]  # between which the recordings cannot tell
    edges: tuple[float, float, float, float]  # nearer and further level, shorter and longer delay


def tripped(samples: Samples, trips: Sequence[Trip]) -> Values:
    """0 or 1 in each row, with a column for each trip."""
    columns = np.zeros((len(samples.owner), len(trips)))
    for number, (side, level, delay) in enumerate(trips):
        columns[:, number] = longest_beyond(samples, side, level) >= delay * (1 - _ROUND_OFF)
    return columns


def whole_trips(samples: Samples, trips: Sequence[Trip]) -> Values:
    """1 for each after which no recording has any power to speak of."""
    whole = np.ones(len(trips))
    for number, has_tripped in enumerate(tripped(samples, trips).T > 0):
        for record, span in zip(samples.records, samples.spans, strict=True):
            # In the sag itself, any device draws little.
            left = record.powers[has_tripped[span] & (samples.squares[span, 0] > 0.5)]
            most = _LEAST_CHANGE * np.hypot(*record.start_powers)
            whole[number] *= not len(left) or np.hypot(*np.median(left, axis=0)) < most
        whole[number] *= (has_tripped & (samples.squares[:, 0] > 0.5)).any()
    return whole


def find_trips(samples: Samples, most: int) -> list[Found]:
    """The one that explains most first, while any explains much.

    One that owes its gain to a recording that only grazes it would not fire again in a run.
    """
    found: list[Found] = []
    choices, untripped = _choices(samples) if most else ([], np.zeros(0, np.int64))
    # What a trip takes away may be an impedance, a current or a power.
    terms, parts = _smooth_terms(samples), np.sqrt(samples.squares) ** [2, 1, 0]
    while choices and len(found) < most:
        lasts = _lasting(samples, [each.trip for each in found], untripped) > _LEAST_CHANGE
        gain = partial(_gains, samples, orth(terms), parts)
        gains = lasts * gain(untripped)
        listed = np.argsort(-gains, kind="stable")[:_SHORTLIST]
        shifted = _shifted(samples, [choices[k].trip for k in listed])
        worst = np.min([gains[listed], *map(gain, shifted)], axis=0)
        if not len(firm := listed[worst >= np.maximum(_LEAST_GAIN, gains[listed] / 2)]):
            break
        found.append(choices[best := firm[0]])
        terms = np.c_[terms, tripped(samples, [choices[best].trip]) * parts]
    return found


def _usual_step(samples: Samples) -> float:
    return float(np.median(samples.steps[np.isfinite(samples.steps) & (samples.steps > 0)]))


def _candidates(samples: Samples) -> Iterator[tuple[Trip, tuple[int, ...]]]:
    """Each, with how many rows of each record it leaves untripped."""
    step = _usual_step(samples)
    counts = np.geomspace(1, max(_LONGEST_DELAY / step, 2), _MOST_DELAYS).round()
    # Halfway between two rows, since that is all that the rows tell of it.
    delays = (np.union1d(counts, np.arange(1, _MOST_DELAYS)) - 0.5) * step
    vm, starts = samples.inputs[:, 0], samples.start_inputs[:, 0]
    for side in (-1.0, 1.0):
        nearest, furthest = (side * starts).max() + _NEAREST_LEVEL, (side * vm).max()
        for level in (side * np.arange(nearest, min(furthest, 2.0), _LEVEL_SPACING)).tolist():
            longest = longest_beyond(samples, side, level)
            rows = np.array([np.searchsorted(longest[span], delays) for span in samples.spans])
            for delay, own in zip(delays[delays <= longest.max()].tolist(), rows.T, strict=False):
                yield Trip(side, level, delay), tuple(own.tolist())


def _choices(samples: Samples) -> tuple[list[Found], Counts]:
    """Of the candidates that trip at the very same rows, the middle one; and those rows."""
    alike: defaultdict[tuple[float, tuple[int, ...]], list[Trip]] = defaultdict(list)
    for trip, rows in _candidates(samples):
        alike[trip.side, rows].append(trip)
    choices, step = [], _usual_step(samples)
    for trips in alike.values():
        levels = [each.level for each in trips]
        ends = min(levels) - _LEVEL_SPACING, max(levels) + _LEVEL_SPACING
        choices.append(_bracketed(trips[len(trips) // 2], ends, step))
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
    """For each choice, the change of power at the records' ends that is not fading away.

    A slow recovery that the linear model cannot follow might otherwise pass for a trip.
    """
    moved = samples.inputs - samples.start_inputs[samples.owner]
    table = np.c_[samples.target, moved, tripped(samples, known)]
    has_tripped = 1.0 * (untripped < [len(each.times) for each in samples.records])

    def change(share: float) -> Values:
        """Over the tenth of the time after each event that ends at this share of it."""
        means = []
        for record, span in zip(samples.records, samples.spans, strict=True):
            times = record.times[-1] - time_after_event(record) * (1 - share + np.array([0.1, 0]))
            first, last = np.searchsorted(record.times, times, "right") - 1
            means.append(table[span][first : last + 1].mean(axis=0))
        powers, causes = np.split(np.array(means), [2], axis=1)
        ridge = _LEAST_CHANGE**2 * np.eye(causes.shape[1])
        explained = causes @ np.linalg.solve(causes.T @ causes + ridge, causes.T)
        own = has_tripped - has_tripped @ explained
        return np.asarray(own @ powers / np.sum(own * has_tripped, axis=1, keepdims=True))

    late, earlier = change(1.0), change(0.7)
    return np.asarray((np.abs(late) - _FADING * np.abs(late - earlier)).max(axis=1))


def _shifted(samples: Samples, trips: Sequence[Trip]) -> Iterator[Counts]:
    """The rows that each leaves untripped, if the voltage or its timing were a little off."""
    longest = cache(partial(longest_beyond, samples))
    for sign in (-1, 1):
        yield np.array(
            [
                [
                    np.searchsorted(
                        longest(side, round(level + sign * side * MARGIN, 9))[span],
                        delay * _DELAY_MARGIN**sign,
                    )
                    for span in samples.spans
                ]
                for side, level, delay in trips
            ]
        )


def _bracketed(trip: Trip, levels: tuple[float, float], step: float) -> Found:
    side, level, delay = trip
    near, far = sorted(levels, key=lambda each: side * each)
    near, far = (
        side * min(side * near, side * level - MARGIN),
        side * max(side * far, side * level + MARGIN),
    )
    short, long = (
        min(delay / _DELAY_MARGIN, delay - step / 2),
        max(delay * _DELAY_MARGIN, delay + step / 2),
    )
    return Found(trip, levels, (near, far, max(short, delay / 2), long))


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
