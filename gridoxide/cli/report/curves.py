"""Sorts a run's curves into panels, worst first, and makes them fit the page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridoxide.cli.report.network import buses_of
from gridoxide.cli.report.packing import pack_curves, pack_json
from gridoxide.cli.report.recording import Recording
from gridoxide.network.grid import IndexArray, Reals
from gridoxide.simulation.results.extremes import Extremes

MOST_IN_PANEL = 5000  # and so on the map, which a browser must redraw as the slider moves
_LEAST_ROWS = 64  # below this, curves are left out rather than thinned further


class Panel(NamedTuple):
    title: str
    role: str  # "angle", "frequency", "voltage" or "output"
    names: Sequence[str]
    values: Reals  # a column for each name
    order: IndexArray  # worst first


class Fitted(NamedTuple):
    points: str
    data: dict[str, Any]  # the times, the panels and their curves' keys
    most_in_panel: int


def panels_of(recording: Recording, stability: Mapping[str, Any]) -> tuple[Reals, list[Panel]]:
    """The times and the panels. The worst curve is the one that strays farthest from its start."""
    t, angle, frequency, voltage, outputs = recording.columns()
    # Once machines slip poles, everything swings, and that no longer tells who began it.
    lost_at = stability["lost_at"]
    telling = slice(None if lost_at is None else np.searchsorted(t, lost_at) + 1)

    def panel(title: str, role: str, names: Sequence[str], values: Reals, *first: str) -> Panel:
        strayed = np.nan_to_num(np.fmax.reduce(abs(values[telling] - values[0]), axis=0))
        order = np.lexsort((-strayed, [name not in first for name in names]))
        return Panel(title, role, names, values, order)

    machines, pair = recording.overview.machines, (stability["ahead"], stability["behind"])
    buses, dip = [f"{bus}.vm" for bus in recording.overview.buses], f"{stability['dip_bus']}.vm"
    centre = "infinite bus or " * recording.has_infinite_bus + "centre of inertia"
    panels = [
        panel(f"Rotor angle from its island's {centre} (°)", "angle", machines, angle, *pair),
        panel("Frequency of each machine (Hz)", "frequency", machines, frequency, *pair),
        panel("Voltage (pu)", "voltage", buses, voltage, dip),
    ]
    quantities = defaultdict(list)
    for column, signal in enumerate(recording.outputs):
        quantity = signal.name.partition(".")[2]
        quantities[f"Output {quantity} ({signal.unit or 'on or off'})"].append(column)
    for title, columns in quantities.items():
        names = [recording.outputs[column].name for column in columns]
        panels.append(panel(title, "output", names, outputs[:, columns]))
    return t, [each for each in panels if each.names]


def fit(t: Reals, panels: Sequence[Panel], room: int, focus: tuple[float, float]) -> Fitted:
    """As much as `room` bytes hold. Time is thinned first, since that loses no extreme: before,
    in or after the span `focus`, wherever there are most rows. So a short focus stays whole."""
    most, cuts = MOST_IN_PANEL, np.searchsorted(t, focus)

    def parts_with(most: int) -> list[Reals]:
        return np.split(np.column_stack([t, *(_kept(each, most) for each in panels)]), cuts)

    parts = parts_with(most)
    while True:
        rows = np.concatenate(parts)
        points, keys = pack_curves(rows[:, 1:].T)
        data = {"t": rows[:, 0].tolist(), "keys": keys, "panels": [_key(p, most) for p in panels]}
        if len(points) + len(pack_json(data)) <= room or most == 1:
            return Fitted(points, data, most)
        if len(rows) >= 2 * _LEAST_ROWS:
            longest = max(range(len(parts)), key=lambda k: len(parts[k]))
            parts[longest] = _thinned(parts[longest], len(parts[longest]) // 2)
        else:
            most //= 2
            parts = [_thinned(a, len(b)) for a, b in zip(parts_with(most), parts, strict=True)]


def _thinned(rows: Reals, most_rows: int) -> Reals:
    if len(rows) <= most_rows:
        return rows
    # With room to spare, so that an odd last span does not halve them once more.
    extremes = Extremes(most_rows // 2 + 4)
    extremes(rows)
    return extremes.rows()


def _kept(panel: Panel, most: int) -> Reals:
    """The worst curves; and then the lower and upper edges of any others."""
    kept, rest = panel.values[:, panel.order[:most]], panel.values[:, panel.order[most:]]
    if not rest.size:
        return kept
    return np.column_stack([kept, np.fmin.reduce(rest, axis=1), np.fmax.reduce(rest, axis=1)])


def _key(panel: Panel, most: int) -> dict[str, Any]:
    names = [panel.names[column] for column in panel.order[:most]]
    is_voltage = panel.role == "voltage"
    return {
        "title": panel.title,
        "role": panel.role,
        "names": names,
        "buses": [[name.removesuffix(".vm")] if is_voltage else buses_of(name) for name in names],
        "leftOut": len(panel.names) - len(names),
    }
