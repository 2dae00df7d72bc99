"""The adaptive step: Rodas5P where the equations are smooth, and the fixed rule across a switch."""

from gridoxide.engine.events.crossings import any_condition_changed, shorten_to_crossing
from gridoxide.engine.readout.journal import STEPS_TOO_SHORT, notify
from gridoxide.engine.readout.observing import observe
from gridoxide.engine.readout.rows import record_row
from gridoxide.engine.solve.limits import MARGIN, project
from gridoxide.engine.state import DONE, Engine
from gridoxide.engine.step.clock import SAME_INSTANT, grid_time, sooner
from gridoxide.engine.step.effort import ALLOWANCE, FACTORISATION, MOST_DEBT, charge, is_hurried
from gridoxide.engine.step.fixed import complete_step, next_stop, step_fixed
from gridoxide.engine.step.growth import watch_for_growth
from gridoxide.engine.step.rodas import interpolate, place_within, try_rodas
from gridoxide.engine.step.tableau import STAGES
from gridoxide.engine.watch.points import watch_inside
from gridoxide.native import LANES, compiled, lanes

SAFETY, MOST_GROWTH, MOST_SHRINKING = 0.9, 5.0, 0.2
ERROR_ORDER = 5
# A step may stretch this much to reach a stop, rather than leave a sliver.
STRETCH = 1.05
SHORTEST_SHARE = 1 / 64  # of `step`; below it the equations are not smooth
# A delay's history is joined by straight lines, so its source may move only this many times the
# accuracy in a long step.
DELAY_TRAVEL = 30.0
LOOKS_INSIDE = 4


@compiled
def step_adaptive(engine: Engine, target: float) -> int:
    adaptive, clock = engine.adaptive, engine.clock
    wanted, growth = min(adaptive.next_length, adaptive.longest), MOST_GROWTH
    if engine.counts.debt > MOST_DEBT / 2:
        return _give_way(engine, target)
    watch_for_growth(engine, next_stop(engine, clock.time + wanted, target) - clock.time)
    wanted, work = min(wanted, engine.growth.longest), 0.0
    while True:
        work += STAGES + FACTORISATION
        stop = next_stop(engine, clock.time + STRETCH * wanted + 2 * SAME_INSTANT, target)
        if stop > clock.time + STRETCH * wanted:
            stop = clock.time + wanted
        length = stop - clock.time
        solved = try_rodas(engine, length) == DONE
        factor = SAFETY * adaptive.error ** (-1 / ERROR_ORDER) if solved else 0.0
        if not (solved and adaptive.error <= 1):
            wanted = length * min(max(factor, MOST_SHRINKING), SAFETY)
            smooth = wanted > SHORTEST_SHARE * clock.step
            is_brief = solved and not smooth and _is_left_behind(engine, 0.0)
        elif _has_switched(engine):
            is_brief = _is_left_behind(engine, length)
            shortest = SHORTEST_SHARE * clock.step if is_brief else clock.step
            wanted, smooth = max(length / 3, shortest), length > STRETCH * shortest
        else:
            break
        if not smooth:
            # A brief step has not earned the allowance that it will get for landing.
            charge(engine, work + ALLOWANCE * is_brief, 0.0, False)
            return _fall_back(engine, sooner(target, stop) if is_brief else target)
        growth = 1.0
    charge(engine, work, length, stop != clock.time + wanted)
    # A step that was cut short for a stop says nothing against the longer one.
    adaptive.next_length = min(length * factor, max(length * growth, wanted))
    taken = _shorten_for_relays(engine, length)
    if taken == 0:
        return _fall_back(engine, target)
    watch_inside(engine, taken)
    _record_inside(engine, taken)
    _settle_limits(engine)
    return complete_step(engine, stop if taken == length else clock.time + taken, taken)


@compiled
def _fall_back(engine: Engine, target: float) -> int:
    engine.adaptive.next_length, engine.predictor.known = engine.clock.step, 0
    return step_fixed(engine, target)


@compiled
def _give_way(engine: Engine, target: float) -> int:
    """The steps have been so short for so long that a fixed one must pay for them."""
    adaptive = engine.adaptive
    if not adaptive.has_given_way:
        adaptive.has_given_way = True
        notify(engine, STEPS_TOO_SHORT, 0, adaptive.length)
    engine.predictor.known = 0
    return step_fixed(engine, target)


@compiled
def _shorten_for_relays(engine: Engine, whole: float) -> float:
    """Solve the step up to a relay's first new condition. Returns its length; 0 if that fails."""
    adaptive, length = engine.adaptive, whole
    adaptive.in_use = True
    for look in range(1, LOOKS_INSIDE if len(engine.conditions.sign) else 0):
        place_within(engine, look / LOOKS_INSIDE)
        if any_condition_changed(engine):
            length = whole * look / LOOKS_INSIDE
            break
    if length < whole and try_rodas(engine, length) != DONE:
        length = 0.0
    elif len(engine.conditions.sign):
        place_within(engine, 1.0)
        length = shorten_to_crossing(engine, length)
    adaptive.in_use = False
    return length


@compiled
def _record_inside(engine: Engine, length: float) -> None:
    """Rows at the output interval come from the dense output, and do not shorten the step."""
    clock, marks, moved = engine.clock, engine.row_clock, False
    if engine.options.row_every_step or engine.journal.row_capacity == 0:
        return
    tick = marks.tick + 1
    while grid_time(marks, tick) < clock.time + length - SAME_INSTANT:
        place_within(engine, (grid_time(marks, tick) - clock.time) / length)
        project(engine)
        record_row(engine, grid_time(marks, tick))
        tick, moved = tick + 1, True
    if moved:
        place_within(engine, 1.0)


@compiled
def _has_switched(engine: Engine) -> bool:
    """Whether a limit, a latch or a delay has moved inside the step by more than is negligible."""
    limits, devices, adaptive = engine.limits, engine.devices, engine.adaptive
    switched = False
    for limit in range(len(limits.side)):
        time = engine.equations.time_constant[limits.position[limit]]
        inwards = -limits.side[limit] * devices.bounds[limits.bounds_slot[limit] + 2 * LANES]
        switched |= 0.5 * inwards * min(adaptive.length / time, 1.0) > adaptive.accuracy
    for look in range(1, LOOKS_INSIDE + 1):
        interpolate(engine, look / LOOKS_INSIDE, len(lanes(devices.x)))
        for limit in range(len(limits.side)):
            value, slot = devices.x[limits.position[limit]], limits.bounds_slot[limit]
            excess = max(devices.bounds[slot] - value, value - devices.bounds[slot + LANES])
            if limits.side[limit]:
                excess = _outrun_by(engine, limit, adaptive.length * look / LOOKS_INSIDE)
            switched |= excess > adaptive.accuracy
    return switched or (adaptive.length > STRETCH * engine.clock.step and _memory_moves(engine))


@compiled
def _is_left_behind(engine: Engine, elapsed: float) -> bool:
    """Whether a bound has receded further than its state could follow in that time.

    The state's rate then jumps, and the fixed rule loses up to half of the step that crosses
    the jump. So that step is kept brief, while the run can afford it.
    """
    for limit in range(len(engine.limits.side)):
        # A bound that only begins to move, at the very end of a step, has moved little.
        if engine.limits.side[limit] and _outrun_by(engine, limit, elapsed) > MARGIN:
            return not is_hurried(engine)
    return False


@compiled
def _outrun_by(engine: Engine, limit: int, elapsed: float) -> float:
    """How much further a receding bound has dragged its state than that could have gone alone."""
    limits, equations, devices = engine.limits, engine.equations, engine.devices
    position, side = limits.position[limit], limits.side[limit]
    pull = max(side * devices.bounds[limits.bounds_slot[limit] + 2 * LANES], 0.0)
    travel = side * (devices.x[position] - equations.start[position])
    return float(travel - elapsed * pull / equations.time_constant[position])


@compiled
def _memory_moves(engine: Engine) -> bool:
    memories, devices, adaptive = engine.memories, engine.devices, engine.adaptive
    count, moves = len(memories.delay_source), False
    if len(memories.source) + count == 0:
        return False
    devices.elapsed, engine.journal.observed = adaptive.length, 0
    observe(engine)
    # A latch changes by 1, and a running timer by the step's length.
    for memory in range(len(memories.source)):
        change = devices.observed[memories.source[memory]] - devices.data[memories.target[memory]]
        moves |= abs(change) >= 0.5 * min(adaptive.length, 1.0)
    for delay in range(count):
        last = memories.values[memories.newest % len(memories.times) * count + delay]
        travel = abs(devices.observed[memories.delay_source[delay]] - last)
        moves |= memories.delay_length[delay] > 0 and travel > DELAY_TRAVEL * adaptive.accuracy
    return moves


@compiled
def _settle_limits(engine: Engine) -> None:
    """Latch or release the limits that have switched by less than the accuracy."""
    limits, devices = engine.limits, engine.devices
    project(engine)
    for limit in range(len(limits.side)):
        value, slot = devices.x[limits.position[limit]], limits.bounds_slot[limit]
        pull = devices.bounds[slot + 2 * LANES]
        at_low, at_high = value <= devices.bounds[slot], value >= devices.bounds[slot + LANES]
        side = 1.0 if at_high and pull > 0 else -1.0 if at_low and pull < 0 else 0.0
        devices.data[limits.side_slot[limit]] = side
