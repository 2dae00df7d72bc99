"""`gridoxide demo estimator`: the machines' states, from four PMUs behind a poor network."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import gridoxide
from gridoxide.cli.demo.federation import federate
from gridoxide.cli.demo.figure import stacked
from gridoxide.cli.demo.hosts import stage
from gridoxide.cli.estimate import estimator_lines

LATENCY, DROPPED = 0.06, 0.05  # s at most; share of the frames
# Each panel's signal, its label, and the factor to that unit.
_PANELS = (
    ("gen_2_1.delta", "Error of G2's rotor angle (deg)", 180 / np.pi),
    ("gen_2_1.omega", "Speed of G2 (pu)", 1.0),
    ("bus_8.vm", "Voltage at bus 8 (pu)", 1.0),
)


def run(study: Path, scratch: Path) -> tuple[Figure, list[str]]:
    # Any first compile happens here, where it shows, and not behind a waiting broker.
    stage("Loading the estimator")
    gridoxide.Estimator(study)
    stage("Running the grid, the network and the estimator")
    partners = {"network": ["network.py", str(LATENCY), str(DROPPED)]}
    grid, _, printed = federate(study, partners, scratch, estimator=True)
    estimates = gridoxide.read_result(scratch / "estimator.csv")
    t = estimates.t

    def error(name: str) -> np.ndarray:
        return np.asarray(estimates[name] - np.interp(t, grid["t"], grid[name]))

    title = "Estimates where there is no PMU, through events that the estimator is not told of"
    figure, axes = stacked(title, *(label for _, label, _ in _PANELS))
    for panel, (name, _, factor) in zip(axes, _PANELS, strict=True):
        is_error = panel is axes[0]
        values = factor * (error(name) if is_error else estimates[name])
        bound = factor * estimates[f"{name}.bound"]
        panel.plot(grid["t"], grid[name] * (not is_error), "k", linewidth=0.8, label="the grid")
        panel.plot(t, values, ".", markersize=4, label="estimate")
        panel.fill_between(t, values - bound, values + bound, alpha=0.3, label="95% bounds")
    axes[2].legend(loc="lower right")

    names = estimates.matching("gen_*.delta")
    holds = estimates["estimator.lost"] == 0
    errors = np.array([error(name)[holds] for name in names])
    within = abs(errors) <= estimates["gen_*.delta.bound"][holds].T
    return figure, [
        f"The network dropped {DROPPED:.0%} of the frames, and delayed the rest by up to "
        f"{1000 * LATENCY:g} ms.",
        *estimator_lines(printed["estimator"][0]),
        f"The rotor angles' error is {np.degrees(np.sqrt(np.mean(errors**2))):.2f} degrees RMS, "
        f"and {within.mean():.0%} of the errors lie within the 95% bounds.",
    ]
