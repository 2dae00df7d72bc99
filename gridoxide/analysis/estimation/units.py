"""Names the columns whose first values would fit the power flow in another unit or sign."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.phasors import Channels, Frame
from gridoxide.errors import listing
from gridoxide.language.trace import Values

_LEAST_SIZE = 0.05  # pu; a smaller phasor's size and angle are mostly noise
_NEAR, _FAR = 0.1, 0.2  # rad from the power flow, at which an angle fits, and is wrong
_SAME_ANGLES = 0.1  # s within which the angles' common reference keeps still
_DEGREE_VOTE = 0.6  # against 1 for radians, since all angles look alike once divided by 57
_LEAST_FACTOR = 0.3  # a logarithm; a unit that is nearer than this cannot be told
_FACTOR_SHARE = 0.2  # of a factor's logarithm, within which a size fits it
# A start that is a little off the power flow can move any current by this share of the largest.
_STRAY_SHARE = 0.1
_ROOT_3 = math.sqrt(3)

_DEGREES = "in degrees. Give rad, or in a file put (deg) after the name"
_REVERSED = "reversed. Give the current into the branch at the bus named first: add half a turn"
_MIRRORED = "of the wrong sign. Give an angle that is negative when the current lags"

_Mistake = tuple[str, str, float]  # a column, its cure, and its distance from the power flow in pu


class UnitCheck:
    def __init__(self, model: Model, channels: Channels):
        self._model, self._channels, self._flat = model, channels, model.start()[1]
        self._first: dict[str, tuple[float, float]] = {}  # each column's time and value
        self._named: set[str] = set()
        self._checked = 0  # columns
        flows = np.hypot(*(self._flat[places] for places in model.power_places))
        self._stray = _STRAY_SHARE * flows.max(initial=0.0) / model.grid.base_mva

    def note(self, name: str, t: float, value: float) -> None:
        if name not in self._first and 0 < abs(value) < 1e12:
            self._first[name] = t, value

    def check(self) -> None:
        """Warn of each column at most once."""
        if self._checked == len(self._first):
            return
        self._checked, groups = len(self._first), defaultdict(list)
        sizes, angles = dict[str, complex](), dict[str, complex]()
        for name in self._first:
            channel = self._channels.found[name]
            (phasor,) = Frame(0.0, {channel: 0.0}, self._channels).phasors(self._flat)
            if abs(phasor) > _LEAST_SIZE:
                (angles if channel.is_angle else sizes)[name] = phasor
        found = [*self._wrong_sizes(sizes), *self._wrong_angles(angles)]
        # A small current is named only along with a value that leaves no doubt of the mistake.
        sure = {c for name, c, miss in found if miss > self._stray or name.endswith(("vm", "va"))}
        for name, cure, _ in found:
            if cure in sure and name not in self._named:
                self._named.add(name)
                groups[cure].append(name)
        for cure, names in groups.items():
            self._model.warnings.warn(
                f"Against the study's power flow, the first values of {listing(names)} seem to "
                f"be {cure}."
            )

    def _wrong_sizes(self, phasors: dict[str, complex]) -> Iterator[_Mistake]:
        for name, phasor in phasors.items():
            ratio = abs(self._first[name][1]) * self._channels.found[name].scale / abs(phasor)
            logs = {
                cure: math.log(factor) for cure, factor in self._factors(name).items() if factor
            }
            miss, cure = min((abs(math.log(ratio) - log), cure) for cure, log in logs.items())
            if abs(logs[cure]) > max(_LEAST_FACTOR, miss / _FACTOR_SHARE):
                yield name, cure, abs((ratio - 1) * phasor)

    def _factors(self, name: str) -> dict[str, float]:
        """By its cure, the factor by which each mistake makes a magnitude too large."""
        channel = self._channels.found[name]
        if name.endswith(".im"):
            return {
                "": 1.0,
                "in A. Give kA, or in a file put (A) after the name": 1e3,
                "in pu. Give kA: multiply by the base MVA, over √3 times the kV": channel.scale,
                "√3 times too large. Give the current in one line": _ROOT_3,
                "√3 times too small. Give the current in one line": 1 / _ROOT_3,
            }
        kv = float(self._model.grid.buses.base_kv[self._channels.bus[channel.phasor]])
        return {
            "": 1.0,
            "in kV. Give pu, or in a file put (kV) after the name": kv,
            "in V. Give pu, or in a file put (V) after the name": 1e3 * kv,
            "in kV to neutral. Give pu: multiply by √3, over the bus's kV": kv / _ROOT_3,
            "in V to neutral. Give pu: multiply by √3, over the bus's V": 1e3 * kv / _ROOT_3,
        }

    def _wrong_angles(self, phasors: dict[str, complex]) -> Iterator[_Mistake]:
        times = sorted(self._first[name][0] for name in phasors)
        names = [
            n for n in phasors if abs(self._first[n][0] - times[len(times) // 2]) < _SAME_ANGLES
        ]
        if not names:
            return
        given = np.array([self._first[name][1] for name in names])
        own = np.angle([phasors[name] for name in names])
        is_current = np.array([name.endswith(".ia") for name in names])
        own += _reference(given - own, np.radians(given) - own, is_current)
        for name, angle, expected in zip(names, given.tolist(), own.tolist(), strict=True):
            cures = {_DEGREES: math.radians(angle)}
            if name.endswith(".ia") and abs(angle) <= math.tau:
                cures = {_REVERSED: angle + math.pi, _MIRRORED: -angle} | cures
            fits = [cure for cure, cured in cures.items() if _apart(cured - expected) < _NEAR]
            # Many degrees, taken as radians, may wrap to the right angle by chance.
            if fits and (abs(angle) > math.tau or _apart(angle - expected) > _FAR):
                miss = abs(2 * math.sin((angle - expected) / 2) * phasors[name])
                yield name, fits[0], math.inf if abs(angle) > math.tau else miss


def _reference(leads: Values, degree_leads: Values, is_current: NDArray[np.bool_]) -> float:
    """The common angle on which most columns agree. Currents may all be reversed, so a voltage
    gives it if there is one."""
    sources = ~is_current | is_current.all()
    trials = np.r_[leads[sources], degree_leads[sources]]
    fits, degree_fits = (_apart(each - trials[:, None]) < _NEAR for each in (leads, degree_leads))
    return float(trials[np.maximum(fits, _DEGREE_VOTE * degree_fits).sum(axis=1).argmax()])


def _apart(angles: Values | float) -> Values:
    return np.asarray(abs((angles + np.pi) % math.tau - np.pi))
