"""The tables that tie a study to recordings: [playback] and [fit]."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, field_validator

from gridoxide.study.actions import Event
from gridoxide.study.files import InputFile
from gridoxide.study.table import Dotted, Name, Problem, Table, Written

_COLUMN = 'the name of a column in quotes, such as "Voltage"'
Column = Annotated[Name | None, Field(description=_COLUMN)]


class Recorded(Table):
    """What a table that names a recording has."""

    file: InputFile = Field(description='a CSV file\'s path in quotes, such as "event.csv"')
    start: float = Field(
        default=0.0, description="the recording's time at which the run starts, such as 55.0"
    )


class PlaybackTable(Recorded):
    """Imposes a recorded voltage on a plant's bus, in place of the rest of the grid."""

    heading = "[playback]"

    bus: int = Field(gt=0, description="the number of the bus that was recorded, such as 5")
    plant: list[Name] = Field(min_length=1, description='a list of units, such as ["gen_1_1"]')
    vm: Name = Field(description=_COLUMN)
    va: Column = None
    freq: Column = None
    p: Column = None
    q: Column = None

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        if written.get("va") and written.get("freq"):
            yield Problem("freq", "the angle already gives the frequency. Keep va, or freq.")


class FitRecording(Recorded):
    """One recording, and the run that should match it."""

    heading = "[[fit.recording]]"

    end: float | None = Field(
        default=None, description="the recording's last time that counts, such as 75.0"
    )
    signals: Dotted[Name] = Field(
        default={}, description='outputs with their columns, such as { "gen_1_1.efd" = "Efd" }'
    )
    events: list[Event] | None = Field(
        default=None,
        alias="event",
        description="each of its events under its own [[fit.recording.event]], in double brackets",
    )


class FitTable(Table):
    """What `gridoxide fit` adjusts, and to what."""

    heading = "[fit]"

    parameters: Dotted[list[float]] = Field(
        min_length=1,
        description='lines such as "gen_1_1.sexs.k" = [10.0, 400.0] under [fit.parameters]',
    )
    recordings: list[FitRecording] = Field(
        default=[],
        alias="recording",
        description="each under its own [[fit.recording]], in double brackets",
    )
    precision: float = Field(
        default=0.02, gt=0, description="a share of a parameter's value above 0, such as 0.02"
    )
    max_trials: int = Field(default=100, ge=1, description="a whole number above 0, such as 100")

    @field_validator("parameters")
    @classmethod
    def _require_bounds(cls, parameters: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, bounds in parameters.items():
            if bounds and not (len(bounds) == 2 and bounds[0] < bounds[1]):
                raise ValueError(f"'{name}' has the bounds {bounds}. Write [lowest, highest].")
        return parameters
