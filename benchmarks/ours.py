"""Runs a case in gridoxide, in memory."""

from pathlib import Path

import numpy as np

from benchmarks.case import Case, write_study
from benchmarks.isolation import clock
from benchmarks.trace import Trace, Values
from gridoxide import Simulation


def run_once(folder: Path, case: Case) -> Trace:
    return recorded(Simulation(write_study(case.tables(), folder)), [case.end], case.fault_times)[0]


def recorded(
    simulation: Simulation, times: list[float], switched: tuple[float, ...]
) -> tuple[Trace, Values]:
    """Advance to each of `times`, with every row kept. Also gives how long each advance took."""
    parts: list[Values] = []
    now = clock()
    marks = [now()]
    with simulation.record(lambda rows: parts.append(rows.copy())):
        for time in times:
            simulation.advance_to(time)
            marks.append(now())
    seconds = now() - marks[0]
    rows = np.concatenate(parts)
    signals = {each.name: rows[:, 1 + at] for at, each in enumerate(simulation.outputs)}
    steps = simulation.summary()["steps"]
    return Trace(seconds, steps, rows[:, 0], signals, switched), np.diff(marks)
