"""Numbers as spreadsheets write them into the cells of a CSV file."""

import math
import re
from collections.abc import Iterable

from gridoxide.errors import InputError
from gridoxide.formats import tokens

_WORDS = {"true": 1.0, "false": 0.0}
_GROUPED_BY = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([{mark}][0-9]{{3}})+(?P<decimals>[{other}][0-9]*)?")
    for mark, other in (".,", ",.")
}
_ACCOUNTANTS_MINUS = re.compile(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$")
_GROUPING_BLANK = re.compile(r"(?<=[0-9])\s(?=[0-9]{3}(?![0-9]))")
CURE = "Write one, true or false."


def is_number(cell: str) -> bool:
    text = re.sub(r"[\s,]", "", _ACCOUNTANTS_MINUS.sub(r"-\1\2", cell))
    return cell.lower() in _WORDS or tokens.to_number(text) is not None


def has_decimal_commas(cells: Iterable[str], separator: str) -> bool:
    """Between semicolons a comma is decimal. Elsewhere, 1,250 alone would not tell."""
    with_commas = (cell for cell in cells if "," in cell)
    return any(separator == ";" or not _GROUPED_BY[","].fullmatch(cell) for cell in with_commas)


def may_be_grouped(cells: Iterable[str]) -> str:
    """A cell such as 1.250, if no other shows that its mark is decimal."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    in_doubt = all(re.fullmatch(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}", cell) for cell in marked)
    return marked[0] if marked and in_doubt else ""


def number(cell: str, place: str, decimal_commas: bool, cure: str = CURE) -> float:
    """NaN for an empty cell."""
    if not cell:
        return math.nan
    text = _ACCOUNTANTS_MINUS.sub(r"-\1\2", _GROUPING_BLANK.sub("", cell))
    grouping, decimal = ".," if decimal_commas else ",."
    if grouped := _GROUPED_BY[grouping].fullmatch(text):
        if not grouped["decimals"] and text.count(grouping) == 1:
            reason = ", since other cells have a decimal comma" * decimal_commas
            raise InputError(
                f"{place}: {tokens.shown(cell)} is ambiguous{reason}.\n"
                f"Write {text.replace(grouping, '')} or {text.replace(grouping, decimal)}."
            )
        text = text.replace(grouping, "")
    value = _WORDS.get(cell.lower(), tokens.to_number(text.replace(decimal, ".")))
    if value is None:
        raise InputError(f"{place}: {tokens.shown(cell)} is no finite number.\n{cure}")
    return value
