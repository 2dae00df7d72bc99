"""What an optimisation may choose, and the study that a choice makes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gridoxide.analysis.sensitivity.parameters import Chosen, Field
from gridoxide.analysis.sensitivity.trajectory import Derivation
from gridoxide.engine.codes import Form
from gridoxide.errors import InputError
from gridoxide.language.trace import Values
from gridoxide.study import Study
from gridoxide.study.coupling import Profile

Range = tuple[float, float]


@dataclass(frozen=True)
class Unknown:
    name: str
    low: float
    high: float
    start: float
    time: float | None = None  # if it is a point of a profile


class Unknowns:
    """Models' fields first, and then each profile's points. A profile starts from its input's
    value in the flat start, and moves evenly from each point to the next."""

    def __init__(
        self,
        study: Study,
        parameters: Mapping[str, Range],
        profiles: Mapping[str, Range],
        times: Sequence[float],
    ):
        if not (parameters or profiles):
            raise InputError("there is nothing to choose. Give parameters, profiles or both.")
        self._study, self.all, self.times = (
            study,
            list[Unknown](),
            _checked_times(times, profiles, study),
        )
        placeholder = [Chosen("", "", 0.0, 1.0, False)]
        first = Derivation(study, list(parameters), "system.freq", placeholder)
        for pattern, given in parameters.items():
            names = {signal.name for signal in self._fields(first, pattern)}
            for each in first.parameters:
                if isinstance(each, Field) and each.name in names:
                    self._add_field(each, checked_range(pattern, given))
        self.fields, self.warnings = [each.name for each in self.all], first.simulation.warnings
        self._starts, system = dict[str, float](), first.simulation._system
        for pattern, given in profiles.items():
            for signal, form, index in system.signals.select(pattern, "input"):
                if form != Form.ANALOGUE:
                    raise InputError(
                        f"{signal.name} moves in steps, and so can have no smooth profile."
                    )
                low, high = checked_range(pattern, given)
                self._starts[signal.name] = start = float(system.engine.inputs.held[index])
                inside = min(max(start, low), high)
                self.all += [
                    Unknown(signal.name, low, high, inside, t) for t in self.times.tolist()
                ]
        self.low, self.high, self.start = np.array([(u.low, u.high, u.start) for u in self.all]).T

    def _fields(self, first: Derivation, pattern: str) -> list[Any]:
        if pattern.count(".") != 2:
            raise InputError(
                f"'{pattern}' is no model's field, such as gen_1_1.sexs.k. Give an input under "
                "profiles."
            )
        return list(first.simulation.parameters(pattern))

    def _add_field(self, field: Field, bounds: Range) -> None:
        for bound in bounds:
            if objection := field.group.tuning.fields[field.key].objection(bound):
                raise InputError(f"{field.name} has a bound of {bound:g}. Make it {objection}.")
        if bounds[0] == 0 and field.unit == "s":
            raise InputError(f"{field.name} has no derivative at 0 s. Give it a bound above 0.")
        self.all = [each for each in self.all if each.name != field.name]
        self.all.append(Unknown(field.name, *bounds, min(max(field.value, bounds[0]), bounds[1])))

    def parameters_in(self, values: Values) -> dict[str, float]:
        return dict(zip(self.fields, values.tolist(), strict=False))

    def profiles_in(self, values: Values) -> dict[str, Values]:
        """Each with its value at time 0 first."""
        points = values[len(self.fields) :].reshape(len(self._starts), len(self.times))
        return {
            n: np.r_[start, own]
            for (n, start), own in zip(self._starts.items(), points, strict=True)
        }

    def derivation(self, values: Values, outputs: list[str], scratch: Path) -> Derivation:
        """With a column for each unknown, in their order."""
        chosen, profiles = self.parameters_in(values), list(self._study.profiles)
        kept = {key: value for key, value in self._study.parameters.items() if key not in chosen}
        if self._starts:
            file = scratch / "profiles.csv"
            file.write_text(profile_text(np.r_[0.0, self.times], self.profiles_in(values)))
            profiles.append(Profile.model_construct(file=file))
        study = self._study.model_copy(update={"parameters": kept | chosen, "profiles": profiles})
        points = self.all[len(self.fields) :]
        more = [Chosen(f"{u.name} at {u.time!r} s", "", 0.0, 1.0, True) for u in points]
        derivation = Derivation(study, self.fields, outputs, more)
        system, tangents = derivation.simulation._system, derivation.tangents
        table = system.engine.profiles
        for number, each in enumerate(points, start=len(self.fields)):
            is_own = table.input == system.signals.resolve(each.name, "input").index_
            tangents["profiles_value"][number] = is_own & (table.time == each.time)
            tangents["profiles_end_value"][number] = is_own & (table.end == each.time)
        return derivation


def profile_text(times: Values, profiles: Mapping[str, Values]) -> str:
    rows = np.column_stack([times, *profiles.values()]).tolist()
    return "\n".join([",".join(["t", *profiles]), *(",".join(map(repr, row)) for row in rows), ""])


def checked_range(name: str, given: Any) -> Range:
    try:
        low, high = map(float, given)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(
            f"{name} has the bounds {given!r}. Give two rising numbers, as in (0, 10)."
        )
    return low, high


def _checked_times(given: Any, profiles: Mapping[str, Range], study: Study) -> Values:
    try:
        times = np.array(given, np.float64).reshape(len(given))
    except (TypeError, ValueError):
        times = np.array([math.nan])
    is_sound = (np.diff(np.r_[0.0, times]) > 0).all() and (times <= study.solver.end).all()
    if profiles and not (len(times) and is_sound):
        raise InputError(
            f"profiles need times that rise from above 0 to at most the study's end, "
            f"{study.solver.end:g} s, such as times=[10, 20, 30]."
        )
    if len(times) and not profiles:
        raise InputError("times are for profiles. Give some, or leave the times out.")
    return times
