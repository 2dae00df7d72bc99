"""Chooses a first study's outputs, and the load that a partner may add."""

from typing import NamedTuple

import numpy as np

from gridoxide.cli.init.plants import nearest_buses
from gridoxide.system.system import System

_MOST_FOR_ALL = 300  # buses, or machines; beyond that, only those near the fault are recorded
_NEAR = 6
_PARTNERS_SHARE = 0.01  # of the generation
_LARGEST_PARTNER = 100.0  # MW


class Interface(NamedTuple):
    outputs: list[list[str]]  # a line of the file for each quantity
    is_whole: bool  # every bus and machine is among them
    load_bus: int  # the row
    load_mw: float  # a step that this grid feels, and takes in its stride


def choose_interface(system: System, fault_bus: int) -> Interface:
    grid, flow = system.grid, system.case.flow
    near = nearest_buses(grid, fault_bus)
    distance = np.full(len(grid.buses.name), len(near))
    distance[near] = np.arange(len(near))
    near = near[grid.buses.number[near] > 0]

    loads = grid.loads
    is_load = (
        loads.in_service & ~loads.fixed & ((loads.power + loads.current + loads.impedance).real > 0)
    )
    load_bus = int(next(iter(near[np.isin(near, loads.bus[is_load])]), fault_bus))
    generation = float(np.abs(flow.unit_power.real).sum()) * grid.base_mva
    size = min(_PARTNERS_SHARE * (generation or grid.base_mva), _LARGEST_PARTNER)

    buses = ["bus_*"]
    if len(grid.buses.name) > _MOST_FOR_ALL:
        buses = [grid.buses.name[row] for row in dict.fromkeys([*near[:_NEAR], load_bus])]
    angles = {each.signal.name for each in system.signals.expand("gen_*.delta", "output")}
    rows = [row for row, name in enumerate(grid.units.name) if f"{name}.delta" in angles]
    machines = ["gen_*"] if rows else []
    if len(rows) > _MOST_FOR_ALL:
        rows.sort(key=lambda row: distance[grid.units.bus[row]])
        machines = [grid.units.name[row] for row in rows[:_NEAR]]
    outputs = [
        [f"{name}.{attribute}" for name in names]
        for names, attribute in (
            (buses, "vm"),
            (machines, "delta"),
            (machines, "omega"),
            (["system"], "freq"),
        )
        if names
    ]
    is_whole = max(len(grid.buses.name), len(rows)) <= _MOST_FOR_ALL
    return Interface(outputs, is_whole, load_bus, float(f"{size:.1g}"))
