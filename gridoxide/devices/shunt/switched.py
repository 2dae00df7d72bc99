from collections.abc import Iterator

import casadi

from gridoxide.devices.shunt.wiring import Shunt, ShuntModel
from gridoxide.devices.stepping import DEAD_BELOW, ROUND_OFF, Position, Stepping
from gridoxide.language import Bounds, Parameter
from gridoxide.language.maths import (
    Expr,
    absolute,
    both,
    clamp,
    magnitude,
    maximum,
    minimum,
    ratio,
    where,
)
from gridoxide.network.grid import SHUNT_BLOCKS

_FULL_SPEED = 0.05  # pu outside the band, from which a continuous shunt moves at its fastest
_SAVED_ROUNDING = 1e-4  # pu of voltage
_ON_A_LEVEL = 0.01  # of a step, since BINIT is saved to few digits


class SWITCHED(ShuntModel, Stepping):
    """A switched shunt that follows its control in the network file.

    It holds the voltage of its own bus, or of SWREM, between VSWLO and VSWHI.

    - **In steps** (MODSW = 1, or 0). Once the voltage has been outside the band for TD, it
      switches one step, and another after each further TD. Reactors go out before capacitors come
      in, and blocks come in in the file's order. Each move is a relay action that sets the input
      `switched.mvar`, and `switched.blocked` stops them. It
      [does not hunt](../guides/slow-controls.md#hunting).
    - **Continuously** (MODSW = 2). The susceptance integrates the voltage's distance from the
      band. At 0.05 pu or more, it crosses its whole range in TD. A starting voltage within 1e-4 pu
      of the band counts as inside.

    It rests while it is off line, or the controlled bus is dead. The typical value is that of
    `[controls]`.
    """

    has_record = False
    validation = "Closed forms: its levels, its timing, and the voltage behind a reactance."

    td = Parameter(
        "delay of each step; or time to cross the range", unit="s", above=0, typical=12.0
    )

    def equations(self, wires: Shunt) -> None:
        bus, band = self.given("_bus"), (self.given("_low"), self.given("_high"))
        voltage = self.define("voltage", magnitude(*self.trace.terminal(self.scope, bus).voltage))
        wires.guess("online", self.given("_in_service"))
        is_able = both(wires.online, voltage > DEAD_BELOW)
        if self.holds(self.given("_continuous")):
            wires.b = self._continuous(wires, voltage, band, is_able)
            return
        ordered = self.input("mvar", wires.start_b, "Mvar", scale=1 / wires.system_mva)
        wires.b = b = self.define("b", ordered)
        levels = b, self._next_level(b, 1), self._next_level(b, -1)
        position = Position("{element}.switched.mvar", *(wires.system_mva * x for x in levels))
        self.step_into_band(voltage, band, position, is_able, (self.td, 0.0, self.td))

    def _continuous(self, wires: Shunt, voltage: Expr, band: Bounds, is_able: Expr) -> Expr:
        # A band of no width has no corners, which would leave the linear model half a slope.
        inside = band[0] if self.holds(band[0] == band[1]) else clamp(voltage, *band)
        rounding = self.starting("_error", inside - voltage)
        is_outside = absolute(rounding) > _SAVED_ROUNDING
        error = inside - voltage - where(is_outside, 0.0, rounding)
        least, most = self.given("_least"), self.given("_most")
        speed = (most - least) * clamp(error * (1 / _FULL_SPEED), -1.0, 1.0)
        # Until the run has begun, so that a start outside the band still finds BINIT.
        has_begun = self.remember("_begun", 1.0)
        self.guess("b", wires.start_b)
        limits = minimum(least, wires.start_b), maximum(most, wires.start_b)
        b = self.integrate("b", both(is_able, has_begun) * speed, self.td, limits)
        room = where(error > 0, most - wires.start_b, wires.start_b - least)
        self.report_start(both(is_able, is_outside), room > ROUND_OFF)
        return b

    def _next_level(self, b: Expr, sign: int) -> Expr:
        """The nearest above `b`, or below it with a negative sign; or `b`, if there is none."""
        here, nearest = sign * b, casadi.inf
        for ends, size in self._blocks():
            first, last = (sign * end for end in ends[::sign])
            steps = casadi.floor((here - first) * ratio(1, size) + _ON_A_LEVEL) + 1
            level = first + size * maximum(steps, 0)
            is_within = both(size > 0, level < last + size / 2)
            nearest = where(is_within, minimum(nearest, level), nearest)
        return where(nearest < casadi.inf, sign * nearest, b)

    def _blocks(self) -> Iterator[tuple[Bounds, Expr]]:
        """The lowest and highest level of each, and its step."""
        for block in range(SHUNT_BLOCKS):
            low, high, size = (self.given(f"_{name}{block}") for name in ("from", "to", "step"))
            yield (low, high), size
