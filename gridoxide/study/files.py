"""Finds the files that a study names."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from gridoxide.errors import suggestion
from gridoxide.study.origin import Origin

UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
"""Control characters, and bytes of a file's name that are not UTF-8."""


def locate(written: Any, info: ValidationInfo) -> Any:
    """An absolute path, if what is written is text. Pydantic refuses anything else."""
    if not isinstance(written, str) or not written:
        return written
    if UNWRITABLE.search(written):
        raise ValueError(
            f"{written!r} holds an unprintable character; in double quotes, a backslash starts "
            "an escape. Write the path with forward slashes, or in single quotes."
        )
    origin, relative = info.context or Origin(), Path(written.replace("\\", "/"))
    if origin.path is None:
        return _existing_file(relative.absolute(), "the present folder")
    path, start = (origin.path.parent / relative).absolute(), "the study file's folder"
    if any(written in _texts(each.value) for each in origin.assignments):
        # A shell completes a path from the present folder, so --set takes that too.
        start += ", or from the present one"
        with suppress(OSError):
            if relative.is_file() and not path.is_file():
                return relative.absolute()
            if relative.is_file() and not relative.samefile(path):
                logging.getLogger("gridoxide").warning(
                    "--set takes %s, beside the study, and not %s.", path, relative.absolute()
                )
    return _existing_file(path, start)


InputFile = Annotated[Path, BeforeValidator(locate)]


def with_displaced(origin: Origin, before: Any, after: Any) -> Origin:
    """Adds the files that the tables named `before` a change, and no longer do."""
    folder = origin.path.parent if origin.path else Path()
    gone = sorted({*_texts(before)} - {*_texts(after)})
    paths = ((folder / text.replace("\\", "/")).absolute() for text in gone)
    return replace(origin, displaced=(*origin.displaced, *filter(os.path.isfile, paths)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _existing_file(path: Path, start: str) -> Path:
    try:
        if path.is_file():
            return path
        if path.is_dir():
            is_fmu = (path / "modelDescription.xml").is_file()
            cure = "Name the .fmu file that was unzipped there" if is_fmu else "Name a file"
            raise ValueError(f"{path} is a folder. {cure}.")
        neighbours = [file.name for file in path.parent.glob("*") if file.is_file()]
    except OSError as error:
        raise ValueError(f"cannot open {path}: {error.strerror}. Check the path.") from error
    raise ValueError(
        f"there is no file at {path}.{suggestion(path.name, neighbours)} "
        f"Give its path from {start}."
    )
