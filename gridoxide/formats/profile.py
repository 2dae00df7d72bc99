"""A CSV profile: a column of times, and a column of values for each input."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.errors import InputError, listing
from gridoxide.formats import tokens
from gridoxide.formats.cells import is_number
from gridoxide.formats.sheet import (
    Row,
    filled,
    is_comment,
    is_signal,
    name_and_unit,
    numbers,
    read_sheet,
    require_order,
    seconds_in,
    several_times,
    units_and_rows,
)

_TIME = re.compile(r"(?:t|time)(?:[_ /]+([a-z]+))?", re.I)


@dataclass(frozen=True)
class ProfileTable:
    names: list[str]
    units: list[str]  # as the file gives them; empty where it does not
    times: NDArray[np.float64]  # in s
    values: NDArray[np.float64]  # a row for each time; NaN where a cell is empty


class Wording(NamedTuple):
    """For messages, since a saved result is read as a profile is."""

    column: str  # what a column names
    header_cure: str
    rows_cure: str


_PROFILE = Wording(
    "input",
    "Write t, and then the name of each input, such as t,bus_7.dp.",
    "Write a header such as t,bus_7.dp, then rows.",
)


def read_profile(
    path: Path, warn: Callable[[str], None] = warnings.warn, wording: Wording = _PROFILE
) -> ProfileTable:
    separator, above, rows = read_sheet(path, warn, _is_header, wording.header_cure)
    if not rows:
        raise _no_rows(path, wording)
    header = rows.pop(0)
    names, units = map(list, zip(*map(name_and_unit, header.cells), strict=True))
    clock = _time_column(header, names)
    # Spreadsheets may leave out a last cell that holds no input.
    needed = max(k for k, name in enumerate(names) if is_signal(name) or k == clock) + 1
    rows = list(filled((row for row in rows if not is_comment(row, clock)), names, needed))
    units, rows = units_and_rows(units, above, rows, clock)
    if not rows:
        raise _no_rows(path, wording)
    inputs = _input_columns(header, rows, clock, warn, wording.column)
    used = [(row.place, [row.cells[column] for column in (clock, *inputs)]) for row in rows]
    table = numbers(path, used, separator, warn)
    require_order(rows, table[:, 0])
    in_name = _TIME.fullmatch(names[clock])
    times = table[:, 0] * seconds_in(units[clock] or (in_name and in_name[1]) or "s", header)
    return ProfileTable([names[k] for k in inputs], [units[k] for k in inputs], times, table[:, 1:])


def _is_header(cells: list[str]) -> bool:
    names = [name_and_unit(cell)[0] for cell in cells]
    return any(map(_TIME.fullmatch, names)) and any(map(is_signal, names))


def _time_column(header: Row, names: list[str]) -> int:
    found = [column for column, name in enumerate(names) if _TIME.fullmatch(name)]
    if len(found) > 1:
        raise several_times(header, found)
    return found[0]


def _input_columns(
    header: Row, rows: list[Row], clock: int, warn: Callable[[str], None], noun: str
) -> list[int]:
    """A column of numbers under a name is an input, so that a wrong name is refused."""
    inputs, ignored = [], []
    for column, title in enumerate(header.cells):
        cells = [row.cells[column] for row in rows if row.cells[column]]
        if column == clock or not (title or cells):
            continue
        is_named_numbers = title and cells and all(map(is_number, cells))
        if is_signal(name_and_unit(title)[0]) or is_named_numbers:
            inputs.append(column)
        else:
            ignored.append(tokens.shown(title) if title else f"column {column + 1}")
    if ignored:
        warn(f"{header.place}: columns that name no {noun} are ignored: {listing(ignored)}.")
    return inputs


def _no_rows(path: Path, wording: Wording) -> InputError:
    return InputError(f"{path.name} has no rows.\n{wording.rows_cure}")
