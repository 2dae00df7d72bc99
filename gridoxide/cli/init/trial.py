"""Starts the user's grid, and tries faults on it until it survives one."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from gridoxide.cli.init.plants import Plant, largest_plants
from gridoxide.errors import InputError, SimulationError
from gridoxide.simulation import Simulation
from gridoxide.system.fitting.unknown import UnsupportedModels

FAULT_AT, END = 1.0, 10.0  # s
_USUAL, _FASTEST = 0.1, 0.05  # s that breakers take to clear a fault
_LONG = 0.8  # s; if a fault this long is not survived, `screen` will find its critical time
_REACTANCES = 0.02, 0.2  # pu, for a grid that survives no bolted fault
_PLANTS_SEEN, _PLANTS_TRIED = 8, 3


@dataclass(frozen=True)
class Fault:
    plant: Plant
    bus: str
    duration: float
    x: float | None = None

    @property
    def cleared_at(self) -> float:
        return round(FAULT_AT + self.duration, 9)


def start(network: Path, dynamics: Path | None) -> tuple[Simulation, list[UnsupportedModels]]:
    """Without the models that gridoxide cannot read, and with its refusals of those."""
    refusals: list[UnsupportedModels] = []
    # In a study, the bare word would ask for typical models.
    file = os.path.join(os.curdir, dynamics) if dynamics else "typical"  # noqa: PTH118
    while True:
        ignored = [model for each in refusals for model in each.models]
        grid = {"network": network, "dynamics": file, "ignore_models": ignored}
        try:
            return Simulation({"grid": grid, "interface": {"outputs": []}}), refusals
        except InputError as error:
            if isinstance(error, UnsupportedModels) and not {*error.models} <= {*ignored}:
                refusals.append(error)
                continue
            before = [f"{each}\nWithout those:" for each in refusals]
            message = re.sub(r"(?m)^the study[^:]*: ", "", str(error))  # there is none yet
            raise InputError("\n".join([*before, message, "Nothing was written."])) from None


def choose_fault(simulation: Simulation, tell: Callable[[Fault], None]) -> tuple[Fault, bool]:
    """The first that the grid survives; or else the first of all, and False."""
    simulation.advance_to(FAULT_AT)
    before = simulation.snapshot()

    def ending(fault: Fault, until: float) -> str:
        tell(fault)
        simulation.restore(before)
        with suppress(SimulationError):
            _play(simulation, fault, until)
        return str(simulation.summary()["stability"]["status"])

    def has_critical_time(fault: Fault) -> bool:
        return ending(replace(fault, duration=_LONG), FAULT_AT + _LONG + 1) == "unstable"

    case = simulation._system.case
    plants, names = largest_plants(case, _PLANTS_SEEN), case.grid.buses.name
    usual = [Fault(plant, names[plant.bus], _USUAL) for plant in plants]
    tried = []
    for fault in islice(_preferring(usual, has_critical_time), _PLANTS_TRIED):
        tried.append(fault)
        for each in (fault, replace(fault, duration=_FASTEST)):
            if ending(each, END) == "stable":
                return each, True
    for x in _REACTANCES:
        if ending(mild := replace(tried[0], duration=_FASTEST, x=x), END) == "stable":
            return mild, True
    return tried[0], False


def _preferring(faults: list[Fault], is_better: Callable[[Fault], bool]) -> Iterator[Fault]:
    """Each is asked about only when it is needed, since that takes a run."""
    others = []
    for fault in faults:
        if is_better(fault):
            yield fault
        else:
            others.append(fault)
    yield from others


def _play(simulation: Simulation, fault: Fault, until: float) -> None:
    impedance: dict[str, Any] = {"x": fault.x} if fault.x else {}
    simulation.act({"type": "bus_fault", "target": fault.bus, **impedance})
    simulation.advance_to(fault.cleared_at)
    simulation.act({"type": "clear_fault", "target": fault.bus})
    while simulation.time < until and not simulation.collapse:
        simulation.advance_to(min(math.floor(simulation.time) + 1, until))
