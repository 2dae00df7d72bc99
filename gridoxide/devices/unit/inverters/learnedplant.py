from gridoxide.devices.learned import Learned
from gridoxide.devices.unit.inverters.terminal import deliver
from gridoxide.devices.unit.roles import Machine
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language.maths import both, either

_OTHER_OUTPUT = 1.25  # times more or less than in training


class LEARNEDPLANT(Learned, Machine):
    """A plant that follows the grid, which `gridoxide learn --plant` has trained on recordings.

    Its [[model]] table names the weights file. [Learn a model](../guides/learned-models.md) has the
    equations and the limits. It has no set-points, takes no controllers, cannot energise an
    island, and does not use ZSORCE.
    """

    validation = "The inverter plant that it was trained on, through another fault."

    def equations(self, wires: Unit) -> None:
        p, q = self.powers(wires, wires.vt, (wires.start_p, wires.start_q), wires.base_mva)
        low, high = sorted(abs(self.starts).tolist())
        output = (wires.start_p * wires.base_mva) ** 2
        is_alike = both(output > (low / _OTHER_OUTPUT) ** 2, output < (high * _OTHER_OUTPUT) ** 2)
        text = (
            f"it was trained at {high:.4g} MW, and so stands for a plant of another size, not for "
            "the same one at another output. Set MW if that is meant, or train it at this output"
        )
        self.expect_at_start("_same_output", either(is_alike, self.mw > 0), text)
        (real, imaginary), online = wires.bus_voltage, wires.online
        deliver(wires, online * (p * real + q * imaginary), online * (p * imaginary - q * real))
