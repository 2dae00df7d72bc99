"""WECC's model of the single-phase compressor motors in air conditioners."""

from gridoxide.devices.load.static import regulated
from gridoxide.language import Parameter
from gridoxide.language.blocks import Blocks
from gridoxide.language.maths import (
    Expr,
    both,
    clamp,
    exp,
    log,
    maximum,
    minimum,
    ramp,
    sqrt,
    where,
)
from gridoxide.language.phasor import Phasor

# Keeps the slope of a power finite where its curve ends, and the admittance finite at 0 pu.
_NEARLY_ZERO = 1e-6
_LEAST_VOLTAGE = 0.01


class Compressor(Blocks):
    """Per unit on the motors' own base."""

    tstall = Parameter(
        "time below VSTALL in which the motors stall", "s", at_least=0, typical=0.033
    )
    trestart = Parameter("time above VRST in which some restart", "s", at_least=0, typical=0.3)
    tv = Parameter("lag of the voltage at relays and contactors", "s", at_least=0, typical=0.02)
    tf = Parameter("lag of the frequency", "s", at_least=0, typical=0.05)
    complf = Parameter("starting MW over MVA base; 0 for 1", "", at_least=0, typical=1)
    comppf = Parameter("power factor at 1 pu", "", above=0, typical=0.98)
    vstall = Parameter("voltage below which the motors stall", typical=0.45)
    rstall = Parameter("resistance when stalled", at_least=0, typical=0.1)
    xstall = Parameter("reactance when stalled", above=0, typical=0.1)
    lfadj = Parameter("change of VSTALL and VBRK with the loading", "", typical=0)
    kp1 = Parameter("coefficient of P above VBRK", typical=0)
    np1 = Parameter("exponent of P above VBRK", "", at_least=0, typical=1)
    kq1 = Parameter("coefficient of Q above VBRK", typical=6)
    nq1 = Parameter("exponent of Q above VBRK", "", at_least=0, typical=2)
    kp2 = Parameter("coefficient of P below VBRK", typical=12)
    np2 = Parameter("exponent of P below VBRK", "", at_least=0, typical=3.2)
    kq2 = Parameter("coefficient of Q below VBRK", typical=11)
    nq2 = Parameter("exponent of Q below VBRK", "", at_least=0, typical=2.5)
    vbrk = Parameter("voltage at which the running curves change", typical=0.86)
    frst = Parameter("share that can restart", "", at_least=0, typical=0.2)
    vrst = Parameter("voltage above which the share FRST restarts", typical=0.95)
    cmpkpf = Parameter("change of P with frequency", typical=1)
    cmpkqf = Parameter("change of Q with frequency", typical=-3.3)
    vc1off = Parameter("voltage at which contactors begin to open", typical=0.5)
    vc2off = Parameter("voltage at which all contactors are open", typical=0.4)
    vc1on = Parameter("voltage at which all contactors have closed again", typical=0.6)
    vc2on = Parameter("voltage at which contactors begin to close", typical=0.5)
    tth = Parameter("heating time constant", "s", above=0, typical=15)
    th1t = Parameter("temperature at which the motors begin to trip", typical=0.7)
    th2t = Parameter("temperature at which all have tripped", typical=1.9)
    fuvr = Parameter("share with under-voltage relays", "", at_least=0, typical=0.1)
    uvtr1 = Parameter("the under-voltage relays' first voltage", typical=0.6)
    ttr1 = Parameter("delay below UVTR1", "s", at_least=0, typical=0.02)
    uvtr2 = Parameter("the under-voltage relays' second voltage; 0 for none", typical=0)
    ttr2 = Parameter("delay below UVTR2", "s", at_least=0, typical=9999)

    def admittance(self, vm: Expr, deviation: Expr, start_vm: Expr) -> Phasor:
        """For each pu of starting active power. `deviation` is that of the frequency."""
        self.require(self.comppf <= 1, "COMPPF is above 1. Give the power factor")
        self.require(maximum(self.frst, self.fuvr) <= 1, "FRST and FUVR are shares, up to 1")
        self.expect(
            both(self.vc1off >= self.vc2off, self.vc1on >= self.vc2on),
            "VC1OFF is below VC2OFF, or VC1ON below VC2ON, so the contactors switch all at once",
        )
        self.expect(self.th2t >= self.th1t, "TH2T is below TH1T, so no thermal relay trips")
        stalled, start = Phasor(self.rstall, self.xstall).inverse, self._running(start_vm, 0.0)
        running = self._running(vm, self.lag("df", deviation, self.tf))
        running = Phasor(
            *map(self.eased, (running.real, running.imaginary), (start.real, start.imaginary))
        )
        dips, measured = vm < self._adjusted(self.vstall), self.lag("voltage", vm, self.tv)
        recovers = vm > self.vrst
        groups = [
            ("", 1 - self.frst, self.timed_latch("stalled", dips, self.tstall)),
            (
                "_restarting",
                self.frst,
                self.timed_latch("stalled_restarting", dips, self.tstall, recovers, self.trestart),
            ),
        ]
        total = Phasor(0.0)
        for suffix, share, is_stalled in groups:
            own = running + (stalled - running) * is_stalled
            total += own * (share * self._cool_share(suffix, own.dot(own) * vm * vm))
        connected = self._contactors(measured) * self._relays(measured)
        return total.scaled(connected / (start.real * start_vm * start_vm))

    @property
    def highest_threshold(self) -> Expr:
        """The voltage below which something stalls or trips."""
        relays = maximum(self.uvtr1, self.uvtr2) * (self.fuvr > 0)
        return maximum(maximum(self._adjusted(self.vstall), self.vc1off), relays)

    @property
    def _loading(self) -> Expr:
        return where(self.complf == 0, 1.0, self.complf)

    def _adjusted(self, voltage: Expr) -> Expr:
        return voltage * (1 + self.lfadj * (self._loading - 1))

    def _running(self, vm: Expr, deviation: Expr) -> Phasor:
        """Where a running curve rises above the stalled one, the motors draw as if stalled."""
        vm, knee = maximum(regulated(vm), _LEAST_VOLTAGE), self._adjusted(self.vbrk)
        above, gap = vm >= knee, maximum(maximum(vm - knee, knee - vm), _NEARLY_ZERO)
        nominal, stalled = maximum(1 - knee, _NEARLY_ZERO), Phasor(self.rstall, self.xstall).inverse

        def curve(rated: Expr, upper: tuple[Expr, Expr], lower: tuple[Expr, Expr]) -> Expr:
            gain, exponent = (where(above, *pair) for pair in zip(upper, lower, strict=True))
            return rated - upper[0] * nominal ** upper[1] + gain * exp(exponent * log(gap))

        reactive = self._loading * sqrt(maximum(1 / self.comppf**2 - 1, 0.0))
        p = curve(self._loading, (self.kp1, self.np1), (self.kp2, self.np2))
        q = curve(reactive, (self.kq1, self.nq1), (self.kq2, self.nq2))
        per_square = 1 / (vm * vm)
        return Phasor(
            minimum(p * (1 + self.cmpkpf * deviation) * per_square, stalled.real),
            maximum(-q * (1 + self.cmpkqf * deviation) * per_square, stalled.imaginary),
        )

    def _cool_share(self, suffix: str, current_squared: Expr) -> Expr:
        """Those that their thermal relays have not tripped."""
        temperature = self.lag(f"temperature{suffix}", self.rstall * current_squared, self.tth)
        cool = where(self.th2t > self.th1t, 1 - ramp(temperature, self.th1t, self.th2t), 1.0)
        share = minimum(self.variable(f"_cool{suffix}"), cool)
        self.remember(f"_cool{suffix}", share, start=1.0)
        return self.define(f"cool{suffix}", share)

    def _contactors(self, vm: Expr) -> Expr:
        closing, opening = ramp(vm, self.vc2on, self.vc1on), ramp(vm, self.vc2off, self.vc1off)
        closed = clamp(self.variable("_contactors"), closing, opening)
        self.remember("_contactors", closed, start=1.0)
        return self.define("contactors", closed)

    def _relays(self, vm: Expr) -> Expr:
        tripped = self.timed_latch("_low_1", vm < self.uvtr1, self.ttr1)
        if not self.always(self.uvtr2 <= 0):
            tripped = maximum(tripped, self.timed_latch("_low_2", vm < self.uvtr2, self.ttr2))
        return self.define("untripped", 1 - self.fuvr * tripped)
