"""The ranking of parameters, and what the leaders do to the outputs that they move most."""

from typing import TYPE_CHECKING

from gridoxide.analysis.sensitivity.result import Sensitivities

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS, _LEADERS, _OUTPUTS = 20, 6, 3


def ranking_figure(found: Sensitivities, title: str) -> "Figure":
    from matplotlib.figure import Figure

    ranking, told = found.ranking()[:_BARS], found.identifiability()
    leaders = ranking[:_LEADERS]
    outputs = list(dict.fromkeys(rank.output for rank in leaders))[:_OUTPUTS]
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    grid = figure.add_gridspec(len(outputs), 2, width_ratios=[1, 1.6])

    bars = figure.add_subplot(grid[:, 0])
    for place, rank in enumerate(ranking):
        colour = f"C{place}" if rank in leaders else "0.65"
        hatch = None if rank.parameter in told.identifiable else "///"
        bar = bars.barh(place, 100 * rank.share, color=colour, hatch=hatch)
        bars.bar_label(bar, fmt="%.2g", padding=3, fontsize=8)
    labels = [f"{rank.parameter} + {rank.change:.2g}" for rank in ranking]
    bars.set_yticks(range(len(ranking)), labels, fontsize=8, parse_math=False)
    bars.set_xlabel("largest effect (% of an output's swing)\nhatched: not identifiable")
    bars.margins(x=0.1)
    bars.invert_yaxis()

    for row, output in enumerate(outputs):
        panel = figure.add_subplot(grid[row, 1])
        for rank in reversed(leaders):
            effect = rank.change * found[output, rank.parameter]
            panel.plot(found.t, effect, color=f"C{leaders.index(rank)}", linewidth=1)
        unit = found.result.units[output]
        panel.set_title(f"Change of {output}, in {unit}", fontsize=10, parse_math=False)
        panel.grid(alpha=0.3)
    panel.set_xlabel("time (s)")
    return figure
