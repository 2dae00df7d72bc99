"""How the time of a point changes: with an event's, a relay's timer, or a signal's crossing."""

import math

from gridoxide.engine.events.conditions import first_unmet, level_of
from gridoxide.engine.events.relays import BREAKER, DELAY, REPEAT, TIMES
from gridoxide.engine.events.schedule import next_event_time
from gridoxide.engine.events.timers import choose_due, earliest
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import SAME_INSTANT, is_due
from gridoxide.engine.tangent.columns import TIME, Follower, column
from gridoxide.engine.tangent.reading import read_changes
from gridoxide.native import compiled

# A signal that a search leaves longer than this (s) past its bound has jumped over it.
LONGEST_PAST = 1e-7
SAME_SHIFT = 1e-6


@compiled
def _ends_search(engine: Engine) -> bool:
    return abs(engine.crossings.searched_at - engine.clock.time) <= SAME_INSTANT


@compiled
def may_move(engine: Engine) -> bool:
    """Whether anything but the grid of steps has placed the solved point."""
    soonest = min(next_event_time(engine.events), earliest(engine.relays))
    return _ends_search(engine) or is_due(engine.clock, soonest)


@compiled
def find_shifts(engine: Engine, follower: Follower) -> None:
    """With each column solved for the point's own time, and TIME for a later one."""
    events, relays, due = engine.events, engine.relays, choose_due(engine.relays, engine.clock)
    crossed = _crossed(engine) if _ends_search(engine) else -1
    rate = _excess_change(engine, follower, follower.count + TIME, crossed) if crossed >= 0 else 0.0
    for number in range(follower.count):
        change, low, high = column(engine, follower, number), math.inf, -math.inf
        if rate:
            low = high = -_excess_change(engine, follower, number, crossed) / rate
        for place in range(events.next, len(events.order)):
            if not is_due(engine.clock, events.time[events.order[place]]):
                break
            shift = change.events.time[events.order[place]]
            low, high = min(low, shift), max(high, shift)
        for each in range(due):
            relay = relays.chosen[each]
            is_told = relays.acts_at[relay] < math.inf
            shift = (change.relays.acts_at if is_told else change.relays.due)[relay]
            low, high = min(low, shift), max(high, shift)
        follower.shift[number] = 0.0 if low > high else high if high > -low else low
        # Moving only some would change their order, which has no derivative. So all move.
        if high - low > SAME_SHIFT * max(abs(follower.shift[number]), 1.0):
            follower.tangled_at[number] = min(follower.tangled_at[number], engine.clock.time)


@compiled
def _crossed(engine: Engine) -> int:
    """The condition at which the search has ended; -1 if its signal has jumped."""
    conditions, found, soonest = engine.conditions, -1, LONGEST_PAST
    for signal in range(len(conditions.sign)):
        level, before = level_of(engine, signal), int(conditions.unmet[signal])
        after, travel = first_unmet(conditions, signal, level), level - conditions.level[signal]
        for condition in range(min(before, after), max(before, after)):
            past = engine.equations.length * (level - conditions.bound[condition]) / travel
            if past < soonest:
                found, soonest = condition, past
    return found


@compiled
def _excess_change(engine: Engine, follower: Follower, number: int, condition: int) -> float:
    conditions, signal = engine.conditions, engine.conditions.signal[condition]
    change = column(engine, follower, number).conditions
    read_changes(
        engine, follower, number, conditions.probes, (signal, signal + 1), follower.readings
    )
    level = conditions.sign[signal] * (follower.readings[0] - change.offset[signal])
    return float(level - change.bound[condition])


@compiled
def follow_pick_up(engine: Engine, follower: Follower, relay: int) -> None:
    delay = TIMES * relay + DELAY
    has_rested = engine.relays.due[relay] == engine.relays.since[relay] + engine.relays.times[delay]
    for number in range(follower.count):
        relays = column(engine, follower, number).relays
        due = follower.shift[number] + relays.times[delay]
        relays.due[relay] = due if has_rested else relays.last_fired[relay]


@compiled
def follow_firing(engine: Engine, follower: Follower, relay: int) -> None:
    times, breaker, repeat = engine.relays.times, TIMES * relay + BREAKER, TIMES * relay + REPEAT
    longer = repeat if times[repeat] >= times[breaker] else breaker
    for number in range(follower.count):
        relays, shift = column(engine, follower, number).relays, follower.shift[number]
        relays.acts_at[relay], relays.last_fired[relay] = shift + relays.times[breaker], shift
        if times[longer] >= engine.clock.step:
            relays.due[relay] += relays.times[longer]
