"""What `gridoxide screen` runs, and how it judges each run."""

import math
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from gridoxide.study.actions import Event
from gridoxide.study.table import Name, Table

Kind = Literal["branch", "unit", "bus"]
_LIKE_DEGREES = 4 * math.pi  # no verdict needs to wait for more than two whole turns


class Contingency(Table):
    """Events that make one run of a sweep."""

    heading = "[[contingency]]"

    name: Name = Field(description='a name in quotes, such as "tie_fault"')
    events: list[Event] = Field(
        alias="event",
        min_length=1,
        description="each of its events under its own [[contingency.event]], in double brackets",
    )


class ScreenTable(Table):
    """The contingencies to generate, and the thresholds for all."""

    heading = "[screen]"

    each: list[Kind] = Field(default=[], description='a list of "branch", "unit" or "bus"')
    fault_duration: float = Field(
        default=0.1, gt=0, description="a time in seconds above 0, such as 0.1"
    )
    fault_x: float | None = Field(
        default=None, gt=0, description="a reactance in pu above 0, such as 0.01"
    )
    swing_limit: float = Field(
        default=math.pi, gt=0, description="an angle in radians above 0, such as 3.14"
    )
    recovered_share: float = Field(
        default=0.9, gt=0, lt=1, description="a fraction between 0 and 1, such as 0.9"
    )
    longest_clearing: float = Field(
        default=1.0, gt=0, description="a time in seconds above 0, such as 1.0"
    )
    clearing_resolution: float = Field(
        default=0.001, ge=1e-6, description="a time in seconds, at least 1e-6, such as 0.001"
    )

    def doubts(self) -> Iterator[str]:
        """Warnings of values that are allowed, but unlikely to be meant."""
        if (limit := self.swing_limit) > _LIKE_DEGREES:
            meant = limit if limit <= math.degrees(_LIKE_DEGREES) else 180
            yield (
                f"[screen] swing_limit = {limit:g} looks like degrees, but it is in radians. "
                f"Machines will count as in step until they have slipped {limit / math.tau:.3g} "
                f"turns. For {meant:g} degrees, write {math.radians(meant):.3g}."
            )
