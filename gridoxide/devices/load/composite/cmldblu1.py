from collections.abc import Mapping

from gridoxide.devices.load.composite.feeder import LOWEST_START, Feeder
from gridoxide.devices.load.composite.three_phase import ProtectedMotor
from gridoxide.devices.load.motors.compressor import Compressor
from gridoxide.devices.load.static import power_law, regulated
from gridoxide.devices.load.wiring import NO_DEMAND, Load
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, both, maximum, minimum, ramp, ratio, sqrt, where
from gridoxide.language.model import Part
from gridoxide.language.phasor import Phasor

# Electronic load that is still on below this voltage is an impedance.
_LEAST_REGULATED = 0.3
_USUAL_START = 0.7, 1.3
# Shares that were rounded may sum to this much more than 1.
_ROUNDING = 1e-6


def _reactive_share(power_factor: Expr) -> Expr:
    """Q over P. A negative power factor is leading, and 0 stands for 1."""
    return ratio(sqrt(maximum(1 - power_factor**2, 0.0)), power_factor)


class CMLDBLU1(Feeder):
    """WECC's composite load: a transformer, a feeder, four motors, electronic and static load.

    **The start.** With LTC = ±1 the tap puts the low side, less the drop in RCMP and XCMP, in the
    middle of its band, to the nearest step. The feeder's impedance is cut to `feeder_share`, with a
    warning, where its far end would start below about 0.95 pu. The power that arrives there is
    divided by the shares, which are scaled down if they sum to over 1; the rest is static. The
    susceptance `b_feeder`, on the system base, makes up the power flow's reactive power. With LTC =
    1 the tap then moves a step after TD outside its band, and another every TC. A load stays static
    if its base is so small that XXF or RFDR would drop 0.35 pu.

    **Motors A, B and C** have two rotor fluxes and a load torque of speed^ETRQ. Each trips two
    shares on under-voltage and reconnects them, and a share that reconnects joins the rest at its
    speed. **Motor D** is [ACMTBLU1](acmtblu1.md).

    **Electronic load** has constant power. It drops out between VD1 and VD2, and all of it returns.
    **Static load** is P1C·v^P1E + P2C·v^P2E + (1 − P1C − P2C), times 1 + PFRQ·Δf, and likewise for
    Q. Here v is the voltage over its starting value, and the terms fade as in [IEELBL](ieelbl.md).
    Δf is that of the load's own bus in the network.

    Each part's power is an output, such as `a_p`. Trips and taps are timed to the step, and are not
    listed as relay actions. Shedding scales the whole load, with its transformer and feeder. While
    the load is switched off its motors run down, but nothing trips or stalls. In a Thévenin
    impedance it counts as a static load. The typical motors are those of a public record for the
    IEEE 300-bus system; the typical shares are for a summer day, and stand for no real place.
    """

    validation = (
        "The same transformer, feeder and parts written as buses and loads of a network file, "
        "through a fault; and closed forms from WECC's specification for the start, the tap, each "
        "trip and the electronic load. No recorded trajectory was found."
    )

    fma = Parameter("share of motor A", "", at_least=0, typical=0.15)
    fmb = Parameter("share of motor B", "", at_least=0, typical=0.1)
    fmc = Parameter("share of motor C", "", at_least=0, typical=0.05)
    fmd = Parameter("share of motor D", "", at_least=0, typical=0.25)
    fel = Parameter("share of electronic load", "", at_least=0, typical=0.15)
    pfel = Parameter("electronic load's power factor", "", typical=1)
    vd1 = Parameter("voltage at which electronic load begins to drop out", typical=0.7)
    vd2 = Parameter("voltage at which all electronic load has dropped out", typical=0.5)
    pfs = Parameter("static load's power factor; negative if leading", "", typical=-0.997)
    p1e = Parameter("first exponent of the static load's P", "", typical=2)
    p1c = Parameter("share of the term with P1E", "", typical=0.5)
    p2e = Parameter("second exponent of the static load's P", "", typical=1)
    p2c = Parameter("share of the term with P2E", "", typical=0.5)
    pfrq = Parameter("change of the static load's P with frequency", typical=0)
    q1e = Parameter("first exponent of the static load's Q", "", typical=2)
    q1c = Parameter("share of the term with Q1E", "", typical=-0.5)
    q2e = Parameter("second exponent of the static load's Q", "", typical=1)
    q2c = Parameter("share of the term with Q2E", "", typical=1.5)
    qfrq = Parameter("change of the static load's Q with frequency", typical=-1)
    a = Part(
        ProtectedMotor,
        "motor A",
        **{"ra": 0.04, "lp": 0.12, "lpp": 0.104, "tpo": 0.095, "tppo": 0.0021, "etrq": 0},
        **{"vtr1": 0.7, "ttr1": 0.1, "ftr2": 0.7, "vrc2": 0.7},
    )
    b = Part(ProtectedMotor, "motor B", h=0.5, vtr1=0.6, vrc1=0.75, trc1=0.05, trc2=0.05)
    c = Part(ProtectedMotor, "motor C")
    d = Part(Compressor, "motor D")

    @property
    def returning_share(self) -> Expr:
        """Of the electronic load that has dropped out."""
        return 1.0

    def gross_power(self, wires: Load) -> Expr:
        return wires.start_p

    def generation(self, wires: Load) -> Phasor:
        """The current that the far end gets from sources of its own."""
        return Phasor(0.0)

    @classmethod
    def objection(cls, fields: Mapping[str, float], power: complex, vm: float) -> str:
        if power.real <= 0:
            return NO_DEMAND
        if cls.is_overloaded(fields, power):
            return "its base is far too small for it. Raise MVA, or give MW over base as in -0.8"
        tap = fields["tmax"] if fields["ltc"] and fields["xxf"] else 1.0
        for name in "abc":
            own = {field: fields[f"{name}_{field}"] for field in ProtectedMotor.parameters}
            is_checked = fields[f"fm{name}"] and own["lpp"] and own["ls"] > own["lp"] and own["tpo"]
            if is_checked and not ProtectedMotor.motor(own).can_start(min(LOWEST_START, vm * tap)):
                return f"motor {name.upper()} cannot carry its load. Lower {name.upper()}_LF"
        return ""

    def equations(self, wires: Load) -> None:
        listed = self.fma + self.fmb + self.fmc + self.fmd + self.fel
        self.repair(
            listed <= 1 + _ROUNDING,
            "FMA, FMB, FMC, FMD and FEL sum to over 1, and are scaled down to it. Lower them",
        )
        self.require(maximum(self.pfel**2, self.pfs**2) <= 1, "PFEL and PFS lie from -1 to 1")
        (supply, turning), gross = self.supply(wires), self.gross_power(wires)
        sized, voltage = self.size(wires, gross), self.inner_voltage
        vm, deviation = self.define("vm", voltage.size), turning * (1 / wires.base_speed)
        start_vm = self.starting("_start_vm", vm)
        self._check_start(vm)
        sensed = where(wires.online, vm, start_vm)
        demand = self.constant("_demand", sized.far_power + gross - wires.start_p)
        each = demand * (1 / maximum(listed, 1.0))

        currents = {}
        for name, share, part in (
            ("a", self.fma, self.a),
            ("b", self.fmb, self.b),
            ("c", self.fmc, self.c),
        ):
            currents[name] = Phasor(0.0)
            if self.holds(share > 0):
                motor = part.checked(name.upper())
                current = part.current(motor, voltage, turning, wires.base_speed, sized.far_voltage)
                currents[name] = current * (each * share * part.connected(sensed))
        compressors = Phasor(0.0)
        if self.holds(self.fmd > 0):
            compressors = self.d.admittance(sensed, deviation, start_vm)
        currents["d"] = voltage * compressors * (each * self.fmd)
        currents["electronic"] = voltage * self._electronic(sensed, start_vm) * (each * self.fel)
        static = self._static(wires, vm, start_vm, deviation)
        currents["static"] = voltage * static * (demand * maximum(1 - listed, 0.0))
        total = self.generation(wires) * -1.0
        for name, current in currents.items():
            total += self.show_power(wires, name, current)
        self.feed(wires, sized, supply, total)

    def _check_start(self, vm: Expr) -> None:
        self.expect(both(self.fb >= 0, self.fb <= 1), "FB is a share, but lies outside 0 to 1")
        self.expect(self.vd1 >= self.vd2, "VD1 is below VD2, so electronic load drops out at once")
        self.holds_at_start(
            "_is_usual",
            both(vm > _USUAL_START[0], vm < _USUAL_START[1]),
            "the feeder's far end starts outside 0.7 to 1.3 pu. Check MVA, BSS and the taps",
        )
        highest = where(self.fmd > 0, self.d.highest_threshold, 0.0)
        for share, motor in (self.fma, self.a), (self.fmb, self.b), (self.fmc, self.c):
            highest = maximum(highest, where(share > 0, motor.highest_threshold, 0.0))
        self.holds_at_start(
            "_is_above",
            vm >= highest,
            "motors start below a voltage at which they trip or stall, and will with no event. "
            "Lower that voltage",
        )

    def _electronic(self, vm: Expr, start_vm: Expr) -> Phasor:
        """Its admittance, for each pu of starting power."""
        level = ramp(vm, self.vd2, self.vd1)
        lowest = minimum(self.variable("_lowest"), level)
        self.remember("_lowest", lowest, start=1.0)
        on = lowest + self.returning_share * (level - lowest)
        shape = on / maximum(regulated(vm), _LEAST_REGULATED) ** 2
        return Phasor(1.0, -_reactive_share(self.pfel)).scaled(self.eased(shape, 1 / start_vm**2))

    def _static(self, wires: Load, vm: Expr, start_vm: Expr, deviation: Expr) -> Phasor:
        def shape(terms: list[tuple[Expr, Expr]], gain: Expr) -> Expr:
            terms, total = [*terms, (1 - terms[0][0] - terms[1][0], 0.0)], 0.0
            for share, exponent in terms:
                if not self.always(share * share < _ROUNDING**2):
                    now, start = (
                        power_law(self, v, exponent, wires.pqbrak) for v in (vm, start_vm)
                    )
                    total += share * now / start
            return self.eased(total * (1 + gain * deviation), 1.0) / start_vm**2

        active = shape([(self.p1c, self.p1e), (self.p2c, self.p2e)], self.pfrq)
        reactive = shape([(self.q1c, self.q1e), (self.q2c, self.q2e)], self.qfrq)
        return Phasor(active, -_reactive_share(self.pfs) * reactive)
