from typing import Any, NamedTuple

from gridoxide.devices.dc_link.switching import LinkModel, all_of
from gridoxide.devices.dc_link.wiring import SIDES, Powers, Vsc
from gridoxide.language import Parameter
from gridoxide.language.maths import (
    Expr,
    Pair,
    absolute,
    both,
    clamp,
    magnitude,
    maximum,
    minimum,
    sqrt,
    where,
)

# Below this voltage the reactive current fades, since a current of fixed size has no angle there.
_REACTIVE_FADE = 0.2
_FREEZING_BAND = 0.1  # pu
_LEAST_ROOT = 1e-12  # keeps the slope of a square root finite
_HEADROOM = 1.001  # a start on the current limit would be on a corner of the equations


class _Flow(NamedTuple):
    current: Expr  # kA, from the ordered end
    bounds: Pair  # on that
    powers: Powers


class VSCLINK(LinkModel):
    """VSC DC line: a power order, control of each end's voltage or reactive power, and limits.

    It is a generic model, and not PSS/E's VSCDCT. The ratings, the losses and each converter's
    TYPE and MODE come from the network file. [DC links](../guides/dc-links.md) has the signals.

    One converter holds the DC voltage exactly, so what one end draws the other delivers, less the
    losses. The DC current follows the power order through TP. With MODE = 1, a converter regulates
    its bus, or REMOT, by a PI controller with a droop. With MODE = 2, it follows a reactive order,
    which moves with the active power at the file's power factor. Reactive current follows through
    TQ, within IQMAX, MAXQ and MINQ, and comes first. The active current has the rest of IMAX, at
    whichever end has less. It fades in proportion below VFADE, and reactive current below 0.2 pu.
    The integrator slows below VFADE, and stands still from 0.1 pu lower.

    Both converters block when either AC voltage falls below VBLOCK. They restart once both are
    above VUNBL and TBLOCK has passed, and the power order then rises at PRAMP.

    Currents are in pu of each converter's rating: SMAX at 1 pu of voltage, or the file's IMAX if
    that is less. The typical values are round ones that ride through faults without blocking.
    """

    wiring, has_record = Vsc, False
    validation = (
        "Closed forms: the balance of its power and losses, its droop, its current limit and its "
        "lag. No trajectory of another program."
    )

    tp = Parameter("lag of the DC current", unit="s", above=0, typical=0.05)
    tq = Parameter("lag of the reactive current", unit="s", above=0, typical=0.02)
    kp = Parameter("proportional gain on the voltage", at_least=0, typical=2.0)
    ki = Parameter("integral gain on the voltage", unit="1/s", above=0, typical=40.0)
    droop = Parameter("voltage given up for each pu of reactive current", at_least=0, typical=0.02)
    imax = Parameter("largest current", above=0, typical=1.0)
    iqmax = Parameter("largest reactive current", above=0, typical=0.9)
    vfade = Parameter("voltage below which the active current fades", above=0, typical=0.7)
    vblock = Parameter("voltage below which it blocks; 0 for none", at_least=0, typical=0.0)
    vunbl = Parameter("voltage above which it restarts", at_least=0, typical=0.7)
    tblock = Parameter("shortest block", unit="s", at_least=0, typical=0.1)
    pramp = Parameter(
        "rate at which the order recovers; 0 for no ramp", "pu/s", at_least=0, typical=5.0
    )

    def equations(self, wires: Vsc) -> None:
        self.require(self.iqmax <= self.imax, "IQMAX is above IMAX. Lower it")
        self.repair(
            maximum(self._start_current(wires, 0), self._start_current(wires, 1)) <= self.imax,
            "a converter starts beyond IMAX, which is widened to the start",
        )
        runs = self._blocking(wires)
        ramp = self.ramp("power_ramp", runs, 0.0, self.pramp)
        ordered = int(self.holds(wires.ordered_end == 1))
        base = wires.converter(ordered).rating / wires.start_kv  # kA
        wanted, reactive = (
            base * self.variable("current"),
            [self.variable(f"iq_{s}") for s in SIDES],
        )

        def powers(vm: Any) -> Powers:
            return self._flow(wires, ordered, vm, runs, wanted, reactive).powers

        current, bounds, drawn = self._flow(wires, ordered, wires.vm, runs, wanted, reactive)
        # The order is for power from `from` to `to`, and the current flows from the ordered end.
        sign = 1 - 2 * ordered
        order = sign * wires.order("pref", sign * wires.start_powers[ordered][0], "MW")
        goal = current + (ramp.share * order - drawn[ordered][0]) / wires.start_kv
        # The goal is limited as the current is, so that the state does not wind up.
        self.lag("current", clamp(goal, *bounds) / base, self.tp)
        self.guess("current", wires.start_ka / base)

        starts = [self._start_reactive(wires, end) for end in (0, 1)]
        at_start = self._flow(wires, ordered, wires.start_vms, 1.0, wires.start_ka, starts).powers
        for end in (0, 1):
            self._reactive_control(wires, end, runs, drawn[end][0] - at_start[end][0])
        wires.draw(self, powers, at_start, runs)
        voltages = [wires.start_kv + wires.resistance * current, wires.start_kv][::sign]
        wires.vdc_from, wires.vdc_to = (runs * voltage for voltage in voltages)
        wires.idc = sign * current
        wires.show_state(runs, 0.0, ramp.past_end < 0)

    def _blocking(self, wires: Vsc) -> Expr:
        """1 while it runs."""
        stopped, lowest = self.flag("stopped"), minimum(*wires.vm)
        blocks = maximum(self.vblock - lowest, wires.unfit)
        waited = self.overdue("block_timer", stopped, self.tblock)
        self.turn("block", "stopped", True, blocks)
        self.turn("restart", "stopped", False, all_of(lowest - self.vunbl, -blocks, waited))
        return both(1 - stopped, wires.unfit <= 0)

    def _flow(
        self, wires: Vsc, ordered: int, vm: Any, runs: Expr, wanted: Expr, reactive: list[Expr]
    ) -> _Flow:
        """The DC current, which is `wanted` if both ends can carry that; and what they draw."""
        rooms, losses, q = [], [], []
        for end in (0, 1):
            largest = maximum(self.imax, _HEADROOM * self._start_current(wires, end))
            data, spare = wires.converter(end), largest**2 - reactive[end] ** 2
            fade = minimum(vm[end] / minimum(self.vfade, wires.start_vms[end]), 1)
            rooms.append(runs * data.rating * vm[end] * fade * sqrt(maximum(spare, _LEAST_ROOT)))
            loss = maximum(data.fixed_loss + data.loss_per_ka * absolute(wanted), data.least_loss)
            losses.append(minimum(loss, rooms[end]))
            fade = minimum(vm[end] / _REACTIVE_FADE, 1)
            q.append(-runs * data.rating * vm[end] * fade * reactive[end])
        kv, other = wires.start_kv, 1 - ordered

        def sending(power: Expr) -> Expr:
            square = maximum(kv * kv + 4 * wires.resistance * power, _LEAST_ROOT)
            return 2 * power / (kv + sqrt(square))

        low = maximum(
            sending(-rooms[ordered] - losses[ordered]), (losses[other] - rooms[other]) / kv
        )
        high = minimum(
            sending(rooms[ordered] - losses[ordered]), (losses[other] + rooms[other]) / kv
        )
        current = clamp(wanted, low, high)
        near: Pair = (kv + wires.resistance * current) * current + losses[ordered], q[ordered]
        far: Pair = losses[other] - kv * current, q[other]
        return _Flow(current, (low, high), (far, near) if ordered else (near, far))

    def _start_current(self, wires: Vsc, end: int) -> Expr:
        rating, power = wires.converter(end).rating, magnitude(*wires.start_powers[end])
        return power / (rating * wires.start_vms[end])

    def _start_reactive(self, wires: Vsc, end: int) -> Expr:
        return -wires.start_powers[end][1] / (wires.converter(end).rating * wires.start_vms[end])

    def _reactive_control(self, wires: Vsc, end: int, runs: Expr, more_power: Expr) -> None:
        """Its current is positive when it generates."""
        data, side, start = wires.converter(end), SIDES[end], self._start_reactive(wires, end)
        per_mvar = 1 / (data.rating * maximum(wires.vm[end], _REACTIVE_FADE))
        low, high = (clamp(q * per_mvar, -self.iqmax, self.iqmax) for q in (data.q_min, data.q_max))
        if self.holds(data.regulates):
            voltage = magnitude(*self.trace.terminal(self.scope, data.regulated_bus).voltage)
            vref = wires.set_point(f"vref_{side}", voltage + self.droop * start)
            error = vref - voltage - self.droop * self.variable(f"iq_{side}")
            name = f"integral_{side}"
            # It rests in a dip, or it would drive the voltage high when the fault clears.
            awake = clamp(1 + (wires.vm[end] - self.vfade) / _FREEZING_BAND, 0, 1)
            rate = where(runs, awake * self.ki * error, -self.variable(name) / self.tq)
            wanted = self.kp * error + self.integrate(name, rate, limits=(low, high))
            self.guess(name, start)
        else:
            order = wires.order(f"qref_{side}", wires.start_powers[end][1], "Mvar")
            wanted = -(order + data.q_per_p * more_power) * per_mvar
        self.lag(f"iq_{side}", runs * self.clip(f"iq_order_{side}", wanted, low, high), self.tq)
        self.guess(f"iq_{side}", start)
