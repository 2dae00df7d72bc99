"""Time grids whose inputs move at every exchange. Exit status 1 is a missed target."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.case import ROOT, Case, large_case, reference_case, write_study
from benchmarks.coupled import runs
from benchmarks.coupled.runs import WAYS, Way
from benchmarks.release import RELEASE, checked_out
from benchmarks.report import conditions, exit_status, figures_parser, table, write_figures

_PAGE = ROOT / "docs" / "reference/coupled-speed.md"
_MOST_COST = {Way("smooth", 0.02): 1.6, Way("smooth", 0.005): 2.5}
_MOST_COST |= {Way("held", 1 / 60): 1.6, Way("smooth", 1 / 60): 1.6}
_PERIODS = {0.02: "20 ms", 0.005: "every step", 1 / 60: "1/60 s"}


def main() -> int:
    parser = figures_parser("benchmarks.coupled", __doc__)
    parser.add_argument("--beside", default=RELEASE, help="the commit to compare with")
    arguments = parser.parse_args()
    cases = {
        "activsg2000": replace(reference_case("activsg2000"), outputs=("system.freq",)),
        "case_ACTIVSg10k": large_case("case_ACTIVSg10k"),
    }
    lines: list[tuple[str, ...]] = []
    is_met: dict[str, bool] = {}
    with TemporaryDirectory() as scratch:
        release = checked_out(arguments.beside, Path(scratch))
        for name, case in cases.items():
            print(f"Running {name}", file=sys.stderr)
            now, before = (_measure(case, source, Path(scratch)) for source in (ROOT, release))
            lines += _lines(name, case, now, before)
            for way, most in _MOST_COST.items():
                target = f"{name}, {way.motion}, {_PERIODS[way.period]}: a cost of {most}"
                is_met[target] = _cost(now, way) <= most
    header = ["Grid", "Exchange", "Inputs", "Over real time", "Cost", "Error, pu"]
    header += [f"{arguments.beside}: {each}" for each in ("over real time", "cost", "error")]
    measured = conditions([])
    text = (
        f"{table(header, lines)}\n\nMeasured on {measured['machine']}, at a load average of "
        f"{measured['load']:.1f}."
    )
    print(text)
    if arguments.write:
        write_figures(_PAGE, text)
    return exit_status(is_met)


def _measure(case: Case, source: Path, scratch: Path) -> Any:
    command = [sys.executable, runs.__file__, str(write_study(case.tables(), scratch))]
    environment = os.environ | {"PYTHONPATH": str(source), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)


def _cost(build: Any, way: Way) -> float:
    # Off the grid, the cost is over the same inputs at 20 ms. On it, over held ones.
    basis = Way(way.motion, 0.02) if way.period == 1 / 60 else Way("held", way.period)
    return float(build["seconds"][WAYS.index(way)] / build["seconds"][WAYS.index(basis)])


def _lines(name: str, case: Case, *builds: Any) -> Iterator[tuple[str, ...]]:
    for at, way in enumerate(WAYS):
        cells = ["" if at else name, _PERIODS[way.period], way.motion]
        for build in builds:
            speed, error = case.end / build["seconds"][at], build["errors"][at]
            cells += f"{speed:.3g}", f"{_cost(build, way):.2f}", f"{error:.1e}"
        yield tuple(cells)


if __name__ == "__main__":
    sys.exit(main())
