"""What may happen to the grid between two frames."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gridoxide.language.trace import Values

LEAST_REACTANCE = 1e-4  # pu; no PMU can tell a fault through this from a bolted one
_FAINT = 1.0  # pu; a fault through more is a load
_LINE_END = 0.02  # a fault nearer to a bus than this share of its line is at the bus

_OF_BRANCHES = {"branch_trip", "branch_close"}


class Switching(NamedTuple):
    type: str
    target: str


WRONG_FRAME = Switching("wrong_frame", "system")


class Fault(NamedTuple):
    target: str  # a bus or a line
    numbers: tuple[float, ...]  # r and x; on a line, also the share of its length

    @property
    def action(self) -> dict[str, Any]:
        kind = "line_fault" if len(self.numbers) > 2 else "bus_fault"
        settings = dict(zip(("r", "x", "at"), self.numbers, strict=False))
        return {"type": kind, "target": self.target, **settings}

    @property
    def is_at_end(self) -> bool:
        return any(min(at, 1 - at) < 1.5 * _LINE_END for at in self.numbers[2:])

    @property
    def bounds(self) -> tuple[list[float], list[float]]:
        count = len(self.numbers)
        return [0.0, LEAST_REACTANCE, _LINE_END][:count], [_FAINT, _FAINT, 1 - _LINE_END][:count]

    @property
    def deviations(self) -> list[float]:
        """How far each number may be from its last estimate. An arc does not keep still."""
        impedance = 0.001 + 0.2 * abs(complex(*self.numbers[:2]))
        return [impedance, impedance, 0.1][: len(self.numbers)]

    def with_numbers(self, numbers: Any) -> "Fault":
        limited = zip(numbers, *self.bounds, strict=True)
        return Fault(self.target, tuple(min(max(float(n), low), high) for n, low, high in limited))


@dataclass(frozen=True)
class Change:
    """One account of an interval. The empty one is that nothing has happened."""

    switchings: tuple[Switching, ...] = ()
    fault: Fault | None = None  # that begins
    jump: Values | None = None  # the disturbances' likeliest step
    variances: Values | None = None  # of that step, about zero
    kick: float = 0.0  # the size of disturbances that came and went
    twist: float = 0.0  # by which each state may be out besides, in the model's `state_sizes`
    suspects: tuple[int, ...] = ()  # phasors that are wrong
    miscalibrated: tuple[int, ...] = ()  # phasors that have a steady error from now on
    is_unexplained: bool = False
    width: float = 0.0  # s of the time within which it came
    log_prior: float = 0.0
    findings: tuple[Switching, ...] = ()  # as the user is told

    @property
    def clears(self) -> bool:
        return any(each.type == "clear_fault" for each in self.switchings)

    @property
    def event_count(self) -> int:
        """A fault's clearing, and the trip that goes with it, are part of the fault. Branches
        that switch together count once, and what has no one place counts twice."""
        kinds = [each.type for each in self.findings]
        events = sum(kind not in ("clear_fault", "wrong_phasor", *_OF_BRANCHES) for kind in kinds)
        events += len(_OF_BRANCHES.intersection(kinds))
        return max(events - self.clears, 0) + sum(e.target == "system" for e in self.findings)

    def fault_after(self, before: Fault | None) -> Fault | None:
        return self.fault or (None if self.clears else before)

    @property
    def moves_grid(self) -> bool:
        return bool(self.switchings or self.fault or self.jump is not None)

    def plus(self, log_prior: float, *findings: Switching, **parts: Any) -> "Change":
        """This change, and another at the same time."""
        for name in ("switchings", "suspects", "miscalibrated", "jump", "variances"):
            if name in parts and (own := getattr(self, name)) is not None:
                parts[name] = own + parts[name]
        total = self.log_prior + log_prior
        return replace(self, log_prior=total, findings=self.findings + findings, **parts)


NO_CHANGE = Change()
