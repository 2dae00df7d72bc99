"""The neural ODE of `devices/learned.py` over recorded inputs, and its slopes by every weight."""

import math
from typing import NamedTuple

import numpy as np

from gridoxide.analysis.learning.samples import Samples
from gridoxide.language.trace import Values

_FIRST_LAGS = 0.05, 2.0  # s; the shortest and the longest from which the search starts
_LAG_BOUNDS = 1e-3, 1e3


class Layers(NamedTuple):
    """The last column of a first layer is its bias."""

    log_lags: Values
    drive_in: Values
    drive_out: Values
    power_in: Values
    power_out: Values

    @property
    def lags(self) -> Values:
        return np.exp(np.clip(self.log_lags, *np.log(_LAG_BOUNDS)))


class Network:
    """It works on inputs that are scaled to run from -1 to 1 over their `ranges`."""

    def __init__(self, samples: Samples, trips: Values, ranges: Values, states: int, width: int):
        self._samples, self._ranges = samples, ranges
        self._middle = ranges.mean(axis=1)
        self._scale = 2 / np.where(np.ptp(ranges, axis=1) > 0, np.ptp(ranges, axis=1), np.inf)
        self._now = np.c_[self._scaled(samples.inputs), trips]
        self._then = np.pad(self._scaled(samples.start_inputs), ((0, 0), (0, trips.shape[1])))
        given, drives = self._now.shape[1], (width + 1) // 2 if states else 0
        self._shapes = (
            *((states,), (drives, given + 1), (states, drives)),
            *((width, given + states + 1), (2, width)),
        )

    def shake(self, shifts: Values) -> None:
        """Move each row's voltage by so many pu."""
        self._now[:, 0] += shifts * self._scale[0]

    def first_guess(self, random: np.random.Generator) -> Values:
        """Each neuron bends somewhere within the inputs' ranges."""
        layers = Layers(*(random.normal(0, 0.3, shape) for shape in self._shapes))
        layers.log_lags[:] = np.log(np.geomspace(*_FIRST_LAGS, len(layers.log_lags)))
        for first in (layers.drive_in, layers.power_in):
            first[:, 0] = random.uniform(1, 3, len(first))
            first[:, -1] = first[:, 0] * np.linspace(-1, 1, len(first))
        layers.power_out[:] *= 0.03
        return np.concatenate([each.ravel() for each in layers])

    def layers(self, weights: Values) -> Layers:
        parts = np.split(weights, np.cumsum([math.prod(shape) for shape in self._shapes])[:-1])
        return Layers(*map(np.reshape, parts, self._shapes))

    def arrays(self, weights: Values) -> dict[str, Values]:
        """As the weights file has them, for inputs in their own units."""
        layers, count = self.layers(weights), len(self._scale)
        arrays = {"ranges": self._ranges, "lags": layers.lags}
        for name in ("drive", "power"):
            first = getattr(layers, f"{name}_in").copy()
            first[:, :count] *= self._scale
            arrays[f"{name}_in"] = first[:, :-1]
            arrays[f"{name}_bias"] = first[:, -1] - first[:, :count] @ self._middle
            arrays[f"{name}_out"] = getattr(layers, f"{name}_out")
        return arrays

    def predict(self, weights: Values) -> Values:
        """The samples' `target`, as these weights have it."""
        layers = self.layers(weights)
        *_, power = self._forward(layers)
        return np.asarray(self._samples.squares * (power.changes @ layers.power_out.T))

    def slopes(self, weights: Values) -> Values:
        """Of `predict`: by row, power and weight."""
        layers, samples = self.layers(weights), self._samples
        drive, states, power = self._forward(layers)
        rows, count = states.shape
        by_state = layers.power_in[:, -1 - count : -1]
        # Of each power by each state.
        gains = np.einsum("ph,rh,hs->rps", layers.power_out, power.gains, by_state, optimize=True)
        slopes = np.zeros((rows, 2, len(weights)))
        by = Layers(*np.split(slopes, np.cumsum([math.prod(s) for s in self._shapes])[:-1], axis=2))
        drives, first = drive.changes @ layers.drive_out.T, drive.first_slopes()
        steps, width = np.nan_to_num(samples.steps, posinf=0.0), drive.changes.shape[1]
        for k, time in enumerate(layers.lags.tolist()):
            gain = gains[:, :, k, None]
            slower = np.exp(-steps / time) * steps / time * (states[:, k] - drives[:, k])
            by.log_lags[:, :, k : k + 1] = gain * samples.decaying(time, slower[:, None])[:, None]
            weighted = (first * layers.drive_out[k, :, None]).reshape(rows, -1)
            by.drive_in[:] += gain * samples.lagged(time, weighted)[:, None]
            lagged = samples.lagged(time, drive.changes)
            by.drive_out[:, :, k * width : (k + 1) * width] = gain * lagged[:, None]
        first, width = power.first_slopes(), power.changes.shape[1]
        for k in range(2):
            by.power_in[:, k] = (first * layers.power_out[k, :, None]).reshape(rows, -1)
            by.power_out[:, k, k * width : (k + 1) * width] = power.changes
        slopes *= samples.squares[:, :, None]
        return slopes

    def _scaled(self, inputs: Values) -> Values:
        return np.asarray((np.clip(inputs, *self._ranges.T) - self._middle) * self._scale)

    def _forward(self, layers: Layers) -> tuple["_Hidden", Values, "_Hidden"]:
        samples, count = self._samples, len(layers.log_lags)
        drive = _Hidden(layers.drive_in, self._now, self._then, samples)
        states = drive.changes @ layers.drive_out.T
        for k, time in enumerate(layers.lags.tolist()):
            states[:, k] = samples.lagged(time, states[:, k, None])[:, 0]
        now, then = np.c_[self._now, states], np.pad(self._then, ((0, 0), (0, count)))
        return drive, states, _Hidden(layers.power_in, now, then, samples)


class _Hidden:
    """A layer of neurons in each row, against what it was at that record's start."""

    def __init__(self, weights: Values, now: Values, then: Values, samples: Samples):
        self._given = [np.c_[each, np.ones(len(each))] for each in (now, then)]
        self._values = [np.tanh(each @ weights.T) for each in self._given]
        self._owner = samples.owner
        self.changes = self._values[0] - self._values[1][self._owner]
        self.gains = 1 - self._values[0] ** 2

    def first_slopes(self) -> Values:
        """Of each neuron's change by its own weights."""
        now, then = (
            (1 - values**2)[:, :, None] * given[:, None]
            for values, given in zip(self._values, self._given, strict=True)
        )
        return np.asarray(now - then[self._owner])
