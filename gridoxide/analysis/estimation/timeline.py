"""The recent frames in order of time, and which of their stamps to believe."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gridoxide.analysis.estimation.bank import Bank
from gridoxide.analysis.estimation.phasors import Channel

SAME_TIME = 2e-4  # s between the stamps of one frame
LONGEST_GAP = 10.0  # s, after which the estimator starts afresh
_MOST_AHEAD = 5  # instants that one earlier frame can show to be wrongly stamped
_LEAST_LEAP = 0.5  # s; a shorter one is frames out of order, however small `patience` is


@dataclass
class Instant:
    time: float
    values: dict[Channel, float] = field(default_factory=dict)
    frames: int = 0  # that brought them
    bank: Bank | None = None  # once these values, and all before them, have been filtered
    origin: float = 0.0  # the time at which the model's own clock began
    turn: float = 0.0  # rad by which the grid's angles have moved on from the flat start
    earlier: tuple[dict[str, Any], ...] = ()  # the findings from before a fresh start

    @property
    def findings(self) -> tuple[dict[str, Any], ...]:
        found = self.bank.tracks[0].belief.findings if self.bank and self.bank.tracks else ()
        own = ({"t": round(self.origin + time, 3), **each._asdict()} for time, each in found)
        return *self.earlier, *own


class Timeline:
    def __init__(self, patience: float, warn: Callable[[str], None]):
        self.instants: list[Instant] = []
        self.past: Instant | None = None  # what is kept of those that a wrong clock has cost
        self.counts = dict.fromkeys(("used", "out_of_order", "too_late", "skipped"), 0)
        self._patience, self._warn = patience, warn
        self._leap = max(patience, _LEAST_LEAP) + SAME_TIME
        self._hole = 0.0, 0.0  # the last span that the stamps leapt over
        self._stale_since = math.inf  # the earliest of a run of frames far behind the newest

    @property
    def _newest(self) -> float:
        return self.instants[-1].time if self.instants else -math.inf

    def add(self, t: float, values: dict[Channel, float]) -> bool:
        """False if the frame is too late."""
        instants, newest = self.instants, self._newest
        if t < newest - self._patience - SAME_TIME:
            self.counts["too_late"] += 1
            self._warn(
                f"Frames that come over {self._patience:g} s behind the newest are not used. "
                "To wait longer, raise patience under [estimator]. If they are not late, check "
                "the PMUs' clocks."
            )
            return False
        if t > newest + self._leap:
            self._hole = newest, t
        self.counts["used"] += 1
        self.counts["out_of_order"] += bool(t < newest - SAME_TIME)
        place = bisect.bisect(instants, t - SAME_TIME, key=lambda each: each.time)
        if place == len(instants) or instants[place].time > t + SAME_TIME:
            instants.insert(place, Instant(float(t)))
        instants[place].values |= values
        instants[place].frames += 1
        for instant in instants[place:]:
            instant.bank = None
        return True

    def withdraw_ahead_of(self, t: float) -> bool:
        """Wrong stamps must not make all later frames too late. True if a frame at `t` shows
        some to be wrong."""
        return self._skip_few(t) or self._start_afresh(t)

    def _skip_few(self, t: float) -> bool:
        """The stamps leapt ahead, and have come straight back."""
        place = len(self.until(t))
        ahead = self.instants[place:]
        # With no frame before it, `t` may as well be the one that is wrong.
        if not 0 < len(ahead) <= (_MOST_AHEAD if place else 1) or ahead[0].time < t + self._leap:
            return False
        if not self.counts["skipped"]:
            self._warn(
                f"A frame was stamped {ahead[0].time:g} s, but the next went on from {t:g} s. It "
                "is skipped, as are any more like it. Check the PMUs' clocks."
            )
        count = sum(each.frames for each in ahead)
        self.counts["used"] -= count
        self.counts["skipped"] += count
        del self.instants[place:]
        return True

    def count_believed(self, times: Sequence[float]) -> int:
        """How many of a recording's times to use. No later frame can show the last few to be
        wrongly stamped, so they are skipped if they leap far ahead of the rest."""
        gaps = np.diff(times)
        for count in range(max(len(times) - _MOST_AHEAD, len(times) // 2 + 1), len(times)):
            if gaps[count - 1] > max(self._leap, _MOST_AHEAD * gaps[: count - 1].mean()):
                self._warn(
                    f"The stamps leap from {times[count - 1]:g} to {times[count]:g} s at the end "
                    "of the recording. What follows is too short to check, and is skipped. Check "
                    "the PMUs' clocks."
                )
                return count
        return len(times)

    def _start_afresh(self, t: float) -> bool:
        """The stamps stayed ahead for too long to undo, or the clock has been set back."""
        behind = self._newest - self._patience - SAME_TIME - t
        is_stale = behind > LONGEST_GAP or (behind > 0 and self._hole[0] < t < self._hole[1])
        self._stale_since = min(self._stale_since, t) if is_stale else math.inf
        if t <= self._stale_since + self._leap:
            return False
        self._warn(
            f"A frame was stamped {self._newest:g} s, but those after it went on from "
            f"{self._stale_since:g} s, so the estimator started afresh. Check the PMUs' clocks."
        )
        last = next((each for each in self.instants[::-1] if each.bank), self.past or Instant(t))
        since = self._hole[1] if self._hole[0] < t < self._hole[1] else math.inf
        findings = tuple(each for each in last.findings if each["t"] < since - self._leap)
        self.past, self._stale_since = Instant(t, turn=last.turn, earlier=findings), math.inf
        self.instants.clear()
        return True

    def until(self, t: float) -> list[Instant]:
        return self.instants[: bisect.bisect(self.instants, t + SAME_TIME, key=lambda e: e.time)]

    def phasors(self, instant: Instant) -> list[int]:
        """Those that were measured within `patience` before an instant."""
        since = instant.time - self._patience - SAME_TIME
        recent = (each for each in self.until(instant.time) if each.time >= since)
        return list({channel.phasor for each in recent for channel in each.values})

    def forget_old(self) -> None:
        """The one before the oldest that may yet change is where filtering would begin again."""
        instants = self.instants
        sure = instants[max(len(instants) - 1 - _MOST_AHEAD, 0)].time
        while instants[1:] and instants[1].bank and instants[1].time < sure - self._patience - 1e-3:
            del instants[0]
