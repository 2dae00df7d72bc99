"""Reduces a part's own network to an admittance matrix at its shared buses.

The matrix need not be exact, since the sources make up the rest. The nearer it is, the less they
depend on the voltages, and so the better they can be foreseen.
"""

from typing import NamedTuple

import numpy as np

from gridoxide.analysis.point import Point
from gridoxide.assembly import Assembly
from gridoxide.assembly.components import component_labels
from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.devices.group import Group
from gridoxide.language import element_of
from gridoxide.network.admittance import sum_by_bus
from gridoxide.network.grid import Flags, IndexArray, Phasors
from gridoxide.simulation import Simulation
from gridoxide.split.running.offers import Network

_GROUND = 10 - 10j  # pu at each shared bus, since a part with no load or machine has no inverse
_TIE = -1e6j  # pu, for a branch with no impedance
_MOST_UPDATED = 24  # buses whose entries may differ from those that were factored
_COLUMNS = 32  # solved at once


class _Terminals(NamedTuple):
    bus: IndexArray
    admittance: Phasors
    online_slot: IndexArray


class Reduction:
    """Call it after switching. It gives None if nothing has changed since the last call."""

    def __init__(self, simulation: Simulation):
        point = Point(simulation)
        self._system, self._engine = point.system, point.engine
        kind = point.system.case.kind(SharedBuses)
        self._shared, self._size = kind.bus, point.buses
        self._branches = own = point.system.grid.branches
        buses, ends = np.arange(self._size), np.c_[own.from_bus, own.to_bus]
        self._rows, self._columns = np.r_[buses, ends.ravel()], np.r_[buses, ends[:, ::-1].ravel()]
        groups = [group for group in point.system.groups if group not in kind.groups]
        self._terminals = [each for group in groups for each in _terminals(point, group)]
        self._is_own_source = ~np.isin(self._engine.sources.online_slot, kind.slots("online"))
        self._last: list[np.ndarray] = []
        self._factored: _Factored | None = None

    def __call__(self) -> Network | None:
        engine, own = self._engine, self._branches
        values, closed = self._entries(), engine.branches.closed[: len(own.name)] != 0
        is_running = self._is_own_source & (engine.devices.data[engine.sources.online_slot] != 0)
        faults = engine.watch.recovery.faults - engine.boundaries.far_faults
        last, self._last = self._last, [values, closed, is_running, np.array(faults)]
        if last and all(map(np.array_equal, last, self._last)):
            return None
        label = component_labels(self._size, own.from_bus[closed], own.to_bus[closed])
        at_cut = label[self._shared]
        _, first, which = np.unique(at_cut, return_index=True, return_inverse=True)
        is_fed = np.isin(at_cut, label[engine.sources.bus[is_running]])
        return Network(
            self._admittance(values, np.isin(label, at_cut)), first[which], is_fed, faults
        )

    def _entries(self) -> Phasors:
        engine, own = self._engine, self._branches
        values: Phasors = engine.system.segment.view(np.complex128)[::2][: len(self._rows)].copy()
        for bus, admittance, online_slot in self._terminals:
            online = engine.devices.data[online_slot]
            values[: self._size] += sum_by_bus(bus, admittance * online, self._size)
        ties = np.flatnonzero(own.tie & (engine.branches.closed[: len(own.name)] != 0))
        np.add.at(values, np.r_[own.from_bus[ties], own.to_bus[ties]], _TIE)
        values[self._size + np.r_[2 * ties, 2 * ties + 1]] -= _TIE
        values[self._shared] += _GROUND
        return values

    def _admittance(self, values: Phasors, counts: Flags) -> Phasors:
        """`counts` marks the buses that are connected to the cut."""
        if not len(self._shared):
            return np.zeros((0, 0), np.complex128)
        kept = self._factored
        impedance = kept.updated(values) if kept and np.array_equal(kept.counts, counts) else None
        if impedance is None:
            self._factored = kept = _Factored(self, values, counts)
            impedance = kept.columns[self._shared]
        return np.linalg.inv(impedance) - _GROUND * np.eye(len(self._shared))


class _Factored:
    """One matrix's factors. A fault or a trip changes few entries, and costs a solve for each."""

    def __init__(self, of: Reduction, values: Phasors, counts: Flags):
        self._of, self._values, self.counts = of, values, counts
        names, apart = of._system.grid.buses.name, np.flatnonzero(~counts)
        assembly = Assembly(of._size, of._system.linear, lambda k: f"the balance of {names[k]}")
        assembly.add_segment(of._rows, of._columns, values)
        assembly.delete(apart)
        assembly.add_boundary(apart, apart, 1.0)
        self._factors = assembly.factor()
        self.columns = self._solved(of._shared)

    def updated(self, values: Phasors) -> Phasors | None:
        """The impedances at the cut, by Woodbury's identity; None if new factors would pay."""
        of, changed = self._of, np.flatnonzero(values != self._values)
        changed = changed[self.counts[of._rows[changed]] & self.counts[of._columns[changed]]]
        buses, at = np.unique([of._rows[changed], of._columns[changed]], return_inverse=True)
        # Taking a bolted fault out of the factors would leave only round-off.
        if len(buses) > _MOST_UPDATED or (np.abs(self._values[changed]) > abs(_TIE) / 10).any():
            return None
        change = np.zeros((len(buses), len(buses)), np.complex128)
        np.add.at(change, tuple(at.reshape(2, -1)), (values - self._values)[changed])
        columns = self._solved(buses)
        inner = np.linalg.solve(
            np.eye(len(buses)) + change @ columns[buses], change @ self.columns[buses]
        )
        return np.asarray(self.columns[of._shared] - columns[of._shared] @ inner)

    def _solved(self, buses: IndexArray) -> Phasors:
        columns = np.zeros((self._of._size, len(buses)), np.complex128)
        for first in range(0, len(buses), _COLUMNS):
            currents = np.arange(self._of._size)[:, None] == buses[first : first + _COLUMNS]
            columns[:, first : first + _COLUMNS] = self._factors.solve(currents).x
        return columns


def _terminals(point: Point, group: Group) -> list[_Terminals]:
    """Each device counts as at the start: slopes in a fault say little of the voltage to come."""
    slopes, own, found = point.slopes(group), len(group.equations.unknowns), []
    for number, terminal in enumerate(group.trace.terminals):
        bus = group.terminals[:, number]
        admittance = np.where(point.live[bus], slopes.admittance(own + 2 * number), 0.0)
        if admittance.any():
            found.append(_Terminals(bus, admittance, group.switches[:, element_of(terminal.scope)]))
    return found
