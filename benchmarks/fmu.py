"""Time a step, a start and a read for each kind of FMU. Exit status 1 is a missed target."""

import ctypes
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fmpy
import numpy as np
from fmpy.simulation import instantiate_fmu

from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import (
    exit_status,
    figures_parser,
    machine,
    median_and_error,
    table,
    write_figures,
)
from gridoxide import Simulation
from gridoxide.engine import entries
from gridoxide.engine.state import PAUSED
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native
from gridoxide_fmu.native.linking import fmi_headers

_PAGE = ROOT / "docs" / "reference/native-fmu.md"
_EXPORTS: dict[str, Callable[[Path, Path], object]] = {
    "default": export,
    "native": export_native,
    "fmi3": partial(export_native, fmi=3),
}
_ROUNDS, _STEPS = 21, 1000
_VOLTAGES = "bus_*.vm"

Targets = dict[str, bool]


class Instance:
    """An initialised FMU, in FMPy."""

    def __init__(self, folder: str):
        self.description = fmpy.read_model_description(folder)
        self.is_fmi_3 = is_fmi_3 = self.description.fmiVersion == "3.0"
        began = time.perf_counter()
        self.fmu = fmu = instantiate_fmu(
            folder, self.description, event_mode_used=is_fmi_3, early_return_allowed=is_fmi_3
        )
        if not is_fmi_3:
            fmu.setupExperiment()
        fmu.enterInitializationMode()
        fmu.exitInitializationMode()
        if is_fmi_3:
            fmu.updateDiscreteStates()
            fmu.enterStepMode()
        self.start_seconds = time.perf_counter() - began
        self._state = fmu.getFMUState() if is_fmi_3 else fmu.getFMUstate()

    def step_time(self, loops: ctypes.CDLL, size: float, read: Any = None) -> tuple[float, float]:
        """The µs of a step, and of a read of that variable after each step."""
        fmu, reading = self.fmu, ctypes.c_double()
        (fmu.setFMUState if self.is_fmi_3 else fmu.setFMUstate)(self._state)
        common = ctypes.c_void_p(fmu.component), ctypes.c_double(size), _STEPS
        if self.is_fmi_3:
            names = (
                "DoStep",
                "EnterEventMode",
                "UpdateDiscreteStates",
                "EnterStepMode",
                "GetFloat64",
            )
            calls = [getattr(fmu.dll, f"fmi3{name}") for name in names]
            array = (read.valueReference, read.shape[0]) if read else (0, 0)
            loop = partial(loops.fmi3, *calls, *common, *array, ctypes.byref(reading))
        else:
            loop = partial(loops.fmi2, fmu.dll.fmi2DoStep, *common)
        return _cpu_per_step(loop), 1e6 * reading.value / _STEPS


def main() -> int:
    parser = figures_parser("benchmarks.fmu", __doc__)
    write = parser.parse_args().write
    studies = {"Kundur": ROOT / "configs" / "kundur" / "fault.toml"}
    studies |= {
        name: REFERENCE / "grids" / name / "study.toml" for name in ("wecc240", "activsg2000")
    }
    if not studies["wecc240"].is_file():
        parser.error("there is no wecc240. Set GRIDOXIDE_REFERENCE to the reference folder.")

    logging.getLogger("gridoxide").setLevel(logging.ERROR)
    load, columns, is_met = os.getloadavg()[0], [], Targets()
    with TemporaryDirectory() as scratch:
        loops = _compile_loops(Path(scratch))
        for name, study in studies.items():
            figures, targets = _measure(study, Path(scratch, name), loops)
            columns.append(figures)
            is_met |= {f"{name}: {target}": met for target, met in targets.items()}
    rows = [(figure, *(each[figure] for each in columns)) for figure in columns[0]]
    text = f"{table(('Figure', *studies), rows)}\n\nMeasured {machine(load)}."
    print(text)
    if write:
        write_figures(_PAGE, text)
    return exit_status(is_met)


def _compile_loops(folder: Path) -> ctypes.CDLL:
    options = ["-O2", "-shared", "-fPIC", f"-DPAUSED={PAUSED}", f"-I{fmi_headers()}"]
    source = Path(__file__).with_name("fmu_loops.c")
    subprocess.run(["cc", *options, source, "-o", folder / "loops.so"], check=True)
    return ctypes.CDLL(str(folder / "loops.so"))


def _measure(study: Path, folder: Path, loops: ctypes.CDLL) -> tuple[dict[str, str], Targets]:
    folder.mkdir()
    instances = {}
    for kind, exporter in _EXPORTS.items():
        exporter(study, folder / f"{kind}.fmu")
        unpacked = fmpy.extract(folder / f"{kind}.fmu", folder / kind)
        instances[kind] = sorted((Instance(unpacked) for _ in range(3)), key=_start_seconds)[1]
    simulation, newest = Simulation(study), instances["fmi3"]
    start, size = simulation.snapshot(), simulation.step
    voltages = next(each for each in newest.description.modelVariables if each.name == _VOLTAGES)
    engine = entries.LIBRARY[entries.advance], ctypes.c_void_p(simulation._address)

    def one_round() -> list[float]:
        """In turns, so that a busy spell falls on all."""
        simulation.restore(start)
        bare = _cpu_per_step(partial(loops.bare, *engine, ctypes.c_double(size), _STEPS))
        steps = [each.step_time(loops, size)[0] for each in instances.values()]
        return [bare, *steps, newest.step_time(loops, size, voltages)[1]]

    bare, default, native, fmi3, read = np.array([one_round() for _ in range(_ROUNDS)]).T
    figures = {
        "Bare engine: a step, µs": median_and_error(bare, 2),
        "Default `fmi2DoStep`: µs more": median_and_error(default - bare, 1),
        "Native `fmi2DoStep`: times that": median_and_error(native / bare, 2),
        "Native `fmi3DoStep`: times that": median_and_error(fmi3 / bare, 2),
        f"A read of `{_VOLTAGES}`: share of a step": median_and_error(read / bare, 3),
        "Default start, ms": f"{1e3 * instances['default'].start_seconds:.0f}",
        "Native start, ms": f"{1e3 * instances['native'].start_seconds:.1f}",
    }
    targets = {
        "fmi2DoStep within 1.2 times the engine's step": np.median(native / bare) <= 1.2,
        "fmi3DoStep within 1.1 times the engine's step": np.median(fmi3 / bare) <= 1.1,
        "a default step within 30 µs": np.median(default - bare) <= 30,
        "a native start in 50 ms": instances["native"].start_seconds < 0.05,
    }
    if voltages.shape[0] >= 2000:
        targets["the voltages in a tenth of a step"] = np.median(read / bare) < 0.1
    return figures, {target: bool(met) for target, met in targets.items()}


def _start_seconds(instance: Instance) -> float:
    return instance.start_seconds


def _cpu_per_step(loop: Callable[[], int]) -> float:
    began = time.thread_time()
    if loop():
        raise SystemExit("error: a step failed.")
    return 1e6 * (time.thread_time() - began) / _STEPS


if __name__ == "__main__":
    sys.exit(main())
