"""Islands that take several openings, on 39 buses. The truth is the run that made the frames."""

from itertools import combinations

import numpy as np
import pytest

import gridoxide
from benchmarks.estimator import BUSES, event, follow, frames
from gridoxide.analysis.estimation.cuts import distances, find_pockets
from small_grids import grid_table


def buses(*numbers):
    return [f"bus_{number}" for number in numbers]


def trips(*ends, apart=0.0):
    return [event(0.31 + k * apart, "branch_trip", f"branch_{e}_1") for k, e in enumerate(ends)]


SPARSE = buses(2, 4, 6, 8, 10, 12, 14, 16, 18, 23, 25, 26, 39)
NOT_AT_10 = [each for each in SPARSE if each != "bus_10"]
NORTH_EAST = "26_28", "26_29"  # behind which are buses 28, 29 and 38


@pytest.fixture(scope="module")
def study(reference):
    return {"grid": grid_table(reference / "grids" / "ieee39_gov")}


@pytest.fixture(scope="module")
def followed(study):
    """The outcome, and the elements that end with no bounds."""

    def followed(pmus, events, end=1.3, seed=0):
        estimator = gridoxide.Estimator(study)
        names = [each.name for each in estimator.outputs]
        sent = frames(study | {"event": events, "solver": {"end": end}}, pmus, names, seed)
        outcome = follow(estimator, list(sent))
        assert (abs(outcome.errors[-10:]) < 3 * outcome.bounds[-10:]).all()
        unbounded = np.array(names)[np.isinf(outcome.bounds[-1])]
        return outcome, {name.partition(".")[0] for name in unbounded}

    return followed


@pytest.mark.parametrize(
    ("pmus", "events", "island"),
    [
        (SPARSE, trips(*NORTH_EAST), [*buses(28, 29, 38), "gen_38_1"]),
        (SPARSE, trips(*NORTH_EAST, apart=0.05), [*buses(28, 29, 38), "gen_38_1"]),
        (SPARSE, trips("16_21", "22_23"), [*buses(21, 22, 35), "gen_35_1"]),
        (NOT_AT_10, trips("6_11", "12_11", "10_13"), [*buses(10, 11, 32), "gen_32_1"]),
        (BUSES, trips("25_26", "17_27", *NORTH_EAST), buses(26, 27)),
    ],
    ids=["two lines", "in succession", "part of a region", "three lines", "four lines"],
)
def test_just_the_island_has_no_bounds(followed, pmus, events, island):
    outcome, unbounded = followed(pmus, events)
    assert unbounded == set(island)
    assert any("may be cut off from every PMU" in each for each in outcome.summary["warnings"])


def test_a_first_trip_that_looks_like_its_neighbour_is_not_forgotten(followed):
    pmus = buses(1, 7, 10, 12, 13, 15, 16, 19, 23, 25, 27, 28, 37, 38)
    events = [each | {"t": each["t"] + 0.2} for each in trips("8_9", "1_39", apart=0.1)]
    _, unbounded = followed(pmus, events, end=1.5, seed=103)
    assert unbounded == {*buses(9, 39), "gen_39_1"}


def test_the_only_pmu_of_an_island_does_not_pass_for_a_wrong_one(followed):
    outcome, unbounded = followed(BUSES, trips(*NORTH_EAST))
    assert not unbounded
    found = [each["target"] for each in outcome.summary["findings"]]
    assert found == [each["target"] for each in trips(*NORTH_EAST)]


@pytest.mark.parametrize("seed", range(8))
def test_the_pockets_are_what_some_openings_cut_off_in_one_piece(seed):
    random, count, metered = np.random.default_rng(seed), 11, frozenset({0, 1})
    tree = [(bus, random.integers(bus)) for bus in range(1, count)]
    ends = np.array(tree + [random.choice(count, 2, replace=False) for _ in range(5)])
    corridors, expected = np.unique(np.sort(ends), axis=0), {}
    for size in range(1, count - 1):
        for pocket in map(frozenset, combinations(range(2, count), size)):
            inside = np.isin(corridors, list(pocket)).sum(axis=1)
            # From the PMUs and one bus of the pocket, every bus can still be reached.
            if np.isfinite(distances(corridors[inside != 1], count, metered | {min(pocket)})).all():
                expected[pocket] = (inside == 1).sum()
    small = {pocket for pocket, cut in expected.items() if cut <= 6}
    assert small <= find_pockets(ends, count, metered) <= set(expected)


@pytest.mark.parametrize(("ends", "seed"), [(("26_28", "28_29"), 0), (("16_21", "21_22"), 1)])
def test_a_dead_bus_is_seen_to_come_back(followed, ends, seed):
    closings = [event(1.51, "branch_close", f"branch_{each}_1") for each in ends]
    outcome, unbounded = followed(SPARSE + buses(29), trips(*ends) + closings, 2.4, seed)
    assert not unbounded
    assert outcome.summary["findings"][-1]["type"].endswith("_close")


def test_two_openings_in_one_gap_leave_no_dead_bus_with_bounds(study):
    run = study | {"event": trips("16_21", "21_22", apart=0.4), "solver": {"end": 4.0}}
    estimator = gridoxide.Estimator(study | {"estimator": {"outputs": ["bus_21.vm"]}})
    pmus = buses(2, 4, 6, 8, 10, 12, 16, 18, 20, 23, 25, 29, 39)
    sent = frames(
        run, pmus, ["bus_21.vm"], 3
    )  # with this noise, it takes one trip for other events
    outcome = follow(estimator, [each for each in sent if not 0.11 < each.t < 1.0])
    assert np.isinf(outcome.bounds[outcome.t > 1.2]).all()
    assert outcome.summary["lost"][-1]["to"] < 3.5


def test_a_bus_is_seen_to_come_back_a_second_time(followed):
    kinds = ["bus_trip", "bus_close"] * 2
    events = [event(0.31 + 2.5 * number, kind, "bus_28") for number, kind in enumerate(kinds)]
    outcome, unbounded = followed(SPARSE + buses(29), events, 8.6)
    assert not unbounded
    assert [each["type"] for each in outcome.summary["findings"]] == kinds


def test_a_bus_is_not_surely_dead_while_its_own_pmu_disagrees(study):
    run = study | {"event": [event(0.31, "bus_trip", "bus_18")], "solver": {"end": 1.5}}
    sent = list(frames(run, SPARSE, ["bus_18.vm"], 0))
    for frame in sent:
        if frame.t > 1.0 and "bus_18.vm" in frame.values:
            frame.values["bus_18.vm"] = 0.97
    outcome = follow(gridoxide.Estimator(study | {"estimator": {"outputs": ["bus_18.vm"]}}), sent)
    assert np.isfinite(outcome.bounds[(outcome.t > 0.8) & (outcome.t < 1.0)]).all()
    assert np.isinf(outcome.bounds[outcome.t > 1.2]).all()
