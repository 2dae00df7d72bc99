"""What one timed simulation gives, and how far two of them are apart."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# Around a switching instant, programs keep the value before, the one after, or both.
_SWITCHING = 2.5e-3


@dataclass(frozen=True)
class Trace:
    seconds: float
    steps: int
    t: Values
    signals: dict[str, Values]  # under gridoxide's names
    switched: tuple[float, ...]  # the instants of its events


class Difference(NamedTuple):
    largest: float  # over every element and time
    share: float  # of the quantity's largest swing


def difference(trace: Trace, reference: Trace, quantity: str) -> Difference:
    """At the times of `trace` that both cover, counted from each one's first event."""
    if unmatched := trace.signals.keys() ^ reference.signals.keys():
        raise RuntimeError(f"only one run gave {sorted(unmatched)}")
    times = trace.t - trace.switched[0] + reference.switched[0]
    keep = (times >= reference.t[0]) & (times <= reference.t[-1])
    for instant in trace.switched:
        keep &= np.abs(trace.t - instant) > _SWITCHING
    names = [name for name in trace.signals if name.endswith(f".{quantity}")]
    gaps = [
        np.abs(np.interp(times, reference.t, reference.signals[name]) - trace.signals[name])[keep]
        for name in names
    ]
    largest = float(np.max(gaps))
    return Difference(largest, largest / max(float(np.ptp(trace.signals[n])) for n in names))
