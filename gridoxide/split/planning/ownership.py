"""Gives each element of the whole grid to one part."""

from collections.abc import Callable, Iterator

import numpy as np

from gridoxide.assembly.components import component_labels
from gridoxide.devices.branch.kind import Branches
from gridoxide.devices.dc_link.kind import Links
from gridoxide.devices.group import Group
from gridoxide.devices.kind import Kind
from gridoxide.devices.protection.kind import BranchRelays
from gridoxide.errors import InputError, listing
from gridoxide.formats.names import Names, joined_name
from gridoxide.formats.split import file_digest
from gridoxide.network.admittance import sum_by_bus
from gridoxide.network.cutting import Holding, Split
from gridoxide.network.grid import IndexArray, Phasors
from gridoxide.split.planning.regions import Regions
from gridoxide.system.system import System


class Ownership:
    """A tie line belongs to the part of the bus that the file names first."""

    def __init__(self, system: System, regions: Regions, warn: Callable[[str], None]):
        self._system, self._grid, own = system, system.grid, system.grid.branches
        used, self.of_bus = np.unique(self._kept_together(regions, warn), return_inverse=True)
        self.names = [regions.names[each] for each in used]
        if len(used) < 2:
            raise InputError(
                f"all of {self._grid.source.name} would be in the one part {self.names[0]}.\n"
                "Choose parts with --part or --into."
            )
        is_inner = self._grid.buses.number[own.to_bus] < 0
        self.of_branch = self.of_bus[np.where(is_inner, own.to_bus, own.from_bus)]
        self._claim_monitored_branches()
        self.far: list[set[int]] = [set() for _ in used]  # may include the part's own buses
        self.of_element = dict(zip(self._grid.buses.name, self.of_bus.tolist(), strict=True))
        for kind in system.case.kinds:
            parts = self._of_rows(kind)
            names = zip(kind.names, parts.tolist(), strict=False)
            self.of_element |= {name: part for name, part in names if part >= 0}
        self.of_element |= zip(own.reversed_name, self.of_branch.tolist(), strict=True)
        self.of_area = self._whole_areas()
        self.of_element |= {joined_name("area", area): at for area, at in self.of_area.items()}

    def split(self) -> Split:
        """Once `far` has all that relays and controllers read."""
        own, parts = self._grid.branches, range(len(self.names))
        far = []
        for part in parts:
            reached = [own.from_bus[self.of_branch == part], own.to_bus[self.of_branch == part]]
            reached += [group.terminals[of == part].ravel() for group, of in self._devices()]
            buses = np.unique(np.concatenate([*reached, np.array(list(self.far[part]), np.int64)]))
            far.append(buses[(buses >= 0) & (self.of_bus[buses] != part)])
        drawn = [self._drawn(part) * (self.of_bus != part) for part in parts]
        every_far, holdings = np.concatenate(far), {}
        for part, name in enumerate(self.names):
            shared = np.union1d(far[part], every_far[self.of_bus[every_far] == part])
            current = drawn[part] - np.sum(drawn, axis=0) * (self.of_bus == part)
            holdings[name] = Holding(
                buses=np.flatnonzero(self.of_bus == part),
                far_buses=far[part],
                branches=np.flatnonzero(self.of_branch == part),
                dc_lines=self._dc_lines(part),
                areas=np.array([area for area, at in self.of_area.items() if at == part], np.int64),
                shared_buses=shared,
                start_current=current[shared],
            )
        return Split(file_digest(self._grid.source), self._system.start_flow, holdings)

    def _kept_together(self, regions: Regions, warn: Callable[[str], None]) -> IndexArray:
        buses, own, count = self._grid.buses, self._grid.branches, len(regions.of_bus)
        ends = np.c_[own.from_bus, own.to_bus]
        pairs = [ends[own.tie]]
        # A point inside a transformer or a unit goes with the first bus that it is joined to.
        inner = ends[(buses.number[ends] < 0).any(axis=1)]
        points = np.where(buses.number[inner[:, 0]] < 0, inner[:, 0], inner[:, 1])
        pairs.append(inner[np.unique(points, return_index=True)[1]])
        for kind in self._system.case.kinds:
            for group in kind.groups:
                pairs += [kind.bus[group.rows[:, [0, k]]] for k in range(1, group.rows.shape[1])]
        label = component_labels(count, *np.concatenate(pairs).T)
        order = np.argsort(buses.number < 0, kind="stable")
        of_bus = regions.of_bus[order[np.unique(label[order], return_index=True)[1]][label]]
        if len(moved := np.flatnonzero((of_bus != regions.of_bus) & (buses.number > 0))):
            moves = [f"{buses.name[bus]} to {regions.names[of_bus[bus]]}" for bus in moved]
            warn(
                "No cut passes through a branch with no impedance, or between units that share a "
                f"model, so these buses move: {listing(moves)}."
            )
        return np.asarray(of_bus)

    def _claim_monitored_branches(self) -> None:
        """A branch goes to the part of a plant that reads its flow."""
        claims: dict[int, int] = {}
        for kind in self._system.case.kinds:
            for group in [] if isinstance(kind, Branches | BranchRelays) else kind.groups:
                parts = self._of_rows(kind)[group.rows[:, 0]].tolist()
                for mirror in group.trace.mirrors:
                    rows = group.trace.evaluate(mirror.branch).astype(np.int64).tolist()
                    for row, part in zip(rows, parts, strict=True):
                        if row >= 0 and claims.setdefault(row, part) != part:
                            raise InputError(
                                f"plants in {self.names[claims[row]]} and {self.names[part]} both "
                                f"read {self._grid.branches.name[row]}.\nPut them in one part."
                            )
        self.of_branch[list(claims)] = list(claims.values())

    def _of_rows(self, kind: Kind) -> IndexArray:
        """-1 for an element that has no bus."""
        if isinstance(kind, Branches):
            return self.of_branch
        if isinstance(kind, BranchRelays):
            rows = [self._system.case.kind(Branches).row_of(name) for name in kind.names]
            return self.of_branch[np.array(rows, np.int64)]
        return np.where(kind.bus >= 0, self.of_bus[kind.bus], -1)

    def _devices(self) -> Iterator[tuple[Group, IndexArray]]:
        """With the part of each."""
        for kind in self._system.case.kinds:
            parts = self._of_rows(kind) if kind.groups else None
            yield from (
                (group, parts[group.rows[:, 0]]) for group in kind.groups if parts is not None
            )

    def _drawn(self, part: int) -> Phasors:
        """At the start, the current that the part's branches and devices take from each bus."""
        own, voltage = self._grid.branches, self._system.start_flow.voltage
        first, second, count = voltage[own.from_bus], voltage[own.to_bus], len(voltage)
        is_own = (self.of_branch == part) & own.in_service
        drawn = sum_by_bus(own.from_bus, is_own * (own.y_ff * first + own.y_ft * second), count)
        drawn += sum_by_bus(own.to_bus, is_own * (own.y_tf * first + own.y_tt * second), count)
        for buses, currents, parts in self._terminals():
            drawn -= sum_by_bus(buses, currents * (parts == part), count)
        return drawn

    def _terminals(self) -> Iterator[tuple[IndexArray, Phasors, IndexArray]]:
        """The buses and starting currents of devices' further terminals, and the devices' parts."""
        for group, parts in self._devices():
            for number, buses in enumerate(group.terminals.T):
                rows = len(group.equations.unknowns) + 2 * number + np.arange(2)
                currents = self._system.engine.devices.rates[group.slots("x", rows)] @ [1, 1j]
                is_far = (parts >= 0) & (buses >= 0) & (self.of_bus[buses] != parts)
                yield buses[is_far], currents[is_far], parts[is_far]

    def _dc_lines(self, part: int) -> IndexArray:
        kinds = (kind for kind in self._system.case.kinds if isinstance(kind, Links))
        modelled, names = {kind.names[row] for kind in kinds for row in kind.equipped}, Names()
        labels = [names.element(line.label) for line in self._grid.dc_lines]
        rows = [
            k for k, name in enumerate(labels) if name in modelled and self.of_element[name] == part
        ]
        return np.array(rows, np.int64)

    def _whole_areas(self) -> dict[int, int]:
        """The part of each area whose interchange one part can measure."""
        area, own = self._grid.buses.area, self._grid.branches
        inner = area[own.from_bus] == area[own.to_bus]
        pairs = [np.c_[area, self.of_bus], np.c_[area[own.from_bus], self.of_branch][inner]]
        pairs += [np.c_[area[buses], parts][i != 0] for buses, i, parts in self._terminals()]
        found = np.unique(np.concatenate(pairs), axis=0)
        numbers, counts = np.unique(found[:, 0], return_counts=True)
        return dict(found[np.isin(found[:, 0], numbers[counts == 1])].tolist())
