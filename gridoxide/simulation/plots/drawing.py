"""Draws panels above one another, with the events marked across them."""

import math
from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gridoxide.network.grid import Flags
from gridoxide.simulation.plots.marks import Marks
from gridoxide.simulation.plots.panel import DEGREES, Panel, elements, named_columns
from gridoxide.simulation.plots.sketch import Sketch

# In inches. The layout is fixed, since matplotlib's own draws everything twice to find one.
_WIDTH, _LEFT, _RIGHT = 11.2, 0.85, 3.4
_PANEL, _GAP, _AXIS, _TITLE_LINE, _KEY_LINE, _NUMBERS = 1.75, 0.34, 0.55, 0.22, 0.16, 0.2
_TITLE_LETTERS, _LABEL_LETTERS = 112, 12
_COLOURS = "C3", "C0", "C1", "C2", "C4", "C5", "C9", "C6", "C8"  # grey is the band's
_BAND = "0.78"
_LEAST_SPAN = 1e-4  # of an axis, as a share of its values; round-off would look like a swing


def draw(sketch: Sketch, figure: Figure) -> Figure:
    words = " \N{EM DASH} ".join(filter(None, (sketch.source, sketch.headline)))
    title = [line for part in words.splitlines() for line in wrap(part, _TITLE_LETTERS)]
    panels = sketch.panels
    marks = Marks(sketch.happenings)
    key = marks.key()
    top = 0.1 + _TITLE_LINE * len(title) + _NUMBERS
    bottom = _AXIS + _KEY_LINE * len(key)
    height = top + len(panels) * (_GAP + _PANEL) + bottom
    figure.set_size_inches(_WIDTH, height)
    figure.set_layout_engine("none")
    grid: dict[str, Any] = {
        "left": _LEFT / _WIDTH,
        "right": 1 - _RIGHT / _WIDTH,
        "top": 1 - (top + _GAP) / height,
        "bottom": bottom / height,
        "hspace": _GAP / _PANEL,
    }
    every = figure.subplots(len(panels), sharex=True, squeeze=False, gridspec_kw=grid)[:, 0]
    first, last = min(each.t.min() for each in panels), max(each.t.max() for each in panels)
    every[0].set_xlim(first, last if last > first else first + 1.0)
    colours: dict[str, str] = {}
    for axes, panel in zip(every, panels, strict=True):
        _draw_curves(axes, panel, sketch.labels, colours)
        _label(axes, panel)
        marks.draw_lines(axes)
    marks.draw_numbers(every[0])
    every[-1].set_xlabel("t (s)", fontsize=9)
    place: dict[str, Any] = {"x": _LEFT / _WIDTH, "ha": "left", "parse_math": False}
    figure.suptitle("\n".join(title), y=1 - 0.1 / height, size=11, **place)
    figure.text(y=0.08 / height, s="\n".join(key), size=8, va="bottom", linespacing=1.3, **place)
    return figure


def _draw_curves(
    axes: Axes, panel: Panel, labels: Mapping[str, str], colours: dict[str, str]
) -> None:
    """Each entry of the legend gives its range, which holds even what is off the scale."""
    least, most = np.fmin.reduce(panel.curves), np.fmax.reduce(panel.curves)
    low, high = axes.set_ylim(_limits(panel, np.fmin.reduce(least), np.fmax.reduce(most)))
    decimals = 0 if panel.unit == "" else max(0, 2 - math.floor(math.log10(high - low)))

    def entry(name: str, columns: Flags | list[int]) -> str:
        ends = np.fmin.reduce(least[columns]), np.fmax.reduce(most[columns])
        shown = dict.fromkeys(f"{end:z,.{decimals}f}" for end in ends)
        return f"{name}: {'left out' if np.isnan(ends[0]) else ' to '.join(shown)}"

    named, rest = named_columns(panel, least, most), np.ones(len(panel.names), np.bool_)
    owners = elements(panel.names[columns[0]] for columns in named)
    is_one_quantity = len({name.partition(".")[2] for name in panel.names}) == 1
    for rank, colour in enumerate(_coloured(owners, colours)):
        columns, label = named[rank], labels.get(owners[rank], "")[:_LABEL_LETTERS]
        name = f"{owners[rank]} {label}".rstrip() if is_one_quantity else panel.names[columns[0]]
        name += f" +{len(columns) - 1:,} alike" if columns[1:] else ""
        style: dict[str, Any] = {"color": colour, "linewidth": 1.1, "zorder": 3 - rank / 10}
        axes.plot(panel.t, panel.curves[:, columns[0]], label=entry(name, columns), **style)
        rest[columns] = False
    if rest.any():
        below, above = (
            bound.reduce(panel.curves, axis=1, where=rest, initial=np.nan)
            for bound in (np.fmin, np.fmax)
        )
        label = entry(f"{'the other' if named else 'all'} {rest.sum():,}", rest)
        axes.fill_between(panel.t, below, above, color=_BAND, linewidth=0.8, label=label)


def _label(axes: Axes, panel: Panel) -> None:
    legend = axes.legend(
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize=7.5,
        frameon=False,
        borderpad=0,
        handlelength=1.2,
        handletextpad=0.5,
        labelspacing=0.4,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    # With a given place, matplotlib does not measure the axis to find one.
    axes.set_title(panel.title, loc="left", y=1.0, pad=4, size=9.5, parse_math=False)
    if panel.note:
        edge = 1 + (_RIGHT - 0.1) / (_WIDTH - _LEFT - _RIGHT)
        style: dict[str, Any] = {"size": 7.5, "color": "0.35", "ha": "right", "va": "bottom"}
        axes.text(edge, 1.03, panel.note, transform=axes.transAxes, parse_math=False, **style)
    axes.set_ylabel("on or off" if panel.unit == "" else panel.unit or "", size=9, parse_math=False)
    axes.yaxis.set_label_coords(-0.08, 0.5)
    axes.locator_params(axis="y", nbins=7)
    if panel.unit == "":
        axes.set_yticks([0, 1])
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.yaxis.get_offset_text().set(ha="right", x=-0.01)  # a 1e8, clear of the title
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.3)


def _limits(panel: Panel, least: float, most: float) -> tuple[float, float]:
    low, high = panel.limits or ((0.0, 1.0) if panel.unit == "" else (least, most))
    if not math.isfinite(high - low):
        return 0.0, 1.0
    size = max(abs(low), abs(high), 360.0 if panel.unit == DEGREES else 1.0)
    margin = max(0.05 * (high - low), _LEAST_SPAN * size)
    return low - margin, high + margin


def _coloured(owners: Sequence[str], known: dict[str, str]) -> list[str]:
    """An element keeps its colour from panel to panel, unless another here has it."""
    kept = {known[each]: rank for rank, each in reversed([*enumerate(owners)]) if each in known}
    by_rank = {rank: colour for colour, rank in kept.items()}
    free = (colour for colour in _COLOURS if colour not in kept)
    colours = [by_rank.get(rank) or next(free) for rank in range(len(owners))]
    known |= {
        each: colour for each, colour in zip(owners, colours, strict=True) if each not in known
    }
    return colours
