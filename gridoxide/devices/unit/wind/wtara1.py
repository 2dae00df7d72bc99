from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.roles import ELECTRICAL, UnitModel
from gridoxide.devices.unit.wind.blades import spill
from gridoxide.language import Parameter


class WTARA1(UnitModel):
    """Aerodynamics of a wind turbine (WECC's WTGA_A): the power that pitching the blades spills.

    The rotor makes `Pm0 - KA·θ·(θ - THETA0)`, where `Pm0` is its starting power and `θ` is the
    pitch from [WTPTA1](wtpta1.md). Unlike the published power, it stops at zero. The unit's input
    `wind_speed` extends it to other winds: see [wind and storage plants](../guides/wind.md). With
    no [WTDTA1](wtdta1.md), nothing takes that power, and it is left out. A record that repeats the
    unit's id is read without it, with a warning.
    """

    wiring, role, stage = Inverter, "aerodynamic model", ELECTRICAL
    needs, user_names = ("drive train",), ("WTARAU1",)
    validation = (
        "A separate ODE solution of the whole turbine, from the equations that Dynawo and GridPACK "
        "share, and closed forms for the steady pitch. No program's trajectory."
    )

    ka = Parameter("power spilt for each square degree of pitch", unit="pu/deg²", at_least=0)
    theta0 = Parameter("pitch at the start", unit="deg")

    @classmethod
    def surplus(cls, fields: tuple[str, ...], id_: str) -> tuple[int, str] | None:
        return (0, "the id again") if fields[0] == id_ else None

    def has_effect(self, wires: Inverter) -> bool:
        return super().has_effect(wires) and not wires.is_set("pitch_loss")

    def equations(self, wires: Inverter) -> None:
        wires.pitch_loss = self.define("spilt", spill(self, wires, self.ka, self.theta0))
