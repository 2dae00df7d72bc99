"""Time a command and two set-ups, in turn with an earlier release."""

import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.case import ROOT, coupled_case, matpower_case, reference_case, write_study
from benchmarks.release import RELEASE, checked_out, environment
from benchmarks.report import (
    exit_status,
    figures_parser,
    machine,
    median_and_error,
    table,
    write_figures,
)

_PAGE, _MARK = ROOT / "docs" / "reference" / "performance.md", "<!-- startup -->"
_LARGEST_SHARE = 0.5
_RSS_BYTES = 1 if sys.platform == "darwin" else 1024
_SET_UP = """
import sys, time
from gridoxide import Simulation
clock = getattr(time, sys.argv[2])
began = clock()
simulation = Simulation(sys.argv[1])
print(clock() - began)
"""


class Build:
    """A source tree with a cache of its own."""

    def __init__(self, source: Path, folder: Path, cpu: bool):
        self._folder, self._cpu = folder, cpu
        folder.mkdir()
        self._environment = environment(source) | {
            "GRIDOXIDE_CACHE": str(folder / "cache"),
            # An installation has bytecode, whatever this shell says of writing it.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        }
        if cpu:  # an idle thread spins
            self._environment["OPENBLAS_NUM_THREADS"] = "1"

    def command(self, study: Path) -> float:
        clock = _children_time if self._cpu else time.perf_counter
        (self._folder / "out.csv").unlink(missing_ok=True)
        began = clock()
        self._python("-m", "gridoxide", "run", study, "--out", "out.csv")
        return clock() - began

    def set_up(self, study: Path) -> float:
        clock = "process_time" if self._cpu else "perf_counter"
        return float(self._python("-c", _SET_UP, study, clock))

    def forget_networks(self) -> None:
        shutil.rmtree(self._folder / "cache" / "cases")

    def _python(self, *words: str | Path) -> str:
        done = subprocess.run(
            [sys.executable, *words],
            cwd=self._folder,
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        if done.returncode:
            raise RuntimeError(f"a timed run failed:\n{done.stderr}")
        return done.stdout


def main() -> int:
    parser = figures_parser("benchmarks.startup", __doc__)
    parser.add_argument("--beside", default=RELEASE, help="the commit to compare with")
    parser.add_argument("--cpu", action="store_true", help="take CPU time, for a busy machine")
    arguments, load = parser.parse_args(), os.getloadavg()[0]
    # For each: what is timed, the case, and how many turns each build takes.
    rows = {
        "npcc140: command": (Build.command, reference_case("npcc140"), 13),
        "activsg2000: set-up": (Build.set_up, reference_case("activsg2000"), 7),
        "case_ACTIVSg70k: set-up": (Build.set_up, coupled_case("case_ACTIVSg70k", (22839,)), 3),
    }
    lines, is_met = [], {}
    with TemporaryDirectory() as name:
        scratch = Path(name)
        old = Build(checked_out(arguments.beside, scratch), scratch / "old", arguments.cpu)
        new = Build(ROOT, scratch / "new", arguments.cpu)
        print("Compiling both builds", file=sys.stderr)
        cold = _compile(new, scratch)
        megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _RSS_BYTES / 1e6
        is_met["the first command in a minute and 500 MB"] = cold < 60 and megabytes < 500
        _compile(old, scratch)
        for label, (timed, case, turns) in rows.items():
            print(f"Running {label}", file=sys.stderr)
            measure = partial(timed, study=write_study(case.tables(), scratch))
            before, first, later = np.array([_turn(measure, old, new) for _ in range(turns)]).T
            figures = before, later, later / before, first, first / before
            lines.append((label, str(turns), *map(median_and_error, figures)))
            is_met[f"{label} in half the time"] = np.median(later / before) <= _LARGEST_SHARE
    header = "Figure", "Turns", f"{arguments.beside}, s", "Later run, s", "Share"
    text = (
        f"{table((*header, 'New network, s', 'Share'), lines)}\n\n"
        f"With an empty cache, the command takes {cold:.0f} s. Compiling takes up to "
        f"{megabytes:.0f} MB.\n\n"
        f"{'CPU' if arguments.cpu else 'Wall-clock'} time, {machine(load)}."
    )
    print(text)
    if arguments.write:
        write_figures(_PAGE, text, _MARK)
    return exit_status(is_met)


def _compile(build: Build, folder: Path) -> float:
    """Returns the first command's seconds."""
    seconds = build.command(write_study(reference_case("npcc140").tables(), folder))
    # A small MATPOWER case has the models and the reader of the large one.
    for case in (reference_case("activsg2000"), matpower_case("case9", 5)):
        build.set_up(write_study(case.tables(), folder))
    return seconds


def _turn(measure: Callable[[Build], float], old: Build, new: Build) -> tuple[float, ...]:
    """The release's seconds, and ours for a new network and for a known one."""
    new.forget_networks()
    first, later = measure(new), measure(new)
    return measure(old), first, later


def _children_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    sys.exit(main())
