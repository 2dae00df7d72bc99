"""How far the recordings go, in the arrays of `devices/learned_limits.py`."""

import numpy as np

from gridoxide.analysis.learning.samples import Record, Samples, longest_beyond
from gridoxide.language.trace import Values

_SHARES = *np.arange(0.2, 0.95, 0.1).round(1).tolist(), 0.95, 1.05, 1.1, 1.2, 1.3
_SLACK = 0.02  # of the starting voltage: a recorded sag vouches for one that is this much deeper


def stays(samples: Samples) -> Values:
    """Levels that no recording reaches are left to the check of the voltage's range."""
    rows, starts = [], samples.start_inputs[:, 0]
    for share in _SHARES:
        side = np.sign(share - 1)
        if time := longest_beyond(samples, side, (share - side * _SLACK) * starts).max():
            rows.append((share, time))
    return np.reshape(rows, (-1, 2))


def time_after_event(record: Record) -> float:
    return float(record.times[-1] - record.times[~record.has_begun][-1])
