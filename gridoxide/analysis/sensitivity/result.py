"""`Sensitivities`: the derivatives of a run's outputs, and what they say of the parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from gridoxide.analysis.sensitivity.information import Identifiability, identify
from gridoxide.errors import InputError, suggestion
from gridoxide.language.trace import Values
from gridoxide.simulation import Result

SMALL_CHANGE = 0.01  # of a parameter's size
FRAME_RATE, NOISE_SHARE = 30.0, 0.01  # per second; of an output's swing
THROUGH_LATCH = "may act through a latch, which has no derivative"
_STILL = 1e-7  # an output that swings by less than this share of its size has only round-off


class Rank(NamedTuple):
    parameter: str
    change: float  # a small one, in the parameter's unit
    output: str  # the one that it moves most
    effect: float  # the most that it moves that, in the output's unit
    share: float  # of that output's swing
    t: float


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivities:
    """`derivatives` is by row, output and parameter, in the output's unit over the parameter's."""

    result: Result
    derivatives: Values
    shifts: Values  # by row and parameter: the derivative of an event's or a crossing's time
    values: dict[str, float]
    units: dict[str, str]
    sizes: dict[str, float]
    warnings: list[str]
    latched: list[str]  # those whose derivatives are zero, but which may act through a latch

    @property
    def t(self) -> Values:
        return self.result.t

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.result.names

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.values)

    def __getitem__(self, pair: tuple[str, str]) -> Values:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise InputError(
                "name an output and a parameter, as in s['bus_7.vm', 'gen_1_1.sexs.k']."
            )
        output, parameter = pair
        return self.derivatives[:, _place(output, self.outputs), _place(parameter, self.parameters)]

    def __repr__(self) -> str:
        rows, outputs, parameters = self.derivatives.shape
        return f"<Sensitivities of {outputs} outputs to {parameters} parameters, at {rows} times>"

    def ranking(self) -> list[Rank]:
        """By how far a change of 1% of each one's size moves any output, against its swing."""
        ranks, swings = [], self._swings()
        for number, (name, size) in enumerate(self.sizes.items()):
            effects = np.abs(self.derivatives[:, :, number]) * (SMALL_CHANGE * size)
            row, output = np.unravel_index(np.argmax(effects / swings), effects.shape)
            effect = float(effects[row, output])
            shown = effect, effect / float(swings[output]), float(self.t[row])
            ranks.append(Rank(name, SMALL_CHANGE * size, self.outputs[output], *shown))
        return sorted(ranks, key=lambda rank: -rank.share)

    def identifiability(self, noise: Mapping[str, float] | None = None) -> Identifiability:
        """From 30 frames a second of the outputs. `noise` has standard deviations in their units,
        and is 1% of the swing for any that it lacks."""
        deviations = NOISE_SHARE * self._swings()
        for name, value in (noise or {}).items():
            if not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise InputError(f"the noise of {name} is {value!r}. Make it a number above 0.")
            deviations[[self.outputs.index(each) for each in self.result.matching(name)]] = value
        # Each row stands for the frames in half of the steps on both sides.
        frames = FRAME_RATE * np.convolve(np.diff(self.t), [0.5, 0.5])
        slopes = self.derivatives * np.array(list(self.sizes.values()))
        slopes *= (np.sqrt(frames)[:, None] / deviations)[:, :, None]
        told = identify(slopes.reshape(-1, len(self.sizes)), self.parameters)
        told.reasons.update(dict.fromkeys(self.latched, THROUGH_LATCH))
        return told

    def _swings(self) -> Values:
        """An output that stands still is measured against its own size instead, or against 1."""
        rows = np.column_stack([self.result[name] for name in self.outputs])
        swings, sizes = np.ptp(rows, axis=0), np.maximum(np.abs(rows[0]), 1.0)
        return np.asarray(np.where(swings > _STILL * sizes, swings, sizes))


def _place(name: str, names: tuple[str, ...]) -> int:
    if name in names:
        return names.index(name)
    # A model and its field may be written in any case, as under [parameters].
    alike = [place for place, each in enumerate(names) if each.lower() == str(name).lower()]
    if len(alike) != 1:
        raise InputError(
            f"'{name}' is not among these sensitivities.{suggestion(str(name), names)}"
        )
    return alike[0]
