"""An island whose loss looks, at the PMUs, like a step of load."""

import numpy as np
import pytest

import gridoxide
from benchmarks.estimator import event, follow, frames

# Bus 3 has a unit and a load, and sends 25 MW to bus 2 on two circuits.
RAW = """0, 100.0, 33, 0, 1, 60.0 /


1,'MAIN',230,3,1,1,1,1.02,0
2,'CITY',230,1,1,1,1,1.0,0
3,'MILL',230,2,1,1,1,1.0,0
0 /
2,'1',1,1,1,200,30
3,'1',1,1,1,45,10
0 /
0 /
1,'1',175,0,300,-300,1.02,0,500,0,0.25
3,'1',70,0,300,-300,1.0,0,100,0,0.3
0 /
1,2,'1',0.005,0.06,0
2,3,'1',0.02,0.3,0
2,3,'2',0.02,0.3,0
0 /
0 /
Q
"""
TRIPS = [event(0.31, "branch_trip", f"branch_2_3_{circuit}") for circuit in (1, 2)]
FAULT = [event(0.21, "bus_fault", "bus_2"), event(0.31, "clear_fault", "bus_2")]


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mill")
    (folder / "case.dyr").write_text("1 'GENCLS' 1 5.0 2.0 /\n3 'GENCLS' 1 4.0 2.0 /\n")
    outputs = ["gen_1_1.delta", "gen_3_1.delta"]
    study = {
        "grid": {"network": folder / "case.raw", "dynamics": folder / "case.dyr"},
        "solver": {"end": 2.0},
        "estimator": {"outputs": outputs},
    }

    def followed(events, seed, end=2.0, since=0.0, currents=(), raw=RAW):
        (folder / "case.raw").write_text(raw)
        run = study | {"event": events, "solver": {"end": end}}
        sent = frames(run, ["bus_1", "bus_2", *currents], outputs, seed)
        return follow(gridoxide.Estimator(study), [each for each in sent if each.t >= since])

    return followed


@pytest.mark.parametrize("seed", [4, 6])
@pytest.mark.parametrize("later", [[], [event(1.31, "load_step", "bus_2", p=150.0)]])
def test_an_island_that_the_frames_cannot_rule_out_has_no_bounds(followed, later, seed):
    outcome = followed(TRIPS + later, seed)
    assert np.isinf(outcome.bounds[outcome.t > 1.0, 1]).all()
    assert abs(outcome.errors[-1, 0]) < 2 * outcome.bounds[-1, 0] < 0.1
    assert "The estimates at bus_3 have no bounds" in outcome.summary["warnings"][0]


def test_a_load_step_that_no_island_would_give_keeps_its_bounds(followed):
    outcome = followed([event(0.31, "load_step", "bus_2", p=-80.0)], 0)
    assert np.isfinite(outcome.bounds[outcome.t > 1.0]).all()


def test_a_fault_may_be_cleared_by_both_circuits(followed):
    outcome = followed(FAULT + TRIPS, 0, end=1.0)
    found = [each["target"] for each in outcome.summary["findings"]]
    assert found == [each["target"] for each in FAULT + TRIPS]
    assert np.isinf(outcome.bounds[outcome.t > 0.5, 1]).all()


def test_what_an_unexplained_event_may_have_cut_off_has_no_bounds(followed):
    """The frames begin after the fault, with the machines in mid-swing."""
    outcome = followed(FAULT + TRIPS, 1, end=3.5, since=0.35)
    assert np.isinf(outcome.bounds[outcome.t > 1.0, 1]).all()
    assert abs(outcome.errors[-1, 0]) < 2 * outcome.bounds[-1, 0] < 0.1
    assert "bus_3 have no bounds: since the estimator was lost" in outcome.summary["warnings"][0]


def test_it_may_have_opened_two_lines_to_different_buses(followed):
    trips = [event(0.31, "branch_trip", f"branch_{bus}_3_1") for bus in (1, 2)]
    ring = RAW.replace("2,3,'2'", "1,3,'1'")
    outcome = followed(FAULT + trips, 1, end=3.5, since=0.35, raw=ring)
    assert not outcome.lost[-1]
    assert np.isinf(outcome.bounds[outcome.t > 1.0, 1]).all()


def test_a_measured_current_shows_that_it_is_still_connected(followed):
    outcome = followed(FAULT, 0, end=3.5, since=0.5, currents=["branch_2_3_1"])
    assert outcome.lost[0]
    assert abs(outcome.errors[-1, 1]) < 2 * outcome.bounds[-1, 1] < 0.1
    (warning,) = outcome.summary["warnings"]
    assert "bounds since then rest on a guess" in warning


def test_a_second_load_step_does_not_make_an_island_of_the_first(followed):
    steps = [event(0.31, "load_step", "bus_2", p=25.0), event(1.11, "load_step", "bus_2", p=80.0)]
    outcome = followed(steps, 1, end=4.0)
    assert [each["type"] for each in outcome.summary["findings"]] == ["load_step"] * 2
    assert abs(outcome.errors[-1, 1]) < 2 * outcome.bounds[-1, 1] < 0.1
