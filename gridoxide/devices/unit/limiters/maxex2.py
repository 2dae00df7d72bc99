from gridoxide.devices.unit.limiters.entry import add_to_reference
from gridoxide.devices.unit.limiters.inverse_time import InverseTime, curve, lowest_output
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language import Parameter
from gridoxide.language.maths import where


class MAXEX2(InverseTime):
    """Over-excitation limiter on the field's current or voltage, with an inverse-time curve.

    A timer runs while the field is above LEVEL1·RATED, and starts again if it falls below. The
    time allowed at the present level lies on straight lines between the three points, and is
    TIME3 beyond the last. When that has passed, the relay action `maxex2.limit` sets the input
    `maxex2.limiting`. From then on an integrator lowers `vref`, by at most VLOW, to hold the field
    at DESIRED·RATED or below. Setting the input to false resets it.

    With RATED = 0, the rating is the field current that gives the RAW's QT at the unit's starting
    voltage and active power. The typical times are those that the CIM standard gives, and the
    levels VeraGrid's; the typical gain and VLOW are our choice.
    """

    validation = (
        "RAMSES, in the [north-south example](../examples/north-south.md). Closed forms: the time "
        "at each part of its curve, and the field at which it settles, on 20 exciters."
    )

    m = Parameter("what it limits: 0 field voltage, 1 current", unit="", one_of=(0, 1), typical=1)
    rated, level1, time1, level2, time2, level3, time3, desired = curve()
    kmx = Parameter("integral gain", unit="1/s", above=0, typical=0.05)
    vlow = lowest_output()

    def equations(self, wires: Unit) -> None:
        limiting, room = self.watch(wires, where(self.m == 0, wires.efd, wires.ifd))
        pull = self.kmx * where(limiting, room, 1.0)
        voel = self.integrate("voel", pull, limits=(self.floor(), 0.0), rests_at=0.0)
        add_to_reference(self, wires, "oel", voel)
