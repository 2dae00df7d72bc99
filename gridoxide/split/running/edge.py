"""A part's engine at its shared buses: what it holds of the others, and what it offers them."""

import cmath
import math

import numpy as np

from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.engine import entries
from gridoxide.engine.events.relays import stop_for_relays
from gridoxide.engine.events.schedule import next_event_time
from gridoxide.engine.shelves import INPUTS
from gridoxide.engine.state import SWITCHING, Writeout
from gridoxide.engine.step.fixed import is_action_due
from gridoxide.native import Memory
from gridoxide.network.grid import Phasors, Reals
from gridoxide.simulation import Simulation
from gridoxide.split.running.interface import Interface

_INFINITE_BUS = 1e30  # MW·s


class Edge:
    def __init__(self, simulation: Simulation):
        self._simulation, self._system = simulation, simulation._system
        self._engine, self._kind = self._system.engine, self._system.case.kind(SharedBuses)
        self._slots = self._kind.source_slots().reshape(-1, 3)
        count = len(self._kind.inputs)
        self._writeout = Writeout(inputs=self._kind.inputs.astype(np.int32), values=np.zeros(count))
        self._memory = Memory(self._writeout)
        self._write = entries.LIBRARY[entries.set_chosen]
        sources = self._engine.sources
        self._rotors = np.flatnonzero(sources.speed_position >= 0)
        self._speeds = sources.speed_position[self._rotors]
        self._switches = sources.online_slot[self._rotors]
        self._infinite = sources.online_slot[sources.infinite != 0]

    def start_sources(self, own_admittance: Phasors) -> Phasors:
        """The part's own, in the power flow."""
        assert self._system.grid.cut
        voltage = self._system.start_flow.voltage[self._kind.bus]
        return own_admittance @ voltage - self._system.grid.cut.start_current

    def start_with(self, interface: Interface) -> None:
        """Puts the true equivalent in the stand-in's place, in this start and in any later one."""
        engine, kind = self._engine, self._kind
        kind.at_start = interface.equivalent
        kind.hold(engine, interface.equivalent)
        sources = kind.start_sources(self._system.start_flow.voltage)
        values = np.c_[sources.real, sources.imag, np.zeros(len(sources))]
        engine.devices.data[self._slots], engine.inputs.held[kind.inputs] = values, values.ravel()
        engine.changed[INPUTS] = 1
        self._simulation._begin(self._simulation.time)

    def hold_network(self, interface: Interface) -> None:
        engine = self._engine
        has_changed = self._kind.hold(engine, interface.equivalent)
        if has_changed or engine.boundaries.far_faults != interface.far_faults:
            engine.boundaries.far_faults = interface.far_faults
            engine.commands.pending, engine.watch.has_event = SWITCHING, True

    def hold_sources(self, interface: Interface, sources: Phasors, turn: float, at: float) -> None:
        """They move there evenly, if the time `at` lies ahead."""
        held, values = interface.gain @ sources, self._writeout.values
        values[0::3], values[1::3], values[2::3] = held.real, held.imag, turn
        self._write(self._system.memory.address, self._memory.address, at)

    def hasten_relays(self, window: float) -> None:
        entries.LIBRARY[entries.hasten](self._system.memory.address, window)

    def act(self) -> None:
        """Does what is due now. A relay that this sets off waits until the others have seen it."""
        self._engine.commands.withholds_sequels = True
        try:
            self._simulation.advance_to(self._simulation.time)
        finally:
            self._engine.commands.withholds_sequels = False

    def own_sources(self, interface: Interface, turn: float) -> Phasors:
        """With which the part's own admittance gives the currents that it now exchanges."""
        self._simulation._settle()
        engine, buses = self._engine, self._kind.bus
        along, across, held_turn = engine.devices.data[self._slots].T
        held = (along + 1j * across) * np.exp(1j * (held_turn - turn))
        return np.asarray(
            (interface.total @ self.voltages(turn) - held) * engine.network.live[buses]
        )

    def voltages(self, turn: float) -> Phasors:
        engine = self._engine
        voltage = engine.devices.x.view(np.complex128)[self._kind.bus]
        return voltage * cmath.rect(1.0, engine.meters.frame - turn)

    @property
    def is_action_due(self) -> bool:
        return bool(is_action_due(self._engine))

    @property
    def switchings(self) -> int:
        return self._engine.counts.switchings

    @property
    def next_event(self) -> float:
        """Or a relay's action, if its timer is running."""
        return float(stop_for_relays(self._engine, next_event_time(self._engine.events)))

    def motion(self) -> tuple[float, float]:
        """The running machines' inertia, and its sum times their speed above nominal in rad/s."""
        engine, data = self._engine, self._engine.devices.data
        if data[self._infinite].any():
            return _INFINITE_BUS, 0.0
        inertia: Reals = engine.sources.inertia[self._rotors] * data[self._switches]
        momentum = float(inertia @ (engine.devices.x[self._speeds] - 1))
        return float(inertia.sum()), math.tau * engine.options.frequency * momentum
