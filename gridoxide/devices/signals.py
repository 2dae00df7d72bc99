"""The names of a system's elements, outputs and inputs, and what each means to the engine."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gridoxide.errors import InputError, listing, suggestion
from gridoxide.network.grid import IndexArray

Direction = Literal["output", "input"]


@dataclass(frozen=True)
class Signal:
    """An output or an input. A boolean one is 0 or 1, and has no unit."""

    name: str
    unit: str
    boolean: bool


class Column(NamedTuple):
    """One attribute, for every element of a family."""

    code: int  # an output's `Probe`, or an input's `Form`
    indices: IndexArray  # what that probe counts, or the places in the table of inputs
    unit: str  # empty for a boolean
    # If not, a pattern takes it only when it matches nothing that is listed. So an attribute can
    # be added without changing what the patterns of a stored study mean.
    is_listed: bool = True
    check: Callable[[int], None] | None = None  # raises for an element that lacks it

    def unlisted(self) -> "Column":
        return self._replace(is_listed=False)


@dataclass
class Family:
    """Elements that have the same attributes."""

    prefix: str
    names: Sequence[str]
    outputs: dict[str, Column] = field(default_factory=dict)
    inputs: dict[str, Column] = field(default_factory=dict)
    parameters: dict[str, Column] = field(default_factory=dict)  # which are inputs too
    states: dict[str, Column] = field(default_factory=dict)
    lacks: str = ""  # why an attribute that others of its kind have may be missing
    is_alias: bool = False  # these are second names, which a wildcard does not match
    is_beside: bool = False  # these are more attributes for elements of other families

    def columns(self, direction: str) -> dict[str, Column]:
        if direction == "input":
            return self.parameters | self.inputs
        return self.outputs if direction == "output" else self.states

    def unlisted(self) -> "Family":
        for columns in (self.outputs, self.inputs):
            columns |= {name: column.unlisted() for name, column in columns.items()}
        return self


class Resolved(NamedTuple):
    signal: Signal
    code: int
    index_: int


class Signals:
    def __init__(self) -> None:
        self._elements: dict[str, tuple[Family, int]] = {}
        self._aliases: dict[str, tuple[Family, int]] = {}
        self._beside: dict[str, tuple[Family, int]] = {}
        # Filled when a name is not found.
        self._names: dict[str, list[str]] = {}  # by prefix
        self._by_lower_case: dict[str, list[str]] = {}

    def add(self, *families: Family, order: Iterable[str] | None = None) -> None:
        found: dict[str, tuple[Family, int]] = {}
        self._names, self._by_lower_case = {}, {}
        for family in families:
            own = {name: (family, row) for row, name in enumerate(family.names) if name}
            others = self._beside if family.is_beside else self._aliases
            (others if family.is_alias or family.is_beside else found).update(own)
        self._elements |= {name: found[name] for name in order or () if name in found} | found

    def element(self, name: str, *prefixes: str) -> tuple[Family, int]:
        """With `prefixes`, it must be of one of those kinds."""
        found = self._elements.get(name) or self._aliases.get(name)
        if found and (not prefixes or found[0].prefix in prefixes):
            return found
        if found and found[0].prefix == "far":
            raise InputError(f"'{name}' belongs to another part of the grid. Name it there.")
        if found:
            wanted = " or ".join(f"{prefix}_..." for prefix in prefixes)
            raise InputError(f"'{name}' is not a {' or '.join(prefixes)}. Name a {wanted} element.")
        own = name.partition("_")[0]
        prefix = own if own in prefixes or not prefixes else prefixes[0]
        known = self._names_with(prefix) or self._names_with("")
        cure = suggestion(name, known) or f" There are {listing(known)}."
        raise InputError(f"there is no element '{name}'.{cure}")

    def _names_with(self, prefix: str) -> list[str]:
        if prefix not in self._names:
            every = self._elements.items()
            self._names[prefix] = [name for name, (of, _) in every if prefix in ("", of.prefix)]
        return self._names[prefix]

    def as_spelled(self, name: str) -> str:
        """An input's name in whatever case, with the capitals that it has here."""
        element, dot, attribute = name.partition(".")
        if element in self._elements or element in self._aliases:
            is_exact = any(attribute in of.columns("input") for of, _ in self._families_of(element))
            return name if is_exact else element + dot + attribute.lower()
        if not self._by_lower_case:
            for each in (*self._elements, *self._aliases):
                self._by_lower_case.setdefault(each.lower(), []).append(each)
        found = self._by_lower_case.get(element.lower(), [])
        return self.as_spelled(found[0] + dot + attribute) if len(found) == 1 else name

    def elements(self, pattern: str) -> list[str]:
        """The names that a pattern matches, in file order."""
        if "*" not in pattern:
            self.element(pattern)
            return [pattern]
        return list(filter(matcher(pattern).fullmatch, self._elements))

    def resolve(self, name: str, direction: Direction | Literal["state"]) -> Resolved:
        element, _, attribute = name.partition(".")
        found = self._families_of(element)
        for family, row in found:
            if column := family.columns(direction).get(attribute):
                return _resolved(name, column, row)
        columns, named = list[str](), list[str]()
        for family, _ in found:
            columns += family.columns(direction)
            named += family.inputs if direction == "input" else family.columns(direction)
        known = f" Its {direction}s are {listing(named, 40)}." if named else ""
        raise InputError(
            f"{element} has no {direction} '{attribute}'.{found[0][0].lacks}"
            f"{suggestion(attribute, columns)}{known}"
        )

    def of_element(self, name: str) -> dict[str, dict[str, str]]:
        """The unit of each of its outputs, inputs and parameters, by attribute."""
        found: dict[str, dict[str, str]] = {"outputs": {}, "inputs": {}, "parameters": {}}
        is_known = name in self._elements or name in self._aliases
        for family, row in self._families_of(name) if is_known else ():
            for use, units in found.items():
                for attribute, column in getattr(family, use).items():
                    with suppress(InputError):
                        units.setdefault(attribute, _resolved(name, column, row).signal.unit)
        return found

    def _families_of(self, name: str) -> list[tuple[Family, int]]:
        own, beside = self.element(name), self._beside.get(name)
        return [own, beside] if beside else [own]

    def expand(self, pattern: str, direction: Direction) -> list[Resolved]:
        """What a name with `*` in it matches, element by element in file order."""
        elements, dot, attributes = pattern.partition(".")
        names, fits = self.elements(elements), matcher(attributes if dot else "*")
        members = [(name, *each) for name in names for each in self._families_of(name)]
        # What stands beside a branch's second name is its own, so a wildcard finds it.
        for name in filter(matcher(elements).fullmatch, self._beside if "*" in elements else ()):
            members += [(name, *self._beside[name])] if name in self._aliases else []
        listed = list(self._matches(members, fits, direction, is_listed=True))
        return listed or list(self._matches(members, fits, direction, is_listed=False))

    def _matches(
        self,
        members: list[tuple[str, Family, int]],
        fits: re.Pattern[str],
        direction: Direction,
        is_listed: bool,
    ) -> Iterator[Resolved]:
        chosen: dict[int, list[tuple[str, Column]]] = {}
        for name, family, row in members:
            if id(family) not in chosen:
                chosen[id(family)] = [
                    (attribute, column)
                    for attribute, column in family.columns(direction).items()
                    if column.is_listed == is_listed and fits.fullmatch(attribute)
                ]
            for attribute, column in chosen[id(family)]:
                try:
                    yield _resolved(f"{name}.{attribute}", column, row)
                except InputError:
                    continue

    def select(self, pattern: str, direction: Direction) -> list[Resolved]:
        """One signal by its name, or all that a pattern matches, which must be some."""
        if "*" not in pattern:
            return [self.resolve(pattern, direction)]
        if found := self.expand(pattern, direction):
            return found
        raise InputError(f"'{pattern}' matches no {direction}. Correct it, or remove it.")


def _resolved(name: str, column: Column, row: int) -> Resolved:
    if column.check:
        column.check(row)
    signal = Signal(name, column.unit, not column.unit)
    return Resolved(signal, int(column.code), int(column.indices[row]))


def matcher(pattern: str) -> re.Pattern[str]:
    """Only `*` is special: it stands for any text."""
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))))
