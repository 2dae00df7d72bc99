"""Frames that come late, or with a wrong time stamp."""

import numpy as np
import pandas as pd
import pytest

import gridoxide
from benchmarks.estimator import event, follow


@pytest.fixture(scope="module")
def frames(sent):
    return [each for each in sent(1.6) if each.values]


@pytest.mark.parametrize("stamps", [[1.7], [3.0, 3.04, 1e9]])
@pytest.mark.parametrize("is_asked", [False, True])
def test_stamps_ahead_leave_no_trace_in_the_estimates(two_areas, frames, stamps, is_asked):
    clean, estimator = gridoxide.Estimator(two_areas), gridoxide.Estimator(two_areas)
    expected = follow(clean, frames[:8])
    follow(estimator, frames[:4])
    for stamp in stamps:
        estimator.add(stamp, {"bus_7.vm": 0.5 if stamp == 1e9 else 0.96})
        estimator.estimate(stamp if is_asked else frames[3].t)
    outcome = follow(estimator, frames[4:8])
    assert outcome.errors == pytest.approx(expected.errors[4:], abs=1e-9)
    assert outcome.bounds == pytest.approx(expected.bounds[4:], abs=1e-9)
    assert outcome.summary["findings"] == outcome.summary["lost"] == []
    assert outcome.summary["frames"] == expected.summary["frames"] | {"skipped": len(stamps)}
    assert f"A frame was stamped {stamps[0]:g} s" in outcome.summary["warnings"][-1]


def test_an_estimate_takes_only_the_frames_until_its_time(two_areas, frames):
    clean, estimator = gridoxide.Estimator(two_areas), gridoxide.Estimator(two_areas)
    estimator.add(0.9, {"bus_7.vm": 0.5})
    errors = follow(estimator, frames[:4]).errors
    assert errors == pytest.approx(follow(clean, frames[:4]).errors, abs=1e-9)


@pytest.mark.parametrize("ahead", [5.0, 1e9])
def test_a_clock_that_stays_ahead_costs_a_fresh_start_but_no_turn(two_areas, frames, ahead):
    """The PMUs' reference stands just short of half a turn, and then just past it."""
    estimator = gridoxide.Estimator(two_areas, {"estimator": {"patience": 0.1}})
    for number, frame in enumerate(frames[:40]):
        turn, is_wrong = (3.1 if number < 12 else 3.2), 3 <= number < 12
        values = {name: v + turn * name.endswith("a") for name, v in frame.values.items()}
        values["bus_7.vm"] -= 0.4 * (number == 11)
        if estimator.add(frame.t + ahead * is_wrong, values):
            now = estimator.estimate()
    assert (now.t, now.values[0]) == pytest.approx((frame.t, frame.truth[0] + 3.2), abs=0.02)
    assert estimator.summary()["findings"] == []
    assert all(span["to"] <= frame.t for span in estimator.summary()["lost"])
    assert "started afresh" in estimator.summary()["warnings"][-1]


def test_frames_that_are_steadily_late_are_not_called_absent(two_areas, frames):
    estimator = gridoxide.Estimator(two_areas)
    estimator.estimate(1.48)
    for frame in frames[:5]:
        estimator.add(frame.t, frame.values)
        assert estimator.estimate(frame.t + 1.5).lost.startswith("the frames come late")
    assert "Raise patience" in estimator.summary()["warnings"][-1]
    assert estimator.estimate(3.0).lost == "no frame has come for over 1 s"
    assert np.isinf(estimator.estimate(3.0).bounds).all()


def test_one_frame_stamped_a_little_ahead_is_set_aside(two_areas, sent):
    """It is out by as much as the grid has swung in that time."""
    ahead = 0.31
    fault = event(0.11, "bus_fault", "bus_8"), event(0.21, "clear_fault", "bus_8")
    swing = [each for each in sent(0.8 + ahead, *fault) if each.values]
    odd, estimator = swing.pop(15), gridoxide.Estimator(two_areas)
    follow(estimator, swing[:15])
    estimator.add(odd.t + ahead, odd.values)
    outcome = follow(estimator, swing[15:])
    expected = follow(gridoxide.Estimator(two_areas), swing)
    assert not outcome.lost.any()
    assert (abs(outcome.errors - expected.errors[15:]) < 0.1 * expected.bounds[15:]).all()
    wrong = {"t": round(odd.t + ahead, 3), "type": "wrong_frame", "target": "system"}
    assert outcome.summary["findings"] == [*expected.summary["findings"], wrong]
    assert "the PMUs' clocks" in outcome.summary["warnings"][0]


@pytest.mark.parametrize("stamps", [[1000.0], [2.0, 2.04]])
def test_a_recordings_last_rows_are_skipped_if_they_leap_ahead(two_areas, frames, tmp_path, stamps):
    times = [each.t for each in frames[:6]] + stamps
    table = pd.DataFrame([each.values for each in frames[: len(times)]], pd.Index(times, name="t"))
    table.to_csv(tmp_path / "frames.csv")
    summary = gridoxide.estimate(two_areas, tmp_path / "frames.csv").summary
    assert summary["t"] == pytest.approx(frames[5].t)
    assert (summary["frames"]["used"], summary["frames"]["skipped"]) == (6, len(stamps))
    assert summary["findings"] == []
    assert "Check the PMUs' clocks" in summary["warnings"][-1]
