"""Lists every signal of the grid: its buses', each kind's, its areas' and the whole system's."""

from itertools import chain

import numpy as np

from gridoxide.devices.families import voltage_family
from gridoxide.devices.kind import Case
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Family, Signals
from gridoxide.engine.codes import Probe, Target
from gridoxide.engine.grid.meters import EVERYWHERE
from gridoxide.formats.names import joined_name
from gridoxide.network import Grid
from gridoxide.network.grid import IndexArray
from gridoxide.system.script.faults import BOLTED_REACTANCE

_TOTALS = {
    "rocof": (Probe.ROCOF, "Hz/s"),
    "p_load": (Probe.P_LOAD, "MW"),
    "q_load": (Probe.Q_LOAD, "Mvar"),
    "p_gen": (Probe.P_GEN, "MW"),
    "q_gen": (Probe.Q_GEN, "Mvar"),
}


def list_signals(case: Case, tables: SignalTables) -> Signals:
    """The study's relays are added once their names are known."""
    signals = Signals()
    signals.add(_buses(case.grid, tables), *_far_buses(case.grid, tables))
    families = [family for kind in case.kinds for family in kind.families(tables)]
    signals.add(*families, order=chain.from_iterable(kind.names for kind in case.kinds))
    signals.add(_areas(case.grid), Family("system", ["system"], _totals(np.array([EVERYWHERE]))))
    return signals


def _buses(grid: Grid, tables: SignalTables) -> Family:
    names = grid.buses.name[: grid.cut.own_count] if grid.cut else grid.buses.name
    rows, per_mw = np.arange(len(names)), 1 / grid.base_mva
    family = voltage_family("bus", names, rows, tables)
    family.inputs = {
        "dp": tables.input(Target.HELD_LOAD, 2 * rows, per_mw, "MW"),
        "dq": tables.input(Target.HELD_LOAD, 2 * rows + 1, per_mw, "Mvar"),
        "faulted": tables.input(Target.FAULT_SWITCH, 2 * rows + 1, -1 / BOLTED_REACTANCE),
    }
    return family


def _far_buses(grid: Grid, tables: SignalTables) -> list[Family]:
    """A part may read these by name, but only their owner acts on them."""
    if not grid.cut:
        return []
    names = grid.buses.name[grid.cut.own_count :]
    family = voltage_family("far", names, grid.cut.own_count + np.arange(len(names)), tables)
    family.is_alias, family.lacks = True, " It belongs to another part of the grid."
    return [family]


def _areas(grid: Grid) -> Family:
    numbers = sorted(set(grid.buses.area.tolist()))
    rows = np.arange(len(numbers))
    outputs = _totals(rows) | {
        "interchange": Column(Probe.INTERCHANGE, rows, "MW"),
        "ace": Column(Probe.ACE, rows, "MW"),
    }
    whole = set(grid.cut.areas.tolist() if grid.cut else numbers)
    names = [joined_name("area", number) if number in whole else "" for number in numbers]
    return Family("area", names, outputs)


def _totals(areas: IndexArray) -> dict[str, Column]:
    others = {name: Column(probe, areas, unit, False) for name, (probe, unit) in _TOTALS.items()}
    return {"freq": Column(Probe.FREQ, areas, "Hz")} | others
