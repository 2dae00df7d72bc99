"""`gridoxide demo communication`: a damping controller behind a slower and slower network."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import least_squares

import gridoxide
from gridoxide.cli.demo.federation import federate
from gridoxide.cli.demo.hosts import stage
from gridoxide.language.trace import Values

LATENCIES = (0.02, 0.15, 0.3, 0.45, 0.6)  # s
DROPPED = 0.05
_FIT_FROM = 2.0  # s; the controller has finished answering the fault itself
# Growth (1/s) and speed (rad/s) of the inter-area mode, the local ones and the governors'.
_GUESSES = np.array([-0.3, 3.7, -0.6, 6.9, -0.4, 0.7])
_SPEEDS = [f"gen_{number}_1.omega" for number in (1, 2, 3, 4)]


def run(study: Path, scratch: Path) -> tuple[Figure, list[str]]:
    figure = Figure(figsize=(9, 7.5), layout="constrained")
    figure.suptitle(f"Wide-area damping, with {DROPPED:.0%} of the PMU frames dropped")
    swings, trend = figure.subplots(2, height_ratios=[3, 2])

    stage("Running the fault with no controller")
    alone = gridoxide.run(study)
    swing = slip([alone[name] for name in _SPEEDS])
    natural = 100 * damping_ratio(alone.t, swing)
    swings.plot(alone.t, swing, "--", color="grey", label="no controller")
    trend.axhline(natural, linestyle="--", color="grey", label="no controller")
    findings = ["Latency   Frames lost   Damping of the inter-area swing"]

    ratios = []
    for latency in LATENCIES:
        stage(f"Running a federation with a latency of {1000 * latency:g} ms")
        partners = {"controller": ["controller.py", str(latency), str(DROPPED)]}
        grid, _, printed = federate(study, partners, scratch)
        swing = slip([grid[name] for name in _SPEEDS])
        ratios.append(100 * damping_ratio(grid["t"], swing))
        swings.plot(grid["t"], swing, label=f"{1000 * latency:g} ms")
        trend.plot(1000 * latency, ratios[-1], "o", zorder=3)
        frames = printed["controller"]
        sent = frames[-1]["number"] + 1
        findings.append(
            f"{1000 * latency:4g} ms   {sent - len(frames):4} of {sent}   {ratios[-1]:5.1f}%"
            + ", unstable" * (ratios[-1] < 0)
        )

    trend.plot(1000 * np.array(LATENCIES), ratios, color="black", linewidth=0.8)
    low, high = trend.get_ylim()
    trend.axhspan(low, 0, color="red", alpha=0.1, label="unstable")
    trend.set(xlabel="Latency (ms)", ylabel="Damping ratio (%)", ylim=(low, high))
    swings.set(xlabel="t (s)", ylabel="Speed, area 1 less area 2 (mHz)")
    for panel in (swings, trend):
        panel.grid(alpha=0.3)
        panel.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure, [*findings, f"With no controller, the damping is {natural:.1f}%."]


def slip(speeds: list[Values]) -> Values:
    """In mHz. Each area's mean leaves out the swing between its own two machines."""
    return 60_000 * (speeds[0] + speeds[1] - speeds[2] - speeds[3]) / 2


def damping_ratio(t: Values, swing: Values) -> float:
    """Of the inter-area mode, in the sum of three damped sinusoids that fits best."""
    even = np.arange(0, t[-1] - _FIT_FROM, 0.05)
    samples = np.interp(_FIT_FROM + even, t, swing)

    def misfit(poles: Values) -> Values:
        waves = np.exp(np.outer(even, poles[::2] + 1j * poles[1::2]))
        shapes = np.hstack([waves.real, waves.imag])
        return np.asarray(shapes @ np.linalg.lstsq(shapes, samples)[0] - samples)

    growth, speed = least_squares(misfit, _GUESSES, bounds=(_GUESSES - 1, _GUESSES + 1)).x[:2]
    return float(-growth / math.hypot(growth, speed))
