"""A whole run in one call, with its rows in memory."""

import numpy as np

from gridoxide.errors import InputError, SimulationError
from gridoxide.language.trace import Values
from gridoxide.simulation.results.result import Result
from gridoxide.simulation.simulation import Simulation
from gridoxide.study import StudySource

MOST_VALUES_IN_MEMORY = 500_000_000


def run(study: StudySource) -> Result:
    """Run to the study's end. A `SimulationError` carries the rows so far as its `result`."""
    from gridoxide.simulation.plots.motion import MotionPanels
    from gridoxide.simulation.plots.sketch import sketch_run

    simulation = Simulation(study, stops_at_end=True)
    units = {signal.name: signal.unit for signal in simulation.outputs}
    values = simulation._system.study.solver.rows * (1 + len(units))
    if values > MOST_VALUES_IN_MEMORY:
        raise InputError(
            f"{simulation._system.study.origin}: the result would take "
            f"{8e-9 * values:.0f} GB of memory.\nList fewer "
            "[interface] outputs, or stream to a file with `gridoxide run` or Simulation.record."
        )
    parts: list[Values] = []
    motion = MotionPanels(simulation)

    def result() -> Result:
        summary, rows = simulation.summary(), np.concatenate(parts)
        sketch = sketch_run(simulation, motion, summary)
        return Result(list(units), rows, summary, units=units, source=sketch.source, sketch=sketch)

    try:
        with simulation.record(lambda rows: parts.append(rows.copy()), motion.overview):
            simulation.advance_to(simulation.end)
    except SimulationError as error:
        error.result = result()
        raise
    return result()
