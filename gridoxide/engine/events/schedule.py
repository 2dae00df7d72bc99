"""What the study has timed: its events, and the points of its profiles."""

import math

from gridoxide.engine.events.commands import run_command
from gridoxide.engine.events.inputs import NO_ANSWER, move_input
from gridoxide.engine.events.ramps import begin_ramp
from gridoxide.engine.following import POINT, tell
from gridoxide.engine.readout.journal import NO_EFFECT, notify
from gridoxide.engine.state import Engine, Events
from gridoxide.engine.step.clock import SAME_INSTANT, is_due
from gridoxide.native import compiled


@compiled
def order_events(events: Events) -> None:
    """By time, and then as in the file. Done here, since an FMU's host may move an event."""
    for placed in range(len(events.order)):
        event, slot = events.order[placed], placed
        while slot > 0 and _is_before(events, event, events.order[slot - 1]):
            events.order[slot] = events.order[slot - 1]
            slot -= 1
        events.order[slot] = event


@compiled
def _is_before(events: Events, first: int, second: int) -> bool:
    if events.time[first] == events.time[second]:
        return first < second
    return bool(events.time[first] < events.time[second])


@compiled
def next_event_time(events: Events) -> float:
    if events.next == len(events.order):
        return math.inf
    return float(events.time[events.order[events.next]])


@compiled
def next_point_time(engine: Engine) -> float:
    profiles = engine.profiles
    return math.inf if profiles.next == len(profiles.time) else float(profiles.time[profiles.next])


@compiled
def fire_schedule(engine: Engine) -> None:
    events, profiles = engine.events, engine.profiles
    while is_due(engine.clock, next_point_time(engine)):
        _follow_profile(engine, profiles.next)
        tell(engine, POINT, profiles.next)
        profiles.next += 1
    while is_due(engine.clock, next_event_time(events)):
        event, engine.watch.has_event = events.order[events.next], True
        if not run_command(engine, event):
            notify(engine, NO_EFFECT, event, 0.0)
        events.next += 1


@compiled
def _follow_profile(engine: Engine, point: int) -> None:
    profiles, clock = engine.profiles, engine.clock
    input_, value, end = profiles.input[point], profiles.value[point], profiles.end[point]
    ramps, late = not is_due(clock, end), clock.time - profiles.time[point]
    # A run may start part of the way along a ramp.
    if ramps and late > SAME_INSTANT:
        value += (profiles.end_value[point] - value) * late / (end - profiles.time[point])
    move_input(engine, input_, value, NO_ANSWER)
    if ramps:
        begin_ramp(engine, input_, profiles.end_value[point], NO_ANSWER, end)
