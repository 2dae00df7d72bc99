"""A network's power flow as pandas tables, in engineering units."""

import os
from dataclasses import dataclass, fields
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from pandas import DataFrame, Index

from gridoxide.devices.warnings import Warnings
from gridoxide.formats import read_network
from gridoxide.network import Grid, PowerFlow, solve_power_flow
from gridoxide.network.admittance import sum_by_bus
from gridoxide.network.flows import Flows, element_flows
from gridoxide.network.grid import IndexArray, Phasors, Reals
from gridoxide.study import StudySource, load_study

_ROWS_IN_VIEW = 6


@dataclass(frozen=True, repr=False, eq=False)
class FlowTables:
    """Each has a row for each element, under the name that its signals have."""

    buses: DataFrame
    branches: DataFrame
    units: DataFrame
    loads: DataFrame
    shunts: DataFrame
    warnings: list[str]

    def _tables(self) -> dict[str, DataFrame]:
        names = (each.name for each in fields(self) if each.name != "warnings")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(table)} {name}" for name, table in self._tables().items())
        generated, lost = self.units.p_mw.sum(), self.branches.p_loss_mw.sum()
        return f"<Power flow of {counts}: {generated:.1f} MW generated, {lost:.1f} MW lost>"

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(repr(self)[1:-1])}</p>"]
        for name, table in self._tables().items():
            shown = table.to_html(max_rows=_ROWS_IN_VIEW, float_format="{:z.3f}".format)
            parts.append(f'<div class="tex2jax_ignore mathjax_ignore"><b>{name}</b>{shown}</div>')
        return "".join(parts)


def power_flow(source: StudySource) -> FlowTables:
    """Solve a RAW, RAWX or MATPOWER file, or the one that a study names. Nothing is compiled."""
    warnings = Warnings()
    grid = read_network(_network_file(source, warnings), warnings.warn)
    flow = solve_power_flow(grid, warnings.warn)
    flows, mva = element_flows(grid, flow), grid.base_mva
    units, loads, shunts = grid.units, grid.loads, grid.shunts
    limits = {
        "p_min_mw": units.p_min * mva,
        "p_max_mw": units.p_max * mva,
        "q_min_mvar": units.q_min * mva,
        "q_max_mvar": units.q_max * mva,
        "base_mva": units.base_mva,
    }

    def at_buses(elements: Any, power: Phasors, **more: Reals) -> DataFrame:
        columns = {"bus": _bus_names(grid, elements.bus), "in_service": elements.in_service}
        return _table(elements.name, columns | _powers("", power * mva) | more)

    return FlowTables(
        buses=_buses(grid, flow, flows),
        branches=_branches(grid, flow, flows),
        units=at_buses(units, flow.unit_power, **limits),
        loads=at_buses(loads, flows.load),
        shunts=at_buses(shunts, flows.shunt),
        warnings=list(warnings.messages),
    )


def _network_file(source: StudySource, warnings: Warnings) -> Path:
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() != ".toml":
        return Path(source)
    study = load_study(source)
    if any(port.p or port.q for port in study.ports):
        warnings.warn(
            f"{study.origin}: the tables are those of {study.grid.network.name} alone, without "
            "the power that the study's ports start with."
        )
    return study.grid.network


def _buses(grid: Grid, flow: PowerFlow, flows: Flows) -> DataFrame:
    buses, vm = grid.buses, np.abs(flow.voltage)
    columns = {
        "number": buses.number,
        "name": buses.label,
        "area": buses.area,
        "zone": buses.zone,
        "base_kv": _base_kv(grid),
        "vm_pu": vm,
        "vm_kv": vm * _base_kv(grid),
        "va_deg": np.where(vm > 0, np.degrees(flow.angle), np.nan),
    }
    for part, bus, power in (
        ("_gen", grid.units.bus, flow.unit_power),
        ("_load", grid.loads.bus, flows.load),
        ("_shunt", grid.shunts.bus, flows.shunt),
    ):
        columns |= _powers(part, sum_by_bus(bus, power, len(vm)) * grid.base_mva)
    return _table(buses.name, columns)


def _branches(grid: Grid, flow: PowerFlow, flows: Flows) -> DataFrame:
    branches, mva = grid.branches, grid.base_mva
    columns: dict[str, Any] = {
        "from_bus": _bus_names(grid, branches.from_bus),
        "to_bus": _bus_names(grid, branches.to_bus),
        "in_service": branches.in_service,
        "ratio": np.where(branches.ratio > 0, branches.ratio, np.nan),
        **_powers("_from", flows.into_from * mva),
        **_powers("_to", flows.into_to * mva),
        **_powers("_loss", (flows.into_from + flows.into_to) * mva),
    }
    # A dead bus carries no power, so any voltage will do to divide by.
    kv = np.where(flow.voltage != 0, np.abs(flow.voltage), 1.0) * _base_kv(grid)
    columns["i_from_ka"] = np.abs(flows.into_from) * mva / (np.sqrt(3) * kv[branches.from_bus])
    columns["i_to_ka"] = np.abs(flows.into_to) * mva / (np.sqrt(3) * kv[branches.to_bus])
    return _table(branches.name, columns)


def _base_kv(grid: Grid) -> Reals:
    return np.where(grid.buses.base_kv > 0, grid.buses.base_kv, np.nan)


def _bus_names(grid: Grid, rows: IndexArray) -> list[str]:
    return [grid.buses.name[row] for row in rows.tolist()]


def _powers(part: str, power: Phasors) -> dict[str, Any]:
    # Adding zero turns the -0.0 of an idle element into 0.0.
    return {f"p{part}_mw": power.real + 0.0, f"q{part}_mvar": power.imag + 0.0}


def _table(names: list[str], columns: dict[str, Any]) -> DataFrame:
    return DataFrame(columns, Index(names, name="element"))
