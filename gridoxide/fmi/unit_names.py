"""What a unit's name means, in the terms of FMI's BaseUnit."""

import math
import re
from collections import Counter
from typing import NamedTuple

BASE_UNITS = "kg", "m", "s", "A", "K", "mol", "cd", "rad"


class Definition(NamedTuple):
    """As FMI has it: the value in base units is factor · value + offset."""

    exponents: dict[str, int]  # those that are not 0
    factor: float = 1.0
    offset: float = 0.0


_POWER, _PRESSURE = {"kg": 1, "m": 2, "s": -3}, {"kg": 1, "m": -1, "s": -2}
_ENERGY = _POWER | {"s": -2}
_WITH_PREFIXES = {
    **{base: Definition({base: 1}) for base in BASE_UNITS if base != "kg"},
    **dict.fromkeys(["W", "var", "VAr", "VAR", "Var", "VA"], Definition(_POWER)),
    **dict.fromkeys(["ohm", "Ohm", "Ω"], Definition(_POWER | {"A": -2})),
    "bar": Definition(_PRESSURE, 1e5),
    "F": Definition({"kg": -1, "m": -2, "s": 4, "A": 2}),
    "g": Definition({"kg": 1}, 1e-3),
    "H": Definition(_ENERGY | {"A": -2}),
    "Hz": Definition({"s": -1}),
    "J": Definition(_ENERGY),
    "N": Definition({"kg": 1, "m": 1, "s": -2}),
    "Pa": Definition(_PRESSURE),
    "S": Definition({"kg": -1, "m": -2, "s": 3, "A": 2}),
    "V": Definition(_POWER | {"A": -1}),
    "Wh": Definition(_ENERGY, 3600.0),
}
_PREFIXES = {"": 1.0, "n": 1e-9, "µ": 1e-6, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
_SYMBOLS = {
    **{
        prefix + symbol: Definition(own.exponents, size * own.factor)
        for prefix, size in _PREFIXES.items()
        for symbol, own in _WITH_PREFIXES.items()
    },
    **dict.fromkeys(["1", "pu", "cycles"], Definition({})),
    **dict.fromkeys(["deg", "degree", "degrees", "°"], Definition({"rad": 1}, math.pi / 180)),
    **dict.fromkeys(["°C", "degC"], Definition({"K": 1}, 1.0, 273.15)),
    "%": Definition({}, 0.01),
    "h": Definition({"s": 1}, 3600.0),
    "min": Definition({"s": 1}, 60.0),
    "rev": Definition({"rad": 1}, math.tau),
    "rpm": Definition({"rad": 1, "s": -1}, math.tau / 60),
}
# In our models' records, a `degree` is one of temperature, on the record's own scale.
_OWN_SYMBOLS = _SYMBOLS | {"degree": Definition({})}
_SPELLINGS = str.maketrans("¹²³⁴⁻μ", "1234-µ")
_PRODUCT = re.compile("[·*. ]")
_TERM = re.compile(r"(1|\D+?)(?:\^?(-?[1-9]))?")


def define(name: str, is_own: bool) -> Definition | None:
    """Of a name such as `pu/deg²` or `J/(kg·K)`. None if it is not understood, as kg/m·s is not.

    `is_own` says that the name is from a model of the grid, and not from someone's FMU.
    """
    symbols = _OWN_SYMBOLS if is_own else _SYMBOLS
    name = name.replace("p.u.", "pu").translate(_SPELLINGS)
    # Only here does an offset count: in W/°C, the degree is a difference.
    if name in symbols:
        return symbols[name]
    above, *below = name.split("/")
    terms = [(term, 1) for term in _PRODUCT.split(above)]
    for each in below:
        is_product = each.startswith("(") and each.endswith(")")
        terms += [(term, -1) for term in (_PRODUCT.split(each[1:-1]) if is_product else [each])]
    factor, exponents = 1.0, Counter[str]()
    for term, sign in terms:
        found = _TERM.fullmatch(term)
        if not found or found[1] not in symbols:
            return None
        own, power = symbols[found[1]], sign * int(found[2] or 1)
        factor *= own.factor**power
        exponents.update({base: power * exponent for base, exponent in own.exponents.items()})
    return Definition({base: power for base, power in exponents.items() if power}, factor)
