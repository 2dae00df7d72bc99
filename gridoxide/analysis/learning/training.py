"""Fits the network's weights by least squares, and says how near it comes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.optimize import least_squares

from gridoxide.analysis.learning.coverage import stays, time_after_event
from gridoxide.analysis.learning.network import Network
from gridoxide.analysis.learning.samples import Record, Samples
from gridoxide.analysis.learning.trips import MARGIN, Found, find_trips, tripped, whole_trips
from gridoxide.errors import InputError
from gridoxide.language.trace import Values

# A weight of 1 costs as much as this error, in pu of the starting power, in every row. That keeps
# the network smooth between the recordings.
_DECAY = 2e-5
_LEAST_SWING = 0.01  # of the starting power, for a recording in which nothing happens
_LEAST_SHIFTED_SWING = 0.3  # since any device answers a shifted voltage by a few per cent
_MOST_SLOPES = 2.5e8  # numbers in the Jacobian, which then takes 2 GB
_ROUGH = 0.004  # an RMS error, in pu of the starting power
_UNSETTLED = 0.02  # of the starting power, still to come when a recording ends
_LOWEST_HERTZ = 10.0  # a column that starts lower is a deviation
_FOR_EVER = 1e5  # s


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
        if len(guess) * max(2 * samples.target.size, len(guess)) > _MOST_SLOPES:
            raise InputError(
                f"{len(guess):,} weights and {len(samples.target):,} rows need too much memory.\n"
                "Lower --width or --states, or cut the recordings to their events."
            )
        self.weights = _fitted(network, samples, guess, settings.rounds, progress)
        if np.sqrt(np.mean((network.predict(self.weights) - samples.target) ** 2)) > _ROUGH:
            self.weights = _fitted(*self._shaken(samples), guess, settings.rounds, progress)
        self.unsettled = [each for each in records if self._still_to_come(each) > _UNSETTLED]
        after = [time_after_event(each) for each in self.unsettled]
        starts = [each.start_powers[0] for each in records]
        self.arrays = network.arrays(self.weights) | {
            "trips": np.reshape(self._trips, (-1, 3)),
            "edges": np.reshape([each.edges for each in self.found], (-1, 4)),
            "whole": whole_trips(samples, self._trips),
            "mixes": np.unique(tripped(samples, self._trips), axis=0),
            "reach": np.c_[samples.target.min(axis=0), samples.target.max(axis=0)],
            "stays": stays(samples),
            "horizon": np.array([max(after)] if any(after) else []),
            "hertz": np.array([each.hertz for each in records[:1] if each.hertz > _LOWEST_HERTZ]),
            "starts": np.array([min(starts), max(starts)]),
        }

    def powers(self, records: Sequence[Record]) -> list[Values]:
        """What the model draws at each record's voltages, in MW and Mvar."""
        samples = Samples(records)
        return samples.powers(self._network(samples).predict(self.weights))

    def shifted_error(self, record: Record) -> float:
        """The RMS error if the event's voltages are a little off, as they will be in a run.

        The trips keep their times, and so does the impedance's share of the power.
        """
        own, errors = Samples([record]), []
        for shift in (-MARGIN / 2, MARGIN / 2):
            inputs = record.inputs.copy()
            inputs[record.has_begun, 0] = np.maximum(inputs[record.has_begun, 0] + shift, 0)
            moved = Samples([record._replace(inputs=inputs)])
            network = self._network(moved, tripped(own, self._trips))
            (powers,) = own.powers(network.predict(self.weights))
            errors.append(miss(record.powers, powers, _LEAST_SHIFTED_SWING).rms)
        return float(np.max(errors))

    def _shaken(self, samples: Samples) -> tuple[Network, Samples]:
        """Each row twice, at a higher and at a lower voltage, which makes steep slopes costly.

        A rough fit uses those to mimic what it cannot follow, and they go wrong in a run, where
        its own power moves the voltage. A close fit would only be blurred.
        """
        twice = Samples([*samples.records, *samples.records])
        # Up and down in turn, so that the states hardly notice.
        network, shifts = self._network(twice), MARGIN * (-1.0) ** np.arange(len(samples.owner))
        network.shake(np.r_[shifts, -shifts])
        return network, twice

    def _still_to_come(self, record: Record) -> float:
        """How far the model's power would yet move, if the last voltage were held."""
        own, rows = Samples([record]), np.r_[: len(record.times), -1]
        times = np.r_[record.times, record.times[-1] + _FOR_EVER]
        held = Samples([Record("", times, record.inputs[rows], record.powers[rows])])
        last = self._network(held, tripped(own, self._trips)[rows]).predict(self.weights)[-2:]
        return float(np.ptp(last, axis=0).max())

    def _network(self, samples: Samples, trips: Values | None = None) -> Network:
        trips = tripped(samples, self._trips) if trips is None else trips
        return Network(samples, trips, self.ranges, self._settings.states, self._settings.width)


def miss(recorded: Values, modelled: Values, least_swing: float = _LEAST_SWING) -> Miss:
    """The swing is the wider range of the two powers, since one of them may hardly move."""
    swing = max(np.ptp(recorded, axis=0).max(), least_swing * abs(recorded[0, 0]))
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
