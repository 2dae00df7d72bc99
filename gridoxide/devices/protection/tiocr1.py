from gridoxide.devices.protection.model import OWN_BRANCH, TRANSFERS, Protection, transfer_fields
from gridoxide.devices.protection.wiring import WatchedEnd
from gridoxide.language import Label, Parameter
from gridoxide.language.maths import Expr, both, magnitude, maximum, minimum, ratio, where

_TIME_AT_THRESHOLD = 3600.0  # s
_QUICKEST_RESET = 1e-3  # s
# The contact closes at 1. Its stop lies just beyond, so that the closing is a crossing.
_STOP = 1.001


def _point_fields(point: int, multiple: float, time: float) -> tuple[Parameter, Parameter]:
    return (
        Parameter(f"current at point {point}, over the threshold", "", 1, typical=multiple),
        Parameter(f"time to close at point {point}", unit="s", above=0, typical=time),
    )


class TIOCR1(Protection):
    """Time over-current relay, with an inverse curve through five points.

    The record is `BUS 'TIOCR1' OTHER_BUS CIRCUIT SLOT fields /`. The relay sits at BUS, and is
    named as [DISTR1](distr1.md) is.

    With M as the current over `threshold`, its disc moves from 0 to 1 at the rate 1/T(M). T runs in
    straight lines from an hour at M = 1 through the five points, and is level beyond the last.
    Below the threshold the disc returns at the rate (1 − M²)/`reset`, where `reset` counts as at
    least 1 ms.

    `breaker` after the disc reaches 1, it opens up to three branches and sheds `share` of a load.
    **Its own branch opens only if it is one of the three.** It sheds once, but opens again after a
    reclosure. With `operate` = 0 it only reports, as an alarm.

    The typical points lie on IEC's standard inverse curve, 0.014/(M^0.02 − 1) s. No threshold is
    typical of every branch, so give your own.
    """

    wiring = WatchedEnd
    validation = (
        "Closed forms for steady currents on each part of its curve, for a current that changes, "
        "and for its reset. The curve and the actions are as in InterPSS, and the reset as in "
        "PowerWorld's manual. Not compared with PSS/E."
    )

    operate = Parameter("1 to trip, and 0 only to report", unit="", one_of=(0, 1), typical=1)
    load_bus = Parameter("the bus of a load to shed; 0 for none", unit="", typical=0)
    load_id = Label("its id; `*` for all at that bus", unit="", typical=1)
    from1, to1, id1 = transfer_fields(1, typical=OWN_BRANCH)
    from2, to2, id2 = transfer_fields(2)
    from3, to3, id3 = transfer_fields(3)
    threshold = Parameter("pickup current, on the system base", above=0, typical=10.0)
    reset = Parameter("time to return with no current", unit="s", at_least=0, typical=1.0)
    m1, t1 = _point_fields(1, 1.5, 1.72)
    m2, t2 = _point_fields(2, 2.0, 1.0)
    m3, t3 = _point_fields(3, 5.0, 0.428)
    m4, t4 = _point_fields(4, 10.0, 0.297)
    m5, t5 = _point_fields(5, 20.0, 0.227)
    breaker = Parameter("breaker time", unit="s", at_least=0, typical=0.05)
    share = Parameter("share of the starting load to shed", unit="", at_least=0, typical=0.0)

    def equations(self, wires: WatchedEnd) -> None:
        current = self.define("current", magnitude(wires.flow.i_real, wires.flow.i_imaginary))
        multiple = current * (1 / self.threshold)
        returning = (multiple * multiple - 1) * (1 / maximum(self.reset, _QUICKEST_RESET))
        rate = where(multiple > 1, 1 / self._time_to_close(multiple), returning)
        disc = self.integrate("disc", rate, limits=(0.0, _STOP), rests_at=0.0)
        closed = self.pickup("closed", minimum(disc - 1, multiple - 1))
        if self.holds(self.operate == 0):
            self.act("alarm", {}, closed, (0.0, 0.0), is_used=1.0)
            return
        self.require(self.share <= 1, "SHARE is above 1. Write 0.1 for a tenth")
        times, sheds = (0.0, self.breaker), both(self.given("_load"), self.share > 0)
        opens = [self.given(f"_transfer{number}") for number in TRANSFERS]
        self.expect(sheds + sum(opens) > 0, "it names no branch and no load, so it does nothing")
        for number, is_used in zip(TRANSFERS, opens, strict=True):
            action = {"type": "branch_trip", "target": f"{{transfer{number}}}"}
            self.act(f"trip{number}", action, closed, times, is_used)
        shed = {"type": "shed", "target": "{load}", "share": self.share}
        self.act("shed", shed, closed, times, sheds, once=True)

    def _time_to_close(self, multiple: Expr) -> Expr:
        multiples = 1.0, self.m1, self.m2, self.m3, self.m4, self.m5
        times = _TIME_AT_THRESHOLD, self.t1, self.t2, self.t3, self.t4, self.t5
        self.require(
            sum(multiples[point] > multiples[point + 1] for point in range(5)) == 0,
            "the currents M1 to M5 fall. Put the points in rising order",
        )
        time = self.t5
        for point in reversed(range(5)):
            slope = ratio(times[point + 1] - times[point], multiples[point + 1] - multiples[point])
            short_of = multiple - multiples[point + 1]
            time = where(short_of < 0, times[point + 1] + slope * short_of, time)
        return time
