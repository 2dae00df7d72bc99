"""Sets or gets a fixed choice of an FMU's variables, with one call for each type."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gridoxide.fmi.description import Variable

_CASTS = {"real": float, "integer": int, "boolean": bool, "text": str}


class _Call(NamedTuple):
    type: str
    cast: Any
    references: list[int]
    values: list[Any]  # with every element of each array, since FMI moves only whole ones
    places: list[tuple[int, int]]  # among the chosen variables, and among `values`


class Transfer:
    def __init__(self, variables: Iterable[Variable]):
        self.variables = list(variables)
        calls: dict[str, _Call] = {}
        firsts: dict[tuple[str, int], int] = {}
        for number, each in enumerate(self.variables):
            call = calls.setdefault(each.type, _Call(each.type, _CASTS[each.kind], [], [], []))
            if (each.type, each.reference) not in firsts:
                firsts[each.type, each.reference] = len(call.values)
                call.references.append(each.reference)
                call.values.extend(call.cast(_start(each, text)) for text in each.starts)
            call.places.append((number, firsts[each.type, each.reference] + each.element))
        self._calls = list(calls.values())

    def set(self, slave: Any, values: Sequence[float | str]) -> None:
        for call in self._calls:
            for number, place in call.places:
                call.values[place] = call.cast(values[number])
            getattr(slave, f"set{call.type}")(call.references, call.values)

    def get(self, slave: Any) -> list[float]:
        found = [0.0] * len(self.variables)
        for call in self._calls:
            # Only FMI 3 has arrays, and takes their size.
            size = [len(call.values)] if len(call.values) > len(call.references) else []
            values = getattr(slave, f"get{call.type}")(call.references, *size)
            for number, place in call.places:
                found[number] = float(call.cast(values[place]))
        return found


def _start(variable: Variable, text: str) -> float | str:
    """It matters only for an element of an array that is set along with others."""
    if len(variable.starts) == 1 or variable.kind == "text":
        return 0.0
    return float({"true": "1", "false": "0"}.get(text, text))
