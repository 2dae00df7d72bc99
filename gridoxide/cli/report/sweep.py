"""The report of a sweep: its ranking, and the worst contingencies run again for their curves."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridoxide.analysis.screening import Sweep
from gridoxide.cli.report.document import Room, RunSection, room_for, write_page
from gridoxide.cli.report.network import bus_labels
from gridoxide.cli.report.packing import pack_json
from gridoxide.cli.report.run import RunReport
from gridoxide.errors import GridoxideError, SimulationError
from gridoxide.simulation import Simulation
from gridoxide.study import Study
from gridoxide.study.screen import Contingency

MOST_RUN_AGAIN = 5


def write_sweep_report(
    path: Path,
    study: Study,
    sweep: Sweep,
    summary: Mapping[str, Any],
    show: Callable[[str, float, float], None],
) -> None:
    """`show` is told the progress. After Ctrl-C, the page is written with what there is."""
    rows, by_name = summary["contingencies"], {each.name: each for each in sweep.contingencies}
    ranking = pack_json({"rows": rows, "labels": bus_labels(sweep.grid)})
    worst = rows[:MOST_RUN_AGAIN] if summary["status"] == "completed" else []
    room, runs, notes = room_for(MOST_RUN_AGAIN, len(ranking)), list[RunSection](), []
    try:
        for row in worst:
            show(f"Running {row['name']} again for the report", len(runs), len(worst))
            with _silence():
                runs.append(_run_again(path, study, by_name[row["name"]], room))
    except GridoxideError as error:  # such as a wrong name in [interface], which a sweep ignores
        notes.append(f"The worst contingencies cannot be run again for their curves: {error}")
        logging.getLogger("gridoxide").warning("%s", notes[-1])
    except KeyboardInterrupt:
        notes.append("The command was interrupted while it ran the worst contingencies again.")
        raise
    finally:
        statuses = Counter(row["status"] for row in rows)
        failures = Counter(c["name"] for r in rows for c in r["criteria"] if c["passed"] is False)
        found = {"ranking": ranking, "notes": notes, "statuses": statuses, "failures": failures}
        write_page(path, study, sweep.grid, runs, {**summary, **found})


def _run_again(path: Path, study: Study, contingency: Contingency, room: Room) -> RunSection:
    simulation = Simulation(study.model_copy(update={"events": contingency.events}))
    report, stop = RunReport(path, simulation), None
    try:
        with simulation.record(report.target()):
            simulation.advance_to(simulation.end)
    except SimulationError as error:
        stop = error
    return report.section(simulation.summary(), stop, room, contingency.name)


@contextmanager
def _silence() -> Iterator[None]:
    """The sweep has given these warnings already."""
    log = logging.getLogger("gridoxide")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
