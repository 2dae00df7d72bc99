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
_FEW_ROWS = 64  # below this, curves are left out rather than thinned further
_FEW_CURVES = 8  # of a panel, which are never left out


class Panel(NamedTuple):
    title: str
    role: str  # "angle", "frequency", "voltage" or "output"
    names: Sequence[str]
    values: Reals  # a column for each name
    order: IndexArray  # worst first
    kept: int  # how many of them the page has; the others are only in the band


class Fitted(NamedTuple):
    points: str
    data: dict[str, Any]  # the times, the panels and their curves' keys
    panels: Sequence[Panel]


def panels_of(recording: Recording, stability: Mapping[str, Any]) -> tuple[Reals, list[Panel]]:
    """The times and the panels. The worst curve is the one that strays farthest from its start."""
    t, angle, frequency, voltage, outputs = recording.columns()
    # Once machines slip poles, everything swings, and that no longer tells who began it.
    lost_at = stability["lost_at"]
    telling = slice(None if lost_at is None else np.searchsorted(t, lost_at) + 1)

    def panel(title: str, role: str, names: Sequence[str], values: Reals, *first: str) -> Panel:
        strayed = np.nan_to_num(np.fmax.reduce(abs(values[telling] - values[0]), axis=0))
        order = np.lexsort((-strayed, [name not in first for name in names]))
        return Panel(title, role, names, values, order, min(len(names), MOST_IN_PANEL))

    machines, pair = recording.overview.machines, [stability["ahead"], stability["behind"]]
    pair += (stability["slipped"] or [])[:1]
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
    cuts = np.searchsorted(t, focus)

    def whole_parts() -> list[Reals]:
        return np.split(np.column_stack([t, *map(_kept, panels)]), cuts)

    parts = whole_parts()
    while True:
        rows = np.concatenate(parts)
        points, keys = pack_curves(rows[:, 1:].T)
        data = {"t": rows[:, 0].tolist(), "keys": keys, "panels": [*map(_key, panels)]}
        if len(points) + len(pack_json(data)) <= room:
            break
        if len(rows) >= _FEW_ROWS:
            longest = max(range(len(parts)), key=lambda k: len(parts[k]))
            parts[longest] = _thinned(parts[longest], len(parts[longest]) // 2)
        elif any(each.kept > _FEW_CURVES for each in panels):
            panels = _with_fewer_curves(panels)
            parts = [_thinned(a, len(b)) for a, b in zip(whole_parts(), parts, strict=True)]
        else:
            break
    return Fitted(points, data, panels)


def _with_fewer_curves(panels: Sequence[Panel]) -> list[Panel]:
    """The study's outputs give way first, since the explanation and the map need the others."""
    outputs = max((each.kept for each in panels if each.role == "output"), default=0)
    only_outputs = outputs > _FEW_CURVES
    most = max((outputs if only_outputs else max(each.kept for each in panels)) // 2, _FEW_CURVES)
    return [
        each if only_outputs and each.role != "output" else each._replace(kept=min(each.kept, most))
        for each in panels
    ]


def _thinned(rows: Reals, most_rows: int) -> Reals:
    if len(rows) <= most_rows:
        return rows
    # With room to spare, so that an odd last span does not halve them once more.
    extremes = Extremes(most_rows // 2 + 4)
    extremes(rows)
    return extremes.rows()


def _kept(panel: Panel) -> Reals:
    """The worst curves; and then the lower and upper edges of any others."""
    kept, rest = (
        panel.values[:, panel.order[: panel.kept]],
        panel.values[:, panel.order[panel.kept :]],
    )
    if not rest.size:
        return kept
    return np.column_stack([kept, np.fmin.reduce(rest, axis=1), np.fmax.reduce(rest, axis=1)])


def _key(panel: Panel) -> dict[str, Any]:
    names = [panel.names[column] for column in panel.order[: panel.kept]]
    is_voltage = panel.role == "voltage"
    return {
        "title": panel.title,
        "role": panel.role,
        "names": names,
        "buses": [[name.removesuffix(".vm")] if is_voltage else buses_of(name) for name in names],
        "leftOut": len(panel.names) - len(names),
    }
