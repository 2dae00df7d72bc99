"""Reads a fixed choice of outputs in one call."""

from collections.abc import Callable, Sequence

import numpy as np

from gridoxide.devices.signals import Signal
from gridoxide.engine import entries
from gridoxide.engine.state import Readout
from gridoxide.language.trace import Values
from gridoxide.native import Memory
from gridoxide.system.script.probes import probe_table
from gridoxide.system.system import System


class Reader:
    """Call it for the present values of `signals`."""

    def __init__(self, system: System, patterns: Sequence[str], settle: Callable[[], None]):
        found = (each for pattern in patterns for each in system.signals.select(pattern, "output"))
        chosen = list(dict.fromkeys(found))
        self.signals: tuple[Signal, ...] = tuple(each.signal for each in chosen)
        self._readout = Readout(probes=probe_table(chosen), values=np.zeros(len(chosen)))
        self._memory, self._system, self._settle = Memory(self._readout), system, settle
        self._read = entries.LIBRARY[entries.read_chosen]

    def __call__(self) -> Values:
        self._settle()
        self._read(self._system.memory.address, self._memory.address)
        return self._readout.values.copy()
