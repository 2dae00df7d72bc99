"""`gridoxide learn`."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.paths import check_writable
from gridoxide.errors import InputError, listing, printable
from gridoxide.overwriting import refuse_overwriting

if TYPE_CHECKING:
    from gridoxide.analysis.learning.samples import Columns, Record
    from gridoxide.analysis.learning.training import Trained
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
        summary = _summary(trained, taught, unseen)
        worst = max(max(each["rms"]) for each in summary["records"])
        arrays = trained.arrays | {"worst_error": np.array([worst])}
        if plant and not named:  # a port counts what is drawn
            arrays["starts"] = -arrays["starts"][::-1]
        write_weights(out, Weights(model, arrays))
        summary.update(model=model, weights=str(out))
        for text in _doubts(trained, taught, summary["records"]):
            warn(text)
        if as_json:
            reporter.print_json(summary | {"warnings": warnings})
        else:
            reporter.finish()
            print(_describe(summary, p or ""))


def _doubts(
    trained: "Trained", taught: "list[Record]", rows: list[dict[str, Any]]
) -> Iterator[str]:
    from gridoxide.devices.learned_limits import POOR_FIT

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


def _summary(trained: "Trained", taught: "list[Record]", unseen: "list[Record]") -> dict[str, Any]:
    from gridoxide.analysis.learning.training import miss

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


def _describe(summary: dict[str, Any], column: str) -> str:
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
