"""An event within a gap of frames. The truth is the run that made the frames."""

import pytest

import gridoxide
from benchmarks.estimator import event, follow


@pytest.mark.parametrize(
    ("trip", "until"),
    [(event(0.41, "branch_trip", "branch_7_8_1"), 0.7), (event(0.35, "unit_trip", "gen_2_1"), 1.0)],
)
def test_a_trip_early_in_a_gap_is_found_at_its_time(two_areas, sent, trip, until):
    frames = [f._replace(values={}) if 0.3 < f.t < until else f for f in sent(2.0, trip)]
    outcome = follow(gridoxide.Estimator(two_areas), frames)
    after = outcome.t > until + 0.05
    assert not outcome.lost[after].any()
    assert (abs(outcome.errors) < 3 * outcome.bounds)[after].all()
    (finding,) = outcome.summary["findings"]
    assert finding["t"] == pytest.approx(trip["t"], abs=0.11)
