from collections.abc import Mapping

from gridoxide.devices.load.wiring import Load, LoadModel
from gridoxide.devices.unit.inverters.der_a import DerA, Orders
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, absolute, where


def load_orders(wires: Load, generated: tuple[Expr, Expr], vm: Expr, rating: Expr) -> Orders:
    """DER_A's set-points as inputs of a load. The arguments are their starts, and its base."""
    powers = {"pref": (generated[0], "MW"), "qref": (generated[1], "Mvar")}

    def orders(name: str) -> Expr:
        if name in powers:
            return wires.set_point(name, *powers[name], 1 / wires.system_mva) / rating
        return wires.set_point(name, vm)

    return orders


class DERADG(DerA, LoadModel):
    """WECC's DER_A in place of a load's distributed generation, or of any load that generates.

    It has the equations and fields of [DERA1](dera1.md), and two more that give its base. Put it
    on every load's distributed generation with:

    ```toml
    [[model]]
    element = "load_*_dg"
    name = "DERADG"
    fields = { vl0 = 0.5, vl1 = 0.88, vrfrac = 0.5 }
    ```

    The element stays a load, so its `p` and `q` are negative while it generates. It gains the
    inputs `pref` and `qref`, in MW and Mvar generated before its `size`; `vref`, if KQV is above
    0; and `dpref`, `dqref` and `dvref`, which add to them.
    """

    has_record = False
    validation = "DERA1 on a unit of the same power and base, through a fault that partly trips it."

    mbase = Parameter("its base; 0 to take it from LOADING", unit="MVA", at_least=0, typical=0)
    loading = Parameter("starting active power over the base", unit="", above=0, typical=0.9)

    @classmethod
    def objection(cls, fields: Mapping[str, float], power: complex, vm: float) -> str:
        if power.real > 0 and fields["genflag"]:
            return "it draws power. Name distributed generation, as load_*_dg, or set genflag = 0"
        if power.real == 0 and fields["mbase"] == 0:
            return "it has no active power from which to take a base. Give mbase"
        return ""

    def equations(self, wires: Load) -> None:
        sized = absolute(wires.start_p) / self.loading
        rating = where(self.mbase > 0, self.mbase / wires.system_mva, sized)
        real, imaginary = self.der_current(
            wires.bus_voltage,
            wires.base_speed,
            -wires.start_p / rating,
            -wires.start_q / rating,
            online=wires.online,
            orders=load_orders(wires, (-wires.start_p, -wires.start_q), wires.vt, rating),
        )
        wires.i_real, wires.i_imaginary = -rating * real, -rating * imaginary
        wires.terminal.acts_as = "current"
