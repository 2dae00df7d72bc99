"""Angles and speeds of a result that was read back, and so lacks inertias and islands."""

from collections.abc import Mapping, Sequence

import numpy as np

from gridoxide.language.trace import Values
from gridoxide.network.grid import Flags
from gridoxide.simulation.plots.panel import (
    DEGREES,
    Panel,
    elements,
    left_out,
    thinner,
    within_a_turn,
)
from gridoxide.simulation.results.units import NAMED_BY_USERS

_SAMPLED_ROWS = 200  # enough to tell which element moves with the rest


class RecordedMotion:
    def __init__(self, units: Mapping[str, str | None], rows: Values):
        self._units, self._rows = units, rows
        self._column = {name: column for column, name in enumerate(units, start=1)}

    def panels(self) -> list[Panel]:
        panels, strays = [], set[str]()
        if deltas := self._having("delta", "rad"):
            panel, strays = self._angles("Rotor angle", deltas, "in_service", "tripped")
            panels.append(panel)
        if omegas := self._having("omega", "pu"):
            # A file does not hold the nominal frequency.
            speeds = self._curves(omegas, "in_service")
            panel = self._panel("Speed of each machine", "pu", omegas, speeds, "tripped")
            panels.append(_scaled_without(panel, strays))
        if angles := self._having("va", "rad"):
            panels.append(self._angles("Bus angle", angles, "vm", "dead")[0])
        return panels

    def _having(self, attribute: str, unit: str) -> list[str]:
        every = (each for each in self._units.items() if not each[0].startswith(NAMED_BY_USERS))
        return [name for name, own in every if (name.partition(".")[2], own) == (attribute, unit)]

    def _curves(self, names: Sequence[str], sign_of_life: str) -> Values:
        """NaN where the file shows that an element is off."""
        curves = self._rows.take([self._column[name] for name in names], axis=1)
        for place, element in enumerate(elements(names)):
            if column := self._column.get(f"{element}.{sign_of_life}"):
                curves[self._rows[:, column] == 0, place] = np.nan
        return curves

    def _angles(
        self, title: str, names: list[str], sign_of_life: str, absent: str
    ) -> tuple[Panel, set[str]]:
        """Also returns the elements that move over half a turn from the reference."""
        angles = np.degrees(self._curves(names, sign_of_life))
        whole = np.flatnonzero(~np.isnan(angles).any(axis=0))
        if len(names) == 1 or not len(whole):
            title = f"{title}, in the frame that turns at nominal frequency"
            return self._panel(title, DEGREES, names, angles, absent), set()
        reference = whole[_most_typical(angles[:: 1 + len(angles) // _SAMPLED_ROWS, whole])]
        angles -= angles[:, [reference]]
        title = f"{title}, from that of {elements(names)[reference]}"
        panel = self._panel(title, DEGREES, names, angles, absent)
        is_stray: Flags = (np.abs(panel.curves - angles[0]) > 180).any(axis=0)
        strays = {
            element for element, stray in zip(elements(names), is_stray, strict=True) if stray
        }
        scaled = _scaled_without(panel, strays)
        return scaled if scaled.limits else within_a_turn(panel), strays

    def _panel(self, title: str, unit: str, names: list[str], curves: Values, absent: str) -> Panel:
        extremes = thinner(1 + len(names))
        extremes(np.column_stack([self._rows[:, 0], curves]))
        rows, note = extremes.rows(), left_out(absent, names, np.isnan(curves.sum(axis=0)))
        return Panel(title, unit, names, rows[:, 0], rows[:, 1:], note)


def _most_typical(angles: Values) -> int:
    """The column that moves most nearly as the median does; of two, the one that moves less."""
    moved = angles - angles[0]
    apart = np.abs(moved - np.median(moved, axis=1, keepdims=True))
    return int((apart + 1e-6 * np.abs(moved)).sum(axis=0).argmin())


def _scaled_without(panel: Panel, strays: set[str]) -> Panel:
    """A few that run away, as a tripped unit does, must not flatten the rest."""
    stays = np.array([element not in strays for element in elements(panel.names)])
    if stays.all() or 2 * stays.sum() <= len(stays):
        return panel
    kept = panel.curves[:, stays]
    low, high = (float(bound.reduce(kept, axis=None)) for bound in (np.fmin, np.fmax))
    return panel.scaled(low, high, f"{(~stays).sum():,} tripped, islanded or out of step")
