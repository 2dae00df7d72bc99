"""Time stamps, as recorders and spreadsheets write them."""

import re
import warnings

import numpy as np
from numpy.typing import NDArray

from gridoxide.errors import InputError
from gridoxide.formats.tokens import shown

_TIME_OF_DAY = re.compile(r"\d:\d\d")
_ONLY_TIME, _DAY = re.compile(r"\s*\d\d?:[\d:.]+\s*([AP]M)?$", re.I), 86_400
_DECIMAL_COMMA = re.compile(r"(?<=:\d\d),(?=\d)")


def is_stamp(cell: str) -> bool:
    return bool(_TIME_OF_DAY.search(cell))


def seconds_of(stamps: list[tuple[str, str]]) -> NDArray[np.float64]:
    """Seconds from the first. Each stamp comes after its place in the file."""
    import pandas as pd

    texts = pd.Series([_DECIMAL_COMMA.sub(".", text) for _, text in stamps])
    readings: list[NDArray[np.float64]] = []
    for day_first in (False, True):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the day's place, which is settled below
            read = pd.to_datetime(
                texts, format="mixed", dayfirst=day_first, utc=True, errors="coerce"
            )
        if len(wrong := np.flatnonzero(read.isna() | ~texts.map(is_stamp))):
            place, text = stamps[wrong[0]]
            raise InputError(
                f"{place}: {shown(text)} is no time stamp.\n"
                "Write one such as 2024-03-01 14:05:09.033, or seconds in every row."
            )
        readings.append(((read - read[0]) / pd.Timedelta(seconds=1)).to_numpy(np.float64))
    # The two differ only past midnight, where the wrong one leaps by a month.
    seconds = min(readings, key=lambda each: float(np.abs(each).max()))
    # Stamps with no date start again at midnight.
    return np.unwrap(seconds, period=_DAY) if _ONLY_TIME.match(texts[0]) else seconds
