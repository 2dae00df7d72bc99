from typing import ClassVar

from gridoxide.devices.branch.flow import Flow
from gridoxide.devices.unit.inverters.controls import Controls
from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.roles import PLANT
from gridoxide.language import Label, Parameter
from gridoxide.language.maths import (
    Expr,
    absolute,
    both,
    either,
    magnitude,
    minimum,
    negated,
    where,
)

_ENDLESS_BAND = 0.5  # pu


class REPCA1(Controls):
    """Plant controller (WECC's REPC_A): regulates voltage or reactive power, and active power.

    It gives orders to REECA1, REECB1, REECC1 or REGFM_A1. Flows are those into the monitored branch
    at its first bus; or out of the branch at that bus, if its number is negative. With no branch,
    they are the unit's own output. They, RC and XC are per unit on the machine's base. Frequency
    is that of the regulated bus, through a 0.04 s lag. A flow that starts with the opposite sign to
    the unit's output draws a warning, since a reversed branch drives the plant to a limit.

    With REFFLAG = 1, `vref` is the reference for the compensated voltage; otherwise `qref` is that
    for the monitored reactive power. With FFLAG = 1, `pref` is the reference for the monitored
    power; otherwise it goes straight to the inverter.

    Records often turn the reactive regulator off, by a dead band of 0.5 pu or more each way, by
    gains of 0, or by EMAX = EMIN = 0. A change of order then goes straight to the inverter too:
    that of `qref`, or of `vref` where the inverter takes a voltage.
    """

    wiring, role, stage = Inverter, "plant controller", PLANT
    user_names: ClassVar[tuple[str, ...]] = ("REPCAU1", "REPCTAU1")
    branch_fields = ("from_bus", "to_bus", "circuit")
    validation = (
        "PSS/E (`rena_*`, `multigen_unit_trip`); the `rena_ref_flag*` cases to 1e-5 pu once the "
        "error of PSS/E's own step is taken out. Its remote bus, monitored branch, compensation, "
        "freeze and frequency droop: closed forms of the published diagram only. The sign of "
        "a negative bus is as InterPSS reads PSS/E's records."
    )

    bus = Parameter("bus whose voltage is regulated; 0 for the unit's own", unit="")
    from_bus = Parameter("bus where the flow is measured; negative to reverse it; 0 for none", "")
    to_bus = Parameter("the monitored branch's other bus", unit="")
    circuit = Label("the monitored branch's circuit", unit="")
    vcflag = Parameter("1 for line-drop compensation, 0 for droop", unit="", one_of=(0, 1))
    refflag = Parameter("1 to regulate voltage, 0 reactive power", unit="", one_of=(0, 1))
    fflag = Parameter("1 to regulate active power and frequency", unit="", one_of=(0, 1))
    tfltr = Parameter("voltage or reactive power filter time constant", unit="s", at_least=0)
    kp = Parameter("reactive regulator's proportional gain")
    ki = Parameter("reactive regulator's integral gain", unit="1/s")
    tft = Parameter("lead time constant", unit="s")
    tfv = Parameter("lag time constant", unit="s", at_least=0)
    vfrz = Parameter("voltage below which the reactive regulator's integrator is frozen")
    rc = Parameter("line-drop resistance")
    xc = Parameter("line-drop reactance")
    kc = Parameter("reactive droop")
    emax = Parameter("highest reactive error")
    emin = Parameter("lowest reactive error")
    dbd1 = Parameter("lower edge of the reactive error's dead band")
    dbd2 = Parameter("upper edge of the reactive error's dead band")
    qmax = Parameter("highest reactive order")
    qmin = Parameter("lowest reactive order")
    kpg = Parameter("power regulator's proportional gain")
    kig = Parameter("power regulator's integral gain", unit="1/s")
    tp = Parameter("power filter time constant", unit="s", at_least=0)
    fdbd1 = Parameter("lower edge of the frequency error's dead band")
    fdbd2 = Parameter("upper edge of the frequency error's dead band")
    femax = Parameter("highest power error")
    femin = Parameter("lowest power error")
    pmax = Parameter("highest power order")
    pmin = Parameter("lowest power order")
    tg = Parameter("power order time constant", unit="s", at_least=0)
    ddn = Parameter("power shed for each pu of frequency above the band")
    dup = Parameter("power added for each pu of frequency below the band")

    def equations(self, wires: Inverter) -> None:
        if not wires.asks_for("p_order"):
            is_controlled = any(model.role == "electrical controller" for model in wires.models)
            lack = "controller that takes its orders" if is_controlled else "electrical controller"
            self.expect(False, f"it can have no effect with no {lack}")
            return
        voltage = self.voltage_at(self.bus) if self.holds(self.bus != 0) else wires.bus_voltage
        drop = where(self.vcflag, absolute(self.rc) + absolute(self.xc), self.kc)
        is_used = either(either(self.fflag, self.refflag == 0), drop != 0)
        flow = self.flow_or_output(wires, self.from_bus, is_used)
        if wires.asks_for("q_order"):
            order = self._reactive_order(wires, voltage, flow)
            wires.q_order = order + self._bypass(wires, is_voltage=False)
        elif wires.asks_for("v_order"):
            order = self._reactive_order(wires, voltage, flow) + wires.v_bias
            wires.v_order = order + self._bypass(wires, is_voltage=True)
        else:
            self.expect(False, "its reactive order is ignored, since the power factor is held")
        if self.holds(self.fflag):
            wires.p_order = self._power_order(wires, voltage, flow)

    def _reactive_order(self, wires: Inverter, voltage: tuple[Expr, Expr], flow: Flow) -> Expr:
        q = flow.q
        if self.holds(self.refflag):
            measured = self.lag("v_filtered", self._compensated(voltage, flow, q), self.tfltr)
            error = wires.vref - measured
        else:
            reference = self.define("q_reference", wires.reactive_set_point(q))
            error = reference - self.lag("q_filtered", q, self.tfltr)
        self.initially(error)
        error = self.dead_band(error, self.dbd1, self.dbd2)
        error = self.clip("q_error", wires.regulating * error, self.emin, self.emax)
        running = 1.0
        if not self.always(self.vfrz <= 0):
            running = 1 - self.latch("_frozen", magnitude(*voltage) < self.vfrz)
        gains, limits = (self.kp, self.ki), (self.qmin, self.qmax)
        order = self.regulator("q_regulator", error, gains, limits, running)
        return self.lead_lag("q_order", order, self.tft, self.tfv)

    def _bypass(self, wires: Inverter, is_voltage: bool) -> Expr:
        """The change of order, where the regulator would never pass it on."""
        is_deaf = minimum(absolute(self.dbd1), absolute(self.dbd2)) >= _ENDLESS_BAND
        is_shut = both(self.emax == 0, self.emin == 0)
        self.expect(negated(is_shut), "EMAX and EMIN are 0, which turns its reactive regulator off")
        if not self.holds(either(either(is_deaf, is_shut), both(self.kp == 0, self.ki == 0))):
            return 0.0
        if self.holds(self.refflag) == is_voltage:
            order = wires.vref if is_voltage else self.variable("q_reference")
            return order - self.starting("_order_start", order)
        idle, used = ("qref", "vref") if is_voltage else ("vref", "qref")
        self.expect(False, f"its reactive regulator is off, so {used} acts and {idle} does not")
        # The regulator has the other kind of reference, so nothing else gives this one a start.
        start = wires.start_vm if is_voltage else wires.start_q
        change = (wires.vref if is_voltage else wires.reactive_set_point(start)) - start
        self.initially(change)
        return change

    def _compensated(self, voltage: tuple[Expr, Expr], flow: Flow, q: Expr) -> Expr:
        if not self.holds(self.vcflag):
            return magnitude(*voltage) + self.kc * q
        return magnitude(
            voltage[0] - self.rc * flow.i_real + self.xc * flow.i_imaginary,
            voltage[1] - self.rc * flow.i_imaginary - self.xc * flow.i_real,
        )

    def _power_order(self, wires: Inverter, voltage: tuple[Expr, Expr], flow: Flow) -> Expr:
        error = wires.pref - self.lag("p_filtered", flow.p, self.tp)
        self.initially(error)
        if not self.always((self.ddn == 0) * (self.dup == 0)):
            slip = self.frequency_of("slip", voltage, wires.base_speed)
            shortfall = self.dead_band(-slip, self.fdbd1, self.fdbd2)
            error += where(shortfall > 0, self.dup, self.ddn) * shortfall
        is_off = either(both(self.femax == 0, self.femin == 0), both(self.kpg == 0, self.kig == 0))
        self.expect(negated(is_off), "FEMAX and FEMIN, or KPG and KIG, are 0, so power is held")
        error = self.clip("p_error", wires.regulating * error, self.femin, self.femax)
        order = self.regulator("p_regulator", error, (self.kpg, self.kig), (self.pmin, self.pmax))
        return self.lag("p_order", order, self.tg)
