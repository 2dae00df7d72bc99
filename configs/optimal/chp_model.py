from gridoxide.modelling import Governor, Parameter, Unit


class CHP(Governor):
    """A boiler, an extraction turbine and a heat store. Steam and heat are in pu of the unit."""

    r = Parameter("droop of the turbine's valve", above=0)
    t_fuel = Parameter("lag of the mills and the furnace", unit="s", above=0)
    t_boiler = Parameter("storage time of the boiler", unit="s", above=0)
    t_turbine = Parameter("lag of the turbine", unit="s", above=0)
    loss = Parameter("power given up for each unit of heat extracted", at_least=0)
    demand = Parameter("the town's demand for heat", at_least=0)
    t_store = Parameter("time for which 1 pu of heat fills the store", unit="s", above=0)

    def equations(self, wires: Unit) -> None:
        steady = wires.start_p + self.loss * self.demand
        fuel = self.define("fuel", self.input("firing", steady))
        heat = self.define("heat", self.input("extraction", self.demand))
        # The valve stays where it starts, but for the droop. So power follows the pressure.
        valve = self.lag("valve", steady - wires.slip / self.r, 0.3)
        steam = valve * self.variable("pressure")
        self.guess("pressure", 1.0)
        self.integrate("pressure", self.lag("fire", fuel, self.t_fuel) - steam, self.t_boiler)
        self.integrate("store", heat - self.demand, self.t_store, starts_at=0.5)
        wires.pm = self.lag("power", steam - self.loss * heat, self.t_turbine)
