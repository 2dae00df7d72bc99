"""`gridoxide screen`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.studies import Assignments, ReportFile, StudyFile, open_study
from gridoxide.errors import GridoxideError, InputError, listing

_SHOWN_ROWS = 10
_SHOWN_COLUMNS = {
    "angle_separation": "separation, rad",
    "voltage_recovery": "recovery, s",
    "frequency_nadir": "nadir, Hz",
    "critical_clearing": "critical, s",
}


class Each(StrEnum):
    branch = "branch"
    unit = "unit"
    bus = "bus"


def screen(
    study: StudyFile,
    each: Annotated[
        list[Each] | None,
        typer.Option(help="Trip or fault each of these, in place of the study's contingencies."),
    ] = None,
    critical_clearing: Annotated[
        bool, typer.Option("--critical-clearing", help="Bisect for each fault's critical time.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The table, as CSV.", show_default="STUDY_screen.csv")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="A PNG, SVG or PDF file.", show_default="beside the table")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local threads.", show_default="one for each core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    report: ReportFile = None,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every row as JSON.")] = False,
) -> None:
    """Run many contingencies, and rank them. The same command resumes an interrupted sweep."""
    with reporting(as_json) as reporter:
        from gridoxide.analysis.screening import Sweep, write_table
        from gridoxide.cli.plot import check_plot_path
        from gridoxide.cli.screen_plot import plot_ranking
        from gridoxide.writing import NoRoom

        began = perf_counter()
        out = out or Path(f"{study.stem}_screen.csv")
        if out.suffix.lower() != ".csv" or out.is_dir():
            raise InputError(f"cannot write the table to {out}. Name a file that ends in .csv.")
        if workers and scheduler is not None:
            raise InputError("--workers counts local threads. Leave it out with --scheduler.")
        plot, record = plot or out.with_suffix(".png"), out.with_name(f"{out.name}.resume")
        written = {"--out": out, "--plot": plot, "--report": report, "the sweep's record": record}
        loaded = open_study(study, assignments, written)
        check_plot_path(plot)
        if report:
            from gridoxide.cli.report import check_report_path, write_sweep_report

            check_report_path(report)
        sweep = Sweep(loaded, record, [kind.value for kind in each or []], critical_clearing)
        total, stop = len(sweep.contingencies), None
        if sweep.resumed:
            reporter.line(f"Resuming from {record}: {sweep.resumed} of {total} are done.")

        def progress() -> None:
            reporter.show(f"Screening: {sweep.done} of {total}", sweep.done, total)

        try:
            progress()
            sweep.run(workers, scheduler, progress)
        except (GridoxideError, KeyboardInterrupt) as error:
            stop = error
        if isinstance(stop, NoRoom) or (isinstance(stop, InputError) and not sweep.done):
            sweep.drop_record()
            raise stop
        if rows := sweep.ranked():
            write_table(rows, out)
            plot_ranking(rows, plot, study.name)
        sweep.drop_record()
        summary = {
            "version": 1,
            "status": "interrupted" if stop else "completed",
            "total": total,
            "resumed": sweep.resumed,
            "seconds": perf_counter() - began,
            "warnings": list(sweep.warnings.messages),
            "contingencies": rows,
        }
        if report:
            try:
                write_sweep_report(report, loaded, sweep, summary, reporter.show)
            except KeyboardInterrupt as error:
                stop = error
        reporter.finish()
        if as_json:
            reporter.print_json(summary, stop)
        elif rows:
            print(f"{_describe(summary)}\nWrote {out} and {plot}.")
        if report and not as_json:
            print(f"Wrote {report}.")
        if stop:
            if rows and sweep.done < total:
                reporter.line(f"The same command resumes from {record}.")
            raise stop


def _describe(summary: dict[str, Any]) -> str:
    rows = summary["contingencies"]
    counts = ", ".join(f"{n} {status}" for status, n in Counter(r["status"] for r in rows).items())
    columns = {
        key: label
        for key, label in _SHOWN_COLUMNS.items()
        if key != "critical_clearing" or any(row[key] or row["unstable_clearing"] for row in rows)
    }
    table = [["contingency", "status", *columns.values()]]
    table += [
        [row["name"], row["status"], *(_cell(row, key) for key in columns)]
        for row in rows[:_SHOWN_ROWS]
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [f"  {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in table]
    title = f"Screened {len(rows)} of {summary['total']} in {summary['seconds']:.1f} s: {counts}."
    return "\n".join(
        [f"{title} The worst are:", *lines, *_notes(rows), *_lasting(rows), *_criteria(rows)]
    )


def _notes(rows: list[dict[str, Any]]) -> Iterator[str]:
    """What limits each critical time that is shown, and how many runs left the models' range."""
    from gridoxide.analysis.screening.clearing import IN_TRIAL

    for row in rows[:_SHOWN_ROWS]:
        of_trials = [note for note in row["notes"] if note.startswith(IN_TRIAL)]
        yield from (f"{row['name']}: {note}" for note in of_trials[:-1][:1] + of_trials[-1:])
    if doubtful := [row["name"] for row in rows if "Do not trust" in " ".join(row["notes"])]:
        yield f"A run left the models' range in {len(doubtful)}: {listing(doubtful, 4)}. See `notes`."


def _lasting(rows: list[dict[str, Any]]) -> Iterator[str]:
    from gridoxide.simulation.verdict.swings import UNDAMPED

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
