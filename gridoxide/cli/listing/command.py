"""The command itself."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridoxide.cli.console import reporting
from gridoxide.cli.studies import Assignments

if TYPE_CHECKING:
    from gridoxide.cli.listing.elements import Element
    from gridoxide.cli.listing.search import Word
    from gridoxide.devices.signals import Signals


def list_elements(
    source: Annotated[
        Path,
        typer.Argument(help="A study (.toml), or a RAW, RAWX or .m file.", show_default=False),
    ],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            help="A bus number; part of a bus's, element's or model's name; or a pattern such as "
            "'gen_*' or 'gen_*.omega'.",
            show_default=False,
        ),
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="Only this kind: bus, branch, gen, load, shunt, ...")
    ] = None,
    kv: Annotated[
        list[str] | None, typer.Option(help="Only at this base voltage: 138, 100-400 or 230-.")
    ] = None,
    area: Annotated[list[int] | None, typer.Option(help="Only in this area.")] = None,
    signals: Annotated[
        bool, typer.Option("--signals", help="List their outputs, inputs and parameters.")
    ] = False,
    assignments: Assignments = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False,
) -> None:
    """List and search a grid's elements and their signals."""
    with reporting(as_json) as reporter:
        from gridoxide.cli.listing import output
        from gridoxide.cli.listing.search import Search
        from gridoxide.cli.listing.sources import is_study, read_catalogue

        search = Search(words or [], kind or [], kv or [], area or [])
        signals = signals or any(word.is_signal for word in search.words)
        catalogue = read_catalogue(source, assignments or [], signals)
        found = search.among(catalogue.elements.values(), catalogue.buses)
        if signals and catalogue.signals:
            found = [each for each in found if _add_signals(*each, catalogue.signals)]
        rows = output.as_rows([element for element, _ in found], catalogue.buses)
        reporter.finish()
        if as_json:
            report = {"version": 1, "status": "ok", "warnings": catalogue.warnings}
            print(json.dumps(report | {"elements": rows}))
            return
        if rows:
            print("\n".join((output.signal_table if signals else output.element_table)(rows)))
        reporter.line(f"{len(rows) or 'None'} of {len(catalogue.elements)} elements.")
        if signals and not is_study(source) and any(row["kind"] == "gen" for row in rows):
            reporter.line(
                "The units' signals are those of typical models. A study gives their own."
            )
        if count := len(catalogue.warnings):
            reporter.line(
                f"Reading it gave {count} warning{'s' * (count > 1)}, which --json shows."
            )


def _add_signals(element: "Element", words: "list[Word]", signals: "Signals") -> bool:
    """Returns whether the words leave it any."""
    for use, every in signals.of_element(element.name).items():
        element.signals[use] = [
            {"name": f"{element.name}.{attribute}", "unit": unit}
            for attribute, unit in every.items()
            if not words or any(word.attribute(attribute) for word in words)
        ]
    return any(element.signals.values())
