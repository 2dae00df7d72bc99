from gridoxide.devices.unit.inverters.controls import stopped
from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.wind.blades import PitchControl
from gridoxide.language import Parameter
from gridoxide.language.maths import minimum


class WTPTA1(PitchControl):
    """Pitch controller of a wind turbine (WECC's WTGP_A): spills wind above a speed or a power.

    One regulator acts on the turbine's speed above the order of [WTTQA1](wttqa1.md), or above 1 pu.
    The other acts on the electrical controller's power order above the plant's, which is `pref`
    unless a plant controller regulates power. That order counts only up to PMAX.

    Each integrator stops while it would drive the pitch past TETAMAX or TETAMIN, and has no bound
    of its own. That is the rule of Dynawo's WTGP_B, less its stop at the rate limits. GridPACK and
    Dynawo's WTGP_A bound each integrator by those two fields, and so can
    [stay pitched below the order](../reference/wind.md#pitch-after-a-lull).

    With no [WTDTA1](wtdta1.md) or no [WTARA1](wtara1.md), pitch acts on nothing, and it is left
    out.
    """

    needs = ("drive train", "aerodynamic model", "electrical controller")
    user_names = ("WTPTAU1",)
    validation = (
        "A separate ODE solution of the whole turbine, from the equations in GridPACK, between the "
        "pitch's limits. Closed forms for the steady pitch, its rate limits, and the power after a "
        "lull or a curtailment. No program's trajectory."
    )

    kiw = Parameter("speed regulator's integral gain", unit="deg/s")
    kpw = Parameter("speed regulator's proportional gain", unit="deg")
    kic = Parameter("power regulator's integral gain", unit="deg/s")
    kpc = Parameter("power regulator's proportional gain", unit="deg")
    kcc = Parameter("speed error that each pu of power error adds")
    tp = Parameter("blades' time constant", unit="s", at_least=0)
    tetamax = Parameter("highest pitch", unit="deg")
    tetamin = Parameter("lowest pitch", unit="deg")
    rtetamax = Parameter("fastest rise of pitch; 0 for no limit", unit="deg/s")
    rtetamin = Parameter("fastest fall of pitch; negative, or 0 for no limit", unit="deg/s")

    def equations(self, wires: Inverter) -> None:
        excess = wires.p_command - minimum(wires.plant_order, wires.p_ceiling)
        overspeed = wires.turbine_speed - wires.speed_order + self.kcc * excess
        limits = self.tetamin, self.tetamax
        for name, rate in ("speed", self.kiw * overspeed), ("power", self.kic * excess):
            rate = wires.online * stopped(rate, self.variable("pitch"), limits)
            self.integrate(f"{name}_integral", rate)
        request = self.kpw * overspeed + self.in_degrees("speed_integral")
        request += self.kpc * excess + self.in_degrees("power_integral")
        # Either integrator could hold the starting pitch.
        self.initially(self.variable("power_integral"))
        rates = self.rate_limits("RTETAMAX or RTETAMIN", self.rtetamin, self.rtetamax)
        wires.pitch = self.pitch_blades(request, self.tp, rates, limits)
