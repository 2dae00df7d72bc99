"""The report of a sweep: its ranking, and the worst contingencies run again for their curves."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gridoxide.analysis.screening import Sweep
from gridoxide.analysis.screening.notes import ON_ANSWER
from gridoxide.analysis.screening.runner import base_study
from gridoxide.cli.report.document import Room, RunSection, room_for, write_page
from gridoxide.cli.report.network import bus_labels
from gridoxide.cli.report.packing import pack_json
from gridoxide.cli.report.run import RunReport
from gridoxide.errors import GridoxideError, SimulationError, unwarned
from gridoxide.simulation import Simulation
from gridoxide.study import Study

MOST_RUN_AGAIN = 5


def write_sweep_report(
    path: Path,
    study: Study,
    sweep: Sweep,
    summary: Mapping[str, Any],
    show: Callable[[str, float, float], None],
) -> None:
    """`show` is told the progress. After Ctrl-C, the page is written with what there is."""
    rows, runs, notes = summary["contingencies"], list[RunSection](), list[str]()
    ranking = pack_json({"rows": rows, "labels": bus_labels(sweep.grid)})
    bracketed = (row for row in rows if row["unstable_clearing"] is not None)
    tightest = min(bracketed, key=lambda row: row["unstable_clearing"], default=None)
    if tightest:  # the page leads with its critical time
        notes += [note for note in tightest["notes"] if note.startswith(ON_ANSWER)]
    chosen = [(row["name"], None) for row in rows[:MOST_RUN_AGAIN]]
    # The shortest fault found unstable shows what sets the critical clearing time.
    chosen += [(tightest["name"], tightest["unstable_clearing"])] if tightest else []
    # The default outputs would take most of the room, and add little to the page's own panels.
    interface = study.interface.model_copy(update={"outputs": study.interface.outputs or []})
    shared = {"interface": interface, "solver": base_study(study).solver}  # a row for each step
    try:
        for name, duration in chosen if summary["status"] == "completed" else ():
            show(f"Running {name} again for the report", len(runs), len(chosen))
            events = sweep.events_of(name, duration)
            again = study.model_copy(update={"events": events, **shared})
            title = name if duration is None else f"{name}, lasting {duration:.6g} s"
            with unwarned(shows_progress=False):  # the sweep has given those warnings
                runs.append(_run(path, again, title, room_for(len(chosen), len(ranking))))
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
        write_page(path, study, sweep.grid, runs, {**summary, **found, "tightest": tightest})


def _run(path: Path, study: Study, title: str, room: Room) -> RunSection:
    simulation = Simulation(study)
    report, stop = RunReport(path, simulation), None
    try:
        with simulation.record(report.target()):
            simulation.advance_to(simulation.end)
    except SimulationError as error:
        stop = error
    return report.section(simulation.summary(), stop, room, title)
