"""Inputs whose steady values move when a port's answer restarts the grid."""

import math
from collections.abc import Iterable

from gridoxide import Signal
from gridoxide_federate.inputs.signal_names import is_of_a_boundary
from gridoxide_federate.shared.context import Context

_SAME_START = 1e-6  # a power flow that is solved again moves values by less


class Starts:
    def __init__(self, context: Context, signals: Iterable[Signal]):
        self._context, get = context, context.simulation.get
        self._first = {signal.name: get(signal.name) for signal in signals if not signal.boolean}
        self._moved: set[str] = set()
        self._unheard = set(self._first)
        self._sent_as_first: set[str] = set()
        self._sources: dict[str, float] = {}

    def note_value(self, name: str, value: float) -> None:
        if name in self._unheard:
            self._unheard.remove(name)
            if is_of_a_boundary(name):
                self._sources[name] = value
            if self._is_first(name, value):
                self._sent_as_first.add(name)
                self._warn()

    def note_restart(self) -> None:
        """Before any partner's value is applied again."""
        get = self._context.simulation.get
        self._moved = {name for name in self._first if not self._is_first(name, get(name))}
        self._warn()

    def take_sources(self) -> dict[str, float]:
        """Boundaries' first values since the last call. One that changes nothing now may differ
        from the source that a new start chooses."""
        sources, self._sources = self._sources, {}
        return sources

    def _is_first(self, name: str, value: float) -> bool:
        return math.isclose(value, self._first[name], rel_tol=_SAME_START, abs_tol=_SAME_START)

    def _warn(self) -> None:
        for name in sorted(self._moved & self._sent_as_first):
            self._sent_as_first.remove(name)
            cure = "Send dvref or dpref in place of vref or pref, or put"
            self._context.warn(
                f"{name} was sent at its starting value, {self._first[name]:.9g}, but the ports' "
                "answers have moved the start. So its partner's values can act as a step. "
                f"{'Put' if is_of_a_boundary(name) else cure} the ports' powers in the study."
            )
