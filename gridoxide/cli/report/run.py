"""The report of one run, alone or in a federation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gridoxide.cli.report import curves
from gridoxide.cli.report.commands import PartnerCommands
from gridoxide.cli.report.document import Room, RunSection, check_report_path, room_for, write_page
from gridoxide.cli.report.network import bus_labels, network_data
from gridoxide.cli.report.packing import pack_json
from gridoxide.cli.report.parting import parting
from gridoxide.cli.report.recording import Recording
from gridoxide.network.grid import Reals
from gridoxide.simulation import Simulation
from gridoxide.simulation.results.overview import Overview
from gridoxide.simulation.results.timeline import Happening, timeline
from gridoxide.simulation.verdict.words import describe, doubts

_FIRST_SWINGS = 1.5  # s
_MARGIN = 0.25  # s around the focus, or that share of a longer one
_PLURALS = {
    "event": "events",
    "relay": "relay actions",
    "block": "blocks' actions",
    "partner": "partners' commands",
}


class RunReport:
    """Record to `target()`, tell `commands` what partners do, and then `write`."""

    def __init__(self, path: Path, simulation: Simulation):
        check_report_path(path)
        self._path, self._simulation = path, simulation
        self._recording = Recording(simulation)
        self.commands = PartnerCommands(simulation.exchange)

    def target(self) -> Overview:
        """For `Simulation.record`. Any earlier rows are forgotten."""
        self._recording = Recording(self._simulation)
        return self._recording.overview

    def write(self, summary: Mapping[str, Any], stop: BaseException | None) -> None:
        """`stop` is what ended the run early, if anything did."""
        system, section = self._simulation._system, self.section(summary, stop, room_for(1))
        write_page(self._path, system.study, system.grid, [section])

    def section(
        self, summary: Mapping[str, Any], stop: BaseException | None, room: Room, name: str = ""
    ) -> RunSection:
        stability, system, notes = summary["stability"], self._simulation._system, list[str]()
        happenings = self._happenings(room.lines, notes)
        stopped = str(stop) or "Interrupted." if stop else ""
        outcomes = [Happening(summary["t"], "outcome", "the run stops")] if stop else []
        explanation = None
        if stability["status"] == "blackout":
            outcomes.append(Happening(stability["lost_at"], "outcome", "no source is left"))
        elif stability["status"] == "unstable" and not stability["ahead"]:
            text = "synchronism with a partner is lost"
            outcomes.append(Happening(stability["lost_at"], "outcome", text))
        elif stability["status"] == "unstable":
            text = f"synchronism is lost: {stability['ahead']} runs ahead of {stability['behind']}"
            outcomes.append(Happening(stability["lost_at"], "outcome", text))
            explanation = parting(system, self._recording, stability, happenings)
        data, points = self._drawings(stability, happenings, room.bytes, notes)
        return RunSection(
            name=name,
            summary=summary,
            verdict=describe(stability),
            has_doubts=stability["status"] == "stable" and any(doubts(stability)),
            stopped=stopped,
            parting=explanation,
            happenings=sorted(happenings + outcomes, key=lambda each: each.time),
            warnings=summary["warnings"],
            notes=notes,
            data=data,
            points=points,
        )

    def _happenings(self, most: int, notes: list[str]) -> list[Happening]:
        """In order of time, with at most `most` of each kind."""
        kinds = defaultdict(list)
        for each in timeline(self._simulation) + self.commands.happenings():
            kinds[each.kind].append(each)
        for kind, own in kinds.items():
            total = len(own) + (self.commands.left_out if kind == "partner" else 0)
            if total > (listed := min(len(own), most)):
                notes.append(f"The timeline lists {listed:,} of the {total:,} {_PLURALS[kind]}.")
        return sorted((e for own in kinds.values() for e in own[:most]), key=lambda e: e.time)

    def _drawings(
        self,
        stability: Mapping[str, Any],
        happenings: Sequence[Happening],
        room: int,
        notes: list[str],
    ) -> tuple[str, str]:
        """The packed data of the curves and the map, and the curves' points."""
        recording, grid = self._recording, self._simulation._system.grid
        t, panels = curves.panels_of(recording, stability)
        lost_at = stability["lost_at"]
        focus = _focus(t, lost_at, happenings)
        fitted = curves.fit(t, panels, room, focus)
        notes += _losses(fitted, recording)
        voltage = next(panel for panel in fitted.panels if panel.role == "voltage")
        network = network_data(grid, voltage.order[: voltage.kept], recording.switchings)
        labels = bus_labels(grid)
        used = (bus for panel in fitted.data["panels"] for own in panel["buses"] for bus in own)
        most_disturbed = abs(voltage.values - voltage.values[0]).sum(axis=1).argmax()
        data = fitted.data | {
            "network": network,
            "labels": {bus: labels.get(bus, "") for bus in used},
            # The page opens on a loss of synchronism, since the turns after it flatten the rest.
            "span": None if lost_at is None else focus,
            "time": t[most_disturbed] if lost_at is None else lost_at,
        }
        return pack_json(data), fitted.points


def _focus(t: Reals, lost_at: float | None, happenings: Sequence[Happening]) -> tuple[float, float]:
    """The span of time around the first action, and on to a loss of synchronism."""
    first = happenings[0].time if happenings else t[0]
    last = first + _FIRST_SWINGS if lost_at is None else lost_at
    first = first if first <= last else t[0]
    margin = _MARGIN * max(1.0, last - first)
    return max(t[0], first - margin), min(max(t[-1], t[0] + _MARGIN), last + margin)


def _losses(fitted: curves.Fitted, rows: Recording) -> list[str]:
    """What the page has no room for, in words."""
    notes, t = [], fitted.data["t"]
    if len(t) < rows.row_count:
        widest = np.max(np.subtract(t[2:], t[:-2]))
        notes.append(
            f"The run's {rows.row_count:,} rows are thinned to {len(t):,}. In each span of up to "
            f"{widest:.2g} s, every curve keeps its least and greatest value, drawn at the span's "
            "two ends. No extreme is lost, but a value may show that much early or late, in the "
            "map and tables too."
        )
    if crowded := [panel for panel in fitted.panels if panel.kept < len(panel.names)]:
        counts = "; ".join(
            f"{each.title}, {each.kept:,} of {len(each.names):,}" for each in crowded
        )
        notes.append(
            f"There is room only for the curves that move most: {counts}. The others are in the "
            "bands, with their extremes, but cannot be searched for."
        )
    notes += [
        f"The map has only the {panel.kept:,} buses whose voltage moves most."
        for panel in crowded
        if panel.role == "voltage"
    ]
    if rows.switchings_until is not None:
        notes.append(f"The map shows no switching after {rows.switchings_until:g} s.")
    return notes
