"""The areas of the network file: their tie lines, and their frequency bias."""

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.engine.state import Areas, Engine
from gridoxide.errors import listing, refuse
from gridoxide.network import Grid
from gridoxide.study import Study

# The customary bias: 1% of an area's load for each 0.1 Hz.
_DEFAULT_BIAS_SHARE = 0.01
_TENTHS_PER_HZ = 10


def area_table(study: Study, grid: Grid) -> Areas:
    numbers, of_bus = np.unique(grid.buses.area, return_inverse=True)
    refuse(
        [
            f"{study.origin}: [[area]]: {grid.source.name} has no area {area.number}. "
            f"Its areas are {listing(list(map(str, numbers)))}."
            for area in study.areas
            if area.number not in numbers.tolist()
        ]
    )
    branches = grid.wired
    at_ends = of_bus[np.c_[branches.from_bus, branches.to_bus]]
    is_border = at_ends[:, 0] != at_ends[:, 1]
    is_border[len(grid.branches.name) :] = True  # all that enters an equivalent leaves the area
    ends = np.flatnonzero(np.repeat(is_border, 2))
    owners = at_ends.ravel()[ends]
    return Areas(
        of_bus=joined([of_bus]),
        border_start=joined([0, np.cumsum(np.bincount(owners, minlength=len(numbers)))]),
        border_end=joined([ends[np.argsort(owners, kind="stable")]]),
        load=np.zeros(len(numbers)),
        scheduled=np.zeros(len(numbers)),
        bias=np.zeros(len(numbers)),
    )


def start_areas(study: Study, grid: Grid, engine: Engine) -> None:
    areas = engine.areas
    areas.load[:] = np.bincount(areas.of_bus, engine.network.starting_load[::2])
    areas.bias[:] = _DEFAULT_BIAS_SHARE * np.abs(areas.load) * grid.base_mva * _TENTHS_PER_HZ
    for area in study.areas:
        areas.bias[np.unique(grid.buses.area) == area.number] = area.bias * _TENTHS_PER_HZ
