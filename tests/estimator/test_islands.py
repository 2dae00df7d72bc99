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


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mill")
    (folder / "case.raw").write_text(RAW)
    (folder / "case.dyr").write_text("1 'GENCLS' 1 5.0 2.0 /\n3 'GENCLS' 1 4.0 2.0 /\n")
    outputs = ["gen_1_1.delta", "gen_3_1.delta"]
    study = {
        "grid": {"network": folder / "case.raw", "dynamics": folder / "case.dyr"},
        "solver": {"end": 2.0},
        "estimator": {"outputs": outputs},
    }

    def followed(events, seed):
        sent = frames(study | {"event": events}, ["bus_1", "bus_2"], outputs, seed)
        return follow(gridoxide.Estimator(study), list(sent))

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
