"""What an optimisation may choose, and the study that a choice makes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gridoxide.analysis.sensitivity.parameters import (
    Chosen,
    Field,
    names_last,
    profile_points,
    with_fields,
)
from gridoxide.analysis.sensitivity.trajectory import Derivation
from gridoxide.devices.signals import Resolved
from gridoxide.engine.codes import Form
from gridoxide.errors import InputError
from gridoxide.language.trace import Values
from gridoxide.study import Study
from gridoxide.study.coupling import Profile
from gridoxide.system.system import System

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
        # Limits must hold at every step, whichever rows the study keeps.
        solver = study.solver.model_copy(update={"output_interval": None})
        study = study.model_copy(update={"solver": solver})
        for pattern in (each for each in parameters if str(each).count(".") != 2):
            raise InputError(
                f"'{pattern}' is no model's field, such as gen_1_1.sexs.k. Only those can be "
                "chosen as parameters, and inputs as profiles."
            )
        self._study, self.all, self.times = (
            study,
            list[Unknown](),
            _checked_times(times, profiles, study),
        )
        placeholder = [Chosen("", "", 0.0, 1.0, False)]
        first = Derivation(study, list(parameters), "system.freq", placeholder)
        for pattern, given in names_last(parameters):
            names = {signal.name for signal in first.simulation.parameters(pattern)}
            for each in first.parameters:
                if isinstance(each, Field) and each.name in names:
                    self._add_field(each, checked_range(pattern, given))
        self.fields, self.warnings = [each.name for each in self.all], first.simulation.warnings
        self._starts: dict[str, float] = {}
        for pattern, given in names_last(profiles):
            for input_ in first.simulation._system.signals.select(pattern, "input"):
                self._add_profile(first.simulation._system, input_, checked_range(pattern, given))
        self.low, self.high, self.start = np.array([(u.low, u.high, u.start) for u in self.all]).T

    def _add_field(self, field: Field, bounds: Range) -> None:
        for bound in bounds:
            if objection := field.group.tuning.fields[field.key].objection(bound):
                raise InputError(f"{field.name} has a bound of {bound:g}. Make it {objection}.")
        if bounds[0] == 0 and field.unit == "s":
            raise InputError(f"{field.name} has no derivative at 0 s. Give it a bound above 0.")
        self.all = [each for each in self.all if each.name != field.name]
        self.all.append(Unknown(field.name, *bounds, min(max(field.value, bounds[0]), bounds[1])))

    def _add_profile(self, system: System, chosen: Resolved, bounds: Range) -> None:
        name, index = chosen.signal.name, chosen.index_
        if chosen.code != Form.ANALOGUE:
            raise InputError(f"{name} moves in steps, and so can have no smooth profile.")
        if index in system.script.drivers or index in system.engine.profiles.input:
            driver = system.script.drivers.get(index, "a [[profile]]")
            raise InputError(f"{name} is set by {driver} already. Take it out of there.")
        self._starts.pop(name, None)
        self._starts[name] = start = float(system.engine.inputs.held[index])
        inside = min(max(start, bounds[0]), bounds[1])
        self.all = [each for each in self.all if each.name != name]
        self.all += [Unknown(name, *bounds, inside, time) for time in self.times.tolist()]

    @property
    def inputs(self) -> list[str]:
        return list(self._starts)

    def courses(self, values: Values, times: Values) -> dict[str, tuple[Values, Values]]:
        """Each profile at those times, and its derivatives with respect to every unknown."""
        points, found = np.r_[0.0, self.times], {}
        for name, own in self.profiles_in(values).items():
            weights = (
                np.interp(times, points, (points == each.time) & (each.name == name))
                for each in self.all
            )
            found[name] = np.interp(times, points, own), np.column_stack(list(weights))
        return found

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
        study = with_fields(self._study, self.parameters_in(values))
        if self._starts:
            file = scratch / "profiles.csv"
            file.write_text(profile_text(np.r_[0.0, self.times], self.profiles_in(values)))
            profiles = [*study.profiles, Profile.model_construct(file=file)]
            study = study.model_copy(update={"profiles": profiles})
        points = [profile_points(u.time, {u.name: 1.0}) for u in self.all if u.time is not None]
        return Derivation(study, self.fields, outputs, points)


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
