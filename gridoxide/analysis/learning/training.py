"""Fits the network's weights by least squares, and says how near it comes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.optimize import least_squares

from gridoxide.analysis.learning.network import Network
from gridoxide.analysis.learning.samples import Record, Samples
from gridoxide.analysis.learning.trips import Found, find_trips, tripped
from gridoxide.errors import InputError
from gridoxide.language.trace import Values

# A weight of 1 costs as much as this error, in pu of the starting power, in every row. That keeps
# the network smooth between the recordings.
_DECAY = 2e-5
_LEAST_SWING = 0.01  # of the starting power, for a recording in which nothing happens
_MOST_SLOPES = 2.5e8  # numbers in the Jacobian, which then takes 2 GB


class Settings(NamedTuple):
    states: int = 2
    width: int = 12
    trips: int = 3  # at most
    rounds: int = 100
    seed: int = 0


class Miss(NamedTuple):
    """Errors in P and in Q, each as a share of the swing."""

    rms: Values
    largest: Values


class Trained:
    """`progress` is told of each round."""

    def __init__(
        self,
        records: Sequence[Record],
        settings: Settings,
        progress: Callable[[int], None] = lambda _: None,
    ):
        samples, self._settings = Samples(records), settings
        self.found: list[Found] = find_trips(samples, settings.trips)
        self._trips = [each.trip for each in self.found]
        self.ranges = np.c_[samples.inputs.min(axis=0), samples.inputs.max(axis=0)]
        network = self._network(samples)
        guess = network.first_guess(np.random.default_rng(settings.seed))
        if len(guess) * max(samples.target.size, len(guess)) > _MOST_SLOPES:
            raise InputError(
                f"{len(guess):,} weights and {len(samples.target):,} rows need too much memory.\n"
                "Lower --width or --states, or cut the recordings to their events."
            )
        self.weights = _fitted(network, samples, guess, settings.rounds, progress)
        self.arrays = network.arrays(self.weights) | {"trips": np.reshape(self._trips, (-1, 3))}

    def powers(self, records: Sequence[Record]) -> list[Values]:
        """What the model draws at each record's voltages, in MW and Mvar."""
        samples = Samples(records)
        return samples.powers(self._network(samples).predict(self.weights))

    def _network(self, samples: Samples) -> Network:
        sizes = self._settings.states, self._settings.width
        return Network(samples, tripped(samples, self._trips), self.ranges, *sizes)


def miss(recorded: Values, modelled: Values) -> Miss:
    """The swing is the wider range of the two powers, since one of them may hardly move."""
    swing = max(np.ptp(recorded, axis=0).max(), _LEAST_SWING * abs(recorded[0, 0]))
    errors = np.abs(modelled - recorded) / swing
    return Miss(np.sqrt(np.mean(errors**2, axis=0)), errors.max(axis=0))


def _fitted(
    network: Network, samples: Samples, guess: Values, rounds: int, progress: Callable[[int], None]
) -> Values:
    """SciPy is given a square system with the same cost, gradient and curvature as the tall one.

    That is the triangle R of [errors, slopes] = QR, whose first column is the errors' norm alone.
    """
    count, decay = iter(range(1, rounds + 2)), _DECAY * np.sqrt(len(samples.target))

    def errors(weights: Values) -> Values:
        return np.asarray(network.predict(weights) - samples.target).ravel()

    def norm(weights: Values) -> Values:
        progress(next(count, rounds))
        size = np.hypot(np.linalg.norm(errors(weights)), decay * np.linalg.norm(weights))
        return np.pad([size], (0, len(weights)))

    def triangle(weights: Values) -> Values:
        misses, slopes = errors(weights), network.slopes(weights).reshape(-1, len(weights))
        size = np.hypot(np.linalg.norm(misses), decay * np.linalg.norm(weights))
        first = (misses @ slopes + decay**2 * weights) / size
        rest = slopes.T @ slopes - np.outer(first, first)
        # A little more than the decay, so that round-off cannot leave the matrix indefinite.
        rest[np.diag_indices_from(rest)] += decay**2 + 1e-12 * rest.trace()
        return np.vstack([first, cholesky(rest)])

    return np.asarray(least_squares(norm, guess, triangle, max_nfev=rounds, ftol=1e-5).x)
