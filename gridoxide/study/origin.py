"""Where a study's keys came from, so that a message blames the right source."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gridoxide.study.table import Location


class Assignment(NamedTuple):
    """One `--set KEY=VALUE`."""

    text: str
    location: Location
    value: Any


@dataclass(frozen=True)
class Origin:
    path: Path | None = None  # as the user named it; None for a dictionary
    assignments: tuple[Assignment, ...] = ()
    displaced: tuple[Path, ...] = ()  # files that the study named before it was changed

    def __str__(self) -> str:
        """For a problem that no one key has."""
        return self._with(self.assignments)

    def of(self, *location: str | int) -> str:
        """For a problem with this key. An assignment in the same table may share the blame."""
        if setters := self.setters(*location):
            return _flags(setters)
        return self._with(self.setters(*location[:-1]) if location[:-1] else ())

    def setters(self, *location: str | int) -> tuple[Assignment, ...]:
        """The assignments to this key, to a part of it, or to a table that holds it."""
        return tuple(
            each
            for each in self.assignments
            if each.location[: len(location)] == location[: len(each.location)]
        )

    def _with(self, assignments: tuple[Assignment, ...]) -> str:
        name = str(self.path or "the study")
        return f"{name} with {_flags(assignments)}" if assignments else name


def _flags(assignments: tuple[Assignment, ...]) -> str:
    return " ".join(f"--set {each.text}" for each in assignments)
