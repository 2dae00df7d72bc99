"""The ways to choose parts: each gives the parts' names, and the part of every bus."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh

from gridoxide.errors import InputError, listing
from gridoxide.formats.names import joined_name
from gridoxide.network import Grid
from gridoxide.network.grid import IndexArray, Reals
from gridoxide.system.system import System

REST = "rest"
_ITEM = re.compile(r"(?P<column>area|zone|owner)_(?P<number>\d+)|(?P<low>\d+)(-(?P<high>\d+))?")
_SLACK = 0.03  # of a region's work, by which a half may be uneven for a shorter cut
_BUS_WORK = 4.0  # in devices' unknowns
_SHIFT = 1e-7  # keeps the Laplacian invertible
_MODES, _DIRECTIONS = 3, 12


class Regions(NamedTuple):
    names: list[str]
    of_bus: IndexArray


def by_column(grid: Grid, column: str) -> Regions:
    numbers, of_bus = np.unique(getattr(grid.buses, column), return_inverse=True)
    return Regions([joined_name(column, number) for number in numbers.tolist()], of_bus)


def by_lists(grid: Grid, lists: Sequence[str]) -> Regions:
    """Each is NAME=ITEM,ITEM. The buses that none names make one more part."""
    names, of_bus = list[str](), np.full(len(grid.buses.name), len(lists))
    for written in lists:
        name, _, items = written.partition("=")
        if not re.fullmatch(r"[A-Za-z0-9_]+", name) or not items:
            raise InputError(
                f"--part '{written}' is not NAME=BUSES.\nWrite a name of letters, digits and "
                "underscores, and then numbers, ranges or areas, as in north=1,5-9,area_3."
            )
        if name.lower() in (*map(str.lower, names), REST, "broker"):
            raise InputError(f"--part: the name '{name}' is taken. Choose another.")
        rows = np.concatenate([_rows(grid, name, item.strip()) for item in items.split(",")])
        if len(taken := rows[of_bus[rows] < len(names)]):
            buses = listing([grid.buses.name[row] for row in taken])
            raise InputError(f"--part {name}: {names[of_bus[taken[0]]]} has {buses} too. Keep one.")
        of_bus[rows] = len(names)
        names.append(name)
    return Regions([*names, REST], of_bus)


def _rows(grid: Grid, name: str, item: str) -> IndexArray:
    if not (found := _ITEM.fullmatch(item)):
        raise InputError(f"--part {name}: '{item}' is not a bus's number, a range or an area_N.")
    numbers = getattr(grid.buses, found["column"] or "number")
    low = int(found["number"] or found["low"])
    rows = np.flatnonzero((numbers >= low) & (numbers <= int(found["high"] or low)))
    if not len(rows):
        raise InputError(f"--part {name}: {grid.source.name} has no bus in '{item}'. Correct it.")
    return rows


def balanced(system: System, count: int) -> Regions:
    """Halves the grid again and again, across its smoothest modes."""
    branches, size = system.grid.branches, len(system.grid.buses.name)
    if count > size:
        raise InputError(f"--into {count} asks for more parts than the grid's {size} buses.")
    work = np.full(size, _BUS_WORK)
    for group in system.groups:
        np.add.at(work, np.maximum(group.terminals[:, 0], 0), len(group.equations.unknowns))
    links = coo_array(
        (np.ones(len(branches.name)), (branches.from_bus, branches.to_bus)), (size,) * 2
    )
    graph, of_bus = csr_array(links + links.T), np.zeros(size, np.int64)
    waiting = [(np.arange(size), 0, count)]
    while waiting:
        buses, first, parts = waiting.pop()
        of_bus[buses] = first
        if parts > 1 and len(buses) > 1:
            half = parts // 2
            near, far = _halves(graph[buses][:, buses], work[buses], half / parts)
            waiting += [(buses[near], first, half), (buses[far], first + half, parts - half)]
    return Regions([f"part_{number + 1}" for number in range(count)], of_bus)


def _halves(graph: csr_array, work: Reals, share: float) -> list[IndexArray]:
    """Of the cuts that give the first half about that share of the work, the shortest found."""
    links, best = graph.tocoo(), []
    for along in _directions(graph):
        order = np.argsort(along, kind="stable")
        place = np.argsort(order)
        ends = np.sort([place[links.row], place[links.col]], axis=0)
        crossing = np.cumsum(
            np.bincount(ends[0], minlength=len(work)) - np.bincount(ends[1], minlength=len(work))
        )
        uneven = np.abs(np.cumsum(work[order]) / work.sum() - share)[:-1]
        last = int(
            np.where(uneven <= max(_SLACK / 2, uneven.min()), crossing[:-1], np.inf).argmin()
        )
        best.append((crossing[last], last, order))
    _, last, order = min(best, key=lambda each: each[0])
    return np.split(order, [last + 1])


def _directions(graph: csr_array) -> list[Reals]:
    size = graph.shape[0]
    matrix = laplacian(graph)
    if size <= 4 * _MODES:
        return list(np.linalg.eigh(matrix.toarray())[1].T)
    # Islands would each be a mode of their own, so a faint chain joins all buses.
    chain = laplacian(csr_array(eye_array(size, k=1) + eye_array(size, k=-1)))
    start = np.sin(np.arange(size) ** 2.0)
    values, modes = eigsh((matrix + _SHIFT * chain).tocsc(), _MODES + 1, sigma=-_SHIFT, v0=start)
    modes = modes[:, np.argsort(values)[1:]].T
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
    return [np.cos(a) * modes[0] + np.sin(a) * other for other in modes[1:] for a in angles]
