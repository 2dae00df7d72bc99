"""Events on a plot: a line across each panel, a number above it, and a key to the numbers."""

import re
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from gridoxide.errors import listing
from gridoxide.simulation.results.timeline import Happening

_MOST_TOLD, _MOST_AT_ONCE = 8, 2  # instants in the key, and what it tells of each
_LETTERS = 165  # in a line of the key
_NEAR = 0.045  # of the time axis; instants as near as this share one label


class Marks:
    def __init__(self, happenings: Sequence[Happening]):
        self._texts: dict[float, list[str]] = {}
        firsts: dict[str, float] = {}
        for time, _, text in happenings:
            self._texts.setdefault(time, []).append(text)
            firsts.setdefault(re.sub(r"\w*\d\w*|\(.*", "", text), time)
        # The first of each sort comes ahead, so that routine load steps cannot crowd out a fault.
        by_interest = list(dict.fromkeys([*firsts.values(), *self._texts]))
        self._told, self._untold = sorted(by_interest[:_MOST_TOLD]), by_interest[_MOST_TOLD:]

    def key(self) -> list[str]:
        lines = [
            f"{number}.  t = {round(time, 5):.12g} s: {listing(self._texts[time], _MOST_AT_ONCE)}"
            for number, time in enumerate(self._told, start=1)
        ]
        if count := sum(len(self._texts[time]) for time in self._untold):
            lines.append(f"Short ticks mark {count:,} more.")
        return [line[:_LETTERS] + "..." * (len(line) > _LETTERS) for line in lines]

    def draw_lines(self, axes: Axes) -> None:
        style: dict[str, Any] = {"color": "0.35", "linewidth": 0.7, "zorder": 1.5}
        across = axes.get_xaxis_transform()
        if self._untold:
            axes.vlines(self._untold, 0.97, 1, transform=across, **style)
        axes.vlines(self._told, 0, 1, linestyles=":", transform=across, **style)

    def draw_numbers(self, axes: Axes) -> None:
        left, right = axes.get_xlim()
        groups: list[tuple[float, list[int]]] = []
        for number, time in enumerate(self._told, start=1):
            if not groups or time - groups[-1][0] > _NEAR * (right - left):
                groups.append((time, []))
            groups[-1][1].append(number)
        box = {"boxstyle": "round,pad=0.2", "facecolor": "0.93", "edgecolor": "0.5", "lw": 0.5}
        style: dict[str, Any] = {"size": 7.5, "ha": "center", "va": "center", "bbox": box}
        for time, (first, *others) in groups:
            text = f"{first}\N{EN DASH}{others[-1]}" if others else str(first)
            axes.text(time, 1.21, text, transform=axes.get_xaxis_transform(), **style)
