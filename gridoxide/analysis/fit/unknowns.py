"""The parameters that a fit adjusts, with their bounds."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from gridoxide.analysis.sensitivity.parameters import names_last
from gridoxide.devices.kind import Case
from gridoxide.errors import InputError, listing
from gridoxide.language.trace import Values
from gridoxide.system.fitting.changes import find_parameters

_USUAL_RANGE = 10.0  # times the starting value, either way


@dataclass(frozen=True)
class Unknowns:
    names: list[str]
    start: Values
    low: Values
    high: Values

    @property
    def scale(self) -> Values:
        return np.where(self.start != 0, np.abs(self.start), self.high - self.low)

    def named(self, values: Values) -> dict[str, float]:
        return dict(zip(self.names, values.tolist(), strict=True))


def find_unknowns(
    case: Case, with_slopes: Callable[[list[str]], Collection[str]], warn: Callable[[str], None]
) -> Unknowns:
    """`with_slopes` gives the parameters that some patterns match and that have a derivative."""
    assert case.study.fit
    wanted, place = case.study.fit.parameters, f"{case.study.origin}: [fit.parameters]"
    found: dict[str, tuple[float, list[float], str]] = {}
    for pattern, bounds in names_last(wanted):
        try:
            matches = find_parameters(pattern, case)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        found |= {signal.name: (value, bounds, pattern) for signal, value in matches.items()}
    usable, rows, zeros = with_slopes(list(wanted)), {}, []
    for name, (value, bounds, pattern) in found.items():
        if name not in usable:
            continue
        if not (bounds or value):
            if "*" not in pattern:
                raise InputError(f"{place}: {name} starts at 0.\nGive it bounds, as [0.0, 1.0].")
            zeros.append(name)
            continue
        low, high = bounds or sorted([value / _USUAL_RANGE, value * _USUAL_RANGE])
        if not low <= value <= high:
            raise InputError(
                f"{place}: {name} starts at {value:g}, outside its bounds of {low:g} and {high:g}."
                "\nWiden them, or give another start under [parameters]."
            )
        rows[name] = value, low, high
    if zeros:
        warn(f"Parameters that start at 0 and have no bounds are not fitted: {listing(zeros)}.")
    if not rows:
        raise InputError(f"{place} leaves nothing to adjust.\nName other parameters.")
    return Unknowns(list(rows), *np.array(list(rows.values())).T)
