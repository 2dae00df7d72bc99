"""A recording: measured signals in a CSV file, with its own names, units, time stamps and gaps."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gridoxide.errors import InputError, listing, suggestion
from gridoxide.formats import measures, sheet
from gridoxide.formats.cells import is_number
from gridoxide.formats.stamps import is_stamp, seconds_of
from gridoxide.formats.tokens import shown

_CLOCK = re.compile(
    r"(?:t|time|(?:date|time)[_ /]?(?:time|stamp)|date|utc)(?:[_ /]+(ms|s|secs?|seconds|utc))?",
    re.I,
)
_GAP = re.compile(r"[+-]?(nan|inf)|n/?a|null|none|-+|#[A-Z/0]+[!?]?", re.I)
_LONGEST_LEAD = 10.0  # s
_YEAR_2001, _YEAR_2286 = 1e9, 1e10  # in seconds since 1970


@dataclass(frozen=True)
class Recording:
    source: str  # the file's name
    names: list[str]
    units: list[str]  # as the file gives them; empty where it does not
    times: NDArray[np.float64]  # in s, never falling; time stamps count from the first
    values: NDArray[np.float64]  # a row for each time; NaN in a gap

    def column(
        self, name: str, unit: str, *, base_kv: float = 0.0, stated: str = ""
    ) -> NDArray[np.float64]:
        """A column in `unit`. Angles are unwrapped. `base_kv` turns volts into per unit, and
        `stated` is the column's unit if the file gives none, as is a unit after `name`."""
        at = self.index(name)
        place, values = f"{self.source}, column {shown(self.names[at])}", self.values[:, at]
        if np.isnan(values).all():
            raise InputError(f"{place} has no values.\nFill it in, or use another.")
        stated = stated or sheet.name_and_unit(name)[1]
        given = self.units[at] or stated or measures.unit_in_name(self.names[at])
        if stated and not measures.are_same(given, stated):
            raise InputError(f"{place} is in {shown(given)}, not {shown(stated)}.\nKeep one unit.")
        if unit == "rad" and not given and not sheet.is_signal(self.names[at]):
            raise InputError(
                f"{place} is an angle with no unit.\nWrite (deg) or (rad) after its name."
            )
        scale = measures.scale(given or unit, unit, base_kv)
        if scale is None:
            raise InputError(
                f"{place} is in {shown(given)}, but {unit or 'no unit'} is needed.\n"
                "Convert it, or correct the unit."
            )
        return measures.unwrapped(self.times, values * scale) if unit == "rad" else values * scale

    def since(self, start: float, warn: Callable[[str], None]) -> "Recording":
        """From the time `start`, which becomes 0."""
        is_kept = self.times >= start
        if is_kept.sum() < 2:
            raise InputError(
                f"{self.source} runs from {self.times[0]:g} to {self.times[-1]:g} s, but is read "
                f"from {start:g} s.\nSet its key start to a time within it."
            )
        if self.times[0] - start > max(np.ptp(self.times), _LONGEST_LEAD):
            raise InputError(
                f"{self.source} begins at {self.times[0]:.10g} s, long after the run does.\n"
                f"Set its key start to {self.times[0]:.10g}; and give times in seconds, not days."
            )
        if not (start or is_kept.all()):
            warn(f"{self.source}: rows before 0 s are left out. Set start = {self.times[0]:g}.")
        return replace(self, times=self.times[is_kept] - start, values=self.values[is_kept])

    def index(self, name: str) -> int:
        """The place of a column, which may be named with its unit, or in other capitals."""
        bare = sheet.name_and_unit(name)[0]
        found = [k for k, own in enumerate(self.names) if own == bare]
        found = found or [k for k, own in enumerate(self.names) if own.lower() == bare.lower()]
        if len(found) > 1:
            unit = sheet.name_and_unit(name)[1]
            found = [k for k in found if self.units[k] == unit] or found
        if len(found) > 1:
            raise InputError(f"{self.source}: several columns are {shown(name)}.\nKeep one.")
        if not found:
            cure = suggestion(bare, self.names) or f" It has {listing(self.names)}."
            raise InputError(f"{self.source} has no column {shown(name)}.{cure}")
        return found[0]


def read_recording(path: Path, warn: Callable[[str], None] = warnings.warn) -> Recording:
    cure = "Name the time's column t, time or timestamp, and name each signal's column."
    separator, above, rows = sheet.read_sheet(path, warn, _is_header, cure)
    if len(rows) < 2:
        raise _no_rows(path)
    header = rows.pop(0)
    names, units = map(list, zip(*map(sheet.name_and_unit, header.cells), strict=True))
    clocks = _clocks(header, names)
    clock = clocks[-1]
    rows = [row for row in rows if not sheet.is_comment(row, clock)]
    rows = list(sheet.filled(rows, names, max(clocks) + 1))
    if rows and not is_stamp(rows[0].cells[clock]):
        units, rows = sheet.units_and_rows(units, above, rows, clock)
    if not rows:
        raise _no_rows(path)
    rows = [row._replace(cells=[_or_gap(cell) for cell in row.cells]) for row in rows]
    signals = _signal_columns(header, rows, clocks, warn)
    if has_stamps := is_stamp(rows[0].cells[clock]):
        times = seconds_of([(row.place, " ".join(row.cells[k] for k in clocks)) for row in rows])
    read = signals if has_stamps else [*signals, clock]
    cells = [(row.place, [row.cells[column] for column in read]) for row in rows]
    values = sheet.numbers(path, cells, separator, warn, "Correct it, or empty the cell for a gap.")
    if not has_stamps:
        in_name = _CLOCK.fullmatch(names[clock])
        unit = units[clock] or (in_name and in_name[1]) or "s"
        unit = "s" if unit.lower() == "utc" else unit
        times, values = values[:, -1] * sheet.seconds_in(unit, header), values[:, :-1]
        if times[0] > _YEAR_2286:
            raise InputError(f"{rows[0].place}: the time is too large.\nGive its unit: time (ms).")
        if has_stamps := times[0] > _YEAR_2001:
            times = (times - times[0]).round(6)  # a double holds such a time to 0.2 µs
    sheet.require_order(rows, times)
    times, values = _without_repeats(rows, times, values, has_stamps, warn)
    return Recording(
        path.name, [names[k] for k in signals], [units[k] for k in signals], times, values
    )


def _is_header(cells: list[str]) -> bool:
    names = [sheet.name_and_unit(cell)[0] for cell in cells]
    others = [name for name in names if not _CLOCK.fullmatch(name)]
    return len(others) < len(names) and any(
        re.search(r"[^\W\d]", name) and not is_stamp(name) for name in others
    )


def _clocks(header: sheet.Row, names: list[str]) -> list[int]:
    """The column of times, after that of dates if they stand apart."""
    found = [column for column, name in enumerate(names) if _CLOCK.fullmatch(name)]
    found.sort(key=lambda column: names[column].lower() != "date")
    if len(found) > 1 + (names[found[0]].lower() == "date"):
        raise sheet.several_times(header, found)
    return found


def _or_gap(cell: str) -> str:
    return "" if _GAP.fullmatch(cell) else cell


def _signal_columns(
    header: sheet.Row, rows: list[sheet.Row], clocks: list[int], warn: Callable[[str], None]
) -> list[int]:
    """A column that is mostly numbers is a signal, so that a damaged cell in it is refused."""
    signals, ignored = [], []
    for column, title in enumerate(header.cells):
        cells = [row.cells[column] for row in rows if row.cells[column]][:100]
        if column in clocks or not (title or cells):
            continue
        if title and 2 * sum(map(is_number, cells)) >= len(cells):
            signals.append(column)
        else:
            ignored.append(shown(title) if title else f"column {column + 1}")
    if not signals:
        raise InputError(f"{header.place}: no named column holds numbers.\nAdd the signals.")
    if ignored:
        warn(f"{header.place}: columns with no name or no numbers are ignored: {listing(ignored)}.")
    return signals


def _without_repeats(
    rows: list[sheet.Row],
    times: NDArray[np.float64],
    values: NDArray[np.float64],
    has_stamps: bool,
    warn: Callable[[str], None],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A frame may be stored twice. Two frames with one stamp mean that the stamps were cut, but
    a result has two rows at an event."""
    again = []
    for row in (np.flatnonzero(np.diff(times) == 0) + 1).tolist():
        if np.array_equal(values[row], values[row - 1], equal_nan=True):
            again.append(row)
        elif has_stamps:
            raise InputError(
                f"{rows[row].place}: other values have this time stamp too.\n"
                "Export the stamps with their fractions of a second, which a spreadsheet drops."
            )
    if again and has_stamps:
        warn(f"{rows[again[0]].place}: a repeated row is ignored ({len(again)} in all).")
    return np.delete(times, again), np.delete(values, again, axis=0)


def _no_rows(path: Path) -> InputError:
    return InputError(f"{path.name} has no rows.\nWrite a header such as t,bus_7.vm, then rows.")
