"""Holds each point against the range that a real grid can reach."""

from gridoxide.engine.grid.loads import drawn_share
from gridoxide.engine.grid.phasors import size_of, squares_in
from gridoxide.engine.readout.journal import HIGH_SPEED, HIGH_VOLTAGE, NEGATIVE_LOAD, notify
from gridoxide.engine.shelves import GRID
from gridoxide.engine.state import DONE, SPEED_DIVERGED, VOLTAGE_DIVERGED, Engine
from gridoxide.native import LANES, all_below, compiled, lanes, pairs, spread

# Beyond the first of each pair (pu) a run draws a warning, and beyond the second it has diverged.
# Above the first voltage, loads and converters leave their published equations.
UNPHYSICAL_VOLTAGE, DIVERGED_VOLTAGE = 1.5, 10.0
UNPHYSICAL_SLIP, DIVERGED_SLIP = 0.5, 10.0


@compiled
def check_ranges(engine: Engine) -> int:
    """The status of a solved point. `newton.worst` and `ranges.reached` describe a failure."""
    if not _voltages_in_range(engine):
        return VOLTAGE_DIVERGED
    return DONE if _speeds_in_range(engine) else SPEED_DIVERGED


@compiled
def _voltages_in_range(engine: Engine) -> bool:
    x, buses, first = engine.devices.x, len(engine.network.live), 0
    bound = spread(UNPHYSICAL_VOLTAGE**2, lanes(x))
    while first + LANES <= buses and all_below(squares_in(x, first // LANES), bound):
        first += LANES
    voltage, worst, highest = pairs(x), 0, 0.0
    for bus in range(first, buses):
        vm = size_of(voltage[bus])
        if vm > highest:
            worst, highest = bus, vm
    if highest > DIVERGED_VOLTAGE:
        engine.newton.worst, engine.ranges.reached = worst, highest
        return False
    # A bus is named again only at twice the voltage, so that a swing does not flood the log.
    if highest > max(UNPHYSICAL_VOLTAGE, 2 * engine.ranges.told_voltage[worst]):
        engine.changed[GRID] = 1
        engine.ranges.told_voltage[worst] = highest
        notify(engine, HIGH_VOLTAGE, worst, highest)
    return True


@compiled
def _speeds_in_range(engine: Engine) -> bool:
    sources, x = engine.sources, lanes(engine.devices.x)
    bound = spread(UNPHYSICAL_SLIP, x)
    for row in range(len(sources.row_start) - 1):
        first, stop = sources.row_start[row], sources.row_start[row + 1]
        position = sources.speed_position[first]
        is_plain = position < 0 or all_below(abs(x[position // LANES] - 1.0), bound)
        if not (is_plain or _each_in_range(engine, first, stop)):
            return False
    return True


@compiled
def _each_in_range(engine: Engine, first: int, stop: int) -> bool:
    sources, ranges = engine.sources, engine.ranges
    for source in range(first, stop):
        if not sources.inertia[source] > 0:
            continue
        position = sources.speed_position[source]
        speed = engine.devices.x[position]
        # A tripped unit may run away on its own, and harms nothing.
        if (
            abs(speed - 1) <= UNPHYSICAL_SLIP
            or not engine.devices.data[sources.online_slot[source]]
        ):
            continue
        if abs(speed - 1) > DIVERGED_SLIP:
            engine.newton.worst, ranges.reached = position, speed
            return False
        if not ranges.told_speed:
            ranges.told_speed = True
            notify(engine, HIGH_SPEED, position, speed)
    return True


@compiled
def check_shedding(engine: Engine) -> None:
    """After load steps or switching, report each bus that its load steps have made a generator."""
    network, loads, left = engine.network, engine.loads, engine.newton.vector
    engine.changed[GRID] = 1
    for bus in range(len(network.live)):
        left[bus] = network.stepped[2 * bus]
    for load in range(len(loads.bus)):
        left[loads.bus[load]] += drawn_share(loads, load) * loads.demand[load]
    for bus in range(len(network.live)):
        start = network.starting_load[2 * bus]
        # A step at a bus with no load is meant to generate.
        is_negative = start > 0 and network.stepped[2 * bus] < 0 and left[bus] < -1e-6 * start
        if is_negative and not network.is_negative[bus]:
            notify(engine, NEGATIVE_LOAD, bus, -left[bus] * engine.options.base_mva)
        network.is_negative[bus] = is_negative
