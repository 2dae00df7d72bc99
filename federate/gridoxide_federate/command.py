"""The command line's `gridoxide federate`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gridoxide
from gridoxide.cli import (
    Assignments,
    ReportFile,
    StudyFile,
    estimator_lines,
    open_study,
    reporting,
    verdict_lines,
)
from gridoxide_federate.broker.address import CORES, LOOPBACK

if TYPE_CHECKING:
    from gridoxide_federate.lifecycle.member import Member


def federate(
    study: StudyFile,
    name: Annotated[
        str | None,
        typer.Option(help="The federate's name, and its keys' prefix.", show_default="grid"),
    ] = None,
    core: Annotated[
        str | None, typer.Option(help=f"The broker's type: {', '.join(CORES)}.", show_default="zmq")
    ] = None,
    broker: Annotated[
        str | None,
        typer.Option(
            help="HOST, HOST:PORT or tcp://HOST:PORT; for ipc, a name.",
            metavar="ADDRESS",
            show_default=LOOPBACK,
        ),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A HELICS config, in JSON or TOML.")] = None,
    timeout: Annotated[
        float, typer.Option(help="Seconds that any one wait for others may last; inf for no limit.")
    ] = 30.0,
    out: Annotated[Path | None, typer.Option(help="Stream the outputs to this CSV file.")] = None,
    log: Annotated[
        Path | None, typer.Option(help="Log every command message to this .jsonl file.")
    ] = None,
    realtime: Annotated[
        float | None,
        typer.Option(help="Keep pace with the wall clock, times this speed.", metavar="SPEED"),
    ] = None,
    report: ReportFile = None,
    estimator: Annotated[
        bool,
        typer.Option("--estimator", help="Join as the grid's state estimator, not as the grid."),
    ] = False,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Run a study as a HELICS federate."""
    with _sure_exit() as federates, reporting(as_json) as reporter:
        # Only now, so that --help need not load HELICS.
        from gridoxide_federate.config.options import chosen_options
        from gridoxide_federate.estimator.federate import EstimatorFederate
        from gridoxide_federate.lifecycle.federate import Federate

        name = "estimator" if estimator and name is None else name
        options = chosen_options(name, core, broker, timeout, out, log, realtime, config, report)
        member: Federate | EstimatorFederate
        if estimator:
            loaded = open_study(study, assignments)
            end = loaded.solver.end
            member = EstimatorFederate(
                gridoxide.Estimator(loaded), end, options, lambda t: reporter.advance(t, end)
            )
        else:
            simulation = options.config.simulation(study, assignments)
            member = Federate(simulation, options, lambda t: reporter.advance(t, simulation.end))
        federates.append(member)
        summary, stop = member.run()
        reporter.finish()
        if as_json:
            reporter.print_json(summary, stop)
        else:
            lines = estimator_lines(summary) if estimator else _describe(summary)
            print(*lines, *_written(member.kept_files, out, report), sep="\n")
        if stop:
            raise stop


def _describe(summary: dict[str, Any]) -> list[str]:
    ending = "Completed" if summary["status"] == "completed" else "Stopped"
    progress = (
        f"{ending} at t = {summary['t']:g} s: {summary['steps']} steps and "
        f"{summary['events_applied']} events."
    )
    return [progress, *verdict_lines(summary)]


def _written(kept: list[Path], *files: Path | None) -> list[str]:
    return [
        f"The earlier {file} is kept." if file.resolve() in kept else f"Wrote {file}."
        for file in filter(None, files)
    ]


@contextmanager
def _sure_exit() -> Iterator[list["Member"]]:
    """After a failure, HELICS's clean-up at exit may hang or crash. So unless each federate in
    the list has left in good order, end the process without it."""
    federates: list[Member] = []

    def end_if_untidy(status: int) -> None:
        if any(each.has_joined and not each.has_left for each in federates):
            for each in federates:
                each.close()
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    try:
        yield federates
    except typer.Exit as ending:
        end_if_untidy(ending.exit_code)
        raise
    end_if_untidy(0)
