"""One extended Kalman filter, which follows one account of what has happened to the grid."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.changes import NO_CHANGE, Change, Switching
from gridoxide.analysis.estimation.model import Model, Point, Reached
from gridoxide.analysis.estimation.phasors import Frame, Gauge, Phasors
from gridoxide.language.trace import Values

_START_SHARE = 0.01  # by which each load may differ from the study's, without an alarm
_START_ANGLE = 0.1  # rad, common to all angles
_SUSPECT_TIME = 0.5  # s for which a wrong phasor is set aside
STEADY_ERROR = 0.05  # of a phasor that has one, as a share of its magnitude and in rad
SETTLING_TIME = 2.0  # s for which no bounds hold, after what nothing explains
# An account that needs one event after another is more likely wrong than the grid is so busy.
_MOST_PATCHES, _PATCH_TIME, _PATCHWORK_SPREAD = 2.2, 2.0, 0.1
_MISFIT_TIME = 0.5  # s over which the misfit is averaged
_WORST_ROW = 20.0  # that counts in it, so that one wild frame fades soon
_FAULT_TIME = 0.1  # s for which a fault usually lasts
_SHARES = 0.0, 0.3, 0.7, 0.85, 0.95, 1.0  # of an interval, at which a change may have come
_SHAKE, _SHAKE_TWIST = 0.2, 0.01  # the kick and the twist by which it forgets
_CALM_TIME, _LONGEST_SPARE = 0.3, 0.045  # s after a change, and of a step
_DIFFERENCE = 0.05  # of a fault's deviations, for its derivatives

Buses = frozenset[int]
_Singles = NDArray[np.float32]  # enough for a test, and twice as fast


class Spare(NamedTuple):
    """A step's derivatives. They change so little that they can serve the next step too."""

    transition: Values
    derivatives: Values
    length: float
    frame: Frame

    def suits(self, length: float, frame: Frame) -> bool:
        is_as_long = abs(length - self.length) < 0.05 * length and length < _LONGEST_SPARE
        return is_as_long and bool(np.isin(frame.phasor, self.frame.phasor).all())


@dataclass(frozen=True)
class Belief:
    point: Point
    covariance: Values
    outputs: Values  # those that are reported
    variances: Values
    predicted: Values  # the states, ahead of the point's correction
    spare: Spare | None = None
    log_weight: float = 0.0
    switchings: frozenset[Switching] = frozenset()  # that still count
    findings: tuple[tuple[float, Switching], ...] = ()
    suspects: dict[int, float] = field(default_factory=dict)  # and until when
    # The phasors with a steady error. Two numbers for each come last in the filter's state.
    miscalibrated: tuple[int, ...] = ()
    steady_errors: Values = field(default_factory=lambda: np.zeros(0))
    doubted: Buses = frozenset()  # that an earlier event may have cut off
    connected: frozenset[Buses] = frozenset()  # pockets shown to be so since it was last lost
    patches: float = 0.0  # a fading count of the changes that it has needed
    fault_misfit: float = 0.0  # how far the last frame moved its fault's numbers, squared
    changed_at: float = -np.inf
    switched_at: float = -np.inf
    guessed_at: float = -np.inf  # the last event that came in a gap, or before the first frame
    is_in_gap: bool = False
    lost_until: float = -np.inf
    forgets_until: float = -np.inf
    misfit: float = 0.0  # a fading sum of squared innovations
    rows: float = 0.0  # and of how many there were

    @property
    def is_far_off(self) -> bool:
        """The frames are further from the estimate than their noise allows."""
        return bool(self.misfit > 1.2 * self.rows + 5 * np.sqrt(2 * self.rows))


class Update(NamedTuple):
    """How a frame moved a belief. The tests for a change go through these again."""

    gauge: Gauge
    whitener: Values  # makes the residual's covariance the identity, which gives the innovation
    innovation: Values
    outputs: Values  # as predicted
    sensing: _Singles  # the innovation's derivative by the filter's state at the frame before
    transition: _Singles  # likewise, that of the devices' states
    gain: _Singles  # the state's correction, by the innovation

    def follow(self, errors: NDArray[Any], direct: Values | float = 0.0) -> tuple[Values, _Singles]:
        """What errors of the filter's state add to the innovation, with any `direct` addition;
        and what is left of them afterwards."""
        (states, count), seen = self.transition.shape, self.sensing @ errors + direct
        carried = np.concatenate([self.transition @ errors[:count], errors[states:]])
        return seen.astype(float), carried - self.gain @ seen


class Filter:
    def __init__(self, model: Model, drift: float):
        self.model = model
        self._drift = np.concatenate([np.zeros(model.state_count), (drift * model.usual) ** 2])

    def start(self, turned: float) -> Belief:
        model = self.model
        point, outputs = model.start(turned)
        turn = np.concatenate([_START_ANGLE * model.is_angle, np.zeros(len(model.sizes))])
        spread = np.concatenate([np.zeros(model.state_count), _START_SHARE * model.usual])
        covariance = np.outer(turn, turn) + np.diag(spread**2)
        reported = outputs[model.reported]
        return Belief(point, covariance, reported, 0 * reported, model.states())

    def step(
        self, belief: Belief, frame: Frame, change: Change = NO_CHANGE
    ) -> tuple[Belief, Update]:
        """On to the frame's time. The frame corrects the state as it was when the step began,
        together with the numbers that matter only within it, and the step carries that on."""
        model, point, until = self.model, belief.point, frame.time
        states, count = model.state_count, model.count
        after = _told(belief, change, frame)
        spare = belief.spare if change is NO_CHANGE else None
        if spare and spare.suits(until - point.time, frame):
            reached, (transition, derivatives) = model.run(point, until), spare[:2]
            spare = None
        else:
            reached, transition, derivatives = model.linearise(point, until, change, frame.outputs)
            is_calm = until > after.changed_at + _CALM_TIME and not point.fault
            spare = Spare(transition, derivatives, until - point.time, frame) if is_calm else None
        slopes = transition, frame.slopes(reached.outputs, derivatives), derivatives[model.reported]
        # What it learns while far from the truth, it learns with the wrong slopes.
        is_far = until < belief.forgets_until and not change.kick
        shaken = replace(change, kick=_SHAKE, twist=_SHAKE_TWIST) if is_far else change
        passing = self._passing(point, frame, shaken, reached, *slopes)
        # A steady error moves nothing in the grid.
        size = count + len(after.steady_errors)
        still = [np.zeros((len(each), size - count)) for each in slopes]
        carried, by_phasor, shown = map(np.column_stack, zip(slopes, still, *passing, strict=True))
        mean, covariance = self._prior(belief, after, change, until, carried.shape[1])

        gauge = frame.gauge(reached.outputs, after.suspects)
        sensed = gauge.rows(by_phasor)
        if after.miscalibrated:
            sensed[:, count:size] = rows = gauge.error_rows(after.miscalibrated)
            gauge = gauge._replace(target=gauge.target - rows @ after.steady_errors)
        cross = sensed @ covariance
        root = np.linalg.cholesky(cross @ sensed.T + np.eye(len(frame)))
        whitener = np.linalg.inv(root)
        innovation = whitener @ (gauge.residual(reached.outputs) - sensed @ mean)
        cross = whitener @ cross
        mean, covariance = mean + innovation @ cross, covariance - cross.T @ cross

        def carry(columns: Values) -> Values:
            return np.concatenate([carried @ columns, columns[states:size]])

        disturbances = point.disturbances + mean[states:count]
        disturbances += 0.0 if change.jump is None else change.jump
        fault, moves = change.fault_after(point.fault), np.zeros(0)
        if fault:
            moves = mean[size : size + len(fault.numbers)]
            fault = fault.with_numbers(fault.numbers + moves * fault.deviations)
        later, misfit = carry(carry(covariance).T), float(innovation @ innovation)
        if change.event_count and after.patches > _MOST_PATCHES:
            later[states:count, states:count] += _PATCHWORK_SPREAD**2 * np.eye(count - states)
        log_likelihood = -misfit / 2 - np.log(root.diagonal() * gauge.deviation).sum()
        kept = np.exp((point.time - until) / _MISFIT_TIME)
        after = replace(
            after,
            point=Point(until, reached.memory, carried @ mean, disturbances, fault),
            covariance=(later + later.T) / 2,
            outputs=reached.outputs[model.reported] + shown @ mean,
            variances=np.maximum(np.einsum("ij,ij->i", shown @ covariance, shown), 0.0),
            predicted=reached.states,
            spare=spare,
            steady_errors=after.steady_errors + mean[count:size],
            log_weight=after.log_weight + log_likelihood,
            fault_misfit=float(moves @ moves),
            misfit=kept * belief.misfit + min(misfit, _WORST_ROW * len(frame)),
            rows=kept * belief.rows + len(frame),
        )
        maps = whitener @ sensed[:, :size], transition, carry(cross.T)
        singles = (each.astype(np.float32) for each in maps)
        return after, Update(gauge, whitener, innovation, reached.outputs, *singles)

    def _prior(
        self, belief: Belief, after: Belief, change: Change, until: float, size: int
    ) -> tuple[Values, Values]:
        """The mean and covariance of the state's error, and after it of the passing numbers."""
        count, mean, covariance = self.model.count, np.zeros(size), np.eye(size)
        own, added = slice(self.model.state_count, count), self._drift * (until - belief.point.time)
        if change.variances is not None:
            added[own] += change.variances
        if change.jump is not None:
            mean[own] = -change.jump  # which only chose where to linearise
        known, lasting = len(belief.covariance), count + len(after.steady_errors)
        covariance[:known, :known] = belief.covariance
        diagonal = covariance.reshape(-1)[:: size + 1]  # a view
        diagonal[:count] += added
        diagonal[known:lasting] = 0.0
        for phasor in change.miscalibrated:
            place = count + 2 * after.miscalibrated.index(phasor)
            diagonal[place : place + 2] += STEADY_ERROR**2
        return mean, covariance

    def _passing(
        self,
        point: Point,
        frame: Frame,
        change: Change,
        reached: Reached,
        transition: Values,
        slopes: Phasors,
        reported: Values,
    ) -> list[tuple[Values, Phasors, Values]]:
        """What one standard deviation of each number that matters only in this step does to the
        states, the phasors and the reported outputs. A fault's numbers come first."""
        model, until, found = self.model, frame.time, []

        def compare(one: Reached, scale: float) -> None:
            phasors = frame.phasors(one.outputs) - frame.phasors(reached.outputs)
            outputs = (one.outputs - reached.outputs)[model.reported]
            found.append((scale * (one.states - reached.states), scale * phasors, scale * outputs))

        if fault := change.fault_after(point.fault):
            for place, deviation in enumerate(fault.deviations):
                numbers = list(fault.numbers)
                # Away from the far end of a line.
                share = -_DIFFERENCE if place == 2 and numbers[2] > 0.5 else _DIFFERENCE
                numbers[place] += share * deviation
                moved = fault._replace(numbers=tuple(numbers))
                if change.fault:
                    trial = model.run(point, until, replace(change, fault=moved))
                else:
                    trial = model.run(point._replace(fault=moved), until, change)
                compare(trial, 1 / share)
        # The fastest states make a change's effect far from proportional to its time.
        scale = change.width / (until - point.time) / np.sqrt(len(_SHARES))
        for share in _SHARES if change.moves_grid else ():
            compare(model.run(point, until, change, share), scale)
        if change.kick:
            count = model.state_count
            kicked = change.kick * transition[:, count:]
            kicked = np.hstack([kicked, np.diag(change.twist * model.state_sizes)])
            found.append((kicked, slopes[:, :count] @ kicked, reported[:, :count] @ kicked))
        return found


def _told(belief: Belief, change: Change, frame: Frame) -> Belief:
    """With the change in its account of events. Its numbers are still those of the frame before."""
    began, until, suspects = belief.point.time, frame.time, belief.suspects.items()
    patches = belief.patches * np.exp((began - until) / _PATCH_TIME) + change.event_count
    # If the first frame needs an event, the grid is not where its study starts.
    is_moved = began == 0 and change.event_count > len(change.miscalibrated)
    # No frame bore out an event in a gap, and a second one is as likely to make up for its errors.
    guesses = change.event_count * (is_moved or belief.is_in_gap or not len(frame))
    is_second = guesses > 1 or until < belief.guessed_at + SETTLING_TIME
    is_doubtful = patches > _MOST_PATCHES or is_moved or is_second
    is_lost = change.is_unexplained or (change.event_count and is_doubtful)
    lasting = (until - began) / _FAULT_TIME if change.fault_after(belief.point.fault) else 0.0
    miscalibrated = tuple(dict.fromkeys(belief.miscalibrated + change.miscalibrated))
    new_errors = np.zeros(2 * len(miscalibrated) - len(belief.steady_errors))
    return replace(
        belief,
        miscalibrated=miscalibrated,
        steady_errors=np.concatenate([belief.steady_errors, new_errors]),
        log_weight=belief.log_weight + change.log_prior - lasting,
        switchings=belief.switchings ^ {s for s in change.switchings if s.type != "clear_fault"},
        findings=belief.findings + tuple(((began + until) / 2, each) for each in change.findings),
        suspects={phasor: end for phasor, end in suspects if end > until}
        | dict.fromkeys(change.suspects, until + _SUSPECT_TIME),
        patches=patches,
        is_in_gap=not len(frame),
        guessed_at=until if guesses else belief.guessed_at,
        changed_at=belief.changed_at if change is NO_CHANGE else until,
        switched_at=until if change.switchings else belief.switched_at,
        lost_until=until + SETTLING_TIME if is_lost else belief.lost_until,
        connected=frozenset() if is_lost else belief.connected,
        forgets_until=until + SETTLING_TIME / 2 if change.twist else belief.forgets_until,
    )
