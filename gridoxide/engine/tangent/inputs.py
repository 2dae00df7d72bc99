"""The derivatives of what events, profiles, relays and controllers write to inputs."""

from gridoxide.engine.codes import FIRST_PARAMETER, Form, Target
from gridoxide.engine.events.inputs import is_switch
from gridoxide.engine.events.writes import call_for, place_of, value_at
from gridoxide.engine.grid.loads import drawn_share
from gridoxide.engine.grid.phasors import conjugate
from gridoxide.engine.ports.answers import HELD_VM, present_vm, setting
from gridoxide.engine.state import ANALOGUE, Engine
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.engine.tangent.columns import (
    DRIVES_STEPWISE,
    Follower,
    call_all,
    column,
    give_up,
    set_data,
)
from gridoxide.engine.tangent.reading import read_changes, vm_change
from gridoxide.native import compiled, pair, pairs


@compiled
def set_input(
    engine: Engine, follower: Follower, number: int, input_: int, value: float, slope: float
) -> None:
    """The engine has just set the input to `value`, whose derivative is `slope`."""
    if is_switch(engine, input_):
        return
    if input_ >= FIRST_PARAMETER or engine.inputs.form[input_] != Form.ANALOGUE:
        if slope:
            give_up(engine, follower, DRIVES_STEPWISE, input_)
        return
    target, slot = engine.inputs.target[input_], engine.inputs.slot[input_]
    is_share = target == Target.LOAD_SIZE or target == Target.LOAD_SHED
    is_bounded = is_share and (value < 0 or (target == Target.LOAD_SHED and value > 1))
    held = value_at(engine, target, slot)
    scaled = 0.0 if is_bounded else _scaled(engine, follower, number, input_, slope, held)
    # The engine solves an instant only if a value has changed, which a derivative may do alone.
    if scaled != value_at(column(engine, follower, number), target, slot):
        _put(engine, follower, number, input_, scaled)
        call_for(engine, ANALOGUE)


@compiled
def _scaled(
    engine: Engine, follower: Follower, number: int, input_: int, slope: float, held: float
) -> float:
    """A port holds its power over a power of the voltage at which that was given."""
    slot, slope = engine.inputs.slot[input_], slope * engine.inputs.scale[input_]
    if engine.inputs.target[input_] != Target.PORT:
        return float(slope)
    change, at = column(engine, follower, number), setting(engine, slot, HELD_VM)
    vm, exponent = engine.devices.data[at], engine.ports.exponent[slot // 2]
    if vm == present_vm(engine, slot // 2):
        set_data(
            engine, follower, number, at, vm_change(engine, change, engine.ports.bus[slot // 2])
        )
    slope /= 1.0 if exponent == 0 else vm if exponent == 1 else vm * vm
    return float(slope - exponent * held * change.devices.data[at] / vm)


@compiled
def _put(engine: Engine, follower: Follower, number: int, input_: int, value: float) -> None:
    target, slot = engine.inputs.target[input_], engine.inputs.slot[input_]
    cells, index, _ = place_of(column(engine, follower, number), target, slot)
    if cells[index] == value:
        return
    if target == Target.SETTING or target == Target.PORT:
        set_data(engine, follower, number, index, value)
    else:
        cells[index], follower.moves_loads[number] = value, 1


@compiled
def follow_write(engine: Engine, follower: Follower, write: int) -> None:
    input_, value = engine.commands.writes.slot[write], engine.commands.writes.value[write]
    for number in range(follower.count):
        slope = column(engine, follower, number).commands.writes.value[write]
        set_input(engine, follower, number, input_, value, slope)


@compiled
def follow_value(engine: Engine, follower: Follower, relay: int) -> None:
    write = engine.commands.first_write[len(engine.events.time) + relay]
    for number in range(follower.count):
        change = column(engine, follower, number)
        call_all(follower.show, engine, change, change)
        change.commands.writes.value[write] = change.devices.observed[
            engine.relays.value_slot[relay]
        ]


@compiled
def follow_point(engine: Engine, follower: Follower, point: int) -> None:
    input_ = engine.profiles.input[point]
    ramp = engine.ramps.of_input[input_] - 1
    for number in range(follower.count):
        change, value = column(engine, follower, number), engine.profiles.value[point]
        set_input(engine, follower, number, input_, value, change.profiles.value[point])
        if ramp >= 0:
            goal, slope = pairs(engine.ramps.values)[ramp][1], change.profiles.end_value[point]
            first = value_at(change, engine.inputs.target[input_], engine.inputs.slot[input_])
            last = _scaled(engine, follower, number, input_, slope, goal)
            pairs(change.ramps.values)[input_] = pair(first, last)


@compiled
def follow_ramps(
    engine: Engine, follower: Follower, number: int, time: float, shift: float
) -> None:
    """At a time that itself changes by `shift`."""
    ramps, change = engine.ramps, column(engine, follower, number)
    for ramp in range(ramps.count):
        times, values = pairs(ramps.times)[ramp], pairs(ramps.values)[ramp]
        ends, length = pairs(change.ramps.values)[ramps.input[ramp]], times[1] - times[0]
        value = ends[1]
        if time < times[1] - SAME_INSTANT:
            value = ends[0] + (time - times[0]) / length * (value - ends[0])
        value += shift * (values[1] - values[0]) / length
        _put(engine, follower, number, ramps.input[ramp], value)


@compiled
def follow_reading(engine: Engine, follower: Follower) -> None:
    samplers, is_any_due = engine.samplers, False
    for each in range(len(samplers.reader)):
        is_any_due |= _reads_now(engine, each)
    for number in range(follower.count if is_any_due else 0):
        change, span = column(engine, follower, number), (0, len(samplers.reader))
        readings = change.samplers.readings
        read_changes(engine, follower, number, samplers.reads, span, readings)
        for each in range(len(readings)):
            slot = samplers.read_slot[each]
            if _reads_now(engine, each) and readings[each] != change.devices.data[slot]:
                set_data(engine, follower, number, slot, readings[each])
                call_for(engine, ANALOGUE)


@compiled
def _reads_now(engine: Engine, reading: int) -> bool:
    due = engine.samplers.due[engine.samplers.reader[reading]]
    return bool(due <= engine.clock.time + SAME_INSTANT)


@compiled
def follow_driving(engine: Engine, follower: Follower) -> None:
    samplers, is_any_driving = engine.samplers, False
    for each in range(len(samplers.driver)):
        is_any_driving |= samplers.is_driving[samplers.driver[each]] != 0
    for number in range(follower.count if is_any_driving else 0):
        change = column(engine, follower, number)
        call_all(follower.show, engine, change, change)
        for each in range(len(samplers.driver)):
            if samplers.is_driving[samplers.driver[each]]:
                slot, input_ = samplers.drive_slot[each], samplers.drive_input[each]
                value, slope = engine.devices.observed[slot], change.devices.observed[slot]
                set_input(engine, follower, number, input_, value, slope)


@compiled
def follow_loads(engine: Engine, follower: Follower, number: int) -> None:
    """From the loads' inputs to the admittances of their buses, and the shares of their models."""
    change, loads = column(engine, follower, number), engine.loads
    admittance, scale = pairs(change.network.connected), engine.network.inverse_start_vm_squared
    for bus in range(len(scale)):
        admittance[bus] = conjugate(pairs(change.network.held)[bus] * scale[bus])
    for load in range(len(loads.bus)):
        left = 1.0 - loads.shed[load] - loads.dropped[load]
        share = left * change.loads.size[load] - loads.size[load] * change.loads.shed[load]
        share *= loads.online[load] if left > 0 else 0.0
        own = drawn_share(loads, load) * pairs(change.loads.admittance)[load]
        admittance[loads.bus[load]] += own + share * pairs(loads.admittance)[load]
        if loads.share_slot[load] >= 0 and change.devices.data[loads.share_slot[load]] != share:
            set_data(engine, follower, number, loads.share_slot[load], share)
