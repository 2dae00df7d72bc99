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
        self._start: Values | None = None  # of the bus angles
        self._listed = {signal.name for signal in simulation.outputs}
        self._has_infinite_bus = bool(np.any(system.engine.sources.infinite))

    def _take(self, rows: Values) -> None:
        rows = rows.take(self._columns, axis=1)
        if self._buses:
            self._take_off_turns(rows[:, -len(self._buses) :])
        self._is_left_out |= np.isnan(rows.min(axis=0))
        self._extremes(rows)

    def _take_off_turns(self, angles: Values) -> None:
        """A bus may gain whole turns in a fault or while it is cut off, and they mean nothing."""
        if self._start is None:
            self._start = np.nan_to_num(angles[0])
        moved = np.fmax(np.fmax.reduce(angles) - self._start, self._start - np.fmin.reduce(angles))
        far = np.flatnonzero(moved > 180)
        angles[:, far] -= 360 * np.rint((angles[:, far] - self._start[far]) / 360)

    def panels(self, parted: list[str]) -> list[Panel]:
        """`parted` are the machines that lost synchronism, which are always named."""
        rows, panels, first = self._extremes.rows(), [], 1
        centre = "its island's " + "infinite bus or " * self._has_infinite_bus + "centre of inertia"
        for title, unit, names, absent in (
            (f"Rotor angle, from {centre}", DEGREES, self._deltas, "tripped"),
            ("Frequency of each machine", "Hz", self._omegas, "tripped"),
            (f"Bus angle, from {centre}, less whole turns", DEGREES, self._buses, "dead"),
        ):
            own, first = slice(first, first + len(names)), first + len(names)
            # A study that lists a few machines has asked for them by name.
            listed = [name for name in names if name in self._listed]
            wanted = [name for name in names if name.partition(".")[0] in parted]
            wanted += listed if len(listed) <= ALL_NAMED - len(wanted) else []
            note = left_out(absent, names, self._is_left_out[own])
            panel = Panel(title, unit, names, rows[:, 0], rows[:, own], note, wanted)
            if names:
                panels.append(within_a_turn(panel) if names is self._deltas else panel)
        return panels
