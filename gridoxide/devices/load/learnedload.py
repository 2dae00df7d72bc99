from gridoxide.devices.learned import Learned
from gridoxide.devices.load.wiring import Load, LoadModel


class LEARNEDLOAD(Learned, LoadModel):
    """A load or a feeder that `gridoxide learn` has trained on recordings.

    Its [[model]] table names the weights file. [Learn a model](../guides/learned-models.md) has an
    example, the equations and the limits. If MW is less than the load's power, the rest of the
    load is an impedance.
    """

    validation = (
        "An OpenDSS feeder, on faults that it was not trained on; and its own equations, "
        "integrated by SciPy."
    )

    def equations(self, wires: Load) -> None:
        p, q = self.powers(wires, wires.vt, (wires.start_p, wires.start_q), wires.system_mva)
        wires.draw_admittance(p, -q)
