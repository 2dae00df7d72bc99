"""Guesses at all parts' sources: for the next exchange, and for the next round of this one."""

import numpy as np

from gridoxide.network.grid import Phasors, Reals

# The shares of a miss that correct the value, the slope and the curvature. The first two pass
# through the last two and three points.
_LINE, _PARABOLA = (1.0, 1.0, 0.0), (1.0, 1.5, 1.0)
# After a loose step, a source holds an echo of the others' miss, through inverters and nonlinear
# loads. A plain line is unstable once the echo is over a third of the miss, and this at 0.8.
_CAUTIOUS = 0.8, 0.6, 0.0
_FADING = 0.7  # of the curvature at each loose step, which cannot measure it
_HISTORY = 12  # rounds


class Forecast:
    """Follows each source with a value, a slope and a curvature."""

    def __init__(self, sources: Phasors, time: float, exchange: float):
        self.value, self._time, self._exchange = sources.copy(), time, exchange
        self._slope, self._bend = np.zeros_like(sources), np.zeros_like(sources)
        self._has_slope = True

    def at(self, time: float) -> Phasors:
        ahead = time - self._time
        return self.value + ahead * (self._slope + ahead / 2 * self._bend)

    @property
    def sag(self) -> Phasors:
        """How far the sources lie from a straight line, halfway between two exchanges."""
        return self._bend * (self._exchange**2 / 8)

    def observe(self, sources: Phasors, time: float, is_smooth: bool, is_agreed: bool) -> None:
        ahead, miss = time - self._time, sources - self.at(time)
        self._slope += ahead * self._bend
        self.value, self._time = sources.copy(), time
        if not (is_smooth and ahead > 0):
            return
        gains = (_PARABOLA if self._has_slope else _LINE) if is_agreed else _CAUTIOUS
        length = max(ahead, self._exchange)  # the miss after a short interval is mostly noise
        self.value -= (1 - gains[0]) * miss
        self._slope += gains[1] / length * miss
        self._bend = (1 if is_agreed else _FADING) * self._bend + gains[2] / length**2 * miss
        self._has_slope = True

    def jump_to(self, sources: Phasors) -> None:
        self.value, self._bend[:], self._has_slope = sources.copy(), 0, False


class Mixer:
    """Anderson's acceleration. It works on real numbers, since a salient machine or an inverter
    answers a voltage's size in one way and its angle in another."""

    def __init__(self, weight: Reals):
        self._weight = weight
        self._answers: list[Reals] = []
        self._misses: list[Reals] = []

    def __call__(self, guess: Phasors, answer: Phasors) -> Phasors:
        self._answers = [*self._answers[-_HISTORY:], answer.view(np.float64)]
        self._misses = [*self._misses[-_HISTORY:], (self._weight * (answer - guess)).view(float)]
        if len(self._misses) == 1:
            return answer
        shares = np.linalg.lstsq(np.diff(self._misses, axis=0).T, self._misses[-1], 1e-8)[0]
        mixed: Reals = self._answers[-1] - shares @ np.diff(self._answers, axis=0)
        return mixed.view(np.complex128)
