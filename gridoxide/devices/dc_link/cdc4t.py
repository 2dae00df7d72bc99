import math

from gridoxide.devices.dc_link.bridges import Orders, solve_line
from gridoxide.devices.dc_link.start import ShareOfStart
from gridoxide.devices.dc_link.switching import LinkModel, all_of
from gridoxide.devices.dc_link.wiring import TwoTerminal
from gridoxide.language import Parameter
from gridoxide.language.maths import Expr, Pair, both, clamp, cos, maximum, minimum, where

_KA = 1e-3
_LEAST_VOLTAGE = 0.01  # of the starting one: to divide a power by, or between two points
_ROUND_OFF = 1e-9


class CDC4T(LinkModel):
    """Two-terminal DC line, whose converters and line follow their orders at once.

    The record is `'NAME' 'CDC4T' fields /`. The bridges, the line and its orders come from the
    network file. [DC links](../guides/dc-links.md) has the signals, the start and the controls.

    The line blocks when the rectifier's AC voltage falls below VBLOCK, and restarts once that is
    above VUNBL and TBLOCK has passed. The inverter is bypassed when its DC voltage falls below
    VBYPAS, until its AC voltage is above VUNBY and TBYPAS has passed. After either, the voltage
    order rises from RSVOLT at VRAMP; and after a block, the current order from RSCUR at CRAMP.
    A rate of 0 means no ramp. While the voltage order rises, VBYPAS is scaled with it.

    The current order stays between C0 and the curve through (V1, C1), (V2, C2) and (V3, C3), which
    is level beyond its ends and reads the inverter's measured DC voltage.

    The typical values are round ones, chosen to ride through faults, and stand for no real link.
    Those in kV and A follow the inverter's starting DC voltage and current.
    """

    wiring = TwoTerminal
    validation = (
        "The textbook bridge equations, solved apart, in each mode of control; the powers "
        "that PSS/E solved for its sample case, within 3%; closed forms for its timers and "
        "ramps. No trajectory of another program."
    )

    alfdy = Parameter("least delay angle", unit="degrees", at_least=0, typical=5.0)
    gamdy = Parameter("least extinction angle", unit="degrees", at_least=0, typical=15.0)
    tvdc = Parameter("lag of the inverter's measured DC voltage", "s", at_least=0, typical=0.05)
    tidc = Parameter("lag of the measured DC current", unit="s", at_least=0, typical=0.05)
    vblock = Parameter("rectifier's AC voltage below which it blocks", typical=0.6)
    vunbl = Parameter("rectifier's AC voltage above which it restarts", typical=0.7)
    tblock = Parameter("shortest block", unit="s", typical=0.1)
    vbypas = Parameter(
        "inverter's DC voltage below which it is bypassed", "kV", typical=ShareOfStart(0.5)
    )
    vunby = Parameter("inverter's AC voltage above which a bypass ends", typical=0.7)
    tbypas = Parameter("shortest bypass", unit="s", typical=0.1)
    rsvolt = Parameter("DC voltage at a restart", "kV", at_least=0, typical=ShareOfStart(0.4))
    rscur = Parameter("DC current at a restart", "A", at_least=0, typical=ShareOfStart(0.3))
    vramp = Parameter("rate at which the voltage order recovers", unit="pu/s", typical=5.0)
    cramp = Parameter("rate at which the current order recovers", unit="pu/s", typical=5.0)
    c0 = Parameter("least current order", unit="A", at_least=0, typical=ShareOfStart(0.1))
    v1 = Parameter("first voltage of the current limit", unit="kV", typical=ShareOfStart(0.3))
    c1 = Parameter("current limit at V1", unit="A", at_least=0, typical=ShareOfStart(0.3))
    v2 = Parameter("second voltage of the limit", unit="kV", typical=ShareOfStart(0.8))
    c2 = Parameter("current limit at V2", unit="A", at_least=0, typical=ShareOfStart(1.0))
    v3 = Parameter("third voltage of the limit", unit="kV", typical=ShareOfStart(0.95))
    c3 = Parameter("current limit at V3", unit="A", at_least=0, typical=ShareOfStart(1.3))
    tcmode = Parameter("shortest time in current control", unit="s", typical=0.1)

    def equations(self, wires: TwoTerminal) -> None:
        blocks = maximum(self.vblock - wires.vm[0], wires.unfit)
        runs = both(1 - self._blocking(wires, blocks), wires.unfit <= 0)
        bypassed, holds_current = self.flag("bypassed"), self.flag("holds_current")
        inverts = runs * (1 - bypassed)
        nominal = where(
            wires.holds_power, self._start_power(wires) / wires.scheduled_kv, wires.start_ka
        )
        voltage_ramp = self.ramp("voltage_ramp", inverts, self.rsvolt / wires.start_kv, self.vramp)
        current_ramp = self.ramp("current_ramp", runs, _KA * self.rscur / nominal, self.cramp)

        wanted = current_ramp.share * self._wanted_current(wires, holds_current)
        limits = _KA * self.c0 / wires.start_ka, self._current_limit(wires) / wires.start_ka
        order = runs * wires.start_ka * self.clip("current_order", wanted / wires.start_ka, *limits)
        orders = Orders(order, inverts * voltage_ramp.share, inverts, self._least_angles(wires))
        self._conduct(wires, orders)

        sag = voltage_ramp.share * self.vbypas - wires.vdc_to
        self._bypassing(wires, bypassed, where(runs, all_of(sag / wires.start_kv, -blocks), -1.0))
        recovered = all_of(voltage_ramp.past_end, current_ramp.past_end)
        self._mode_switch(wires, holds_current, inverts, recovered)
        wires.show_state(runs, bypassed, recovered < 0)
        self.expect(
            maximum(self.vbypas, wires.switch_kv) < wires.start_kv,
            "the inverter starts below VBYPAS or the line's VCMOD, and so switches at once",
        )

    def _conduct(self, wires: TwoTerminal, orders: Orders) -> None:
        flow = solve_line(wires, orders, wires.vm)
        start = solve_line(wires, Orders(wires.start_ka, 1, 1, orders.cosines), wires.start_vms)
        share = self.variable("current_order") * orders.inverts
        wires.draw(self, lambda vm: solve_line(wires, orders, vm).powers, start.powers, share)
        (wires.vdc_from, wires.vdc_to), wires.idc = flow.voltages, flow.current
        wires.alpha, wires.gamma = flow.angles

    def _least_angles(self, wires: TwoTerminal) -> Pair:
        """Their cosines."""
        self.require(maximum(self.alfdy, self.gamdy) < 90, "ALFDY and GAMDY must be below 90")
        alpha, gamma = (cos(math.pi / 180 * angle) for angle in (self.alfdy, self.gamdy))
        starts = wires.bridge(0).start_cosine, wires.bridge(1).start_cosine
        gamma = where(wires.holds_gamma, starts[1], gamma)
        self.repair(
            both(starts[0] <= alpha + _ROUND_OFF, starts[1] <= gamma + _ROUND_OFF),
            "a converter starts below ALFDY or GAMDY, which is widened to the start",
        )
        return maximum(alpha, starts[0]), maximum(gamma, starts[1])

    def _measure(self, name: str, value: Expr, start: Expr, field: str, time: Expr) -> Expr:
        """In pu of `start` as an output."""
        measured = self.lag(name, value / start, self.nonzero_lag(field, time))
        self.guess(name, 1.0)
        return start * measured

    def _measured_rectifier(self, wires: TwoTerminal, inverter: Expr, current: Expr) -> Expr:
        return inverter + wires.resistance * current

    def _start_power(self, wires: TwoTerminal) -> Expr:
        drop = (1 - wires.ordered_end) * wires.resistance * wires.start_ka
        return (wires.start_kv + drop) * wires.start_ka

    def _wanted_current(self, wires: TwoTerminal, holds_current: Expr) -> Expr:
        inverter = self._measure("vdc_measured", wires.vdc_to, wires.start_kv, "TVDC", self.tvdc)
        current = self._measure("idc_measured", wires.idc, wires.start_ka, "TIDC", self.tidc)
        voltage = where(
            wires.ordered_end, inverter, self._measured_rectifier(wires, inverter, current)
        )
        voltage = maximum(voltage, _LEAST_VOLTAGE * wires.start_kv)
        start = self._start_power(wires)
        power = wires.order("pref", start, "MW")
        by_power = power / where(holds_current, wires.scheduled_kv, voltage)
        return where(wires.holds_power, by_power, wires.start_ka + (power - start) / voltage)

    def _current_limit(self, wires: TwoTerminal) -> Expr:
        self.expect(
            both(self.v1 <= self.v2, self.v2 <= self.v3),
            "V1, V2 and V3 do not rise, so the current limit steps where they fall",
        )
        voltage, limit = wires.start_kv * self.variable("vdc_measured"), self.c1
        for low, high, rise in (
            (self.v1, self.v2, self.c2 - self.c1),
            (self.v2, self.v3, self.c3 - self.c2),
        ):
            width = maximum(high - low, _LEAST_VOLTAGE * wires.start_kv)
            limit += rise * clamp((voltage - low) / width, 0, 1)
        return _KA * limit

    def _blocking(self, wires: TwoTerminal, blocks: Expr) -> Expr:
        """1 while it is blocked."""
        stopped = self.flag("stopped")
        waited = self.overdue("block_timer", stopped, self.tblock)
        self.turn("block", "stopped", True, blocks)
        self.turn("restart", "stopped", False, all_of(wires.vm[0] - self.vunbl, -blocks, waited))
        return stopped

    def _bypassing(self, wires: TwoTerminal, bypassed: Expr, sags: Expr) -> None:
        waited = self.overdue("bypass_timer", bypassed, self.tbypas)
        self.turn("bypass", "bypassed", True, sags)
        self.turn("unbypass", "bypassed", False, minimum(wires.vm[1] - self.vunby, waited))

    def _mode_switch(self, wires: TwoTerminal, is_on: Expr, inverts: Expr, recovered: Expr) -> None:
        """A power order would call for ever more current as the DC voltage fell."""
        low = where(inverts, (wires.switch_kv - wires.vdc_to) / wires.start_kv, 1.0)
        waited = self.overdue("mode_timer", is_on, self.tcmode)
        self.turn("current_control", "holds_current", True, where(wires.holds_power, low, -1.0))
        self.turn("power_control", "holds_current", False, all_of(-low, waited, recovered))
