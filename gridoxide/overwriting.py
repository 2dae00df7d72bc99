"""The one check that nothing is written over a file that is read, or twice to one file."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from gridoxide.errors import InputError


def refuse_overwriting(
    outputs: Mapping[str, Path | None],
    inputs: Iterable[Path | None],
    called: str = "the study's own files",
) -> None:
    """`outputs` are keyed by what a message calls them, such as --out. None is passed over."""
    read = {_identity(path): path for path in inputs if path}
    written: dict[object, str] = {}
    for label, path in outputs.items():
        if path is None:
            continue
        if source := read.get(file := _identity(path)):
            alias = "" if source.absolute() == path.absolute() else f", {source}"
            raise InputError(f"{path} is one of {called}{alias}. Name another for {label}.")
        if written.setdefault(file, label) != label:
            raise InputError(
                f"{written[file]} and {label} both name {path}. Give each its own file."
            )


def _identity(path: Path) -> object:
    """The same for every name of a file: through links of both kinds, and before it exists."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
