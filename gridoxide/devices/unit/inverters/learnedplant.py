from gridoxide.devices.learned import Learned
from gridoxide.devices.unit.inverters.terminal import deliver
from gridoxide.devices.unit.roles import Machine
from gridoxide.devices.unit.wiring import Unit


class LEARNEDPLANT(Learned, Machine):
    """A plant that follows the grid, which `gridoxide learn --plant` has trained on recordings.

    Its [[model]] table names the weights file. [Learn a model](../guides/learned-models.md) has the
    equations and the limits. It has no set-points, takes no controllers, cannot energise an
    island, and does not use ZSORCE.
    """

    validation = "The inverter plant that it was trained on, through another fault."

    def equations(self, wires: Unit) -> None:
        p, q = self.powers(wires, wires.vt, (wires.start_p, wires.start_q), wires.base_mva)
        (real, imaginary), online = wires.bus_voltage, wires.online
        deliver(wires, online * (p * real + q * imaginary), online * (p * imaginary - q * real))
