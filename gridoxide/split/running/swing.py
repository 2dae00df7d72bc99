"""Watches the angles between the parts, which no part's own machines show."""

import math
from collections.abc import Sequence

import numpy as np

from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.engine import entries
from gridoxide.engine.watch.tables import LOST_SYNCHRONISM, RUNNING
from gridoxide.network.grid import IndexArray, Reals
from gridoxide.system.system import System


class Swing:
    """`owners` names the part of each of the cut's sources."""

    def __init__(self, system: System, owners: Sequence[str]):
        self._system, self._owners = system, owners
        self._buses = system.case.kind(SharedBuses).bus
        self._island = np.zeros(len(owners), np.int64)
        self._turns = np.zeros(len(owners))  # rad that islands drifted apart before they met again
        self._revolutions = system.engine.watch.machines.revolutions.copy()

    def own_travel(self) -> Reals:
        """The least and the most that its machines in each shared bus's island have turned.

        Unknown, once, after the part has taken whole turns off machines that met again within it.
        """
        engine = self._system.engine
        entries.LIBRARY[entries.tally](self._system.memory.address)
        machines, island = engine.watch.machines, engine.network.island[self._buses]
        while not np.array_equal(island, engine.network.island[island]):
            island = engine.network.island[island]
        travel = np.full((2, len(island)), np.nan)
        if not np.array_equal(machines.revolutions, self._revolutions):
            return travel
        for each in np.unique(island):
            if len(members := machines.travel[machines.island == each]):
                travel[:, island == each] = [[members.min()], [members.max()]]
        return travel

    def watch(self, travel: Reals, island: IndexArray) -> None:
        """From all parts' `own_travel`, and the island of the whole grid that each belongs to."""
        watch, known = self._system.engine.watch, np.flatnonzero(~np.isnan(travel[0]))
        if watch.ending != RUNNING:
            return
        for each in np.unique(island[known]):
            members = known[island[known] == each]
            self._take_off_turns(members, travel)
            least, most = travel[:, members] - self._turns[members]
            watch.machines.swing = max(watch.machines.swing, most.max() - least.min())
            if most.max() - least.min() > watch.swing_limit:
                watch.ending = LOST_SYNCHRONISM
                ahead, behind = (self._owners[members[k]] for k in (most.argmax(), least.argmin()))
                others = "others there" if ahead == behind else f"machines in {behind}"
                self._system.warnings.warn(
                    f"At t = {watch.time:.6g} s the whole grid has lost synchronism: machines in "
                    f"{ahead} run ahead of {others}."
                )
        # Machines that were out of sight count as an island of their own when they are seen again.
        self._island = np.where(np.isnan(travel[0]), -1 - np.arange(len(island)), island)
        self._revolutions = watch.machines.revolutions.copy()

    def _take_off_turns(self, members: IndexArray, travel: Reals) -> None:
        before = self._island[members]
        if (before != before[0]).any():
            middle = travel[:, members].mean(axis=0) - self._turns[members]
            self._turns[members] += math.tau * np.round((middle - middle[0]) / math.tau)
