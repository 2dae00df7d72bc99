"""The power that each element carries in a solved power flow, per unit on the system base."""

from typing import NamedTuple

import numpy as np

from gridoxide.network.admittance import sum_by_bus
from gridoxide.network.grid import Grid, IndexArray, Phasors
from gridoxide.network.power_flow import PowerFlow


class Flows(NamedTuple):
    load: Phasors  # drawn
    shunt: Phasors  # generated
    into_from: Phasors  # of each branch
    into_to: Phasors


def element_flows(grid: Grid, flow: PowerFlow) -> Flows:
    loads, shunts, branches, voltage = grid.loads, grid.shunts, grid.branches, flow.voltage
    vm = np.abs(voltage[loads.bus])
    load = (loads.power + vm * (loads.current + vm * loads.impedance)) * loads.in_service * (vm > 0)
    shunt = -(np.abs(voltage[shunts.bus]) ** 2) * shunts.admittance.conj() * shunts.in_service
    start, end = (
        voltage[bus] * branches.in_service for bus in (branches.from_bus, branches.to_bus)
    )
    into_from = start * (branches.y_ff * start + branches.y_ft * end).conj()
    into_to = end * (branches.y_tf * start + branches.y_tt * end).conj()

    ties = np.flatnonzero(branches.tie & branches.in_service)
    if len(ties):
        buses = grid.units.bus, loads.bus, shunts.bus, branches.from_bus, branches.to_bus
        powers = flow.unit_power, -load, shunt, -into_from, -into_to
        surplus = sum_by_bus(np.concatenate(buses), np.concatenate(powers), len(voltage))
        through = _tie_flows(branches.from_bus[ties], branches.to_bus[ties], surplus)
        into_from[ties] += through
        into_to[ties] -= through
    return Flows(load, shunt, into_from, into_to)


def _tie_flows(start: IndexArray, end: IndexArray, surplus: Phasors) -> Phasors:
    """Ties carry what their buses have left over. A loop shares it as equal impedances would."""
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import lsqr

    count = len(start)
    places = np.r_[start, end], np.tile(np.arange(count), 2)
    incidence = coo_array((np.repeat([1.0, -1.0], count), places), (len(surplus), count)).tocsr()
    p, q = (
        lsqr(incidence, part, atol=1e-14, btol=1e-14, iter_lim=20 * count)[0]
        for part in (surplus.real, surplus.imag)
    )
    return np.asarray(p + 1j * q)
