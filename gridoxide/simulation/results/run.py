"""A whole run in one call, with its rows in memory."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gridoxide.errors import InputError, SimulationError, suggestion
from gridoxide.language.trace import Values
from gridoxide.simulation.simulation import Simulation
from gridoxide.study import StudySource

MOST_VALUES_IN_MEMORY = 500_000_000


class Result:
    """A row for every step, and two (before, after) at an event."""

    def __init__(self, names: Sequence[str], rows: Values, summary: dict[str, Any]):
        self.t: Values = rows[:, 0]
        self.names = tuple(names)
        self.summary = summary
        self._columns = dict(zip(names, rows.T[1:], strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, name: str) -> Values:
        if name == "t":
            return self.t
        if name not in self._columns:
            raise InputError(
                f"'{name}' was not recorded.{suggestion(str(name), self.names)} "
                "List it under [interface] outputs."
            )
        column: Values = self._columns[name]
        return column


def run(study: StudySource) -> Result:
    """Run to the study's end. A `SimulationError` carries the rows so far as its `result`."""
    simulation = Simulation(study, stops_at_end=True)
    names = [signal.name for signal in simulation.outputs]
    values = simulation._system.study.solver.rows * (1 + len(names))
    if values > MOST_VALUES_IN_MEMORY:
        raise InputError(
            f"{simulation._system.study.origin}: the result would take "
            f"{8e-9 * values:.0f} GB of memory.\nList fewer "
            "[interface] outputs, or stream to a file with `gridoxide run` or Simulation.record."
        )
    parts: list[Values] = []
    try:
        with simulation.record(lambda rows: parts.append(rows.copy())):
            simulation.advance_to(simulation.end)
    except SimulationError as error:
        error.result = Result(names, np.concatenate(parts), simulation.summary())
        raise
    return Result(names, np.concatenate(parts), simulation.summary())
