"""The control blocks that inverter models share."""

from gridoxide.devices.branch.flow import Flow
from gridoxide.devices.unit.roles import UnitModel
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language import Bounds
from gridoxide.language.blocks import UNLIMITED, Blocks
from gridoxide.language.maths import (
    Expr,
    absolute,
    both,
    clamp,
    either,
    maximum,
    minimum,
    negated,
    sqrt,
    where,
)

# An integrator that stopped at once would make the equations jump inside a step. It stops over
# this time, in s, and so runs on about as far as it does in one of PSS/E's steps.
STOPPING_TIME = 0.005
# With less than this left, a gentler curve replaces the circle, whose slope is unbounded.
_LEAST_EXACT_REST = 0.05
LOWEST_DIVISOR = 0.01  # pu of voltage, as published
IDLE_POWER = 1e-6
_LEAST_SIGNED_POWER = 0.02  # below it, losses and charging may decide a flow's sign


def rest_of_circle(limit: Expr, taken: Expr) -> Expr:
    """What a circular limit leaves at right angles to what is `taken`."""
    square = maximum(limit * limit - taken * taken, 0.0)
    return square / sqrt(maximum(square, _LEAST_EXACT_REST**2))


def stopped(rate: Expr, value: Expr, limits: Bounds) -> Expr:
    """An integrator's rate, cut off where it would drive `value` further past a limit."""
    below, above = ((limit - value) * (1 / STOPPING_TIME) for limit in limits)
    return clamp(rate, minimum(below, 0.0), maximum(above, 0.0))


def _agrees_with_output(wires: Unit, flow: Flow) -> Expr:
    """In the sign of its active power; or of its reactive power, if the unit starts idle."""
    is_idle = absolute(wires.start_p) < _LEAST_SIGNED_POWER
    agreement = where(is_idle, flow.q * wires.start_q, flow.p * wires.start_p)
    return agreement > -(_LEAST_SIGNED_POWER**2)


class ControlBlocks(Blocks):
    def dead_band(self, value: Expr, low: Expr, high: Expr) -> Expr:
        """How far `value` lies outside the band."""
        self.expect(
            both(low <= 0, high >= 0),
            "a dead band does not span zero; its lower edge is taken as negative, "
            "and its upper as positive",
        )
        low, high = -absolute(low), absolute(high)
        # Unlike a clamp, this has a slope of 1 at zero when the band has no width.
        return where(value >= high, value - high, where(value <= low, value - low, 0.0))

    def regulator(
        self, name: str, error: Expr, gains: tuple[Expr, Expr], limits: Bounds, running: Expr = 1.0
    ) -> Expr:
        """kp + ki/s. The integrator stops while it would drive the output further past a limit."""
        wanted = gains[0] * error + self.variable(f"{name}_integral")
        output = self.clip(name, wanted, *limits)
        push = running * gains[1] * error
        brake = clamp((wanted - output) * (1 / STOPPING_TIME), minimum(push, 0), maximum(push, 0))
        self.integrate(f"{name}_integral", where(wanted == output, push, push - brake))
        return output

    def rate_limits(self, fields: str, fall: Expr, rise: Expr, cure: str = "") -> Bounds:
        """Records give 0 for no limit, and as a limit it would let a signal move one way only."""
        self.expect(
            both(fall < 0, rise > 0),
            f"{fields} is 0 or has the wrong sign, and is taken as no limit{cure}",
        )
        return where(fall < 0, fall, -UNLIMITED), where(rise > 0, rise, UNLIMITED)

    def growth_rate(self, name: str, command: Expr, time: Expr, growth: Expr) -> Expr:
        """The rate of the lag `name`, limited to `growth` only while it moves away from zero."""
        value = self.variable(name)
        low = -growth - maximum(value, 0) * (1 / time)
        high = growth - minimum(value, 0) * (1 / time)
        return self.clip(f"{name}_rate", (command - value) * (1 / time), low, high)

    def latch(self, name: str, condition: Expr) -> Expr:
        """Whether `condition` held at the end of the last step."""
        # The start solves for what is remembered, and may leave round-off on a zero.
        return self.remember(name, condition, condition) > 0.5

    def current_limits(self, active_first: Expr, limit: Expr, ceilings: Bounds) -> Bounds:
        """The most active and reactive current, for the caller's `ip_command` and `iq_command`."""
        active = reactive = limit
        if self.holds(active_first):
            reactive = rest_of_circle(limit, self.variable("ip_command"))
        else:
            active = rest_of_circle(limit, self.variable("iq_command"))
        return minimum(active, ceilings[0]), minimum(reactive, ceilings[1])


class Controls(ControlBlocks, UnitModel):
    """A unit's model that is drawn with those blocks."""

    def flow_or_output(self, wires: Unit, from_bus: Expr, is_used: Expr = 1.0) -> Flow:
        """The monitored flow, on the machine's base. A negative `from_bus` reverses it."""
        flow = self.monitored_flow()
        if flow is None:
            return Flow(wires.v_real, wires.v_imaginary, wires.i_real, wires.i_imaginary)
        scale = where(from_bus < 0, -1.0, 1.0) * wires.system_mva / wires.base_mva
        flow = flow._replace(i_real=scale * flow.i_real, i_imaginary=scale * flow.i_imaginary)
        self.expect_at_start(
            "_flow_agrees",
            either(negated(is_used), _agrees_with_output(wires, flow)),
            "the monitored flow has the opposite sign to the unit's output. If more output lowers "
            "it, the control acts the wrong way: change the sign of the branch's first bus",
        )
        return flow

    def at_power_factor(self, wires: Unit, name: str, time: Expr) -> Expr:
        """The reactive power that keeps the starting power factor. `name` is the filtered power."""
        power = self.lag(name, wires.pe, time)
        # A unit that starts with no active power has no power factor, and holds its Q.
        idle = absolute(wires.start_p) < IDLE_POWER
        return wires.reactive_set_point(wires.start_q) * where(idle, 1.0, power / wires.start_p)
