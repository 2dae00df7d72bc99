"""`gridoxide schema`."""

from pathlib import Path
from typing import Annotated

import typer

from gridoxide.cli.console import reporting
from gridoxide.errors import InputError
from gridoxide.writing import whole_file


def schema(
    out: Annotated[
        Path | None, typer.Option(help="Write it to this .json file, and do not print it.")
    ] = None,
) -> None:
    """Print the JSON Schema of a study file, for an editor's completion and checks."""
    with reporting() as reporter:
        from gridoxide.study.json_schema import schema_text

        text = schema_text()
        if out:
            if out.suffix.lower() != ".json":
                raise InputError(f"cannot write {out}. End its name with .json.")
            with whole_file(out) as file:
                file.write(text.encode())
            text = f"Wrote {out}. Name it in a study's first line: #:schema ./{out.name}\n"
        reporter.finish()
        print(text, end="")
