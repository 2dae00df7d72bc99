"""Time 50, 500 and 5,000 relays that fire. Exit status 1 if their cost grows faster than that."""

import logging
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

import gridoxide
from benchmarks.case import REFERENCE, ROOT, write_study
from benchmarks.report import figures_parser, machine, table, write_figures

_PAGE, _MARK = ROOT / "docs" / "reference/performance.md", "<!-- relays -->"
GRIDS = {"kundur": ROOT / "configs" / "kundur", "wecc240": REFERENCE / "grids" / "wecc240"}
COUNTS = 50, 500, 5000
# Whether the thresholds differ, and the delay.
TIMINGS = {"one instant": (False, 0.1), "scattered": (True, 0.1), "no delay": (True, 0.0)}
MOST_GROWTH = 12.0  # for ten times the relays, with room for noise
_END, _MOST_LOADS = 5.0, 50
_GROWTH, _SHED = 1.05, 1e-3  # of each load; so little is shed that every relay fires


class Cost(NamedTuple):
    setup: float  # s of CPU
    run: float
    instants: int


def main() -> int:
    parser = figures_parser("benchmarks.relays", __doc__)
    parser.add_argument("--grid", choices=GRIDS, action="append", help="all, if none is given")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the best counts")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    rows, load, is_linear = [], os.getloadavg()[0], True
    for grid in options.grid or GRIDS:
        if not GRIDS[grid].is_dir():
            parser.error(f"there is no {GRIDS[grid]}. Set GRIDOXIDE_REFERENCE to its folder.")
        with TemporaryDirectory() as folder:
            for timing, costs in _measure(GRIDS[grid].resolve(), Path(folder), options.repeats):
                growth = costs[-1].run / costs[-2].run
                is_linear &= growth <= MOST_GROWTH
                runs = [f"{1000 * each.run:,.0f}" for each in costs]
                last = f"{costs[-1].instants:,}", f"{costs[-1].setup:.2f}"
                rows.append((grid, timing, *runs, f"{growth:.1f}", *last))
    counts = (f"{count:,} relays, ms" for count in COUNTS)
    header = "Grid", "Firing", *counts, "Growth from 500", "Instants at 5,000", "Its set-up, s"
    text = f"{table(header, rows)}\n\nCPU time, the best of {options.repeats}, {machine(load)}."
    print(text)
    if options.write:
        write_figures(_PAGE, text, _MARK)
    return int(not is_linear)


def _measure(case: Path, folder: Path, repeats: int) -> list[tuple[str, list[Cost]]]:
    """Every load grows at once, and the relays shed as the frequency falls."""
    tables: dict[str, Any] = {
        "grid": {"network": str(case / "case.raw"), "dynamics": str(case / "case.dyr")},
        "solver": {"end": _END},
        "interface": {"outputs": ["system.freq"]},
    }
    read = gridoxide.Simulation(write_study(tables, folder)).reader("load_*.p")
    powers = {each.name.removesuffix(".p"): p for each, p in zip(read.signals, read(), strict=True)}
    loads = [name for name in powers if powers[name] > 1]
    tables["event"] = [
        {"t": 0.1, "type": "set", "target": f"{name}.size", "value": _GROWTH} for name in loads
    ]
    frequency = gridoxide.run(write_study(tables, folder))["system.freq"]
    fall = frequency[0] - frequency.min()
    band = frequency[0] - 0.8 * fall, frequency[0] - 0.2 * fall
    measured = []
    for timing in TIMINGS:
        costs = []
        for count in COUNTS:
            relays = _relays(loads[:_MOST_LOADS], count, band, *TIMINGS[timing])
            study = write_study(tables | {"relay": relays}, folder)
            costs.append(min((_cost(study, count) for _ in range(repeats)), key=lambda c: c.run))
        measured.append((timing, costs))
    return measured


def _relays(
    loads: list[str], count: int, band: tuple[float, float], is_scattered: bool, delay: float
) -> list[dict[str, Any]]:
    stages = count // len(loads)
    shares = np.random.default_rng(1).random((len(loads), stages)) * is_scattered
    return [
        {
            "name": load,
            "each": load,
            "watch": "{bus}.freq" if is_scattered else "system.freq",
            "below": (band[0] + own * (band[1] - band[0])).tolist(),
            "delay": delay,
            "action": {"type": "shed", "target": load, "share": _SHED / stages},
        }
        for load, own in zip(loads, shares, strict=True)
    ]


def _cost(study: Path, count: int) -> Cost:
    began = time.process_time()
    simulation = gridoxide.Simulation(study)
    ready = time.process_time()
    simulation.advance_to(_END)
    done = time.process_time()
    fired = [action["fired_at"] for action in simulation.relay_actions]
    if len(fired) != count:
        raise RuntimeError(f"{len(fired)} of {count} relays fired")
    return Cost(ready - began, done - ready, len(set(fired)))


if __name__ == "__main__":
    sys.exit(main())
