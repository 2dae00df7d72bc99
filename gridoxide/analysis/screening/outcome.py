"""What became of one contingency."""

from dataclasses import dataclass, field
from typing import Any

from gridoxide.simulation.verdict.figures import Status


@dataclass
class Outcome:
    """A row of the table, as docs/reference/screening.md has it. None is an empty cell."""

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
    synchronous: bool | None = None
    lost_at: float | None = None
    ahead: str | None = None
    behind: str | None = None
    cleared_at: float | None = None
    voltage_rise: float | None = None
    voltage_peak: float | None = None
    peak_bus: str | None = None
    load_shed: float | None = None
    swing_frequency: float | None = None
    swing_damping: float | None = None
    criteria: list[dict[str, Any]] = field(default_factory=list)
