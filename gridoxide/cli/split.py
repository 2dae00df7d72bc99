"""`gridoxide split`."""

import json
import shlex
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Any

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.studies import Assignments, StudyFile, open_study
from gridoxide.errors import InputError


class Column(StrEnum):
    area = auto()
    zone = auto()
    owner = auto()


def split(
    study: StudyFile,
    out: Annotated[Path, typer.Option(help="The folder to write.", show_default=False)],
    by: Annotated[Column | None, typer.Option(help="Make a part of each of these.")] = None,
    part: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=BUSES",
            help="A part, as in north=1,5-9,area_3. Repeatable; other buses make the part 'rest'.",
        ),
    ] = None,
    into: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Make this many parts of equal work.")
    ] = None,
    iterate: Annotated[
        bool, typer.Option("--iterate", help="Repeat each exchange until the parts agree.")
    ] = False,
    exchange: Annotated[
        float | None,
        typer.Option(min=1e-6, help="Seconds between the parts' exchanges.", show_default="a step"),
    ] = None,
    name: Annotated[str, typer.Option(help="The prefix of the keys that partners use.")] = "grid",
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Write a study for each part of a grid, and a HELICS runner for them all."""
    with reporting(as_json):
        if sum(each is not None for each in (by, part or None, into)) != 1:
            raise InputError("give one of --by, --part and --into, such as --by area.")
        whole = open_study(study, assignments)
        from gridoxide.split.planning.folder import RUNNER, Choices, write_split

        choices = Choices(by and by.value, part or (), into, iterate, exchange, name)
        report = write_split(whole, out, choices)
    print(json.dumps(report) if as_json else _describe(report, out / RUNNER))


def _describe(report: dict[str, Any], runner: Path) -> str:
    width, ties = max(len(part["name"]) for part in report["parts"]), len(report["tie_lines"])
    rows = [
        f"  {part['name']:{width}}  {part['buses']} buses; it shares {part['shared_buses']}"
        for part in report["parts"]
    ]
    head = f"Wrote {len(rows)} parts to {runner.parent}, with {ties} tie line{'s' * (ties != 1)}."
    return "\n".join([head, *rows, f"Run them with: helics run --path {shlex.quote(str(runner))}"])
