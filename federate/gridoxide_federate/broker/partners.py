"""What HELICS's queries tell about the other federates.

A partner is upstream if the grid waits for it, directly or through others. It is in the loop if
it also waits for the grid. In a chain, partners wait for one another, and not only for the grid.
"""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from gridoxide_federate.broker.helics_federate import GRID_TAG, HelicsFederate
from gridoxide_federate.timing.timetable import nanoseconds

_GONE = ("disconnected", "error")
_BROKER = ""  # in place of a federate's name
_RESTRICTIVE = "restrictive_time_policy"
_SHORTEST_PERIOD = 1e-6  # s; a shorter one only sets how finely time is counted
_POLL = 0.01  # s


class Partners:
    """Who waits for whom, and how each keeps time."""

    def __init__(self, helics: HelicsFederate):
        self._helics = helics
        self.names: dict[int, str] = {}
        self._awaited: dict[str, list[str]] = {}
        self._upstream: list[str] | None = None  # the farthest first
        self.with_plain_endpoints: list[str] = []
        # Of a split grid. They wait for this one outside HELICS, and may answer no query meanwhile.
        self.other_parts: list[str] = []
        self.broker_keeps_time = self.loop_has_grid = self.loop_has_restrictive = False
        self.loop_ends_restrictive = False  # the last partner of a chain is restrictive
        self.loop: list[str] = []  # the upstream partners that also wait for the grid
        self._only_feeding: set[str] = set()  # they feed the grid, but hear it only through others
        self._settings: dict[str, dict[str, Any]] = {}
        self._woken_outside: set[str] = set()  # in a chain outside the loop, with no own steps

    def keeps_own_steps(self, name: str) -> bool:
        """True if a publication cannot wake it between its steps."""
        return _keeps_own_steps(self._settings.get(name, {}))

    @property
    def loop_has_chain(self) -> bool:
        return any(map(self._awaited_in_loop, self.loop))

    def mistimed(self) -> list[str]:
        """The partners that are woken through two others. HELICS may grant them time too soon."""
        if self.broker_keeps_time:
            return []
        woken = {name for name in self.loop if not self.keeps_own_steps(name)} | self._woken_outside
        return list(dict.fromkeys(last for last, e in self._chains() if {last, e} <= woken))

    def _chains(self) -> Iterator[tuple[str, str]]:
        """Pairs: an upstream partner that hears a federate only through two others, and the
        nearer of those two."""
        awaited, upstream = self._awaited, self._upstream or []
        for last in upstream:
            direct = {last, *awaited[last], _BROKER}
            for nearer in set(awaited[last]).intersection(upstream) - {last}:
                farther = set(awaited[nearer]).intersection(upstream) - {last, nearer}
                if any(set(awaited[each]) - direct - {each} for each in farther):
                    yield last, nearer

    def _awaited_in_loop(self, name: str) -> set[str]:
        return set(self._awaited.get(name, ())).intersection(self.loop) - {name}

    def any_steps_at(self, instant: int) -> bool:
        """Whether the period of one in the loop has a step at this nanosecond."""
        steps = ((e.get("offset", 0), e.get("period", 0)) for e in self._settings.values())
        return any(
            period >= _SHORTEST_PERIOD
            and (instant - nanoseconds(offset)) % nanoseconds(period) == 0
            for offset, period in steps
        )

    def all_ready(self, patience: float) -> bool:
        """Waits for every partner to have registered its publications. False if one has not."""
        deadline = time.monotonic() + patience
        while not self._are_ready():
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL)
        return True

    def survey(self) -> None:
        """Learns who waits for whom. Call it before initialising mode, when nobody can have left.

        Each federate is asked alone: the broker's own maps overflow a tcp broker's buffer.
        """
        listed = self._state().get("federates", [])
        self.names = {each["attributes"]["id"]: each["attributes"]["name"] for each in listed}
        self._awaited = awaited = {name: self._awaited_by(name) for name in self.names.values()}
        # A federate waits for a broker only under --globaltime, or if it has a plain endpoint.
        awaited[_BROKER] = [name for name, others in awaited.items() if _BROKER in others]
        self.broker_keeps_time = self._helics.name in awaited[_BROKER]
        self.with_plain_endpoints = [] if self.broker_keeps_time else awaited[_BROKER]

    def find_loop(self) -> None:
        """Finds the loop. Call it in initialising mode, when links through aliases exist too."""
        own, awaited = self._helics.name, self._awaited
        if own not in awaited:
            return
        awaited[own] = self._awaited_by(own)
        awaiting = {own: [*self.listeners(), *self.other_parts]}
        for name, others in awaited.items():
            for other in others:
                awaiting.setdefault(other, []).append(name)
        self._upstream = [each for each in _reached(own, awaited)[:0:-1] if each != _BROKER]
        downstream = set(_reached(own, awaiting))
        self.loop = [name for name in self._upstream if name in downstream]
        self._only_feeding = set(awaited[own]) - set(awaiting[own])
        # Another grid's settings are not read: they change at each request, and suit this grid.
        self._settings = {name: {} for name in self.loop if not self._is_grid(name)}
        self.loop_has_grid = len(self._settings) < len(self.loop)
        self.read_settings()
        # These are asked only now, since they may run ahead and leave.
        self._woken_outside = {
            name
            for name in {each for chain in self._chains() for each in chain}.difference(self.loop)
            if name not in self.other_parts
            and not _keeps_own_steps(self._helics.query(name, "timeconfig") or {})
        }

    def read_settings(self) -> None:
        for name, known in self._settings.items():
            self._settings[name] = self._helics.query(name, "timeconfig") or known
        restrictive = {name for name, each in self._settings.items() if each.get(_RESTRICTIVE)}
        self.loop_has_restrictive = bool(restrictive) and not self.broker_keeps_time
        self.loop_ends_restrictive = not restrictive.isdisjoint(self._only_feeding)

    def flush(self) -> None:
        """Returns once each partner in a loop with the grid has heard what was sent, and so every
        forecast that it made before has arrived. HELICS forgets those at the next request."""
        for name in self.loop:
            if name not in self.other_parts:
                self._helics.query(name, "global_flush", ordered=True)

    def time_of(self, name: str) -> int:
        """The nanosecond that this partner was last granted; 0 if it does not say."""
        return nanoseconds((self._helics.query(name, "current_time") or {}).get("granted_time", 0))

    def counts(self) -> dict[str, Any]:
        return dict((self._helics.query("root", "summary") or {}).get("summary", {}))

    def joined(self) -> list[str]:
        return list(self._states())

    def present(self) -> list[str]:
        """The partners that have not disconnected. One that was killed is among them."""
        states, own = self._states(), self._helics.name
        return [name for name, state in states.items() if state not in _GONE and name != own]

    def departed(self, among: set[str]) -> list[str]:
        return sorted(among & {name for name, state in self._states().items() if state in _GONE})

    def failed(self) -> list[str]:
        """The partners with a local error: only upstream ones, once those are known."""
        failed = [name for name, state in self._states().items() if state == "error"]
        counted = failed if self._upstream is None else self._upstream
        return [name for name in failed if name in counted and name != self._helics.name]

    def listeners(self) -> set[str]:
        """The partners that wait for the grid, and have not left. This query is local."""
        numbers = self._helics.query(self._helics.name, "dependents") or []
        return {self.names.get(int(number), _BROKER) for number in numbers}

    def owners_of(self, endpoints: set[str]) -> set[str]:
        """The federates that have these endpoints. Ask at the start: one that has left has none."""
        details = self._helics.query("root", "endpoint_details") if endpoints else None
        listed = (details or {}).get("endpoints", [])
        numbers = {each.get("parent") for each in listed if each.get("name") in endpoints}
        return {name for number, name in self.names.items() if number in numbers}

    def _state(self) -> dict[str, Any]:
        return self._helics.query("root", "current_state") or {}

    def _states(self) -> dict[str, str]:
        listed = self._state().get("federates", [])
        return {each["attributes"]["name"]: each["state"] for each in listed}

    def _awaited_by(self, name: str) -> list[str]:
        numbers = self._helics.query(name, "dependencies")
        if numbers is None:  # HELICS's own federates, for filters and translators, do not say
            return list(self.names.values())
        return [self.names.get(int(number), _BROKER) for number in numbers]

    def _are_ready(self) -> bool:
        counts = self.counts()
        if not counts or counts["countable_federates"] < counts["allowed_federates"][0]:
            return False
        state = self._state()
        cores = state.get("cores", [])
        busy = {each["attributes"]["id"] for each in cores if each["state"] == "connected"}
        # A grid, such as this one, is itself waiting here.
        joined = (each["attributes"] for each in state.get("federates", []))
        return all(self._is_grid(each["name"]) for each in joined if each["parent"] in busy)

    def _is_grid(self, name: str) -> bool:
        return name in self.other_parts or bool(self._helics.query(name, f"tag/{GRID_TAG}"))


def _keeps_own_steps(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("period") or settings.get("uninterruptible"))


def _reached(start: str, links: Mapping[str, list[str]]) -> list[str]:
    """`start`, and all that its links lead to, the nearest first."""
    reached, seen = [start], {start}
    for name in reached:
        reached += [each for each in dict.fromkeys(links.get(name, [])) if each not in seen]
        seen.update(links.get(name, []))
    return reached
