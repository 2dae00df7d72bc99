"""`gridoxide screen`."""

from enum import StrEnum
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.studies import Assignments, ReportFile, StudyFile, open_study
from gridoxide.errors import GridoxideError, InputError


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
        from gridoxide.cli.screen_words import describe_sweep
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
            print(f"{describe_sweep(summary)}\nWrote {out} and {plot}.")
        if report and not as_json:
            print(f"Wrote {report}.")
        if stop:
            if rows and sweep.done < total:
                reporter.line(f"The same command resumes from {record}.")
            raise stop
