"""Converts between the unit of an FMU's variable and that of a signal."""

import math
import re
from typing import NamedTuple

from gridoxide.errors import InputError
from gridoxide.fmi.unit_names import Definition, define


class Unit(NamedTuple):
    """Of an FMU's variable."""

    name: str
    definition: Definition | None = None
    is_relative: bool = False  # a difference, to which no offset applies


class Conversion(NamedTuple):
    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, value: float) -> float:
        return self.factor * value + self.offset

    def inverse(self) -> "Conversion":
        return Conversion(1 / self.factor, -self.offset / self.factor)


_ANGLE = re.compile(r"(m?rad|deg|degrees?|rpm|rev)\b")
# A shaft's turns say nothing of the grid's frequency, without its number of poles.
_TURNS = re.compile(r"rpm|rev|min", re.IGNORECASE)
_CURE = "If that is meant, give a factor in place of the units."


def conversion(unit: Unit, target: str | Unit) -> Conversion:
    """From a value in the FMU's `unit` to one in `target`: the grid's, or another FMU's."""
    other = Unit(target) if isinstance(target, str) else target
    if isinstance(target, str) and re.search(r"\bdegree\b", target):
        raise InputError(f"'{target}' is a temperature on its record's own scale. {_CURE}")
    if unit.name == other.name and not (unit.definition and other.definition):
        return Conversion()
    if unit[:2] == other[:2]:
        return Conversion()
    is_frequency = "hz" in unit.name.lower() or "hz" in other.name.lower()
    own, wanted = _meaning(unit, is_frequency), _meaning(other, is_frequency)
    is_swapped = {_kind_of_power(unit.name), _kind_of_power(other.name)} == {"active", "reactive"}
    if not own or not wanted or own.exponents != wanted.exponents or is_swapped:
        raise InputError(f"'{unit.name}' does not convert to '{other.name}'. {_CURE}")
    offset = 0.0 if unit.is_relative or other.is_relative else own.offset - wanted.offset
    return Conversion(own.factor / wanted.factor, offset / wanted.factor)


def _meaning(unit: Unit, is_frequency: bool) -> Definition | None:
    by_name = define(unit.name, is_own=False)
    own = _with_radian(unit.name, unit.definition or by_name)
    if is_frequency:
        own, by_name = _in_cycles(unit.name, own), _in_cycles(unit.name, by_name)
    if own and by_name and not _is_same(own, by_name, unit.is_relative):
        raise InputError(f"the FMU defines '{unit.name}' otherwise than SI does. {_CURE}")
    return own


def _with_radian(name: str, definition: Definition | None) -> Definition | None:
    """Some tools leave it out, and so define rad/s just as they do Hz."""
    if definition is None or not 0 < abs(definition.factor) < math.inf:
        return None
    if _ANGLE.match(name) and definition.exponents.keys() <= {"s"}:
        return definition._replace(exponents=definition.exponents | {"rad": 1})
    return definition


def _in_cycles(name: str, definition: Definition | None) -> Definition | None:
    """With an angular rate as a frequency. None for a rate that could be either, such as 1/s."""
    if definition is None:
        return None
    exponents, factor, offset = definition
    if exponents.keys() - {"rad"} != {"s"} or exponents["s"] > 0:
        return definition
    if exponents.get("rad") == 1 and not _TURNS.search(name):
        return Definition({"s": exponents["s"]}, factor / math.tau, offset / math.tau)
    return definition if "hz" in name.lower() else None


def _is_same(first: Definition, second: Definition, is_relative: bool) -> bool:
    is_as_large = math.isclose(first.factor, second.factor, rel_tol=1e-5)
    has_same_zero = is_relative or math.isclose(first.offset, second.offset, rel_tol=1e-5)
    return first.exponents == second.exponents and has_same_zero and is_as_large


def _kind_of_power(name: str) -> str:
    name = name.partition("/")[0]
    return "active" if name.endswith("W") else "reactive" if name.lower().endswith("var") else ""
