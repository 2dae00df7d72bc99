"""The estimator against the grid that made its frames."""

import numpy as np
import pytest

import gridoxide
from benchmarks.estimator import BUSES, EVENTS, LINES, event, follow, trial
from benchmarks.estimator import frames as frames_of


def found(outcome):
    return [(each["type"], each["target"]) for each in outcome.summary["findings"]]


@pytest.mark.parametrize(
    ("grid", "name", "pmus"),
    [
        ("ieee39", "bolted fault", BUSES),
        ("ieee39", "line fault and trip", BUSES + LINES),
        ("ieee39_gov", "unit trip", BUSES),
        ("ieee39_gov", "metered line's trip", BUSES + LINES),
    ],
)
def test_rotor_angles_hold_through_an_event_that_it_is_not_told_of(reference, grid, name, pmus):
    events = [each | {"t": each["t"] - 1.5} for each in EVENTS[name]]
    outcome = trial(grid, events, pmus, seed=0, end=2.0)
    assert outcome.rms < 0.3
    assert not outcome.lost.any()
    assert outcome.within > 0.85
    assert np.median(outcome.bounds) < 0.5
    assert found(outcome) == [(each["type"], each["target"]) for each in events]
    times = [each["t"] for each in outcome.summary["findings"]]
    assert times == pytest.approx([each["t"] for each in events], abs=0.04)


def test_the_bounds_are_neither_tight_nor_loose(two_areas, sent):
    step = event(1.01, "load_step", "bus_7", p=150.0)
    outcome = follow(gridoxide.Estimator(two_areas), sent(8.0, step))
    assert found(outcome) == [("load_step", "bus_7")]
    assert 0.9 < outcome.within < 0.995
    assert np.sqrt(np.mean((1.96 * outcome.errors / outcome.bounds) ** 2)) > 0.7


def test_one_frame_gives_the_common_angle_as_the_mean_of_its_angles(two_areas):
    grid, estimator = gridoxide.Simulation(two_areas), gridoxide.Estimator(two_areas)
    leads = {"bus_5.va": 3.01, "bus_7.va": 2.99, "bus_9.va": 3.005, "bus_11.va": 2.995}
    values = {name: np.angle(np.exp(1j * (grid.get(name) + by))) for name, by in leads.items()}
    estimator.add(1e6, values)
    estimate = estimator.estimate()
    place = [each.name for each in estimator.outputs].index("bus_8.va")
    assert estimate.values[place] - grid.get("bus_8.va") == pytest.approx(3.0, abs=2e-4)


def test_one_measured_angle_has_the_bound_of_its_noise(two_areas):
    table = {"outputs": ["bus_7.va"], "noise": {"*.va": 0.002}}
    estimator = gridoxide.Estimator(two_areas, {"estimator": table})
    estimator.add(0.0, {"bus_7.va": 1.0})
    assert estimator.estimate().values == pytest.approx([1.0], abs=1e-6)
    assert estimator.estimate().bounds == pytest.approx([1.96 * 0.002], rel=1e-3)


def test_late_and_divided_frames_give_what_prompt_ones_do(two_areas, sent):
    frames = sent(0.8, event(0.41, "branch_trip", "branch_7_8_1"))
    prompt, late = gridoxide.Estimator(two_areas), gridoxide.Estimator(two_areas)
    follow(prompt, frames)
    parts = [(f.t, dict(list(f.values.items())[half::2])) for f in frames for half in (0, 1)]
    arrivals = [t for t, _ in parts] + np.random.default_rng(0).uniform(0, 0.15, len(parts))
    for place in np.argsort(arrivals):
        late.add(*parts[place])
        late.estimate()
    assert late.summary()["frames"]["out_of_order"] > 10
    assert late.estimate(0.9).row == pytest.approx(prompt.estimate(0.9).row, abs=1e-9)
    assert late.summary()["findings"] == prompt.summary()["findings"] != []


def test_a_frame_beyond_its_patience_is_counted_and_not_used(two_areas, sent):
    estimator = gridoxide.Estimator(two_areas, {"estimator": {"patience": 0.1}})
    first, *rest = sent(0.3)
    follow(estimator, rest)
    before = estimator.estimate().row
    assert not estimator.add(first.t, first.values)
    assert estimator.estimate().row.tolist() == before.tolist()
    assert estimator.summary()["frames"]["too_late"] == 1
    assert "raise patience" in estimator.summary()["warnings"][-1]


def test_a_wrong_phasor_is_set_aside(two_areas, sent):
    frames = sent(1.0)
    for frame in frames[15:20]:
        frame.values["bus_9.va"] = frame.values.get("bus_9.va", 0.0) + 0.5
    outcome = follow(gridoxide.Estimator(two_areas), frames)
    assert found(outcome) == [("wrong_phasor", "bus_9")]
    assert outcome.within > 0.85


def test_a_reversed_current_is_set_aside_for_as_long_as_it_lasts(two_areas):
    estimator = gridoxide.Estimator(two_areas)
    names, pmus = [each.name for each in estimator.outputs], ["bus_7", "bus_9", "branch_5_1_1"]
    made = frames_of(two_areas | {"solver": {"end": 0.7}}, pmus, names, 1)
    made = [each for each in made if each.values]
    for frame in made:
        frame.values["branch_5_1_1.ia"] -= np.pi
    outcome = follow(estimator, made)
    assert set(found(outcome)) == {("wrong_phasor", "branch_5_1_1")}
    assert not outcome.lost.any()
    assert outcome.within > 0.85


def test_it_has_no_bounds_without_frames_and_finds_its_way_back(two_areas, sent):
    frames = [f._replace(values={}) if 0.3 < f.t < 1.6 or f.t < 0.01 else f for f in sent(2.0)]
    outcome = follow(gridoxide.Estimator(two_areas), frames)
    assert [each["why"] for each in outcome.summary["lost"]] == [
        "no frame has come",
        "no frame has come for over 1 s",
    ]
    assert outcome.lost[(outcome.t > 1.35) & (outcome.t < 1.6)].all()
    assert not outcome.lost[-5:].any()


def test_after_a_start_in_mid_swing_it_is_lost_until_its_bounds_hold(two_areas, sent):
    fault = event(0.1, "bus_fault", "bus_8"), event(0.2, "clear_fault", "bus_8")
    outcome = follow(gridoxide.Estimator(two_areas), sent(4.0, *fault)[15:])
    assert outcome.lost[:30].all()
    assert not outcome.lost[-15:].any()
    assert outcome.within > 0.9


def test_it_is_lost_when_the_noise_is_more_than_it_was_told(two_areas, sent):
    outcome = follow(gridoxide.Estimator(two_areas), sent(1.0, noise=0.03))
    assert outcome.lost[5:].all()


def test_it_is_lost_when_the_machines_are_not_those_of_its_study(two_areas, sent):
    fault = event(0.21, "bus_fault", "bus_8", x=0.02), event(0.31, "clear_fault", "bus_8")
    frames = sent(1.5, *fault, parameters={"gen_1_1.genrou.h": 2.0, "gen_2_1.genrou.h": 2.0})
    outcome = follow(gridoxide.Estimator(two_areas), frames)
    assert outcome.lost[outcome.t > 0.6].all()


def fed(study, frames, buses):
    estimator = gridoxide.Estimator(study)
    for frame in frames:
        estimator.add(frame.t, {k: v for k, v in frame.values.items() if k.split(".")[0] in buses})
    now, names = estimator.estimate(), [each.name for each in estimator.outputs]
    return estimator, dict(zip(names, zip(now.values, now.bounds, strict=True), strict=True))


DOUBLE_TRIP = [event(0.41, "branch_trip", f"branch_8_9_{circuit}") for circuit in (1, 2)]


def test_the_trip_of_two_circuits_does_not_pass_for_a_dead_bus(two_areas, sent):
    frames = sent(2.0, *DOUBLE_TRIP)
    estimator, now = fed(two_areas, frames, ["bus_5", "bus_7", "bus_9", "bus_11"])
    findings = estimator.summary()["findings"]
    assert [each["target"] for each in findings] == [each["target"] for each in DOUBLE_TRIP]
    grid = gridoxide.Simulation(two_areas | {"event": DOUBLE_TRIP})
    grid.advance_to(frames[-1].t)
    assert now["bus_8.vm"] == pytest.approx((grid.get("bus_8.vm"), 0.0), abs=0.005)


def test_an_island_with_no_pmu_has_no_bounds(two_areas, sent):
    _, now = fed(two_areas, sent(1.5, *DOUBLE_TRIP), ["bus_5", "bus_7"])
    unbounded = {name.split(".")[0] for name, (_, bound) in now.items() if bound == np.inf}
    assert unbounded - {"bus_8"} == {"gen_3_1", "gen_4_1", *(f"bus_{n}" for n in (3, 4, 9, 10, 11))}


def test_a_port_is_as_unseen_as_its_bus_and_an_area_is_at_no_bus(two_areas, sent):
    """The PMUs see only area 2, whose number is that of a bus in area 1."""
    outputs = ["port_*.vm", "area_2.freq", "bus_2.vm"]
    ports = [{"name": "near", "bus": 9}, {"name": "far", "bus": 7}]
    study = two_areas | {"port": ports, "estimator": {"outputs": outputs}}
    _, now = fed(study, sent(1.5, *DOUBLE_TRIP), ["bus_9", "bus_11"])
    unbounded = {name for name, (_, bound) in now.items() if bound == np.inf}
    assert unbounded == {"bus_2.vm", "port_far.vm"}


def test_it_names_the_buses_that_are_far_from_every_pmu(two_areas, sent):
    frames = sent(0.1)
    assert not fed(two_areas, frames, ["bus_7", "bus_9", "bus_5", "bus_11"])[0].summary()[
        "warnings"
    ]
    (warning,) = fed(two_areas, frames, ["bus_7", "bus_9", "bus_5"])[0].summary()["warnings"]
    assert "within two branches of bus_3." in warning


def test_a_unit_that_has_tripped_is_not_said_to_need_a_pmu(two_areas, sent):
    frames = sent(0.7, event(0.11, "unit_trip", "gen_2_1"))
    estimator, now = fed(two_areas, frames, ["bus_5", "bus_7", "bus_9", "bus_11"])
    (warning,) = estimator.summary()["warnings"]
    assert "at bus_2 have no bounds: a unit's trip there looks the same" in warning
    assert now["gen_2_1.delta"][1] == np.inf
