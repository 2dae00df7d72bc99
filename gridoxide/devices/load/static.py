"""The constant-current and constant-power parts of a load. The network holds its admittance."""

from gridoxide.devices.load.forms import AnyLoad
from gridoxide.language import Model, Parameter, Wire
from gridoxide.language.maths import Expr, exp, log, magnitude, maximum, minimum, where

# OpenIPSL's fit to the curve by which PSS/E fades constant-current load.
_CURRENT_FADES_BELOW = 0.5
_SCALE, _POWER = 1.502, 1.769
# No load regulates its draw above this voltage, and there it is an impedance. If its admittance
# went on falling, it would stop damping the network, which would have false solutions at resonance.
REGULATES_BELOW = 1.5


def constant_power(vm: Expr, knee: Expr) -> Expr:
    """The admittance of 1 pu of constant-power load, which fades below `knee`."""
    fade = 1 - 2 * (minimum(vm, knee) * (1 / knee) - 1) ** 2
    return where(vm < knee / 2, 2 / knee**2, fade / (vm * vm))


def constant_current(vm: Expr) -> Expr:
    """The admittance of 1 pu of constant-current load."""
    rise = exp((_POWER - 1) * log(vm))
    fade = minimum(1.0, _SCALE * _POWER * rise * exp(-_SCALE * rise * vm))
    return where(vm < _CURRENT_FADES_BELOW, fade, 1.0) / vm


def regulated(vm: Expr) -> Expr:
    """The voltage at which to read a curve of admittance."""
    return minimum(vm, REGULATES_BELOW)


def power_law(model: Model, vm: Expr, exponent: Expr, knee: Expr) -> Expr:
    """The admittance of a load of `vm`^`exponent`. It fades as the next whole power below does."""
    vm = regulated(vm)
    whole = sum(model.holds(exponent >= each) for each in (1, 2))
    shape = 1.0 if whole == 2 else constant_current(vm) if whole else constant_power(vm, knee)
    if model.holds(exponent == whole):
        return shape
    # A negative power must stay finite in a fault.
    return shape * where(exponent < 0, maximum(vm, knee), vm) ** (exponent - whole)


class StaticLoad(AnyLoad):
    """Each part draws its given power at `start_vm`. Powers are on the system base."""

    current_p = Parameter("active power of the constant-current part")
    current_q = Parameter("reactive power of the constant-current part")
    power_p = Parameter("active power of the constant-power part")
    power_q = Parameter("reactive power of the constant-power part")
    pqbrak = Parameter("voltage below which the constant-power part fades")
    has_current = Parameter("1 if there is a constant-current part", unit="")

    p = Wire("active power drawn", "pu")
    q = Wire("reactive power drawn", "pu")

    def equations(self, wires: "StaticLoad") -> None:
        real, imaginary = self.bus_voltage
        vm = magnitude(real, imaginary)
        swell = maximum(vm * (1 / maximum(REGULATES_BELOW, self.start_vm)), 1.0)
        parts = [(self._power_admittance, swell * swell, self.power_p, self.power_q)]
        if not self.always(self.has_current == 0):
            parts.append((constant_current, swell, self.current_p, self.current_q))
        g, b, share = 0.0, 0.0, self.share
        for admittance, gain, p, q in parts:
            shape = admittance(vm) * (1 / admittance(self.start_vm))
            g, b = g + self._eased(p, share, shape, gain), b - self._eased(q, share, shape, gain)
        self.inject(b * imaginary - g * real, -g * imaginary - b * real)
        self.p = g * vm * vm
        self.q = -b * vm * vm
        self.terminal.acts_as = "load"

    def _eased(self, power: Expr, share: Expr, shape: Expr, gain: Expr) -> Expr:
        """What generates keeps its curve, since a negative impedance would feed a swell."""
        shape = where(power > 0, gain * shape, shape)
        return share * (self.ease * shape + (1 - self.ease)) * (1 / self.start_vm**2) * power

    def _power_admittance(self, vm: Expr) -> Expr:
        return constant_power(vm, self.pqbrak)
