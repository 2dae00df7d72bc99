"""What a plot shows, as plain data that outlives the simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridoxide.language.trace import Values
from gridoxide.network.grid import Flags
from gridoxide.simulation.plots.motion import MotionPanels
from gridoxide.simulation.plots.panel import Panel
from gridoxide.simulation.plots.recorded_motion import RecordedMotion
from gridoxide.simulation.results.timeline import Happening, timeline
from gridoxide.simulation.results.units import NAMED_BY_USERS
from gridoxide.simulation.simulation import Simulation
from gridoxide.simulation.verdict import describe

# A block's or a host's exchanges leave two rows too. So among more instants than this, an event
# is a jump of this many times one next to it, and of this share of its curve's range.
_MOST_EVENTS, _SUDDEN, _LARGE, _NOISE = 30, 10.0, 0.05, 1e-6


@dataclass(frozen=True)
class Sketch:
    source: str  # the name of the study's or the result's file, if there is one
    headline: str
    happenings: Sequence[Happening]
    labels: Mapping[str, str]  # by element: the name of its bus in the network file
    panels: Sequence[Panel]

    def with_outputs(self, outputs: Sequence[Panel]) -> "Sketch":
        """The machines lead, and bus angles, which say least, come last."""
        panels = sorted([*self.panels, *outputs], key=lambda each: each.names[0].endswith(".va"))
        return replace(self, panels=panels)


def sketch_run(simulation: Simulation, motion: MotionPanels, summary: Mapping[str, Any]) -> Sketch:
    system, stability = simulation._system, summary["stability"]
    headline = describe(stability)[0]
    if stability["islands"] > 1:
        headline += f" The grid is in {stability['islands']} islands."
    if summary["status"] != "completed":
        headline += f"\nIt stopped at t = {summary['t']:.6g} s: {summary['status']}."
    happenings = timeline(simulation)
    if stability["status"] == "unstable":
        happenings.append(Happening(stability["lost_at"], "verdict", "synchronism is lost"))
    happenings.sort(key=lambda each: each.time)
    source = system.study.path.name if system.study.path else ""
    buses, units = system.grid.buses, system.grid.units
    by_number = dict(zip(buses.number.tolist(), buses.label, strict=True))
    labels = dict(zip(buses.name, buses.label, strict=True))
    labels |= {
        name: by_number[bus]
        for name, bus in zip(units.name, units.bus_number.tolist(), strict=True)
    }
    parted = [stability[key] for key in ("ahead", "behind") if stability[key]]
    return Sketch(source, headline, happenings, labels, motion.panels(parted))


def sketch_file(name: str, units: Mapping[str, str | None], rows: Values) -> Sketch:
    """A file has two rows at an event, and does not say what it was."""
    before, headline = np.flatnonzero(np.diff(rows[:, 0]) == 0), ""
    times = np.unique(rows[before, 0]).tolist()
    if (count := len(times)) > _MOST_EVENTS:
        times = np.unique(rows[before[_stands_out(list(units), rows, before)], 0]).tolist()
        headline = f"Inputs change at {count:,} instants. Only jumps that stand out are marked."
    happenings = [Happening(time, "event", "an event or a changed input") for time in times]
    return Sketch(name, headline, happenings, {}, RecordedMotion(units, rows).panels())


def _stands_out(names: Sequence[str], rows: Values, before: NDArray[np.intp]) -> Flags:
    """For the jump after each row in `before`, whether it is more than an exchange's."""
    found = np.zeros(len(before), np.bool_)
    for column, name in enumerate(names, start=1):
        if not name.startswith(NAMED_BY_USERS):
            jumps = np.abs(rows[before + 1, column] - rows[before, column])
            beside = np.pad(jumps, 1, mode="reflect")
            is_sudden = jumps > _SUDDEN * np.minimum(beside[:-2], beside[2:])
            found |= is_sudden & (jumps > max(_LARGE * np.ptp(rows[:, column]), _NOISE))
    return found
