"""A port's power as the sum of several senders', each of which answers a voltage of its own.

The engine knows only the sum. So each share follows the engine's rules for a port here, in a
plainer form: it is held between answers, and an answer to a dip lasts only as long as the dip.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gridoxide_federate.inputs.feeds import Feed

# A voltage is sound, as opposed to in a dip, above this share of the starting one...
_SOUND_SHARE = 0.7
# ...unless it has fallen below this share of the last sound one, within this many seconds.
_DIP, _LONGEST_DIP = 0.9, 1.0
# An answer to a dip holds up to this multiple of its voltage, and then fades over this many pu.
_LEAVING, _BLEND = 1.05, 0.15
_MOST_ADMITTANCE = 25.0  # in a dip, as a multiple of the sender's power at 1 pu
_SLACK = 0.05  # the share of its power by which a load may differ and count as unchanged
_SILENT_PERIODS = 2.5  # after a dip, until a silent sender keeps its last power
_REGULAR = 0.01  # two intervals that differ by less than this share give a sender's period
_RISEN = 1.04  # a rise in voltage just short of where the engine would take silence for an answer


class Hold(NamedTuple):
    exponent: int
    knee: float  # below this share of the voltage answered, it is an admittance


HOLDS = {"power": Hold(0, 0.7), "current": Hold(1, 0.5), "admittance": Hold(2, 0.5)}


class _Answer(NamedTuple):
    power: float
    vm: float
    time: float

    def held(self, vm: float, hold: Hold) -> float:
        if self.vm == 0:  # a power given at a dead bus is meant for when it is energised
            return self._replace(vm=1.0).held(vm, hold)
        ratio = vm / self.vm
        return self.power * ratio * ratio * max(ratio, hold.knee) ** (hold.exponent - 2)


def _load_has_changed(answer: _Answer, sound: _Answer) -> bool:
    """True if no mix of constant impedance, current and power gives both answers."""
    ends, slack = (
        (sound.power, sound.held(answer.vm, HOLDS["admittance"])),
        _SLACK * abs(sound.power),
    )
    return not min(ends) - slack <= answer.power <= max(ends) + slack


@dataclass
class _Share:
    latest: _Answer
    sound: _Answer  # the last answer to a sound voltage
    interval: float = 0.0
    period: float = 0.0  # the sender's own, if it has shown one
    recovered_at: float = math.inf

    @property
    def is_in_dip(self) -> bool:
        return self.latest.vm < self.sound.vm

    def hear(self, answer: _Answer, start_vm: float) -> None:
        if interval := answer.time - self.latest.time:
            self.period = interval if abs(interval - self.interval) < _REGULAR * interval else 0.0
            self.interval = interval
        has_tripped = self.is_in_dip and answer.vm > 0 and answer.power == 0 != self.latest.power
        self.latest, self.recovered_at, sound = answer, math.inf, self.sound
        has_dipped = answer.vm < _DIP * sound.vm and answer.time < sound.time + _LONGEST_DIP
        if answer.vm >= _SOUND_SHARE * start_vm and (
            not has_dipped or _load_has_changed(answer, sound)
        ):
            self.sound = answer
        elif has_tripped:
            self.sound = sound._replace(power=0.0)

    def follow_silence(self, vm: float, now: float, period: float) -> None:
        """A sender that says nothing once a dip is over stands by its last power."""
        has_recovered = self.is_in_dip and vm > _LEAVING * self.latest.vm
        self.recovered_at = min(self.recovered_at, now) if has_recovered else math.inf
        if now >= self.recovered_at + _SILENT_PERIODS * max(period, self.period):
            self.latest = self.sound = self.latest._replace(vm=self.sound.vm)

    def at(self, vm: float, hold: Hold) -> float:
        latest, sound = self.latest, self.sound
        power = latest.held(vm, hold)
        if not self.is_in_dip:
            return power
        size = max(abs(latest.power), abs(sound.power))
        most = max(abs(latest.power), _MOST_ADMITTANCE * size * vm * vm)
        leaves_at = _LEAVING * latest.vm
        reaches_at = min(leaves_at + _BLEND, max(sound.vm, _LEAVING * leaves_at))
        along = min(max((vm - leaves_at) / (reaches_at - leaves_at), 0.0), 1.0)
        return (1 - along) * min(max(power, -most), most) + along * sound.held(vm, hold)


class Shares:
    """Each sender's share of a port's p, or of its q."""

    def __init__(self, hold: Hold, period: float, present_vm: Callable[[], float]):
        self._hold, self._period, self._present_vm = hold, period, present_vm
        self._start_vm = present_vm()
        self._shares: dict[Feed, _Share] = {}
        self.total = 0.0  # the sum of the powers as they were sent
        self._carried_to: float | None = None  # pu
        self._is_carried_in_dip = False

    @property
    def _is_in_dip(self) -> bool:
        return any(share.is_in_dip for share in self._shares.values())

    def power_of(self, feed: Feed) -> float | None:
        return self._shares[feed].latest.power if feed in self._shares else None

    def hear(self, feed: Feed, power: float, vm: float, now: float) -> None:
        answer = _Answer(power, vm, now)
        if feed not in self._shares:
            self._shares[feed] = _Share(answer, _Answer(power, self._start_vm, -math.inf))
        self._shares[feed].hear(answer, self._start_vm)
        self.total = math.fsum([share.latest.power for share in self._shares.values()])

    def follow_new_start(self) -> None:
        """Moves every answer to the new starting voltage, at which the power flow has drawn it."""
        self._start_vm = vm = self._present_vm()
        self._carried_to = None
        for share in self._shares.values():
            share.latest = share.sound = share.latest._replace(vm=vm)

    def as_one_answer(self, is_fresh: bool, now: float) -> tuple[float, float] | None:
        """The voltage and the power to give the port, or None if its hold still does for all.
        Answers to different voltages are carried to the present one."""
        shares = self._shares.values()
        # The engine would take a change from carried powers to sent ones for a stall or a trip.
        self._is_carried_in_dip = self._is_carried_in_dip and self._is_in_dip
        voltages = {share.latest.vm for share in shares}
        if is_fresh and len(voltages) == 1 and not self._is_carried_in_dip:
            self._carried_to = None
            return voltages.pop(), self.total
        if not is_fresh and self._carried_to is None:
            return None
        vm, is_in_dip = self._present_vm(), self._is_in_dip
        has_risen = vm > _RISEN * (self._carried_to or 0.0)
        if not (is_fresh or has_risen or is_in_dip):
            return None
        self._carried_to, self._is_carried_in_dip = vm, is_in_dip
        for share in shares:
            share.follow_silence(vm, now, self._period)
        return vm, math.fsum(share.at(vm, self._hold) for share in shares)
