from gridoxide.devices.load.composite.cmldblu2 import CMLDBLU2
from gridoxide.devices.load.deradg import load_orders
from gridoxide.devices.load.wiring import Load
from gridoxide.devices.unit.inverters.der_a import DerA
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, magnitude, where
from gridoxide.language.model import Part
from gridoxide.language.phasor import Phasor


class CMLDBLDGU2(CMLDBLU2):
    """[CMLDBLU2](cmldblu2.md) with distributed generation, as [DER_A](dera1.md), at the far end.

    It takes over the generation that the network file gives its load, so the load's `p` and `q` are
    net, and those of its `_dg` element are 0. It counts as net in `system.p_load`, in shedding and
    in a load step's `share` too. Where the file gives none, it generates the share FDG of the
    demand, at unity power factor, and the demand is raised to leave the file's power. Where the
    file's generation is off, or has a model of its own, it runs as CMLDBLU2, with a warning.
    The load gains the inputs of [DERADG](deradg.md), which are orders for that generation.
    """

    has_record, without_generation = False, CMLDBLU2
    validation = (
        "CMLDBLU2's parts and DERA1 written as elements of a network file, through a fault."
    )

    fdg = Parameter("generation over demand, where the file has none", "", above=0, typical=0.2)
    loading = Parameter("the generation's MW over its MVA base", "", above=0, typical=0.9)
    dg = Part(DerA, "generation")

    def gross_power(self, wires: Load) -> Expr:
        return wires.start_p + self._generated(wires)

    def generation(self, wires: Load) -> Phasor:
        self.require(self.fdg < 1, "FDG is a share of the demand. Make it less than 1")
        rating, voltage = self._generated(wires) / self.loading, self.inner_voltage * self.frame
        parts, starts = (voltage.real, voltage.imaginary), (self.loading, wires.dg_q / rating)
        orders = load_orders(wires, (self._generated(wires), wires.dg_q), magnitude(*parts), rating)
        current = self.dg.der_current(parts, wires.base_speed, *starts, orders=orders)
        return self.show_power(wires, "dg", Phasor(*current) * self.frame.conjugate * rating)

    def _generated(self, wires: Load) -> Expr:
        return where(wires.dg_p > 0, wires.dg_p, wires.start_p * self.fdg / (1 - self.fdg))
