"""A three-phase induction motor inside a load, given by reactances and time constants."""

from typing import NamedTuple

from gridoxide.devices.load.motors.rotor import most_power, opposing, turning_speed
from gridoxide.language import Parameter
from gridoxide.language.blocks import Blocks
from gridoxide.language.maths import Expr, maximum, minimum
from gridoxide.language.phasor import Phasor

_GUESSES = 4


class Motor(NamedTuple):
    """Per unit on its own base."""

    loading: Expr  # the active power that it starts with
    resistance: Expr
    reactance: Expr  # with every rotor flux held
    cages: list[tuple[Expr, Expr]]  # the reactance that each adds, and its open-circuit time
    inertia: Expr
    exponent: Expr  # of speed, in the load's torque

    def impedance(self, slip_speed: Expr) -> Phasor:
        """When steady, at a slip in rad/s."""
        total = Phasor(self.resistance, self.reactance)
        for reactance, time in self.cages:
            total += Phasor(1.0, slip_speed * time).inverse.times_j(reactance)
        return total

    def can_start(self, vm: float) -> bool:
        """Whether it can carry its load. The peak of its torque is the same at any frequency."""

        def impedance(slip: Expr) -> Expr:
            steady = self.impedance(400 * slip)
            return steady.real + 1j * steady.imaginary

        return bool(self.loading < vm * vm * most_power(impedance, self.resistance))


class Windings(Blocks):
    def current(
        self, motor: Motor, voltage: Phasor, turning: Expr, base_speed: Expr, start: Phasor
    ) -> Phasor:
        """For each pu of starting power. The frame is `turning`, and `start` guesses `voltage`."""
        speed, names = self.variable("speed"), [f"_e{k}" for k in range(len(motor.cages))]
        fluxes = [Phasor(self.variable(f"{name}d"), self.variable(f"{name}q")) for name in names]
        inner = sum(fluxes[1:], fluxes[0])
        current = (voltage - inner) * Phasor(motor.resistance, motor.reactance).inverse
        slip_speed, start_slip = base_speed * (1 - speed) + turning, self._slip(motor, start)
        start_current = start * motor.impedance(start_slip).inverse
        for name, flux, (reactance, time) in zip(names, fluxes, motor.cages, strict=True):
            rate = current.times_j(reactance) - flux - flux.times_j(slip_speed * time)
            guess = start_current.times_j(reactance) * Phasor(1.0, start_slip * time).inverse
            for axis, own, first in (
                ("d", rate.real, guess.real),
                ("q", rate.imaginary, guess.imaginary),
            ):
                self.integrate(name + axis, own, time)
                self.guess(name + axis, first)
        shape = opposing(speed) * self.power(turning_speed(speed), motor.exponent)
        load = self.constant("_torque", motor.loading) * shape
        self.integrate("speed", inner.dot(current) - load, 2 * motor.inertia)
        self.guess("speed", 1 - start_slip / base_speed)
        self.initially(voltage.dot(current) - motor.loading)
        return current.scaled(1 / motor.loading)

    def power(self, speed: Expr, exponent: Expr) -> Expr:
        if self.always(exponent == 2):
            return speed * speed
        return 1.0 if self.always(exponent == 0) else speed**exponent

    def _slip(self, motor: Motor, voltage: Phasor) -> Expr:
        """In rad/s. Scaling it up from a small one stays on the near side of the torque's peak."""
        wanted, slip = motor.loading / voltage.dot(voltage), 0.1
        idle = motor.impedance(0.0).inverse.real
        for _ in range(_GUESSES):
            slip *= (wanted - idle) / (motor.impedance(slip).inverse.real - idle)
        return slip


class ProtectedMotor(Windings):
    """WECC's motors A, B and C."""

    mtyp = Parameter("phases; only 3 is modelled", "", typical=3)
    lf = Parameter("starting MW over MVA base", "", at_least=0, typical=0.75)
    ra = Parameter("stator resistance", at_least=0, typical=0.03)
    ls = Parameter("synchronous reactance", at_least=0, typical=1.8)
    lp = Parameter("transient reactance", at_least=0, typical=0.19)
    lpp = Parameter("subtransient reactance", at_least=0, typical=0.14)
    tpo = Parameter("transient open-circuit time constant", "s", at_least=0, typical=0.2)
    tppo = Parameter(
        "subtransient time constant; 0 for a single cage", "s", at_least=0, typical=0.0026
    )
    h = Parameter("inertia constant", "s", at_least=0, typical=0.1)
    etrq = Parameter("exponent of speed in the load's torque", "", at_least=0, typical=2)
    vtr1 = Parameter("voltage below which a first share trips", typical=0.65)
    ttr1 = Parameter("delay below VTR1", "s", at_least=0, typical=0.02)
    ftr1 = Parameter("share that trips below VTR1", "", at_least=0, typical=0.2)
    vrc1 = Parameter("voltage above which the first share reconnects", typical=1)
    trc1 = Parameter("delay above VRC1", "s", at_least=0, typical=9999)
    vtr2 = Parameter("voltage below which a second share trips", typical=0.5)
    ttr2 = Parameter("delay below VTR2", "s", at_least=0, typical=0.02)
    ftr2 = Parameter("share that trips below VTR2", "", at_least=0, typical=0.3)
    vrc2 = Parameter("voltage above which the second share reconnects", typical=0.65)
    trc2 = Parameter("delay above VRC2", "s", at_least=0, typical=0.1)

    def checked(self, name: str) -> Motor:
        self.require(self.mtyp == 3, f"{name}_MTYP is not 3. Count such motors in FMD")
        for field in "lf", "lpp", "tpo", "h":
            self.require(getattr(self, field) > 0, f"{name}_{field.upper()} is 0. Make it more")
        self.require(self.ls > self.lp, f"{name}_LS must be above {name}_LP")
        self.repair(self.lpp <= self.lp, f"{name}_LPP is above {name}_LP, and is lowered to it")
        self.repair(
            self.ftr1 + self.ftr2 <= 1 + 1e-6,
            f"{name}_FTR1 and {name}_FTR2 sum to over 1, so together they trip just all. Lower one",
        )
        has_one = self.always((self.lp - self.lpp) * self.tppo <= 0)
        return self.motor({field: getattr(self, field) for field in self.parameters}, has_one)

    @staticmethod
    def motor(fields: dict[str, Expr], has_one_cage: bool = False) -> Motor:
        transient, least = fields["lp"], minimum(fields["lpp"], fields["lp"])
        cages = [(fields["ls"] - transient, fields["tpo"]), (transient - least, fields["tppo"])]
        if has_one_cage:
            least, cages = transient, cages[:1]
        return Motor(fields["lf"], fields["ra"], least, cages, fields["h"], fields["etrq"])

    @property
    def highest_threshold(self) -> Expr:
        return maximum(self.vtr1 * (self.ftr1 > 0), self.vtr2 * (self.ftr2 > 0))

    def connected(self, vm: Expr) -> Expr:
        first = self.timed_latch("_low_1", vm < self.vtr1, self.ttr1, vm > self.vrc1, self.trc1)
        second = self.timed_latch("_low_2", vm < self.vtr2, self.ttr2, vm > self.vrc2, self.trc2)
        return self.define("connected", maximum(1 - self.ftr1 * first - self.ftr2 * second, 0.0))
