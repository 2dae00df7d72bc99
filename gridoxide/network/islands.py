"""The parts into which open branches divide a grid, and the swing units of each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridoxide.assembly.components import component_labels
from gridoxide.errors import listing
from gridoxide.network.grid import ISOLATED_BUS, SWING_BUS, Flags, Grid, IndexArray


class Islands(NamedTuple):
    label: IndexArray  # for each bus, the number of its island
    live: Flags  # for each bus: a unit runs in its island
    swing_bus: Flags
    swing_unit: Flags


def connected_labels(grid: Grid, through: Flags) -> IndexArray:
    """For each bus, a number from 0 that it shares with all that the given branches link it to."""
    branches, count = grid.branches, len(grid.buses.name)
    return component_labels(count, branches.from_bus[through], branches.to_bus[through])


def find_islands(grid: Grid, warn: Callable[[str], None]) -> Islands:
    buses, units = grid.buses, grid.units
    label = connected_labels(grid, grid.branches.in_service)
    live = np.isin(label, label[units.bus[units.in_service]])
    dead = np.flatnonzero(~live & (buses.kind != ISOLATED_BUS))
    if len(dead):
        warn(
            f"{grid.source.name}: buses that no running unit supplies have zero voltage, and "
            f"their loads draw nothing: {listing([buses.name[bus] for bus in dead])}."
        )
    swing_unit = units.in_service & (buses.kind[units.bus] == SWING_BUS)
    promoted = _largest_units(grid, label, without=label[units.bus[swing_unit]])
    if len(promoted):
        warn(
            f"{grid.source.name}: in each island with no running unit at a swing (type 3) bus, "
            f"the largest unit is the swing: {listing([units.name[unit] for unit in promoted])}."
        )
    swing_unit[promoted] = True
    swing_bus = np.isin(np.arange(len(label)), units.bus[swing_unit])
    return Islands(label, live, swing_bus, swing_unit)


def _largest_units(grid: Grid, label: IndexArray, without: IndexArray) -> IndexArray:
    """The running unit with the largest MVA base in each island but those in `without`."""
    units = grid.units
    island = label[units.bus]
    candidates = np.flatnonzero(units.in_service & ~np.isin(island, without))
    by_size = candidates[np.argsort(-units.base_mva[candidates], kind="stable")]
    return by_size[np.unique(island[by_size], return_index=True)[1]]
