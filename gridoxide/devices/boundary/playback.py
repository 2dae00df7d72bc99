"""The source that imposes a recorded voltage on a plant's bus."""

import numpy as np

from gridoxide.devices.kind import Case, Kind, WiringValues
from gridoxide.devices.operating import OperatingPoint
from gridoxide.engine.codes import Total
from gridoxide.language import Parameter, Wire, Wiring
from gridoxide.language.declarations import Source
from gridoxide.language.maths import cos, sin
from gridoxide.network.grid import IndexArray

_REACTANCE = 1e-6  # pu, as of a bolted fault. With none, the fixed pivots would meet a zero.
_SPEED_LAG = 0.05  # s; between samples, the angle's rate is mostly noise
_ENDED = (
    "its recording has ended. Voltage and angle are held from here, so the frequency jumps to "
    "nominal. Stop sooner, or give a longer recording"
)


class RecordedSource(Wiring):
    """An ideal source. It also draws the starting current, which makes the start exactly flat."""

    start_p = Parameter("active power from the plant, on the system base")
    start_q = Parameter("likewise, reactive power")

    p = Wire("active power from the plant", "MW")
    q = Wire("reactive power from the plant", "Mvar")
    # With these the verdict takes it for an infinite bus, against which the plant may slip.
    delta = Wire("the angle that it imposes", "rad")
    omega = Wire("the speed of that angle", "pu")

    def equations(self, wires: "RecordedSource") -> None:
        nominal = self.angle("_nominal", 0.0)
        self.initially(nominal)
        size = self.input("vm", self.start_vm) + self.input("dvm")
        self.delta = played = self.input("va", self.start_angle, "rad")
        self.warn_when("_ended", self.input("ended", unit="") - 0.5, _ENDED)
        rate = (played - self.variable("_lagged")) / _SPEED_LAG
        self.integrate("_lagged", rate)
        self.omega, angle = 1 + rate / self.base_speed, nominal + played
        real, imaginary = self.bus_voltage
        # In the source's own frame.
        along = real * cos(angle) + imaginary * sin(angle)
        across = imaginary * cos(angle) - real * sin(angle)
        active = self.start_p / self.start_vm + across / _REACTANCE
        reactive = self.start_q / self.start_vm + (along - size) / _REACTANCE
        self.inject(
            -active * cos(angle) - reactive * sin(angle),
            reactive * cos(angle) - active * sin(angle),
        )
        self.p = (along * active - across * reactive) * self.system_mva
        self.q = (along * reactive + across * active) * self.system_mva
        self.terminal.acts_as = "source"
        self.trace.sources.append(Source(self.scope, 0.0, "", True))


class Playback(Kind):
    prefix, noun, plural, wiring, switch = "playback", "playback", "playbacks", RecordedSource, ""
    power_wires, total = ("p", "q"), Total.EXPORT

    def __init__(self, case: Case):
        super().__init__(case)
        if case.played:
            self.names, self.equipped = [self.prefix], {0: {}}
            self.bus, self.in_service = np.zeros(1, np.int64), np.ones(1, np.bool_)

    def start_values(self, rows: IndexArray, point: OperatingPoint) -> WiringValues:
        assert self.case.played
        power = self.case.played.start_power
        return super().start_values(rows, point) | {"start_p": power.real, "start_q": power.imag}
