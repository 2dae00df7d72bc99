"""Checks of the numbers that the small-signal functions and `optimise` take."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from gridoxide.assembly.kinds import Array
from gridoxide.errors import InputError


def checked_count(count: Any, name: str) -> int:
    if not isinstance(count, Integral) or int(count) < 1:
        raise InputError(f"the {name} must be a whole number of at least 1, not {count!r}.")
    return int(count)


def checked_band(band: Any) -> tuple[float, float]:
    try:
        low, high = map(float, band)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < low < high < math.inf:
        raise InputError(
            f"a band is two rising frequencies in Hz above 0, such as 0.1 and 2, not {band!r}."
        )
    return low, high


def checked_frequencies(frequencies: Any) -> Array:
    try:
        given = np.atleast_1d(frequencies).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        given = np.array([math.nan])
    if given.ndim != 1 or not np.isfinite(given).all():
        raise InputError("give the frequencies as a list of finite numbers, in Hz.")
    return given
