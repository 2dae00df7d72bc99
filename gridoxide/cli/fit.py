"""`gridoxide fit`."""

from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.paths import check_writable
from gridoxide.cli.studies import Assignments, StudyFile, open_study
from gridoxide.errors import InputError, SimulationError


def fit(
    study: StudyFile,
    out: Annotated[
        Path | None,
        typer.Option(help="The fitted values, as TOML.", show_default="STUDY_fit.toml"),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="A PNG, SVG or PDF file.", show_default="beside the values")
    ] = None,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Adjust parameters until the study matches recordings. Ctrl-C keeps the best so far."""
    with reporting(as_json) as reporter:
        from gridoxide.cli.plot import check_plot_path

        began, out = perf_counter(), out or Path(f"{study.stem}_fit.toml")
        if out.suffix.lower() != ".toml":
            raise InputError(f"cannot write the values to {out}. Name a file that ends in .toml.")
        plot = plot or out.with_suffix(".png")
        loaded = open_study(study, assignments, {"--out": out, "--plot": plot})
        check_writable(out)
        check_plot_path(plot)

        from gridoxide.analysis.fit import Fit, estimates, matches
        from gridoxide.cli.fit_words import describe_fit, parameter_table
        from gridoxide.writing import whole_file

        search, status = Fit(loaded), "converged"
        stop: BaseException | None = None

        def progress() -> None:
            reporter.show(f"Fitting: trial {search.trials}", search.trials, search.table.max_trials)

        try:
            search.run(progress)
        except KeyboardInterrupt as error:
            status, stop = "interrupted", error
        except SimulationError as error:
            status, stop = error.status, error
        found = estimates(search)
        if stop:  # an interval holds only at the best fit
            found = [each._replace(interval=None, reason="the fit is unfinished") for each in found]
        with whole_file(out) as file:
            file.write(parameter_table(found, loaded.parameters, status).encode())
        signals = matches(search)

        from gridoxide.cli.fit_plot import plot_fit

        plot_fit(search, plot, study.name)
        reporter.finish()
        seconds = perf_counter() - began
        if as_json:
            summary = {
                "version": 1,
                "status": status,
                "trials": search.trials,
                "seconds": seconds,
                "warnings": list(search.warnings.messages),
                "parameters": [each._asdict() | {"identified": not each.reason} for each in found],
                "signals": [each._asdict() for each in signals],
            }
            reporter.print_json(summary, stop)
        else:
            print(describe_fit(found, signals, status, search.trials, seconds))
            print(f"Wrote {out} and {plot}.")
        if stop:
            raise stop
