"""The instants of the exchanges, counted in HELICS's whole nanoseconds."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count

PER_SECOND = 10**9
# Times this many nanoseconds apart count as one instant.
# A value sent at t reaches a federate that already holds t one nanosecond later, and each
# answer to it adds another.
SAME_INSTANT = 10
NEVER = 2**63


def nanoseconds(seconds: float) -> int:
    return round(seconds * PER_SECOND)


class Beat:
    """The instants at which something with one period is due, from 0 to the end."""

    def __init__(self, period: float, end: float):
        self._instants = exchanges(period, end)
        self.next = 0
        self.is_due = False

    def reach(self, instant: int) -> None:
        self.is_due = self.next <= instant + SAME_INSTANT
        while self.next <= instant + SAME_INSTANT:
            self.next = next(self._instants, NEVER)


class Timetable:
    """All the beats of a run, one for each period. `next` is the earliest instant to come."""

    def __init__(self, exchange: float, end: float):
        self._end, self.exchange = end, Beat(exchange, end)
        self._beats: dict[float | None, Beat] = {exchange: self.exchange}
        self.next = 0

    def beat(self, period: float | None) -> Beat:
        if period is None:
            return self.exchange
        return self._beats.setdefault(period, Beat(period, self._end))

    def reach(self, instant: int) -> None:
        self.next = NEVER
        for beat in self._beats.values():
            beat.reach(instant)
            self.next = min(self.next, beat.next)


def exchanges(exchange: float, end: float) -> Iterator[int]:
    """Every multiple of `exchange` after 0 and before `end`, and then `end`."""
    numerator, denominator = (Fraction(exchange) * PER_SECOND).as_integer_ratio()
    last = nanoseconds(end)
    for number in count(1):
        instant = (number * numerator + denominator // 2) // denominator
        if instant >= last - SAME_INSTANT:
            break
        yield instant
    yield last
