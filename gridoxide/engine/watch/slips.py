"""How far each machine has turned against most of its island's inertia."""

import math

from gridoxide.engine.state import Engine
from gridoxide.engine.watch.machines import island_now, travel_of
from gridoxide.native import compiled

SLIPPED = 1.5 * math.pi  # a machine that settles a turn on may rest somewhat short of it


@compiled
def tally_travel(engine: Engine) -> None:
    machines = engine.watch.machines
    for machine in range(len(machines.travel)):
        machines.travel[machine], machines.apart[machine] = travel_of(engine, machine), 0.0
    for group in range(machines.groups):
        middle = machines.travel[_middle_machine(engine, group)]
        for place in range(machines.first[group], machines.first[group + 1]):
            member = machines.running[place]
            machines.apart[member] = abs(machines.travel[member] - middle)


@compiled
def note_leavers(engine: Engine) -> None:
    """Between a switching and the regrouping. A trip or a split must not wipe out a slip."""
    machines = engine.watch.machines
    tally_travel(engine)
    for group in range(machines.groups):
        home = island_now(engine, _middle_machine(engine, group))
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            if island_now(engine, machine) != home:
                machines.left_at[machine] = max(machines.left_at[machine], machines.apart[machine])


@compiled
def _middle_machine(engine: Engine, group: int) -> int:
    """The median of the travels, by inertia. Each that is tried narrows the bounds on it."""
    machines, low, high = engine.watch.machines, -math.inf, math.inf
    first, stop = machines.first[group], machines.first[group + 1]
    middle = int(machines.running[first])
    for place in range(first, stop):
        travel, behind = machines.travel[machines.running[place]], 0.0
        if not low < travel < high:
            continue
        for other in range(first, stop):
            if machines.travel[machines.running[other]] <= travel:
                behind += machines.centre_weight[machines.running[other]]
        if behind >= 0.5:
            high, middle = travel, int(machines.running[place])
        else:
            low = travel
    return middle
