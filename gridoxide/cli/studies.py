"""How every command takes its study: the file, `--set`, and the check of what it will write."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridoxide.cli.streams import divert_native_output
from gridoxide.overwriting import refuse_overwriting
from gridoxide.system.collector import importing_for_good

if TYPE_CHECKING:
    from gridoxide.study import Draft, Study, StudySource

StudyFile = Annotated[Path, typer.Argument(help="The study file.", show_default=False)]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a key of the study, as in solver.step=0.001 or event.2.t=1.2. Repeatable.",
    ),
]
ReportFile = Annotated[
    Path | None, typer.Option(help="Write the verdict, curves, timeline and map to this HTML file.")
]


def draft_study(source: "StudySource", assignments: Sequence[str] | None) -> "Draft":
    """For a wrapper that adds to the study before `Simulation` checks it."""
    from gridoxide.study import read_draft

    draft = read_draft(source, assignments or ())
    if draft.tables.get("block"):  # OpenModelica's FMUs print their assertions
        divert_native_output()
    return draft


def open_study(
    path: Path, assignments: Sequence[str] | None, outputs: Mapping[str, Path | None] | None = None
) -> "Study":
    """`outputs` has every file that the command will write, under its flag."""
    with importing_for_good():
        import_module("gridoxide.simulation")
    from gridoxide.study import load_study

    study = load_study(draft_study(path, assignments))
    refuse_overwriting(outputs or {}, study.sources)
    return study
