from gridoxide.devices.unit.inverters.controls import Controls
from gridoxide.devices.unit.inverters.following import along
from gridoxide.devices.unit.inverters.terminal import deliver
from gridoxide.devices.unit.inverters.wiring import Inverter
from gridoxide.devices.unit.roles import Machine
from gridoxide.language import Parameter
from gridoxide.language.blocks import UNLIMITED
from gridoxide.language.maths import Expr, absolute, cos, sin, where

_CONVERTER_LAG = 0.02  # s, as published
_USUAL_LOOP_GAIN = 30.0  # rad/s
_MOST_MISMATCH = 0.3  # a plant's MW are usually about 0.9 of its MVA


class WT3G1(Controls, Machine):
    """Doubly fed generator of a type 3 wind turbine: a current source beside a reactance.

    In the frame of its phase-locked loop, it injects `ip - j·eq/XEQ`, and XEQ draws current from
    the bus. Each of `ip` and `eq` follows its command from [WT3E1](wt3e1.md) with a lag of 0.02 s.
    Alone, it holds both as they start. It cannot energise an island, and does not use ZSORCE.

    All the WT3 models are per unit on the machine's base here, as in OpenIPSL, so N and PRATED
    have no effect. InterPSS takes their product as the base of WT3E1's powers, so one that is 30%
    or more from MBASE draws a warning.
    """

    wiring = Inverter
    validation = (
        "OpenIPSL in OpenModelica, with WT3E1 through a fault: within 0.002 MW and Mvar. A "
        "separate ODE solution of the whole turbine, and the transfer function of its loop."
    )

    n = Parameter("number of turbines; no part of the equations", unit="")
    xeq = Parameter("reactance beside the current source", above=0)
    kpll = Parameter("phase-locked loop's gain", unit="rad/s", at_least=0)
    kipll = Parameter("the loop's integral gain, as a multiple of KPLL", unit="1/s", at_least=0)
    pllmax = Parameter("the loop's largest slip; 0 for no limit", at_least=0)
    prated = Parameter("rating of one turbine; no part of the equations", unit="MW")

    def equations(self, wires: Inverter) -> None:
        self.expect(
            absolute(self.n * self.prated / wires.base_mva - 1) < _MOST_MISMATCH,
            "N times PRATED is far from the unit's MBASE, which is taken as the plant's size",
        )
        frame = self._locked_frame(wires)
        ip = self.lag("ip", wires.ip_command, _CONVERTER_LAG)
        eq = self.lag("eq", wires.eq_command, _CONVERTER_LAG)
        real, imaginary = along(frame, ip, eq * (1 / self.xeq))
        real -= wires.v_imaginary * (1 / self.xeq)
        imaginary += wires.v_real * (1 / self.xeq)
        deliver(wires, wires.online * real, wires.online * imaginary)
        self.guess("ip", wires.start_p / wires.vt)
        self.guess("eq", wires.vt + self.xeq * wires.start_q / wires.vt)

    def _locked_frame(self, wires: Inverter) -> tuple[Expr, Expr]:
        self.expect(self.kpll > 0, f"KPLL is 0, and is taken as {_USUAL_LOOP_GAIN:g}")
        self.expect(self.pllmax > 0, "PLLMAX is 0, and is taken as no limit")
        gain = where(self.kpll > 0, self.kpll, _USUAL_LOOP_GAIN) / wires.base_speed
        most = where(self.pllmax > 0, self.pllmax, UNLIMITED)
        cosine, sine = cos(self.variable("pll_angle")), sin(self.variable("pll_angle"))
        slip = gain * (wires.v_imaginary * cosine - wires.v_real * sine)
        if self.holds(self.kipll > 0):
            slip += self.integrate("pll_integral", self.kipll * slip, limits=(-most, most))
        self.angle("pll_angle", wires.base_speed * self.clip("pll_slip", slip, -most, most))
        self.guess("pll_angle", wires.start_angle)
        return cosine, sine
