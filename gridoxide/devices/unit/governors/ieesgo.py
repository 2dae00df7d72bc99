from gridoxide.devices.unit.roles import Governor
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language import Parameter


class IEESGO(Governor):
    """IEEE's 1973 general governor, with a steam chest, a reheater and a crossover."""

    validation = "OpenIPSL (`ieesgo_island`); its block diagram as a transfer function; its droop."

    t1 = Parameter("controller time constant", unit="s", at_least=0)
    t2 = Parameter("controller lead time constant", unit="s")
    t3 = Parameter("governor time constant", unit="s", at_least=0)
    t4 = Parameter("steam chest time constant", unit="s", at_least=0)
    t5 = Parameter("reheater time constant", unit="s", at_least=0)
    t6 = Parameter("crossover time constant", unit="s", at_least=0)
    k1 = Parameter("gain, the inverse of droop")
    k2 = Parameter("share of the power that is made after the reheater")
    k3 = Parameter("share of K2's power that is made after the crossover")
    pmax = Parameter("highest power")
    pmin = Parameter("lowest power")

    def equations(self, wires: Unit) -> None:
        lags = (self.t1, 0.0), (self.t3, 0.0)
        relief = self.rational("speed_signal", self.k1 * wires.slip, (self.t2, 0.0), lags)
        valve = self.clip("valve", wires.pref - relief, self.pmin, self.pmax)
        chest = self.lag("chest", valve, self.t4)
        reheater = self.lag("reheater", self.k2 * chest, self.t5)
        crossover = self.lag("crossover", self.k3 * reheater, self.t6)
        wires.pm = (1 - self.k2) * chest + (1 - self.k3) * reheater + crossover
