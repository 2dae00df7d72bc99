"""Tells when faults come and go, by whatever means: a clearing, a breaker, or a dead bus."""

from typing import NamedTuple

import numpy as np

from gridoxide.engine.state import Engine


class Span(NamedTuple):
    """Of one fault, in s."""

    begin: float
    end: float
    target: str
    cleared_by: str = ""  # in words that begin a sentence


class Faults:
    """For one run, from its start."""

    def __init__(self, engine: Engine, bus_names: list[str], branch_names: list[str]):
        self._engine, self._names = engine, (bus_names, branch_names)
        self.present: dict[str, float] = {}  # when each began
        self.spans: list[Span] = []

    def look(self, time: float, acting: str = "") -> None:
        """At an instant that has been solved for. `acting` is what has just acted."""
        found = self._fed()
        gone = [name for name in self.present if name not in found]
        self.spans += [Span(self.present.pop(name), time, name, acting) for name in gone]
        self.present = dict.fromkeys(found, time) | self.present

    def _fed(self) -> list[str]:
        network, branches, (buses, lines) = self._engine.network, self._engine.branches, self._names
        sound = self._engine.watch.recovery.sound_two_port
        at_buses = np.flatnonzero(network.fault.view(np.complex128) * network.live)
        rows = np.unique(np.flatnonzero(branches.two_port != sound) // 8)
        ends = np.c_[branches.from_bus[rows], branches.to_bus[rows]]
        is_fed = (branches.end_closed.reshape(-1, 2)[rows] * network.live[ends]).any(axis=1)
        return [*(buses[bus] for bus in at_buses), *(lines[row] for row in rows[is_fed])]
