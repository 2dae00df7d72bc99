from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.wind.blades import spill
from gridoxide.devices.unit.wind.shaft import DriveTrain
from gridoxide.language import Parameter
from gridoxide.language.maths import maximum


class WT3T1(DriveTrain):
    """Rotor and shaft of a type 3 wind turbine: [WTARA1](wtara1.md) and [WTDTA1](wtdta1.md) in one.

    It starts at the speed on the curve of [WT3E1](wt3e1.md). The pitch starts at 0, or above rated
    wind at `THETA2·(1 - 1/VW²)/0.75`, which is THETA2 at twice rated wind. The unit's input
    `wind_speed` is a multiple of VW: see [wind and storage plants](../guides/wind.md).
    """

    validation = (
        "Its shaft is WTDTA1's. A separate ODE solution of the whole WT3 turbine through a fault. "
        "No program's trajectory. The formula for the starting pitch is unconfirmed, but for its "
        "two ends, and so is its use below rated power. InterPSS starts at no pitch, and spills "
        "power in proportion to the pitch."
    )

    vw = Parameter("wind speed at the start, as a multiple of the rated", at_least=0)
    h = Parameter("inertia of the turbine and the generator together", unit="s", above=0)
    damp = Parameter("damping of the generator's speed")
    kaero = Parameter("power spilt for each square degree of pitch", unit="pu/deg²", at_least=0)
    theta2 = Parameter("pitch at twice the rated wind speed", unit="deg")
    htfrac = Parameter("the turbine's share of H; 0 for one mass", unit="", at_least=0)
    freq1 = Parameter("the shaft's torsional frequency", unit="Hz", at_least=0)
    dshaft = Parameter("the shaft's damping")

    def equations(self, wires: Inverter) -> None:
        start_pitch = self.theta2 * (1 - 1 / maximum(self.vw, 1.0) ** 2) / 0.75
        wires.pitch_loss = self.define("spilt", spill(self, wires, self.kaero, start_pitch))
        self.turn_shaft(wires)
