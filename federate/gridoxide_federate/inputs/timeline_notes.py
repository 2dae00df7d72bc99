"""Tells a report's timeline of the values that have changed the grid's inputs."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from gridoxide import Signal
from gridoxide_federate.inputs.feeds import Arrival
from gridoxide_federate.inputs.signal_names import canonical_name

if TYPE_CHECKING:
    from gridoxide.cli.report import PartnerCommands


class TimelineNotes:
    def __init__(self, timeline: "PartnerCommands", signals: Collection[Signal]):
        self._timeline = timeline
        # A value may have arrived under another name than the one that it is set by.
        self._canonical = {signal.name: canonical_name(signal.name) for signal in signals}
        self._switches = {self._canonical[signal.name] for signal in signals if signal.boolean}

    def note(self, time: float, arrived: Iterable[Arrival], changed: Mapping[str, float]) -> None:
        keys: dict[str, dict[str, None]] = {}
        for feed, signal, _ in arrived if changed else ():
            keys.setdefault(self._canonical[signal.name], {})[feed.key] = None
        for name, value in changed.items():
            canonical = self._canonical.get(name, name)
            shown = bool(value) if canonical in self._switches else value
            event = {"type": "set", "target": name, "value": shown}
            self._timeline.note(time, " with ".join(keys[canonical]), event)
