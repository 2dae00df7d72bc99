"""`gridoxide modes`, `response`, `thevenin` and `linearize`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gridoxide
from gridoxide.cli.console import Reporter, reporting
from gridoxide.cli.paths import check_path
from gridoxide.cli.studies import Assignments, StudyFile, open_study
from gridoxide.cli.tables import table

if TYPE_CHECKING:
    from gridoxide.analysis.modal import Modes

At = Annotated[
    float | None, typer.Option(metavar="T", help="First run the study to this time, in s.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Inputs = Annotated[
    list[str] | None, typer.Option("--input", help="An input or pattern, in place of the study's.")
]
Outputs = Annotated[
    list[str] | None, typer.Option("--output", help="An output or pattern, likewise.")
]
Band = tuple[float, float]

_ROWS_SHOWN = 20
_MOST_GAINS = 50_000_000


def modes(
    study: StudyFile,
    at: At = None,
    band: Annotated[
        Band | None, typer.Option(metavar="LOW HIGH", help="Only modes in this band, in Hz.")
    ] = None,
    count: Annotated[int | None, typer.Option(help="Only this many, least damped first.")] = None,
    method: Annotated[str, typer.Option(help="auto, dense or sparse.")] = "auto",
    plot: Annotated[Path | None, typer.Option(help="Plot the eigenvalues and mode shapes.")] = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Find a study's modes: frequency, damping, participation and shape."""
    with reporting(as_json) as reporter:
        from gridoxide.cli import small_signal_plots as plots
        from gridoxide.cli.plot import check_plot_path, save_figure

        if plot:
            check_plot_path(plot)
        loaded = open_study(study, assignments, {"--plot": plot})
        from gridoxide.analysis.modal import find_modes

        found = find_modes(loaded, at, band, count, method, counts_zeros=as_json)
        _tell(reporter, found.notes)
        if plot:
            save_figure(plots.modes_figure(found, study.name), plot)
    _print(as_json, found.summary(), _describe_modes(found, count or _ROWS_SHOWN), plot)


def response(
    study: StudyFile,
    inputs: Inputs = None,
    outputs: Outputs = None,
    at: At = None,
    band: Annotated[Band, typer.Option(metavar="LOW HIGH", help="In Hz.")] = (0.01, 10.0),
    points: Annotated[int, typer.Option(min=2, help="Frequencies, on a log scale.")] = 200,
    out: Annotated[Path | None, typer.Option(help="Write gains and phases to a CSV file.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw a Bode plot.")] = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Find the frequency response between inputs and outputs."""
    with reporting(as_json) as reporter:
        import numpy as np

        from gridoxide.analysis.arguments import checked_band
        from gridoxide.cli import small_signal_files as files
        from gridoxide.cli import small_signal_plots as plots
        from gridoxide.cli.plot import check_plot_path, save_figure

        band = checked_band(band)
        if plot:
            check_plot_path(plot)
        if out:
            check_path(out, ".csv")
        loaded = open_study(study, assignments, {"--out": out, "--plot": plot})
        model = gridoxide.linearize(loaded, inputs, outputs, at=at)
        _tell(reporter, model.notes)
        if points * max(len(model.inputs) * len(model.outputs), 1) > _MOST_GAINS:
            raise gridoxide.InputError(
                f"that makes over {_MOST_GAINS:,} gains. Ask for fewer points or signals."
            )
        frequencies = np.geomspace(*band, points)
        gains = model.frequency_response(frequencies)
        pairs = {
            f"{y.name} / {u.name}": f"{y.unit}/{u.unit}"
            for y in model.outputs
            for u in model.inputs
        }
        curves = dict(zip(pairs, gains.reshape(points, -1).T, strict=True))
        if out:
            files.write_response(out, frequencies, curves)
        if plot:
            labelled = {f"{name} ({pairs[name]})": curve for name, curve in curves.items()}
            save_figure(plots.bode_figure(frequencies, labelled, study.name), plot)
    report = _report(model) | {"frequency_hz": frequencies.tolist()}
    if as_json:
        report |= {"real": gains.real.tolist(), "imag": gains.imag.tolist()}
    rows = [
        (name, f"{abs(curve).max():.4g} {pairs[name]}", f"{frequencies[abs(curve).argmax()]:.4g}")
        for name, curve in list(curves.items())[:_ROWS_SHOWN]
    ]
    lines = table(("Output / input", "Largest gain", "At, Hz"), rows)
    _print(as_json, report, lines + _more(len(curves) - len(rows), "pairs"), out, plot)


def thevenin(
    study: StudyFile,
    buses: Annotated[list[str], typer.Argument(help="Bus numbers, names or patterns.")],
    at: At = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Find the Thévenin impedances and short-circuit levels at some buses."""
    with reporting(as_json):
        found = gridoxide.thevenin(open_study(study, assignments), buses, at=at)
    currents = [None if math.isnan(each) else each for each in found.short_circuit_ka.tolist()]
    report = {
        "version": 1,
        "t": found.time,
        "base_mva": found.base_mva,
        "buses": found.buses,
        "r": found.impedance.real.tolist() if as_json else [],
        "x": found.impedance.imag.tolist() if as_json else [],
        "vm": abs(found.voltage).tolist(),
        "short_circuit_mva": found.short_circuit_mva.tolist(),
        "short_circuit_ka": currents,
    }
    columns = found.buses, found.impedance.diagonal(), found.short_circuit_mva, currents
    rows = [
        (bus, f"{z.real:.5f}", f"{z.imag:.5f}", f"{mva:.1f}", f"{ka:.2f}" if ka else "")
        for bus, z, mva, ka in zip(*columns, strict=True)
    ]
    lines = table(("Bus", "R, pu", "X, pu", "Short circuit, MVA", "kA"), rows)
    ending = f"Impedances are on {found.base_mva:g} MVA. --json has the mutual ones too."
    _print(as_json, report, [*lines, ending])


def linearize(
    study: StudyFile,
    out: Annotated[
        Path | None, typer.Option(help="Write the model to a .npz or .mat file.")
    ] = None,
    inputs: Inputs = None,
    outputs: Outputs = None,
    at: At = None,
    descriptor: Annotated[
        bool, typer.Option("--descriptor", help="Keep it sparse, with E; needs a .mat file.")
    ] = False,
    order: Annotated[
        int | None, typer.Option(help="Reduce it to at most this many states.")
    ] = None,
    band: Annotated[
        Band | None, typer.Option(metavar="LOW HIGH", help="Fit the reduced model here, in Hz.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Plot the reduced model's error.")] = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Write the linear model of a study's interface, whole or reduced."""
    with reporting(as_json) as reporter:
        from gridoxide.cli import small_signal_files as files
        from gridoxide.cli import small_signal_plots as plots
        from gridoxide.cli.plot import check_plot_path, save_figure

        if order is None and (band or plot):
            raise gridoxide.InputError("--band and --plot are for a reduced model. Add --order.")
        if descriptor and order is not None:
            raise gridoxide.InputError("a reduced model has no E. Drop --descriptor or --order.")
        if plot:
            check_plot_path(plot)
        if out:
            check_path(out, *((".mat",) if descriptor else (".npz", ".mat")))
        loaded = open_study(study, assignments, {"--out": out, "--plot": plot})
        model = gridoxide.linearize(loaded, inputs, outputs, at=at)
        _tell(reporter, model.notes)
        report = _report(model) | {"states": len(model.states)}
        counts = len(model.states), len(model.inputs), len(model.outputs)
        lines = ["Linear model: states {}, inputs {}, outputs {}.".format(*counts)]
        reduced = None
        if order is not None:
            reduced = model.reduce(order, band) if band else model.reduce(order)
            worst = reduced.error.argmax()
            report["reduced"] = {
                "order": reduced.order,
                "stable": reduced.stable,
                "frequency_hz": reduced.frequencies.tolist(),
                "error": reduced.error.tolist(),
            }
            lines.append(
                f"Reduced to {reduced.order} states, it is {'' if reduced.stable else 'un'}stable. "
                f"Its largest error is {100 * reduced.error[worst]:.3g}%, "
                f"at {reduced.frequencies[worst]:.3g} Hz."
            )
            if plot:
                save_figure(plots.error_figure(reduced, study.name), plot)
        if out:
            files.write_model(out, model, reduced, descriptor)
    _print(as_json, report, lines, out, plot)


def _report(model: Any) -> dict[str, Any]:
    return {
        "version": 1,
        "t": model.time,
        "inputs": [each.name for each in model.inputs],
        "outputs": [each.name for each in model.outputs],
        "notes": model.notes,
    }


def _tell(reporter: Reporter, notes: list[str]) -> None:
    for note in notes:
        reporter.line(f"note: {note}", "yellow")


def _print(as_json: bool, report: dict[str, Any], lines: list[str], *files: Path | None) -> None:
    lines = lines + [f"Wrote {file}." for file in files if file]
    print(json.dumps(report) if as_json else "\n".join(lines))


def _describe_modes(found: "Modes", most: int) -> list[str]:
    moving = [mode for mode in found.modes if mode.eigenvalue]
    shown, zeros = moving[:most], len(found.modes) - len(moving)
    rows = [
        (
            f"{mode.frequency_hz:.4f}",
            f"{100 * mode.damping_ratio:.2f}",
            f"{mode.eigenvalue.real:.4f}"
            + f" ± {mode.eigenvalue.imag:.4f}j" * (mode.frequency_hz > 0),
            ", ".join(
                f"{name} {share:.0%}" for name, share in list(mode.participation.items())[:3]
            ),
        )
        for mode in shown
    ]
    growing = len(found.unstable)
    verdict = (
        f"{growing} {'modes grow' if growing > 1 else 'mode grows'}" if growing else "no mode grows"
    )
    scope = " of those found" * (found.method == "sparse")
    within = " between {:g} and {:g} Hz".format(*found.band) if found.band else ""
    return [
        f"{found.states} states at t = {found.time:g} s; {verdict}{scope}. Least damped{within}:",
        *table(("Hz", "Damping, %", "Eigenvalue, 1/s", "Participation"), rows),
        *_left_out(zeros),
        *_more(len(moving) - len(shown), "modes"),
    ]


def _left_out(zeros: int) -> list[str]:
    count = "1 eigenvalue is" if zeros == 1 else f"{zeros} eigenvalues are"
    return [f"{count} zero, and not listed: integrators that nothing pulls back."] if zeros else []


def _more(count: int, things: str) -> list[str]:
    return [f"--json has {count} more {things}."] if count else []
