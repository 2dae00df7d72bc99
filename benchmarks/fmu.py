"""Time fmi2DoStep and instantiation for both kinds of FMU. Exit status 1 is a missed target."""

import argparse
import ctypes
import logging
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import fmpy
from fmpy.fmi2 import FMU2Slave

from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import exit_status, table, write_figures
from gridoxide import Simulation
from gridoxide.engine import entries
from gridoxide.engine.state import PAUSED
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native

_PAGE = ROOT / "docs" / "reference/native-fmu.md"
MOST_RATIO, MOST_EXTRA_MICROSECONDS, MOST_MILLISECONDS = 1.2, 30, 50
_ROUNDS, _STEPS = 15, 1000

# The loops are in C, so that Python's own cost of a call is in none of the figures.
_LOOPS = """
void bare(long (*advance)(void *, double, long, long), void *engine, double size, int steps) {
    for (int step = 1; step <= steps; step++)
        while (advance(engine, step * size, 1 << 30, 0) == PAUSED) {}
}
int fmi(int (*do_step)(void *, double, double, int), void *fmu, double size, int steps) {
    int worst = 0;
    for (int step = 0; step < steps; step++) worst |= do_step(fmu, step * size, size, 1);
    return worst;
}
"""


class Times(NamedTuple):
    engine: float  # µs a step, as are the next two
    native: float
    python: float
    native_start: float  # ms, as is the next
    python_start: float


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fmu", description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the figures in the docs too")
    write = parser.parse_args().write
    studies = {
        "Kundur": ROOT / "configs" / "kundur" / "fault.toml",
        "wecc240": REFERENCE / "grids" / "wecc240" / "study.toml",
    }
    if not studies["wecc240"].is_file():
        parser.error("there is no wecc240. Set GRIDOXIDE_REFERENCE to the reference folder.")

    logging.getLogger("gridoxide").setLevel(logging.ERROR)
    load = os.getloadavg()[0]
    rows: list[tuple[str, ...]] = []
    is_met: dict[str, bool] = {}
    with TemporaryDirectory() as scratch:
        loops = _compile_loops(Path(scratch))
        for name, study in studies.items():
            times = _measure(study, Path(scratch, name), loops)
            rows += [(name, *cells) for cells in _figures(times)]
            is_met |= {f"{name}: {target}": met for target, met in _targets(times).items()}
    text = table(("Grid", "Figure", "Measured"), rows) + (
        f"\n\nMeasured on {platform.machine()} Linux with {os.cpu_count()} cores, at a load "
        f"average of {load:.1f} beforehand; Python {platform.python_version()}."
    )
    print(text)
    if write:
        write_figures(_PAGE, text)
    return exit_status(is_met)


def _compile_loops(folder: Path) -> ctypes.CDLL:
    (folder / "loops.c").write_text(_LOOPS)
    command = ["cc", "-O2", "-shared", "-fPIC", f"-DPAUSED={PAUSED}", "loops.c"]
    subprocess.run([*command, "-o", "loops.so"], cwd=folder, check=True)
    loops = ctypes.CDLL(str(folder / "loops.so"))
    for loop in (loops.bare, loops.fmi):
        loop.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_double, ctypes.c_int]
    return loops


def _measure(study: Path, folder: Path, loops: ctypes.CDLL) -> Times:
    folder.mkdir()
    export_native(study, folder / "native.fmu")
    export(study, folder / "python.fmu")
    unpacked = [
        fmpy.extract(folder / f"{kind}.fmu", folder / kind) for kind in ("native", "python")
    ]
    simulation = Simulation(study)
    start, size = simulation.snapshot(), simulation.step
    advance = entries.LIBRARY[entries.advance]

    def bare() -> float:
        simulation.restore(start)
        return _cpu_per_step(lambda: loops.bare(advance, simulation._address, size, _STEPS))

    def through(fmu: FMU2Slave) -> Callable[[], float]:
        state = fmu.getFMUstate()

        def steps() -> None:
            if loops.fmi(fmu.dll.fmi2DoStep, fmu.component, size, _STEPS):
                raise SystemExit("error: a step failed.")

        def timed() -> float:
            fmu.setFMUstate(state)
            return _cpu_per_step(steps)

        return timed

    starts = [[_started(each) for _ in range(3)] for each in unpacked]
    timers = [bare, *(through(each[0][0]) for each in starts)]
    # In turns, so that a busy spell falls on all three.
    rounds = [[timer() for timer in timers] for _ in range(_ROUNDS)]
    engine, native, python = map(median, zip(*rounds, strict=True))
    native_start, python_start = (1e3 * median(time for _, time in each) for each in starts)
    return Times(engine, native, python, native_start, python_start)


def _figures(times: Times) -> list[tuple[str, str]]:
    engine, native, python, native_start, python_start = times
    return [
        ("Bare engine, a step", f"{engine:.1f} µs"),
        ("Native `fmi2DoStep`", f"{native:.1f} µs, {native / engine:.2f} times"),
        ("Default `fmi2DoStep`", f"{python:.1f} µs, {python - engine:.1f} µs more"),
        ("Native start", f"{native_start:.1f} ms"),
        ("Default start", f"{python_start:.0f} ms"),
    ]


def _targets(times: Times) -> dict[str, bool]:
    ratio, extra = times.native / times.engine, times.python - times.engine
    return {
        f"a native step within {MOST_RATIO} times the engine's": ratio <= MOST_RATIO,
        f"a default step within {MOST_EXTRA_MICROSECONDS} µs": extra <= MOST_EXTRA_MICROSECONDS,
        f"a native start in {MOST_MILLISECONDS} ms": times.native_start < MOST_MILLISECONDS,
    }


def _started(folder: str) -> tuple[FMU2Slave, float]:
    description = fmpy.read_model_description(folder)
    identifier = description.coSimulation.modelIdentifier
    began = time.perf_counter()
    fmu = FMU2Slave(guid=description.guid, modelIdentifier=identifier, unzipDirectory=folder)
    fmu.instantiate()
    fmu.setupExperiment()
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    return fmu, time.perf_counter() - began


def _cpu_per_step(steps: Callable[[], object]) -> float:
    began = time.thread_time()
    steps()
    return 1e6 * (time.thread_time() - began) / _STEPS


if __name__ == "__main__":
    sys.exit(main())
