"""The columns that plots need beyond a study's own outputs."""

import math

from gridoxide.engine.grid.phasors import size_of
from gridoxide.engine.state import Engine
from gridoxide.engine.watch.machines import angle_of, slip_of
from gridoxide.native import Floats, compiled, pairs


@compiled
def write_overview(engine: Engine, row: Floats, first: int, columns: int) -> None:
    """Each machine's angle, then each one's frequency, and then voltages if there is room."""
    machines, count = engine.watch.machines, len(engine.watch.machines.source)
    for column in range(2 * count):
        row[first + column] = math.nan
    for group in range(machines.groups):
        centre = 0.0
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            centre += machines.centre_weight[machine] * angle_of(engine, machine)
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            row[first + machine] = math.degrees(angle_of(engine, machine) - centre)
            row[first + count + machine] = engine.options.frequency * (1 + slip_of(engine, machine))
    for bus in range(columns - 2 * count):
        row[first + 2 * count + bus] = size_of(pairs(engine.devices.x)[bus])
