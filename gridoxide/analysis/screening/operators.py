"""The blocks, controllers and profiles that operate switches, and so may clear a fault.

The engine stops for none of them, as it does for a relay.
"""

import math

import numpy as np

from gridoxide.engine.events.inputs import is_switch
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.errors import listing
from gridoxide.simulation import Simulation


class Operators:
    """For one run, from its start."""

    def __init__(self, simulation: Simulation):
        script, engine = simulation._system.script, simulation._system.engine
        self._engine = engine
        self._drivers = {at: name for at, name in script.drivers.items() if is_switch(engine, at)}
        self._held = engine.inputs.held[list(self._drivers)]
        names = set(self._drivers.values())
        self._blocks = simulation._blocks if any(e.place in names for e in script.blocks) else None
        self._samplers = [row for row, name in enumerate(script.samplers.names) if name in names]
        profiles = engine.profiles
        switches = [at for at in np.unique(profiles.input).tolist() if is_switch(engine, at)]
        self._points = profiles.time[np.isin(profiles.input, switches)]

    @property
    def next_time(self) -> float:
        """When one may next act. A step ends there in any case."""
        points = self._points[self._points > self._engine.clock.time + SAME_INSTANT]
        times = [*points[:1], *self._engine.samplers.due[self._samplers]]
        return float(min([*times, self._blocks.next_time if self._blocks else math.inf]))

    def take_acting(self) -> str:
        """In words, those that have just acted; empty if none has."""
        before, self._held = self._held, self._engine.inputs.held[list(self._drivers)]
        changes = zip(self._drivers.values(), before != self._held, strict=True)
        names = [name for name, has_changed in changes if has_changed]
        if (np.abs(self._points - self._engine.clock.time) <= SAME_INSTANT).any():
            names.append("[[profile]]")
        return f"The {listing(list(dict.fromkeys(names)))}" if names else ""
