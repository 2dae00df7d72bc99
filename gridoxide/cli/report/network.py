"""The map's buses and branches, and the buses that a signal's name points to."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gridoxide.cli.report.layout import branch_lengths, place
from gridoxide.network.grid import Grid, IndexArray

_NUMBERED = re.compile(r"(?:bus|gen|load|shunt)_(\d+)|branch_(\d+)_(\d+)")


def buses_of(name: str) -> list[str]:
    found = _NUMBERED.match(name)
    return [f"bus_{number}" for number in found.groups() if number] if found else []


def bus_labels(grid: Grid) -> dict[str, str]:
    """The name that the network file gives each bus."""
    return dict(zip(grid.buses.name, grid.buses.label, strict=True))


def network_data(
    grid: Grid, shown: IndexArray, switchings: Sequence[tuple[float, int, bool]]
) -> dict[str, Any]:
    """For the page: the buses `shown`, and the branches between them."""
    shown, branches = np.sort(shown), grid.branches
    number = np.full(len(grid.buses.name), -1)
    number[shown] = np.arange(len(shown))
    ends = number[np.c_[branches.from_bus, branches.to_bus]]
    drawn = np.flatnonzero((ends >= 0).all(axis=1))
    places = place(len(shown), ends[drawn], branch_lengths(grid)[drawn]).round(2)
    branch_number = {row: k for k, row in enumerate(drawn.tolist())}
    return {
        "buses": [grid.buses.name[bus] for bus in shown],
        "kv": grid.buses.base_kv[shown].tolist(),
        "x": places.real.tolist(),
        "y": places.imag.tolist(),
        "branches": [(branches.name[row], *ends[row].tolist()) for row in drawn],
        "switchings": [
            (time, branch_number[row], closes)
            for time, row, closes in switchings
            if row in branch_number
        ],
    }
