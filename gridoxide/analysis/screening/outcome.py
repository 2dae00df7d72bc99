"""What became of one contingency."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["failed", "blackout", "unstable", "stable"]


@dataclass
class Outcome:
    """A row of the table, as docs/guides/screening.md describes it. None is an empty cell."""

    name: str
    status: Status
    t: float | None = None
    angle_separation: float | None = None
    angle_swing: float | None = None
    voltage_recovery: float | None = None
    voltage_dip: float | None = None
    dip_bus: str | None = None
    frequency_nadir: float | None = None
    frequency_peak: float | None = None
    islands: int | None = None
    dead_buses: int | None = None
    relay_actions: int | None = None
    critical_clearing: float | None = None
    unstable_clearing: float | None = None
    notes: list[str] = field(default_factory=list)
