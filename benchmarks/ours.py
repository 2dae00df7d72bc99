"""Runs a case in gridoxide, in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.case import Case, write_study
from benchmarks.isolation import peak_megabytes
from benchmarks.parts import seconds_by_part
from benchmarks.trace import Trace, Values
from gridoxide import Simulation
from gridoxide.native import recall
from gridoxide.system import solved_network


def run_once(folder: Path, case: Case) -> Trace:
    return recorded(Simulation(write_study(case.tables(), folder)), [case.end], case.fault_times)[0]


def run_timed(folder: Path, case: Case) -> tuple[Trace, dict[str, Any]]:
    """The fastest run, and the figures that only gridoxide has."""
    figures: dict[str, Any] = {}
    # As for a network that has not been met before.
    unmet = patch.object(recall, "cache_folder", lambda: folder)
    with unmet, _timing("read_network", figures), _timing("solve_power_flow", figures):
        simulation = Simulation(write_study(case.tables(), folder))
    start = simulation.snapshot() if case.repeats > 1 or not case.stepwise else None

    def run(times: list[float]) -> tuple[Trace, Values]:
        if start:
            simulation.restore(start)
        result = recorded(simulation, times, case.fault_times)
        figures.setdefault("megabytes", peak_megabytes())
        return result

    each_step = [number * case.step for number in range(1, round(case.end / case.step) + 1)]
    stepwise = [run(each_step) for _ in range(case.repeats)]
    whole = stepwise if case.stepwise else [run([case.end]) for _ in range(case.repeats)]
    # Every repeat does the same work, so a step's least time leaves out the system's pauses.
    slowest = float(np.min([laps for _, laps in stepwise], axis=0).max())
    fastest = min((trace for trace, _ in whole), key=lambda trace: trace.seconds)

    summary = simulation.summary()
    wanted = "setup_seconds", "unknowns", "newton_iterations", "factorizations"
    figures |= {key: summary[key] for key in wanted}
    figures["buses"] = len(simulation.reader("bus_*.vm").signals)
    figures["outputs"] = len(simulation.outputs)
    figures["parts"] = seconds_by_part(simulation)
    return replace(fastest, slowest=slowest), figures


def recorded(
    simulation: Simulation, times: list[float], switched: tuple[float, ...]
) -> tuple[Trace, Values]:
    """Advance to each of `times`, with every row kept. Also gives how long each advance took."""
    parts: list[Values] = []
    marks = [perf_counter()]
    with simulation.record(lambda rows: parts.append(rows.copy())):
        for time in times:
            simulation.advance_to(time)
            marks.append(perf_counter())
    seconds = perf_counter() - marks[0]
    rows = np.concatenate(parts)
    signals = {each.name: rows[:, 1 + at] for at, each in enumerate(simulation.outputs)}
    steps = simulation.summary()["steps"]
    return Trace(seconds, steps, rows[:, 0], signals, switched), np.diff(marks)


@contextmanager
def _timing(stage: str, seconds: dict[str, Any]) -> Iterator[None]:
    """Note how long set-up spends in the function `stage`."""
    function: Callable[..., Any] = getattr(solved_network, stage)

    def timed(*arguments: Any) -> Any:
        began = perf_counter()
        result = function(*arguments)
        seconds[stage] = perf_counter() - began
        return result

    with patch.object(solved_network, stage, timed):
        yield
