"""The derivatives of one interval, by the states and the disturbances at its start."""

import math
from collections.abc import Sequence

import numpy as np

from gridoxide.analysis.sensitivity.tangents import Tangents
from gridoxide.engine.codes import Probe, Target
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray
from gridoxide.simulation import Simulation


class Derivatives:
    """They follow the simulation only from `seed` to `detach`, since most runs are trials."""

    def __init__(
        self, simulation: Simulation, positions: IndexArray, inputs: Sequence[str], sizes: Values
    ):
        self._simulation, self._positions = simulation, positions
        self._engine = engine = simulation._system.engine
        rows = [simulation._system.signals.resolve(name, "input").index_ for name in inputs]
        self._is_load = engine.inputs.target[rows] == Target.HELD_LOAD
        self._slots, self._scales = engine.inputs.slot[rows], engine.inputs.scale[rows] * sizes
        self._tangents = Tangents(simulation, len(positions) + len(rows))
        self._follower = engine.follower.copy()
        self.detach()

    def seed(self) -> None:
        tangents, states = self._tangents, np.arange(len(self._positions))
        self._simulation._settle()
        self._engine.follower[:], tangents.follower.problem = self._follower, 0
        tangents.clear()
        tangents["devices_x"][states, self._positions] = 1.0
        for array, chosen in (("network_held", self._is_load), ("devices_data", ~self._is_load)):
            columns = len(states) + np.flatnonzero(chosen)
            tangents[array][columns, self._slots[chosen]] = self._scales[chosen]
        tangents.settle()

    def detach(self) -> None:
        self._engine.follower[:] = 0

    def stride_to(self, time: float, longest: float) -> None:
        """In even steps, off the study's grid. The engine must then be loaded again."""
        clock = self._engine.clock
        count = math.ceil((time - clock.time) / longest)
        times = np.linspace(clock.time, time, count + 1)[1:].tolist()
        clock.step = clock.numerator = 2 * time
        clock.denominator, clock.tick, clock.on_grid, clock.damped_until = 1.0, 0, False, 0.0
        for each in times:
            self._simulation.advance_to(each)

    def read(self, wanted: IndexArray) -> tuple[Values, Values]:
        """Of the states and the outputs, a row each. Only the `wanted` outputs' rows are right."""
        probes = self._engine.outputs
        kinds, indices = probes.kind.copy(), probes.index.copy()
        # The flows at all the branches' ends would take longer than the steps.
        probes.kind[:], probes.index[:] = Probe.UNKNOWN, 0
        probes.kind[wanted], probes.index[wanted] = kinds[wanted], indices[wanted]
        try:
            return self._tangents["devices_x"][:, self._positions].T, self._tangents.read().T
        finally:
            probes.kind[:], probes.index[:] = kinds, indices
