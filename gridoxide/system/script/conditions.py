"""Sorts the relays' conditions by the signals that they watch."""

from typing import NamedTuple

import numpy as np

from gridoxide.assembly.pattern import joined
from gridoxide.engine.state import Conditions
from gridoxide.native import Indices
from gridoxide.system.script.probes import probes_of


class Condition(NamedTuple):
    probe: int
    index_: int
    sign: float  # 1 for above, and -1 for below
    threshold: float
    relative: bool = False


def condition_table(by_relay: list[list[Condition]]) -> tuple[Conditions, Indices]:
    """With the place that each of the given conditions has in it."""
    given = np.array([each for own in by_relay for each in own], np.float64).reshape(-1, 5)
    probe, index, sign, threshold, relative = given.T
    signals, signal = np.unique(np.c_[probe, index, sign, relative], axis=0, return_inverse=True)
    order, count = np.lexsort([sign * threshold, signal.ravel()]), len(signals)
    relay = np.repeat(np.arange(len(by_relay)), joined([[len(own) for own in by_relay]]))
    table = Conditions(
        probes=probes_of(signals[:, 0], signals[:, 1]),
        sign=signals[:, 2],
        relative=joined([signals[:, 3]]),
        offset=np.zeros(count),
        level=np.zeros(count),
        slope=np.zeros(count),
        first=joined([np.searchsorted(signal.ravel()[order], np.arange(count + 1))]),
        unmet=np.zeros(count, np.int32),
        bound=(sign * threshold)[order],
        signal=joined([signal.ravel()[order]]),
        relay=joined([relay[order]]),
    )
    return table, joined([np.argsort(order)])
