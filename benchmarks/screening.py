"""Time every branch trip of wecc240 on one core and on two. Exit status 1 is a missed target."""

import json
import os
import platform
import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import exit_status, figures_parser, table, write_figures

_PAGE = ROOT / "docs" / "reference/screening.md"
MOST_SECONDS, LEAST_GAIN = 90, 1.7


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    rows: list[dict[str, Any]]


def main() -> int:
    parser = figures_parser("benchmarks.screening", __doc__)
    write = parser.parse_args().write
    study = (REFERENCE / "grids" / "wecc240" / "study.toml").resolve()
    if not study.is_file():
        parser.error(f"there is no {study}. Set GRIDOXIDE_REFERENCE to the reference folder.")
    if sys.platform != "linux" or len(cores := sorted(os.sched_getaffinity(0))) < 2:
        parser.error("this needs Linux, and two cores.")

    _gridoxide(cores, "run", study)  # fills the cache of compiled code
    load = os.getloadavg()[0]
    one, two = (_sweep(study, cores[-count:]) for count in (1, 2))
    text = _report(one, two, load)
    print(text)
    if write:
        write_figures(_PAGE, text)
    return exit_status(
        {
            f"two cores in under {MOST_SECONDS} s": two.seconds < MOST_SECONDS,
            f"{LEAST_GAIN} times one core's speed": one.seconds / two.seconds >= LEAST_GAIN,
            "equal rows on one core and on two": one.rows == two.rows,
        }
    )


def _gridoxide(cores: list[int], *words: str | Path) -> str:
    os.sched_setaffinity(0, cores)
    command = [sys.executable, "-m", "gridoxide", *words, "--json"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _sweep(study: Path, cores: list[int]) -> Timed:
    with TemporaryDirectory() as folder:
        began, used = time.perf_counter(), _cpu_seconds()
        printed = _gridoxide(cores, "screen", study, "--each", "branch", "--out", f"{folder}/t.csv")
        seconds = time.perf_counter() - began
    return Timed(seconds, _cpu_seconds() - used, json.loads(printed)["contingencies"])


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _report(one: Timed, two: Timed, load: float) -> str:
    def times(timed: Timed) -> str:
        return f"{timed.seconds:.1f} s ({timed.cpu_seconds:.1f} s of CPU)"

    figures = [
        ("One core", times(one)),
        ("Two cores", times(two)),
        ("Speed over one core", f"{one.seconds / two.seconds:.2f} times"),
        ("Rows on one core and on two", "equal" if one.rows == two.rows else "unequal"),
    ]
    counts = Counter(row["status"] for row in two.rows)
    lines = [
        table(("Figure", "Measured"), figures),
        "",
        f"Of {len(two.rows)} trips, {', '.join(f'{n} are {name}' for name, n in counts.items())}. "
        f"Measured on {platform.machine()} Linux with {os.cpu_count()} cores, at a load average of "
        f"{load:.1f} beforehand; Python {platform.python_version()}.",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
