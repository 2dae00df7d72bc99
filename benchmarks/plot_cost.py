"""What a run's plot costs beside its CSV file, in CPU time. Exit status 1 is a missed target."""

import os
import platform
import sys
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

from benchmarks.case import REFERENCE, ROOT
from benchmarks.isolation import isolated
from benchmarks.report import exit_status, figures_parser, table, write_figures
from gridoxide import Simulation
from gridoxide.cli.plot import Plot

_PAGE = ROOT / "docs" / "guides" / "python.md"
_CASES = "wecc240", "activsg2000"


class Seconds(NamedTuple):
    alone: float
    with_csv: float
    with_plot: float


def main() -> int:
    parser = figures_parser("benchmarks.plot_cost", __doc__)
    parser.add_argument("--repeats", type=int, default=5, help="processes for each case")
    arguments = parser.parse_args()
    studies = {name: (REFERENCE / "grids" / name / "study.toml").resolve() for name in _CASES}
    if missing := [study for study in studies.values() if not study.is_file()]:
        parser.error(f"there is no {missing[0]}. Set GRIDOXIDE_REFERENCE to the reference folder.")

    load, rows, is_met = os.getloadavg()[0], [], {}
    for name, study in studies.items():
        rounds = [isolated(_measure, study) for _ in range(arguments.repeats)]
        alone, csv, plot = map(min, zip(*rounds, strict=True))
        rows.append(
            (f"`{name}`", *(f"{each:.2f} s" for each in (alone, csv - alone, plot - alone)))
        )
        is_met[f"a plot of {name} for no more than its CSV"] = plot <= csv
    text = (
        f"{table(('Case', 'Simulating', 'A CSV file adds', 'A PNG plot adds'), rows)}\n\n"
        f"CPU time, the least of {arguments.repeats} fresh processes. Measured on "
        f"{platform.machine()} {platform.system()} with {os.cpu_count()} cores, at a load average "
        f"of {load:.1f} beforehand; Python {platform.python_version()}."
    )
    print(text)
    if arguments.write:
        write_figures(_PAGE, text)
    return exit_status(is_met)


def _measure(folder: Path, study: Path) -> Seconds:
    """Without set-up, whose scatter would drown the differences. Loading matplotlib counts."""
    simulation = Simulation(study)
    start = simulation.snapshot()

    def run(*targets: Any) -> float:
        simulation.restore(start)
        began = process_time()
        with simulation.record(*targets):
            simulation.advance_to(simulation.end)
        return process_time() - began

    alone, with_csv, summary = run(), run(folder / "result.csv"), simulation.summary()
    if "matplotlib" in sys.modules:
        raise RuntimeError("matplotlib is loaded already, so the plot would seem too cheap")
    began = process_time()
    plot = Plot(folder / "result.png", simulation)
    run(*plot.targets)
    plot.save(summary)
    return Seconds(alone, with_csv, process_time() - began)


if __name__ == "__main__":
    sys.exit(main())
