"""The panels that need a running simulation: angles within each island, and speeds in Hz."""

import numpy as np

from gridoxide.engine.codes import Probe
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray
from gridoxide.simulation.plots.panel import (
    ALL_NAMED,
    DEGREES,
    Panel,
    left_out,
    thinner,
    within_a_turn,
)
from gridoxide.simulation.results.overview import Overview
from gridoxide.simulation.simulation import Simulation


class MotionPanels:
    """Record to its `overview`. Its panels stand for the outputs that `names` lists."""

    def __init__(self, simulation: Simulation):
        system = simulation._system
        outputs = system.script.outputs
        buses = {each.signal.name: each.index_ for each in outputs if each.code == Probe.BUS_VA}
        self.overview = own = Overview(simulation, self._take, bool(buses), bool(buses))
        self._deltas = [f"{machine}.delta" for machine in own.machines]
        self._omegas = [f"{machine}.omega" for machine in own.machines]
        self._buses = list(buses)
        self.names = {*self._deltas, *self._omegas, *self._buses}
        bus_columns = own.bus_angle.start + np.array([*buses.values()], np.int64)
        self._columns: IndexArray = np.r_[0, own.angle, own.frequency, bus_columns]
        self._is_left_out = np.zeros(len(self._columns), np.bool_)
        self._extremes = thinner(len(self._columns))
        self._unwinder = _Unwinder()
        self._listed = {signal.name for signal in simulation.outputs}
        self._has_infinite_bus = bool(np.any(system.engine.sources.infinite))

    def _take(self, rows: Values) -> None:
        rows = rows.take(self._columns, axis=1)
        if self._buses:
            self._unwinder(rows[:, -len(self._buses) :])
        self._is_left_out |= np.isnan(rows.min(axis=0))
        self._extremes(rows)

    def panels(self, parted: list[str]) -> list[Panel]:
        """`parted` are the machines that lost synchronism, which are always named."""
        rows, panels, first = self._extremes.rows(), [], 1
        centre = "its island's " + "infinite bus or " * self._has_infinite_bus + "centre of inertia"
        for title, unit, names, absent in (
            (f"Rotor angle, from {centre}", DEGREES, self._deltas, "tripped"),
            ("Frequency of each machine", "Hz", self._omegas, "tripped"),
            (f"Bus angle, from {centre}", DEGREES, self._buses, "dead"),
        ):
            own, first = slice(first, first + len(names)), first + len(names)
            # A study that lists a few machines has asked for them by name.
            listed = [name for name in names if name in self._listed]
            wanted = [name for name in names if name.partition(".")[0] in parted]
            wanted += listed if len(listed) <= ALL_NAMED - len(wanted) else []
            note = left_out(absent, names, self._is_left_out[own])
            panel = Panel(title, unit, names, rows[:, 0], rows[:, own], note, wanted)
            if names:
                panels.append(within_a_turn(panel) if unit == DEGREES else panel)
        return panels


class _Unwinder:
    """A bus that was dead or in another island comes back with whole turns on its angle."""

    def __init__(self) -> None:
        self._last: Values | None = None

    def __call__(self, angles: Values) -> None:
        """Takes them off, in place."""
        last = np.nan_to_num(angles[0]) if self._last is None else self._last
        # Few buses ever move half a turn, so only those are looked at row by row.
        moved = np.fmax(np.fmax.reduce(angles) - last, last - np.fmin.reduce(angles))
        for bus in np.flatnonzero(moved > 180).tolist():
            live = ~np.isnan(angles[:, bus])
            angles[live, bus] = np.unwrap(np.r_[last[bus], angles[live, bus]], period=360)[1:]
        self._last = np.where(np.isnan(angles[-1]), last, angles[-1])
