"""Each program and method, with the steps or tolerances at which it runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.case import Case, write_study
from benchmarks.ours import recorded
from benchmarks.trace import Trace
from gridoxide import Simulation

# Each divides the fault's start and its length.
_STEPS = 0.02, 0.01, 0.008, 0.005, 0.004, 0.002
_ROW_INTERVAL = 0.01  # s, for a method that chooses its steps
_ANDES_TOLERANCE, _RAMSES_TOLERANCE = 1e-4, 1e-3  # their defaults
_FINE_STEP = 0.0005

Run = Callable[[Path, Case, float], Trace]  # at a setting, in a scratch folder
Solution = Callable[[Path, Case], Trace]


class Program(NamedTuple):
    name: str
    method: str
    run: Run
    settings: tuple[float, ...]  # from coarse to fine
    fine: Solution
    like: Solution | None = None  # gridoxide's for the same equations, if those are not the case's

    @property
    def label(self) -> str:
        return f"{self.name}, {self.method}"


def _ours(folder: Path, case: Case) -> Trace:
    """The second run, since the first is so short that touching fresh memory would show."""
    simulation = Simulation(write_study(case.tables(), folder))
    start = simulation.snapshot()
    recorded(simulation, [case.end], case.fault_times)
    simulation.restore(start)
    return recorded(simulation, [case.end], case.fault_times)[0]


def _trapezoidal(folder: Path, case: Case, step: float, **solver: float) -> Trace:
    return _ours(folder, replace(case, step=step, solver=solver))


def _rodas(folder: Path, case: Case, accuracy: float, step: float = 0.005) -> Trace:
    solver = {"method": "rodas5p", "accuracy": accuracy, "output_interval": _ROW_INTERVAL}
    return _ours(folder, replace(case, step=step, solver=solver))


def _unlimited(folder: Path, case: Case) -> Trace:
    wide = {"sexs.emax": 999, "sexs.emin": -999, "tgov1.vmax": 999, "tgov1.vmin": -999}
    parameters = {f"gen_*.{name}": value for name, value in wide.items()}
    tables = replace(case, step=_FINE_STEP).tables() | {"parameters": parameters}
    return recorded(Simulation(write_study(tables, folder)), [case.end], case.fault_times)[0]


def _andes(folder: Path, case: Case, step: float, tolerance: float = _ANDES_TOLERANCE) -> Trace:
    from benchmarks.peers.andes import run_andes

    return run_andes(folder, replace(case, step=step), tolerance)


def _ramses(folder: Path, case: Case, step: float, rule: str, tolerance: float) -> Trace:
    from benchmarks.peers.ramses import run_ramses

    return run_ramses(folder, replace(case, step=step), tolerance, rule)


def _griddyn(folder: Path, case: Case, tolerance: float, python: str) -> Trace:
    from benchmarks.peers.griddyn import run_griddyn

    return run_griddyn(folder, replace(case, step=_ROW_INTERVAL), tolerance, python)


TRAPEZOIDAL = Program(
    "gridoxide",
    "trapezoidal",
    _trapezoidal,
    _STEPS,
    partial(_trapezoidal, step=_FINE_STEP / 2, tolerance=1e-9),
)
RODAS = Program(
    "gridoxide",
    "rodas5p",
    _rodas,
    (1e-2, 1e-3, 1e-4, 1e-5, 1e-6),
    partial(_rodas, accuracy=1e-9, step=_FINE_STEP),
)
ANDES = Program(
    "ANDES",
    "trapezoidal",
    _andes,
    (0.02, 0.01, 0.005, 0.0025),
    partial(_andes, step=_FINE_STEP, tolerance=1e-6),
)
_RAMSES_RULES = {"trapezoidal": "TR", "BDF2": "BD"}
_RAMSES_FINE = partial(_ramses, step=_FINE_STEP, rule="TR", tolerance=1e-6)
RAMSES = [
    Program(
        "RAMSES",
        method,
        partial(_ramses, rule=rule, tolerance=_RAMSES_TOLERANCE),
        _STEPS,
        _RAMSES_FINE,
    )
    for method, rule in _RAMSES_RULES.items()
]


def griddyn(python: str) -> Program:
    run = partial(_griddyn, python=python)
    settings = 1e-3, 1e-4, 1e-5, 1e-6, 1e-7
    fine = partial(run, tolerance=1e-9)
    return Program("GridDyn", "IDA, no limits", run, settings, fine, _unlimited)
