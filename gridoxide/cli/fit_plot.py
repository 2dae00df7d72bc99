"""A plot of a fit: each recorded signal, with the run before and after."""

from pathlib import Path

from matplotlib.figure import Figure

from gridoxide.analysis.fit import Fit
from gridoxide.cli.plot import save_figure
from gridoxide.errors import printable

MOST_PANELS = 24


def plot_fit(fit: Fit, path: Path, title: str) -> None:
    panels = list(zip(fit.first.curves, fit.best.curves, fit.used, strict=True))
    title += f": the first {MOST_PANELS} of {len(panels)} signals" * (len(panels) > MOST_PANELS)
    panels = panels[:MOST_PANELS]
    columns = 1 if len(panels) < 4 else 2
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(6 + 3 * columns, 1 + 2.3 * rows), layout="constrained")
    for number, (before, after, used) in enumerate(panels, start=1):
        axes, own = figure.add_subplot(rows, columns, number), after.channel
        axes.plot(own.times, own.values, ".", color="0.6", markersize=3, label="recorded")
        for curve, label, style in ((before, "before", "C1--"), (after, "after", "C0-")):
            # Both get the same offset, so that they start together.
            axes.plot(own.times, curve.values + after.offset(used), style, lw=1.1, label=label)
        name = printable(f"{after.record.source}: {own.name}")
        axes.set_title(name, loc="left", fontsize=10, parse_math=False)
        axes.set(xlabel="time (s)", ylabel=own.unit)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(printable(title), parse_math=False)
    save_figure(figure, path)
