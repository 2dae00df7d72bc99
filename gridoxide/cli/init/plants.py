"""Finds the high-voltage buses of a grid's largest plants, where a fault tests its stability."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import breadth_first_order

from gridoxide.devices.kind import Case
from gridoxide.devices.unit.kind import Units
from gridoxide.network.grid import Flags, Grid, IndexArray
from gridoxide.network.islands import connected_labels

_INFINITE_INERTIA = 1000.0  # s; files write this or more, or 0, for an infinite bus


class Plant(NamedTuple):
    bus: int  # the row of its high-voltage bus
    mw: float


def largest_plants(case: Case, count: int) -> list[Plant]:
    """By the output of their machines. Those of inverters follow, and infinite buses come last."""
    grid, output = case.grid, case.flow.unit_power.real * case.grid.base_mva
    neighbours = np.diff(_graph(grid).indptr)
    has_unit = np.isin(np.arange(len(neighbours)), grid.units.bus[grid.units.in_service])
    station = _stations(grid, has_unit, neighbours)
    rotating, total, infinite = (dict[int, float]() for _ in range(3))
    for row, equipment in case.kind(Units).equipped.items():
        own, inertia = int(station[grid.units.bus[row]]), equipment["machine"].values.get("h")
        total[own] = total.get(own, 0.0) + output[row]
        if inertia is not None:
            tally = rotating if 0 < inertia < _INFINITE_INERTIA else infinite
            tally[own] = tally.get(own, 0.0) + output[row]
    ranked = sorted(total, key=lambda own: (own in infinite, -rotating.get(own, 0.0), -total[own]))

    def rank(row: int) -> tuple[bool, float, bool, int]:
        # A negative number marks a point inside a transformer or a unit.
        return (
            grid.buses.number[row] > 0,
            grid.buses.base_kv[row],
            not has_unit[row],
            neighbours[row],
        )

    return [
        Plant(max(np.flatnonzero(station == own).tolist(), key=rank), float(total[own]))
        for own in ranked[:count]
    ]


def nearest_buses(grid: Grid, bus: int) -> IndexArray:
    """All in its island, by the number of branches between."""
    graph = _graph(grid)
    return np.asarray(breadth_first_order(graph, bus, return_predecessors=False), np.int64)


def _stations(grid: Grid, has_unit: Flags, neighbours: IndexArray) -> IndexArray:
    """A label for each bus, which the voltage levels of one substation share.

    Many cases give a step-up transformer as a line, so a unit's only branch counts as one too.
    """
    branches, kv = grid.branches, grid.buses.base_kv
    start, end = branches.from_bus, branches.to_bus
    is_inner = (has_unit & (neighbours == 1)) | (grid.buses.number < 0)
    joins = branches.tie | (kv[start] != kv[end]) | is_inner[start] | is_inner[end]
    joins |= (branches.ratio != 0) & (has_unit[start] | has_unit[end])  # where no kV is given
    return connected_labels(grid, joins & branches.in_service)


def _graph(grid: Grid) -> csr_array:
    chosen = grid.branches.in_service
    start, end = grid.branches.from_bus[chosen], grid.branches.to_bus[chosen]
    size, ends = len(grid.buses.name), (np.r_[start, end], np.r_[end, start])
    return coo_array((np.ones(2 * len(start)), ends), shape=(size, size)).tocsr()
