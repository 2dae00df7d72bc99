from gridoxide.devices.branch.tapping import TapModel
from gridoxide.devices.branch.wiring import Branch


class OLPS1T(TapModel):
    """Phase-shift regulator: moves a transformer's angle to hold its active power in a band.

    The network file's winding has COD = ±3, the range RMI to RMA in degrees with NTP positions,
    and the band VMI to VMA in MW, for the power into that winding. It is timed as
    [OLTC1T](oltc1t.md) is, and rests likewise. The typical values are those of `[controls]`.
    """

    has_record = False
    validation = (
        "The closed form of the flow between two sources, and the power flow of the same file "
        "with the angle written in. Not compared with PSS/E."
    )

    def equations(self, wires: Branch) -> None:
        self.require(
            wires.tap_turn != 0,
            "the branch is no phase shifter. In the network file, give its first winding COD = 3 "
            "and a range",
        )
        self.define("shift", wires.saved_shift + wires.tap * wires.tap_turn, unit="rad")
        flow = wires.from_flow
        if self.holds(wires.tap_turn != 0):
            self.hold_flow(wires, flow.p)
