"""`gridoxide sensitivities`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gridoxide
from gridoxide.cli.console import reporting
from gridoxide.cli.paths import check_path
from gridoxide.cli.studies import Assignments, StudyFile, open_study
from gridoxide.cli.tables import table

if TYPE_CHECKING:
    from gridoxide.analysis.sensitivity.result import Sensitivities

_ROWS_SHOWN = 30


def sensitivities(
    study: StudyFile,
    parameters: Annotated[
        list[str],
        typer.Argument(help="Models' fields, inputs or event_N.t. A pattern may hold *."),
    ],
    outputs: Annotated[
        list[str] | None,
        typer.Option("--output", help="An output or pattern, in place of the study's."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the derivatives to a CSV file.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Plot the ranking and its leaders.")] = None,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the ranking as JSON.")] = False,
) -> None:
    """Rank parameters by their effect on a run, and say which its outputs can tell apart."""
    with reporting(as_json) as reporter:
        from gridoxide.cli.plot import check_plot_path, save_figure
        from gridoxide.cli.sensitivity_plot import ranking_figure

        if plot:
            check_plot_path(plot)
        if out:
            check_path(out, ".csv")
        loaded = open_study(study, assignments, {"--out": out, "--plot": plot})
        end = loaded.solver.end
        found = gridoxide.sensitivities(
            loaded, parameters, outputs, lambda t: reporter.advance(t, end)
        )
        if out:
            _write(out, found)
        if plot:
            save_figure(ranking_figure(found, study.name), plot)
    report = _report(found)
    written = [f"Wrote {file}." for file in (out, plot) if file]
    print(json.dumps(report) if as_json else "\n".join([*_describe(found, report), *written]))


def _report(found: "Sensitivities") -> dict[str, Any]:
    told = found.identifiability()
    ranking = [
        rank._asdict()
        | {
            "value": found.values[rank.parameter],
            "spread": spread if math.isfinite(spread := told.spread[rank.parameter]) else None,
            "identifiable": rank.parameter in told.identifiable,
            "reason": told.reasons.get(rank.parameter),
        }
        for rank in found.ranking()
    ]
    return {"version": 1, "outputs": found.outputs, "ranking": ranking, "warnings": found.warnings}


def _describe(found: "Sensitivities", report: dict[str, Any]) -> list[str]:
    def amount(value: float, unit: str | None) -> str:
        return f"{value:.3g} {unit if unit not in (None, '1') else ''}".rstrip()

    rows = [
        (
            each["parameter"],
            amount(each["change"], found.units[each["parameter"]]),
            each["output"] if each["effect"] else "",
            amount(each["effect"], found.result.units[each["output"]]) if each["effect"] else "",
            f"{100 * each['share']:.2g}%",
            each["reason"] or f"to ±{100 * each['spread']:.2g}%",
        )
        for each in report["ranking"][:_ROWS_SHOWN]
    ]
    header = "Parameter", "Raised by", "Moves most", "By up to", "Of its swing", "Identifiable"
    more = len(report["ranking"]) - len(rows)
    return [
        *table(header, rows),
        *[f"--json has {more} more parameters."] * (more > 0),
        "The last column is for 30 frames a second, with noise of 1% of each output's swing.",
    ]


def _write(path: Path, found: "Sensitivities") -> None:
    import numpy as np

    from gridoxide.writing import whole_file

    names = [f"d {output} / d {each}" for output in found.outputs for each in found.parameters]
    rows = np.column_stack([found.t, found.derivatives.reshape(len(found.t), -1)])
    with whole_file(path) as file:
        np.savetxt(file, rows, "%.12g", ",", header=",".join(["t", *names]), comments="")
