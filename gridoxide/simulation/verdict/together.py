"""The swing of all machines together, from the last three half cycles of their mean speed."""

import math

import numpy as np

from gridoxide.engine.watch.tables import Watch
from gridoxide.simulation.verdict.damping import Swing

_LEAST_SPAN = 1e-3  # pu, from peak to trough
_MOST_UNEVEN = 1.5  # the longest half cycle over the shortest
_REGULAR = 0.07  # relative spread of the half cycles' lengths, and of their decays
_MANY = 8  # steps among the samples
_ONE_EVENT = 0.05  # share of a half cycle, within which a fault and its clearing begin it together
_OFTEN = 0.05  # share of the samples that come after a move: one in each second
_CLEAR_DECAY, _HARDLY_LESS = 0.8, 0.95  # a half cycle's span over that of the one before
_MOST_GROWTH = 5.0  # the same; after a far smaller half cycle, the speed is only drifting off


def common_swing(watch: Watch) -> Swing | None:
    """If the half cycles are even, and no input has moved in them."""
    turns = watch.turns
    spans, halves = np.abs(np.diff(turns.slip)), np.diff(turns.time)
    if not _goes_on(watch) or spans[-1] < _LEAST_SPAN or _is_forced(watch):
        return None
    if halves.max() > _MOST_UNEVEN * halves.min():
        return None
    # The faster decay of the two, so that one jolt does not pass for growth.
    decay = float(np.log(spans[:-1] / spans[1:]).max())
    return Swing(float(0.5 / halves.mean()), decay / math.hypot(decay, math.pi))


def may_hide_a_swing(watch: Watch, measured: Swing | None) -> bool:
    """Whether the speed swings under moving inputs, slower than `measured`, and not seen to die."""
    turns = watch.turns
    spans, halves = np.abs(np.diff(turns.slip)), np.diff(turns.time)
    # Steps add short turns, beside which the widest half cycle is still the swing's own.
    half = max(np.median(halves), halves[np.argmax(spans)])
    if not (_goes_on(watch) and _is_forced(watch)) or np.median(spans) < _LEAST_SPAN:
        return False
    if measured and 2 * half * measured.hertz < _MOST_UNEVEN:
        return False
    # Left alone since its last turn, a lasting swing would have come back this far.
    due = spans[-1] * math.sin(math.pi / 2 * min((watch.time - turns.time[-1]) / half, 1)) ** 2
    falls_short = (
        turns.stepped_at < turns.time[-1] and abs(turns.furthest - turns.slip[-1]) < due / 2
    )
    return not (falls_short or np.all(spans[1:] < _CLEAR_DECAY * spans[:-1]))


def may_be_starting(watch: Watch) -> bool:
    """Whether the speed swings back no less than it swung out, too soon for a figure."""
    turns = watch.turns
    if not turns.count or watch.time - turns.time[-1] > 2 * (turns.time[-1] - turns.time[-2]):
        return False
    # The half cycle under way counts with what it has covered so far.
    slips, times = np.append(turns.slip, turns.furthest), np.append(turns.time, turns.furthest_at)
    unused = max(len(turns.time) - turns.count, 0)
    times[:unused] = watch.recovery.began_at
    spans, halves = np.abs(np.diff(slips)), np.diff(times)
    # From rest to the first turn is only a quarter of a cycle.
    spans[:unused] *= 2
    halves[:unused] *= 2
    # A switching or a lone step explains a wider swing after it. Among many, nothing can be told.
    stepped_at = turns.stepped_at if np.sum(watch.ring_down.moves >= 1) < _MANY else -math.inf
    is_explained = max(stepped_at, watch.ring_down.switched_at) > times[:-1] + _ONE_EVENT * halves
    return any(
        not is_explained[at - 1]
        and max(_LEAST_SPAN, _HARDLY_LESS * spans[at - 1])
        < spans[at]
        < _MOST_GROWTH * spans[at - 1]
        and halves[at] < _MOST_UNEVEN * halves[at - 1]
        for at in range(-min(turns.count, 2), 0)
    )


def _goes_on(watch: Watch) -> bool:
    """There are enough turns, and the next is not overdue."""
    times = watch.turns.time
    return watch.turns.count >= len(times) and watch.time - times[-1] <= 2 * np.diff(times).max()


def _is_forced(watch: Watch) -> bool:
    """By steps; or by slighter moves, unless those look like a partner that follows the swing."""
    turns = watch.turns
    if turns.last_step[-1] > turns.last_step[0]:
        return True
    spans, halves = np.abs(np.diff(turns.slip)), np.diff(turns.time)
    is_regular = np.ptp(np.log(halves)) < _REGULAR and np.ptp(np.diff(np.log(spans))) < _REGULAR
    follows = is_regular and np.mean(watch.ring_down.moves > 0) >= _OFTEN
    return turns.moved_at > turns.time[0] and not follows
