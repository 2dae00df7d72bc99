"""Puts the outcomes in order, worst first, and writes them as a table."""

import csv
import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from io import TextIOWrapper
from pathlib import Path
from typing import Any, get_args

from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.simulation.verdict.figures import Status
from gridoxide.writing import whole_file

Ranked = dict[str, Any]
"""An outcome's fields and its ranks."""
_WORDS = {True: "pass", False: "fail", None: ""}


def _angle(row: Ranked) -> tuple[float, ...]:
    return -row["angle_separation"], -row["angle_swing"]


def _voltage(row: Ranked) -> tuple[float, ...]:
    recovery = row["voltage_recovery"]
    return -(math.inf if recovery is None else recovery), -row["voltage_dip"]


def _frequency(row: Ranked) -> tuple[float, ...]:
    return (row["frequency_nadir"],)


# The worst has the least key.
_RANKS: dict[str, Callable[[Ranked], tuple[float, ...]]] = {
    "angle_rank": _angle,
    "voltage_rank": _voltage,
    "frequency_rank": _frequency,
}


def rank(outcomes: Sequence[Outcome]) -> list[Ranked]:
    """Runs that ended early lead, soonest first; then those that fail criteria; then by rank."""
    rows = [_columns(asdict(each)) for each in outcomes]
    stable = [row for row in rows if row["status"] == "stable"]
    for column, figures in _RANKS.items():
        # Rounded, so that round-off does not rank runs that are alike.
        keys = [tuple(round(part, 9) for part in figures(row)) for row in stable]
        ordered = sorted(keys)
        for row, key in zip(stable, keys, strict=True):
            # Those that tie share their last place: hundreds with no dip are not all first.
            row[column] = bisect_right(ordered, key)
    rows.sort(key=_severity)
    for place, row in enumerate(rows, start=1):
        row["rank"] = place
    return rows


def _columns(fields: dict[str, Any]) -> Ranked:
    """The ranks come just before `notes`, so that no column of a stored table changes place."""
    pairs, notes = list(fields.items()), list(fields).index("notes")
    return {"rank": 0} | dict(pairs[:notes]) | dict.fromkeys(_RANKS) | dict(pairs[notes:])


def _severity(row: Ranked) -> tuple[Any, ...]:
    within = [row["t"] or 0]
    if row["status"] == "stable":
        failed = sum(each["passed"] is False for each in row["criteria"])
        within = [-failed, *sorted(row[each] for each in _RANKS)]
    return get_args(Status).index(row["status"]), within


def _cells(row: Ranked, criteria: Iterable[str]) -> dict[str, Any]:
    """Each criterion has a column, which is empty where a run cannot decide it."""
    passed = {each["name"]: each["passed"] for each in row["criteria"]}
    cells = {key: value for key, value in row.items() if key != "criteria"}
    cells["notes"] = " ".join(row["notes"])
    return cells | {f"criterion_{name}": _WORDS[passed.get(name)] for name in criteria}


def write_table(rows: Sequence[Ranked], path: Path) -> None:
    criteria = {each["name"]: None for row in rows for each in row["criteria"]}
    cells = [_cells(row, criteria) for row in rows]
    with whole_file(path) as file, TextIOWrapper(file, "utf-8", newline="") as text:
        writer = csv.DictWriter(text, list(cells[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(cells)
