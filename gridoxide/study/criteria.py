"""The [[criterion]] table: a named limit that a run passes or fails."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

from pydantic import Field, field_validator

from gridoxide.study.table import Identifier, Name, Problem, Switch, Table, Written

_Point = Annotated[list[Annotated[float, Field(ge=0)]], Field(min_length=2, max_length=2)]
_LIMITS = "voltage_envelope", "max_voltage", "min_frequency", "max_frequency", "min_damping"
_HIGHEST_LEVEL = 1.5  # pu; more is a percentage or kV


class Criterion(Table):
    """It passes if all of its limits hold."""

    heading = "[[criterion]]"

    name: Identifier = Field(
        description='a name of letters, digits and underscores, such as "recovery"'
    )
    voltage_envelope: list[_Point] | None = Field(
        default=None,
        min_length=1,
        description="pairs of seconds after clearing and pu, such as [[0.5, 0.7], [1.5, 0.9]]",
    )
    buses: list[Name] | None = Field(
        default=None, min_length=1, description='a list of buses, such as ["bus_7", "bus_1*"]'
    )
    relative: Switch = False
    max_voltage: float | None = Field(
        default=None, gt=0, le=10, description="a voltage in pu, such as 1.2"
    )
    min_frequency: float | None = Field(
        default=None, gt=2, description="a frequency in Hz, such as 59.3"
    )
    max_frequency: float | None = Field(
        default=None, gt=2, description="a frequency in Hz, such as 60.5"
    )
    min_damping: float | None = Field(
        default=None, ge=0, lt=1, description="a damping ratio from 0 to 1, such as 0.03 for 3%"
    )

    @field_validator("voltage_envelope")
    @classmethod
    def _check_envelope(cls, points: list[list[float]] | None) -> list[list[float]] | None:
        if any(later <= earlier for (earlier, _), (later, _) in pairwise(points or [])):
            raise ValueError("the times do not rise. Write each pair as [seconds, pu], in order.")
        if any(level > _HIGHEST_LEVEL for _, level in points or []):
            raise ValueError("a voltage is over 1.5. Write each pair as [seconds, pu].")
        return points

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if not any(key in written for key in _LIMITS):
            yield Problem("name", f"it has no limit. Add one of {', '.join(_LIMITS)}.")
        for key in ("buses", "relative"):
            if written.get(key) and "voltage_envelope" not in written:
                yield Problem(key, "applies only to a voltage_envelope. Add one, or remove this.")
        low, high = written.get("min_frequency"), written.get("max_frequency")
        if isinstance(low, int | float) and isinstance(high, int | float) and low >= high:
            yield Problem("min_frequency", "is not below max_frequency. Exchange them.")
