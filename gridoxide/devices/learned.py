"""The neural ODE of the learned load and the learned plant. `analysis/learning/` trains it."""

from collections.abc import Sequence

from gridoxide.devices.model import DeviceModel
from gridoxide.language import Parameter, Wiring
from gridoxide.language.arrays import ArrayParameter, dense
from gridoxide.language.maths import Expr, both, clamp, either, maximum, tanh, where

# For each input: its name and unit, and how far it may leave its range before that is reported.
_INPUTS = ("voltage", "pu", 0.02), ("frequency", "Hz from nominal", 0.05)
_LIVE = 1e-9  # pu; a dead bus has less, and even a bolted fault leaves more


class Learned(DeviceModel):
    """Its states are lags that do not feed back, so no weights can make it unstable by itself."""

    has_record = False

    mw = Parameter(
        "the starting active power of the part that was learned; 0 if that is the whole",
        unit="MW",
        at_least=0,
        default=0.0,
    )

    ranges = ArrayParameter(
        "the lowest and highest voltage in training, and then any frequency's",
        ("inputs", 2),
        lambda rows: len(rows) in (1, 2) and rows[:, 0] <= rows[:, 1],
    )
    trips = ArrayParameter(
        "each trip's side, -1 for below or 1 for above; its voltage; and its delay, above 0",
        ("trips", 3),
        lambda rows: (abs(rows[:, 0]) == 1) & (rows[:, 2] > 0),
    )
    lags = ArrayParameter("each state's time constant, above 0", ("states",), lambda each: each > 0)
    drive_in = ArrayParameter("first layer of what drives the states", ("drives", "inputs + trips"))
    drive_bias = ArrayParameter("its bias", ("drives",))
    drive_out = ArrayParameter("its second layer", ("states", "drives"))
    power_in = ArrayParameter("first layer of the power", ("width", "inputs + trips + states"))
    power_bias = ArrayParameter("its bias", ("width",))
    power_out = ArrayParameter("its second layer", (2, "width"))

    def powers(
        self, wires: Wiring, vm: Expr, start: tuple[Expr, Expr], base_mva: Expr
    ) -> tuple[Expr, Expr]:
        """P and Q over `vm`², with the sign and the base of those at the `start`."""
        inputs, at_rest = self._inputs(wires, vm)
        inputs += self._tripped(wires, vm)
        at_rest += [0.0] * len(self.trips)
        layers = self.drive_in, self.drive_bias, self.drive_out
        drives = self._change("_drive", layers, inputs, at_rest)
        for number, (drive, time) in enumerate(zip(drives, self.lags.tolist(), strict=True), 1):
            name = f"state_{number}"
            inputs.append(self.integrate(name, drive - self.variable(name), time))
            at_rest.append(0.0)
        layers = self.power_in, self.power_bias, self.power_out
        dp, dq = self._change("_power", layers, inputs, at_rest)
        p, q = start
        size = self.ease * where(self.mw > 0, where(p < 0, -self.mw, self.mw) / base_mva, p)
        text = "it starts with no active power, and so is a plain impedance. Give it MW"
        self.expect_at_start("_has_size", either(self.mw > 0, p != 0), text)
        per_square = 1 / wires.start_vm**2
        return (p + size * dp) * per_square, (q + size * dq) * per_square

    def _inputs(self, wires: Wiring, vm: Expr) -> tuple[list[Expr], list[Expr]]:
        """Now and at the start. Each is held in its range, beyond which a network guesses."""
        measured = [(vm, wires.start_vm)]
        if len(self.ranges) > 1:
            slip = self.frequency_of("_slip", wires.bus_voltage, wires.base_speed)
            measured.append((slip * wires.frequency, 0.0))
        inputs, at_rest, beyond = [], [], 0.0
        is_running = both(wires.online, vm > _LIVE)
        for (value, start), (low, high), (name, unit, margin) in zip(
            measured, self.ranges.tolist(), _INPUTS, strict=False
        ):
            inputs.append(clamp(value, low, high))
            at_rest.append(clamp(start, low, high))
            excess = where(is_running, maximum(low - value, value - high) - margin, -margin)
            beyond = maximum(beyond, excess > 0)
            self.warn_when(
                f"_{name}_range",
                excess,
                f"the {name} has left the range that the model was trained on, {low:.2f} to "
                f"{high:.2f} {unit}. Train it on recordings that go further",
            )
        self.define("outside", beyond)
        return inputs, at_rest

    def _tripped(self, wires: Wiring, vm: Expr) -> list[Expr]:
        latches = []
        for number, (side, level, delay) in enumerate(self.trips.tolist(), 1):
            is_armed = side * (wires.start_vm - level) <= 0
            text = f"it starts beyond its trip at {level:.3f} pu, which is left out"
            self.expect_at_start(f"_armed_{number}", is_armed, text)
            is_beyond = both(is_armed, side * (vm - level) > 0)
            latches.append(self.timed_latch(f"trip_{number}", is_beyond, delay))
        return latches

    def _change(
        self, name: str, layers: Sequence[Expr], inputs: list[Expr], at_rest: list[Expr]
    ) -> list[Expr]:
        """What a network gives, less what it gave at the start. So any start is flat."""
        first, bias, second = layers
        now, then = (
            dense(second, [tanh(each) for each in dense(first, given, bias)])
            for given in (inputs, at_rest)
        )
        return [now[k] - self.starting(f"{name}_{k}", then[k]) for k in range(len(now))]
