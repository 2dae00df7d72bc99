from gridoxide.devices.unit.inverters.controls import LOWEST_DIVISOR
from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.wind.reactive import ReactiveControl
from gridoxide.language import Bounds, Parameter
from gridoxide.language.blocks import UNLIMITED
from gridoxide.language.maths import Expr, clamp, either, magnitude, maximum, minimum, ratio

_REACTIVE_LIMIT_AT_NO_VOLTAGE = 1.6  # as published


class WT4E1(ReactiveControl):
    """Electrical controller of a type 4 wind turbine: gives [WT4G1](wt4g1.md) its commands.

    **Reactive power.** With VARFLG = 1, `vref` is the reference for the regulated bus's voltage.
    Otherwise `qref` is the order; with PFAFLG = 1, that at the starting active power. An
    integrator makes a voltage order of it, and a second makes the reactive current.

    **Active power.** `pref` is the order, and a regulator trims it until the output agrees. The
    converter hides the turbine, so there is no shaft and no `wind_speed`.

    **Current.** The two commands share the circle IMAXTD. Reactive current is also held below
    IQHL, and below a line through 1.6 pu at no voltage and QMX at 1 pu.
    """

    writes = "iq_command"
    validation = (
        "OpenIPSL (`wt4_fault`), in voltage control with reactive priority: within 0.3 MW and Mvar "
        "at a step of 0.1 ms, with the readings that WT4G1's page names, and with KIV = 0, since "
        "that case ran with the integrator off. KIV and its other modes: closed forms only."
    )

    bus = Parameter("bus whose voltage is regulated; 0 for the unit's own", unit="")
    pfaflg = Parameter("with VARFLG = 0: 1 to hold the power factor", unit="", one_of=(0, 1))
    varflg = Parameter("1 to regulate voltage", unit="", one_of=(0, 1))
    pqflag = Parameter("1 if active current comes first, 0 if reactive", unit="", one_of=(0, 1))
    tfv = Parameter("reactive order time constant", unit="s", at_least=0)
    kpv = Parameter("voltage regulator's proportional gain")
    kiv = Parameter("voltage regulator's integral gain", unit="1/s")
    kpp = Parameter("power regulator's proportional gain", at_least=0)
    kip = Parameter("power regulator's integral gain", unit="1/s")
    kf = Parameter("power regulator's rate feedback", unit="s", at_least=0)
    tf = Parameter("rate feedback time constant", unit="s", at_least=0)
    qmx = Parameter("highest reactive order")
    qmn = Parameter("lowest reactive order")
    ipmax = Parameter("highest active current", above=0)
    trv = Parameter("voltage filter time constant", unit="s", at_least=0)
    dpmx = Parameter("most that the power regulator's integrator takes off the order")
    dpmn = Parameter("least that the integrator takes off the order; negative")
    t_power = Parameter("power filter time constant", unit="s", at_least=0)
    kqi = Parameter("gain from the reactive error to the voltage order", unit="1/s")
    vmincl = Parameter("lowest voltage order")
    vmaxcl = Parameter("highest voltage order")
    kvi = Parameter("gain from the voltage error to the reactive current", unit="1/s")
    tv = Parameter("time constant of KPV's path", unit="s", at_least=0)
    tp = Parameter("power filter time constant, for the power factor", unit="s", at_least=0)
    imaxtd = Parameter("highest total current", above=0)
    iphl = Parameter("hard limit on active current", above=0)
    iqhl = Parameter("hard limit on reactive current", at_least=0)

    def equations(self, wires: Inverter) -> None:
        ipmax, iqmax = self._limits(wires.vt)
        error = self.voltage_order(wires, self._reactive_order(wires)) - wires.vt
        self.initially(error)
        error *= wires.online
        wires.iq_command = self.integrate("iq_command", self.kvi * error, limits=(-iqmax, iqmax))
        self.guess("iq_command", wires.start_q / wires.vt)
        wires.p_command = self.define("p_order", wires.p_order - self._power_trim(wires))
        current = wires.p_command / maximum(wires.vt, LOWEST_DIVISOR)
        wires.ip_command = self.clip("ip_command", current, -UNLIMITED, ipmax)

    def _limits(self, vt: Expr) -> Bounds:
        line = self.qmx + (_REACTIVE_LIMIT_AT_NO_VOLTAGE - self.qmx) * (1 - vt)
        ceilings = minimum(self.ipmax, self.iphl), clamp(line, 0.0, self.iqhl)
        return self.current_limits(self.pqflag, self.imaxtd, ceilings)

    def _reactive_order(self, wires: Inverter) -> Expr:
        if self.holds(self.varflg):
            self.expect(self.pfaflg == 0, "PFAFLG is ignored, since VARFLG is 1")
            return self.plant_regulator(wires, magnitude(*self.regulated_bus(wires)))
        if self.holds(self.pfaflg):
            return self.within_limits(self.at_power_factor(wires, "p_for_factor", self.tp))
        return self.within_limits(wires.q_order)

    def _power_trim(self, wires: Inverter) -> Expr:
        excess = self.lag("p_filtered", wires.pe, self.t_power) - wires.p_order
        self.initially(excess)
        excess *= wires.online
        self.expect(either(self.tf > 0, self.kf == 0), "KF has no time constant, and is left out")
        integral, gain = self.variable("p_integral"), ratio(self.kf, self.tf)
        if self.holds(gain != 0):
            # The feedback passes straight through KPP, so that loop is solved for here.
            lagged = self.variable("_trim_lagged")
            excess = (excess - gain * (integral - lagged)) * (1 / (1 + gain * self.kpp))
            self.lag("_trim_lagged", self.kpp * excess + integral, self.tf)
        self.integrate("p_integral", self.kip * excess, limits=(self.dpmn, self.dpmx))
        return self.kpp * excess + integral
