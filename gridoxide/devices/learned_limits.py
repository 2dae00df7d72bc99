"""What a learned model's recordings covered, and the warnings of a run that goes further."""

from gridoxide.devices.model import DeviceModel
from gridoxide.language import Wiring
from gridoxide.language.arrays import ArrayParameter
from gridoxide.language.maths import Expr, both, either, maximum, minimum

POOR_FIT = 0.05  # an RMS error, as a share of the swing
DISTURBED = 0.02  # pu from the starting voltage
_LONGER = 1.2  # times a recorded length, before that is reported
_FURTHER = 0.25  # of the wider recorded range of power, before that is reported
_SAME_GRID = 2.0  # Hz


class Limited(DeviceModel):
    stays = ArrayParameter(
        "shares of the starting voltage, each with the longest time beyond it in training",
        ("levels", 2),
        lambda rows: rows > 0,
    )
    reach = ArrayParameter(
        "the lowest and highest P, and Q, beyond an impedance's in training, over the starting P",
        (2, 2),
        lambda rows: rows[:, 0] <= rows[:, 1],
    )
    horizon = ArrayParameter(
        "how long the recordings ran after their events; empty if they had settled",
        ("unsettled",),
        lambda each: each > 0,
    )
    hertz = ArrayParameter("the frequency at the start of training, if it is an input", ("known",))
    worst_error = ArrayParameter("RMS, as a share of the swing", (1,))

    def check_training(self, wires: Wiring) -> None:
        (error,) = self.worst_error.tolist()
        text = f"its weights miss a recording by {error:.0%} of the swing, RMS. Train it again"
        if error > POOR_FIT:
            self.expect_at_start("_fits", 0 * wires.start_vm, text)
        for hertz in self.hertz.tolist()[:1]:
            text = (
                f"it was trained at {hertz:.0f} Hz, and answers each Hz of change as it did there"
            )
            self.expect_at_start("_same_grid", (wires.frequency - hertz) ** 2 < _SAME_GRID**2, text)

    def overstayed(self, wires: Wiring, vm: Expr, is_running: Expr) -> Expr:
        """1 once a sag, a swell or the time after one has outlasted the recordings."""
        has_overstayed = has_outrun = 0.0
        for number, (share, time) in enumerate(self.stays.tolist()):
            is_beyond = (share - 1) * (vm - share * wires.start_vm) > 0
            latch = self.timed_latch(f"_stay_{number}", is_beyond, _LONGER * time)
            has_overstayed = maximum(has_overstayed, latch)
        # An outage is a sag too, but it matters only to a device that comes back.
        has_overstayed *= is_running
        self._warn_once(
            "_stay",
            has_overstayed,
            "a sag or swell has lasted longer than any so deep that the model was trained on, so "
            "it may miss a stall or a trip. Train it on longer ones",
        )
        for time in self.horizon.tolist()[:1]:
            has_moved = both(is_running, (vm - wires.start_vm) ** 2 > DISTURBED**2)
            has_begun = self.remember("_begun", either(self.variable("_begun"), has_moved))
            has_outrun = self.timed_latch("_outrun", has_begun, _LONGER * time)
            self._warn_once(
                "_horizon",
                has_outrun,
                f"the model's recordings ended {time:.3g} s after their events, before they had "
                "settled, so the rest is a guess. Train it on longer ones",
            )
        return maximum(has_overstayed, has_outrun)

    def near_edge(self, number: int, side: float, edges: list[float], vm: Expr, on: Expr) -> Expr:
        """1 once the voltage has done what may trip the device, but not what surely does."""
        near, far, short, long = edges
        is_near, is_far = (both(on, side * (vm - level) > 0) for level in (near, far))
        may = self.timed_latch(f"_may_{number}", is_near, short)
        must = self.timed_latch(f"_must_{number}", is_far, long)
        # The wait lets a voltage that is still on its way pass through the band.
        is_unsure = self.timed_latch(f"_unsure_{number}", may > must, 2 * long)
        self._warn_once(
            f"_edge_{number}",
            is_unsure,
            f"the voltage has passed close to the edge of trip_{number}, which lies between "
            f"{near:.3f} and {far:.3f} pu, and {short:.3g} and {long:.3g} s. The device may trip "
            "where the model does not, or the reverse. Train it on faults like this one",
        )
        return is_unsure

    def unseen_mix(self, latches: list[Expr], mixes: list[list[float]]) -> Expr:
        """1 while the trips that have happened are a set that no recording had."""
        is_unseen = 1.0
        for mix in mixes:
            apart = sum((latch - own) ** 2 for latch, own in zip(latches, mix, strict=True))
            is_unseen = minimum(is_unseen, apart)
        text = "no recording had just these trips, so the power is a guess. Train it on more faults"
        self._warn_once("_mix", is_unseen, text)
        return is_unseen

    def overreached(self, changes: list[Expr], is_running: Expr) -> Expr:
        """1 while the network gives a power far from any that was recorded."""
        slack, is_far = _FURTHER * float(max(self.reach[:, 1] - self.reach[:, 0])), 0.0
        for change, (low, high) in zip(changes, self.reach.tolist(), strict=True):
            is_far = maximum(is_far, both(is_running, maximum(low - change, change - high) > slack))
        text = "its power has gone far beyond any that it was trained on. Train it on more faults"
        self._warn_once("_reach", is_far, text)
        return is_far

    def _warn_once(self, name: str, flag: Expr, message: str) -> None:
        if not isinstance(flag, float | int):
            self.warn_when(name, flag - 0.5, message)
