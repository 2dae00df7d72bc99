"""The columns that plots need beyond a study's own outputs."""

import math

from gridoxide.engine.codes import Probe
from gridoxide.engine.grid.network import island_of
from gridoxide.engine.grid.phasors import size_of
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.state import Engine
from gridoxide.engine.watch.machines import angle_of, slip_of
from gridoxide.native import Floats, compiled, pairs


@compiled
def write_overview(engine: Engine, row: Floats, first: int, columns: int) -> None:
    """Each machine's angle and frequency; then, as far as there is room, each bus's voltage and
    angle, and whether each branch is closed."""
    machines, count = engine.watch.machines, len(engine.watch.machines.source)
    buses = len(engine.network.live)
    first_bus_angle, has_bus_angles = first + 2 * count + buses, columns > 2 * count + buses
    for column in range(2 * count):
        row[first + column] = math.nan
    for bus in range(buses if has_bus_angles else 0):
        row[first_bus_angle + bus] = math.nan
    for group in range(machines.groups):
        centre = 0.0
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            centre += machines.centre_weight[machine] * angle_of(engine, machine)
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            row[first + machine] = math.degrees(angle_of(engine, machine) - centre)
            row[first + count + machine] = engine.options.frequency * (1 + slip_of(engine, machine))
        if has_bus_angles:
            island = machines.island[machines.running[machines.first[group]]]
            row[first_bus_angle + island] = centre
    for bus in range(min(buses, columns - 2 * count)):
        row[first + 2 * count + bus] = size_of(pairs(engine.devices.x)[bus])
    # An island's first bus holds its centre, and so comes last.
    for bus in range(buses - 1 if has_bus_angles else -1, -1, -1):
        centre = row[first_bus_angle + island_of(engine.network, bus)]
        angle = measure(engine, Probe.BUS_VA.value, bus)
        row[first_bus_angle + bus] = math.degrees(angle - centre)
    for branch in range(columns - 2 * count - 2 * buses):
        row[first_bus_angle + buses + branch] = engine.branches.closed[branch]
