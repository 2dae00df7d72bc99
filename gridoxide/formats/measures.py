"""The units that recordings come in, and angles that wrap."""

import math
import re

import numpy as np
from numpy.typing import NDArray

# Each spelling, with gridoxide's own unit and how many of those it is.
_UNITS = {
    word: (own, size)
    for words, own, size in (
        ("rad radian radians", "rad", 1.0),
        ("deg degree degrees °", "rad", math.pi / 180),
        ("pu perunit", "pu", 1.0),
        ("% percent", "pu", 0.01),
        ("hz", "Hz", 1.0),
        ("mhz", "Hz", 1e-3),
        ("kv", "kV", 1.0),
        ("v volt volts", "kV", 1e-3),
        ("ka", "kA", 1.0),
        ("a amp amps", "kA", 1e-3),
        ("mw", "MW", 1.0),
        ("kw", "MW", 1e-3),
        ("w", "MW", 1e-6),
        ("mvar mvars", "Mvar", 1.0),
        ("kvar", "Mvar", 1e-3),
        ("var", "Mvar", 1e-6),
    )
    for word in words.split()
}
_NEIGHBOURS = 10  # samples on each side of a gap, which give the angle's rate across it


def _known(unit: str) -> tuple[str, float]:
    plain = re.sub(r"[.\s]", "", unit.lower())
    return _UNITS.get(plain, (plain, 1.0))


def are_same(unit: str, other: str) -> bool:
    return _known(unit) == _known(other)


def unit_in_name(name: str) -> str:
    """As in angle_deg or P MW. A single letter, as in phase_a, is no unit."""
    _, *rest = re.split(r"[_ ]", name)
    return rest[-1] if rest and len(rest[-1]) > 1 and rest[-1].lower() in _UNITS else ""


def scale(given: str, wanted: str, base_kv: float = 0.0) -> float | None:
    """What a value in `given` is multiplied by; None if the two measure different things."""
    (kind, size), (wanted_kind, wanted_size) = _known(given), _known(wanted)
    if (kind, wanted_kind) == ("kV", "pu") and base_kv > 0:
        return size / base_kv / wanted_size
    return size / wanted_size if kind == wanted_kind else None


def unwrapped(times: NDArray[np.float64], angles: NDArray[np.float64]) -> NDArray[np.float64]:
    """Off nominal frequency an angle may turn far within a gap, so it keeps its rate there."""
    known = ~np.isnan(angles)
    spans, moves = np.diff(times[known]), np.diff(np.unwrap(angles[known]))
    if (spans > 0).any():
        is_gap = spans > 2.5 * np.median(spans[spans > 0])
        for gap in np.flatnonzero(is_gap):
            near = slice(max(gap - _NEIGHBOURS, 0), gap + _NEIGHBOURS + 1)
            usual = ~is_gap[near] & (spans[near] > 0)
            if usual.any():
                expected = np.median(moves[near][usual] / spans[near][usual]) * spans[gap]
                moves[gap] += math.tau * np.round((expected - moves[gap]) / math.tau)
    turns = np.round(np.cumsum(moves - np.diff(angles[known])) / math.tau)
    result = angles.copy()
    result[known] += math.tau * np.r_[0.0, turns]
    return result
