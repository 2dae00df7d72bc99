"""Currents and powers: of branches, of loads, and summed over areas."""

from typing import Any

from gridoxide.engine.codes import Total
from gridoxide.engine.grid.branches import two_port_of
from gridoxide.engine.grid.loads import added_admittance, load_admittance
from gridoxide.engine.grid.phasors import conjugate, quotient, square_of, times
from gridoxide.engine.readout.observing import observe
from gridoxide.engine.state import Engine
from gridoxide.native import Indices, compiled, pair, pairs

# A branch end that carries less than this (pu) sees an open circuit, which is shown as that.
LEAST_CURRENT, OPEN_CIRCUIT = 1e-9, 1e9


@compiled
def _observed_pair(engine: Engine, slots: Indices, row: int) -> Any:
    observe(engine)
    observed = engine.devices.observed
    return pair(observed[slots[2 * row]], observed[slots[2 * row + 1]])


@compiled
def end_bus(engine: Engine, end: int) -> Any:
    return (engine.branches.to_bus if end % 2 else engine.branches.from_bus)[end // 2]


@compiled
def end_current(engine: Engine, end: int) -> Any:
    """Into the branch, in pu. `end` is 2·branch, and one more at its `to` bus."""
    branches, voltage, branch = engine.branches, pairs(engine.devices.x), end // 2
    ff, ft, tf, tt = two_port_of(branches, branch)
    by_first, by_second, sign = (tf, tt, -1.0) if end % 2 else (ff, ft, 1.0)
    first, second = voltage[branches.from_bus[branch]], voltage[branches.to_bus[branch]]
    current = times(by_first, first) + times(by_second, second)
    if branches.closed[branch] and branches.tie[branch] >= 0:
        current = current + sign * pairs(engine.system.ties.flow)[branches.tie[branch]]
    is_fed = branches.closed[branch] and engine.network.live[end_bus(engine, end)]
    if branches.current_slot[2 * branch] >= 0 and is_fed:
        current = current + sign * _observed_pair(engine, branches.current_slot, branch)
    return current


@compiled
def end_power(engine: Engine, end: int) -> Any:
    if not engine.branches.end_closed[end]:
        return pair(0.0, 0.0)
    voltage = pairs(engine.devices.x)[end_bus(engine, end)]
    return times(voltage, conjugate(end_current(engine, end))) * engine.options.base_mva


@compiled
def end_impedance(engine: Engine, end: int) -> Any:
    current = end_current(engine, end)
    if square_of(current) < LEAST_CURRENT * LEAST_CURRENT:
        return pair(OPEN_CIRCUIT, OPEN_CIRCUIT)
    return quotient(pairs(engine.devices.x)[end_bus(engine, end)], current)


@compiled
def interchange(engine: Engine, area: int) -> Any:
    areas, exported = engine.areas, 0.0
    for border in range(areas.border_start[area], areas.border_start[area + 1]):
        exported += end_power(engine, areas.border_end[border])[0]
    powers = engine.powers
    for each in range(len(powers.bus)):
        if powers.total[each] == Total.EXPORT and area == areas.of_bus[powers.bus[each]]:
            exported += _observed_pair(engine, powers.power_slot, each)[0]
    return exported


@compiled
def load_power(engine: Engine, load: int) -> Any:
    loads = engine.loads
    if not loads.online[load]:
        return pair(0.0, 0.0)
    square = square_of(pairs(engine.devices.x)[loads.bus[load]])
    power = square * conjugate(load_admittance(engine, load))
    if loads.power_slot[2 * load] >= 0 and square > 0:
        power = power + _observed_pair(engine, loads.power_slot, load)
    return power * engine.options.base_mva


@compiled
def total_power(engine: Engine, area: int, total: int) -> Any:
    """What the loads of an area draw, or what its units generate."""
    loads, others, of_bus = engine.loads, engine.powers, engine.areas.of_bus
    power, sign = pair(0.0, 0.0), 1.0 if total == Total.LOAD else -1.0
    for load in range(len(loads.bus)):
        if loads.total[load] == total and (area < 0 or area == of_bus[loads.bus[load]]):
            power = power + sign * load_power(engine, load)
    for each in range(len(others.bus)):
        if others.total[each] == total and (area < 0 or area == of_bus[others.bus[each]]):
            power = power + others.sign[each] * _observed_pair(engine, others.power_slot, each)
    for bus in range(len(of_bus) if total == Total.LOAD else 0):
        if area < 0 or area == of_bus[bus]:
            square = square_of(pairs(engine.devices.x)[bus]) * engine.options.base_mva
            power = power + square * conjugate(added_admittance(engine, bus))
    return power
