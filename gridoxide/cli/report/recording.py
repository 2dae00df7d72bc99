"""Keeps what a report needs of a run's rows, in bounded memory."""

import numpy as np

from gridoxide.network.grid import Flags, Reals
from gridoxide.simulation import Simulation
from gridoxide.simulation.results.extremes import Extremes
from gridoxide.simulation.results.overview import Overview

_MOST_VALUES = 24_000_000
_MOST_SPANS, _LEAST_SPANS = 4000, 32  # of time; each is two rows
_MOST_SWITCHINGS = 50_000
# The swings after the first event have spans of their own, so that a long run does not blur them.
_FIRST_SWINGS = np.array([-0.25, 3.0])  # s from that event
_SHARES = 0.125, 0.375, 0.5  # of the values: before, in and after that time


class Recording:
    """Give `overview` to `Simulation.record`."""

    def __init__(self, simulation: Simulation):
        self.overview = overview = Overview(simulation, self._take, bus_angles=True, branches=True)
        voltages = {f"{bus}.vm" for bus in overview.buses}
        own = {k: s for k, s in enumerate(simulation.outputs) if s.name not in voltages}
        self.outputs = list(own.values())  # but for those that the overview repeats
        self._columns = np.r_[
            0, overview.angle, overview.frequency, overview.voltage, 1 + np.fromiter(own, int)
        ]
        first = min((event.t for event in simulation._system.study.events), default=0.0)
        self._cuts = max(first, 0.0) + _FIRST_SWINGS
        spans = np.multiply(_SHARES, _MOST_VALUES // (2 * len(self._columns)))
        self._parts = [Extremes(int(each)) for each in spans.clip(_LEAST_SPANS, _MOST_SPANS)]
        self.row_count = 0
        self.has_infinite_bus = bool(np.any(simulation._system.engine.sources.infinite))
        self._closed = np.ones(len(simulation._system.grid.branches.name), bool)
        # The time, the branch, and whether it closes. One that starts open opens in the first row.
        self.switchings: list[tuple[float, int, bool]] = []
        self.switchings_until: float | None = None  # if there have been too many to keep

    def columns(self) -> tuple[Reals, Reals, Reals, Reals, Reals]:
        """The times, and a column for each angle, frequency, voltage and output."""
        rows = np.concatenate([kept for part in self._parts if len(kept := part.rows())])
        machines = len(self.overview.machines)
        starts = np.cumsum([machines, machines, len(self.overview.buses)])
        angle, frequency, voltage, outputs = np.split(rows[:, 1:], starts, axis=1)
        return rows[:, 0], angle, frequency, voltage, outputs

    def closed_at(self, time: float) -> Flags:
        closed = np.ones_like(self._closed)
        for when, branch, closes in self.switchings:
            if when <= time:
                closed[branch] = closes
        return closed

    def _take(self, rows: Reals) -> None:
        pieces = np.split(rows[:, self._columns], np.searchsorted(rows[:, 0], self._cuts))
        for part, piece in zip(self._parts, pieces, strict=True):
            if len(piece):
                part(piece)
        self.row_count += len(rows)
        if self.switchings_until is not None:
            return
        closed = rows[:, self.overview.closed] != 0
        row, branch = np.nonzero(np.diff(closed, axis=0, prepend=[self._closed]))
        changes = rows[row, 0].tolist(), branch.tolist(), closed[row, branch].tolist()
        self.switchings += zip(*changes, strict=True)
        self._closed = closed[-1]
        if len(self.switchings) > _MOST_SWITCHINGS:
            self.switchings_until = float(rows[-1, 0])
