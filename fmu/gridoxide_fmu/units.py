"""A unit's name as FMI's BaseUnit: a factor, and the exponents of the SI base units."""

import math
import re
from collections import Counter

from gridoxide import Describer, Simulation
from gridoxide_fmu.manifest import Manifest

_WATT = {"kg": 1, "m": 2, "s": -3}
# The factor and the exponents of each. These take a prefix.
_METRIC: dict[str, tuple[float, dict[str, int]]] = {
    **{base: (1.0, {base: 1}) for base in ("m", "s", "A", "K", "mol", "rad")},
    **dict.fromkeys(("W", "var", "VA"), (1.0, _WATT)),
    **dict.fromkeys(("ohm", "Ω"), (1.0, {"kg": 1, "m": 2, "s": -3, "A": -2})),
    "g": (1e-3, {"kg": 1}),
    "Hz": (1.0, {"s": -1}),
    "J": (1.0, {"kg": 1, "m": 2, "s": -2}),
    "N": (1.0, {"kg": 1, "m": 1, "s": -2}),
    "Pa": (1.0, {"kg": 1, "m": -1, "s": -2}),
    "V": (1.0, {"kg": 1, "m": 2, "s": -3, "A": -1}),
    "Wh": (3600.0, {"kg": 1, "m": 2, "s": -2}),
}
_PREFIXES = {"": 1.0, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
_SYMBOLS: dict[str, tuple[float, dict[str, int]]] = {
    **{
        prefix + symbol: (size * factor, exponents)
        for prefix, size in _PREFIXES.items()
        for symbol, (factor, exponents) in _METRIC.items()
    },
    # Cycles are a count, and a `degree` of temperature is on its record's own scale.
    **dict.fromkeys(("1", "pu", "cycles", "degree"), (1.0, {})),
    **dict.fromkeys(("deg", "degrees"), (math.pi / 180, {"rad": 1})),
    "%": (0.01, {}),
    "min": (60.0, {"s": 1}),
    "h": (3600.0, {"s": 1}),
}
_TERM = re.compile(r"(1|\D+?)(?:\^?([2-9]))?")


def base_units(manifest: Manifest, simulation: Simulation) -> dict[str, dict[str, str] | None]:
    """For each unit that a variable has. One that only blocks use is as their FMUs define it."""
    reals = [each for each in manifest.variables if not each.boolean]
    of_grid = {each.unit for each in reals if not each.name.startswith("block_")}
    of_blocks = Describer(simulation).block_units
    return {
        unit: of_blocks[unit] if unit in of_blocks.keys() - of_grid else base_unit(unit)
        for unit in sorted({each.unit for each in reals})
    }


def base_unit(name: str) -> dict[str, str] | None:
    """The attributes of a unit such as `pu/deg²` or `MW·s`. None if it is not understood."""
    factor, exponents = 1.0, Counter[str]()
    above, *below = name.translate(str.maketrans("²³", "23")).split("/")
    terms = [(term, 1) for term in re.split("[·*. ]", above)] + [(term, -1) for term in below]
    for term, sign in terms:
        found = _TERM.fullmatch(term)
        if not found or found[1] not in _SYMBOLS:
            return None
        (size, own), power = _SYMBOLS[found[1]], sign * int(found[2] or 1)
        factor *= size**power
        exponents.update({base: power * exponent for base, exponent in own.items()})
    attributes = {base: str(exponent) for base, exponent in exponents.items() if exponent}
    return attributes if factor == 1 else attributes | {"factor": repr(factor)}
