"""The admittance matrix for the present switch positions, and the islands that they leave."""

from typing import Any

from gridoxide.assembly import join, outdate_row
from gridoxide.engine.grid.branches import branch_item, is_closed, two_port_of
from gridoxide.engine.grid.loads import added_admittance, load_admittance, tell_device
from gridoxide.engine.readout.journal import ISLAND_DEAD, notify
from gridoxide.engine.shelves import GRID
from gridoxide.engine.solve.factors import discard_factors, outdate_network
from gridoxide.engine.state import Engine, Network
from gridoxide.native import (
    LANES,
    Floats,
    after,
    block,
    blocks,
    compiled,
    complex_product,
    lanes,
    pair,
    pairs,
    spread,
)


@compiled
def _put_block(engine: Engine, place: int, admittance: Any) -> None:
    entries = pairs(engine.network.entries)
    if entries[place][0] == admittance[0] and entries[place][1] == admittance[1]:
        return
    engine.changed[GRID] = 1
    entries[place] = admittance
    outdate_row(engine.factors.outer, engine.system.block_row[place])
    outdate_network(engine)
    columns = pairs(engine.system.segment)
    columns[2 * place] = admittance
    columns[2 * place + 1] = pair(-admittance[1], admittance[0])


@compiled
def bus_admittance(engine: Engine, bus: int) -> Any:
    network, total = engine.network, pairs(engine.network.connected)[bus]
    for place in range(network.first_load[bus], network.first_load[bus + 1]):
        load = network.load_order[place]
        total = total + (load_admittance(engine, load) - pairs(engine.loads.in_shunt)[load])
    return total + pairs(network.fault)[bus] + added_admittance(engine, bus)


@compiled
def refresh_bus(engine: Engine, bus: int) -> None:
    _put_block(engine, bus, bus_admittance(engine, bus))


@compiled
def rebuild(engine: Engine) -> None:
    """Sum afresh, since adding and taking away would leave a bolted fault's round-off behind."""
    network, branches, mirrors = engine.network, engine.branches, engine.mirrors
    connected, buses = pairs(network.connected), len(network.live)
    for bus in range(buses):
        connected[bus] = pairs(network.shunt)[bus]
    for branch in range(len(branches.closed)):
        branches.closed[branch] = is_closed(branches, branch)
        ff, ft, tf, tt = two_port_of(branches, branch)
        connected[branches.from_bus[branch]] += ff
        _put_block(engine, buses + 2 * branch, ft)
        _put_block(engine, buses + 2 * branch + 1, tf)
        connected[branches.to_bus[branch]] += tt
        if branches.tie[branch] >= 0:
            engine.system.ties.closed[branches.tie[branch]] = branches.closed[branch] != 0
    for mirror in range(len(mirrors.slot)):
        item = branch_item(branches, mirrors.branch[mirror], mirrors.item[mirror])
        engine.devices.data[mirrors.slot[mirror]] = item
    for bus in range(buses):
        refresh_bus(engine, bus)
    engine.changed[GRID] = 1
    outdate_network(engine)
    _find_dead_buses(engine)
    for load in range(len(engine.loads.bus)):
        tell_device(engine, load)
    join(engine.system, engine.factors)
    discard_factors(engine)


@compiled
def island_of(network: Network, bus: int) -> int:
    while network.island[bus] != bus:
        network.island[bus] = network.island[network.island[bus]]
        bus = int(network.island[bus])
    return bus


@compiled
def _find_dead_buses(engine: Engine) -> None:
    """A dead bus's balance gives way to the equation V = 0."""
    network, sources, system = engine.network, engine.sources, engine.system
    buses = len(network.live)
    for bus in range(buses):
        network.island[bus] = bus
        network.island_size[bus] = 0
    for branch in range(len(engine.branches.closed)):
        if engine.branches.closed[branch]:
            first = island_of(network, engine.branches.from_bus[branch])
            second = island_of(network, engine.branches.to_bus[branch])
            network.island[max(first, second)] = min(first, second)
    supplied, network.dead_count = -1, 0
    for source in range(len(sources.bus)):
        if engine.devices.data[sources.online_slot[source]]:
            network.island_size[island_of(network, sources.bus[source])] = supplied
    for bus in range(buses):
        island = island_of(network, bus)
        live = network.island_size[island] == supplied
        if network.live[bus] and not live:
            network.island_size[island] += 1
        network.live[bus] = live
        network.dead_count += not live
        if system.kept[2 * bus] != live:
            outdate_row(engine.factors.outer, bus)
        for row in range(2 * bus, 2 * bus + 2):
            system.kept[row] = live
            system.boundary[row] = not live
    for bus in range(buses):
        if network.island_size[bus] > 0:
            notify(engine, ISLAND_DEAD, bus, float(network.island_size[bus]))


@compiled
def zero_dead_voltages(engine: Engine) -> None:
    voltage = pairs(engine.devices.x)
    for bus in range(len(engine.network.live) if engine.network.dead_count else 0):
        if not engine.network.live[bus]:
            voltage[bus] = pair(0.0, 0.0)


@compiled
def network_currents(engine: Engine) -> None:
    """Start each bus's residual at the current that the network brings to it."""
    network, admittance = engine.network, pairs(engine.network.entries)
    voltage, current = pairs(engine.devices.x), pairs(engine.newton.vector)
    buses, from_bus, to_bus = len(network.live), engine.branches.from_bus, engine.branches.to_bus
    whole_rows = 2 * buses // LANES
    for row in range(whole_rows):
        own = complex_product(lanes(network.entries)[row], lanes(engine.devices.x)[row])
        lanes(engine.newton.vector)[row] = -1.0 * own
    for bus in range(whole_rows * LANES // 2, buses):
        current[bus] = -1.0 * complex_product(admittance[bus], voltage[bus])
    mutual = blocks(after(network.entries, 2 * buses))
    for branch in range(len(from_bus)):
        first, second = from_bus[branch], to_bus[branch]
        near, far = voltage[first], voltage[second]
        both = complex_product(mutual[branch], block(far[0], far[1], near[0], near[1]))
        current[first] -= pair(both[0], both[1])
        current[second] -= pair(both[2], both[3])


@compiled
def middle_bus_row(rows: int) -> int:
    """The halves meet at an even row of lanes, since a row of meters needs two."""
    return rows // 4 * 2


@compiled
def first_bus_row(engine: Engine, half: int) -> int:
    rows = engine.equations.first_device
    return rows if half == 2 else half * middle_bus_row(rows)


@compiled
def clear_currents(engine: Engine, half: int) -> None:
    vector = lanes(engine.newton.vector)
    for row in range(first_bus_row(engine, half), first_bus_row(engine, half + 1)):
        vector[row] = spread(0.0, vector)


@compiled
def driving_currents(engine: Engine, x: Floats, half: int) -> None:
    """After `clear_currents`: as `network_currents`, where the other buses are in balance."""
    network = engine.network
    admittance, voltage, current = pairs(network.entries), pairs(x), pairs(engine.newton.vector)
    for each in range(network.driving_start[half], network.driving_start[half + 1]):
        entry, column = network.driving_entry[each], network.driving_column[each]
        current[network.driving_row[each]] -= complex_product(admittance[entry], voltage[column])
