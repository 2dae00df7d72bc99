"""What `gridoxide screen` prints of a sweep."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from gridoxide.analysis.screening.notes import IN_TRIAL, ON_ANSWER, OUT_OF_RANGE, has_warnings
from gridoxide.cli.tables import table
from gridoxide.errors import listing
from gridoxide.simulation.verdict.swings import UNDAMPED

_SHOWN_ROWS = 10
_SHOWN_COLUMNS = {
    "angle_separation": "separation, rad",
    "voltage_recovery": "recovery, s",
    "frequency_nadir": "nadir, Hz",
    "critical_clearing": "critical, s",
}


def describe_sweep(summary: dict[str, Any]) -> str:
    rows = summary["contingencies"]
    counts = ", ".join(f"{n} {status}" for status, n in Counter(r["status"] for r in rows).items())
    columns = {
        key: label
        for key, label in _SHOWN_COLUMNS.items()
        if key != "critical_clearing" or any(row[key] or row["unstable_clearing"] for row in rows)
    }
    cells = [
        [row["name"], row["status"], *(_cell(row, key) for key in columns)]
        for row in rows[:_SHOWN_ROWS]
    ]
    lines = [f"  {line}" for line in table(["contingency", "status", *columns.values()], cells)]
    title = f"Screened {len(rows)} of {summary['total']} in {summary['seconds']:.1f} s: {counts}."
    return "\n".join(
        [f"{title} The worst are:", *lines, *_notes(rows), *_lasting(rows), *_criteria(rows)]
    )


def _notes(rows: list[dict[str, Any]]) -> Iterator[str]:
    """What limits each critical time that is shown, and how many rows have doubts or warnings."""
    for row in rows[:_SHOWN_ROWS]:
        of_trials = [note for note in row["notes"] if note.startswith(IN_TRIAL)]
        shown = of_trials[:-1][:1] + of_trials[-1:] + _on_answer(row)
        yield from (f"{row['name']}: {note}" for note in shown)
    if more := [row["name"] for row in rows[_SHOWN_ROWS:] if _on_answer(row)]:
        yield f"The critical time is in doubt in {len(more)} more: {listing(more, 4)}."
    if doubtful := [row["name"] for row in rows if OUT_OF_RANGE in " ".join(row["notes"])]:
        yield f"A run left the models' range in {len(doubtful)}: {listing(doubtful, 4)}."
    if warned := [row["name"] for row in rows if has_warnings(row["status"], row["notes"])]:
        yield f"A run drew warnings in {len(warned)}: {listing(warned, 4)}. See the table's notes."


def _on_answer(row: dict[str, Any]) -> list[str]:
    return [note for note in row["notes"] if note.startswith(ON_ANSWER)]


def _lasting(rows: list[dict[str, Any]]) -> Iterator[str]:
    swinging = (row for row in rows if row["swing_damping"] is not None)
    if names := [row["name"] for row in swinging if row["swing_damping"] < UNDAMPED]:
        yield f"A swing grows or does not die away in {len(names)}: {listing(names, 4)}."


def _criteria(rows: list[dict[str, Any]]) -> Iterator[str]:
    outcomes: dict[str, dict[bool | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for each in row["criteria"]:
            outcomes[each["name"]][each["passed"]].append(row["name"])
    for name, runs in outcomes.items():
        undecided = f", is undecided in {len(runs[None])}" if runs[None] else ""
        failed = f"FAILED in {len(runs[False])}: {listing(runs[False], 4)}"
        yield (
            f"Criterion {name} passed in {len(runs[True])}{undecided} and "
            f"{failed if runs[False] else 'failed in none'}."
        )


def _cell(row: dict[str, Any], key: str) -> str:
    if row[key] is None:
        return "never" if key == "voltage_recovery" and row["status"] == "stable" else "-"
    is_bound = key == "critical_clearing" and row["unstable_clearing"] is None
    return f"{'over ' * is_bound}{row[key]:.3f}"
