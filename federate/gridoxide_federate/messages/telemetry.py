"""Sends groups of outputs as time-stamped messages, which HELICS's filters can act on."""

import math
import zlib
from fnmatch import fnmatchcase
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridoxide import InputError
from gridoxide.errors import listing
from gridoxide_federate.messages.endpoints import Endpoint
from gridoxide_federate.messages.pmu import Pmu
from gridoxide_federate.shared.context import Context


class Telemetry:
    """One [[helics.telemetry]]."""

    def __init__(self, context: Context, table: dict[str, Any]):
        self._simulation, self._name = context.simulation, table["name"]
        key = context.key("endpoint", table["key"], table["name"])
        self.endpoint = Endpoint(context, key, table["to"])
        self.beat = context.timetable.beat(table["period"])
        self._read = context.simulation.reader(*table["outputs"]) if table["outputs"] else None
        self._pmu = Pmu(context.simulation, table["pmu"])
        outputs = [signal.name for signal in self._read.signals] if self._read else []
        self._names = outputs + self._pmu.names
        self._angles = [len(outputs) + row for row in self._pmu.angles]
        self._noise = self._deviations(table["noise"]) if table["noise"] else None
        # Groups that share a seed must not share their noise.
        self._random = np.random.default_rng([table["seed"], zlib.crc32(self._name.encode())])
        self._sequence = count()

    def send(self) -> None:
        values = np.concatenate([self._read() if self._read else [], self._pmu.measure()])
        if self._noise is not None:
            values += self._noise * self._random.standard_normal(len(values))
        values[self._angles] = (values[self._angles] + math.pi) % math.tau - math.pi
        head = {"name": self._name, "sequence": next(self._sequence), "t": self._simulation.time}
        self.endpoint.send(head | {"values": dict(zip(self._names, values.tolist(), strict=True))})

    def _deviations(self, noise: dict[str, float]) -> NDArray[np.float64]:
        deviations = np.zeros(len(self._names))
        for pattern, deviation in noise.items():
            rows = [row for row, name in enumerate(self._names) if fnmatchcase(name, pattern)]
            if not rows:
                raise InputError(
                    f"[[helics.telemetry]] '{self._name}', key 'noise': '{pattern}' matches none "
                    f"of its values.\nThey are {listing(self._names)}."
                )
            deviations[rows] = deviation
        return deviations
