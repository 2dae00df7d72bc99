from gridoxide.devices.svc import CompensatorBlocks, time_constant
from gridoxide.devices.unit.compensators.terminal import Compensator
from gridoxide.devices.unit.wiring import Unit
from gridoxide.language import Parameter
from gridoxide.language.maths import maximum, minimum

_LOWEST_CUTOUT = 0.05  # pu; a current that did not fade would have no direction at zero voltage
_LEAST_FADE = 1e-3


class CSTATT(CompensatorBlocks, Compensator):
    """STATCOM: a converter's voltage behind a reactance, which makes reactive current only.

    The error is `vref` + `vs_in` less the voltage and DROOP times the current. It passes through
    two lead-lags with non-windup limits, and K/s makes the inner voltage `e` of it. The current is
    `iq` = (`e` − voltage)/XT, on the unit's base, and is positive when capacitive.

    The current stays between −ILMAX and ICMAX, and below VCUTOUT both limits fall in proportion to
    the voltage. `e` stops where the current reaches a limit, and at ELIMIT. So it falls with the
    voltage in a fault, and the unit may absorb for some tens of ms after clearing.

    It cannot energise an island, and does not use ZSORCE. ACC has no effect. The typical values are
    the defaults of OPAL-RT's Modelica library for CSTCNT, which has the same diagram.
    """

    validation = (
        "The published diagram's transfer function, and closed forms for its droop and its limits. "
        "Not compared with another program."
    )

    t1 = time_constant("first lead time constant", 0.1)
    t2 = time_constant("second lead time constant", 0.1)
    t3 = time_constant("first lag time constant", 0.1)
    t4 = time_constant("second lag time constant", 0.1)
    k = Parameter("integral gain", unit="1/s", above=0, typical=40)
    droop = Parameter("voltage given up for each pu of current", at_least=0, typical=0.025)
    vmax = Parameter("highest output of the lead-lags", above=0, typical=999)
    vmin = Parameter("lowest output of the lead-lags; negative", typical=-999)
    icmax = Parameter("highest capacitive current", at_least=0, typical=1.25)
    ilmax = Parameter("highest inductive current; positive", at_least=0, typical=1.25)
    vcutout = Parameter("voltage below which ICMAX and ILMAX fall", at_least=0, typical=0.2)
    elimit = Parameter("highest inner voltage", above=0, typical=1.2)
    xt = Parameter("reactance of its transformer", above=0, typical=0.1)
    acc = Parameter("acceleration of PSS/E's iteration; no part of the model", "", typical=0.5)

    def equations(self, wires: Unit) -> None:
        self.require(self.vmin < 0, "VMIN is not below 0, so its voltage cannot fall. Lower it")
        self.repair(self.vcutout >= _LOWEST_CUTOUT, f"VCUTOUT is raised to {_LOWEST_CUTOUT:g} pu")
        vt, cutout = wires.vt, maximum(self.vcutout, _LOWEST_CUTOUT)
        fade = minimum(vt * (1 / cutout), 1.0)
        # The fade comes after the limiter, so that limits widened at the start fade too.
        wanted = (self.variable("e") - vt) / (self.xt * maximum(fade, _LEAST_FADE))
        unfaded = self.clip("iq_unfaded", wanted, -self.ilmax, self.icmax)
        iq = self.define("iq", fade * unfaded)

        error = wires.vref + wires.vs - vt - self.droop * iq
        leads, lags, limits = (self.t1, self.t2), (self.t3, self.t4), (self.vmin, self.vmax)
        shaped = self.two_lead_lags("shaped", error, leads, lags, limits)
        low, high = vt - fade * self.xt * self.ilmax, vt + fade * self.xt * self.icmax
        limits = minimum(low, self.elimit), minimum(high, self.elimit)
        self.integrate("e", self.k * shaped, limits=limits)
        self.guess("e", vt + self.xt * wires.start_q / vt)
        self.connect(wires, self.ease * unfaded / maximum(vt, cutout))
