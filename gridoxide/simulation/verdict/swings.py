"""Chooses, from all that the watch has kept, the swing that tells how a run ends."""

from collections.abc import Callable

import numpy as np

from gridoxide.engine.watch.ring_down import LARGE_SLIP, MOST_SAMPLES, steps_per_sample
from gridoxide.engine.watch.tables import Watch
from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import (
    DIED_AWAY,
    SHORTEST,
    Swing,
    least_damped,
    size_of,
)
from gridoxide.simulation.verdict.envelope import large_swing, steady_swing
from gridoxide.simulation.verdict.forcing import FEW_MOVES, is_own
from gridoxide.simulation.verdict.remnant import (
    grows_again,
    has_had_event,
    lingers,
    rises_under_moves,
)
from gridoxide.simulation.verdict.samples import Stretch, latest_and_kept
from gridoxide.simulation.verdict.together import common_swing, may_be_starting, may_hide_a_swing

UNDAMPED = 0.002  # a damping ratio nearer to zero than this has no certain sign
UNJUDGED = "The machines still swing, and the damping could not be judged"
_DRIVEN = f"{UNJUDGED}: inputs move while the frequency swings. Hold them still, and run on."
_LONG_ENOUGH = MOST_SAMPLES // 2  # free samples, for all that came before them not to matter
_FEWEST_FOR_SIZE = 10  # samples


def last_swing(watch: Watch, step: float) -> Swing | None:
    """Between the machines; or of all together, as governors can cause, if only that one lasts."""
    interval, latest = step * steps_per_sample(step), latest_and_kept(watch.ring_down)[0]
    between = _between_machines(watch, interval) or _once_inputs_rest(latest, interval)
    if rises_under_moves(latest) and not _is_lasting(between):
        # Most of the samples may be from before a partner began to feed the swing.
        late = _swing_in(latest.last(_LONG_ENOUGH), interval)
        if _is_lasting(late):
            between = late
        elif grows_again(watch):
            between = None
    for swing in between, common_swing(watch):
        if _is_lasting(swing):
            return swing
    return None if may_hide_a_swing(watch, between) or _may_hunt(watch) else between


def why_unjudged(watch: Watch) -> str | None:
    """Of a run with no figure for its swing. None if it ends calm, or too soon for any."""
    latest, kept = latest_and_kept(watch.ring_down)
    recent = latest if len(latest.samples) >= _FEWEST_FOR_SIZE else kept
    is_large, end = _ends_swinging(recent), recent.last(_LONG_ENOUGH)
    swings_on = _is_late(watch) and (is_large or lingers(watch) or grows_again(watch))
    if swings_on and is_large and watch.ring_down.free_count >= _LONG_ENOUGH:
        return f"{UNJUDGED}: the swings are irregular, as when a partner or a limit drives them."
    if swings_on and (len(end.between_steps) > 2 or end.move_count > FEW_MOVES):
        return f"{UNJUDGED}: an input keeps stepping. Hold it still for the last 10 s."
    if may_hide_a_swing(watch, None):
        return _DRIVEN
    if _may_hunt(watch):
        return f"{UNJUDGED}: the frequency's swings have not shrunk yet. Run for longer."
    too_soon = f"{UNJUDGED}: the run ends too soon after the last disturbance. Run for longer."
    return too_soon if swings_on else None


def _may_hunt(watch: Watch) -> bool:
    return _is_late(watch) and has_had_event(watch) and may_be_starting(watch)


def _is_late(watch: Watch) -> bool:
    return bool(watch.time - watch.recovery.began_at >= 2 * SHORTEST)


def _between_machines(watch: Watch, interval: float) -> Swing | None:
    ring_down = watch.ring_down
    latest, kept = latest_and_kept(ring_down)
    free_count = min(ring_down.free_count, ring_down.count)
    if free_count > MOST_SAMPLES:
        return _long_after(latest, kept, interval)
    swing = _swing_in(latest.between_steps[-1], interval)
    if swing and free_count > _LONG_ENOUGH:
        return swing
    if swing := _through_steps(latest, swing, interval):
        return swing
    if ring_down.count > MOST_SAMPLES and not (_ends_swinging(latest) or lingers(watch)):
        first = _swing_of(kept, interval)
        return None if _is_lasting(first) else first
    if ring_down.count > _LONG_ENOUGH:
        return None
    # The last switching is too recent to show that a lasting swing has been cured.
    earlier = _swing_of(kept, interval)
    return earlier if _is_lasting(earlier) else None


def _once_inputs_rest(latest: Stretch, interval: float) -> Swing | None:
    still = latest.since_last_move
    is_new = _LONG_ENOUGH <= len(still.samples) < len(latest.samples)
    return _swing_in(still, interval) if is_new else None


def _long_after(latest: Stretch, kept: Stretch, interval: float) -> Swing | None:
    """A fast swing may be the least damped and still die first, so the first samples count too."""
    left, at_first = size_of(latest.samples), size_of(kept.samples)
    last = _swing_in(latest, interval) if left > DIED_AWAY * at_first else None
    first = _swing_in(kept, interval) if left < at_first / 2 else None
    swings = filter(None, [last, None if _is_lasting(first) else first])
    return min(swings, key=lambda swing: swing.damping, default=None)


def _swing_of(whole: Stretch, interval: float) -> Swing | None:
    return _through_steps(whole, _swing_in(whole.between_steps[-1], interval), interval)


def _through_steps(whole: Stretch, last: Swing | None, interval: float) -> Swing | None:
    """`last` is the swing since the last step. More samples tell better, if steps were slight."""
    *before, since = whole.between_steps
    if not before:
        return last
    steady = _measured(steady_swing, whole, interval)
    if _is_lasting(steady):
        return steady
    if _is_lasting(last):
        return last
    if not whole.shrinks_to(1.0):
        steady = None
    if swing := _dying_swing(whole, interval) or last or steady:
        return swing
    earlier = _swing_in(max(before, key=lambda each: len(each.samples)), interval)
    if _is_lasting(earlier):
        return earlier if len(since.samples) <= _LONG_ENOUGH else None
    return None if _ends_swinging(whole) else earlier


def _dying_swing(whole: Stretch, interval: float) -> Swing | None:
    """Steps feed a swing, so a fit through them is believed only where it dies all the same."""
    if not whole.shrinks_to(0.5):
        return None
    strongest = max(whole.between_steps, key=lambda each: float(np.sum(each.samples**2)))
    swing = _measured(least_damped, strongest, interval) or _measured(least_damped, whole, interval)
    return None if _is_lasting(swing) else swing


def _ends_swinging(stretch: Stretch) -> bool:
    return stretch.last_size > LARGE_SLIP


def _is_lasting(swing: Swing | None) -> bool:
    return swing is not None and swing.damping < UNDAMPED


def _swing_in(stretch: Stretch, interval: float) -> Swing | None:
    fitted = _measured(least_damped, stretch, interval)
    large = None if _is_lasting(fitted) else _measured(large_swing, stretch, interval)
    return large if _is_lasting(large) else fitted or large


def _measured(
    method: Callable[[Values, float], Swing | None], stretch: Stretch, interval: float
) -> Swing | None:
    swing = method(stretch.samples, interval)
    return swing if swing and is_own(swing, stretch, interval) else None
