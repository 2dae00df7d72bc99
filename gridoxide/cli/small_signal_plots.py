"""The eigenvalue map, mode shapes, the Bode plot and a reduced model's error."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from gridoxide.analysis.modal import Mode, Modes
from gridoxide.analysis.reduction import ReducedModel
from gridoxide.assembly.kinds import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHAPES, _ARROWS = 4, 8
_MOST_IN_LEGEND = 12
_DAMPING_LINES = (0.05, 0.1, 0.3)


def _figure(width: float, height: float, title: str) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


def modes_figure(found: Modes, title: str) -> "Figure":
    swings = [mode for mode in found.modes if mode.frequency_hz > 0 and mode.shape][:_SHAPES]
    figure = _figure(13 if swings else 6, 6.5, title)
    grid = figure.add_gridspec(2, 3 if swings else 1, width_ratios=[1.3, 1, 1] if swings else [1])
    _draw_map(figure.add_subplot(grid[:, 0]), found.modes, swings)
    for number, mode in enumerate(swings):
        panel = figure.add_subplot(grid[number // 2, 1 + number % 2], projection="polar")
        _draw_shape(panel, mode, number + 1)
    return figure


def _draw_map(panel: Any, modes: list[Mode], numbered: list[Mode]) -> None:
    values = np.array([mode.eigenvalue for mode in modes], complex)
    # Fast, well-damped modes would squeeze those that matter against the axis.
    near = values[[mode.damping_ratio <= max(_DAMPING_LINES) or mode in numbered for mode in modes]]
    left = min(1.3 * near.real.min(initial=0.0), -0.5)
    top = 1.1 * max(near.imag.max(initial=0.0) / math.tau, 0.1)
    for damping in _DAMPING_LINES:
        per_hz = -math.tau * damping / math.sqrt(1 - damping**2)
        end = 0.97 * min(top, left / per_hz)
        panel.plot([0, per_hz * end], [0, end], color="0.6", linestyle=":", linewidth=1)
        panel.text(per_hz * end, end, f"{damping:.0%}", color="0.4", fontsize=8)
    panel.axvline(0, color="0.3", linewidth=1)
    for grows, colour in (False, "tab:blue"), (True, "tab:red"):
        some = values[(values.real > 0) == grows]
        panel.scatter(some.real, some.imag / math.tau, c=colour, marker="x", zorder=3)
    for number, mode in enumerate(numbered, start=1):
        place = mode.eigenvalue.real, mode.frequency_hz
        panel.annotate(str(number), place, xytext=(5, 3), textcoords="offset points")
    hidden = int(((values.real < left) | (values.imag > math.tau * top)).sum())
    panel.set_xlabel("real part (1/s)" + f"; {hidden} better damped lie outside" * (hidden > 0))
    right = max(1.2 * values.real.max(initial=0.0), -0.1 * left)
    panel.set(xlim=(left, right), ylim=(-0.03 * top, top), ylabel="frequency (Hz)")


def _draw_shape(panel: Any, mode: Mode, number: int) -> None:
    for rank, (unit, swing) in enumerate(mode.shape.items()):
        style: dict[str, Any] = {"color": "0.7", "linewidth": 0.5, "zorder": 1}
        if rank < _ARROWS:
            style = {"label": unit, "marker": "o", "markevery": [1], "markersize": 4}
        panel.plot([np.angle(swing)] * 2, [0, abs(swing)], **style)
    panel.set(ylim=(0, 1.08), yticks=[0.5, 1], yticklabels=[], xticks=np.arange(4) * np.pi / 2)
    heading = f"{number}: speeds at {mode.frequency_hz:.3f} Hz, {mode.damping_ratio:.1%} damping"
    panel.set_title(heading, fontsize=10)
    panel.legend(fontsize=7, loc="upper left", bbox_to_anchor=(1.15, 1.05))


def bode_figure(frequencies: Array, curves: dict[str, Array], title: str) -> "Figure":
    figure = _figure(10, 6.5, title)
    gain, phase = figure.subplots(2, sharex=True)
    for name, curve in curves.items():
        shown = np.where(curve == 0, np.nan, curve)
        gain.semilogx(frequencies, 20 * np.log10(np.abs(shown)), label=name, linewidth=1)
        phase.semilogx(frequencies, np.degrees(np.unwrap(np.angle(shown))), linewidth=1)
    gain.set_ylabel("gain (dB)")
    phase.set(xlabel="frequency (Hz)", ylabel="phase (degrees)")
    for panel in (gain, phase):
        panel.grid(alpha=0.3, which="both")
    if len(curves) <= _MOST_IN_LEGEND:
        gain.legend(fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def error_figure(reduced: ReducedModel, title: str) -> "Figure":
    figure = _figure(9, 4, f"{title}: {reduced.order} states")
    panel = figure.subplots()
    panel.loglog(reduced.frequencies, 100 * np.maximum(reduced.error, 1e-16))
    panel.set(xlabel="frequency (Hz)", ylabel="error of the worst output (%)")
    panel.grid(alpha=0.3, which="both")
    return figure
