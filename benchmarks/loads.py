"""Time activsg2000 with composite loads, beside the plain case. Exit status 1 if it is too slow."""

import logging
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from benchmarks.case import ROOT, reference_case, write_study
from benchmarks.report import exit_status, figures_parser, machine, table, write_figures
from gridoxide import Simulation

_PAGE = ROOT / "docs" / "guides/loads.md"
COMPOSITE = [{"element": "load_*", "name": "CMLDBLU2", "above": 5.0}]
LEAST_SPEED, MOST_COST = 5.0, 3.0  # over real time; for each unknown, over the plain case's
_FAULT, _CLEARED = 1e-4, 1.1  # pu and s; the case's own fault stalls nothing
_LOOKS = 1.05, 1.5, 2.0, 3.0


class Run(NamedTuple):
    seconds: float
    unknowns: int
    stalled: int
    error: float


def main() -> int:
    parser = figures_parser("benchmarks.loads", __doc__)
    parser.add_argument("--repeats", type=int, default=5, help="runs, of which the best counts")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    case, load = reference_case("activsg2000"), os.getloadavg()[0]
    tables: dict[str, Any] = case.tables() | {"interface": {"outputs": ["system.freq"]}}
    tables["event"][0]["x"], tables["event"][1]["t"] = _FAULT, _CLEARED
    with TemporaryDirectory() as folder:
        plain, composite = (
            _measure(tables | {"model": models}, Path(folder), options.repeats)
            for models in ([], COMPOSITE)
        )
    speed = case.end / composite.seconds
    cost = composite.seconds / composite.unknowns / (plain.seconds / plain.unknowns)
    rows = [
        (
            name,
            f"{run.unknowns:,}",
            str(run.stalled),
            f"{case.end / run.seconds:.3g}",
            f"{run.error:.1e}",
        )
        for name, run in (("static", plain), ("composite", composite))
    ]
    header = "Loads", "Unknowns", "Loads that stall", "Times real time", "Error, pu"
    text = (
        f"{table(header, rows)}\n\nEach unknown costs {cost:.2f} times what it does with static "
        f"loads. The best of {options.repeats}, with one thread {machine(load)}."
    )
    print(text)
    if options.write:
        write_figures(_PAGE, text)
    return exit_status(
        {
            f"{LEAST_SPEED:g} times real time": speed >= LEAST_SPEED,
            f"an unknown within {MOST_COST:g} times a static one's cost": cost <= MOST_COST,
            "some loads stall": composite.stalled > 0,
        }
    )


def _measure(tables: dict[str, Any], folder: Path, repeats: int) -> Run:
    simulation = Simulation(write_study(tables, folder))
    start, seconds = simulation.snapshot(), []
    for _ in range(repeats):
        simulation.restore(start)
        began = perf_counter()
        simulation.advance_to(simulation.end)
        seconds.append(perf_counter() - began)
    stalled = simulation.reader("load_*.cmldblu2.d_stalled")().sum() if tables["model"] else 0
    simulation.restore(start)
    fine = tables | {"solver": tables["solver"] | {"step": simulation.step / 4}}
    found, expected = map(_voltages, (simulation, Simulation(write_study(fine, folder))))
    error = float(np.abs(found - expected).max())
    return Run(min(seconds), simulation.summary()["unknowns"], int(stalled), error)


def _voltages(simulation: Simulation) -> np.ndarray:
    read, rows = simulation.reader("bus_*.vm"), []
    for time in _LOOKS:
        simulation.advance_to(time)
        rows.append(read())
    return np.array(rows)


if __name__ == "__main__":
    sys.exit(main())
