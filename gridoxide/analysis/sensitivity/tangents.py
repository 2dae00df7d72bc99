"""`Tangents`: columns of derivatives that follow a simulation through its steps."""

import math
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.compiler.tangent import tangent_code
from gridoxide.devices.warnings import log
from gridoxide.engine.codes import FIRST_PARAMETER, Probe
from gridoxide.engine.state import ANALOGUE, Engine
from gridoxide.engine.tangent import entries
from gridoxide.engine.tangent.columns import (
    CARRIED,
    EXTRA,
    MEASURED,
    NO_SOLUTION,
    SPARE,
    Follower,
)
from gridoxide.errors import InputError, SimulationError
from gridoxide.language.trace import Values
from gridoxide.native import LANES, Memory
from gridoxide.simulation import Simulation
from gridoxide.simulation.fields import FIELD_PLACES
from gridoxide.system.system import System

_METERED = Probe.BUS_VA, Probe.BUS_FREQ, Probe.BUS_ROCOF, Probe.FREQ, Probe.ROCOF, Probe.ACE
_LOADS = "network_held", "loads_size", "loads_shed", "loads_admittance"


def arrays_of(engine: Engine) -> dict[str, Values]:
    """Those whose derivatives a column holds, by their names in the engine's table."""
    leaves = [vars(owner)[name] for owner, name, _ in engine.leaves()]
    return {name: leaves[FIELD_PLACES[name]] for name in CARRIED}


class Tangents:
    """For a fixed step, and a study with no blocks. No snapshot holds the columns."""

    def __init__(self, simulation: Simulation, count: int):
        self._simulation, self._system, self._count = simulation, simulation._system, count
        engine, arrays = self._system.engine, arrays_of(self._system.engine)
        lengths = {name: len(array) for name, array in arrays.items()}
        lengths["ramps_values"] = 2 * len(engine.inputs.held) * bool(len(engine.profiles.time))
        firsts = [0, *accumulate(-(-length // LANES) * LANES for length in lengths.values())]
        self._spans = {
            name: slice(first, first + length)
            for first, (name, length) in zip(firsts, lengths.items(), strict=False)
        }
        # The admittances are read in whole rows of lanes.
        connected = self._spans["network_connected"].start
        own = self._spans | {
            "network_connected": slice(connected, connected + engine.equations.first_device * LANES)
        }
        self.follower = follower = _follower(self._system, count, firsts[-1])
        self._memory = Memory(follower)
        self._cells = cells = follower.cells.reshape(count + EXTRA, -1)
        self._tables = [
            self._system.memory.table_with({FIELD_PLACES[name]: row[own[name]] for name in names})
            for row, names in (*((row, CARRIED) for row in cells), (cells[count + SPARE], MEASURED))
        ]
        *follower.tables[:], follower.nudged[0] = (table.ctypes.data for table in self._tables)
        follower.measured.reshape(-1, 3)[:] = [
            (arrays[name].ctypes.data, lengths[name], own[name].start) for name in MEASURED
        ]
        self._mark()
        engine.follower[:] = entries.LIBRARY.address(entries.follow), self._memory.address
        weakref.finalize(self, _detach, engine, self._memory.address)

    def __getitem__(self, name: str) -> Values:
        """A line for each column, to read or write."""
        return self._cells[: self._count, self._spans[name]]

    def clear(self) -> None:
        self._cells[: self._count], self.follower.shift[:] = 0.0, 0.0

    def begin(self) -> None:
        """Once the columns hold the derivatives of the flat start."""
        self._mark()
        self._call(entries.begin)

    def raise_inputs(self, slopes: dict[int, tuple[int, float]]) -> None:
        """For some columns, an input and its derivative from now on. Events that are due wait."""
        for number, (input_, slope) in slopes.items():
            self._call(entries.raise_input, number, input_, slope)
        commands = self._system.engine.commands
        if commands.pending >= ANALOGUE:
            withheld, commands.withheld = commands.withheld, True
            self._simulation._settle()
            commands.withheld = withheld

    def settle(self) -> None:
        """Once states or inputs have been written, work out all that follows from them."""
        self._simulation._settle()
        self._mark()
        self._call(entries.settle)

    def read(self) -> Values:
        """A line of the simulation's outputs for each column."""
        self._simulation._settle()
        with self._rows(1) as rows:
            self._call(entries.read)
        return rows[0, :, :-1]

    @contextmanager
    def recording(self, sink: Callable[[Values, Values], None]) -> Iterator[None]:
        """`sink` takes the rows, and their derivatives by row, column and output. After the outputs
        comes the derivative of the row's own time."""
        journal = self._system.engine.journal
        with (
            self._rows(len(journal.rows) // len(journal.readings)) as slopes,
            self._simulation.record(lambda rows: sink(rows, slopes[: len(rows)])),
        ):
            yield
        self.check()

    def check(self) -> None:
        """Raises if the derivatives could not be carried this far."""
        problem, time = self.follower.problem, self.follower.problem_at
        if problem == NO_SOLUTION:
            message = f"the equations are singular at t = {time:.9g} s, and so have no derivative."
            raise SimulationError(f"{message}\nEnd the study sooner.", "singular", time)
        if problem:
            kind = (
                "a model's parameter" if self.follower.problem_index >= FIRST_PARAMETER else "a tap"
            )
            raise InputError(
                f"{self._system.study.origin}: at t = {time:.9g} s a controller or a relay gives "
                f"{kind} a value that varies smoothly, and derivatives cannot follow that.\n"
                "Drive an analogue input instead."
            )

    @contextmanager
    def _rows(self, count: int) -> Iterator[Values]:
        rows, before = (
            np.zeros((count, self._count, len(self._simulation.outputs) + 1)),
            self.follower.rows,
        )
        self._memory.replace(self.follower, "rows", rows.ravel())
        try:
            yield rows
        finally:
            self._memory.replace(self.follower, "rows", before)

    def _call(self, entry: Callable[..., int], *arguments: float) -> None:
        entries.LIBRARY[entry](self._system.memory.address, self._memory.address, *arguments)
        self.check()

    def _mark(self) -> None:
        """Flag the batches and loads that each column moves. TIME may move any."""
        groups, data = self._system.groups, self["devices_data"]
        moves = self.follower.moves_data.reshape(self._count + EXTRA, -1)
        moves[self._count :], self.follower.moves_loads[self._count :] = 1, 1
        for batch, group in enumerate(groups):
            moves[: self._count, batch] = data[:, group.span("data")].any(axis=1)
        moves[:, self._system.engine.memories.batch] = 1
        loads = [self[name].any(axis=1) for name in (*_LOADS, "network_connected")]
        self.follower.moves_loads[: self._count] = np.any(loads, axis=0)


def _detach(engine: Engine, address: int) -> None:
    if engine.follower[1] == address:
        engine.follower[:] = 0


def _follower(system: System, count: int, width: int) -> Follower:
    engine, groups, columns = system.engine, system.groups, count + EXTRA
    note = "Compiling the derivatives, which takes some 10 s. Only the first run does this."
    entries.LIBRARY.load(partial(log.info, note, extra={"slow": True}))
    loaded = [
        tangent_code(group.kernels).load(
            partial(log.info, f"Compiling the models' derivatives: {number} of {len(groups)}")
        )
        for number, group in enumerate(groups, start=1)
    ]
    kernels: dict[str, Any] = {name: [each[name] for each in loaded] for name in loaded[0]}
    probes = np.r_[engine.outputs.kind, engine.conditions.probes.kind, engine.samplers.reads.kind]
    return Follower(
        count=count,
        cells=np.zeros(columns * width),
        tables=np.zeros(columns, np.int64),
        nudged=np.zeros(1, np.int64),
        measured=np.zeros(3 * len(MEASURED), np.int64),
        batch_rows=joined([group.span("x").start, group.span("x").stop] for group in groups),
        batch_data=joined([[group.span("data").stop for group in groups]]),
        moves_data=np.zeros(columns * len(groups), np.int32),
        moves_loads=np.zeros(columns, np.int32),
        has_meters=bool(np.isin(probes, [*_METERED, Probe.OFFERED_FREQ]).any()),
        shift=np.zeros(count),
        began=np.zeros(count),
        readings=np.zeros(len(engine.outputs.kind) + 1),
        rows=np.zeros(0),
        tangled_at=np.full(count, math.inf),
        **kernels,
    )
