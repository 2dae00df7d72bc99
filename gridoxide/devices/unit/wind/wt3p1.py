from gridoxide.devices.unit.inverters.controls import stopped
from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.wind.blades import PitchControl
from gridoxide.language import Parameter
from gridoxide.language.blocks import UNLIMITED
from gridoxide.language.maths import absolute, maximum, where

_ROUND_OFF = 1e-6


class WT3P1(PitchControl):
    """Pitch controller of a type 3 wind turbine: spills wind above a speed or a power.

    One regulator acts on the generator's speed above the order of [WT3E1](wt3e1.md), and the other
    on the power order above PMX. The second integrator stops while it would drive the pitch past
    a limit, and does not go below zero. The first runs on at such a limit, as in InterPSS, unless
    the torque regulator has stopped too. Below PMX, it starts at the value that cancels the second
    regulator's proportional part.

    Below PMX the published model [can stay pitched](../reference/wind.md#pitch-after-a-lull), and
    so takes only part of a rise in the wind.
    """

    needs = ("drive train", "electrical controller")
    validation = (
        "A separate ODE solution of the whole WT3 turbine through a fault, from the equations in "
        "InterPSS, and closed forms for the steady pitch and its rate limits. No program's "
        "trajectory. InterPSS never stops the first integrator; stopping it along with the "
        "torque regulator is unconfirmed."
    )

    tp = Parameter("blades' time constant", unit="s", at_least=0)
    kpp = Parameter("speed regulator's proportional gain", unit="deg")
    kip = Parameter("speed regulator's integral gain", unit="deg/s")
    kpc = Parameter("power regulator's proportional gain", unit="deg")
    kic = Parameter("power regulator's integral gain", unit="deg/s")
    tetamin = Parameter("lowest pitch", unit="deg")
    tetamax = Parameter("highest pitch", unit="deg")
    rtetamax = Parameter("fastest change of pitch; 0 for no limit", unit="deg/s", at_least=0)
    pmx = Parameter("power above which wind is spilt")

    def equations(self, wires: Inverter) -> None:
        self.holds_at_start(
            "_pmx_fits",
            wires.start_p <= self.pmx + _ROUND_OFF,
            "the unit starts above PMX, so its starting power replaces that",
        )
        overspeed = wires.generator_speed - wires.speed_order
        excess = wires.p_command - maximum(self.pmx, wires.start_p)
        pitch, limits = self.variable("pitch"), (self.tetamin, self.tetamax)

        # The torque regulator integrates the same error. If only this one stopped, the two would
        # fall out of step, and the blades would stay pitched after a lull.
        own = wires.online * stopped(self.kip * overspeed, pitch, limits)
        in_step = self.kip * wires.speed_error
        self.integrate("speed_integral", where(absolute(in_step) > absolute(own), in_step, own))
        rate = wires.online * stopped(self.kic * excess, pitch, limits)
        self.integrate("power_integral", rate, limits=(0.0, UNLIMITED), rests_at=0.0)
        request = self.kpp * overspeed + self.in_degrees("speed_integral")
        request += self.kpc * excess + self.in_degrees("power_integral")
        rates = self.rate_limits("RTETAMAX", -self.rtetamax, self.rtetamax)
        wires.pitch = self.pitch_blades(request, self.tp, rates, limits)
