"""The one way in which anything changes the grid: a number, written to a slot of a target."""

from typing import Any

from gridoxide.engine.codes import Target
from gridoxide.engine.grid.loads import tell_device
from gridoxide.engine.grid.network import refresh_bus
from gridoxide.engine.ports.answers import HELD, setting
from gridoxide.engine.readout.journal import SIZE_BOUNDED, TAP_BOUNDED, notify, refuse_code
from gridoxide.engine.shelves import GRID
from gridoxide.engine.state import ANALOGUE, ROW_ONLY, SWITCHING, Engine
from gridoxide.native import Floats, compiled


@compiled
def call_for(engine: Engine, need: int) -> None:
    engine.commands.pending = max(engine.commands.pending, need)


@compiled
def place_of(engine: Engine, target: int, slot: int) -> tuple[Floats, Any, int]:
    """The array, the index in it, and what a change there calls for."""
    network, branches, loads = engine.network, engine.branches, engine.loads
    if target == Target.HELD_LOAD:
        return network.held, slot, ANALOGUE
    if target == Target.SETTING:
        return engine.devices.data, slot, ANALOGUE
    if target == Target.PORT:
        return engine.devices.data, setting(engine, slot, HELD), ANALOGUE
    if target == Target.SWITCH:
        return engine.devices.data, slot, SWITCHING
    if target == Target.STEPPED_LOAD:
        return network.stepped, slot, ANALOGUE
    if target == Target.FAULT or target == Target.FAULT_SWITCH:
        return network.fault, slot, SWITCHING
    if target == Target.BRANCH_END or target == Target.BRANCH:
        return branches.end_closed, slot, SWITCHING
    if target == Target.TWO_PORT:
        return branches.two_port, slot, SWITCHING
    if target == Target.TAP:
        return branches.tap, slot, SWITCHING
    if target == Target.LOAD_ONLINE:
        return loads.online, slot, SWITCHING
    if target == Target.LOAD_SIZE:
        return loads.size, slot, ANALOGUE
    if target == Target.LOAD_SHED:
        return loads.shed, slot, ANALOGUE
    if target == Target.LOAD_DROPPED:
        return loads.dropped, slot, ANALOGUE
    if target == Target.LOAD_ADMITTANCE:
        return loads.admittance, slot, ANALOGUE
    if target == Target.RELAY_BLOCK:
        return engine.relays.blocked, slot, ROW_ONLY
    refuse_code(engine)
    return engine.journal.readings, 0, ROW_ONLY


@compiled
def value_at(engine: Engine, target: int, slot: int) -> float:
    cells, index, _ = place_of(engine, target, slot)
    return float(cells[index])


@compiled
def scales_load(target: int) -> bool:
    return target == Target.LOAD_SIZE or target == Target.LOAD_SHED or target == Target.LOAD_DROPPED


@compiled
def bus_of(engine: Engine, target: int, slot: int) -> int:
    """The bus whose admittance an analogue target is part of; -1 if there is none."""
    if target == Target.HELD_LOAD or target == Target.STEPPED_LOAD:
        return slot // 2
    if target == Target.LOAD_ADMITTANCE:
        return int(engine.loads.bus[slot // 2])
    if scales_load(target):
        return int(engine.loads.bus[slot])
    return -1


@compiled
def in_range(engine: Engine, target: int, slot: int, value: float) -> float:
    """The nearest value that the target can take, with a notice if that is another."""
    nearest, kind = value, SIZE_BOUNDED
    if target == Target.TAP:
        low, high = engine.branches.tap_range[2 * slot], engine.branches.tap_range[2 * slot + 1]
        nearest, kind = min(max(value, low), high), TAP_BOUNDED
    elif target == Target.LOAD_SIZE:
        nearest = max(value, 0.0)
    elif target == Target.LOAD_SHED:
        nearest = min(max(value, 0.0), 1.0)
    if abs(nearest - value) > 0:
        notify(engine, kind, slot, 0.0)
    return nearest


@compiled
def store(engine: Engine, target: int, slot: int, value: float) -> bool:
    """Only the numbers themselves. True if one has changed."""
    cells, index, _ = place_of(engine, target, slot)
    changed = _replace(cells, index, value)
    if target == Target.BRANCH:
        changed |= _replace(cells, index + 1, value)
    elif target == Target.FAULT_SWITCH:
        changed |= _replace(cells, index - 1, 0.0)
    engine.changed[GRID] |= changed and target != Target.PORT and target != Target.SETTING
    return changed


@compiled
def put(engine: Engine, target: int, slot: int, value: float) -> bool:
    """With what follows from them at once, as a ramp needs within a step."""
    changed, bus = store(engine, target, slot, value), bus_of(engine, target, slot)
    if bus >= 0:
        refresh_bus(engine, bus)
    if scales_load(target):
        tell_device(engine, slot)
    return changed


@compiled
def write(engine: Engine, target: int, slot: int, value: float) -> bool:
    """And with the solution that a change calls for at this instant. True if there was one."""
    commands, (cells, index, need) = engine.commands, place_of(engine, target, slot)
    distance = abs(value - cells[index])
    if not put(engine, target, slot, value):
        return False
    call_for(engine, need)
    engine.relays.is_reblocked |= target == Target.RELAY_BLOCK
    if target == Target.SETTING:
        commands.moved = max(commands.moved, distance)
    commands.has_stepped |= target == Target.STEPPED_LOAD or scales_load(target)
    return True


@compiled
def _replace(values: Floats, index: int, value: float) -> bool:
    changed = values[index] != value
    values[index] = value
    return bool(changed)
