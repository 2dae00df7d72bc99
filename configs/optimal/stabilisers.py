"""Tune four stabilisers to damp the swings after a fault: python stabilisers.py [PLOT.png]"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import gridoxide

STUDY = Path(__file__).with_suffix(".toml")


def swinging(y):
    """Each rotor's speed against their mean. Later swings count for more."""
    speeds = [y[f"gen_{unit}_1.omega"] for unit in range(1, 5)]
    return y["t"] * sum((speed - sum(speeds) / 4) ** 2 for speed in speeds)


def tune():
    return gridoxide.optimise(
        STUDY,
        swinging,
        parameters={"gen_*.stab1.k_t": (1, 40), "gen_*.stab1.t1_t3": (0.5, 5)},
        # A stabiliser damps by moving the voltage, which must not overshoot.
        limits={"bus_7.vm": (None, 1.0)},
    )


def plot(runs, path):
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    flow, voltage = figure.subplots(2, sharex=True)
    for label, run in runs.items():
        flow.plot(run["t"], run["branch_7_8_1.p_from"], label=label)
        voltage.plot(run["t"], run["bus_7.vm"])
    voltage.axhline(1.0, color="k", linestyle=":")
    voltage.set(xlabel="time (s)", ylabel="voltage at bus 7 (pu)", ylim=(0.9, 1.02))
    flow.set_ylabel("flow on one tie circuit (MW)")
    flow.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    best = tune()
    print(f"{best.message} The cost is {best.cost / best.first_cost:.1%} of what it was.")
    print("\n".join(f'"{name}" = {value:.3g}' for name, value in best.parameters.items()))
    before = gridoxide.Simulation(STUDY).study
    studies = {"untuned": before, "tuned": before | {"parameters": best.parameters}}
    for label, study in studies.items():
        mode = gridoxide.modes(study, band=(0.3, 2.0)).modes[0]
        print(f"Least damped, {label}: {mode.frequency_hz:.2f} Hz at {mode.damping_ratio:.1%}.")
    if sys.argv[1:]:
        plot({label: gridoxide.run(study) for label, study in studies.items()}, sys.argv[1])
