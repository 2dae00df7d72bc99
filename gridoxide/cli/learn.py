"""`gridoxide learn`."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.paths import check_writable
from gridoxide.errors import InputError, listing
from gridoxide.overwriting import refuse_overwriting

if TYPE_CHECKING:
    from gridoxide.analysis.learning.samples import Columns, Record
    from gridoxide.formats.recording import Recording

log = logging.getLogger("gridoxide")
_OWN_COLUMNS = "Other recordings"


def _column(what: str) -> Any:
    return typer.Option(
        metavar="COLUMN", help=f"The column of {what}.", rich_help_panel=_OWN_COLUMNS
    )


def learn(
    recordings: Annotated[
        list[Path], typer.Argument(help="CSV files that each begin at rest.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(help="Write the weights to this .npz file.")],
    port: Annotated[
        list[str] | None, typer.Option(help="The port, if the files have several. Repeatable.")
    ] = None,
    check: Annotated[
        list[Path] | None,
        typer.Option(help="Give the error on this recording, but do not train on it. Repeatable."),
    ] = None,
    plant: Annotated[bool, typer.Option("--plant", help="Train a unit's model.")] = False,
    frequency: Annotated[
        bool, typer.Option("--frequency", help="Let the power depend on the frequency too.")
    ] = False,
    states: Annotated[int, typer.Option(min=0, max=50, help="How many states it has.")] = 2,
    width: Annotated[int, typer.Option(min=1, max=1000, help="Neurons in the main layer.")] = 12,
    trips: Annotated[int, typer.Option(min=0, help="The most trips to look for.")] = 3,
    rounds: Annotated[int, typer.Option(min=1, help="The most rounds of least squares.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="Of the first weights.")] = 0,
    vm: Annotated[str | None, _column("voltage")] = None,
    p: Annotated[str | None, _column("active power")] = None,
    q: Annotated[str | None, _column("reactive power")] = None,
    freq: Annotated[str | None, _column("frequency, which implies --frequency")] = None,
    base_kv: Annotated[
        float, typer.Option(min=0, help="For a voltage in kV.", rich_help_panel=_OWN_COLUMNS)
    ] = 0.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Train a model of a load or a plant on recordings of its voltage and power."""
    with reporting(as_json) as reporter:
        import numpy as np

        from gridoxide.analysis.learning.samples import (
            Columns,
            record_of,
            require_events,
            require_one_direction,
        )
        from gridoxide.analysis.learning.training import Settings, Trained
        from gridoxide.cli.learn_words import describe_training, doubts, summary_of
        from gridoxide.formats.recording import read_recording
        from gridoxide.formats.weights import Weights, write_weights

        refuse_overwriting({"--out": out}, [*recordings, *(check or ())], "the recordings")
        if out.suffix.lower() != ".npz":
            raise InputError(f"--out names {out}, but weights are an .npz file. End it in .npz.")
        check_writable(out)
        named = Columns(vm, p, q, freq) if vm and p and q else None
        if any((vm, p, q, freq)) and (port or not named or (frequency and not freq)):
            raise InputError(
                "name the columns in one way: with --port; or with all of --vm, --p and --q, and "
                "--freq for a frequency."
            )
        warnings: list[str] = []

        def warn(text: str) -> None:
            warnings.append(text)
            log.warning(text)

        def records(paths: list[Path]) -> "list[Record]":
            files = (read_recording(path, warn) for path in paths)
            return [
                record_of(file, columns, base_kv, warn)
                for file in files
                for columns in ([named] if named else _of_ports(file, port, frequency))
            ]

        taught, unseen = records(recordings), records(check or [])
        require_events(taught, warn)
        require_one_direction([*taught, *unseen])
        for each in (same := [r for r in unseen if any(map(r.is_same, taught))]):
            warn(f"{each.name} is trained on too, so it is no check. Hold another back.")
        unseen = [each for each in unseen if not any(map(each.is_same, same))]
        if named and taught[0].start_powers[0] < 0:
            warn(
                f"{named.p} starts below 0, so this is taken for a "
                f"{'plant that draws' if plant else 'load that generates'}. If the meter counts "
                "the other way, change the signs of P and Q."
            )
        log.info("Looking for trips")
        trained = Trained(
            taught,
            Settings(states, width, trips, rounds, seed),
            lambda done: reporter.show(f"Training: round {done} of {rounds}", done, rounds),
        )
        model = "LEARNEDPLANT" if plant else "LEARNEDLOAD"
        summary = summary_of(trained, taught, unseen)
        worst = max(max(each["rms"]) for each in summary["records"])
        arrays = trained.arrays | {"worst_error": np.array([worst])}
        if plant and not named:  # a port counts what is drawn
            arrays["starts"] = -arrays["starts"][::-1]
        write_weights(out, Weights(model, arrays))
        summary.update(model=model, weights=str(out))
        for text in doubts(trained, taught, summary["records"]):
            warn(text)
        if as_json:
            reporter.print_json(summary | {"warnings": warnings})
        else:
            reporter.finish()
            print(describe_training(summary, p or ""))


def _of_ports(file: "Recording", ports: list[str] | None, frequency: bool) -> "list[Columns]":
    from gridoxide.analysis.learning.samples import Columns

    found = [at[1] for name in file.names if (at := re.fullmatch(r"port_(\w+)\.p_drawn", name))]
    if not ports and not found:
        raise InputError(
            f"{file.source} has no port's p_drawn.\nRecord the outputs port_*.vm, port_*.p_drawn "
            "and port_*.q_drawn; or name its own columns, with --vm, --p and --q."
        )
    if not ports and len(found) > 1:
        raise InputError(
            f"{file.source} has several ports: {listing(found)}.\n"
            "Give --port for each that has the device to be learned."
        )
    names = [f"port_{each.removeprefix('port_')}" for each in dict.fromkeys(ports or found)]
    return [
        Columns(f"{n}.vm", f"{n}.p_drawn", f"{n}.q_drawn", f"{n}.freq" if frequency else None)
        for n in names
    ]
