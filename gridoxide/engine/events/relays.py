"""Relays: the delay that runs from when a condition begins, and the action that follows."""

import math

from gridoxide.engine.codes import Probe
from gridoxide.engine.events.commands import run_command
from gridoxide.engine.events.conditions import count_obstacles, first_unmet, is_armed, level_of
from gridoxide.engine.events.timers import choose_due, earliest, set_timer
from gridoxide.engine.following import FIRING, PICKED_UP, VALUE, tell
from gridoxide.engine.readout.journal import NO_EFFECT, RELAY_FIRED, notify
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import is_due, sooner
from gridoxide.native import compiled

DELAY, BREAKER, REPEAT, TIMES = range(4)  # the order of a relay's times, and their number


@compiled
def start_relays(engine: Engine) -> None:
    relays, conditions = engine.relays, engine.conditions
    for relay in range(len(relays.due)):
        relays.holding[relay] = relays.tripped[relay] = relays.any_tripped[relays.table[relay]] = 0
        relays.due[relay] = relays.acts_at[relay] = math.inf
        relays.last_fired[relay] = -math.inf
        set_timer(relays, relay)
    for signal in range(len(conditions.sign)):
        value = measure(engine, conditions.probes.kind[signal], conditions.probes.index[signal])
        conditions.offset[signal] = value if conditions.relative[signal] else 0.0
        conditions.unmet[signal], conditions.slope[signal] = conditions.first[signal], 0.0
    engine.crossings.searched_at = -math.inf
    watch_relays(engine, 0.0)


@compiled
def watch_relays(engine: Engine, length: float) -> None:
    """Start or reset the timers at an accepted point, which ends a step of that length."""
    relays, conditions, crossings = engine.relays, engine.conditions, engine.crossings
    for signal in range(len(conditions.sign)):
        level, before = level_of(engine, signal), int(conditions.unmet[signal])
        after = first_unmet(conditions, signal, level)
        if length > 0:
            conditions.slope[signal] = (level - conditions.level[signal]) / length
        conditions.level[signal], conditions.unmet[signal] = level, after
        for condition in range(min(before, after), max(before, after)):
            _review(engine, int(conditions.relay[condition]))
    for relay in range(len(relays.due) if relays.is_reblocked else 0):
        _review(engine, relay)
    if length > 0:
        conditions.last_length = length
        for each in range(crossings.estimate_count):
            relay = int(crossings.estimated[each])
            if relays.holding[relay]:
                _start_delay(engine, relay, min(crossings.estimates[each], engine.clock.time))
    relays.is_reblocked, crossings.estimate_count = False, 0


@compiled
def _review(engine: Engine, relay: int) -> None:
    relays = engine.relays
    holds = is_armed(relays, relay) and count_obstacles(engine, relay) == 0
    if holds and not relays.holding[relay]:
        _start_delay(engine, relay, engine.clock.time)
    elif relays.holding[relay] and not holds:
        relays.due[relay] = math.inf
        set_timer(relays, relay)
    relays.holding[relay] = holds


@compiled
def _start_delay(engine: Engine, relay: int, since: float) -> None:
    relays = engine.relays
    # A step between firings keeps two relays that undo each other from stopping time.
    rested = relays.last_fired[relay] + engine.clock.step
    relays.since[relay] = since
    relays.due[relay] = max(since + relays.times[TIMES * relay + DELAY], rested)
    set_timer(relays, relay)
    tell(engine, PICKED_UP, relay)


@compiled
def fire_relays(engine: Engine) -> None:
    relays, clock = engine.relays, engine.clock
    if not is_due(clock, earliest(relays)):
        return
    count = choose_due(relays, clock)
    # Models' values are all read first, so that none sees another's action half done.
    for each in range(count):
        relay = int(relays.chosen[each])
        if relays.acts_at[relay] == math.inf:
            _tell_breaker(engine, relay)
        if relays.value_slot[relay] >= 0 and is_due(clock, relays.acts_at[relay]):
            write = engine.commands.first_write[len(engine.events.time) + relay]
            value = measure(engine, Probe.OBSERVED.value, relays.value_slot[relay])
            engine.commands.writes.value[write] = value
            tell(engine, VALUE, relay)
    for each in range(count):
        relay = int(relays.chosen[each])
        if is_due(clock, relays.acts_at[relay]):
            _act(engine, relay)
        set_timer(relays, relay)


@compiled
def _tell_breaker(engine: Engine, relay: int) -> None:
    """From here on the action follows, whatever becomes of the condition."""
    tell(engine, FIRING, relay)
    relays, clock = engine.relays, engine.clock
    breaker, repeat = relays.times[TIMES * relay + BREAKER], relays.times[TIMES * relay + REPEAT]
    relays.acts_at[relay], relays.crossed_at[relay] = clock.time + breaker, relays.since[relay]
    relays.last_fired[relay] = clock.time
    again = relays.repeating[relay] and repeat > 0
    relays.due[relay] += max(repeat, breaker, clock.step) if again else math.inf


@compiled
def _act(engine: Engine, relay: int) -> None:
    relays, command = engine.relays, len(engine.events.time) + relay
    relays.tripped[relay] = relays.any_tripped[relays.table[relay]] = 1
    relays.acts_at[relay] = math.inf
    notify(engine, RELAY_FIRED, relay, relays.crossed_at[relay])
    if not (run_command(engine, command) or relays.is_quiet[relay]):
        notify(engine, NO_EFFECT, command, 0.0)


@compiled
def stop_for_relays(engine: Engine, stop: float) -> float:
    return sooner(stop, earliest(engine.relays))


@compiled
def hasten_relays(engine: Engine, window: float) -> None:
    """Makes due now each relay whose delay would end within that many seconds."""
    relays, conditions, now = engine.relays, engine.conditions, engine.clock.time
    for relay in range(len(relays.due)):
        if now < relays.due[relay] <= now + window:
            relays.due[relay] = now
            set_timer(relays, relay)
        is_instant = relays.times[TIMES * relay + DELAY] == 0 and not relays.repeating[relay]
        if is_instant and is_armed(relays, relay) and count_obstacles(engine, relay) == 1:
            condition = relays.conditions[relays.first_condition[relay]]
            signal = conditions.signal[condition]
            short = conditions.bound[condition] - conditions.level[signal]
            has_rested = relays.last_fired[relay] + engine.clock.step <= now
            if has_rested and 0 <= short < window * conditions.slope[signal]:
                _start_delay(engine, relay, now)
