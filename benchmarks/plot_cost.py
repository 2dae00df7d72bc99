"""What `run --plot` costs beside `run --out`, in CPU time. Exit status 1 is a missed target."""

import argparse
import os
import platform
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import exit_status, table, write_figures

_PAGE = ROOT / "docs" / "guides" / "python.md"
_CASES = "wecc240", "activsg2000"
_FLAGS = {"alone": [], "csv": ["--out", "result.csv"], "plot": ["--plot", "result.png"]}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot_cost", description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="of each command")
    parser.add_argument("--write", action="store_true", help="put the figures in the docs too")
    arguments = parser.parse_args()
    repeats = arguments.repeats
    studies = {name: (REFERENCE / "grids" / name / "study.toml").resolve() for name in _CASES}
    if missing := [study for study in studies.values() if not study.is_file()]:
        parser.error(f"there is no {missing[0]}. Set GRIDOXIDE_REFERENCE to the reference folder.")

    load, costs = os.getloadavg()[0], {}
    for name, study in studies.items():
        # In turn, so that a busy spell slows all three. The least also leaves out compiling.
        rounds = [[_cpu_seconds(study, flags) for flags in _FLAGS.values()] for _ in range(repeats)]
        alone, csv, plot = map(min, zip(*rounds, strict=True))
        costs[name] = alone, csv - alone, plot - alone
    rows = [(f"`{name}`", *(f"{each:.2f} s" for each in cost)) for name, cost in costs.items()]
    text = (
        f"{table(('Case', 'The run alone', '`--out F.csv` adds', '`--plot F.png` adds'), rows)}\n\n"
        f"The least CPU time of {repeats} commands. Measured on {platform.machine()} "
        f"{platform.system()} with {os.cpu_count()} cores, at a load average of {load:.1f} "
        f"beforehand; Python {platform.python_version()}."
    )
    print(text)
    if arguments.write:
        write_figures(_PAGE, text)
    return exit_status(
        {f"{name}: a plot for no more than its CSV": c[2] <= c[1] for name, c in costs.items()}
    )


def _cpu_seconds(study: Path, flags: list[str]) -> float:
    command = [sys.executable, "-m", "gridoxide", "run", str(study), *flags]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with TemporaryDirectory() as folder:
        subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=600)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    sys.exit(main())
