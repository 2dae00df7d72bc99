"""Chooses, from all that the watch has kept, the swing that tells how a run ends."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.engine.watch.ring_down import (
    LARGE_SLIP,
    LEAST_SAMPLES,
    MOST_SAMPLES,
    steps_per_sample,
)
from gridoxide.engine.watch.tables import RingDown, Watch
from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import DIED_AWAY, SHORTEST, Swing, least_damped, size_of
from gridoxide.simulation.verdict.envelope import large_swing, steady_swing
from gridoxide.simulation.verdict.together import common_swing, may_hide_a_swing

UNDAMPED = 0.002  # a damping ratio nearer to zero than this has no certain sign
UNJUDGED = "The machines still swing, and the damping could not be judged"
_DRIVEN = f"{UNJUDGED}: inputs move while the frequency swings. Hold them still, and run on."
_LONG_ENOUGH = MOST_SAMPLES // 2  # free samples, for all that came before them not to matter
_FEWEST_FOR_SIZE = 10  # samples


class _Record(NamedTuple):
    """Samples with no switching among them, oldest first."""

    samples: Values
    stretches: list[Values]  # the same, cut wherever an input stepped or a ramp bent


def last_swing(watch: Watch, step: float) -> Swing | None:
    """Between the machines; or of all together, as governors can cause, if only that one lasts."""
    between = _between_machines(watch.ring_down, step * steps_per_sample(step))
    for swing in between, common_swing(watch):
        if _is_lasting(swing):
            return swing
    return None if may_hide_a_swing(watch, between) else between


def why_unjudged(watch: Watch) -> str | None:
    """Of a run with no figure for its swing. None if it ends calm, or too soon for any."""
    latest, kept = _records(watch.ring_down)
    recent = latest if len(latest.samples) >= _FEWEST_FOR_SIZE else kept
    if watch.time - watch.recovery.began_at < 2 * SHORTEST or not _ends_swinging(recent):
        return _DRIVEN if may_hide_a_swing(watch, None) else None
    if watch.ring_down.free_count >= _LONG_ENOUGH:
        return f"{UNJUDGED}: the swings are irregular, as when a partner or a limit drives them."
    if len(recent.stretches) > 2:
        return f"{UNJUDGED}: an input keeps stepping. Hold it still for the last 10 s."
    return f"{UNJUDGED}: the run ends too soon after the last disturbance. Run for longer."


def _between_machines(ring_down: RingDown, interval: float) -> Swing | None:
    latest, kept = _records(ring_down)
    free_count = min(ring_down.free_count, ring_down.count)
    if free_count > MOST_SAMPLES:
        return _long_after(latest.samples, kept.samples, interval)
    swing = _swing_in(latest.stretches[-1], interval)
    if swing and free_count > _LONG_ENOUGH:
        return swing
    if swing := _through_steps(latest, swing, interval):
        return swing
    if ring_down.count > MOST_SAMPLES and not _ends_swinging(latest):
        first = _swing_of(kept, interval)
        return None if _is_lasting(first) else first
    if ring_down.count > _LONG_ENOUGH:
        return None
    # The last switching is too recent to show that a lasting swing has been cured.
    earlier = _swing_of(kept, interval)
    return earlier if _is_lasting(earlier) else None


def _long_after(latest: Values, kept: Values, interval: float) -> Swing | None:
    """A fast swing may be the least damped and still die first, so the first samples count too."""
    left, at_first = size_of(latest), size_of(kept)
    last = _swing_in(latest, interval) if left > DIED_AWAY * at_first else None
    first = _swing_in(kept, interval) if left < at_first / 2 else None
    swings = filter(None, [last, None if _is_lasting(first) else first])
    return min(swings, key=lambda swing: swing.damping, default=None)


def _swing_of(record: _Record, interval: float) -> Swing | None:
    return _through_steps(record, _swing_in(record.stretches[-1], interval), interval)


def _through_steps(record: _Record, last: Swing | None, interval: float) -> Swing | None:
    """`last` is the swing since the last step. More samples tell better, if steps were slight."""
    if len(record.stretches) == 1:
        return last
    steady = steady_swing(record.samples, interval)
    if _is_lasting(steady):
        return steady
    if _is_lasting(last):
        return last
    if not _shrinks_to(record, 1.0):
        steady = None
    if swing := _dying_swing(record, interval) or last or steady:
        return swing
    earlier = _swing_in(max(record.stretches[:-1], key=len), interval)
    if _is_lasting(earlier):
        return earlier if len(record.stretches[-1]) <= _LONG_ENOUGH else None
    return None if _ends_swinging(record) else earlier


def _dying_swing(record: _Record, interval: float) -> Swing | None:
    """Steps feed a swing, so a fit through them is believed only where it dies all the same."""
    if not _shrinks_to(record, 0.5):
        return None
    strongest = max(record.stretches, key=lambda stretch: float(np.sum(stretch**2)))
    swing = least_damped(strongest, interval) or least_damped(record.samples, interval)
    return None if _is_lasting(swing) else swing


def _shrinks_to(record: _Record, share: float) -> bool:
    first_half, second_half = map(size_of, np.array_split(record.samples, 2))
    return second_half < share * first_half


def _records(ring_down: RingDown) -> tuple[_Record, _Record]:
    return (
        _record(ring_down.samples, ring_down.is_stepped, ring_down.count),
        _record(ring_down.kept, ring_down.kept_is_stepped, ring_down.kept_count),
    )


def _record(ring: Values, is_stepped: NDArray[np.int32], count: int) -> _Record:
    order = np.arange(max(count - MOST_SAMPLES, 0), count) % MOST_SAMPLES
    samples = ring.reshape(MOST_SAMPLES, len(ring) // MOST_SAMPLES)[order]
    return _Record(samples, np.split(samples, np.flatnonzero(is_stepped[order][1:]) + 1))


def _ends_swinging(record: _Record) -> bool:
    return size_of(record.samples[-LEAST_SAMPLES:]) > LARGE_SLIP


def _is_lasting(swing: Swing | None) -> bool:
    return swing is not None and swing.damping < UNDAMPED


def _swing_in(samples: Values, interval: float) -> Swing | None:
    fitted = least_damped(samples, interval)
    large = None if _is_lasting(fitted) else large_swing(samples, interval)
    return large if _is_lasting(large) else fitted or large
