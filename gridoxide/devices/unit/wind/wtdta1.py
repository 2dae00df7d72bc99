from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.wind.shaft import DriveTrain
from gridoxide.language import Parameter


class WTDTA1(DriveTrain):
    """Drive train of a wind turbine (WECC's WTGT_A): one mass, or two on a spring.

    Its speed acts on the grid through [REECA1](reeca1.md)'s PFLAG, or through
    [WTTQA1](wttqa1.md). It starts at 1 pu, or on WTTQA1's curve. DAMP acts on the change from that
    speed. The wind's power is constant but for what [WTARA1](wtara1.md) spills, and for the unit's
    input `wind_speed`: see [wind and storage plants](../guides/wind.md).
    """

    user_names = ("WTDTAU1",)
    validation = (
        "OpenIPSL (`wtdta1_fault`), with two masses. One mass, and the shaft's frequency and "
        "damping: closed forms."
    )

    h = Parameter("inertia of the turbine and the generator together", unit="s", above=0)
    damp = Parameter("damping of the generator's speed")
    htfrac = Parameter("the turbine's share of H; 0 for one mass", unit="", at_least=0)
    freq1 = Parameter("the shaft's torsional frequency", unit="Hz", at_least=0)
    dshaft = Parameter("the shaft's damping", default=0.0)

    def equations(self, wires: Inverter) -> None:
        self.turn_shaft(wires)
