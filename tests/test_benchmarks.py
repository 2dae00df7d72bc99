import numpy as np
import pytest

from benchmarks.trace import Trace, difference


def ramp(start, times, offset=0.0):
    t = np.array(times)
    return Trace(1.0, len(t), t, {"bus_1.vm": 2 * (t - start) + offset}, (start,))


def test_runs_are_compared_from_their_first_event_and_only_where_both_ran():
    coarse = ramp(1.0, [0.0, 1.0, 1.5, 2.0, 5.0], offset=np.array([9, 9, 0.25, -0.5, 9]))
    assert difference(coarse, ramp(0.1, [0.0, 2.0]), "vm").largest == pytest.approx(0.5)


def test_runs_with_different_signals_are_refused():
    other = Trace(1.0, 1, np.zeros(1), {"bus_2.vm": np.zeros(1)}, (0.0,))
    with pytest.raises(RuntimeError, match="only one run"):
        difference(ramp(0.0, [0.0, 1.0]), other, "vm")
