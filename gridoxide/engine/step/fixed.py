"""The fixed step, and what every kind of step shares: where it must stop, and how it ends."""

from gridoxide.engine.events.crossings import shorten_to_crossing
from gridoxide.engine.events.ramps import drop_finished_ramps, stop_for_ramps
from gridoxide.engine.events.relays import stop_for_relays, watch_relays
from gridoxide.engine.events.samplers import stop_for_samplers
from gridoxide.engine.events.schedule import next_event_time, next_point_time
from gridoxide.engine.following import STEPPED, STEPPING, tell
from gridoxide.engine.ports.silence import book_silences
from gridoxide.engine.readout.rows import record_row
from gridoxide.engine.solve.point import abandon, accept, try_step
from gridoxide.engine.state import CRAWLING, DONE, NEWTON_FAILED, Engine
from gridoxide.engine.step.clock import begin_damping, grid_time, is_due, move_to, sooner
from gridoxide.engine.step.effort import MOST_DEBT, charge, is_hurried, work_done
from gridoxide.engine.step.ranges import check_ranges
from gridoxide.engine.watch.points import watch_step
from gridoxide.native import compiled

SHORTEST_SHARE = 1 / 1024  # of a step, at which halving gives up
# A step this short (s) that fails has met a jump of the voltages, which is then timed well enough.
JUMPING_STEP = 0.0005


@compiled
def next_stop(engine: Engine, stop: float, target: float) -> float:
    """In order of precedence, where several are one instant."""
    stop = sooner(sooner(stop, next_event_time(engine.events)), next_point_time(engine))
    stop = stop_for_ramps(engine, stop_for_relays(engine, stop))
    return sooner(stop_for_samplers(engine, stop), target)


@compiled
def is_action_due(engine: Engine) -> bool:
    return is_due(engine.clock, stop_for_relays(engine, next_event_time(engine.events)))


@compiled
def step_fixed(engine: Engine, target: float) -> int:
    clock, marks = engine.clock, engine.row_clock
    stop = on_grid = grid_time(clock, clock.tick + 1)
    if not engine.options.row_every_step:
        stop = sooner(stop, grid_time(marks, marks.tick + 1))
    stop = next_stop(engine, stop, target)
    whole = clock.step if clock.on_grid and stop == on_grid else stop - clock.time
    if engine.counts.debt > MOST_DEBT:
        abandon(engine)  # an adaptive step may have been tried
        return CRAWLING
    tell(engine, STEPPING, 0)
    length, work = whole, work_done(engine)
    while True:
        status, solved = _attempt(engine, length)
        if status == DONE:
            break
        if length > min(SHORTEST_SHARE * clock.step, JUMPING_STEP):
            length /= 2
        elif engine.predictor.known == 0:
            abandon(engine)
            return status
        engine.predictor.known = 0
    charge(engine, work_done(engine) - work, length, length == whole)
    return complete_step(engine, stop if solved == whole else clock.time + solved, solved)


@compiled
def _attempt(engine: Engine, length: float) -> tuple[int, float]:
    """Solve a step. Returns its status and its length, which a relay's condition may shorten."""
    status = try_step(engine, length, engine.options.tolerance)
    if status == DONE:
        solved = shorten_to_crossing(engine, length)
        if solved > 0:
            engine.predictor.is_smooth = True
            return DONE, solved
        status = NEWTON_FAILED
    is_cornered = engine.predictor.known == 0 and length <= JUMPING_STEP
    if engine.options.eases and (is_cornered or is_hurried(engine)):
        status = _jump(engine, length)
    return status, length


@compiled
def _jump(engine: Engine, length: float) -> int:
    """The step has no solution nearby, so the voltages relax to another one."""
    begin_damping(engine.clock, engine.options.damping_steps)
    engine.newton.relaxes, engine.predictor.known = True, 0
    status = try_step(engine, length, engine.options.tolerance)
    engine.newton.relaxes = False
    return status


@compiled
def complete_step(engine: Engine, time: float, length: float) -> int:
    """Accept the solved point, unless it is out of range."""
    began = engine.clock.time
    move_to(engine.clock, time)
    status = check_ranges(engine)
    if status != DONE:
        move_to(engine.clock, began)
        abandon(engine)
        return status
    accept(engine, length)
    engine.counts.steps += 1
    drop_finished_ramps(engine)
    watch_relays(engine, length)
    watch_step(engine)
    tell(engine, STEPPED, 0)
    engine.commands.has_row = True
    if not engine.options.row_every_step:
        move_to(engine.row_clock, engine.clock.time)
        engine.commands.has_row = engine.row_clock.on_grid or is_action_due(engine)
    if engine.commands.has_row:
        record_row(engine, engine.clock.time)
    book_silences(engine)
    return DONE
