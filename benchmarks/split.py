"""Split grids on a real broker, beside the whole: wecc240 for accuracy, 70,000 buses for speed."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import gridoxide
from benchmarks.case import ROOT, Case, large_case, reference_case, write_study
from benchmarks.report import exit_status, figures_parser, machine, rounded, table, write_figures

Columns = dict[str, NDArray[np.float64]]
_PAGE = ROOT / "docs" / "reference" / "split.md"
_GRIDOXIDE, _BROKER = (
    (sys.executable, "-m", "gridoxide"),
    Path(sys.executable).with_name("helics_broker"),
)
_PORTS = count(25000, 50)  # a broker hands its cores the ports above its own
_PATIENCE = 900  # s
_HALVES, _AREAS = ("--part", "north=area_2"), ("--by", "area")
_TIE_BUS = 4001  # three tie lines end here
_NETWORK_DELAY = 0.0005  # s for each round, which the estimate assumes


class Run(NamedTuple):
    columns: Columns
    parts: dict[str, dict[str, Any]]  # each one's `part` of the summary
    own: dict[str, list[str]]  # and its outputs
    tie_lines: int


def main() -> int:
    parser = figures_parser("benchmarks.split", __doc__)
    parser.add_argument("--only", choices=["accuracy", "speed"])
    arguments, is_met = parser.parse_args(), dict[str, bool]()
    for name, measure in (("accuracy", accuracy), ("speed", speed)):
        if arguments.only in (None, name):
            text, targets = measure()
            print(text, flush=True)
            is_met |= targets
            if arguments.write:
                write_figures(_PAGE, text, f"<!-- {name} -->")
    return exit_status(is_met)


def accuracy() -> tuple[str, dict[str, bool]]:
    case = replace(reference_case("wecc240"), bus=_TIE_BUS)
    whole, rows, is_met = _whole(case, case.step)[0], [], {}
    for parts, choice in ((2, _HALVES), (4, _AREAS)):
        for way, flags in (("iterated", ("--iterate",)), ("loose", ())):
            run = _split(case, *choice, *flags)
            errors = _errors(run.columns, whole)
            share = max(errors[n] / np.ptp(whole[n]) for n in errors if np.ptp(whole[n]))
            part, worst = next(iter(run.parts.values())), max(errors.values())
            cells = f"{worst:.1e}", f"{share:.2%}", f"{part['iterated']} of {part['exchanges']}"
            rows.append([f"{parts}, {way}", *cells])
            is_met[f"{parts} parts, {way}"] = bool(worst < 1e-5 if flags else share < 0.02)
    header = ["Parts", "Largest error, pu or rad", "Of a signal's swing", "Exchanges iterated"]
    mixed, is_met["a fine part"] = _mixed_steps(replace(case, end=4.0))
    text = (
        f"`python -m benchmarks.split` runs `wecc240` for {case.end:g} s at "
        f"{1e3 * case.step:g} ms, through a fault at bus {_TIE_BUS}, where three tie lines end. "
        "Every voltage, angle and "
        f"speed is compared with the whole at every step.\n\n{table(header, rows)}\n\n{mixed}"
    )
    return text, is_met


def _mixed_steps(case: Case) -> tuple[str, bool]:
    coarse, fine = replace(case, step=0.01), _whole(replace(case, step=0.001), 0.01)[0]
    iterated, loose = (_split(coarse, *_HALVES, *f, fine="north") for f in (("--iterate",), ()))
    runs = {
        "The whole at 10 ms": _whole(coarse, 0.01)[0],
        "1 ms beside 10 ms, iterated": iterated.columns,
        "1 ms beside 10 ms, loose": loose.columns,
    }
    kinds = {"vm": "Voltage", "va": "Its angle", "delta": "Rotor angle", "omega": "Speed"}
    own = [[name for name in iterated.own["north"] if name.endswith(kind)] for kind in kinds]
    apart = [_errors(columns, fine) for columns in runs.values()]
    worst = np.array([[max(errors[name] for name in names) for names in own] for errors in apart])
    rows = [[name, *(f"{x:.1e}" for x in row)] for name, row in zip(runs, worst, strict=True)]
    text = (
        "With area 2 at a finer step than the rest, these are the largest errors in that area over "
        f"{case.end:g} s, against the whole at 1 ms:\n\n{table(['Run', *kinds.values()], rows)}"
    )
    return text, bool((worst[1] < worst[0]).all())


def speed() -> tuple[str, dict[str, bool]]:
    case, load = replace(large_case("case_ACTIVSg70k"), end=5.0), os.getloadavg()[0]
    whole, seconds = _whole(case, case.step)
    two, eight = (_split(case, "--into", str(parts)) for parts in (2, 8))
    steps = round(case.end / case.step)
    rounds = max(part["rounds"] for part in eight.parts.values())
    estimate = max(part["cpu_seconds"] for part in eight.parts.values()) + rounds * _NETWORK_DELAY

    def row(name: str, taken: float, run: Run | None) -> list[str]:
        times = [rounded(1e3 * taken / steps), rounded(case.end / taken)]
        if not run:
            return [name, "", "", *times, ""]
        shared = max(part["shared_buses"] for part in run.parts.values())
        error = max(each for n, each in _errors(run.columns, whole).items() if n.endswith(".vm"))
        return [name, str(run.tie_lines), str(shared), *times, f"{error:.1e}"]

    rows = [
        row("The whole, one core", seconds, None),
        row("Two parts, a core each", max(part["seconds"] for part in two.parts.values()), two),
        row("Eight machines: **an estimate**", estimate, eight),
    ]
    header = ["Run", "Tie lines", "Most shared buses", "ms a step", "Times real time", "Error, pu"]
    text = (
        f"`python -m benchmarks.split` runs `case_ACTIVSg70k` with typical models for "
        f"{case.end:g} s at {1e3 * case.step:g} ms, through a fault. The parts come from `--into`, "
        "are loose, and "
        "exchange at every step through a zmq broker on loopback. The error is that of four "
        f"voltages, the faulted one among them.\n\n{table(header, rows)}\n\n"
        "The last row's times were not measured on eight machines. Eight parts ran on this one, "
        "and the estimate is the processor time of the busiest, plus an assumed "
        f"{1e3 * _NETWORK_DELAY:g} ms on the network for each round. It leaves out the broker's "
        f"work, and any wait for a part that is slow at another moment.\n\n"
        f"Wall-clock time without start-up, {machine(load)}."
    )
    return text, {}


def _whole(case: Case, interval: float) -> tuple[Columns, float]:
    """Its outputs at that interval, and the seconds that it took."""
    simulation = gridoxide.Simulation(case.tables())
    began, rows = perf_counter(), []
    for time in _times(case, interval):
        simulation.advance_to(time)
        rows.append(simulation.read_outputs())
    names = [each.name for each in simulation.outputs]
    return dict(zip(names, np.transpose(rows), strict=True)), perf_counter() - began


def _split(case: Case, *flags: str, fine: str = "") -> Run:
    """The part named `fine` takes steps of 1 ms."""
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, tables = Path(scratch), case.tables() | {"helics": {"publish_outputs": False}}
        study = write_study(tables, folder)
        command = *_GRIDOXIDE, "split", str(study), "--out", scratch, "--json", *flags
        done = subprocess.run(command, capture_output=True, timeout=_PATIENCE, check=True)
        report, port = json.loads(done.stdout), next(_PORTS)
        names = [part["name"] for part in report["parts"]]

        def start(*words: str | Path) -> "subprocess.Popen[bytes]":
            pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            process = stack.enter_context(subprocess.Popen(words, cwd=folder, **pipes))
            stack.callback(process.kill)
            return process

        start(_BROKER, f"-f{len(names)}", "--local_interface=127.0.0.1", f"--port={port}")
        common = "--broker", f"127.0.0.1:{port}", "--timeout", str(_PATIENCE), "--json"
        steps = {fine: ("--set", "solver.step=0.001")}
        processes = [
            start(
                *_GRIDOXIDE,
                "federate",
                f"{n}.toml",
                "--out",
                f"{n}.csv",
                *common,
                *steps.get(n, ()),
            )
            for n in names
        ]
        run = Run({}, {}, {}, len(report["tie_lines"]))
        for name, process in zip(names, processes, strict=True):
            summary = json.loads(process.communicate(timeout=_PATIENCE)[0])
            if summary["status"] != "completed":
                raise RuntimeError(f"{name} has failed: {summary}")
            result = gridoxide.read_result(folder / f"{name}.csv")
            at = np.searchsorted(result.t, _times(case, case.step) + 1e-9) - 1
            run.parts[name], run.own[name] = summary["part"], list(result.names)
            run.columns.update({each: result[each][at] for each in result.names})
        return run


def _times(case: Case, interval: float) -> NDArray[np.float64]:
    return np.arange(round(case.end / interval) + 1, dtype=np.float64) * interval


def _errors(found: Columns, expected: Columns) -> dict[str, float]:
    return {name: float(np.abs(found[name] - expected[name]).max()) for name in expected}


if __name__ == "__main__":
    sys.exit(main())
