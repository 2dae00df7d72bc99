"""What `gridoxide learn` says of a trained model: its summary, its warnings and its text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridoxide.analysis.learning.samples import Record
from gridoxide.analysis.learning.training import Trained, miss
from gridoxide.devices.learned_limits import POOR_FIT
from gridoxide.errors import printable


def doubts(trained: Trained, taught: list[Record], rows: list[dict[str, Any]]) -> Iterator[str]:
    def some(names: list[str]) -> str:
        return "; ".join(names[:4]) + " and more" * (len(names) > 4)

    if poor := [each["name"] for each in rows if max(each["rms"]) > POOR_FIT]:
        yield (
            f"The model misses by over {POOR_FIT:.0%} of the swing, RMS, in {some(poor)}. Try "
            "--frequency, more --states, --width or --rounds, or more recordings. A synchronous "
            "or grid-forming plant cannot be learned."
        )
    elif frail := [each.name for each in taught if trained.shifted_error(each) > 2 * POOR_FIT]:
        yield (
            f"With voltages 0.01 pu off, the model misses by over {2 * POOR_FIT:.0%} of the swing, "
            f"RMS, in {some(frail)}. It may do so in a run too. Add recordings of other faults."
        )
    if trained.unsettled:
        yield (
            f"The power has not settled by the end of {some([r.name for r in trained.unsettled])}. "
            "What follows is a guess, and a slow recovery may pass for a trip. Record for longer."
        )


def summary_of(trained: Trained, taught: list[Record], unseen: list[Record]) -> dict[str, Any]:
    records, rows = [*taught, *unseen], []
    for number, (record, powers) in enumerate(zip(records, trained.powers(records), strict=True)):
        rms, largest = miss(record.powers, powers)
        row = {"name": printable(record.name), "trained_on": number < len(taught)}
        rows.append(row | {"rms": rms.tolist(), "largest": largest.tolist()})
    return {
        "version": 1,
        "status": "completed",
        "weight_count": len(trained.weights),
        "ranges": dict(zip(("vm", "frequency"), trained.ranges.tolist(), strict=False)),
        "trips": [each.trip._asdict() | {"levels": each.levels} for each in trained.found],
        "records": rows,
    }


def describe_training(summary: dict[str, Any], column: str) -> str:
    low, high = summary["ranges"]["vm"]
    lines = [f"Trained {summary['weight_count']} weights, from {low:.2f} to {high:.2f} pu."]
    if span := summary["ranges"].get("frequency"):
        lines.append(f"The frequency runs from {span[0]:+.2f} to {span[1]:+.2f} Hz off its start.")
    lines += [
        f"Something trips after {trip['delay']:.3g} s {'below' if trip['side'] < 0 else 'above'} "
        f"{trip['level']:.3f} pu. The recordings allow {trip['levels'][0]:.3f} to "
        f"{trip['levels'][1]:.3f} pu."
        for trip in summary["trips"]
    ]
    for is_taught, title in ((True, "trained on"), (False, "only checked")):
        if rows := [each for each in summary["records"] if each["trained_on"] == is_taught]:
            rms, largest = (max(max(each[key]) for each in rows) for key in ("rms", "largest"))
            lines.append(
                f"In the {len(rows)} {title}, the worst error is {rms:.2%} of the swing RMS, "
                f"and {largest:.2%} in one row."
            )
    key, kind = ("unit", "gen") if summary["model"] == "LEARNEDPLANT" else ("element", "load")
    own = re.fullmatch(rf"({kind}_\w+)\.p", column)
    element = f'{key} = "{own[1]}"' if own else f'{key} = "{kind}_BUS_ID"'
    lines += [f"Wrote {summary['weights']}. Put it on an element with a table such as:", ""]
    path = json.dumps(Path(summary["weights"]).as_posix(), ensure_ascii=False)
    return "\n".join(
        [*lines, "[[model]]", element, f'name = "{summary["model"]}"', f"weights = {path}"]
    )
