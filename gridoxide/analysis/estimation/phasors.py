"""What a frame measures, and how far that is from the model's outputs.

Phasors are compared along and across their measured direction. The network is linear in those
terms, and an angle that wraps, or that belongs to a dead line, needs no special care.
"""

import math
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.model import Model
from gridoxide.engine.codes import Probe
from gridoxide.errors import InputError
from gridoxide.language.trace import Values

Phasors = NDArray[np.complex128]

UNITS = {"vm": "pu", "va": "rad", "im": "kA", "ia": "rad"}
_USUAL_NOISE = 0.01  # in pu, in rad, or as a share of a current
# The model is not better than this, in pu and as a share of the phasor.
_LEAST_NOISE = 1e-3
_LEAST_CURRENT_NOISE = 5e-3  # pu
_SUSPECT_NOISE = 0.5  # of a phasor that is wrong, as a share of its size


class Channel(NamedTuple):
    """A measured value. A phasor's number is its bus's, or counts branch ends after the buses."""

    phasor: int
    is_angle: bool
    scale: float  # to pu or rad
    deviation: float  # in those; NaN for the usual share of a current


class Channels:
    def __init__(self, model: Model, noise: Mapping[str, float]):
        self._model, self._noise = model, noise
        self.found: dict[str, Channel] = {}
        self.names: dict[int, str] = {}  # of the phasors
        # By phasor: its bus, and the outputs that give it. A voltage has no p and q.
        self.bus = np.r_[: model.bus_count, model.end_buses.ravel()]
        self.vm, self.va = (model.places(code, self.bus) for code in (Probe.BUS_VM, Probe.BUS_VA))
        self.p, self.q = (np.pad(places, (model.bus_count, 0)) for places in model.power_places)
        self.bus_count, self.base_mva = model.bus_count, model.grid.base_mva

    def find(self, name: str) -> Channel | None:
        """None for a value that is no part of a phasor."""
        element, _, attribute = name.partition(".")
        if attribute in UNITS and name not in self.found:
            self.found[name] = self._channel(name, element, attribute)
        return self.found.get(name)

    def _channel(self, name: str, element: str, attribute: str) -> Channel:
        model, scale = self._model, 1.0
        if attribute in ("vm", "va"):
            phasor = int(model.signals.resolve(name, "output").index_)
        else:
            model.signals.element(element, "branch")
            end = model.signals.resolve(f"{element}.i_from", "output").index_
            phasor = self.bus_count + int(end)
            if attribute == "im":
                scale = 1 / model.engine.network.base_current[self.bus[phasor]]
        self.names[phasor] = element
        stated = [value for pattern, value in self._noise.items() if fnmatchcase(name, pattern)]
        usual = math.nan if attribute == "im" else _USUAL_NOISE
        return Channel(
            phasor, UNITS[attribute] == "rad", scale, stated[-1] * scale if stated else usual
        )


class Frame:
    """All that was measured at one time: a row for each magnitude, and for each angle."""

    def __init__(self, time: float, values: Mapping[Channel, float], channels: Channels):
        self.time, self._channels = time, channels
        rows = sorted(values, key=lambda channel: channel[:2])
        self.phasor = phasor = np.array([each.phasor for each in rows], int)
        self._is_angle = is_angle = np.array([each.is_angle for each in rows], bool)
        self._is_current = phasor >= channels.bus_count
        table = np.full((2, 2, len(channels.bus)), np.nan)
        for each in rows:
            table[:, int(each.is_angle), each.phasor] = values[each] * each.scale, each.deviation
        (self._size, self._angle), (along, across) = table[:, :, phasor]
        self._along, self._across = along, across
        # The model's outputs that these rows need.
        self.outputs = np.r_[
            tuple(c[phasor] for c in (channels.vm, channels.va, channels.p, channels.q))
        ]
        self._target = np.where(is_angle, 0.0, self._size)

    def __len__(self) -> int:
        return len(self.phasor)

    def phasors(self, outputs: Values) -> Phasors:
        """The model's phasor for each row, in pu."""
        channels, phasor = self._channels, self.phasor
        vm, turn = outputs[channels.vm[phasor]], np.exp(1j * outputs[channels.va[phasor]])
        power = (outputs[channels.p[phasor]] - 1j * outputs[channels.q[phasor]]) / channels.base_mva
        return np.asarray(turn * np.where(self._is_current, power / np.where(vm, vm, np.inf), vm))

    def slopes(self, outputs: Values, derivatives: Values) -> Phasors:
        """Of those phasors, from the derivatives of the outputs."""
        channels, phasor, currents = self._channels, self.phasor, self._is_current
        vm, turn = outputs[channels.vm[phasor]], np.exp(1j * outputs[channels.va[phasor]])
        own, inverse = self.phasors(outputs), 1 / np.where(vm, vm, np.inf)
        by_vm = np.where(currents, -own * inverse, turn)
        slopes = by_vm[:, None] * derivatives[channels.vm[phasor]]
        slopes += (1j * own)[:, None] * derivatives[channels.va[phasor]]
        ends = phasor[currents]
        power = derivatives[channels.p[ends]] - 1j * derivatives[channels.q[ends]]
        slopes[currents] += (turn * inverse / channels.base_mva)[currents, None] * power
        return np.asarray(slopes)

    def offset(self, outputs: Values) -> float:
        """The angle by which the measured voltages lead the model's."""
        rows = self._is_angle & ~self._is_current
        leads = np.exp(1j * self._angle[rows]) * self.phasors(outputs)[rows].conj()
        return float(np.angle(leads.sum()))

    def gauge(self, outputs: Values, suspects: Any = ()) -> "Gauge":
        """The model's outputs stand in for the half of a phasor that is missing."""
        own = self.phasors(outputs)
        size = np.where(np.isnan(self._size), abs(own), abs(self._size))
        angle = np.where(np.isnan(self._angle), np.angle(own), self._angle)
        along = np.where(np.isnan(self._along), _USUAL_NOISE * size, self._along)
        deviation = np.where(self._is_angle, self._across * np.hypot(size, along), along)
        least = np.where(self._is_current, _LEAST_CURRENT_NOISE, _LEAST_NOISE)
        deviation = np.maximum(deviation, np.maximum(least, _LEAST_NOISE * size))
        if len(suspects):
            wide = _SUSPECT_NOISE * np.maximum(np.maximum(size, abs(own)), 1.0)
            # However far out it is, it must neither pull the estimate nor count as a misfit.
            wide = np.maximum(wide, abs(size * np.exp(1j * angle) - own))
            deviation = np.where(np.isin(self.phasor, list(suspects)), wide, deviation)
        axis = np.exp(-1j * angle) * np.where(self._is_angle, -1j, 1.0)
        return Gauge(self, axis / deviation, self._target / deviation, deviation, size)


class Gauge(NamedTuple):
    """Turns phasors into a frame's rows, counted in standard deviations of their noise."""

    frame: Frame
    axis: Phasors
    target: Values
    deviation: Values
    size: Values  # of each row's phasor

    def error_rows(self, phasors: Sequence[int]) -> Values:
        """Two columns for each phasor: for a relative error of its magnitude, and for its angle."""
        halves = 2 * self.frame.phasor + self.frame._is_angle
        columns = np.ravel(2 * np.array(phasors, int)[:, None] + [0, 1])
        return np.asarray((halves[:, None] == columns) * (self.size / self.deviation)[:, None])

    def rows(self, changes: Phasors) -> Values:
        """For a column of changes of the phasors, or several."""
        return np.ascontiguousarray((self.axis * changes.T).real.T)

    def residual(self, outputs: Values) -> Values:
        return self.target - self.rows(self.frame.phasors(outputs))


def check_noise(noise: Mapping[str, float], model: Model, origin: object) -> None:
    buses, branches = model.grid.buses.name, model.grid.branches.name
    turned = (f"branch_{b}_{a}_{rest}" for _, a, b, rest in (n.split("_", 3) for n in branches))
    names = [f"{bus}.{each}" for bus in buses for each in ("vm", "va")]
    names += [f"{branch}.{each}" for branch in (*branches, *turned) for each in ("im", "ia")]
    for pattern in noise:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise InputError(
                f"{origin}: [estimator], key 'noise': '{pattern}' matches no value of a phasor.\n"
                "Name a bus's vm or va, or a branch's im or ia, as in \"bus_*.vm\"."
            )
