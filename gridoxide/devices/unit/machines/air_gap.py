"""The machines in which the air-gap flux saturates every inductance but the leakage."""

from typing import NamedTuple

from gridoxide.devices.unit.machines.wound import WoundRotor
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language.maths import Expr, Pair, both, either, magnitude, where


class Axis(NamedTuple):
    """The two axes have the same equations, if the q axis's current is taken as −Iq."""

    name: str
    transient: str  # the names of its E' and E''
    subtransient: str
    x: Expr
    x1: Expr
    x2: Expr
    t1: Expr
    t2: Expr


class AirGapSaturated(WoundRotor):
    """An axis's `scale` is 1 plus its saturation factor, and divides its inductances."""

    tqo1: Expr
    xq1: Expr
    xd2: Expr
    xq2: Expr

    def saturation(self, flux: Expr, current: Expr) -> Expr:
        """The saturation factor, from the magnitudes of air-gap flux and stator current."""
        raise NotImplementedError

    @property
    def q_share(self) -> Expr:
        """How much of the d axis's saturation the q axis has."""
        return 1.0

    def subtransient_voltage(self, axis: Axis) -> Expr:
        raise NotImplementedError

    def damper(self, axis: Axis, current: Expr, scale: Expr) -> Expr:
        """Add the damper's equation, and return the current that the transient winding sees."""
        raise NotImplementedError

    def start_damper(self, axis: Axis, air_gap: Expr, current: Expr) -> None:
        """`current` is the stator's, divided by the scale."""
        raise NotImplementedError

    def field_current(self, unadjusted: Expr, i_d: Expr) -> Expr:
        return unadjusted

    def equations(self, wires: Unit) -> None:
        d, q = self._axes(wires)
        scale_d, scale_q = self._scales(self.variable("saturation"))
        eq2, ed2 = self.subtransient_voltage(d), self.subtransient_voltage(q)
        xd2, xq2 = self._saturated(d.x2, scale_d), self._saturated(q.x2, scale_q)
        i_d, i_q = self.salient_stator(wires, ed2, eq2, xd2, xq2)

        # The currents depend on saturation and it on them, so it is an unknown with no lag.
        flux = magnitude(ed2 + (xq2 - self.xl) * i_q, eq2 - (xd2 - self.xl) * i_d)
        factor = self.saturation(flux, magnitude(i_d, i_q))
        self.integrate("saturation", factor - self.variable("saturation"), 0.0)

        wires.ifd = self.define("ifd", self.field_current(self._winding(d, i_d, scale_d), i_d))
        self.integrate(d.transient, wires.efd - wires.ifd, d.t1)
        self.integrate(q.transient, -self._winding(q, -i_q, scale_q), q.t1)
        self.rotor(wires, self.h, self.shaft_torque(wires, self.d))
        self._start(wires, d, q)

    def steady_field(self, air_gap: Pair, current: Pair) -> Expr:
        """The field current in steady state, from the voltage behind Ra and Xl and the current."""
        factor, axis = self._steady(air_gap, current)
        cosine, sine = (part / magnitude(*axis) for part in axis)
        flux, i_d = air_gap[0] * cosine + air_gap[1] * sine, current[0] * sine - current[1] * cosine
        return self.field_current((1 + factor) * flux + (self.xd - self.xl) * i_d, i_d)

    def _axes(self, wires: Unit) -> tuple[Axis, Axis]:
        self.repair(
            either(self.tqo1 > 0, either(self.xq1 == 0, self.xq1 == self.xq)),
            "T'qo is zero, so X'q is taken as Xq",
        )
        xq1 = where(both(self.tqo1 > 0, self.xq1 > 0), self.xq1, self.xq)
        xq2 = where(self.xq2 > 0, self.xq2, self.xd2)
        self.check_reactances((self.xd, self.xd1, self.xd2), (self.xq, xq1, xq2))
        self.compare_with_source(wires, self.xd2)
        return (
            Axis("d", "eq1", "eq2", self.xd, self.xd1, self.xd2, self.tdo1, self.tdo2),
            Axis("q", "ed1", "ed2", self.xq, xq1, xq2, self.tqo1, self.tqo2),
        )

    def _scales(self, factor: Expr) -> tuple[Expr, Expr]:
        return 1 + factor, 1 + self.q_share * factor

    def _saturated(self, reactance: Expr, scale: Expr) -> Expr:
        return self.xl + (reactance - self.xl) / scale

    def _winding(self, axis: Axis, current: Expr, scale: Expr) -> Expr:
        """The current in the axis's transient winding."""
        reaction = (axis.x - axis.x1) * self.damper(axis, current, scale)
        return scale * self.variable(axis.transient) + reaction

    def _steady(self, air_gap: Pair, current: Pair) -> tuple[Expr, Pair]:
        """The saturation factor, and a phasor along the q axis."""
        factor = self.saturation(magnitude(*air_gap), magnitude(*current))
        mutual = (self.xq - self.xl) / self._scales(factor)[1]
        return factor, (air_gap[0] - mutual * current[1], air_gap[1] + mutual * current[0])

    def _start(self, wires: Unit, d: Axis, q: Axis) -> None:
        air_gap, current = self.start_behind(wires, self.xl), wires.start_current()
        factor, along = self._steady(air_gap, current)
        self.guess("saturation", factor)
        self.start_along(wires, *along)
        e_d, e_q = self.start_on_axes(wires, *air_gap)
        i_d, i_q = self.start_on_axes(wires, *current)
        scale_d, scale_q = self._scales(factor)
        for axis, voltage, scaled in ((d, e_q, i_d / scale_d), (q, e_d, -i_q / scale_q)):
            self.guess(axis.transient, voltage + (axis.x1 - self.xl) * scaled)
            self.start_damper(axis, voltage, scaled)
