"""A plant as a grid of its own: what lies beyond one bus, at a given voltage and power there."""

from dataclasses import replace

import numpy as np

from gridoxide.errors import InputError, listing
from gridoxide.network.admittance import sum_by_bus
from gridoxide.network.cutting import Holding, Split, cut_out, flow_within
from gridoxide.network.grid import (
    LOAD_BUS,
    NO_BRANCH,
    NO_BUS,
    SWING_BUS,
    Flags,
    Grid,
    Phasors,
    Units,
    with_loads,
)
from gridoxide.network.islands import connected_labels
from gridoxide.network.power_flow import PowerFlow, solve_power_flow

_ORIGIN = 100.0  # pu
_BALANCED = 1e-9  # pu


def cut_plant(grid: Grid, flow: PowerFlow, bus: int, is_own: Flags) -> tuple[Grid, PowerFlow]:
    """The units that are `is_own`, and all that they reach short of `bus`, which comes first."""
    units, branches, name = grid.units, grid.branches, grid.buses.name[bus]
    touches = (branches.from_bus == bus) | (branches.to_bus == bus)
    label = connected_labels(grid, branches.in_service & ~touches)
    is_beyond = np.isin(label, label[units.bus[is_own]]) & (label != label[bus])
    if len(others := np.flatnonzero(is_beyond[units.bus] & units.in_service & ~is_own)):
        raise InputError(
            f"the plant reaches {listing([units.name[row] for row in others])} without passing "
            f"{name}. Name the bus through which all its power flows, or add those units to it."
        )
    whole = connected_labels(grid, branches.in_service)
    if len(apart := np.flatnonzero(is_own & (whole[units.bus] != whole[bus]))):
        raise InputError(f"{units.name[apart[0]]} is not connected to {name}. Name another bus.")

    def without_others(buses: np.ndarray, is_kept: Flags | bool = False) -> np.ndarray:
        return np.where((buses == bus) & np.logical_not(is_kept), NO_BUS, buses)

    grid = replace(
        grid,
        buses=replace(grid.buses, shunt=grid.buses.shunt * is_beyond),
        units=replace(units, bus=without_others(units.bus, is_own)),
        loads=replace(grid.loads, bus=without_others(grid.loads.bus)),
        shunts=replace(grid.shunts, bus=without_others(grid.shunts.bus)),
    )
    kept, none = np.r_[bus, np.flatnonzero(is_beyond)], np.zeros(0, np.int64)
    inside = np.flatnonzero(np.isin(branches.from_bus, kept) & np.isin(branches.to_bus, kept))
    own = Holding(kept, none, inside, none, none, none, np.zeros(0, np.complex128))
    return cut_out(grid, Split("", flow, {"plant": own}), "plant"), flow_within(flow, grid, own)


def settle_plant(
    plant: Grid, saved: PowerFlow, vm: float, va: float, p: float | None, q: float | None
) -> tuple[PowerFlow, complex]:
    """The power flow in which the plant delivers `p` and `q` to its first bus, and that power.

    Its units share the change from `saved` by their size. For a None, they keep their power.
    """
    from scipy.optimize import root

    size = plant.units.base_mva * plant.units.in_service
    is_given, wanted = np.array([p is not None, q is not None]), np.array([p or 0.0, q or 0.0])

    def solved(change: np.ndarray) -> tuple[PowerFlow, complex]:
        power = saved.unit_power + complex(*change) * size / size.sum()
        fed = _fed_from_outside(plant, saved, vm, va, power)
        flow = solve_power_flow(fed, lambda _: None)
        return replace(flow, unit_power=power), -complex(flow.unit_power[0])

    def mismatch(change: np.ndarray) -> np.ndarray:
        delivered = solved(change)[1]
        return np.where(is_given, np.array([delivered.real, delivered.imag]) - wanted, change)

    # The losses are small, so the first guess is nearly right.
    guess = np.where(
        is_given, wanted - [saved.unit_power.real.sum(), saved.unit_power.imag.sum()], 0
    )
    # SciPy's differences are a share of each unknown, and a tiny one is lost in the power flow.
    found = root(
        lambda at: mismatch(at - _ORIGIN), guess + _ORIGIN, tol=1e-12, options={"eps": 1e-12}
    )
    if not np.abs(found.fun).max() < _BALANCED:
        raise InputError("no power flow gives the plant that power.")
    return solved(found.x - _ORIGIN)


def _fed_from_outside(plant: Grid, saved: PowerFlow, vm: float, va: float, power: Phasors) -> Grid:
    """With negative loads for its units, and one swing unit at its first bus."""
    first, drawn = np.zeros(1, np.int64), -power * plant.units.in_service
    loaded = with_loads(plant, sum_by_bus(plant.units.bus, drawn, len(saved.angle)))
    unlimited, no_power = np.array([np.inf]), np.zeros(1, np.complex128)
    swing = Units(
        name=["playback"],
        bus=first,
        bus_number=plant.buses.number[:1],
        id=[""],
        power=no_power,
        p_min=-unlimited,
        p_max=unlimited,
        q_min=-unlimited,
        q_max=unlimited,
        scheduled_vm=np.array([vm]),
        regulated_bus=first,
        base_mva=np.array([plant.base_mva]),
        source_impedance=no_power,
        in_service=np.ones(1, np.bool_),
        step_up=np.array([NO_BRANCH]),
    )
    buses = replace(
        plant.buses,
        kind=np.r_[SWING_BUS, np.full(len(saved.angle) - 1, LOAD_BUS)],
        vm=np.r_[vm, np.abs(saved.voltage[1:])],
        va=saved.angle - saved.angle[0] + va,
    )
    return replace(loaded, buses=buses, units=swing)
