"""What a derivative may be taken with respect to: a model's field, an input, or an event's time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gridoxide.compiler import one_thread_traces
from gridoxide.devices.group import Group
from gridoxide.devices.signals import Resolved, matcher
from gridoxide.engine.codes import FIRST_PARAMETER, Form, Target
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.errors import InputError
from gridoxide.study import Study
from gridoxide.system.fitting.changes import find_parameters
from gridoxide.system.system import System

_Bounds = TypeVar("_Bounds")


@dataclass(frozen=True)
class Chosen:
    name: str
    unit: str
    value: float
    size: float  # a change that counts as large: its own value, or else 1 pu or 1 s
    is_named: bool  # outright, and not only by a pattern


@dataclass(frozen=True)
class Field(Chosen):
    group: Group
    member: int
    key: str  # in the trace


@dataclass(frozen=True)
class Input(Chosen):
    index: int


@dataclass(frozen=True)
class EventTime(Chosen):
    event: int


@dataclass(frozen=True)
class Points(Chosen):
    """The values of some inputs' profiles at one time."""

    time: float
    slopes: tuple[tuple[str, float], ...]  # how far it moves each input


def profile_points(time: float, slopes: Mapping[str, float]) -> Points:
    name = f"{' and '.join(slopes)} at {time!r} s"
    return Points(name, "", 0.0, 1.0, True, time, tuple(slopes.items()))


class Choice:
    """The parameters that some patterns match, less those that turn out to have no derivative."""

    def __init__(self, system: System, patterns: Sequence[str]):
        self._system, self._found, self._left_out = system, dict[str, Chosen](), set[str]()
        for pattern in patterns:
            for each in self._matches(pattern, "*" not in pattern):
                if each.is_named or each.name not in self._found:
                    self._found[each.name] = each
        for each in self.parameters:
            if reason := self._objection(each):
                self.leave_out(each, reason)

    @property
    def parameters(self) -> list[Chosen]:
        return [each for name, each in self._found.items() if name not in self._left_out]

    def leave_out(self, parameter: Chosen, reason: str, cure: str = "") -> None:
        if parameter.is_named:
            cure = cure or "Name another parameter."
            raise InputError(f"{parameter.name} has no derivative, since {reason}.\n{cure}")
        self._left_out.add(parameter.name)
        self._system.warnings.about(parameter.name, f"No derivative is taken where {reason}")

    def _matches(self, pattern: str, is_named: bool) -> Iterator[Chosen]:
        if pattern.startswith("event_"):
            return self._events(pattern, is_named)
        if pattern.startswith("relay_"):
            raise InputError(
                f"'{pattern}' is a setting of a [[relay]], which is no parameter. Give the relay "
                "as a model, such as VTGTPAT or LVSHBL, and name that model's field."
            )
        if pattern.count(".") < 2:
            return self._inputs(self._system.signals.select(pattern, "input"), is_named)
        try:
            return self._fields(pattern, is_named)
        except InputError:
            # A model's own input is named as its fields are.
            found = self._system.signals.expand(pattern, "input")
            if not any(each.index_ < FIRST_PARAMETER for each in found):
                raise
            return self._inputs(found, is_named)

    def _events(self, pattern: str, is_named: bool) -> Iterator[Chosen]:
        events = self._system.study.events
        names = {f"event_{number + 1}.t": number for number in range(len(events))}
        if not (found := list(filter(matcher(pattern).fullmatch, names))):
            cure = f"Write event_N.t, with N from 1 to {len(events)}." if events else "It has none."
            raise InputError(f"'{pattern}' is not the time of one of the study's events. {cure}")
        return (EventTime(n, "s", events[names[n]].t, 1.0, is_named, names[n]) for n in found)

    def _inputs(self, found: list[Resolved], is_named: bool) -> Iterator[Chosen]:
        inputs = self._system.engine.inputs
        for signal, _, index in found:
            if index < FIRST_PARAMETER and (is_named or not signal.boolean):
                size = 1 / abs(inputs.scale[index] or 1.0)
                yield Input(
                    signal.name, signal.unit, float(inputs.held[index]), size, is_named, index
                )

    def _fields(self, pattern: str, is_named: bool) -> Iterator[Chosen]:
        found = find_parameters(pattern, self._system.case)
        elements = {signal.name.partition(".")[0] for signal in found}
        places = {
            group.signal_name(member, key).lower(): (group, member, key)
            for group in self._system.groups
            for member, names in enumerate(group.names)
            if elements.intersection(names)
            for key in group.tuning.fields
        }
        return (
            Field(
                each.name, each.unit, value, abs(value) or 1.0, is_named, *places[each.name.lower()]
            )
            for each, value in found.items()
        )

    @one_thread_traces()
    def _objection(self, parameter: Chosen) -> str:
        inputs = self._system.engine.inputs
        if isinstance(parameter, EventTime) and parameter.value <= SAME_INSTANT:
            return "the event comes at the start, and cannot come sooner"
        if isinstance(parameter, Input) and inputs.form[parameter.index] != Form.ANALOGUE:
            is_tap = inputs.target[parameter.index] == Target.TAP
            return "it moves in steps" if is_tap else "it is a switch"
        if isinstance(parameter, Field):
            tuning = parameter.group.tuning
            if tuning.fields[parameter.key].one_of:
                return "it is a flag"
            if parameter.key in tuning.in_wiring:
                return "it names a bus, or sizes an input or a relay's action"
        return ""


def as_patterns(given: Sequence[str] | str, noun: str) -> list[str]:
    patterns = [given] if isinstance(given, str) else given
    if not (isinstance(patterns, Sequence) and all(isinstance(each, str) for each in patterns)):
        raise InputError(f"give the {noun} as a list of names, and not {given!r:.60}.")
    return [each.strip() for each in patterns]


def names_last(given: Mapping[str, _Bounds]) -> list[tuple[str, _Bounds]]:
    """So that a name's bounds win over a pattern's."""
    return sorted(given.items(), key=lambda each: "*" not in each[0])


def with_fields(study: Study, values: dict[str, float]) -> Study:
    """They come last in its [parameters], so as to win over a pattern."""
    kept = {key: each for key, each in study.parameters.items() if key not in values}
    return study.model_copy(update={"parameters": kept | values})
