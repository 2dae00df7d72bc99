"""Draws error against time, with a panel for each case."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.peers.curves import Point

_COLOURS = {"gridoxide": "C0", "ANDES": "C3", "RAMSES": "C2", "GridDyn": "C1"}
_STYLES = "o-", "s--", "^:"  # for a program's methods


def plot(cases: dict[str, dict[str, list[Point]]], error: float, path: Path) -> None:
    figure = Figure((5 * len(cases), 4.8), layout="constrained")
    panels = figure.subplots(1, len(cases), sharey=True, squeeze=False)[0]
    for axes, (name, curves) in zip(panels, cases.items(), strict=True):
        drawn: list[str] = []
        for label, curve in curves.items():
            program = label.partition(",")[0]
            _, seconds, errors = zip(*curve, strict=True)
            style = _STYLES[drawn.count(program)]
            axes.loglog(seconds, errors, style, color=_COLOURS[program], label=label, ms=4)
            drawn.append(program)
        axes.axhline(error, color="grey", lw=1)
        axes.set(title=name, xlabel="time for the run, s")
        axes.grid(alpha=0.3)
        axes.legend(
            fontsize=8, frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.14)
        )
    panels[0].set_ylabel("largest error in a bus voltage, pu")
    figure.savefig(path, dpi=100)
