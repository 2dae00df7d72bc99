"""What partners have told the grid to do, in bounded memory, for the timeline."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gridoxide.simulation.results.timeline import Happening, describe_action
from gridoxide.study import load_action

MOST_KEPT = 1000  # of each: switchings, analogue values, and commands with no effect
_MOST_STEPS = 25  # listed one by one, for each input and sender


@dataclass
class _Entry:
    """A command; and for an analogue value, those that follow it too closely to be listed."""

    time: float
    text: str
    until: float
    last: float = 0.0
    more: int = 0

    def happening(self) -> Happening:
        rest = f", and {self.more:,} more until {self.until:.9g} s (the last: {self.last:g})"
        return Happening(self.time, "partner", self.text + (rest if self.more else ""))


class PartnerCommands:
    def __init__(self, exchange: float):
        self._close = 1.5 * exchange  # s: a value at each exchange is a signal, and no step
        # Apart, so that a flood of one sort cannot push out another.
        self._switchings: list[_Entry] = []
        self._values: list[_Entry] = []
        self._idle: list[_Entry] = []
        self._latest: dict[tuple[str, str], _Entry] = {}
        self._steps: Counter[tuple[str, str]] = Counter()
        self.left_out = 0

    def note(
        self, time: float, sender: str, event: Mapping[str, Any], changed: bool = True
    ) -> None:
        """A command that the simulation has taken, with the keys of an [[event]]."""
        if event["type"] == "set" and not isinstance(event["value"], bool):
            if changed:
                self._note_value(time, sender, event)
        elif changed:
            self._add(self._switchings, time, _words(sender, event))
        else:
            self._add(self._idle, time, f"{_words(sender, event)}, which changes nothing")

    def note_refusal(self, time: float, sender: str, reason: str) -> None:
        self._add(self._idle, time, f"{sender}: a command is refused: {reason}")

    def happenings(self) -> list[Happening]:
        """Those that matter least come last, for a page with too little room."""
        return [entry.happening() for entry in self._switchings + self._values + self._idle]

    def _note_value(self, time: float, sender: str, event: Mapping[str, Any]) -> None:
        key = sender, event["target"]
        entry = self._latest.get(key)
        if entry and (time - entry.until < self._close or self._steps[key] == _MOST_STEPS):
            entry.until, entry.last, entry.more = time, float(event["value"]), entry.more + 1
        elif len(self._values) == MOST_KEPT:
            self.left_out += 1
        else:
            self._add(self._values, time, _words(sender, event))
            self._latest[key] = self._values[-1]
            self._steps[key] += 1

    def _add(self, entries: list[_Entry], time: float, text: str) -> None:
        if len(entries) < MOST_KEPT:
            entries.append(_Entry(time, text, until=time))
        else:
            self.left_out += 1


def _words(sender: str, event: Mapping[str, Any]) -> str:
    return f"{sender}: {describe_action(load_action(event).model_dump())}"
