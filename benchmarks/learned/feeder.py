"""Learns the demo's feeder, and runs the grid with it on other faults than it was trained on."""

import runpy
import subprocess
import sys
import tomllib
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import gridoxide
from benchmarks.case import ROOT
from gridoxide.cli.demo.processes import free_ports
from gridoxide.devices.load.static import constant_current, constant_power

EXAMPLE = ROOT / "configs" / "learned"
PORTS = {"west": 5, "east": 6, "north": 8}  # and their buses
TIMES = np.arange(25, 76) * 0.02  # the exchanges from the fault on
Fault = tuple[int, float, float]
Table = NDArray[np.float64]
_RECORDER = runpy.run_path(str(EXAMPLE / "record.py"))


class Curves(NamedTuple):
    """Of each feeder."""

    vm: Table  # by time
    powers: Table  # by time, and then P and Q
    start_vm: Table
    start_powers: Table


def unseen_faults(count: int) -> list[Fault]:
    random = np.random.default_rng(2)
    faults = []
    for _ in range(count):
        x = round(10 ** random.uniform(-2.7, -0.7), 4)
        faults.append((int(random.integers(4, 10)), x, int(random.integers(2, 9)) / 50))
    return faults


def recorded(fault: Fault, folder: Path) -> Path:
    path = folder / "bus_{}_x_{}_for_{}.csv".format(*fault)
    if not path.exists():
        _RECORDER["record"](fault, path, free_ports())
    return path


def train(folder: Path) -> tuple[Path, float]:
    """The weights file, and the seconds that the whole command takes."""
    files, out = [recorded(each, folder) for each in _RECORDER["FAULTS"]], folder / "feeder.npz"
    command = [sys.executable, "-m", "gridoxide", "learn", *(f"--port={each}" for each in PORTS)]
    began = perf_counter()
    subprocess.run([*command, *map(str, files), f"--out={out}"], check=True, timeout=600)
    return out, perf_counter() - began


def of_opendss(path: Path) -> Curves:
    result = gridoxide.read_result(path)
    names = [[f"port_{port}.{each}" for each in ("vm", "p_drawn", "q_drawn")] for port in PORTS]
    return _curves(result, names)


def of_learned(fault: Fault, weights: Path, truth: Curves) -> Curves:
    """From the example's study, with no OpenDSS. The rest of each load is taken off."""
    bus, x, length = fault
    study = tomllib.loads((EXAMPLE / "study.toml").read_text())
    study["grid"] = {key: EXAMPLE / path for key, path in study["grid"].items()}
    study["solver"]["end"] = TIMES[-1]
    study["event"][0] |= {"target": f"bus_{bus}", "x": x}
    study["event"][1] |= {"target": f"bus_{bus}", "t": round(0.5 + length, 6)}
    for table in study["model"]:
        table["weights"] = weights
    names = [[f"bus_{n}.vm", f"load_{n}_1.p", f"load_{n}_1.q"] for n in PORTS.values()]
    whole = _curves(gridoxide.run(study), names)
    squares = (whole.vm / whole.start_vm[:, None]) ** 2
    rest = (whole.start_powers - truth.start_powers)[:, None] * squares[:, :, None]
    return whole._replace(powers=whole.powers - rest, start_powers=truth.start_powers)


def of_best_zip(truths: list[Curves]) -> list[Curves]:
    """At OpenDSS's own voltages, with the shares and the `pqbrak` that give the least `errors`.

    Shares may be negative, and one choice has no fading at all.
    """
    whole = Curves(*map(np.concatenate, zip(*truths, strict=True)))
    fits = [_zip_fit(whole, knee) for knee in np.arange(0, 0.96, 0.05).tolist()]
    best = min(fits, key=lambda fit: float(np.linalg.norm(errors(fit, whole))))
    each = np.split(best.powers, len(truths))
    return [truth._replace(powers=own) for truth, own in zip(truths, each, strict=True)]


def errors(found: Curves, truth: Curves) -> Table:
    """By feeder, time and power, as shares of that power's own swing."""
    return np.asarray(np.abs(found.powers - truth.powers) / _swings(truth))


def _swings(truth: Curves) -> Table:
    powers = np.concatenate([truth.start_powers[:, None], truth.powers], axis=1)
    return np.asarray(np.ptp(powers, axis=1, keepdims=True))


def _zip_fit(truth: Curves, knee: float) -> Curves:
    def shapes(v: float) -> Table:
        if not knee:
            return np.array([v * v, v, 1])
        return np.multiply(v * v, [1, float(constant_current(v)), float(constant_power(v, knee))])

    each_shape, start = np.vectorize(shapes, signature="()->(3)"), truth.start_powers[:, None]
    parts = each_shape(truth.vm) / each_shape(truth.start_vm)[:, None]
    powers, terms = start * parts[:, :, :1], start[:, :, :1] * (parts[:, :, 1:] - parts[:, :, :1])
    for k in range(2):
        swing = _swings(truth)[:, :, k, None]
        lacking = (truth.powers - powers)[:, :, k, None] / swing
        powers[:, :, k] += (
            terms @ np.linalg.lstsq((terms / swing).reshape(-1, 2), lacking.ravel())[0]
        )
    return truth._replace(powers=powers)


def _curves(result: gridoxide.Result, names: list[list[str]]) -> Curves:
    rows = np.r_[0, np.searchsorted(result.t, TIMES + 1e-9) - 1]
    table = np.array([[result[name][rows] for name in own] for own in names]).transpose(0, 2, 1)
    return Curves(table[:, 1:, 0], table[:, 1:, 1:], table[:, 0, 0], table[:, 0, 1:])
