"""`modes`: eigenvalues, participation factors and mode shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import scipy.linalg

from gridoxide.analysis.arguments import checked_band, checked_count
from gridoxide.analysis.descriptor import NEUTRAL, Descriptor, describe
from gridoxide.analysis.linear import MOST_DENSE_STATES
from gridoxide.analysis.point import Point, Source
from gridoxide.analysis.search import MOST_DAMPING, Search, damping_ratio
from gridoxide.analysis.solving import Algebraic
from gridoxide.assembly.kinds import Array
from gridoxide.devices.warnings import log
from gridoxide.errors import InputError, listing

MOST_STATES_FOR_ALL = 2000
BAND, COUNT = (0.1, 2.0), 20
_MOST_LISTED = 10


@dataclass(frozen=True)
class Mode:
    eigenvalue: complex
    _states: Sequence[str] = field(repr=False, compare=False)
    _shares: Array = field(repr=False, compare=False)
    _units: Sequence[str] = field(repr=False, compare=False)
    _speeds: Array = field(repr=False, compare=False)

    @property
    def frequency_hz(self) -> float:
        return self.eigenvalue.imag / math.tau

    @property
    def damping_ratio(self) -> float:
        return float(damping_ratio(np.array(self.eigenvalue))) + 0.0

    @property
    def participation(self) -> dict[str, float]:
        """Each state's share in the mode, largest first. They sum to 1."""
        return _largest_first(self._states, self._shares)

    @property
    def shape(self) -> dict[str, complex]:
        """Each unit's swing in speed, largest first, as a share of the largest."""
        return _largest_first(self._units, self._speeds)


@dataclass(frozen=True)
class Modes:
    modes: list[Mode]  # least damped first, with one of each conjugate pair
    time: float
    states: int
    method: str
    band: tuple[float, float] | None
    unstable: list[complex]  # every one that was found, in the band or not
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        """What `gridoxide modes --json` prints."""
        head = {"version": 1, "t": self.time, "states": self.states, "method": self.method}
        return head | {
            "band": self.band and list(self.band),
            "unstable": [{"real": each.real, "imag": each.imag} for each in self.unstable],
            "notes": self.notes,
            "modes": [_summary(mode) for mode in self.modes],
        }


def _largest_first(names: Sequence[str], values: Array, most: int | None = None) -> dict[str, Any]:
    order = np.argsort(-np.abs(values), kind="stable")[:most]
    return {names[k]: values[k].item() for k in order if values[k]}


def _summary(mode: Mode) -> dict[str, Any]:
    shape = _largest_first(mode._units, mode._speeds, _MOST_LISTED)
    return {
        "real": mode.eigenvalue.real,
        "imag": mode.eigenvalue.imag,
        "frequency_hz": mode.frequency_hz,
        "damping_ratio": mode.damping_ratio,
        "participation": _largest_first(mode._states, mode._shares, _MOST_LISTED),
        "shape": {
            unit: {"magnitude": abs(swing), "angle_deg": float(np.angle(swing, deg=True))}
            for unit, swing in shape.items()
        },
    }


def modes(
    source: Source,
    *,
    at: float | None = None,
    band: tuple[float, float] | None = None,
    count: int | None = None,
    method: Literal["auto", "dense", "sparse"] = "auto",
) -> Modes:
    """All of a small system's modes; of a large one, the `count` least damped in `band` (Hz)."""
    return find_modes(source, at, band, count, method, counts_zeros=True)


def find_modes(
    source: Source,
    at: float | None,
    band: tuple[float, float] | None,
    count: int | None,
    method: str,
    counts_zeros: bool,
) -> Modes:
    """Without `counts_zeros`, eigenvalues of zero come on top of the `count` others."""
    band = None if band is None else checked_band(band)
    count = None if count is None else checked_count(count, "count")
    if method not in ("auto", "dense", "sparse"):
        raise InputError(f"there is no method {method!r}. Choose auto, dense or sparse.")
    point = Point(source, at)
    speeds = point.system.signals.expand("gen_*.omega", "output")
    model, notes = describe(point, [], speeds)
    states, algebraic = int((~model.is_reference).sum()), Algebraic(model)
    if method == "auto" or not states:
        method = "dense" if states <= MOST_STATES_FOR_ALL else "sparse"
    if method == "dense":
        values, right, left = _all_modes(model, algebraic)
        found = values = _tidied(values)
    else:
        band, count = band or BAND, count or COUNT
        search = Search(model, band, count)
        values, right, left = search.modes()
        unlisted = [each for each in search.found if not _is_listed(each, values)]
        values, found = _tidied(values), _tidied(np.r_[values, unlisted])
        if not search.complete:
            notes.append("The search did not cover the whole band. Narrow it, or ask for fewer.")
        elif len(values) < count:
            notes.append(f"No other mode in the band is damped by less than {MOST_DAMPING:.0%}.")

    low, high = band or (0.0, math.inf)
    order = np.lexsort((-values.real, damping_ratio(values)))
    order = order[(values.imag[order] >= math.tau * low) & (values.imag[order] <= math.tau * high)]
    if count is not None:
        order = order[np.cumsum((values[order] != 0) | counts_zeros) <= count]
    units = [each.signal.name.partition(".")[0] for each in speeds]
    shapes = _shapes(model, algebraic, right[:, order])
    shares, names = _participation(model, right[:, order], left[:, order]), model.names.tolist()
    chosen = [
        Mode(complex(value), names, shares[:, k], units, shapes[:, k])
        for k, value in enumerate(values[order])
    ]
    unstable = sorted(found[found.real > 0].tolist(), key=lambda each: -each.real)
    if others := [each for each in unstable if not _is_listed(each, values[order])]:
        described = [f"{each.real:.3g}/s at {each.imag / math.tau:.3g} Hz" for each in others]
        notes.append(f"Modes that are not listed grow too: {listing(described)}.")
    return Modes(chosen, point.simulation.time, states, method, band, unstable, notes)


def _is_listed(value: complex, listed: Array) -> bool:
    return bool(np.isclose(listed, value, rtol=1e-5).any())


def _tidied(values: Array) -> Array:
    parts = values.astype(np.complex128).view(np.float64)
    return np.where(np.abs(parts) < NEUTRAL, 0.0, parts).view(np.complex128)


def _all_modes(model: Descriptor, algebraic: Algebraic) -> tuple[Array, Array, Array]:
    if model.states > MOST_DENSE_STATES:
        raise InputError(f"{model.states} states are too many for the dense method. Use sparse.")
    log.info("Finding the eigenvalues of %d states", model.states)
    matrix, inner = algebraic.state_matrix(), ~model.is_reference
    if not inner.any():
        none = np.zeros((model.states, 0), complex)
        return np.zeros(0, complex), none, none
    values, inner_left, inner_right = scipy.linalg.eig(matrix[np.ix_(inner, inner)], left=True)
    kept = values.imag >= -NEUTRAL
    values = values[kept]
    right, left = np.zeros((2, model.states, len(values)), complex)
    right[inner], left[inner] = inner_right[:, kept], inner_left[:, kept].conj()
    # A reference angle follows the others as their integral.
    right[~inner] = matrix[~inner] @ right / np.where(np.abs(values) > NEUTRAL, values, np.inf)
    return values, right, left


def _participation(model: Descriptor, right: Array, left: Array) -> Array:
    """In absolute angles, so that the choice of reference leaves no mark."""
    relative = np.flatnonzero((model.reference >= 0) & ~model.is_reference)
    right[relative] += right[model.reference[relative]]
    np.subtract.at(left, model.reference[relative], left[relative])
    shares = np.abs(right * left)
    # Where eigenvalues coincide with too few vectors, left and right may share no state.
    shares = np.where(shares.any(axis=0), shares, np.abs(right))
    return np.asarray(shares / shares.sum(axis=0))


def _shapes(model: Descriptor, algebraic: Algebraic, right: Array) -> Array:
    speeds = model.c @ algebraic.completed(right)
    # What is left of a mode that moves no rotor is round-off.
    speeds[np.abs(speeds) < 1e-13 * np.abs(right).max(axis=0, initial=0.0)] = 0.0
    if len(speeds):
        largest = np.take_along_axis(speeds, np.abs(speeds).argmax(axis=0)[None], axis=0)
        speeds /= np.where(largest == 0, 1.0, largest)
    return np.asarray(speeds)
