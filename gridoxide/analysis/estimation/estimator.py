"""`Estimator`: takes frames in any order, and estimates the grid at any time since."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridoxide.analysis.estimation.bank import FAILURES, Bank
from gridoxide.analysis.estimation.changes import WRONG_FRAME
from gridoxide.analysis.estimation.coverage import Coverage, Sight
from gridoxide.analysis.estimation.mixing import MOST_LOST, mixture, shares
from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.onsets import Track
from gridoxide.analysis.estimation.phasors import Channel, Channels, Frame, check_noise
from gridoxide.analysis.estimation.timeline import LONGEST_GAP, SAME_TIME, Instant, Timeline
from gridoxide.analysis.estimation.tracks import SETTLING_TIME, Belief, Filter
from gridoxide.analysis.estimation.units import UnitCheck
from gridoxide.devices.signals import Signal
from gridoxide.devices.warnings import Warnings
from gridoxide.errors import InputError
from gridoxide.language.trace import Values
from gridoxide.study import Study, StudySource, load_study

_DEVIATIONS_95 = 1.96
_LONGEST_STEP = 0.11  # s; a gap is crossed in steps, at each of which a change may have begun
_LEAD = 0.02  # s from the flat start to the first frame
_LARGEST_VALUE = 1e4  # pu; more is a code for a missing value
_WAS_LOST = (
    "The estimator could not follow an event, or a start away from the power flow. Its bounds "
    "since then rest on a guess, and may be ten times too tight at buses with no PMU. Check the "
    "findings against what happened, or start from a study of the grid as it is now."
)


class Estimate(NamedTuple):
    t: float
    values: Values  # of `Estimator.outputs`
    bounds: Values  # half the width of each one's 95% interval; infinite if it has none
    lost: str  # why the estimate cannot be trusted; empty if it can
    age: float  # s since the newest frame was measured

    @property
    def row(self) -> Values:
        """The time, and then a value for each of `Estimator.columns`."""
        return np.concatenate([[self.t], self.values, self.bounds, [bool(self.lost), self.age]])


class Estimator:
    """The study gives the grid and its [estimator] table. Its events are not looked at."""

    def __init__(self, study: StudySource | Study, overrides: Mapping[str, Any] | None = None):
        study = study if isinstance(study, Study) else load_study(study, overrides)
        table, self._model = study.estimator, Model(study)
        check_noise(table.noise, self._model, study.origin)
        sent = {k: v for each in study.helics.telemetry for k, v in each.noise.items()}
        own = {pattern: value for pattern, value in sent.items() if pattern not in table.noise}
        self._channels = Channels(self._model, own | table.noise)
        self._filter, self._patience = Filter(self._model, table.drift), table.patience
        self._warn = self._model.warnings.warn
        self._timeline = Timeline(table.patience, self._warn)
        self._units = UnitCheck(self._model, self._channels)
        self.files: list[Path] = study.sources
        self.outputs: tuple[Signal, ...] = tuple(
            self._model.outputs[place].signal for place in self._model.reported
        )
        self.columns: tuple[Signal, ...] = (
            *self.outputs,
            *(Signal(f"{each.name}.bound", each.unit, False) for each in self.outputs),
            Signal("estimator.lost", "", True),
            Signal("estimator.age", "s", False),
        )
        self._coverage = Coverage(self._model, self._channels, self.outputs)
        self._logged = Warnings()  # those that may cease to hold
        self.period: float = table.period
        self._lost_spans: list[dict[str, Any]] = []
        self._was_lost = ""
        # The caller's clock: at the last estimate, and as it stood when the last frame came.
        self._asked_at = self._heard_at = -math.inf

    def add(self, t: float, values: Mapping[str, float | None]) -> bool:
        """Take a frame that was measured at `t`. False if it is too late, or has no phasor."""
        if not (_is_number(t) and math.isfinite(t) and isinstance(values, Mapping)):
            raise InputError('a frame is a time in seconds, and values such as {"bus_7.vm": 0.98}.')
        if not (measured := self._measured(t, values)):
            return False
        if self._timeline.withdraw_ahead_of(t):
            spans = (each for each in self._lost_spans if each["from"] <= t)
            self._lost_spans = [each | {"to": min(each["to"], t)} for each in spans]
            self._was_lost, self._asked_at = "", min(self._asked_at, t)
        self._heard_at = self._asked_at
        return self._timeline.add(t, measured)

    def estimate(self, t: float | None = None) -> Estimate:
        """At the newest frame's time; or at `t`, from the frames until then."""
        estimate = self._estimate(t)
        if estimate.lost and estimate.lost != self._was_lost:
            self._lost_spans.append({"from": estimate.t, "to": estimate.t, "why": estimate.lost})
        if estimate.lost:
            self._lost_spans[-1]["to"] = max(estimate.t, self._lost_spans[-1]["to"])
        self._was_lost, self._asked_at = estimate.lost, estimate.t
        return estimate

    def _estimate(self, t: float | None) -> Estimate:
        instants, blank = self._timeline.instants, np.full(len(self.outputs), np.nan)
        if not instants:
            return self._lost(t or 0.0, blank, "no frame has come", math.inf)
        t, earliest = instants[-1].time if t is None else t, instants[0].time
        if not (_is_number(t) and earliest - SAME_TIME <= t < math.inf):
            raise InputError(
                f"cannot estimate at {t!r} s, since there is a frame of {earliest:g} s, and none "
                "is kept from before it.\nAsk for that time or a later one."
            )
        newest = self._catch_up(t)
        assert newest.bank
        age = max(t - newest.time, 0.0)
        beliefs = [track.belief for track in newest.bank.tracks]
        lost = _why_lost(beliefs) if beliefs else "the model has no solution"
        if age > self._patience + SAME_TIME:
            lost = self._why_old(t, age)
        elif age > SAME_TIME:
            beliefs = self._carried_on(beliefs, t - newest.origin)
        if not beliefs:
            return self._lost(t, blank, "the model has no solution", age)
        mean, variances = mixture(beliefs)
        if lost:
            return self._lost(t, mean, lost, age)
        sight = self._sight(newest)
        unseen = newest.bank.islands(sight) | newest.bank.pockets(sight)
        variances[self._coverage.outputs_at(unseen)] = np.inf
        return Estimate(t, mean, _DEVIATIONS_95 * np.sqrt(variances), "", age)

    def _why_old(self, t: float, age: float) -> str:
        """The newest frame's age is the time that it took to come, and the silence since."""
        if t - self._heard_at > min(age / 2, self._patience + self.period):
            return f"no frame has come for over {self._patience:g} s"
        self._warn(
            f"Frames come too late for estimates within {self._patience:g} s of them. Raise "
            "patience under [estimator] to more than their delay, or check the PMUs' clocks."
        )
        return f"the frames come late, and the newest is over {self._patience:g} s old"

    def _sight(self, instant: Instant) -> Sight:
        """From the buses whose PMUs had been heard of lately."""
        buses = self._channels.bus[self._timeline.phasors(instant)]
        return Sight(self._coverage, frozenset(buses.tolist()))

    def _coverage_warnings(self, newest: Instant) -> list[str]:
        if not ((bank := newest.bank) and bank.tracks):
            return []
        sight, beliefs = self._sight(newest), [track.belief for track in bank.tracks]
        # While it is lost, no frame can show a pocket connected, whatever PMUs there are.
        pockets = frozenset() if _why_lost(beliefs) else bank.pockets(sight)
        return self._coverage.warnings(sight.metered, beliefs, bank.islands(sight), pockets)

    def _account_warnings(self, newest: Instant) -> list[str]:
        if not ((bank := newest.bank) and bank.tracks):
            return []
        best = bank.tracks[0].belief
        texts = [
            f"The phasor of {self._channels.names[phasor]} seems to have had a steady error. The "
            "estimates allow for it. Check that PMU's calibration and its clock."
            for phasor in best.miscalibrated
        ]
        return texts + [_WAS_LOST] * (-math.inf < best.lost_until <= best.point.time)

    def summary(self) -> dict[str, Any]:
        newest = self._catch_up(math.inf) if self._timeline.instants else Instant(0.0)
        self._units.check()
        current = self._coverage_warnings(newest) + _frame_warnings(newest)
        current += self._account_warnings(newest)
        for text in current:
            self._logged.warn(text)
        return {
            "version": 1,
            "frames": dict(self._timeline.counts),
            "findings": [dict(each) for each in newest.findings],
            "lost": [dict(span) for span in self._lost_spans],
            "warnings": [*current, *self._model.warnings.messages],
        }

    def _measured(self, t: float, values: Mapping[str, Any]) -> dict[Channel, float]:
        measured = {}
        for name, value in values.items():
            if (channel := self._channels.find(str(name))) is None or value is None:
                continue
            if not _is_number(value):
                raise InputError(f"{name} is {value!r:.40} in a frame. Give a number, or None.")
            self._units.note(str(name), t, value)
            if abs(value) < (1e12 if channel.is_angle else _LARGEST_VALUE / channel.scale):
                measured[channel] = float(value)
            elif value == value:
                self._warn(
                    f"A value of {name} is beyond any that can be measured, and is not used."
                )
        return measured

    def _catch_up(self, t: float) -> Instant:
        """Filter from the earliest instant that has changed, to the last one at or before `t`."""
        self._units.check()
        instants = self._timeline.until(t)
        for before, instant in zip([self._timeline.past, *instants], instants, strict=False):
            if instant.bank is None:
                self._filter_instant(before, instant)
        self._timeline.forget_old()
        return instants[-1]

    def _filter_instant(self, before: Instant | None, instant: Instant) -> None:
        channels, bank = self._channels, before and before.bank
        goes_on = before and bank and bank.tracks and instant.time - before.time <= LONGEST_GAP
        instant.origin = before.origin if before and goes_on else instant.time - _LEAD
        if before:
            instant.earlier = before.earlier if goes_on else before.findings
            instant.turn = before.turn
        frame = Frame(instant.time - instant.origin, instant.values, channels)
        if not (bank and goes_on):
            # Frames do not show whole turns, so keep those that the angles have made so far.
            offset = frame.offset(self._model.start()[1])
            belief = self._filter.start(
                offset + math.tau * round((instant.turn - offset) / math.tau)
            )
            bank = Bank((Track(replace(belief, lost_until=SETTLING_TIME) if before else belief),))
        sight = self._sight(instant)
        count = math.ceil((frame.time - bank.time) / _LONGEST_STEP)
        for time in np.linspace(bank.time, frame.time, count + 1)[1:-1].tolist():
            bank = bank.after(self._filter, channels, Frame(time, {}, channels), sight)
        instant.bank = bank = bank.after(self._filter, channels, frame, sight)
        if bank.tracks:
            instant.turn = self._model.turn(bank.tracks[0].belief.predicted)

    def _carried_on(self, beliefs: list[Belief], time: float) -> list[Belief]:
        frame, carried = Frame(time, {}, self._channels), []
        for belief, share in zip(beliefs, shares(beliefs), strict=True):
            with suppress(*FAILURES):
                carried += [self._filter.step(belief, frame)[0]] if share > 1e-3 else []
        return carried

    def _lost(self, t: float, values: Values, why: str, age: float) -> Estimate:
        return Estimate(t, values, np.full(len(values), np.inf), why, age)


def _frame_warnings(newest: Instant) -> list[str]:
    times = [each["t"] for each in newest.findings if each["type"] == WRONG_FRAME.type]
    return [
        f"The frame stamped {t:g} s fits neither those before it nor the next. It is set aside, "
        "as are any more like it. Check its values, and the PMUs' clocks."
        for t in times[:1]
    ]


def _why_lost(beliefs: list[Belief]) -> str:
    weights = shares(beliefs)
    if weights @ [each.point.time < each.lost_until for each in beliefs] > MOST_LOST:
        return "something has happened that the estimator cannot explain"
    if weights @ [each.is_far_off for each in beliefs] > MOST_LOST:
        return "the frames are further from the model than their noise allows"
    return ""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
