"""Converts between the unit of an FMU's variable and that of a signal."""

import math
import re
from typing import NamedTuple

from gridoxide.errors import InputError

BASE_UNITS = "kg", "m", "s", "A", "K", "mol", "cd", "rad"


class Definition(NamedTuple):
    """As FMI has it: the value in base units is factor · value + offset."""

    exponents: dict[str, int]  # those that are not 0
    factor: float = 1.0
    offset: float = 0.0


class Unit(NamedTuple):
    name: str
    definition: Definition | None = None


class Conversion(NamedTuple):
    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, value: float) -> float:
        return self.factor * value + self.offset

    def inverse(self) -> "Conversion":
        return Conversion(1 / self.factor, -self.offset / self.factor)


_POWER, _DEGREE = {"kg": 1, "m": 2, "s": -3}, math.pi / 180
_PREFIXES = {"": 1.0, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
_WITH_PREFIXES = {
    **dict.fromkeys(["W", "var", "VAr", "VAR", "Var", "VA", "V.A"], _POWER),
    "V": _POWER | {"A": -1},
    "A": {"A": 1},
    "s": {"s": 1},
    "Hz": {"s": -1},
    "Hz/s": {"s": -2},
}
_BY_NAME = {
    **{
        prefix + name: Definition(exponents, factor)
        for name, exponents in _WITH_PREFIXES.items()
        for prefix, factor in _PREFIXES.items()
    },
    **dict.fromkeys(["1", "pu", "p.u."], Definition({})),
    **dict.fromkeys(["deg", "degrees"], Definition({"rad": 1}, _DEGREE)),
    "%": Definition({}, 0.01),
    "rad": Definition({"rad": 1}),
    "rad/s": Definition({"s": -1, "rad": 1}),
    "rad/s2": Definition({"s": -2, "rad": 1}),
}
_ANGLE = re.compile(r"m?rad\b|deg\b|degrees?\b")
# A shaft's turns say nothing of the grid's frequency, without its number of poles.
_TURNS = re.compile(r"rpm|rev|min", re.IGNORECASE)
_CURE = "If that is meant, give a factor in place of the units."


def conversion(unit: Unit, target: str) -> Conversion:
    """From a value in the FMU's `unit` to one in `target`."""
    if unit.name == target:
        return Conversion()
    by_name = _BY_NAME.get(unit.name)
    own, wanted = _in_cycles(unit.name, unit.definition or by_name), _BY_NAME.get(target)
    wanted, by_name = _in_cycles(target, wanted), _in_cycles(unit.name, by_name)
    if own and by_name and not _is_same(own, by_name):
        raise InputError(f"the FMU defines '{unit.name}' otherwise than SI does. {_CURE}")
    is_swapped = {_kind_of_power(unit.name), _kind_of_power(target)} == {"active", "reactive"}
    if not own or not wanted or own.exponents != wanted.exponents or is_swapped:
        raise InputError(f"'{unit.name}' does not convert to '{target}'. {_CURE}")
    return Conversion(own.factor / wanted.factor, own.offset / wanted.factor)


def _in_cycles(name: str, definition: Definition | None) -> Definition | None:
    """With an angular rate as a frequency. None for a rate that could be either, such as 1/s."""
    if definition is None or not 0 < abs(definition.factor) < math.inf:
        return None
    exponents, factor, offset = definition
    # Some tools leave the radian out, and so define rad/s just as they do Hz.
    if _ANGLE.match(name) and exponents.keys() <= {"s"}:
        exponents = exponents | {"rad": 1}
    if exponents.keys() - {"rad"} != {"s"} or exponents["s"] > 0:
        return Definition(exponents, factor, offset)
    if exponents.get("rad") == 1 and not _TURNS.search(name):
        return Definition({"s": exponents["s"]}, factor / math.tau, offset / math.tau)
    return definition if "hz" in name.lower() else None


def _is_same(first: Definition, second: Definition) -> bool:
    is_as_large = math.isclose(first.factor, second.factor, rel_tol=1e-5)
    return first.exponents == second.exponents and first.offset == second.offset and is_as_large


def _kind_of_power(name: str) -> str:
    return "active" if name.endswith("W") else "reactive" if name.lower().endswith("var") else ""
