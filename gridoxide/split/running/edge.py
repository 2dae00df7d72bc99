"""A part's engine at its shared buses: what it holds of the others, and what it offers them."""

import numpy as np

from gridoxide.devices.boundary.cut import SharedBuses
from gridoxide.engine import entries
from gridoxide.engine.events.relays import stop_for_relays
from gridoxide.engine.events.schedule import next_event_time
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.shelves import INPUTS
from gridoxide.engine.state import ANALOGUE, SWITCHING, Writeout
from gridoxide.engine.step.advance import SMALL_CHANGE
from gridoxide.engine.step.fixed import is_action_due
from gridoxide.native import Memory
from gridoxide.network.grid import Flags, Phasors, Reals
from gridoxide.simulation import Simulation
from gridoxide.split.running.interface import Interface


class Edge:
    def __init__(self, simulation: Simulation):
        self._simulation, self._system = simulation, simulation._system
        self._engine, self._kind = self._system.engine, self._system.case.kind(SharedBuses)
        self._slots = self._kind.source_slots().reshape(-1, 3)
        count = len(self._kind.inputs)
        self._writeout = Writeout(inputs=self._kind.inputs.astype(np.int32), values=np.zeros(count))
        self._memory = Memory(self._writeout)
        self._write = entries.LIBRARY[entries.set_chosen]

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

    def hold_sources(self, interface: Interface, sources: Phasors, turn: Reals, at: float) -> None:
        """They move there evenly, if the time `at` lies ahead. `turn` is that of their frames."""
        own_turn, values = turn[interface.is_own], self._writeout.values
        held = interface.gain @ (sources * np.exp(1j * turn)) * np.exp(-1j * own_turn)
        values[0::3], values[1::3], values[2::3] = held.real, held.imag, own_turn
        # They are no set-points, whose change would call for damped steps.
        moved = self._engine.commands.moved
        self._write(self._system.memory.address, self._memory.address, at)
        self._engine.commands.moved = moved

    def disturb(self) -> None:
        """Makes this instant a discontinuity, as it is everywhere in a whole grid."""
        call_for(self._engine, ANALOGUE)
        self._engine.commands.moved = SMALL_CHANGE

    def hasten_relays(self, window: float) -> None:
        entries.LIBRARY[entries.hasten](self._system.memory.address, window)

    def act(self) -> None:
        """Does what is due now. A relay that this sets off waits until the others have seen it."""
        self._engine.commands.withholds_sequels = True
        try:
            self._simulation.advance_to(self._simulation.time)
        finally:
            self._engine.commands.withholds_sequels = False

    def own_sources(self, interface: Interface, turn: Reals) -> Phasors:
        """With which the part's own admittance gives the currents that it now exchanges."""
        self._simulation._settle()
        sources = (interface.total @ self.voltages() - self.held_sources()) * self.is_live
        return np.asarray(sources * np.exp(-1j * turn[interface.is_own]))

    def held_sources(self) -> Phasors:
        """Those of the equivalent, in the nominal frame."""
        along, across, turn = self._engine.devices.data[self._slots].T
        return np.asarray((along + 1j * across) * np.exp(1j * turn))

    def voltages(self) -> Phasors:
        """In the nominal frame."""
        voltage = self._engine.devices.x.view(np.complex128)[self._kind.bus]
        return np.asarray(voltage * np.exp(1j * self._engine.meters.frame))

    @property
    def is_live(self) -> Flags:
        return np.asarray(self._engine.network.live[self._kind.bus] != 0)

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
