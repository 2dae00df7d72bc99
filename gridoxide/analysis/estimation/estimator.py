"""`Estimator`: takes frames in any order, and estimates the grid at any time since."""

import bisect
import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridoxide.analysis.estimation.bank import FAILURES, Bank, mixture, shares
from gridoxide.analysis.estimation.coverage import Coverage
from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.onsets import Track
from gridoxide.analysis.estimation.phasors import Channel, Channels, Frame, check_noise
from gridoxide.analysis.estimation.tracks import SETTLING_TIME, Belief, Filter
from gridoxide.devices.signals import Signal
from gridoxide.errors import InputError, listing
from gridoxide.language.trace import Values
from gridoxide.study import Study, StudySource, load_study

_DEVIATIONS_95 = 1.96
_SAME_TIME = 2e-4  # s between the stamps of one frame
_LONGEST_STEP = 0.11  # s; a gap is crossed in steps, at each of which a change may have begun
_LONGEST_GAP = 10.0  # s, after which the estimator starts afresh
_LEAD = 0.02  # s from the flat start to the first frame
_LARGEST_VALUE = 1e4  # pu; more is a code for a missing value
_MOST_LOST = 0.025  # the weight of lost tracks, at which 95% bounds no longer hold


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


@dataclass
class _Instant:
    time: float
    values: dict[Channel, float] = field(default_factory=dict)
    bank: Bank | None = None  # once these values, and all before them, have been filtered
    origin: float = 0.0  # the time at which the model's own clock began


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
        self._instants: list[_Instant] = []
        self._earlier_findings: list[dict[str, Any]] = []  # from before a fresh start
        self._counts: Counter[str] = Counter()
        self._warn = self._model.warnings.warn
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
        self._coverage = Coverage(self._model, self.outputs)
        self._stale_since = math.inf  # the earliest of a run of frames far behind the newest
        self.period: float = table.period
        self._lost_spans: list[dict[str, Any]] = []
        self._was_lost = ""

    def add(self, t: float, values: Mapping[str, float | None]) -> bool:
        """Take a frame that was measured at `t`. False if it is too late, or has no phasor."""
        if not (_is_number(t) and math.isfinite(t) and isinstance(values, Mapping)):
            raise InputError('a frame is a time in seconds, and values such as {"bus_7.vm": 0.98}.')
        measured, instants = self._measured(values), self._instants
        if not measured:
            return False
        self._drop_if_ahead_of(t)
        if instants and t < instants[-1].time - self._patience - _SAME_TIME:
            self._counts["too_late"] += 1
            self._warn(
                f"Frames that come over {self._patience:g} s behind the newest are not used. "
                "To wait longer, raise patience under [estimator]."
            )
            return False
        self._counts["used"] += 1
        self._counts["out_of_order"] += bool(instants and t < instants[-1].time - _SAME_TIME)
        place = bisect.bisect(instants, t - _SAME_TIME, key=lambda each: each.time)
        if place == len(instants) or instants[place].time > t + _SAME_TIME:
            instants.insert(place, _Instant(float(t)))
        instants[place].values |= measured
        for instant in instants[place:]:
            instant.bank = None
        return True

    def _drop_if_ahead_of(self, t: float) -> None:
        """One wrong time stamp must not make all later frames too late."""
        newest = self._instants[-1].time if self._instants else t
        is_stale = t < newest - self._patience - _LONGEST_GAP
        self._stale_since = min(self._stale_since, t) if is_stale else math.inf
        if t > self._stale_since + self._patience:
            self._warn(
                f"A frame was stamped {newest:g} s, but those after it went on from "
                f"{self._stale_since:g} s, so the estimator started afresh. Check the PMUs' clocks."
            )
            self._keep_findings(self._catch_up())
            self._instants.clear()

    def estimate(self, t: float | None = None) -> Estimate:
        """At the newest frame's time, or carried on by the model to a later `t`."""
        estimate = self._estimate(t)
        if estimate.lost and estimate.lost != self._was_lost:
            self._lost_spans.append({"from": estimate.t, "why": estimate.lost})
        if estimate.lost:
            self._lost_spans[-1]["to"] = estimate.t
        self._was_lost = estimate.lost
        return estimate

    def _estimate(self, t: float | None) -> Estimate:
        if not self._instants:
            blank = np.full(len(self.outputs), np.nan)
            return self._lost(t or 0.0, blank, "no frame has come", math.inf)
        newest = self._catch_up()
        t = newest.time if t is None else t
        if not (_is_number(t) and newest.time - _SAME_TIME <= t < math.inf):
            raise InputError(
                f"cannot estimate at {t!r} s, since there is a frame of {newest.time:g} s.\n"
                "Ask for that time or a later one."
            )
        assert newest.bank
        age = max(t - newest.time, 0.0)
        beliefs = [track.belief for track in newest.bank.tracks]
        lost = _why_lost(beliefs) if beliefs else "the model has no solution"
        if age > self._patience + _SAME_TIME:
            lost = f"no frame has come for over {self._patience:g} s"
        elif age > _SAME_TIME:
            beliefs = self._carried_on(beliefs, t - newest.origin)
        if not beliefs:
            return self._lost(
                t, np.full(len(self.outputs), np.nan), "the model has no solution", age
            )
        mean, variances = mixture(beliefs)
        if lost:
            return self._lost(t, mean, lost, age)
        likely = compress(beliefs, shares(beliefs) > _MOST_LOST)
        variances[self._coverage.unseen(likely, self._metered())] = np.inf
        return Estimate(t, mean, _DEVIATIONS_95 * np.sqrt(variances), "", age)

    def _metered(self) -> frozenset[int]:
        """The buses whose PMUs have been heard of lately."""
        phasors = {channel.phasor for instant in self._instants for channel in instant.values}
        return frozenset(self._channels.bus[list(phasors)].tolist())

    def _coverage_warnings(self) -> list[str]:
        bank = self._catch_up().bank if self._instants else None
        if not (bank and bank.tracks):
            return []
        remote = self._coverage.remote(bank.tracks[0].belief, self._metered())
        text = (
            f"No PMU is within two branches of {listing(remote)}. An event there may pass for "
            "another, with bounds that are too tight. Add PMUs."
        )
        return [text] if remote else []

    def summary(self) -> dict[str, Any]:
        findings = self._findings(self._catch_up()) if self._instants else []
        return {
            "version": 1,
            "frames": {name: self._counts[name] for name in ("used", "out_of_order", "too_late")},
            "findings": self._earlier_findings + findings,
            "lost": [dict(span) for span in self._lost_spans],
            "warnings": [*self._coverage_warnings(), *self._model.warnings.messages],
        }

    def _measured(self, values: Mapping[str, Any]) -> dict[Channel, float]:
        measured = {}
        for name, value in values.items():
            if (channel := self._channels.find(str(name))) is None or value is None:
                continue
            if not _is_number(value):
                raise InputError(f"{name} is {value!r:.40} in a frame. Give a number, or None.")
            if abs(value) < (1e12 if channel.is_angle else _LARGEST_VALUE / channel.scale):
                measured[channel] = float(value)
            elif value == value:
                self._warn(
                    f"A value of {name} is beyond any that can be measured, and is not used."
                )
        return measured

    def _catch_up(self) -> _Instant:
        """Filter from the earliest instant that has changed."""
        instants = self._instants
        for before, instant in zip([None, *instants], instants, strict=False):
            if instant.bank is None:
                self._filter_instant(before, instant)
        # The one before the oldest that may yet change is where filtering would begin again.
        while len(instants) > 1 and instants[1].time < instants[-1].time - self._patience - 1e-3:
            del instants[0]
        return instants[-1]

    def _filter_instant(self, before: _Instant | None, instant: _Instant) -> None:
        channels, bank = self._channels, before and before.bank
        goes_on = before and bank and bank.tracks and instant.time - before.time <= _LONGEST_GAP
        instant.origin = before.origin if before and goes_on else instant.time - _LEAD
        frame = Frame(instant.time - instant.origin, instant.values, channels)
        if not (bank and goes_on):
            belief = self._filter.start(frame.offset(self._model.start()[1]))
            if before:
                self._keep_findings(before)
                belief = replace(belief, lost_until=SETTLING_TIME)
            bank = Bank((Track(belief),))
        count = math.ceil((frame.time - bank.time) / _LONGEST_STEP)
        for time in np.linspace(bank.time, frame.time, count + 1)[1:-1].tolist():
            bank = bank.after(self._filter, channels, Frame(time, {}, channels))
        instant.bank = bank.after(self._filter, channels, frame)

    def _carried_on(self, beliefs: list[Belief], time: float) -> list[Belief]:
        frame, carried = Frame(time, {}, self._channels), []
        for belief, share in zip(beliefs, shares(beliefs), strict=True):
            with suppress(*FAILURES):
                carried += [self._filter.step(belief, frame)[0]] if share > 1e-3 else []
        return carried

    def _keep_findings(self, instant: _Instant) -> None:
        known = self._earlier_findings
        known += [each for each in self._findings(instant) if each not in known]

    def _findings(self, instant: _Instant) -> list[dict[str, Any]]:
        tracks = instant.bank.tracks if instant.bank else ()
        found = tracks[0].belief.findings if tracks else ()
        return [{"t": round(instant.origin + time, 3), **each._asdict()} for time, each in found]

    def _lost(self, t: float, values: Values, why: str, age: float) -> Estimate:
        return Estimate(t, values, np.full(len(values), np.inf), why, age)


def _why_lost(beliefs: list[Belief]) -> str:
    weights = shares(beliefs)
    if weights @ [each.point.time < each.lost_until for each in beliefs] > _MOST_LOST:
        return "something has happened that the estimator cannot explain"
    if weights @ [each.is_far_off for each in beliefs] > _MOST_LOST:
        return "the frames are further from the model than their noise allows"
    return ""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
