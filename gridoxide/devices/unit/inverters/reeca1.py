from gridoxide.devices.unit.inverters.curves import current_ceiling
from gridoxide.devices.unit.inverters.electrical import ElectricalControl
from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.language import Bounds, Parameter
from gridoxide.language.maths import Expr, absolute, both, negated, where

_EXPIRED = 1e-9  # s; what summing the steps can leave on a timer


class REECA1(ElectricalControl):
    """Electrical controller for wind and solar plants (WECC's REEC_A), for REGCA1.

    It is REECB1 with current limits that depend on voltage, and with holds after a dip. Its
    injection through KQV acts only in a dip, and for as long as THLD prolongs it. The tables end
    at a point that is (0, 0), and one whose currents are all zero sets no limit. PFLAG
    multiplies the power order by the generator's speed, if the unit has [WTDTA1](wtdta1.md).

    DPMAX and DPMIN limit the rate of the lag TPORD, as in PSS/E's diagram. Dynawo limits the rate
    of that lag's input, and so restores power faster where an order has built up during a dip.

    With no plant controller, `pref` is its power order, and with QFLAG = 1 and VFLAG = 0 `vref` is
    its voltage order. Otherwise `qref` is its reactive order; with PFFLAG = 1, that at the starting
    active power. A remote bus serves the voltage regulator only.
    """

    user_names = ("REECAU1",)
    validation = (
        "PSS/E's results for REECB1 (`rena_ref_flag*`), with records that make the two the same. "
        "OpenIPSL (`reeca1_fault`, `wtdta1_fault`), with its active table and PFLAG. Dynawo "
        "(`wt4b_dynawo_dip`), with its dip logic and both regulators: within 1.1 MW and 1.7 Mvar "
        "once DPMAX is lifted. Its holds: closed forms of the published diagram only."
    )

    bus = Parameter("bus whose voltage is regulated; 0 for the unit's own", unit="")
    pfflag = Parameter("1 to hold the starting power factor", unit="", one_of=(0, 1))
    vflag = Parameter("with QFLAG: 1 to regulate Q, 0 to regulate V", unit="", one_of=(0, 1))
    qflag = Parameter("1 for the regulators, 0 for current from Q/V", unit="", one_of=(0, 1))
    pflag = Parameter("1 to multiply the power order by the generator's speed", "", one_of=(0, 1))
    pqflag = Parameter("1 if active current comes first, 0 if reactive", unit="", one_of=(0, 1))
    vdip = Parameter("voltage below which a dip begins")
    vup = Parameter("voltage above which a swell begins, which is treated as a dip; 0 for none")
    trv = Parameter("voltage filter time constant", unit="s", at_least=0)
    dbd1 = Parameter("lower edge of the voltage error's dead band")
    dbd2 = Parameter("upper edge of the voltage error's dead band")
    kqv = Parameter("reactive current injected for each pu of voltage error")
    iqh1 = Parameter("highest injected current")
    iql1 = Parameter("lowest injected current")
    vref0 = Parameter("reference for the injection; 0 for the starting voltage")
    iqfrz = Parameter("current injected after a dip, if THLD is positive")
    thld = Parameter("time after a dip for IQFRZ; if negative, for the injection to go on", "s")
    thld2 = Parameter("time after a dip for which the active limit is held", "s", at_least=0)
    tp = Parameter("power filter time constant", unit="s", at_least=0)
    qmax = Parameter("highest order to the reactive power regulator")
    qmin = Parameter("lowest order to the reactive power regulator")
    vmax = Parameter("highest order to the voltage regulator")
    vmin = Parameter("lowest order to the voltage regulator")
    kqp = Parameter("reactive power regulator's proportional gain")
    kqi = Parameter("reactive power regulator's integral gain", unit="1/s")
    kvp = Parameter("voltage regulator's proportional gain")
    kvi = Parameter("voltage regulator's integral gain", unit="1/s")
    vbias = Parameter("added to the plant controller's order, with VFLAG = 0")
    tiq = Parameter("reactive current time constant, with QFLAG = 0", unit="s", at_least=0)
    dpmax = Parameter("fastest rise of the power order; 0 for no limit", unit="pu/s")
    dpmin = Parameter("fastest fall of the power order; negative, or 0 for no limit", unit="pu/s")
    pmax = Parameter("highest power order")
    pmin = Parameter("lowest power order")
    imax = Parameter("highest total current", above=0)
    tpord = Parameter("power order time constant", unit="s", at_least=0)
    vq1 = Parameter("voltage of point 1 of the reactive limit")
    iq1 = Parameter("most reactive current at VQ1", at_least=0)
    vq2 = Parameter("voltage of point 2 of the reactive limit")
    iq2 = Parameter("most reactive current at VQ2", at_least=0)
    vq3 = Parameter("voltage of point 3 of the reactive limit")
    iq3 = Parameter("most reactive current at VQ3", at_least=0)
    vq4 = Parameter("voltage of point 4 of the reactive limit")
    iq4 = Parameter("most reactive current at VQ4", at_least=0)
    vp1 = Parameter("voltage of point 1 of the active limit")
    ip1 = Parameter("most active current at VP1", at_least=0)
    vp2 = Parameter("voltage of point 2 of the active limit")
    ip2 = Parameter("most active current at VP2", at_least=0)
    vp3 = Parameter("voltage of point 3 of the active limit")
    ip3 = Parameter("most active current at VP3", at_least=0)
    vp4 = Parameter("voltage of point 4 of the active limit")
    ip4 = Parameter("most active current at VP4", at_least=0)

    def power_demand(self, wires: Inverter) -> Expr:
        if wires.is_set("generator_speed") and self.holds(self.pflag):
            return wires.p_order * wires.generator_speed
        self.expect(self.pflag == 0, "PFLAG has no effect, since the unit has no drive train")
        return wires.p_order

    def limits(self, voltage: Expr) -> Bounds:
        ceilings = current_ceiling(self, "p", voltage), current_ceiling(self, "q", voltage)
        ipmax, iqmax = self.current_limits(self.pqflag, self.imax, ceilings)
        if self.always(self.thld2 == 0):
            return ipmax, iqmax
        following = where(self.variable("_outside"), ipmax, self.variable("_ipmax_held"))
        held = self.remember("_ipmax_held", following, ipmax)
        return where(self._just_after_dip("_ip_timer", self.thld2), held, ipmax), iqmax

    def injection(self, support: Expr) -> Expr:
        after = 0.0
        if not self.always(self.thld == 0):
            holding = self._just_after_dip("_iq_timer", absolute(self.thld))
            after = holding * where(self.thld > 0, self.iqfrz, support)
        return where(self.variable("dip"), support, after)

    def bias(self) -> Expr:
        return self.vbias

    def _just_after_dip(self, timer: str, time: Expr) -> Expr:
        dip = self.variable("dip")
        left = self.variable(timer) - self.elapsed
        # It jumps to -1 as it runs out, so that an adaptive step sees that however little is left.
        following = where(dip, time, where(left > _EXPIRED, left, -1.0))
        return both(negated(dip), self.remember(timer, following, start=-1.0) > _EXPIRED)
