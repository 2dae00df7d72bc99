"""The operating point at which a system is linearised, and its devices' derivatives there."""

from dataclasses import dataclass

import casadi
import numpy as np
from numpy.typing import NDArray

from gridoxide.assembly import Assembly
from gridoxide.assembly.components import component_labels
from gridoxide.assembly.pivoted import join_equations
from gridoxide.compiler import one_thread_traces
from gridoxide.devices.group import Group
from gridoxide.engine import entries
from gridoxide.engine.codes import Probe, Target
from gridoxide.engine.events.writes import value_at
from gridoxide.language.declarations import Limit
from gridoxide.language.trace import Values, for_each, function_of
from gridoxide.network.grid import Flags, IndexArray, Phasors
from gridoxide.simulation import Simulation
from gridoxide.study import Study, StudySource

Source = Simulation | Study | StudySource
_AT_LIMIT = 1e-8


@dataclass(frozen=True)
class Slopes:
    """A group's derivatives, with a line for each device.

    Rows are its rates and then what it observes. Columns are its `x` and then its settings.
    """

    rates: Values
    rows: IndexArray
    columns: IndexArray
    values: Values

    def admittance(self, first: int) -> Phasors:
        """Of the terminal whose two rows start at `first`: the part of −∂I/∂V that is the same in
        every direction of V."""
        row, column = self.rows - first, self.columns - first
        inside = np.isin(row, (0, 1)) & np.isin(column, (0, 1))
        weights = np.array([[1, -1j], [1j, 1]])[row[inside], column[inside]] / 2
        return np.asarray(-self.values[:, inside] @ weights)


class Point:
    """A simulation as it stands. Nothing here changes it, beyond advancing it to `at`."""

    def __init__(self, source: Source, at: float | None = None):
        self.simulation = source if isinstance(source, Simulation) else Simulation(source)
        if not self.simulation._has_other_parts:
            self.simulation._system.study.require_whole()
        if at is not None:
            self.simulation.advance_to(at)
        self.simulation.read_outputs()  # solves for any change that is still pending
        self.system = self.simulation._system
        self.engine = engine = self.system.engine
        if len(engine.devices.observed):  # brings them all up to date
            entries.LIBRARY[entries.read_signal](self.system.memory.address, Probe.OBSERVED, 0)
        self.buses = len(engine.network.live)
        self.live: Flags = engine.network.live != 0
        self.voltage = engine.devices.x[: 2 * self.buses].copy().view(np.complex128)
        self.island = self._connected(engine.branches.closed != 0)

        self._data = engine.devices.data.copy()
        limits, bounds = engine.limits, engine.devices.bounds
        # A state whose limits meet cannot move, although nothing has latched it yet.
        for group in self.system.groups:
            for number, limit in enumerate(group.equations.latching):
                low, high = bounds[group.slots("bounds", [3 * number, 3 * number + 1])].T
                self._data[group.setting(limit.side)[high - low < _AT_LIMIT]] = 1.0
        self.latched: IndexArray = limits.position[self._data[limits.side_slot] != 0].astype(
            np.int64
        )
        self._open_delays()

    @one_thread_traces()
    def slopes(self, group: Group) -> Slopes:
        """From the very functions that the time step's kernels were compiled from."""
        heights, functions = group.kernels.heights, group.kernels.functions
        x, data = casadi.SX.sym("x", heights["x"], 1), casadi.SX.sym("data", heights["data"], 1)
        scalars = casadi.SX([1.0, 0.0])  # fully eased in, and no time has passed
        rates = functions["evaluate"](x, data, scalars)[0]
        results = casadi.vertcat(rates, functions["observe"](x, data, scalars))
        slopes = casadi.jacobian(results, casadi.vertcat(x, data[: len(group.trace.settings)]))
        function = function_of("slopes", [x, data], [casadi.densify(rates), slopes])
        found = for_each(function, self.x(group), self._table(group, range(heights["data"])))
        rows, columns = (np.array(each, np.int64) for each in slopes.sparsity().get_triplet())
        return Slopes(found[0], rows, columns, found[1])

    def input_scale(self, index: int) -> float:
        """By which an analogue input would be multiplied now."""
        inputs, ports = self.engine.inputs, self.engine.ports
        if inputs.target[index] != Target.PORT:
            return float(inputs.scale[index])
        port = inputs.slot[index] // 2
        vm = abs(self.voltage[ports.bus[port]]) or 1.0
        return float(inputs.scale[index] / vm ** ports.exponent[port])

    def input_value(self, index: int) -> float:
        """The value that leaves the grid as it is. An event may have overruled the host's."""
        target, slot = self.engine.inputs.target[index], self.engine.inputs.slot[index]
        return value_at(self.engine, target, slot) / self.input_scale(index)

    def x(self, group: Group) -> Values:
        return self.engine.devices.x[group.slots("x", range(group.kernels.heights["x"]))]

    def running(self, group: Group) -> NDArray[np.bool_]:
        """Which elements of each device are switched in at a live bus."""
        buses = self.buses_of(group)
        return np.asarray((self._data[group.switches] != 0) & (self.live[buses] | (buses < 0)))

    def buses_of(self, group: Group) -> IndexArray:
        return next(kind.bus for kind in self.system.case.kinds if group in kind.groups)[group.rows]

    @one_thread_traces()
    def on_their_limits(self) -> list[str]:
        """The variables that stand just at a limit, and so are free in one direction only."""
        names = []
        for group in self.system.groups:
            equations, limits = group.equations, group.trace.limits
            if not limits:
                continue
            parts = [[each.value - each.low, each.high - each.value] for each in limits]
            inputs = [equations.x, equations.settings, equations.parameters, equations.scalars]
            room = function_of("room", inputs, equations.resolve(*zip(*parts, strict=True)))
            settings = self._table(group, range(len(group.trace.settings)))
            scalars = np.tile([1.0, 0.0], (len(settings), 1))
            tables = self.x(group), settings, group.batch.parameter_table(), scalars
            below, above = np.abs(for_each(room, *tables)) < _AT_LIMIT
            touching = (below != above) & self.running(group).any(axis=1, keepdims=True)
            for member, number in np.argwhere(touching):
                limit = limits[number]
                if not (limit.pull is not None and self._side(group, limit)[member]):
                    names.append(group.signal_name(member, limit.name).replace("._", "."))
        return names

    def impose_network(self, assembly: Assembly, per_bus: IndexArray) -> None:
        """Join tied buses, and hold dead ones at zero. `per_bus` has each bus's unknowns."""
        branches = self.engine.branches
        cluster = self._connected((branches.closed != 0) & (branches.tie >= 0))
        root = np.unique(cluster, return_index=True)[1][cluster]
        tied, dead = root != np.arange(self.buses), per_bus[~self.live].ravel()
        join_equations(assembly, per_bus[tied].ravel(), per_bus[root[tied]].ravel())
        assembly.delete(dead)
        assembly.add_boundary(dead, dead, 1.0, priority=1)

    def _side(self, group: Group, limit: Limit) -> Values:
        return self._data[group.setting(limit.side)]

    def _table(self, group: Group, rows: range) -> Values:
        return self._data[group.slots("data", rows)]

    def _connected(self, branches: Flags) -> IndexArray:
        ends = self.engine.branches.from_bus[branches], self.engine.branches.to_bus[branches]
        return component_labels(self.buses, *ends)

    def _open_delays(self) -> None:
        """Make each delay's output a plain setting, with no share of the present in it."""
        memories = self.engine.memories
        newest = memories.values.reshape(len(memories.times), -1)[
            memories.newest % len(memories.times)
        ]
        self._data[memories.delay_past] += self._data[memories.delay_share] * newest
        self._data[memories.delay_share] = 0.0
