"""Every relay of a system: the models' triggers first, and then those of the study's tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.devices.group import Group
from gridoxide.devices.kind import Case, Kind
from gridoxide.devices.signal_tables import SignalTables
from gridoxide.devices.signals import Column, Family, Resolved, Signals
from gridoxide.engine import state
from gridoxide.engine.codes import Derived, Probe, Target
from gridoxide.engine.events.relays import TIMES
from gridoxide.errors import InputError
from gridoxide.language import element_of
from gridoxide.language.declarations import Trigger
from gridoxide.study import Action, Relay, load_action
from gridoxide.study.table import Table
from gridoxide.system.script.commands import Command, Commands, set_input
from gridoxide.system.script.conditions import Condition, condition_table
from gridoxide.system.script.placeholders import filled, names_around
from gridoxide.system.script.problems import Problems


class Alarm(Table):
    """The action of a relay that only reports."""

    type: str = "alarm"
    target: str


_UNUSED = Alarm(target="")


@dataclass
class Armed:
    """One relay: one stage on one element."""

    name: str
    place: str  # for messages
    action: Action | Alarm
    times: tuple[float, ...]
    table: int = 0  # its place in `Relays.blocked` that it shares with others
    # Its own, and then those that block it. With none, it never fires.
    conditions: list[Condition] = field(default_factory=list)
    command: Command = field(default_factory=list)
    value_slot: int = -1
    repeating: bool = True
    is_quiet: bool = False
    is_whole_table: bool = False  # so its name tells what its action is
    warning: str = ""  # given in place of a relay action
    watched: list[str] = field(default_factory=list)  # the outputs in its conditions
    of_table: str = ""  # the name of the [[relay]] that made it


def number_triggers(groups: list[Group]) -> None:
    """Ahead of the catalogue, which has their signals."""
    first = 0
    for group in groups:
        group.first_relay, first = first, first + len(group.rows) * len(group.trace.triggers)


class RelaySet:
    def __init__(
        self, case: Case, signals: Signals, tables: SignalTables, commands: Commands, at: Problems
    ):
        self._case, self._signals, self._commands, self._at = case, signals, commands, at
        self.relays: list[Armed] = []
        for kind in case.kinds:
            for group in kind.groups:
                self.relays += self._of_models(kind, group)
        first_of_study, tables_of = len(self.relays), {}
        members = []
        for table in case.study.relays:
            own = list(self._of_table(table))
            if own and not own[0][0].is_whole_table:
                tables_of[table.name] = len(self.relays), len(own)
            self.relays += [relay for relay, _, _ in own]
            members += [(table, *each) for each in own]
        self._tables = len(tables_of)
        self._add_signals(first_of_study, tables_of, tables)
        # Only now, since one relay may watch or block another.
        for member in members:
            self._connect(*member)
        for relay in self.relays:
            with at(f"{relay.place}, target"):
                relay.command = self._command(relay)

    def _of_models(self, kind: Kind, group: Group) -> Iterator[Armed]:
        triggers = group.trace.triggers
        numbers = [_numbers_of(group, number) for number in range(len(triggers))]
        for member, rows in enumerate(group.rows.tolist() if triggers else []):
            names: dict[str, dict[str, str]] = {}
            for trigger, lines in zip(triggers, numbers, strict=True):
                if trigger.scope not in names:
                    names[trigger.scope] = self._names(kind, rows, trigger.scope)
                name = group.signal_name(member, trigger.name)
                try:
                    yield self._of_trigger(name, trigger, lines[member], names[trigger.scope])
                except InputError as error:
                    raise _faulty_action(name, error) from None

    def _names(self, kind: Kind, rows: list[int], scope: str) -> dict[str, str]:
        names = names_around(kind.names[rows[element_of(scope)]], self._case, self._signals)
        return names | fitted.labels if (fitted := kind.fitted_at(rows, scope)) else names

    def _of_trigger(
        self, name: str, trigger: Trigger, own: "_Numbers", names: dict[str, str]
    ) -> Armed:
        relay = Armed(name, name, _UNUSED, own.times, own.table)
        if not own.is_used:
            return relay
        relay.repeating, relay.is_quiet = not trigger.once, trigger.is_quiet
        relay.value_slot, relay.warning = own.value_slot, trigger.warning
        if own.excess_slot >= 0:
            relay.conditions.append(Condition(Probe.OBSERVED, own.excess_slot, 1.0, 0.0))
        for level, threshold in zip(trigger.levels, own.thresholds, strict=True):
            _, code, index = self._watch(relay, filled(level.output, names))
            relay.conditions.append(Condition(code, index, level.sign, threshold))
        target = filled(str(trigger.action.get("target", "{element}")), names)
        # The value of a `set` is filled in when it acts.
        given = {**trigger.action, **own.settings, "target": target}
        given |= {"value": 0.0} if trigger.value else {}
        relay.action = load_action(given) if trigger.action else Alarm(target=target)
        return relay

    def _of_table(self, table: Relay) -> Iterator[tuple[Armed, float, dict[str, str]]]:
        place, stages = f"[[relay]] '{table.name}'", list(table.stages())
        has_stages, chosen = table.has_stages, []
        with self._at(f"{place}, each" if table.each else place):
            chosen = self._elements(table, stages[0].action) if table.each else [{}]
            filled(stages[0].action.target, chosen[0])
            for names in chosen:
                for number, stage in enumerate(stages, start=1):
                    parts = table.name, names.get("element"), str(number) * has_stages
                    name, target = "_".join(filter(None, parts)), filled(stage.action.target, names)
                    times = stage.delay, stage.breaker, stage.delay
                    action = stage.action.model_copy(update={"target": target})
                    relay = Armed(name, f"[[relay]] '{name}'", action, times, of_table=table.name)
                    relay.repeating, relay.is_whole_table = table.repeating, name == table.name
                    yield relay, stage.threshold, names

    def _elements(self, table: Relay, action: Action) -> list[dict[str, str]]:
        """A pattern takes the elements that have all that the relay names."""
        chosen, refusals = [], {}
        watched = [each.watch for each in (table, table.block) if each]
        for element in self._signals.elements(table.each or ""):
            names = names_around(element, self._case, self._signals)
            try:
                # Relays have no signals yet.
                for name in (filled(each, names) for each in watched):
                    name.startswith("relay_") or self._signals.resolve(name, "output")
                if not (target := filled(action.target, names)).startswith("relay_"):
                    self._commands(action.model_copy(update={"target": target}))
                chosen.append(names)
            except InputError as error:
                refusals[element] = error
        if not chosen:
            nothing = InputError(f"'{table.each}' matches no element. Correct it.")
            raise next(iter(refusals.values()), nothing)
        for element in refusals:
            text = f"[[relay]] '{table.name}' leaves out those that lack what it watches or acts on"
            self._case.warnings.about(element, text)
        return chosen

    def _add_signals(
        self, first: int, tables_of: dict[str, tuple[int, int]], tables: SignalTables
    ) -> None:
        rows, count = np.arange(first, len(self.relays)), len(self.relays)
        for row in rows.tolist():
            self.relays[row].table = row
        for number, (start, size) in enumerate(tables_of.values()):
            for relay in self.relays[start : start + size]:
                relay.table = count + number
        names = [*(relay.name for relay in self.relays[first:]), *tables_of]
        if len(set(names)) < len(names):
            twice = next(name for name, times in Counter(names).items() if times > 1)
            raise InputError(f"{self._case.study.origin}: two relays are '{twice}'. Rename one.")
        starts = np.array([start for start, _ in tables_of.values()], np.int64)
        for own, tripped, slots in (
            (names[: len(rows)], Column(Probe.RELAY_TRIPPED, rows, ""), rows),
            (
                list(tables_of),
                Column(Probe.ANY_TRIPPED, starts, ""),
                count + np.arange(len(starts)),
            ),
        ):
            inputs = {"blocked": tables.input(Target.RELAY_BLOCK, slots).unlisted()}
            elements = [f"relay_{name}" for name in own]
            self._signals.add(Family("relay", elements, {"tripped": tripped}, inputs))

    def _connect(self, table: Relay, relay: Armed, threshold: float, names: dict[str, str]) -> None:
        with self._at(f"[[relay]] '{table.name}', watch"):
            _, code, index = self._watch(relay, filled(table.watch, names))
            sign = -1 if table.above is None else 1
            relay.conditions.append(Condition(code, index, sign, threshold, table.relative))
        if block := table.block:
            with self._at(f"[[relay]] '{table.name}', block"):
                _, code, index = self._watch(relay, filled(block.watch, names))
                sign, limit = (-1, block.below) if block.above is None else (1, block.above)
                relay.conditions.append(Condition(code, index, sign, limit or 0.0))

    def _watch(self, relay: Armed, name: str) -> Resolved:
        relay.watched.append(name)
        return self._signals.resolve(name, "output")

    def _command(self, relay: Armed) -> Command:
        if isinstance(relay.action, Alarm):
            return []
        if relay.value_slot >= 0:
            return [set_input(self._signals.resolve(relay.action.target, "input"), 0.0)]
        return self._commands(relay.action)

    def tables(self) -> tuple[state.Conditions, state.Relays, state.Crossings]:
        relays, count = self.relays, len(self.relays)
        conditions, places = condition_table([relay.conditions for relay in relays])
        names = "since", "due", "last_fired", "acts_at", "crossed_at"
        times: dict[str, Any] = {name: np.zeros(count) for name in names}
        own = state.Relays(
            first_condition=joined([0, np.cumsum([len(relay.conditions) for relay in relays])]),
            conditions=places,
            blocked=np.zeros(count + self._tables),
            table=joined([[relay.table for relay in relays]]),
            times=np.ravel([relay.times for relay in relays]),
            value_slot=joined([[relay.value_slot for relay in relays]]),
            repeating=joined([[relay.repeating for relay in relays]]),
            is_quiet=joined([[relay.is_quiet for relay in relays]]),
            holding=np.zeros(count, np.int32),
            tripped=np.zeros(count, np.int32),
            any_tripped=np.zeros(count + self._tables, np.int32),
            timers=np.full(2 << max(count - 1, 0).bit_length(), np.inf),
            chosen=np.zeros(count, np.int32),
            **times,
        )
        crossings = state.Crossings(
            sought=np.zeros(len(places), np.int32),
            estimated=np.zeros(len(places), np.int32),
            estimates=np.zeros(len(places)),
        )
        return conditions, own, crossings


class _Numbers(NamedTuple):
    """Those of one device's trigger. A slot is -1 if there is no such variable."""

    is_used: bool
    table: int
    excess_slot: int
    value_slot: int
    times: tuple[float, ...]
    thresholds: tuple[float, ...]
    settings: dict[str, float]  # of its action


def _numbers_of(group: Group, number: int) -> list[_Numbers]:
    trace, count, trigger = group.trace, len(group.rows), group.trace.triggers[number]

    def lines(columns: Iterable[np.ndarray]) -> list[tuple[Any, ...]]:
        return list(zip(*(each.tolist() for each in columns), strict=True)) or [()] * count

    # A model's relays are blocked together, and its warnings are not.
    tables = [(other.scope, bool(other.warning)) for other in trace.triggers]
    first = tables.index(tables[number])
    keys = trigger.excess, trigger.value
    slots = [group.observed(key) if key else np.full(count, -1) for key in keys]
    places = TIMES * group.relays(number)
    times = lines(
        group.tuning.derive(Derived.RELAY_TIME, places + each, time)
        for each, time in enumerate(trigger.times)
    )
    try:
        settings = lines(trace.evaluate(value) for value in trigger.settings.values())
    except ValueError as error:
        raise _faulty_action(group.signal_name(0, trigger.name), error) from None
    heads = lines([trace.evaluate(trigger.is_used) != 0, group.relays(first), *slots])
    thresholds = lines(trace.evaluate(level.threshold) for level in trigger.levels)
    named = (dict(zip(trigger.settings, values, strict=True)) for values in settings)
    rests = zip(times, thresholds, named, strict=True)
    return [_Numbers._make(head + rest) for head, rest in zip(heads, rests, strict=True)]


def _faulty_action(name: str, error: Exception) -> InputError:
    return InputError(f"the action of {name}: {error}\nCorrect that model.")
