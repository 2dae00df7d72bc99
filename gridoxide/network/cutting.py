"""One part of a split grid, as a grid of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gridoxide.network.dc_lines import DcLine, TwoTerminalData, VscData
from gridoxide.network.grid import NO_BRANCH, NO_BUS, Cut, Grid, IndexArray, Phasors, only_rows
from gridoxide.network.power_flow import PowerFlow


@dataclass(frozen=True)
class Holding:
    """What one part has of the whole grid, by row. Loads, units and shunts go with their bus."""

    buses: IndexArray
    far_buses: IndexArray  # of other parts, which its branches reach or its devices read
    branches: IndexArray
    dc_lines: IndexArray  # those that have a model
    areas: IndexArray  # the numbers of those that it has whole
    shared_buses: IndexArray  # its far buses, and those of its own that are far in another part
    start_current: Phasors  # from the others, into each of those


@dataclass(frozen=True)
class Split:
    network: str  # a digest of the network file, whose rows these are
    flow: PowerFlow  # the one from which every part starts
    parts: dict[str, Holding]


def cut_out(grid: Grid, split: Split, name: str) -> Grid:
    """Its own buses come first, and then the far ones, which have nothing on them."""
    own = split.parts[name]
    kept = np.r_[own.buses, own.far_buses]
    bus = _new_rows(kept, len(grid.buses.name))
    branch = _new_rows(own.branches, len(grid.branches.name))
    unit_rows, shunt_rows = (_at(own, table.bus) for table in (grid.units, grid.shunts))
    load_rows = _load_rows(grid, split, own)
    shunt, load = (
        _new_rows(shunt_rows, len(grid.shunts.name)),
        _new_rows(load_rows, len(grid.loads.name)),
    )

    buses = only_rows(grid.buses, kept)
    buses.shunt[len(own.buses) :] = 0
    units = only_rows(grid.units, unit_rows, bus=bus, regulated_bus=bus, step_up=branch)
    taps = np.flatnonzero(branch[grid.taps.branch] != NO_BRANCH)
    return replace(
        grid,
        buses=buses,
        branches=only_rows(grid.branches, own.branches, from_bus=bus, to_bus=bus),
        taps=only_rows(grid.taps, taps, branch=branch, regulated_bus=bus),
        tap_controls={int(branch[k]): v for k, v in grid.tap_controls.items() if branch[k] >= 0},
        shunts=only_rows(grid.shunts, shunt_rows, bus=bus),
        shunt_controls={
            int(shunt[row]): control._replace(regulated_bus=int(bus[control.regulated_bus]))
            for row, control in grid.shunt_controls.items()
            if shunt[row] >= 0
        },
        loads=only_rows(grid.loads, load_rows, bus=bus),
        units=units,
        dc_lines=tuple(_moved(grid.dc_lines[row], bus, load) for row in own.dc_lines),
        cut=Cut(len(own.buses), bus[own.shared_buses], own.areas, own.start_current),
    )


def flow_within(flow: PowerFlow, grid: Grid, own: Holding) -> PowerFlow:
    """`flow` and `grid` are the whole's."""
    kept, units = np.r_[own.buses, own.far_buses], _at(own, grid.units.bus)
    return replace(
        flow, voltage=flow.voltage[kept], angle=flow.angle[kept], unit_power=flow.unit_power[units]
    )


def _at(own: Holding, buses: IndexArray) -> IndexArray:
    return np.flatnonzero(np.isin(buses, own.buses))


def _load_rows(grid: Grid, split: Split, own: Holding) -> IndexArray:
    """The loads that hold a DC line's power go with its model, which takes them over."""
    is_kept = np.isin(grid.loads.bus, own.buses)
    for part in split.parts.values():
        for line in part.dc_lines:
            is_kept[list(grid.dc_lines[line].loads)] = part is own
    return np.flatnonzero(is_kept)


def _new_rows(kept: IndexArray, count: int) -> IndexArray:
    """For each old row; -1 for one that is left out, and at the index -1."""
    rows = np.full(count + 1, NO_BUS)
    rows[kept] = np.arange(len(kept))
    return rows


def _moved(line: DcLine, bus: IndexArray, load: IndexArray) -> DcLine:
    return replace(
        line,
        buses=tuple(bus[list(line.buses)].tolist()),
        loads=tuple(load[list(line.loads)].tolist()),
        read=line.read and partial(_read_moved, line.read, bus),
    )


def _read_moved(
    read: Callable[[], TwoTerminalData | VscData], bus: IndexArray
) -> TwoTerminalData | VscData:
    data = read()
    if not isinstance(data, VscData):
        return data
    first, second = (end._replace(regulated_bus=int(bus[end.regulated_bus])) for end in data.ends)
    return data._replace(ends=(first, second))
