"""The weights file: named arrays of numbers in NumPy's .npz format, with no pickle in it."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.errors import InputError, printable
from gridoxide.writing import whole_file

VERSION = 1
Arrays = Mapping[str, NDArray[np.float64]]

_AGAIN = "Copy it again, or write it again with `gridoxide learn` or numpy.savez."
# What ZIP and NumPy raise, by the place of the damage. A wrong size may ask for any memory.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, SyntaxError, TokenError, MemoryError),
)


class Weights(NamedTuple):
    model: str  # that they are for; empty if the file does not say
    arrays: Arrays


def read_weights(path: Path) -> Weights:
    entries = _entries(path)
    version, model = entries.pop("version", None), entries.pop("model", "")
    if version is None or version.shape or version.dtype.kind not in "iuf":
        raise InputError(f"{path.name} has no version.\nSave it with version={VERSION}.")
    if version != VERSION:
        raise InputError(
            f"{path.name} is a weights file of version {version:g}, but this gridoxide reads "
            f"version {VERSION}.\nUpgrade gridoxide, or train the model again."
        )
    for name, array in entries.items():
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise InputError(
                f"{path.name}: '{printable(name)}' holds something other than finite numbers.\n"
                "Train the model again, or take that array out."
            )
    arrays = {name: array.astype(np.float64) for name, array in entries.items()}
    return Weights(printable(str(model)).upper(), arrays)


def write_weights(path: Path, weights: Weights) -> None:
    entries: dict[str, Any] = {"version": VERSION, "model": weights.model, **weights.arrays}
    with whole_file(path) as file:
        np.savez(file, **entries)


def _entries(path: Path) -> dict[str, NDArray[Any]]:
    """Each is read to its end, which is where ZIP checks its checksum."""
    entries = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                with archive.open(name) as entry:
                    entries[name.removesuffix(".npy")] = np.lib.format.read_array(entry)
                    if entry.read():
                        raise ValueError(f"'{name}' is longer than its shape says")
    except _DAMAGE as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{path.name} holds Python objects, which could run code, and so are not read.\n"
                "Save only arrays of numbers in it."
            ) from None
        reason = printable(str(error))[:100] or "it ends early"
        raise InputError(
            f"{path.name} is damaged, or is no weights file ({reason}).\n{_AGAIN}"
        ) from None
    return entries
