"""WECC's DER_A, many small inverters as one: the record and equations, for a unit or a load."""

import math
from collections.abc import Callable

from gridoxide.devices.unit.inverters.controls import IDLE_POWER, LOWEST_DIVISOR, ControlBlocks
from gridoxide.devices.unit.inverters.following import along, directions
from gridoxide.devices.unit.inverters.terminal import surge_conductance
from gridoxide.language import Parameter
from gridoxide.language.blocks import SHORT_LAG, UNLIMITED
from gridoxide.language.maths import (
    Expr,
    Pair,
    absolute,
    atan2,
    both,
    either,
    magnitude,
    maximum,
    negated,
    ramp,
    where,
)

Orders = Callable[[str], Expr]
"""Gives the set-point `pref`, `qref` or `vref`, on the model's base. The start chooses it."""


def _flag(description: str, typical: int) -> Parameter:
    return Parameter(description, unit="", one_of=(0, 1), typical=typical)


def _time(description: str, typical: float) -> Parameter:
    return Parameter(description, unit="s", at_least=0, typical=typical)


class DerA(ControlBlocks):
    """The whole record, in order. Loads use it too, so it names no kind of element."""

    pfflag = _flag("1 to hold the power factor, 0 to hold reactive power", 1)
    freqflag = _flag("1 for frequency control", 1)
    pqflag = _flag("1 if active current comes first, 0 if reactive", 0)
    genflag = _flag("1 for a generator, 0 for storage, which may absorb power", 1)
    vtripflag = _flag("1 for tripping on voltage", 1)
    ftripflag = _flag("1 for tripping on frequency", 1)
    trv = _time("voltage filter time constant", 0.02)
    trf = _time("frequency filter time constant", 0.02)
    dbd1 = Parameter("lower edge of the voltage error's dead band", typical=-99)
    dbd2 = Parameter("upper edge of the voltage error's dead band", typical=99)
    kqv = Parameter("reactive current for each pu outside the dead band", at_least=0, typical=0)
    vref0 = Parameter("voltage reference; 0 for the starting voltage", typical=0)
    tp = _time("power filter time constant", 0.02)
    tiq = _time("reactive order's time constant", 0.02)
    ddn = Parameter("power given up for each pu of high frequency", typical=20)
    dup = Parameter("power added for each pu of low frequency", typical=0)
    fdbd1 = Parameter("lower edge of the frequency error's dead band", typical=-0.0006)
    fdbd2 = Parameter("upper edge of the frequency error's dead band", typical=0.0006)
    femax = Parameter("highest power error", at_least=0, typical=99)
    femin = Parameter("lowest power error", typical=-99)
    pmax = Parameter("highest power order", typical=1)
    pmin = Parameter("lowest power order", typical=0)
    dpmax = Parameter("fastest rise of the power order", unit="pu/s", at_least=0, typical=99)
    dpmin = Parameter("fastest fall of the power order; negative", unit="pu/s", typical=-99)
    tpord = _time("power order's time constant", 0.02)
    kpg = Parameter("power regulator's proportional gain", at_least=0, typical=0.1)
    kig = Parameter("power regulator's integral gain", unit="1/s", at_least=0, typical=10)
    imax = Parameter("highest current", above=0, typical=1.2)
    vl0 = Parameter("low voltage at which all have stopped", typical=0.44)
    vl1 = Parameter("low voltage at which the first stop", typical=0.49)
    vh0 = Parameter("high voltage at which all have stopped", typical=1.2)
    vh1 = Parameter("high voltage at which the first stop", typical=1.15)
    tvl0 = _time("time below VL0 that trips all", 0.16)
    tvl1 = _time("time below VL1 that trips those that have stopped", 0.16)
    tvh0 = _time("time above VH0 that trips all", 0.16)
    tvh1 = _time("time above VH1 that trips those that have stopped", 0.16)
    vrfrac = Parameter("share of those partly tripped that return", "", at_least=0, typical=0.7)
    fl = Parameter("low frequency that trips all", unit="Hz", typical=47.5)
    fh = Parameter("high frequency that trips all", unit="Hz", typical=62)
    tfl = _time("time below FL that trips", 0.16)
    tfh = _time("time above FH that trips", 0.16)
    tg = _time("current time constant", 0.02)
    rrpwr = Parameter("fastest growth of active current", unit="pu/s", at_least=0, typical=2)
    tv = _time("time constant of the share that voltage leaves running", 0.02)
    vpr = Parameter("voltage below which frequency does not trip", typical=0.8)
    iqh1 = Parameter("highest reactive current that KQV adds", typical=1)
    iql1 = Parameter("lowest reactive current that KQV adds", typical=-1)

    def der_current(
        self,
        voltage: Pair,
        base_speed: Expr,
        start_p: Expr,
        start_q: Expr,
        *,
        online: Expr = 1.0,
        orders: Orders | None = None,
    ) -> Pair:
        """The current that it generates, on its own base. The starting powers may be constants
        that the start chooses. With no `orders`, the set-points keep their starting values.
        """
        vt = magnitude(*voltage)
        filtered = self.lag("v_filtered", vt, self.trv)
        if self.holds(either(self.freqflag, self.ftripflag)):
            self.lag("slip", self.frequency_of("_bus_slip", voltage, base_speed), self.trf)
        divisor = maximum(filtered, LOWEST_DIVISOR)
        power, measured = self._power_order(start_p, orders)
        reactive = self._order("qref", start_q, orders)
        # With no active power at the start there is no power factor, and it holds its Q.
        if self.holds(self.pfflag):
            reactive *= where(absolute(start_p) < IDLE_POWER, 1.0, measured / start_p)
        reactive = self.lag("iq_order", reactive / divisor, self.tiq)
        reactive += self._voltage_support(vt, filtered, orders)

        ipmax, iqmax = self.current_limits(self.pqflag, self.imax, (self.imax, self.imax))
        ip = self.clip("ip_command", power / divisor, (self.genflag - 1) * ipmax, ipmax)
        iq = self.clip("iq_command", reactive, -iqmax, iqmax)
        share = self._voltage_share(vt, filtered) * self._frequency_share(filtered, base_speed)
        # While it is disconnected the currents run down, so that it reconnects along its ramp.
        share = online * self.define("running", share, unit="1")
        ip, iq = self._currents(share * ip, share * iq)

        followed, tracked = directions(self, voltage, vt, atan2(voltage[1], voltage[0]))
        surge = surge_conductance(vt, 1.0)
        # With no ease, the current does not depend on the voltage.
        real, imaginary = (
            online * (held + self.ease * (own - surge * part - held))
            for own, held, part in zip(
                along(followed, ip, iq), along(tracked, ip, iq), voltage, strict=True
            )
        )
        return real, imaginary

    def _order(self, name: str, start: Expr, orders: Orders | None) -> Expr:
        if orders is None:
            return start
        order = orders(name)
        self.initially(order - start)
        return order

    def _power_order(self, start_p: Expr, orders: Orders | None) -> tuple[Expr, Expr]:
        """And its filtered value, which the specification feeds back in place of the output."""
        self.require(self.pmax >= self.pmin, "PMAX is below PMIN. Exchange them")
        limits, order = (self.pmin, self.pmax), self._order("pref", start_p, orders)
        if self.holds(self.freqflag):
            order = self._regulated_power(order, start_p)
        elif orders is None:
            order = self.clip("p_order", order, *limits)
            return order, order
        ramped = self.servo("p_ramped", order, SHORT_LAG, (self.dpmin, self.dpmax))
        order = self.lag("p_order", ramped, self.tpord, limits)
        measured = self.lag("p_filtered", order, self.tp)
        for name in ("p_ramped", "p_order", "p_filtered"):
            self.guess(name, start_p)
        return order, measured

    def _regulated_power(self, order: Expr, start_p: Expr) -> Expr:
        self.expect(both(self.ddn >= 0, self.dup >= 0), "DDN and DUP are taken as positive")
        low = self.dead_band(-self.variable("slip"), self.fdbd1, self.fdbd2)
        droop = where(low > 0, absolute(self.dup), absolute(self.ddn)) * low
        error = order + droop - self.variable("p_filtered")
        error, limits = self.clip("p_error", error, self.femin, self.femax), (self.pmin, self.pmax)
        integral = self.integrate("p_integral", self.kig * error, limits=limits)
        self.guess("p_integral", start_p)
        self.initially(integral - start_p)
        return self.clip("p_regulated", self.kpg * error + integral, *limits)

    def _voltage_support(self, vt: Expr, filtered: Expr, orders: Orders | None) -> Expr:
        if not self.holds(self.kqv > 0):
            return 0.0
        self.require(self.iqh1 >= self.iql1, "IQH1 is below IQL1. Exchange them")
        start = self.starting("_v_start", vt)
        given = where(self.vref0 > 0, self.vref0, start)
        fits = self.holds_at_start(
            "_vref_fits",
            self.dead_band(given - start, self.dbd1, self.dbd2) == 0,
            "the start lies outside the dead band about VREF0, so the starting voltage replaces it",
        )
        error = self._order("vref", where(fits, given, start), orders) - filtered
        support = self.kqv * self.dead_band(error, self.dbd1, self.dbd2)
        return self.clip("iq_support", support, self.iql1, self.iqh1)

    def _currents(self, active: Expr, reactive: Expr) -> tuple[Expr, Expr]:
        self.repair(self.rrpwr > 0, "RRPWR is 0, and is taken as no limit")
        time = self.nonzero_lag("TG", self.tg)
        growth = where(self.rrpwr > 0, self.rrpwr, UNLIMITED)
        ip = self.integrate("ip", self.growth_rate("ip", active, time, growth))
        self.guess("ip", active)
        return ip, self.lag("iq", reactive, time)

    def _voltage_share(self, vt: Expr, filtered: Expr) -> Expr:
        if not self.holds(self.vtripflag):
            return 1.0
        self.require(self.vrfrac <= 1, "VRFRAC is a share, but is above 1. Make it 1 or less")
        low_fits = self.holds_at_start(
            "_low_fits",
            both(self.vl0 <= self.vl1, self.vl1 < vt),
            "nothing trips on low voltage, which needs VL0 ≤ VL1 < the starting voltage",
        )
        high_fits = self.holds_at_start(
            "_high_fits",
            both(self.vh0 >= self.vh1, self.vh1 > vt),
            "nothing trips on high voltage, which needs VH0 ≥ VH1 > the starting voltage",
        )
        low = self._side("low", low_fits, self.vl1 - filtered, self.vl1 - self.vl0)
        high = self._side("high", high_fits, filtered - self.vh1, self.vh0 - self.vh1)
        return self.lag("v_share", low * high, self.tv)

    def _side(self, name: str, fits: Expr, depth: Expr, span: Expr) -> Expr:
        """The share that runs at `depth` beyond the first threshold. The second is at `span`."""
        all_time, part_time = (self.tvl0, self.tvl1) if name == "low" else (self.tvh0, self.tvh1)
        stopped, beyond = fits * ramp(depth, 0.0, span), both(fits, depth > 0)
        has_lasted = self.timed_latch(f"_{name}_part", beyond, part_time, negated(beyond))
        deepest = self.variable(f"_{name}_deepest")
        self.remember(f"_{name}_deepest", maximum(deepest, has_lasted * stopped))
        all_tripped = self.timed_latch(f"{name}_v_trip", both(fits, depth > span), all_time)
        staying_off = (1 - self.vrfrac) * maximum(deepest - stopped, 0.0)
        return (1 - all_tripped) * (1 - stopped - staying_off)

    def _frequency_share(self, filtered: Expr, base_speed: Expr) -> Expr:
        if not self.holds(self.ftripflag):
            return 1.0
        nominal = base_speed / math.tau
        excess, share = nominal * self.variable("slip"), 1.0
        for name, field, room, time, sign in (
            ("low", "FL is not below", nominal - self.fl, self.tfl, -1),
            ("high", "FH is not above", self.fh - nominal, self.tfh, 1),
        ):
            self.repair(room > 0, f"{field} nominal frequency, in Hz, so it trips nothing")
            beyond = both(both(room > 0, filtered > self.vpr), sign * excess > room)
            share *= 1 - self.timed_latch(f"{name}_f_trip", beyond, time)
        return share
