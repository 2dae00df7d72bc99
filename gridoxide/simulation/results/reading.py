"""Reads a result back from its CSV or Parquet file."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridoxide.devices.warnings import Warnings
from gridoxide.errors import InputError, listing
from gridoxide.formats.profile import Wording, read_profile
from gridoxide.language.trace import Values
from gridoxide.simulation.results.recording import StrPath
from gridoxide.simulation.results.result import Result

_OWN_HEADER = re.compile(rb"t(,[A-Za-z]\w*(\.\w+)+)*\r?\n")
_RESULT = Wording(
    "output",
    "A result has a column t and one for each output, such as t,bus_7.vm. Name a file that "
    "`gridoxide run` wrote. From pandas, save the index too: it holds t.",
    "Name a file that `gridoxide run` wrote, or run the study again.",
)


class _Table(NamedTuple):
    names: list[str]
    rows: Values  # `t`, and then a column for each name
    units: dict[str, str]  # those that the file states


def read_result(path: StrPath) -> Result:
    """Parquet if the file's name says so, and otherwise CSV. A file holds no summary."""
    path, warnings = Path(path), Warnings()
    try:
        is_parquet = path.suffix.lower() == ".parquet"
        names, rows, stated = _parquet(path) if is_parquet else _csv(path, warnings)
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror or error}.\nCheck the path."
        ) from None
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}: several columns are {listing(twice)}.\nKeep one of each.")
    if not len(rows):
        raise InputError(f"{path} has no rows.\nRun the study again.")
    if len(back := np.flatnonzero(np.diff(rows[:, 0]) < 0)):
        warnings.warn(
            f"{path}: the time goes back after {rows[back[0], 0]:g} s. Unless the run restored a "
            "snapshot there, the rows have been sorted or joined."
        )
    return Result(names, rows, {}, units=stated, source=path.name)


def _csv(path: Path, warnings: Warnings) -> _Table:
    if table := _csv_as_written(path, warnings):
        return table
    # Some hundred times slower, but it knows what spreadsheets do, and names a bad line.
    saved = read_profile(path, warnings.warn, _RESULT)
    if len(empty := np.argwhere(np.isnan(saved.values))):
        row, column = empty[0]
        raise InputError(
            f"{path}: {saved.names[column]} has no value at t = {saved.times[row]:g} s.\n"
            "Fill that cell, or remove its row or column."
        )
    stated = {name: unit for name, unit in zip(saved.names, saved.units, strict=True) if unit}
    return _Table(saved.names, np.column_stack([saved.times, saved.values]), stated)


def _csv_as_written(path: Path, warnings: Warnings) -> _Table | None:
    """None unless it is still as gridoxide writes it."""
    with path.open("rb") as file:
        header = file.readline()
        if header and not _OWN_HEADER.fullmatch(header):
            return None
        names = header.decode().rstrip().split(",")[1:]
        if not file.peek().strip():
            return _Table(names, np.empty((0, 1 + len(names))), {})
        try:
            rows = np.loadtxt(file, delimiter=",", comments=None, ndmin=2)
        except ValueError:
            return None
        file.seek(-1, os.SEEK_END)
        if file.read() != b"\n":
            warnings.warn(f"{path} ends within a line, so its last number may be cut short.")
    is_whole = rows.shape[1] == 1 + len(names) and np.isfinite(rows[:, 0]).all()
    return _Table(names, rows, {}) if is_whole else None


def _parquet(path: Path) -> _Table:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile

        from gridoxide.simulation.results.parquet import VERSION
    except ImportError as error:
        raise InputError(
            f"cannot read {path}: Parquet needs pyarrow ({error}).\nRun `pip install pyarrow`."
        ) from None
    with path.open("rb") as file:
        try:
            table = ParquetFile(file).read()
            notes = json.loads((table.schema.metadata or {}).get(b"gridoxide", "{}"))
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise InputError(
                f"{path} is damaged, or is no Parquet file ({error}).\n"
                "A run that is still going, was killed or filled its disk leaves such a file. "
                "Run it to its end."
            ) from None
    if notes.get("version", VERSION) > VERSION:
        raise InputError(
            f"{path} is version {notes['version']}, but this release reads only version "
            f"{VERSION}.\nUpgrade gridoxide."
        )
    if "t" not in table.column_names:
        raise InputError(f"{path} has no column t.\nName a file that `gridoxide run` wrote.")
    names, clock = table.column_names, table.column_names.index("t")
    order = [clock, *(column for column in range(len(names)) if column != clock)]
    rows = np.empty((table.num_rows, len(names)), order="F")
    for place, column in enumerate(order):
        try:
            rows[:, place] = table.column(column).cast(pyarrow.float64()).to_numpy()
        except pyarrow.ArrowException:
            raise InputError(f"{path}: {names[column]} holds no numbers.\nRemove it.") from None
    return _Table([names[column] for column in order[1:]], rows, notes.get("units", {}))
