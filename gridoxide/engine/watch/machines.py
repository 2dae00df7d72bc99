"""Rotor angles and speeds, island by island."""

import math

from gridoxide.engine.grid.network import island_of
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.state import Engine
from gridoxide.native import compiled


@compiled
def angle_of(engine: Engine, machine: int) -> float:
    machines = engine.watch.machines
    angle = measure(engine, machines.angle_probe[machine], machines.angle_index[machine])
    return float(angle - machines.revolutions[machine])


@compiled
def slip_of(engine: Engine, machine: int) -> float:
    machines = engine.watch.machines
    return float(measure(engine, machines.speed_probe[machine], machines.speed_index[machine]) - 1)


@compiled
def travel_of(engine: Engine, machine: int) -> float:
    return float(angle_of(engine, machine) - engine.watch.machines.start_angle[machine])


@compiled
def regroup(engine: Engine, rejoins: bool) -> None:
    """Just after the network is rebuilt. `rejoins` is false at the start, with no groups yet."""
    machines, sources, network = engine.watch.machines, engine.sources, engine.network
    # A counting sort: each island's first bus holds its count, and then its next place.
    places = network.island_size
    for bus in range(len(places)):
        places[bus] = 0
    for machine in range(len(machines.source)):
        island = island_now(engine, machine)
        if island >= 0:
            places[island] += 1
    machines.groups = total = 0
    for bus in range(len(places)):
        count = places[bus]
        if count:
            places[bus] = machines.first[machines.groups] = total
            machines.groups, total = machines.groups + 1, total + count
    machines.first[machines.groups] = total
    for machine in range(len(machines.source)):
        island = island_now(engine, machine)
        if island >= 0:
            machines.running[places[island]] = machine
            places[island] += 1
    for group in range(machines.groups):
        first, stop = int(machines.first[group]), int(machines.first[group + 1])
        if rejoins:
            _take_off_turns(engine, first, stop)
        inertia = infinite = 0.0
        for place in range(first, stop):
            source = machines.source[machines.running[place]]
            inertia += sources.inertia[source]
            infinite += sources.infinite[source]
        for place in range(first, stop):
            machine = machines.running[place]
            source = machines.source[machine]
            # An island with no inertia takes the mean of its sources.
            weight = sources.inertia[source] / inertia if inertia > 0 else 1 / (stop - first)
            machines.weight[machine] = weight
            machines.centre_weight[machine] = (
                sources.infinite[source] / infinite if infinite else weight
            )
    for machine in range(len(machines.source)):
        machines.island[machine] = island_now(engine, machine)


@compiled
def island_now(engine: Engine, machine: int) -> int:
    source = engine.watch.machines.source[machine]
    if not engine.devices.data[engine.sources.online_slot[source]]:
        return -1 - machine
    return island_of(engine.network, int(engine.sources.bus[source]))


@compiled
def _take_off_turns(engine: Engine, first: int, stop: int) -> None:
    """Machines that meet again have drifted apart by whole turns, which are no separation."""
    machines = engine.watch.machines
    home = int(machines.island[machines.running[first]])
    origin = _mean_travel(engine, first, stop, home)
    for place in range(first, stop):
        part = int(machines.island[machines.running[place]])
        if part == home:
            continue
        apart = _mean_travel(engine, place, stop, part) - origin
        for other in range(place, stop):
            machine = machines.running[other]
            if machines.island[machine] == part:
                machines.revolutions[machine] += math.tau * math.floor(apart / math.tau + 0.5)
                machines.island[machine] = home


@compiled
def _mean_travel(engine: Engine, first: int, stop: int, island: int) -> float:
    machines, total, count = engine.watch.machines, 0.0, 0
    for place in range(first, stop):
        machine = int(machines.running[place])
        if machines.island[machine] == island:
            total, count = total + travel_of(engine, machine), count + 1
    return total / count


@compiled
def take_machines(engine: Engine) -> bool:
    """Add the present point to the figures. False if synchronism is lost."""
    machines, swing, widest = engine.watch.machines, 0.0, 0
    x, frame, machines.mean_slip = engine.devices.x, engine.meters.frame, 0.0
    for group in range(machines.groups):
        least = least_moved = math.inf
        most = most_moved = -math.inf
        slip = 0.0
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            is_plain = machines.is_plain[machine]
            if is_plain:
                angle = x[machines.angle_index[machine]] + frame - machines.revolutions[machine]
            else:
                angle = angle_of(engine, machine)
            moved = angle - machines.start_angle[machine]
            least, most = min(least, angle), max(most, angle)
            least_moved, most_moved = min(least_moved, moved), max(most_moved, moved)
            if is_plain:
                slip += machines.weight[machine] * (x[machines.speed_index[machine]] - 1)
            elif machines.weight[machine] > 0:  # it may cost an evaluation of every device
                slip += machines.weight[machine] * slip_of(engine, machine)
        machines.separation = max(machines.separation, most - least)
        size = machines.first[group + 1] - machines.first[group]
        machines.mean_slip += slip * size / len(machines.source)
        machines.slowest = min(machines.slowest, slip)
        machines.fastest = max(machines.fastest, slip)
        if most_moved - least_moved > swing:
            swing, widest = most_moved - least_moved, group
    machines.swing, machines.present_swing = max(machines.swing, swing), swing
    if swing <= engine.watch.swing_limit:
        return True
    _name_the_pair(engine, widest)
    return False


@compiled
def _name_the_pair(engine: Engine, group: int) -> None:
    machines, least, most = engine.watch.machines, math.inf, -math.inf
    for place in range(machines.first[group], machines.first[group + 1]):
        machine = int(machines.running[place])
        moved = travel_of(engine, machine)
        if moved < least:
            least, machines.behind = moved, machine
        if moved > most:
            most, machines.ahead = moved, machine
