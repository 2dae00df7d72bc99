"""A plot of a sweep: for each figure, the contingencies that are worst by it."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gridoxide.analysis.screening import Ranked
from gridoxide.cli.plot import save_figure

MOST_IN_PANEL = 15


def plot_ranking(rows: Sequence[Ranked], path: Path, title: str) -> None:
    stable = [row for row in rows if row["status"] == "stable"]
    bisected = [row for row in rows if row["critical_clearing"] or row["unstable_clearing"]]

    def by(rank: str) -> list[Ranked]:
        return sorted(stable, key=lambda row: row[rank])

    panels = [
        ("t", "Not stable: time of the ending (s)", [r for r in rows if r["status"] != "stable"]),
        ("angle_separation", "Angle separation (degrees)", by("angle_rank")),
        ("voltage_recovery", "Voltage recovery (s)", by("voltage_rank")),
        ("frequency_nadir", "Frequency nadir (Hz)", by("frequency_rank")),
        (
            "critical_clearing",
            "Critical clearing time (s)",
            sorted(bisected, key=lambda row: row["critical_clearing"] or 0),
        ),
    ]
    panels = [(key, label, worst[:MOST_IN_PANEL]) for key, label, worst in panels if worst]
    heights = [len(worst) + 2 for _, _, worst in panels]
    figure = Figure(
        figsize=(9, 0.6 + 0.5 * len(panels) + 0.17 * sum(heights)), layout="constrained"
    )
    axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (key, label, worst) in zip(axes, panels, strict=True):
        _draw(panel, key, worst)
        panel.set_title(label, loc="left", fontsize=10)
    counts = ", ".join(f"{n} {status}" for status, n in Counter(r["status"] for r in rows).items())
    figure.suptitle(f"{title}: {counts}", parse_math=False)
    save_figure(figure, path)


def _draw(panel: Axes, key: str, rows: Sequence[Ranked]) -> None:
    for place, row in enumerate(rows):
        value, remark = _mark(key, row)
        is_bad = row["status"] != "stable" or row[key] is None
        panel.plot(value, place, "o", color="C3" if is_bad else "C0")
        panel.annotate(
            remark, (value, place), (6, 0), textcoords="offset points", fontsize=7, va="center"
        )
    panel.set_yticks(range(len(rows)), [row["name"] for row in rows], parse_math=False)
    panel.set_ylim(len(rows) - 0.4, -0.6)
    panel.tick_params(labelsize=8)
    panel.ticklabel_format(axis="x", useOffset=False)
    left, right = panel.get_xlim()
    panel.set_xlim(max(left, -0.02 * right), right + 0.2 * (right - left))
    panel.grid(alpha=0.3)


def _mark(key: str, row: Ranked) -> tuple[float, str]:
    if key == "t":
        return row["t"] or 0.0, row["status"]
    if key == "voltage_recovery":
        dip = f"dip {row['voltage_dip']:.1%}"
        return (row["t"], f"never; {dip}") if row[key] is None else (row[key], dip)
    if key == "critical_clearing" and row[key] is None:
        return 0.0, "none is stable"
    if key == "critical_clearing" and row["unstable_clearing"] is None:
        return row[key], "or more"
    return math.degrees(row[key]) if key == "angle_separation" else row[key], ""
