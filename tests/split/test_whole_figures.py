"""What no part can work out alone: a damped step, an island's frequency and the largest swing."""

import numpy as np
import pytest

from small_grids import event, fault
from split_grids import errors, run_parts, run_whole, split

BY_AREA = {"column": "area"}
EAST_APART = [event(0.05, "branch_trip", f"branch_8_9_{circuit}") for circuit in (1, 2)]
FORMING = [
    {"unit": f"gen_{bus}_1"} | change
    for bus in range(1, 5)
    for change in (
        {"name": "SEXS", "remove": True},
        {"name": "TGOV1", "remove": True},
        {"name": "REGFM_A1", "fields": {"mp": 0.05}},
    )
]


def both(study, folder, **choices):
    """The largest error, and the verdicts of the parts and of the whole."""
    times = np.arange(round(study["solver"]["end"] / 0.01) + 1) * 0.01
    expected, whole = run_whole(study, times)
    found, parts = run_parts(split(study, folder, **choices), times)
    error = max(e for name, e in errors(found, expected).items() if "freq" not in name)
    verdicts = {name: part.simulation.summary()["stability"] for name, part in parts.items()}
    return error, verdicts, whole.summary()["stability"]


@pytest.mark.parametrize(
    "events",
    [fault("bus_53", 0.02, 0.1), [event(0.02, "load_step", "bus_17", p=3000.0)]],
    ids=["fault", "load step"],
)
def test_fast_exciters_are_damped_as_in_the_whole(reference, tmp_path, events):
    folder = reference / "systems" / "nets_nyps68"
    study = {
        "grid": {"network": str(folder / "case.raw"), "dynamics": str(folder / "case.dyr")},
        "solver": {"end": 0.25},
        "event": events,
    }
    assert both(study, tmp_path, into=2, iterate=True)[0] < 1e-6


@pytest.mark.parametrize("models", [[], FORMING], ids=["machines", "no inertia"])
def test_loose_parts_follow_islands_at_two_frequencies(kundur, tmp_path, models):
    study = kundur(*EAST_APART, end=3.0, model=models)
    assert both(study, tmp_path, lists=["a=1,5,3,11"])[0] < 1e-3


def test_every_part_has_the_swing_of_an_island_away_from_the_cut(kundur, tmp_path):
    study = kundur(event(0.1, "branch_trip", "branch_6_7_1"), end=0.6)
    _, parts, whole = both(study, tmp_path, **BY_AREA)
    for part in parts.values():
        assert part["angle_swing"] == pytest.approx(whole["angle_swing"], 1e-3)


def test_every_part_sees_synchronism_lost_away_from_the_cut(kundur, tmp_path):
    study = kundur(event(0.05, "branch_trip", "branch_6_7_1"), end=0.5, screen={"swing_limit": 0.1})
    _, parts, whole = both(study, tmp_path, **BY_AREA)
    for part in parts.values():
        assert part["status"] == whole["status"] == "unstable"
        assert part["lost_at"] == pytest.approx(whole["lost_at"], abs=0.006)


def test_a_part_judges_only_its_own_buses(kundur, tmp_path):
    """Bus 8 sags furthest. Area 1 has a copy of it, and area 2 one of bus 7."""
    criterion = {"name": "sag", "voltage_envelope": [[0.0, 0.5], [0.2, 0.86]]}
    study = kundur(*fault("bus_7", 0.05, 0.15), end=0.6, criterion=[criterion])
    _, parts, whole = both(study, tmp_path, **BY_AREA)
    assert "bus_8" in whole["criteria"][0]["detail"]
    assert [part["criteria"][0]["passed"] for part in parts.values()] == [True, False]
    assert [part["dip_bus"] for part in parts.values()] == ["bus_7", "bus_8"]


def test_a_peak_and_a_dead_bus_count_only_in_their_owner(kundur, tmp_path):
    study = kundur(event(0.05, "bus_trip", "bus_8"), end=0.1)
    _, parts, whole = both(study, tmp_path / "dead", **BY_AREA)
    assert [part["dead_buses"] for part in parts.values()] == [0, whole["dead_buses"]] == [0, 1]
    study = kundur(event(0.05, "load_step", "bus_8", q=-600.0), end=0.1)
    _, parts, whole = both(study, tmp_path / "high", **BY_AREA)
    assert (
        parts["area_1"]["peak_bus"] != parts["area_2"]["peak_bus"] == whole["peak_bus"] == "bus_8"
    )
