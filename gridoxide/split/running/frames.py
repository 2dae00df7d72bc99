"""The frames in which the sources are given. Each turns with its own island of the whole grid,
since a source that rotates in its frame does not move along a straight line."""

import math

import numpy as np

from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.engine import entries
from gridoxide.engine.state import Engine, Probes, Readout
from gridoxide.native import Memory
from gridoxide.network.grid import IndexArray, Reals
from gridoxide.system.system import System

# In MW·s. An infinite bus outweighs all machines, and any machine all sources with no inertia.
_INFINITE_BUS, _NO_INERTIA = 1e30, 1e-12


class Frames:
    """`turn` and `speed` have an entry for each source of each part, in rad and rad/s beyond
    nominal. Islands that meet again take one speed, and keep the angle between their frames."""

    def __init__(self, system: System, count: int):
        self.turn, self.speed = np.zeros(count), np.zeros(count)
        self._system, self._buses = system, system.case.kind(SharedBuses).bus
        machines = system.engine.watch.machines
        runs = np.ones_like(machines.speed_probe)
        probes = Probes(kind=machines.speed_probe, index=machines.speed_index, run=runs)
        self._speeds = Readout(probes=probes, values=np.zeros(len(runs)))
        self._memory = Memory(self._speeds)

    def after(self, seconds: float) -> Reals:
        return self.turn + self.speed * seconds

    def own_motion(self) -> Reals:
        """The inertia of the part's running machines in each island, and its sum times their speed
        in rad/s. Both stand at the island's first shared bus, and are 0 at its others."""
        engine = self._system.engine
        sources, motion = engine.sources, np.zeros((2, len(self._buses)))
        is_running = engine.devices.data[sources.online_slot] != 0
        at_source = islands_of(engine, sources.bus.astype(np.int64))
        at_cut = np.unique(islands_of(engine, self._buses), return_index=True)
        for island, first in zip(*at_cut, strict=True):
            members = is_running & (at_source == island)
            rotors = members & (sources.speed_position >= 0)
            if sources.infinite[members].any():
                motion[0, first] = _INFINITE_BUS
            elif (inertia := sources.inertia[rotors]).any():
                slips = engine.devices.x[sources.speed_position[rotors]] - 1
                motion[:, first] = inertia.sum(), inertia @ slips
            elif (forming := members[engine.watch.machines.source]).any():
                slips = self._read_speeds()[forming] - 1
                motion[:, first] = _NO_INERTIA * len(slips), _NO_INERTIA * slips.sum()
        motion[1] *= math.tau * engine.options.frequency
        return motion

    def follow(self, motion: Reals, island: IndexArray) -> Reals:
        """From all parts' `own_motion`, and each source's island. Returns the speeds gained."""
        inertia, momentum = (np.bincount(island, each)[island] for each in motion)
        before, self.speed = self.speed, momentum / np.where(inertia > 0, inertia, 1.0)
        return self.speed - before

    def _read_speeds(self) -> Reals:
        """Of all units with a rotor angle. It may cost an evaluation of every device."""
        entries.LIBRARY[entries.read_chosen](self._system.memory.address, self._memory.address)
        return self._speeds.values


def islands_of(engine: Engine, buses: IndexArray) -> IndexArray:
    """The first bus of each one's island."""
    parent = engine.network.island
    island = parent[buses]
    while not np.array_equal(island, parent[island]):
        island = parent[island]
    return island.astype(np.int64)
