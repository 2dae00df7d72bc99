"""How noisy a recorded signal is, and when it begins to move. NaN marks a gap."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float64]

PLAIN_SHARE = 0.1  # of a signal's largest move; a grid's everyday wander stays below it
_BEYOND_NOISE = 6.0  # standard deviations
_NORMAL_MEDIAN = 0.6745  # of the size of a normal variable
_LONG_GAP = 5.5  # times the usual spacing
_FAR, _AROUND = 6.0, 7  # times the usual move among so many samples
_LEAST_EDGE, _MOST_EDGES = 0.003, 8  # pu


def noise_of(values: Samples) -> float:
    """A standard deviation, from second differences, in which a smooth signal cancels."""
    values = values[~np.isnan(values)]
    least = 1e-7 * float(np.abs(values).max(initial=1.0))
    if len(values) < 3:
        return least
    scatter = float(np.median(np.abs(np.diff(values, 2)))) / _NORMAL_MEDIAN / math.sqrt(6)
    # A signal with few digits mostly stands still, and then flickers in its last.
    moves = np.sort(np.abs(np.diff(values)))
    moves = moves[moves > 0]
    digit = moves[0] if len(moves) > 4 and math.isclose(moves[0], moves[4], rel_tol=0.01) else 0.0
    return max(scatter, float(digit) / math.sqrt(12), least)


def onset(times: Samples, signals: Iterable[Samples], share: float = PLAIN_SHARE) -> float:
    """When one of them has first moved beyond its noise, and by `share` of its largest move.

    Infinite if none ever does. One stray sample does not count.
    """
    found = math.inf
    for signal in signals:
        known = ~np.isnan(signal)
        if known.sum() < 3:
            continue
        moved = np.abs(signal[known] - np.median(signal[known][:5]))
        lasting = np.minimum(moved[:-1], moved[1:])
        is_out = lasting > max(_BEYOND_NOISE * noise_of(signal), share * lasting.max())
        if is_out.any():
            found = min(found, float(times[known][is_out.argmax()]))
    return found


def long_gaps(times: Samples) -> list[tuple[float, float]]:
    """The times on each side of every stretch in which several samples are missing."""
    spans = np.diff(times)
    if not (spans > 0).any():
        return []
    rows = np.flatnonzero(spans > _LONG_GAP * np.median(spans[spans > 0]))
    return [(float(times[row]), float(times[row + 1])) for row in rows]


def lone_times(times: Samples, values: Samples) -> list[float]:
    """Of the samples that lie far from two neighbours which agree, as a bad frame's do."""
    known = ~np.isnan(values) & (np.diff(times, append=math.inf) > 0)
    if known.sum() < _AROUND:
        return []
    own = values[known]
    before, after = np.r_[own[2], own[:-1]], np.r_[own[1:], own[-3]]
    away = np.minimum(np.abs(own - before), np.abs(own - after))
    usual = noise_of(own) + np.abs(after - before) + _usual_moves(np.abs(own - before))
    return [float(time) for time in times[known][away > _FAR * usual]]


def edges(times: Samples, phasors: NDArray[np.complex128]) -> list[tuple[int, int]]:
    """The rows on each side of the largest jumps that fall between two frames."""
    rows = np.flatnonzero(~np.isnan(phasors))
    if len(rows) <= _AROUND:
        return []
    moves = np.abs(np.diff(phasors[rows]))
    is_edge = (moves > np.maximum(_LEAST_EDGE, _FAR * _usual_moves(moves))) & (
        np.diff(times[rows]) > 0
    )
    largest = sorted(np.flatnonzero(is_edge), key=lambda at: -moves[at])[:_MOST_EDGES]
    return [(int(rows[at]), int(rows[at + 1])) for at in sorted(largest)]


def _usual_moves(moves: Samples) -> Samples:
    windows = sliding_window_view(np.pad(moves, _AROUND // 2, "reflect"), _AROUND)
    return np.asarray(np.median(windows, axis=1))
