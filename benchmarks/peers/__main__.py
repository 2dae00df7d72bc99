"""Draw error against time for each program. Exit status 1 means that a bound is missed."""

import argparse
import os
import shutil
import sys
from ctypes.util import find_library
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import case as cases
from benchmarks.case import REFERENCE, ROOT, Case, matpower_case, reference_case
from benchmarks.isolation import isolated, take_cpu_time
from benchmarks.ours import run_once
from benchmarks.peers.curves import Point, bracket, seconds_at
from benchmarks.peers.plot import plot
from benchmarks.peers.programs import ANDES, RAMSES, RODAS, TRAPEZOIDAL, Program, griddyn
from benchmarks.report import (
    conditions,
    exit_status,
    figures_parser,
    machine,
    median_and_error,
    rounded,
    table,
    write_figures,
)
from benchmarks.trace import Trace, difference

_PAGE, _MARK = ROOT / "docs" / "reference" / "performance.md", "<!-- peers -->"
_PACKAGES = "andes", "matpower", "stepss"
_RAMSES_RUNTIMES = "openblas", "gfortran", "gomp"
_ERROR, _TURNS = 1e-4, 5
_OVER_RAMSES, _OVER_ANDES = 15, 300
_SAME_ANSWER, _SAME_EQUATIONS = 0.05, 0.005  # of the swing
_ANDES_END = 3.0  # s; its fine solution takes long

Curves = dict[Program, list[Point]]


def main() -> int:
    arguments, load = _arguments(), os.getloadavg()[0]
    if arguments.cpu:
        take_cpu_time()
    small = replace(reference_case("npcc140"), end=_ANDES_END)
    large = matpower_case("case_ACTIVSg500", 386, outputs=cases.BUS_OUTPUTS)
    others = [*RAMSES, *([griddyn(arguments.griddyn)] if arguments.griddyn else [])]
    npcc, npcc_apart = _curves(small, [TRAPEZOIDAL, RODAS, ANDES])
    activsg, apart = _curves(large, [TRAPEZOIDAL, RODAS, *others])
    seconds = _seconds_at_error(large, activsg)
    ours = seconds[TRAPEZOIDAL]
    lines = [
        (program.label, *_cells(activsg[program], seconds.get(program), ours), apart[program])
        for program in activsg
    ]
    over_ramses = min(np.median(seconds[each] / ours) for each in RAMSES if each in seconds)
    andes, same_step = (
        next(point for point in npcc[each] if point.setting == small.step)
        for each in (ANDES, TRAPEZOIDAL)
    )
    over_andes, agreement = andes.seconds / same_step.seconds, _same_equations()
    header = "Step or tolerance", f"Time at {_ERROR:.0e} pu, ms", "Over gridoxide's"
    text = (
        f"{table(('case_ACTIVSg500', *header, 'From gridoxide, pu'), lines)}\n\n"
        f"On `npcc140` at a 5 ms step, gridoxide is {rounded(over_andes)} times as fast as ANDES, "
        f"with an error of {same_step.error:.1e} pu against {andes.error:.1e}. Their fine "
        f"solutions are {npcc_apart[ANDES]} pu apart. With the same equations, the two differ by "
        f"{rounded(100 * agreement)}% of a swing.\n\n"
        f"{'CPU' if arguments.cpu else 'Wall-clock'} time, {machine(load)}; "
        f"{', '.join(conditions(_PACKAGES)['software'])}."
    )
    print(text)
    if arguments.write:
        write_figures(_PAGE, text, _MARK)
        panels = {f"npcc140, {small.end:g} s": npcc, f"case_ACTIVSg500, {large.end:g} s": activsg}
        drawn = {name: {p.label: c for p, c in each.items()} for name, each in panels.items()}
        plot(drawn, _ERROR, _PAGE.with_suffix(".png"))
    return exit_status(
        {
            f"{_OVER_RAMSES} times RAMSES at {_ERROR:.0e} pu": over_ramses >= _OVER_RAMSES,
            f"{_OVER_ANDES} times ANDES": over_andes >= _OVER_ANDES,
            f"within {_SAME_EQUATIONS:.1%} of ANDES": agreement < _SAME_EQUATIONS,
        }
    )


def _arguments() -> argparse.Namespace:
    parser = figures_parser("benchmarks.peers", __doc__)
    parser.add_argument("--griddyn", metavar="PYTHON", help="a Python that has griddyn")
    parser.add_argument("--cpu", action="store_true", help="take CPU time, for a busy machine")
    arguments = parser.parse_args()
    if not (REFERENCE / "grids").is_dir():
        parser.error(f"{REFERENCE} has no grids. Set GRIDOXIDE_REFERENCE to the reference folder.")
    if not all(map(find_spec, _PACKAGES)):
        parser.error("a package is missing. Run: python -m pip install -e '.[benchmark]'")
    if sys.platform == "linux" and not all(map(find_library, _RAMSES_RUNTIMES)):
        parser.error("RAMSES needs libraries: on Debian, libopenblas0, libgfortran5 and libgomp1.")
    if arguments.griddyn:
        if not (found := shutil.which(arguments.griddyn)):
            parser.error(f"--griddyn: there is no program {arguments.griddyn}.")
        arguments.griddyn = str(Path(found).absolute())
    return arguments


def _curves(case: Case, programs: list[Program]) -> tuple[Curves, dict[Program, str]]:
    """Also gives how far each fine solution is from gridoxide's."""
    fines: dict[Any, Trace] = {}
    curves, apart = {}, {}
    for program in programs:
        print(f"Running {program.label}", file=sys.stderr)
        like = program.like or TRAPEZOIDAL.fine
        for solution in {program.fine, like} - fines.keys():
            fines[solution] = _voltages(isolated(solution, case))
        fine = fines[program.fine]
        gap = difference(fine, fines[like], "vm")
        if not gap.share < _SAME_ANSWER:
            raise RuntimeError(f"{program.label} is {gap.largest:.2g} pu away, so no times compare")
        runs = {each: _voltages(isolated(program.run, case, each)) for each in program.settings}
        curves[program] = [
            Point(setting, run.seconds, difference(run, fine, "vm").largest)
            for setting, run in runs.items()
        ]
        apart[program] = f"{gap.largest:.1e}" if gap.largest else ""
    return curves, apart


def _voltages(trace: Trace) -> Trace:
    return replace(trace, signals={k: v for k, v in trace.signals.items() if k.endswith(".vm")})


def _seconds_at_error(case: Case, curves: Curves) -> dict[Program, Any]:
    """For each turn. Only the runs either side of the error are made again."""
    print("Timing in turns", file=sys.stderr)
    near = {each: points for each in curves if (points := bracket(curves[each], _ERROR))}
    seconds: dict[Program, list[float]] = {program: [] for program in near}
    for _ in range(_TURNS):
        for program, points in near.items():
            again = [
                point._replace(seconds=isolated(program.run, case, point.setting).seconds)
                for point in points
            ]
            seconds[program].append(seconds_at(again, _ERROR))
    return {program: np.array(each) for program, each in seconds.items()}


def _cells(curve: list[Point], seconds: Any, ours: Any) -> tuple[str, ...]:
    if seconds is None:
        return "", f"stops at {min(point.error for point in curve):.1e} pu", ""
    settings = " to ".join(f"{point.setting:g}" for point in bracket(curve, _ERROR))
    return settings, median_and_error(1e3 * seconds, 1), median_and_error(seconds / ours, 1)


def _same_equations() -> float:
    from benchmarks.peers.andes import run_andes

    with TemporaryDirectory() as folder:
        case = cases.without_limits_or_damping_steps(reference_case("npcc140"), Path(folder))
        theirs, ours = isolated(run_andes, case, cases.TOLERANCE, True), isolated(run_once, case)
    return max(difference(theirs, ours, each).share for each in ("vm", "va", "delta", "omega"))


if __name__ == "__main__":
    sys.exit(main())
