from gridoxide.devices.branch.tapping import TapModel
from gridoxide.devices.branch.wiring import Branch
from gridoxide.language.maths import Expr, both, either, magnitude, where


class OLTC1T(TapModel):
    """On-load tap changer: moves a transformer's tap to hold a voltage in its band.

    The record is `BUS 'OLTC1T' OTHER_BUS CIRCUIT TD TC TSD /`. The rest comes from the first
    winding in the network file: the controlled bus CONT, the band VMI to VMA, the range RMI to RMA
    in NTP positions, and the load-drop compensation CR + jCX. With COD = ±2 it holds the reactive
    power into that winding instead, and the band is in Mvar.

    Once the voltage has been outside the band for TD, it orders a step, which is made TC later.
    While the voltage stays outside, it orders another every TSD, or every TC if that is longer.
    It rests at the end of its range, and while the branch is open or the bus dead. Each move is
    listed among the relay actions, and the input `oltc1t.blocked` stops it. It
    [does not hunt](../guides/slow-controls.md#hunting). The typical values are those of
    `[controls]`.
    """

    validation = (
        "OpenIPSL's generic tap changer (`oltc_reactor`), with TC = 0 and TD = TSD; RAMSES's, in "
        "the [north-south example](../examples/north-south.md). Its timers, range and "
        "compensation: closed forms. Not compared with PSS/E."
    )

    def equations(self, wires: Branch) -> None:
        controls = either(wires.regulated_bus >= 0, both(wires.controls_flow, wires.tap_turn == 0))
        self.require(
            controls,
            "the branch has no tap that controls a voltage. In the network file, give its first "
            "winding COD = 1, a bus as CONT, and a range",
        )
        if not self.holds(controls):
            return
        if self.holds(wires.controls_flow):
            self.hold_flow(wires, wires.from_flow.q)
            return
        voltage = self.define("voltage", self._voltage(wires))
        # A higher ratio raises the voltage on the tap's own side.
        raising = where(wires.regulates_from_side, 1.0, -1.0)
        self.hold(wires, voltage, (wires.vm_low, wires.vm_high), raising, voltage)

    def _voltage(self, wires: Branch) -> Expr:
        real, imaginary = self.trace.terminal(self.scope, wires.regulated_bus).voltage
        r, x = wires.r_compensation, wires.x_compensation
        if self.holds(both(r == 0, x == 0)):
            return magnitude(real, imaginary)
        # The current into the branch is that of the load, reversed.
        flow = wires.from_flow if self.holds(wires.regulates_from_side) else wires.to_flow
        return magnitude(
            real + r * flow.i_real - x * flow.i_imaginary,
            imaginary + r * flow.i_imaginary + x * flow.i_real,
        )
