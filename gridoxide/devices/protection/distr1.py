import math
from typing import Any

from gridoxide.devices.protection.model import TRANSFERS, Protection, transfer_fields
from gridoxide.devices.protection.wiring import WatchedEnd
from gridoxide.language import Parameter
from gridoxide.language.blocks import UNLIMITED
from gridoxide.language.maths import (
    Expr,
    absolute,
    atan2,
    both,
    cos,
    magnitude,
    maximum,
    minimum,
    sin,
    where,
)

MHO, IMPEDANCE, REACTANCE = 1, 2, 3
_DEGREE = math.pi / 180
_LEAST_CURRENT = 1e-6  # pu; with less there is no impedance to measure
_NEVER = 1e3  # s; records give such a dead time to rule reclosing out
_ASSUMED = "the textbook's shape, which is not confirmed against PSS/E. See the model's page"


def _zone_fields(zone: int, time: float, reach: float) -> tuple[Parameter, ...]:
    return (
        Parameter(f"pickup time of zone {zone}", unit="cycles", at_least=0, typical=time),
        Parameter(f"reach of zone {zone}; 0 for no zone", typical=reach),
        Parameter(f"angle of the centre line of zone {zone}", unit="deg", typical=80.0),
        Parameter(f"distance of the centre of zone {zone} along its centre line", typical=0.0),
    )


def _blinder_fields(number: int) -> tuple[Parameter, ...]:
    return (
        Parameter(f"type of blinder {number}: ±1, ±2, or 0 for none", unit="", typical=0),
        Parameter(f"intercept of blinder {number}", typical=0.0),
        Parameter(f"rotation of blinder {number}", unit="deg", typical=0.0),
    )


class DISTR1(Protection):
    """Distance relay with three zones, transfer trips and one reclosure.

    The record is `BUS 'DISTR1' OTHER_BUS CIRCUIT SLOT fields /`. The relay sits at BUS, and belongs
    to the branch's name that gives that bus first: `branch_8_7_1.distr1` is at bus 8. The one in
    slot 2 is `distr1_2`.

    It sees Z = V/I at its end, on the system base, while the current is above `threshold`. Once Z
    has been in a zone for that zone's time, the branch opens `breaker` later, and up to three
    others `transfer_breaker` later. With `operate` = 0 it only reports the zone, as an alarm.

    | `shape` | A zone is |
    |---|---|
    | 1, mho | the circle whose diameter is the reach, around its centre |
    | 2, impedance | that circle, within 90° of `direction` |
    | 3, reactance | for zones 1 and 2, X below the reach, inside zone 3's circle |

    A blinder is a straight line that cuts the R axis (type ±1) or the X axis (±2) at its intercept,
    turned from the R axis by its rotation. The relay sees only the origin's side of it.

    After its first trip in zone 1, it closes the branch again `reclose` after opening it, and the
    others `transfer_reclose` after opening them. A time of 0 stands for never. It checks no
    synchronism, and a fault that is still there trips its own branch for good. The others reclose
    once even so, unless the network file has them out of service.

    Two things are additions. A negative reach is that multiple of the branch's own impedance, and a
    mho circle then passes through the origin along the branch's angle. With `own_end` = 1, it opens
    and closes only its own end. The typical values are the usual 80% and 120% of the branch.
    """

    wiring, beyond_record = WatchedEnd, ("own_end",)
    validation = (
        "Closed forms for its reaches and times, with faults along a line, behind it and beyond "
        "it. The fields and the mho circle are as in GridPACK and PowerWorld's manual. Shapes 2 "
        "and 3, the blinders and the rule for reclosing are the textbook's, and a warning says so "
        "where they are used. Not compared with PSS/E."
    )

    shape = Parameter(
        "shape of the zones", unit="", one_of=(MHO, IMPEDANCE, REACTANCE), typical=MHO
    )
    operate = Parameter("1 to trip, and 0 only to report", unit="", one_of=(0, 1), typical=1)
    from1, to1, id1 = transfer_fields(1)
    from2, to2, id2 = transfer_fields(2)
    from3, to3, id3 = transfer_fields(3)
    t1, reach1, angle1, centre1 = _zone_fields(1, 1.0, -0.8)
    t2, reach2, angle2, centre2 = _zone_fields(2, 20.0, -1.2)
    t3, reach3, angle3, centre3 = _zone_fields(3, 90.0, 0.0)
    direction = Parameter("angle of the directional unit, for shape 2", unit="deg", typical=80.0)
    threshold = Parameter("least current", at_least=0, typical=0.1)
    breaker = Parameter("its own breaker's time", unit="cycles", at_least=0, typical=2.0)
    reclose = Parameter("its own dead time", unit="cycles", at_least=0, typical=0.0)
    transfer_breaker = Parameter("the others' breaker time", "cycles", at_least=0, typical=3.0)
    transfer_reclose = Parameter(
        "the other breakers' dead time", unit="cycles", at_least=0, typical=0.0
    )
    blinder1, intercept1, rotation1 = _blinder_fields(1)
    blinder2, intercept2, rotation2 = _blinder_fields(2)
    own_end = Parameter("1 to open only its own end", unit="", one_of=(0, 1), default=0)

    def equations(self, wires: WatchedEnd) -> None:
        flow = wires.flow
        current = self.define("current", magnitude(flow.i_real, flow.i_imaginary))
        # Z times the current's size, which stays finite when the branch opens.
        r, x = flow.p / current, flow.q / current
        allowed = current - maximum(self.threshold, _LEAST_CURRENT)
        for blinder in (
            (self.blinder1, self.intercept1, self.rotation1),
            (self.blinder2, self.intercept2, self.rotation2),
        ):
            allowed = minimum(allowed, self._unblinded(r, x, current, *blinder))
        zones = [
            (self.t1, self.reach1, self.angle1, self.centre1),
            (self.t2, self.reach2, self.angle2, self.centre2),
            (self.t3, self.reach3, self.angle3, self.centre3),
        ]
        depths = self._depths(wires, r, x, current, zones)
        for number, ((time, reach, *_), depth) in enumerate(zip(zones, depths, strict=True), 1):
            condition = self.pickup(f"zone{number}", minimum(depth, allowed))
            self._actions(wires, number, condition, time, reach != 0)

    def _depths(
        self, wires: WatchedEnd, r: Expr, x: Expr, current: Expr, zones: list[Any]
    ) -> list[Expr]:
        """How far inside each zone the impedance is, times the current."""
        is_reactance = self.shape == REACTANCE
        self.expect(self.shape == MHO, f"an impedance or reactance relay has {_ASSUMED}")
        self.require(
            is_reactance * (self.reach3 == 0) == 0,
            "a reactance relay works only inside zone 3. Give REACH3",
        )
        size, circles = magnitude(wires.r, wires.x), []
        for _, reach, angle, centre in zones:
            self.expect(
                (self.shape == MHO) * (reach > 0) * (centre == 0) == 0,
                "a mho zone's centre is 0, so it looks both ways. It is usually half the reach",
            )
            self.expect(
                (reach < 0) * (wires.x < 0) == 0,
                "a reach that follows a series capacitor looks backwards. Give it in pu",
            )
            radius = where(reach < 0, -reach * size, reach) / 2
            along = where(reach < 0, atan2(wires.x, wires.r), angle * _DEGREE)
            # An impedance relay's circle lies around the origin, so its radius is what reaches.
            is_around = both(reach < 0, self.shape == IMPEDANCE)
            distance = where(is_around, 0.0, where(reach < 0, radius, centre)) * current
            off_centre = magnitude(r - distance * cos(along), x - distance * sin(along))
            circles.append((1 + is_around) * radius * current - off_centre)
        ahead = r * cos(self.direction * _DEGREE) + x * sin(self.direction * _DEGREE)
        depths = [where(self.shape == IMPEDANCE, minimum(own, ahead), own) for own in circles]
        for zone, (_, reach, *_) in enumerate(zones[:2]):
            below = where(reach < 0, -reach * wires.x, reach) * current - x
            depths[zone] = where(is_reactance, minimum(below, circles[2]), depths[zone])
        return depths

    def _unblinded(
        self, r: Expr, x: Expr, current: Expr, type_: Expr, intercept: Expr, rotation: Expr
    ) -> Expr:
        across_r, across_x = sin(rotation * _DEGREE), -cos(rotation * _DEGREE)
        offset = intercept * where(absolute(type_) == 1, across_r, across_x)
        self.require(
            (type_ == 0) + (absolute(type_) == 1) + (absolute(type_) == 2),
            "a blinder's type is not 0, ±1 or ±2. Correct it",
        )
        self.require(
            (type_ == 0) + (absolute(offset) > 1e-9),
            "a blinder passes through the origin. Correct its intercept or its rotation",
        )
        self.expect(type_ == 0, f"a blinder has {_ASSUMED}")
        room = absolute(offset) * current - where(offset > 0, 1, -1) * (r * across_r + x * across_x)
        return where(type_ == 0, UNLIMITED, room)

    def _actions(
        self, wires: WatchedEnd, zone: int, condition: str, time: Expr, is_used: Expr
    ) -> None:
        name, cycle = f"zone{zone}", 1 / wires.frequency
        if not self.holds(self.operate == 1):
            self.act(name, {}, condition, (time * cycle, 0.0), is_used)
            return
        own = {"end": "from"} if self.holds(self.own_end == 1) else {}
        breakers = [("", own, self.breaker, self.reclose, is_used)]
        for number in TRANSFERS:
            other, exists = {"target": f"{{transfer{number}}}"}, self.given(f"_transfer{number}")
            times = self.transfer_breaker, self.transfer_reclose * self.given(f"_runs{number}")
            breakers.append((f"_transfer{number}", other, *times, both(is_used, exists)))
        for suffix, target, opening, dead, opens in breakers:
            times = time * cycle, opening * cycle
            self.act(name + suffix, {"type": "branch_trip", **target}, condition, times, opens)
            if zone == 1:
                times, closes = (time * cycle, (opening + dead) * cycle), both(opens, dead > 0)
                action = {"type": "branch_close", **target}
                self.act(f"reclose{suffix}", action, condition, times, closes, once=True)
                self.expect(
                    closes * (dead * cycle < _NEVER) == 0,
                    "it recloses once, after zone 1 alone, which is not confirmed against PSS/E",
                )
