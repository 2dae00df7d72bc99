"""The panels of a study's outputs: one for each quantity."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from gridoxide.errors import listing
from gridoxide.language.trace import Values
from gridoxide.simulation.plots.panel import DEGREES, Panel, left_out, thinner
from gridoxide.simulation.results.units import NAMED_BY_USERS

MOST_PANELS = 12
_TITLES = {"vm": "Voltage", "freq": "Frequency", "p": "Active power", "q": "Reactive power"}


class OutputPanels:
    """A recording's sink. `units` has every output, as a row does; `skipped` get no curve."""

    def __init__(self, units: Mapping[str, str | None], skipped: Collection[str]):
        shown = {name: column for column, name in enumerate(units, start=1) if name not in skipped}
        groups = _groups({name: units[name] for name in shown})
        self._groups, self._names = groups, [name for names in groups.values() for name in names]
        self._columns = np.array([0, *(shown[name] for name in self._names)])
        self._is_vm = np.array([False, *(_title(name) == _TITLES["vm"] for name in self._names)])
        self._has_died = np.zeros(len(self._columns), np.bool_)
        self._extremes = thinner(len(self._columns))

    def __call__(self, rows: Values) -> None:
        rows = rows.take(self._columns, axis=1)
        # Even a bolted fault leaves some voltage. A dead bus would hide how the live ones fare.
        is_dead = (rows == 0) & self._is_vm
        if is_dead.any():
            rows[is_dead] = np.nan
            self._has_died |= is_dead.any(axis=0)
        self._extremes(rows)

    def panels(self) -> list[Panel]:
        rows, panels, first = self._extremes.rows(), [], 1
        for (title, unit), names in self._groups.items():
            own, first = slice(first, first + len(names)), first + len(names)
            curves = np.degrees(rows[:, own]) if unit == "rad" else rows[:, own]
            note = left_out("dead, at 0 pu", names, self._has_died[own])
            shown_unit = DEGREES if unit == "rad" else unit
            panels.append(Panel(title, shown_unit, names, rows[:, 0], curves, note))
        return panels


def _groups(units: Mapping[str, str | None]) -> dict[tuple[str, str | None], list[str]]:
    """The names by title and unit: for each quantity or, if those are too many, for each unit."""
    by_quantity, by_unit = defaultdict(list), defaultdict(list)
    for name, unit in units.items():
        by_quantity[_title(name), unit].append(name)
        by_unit[unit].append(name)
    if len(by_quantity) <= MOST_PANELS:
        return by_quantity
    return {
        (listing(list(dict.fromkeys(map(_title, names))), 3), unit): names
        for unit, names in by_unit.items()
    }


def _title(name: str) -> str:
    quantity = name.partition(".")[2] or name
    return quantity if name.startswith(NAMED_BY_USERS) else _TITLES.get(quantity, quantity)
