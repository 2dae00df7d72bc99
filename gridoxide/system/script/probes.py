"""Tells the engine how to read a list of outputs."""

import numpy as np
from numpy.typing import ArrayLike

from gridoxide.assembly.pattern import joined
from gridoxide.devices.signals import Resolved
from gridoxide.engine.codes import Probe
from gridoxide.engine.state import Probes


def probe_table(outputs: list[Resolved]) -> Probes:
    return probes_of([each.code for each in outputs], [each.index_ for each in outputs])


def probes_of(kinds: ArrayLike, indices: ArrayLike) -> Probes:
    kind, index = joined([kinds]), joined([indices])
    skips_bus = np.isin(kind[1:], [Probe.BUS_VM, Probe.BUS_VA]) & (np.diff(index) != 1)
    stops = np.r_[1 + np.flatnonzero((np.diff(kind) != 0) | skips_bus), len(kind)]
    places = np.arange(len(kind))
    return Probes(kind=kind, index=index, run=stops[stops.searchsorted(places, "right")] - places)
