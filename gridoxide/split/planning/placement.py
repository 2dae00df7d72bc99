"""Finds the part of whatever a study names, and refuses what would span parts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from gridoxide.devices.signals import Direction
from gridoxide.errors import InputError, listing, refuse
from gridoxide.split.planning.ownership import Ownership
from gridoxide.system.system import System

_PARTS_OWN = "system.freq", "system.rocof"


class _Actor(NamedTuple):
    """A relay, controller or block. It lives where it acts."""

    element: str
    place: str  # for messages
    acts_on: list[str]
    reads: list[str]
    table: str = ""  # the element that stands for all the relays of its table


class Placement:
    """It also adds the buses that those actors read to their parts' far buses."""

    def __init__(self, system: System, ownership: Ownership, warn: Callable[[str], None]):
        self._system, self._ownership, self.names, self._warn = (
            system,
            ownership,
            ownership.names,
            warn,
        )
        # The elements that several parts have, each its own.
        self.common: dict[str, set[int]] = defaultdict(set, system=set(range(len(self.names))))
        self._homes = ownership.of_element
        self._settle(actors := list(self._actors()))
        problems, partial = [], []
        for actor in actors:
            try:
                self._check(actor)
            except InputError as error:
                problems.append(f"{system.study.origin}: {actor.place}: {error}")
            partial += [actor.place] * any(name in _PARTS_OWN for name in actor.reads)
        refuse(problems)
        if partial:
            warn(
                "These read system.freq or system.rocof, which is now that of their own part's "
                f"machines alone: {listing(partial)}."
            )

    def of_name(self, name: str) -> set[int]:
        """The parts that have an element, or a signal."""
        element = name.partition(".")[0]
        if element in self.common:
            return self.common[element]
        if element not in self._homes:
            what = "area lies in" if element.startswith("area_") else "is tied to"
            raise InputError(
                f"{element}: that {what} several parts, so none has it. Split by area, or name "
                "its buses and units."
            )
        return {self._homes[element]}

    def of_pattern(self, pattern: str, direction: Direction) -> set[int]:
        names = [each.signal.name for each in self._system.signals.select(pattern, direction)]
        if "*" in pattern and (lost := [name for name in names if not self._is_known(name)]):
            self._warn(f"No part has {listing(lost)}, since their areas lie in several parts.")
            names = [name for name in names if self._is_known(name)]
        return set().union(*map(self.of_name, names))

    def only(self, parts: Iterable[int]) -> int:
        if len(found := sorted(set(parts))) != 1:
            names = listing([self.names[part] for part in found])
            raise InputError(f"it spans the parts {names}. Write a table for each part.")
        return found[0]

    def _is_known(self, name: str) -> bool:
        element = name.partition(".")[0]
        return element in self._homes or element in self.common

    def _actors(self) -> Iterator[_Actor]:
        study = self._system.study
        for controller in study.controllers:
            acts_on, reads = _signals(controller.outputs), _signals(controller.inputs)
            place = f"[[controller]] '{controller.name}'"
            yield _Actor(f"controller_{controller.name}", place, acts_on, reads)
        for block in study.blocks:
            starts = (name for name in _signals(block.parameters) if self._is_known(name))
            reads = [*_signals(block.inputs), *starts]
            yield _Actor(f"block_{block.name}", block.place, _signals(block.outputs), reads)
        for relay in self._system.script.relays.relays:
            table = f"relay_{relay.of_table}" if relay.of_table else ""
            element = f"relay_{relay.name}" if table else relay.name.partition(".")[0]
            acts_on = [relay.action.target] if relay.action.target else []
            yield _Actor(element, relay.place, acts_on, relay.watched, table)

    def _settle(self, actors: list[_Actor]) -> None:
        """One may act on another, so go round until no more find a home."""
        homeless = [actor for actor in actors if actor.element not in self._homes]
        while homeless:
            for actor in homeless:
                named = (name.partition(".")[0] for name in actor.acts_on or actor.reads)
                if known := [self._homes[each] for each in named if each in self._homes]:
                    self._homes[actor.element] = known[0]
            if len(rest := [a for a in homeless if a.element not in self._homes]) == len(homeless):
                break
            homeless = rest
        for actor in actors:
            home = self._homes.setdefault(actor.element, 0)
            if actor.table not in ("", actor.element):
                self.common[actor.table].add(home)
        for table in [name for name, parts in self.common.items() if len(parts) == 1]:
            self._homes[table] = self.common.pop(table).pop()

    def _check(self, actor: _Actor) -> None:
        home = self._homes[actor.element]
        for name in (*actor.acts_on, *actor.reads):
            if name in _PARTS_OWN or (parts := self.of_name(name)) == {home}:
                continue
            if name.startswith("bus_") and name not in actor.acts_on:
                row = self._system.signals.element(name.partition(".")[0])[1]
                self._ownership.far[home].add(row)
                continue
            others = listing([self.names[part] for part in sorted(parts - {home})])
            raise InputError(
                f"it is in {self.names[home]}, but needs {name} of {others}. Only buses can be "
                "read across the cut: put the two in one part, or make it a HELICS partner."
            )


def _signals(connections: dict[str, Any]) -> list[str]:
    lists = (each if isinstance(each, list) else [each] for each in connections.values())
    names = (getattr(each, "signal", each) for own in lists for each in own)
    return [name for name in names if isinstance(name, str)]
