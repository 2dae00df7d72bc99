"""The engine as the filter's model.

The filter's state is the devices' states, and then the disturbances: unknown extra load at every
bus, and unknown offsets of the units' set-points. Each is counted in its own `sizes`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.changes import NO_CHANGE, Change, Fault, Switching
from gridoxide.analysis.estimation.derivatives import Derivatives
from gridoxide.engine.codes import Probe
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.state import JUMP
from gridoxide.errors import InputError
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray
from gridoxide.simulation import Simulation
from gridoxide.study import Study
from gridoxide.study.helics import HelicsTable
from gridoxide.study.schema import InterfaceTable
from gridoxide.system.script.script import UnmatchedOutputs

_METERED = ["bus_*.vm", "bus_*.va", "branch_*.p_*", "branch_*.q_*"]
_USUAL = ["gen_*.delta", "gen_*.omega", "bus_*.vm", "bus_*.va"]
# A large step: of load, as a share of the whole grid's; of a unit's power, of its base; of vref.
_LOAD_STEP, _POWER_STEP, _VOLTAGE_STEP = 0.05, 0.2, 0.05
_COARSE_STEP = 0.0201  # s
_MOST_STATES = 3000  # its covariance is dense


class Point(NamedTuple):
    """An estimate, as a point that the engine has reached and a correction to its states."""

    time: float
    memory: NDArray[np.uint8]  # all that the engine saves
    correction: Values
    disturbances: Values
    fault: Fault | None = None


class Reached(NamedTuple):
    memory: NDArray[np.uint8]
    states: Values
    outputs: Values


class Model:
    def __init__(self, study: Study):
        try:
            self.simulation = simulation = Simulation(_untold(study))
        except UnmatchedOutputs as error:
            place = "[estimator], key 'outputs'"
            raise InputError(str(error).replace("[interface] outputs", place)) from None
        self._system = system = simulation._system
        self.engine = engine = system.engine
        self.signals, self.grid, self.warnings = system.signals, system.grid, system.warnings
        self.outputs = system.script.outputs
        self.reported = self._reported(study)
        self._positions = np.flatnonzero(engine.equations.is_state)
        self.is_angle = engine.equations.is_angle[self._positions]
        # How far each state moves in a swing of one radian, roughly.
        is_speed = np.isin(
            self._positions, engine.sources.speed_position[engine.sources.inertia > 0]
        )
        self.state_sizes = np.where(is_speed, 0.02, np.where(self.is_angle, 1.0, 0.5))
        self._choose_disturbances()
        self._find_flows()
        self.state_count = len(self._positions)
        self.count = self.state_count + len(self.sizes)
        if self.count > _MOST_STATES:
            raise InputError(
                f"{study.origin}: this grid has {self.count:,} states and disturbances, and the "
                f"estimator takes at most {_MOST_STATES:,}.\nUse a reduced grid."
            )
        self._flat, self._flat_states = system.memory.saved.copy(), self.states()
        self._derivatives = Derivatives(simulation, self._positions, self.disturbances, self.sizes)

    def _reported(self, study: Study) -> list[int]:
        """The places in `outputs` of those that the user wants."""
        places = {each.signal.name: place for place, each in enumerate(self.outputs)}
        wanted = study.estimator.outputs or _USUAL
        found = (each for pattern in wanted for each in self.signals.select(pattern, "output"))
        return list(dict.fromkeys(places[each.signal.name] for each in found))

    def _choose_disturbances(self) -> None:
        """Each bus's pair, and then the units' set-points."""
        simulation, base = self.simulation, self.grid.base_mva
        demand = base * np.hypot(*self.engine.network.starting_load.reshape(-1, 2).T)
        self.load_step = load_step = _LOAD_STEP * max(demand.sum(), base)
        sizes: dict[str, float] = {}
        usual = []
        for bus, load in zip(self.grid.buses.name, demand, strict=True):
            sizes |= {f"{bus}.dp": load_step, f"{bus}.dq": load_step}
            usual += [load / load_step] * 2
        for each in self.signals.expand("gen_*.dpref", "input"):
            unit = each.signal.name.partition(".")[0]
            sizes[each.signal.name] = min(
                _POWER_STEP * simulation.get(f"{unit}.base_mva"), load_step
            )
        for each in self.signals.expand("gen_*.dvref", "input"):
            sizes[each.signal.name] = _VOLTAGE_STEP
        self.disturbances, self.sizes = list(sizes), np.array(list(sizes.values()))
        self.bus_count = len(demand)
        # What a drift is a share of. A set-point moves far less than a load.
        self.usual = np.concatenate([usual, np.full(len(sizes) - len(usual), 0.1)])
        self._write = simulation.writer(*sizes)

    def _find_flows(self) -> None:
        """By branch, the outputs of p and q at its two ends, and the disturbances there."""
        lines = self.grid.branches
        ends = 2 * np.arange(len(lines.name))[:, None] + [0, 1]
        self.power_places = [self.places(code, ends.ravel()) for code in (Probe.END_P, Probe.END_Q)]
        self._flows = np.hstack([places.reshape(-1, 2) for places in self.power_places])
        self.end_buses = np.column_stack([lines.from_bus, lines.to_bus]).astype(int)
        self._flow_rows = np.hstack([2 * self.end_buses, 2 * self.end_buses + 1])

    def places(self, code: Probe, indices: Iterable[int]) -> NDArray[np.int64]:
        """Of a probe's outputs, in `outputs`."""
        place = {each.index_: k for k, each in enumerate(self.outputs) if each.code == code}
        return np.array([place[index] for index in indices], np.int64)

    def start(self, turned: float = 0.0) -> tuple[Point, Values]:
        """The flat start with all its angles turned, and the outputs there."""
        self._load(self._flat)
        self.engine.meters.frame += turned
        zeros = np.zeros(self.state_count), np.zeros(len(self.sizes))
        return Point(0.0, self._system.memory.saved.copy(), *zeros), self.simulation.read_outputs()

    def outputs_at(self, point: Point) -> Values:
        """As they were predicted, ahead of the point's correction."""
        self._load(point.memory)
        return self.simulation.read_outputs()

    def states(self) -> Values:
        """As the engine now has them, with the angles in the frame of the outputs."""
        return self.engine.devices.x[self._positions] + self.engine.meters.frame * self.is_angle

    def turn(self, states: Values) -> float:
        """The angle by which most machines have moved on from the flat start."""
        moves = (states - self._flat_states)[self.is_angle > 0]
        return float(np.median(moves)) if len(moves) else 0.0

    def run(
        self, point: Point, until: float, change: Change = NO_CHANGE, share: float = 0.5
    ) -> Reached:
        """The change comes after that share of the interval."""
        with self._at(point):
            return self._advance(point, until, change, share)

    def linearise(
        self, point: Point, until: float, change: Change, metered: IndexArray
    ) -> tuple[Reached, Values, Values]:
        """As `run`, with the derivatives by the filter's state: of the states, and of the outputs
        that are reported or `metered`."""
        with self._at(point):
            if point.fault or change.moves_grid or 2 * self.simulation.step > _COARSE_STEP:
                self._derivatives.seed()
                reached = self._advance(point, until, change, 0.5)
                return reached, *self._derivatives.read(np.r_[metered, self.reported])
            reached = self._advance(point, until, change, 0.5)
        # Derivatives cost most, and need not be as accurate as the prediction.
        with self._at(point):
            self._derivatives.seed()
            self._derivatives.stride_to(until, _COARSE_STEP)
            return reached, *self._derivatives.read(np.r_[metered, self.reported])

    def switchings(self, point: Point, near: str = "") -> list[Switching]:
        """All that one breaker, or one bus's, could do next; or only those beside `near`."""
        buses, lines, units = self.grid.buses, self.grid.branches, self.grid.units
        ends = dict(zip(lines.name, self.end_buses.tolist(), strict=True))
        found = [(Switching("bus_trip", name), {bus}) for bus, name in enumerate(buses.name)]
        with self._at(point):
            for name, is_closed in zip(lines.name, self.engine.branches.closed, strict=True):
                kind = "branch_trip" if is_closed else "branch_close"
                found.append((Switching(kind, name), set(ends[name])))
            for name, bus, is_there in zip(units.name, units.bus, units.in_service, strict=True):
                if is_there and self.simulation.get(f"{name}.in_service"):
                    found.append((Switching("unit_trip", name), {bus}))
        here = set(ends.get(near) or [bus for bus, name in enumerate(buses.name) if name == near])
        return [switching for switching, at in found if not near or at & here]

    def closed(self, point: Point, after: Iterable[Switching] = ()) -> NDArray[np.bool_]:
        """Which branches are closed, once those switchings are done."""
        with self._at(point):
            for switching in after:
                self.simulation.act(switching._asdict())
            return np.array(self.engine.branches.closed, bool)

    def closed_ends(self, point: Point, after: Iterable[Switching] = ()) -> IndexArray:
        """The two buses of each of those branches."""
        return np.asarray(self.end_buses[self.closed(point, after)])

    def openings(self, outputs: Values) -> Values:
        """For each branch, the disturbances that would take its flows off the rest of the grid.
        Its trip acts as a multiple of them."""
        columns = np.zeros((len(self.sizes), len(self._flows)))
        branches = np.arange(len(self._flows))[:, None]
        columns[self._flow_rows, branches] = -outputs[self._flows] / self.sizes[self._flow_rows]
        return columns

    def _load(self, memory: NDArray[np.uint8]) -> None:
        """As a snapshot's restoring, without the checksum, which takes as long as a trial."""
        self._system.load_saved(memory)
        self.simulation._time, self.simulation._relay_actions = self.engine.clock.time, []

    @contextmanager
    def _at(self, point: Point) -> Iterator[None]:
        """What a trial warns of is not news of the real grid, and so is dropped."""
        simulation, engine = self.simulation, self.engine
        self._load(point.memory)
        self.warnings.checkpoint()
        try:
            engine.equations.start[self._positions] += point.correction
            call_for(engine, JUMP)
            self._write(self.sizes * point.disturbances)
            if point.fault:
                simulation.act(point.fault.action)
            yield
        finally:
            self._derivatives.detach()
            self.warnings.rollback()
            self.warnings.commit()

    def _advance(self, point: Point, until: float, change: Change, share: float) -> Reached:
        simulation = self.simulation
        if change.moves_grid:
            simulation.advance_to(point.time + share * (until - point.time))
            for switching in change.switchings:
                simulation.act(switching._asdict())
            if change.fault:
                simulation.act(change.fault.action)
            if change.jump is not None:
                self._write(self.sizes * (point.disturbances + change.jump))
        simulation.advance_to(until)
        outputs = simulation.read_outputs()
        return Reached(self._system.memory.saved.copy(), self.states(), outputs)


def _untold(study: Study) -> Study:
    """The grid, without all that the study says will happen to it."""
    study.require_whole()
    if study.blocks:
        raise InputError(
            f"{study.origin}: the estimator cannot see the states inside a [[block]].\n"
            "Give it a study with built-in or Python models in their place."
        )
    solver = {"method": "trapezoidal", "threads": 1, "output_interval": None}
    outputs = [*_METERED, *(study.estimator.outputs or _USUAL)]
    untold = {
        **{name: [] for name in ("events", "profiles", "relays", "criteria", "contingencies")},
        "solver": study.solver.model_copy(update=solver),
        "interface": InterfaceTable(outputs=outputs),
        "helics": HelicsTable(),
    }
    return study.model_copy(update=untold)
