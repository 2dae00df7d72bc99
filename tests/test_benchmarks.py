import numpy as np
import pytest

from benchmarks.peers.curves import Point, bracket, seconds_at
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


def test_the_time_at_an_error_follows_the_power_law_between_two_runs():
    # Second order: a quarter of the error takes twice the time.
    curve = [Point(step, 1 / step, step**2) for step in (8.0, 4.0, 1.0, 0.5)]
    points = bracket(curve, 4.0)
    assert [point.setting for point in points] == [4.0, 1.0]
    assert seconds_at(points, 4.0) == pytest.approx(0.5)


def test_a_program_gets_its_fastest_run_within_the_error_and_none_beyond_its_curve():
    curve = [Point(4.0, 1.0, 0.9), Point(2.0, 2.0, 3.0), Point(1.0, 4.0, 0.5)]
    assert seconds_at(bracket(curve, 1.0), 1.0) == 1.0
    assert bracket(curve, 0.1) == []
