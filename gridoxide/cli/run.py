"""`gridoxide run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import gridoxide
from gridoxide.cli.console import reporting, verdict_lines
from gridoxide.cli.studies import Assignments, ReportFile, StudyFile, open_study

_MOST_BLOCK_ACTIONS = 20  # that are printed, since a block may switch at every exchange


def run(
    study: StudyFile,
    out: Annotated[
        Path | None, typer.Option(help="Stream outputs to this CSV or .parquet file.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Plot the run to a PNG, SVG or PDF file.")
    ] = None,
    report: ReportFile = None,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Run a study from its start to its end."""
    with reporting(as_json) as reporter:
        loaded = open_study(study, assignments, {"--out": out, "--plot": plot, "--report": report})
        if plot:
            from gridoxide.cli.plot import Plot, check_plot_path

            check_plot_path(plot)
        if report:
            from gridoxide.cli.report import RunReport, check_report_path

            check_report_path(report)
        simulation = gridoxide.Simulation(loaded, stops_at_end=True)
        figure = Plot(plot, simulation) if plot else None
        targets, page = [out, *(figure.targets if figure else ())], None
        if report:
            page = RunReport(report, simulation)
            targets.append(page.target())
        stop: BaseException | None = None
        try:
            with simulation.record(*filter(None, targets)):
                simulation.advance_to(simulation.end, lambda t: reporter.advance(t, simulation.end))
        except (gridoxide.SimulationError, KeyboardInterrupt) as error:
            stop = error
        summary = simulation.summary()
        if isinstance(stop, KeyboardInterrupt):
            summary["status"] = "interrupted"
        if figure:
            figure.save(summary)
        if page:
            page.write(summary, stop)
        reporter.finish()
        if as_json:
            reporter.print_json(summary, stop)
        else:
            print(_describe(summary, out, plot, report))
        if stop:
            raise stop


def _describe(summary: dict[str, Any], *files: Path | None) -> str:
    ending = "Completed" if summary["status"] == "completed" else "Stopped"
    lines = [
        f"{ending} at t = {summary['t']:g} s: {summary['steps']} steps and "
        f"{summary['events_applied']} events in {summary['solve_seconds']:.3g} s, "
        f"after {summary['setup_seconds']:.3g} s of set-up."
    ]
    lines += [
        f"Relay {action['name']} fired at {action['fired_at']:.9g} s; "
        f"its condition began at {action['crossed_at']:.9g} s."
        for action in summary["relay_actions"]
    ]
    actions = summary.get("block_actions", [])
    lines += [
        f"Block {each['name']} set {each['action']['target']} to "
        f"{str(each['action']['value']).lower()} at {each['t']:.9g} s."
        for each in actions[:_MOST_BLOCK_ACTIONS]
    ]
    if (more := len(actions) - _MOST_BLOCK_ACTIONS) > 0:
        lines.append(f"Blocks operated switches {more:,} more times. --json lists them all.")
    lines += verdict_lines(summary)
    return "\n".join(lines + [f"Wrote {file}." for file in files if file])
