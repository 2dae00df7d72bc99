"""A CSV file with a column of times, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.errors import InputError, listing
from gridoxide.formats import tokens
from gridoxide.formats.cells import CURE, has_decimal_commas, is_number, may_be_grouped, number

# A spreadsheet's error, such as #N/A or #REF!, starts a row of data and not a comment.
_COMMENT = re.compile(r"[ \t,;]*#(?![A-Z][A-Z/0]+[!?]?[,;\t]|#+[,;\t])")
_OPEN_QUOTE = re.compile(r'''^(?:[^"]|"(?:[^"]|"")*+")*+(?<![^,;\t])"''')
_SEPARATOR_LINE = re.compile(r'"?sep=(.)', re.I)
_WITH_UNIT = re.compile(r"(.*?)\s*(?:[(\[]\s*(.*?)\s*[)\]])?", re.S)
_SECONDS_IN = {
    word: seconds
    for words, seconds in (
        ("ms", 1e-3),
        ("s sec secs second seconds", 1.0),
        ("min mins minute minutes", 60.0),
        ("h hr hrs hour hours", 3600.0),
    )
    for word in words.split()
}


class Row(NamedTuple):
    place: str
    cells: list[str]
    is_marked: bool  # as a comment


def read_sheet(
    path: Path, warn: Callable[[str], None], is_header: Callable[[list[str]], bool], cure: str
) -> tuple[str, Row | None, list[Row]]:
    """The separator, the row above the header, and the rows from the header on, which are none
    if the file has under two. `cure` says what a header is like."""
    every = [line for line in _lines(path) if line[1].strip(' \t,;"')]
    lines = [line for line in every if not _COMMENT.match(line[1])]
    stated = _SEPARATOR_LINE.match(lines[0][1]) if lines else None
    lines = lines[1:] if stated else lines
    if len(lines) < 2:
        return ",", None, []
    for start, line in enumerate(lines):
        for separator in stated[1] if stated else ",;\t":
            if is_header(_row(*line, separator).cells):
                _skip_titles(lines[:start], separator, warn)
                above = _row(*lines[start - 1], separator) if start else None
                return (
                    separator,
                    above,
                    [_row(*each, separator) for each in every[every.index(line) :]],
                )
    raise InputError(f"{lines[0][0]}: the header is {tokens.shown(lines[0][1])}.\n{cure}")


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each with its place. A quoted cell may go on over several."""
    start, text = 0, ""
    for number_, line in enumerate(tokens.read_lines(path), start=1):
        start, text = (start, f"{text} {line}") if text else (number_, line)
        if _COMMENT.match(text) or not _OPEN_QUOTE.search(text):
            yield tokens.place(path, start), text
            text = ""
    if text:
        raise InputError(f"{tokens.place(path, start)}: a quote is never closed.\nClose it.")


def _row(place: str, text: str, separator: str) -> Row:
    try:
        (cells,) = csv.reader([text], delimiter=separator, skipinitialspace=separator != " ")
    except (csv.Error, ValueError) as error:
        raise InputError(f"{place}: {error}.\nSave it as plain CSV.") from None
    cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
    return Row(place, cells, bool(_COMMENT.match(text)))


def _skip_titles(lines: list[tuple[str, str]], separator: str, warn: Callable[[str], None]) -> None:
    for place, text in lines:
        if sum(map(is_number, _row(place, text, separator).cells)) > 1:
            warn(f"{place}: a row of numbers above the header is ignored.")


def is_comment(row: Row, clock: int) -> bool:
    if row.is_marked and clock and is_number("".join(row.cells[clock : clock + 1])):
        raise InputError(
            f"{row.place}: this row starts with #, but has a time.\n"
            "Delete it; or, if it is data, put its first cell in quotes."
        )
    return row.is_marked


def name_and_unit(cell: str) -> tuple[str, str]:
    found = _WITH_UNIT.fullmatch(cell)
    name, unit = (found[1], found[2] or "") if found else (cell, "")
    joined = name.replace(" ", "_")
    return joined if is_signal(joined) and "_" in joined.partition(".")[0] else name, unit


def is_signal(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]\w*(\.\w+)+", name))


def _bare(unit: str) -> str:
    return unit.strip("()[]- ")


def _with_units(units: list[str], row: Row) -> list[str]:
    given = [*map(_bare, row.cells), *[""] * len(units)]
    for own, other in zip(units, given, strict=False):
        if own and other and own.lower() != other.lower():
            raise InputError(f"{row.place}: this says {other}, but the header {own}.\nKeep one.")
    return [own or other for own, other in zip(units, given, strict=False)]


def _is_unit_row(row: Row, clock: int) -> bool:
    time = _bare(row.cells[clock]).lower()
    return time in _SECONDS_IN or not (time.startswith("#") or any(map(is_number, row.cells)))


def seconds_in(unit: str, header: Row) -> float:
    if unit.lower() not in _SECONDS_IN:
        raise InputError(
            f"{header.place}: the time's unit is {tokens.shown(unit)}.\nGive it in ms, s, min or h."
        )
    return _SECONDS_IN[unit.lower()]


def several_times(header: Row, columns: list[int]) -> InputError:
    times = listing([header.cells[column] for column in columns])
    return InputError(f"{header.place}: several columns are times: {times}.\nKeep one.")


def require_order(rows: list[Row], times: NDArray[np.float64]) -> None:
    if len(wrong := np.flatnonzero(~(np.diff(times, prepend=-np.inf) >= 0))):
        raise InputError(
            f"{rows[wrong[0]].place}: the time is missing, or goes back.\nSort the rows by time."
        )


def units_and_rows(
    units: list[str], above: Row | None, rows: list[Row], clock: int
) -> tuple[list[str], list[Row]]:
    """The header's units with those of a row under or over it, and the rows of data."""
    if rows and _is_unit_row(rows[0], clock):
        return _with_units(units, rows[0]), rows[1:]
    if above and _bare("".join(above.cells[clock : clock + 1])).lower() in _SECONDS_IN:
        return _with_units(units, above), rows
    return units, rows


def filled(rows: Iterable[Row], names: list[str], needed: int) -> Iterator[Row]:
    """With a cell for each column. A row may end after the first `needed`."""
    named = max(k for k, name in enumerate(names) if name) + 1
    for row in rows:
        if len(row.cells) < needed or any(row.cells[named:]):
            raise InputError(
                f"{row.place}: {len(row.cells)} cells, under a header of {named}.\n"
                "Give each column one cell, with a point for decimals."
            )
        yield row._replace(cells=[*row.cells, *[""] * len(names)][: len(names)])


def numbers(
    path: Path,
    rows: list[tuple[str, list[str]]],
    separator: str,
    warn: Callable[[str], None],
    cure: str = CURE,
) -> NDArray[np.float64]:
    """The cells of rows, each with its place. NaN where one is empty."""
    decimal_commas = has_decimal_commas((cell for _, row in rows for cell in row), separator)
    if separator == ";" and (cell := may_be_grouped(cell for _, row in rows for cell in row)):
        warn(f"{path.name}: {tokens.shown(cell)} is read as a decimal. Remove any thousands marks.")
    return np.array([[number(cell, at, decimal_commas, cure) for cell in row] for at, row in rows])
