"""The loop of steps and events."""

from gridoxide.engine.events.relays import fire_relays, watch_relays
from gridoxide.engine.events.samplers import sample
from gridoxide.engine.events.schedule import fire_schedule
from gridoxide.engine.following import SETTLED, tell
from gridoxide.engine.grid.network import rebuild
from gridoxide.engine.ports.thevenin import measure_impedances
from gridoxide.engine.readout.rows import record_row
from gridoxide.engine.solve.limits import move_overtaken
from gridoxide.engine.solve.point import abandon, accept, try_instant
from gridoxide.engine.solve.small_changes import learn_change
from gridoxide.engine.solve.sweeps import largest_change
from gridoxide.engine.state import (
    ANALOGUE,
    DONE,
    NOTHING,
    PAUSED,
    SWITCHING,
    UNKNOWN_CODE,
    WITHHELD,
    Engine,
)
from gridoxide.engine.step.adaptive import step_adaptive
from gridoxide.engine.step.clock import begin_damping, is_due
from gridoxide.engine.step.fixed import is_action_due, step_fixed
from gridoxide.engine.step.ranges import check_ranges, check_shedding
from gridoxide.engine.watch.moves import mark_move
from gridoxide.engine.watch.points import watch_instant, watch_switching
from gridoxide.native import compiled

# An analogue change that moves less than this (pu) excites no ringing worth damping.
SMALL_CHANGE = 1e-3


@compiled
def run_until(engine: Engine, target: float, most_steps: int, cautious: int) -> int:
    """Pauses when the host has something to collect, or after `most_steps`.

    If `cautious`, it stops at the first instant that has an event or a relay's action due.
    """
    journal = engine.journal
    engine.commands.withheld &= most_steps == 0
    for taken in range(most_steps + 1):
        status = settle(engine)
        if status != DONE or is_due(engine.clock, target):
            return status
        full = journal.row_count + engine.options.rows_per_step > journal.row_capacity > 0
        if full or journal.notice_count > 0 or taken == most_steps:
            break
        if engine.limits.is_overtaken:
            move_overtaken(engine)
        adapts = engine.adaptive.accuracy > 0
        status = step_adaptive(engine, target) if adapts else step_fixed(engine, target)
        if status != DONE:
            return status
        if cautious and is_action_due(engine):
            engine.commands.withheld = True
            return WITHHELD
    return PAUSED


@compiled
def settle(engine: Engine) -> int:
    """Apply all that is due at this instant, and whatever that sets off."""
    commands, changed = engine.commands, False
    while True:
        if not commands.withheld:
            fire_schedule(engine)
            fire_relays(engine)
            if commands.pending == NOTHING:
                sample(engine)
        if commands.met_unknown_code:
            return UNKNOWN_CODE
        if commands.pending == NOTHING:
            break
        if commands.pending >= ANALOGUE:
            status = _solve_changes(engine)
            if status != DONE:
                return status
        commands.pending, commands.moved, changed = NOTHING, 0.0, True
        watch_relays(engine, 0.0)
        if commands.withholds_sequels and is_action_due(engine):
            commands.withheld = True
    if changed:
        watch_instant(engine)
    if changed and commands.has_row:
        record_row(engine, engine.clock.time)
    return DONE


@compiled
def _solve_changes(engine: Engine) -> int:
    commands = engine.commands
    if commands.pending == SWITCHING:
        rebuild(engine)
        watch_switching(engine)
        engine.growth.has_switched = True
        engine.counts.switchings += 1
    if commands.pending == SWITCHING or commands.has_stepped:
        check_shedding(engine)
        commands.has_stepped = False
    status = try_instant(engine)
    if status == DONE:
        status = check_ranges(engine)
    if status != DONE:
        abandon(engine)
        return status
    jump = largest_change(engine, engine.equations.start)
    size = max(commands.moved, jump) / SMALL_CHANGE
    mark_move(engine, size)
    if commands.pending > ANALOGUE or size >= 1:
        begin_damping(engine.clock, engine.options.damping_steps)
        engine.predictor.known, engine.adaptive.next_length = 0, engine.clock.step
        engine.watch.is_disturbed = True
    learn_change(engine, jump)
    accept(engine, 0.0)
    tell(engine, SETTLED, 0)
    if commands.pending == SWITCHING:
        measure_impedances(engine)
    return DONE
