"""The neural ODE of the learned load and the learned plant. `analysis/learning/` trains it."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress

from gridoxide.devices.learned_limits import Limited
from gridoxide.language import Parameter, Wiring
from gridoxide.language.arrays import ArrayParameter, dense
from gridoxide.language.maths import Expr, both, clamp, either, maximum, minimum, tanh, where

# For each input: its name and unit, and how far it may leave its range before that is reported.
_INPUTS = ("voltage", "pu", 0.02), ("frequency", "Hz from nominal", 0.05)
_LIVE = 1e-9  # pu; a dead bus has less, and even a bolted fault leaves more
_ROUNDING = 1.001  # by which `mw` may exceed the starting power


class Learned(Limited):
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
    edges = ArrayParameter(
        "the nearer and further voltage, and shorter and longer delay, that each trip may have",
        ("trips", 4),
        lambda rows: rows[:, 2:] > 0,
    )
    whole = ArrayParameter("1 for a trip that leaves no power", ("trips",), optional=True)
    mixes = ArrayParameter("the sets of trips that happened in training", ("mixes", "trips"))
    starts = ArrayParameter(
        "the lowest and highest starting MW in training, of one sign",
        (2,),
        lambda ends: ends[0] * ends[1] > 0,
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
        self.check_training(wires)
        is_running = both(wires.online, vm > _LIVE)
        has_run = self.remember("_has_run", either(self.variable("_has_run"), wires.online))
        # Behind its open breaker it is dead. One that starts so waits, as it was, to be connected.
        vm = where(wires.online, vm, where(has_run, 0.0, wires.start_vm))
        inputs, at_rest, beyond = self._inputs(wires, vm, is_running)
        latches, is_unsure = self._tripped(wires, vm, is_running)
        inputs += latches
        at_rest += [0.0] * len(self.trips)
        layers = self.drive_in, self.drive_bias, self.drive_out
        drives = self._change("_drive", layers, inputs, at_rest)
        for number, (drive, time) in enumerate(zip(drives, self.lags.tolist(), strict=True), 1):
            name = f"state_{number}"
            inputs.append(self.integrate(name, drive - self.variable(name), time))
            at_rest.append(0.0)
        layers = self.power_in, self.power_bias, self.power_out
        dp, dq = self._change("_power", layers, inputs, at_rest)
        changes = [each * (vm / wires.start_vm) ** 2 for each in (dp, dq)]
        doubts = self.overstayed(wires, vm, is_running), self.overreached(changes, is_running)
        self.define("outside", reduce(maximum, (beyond, is_unsure, *doubts)))
        p, q = start
        p_size, q_size = (self.ease * each / base_mva for each in self._sizes(p * base_mva))
        per_square = 1 / wires.start_vm**2
        # The network would take off only what the device gave in training, at another start.
        for latch in compress(latches, self.whole):
            per_square *= 1 - latch
        return (p + p_size * dp) * per_square, (q + q_size * dq) * per_square

    def _sizes(self, p: Expr) -> tuple[Expr, Expr]:
        """The MW that scale the changes in P and in Q. Those in Q keep the sign of training."""
        whole, sign = maximum(p, -p), 1.0 if self.starts[0] > 0 else -1.0
        size = where(self.mw > 0, self.mw, whole)
        text = "it starts with no active power, and so is a plain impedance. Give it MW"
        self.expect_at_start("_has_size", either(self.mw > 0, p != 0), text)
        text = "MW is more than its starting power, and so scales only the changes in Q"
        self.holds_at_start("_has_room", self.mw <= _ROUNDING * whole, text)
        text = (
            "its active power flows the other way than in training, so its response is a guess: "
            "that of P is reversed, and that of Q is kept"
        )
        self.holds_at_start("_same_way", sign * p >= 0, text)
        return where(p < 0, -1.0, 1.0) * minimum(size, _ROUNDING * whole), sign * size

    def _inputs(
        self, wires: Wiring, vm: Expr, is_running: Expr
    ) -> tuple[list[Expr], list[Expr], Expr]:
        """Now and at the start, each held in its range; and whether one has left it."""
        measured = [(vm, wires.start_vm)]
        if len(self.ranges) > 1:
            slip = self.frequency_of("_slip", wires.bus_voltage, wires.base_speed)
            measured.append((slip * wires.frequency, 0.0))
        inputs, at_rest, beyond = [], [], 0.0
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
        return inputs, at_rest, beyond

    def _tripped(self, wires: Wiring, vm: Expr, is_running: Expr) -> tuple[list[Expr], Expr]:
        """Each trip, and whether any is in doubt."""
        latches, is_unsure = [], 0.0
        for number, (side, level, delay) in enumerate(self.trips.tolist(), 1):
            is_armed = side * (wires.start_vm - level) <= 0
            text = f"it starts beyond its trip at {level:.3f} pu, which is left out"
            self.expect_at_start(f"_armed_{number}", is_armed, text)
            is_beyond = both(is_armed, side * (vm - level) > 0)
            latches.append(self.timed_latch(f"trip_{number}", is_beyond, delay))
            edges, is_watched = self.edges[number - 1].tolist(), both(is_armed, is_running)
            is_unsure = maximum(is_unsure, self.near_edge(number, side, edges, vm, is_watched))
        return latches, maximum(is_unsure, self.unseen_mix(latches, self.mixes.tolist()))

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
