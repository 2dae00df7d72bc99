"""`gridoxide estimate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import gridoxide
from gridoxide.cli.console import reporting
from gridoxide.cli.paths import check_path
from gridoxide.cli.studies import Assignments, StudyFile, open_study
from gridoxide.overwriting import refuse_overwriting
from gridoxide.writing import whole_file

_MOST_LINES = 20  # of each list


def estimate(
    study: StudyFile,
    frames: Annotated[Path, typer.Argument(help="A CSV file of PMU frames.", show_default=False)],
    out: Annotated[
        Path, typer.Option(help="Write the estimates and their bounds to this CSV file.")
    ],
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Estimate the machines' states and the buses' voltages from recorded PMU frames."""
    with reporting(as_json) as reporter:
        loaded = open_study(study, assignments)
        refuse_overwriting({"--out": out}, [*loaded.sources, frames])
        check_path(out, ".csv")
        with whole_file(out) as file:
            result = gridoxide.estimate(loaded, frames, progress=reporter.advance)
            result.to_pandas().to_csv(file, na_rep="nan", lineterminator="\n")
        reporter.finish()
        if as_json:
            reporter.print_json(result.summary)
        else:
            print(*estimator_lines(result.summary), f"Wrote {out}.", sep="\n")


def estimator_lines(summary: dict[str, Any]) -> list[str]:
    """What an estimator's summary says."""
    frames = summary["frames"]
    lines = [
        f"Estimated to t = {summary['t']:g} s from {frames['used']:,} frames; "
        f"{frames['out_of_order']:,} came out of order, and {frames['too_late']:,} more too late."
    ]
    if skipped := frames.get("skipped"):
        lines.append(f"Frames that were skipped: {skipped:,}. The warnings say why.")
    found = [f"Near {e['t']:g} s: {e['type']}, {e['target']}." for e in summary["findings"]]
    # A federate's estimate at time 0 is ahead of any frame, which is no news.
    spans = (
        e
        for e in summary["lost"]
        if e["to"] or frames["used"] == 0 or e["why"] != "no frame has come"
    )
    words = {"no frame has come": "no frame could be used"} if skipped else {}
    lost = [
        f"Lost from {e['from']:g} to {e['to']:g} s: {words.get(e['why'], e['why'])}." for e in spans
    ]
    for each in (found, lost):
        more = len(each) - _MOST_LINES
        lines += each[:_MOST_LINES] + [f"And {more:,} more. --json lists them all."] * (more > 0)
    return lines
