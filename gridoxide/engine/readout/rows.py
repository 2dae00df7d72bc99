"""Writes the rows that a host records."""

from gridoxide.engine.following import ROW, tell
from gridoxide.engine.readout.runs import write_outputs
from gridoxide.engine.state import Engine
from gridoxide.engine.watch.overview import write_overview
from gridoxide.native import compiled


@compiled
def record_row(engine: Engine, time: float) -> None:
    journal, own = engine.journal, 1 + len(engine.outputs.kind)
    if journal.row_count < journal.row_capacity:
        first = journal.row_count * (own + journal.overview_columns)
        journal.rows[first] = time
        write_outputs(engine, engine.outputs, journal.rows, first + 1)
        if journal.overview_columns:
            write_overview(engine, journal.rows, first + own, journal.overview_columns)
        tell(engine, ROW, journal.row_count)
        journal.row_count += 1
