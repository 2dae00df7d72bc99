"""Finds when, inside a solved step, the conditions of relays began.

A search solves the step again up to the crossing, several times. Many relays would make that most
of the work, so a crossing that soon follows a search is interpolated, wherever that is sound.
"""

import math

from gridoxide.engine.events.conditions import (
    count_obstacles,
    excess_of,
    first_unmet,
    is_armed,
    level_of,
    passed,
    stands_in_way,
)
from gridoxide.engine.events.relays import DELAY, TIMES
from gridoxide.engine.following import is_followed
from gridoxide.engine.solve.point import try_step
from gridoxide.engine.state import DONE, Engine
from gridoxide.engine.step.clock import SAME_INSTANT, is_due
from gridoxide.engine.step.rodas import try_rodas
from gridoxide.native import compiled

CROSSING_PRECISION = 1e-9  # s
# A crossing is known no better than the signal, so trial steps are solved more tightly.
TIGHTER = 1e-5
MOST_TRIALS = 100
# A signal is interpolated if its slope has changed by less than the first share since the step
# before, and its parabola lies within the second share of a step from its chord.
MOST_TURN, MOST_DOUBT = 0.25, 0.01


@compiled
def any_condition_changed(engine: Engine) -> bool:
    """Between the accepted point and the present x, for a relay that is armed."""
    relays, conditions = engine.relays, engine.conditions
    for signal in range(len(conditions.sign)):
        before = int(conditions.unmet[signal])
        after = first_unmet(conditions, signal, level_of(engine, signal))
        for condition in range(min(before, after), max(before, after)):
            relay = int(conditions.relay[condition])
            holds = excess_of(engine, relay, False) > 0
            if is_armed(relays, relay) and holds != (relays.holding[relay] != 0):
                return True
    return False


@compiled
def shorten_to_crossing(engine: Engine, length: float) -> float:
    """Given a solved step, solve it up to the first crossing that needs a search instead.

    Returns the new length, at whose end that condition holds; or 0 if no step could be solved.
    """
    crossings = engine.crossings
    if len(engine.conditions.sign) == 0:
        return length
    _sort_crossings(engine, length)
    if crossings.sought_count == 0:
        return length
    solved = _search(engine, length)
    if solved > 0:
        crossings.searched_at = engine.clock.time + solved
    else:
        crossings.estimate_count = 0
    return solved


@compiled
def _sort_crossings(engine: Engine, length: float) -> None:
    """List each relay whose condition began in the step, as estimated or as sought."""
    relays, conditions, crossings = engine.relays, engine.conditions, engine.crossings
    crossings.sought_count = crossings.estimate_count = 0
    is_crowded = not is_due(engine.clock, crossings.searched_at + engine.clock.step)
    is_crowded &= not is_followed(engine)  # only a search gives a crossing a point of its own
    for signal in range(len(conditions.sign)):
        before = int(conditions.unmet[signal])
        after = first_unmet(conditions, signal, level_of(engine, signal))
        for count in range(abs(after - before)):
            relay = int(conditions.relay[passed(before, after, count)])
            is_waiting = is_armed(relays, relay) and not relays.holding[relay]
            if not (is_waiting and excess_of(engine, relay, False) > 0):
                continue
            # A delay that may run out inside the step needs the grid at that time.
            is_slow = relays.times[TIMES * relay + DELAY] >= length
            elapsed = _estimate(engine, relay, length) if is_crowded and is_slow else math.inf
            if elapsed < math.inf:
                crossings.estimated[crossings.estimate_count] = relay
                crossings.estimates[crossings.estimate_count] = engine.clock.time + elapsed
                crossings.estimate_count += 1
                continue
            crossings.sought[crossings.sought_count] = relay
            crossings.sought_count += 1
            # The step will end ahead of this signal's further crossings.
            if count_obstacles(engine, relay) == 1:
                break


@compiled
def _estimate(engine: Engine, relay: int, length: float) -> float:
    """How far into the step the last of its obstacles went. Infinite if that is in doubt."""
    relays, latest = engine.relays, 0.0
    for place in range(relays.first_condition[relay], relays.first_condition[relay + 1]):
        if stands_in_way(engine, relay, place):
            latest = max(latest, _interpolate(engine, int(relays.conditions[place]), length))
    return latest


@compiled
def _interpolate(engine: Engine, condition: int, length: float) -> float:
    """On the parabola that has the signal's slopes over this step and the one before."""
    conditions, signal = engine.conditions, int(engine.conditions.signal[condition])
    slope = (level_of(engine, signal) - conditions.level[signal]) / length
    on_chord = (conditions.bound[condition] - conditions.level[signal]) / slope
    turn, doubt = 1.0 - conditions.slope[signal] / slope, MOST_DOUBT * engine.clock.step
    bend = turn / (length + conditions.last_length)
    if abs(turn) <= MOST_TURN and abs(bend) * length * length / 4 <= doubt:
        nearer = on_chord + bend * on_chord * (length - on_chord)
        return float(on_chord + bend * nearer * (length - nearer))
    return float(on_chord) if length <= doubt and math.isfinite(on_chord) else math.inf


@compiled
def _try_again(engine: Engine, length: float, tolerance: float) -> int:
    if engine.adaptive.in_use:
        return try_rodas(engine, length)
    return try_step(engine, length, tolerance)


@compiled
def _sought_excess(engine: Engine, is_accepted: bool) -> float:
    largest = -math.inf
    for each in range(engine.crossings.sought_count):
        largest = max(largest, excess_of(engine, int(engine.crossings.sought[each]), is_accepted))
    return largest


@compiled
def _search(engine: Engine, length: float) -> float:
    """By Illinois' method."""
    early_excess, late_excess = _sought_excess(engine, True), _sought_excess(engine, False)
    tolerance = engine.options.tolerance * TIGHTER
    early, late, moved = 0.0, length, 0
    for _ in range(MOST_TRIALS):
        if late - early <= CROSSING_PRECISION:
            break
        # A signal that rests exactly on its threshold gives the secant nothing to go by.
        share = early_excess / (early_excess - late_excess) if early_excess < 0 else 0.5
        trial = early + (late - early) * share
        margin = CROSSING_PRECISION / 2
        trial = min(max(trial, early + margin), late - margin)
        if _try_again(engine, trial, tolerance) != DONE:
            break
        excess = _sought_excess(engine, False)
        if excess > 0:
            early_excess *= 0.5 if moved > 0 else 1.0
            late, late_excess, moved = trial, excess, 1
        else:
            late_excess *= 0.5 if moved < 0 else 1.0
            early, early_excess, moved = trial, excess, -1
    # Any shorter, and the step would end at the instant where it began.
    late = max(late, 2 * SAME_INSTANT)
    if late > length - SAME_INSTANT:
        late = length
    if _try_again(engine, late, tolerance) == DONE:
        return late
    return length if _try_again(engine, length, engine.options.tolerance) == DONE else 0.0
