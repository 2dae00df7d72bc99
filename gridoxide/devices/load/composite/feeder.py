"""The substation and the feeder of WECC's composite load."""

from collections.abc import Mapping
from typing import NamedTuple

import casadi

from gridoxide.devices.load.composite.behind_feeder import BehindFeeder
from gridoxide.devices.load.wiring import Load
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, absolute, both, clamp, maximum, ratio, sqrt, where
from gridoxide.language.phasor import Phasor

LOWEST_START = 0.95  # pu, at the feeder's far end
_USUAL_LOADING = 0.8
_MOST_DROP = 0.35  # pu, over the transformer or the feeder; five times the usual
# The tap's timer counts in this many seconds, so that it does not hold back adaptive steps.
_TIMER_UNIT = 10.0
_SHORTEST_WAIT, _ROUND_OFF = 0.01, 1e-9


class Sized(NamedTuple):
    """The feeder as the start has sized it, on the system base."""

    base: Expr
    tap: Expr
    impedance: Phasor
    far_voltage: Phasor  # close to the starting one
    far_power: Expr


class Feeder(BehindFeeder):
    mva = Parameter("base; if negative, MW over base; 0 for -0.8", "MVA", typical=-0.8)
    bss = Parameter("susceptance at the substation", typical=0)
    rfdr = Parameter("the feeder's resistance", at_least=0, typical=0.04)
    xfdr = Parameter("the feeder's reactance", at_least=0, typical=0.04)
    fb = Parameter("share of the feeder's compensation at the substation", "", typical=0)
    xxf = Parameter("the transformer's reactance; 0 for no transformer", at_least=0, typical=0.08)
    tfixhs = Parameter("the transformer's fixed tap on the high side", at_least=0, typical=1)
    tfixls = Parameter("the transformer's fixed tap on the low side", at_least=0, typical=1)
    ltc = Parameter(
        "1: the tap moves; -1: only the start sets it", "", one_of=(-1, 0, 1), typical=-1
    )
    tmin = Parameter("lowest tap", typical=0.9)
    tmax = Parameter("highest tap", typical=1.1)
    step = Parameter("the tap's step", at_least=0, typical=0.00625)
    vmin = Parameter("lower edge of the low side's band", typical=1.0)
    vmax = Parameter("upper edge of the low side's band", typical=1.02)
    td = Parameter("delay before the first step", "s", at_least=0, typical=30)
    tc = Parameter("time between later steps", "s", at_least=0, typical=5)
    rcmp = Parameter("resistance of the line-drop compensation", typical=0)
    xcmp = Parameter("reactance of the tap's compensation", typical=0)

    def size(self, wires: Load, gross_power: Expr) -> Sized:
        has_tap = both(self.xxf > 0, self.ltc != 0)
        is_sound = both(both(self.tmin > 0, self.tmin <= self.tmax), self.vmin < self.vmax)
        self.require(has_tap <= is_sound, "give 0 < TMIN ≤ TMAX and VMIN < VMAX, or LTC = 0")
        self.expect(
            both(has_tap, self.ltc == 1) <= (self.vmax - self.vmin >= self.step),
            "the band from VMIN to VMAX is narrower than STEP, so the tap will hunt",
        )
        loading = where(self.mva == 0, _USUAL_LOADING, absolute(self.mva))
        base = where(self.mva > 0, self.mva / wires.system_mva, gross_power / loading)
        current = Phasor(wires.start_p, -wires.start_q) * (1 / wires.start_vm)
        high = Phasor(wires.start_vm) - current.times_j(self._reactance / base)
        wanted = self._centred_turns(high, current, base) / self._fixed_ratio
        steps = casadi.floor(ratio(wanted - 1, self.step) + 0.5)
        tap = clamp(where(self.step > 0, 1 + steps * self.step, wanted), self.tmin, self.tmax)
        tap = where(has_tap, tap, 1.0)
        low = high * (tap * self._fixed_ratio)
        current = current * (1 / (tap * self._fixed_ratio)) - low.times_j(self.bss * base)
        impedance = Phasor(self.rfdr, self.xfdr) * (1 / base)
        share = _share_that_keeps(low, current * impedance)
        far = low - current * impedance * share
        self.expect_at_start(
            "_is_whole", share >= 1, "the feeder is cut short, to start its far end at 0.95 pu"
        )
        # As constants, so that a field which is tuned in a run sizes nothing anew.
        impedance *= self.starting("feeder_share", share)
        return Sized(base, self.starting("_tap", tap), impedance, far, far.dot(current))

    def _centred_turns(self, high: Phasor, current: Phasor, base: Expr) -> Expr:
        """The ratio n at which |n·high − drop/n|, the compensated voltage, is mid-band."""
        drop = current * Phasor(self.rcmp, self.xcmp) * (1 / base)
        half = high.dot(drop) + (self.vmin + self.vmax) ** 2 / 8
        root = sqrt(maximum(half * half - high.dot(high) * drop.dot(drop), 0.0))
        return sqrt(maximum(half + root, 0.0)) / high.size

    @staticmethod
    def is_overloaded(fields: Mapping[str, float], power: complex) -> bool:
        """Whether the start could find only a false solution, far from 1 pu."""
        base = (
            fields["mva"] if fields["mva"] > 0 else power.real / (-fields["mva"] or _USUAL_LOADING)
        )
        return max(fields["xxf"] * abs(power), fields["rfdr"] * power.real) > _MOST_DROP * base

    def feed(self, wires: Load, sized: Sized, supply: Phasor, load: Phasor) -> None:
        """`load` is the current of all the parts."""
        far, compensation = self.inner_voltage, self.constant("b_feeder")
        current = load + far.times_j((1 - self.fb) * compensation)
        low = far + current * sized.impedance
        current += low.times_j(self.bss * sized.base + self.fb * compensation)
        self.define("low_side_vm", low.size)
        tap = sized.tap
        if self.holds(both(both(self.ltc == 1, self.xxf > 0), self.step > 0)):
            drop = current * Phasor(self.rcmp, self.xcmp) * (1 / sized.base)
            tap = self._moving_tap(wires, tap, (low - drop).size)
        turns = self.define("tap", tap) * self._fixed_ratio
        current *= turns
        high = supply - current.times_j(self._reactance / sized.base)
        self.connect(wires, current, high * turns - low, sized.far_voltage)

    @property
    def _high_tap(self) -> Expr:
        return where(self.tfixhs > 0, self.tfixhs, 1.0)

    @property
    def _fixed_ratio(self) -> Expr:
        return where(self.xxf > 0, where(self.tfixls > 0, self.tfixls, 1.0) / self._high_tap, 1.0)

    @property
    def _reactance(self) -> Expr:
        return self.xxf * self._high_tap**2

    def _moving_tap(self, wires: Load, first: Expr, vm: Expr) -> Expr:
        steps, timer = self.variable("_steps"), self.variable("_wait")
        tap = first + steps * self.step
        rises = both(vm < self.vmin, tap + self.step <= self.tmax + _ROUND_OFF)
        falls = both(vm > self.vmax, tap - self.step >= self.tmin - _ROUND_OFF)
        direction = wires.online * (rises - falls)
        wait = where(timer < 0, self.td, timer * _TIMER_UNIT - self.elapsed)
        is_due = wait <= _ROUND_OFF
        wait = where(is_due, maximum(self.tc, _SHORTEST_WAIT), wait)
        self.remember("_wait", where(direction, wait / _TIMER_UNIT, -1.0), start=-1.0)
        self.remember("_steps", steps + direction * is_due)
        return tap


def _share_that_keeps(voltage: Phasor, drop: Phasor) -> Expr:
    """The largest share of `drop`, up to all, that leaves `voltage` at the lowest start."""
    along, room = voltage.dot(drop), voltage.dot(voltage) - LOWEST_START**2
    root = sqrt(maximum(along * along - drop.dot(drop) * room, 0.0))
    share = where(along + root > 0, clamp(room / (along + root), 0.0, 1.0), 1.0)
    return where((voltage - drop).size >= LOWEST_START, 1.0, share)
