"""All parts' networks, joined at their shared buses. Each part works this out for itself."""

from collections.abc import Sequence

import numpy as np

from gridoxide.assembly.components import component_labels
from gridoxide.devices.boundary.cut import Equivalent
from gridoxide.network.grid import Flags, IndexArray, Phasors
from gridoxide.split.running.offers import Network


class Interface:
    """`nodes` has each part's shared buses, numbered through the whole cut. A vector of sources
    has those of each part in turn."""

    def __init__(self, nodes: Sequence[IndexArray], networks: Sequence[Network], own: int):
        self._nodes, self._networks = nodes, networks
        every, mine = np.concatenate(nodes), nodes[own]
        self._count = int(every.max(initial=-1)) + 1
        others = [part for part in range(len(nodes)) if part != own]
        admittance, (island, is_fed) = self._summed(others), self._islands(others)
        beyond = np.setdiff1d(np.flatnonzero(np.isin(island, island[mine])), mine)
        gain = np.eye(self._count, dtype=np.complex128)[mine]
        gain[:, beyond] = -np.linalg.solve(
            admittance[np.ix_(beyond, beyond)].T, admittance[np.ix_(mine, beyond)].T
        ).T
        self.equivalent = Equivalent(
            gain @ admittance[:, mine], island[mine, None] == island[mine], is_fed[mine]
        )
        self.far_faults = sum(networks[part].faults for part in others)
        owner = np.repeat(np.arange(len(nodes)), [len(each) for each in nodes])
        self.is_own: Flags = owner == own
        # From all sources to those of the equivalent.
        self.gain: Phasors = gain[:, every] * ~self.is_own
        self.total: Phasors = self.equivalent.admittance + networks[own].admittance

        island, is_live = self._islands(range(len(nodes)))
        admittance[np.ix_(mine, mine)] += networks[own].admittance
        impedance, live = np.zeros_like(admittance), np.ix_(is_live, is_live)
        impedance[live] = np.linalg.inv(admittance[live])
        self.own_impedance: Phasors = impedance[np.ix_(mine, mine)]
        # For each source: its island in the whole grid, and the voltage for each pu of it.
        self.island, self.weight = island[every], np.abs(impedance.diagonal())[every]

    def _summed(self, parts: Sequence[int]) -> Phasors:
        total = np.zeros((self._count, self._count), np.complex128)
        for part in parts:
            total[np.ix_(self._nodes[part], self._nodes[part])] += self._networks[part].admittance
        return total

    def _islands(self, parts: Sequence[int]) -> tuple[IndexArray, Flags]:
        """What those parts connect each node to, and whether one of them feeds it."""
        nodes = np.concatenate([self._nodes[part] for part in parts])
        firsts = np.concatenate([self._nodes[part][self._networks[part].island] for part in parts])
        is_fed = np.concatenate([self._networks[part].is_fed for part in parts])
        island = component_labels(self._count, nodes, firsts)
        return island, np.isin(island, island[nodes[is_fed]])
