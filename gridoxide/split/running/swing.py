"""Watches the angles between the parts, which no part's own machines show."""

import math
from collections.abc import Sequence

import numpy as np

from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.engine import entries
from gridoxide.engine.watch.tables import LOST_SYNCHRONISM, RUNNING
from gridoxide.network.grid import IndexArray, Reals
from gridoxide.split.running.frames import islands_of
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
        machines, island = engine.watch.machines, islands_of(engine, self._buses)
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
        if self._is_lost:
            return
        for each in np.unique(island[known]):
            members = known[island[known] == each]
            self._take_off_turns(members, travel)
            least, most = travel[:, members] - self._turns[members]
            ahead, behind = (self._owners[members[k]] for k in (most.argmax(), least.argmin()))
            others = "others there" if ahead == behind else f"machines in {behind}"
            self._take(most.max() - least.min(), ahead, others)
        # Machines that were out of sight count as an island of their own when they are seen again.
        self._island = np.where(np.isnan(travel[0]), -1 - np.arange(len(island)), island)
        self._revolutions = watch.machines.revolutions.copy()

    def share(self, swings: Sequence[float], names: Sequence[str]) -> None:
        """From each part's `largest`. Only it sees its islands that do not reach the cut."""
        if not self._is_lost:
            swing, name = max(zip(swings, names, strict=True))
            self._take(swing, name, "others there")

    @property
    def largest(self) -> float:
        return self._system.engine.watch.machines.swing

    @property
    def _is_lost(self) -> bool:
        """A part that has gone dark still follows the others' swing."""
        watch = self._system.engine.watch
        return watch.ending == LOST_SYNCHRONISM or self.largest > watch.swing_limit

    def _take(self, swing: float, ahead: str, behind: str) -> None:
        watch = self._system.engine.watch
        watch.machines.swing = max(self.largest, swing)
        if swing > watch.swing_limit and watch.ending == RUNNING:
            watch.ending = LOST_SYNCHRONISM
            self._system.warnings.warn(
                f"At t = {watch.time:.6g} s the whole grid has lost synchronism: machines in "
                f"{ahead} run ahead of {behind}."
            )

    def _take_off_turns(self, members: IndexArray, travel: Reals) -> None:
        before = self._island[members]
        if (before != before[0]).any():
            middle = travel[:, members].mean(axis=0) - self._turns[members]
            self._turns[members] += math.tau * np.round((middle - middle[0]) / math.tau)
