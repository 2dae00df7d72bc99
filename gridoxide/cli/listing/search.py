"""Chooses elements by words, kinds, voltages and areas."""

import math
import re
from collections.abc import Callable, Collection, Sequence

from gridoxide.cli.listing.elements import Element
from gridoxide.errors import InputError, suggestion
from gridoxide.network.grid import Buses

KINDS = "bus branch gen load shunt dc vsc port controller block relay area system"
_SIGNAL = re.compile(
    rf"((?:{KINDS.replace(' ', '|')})(?:_[\w*]*|\*[\w*]*)|system|\*[\w*]*)\.([\w.*]+)", re.I
)
_KV = re.compile(r"([0-9]*\.?[0-9]+)?(-)?([0-9]*\.?[0-9]+)?")


class Word:
    """A bus number, a part of a name, a pattern with `*`, or a signal's name or pattern."""

    def __init__(self, text: str):
        signal = _SIGNAL.fullmatch(text)
        self.is_signal = bool(signal)
        self.attribute = _matcher(signal[2] if signal else "*")
        self._text = signal[1] if signal else text.strip()

    def test(self, buses: Buses, names: Collection[str]) -> Callable[[Element], bool]:
        text = self._text
        if re.fullmatch("[0-9]{1,10}", text):
            rows = {row for row, number in enumerate(buses.number.tolist()) if number == int(text)}
            return lambda element: not rows.isdisjoint(element.buses)
        # A whole name means that element: bus_1 is not also bus_10.
        is_name = self.is_signal or text.lower() in names
        fits = _matcher(text if is_name or "*" in text else f"*{text}*")
        rows = {row for row, label in enumerate(buses.label) if not is_name and fits(label)}
        has_alias = is_name and "*" not in text
        return lambda element: (
            fits(element.name)
            or not rows.isdisjoint(element.buses)
            or (has_alias and fits(element.alias))
            or (not is_name and any(map(fits, element.models)))
        )


class Search:
    """An element must meet one value of each choice that is given."""

    def __init__(
        self, words: Sequence[str], kinds: Sequence[str], kv: Sequence[str], areas: Sequence[int]
    ):
        self.words, self._areas = [Word(each) for each in words], set(areas)
        self._kinds, self._bands = {_kind(each) for each in kinds}, [_band(each) for each in kv]

    def among(
        self, elements: Collection[Element], buses: Buses
    ) -> list[tuple[Element, list[Word]]]:
        """Each with the words that it fits."""
        base_kv, area = buses.base_kv.tolist(), buses.area.tolist()

        def is_in_band(row: int) -> bool:
            return any(low <= base_kv[row] <= high for low, high in self._bands)

        def is_in_area(element: Element) -> bool:
            return not self._areas.isdisjoint([element.area, *(area[row] for row in element.buses)])

        chosen = [
            each
            for each in elements
            if (not self._kinds or each.kind in self._kinds)
            and (not self._bands or any(map(is_in_band, each.buses)))
            and (not self._areas or is_in_area(each))
        ]
        if not self.words:
            return [(each, []) for each in chosen]
        names = {name.lower() for each in elements for name in (each.name, each.alias) if name}
        tests = [(word, word.test(buses, names)) for word in self.words]
        fitted = ((each, [word for word, test in tests if test(each)]) for each in chosen)
        return [(each, words) for each, words in fitted if words]


def _matcher(pattern: str) -> Callable[[str], bool]:
    """In any case. Only `*` is special."""
    compiled = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.I | re.S)
    return lambda text: bool(compiled.fullmatch(text))


def _kind(text: str) -> str:
    kind = "gen" if text.lower() == "unit" else text.lower()  # as `screen --each` calls it
    if kind not in KINDS.split():
        raise InputError(
            f"--kind {text}: there is no such kind.{suggestion(kind, KINDS.split())}\n"
            f"Give one of {KINDS.replace(' ', ', ')}."
        )
    return kind


def _band(text: str) -> tuple[float, float]:
    found = _KV.fullmatch(text.lower().removesuffix("kv").strip())
    if found and (found[1] or found[3]) and (found[2] or not found[3]):
        low, high = float(found[1] or 0), float(found[3] or (math.inf if found[2] else found[1]))
        if low <= high:
            return low * (1 - 1e-6), high * (1 + 1e-6)  # files save 13.8 as 13.800001 too
    raise InputError(
        f"--kv {text}: give a voltage such as 138, or a range such as 100-400 or 230-."
    )
