"""A day with a load change every five minutes, by the adaptive method and by the fixed step."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.case import ROOT, Case, reference_case, write_study
from benchmarks.isolation import isolated
from benchmarks.ours import recorded
from benchmarks.report import exit_status, figures_parser, machine, rounded, write_figures
from benchmarks.trace import difference
from gridoxide import Simulation
from gridoxide.formats import read_network

HOUR, DAY = 3600.0, 86400.0
_CHANGE_EVERY = 300.0
_SWING, _SCATTER = 0.03, 0.005  # of each area's load
_PAGE, _MARK = ROOT / "docs" / "reference" / "performance.md", "<!-- day -->"


def main() -> int:
    parser = figures_parser("benchmarks.day", __doc__)
    parser.add_argument("--whole-day", action="store_true", help="24 h at the fixed step, not 1")
    arguments, load = parser.parse_args(), os.getloadavg()[0]
    day = isolated(time_day, reference_case("wecc240"), DAY if arguments.whole_day else HOUR)
    gain = day["fixed_seconds"] / day["adaptive_seconds"]
    text = (
        f"rodas5p takes {rounded(day['day_seconds'])} s and {day['day_steps']:,} steps for the "
        f"whole day. Over the first {day['hours']:g} h it is {rounded(gain)} times as fast as the "
        f"fixed step, which takes {rounded(day['fixed_seconds'])} s, and lies within "
        f"{day['apart']:.1e} pu of it.\n\nWall-clock time, {machine(load)}."
    )
    print(text)
    if arguments.write:
        write_figures(_PAGE, text, _MARK)
    return exit_status({"20 times the fixed step": gain >= 20, "1e-4 pu": day["apart"] < 1e-4})


def time_day(folder: Path, case: Case, compared: float) -> dict[str, Any]:
    """The adaptive method runs the whole day, and the fixed step its first `compared` seconds."""
    grid = read_network(case.network, lambda _: None)
    areas = np.unique(grid.buses.area[grid.loads.bus]).tolist()
    changes = np.arange(_CHANGE_EVERY, DAY, _CHANGE_EVERY).tolist()
    tables = case.tables()
    tables["interface"]["outputs"] = ["bus_*.vm"]
    tables["solver"] |= {"end": DAY, "output_interval": 1.0}
    tables["event"] = _load_steps(changes, areas)
    switched = tuple(changes)
    fixed, _ = recorded(Simulation(write_study(tables, folder)), [compared], switched)
    tables["solver"]["method"] = "rodas5p"
    simulation = Simulation(write_study(tables, folder))
    adaptive, laps = recorded(simulation, [compared, DAY], switched)
    return {
        "hours": compared / HOUR,
        "fixed_seconds": fixed.seconds,
        "adaptive_seconds": float(laps[0]),
        "day_seconds": adaptive.seconds,
        "day_steps": adaptive.steps,
        "apart": difference(fixed, adaptive, "vm").largest,
    }


def _load_steps(times: list[float], areas: list[int]) -> list[dict[str, Any]]:
    """Each area's load follows a sine over the day, with a seeded scatter of its own."""
    scatter = np.random.default_rng(0).uniform(-_SCATTER, _SCATTER, (len(areas), len(times)))
    levels = _SWING * np.sin(2 * np.pi * np.array(times) / DAY) + scatter
    return [
        {"t": time, "type": "load_step", "target": f"area_{area}", "share": share}
        for area, shares in zip(areas, np.diff(levels, prepend=0.0).tolist(), strict=True)
        for time, share in zip(times, shares, strict=True)
    ]


if __name__ == "__main__":
    sys.exit(main())
