"""Chooses, from all that the watch has kept, the swing that tells how a run ends."""

import math

import numpy as np

from gridoxide.engine.watch.ring_down import MOST_SAMPLES, steps_per_sample
from gridoxide.engine.watch.tables import RingDown, Watch
from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import Swing, large_swing, least_damped, size_of

UNDAMPED = 0.002  # a damping ratio nearer to zero than this has no certain sign
_DIED_AWAY = 0.01  # share of the first swings' size
_LEAST_SPAN = 1e-3  # pu, from peak to trough of the mean speed
_MOST_UNEVEN = 1.5  # the longest half cycle over the shortest


def last_swing(watch: Watch, step: float) -> Swing | None:
    """Between the machines; or of all together, as governors can cause, if only that one lasts."""
    between = _between_machines(watch.ring_down, step * steps_per_sample(step))
    together = None if _is_lasting(between) else _all_together(watch)
    return together if _is_lasting(together) else between


def _between_machines(ring_down: RingDown, interval: float) -> Swing | None:
    latest = _in_order(ring_down.samples, ring_down.count)
    kept = _in_order(ring_down.kept, ring_down.kept_count)
    if ring_down.count <= MOST_SAMPLES:
        if (swing := _swing_in(latest, interval)) or 2 * ring_down.count > MOST_SAMPLES:
            return swing
        # The last disturbance is too recent to show that a lasting swing has been cured.
        earlier = _swing_in(kept, interval)
        return earlier if _is_lasting(earlier) else None
    left, at_first = size_of(latest), size_of(kept)
    if left > _DIED_AWAY * at_first and (swing := _swing_in(latest, interval)):
        return swing
    first = _swing_in(kept, interval) if left < at_first / 2 else None
    return None if _is_lasting(first) else first


def _in_order(ring: Values, count: int) -> Values:
    rows = ring.reshape(MOST_SAMPLES, len(ring) // MOST_SAMPLES)
    return rows[:count] if count <= MOST_SAMPLES else np.roll(rows, -count, axis=0)


def _is_lasting(swing: Swing | None) -> bool:
    return swing is not None and swing.damping < UNDAMPED


def _swing_in(samples: Values, interval: float) -> Swing | None:
    fitted = least_damped(samples, interval)
    large = None if _is_lasting(fitted) else large_swing(samples, interval)
    return large if _is_lasting(large) else fitted or large


def _all_together(watch: Watch) -> Swing | None:
    """From the last three half cycles, if they are even and the next is not overdue."""
    turns = watch.turns
    spans, halves = np.abs(np.diff(turns.slip)), np.diff(turns.time)
    if turns.count < len(turns.slip) or spans[-1] < _LEAST_SPAN:
        return None
    is_overdue = watch.time - turns.time[-1] > 2 * halves.max()
    if is_overdue or halves.max() > _MOST_UNEVEN * halves.min():
        return None
    # The faster decay of the two, so that one jolt does not pass for growth.
    decay = float(np.log(spans[:-1] / spans[1:]).max())
    return Swing(float(0.5 / halves.mean()), decay / math.hypot(decay, math.pi))
