"""An induction motor in place of a whole load, given by its equivalent circuit."""

import math
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from gridoxide.devices.load.motors.rotor import most_power, opposing, turning_speed
from gridoxide.devices.load.wiring import NO_DEMAND, Load, LoadModel
from gridoxide.devices.saturation import quadratic_saturation
from gridoxide.language import Parameter
from gridoxide.language.maths import (
    Expr,
    Pair,
    clamp,
    cos,
    either,
    magnitude,
    maximum,
    sin,
    sqrt,
    where,
)
from gridoxide.network.grid import Phasors, Reals

# The rotor's voltages are kept in a frame that follows the bus's angle, in which they stand still
# at any steady frequency. This is its lag, in s; no result depends on it.
_FRAME_LAG = 0.1

_LEAST_LOADING = 0.1  # MW over MVA base
_LEAST_FLUX = 0.01


class _Rotor(NamedTuple):
    """The circuit as cages in parallel behind the leakage `xl`."""

    xl: Expr
    transient: Expr  # reactances, as the stator sees them
    subtransient: Expr
    slow_time: Expr  # s
    fast_time: Expr
    slow_resistance: Expr


def _parallel(first: Expr, second: Expr) -> Expr:
    return first * second / (first + second)


def _circuit(fields: Mapping[str, float], slip: Reals) -> Phasors:
    ra, xa, xm, r1, x1, r2, x2 = (
        fields[name] for name in ("ra", "xa", "xm", "r1", "x1", "r2", "x2")
    )
    rotor, second = r1 / slip + 1j * x1, r2 / slip + 1j * x2
    if r2:
        shared = 0 if fields["it"] == 1 else 1j * x1
        rotor = shared + _parallel(rotor - shared, second)
    return np.asarray(ra + 1j * xa + _parallel(rotor, 1j * xm))


class InductionMotor(LoadModel):
    it = Parameter("type of the equivalent circuit", unit="", one_of=(1, 2), typical=1)
    ra = Parameter("stator resistance", at_least=0, typical=0.013)
    xa = Parameter("stator leakage reactance", at_least=0, typical=0.067)
    xm = Parameter("magnetising reactance", above=0, typical=3.8)
    r1 = Parameter("first cage's resistance", above=0, typical=0.009)
    x1 = Parameter("first cage's reactance", above=0, typical=0.17)
    r2 = Parameter("second cage's resistance", at_least=0, typical=0)
    x2 = Parameter("second cage's reactance", at_least=0, typical=0)
    e1 = Parameter("voltage of the first saturation point", typical=1)
    se1 = Parameter("saturation factor at E1", typical=0)
    e2 = Parameter("voltage of the second saturation point", typical=1.2)
    se2 = Parameter("saturation factor at E2", typical=0)
    mbase = Parameter(
        "the motor's base; 0 for PMULT times the load's MW", "MVA", at_least=0, typical=0
    )
    pmult = Parameter(
        "base over starting active power, if MBASE is 0", unit="", at_least=0, typical=1.25
    )
    h = Parameter("inertia constant", unit="s", above=0, typical=1.5)
    vi = Parameter("voltage below which the relay picks up; 0 for no relay", at_least=0, typical=0)
    ti = Parameter("the relay's delay", unit="cycles", at_least=0, typical=0)
    tb = Parameter("the breaker's time", unit="cycles", at_least=0, typical=0)

    def load_curve(self, speed: Expr) -> Expr:
        """The load's torque at a speed above zero, over the constant `torque`."""
        raise NotImplementedError

    @property
    def torque_from_rest(self) -> Expr:
        """That constant, for a motor that starts disconnected."""
        raise NotImplementedError

    @classmethod
    def objection(cls, fields: Mapping[str, float], power: complex, vm: float) -> str:
        if power.real <= 0:
            return NO_DEMAND
        base = fields["mbase"] or fields["pmult"] * power.real
        if base and power.real >= base * vm**2 * most_power(
            partial(_circuit, fields), fields["ra"]
        ):
            return "the motor cannot carry it. Raise MBASE, or PMULT"
        return "it starts below VI. Lower that" if vm < fields["vi"] else ""

    def equations(self, wires: Load) -> None:
        self.require(either(self.mbase > 0, self.pmult > 0), "MBASE and PMULT are 0. Give one")
        self.require(
            (self.r2 > 0) == (self.x2 > 0), "only one of R2 and X2 is 0. Give both, or none"
        )
        rating = where(self.mbase > 0, self.mbase / wires.system_mva, self.pmult * wires.start_p)
        rotor, speed = self._rotor(wires.base_speed), self.variable("speed")

        frame, (real, imaginary) = self.variable("_frame"), wires.bus_voltage
        cosine, sine = cos(frame), sin(frame)
        voltage = real * cosine + imaginary * sine, imaginary * cosine - real * sine
        turning = voltage[1] * (1 / _FRAME_LAG)
        self.angle("_frame", turning)
        self.guess("_frame", wires.start_angle)

        slip = self.define("slip", 1 - speed)
        inner, (i_d, i_q) = self._windings(wires, rotor, voltage, wires.base_speed * slip + turning)
        electrical = self.define("te", inner[0] * i_d + inner[1] * i_q)
        torque = self.constant(
            "torque", where(wires.starts_online, electrical, self.torque_from_rest)
        )
        shape = self.load_curve(turning_speed(speed)) * opposing(speed)
        self.integrate("speed", electrical - self.define("tl", torque * shape), 2 * self.h)

        b = wires.online * self.constant("b_start")
        self.expect_at_start(
            "_is_loaded",
            wires.start_p >= _LEAST_LOADING * rating,
            "MBASE is over ten times the load, so a large capacitor makes up its reactive power",
        )
        wires.i_real = rating * (i_d * cosine - i_q * sine) - b * imaginary
        wires.i_imaginary = rating * (i_d * sine + i_q * cosine) + b * real
        wires.terminal.acts_as = "source"
        self._start(wires, rotor, wires.start_p / rating)
        self._relay(wires)

    def _rotor(self, base_speed: Expr) -> _Rotor:
        if self.holds(self.r2 == 0):
            reactance, time = self.xa + _parallel(self.xm, self.x1), (self.x1 + self.xm) / self.r1
            return _Rotor(self.xa, reactance, reactance, time / base_speed, 0.0, self.r1)
        if self.holds(self.it == 1):
            xl, xm, slow, fast = self.xa, self.xm, (self.r1, self.x1), (self.r2, self.x2)
        else:
            # Referring the rotor through this ratio moves the shared X1 to the stator's side.
            ratio = self.xm / (self.xm + self.x1)
            xl, xm = self.xa + ratio * self.x1, ratio * self.xm
            slow, fast = (ratio**2 * self.r2, ratio**2 * self.x2), (ratio**2 * self.r1, 0.0)
        behind = _parallel(xm, slow[1])
        times = (slow[1] + xm) / (slow[0] * base_speed), (fast[1] + behind) / (fast[0] * base_speed)
        resistance = _parallel(slow[0], fast[0])
        return _Rotor(xl, xl + behind, xl + _parallel(behind, fast[1]), *times, resistance)

    def _windings(
        self, wires: Load, rotor: _Rotor, voltage: Pair, speed: Expr
    ) -> tuple[Pair, Pair]:
        """The subtransient voltage and the current. The frame gains `speed` rad/s on the rotor."""
        slow = inner = self.variable("ed1"), self.variable("eq1")
        has_two, span = self.holds(self.r2 != 0), rotor.transient - rotor.xl
        share = (rotor.transient - rotor.subtransient) / span
        if has_two:
            fast = self.variable("ed_k"), self.variable("eq_k")
            inner = slow[0] + share * (fast[0] - slow[0]), slow[1] + share * (fast[1] - slow[1])
        square = self.ra**2 + rotor.subtransient**2
        g, b = wires.online * (self.ra / square), wires.online * (rotor.subtransient / square)
        drop = voltage[0] - inner[0], voltage[1] - inner[1]
        i_d, i_q = g * drop[0] + b * drop[1], g * drop[1] - b * drop[0]
        self.define("current", magnitude(i_d, i_q))
        drive = -i_q, i_d
        if has_two:
            gap = slow[0] - fast[0] - span * i_q, slow[1] - fast[1] + span * i_d
            self._winding(("ed_k", "eq_k"), gap, rotor.fast_time, speed)
            drive = drive[0] - share / span * gap[0], drive[1] - share / span * gap[1]
        reaction, factor = self.xa + self.xm - rotor.transient, self._saturation(inner)
        pull = (
            reaction * drive[0] - slow[0] + factor * inner[1],
            reaction * drive[1] - slow[1] - factor * inner[0],
        )
        self._winding(("ed1", "eq1"), pull, rotor.slow_time, speed)
        return inner, (i_d, i_q)

    def _winding(self, names: tuple[str, str], pull: Pair, time: Expr, speed: Expr) -> None:
        d, q = map(self.variable, names)
        self.integrate(names[0], pull[0] + time * speed * q, time)
        self.integrate(names[1], pull[1] - time * speed * d, time)

    def _saturation(self, inner: Pair) -> Expr:
        if self.always(self.se1 * self.se2 == 0):
            return 0.0
        size = maximum(magnitude(*inner), _LEAST_FLUX)
        excess = quadratic_saturation(self, size, (self.e1, self.se1), (self.e2, self.se2))
        return excess / (size * size)

    def _start(self, wires: Load, rotor: _Rotor, power: Expr) -> None:
        """A guess on the near side of the torque's peak keeps the search from a stalled motor."""
        runs, vm = wires.starts_online, wires.start_vm
        sine = clamp(power * rotor.transient / (vm * vm), -0.5, 0.5)
        wires.guess("online", runs)
        self.guess("speed", runs * (1 - rotor.slow_resistance * power / (vm * vm)))
        for d, q in [("ed1", "eq1"), ("ed_k", "eq_k")]:
            self.guess(d, runs * 0.9 * vm * sqrt(1 - sine * sine))
            self.guess(q, -runs * 0.9 * vm * sine)
        self.initially((1 - runs) * (self.variable("torque") - self.torque_from_rest))
        self.initially((1 - runs) * self.variable("b_start"))

    def _relay(self, wires: Load) -> None:
        if self.holds(self.vi > 0):
            cycle = math.tau / wires.base_speed
            self.when(
                "low_voltage",
                where(wires.online, self.vi - wires.vt, -1.0),
                {"type": "set", "target": "{element}.online", "value": False},
                delay=self.ti * cycle,
                breaker=self.tb * cycle,
            )
