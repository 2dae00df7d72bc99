"""Watches a filter for a change that began at a recent frame.

This is Willsky and Jones's likelihood-ratio test. For each onset it follows what a step of each
disturbance would have done to the innovations since, and so finds a small step too, in time.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.changes import NO_CHANGE, Change
from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.phasors import Frame
from gridoxide.analysis.estimation.tracks import Belief, Filter, Update
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray

EVENT_RATE = 0.1  # of each kind of change, per second, over the whole grid
_SUDDEN = 30.0  # of excess
_FAULT_MISFIT = 6.0
_OLDEST = 48  # frames
_TRIP_SIZE = 3.0  # times its flow, since much of what is put in at its ends takes the branch
_STEP_SIZES = np.array([0.1, 1.0])  # a disturbance's step is small or large


@dataclass(frozen=True)
class Onset:
    before: Belief
    change: Change  # that is taken to have happened then already
    number: int  # of the frame that followed
    errors: NDArray[np.float32]  # of the filter's state, for a step of each disturbance
    score: Values  # the log likelihood's gradient by those steps
    information: Values
    openings: Values  # the branches' trips, as such steps
    updates: tuple[Update, ...] = ()
    frames: int = 0  # that have come since; the other updates are steps across a gap

    def after(self, update: Update) -> "Onset":
        seen, errors = update.follow(self.errors)
        return replace(
            self,
            errors=errors,
            score=self.score + update.innovation @ seen,
            information=self.information + seen.T @ seen,
            updates=(*self.updates, update),
            frames=self.frames + bool(len(update.innovation)),
        )

    @property
    def width(self) -> float:
        """The time that it stands for, in seconds."""
        interval = self.updates[0].gauge.frame.time - self.before.point.time
        return interval * _stride(max(self.frames - 1, 0))

    @property
    def is_sudden(self) -> bool:
        """One frame alone shows the change."""
        return self.frames == 1 and self.excess > _SUDDEN

    @property
    def trip_odds(self) -> float:
        """The log odds that a branch has tripped."""
        score = self.score @ self.openings
        information = np.einsum("ij,ij->j", self.information @ self.openings, self.openings)
        spread = 1 + information * _TRIP_SIZE**2
        gains = (np.maximum(score, 0.0) ** 2 * _TRIP_SIZE**2 / spread - np.log(spread)) / 2
        return float(np.logaddexp.reduce(gains) + np.log(2 * EVENT_RATE * self.width / len(gains)))

    def odds(self, model: Model) -> float:
        """The log odds of a step or a trip."""
        return float(np.logaddexp.reduce(Steps(self, model).log_odds, initial=self.trip_odds))

    @property
    def misfit(self) -> float:
        return sum(float(each.innovation @ each.innovation) for each in self.updates)

    @property
    def excess(self) -> float:
        """The log likelihood that a change could gain, beyond all that noise accounts for."""
        rows = sum(len(each.innovation) for each in self.updates)
        return float(self.misfit - rows - 4 * np.sqrt(2 * rows)) / 2 - 4


class Steps:
    """What the frames say of a step at each site: a bus, or a set-point.

    A bus has two disturbances. A set-point is paired with itself, at no cross term.
    """

    def __init__(self, onset: Onset, model: Model):
        self._count, loads = len(onset.score), 2 * model.bus_count
        self.first = first = np.concatenate([np.arange(0, loads, 2), np.arange(loads, self._count)])
        is_pair = first < loads
        second, prior = first + is_pair, _STEP_SIZES[:, None] ** -2.0
        own, score = onset.information.diagonal(), onset.score
        a, c = prior + own[first], prior + is_pair * own[second]
        b, p, q = is_pair * onset.information[first, second], score[first], is_pair * score[second]
        determinant = a * c - b * b
        one, other = (c * p - b * q) / determinant, (a * q - b * p) / determinant
        self._axes = (second, other, a / determinant), (first, one, c / determinant)
        # A set-point seldom steps, and load seldom appears where there was none.
        chances = np.where(is_pair & (model.usual[first] > 0), 1.0, 0.2)
        self.log_priors = np.log(chances * EVENT_RATE * onset.width / chances.sum())
        gains = (one * p + other * q - np.log(determinant / prior**2)) / 2
        self._by_size = gains + self.log_priors - np.log(len(_STEP_SIZES))
        self.log_odds: Values = np.logaddexp.reduce(self._by_size)  # against there being none

    def moments(self, sites: IndexArray) -> tuple[Values, Values]:
        """The mean of each disturbance's step and of its square, if one of these sites has it."""
        weights = np.exp(self._by_size[:, sites] - np.logaddexp.reduce(self.log_odds[sites]))
        mean, squares = np.zeros(self._count), np.zeros(self._count)
        for place, step, variance in self._axes:
            mean[place[sites]] = (weights * step[:, sites]).sum(axis=0)
            squares[place[sites]] = (weights * (step**2 + variance)[:, sites]).sum(axis=0)
        return mean, squares


@dataclass(frozen=True)
class Track:
    belief: Belief
    onsets: tuple[Onset, ...] = ()  # the oldest first
    number: int = 0  # of frames so far

    def after(self, kalman: Filter, frame: Frame, change: Change = NO_CHANGE) -> "Track":
        belief, update = kalman.step(self.belief, frame, change)
        model, number = kalman.model, self.number
        count = len(model.sizes)
        errors = np.eye(len(belief.covariance), count, -model.state_count, np.float32)
        new = Onset(
            self.belief,
            change,
            number,
            errors,
            np.zeros(count),
            np.zeros((count, count)),
            model.openings(update.outputs),
        )
        kept = (
            each
            for each in self.onsets
            if number - each.number < _OLDEST and each.number % _stride(each.frames) == 0
        )
        return Track(belief, tuple(each.after(update) for each in (*kept, new)), number + 1)

    @property
    def is_surprised(self) -> bool:
        """The last frame alone was further off than noise allows."""
        return self.onsets[-1].excess > 0

    def without(self, searched: Onset) -> "Track":
        """A change that shows only slowly may yet prove to have begun at another time."""
        others = (each for each in self.onsets if each.number != searched.number)
        is_timed = searched.is_sudden or searched.before.point.fault
        return replace(self, onsets=() if is_timed else tuple(others))

    def times(self, onset: Onset, model: Model) -> list[Onset]:
        """The onsets that no frame parts from this one, as in a gap. The likeliest comes first."""
        same = [each for each in self.onsets if each.frames == onset.frames]
        return sorted(same, key=lambda each: -each.odds(model)) if same[1:] else [onset]

    def alarm(self, model: Model) -> tuple[float, Onset | None]:
        """The log odds that something has changed, and when it most likely did."""
        if not self.onsets:
            return -np.inf, None
        odds = [max(each.odds(model), each.excess) for each in self.onsets]
        if self.onsets[-1].before.point.fault and self.belief.fault_misfit > _FAULT_MISFIT:
            # A faint fault's clearing would pass for a change of its impedance.
            return max(*odds, self.belief.fault_misfit / 2), self.onsets[-1]
        return max(odds), self.onsets[-1 if self.onsets[-1].is_sudden else int(np.argmax(odds))]


def _stride(age: int) -> int:
    """Onsets are thinned as they age, which leaves about one in each octave."""
    return 1 << max(age.bit_length() - 1, 0)
