"""A plot of a run's outputs, with a panel for each quantity."""

import os
from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gridoxide import InputError, Signal
from gridoxide.writing import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
MOST_IN_LEGEND = 12
MOST_PANELS = 12
# A longer run is thinned to every second row, and again, so that memory stays bounded.
MOST_VALUES = 20_000_000


class Plot:
    """Collects rows as a recording's sink."""

    def __init__(self, path: Path):
        check_plot_path(path)
        self._path = path
        self._parts: list[NDArray[np.float64]] = []
        self._seen, self._stride = 0, 1

    def __call__(self, rows: NDArray[np.float64]) -> None:
        self._parts.append(rows[-self._seen % self._stride :: self._stride].copy())
        self._seen += len(rows)
        if self._seen // self._stride * rows.shape[1] > MOST_VALUES:
            self._parts, self._stride = [np.concatenate(self._parts)[::2].copy()], 2 * self._stride

    def save(self, outputs: Sequence[Signal], title: str) -> None:
        from matplotlib.figure import Figure

        rows, panels = np.concatenate(self._parts), _panels(outputs)
        figure = Figure(figsize=(9, 1 + 2.2 * max(len(panels), 1)), layout="constrained")
        axes = figure.subplots(max(len(panels), 1), sharex=True, squeeze=False)[:, 0]
        for panel, (label, columns) in zip(axes, panels.items(), strict=False):
            lines = panel.plot(rows[:, 0], rows[:, 1:][:, columns], linewidth=1)
            panel.set_ylabel(label)
            panel.ticklabel_format(axis="y", useOffset=False)
            panel.grid(alpha=0.3)
            if len(columns) <= MOST_IN_LEGEND:
                names = [outputs[column].name for column in columns]
                panel.legend(lines, names, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))
        axes[-1].set_xlabel("t (s)")
        figure.suptitle(title, parse_math=False)
        save_figure(figure, self._path)


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot plot to {path}. End its name with {', '.join(FORMATS)}.")
    check_writable(path)


def check_writable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}. Name a file in a writable folder.")


def save_figure(figure: "Figure", path: Path) -> None:
    # Matplotlib's PDF writer crashes as it cleans up after a failed write.
    figure.savefig(drawn := BytesIO(), format=path.suffix[1:].lower(), dpi=120)
    with whole_file(path) as file:
        file.write(drawn.getbuffer())


def _panels(outputs: Sequence[Signal]) -> dict[str, list[int]]:
    """The outputs by quantity; or, where that makes too many panels, by unit."""
    by_quantity, by_unit = defaultdict(list), defaultdict(list)
    for column, signal in enumerate(outputs):
        quantity = signal.name.partition(".")[2]
        by_quantity[f"{quantity} ({signal.unit})" if signal.unit else quantity].append(column)
        by_unit[signal.unit or "on or off"].append(column)
    return by_quantity if len(by_quantity) <= MOST_PANELS else by_unit
