"""A part's share of a damped step.

Such a step filters its rates by two solves of the linearised grid, and then decides for each state
whether it rings. A small error in those solves can turn a decision, and move a fast exciter to its
ceiling. So the parts agree on both, as they do on an instant: the unknowns are now the rates of the
sources. Those here are in the nominal frame, with a row for each solve.
"""

import numpy as np

from gridoxide.engine.grid.meters import frame_turn
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.network.grid import Phasors
from gridoxide.split.running.edge import Edge
from gridoxide.split.running.interface import Interface


class Damping:
    def __init__(self, engine: Engine, edge: Edge):
        self._engine, self._edge, self._cut = engine, edge, engine.cut_rates

    @property
    def begins_now(self) -> bool:
        clock, steps = self._engine.clock, self._engine.options.damping_steps
        return abs(clock.damped_until - clock.time - (steps - 0.5) * clock.step) <= SAME_INSTANT

    @property
    def filters_next_step(self) -> bool:
        engine, options = self._engine, self._engine.options
        filters = options.implicit_share < 1 and not options.damps_by_euler
        is_fixed = engine.adaptive.accuracy == 0
        return filters and is_fixed and engine.clock.time < engine.clock.damped_until

    def begin(self) -> None:
        """At the start of an interval."""
        engine, edge = self._engine, self._edge
        self._speed = frame_turn(engine, 1.0)
        self._to_nominal = np.exp(1j * engine.meters.frame)
        self._voltages, self._sources = edge.voltages(), edge.held_sources()

    def hold(self, interface: Interface, rates: Phasors, ending: Phasors, length: float) -> None:
        """For an interval of that length. `rates` and `ending` are of all parts' sources."""
        self._held = rates @ interface.gain.T
        # The engine turns the sources back against its own frame, but as they are at a step's end.
        moved = (interface.gain @ ending - self._sources) * min(self._engine.clock.step / length, 1)
        held = (self._held + 1j * self._speed * moved) / self._to_nominal
        self._cut.source[:] = held.ravel().view(np.float64)
        self._cut.is_held, self._cut.is_noted = True, False

    def own_rates(self, interface: Interface) -> Phasors | None:
        """Those that the interval's first damped step has found, if it had one."""
        if not self._cut.is_noted:
            return None
        rates = self._cut.voltage.view(np.complex128).reshape(2, -1) * self._to_nominal
        rates += 1j * self._speed * self._voltages
        return np.asarray((rates @ interface.total.T - self._held) * self._edge.is_live)

    def release(self) -> None:
        self._cut.is_held = False
