"""Dispatch a heat and power plant under a carbon price and a bound on frequency.

python chp.py [PLOT.png] compares the schedule with one that takes every moment as steady.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import linprog

import gridoxide

STUDY = Path(__file__).with_suffix(".toml")
PLANT, TIMES = "gen_3_1.chp", np.arange(30.0, 601.0, 30.0)
BOUNDS = {f"{PLANT}.firing": (0.5, 1.3), f"{PLANT}.extraction": (0.2, 1.4)}
FREQUENCY, PRESSURE, STORE = (59.85, 60.15), (0.85, 1.15), (0.2, 0.8)

# For each MWh of electricity: the plant burns coal, and the other two units gas.
CARBON_PRICE = 80.0  # per tonne
COAL, GAS = 30.0 + 0.85 * CARBON_PRICE, 55.0 + 0.37 * CARBON_PRICE
WEAR = 3000.0  # for each hour, at 1 pu from the plant's design point


def cost(y):
    """Per second. The plant's quantities are in pu of 100 MW."""
    fuel, heat = y[f"{PLANT}.fuel"], y[f"{PLANT}.heat"]
    wear = WEAR * ((fuel - 1.0) ** 2 + 0.1 * (heat - 0.8) ** 2)
    return (100 * COAL * fuel + GAS * (y["gen_1_1.p"] + y["gen_2_1.p"]) + wear) / 3600


def schedule():
    limits = {
        "system.freq": FREQUENCY,
        # Boiler and store end as full as they began.
        f"{PLANT}.pressure": [PRESSURE, (1.0, None, 600.0)],
        f"{PLANT}.store": [STORE, (0.5, None, 600.0)],
    }
    return gridoxide.optimise(STUDY, cost, profiles=BOUNDS, times=TIMES, limits=limits)


def steady_schedule():
    """The usual linear programme: power follows the fuel at once, and frequency the droop."""
    count, simulation = len(TIMES), gridoxide.Simulation(STUDY)
    plant = {each.name.split(".")[2]: v for each, v in simulation.parameters(f"{PLANT}.*").items()}
    stiffness = sum(1 / r for r in simulation.parameters("gen_*.tgov1.r").values()) / 60  # pu/Hz
    works = np.loadtxt(STUDY.with_name("works.csv"), delimiter=",", skiprows=1)
    start = simulation.get(f"{PLANT}.fuel")
    wanted = start - plant["loss"] * plant["demand"] + np.interp(TIMES, *works.T) / 100
    one, none = np.eye(count), np.zeros((count, count))
    power = np.hstack([one, -plant["loss"] * one])
    weights = np.tril(np.ones((count, count))) - one / 2  # each point's weight in the integral
    filled = np.hstack([none, weights * TIMES[0] / plant["t_store"]])
    empty = 0.5 - filled[:, count:].sum(axis=1) * plant["demand"]
    is_last = np.arange(count) == count - 1
    sides = [
        (power / stiffness, 60 - wanted / stiffness, *FREQUENCY),
        (filled, empty, np.where(is_last, 0.5, STORE[0]), STORE[1]),
        (
            np.hstack([one, none]) / start,
            np.zeros(count),
            np.where(is_last, 1.0, PRESSURE[0]),
            PRESSURE[1],
        ),
    ]
    found = linprog(
        np.r_[COAL * weights[-1], np.zeros(count)] - GAS * weights[-1] @ power,
        np.vstack([sign * rows for rows, *_ in sides for sign in (1, -1)]),
        np.concatenate([each for _, at, low, high in sides for each in (high - at, at - low)]),
        bounds=np.repeat(list(BOUNDS.values()), count, axis=0),
    )
    starts = start, plant["demand"]
    return dict(zip(BOUNDS, np.c_[starts, found.x.reshape(2, count)], strict=True))


def simulated(profiles):
    study = gridoxide.Simulation(STUDY).study
    with tempfile.TemporaryDirectory() as folder:
        file, rows = Path(folder, "orders.csv"), np.c_[np.r_[0, TIMES], *profiles.values()]
        np.savetxt(file, rows, delimiter=",", header=",".join(["t", *profiles]), comments="")
        return gridoxide.run(study | {"profile": [*study["profile"], {"file": file}]})


def plot(runs, path):
    panels = {
        "system.freq": ("frequency (Hz)", FREQUENCY),
        f"{PLANT}.fuel": ("firing (pu)", ()),
        f"{PLANT}.heat": ("heat extracted (pu)", ()),
        f"{PLANT}.pressure": ("boiler pressure (pu)", PRESSURE),
        f"{PLANT}.store": ("heat store (share)", STORE),
    }
    figure = Figure(figsize=(9, 8.5), layout="constrained")
    for panel, name in zip(figure.subplots(len(panels), sharex=True), panels, strict=True):
        for label, run in runs.items():
            panel.plot(run["t"], run[name], label=label)
        panel.hlines(panels[name][1], 0, 600, "k", ":")
        panel.set_ylabel(panels[name][0])
    panel.set_xlabel("time (s)")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    best = schedule()
    print(best.message)
    runs = {"as if steady": simulated(steady_schedule()), "optimal": simulated(best.profiles)}
    for label, run in runs.items():
        frequency, total = run["system.freq"], np.trapezoid(cost(run), run["t"])
        print(f"{label}: cost {total:.0f}, {frequency.min():.3f} to {frequency.max():.3f} Hz")
    if sys.argv[1:]:
        plot(runs, sys.argv[1])
