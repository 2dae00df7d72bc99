"""Shows the watch each point of a run: the start, the steps, and the instants after events."""

from gridoxide.engine.grid.loads import drawn_share
from gridoxide.engine.grid.network import island_of
from gridoxide.engine.grid.phasors import size_of
from gridoxide.engine.ports.thevenin import slips_at_a_boundary, take_partners
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import SAME_INSTANT, grid_time
from gridoxide.engine.step.rodas import interpolate
from gridoxide.engine.watch.machines import angle_of, regroup, take_machines
from gridoxide.engine.watch.ring_down import (
    disturb_samples,
    needs_samples,
    steps_per_sample,
    take_sample,
)
from gridoxide.engine.watch.slips import SLIPPED, note_leavers
from gridoxide.engine.watch.tables import (
    BLACKOUT,
    FROM_DISTURBANCE,
    FROM_EVENT,
    LOST_SYNCHRONISM,
    RUNNING,
)
from gridoxide.engine.watch.turns import follow_turns
from gridoxide.engine.watch.voltages import (
    begin_recovery,
    count_faults,
    extreme_buses,
    take_voltages,
)
from gridoxide.native import compiled, lanes, pairs

MOST_LOOKS = 16  # inside one adaptive step, beside those for samples and for a recovery's end
NEAR_LIMIT = 0.75  # share of the swing limit, from which no point of the grid is passed over


@compiled
def start_watch(engine: Engine) -> None:
    watch, network = engine.watch, engine.network
    for machine in range(len(watch.machines.source)):
        watch.machines.start_angle[machine] = angle_of(engine, machine)
    for bus in range(len(watch.recovery.start_vm)):
        watch.recovery.start_vm[bus] = size_of(pairs(engine.devices.x)[bus]) * network.live[bus]
    regroup(engine, False)
    _count_islands(engine)
    begin_recovery(engine, engine.clock.time)
    _look(engine, engine.clock.time)


@compiled
def watch_instant(engine: Engine) -> None:
    """Once all that is due at an instant has been solved for."""
    watch, recovery, time = engine.watch, engine.watch.recovery, engine.clock.time
    origin = FROM_EVENT if watch.has_event else FROM_DISTURBANCE if watch.is_disturbed else 0
    if watch.ending == RUNNING and (watch.is_disturbed or origin > recovery.origin):
        faults = count_faults(engine) if watch.is_switched else recovery.faults
        if faults < recovery.faults:
            begin_recovery(engine, time)
            origin = FROM_EVENT
        elif origin > recovery.origin and recovery.lowest_share >= recovery.recovered_share:
            begin_recovery(engine, time)
        recovery.faults, recovery.origin = faults, max(origin, recovery.origin)
        if watch.is_disturbed:
            disturb_samples(engine)
        _look(engine, time)
    watch.is_switched = watch.is_disturbed = False


@compiled
def watch_switching(engine: Engine) -> None:
    """Straight after the network is rebuilt, while its islands are known."""
    engine.watch.is_switched = True
    if engine.watch.ending != RUNNING or engine.watch.machines.swing > SLIPPED:
        note_leavers(engine)
    regroup(engine, True)
    if engine.watch.ending == RUNNING:
        _count_islands(engine)


@compiled
def watch_step(engine: Engine) -> None:
    _look(engine, engine.clock.time)
    if engine.clock.on_grid:
        _sample(engine, engine.clock.tick)


@compiled
def watch_inside(engine: Engine, length: float) -> None:
    """Look at points of the step grid inside an adaptive step that is about to be accepted."""
    clock, watch = engine.clock, engine.watch
    stride, period = int(length / clock.step / MOST_LOOKS) + 1, steps_per_sample(clock.step)
    tick, moved, is_sampling = clock.tick, False, needs_samples(engine, length)
    while watch.ending == RUNNING:
        is_near_limit = watch.machines.present_swing > NEAR_LIMIT * watch.swing_limit
        ahead = tick + (1 if is_near_limit else stride)
        if is_sampling:
            ahead = min(ahead, (tick // period + 1) * period)
        if watch.recovery.is_low and ahead > tick + 1:
            ahead, moved = _first_recovered(engine, tick, ahead, length), True
        if grid_time(clock, ahead) >= clock.time + length - SAME_INSTANT:
            break
        _move_to(engine, ahead, length)
        _look(engine, grid_time(clock, ahead))
        if is_sampling:
            _sample(engine, ahead)
        tick, moved = ahead, True
    if moved:
        interpolate(engine, 1.0, len(lanes(engine.devices.x)))
        engine.journal.observed = 0


@compiled
def _first_recovered(engine: Engine, low: int, last: int, length: float) -> int:
    """By bisection, the first tick after `low` with every voltage back; `last` if there is none."""
    trial = last
    while last > low + 1:
        _move_to(engine, trial, length)
        if extreme_buses(engine, engine.watch.recovery.recovered_share)[0] < 0:
            last = trial
        else:
            low = trial
        trial = (low + last) // 2
    return last


@compiled
def _move_to(engine: Engine, tick: int, length: float) -> None:
    share = (grid_time(engine.clock, tick) - engine.clock.time) / length
    interpolate(engine, min(share, 1.0), len(lanes(engine.devices.x)))
    engine.journal.observed = 0


@compiled
def _sample(engine: Engine, tick: int) -> None:
    is_due = tick % steps_per_sample(engine.clock.step) == 0
    if is_due and engine.watch.ending == RUNNING:
        take_sample(engine)


@compiled
def _look(engine: Engine, time: float) -> None:
    watch = engine.watch
    if watch.ending != RUNNING:
        return
    watch.time = time
    if watch.islands and take_machines(engine) and not slips_at_a_boundary(engine):
        take_partners(engine)
        take_voltages(engine, time)
        follow_turns(watch.turns, watch.machines.mean_slip, time)
    else:
        tally_shedding(engine)
        watch.ending = LOST_SYNCHRONISM if watch.islands else BLACKOUT


@compiled
def _count_islands(engine: Engine) -> None:
    watch, network = engine.watch, engine.network
    watch.islands = watch.dead_buses = 0
    for bus in range(len(network.live)):
        if network.live[bus]:
            watch.islands += island_of(network, bus) == bus
        elif bus < len(watch.recovery.start_vm):
            watch.dead_buses += watch.recovery.start_vm[bus] > 0


@compiled
def tally_shedding(engine: Engine) -> None:
    """The starting demand of all that has been shed, tripped or left dead."""
    watch, loads = engine.watch, engine.loads
    if watch.ending == RUNNING:
        total = 0.0
        for bus in range(len(watch.stepped_down)):
            total += watch.stepped_down[bus] * engine.network.live[bus]
        for load in range(len(loads.bus)):
            bus = loads.bus[load]
            left = drawn_share(loads, load) * engine.network.live[bus]
            if loads.demand[load] > 0 and watch.recovery.start_vm[bus] > 0:
                total += loads.demand[load] * (loads.size[load] - left)
        watch.load_shed = total
