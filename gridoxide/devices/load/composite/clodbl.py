from collections.abc import Mapping

from gridoxide.devices.load.composite.behind_feeder import BehindFeeder
from gridoxide.devices.load.composite.three_phase import Motor, Windings
from gridoxide.devices.load.static import power_law, regulated
from gridoxide.devices.load.wiring import NO_DEMAND, Load
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, maximum, ramp
from gridoxide.language.model import Part
from gridoxide.language.phasor import Phasor

_START_VM = 0.98
_LAMPS_OUT, _LAMPS_DIM = 0.65, 0.75
# Rs, Xs, Xm, Rr, Xr and H, on the motor's own MW.
_LARGE, _SMALL = (0.013, 0.067, 3.8, 0.009, 0.17, 1.5), (0.031, 0.1, 3.2, 0.018, 0.18, 0.7)


def _motor(circuit: tuple[float, ...], base_speed: Expr) -> Motor:
    rs, xs, xm, rr, xr, inertia = circuit
    cage = xm * xm / (xm + xr), (xm + xr) / (rr * base_speed)
    return Motor(1.0, rs, xs + xm - cage[0], [cage], inertia, 2.0)


class CLODBL(BehindFeeder):
    """Complex load: large and small motors, discharge lighting and static load, behind a branch.

    PSS/E's own curves for the motors and the transformers are not public, so its results will
    differ. The parts here are those of PowerWorld's published example of this model:

    | Part | Is |
    |---|---|
    | large motors | one cage, with Rs, Xs, Xm, Rr, Xr = 0.013, 0.067, 3.8, 0.009, 0.17; H = 1.5 s |
    | small motors | 0.031, 0.1, 3.2, 0.018, 0.18; H = 0.7 s. Both have a torque of speed² |
    | lighting | P in V and Q in V^4.5. Both fall in a line from 0.75 pu to nothing at 0.65 pu |
    | exciting current, constant power | one part, of constant P and Q |
    | the rest | P in V^KP, and Q in V² |

    A ratio ahead of the branch starts the parts at 0.98 pu, and they divide the active power that
    arrives there. Lighting and constant power have the whole load's power factor, and the rest
    makes up its reactive power. Percentages that sum to over 100 are scaled down.
    """

    validation = (
        "The same branch and parts written as a bus and loads of a network file, through a fault; "
        "and the lighting's curve. No recorded trajectory was found."
    )

    large = Parameter("large motors", "%", at_least=0, typical=25)
    small = Parameter("small motors", "%", at_least=0, typical=25)
    exciting = Parameter("transformers' exciting current", "%", at_least=0, typical=0)
    lighting = Parameter("discharge lighting", "%", at_least=0, typical=20)
    constant_power = Parameter("constant power", "%", at_least=0, typical=0)
    kp = Parameter("exponent of the voltage in the rest's P", "", typical=1)
    r = Parameter("the branch's resistance, on the load's MW", at_least=0, typical=0)
    x = Parameter("the branch's reactance, on the load's MW", at_least=0, typical=0.1)

    large_motor = Part(Windings, "")
    small_motor = Part(Windings, "")

    @classmethod
    def objection(cls, fields: Mapping[str, float], power: complex, vm: float) -> str:
        if power.real <= 0:
            return NO_DEMAND
        drop = complex(fields["r"], fields["x"]) * power.conjugate() / (power.real * vm * vm)
        return "its branch drops half the voltage. Lower R and X" if abs(drop) > 0.5 else ""

    def equations(self, wires: Load) -> None:
        steady = self.exciting + self.constant_power
        listed = self.large + self.small + self.lighting + steady
        self.repair(
            listed <= 100 + 1e-4,
            "the percentages sum to over 100, and are scaled down to it. Lower them",
        )
        (supply, turning), voltage = self.supply(wires), self.inner_voltage
        vm, impedance = (
            self.define("vm", voltage.size),
            Phasor(self.r, self.x) * (1 / wires.start_p),
        )
        first = Phasor(wires.start_p, -wires.start_q) * (1 / wires.start_vm)
        behind = Phasor(wires.start_vm) - first * impedance
        turns = self.starting("ratio", _START_VM / behind.size)
        start = behind * (_START_VM / behind.size)
        each = self.constant("_demand", behind.dot(first)) * (1 / maximum(listed, 100.0))

        total = Phasor(0.0)
        for name, percent, part, circuit in (
            ("large", self.large, self.large_motor, _LARGE),
            ("small", self.small, self.small_motor, _SMALL),
        ):
            motor = _motor(circuit, wires.base_speed)
            current = part.current(motor, voltage, turning, wires.base_speed, start)
            total += self.show_power(wires, name, current * (each * percent))
        power_factor = Phasor(1.0, -wires.start_q / wires.start_p)
        lit, dim = ramp(vm, _LAMPS_OUT, _LAMPS_DIM), maximum(regulated(vm), _LAMPS_DIM) / _START_VM
        lit *= (_START_VM / maximum(regulated(vm), _LAMPS_OUT)) ** 2
        lamps = Phasor(
            self.eased(lit * dim, 1.0), self.eased(lit * dim**4.5, 1.0) * power_factor.imaginary
        )
        rest = each * maximum(100 - listed, 0.0) * self._shape(wires, vm, self.kp)
        for name, admittance in (
            ("lighting", lamps * (each * self.lighting)),
            ("constant", power_factor * (each * steady * self._shape(wires, vm, 0.0))),
            ("rest", Phasor(rest, self.constant("_b"))),
        ):
            total += self.show_power(wires, name, voltage * admittance * (1 / _START_VM**2))
        total *= turns
        self.connect(wires, total, (supply - total * impedance) * turns - voltage, start)

    def _shape(self, wires: Load, vm: Expr, exponent: Expr) -> Expr:
        now, start = (power_law(self, each, exponent, wires.pqbrak) for each in (vm, _START_VM))
        return self.eased(now / start, 1.0)
