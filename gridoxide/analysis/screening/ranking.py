"""Puts the outcomes in order, worst first, and writes them as a table."""

import csv
import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import asdict
from io import TextIOWrapper
from pathlib import Path
from typing import Any, get_args

from gridoxide.analysis.screening.outcome import Outcome, Status
from gridoxide.writing import whole_file

Ranked = dict[str, Any]
"""An outcome's fields and its ranks."""


def _angle(row: Ranked) -> tuple[float, ...]:
    return -row["angle_separation"], -row["angle_swing"]


def _voltage(row: Ranked) -> tuple[float, ...]:
    recovery = row["voltage_recovery"]
    return -(math.inf if recovery is None else recovery), -row["voltage_dip"]


def _frequency(row: Ranked) -> tuple[float, ...]:
    return (row["frequency_nadir"],)


# The worst has the least key.
_CRITERIA: dict[str, Callable[[Ranked], tuple[float, ...]]] = {
    "angle_rank": _angle,
    "voltage_rank": _voltage,
    "frequency_rank": _frequency,
}


def rank(outcomes: Sequence[Outcome]) -> list[Ranked]:
    """Runs that ended early lead, soonest first; then the stable ones, by their worst rank."""
    rows = [{"rank": 0} | asdict(each) | dict.fromkeys(_CRITERIA) for each in outcomes]
    stable = [row for row in rows if row["status"] == "stable"]
    for column, criterion in _CRITERIA.items():
        # Rounded, so that round-off does not rank runs that are alike.
        keys = [tuple(round(part, 9) for part in criterion(row)) for row in stable]
        ordered = sorted(keys)
        for row, key in zip(stable, keys, strict=True):
            # Those that tie share their last place: hundreds with no dip are not all first.
            row[column] = bisect_right(ordered, key)
    rows.sort(key=_severity)
    for place, row in enumerate(rows, start=1):
        row["rank"], row["notes"] = place, row.pop("notes")
    return rows


def _severity(row: Ranked) -> tuple[Any, ...]:
    within = (
        sorted(row[each] for each in _CRITERIA) if row["status"] == "stable" else [row["t"] or 0]
    )
    return get_args(Status).index(row["status"]), within


def write_table(rows: Sequence[Ranked], path: Path) -> None:
    with whole_file(path) as file, TextIOWrapper(file, "utf-8", newline="") as text:
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(row | {"notes": " ".join(row["notes"])} for row in rows)
