"""Parts in one process, against the same system solved as one case."""

import numpy as np
import pytest

import gridoxide
from dc_grids import two_terminal, vsc
from small_grids import event, fault
from split_grids import errors, run_parts, run_whole, split

TIES = "branch_7_8_1", "branch_7_8_2"
BY_AREA, HALVES = {"column": "area"}, {"lists": ["north=area_2"]}
NO_MACHINE = {"lists": ["west=1,2,5,6", "middle=7,8"]}
BOLTED = fault("bus_8", 0.1, 0.15)


def grid_of(end, step=0.005):
    return np.arange(round(end / step) + 1) * step


def both(study, folder, overrides=None, **choices):
    times = grid_of(study["solver"]["end"])
    expected, whole = run_whole(study, times)
    found, parts = run_parts(split(study, folder, **choices), times, overrides)
    return found, expected, parts, whole


def share_of_swing(found, expected):
    swings = {name: np.ptp(values) for name, values in expected.items()}
    return max(error / swings[n] for n, error in errors(found, expected).items() if swings[n])


def wecc240(reference, end, step=0.005):
    """Bus 4001 is at the end of three tie lines."""
    folder = reference / "grids" / "wecc240"
    return {
        "grid": {"network": str(folder / "case.raw"), "dynamics": str(folder / "case.dyr")},
        "solver": {"end": end, "step": step},
        "event": fault("bus_4001", 0.1, 0.18, x=0.01),
    }


@pytest.mark.parametrize("end", [1.0, pytest.param(10.0, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("choices", "count"), [(HALVES, 2), (BY_AREA, 4)])
def test_wecc240_equals_the_whole(reference, tmp_path, choices, count, end):
    found, expected, parts, _ = both(wecc240(reference, end), tmp_path, iterate=True, **choices)
    assert len(parts) == count
    assert max(errors(found, expected).values()) < 1e-5
    loose = {name: {"part": {"iterate": False}} for name in parts}
    found, parts = run_parts({n: tmp_path / f"{n}.toml" for n in parts}, grid_of(end), loose)
    assert share_of_swing(found, expected) < 0.02
    assert all(part.summary()["iterated"] <= 8 for part in parts.values())


@pytest.mark.slow
def test_a_fine_part_beside_a_coarse_one_is_closer_to_the_fine_solution(reference, tmp_path):
    times, study = grid_of(3.0, 0.01), wecc240(reference, 3.0, 0.01)
    fine, coarse = run_whole(wecc240(reference, 3.0, 0.001), times)[0], run_whole(study, times)[0]
    studies = split(study, tmp_path, iterate=True, **HALVES)
    found, parts = run_parts(studies, times, {"north": {"solver": {"step": 0.001}}})
    assert [part.simulation.summary()["steps"] for part in parts.values()] == [3000, 300]
    for ending in (".vm", ".va", ".delta", ".omega"):
        own = [
            each.name for each in parts["north"].simulation.outputs if each.name.endswith(ending)
        ]
        mixed, whole = (max(errors(run, fine)[name] for name in own) for run in (found, coarse))
        assert mixed < whole, ending


CASES = {
    "bolted on the cut": {"events": BOLTED},
    "off the step grid": {"events": fault("bus_7", 0.1012, 0.1577)},
    "at time 0": {"events": fault("bus_7", 0.0, 0.05)},
    "constant power": {
        "events": fault("bus_8", 0.1, 0.15, x=0.2),
        "grid": {"load_model": {"p": [0.5, 0.0, 0.5], "q": [0.5, 0.0, 0.5]}},
    },
    "a tie is faulted and reclosed": {
        "events": [
            event(0.1, "line_fault", TIES[0], at=0.7),
            event(0.15, "branch_trip", "branch_8_7_1", end="from"),
            event(0.17, "branch_trip", TIES[0]),
            event(0.2, "clear_fault", TIES[0]),
            event(0.5, "branch_close", TIES[0]),
        ]
    },
    "islands": {"events": [event(0.1, "branch_trip", tie) for tie in TIES]},
    "a unit trips": {"events": [event(0.1, "unit_trip", "gen_2_1")]},
    "a shared bus trips": {
        "events": [event(0.1, "bus_trip", "bus_8"), event(0.15, "bus_close", "bus_8")]
    },
    "no machine": {"events": BOLTED, "choices": NO_MACHINE},
    "a part goes dead and comes back": {
        "events": [
            event(time, kind, name)
            for time, kind in ((0.1, "branch_trip"), (0.2, "branch_close"))
            for name in ("branch_6_7_1", "branch_8_9_1", "branch_8_9_2")
        ],
        "choices": NO_MACHINE,
    },
    "three balanced parts": {"events": BOLTED, "choices": {"into": 3}},
}


@pytest.mark.parametrize("iterate", [True, False], ids=["iterated", "loose"])
@pytest.mark.parametrize("name", CASES)
def test_the_two_areas_follow_the_whole(kundur, tmp_path, name, iterate):
    case = dict(CASES[name])
    events, choices = case.pop("events"), case.pop("choices", BY_AREA)
    found, expected, parts, whole = both(
        kundur(*events, **case), tmp_path, iterate=iterate, **choices
    )
    if iterate:
        assert max(e for n, e in errors(found, expected).items() if "freq" not in n) < 1e-5
    assert share_of_swing(found, expected) < (2e-3 if iterate else 0.02)
    assert all(len(part.simulation.warnings) <= len(whole.warnings) for part in parts.values())


@pytest.mark.parametrize("iterate", [True, False], ids=["iterated", "loose"])
def test_each_part_has_its_own_method(kundur, tmp_path, iterate):
    methods = {"area_1": {"solver": {"method": "rodas5p"}}}
    found, expected, *_ = both(kundur(*BOLTED), tmp_path, methods, iterate=iterate, **BY_AREA)
    assert 1e-6 < share_of_swing(found, expected) < 0.02


def test_the_parts_start_flat_with_a_port_and_a_load_that_changes_the_power_flow(kundur, tmp_path):
    ports = [{"name": "a", "bus": 8, "p": 50.0}, {"name": "b", "bus": 7, "p": 300.0}]
    found, expected, *_ = both(kundur(port=ports, end=0.3), tmp_path, **BY_AREA)
    assert max(errors(found, expected).values()) < 1e-9
    assert max(map(np.ptp, found.values())) < 1e-9


@pytest.mark.parametrize(("iterate", "limit"), [(True, 2e-3), (False, 0.05)])
@pytest.mark.parametrize("delay", [0.0, 0.0333])
def test_a_relay_reads_a_bus_in_another_part(kundur, tmp_path, delay, iterate, limit):
    relay = {"name": "open", "watch": "bus_10.freq", "below": 59.98, "delay": delay}
    relay["action"] = {"type": "branch_trip", "target": TIES[0]}
    study = kundur(event(0.1, "load_step", "bus_7", p=200.0), relay=[relay])
    found, expected, parts, whole = both(study, tmp_path, iterate=iterate, **BY_AREA)
    (action,), (alone,) = parts["area_1"].simulation.relay_actions, whole.relay_actions
    assert action["fired_at"] == pytest.approx(alone["fired_at"], abs=2e-4)
    assert share_of_swing(found, expected) < limit


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize("iterate", [True, False])
@pytest.mark.parametrize("breaker", [0.0, 0.05])
def test_relays_in_two_parts_see_one_instant_alike(kundur, tmp_path, breaker, iterate, method):
    """The trip lifts bus 7 again, so the second relay has only that instant in which to pick up."""
    low = {"watch": "bus_7.vm", "below": 0.8}
    shed = {"type": "shed", "target": "load_9_1", "share": 0.3}
    relays = [
        {"name": "trip", **low, "action": {"type": "branch_trip", "target": TIES[0]}},
        {"name": "shed", **low, "breaker": breaker, "action": shed},
    ]
    study = kundur(*fault("bus_8", 0.1, 0.16, x=0.01), relay=relays, end=0.5)
    study["solver"]["method"] = method
    _, whole = run_whole(study, times := np.array([0.5]))
    _, parts = run_parts(split(study, tmp_path, iterate=iterate, **BY_AREA), times)
    fired = [each["fired_at"] for part in parts.values() for each in part.simulation.relay_actions]
    assert fired == pytest.approx([each["fired_at"] for each in whole.relay_actions])
    assert fired == pytest.approx([0.1, 0.1 + breaker])


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize(("delay", "iterate"), [(0.1, True), (0.1, False), (0.0, True)])
def test_one_crossing_fires_relays_in_two_parts(kundur, tmp_path, delay, iterate, method):
    low = {"watch": "bus_8.vm", "below": 0.9, "delay": delay}
    relays = [
        {"name": load, **low, "action": {"type": "shed", "target": load, "share": 0.3}}
        for load in ("load_7_1", "load_9_1")
    ]
    study = kundur(event(0.1, "branch_trip", "branch_8_9_1"), relay=relays, end=1.0)
    study["solver"]["method"] = method
    _, whole = run_whole(study, times := np.array([1.0]))
    _, parts = run_parts(split(study, tmp_path, iterate=iterate, **BY_AREA), times)
    fired = [each["fired_at"] for part in parts.values() for each in part.simulation.relay_actions]
    assert fired == pytest.approx([each["fired_at"] for each in whole.relay_actions], abs=5e-4)
    assert fired[0] == fired[1] > 0.2 + delay


def test_profiles_and_areas_go_to_their_owners(kundur, tmp_path):
    (tmp_path / "day.csv").write_text(
        f"t,bus_7.dp,bus_9.dp,{TIES[1]}.closed\n0,0,0,1\n0.3,50,,0\n0.6,20,-40,1\n"
    )
    outputs = [
        "bus_*.vm",
        "area_*.ace",
        "area_*.interchange",
        "area_*.p_load",
        "branch_8_7_1.p_from",
    ]
    study = kundur(
        event(0.2, "load_step", "area_2", share=0.02),
        profile=[{"file": str(tmp_path / "day.csv")}],
        area=[{"number": 2, "bias": 77.0}],
        parameters={"gen_*.sexs.k": 80.0, "gen_3_1.genrou.h": 5.0},
        model=[{"unit": "gen_4_1", "name": "SEXS", "remove": True}],
        outputs=outputs,
    )
    found, expected, *_ = both(study, tmp_path / "parts", iterate=True, **BY_AREA)
    assert share_of_swing(found, expected) < 1e-4


def test_a_change_that_a_host_makes_reaches_the_others_at_once(kundur, tmp_path):
    def drive(part):
        for time, is_faulted in ((0.1, True), (0.15, False)):
            part.advance_to(time)
            if part.name == "area_2":
                part.simulation.set("bus_8.faulted", is_faulted)
        part.advance_to(1.0)

    found, _ = run_parts(
        split(kundur(), tmp_path, iterate=True, **BY_AREA), grid_of(1), drive=drive
    )
    assert max(errors(found, run_whole(kundur(*BOLTED), grid_of(1))[0], ".vm").values()) < 1e-5


def test_every_part_sees_the_areas_lose_synchronism(kundur, tmp_path):
    study = kundur(*fault("bus_7", 0.1, 0.7), event(0.7, "branch_trip", TIES[0]), end=4.0)
    *_, parts, whole = both(study, tmp_path, **BY_AREA)
    expected = whole.summary()["stability"]
    assert not expected["synchronous"]
    for part in parts.values():
        found = part.simulation.summary()["stability"]
        assert found["lost_at"] == pytest.approx(expected["lost_at"], abs=0.025)
        assert any("area_1 run ahead of machines in area_2" in w for w in part.simulation.warnings)


def test_islands_that_drift_apart_have_not_lost_synchronism(kundur, tmp_path):
    found, _, parts, _ = both(kundur(*CASES["islands"]["events"], end=3.0), tmp_path, **BY_AREA)
    assert found["gen_1_1.delta"][-1] - found["gen_3_1.delta"][-1] > 7
    assert all(part.simulation.summary()["stability"]["synchronous"] for part in parts.values())


def test_synchronism_lost_in_the_last_step_is_seen(kundur, tmp_path):
    events = *fault("bus_7", 0.1, 0.7), event(0.7, "branch_trip", TIES[0])
    _, whole = run_whole(kundur(*events, end=4.0), np.array([4.0]))
    end = whole.summary()["stability"]["lost_at"] + 0.005
    _, parts = run_parts(split(kundur(*events, end=end), tmp_path, **BY_AREA), np.array([end]))
    assert {part.simulation.summary()["stability"]["lost_at"] for part in parts.values()} == {end}


@pytest.mark.parametrize("cut", [BY_AREA, {"lists": ["east=4,10"]}, {"lists": ["west=1,5"]}])
def test_islands_that_meet_again_in_phase_keep_synchronism(kundur, tmp_path, cut):
    parting = [event(0.1, "branch_trip", tie) for tie in TIES]
    times = grid_of(3.0)
    found, _ = run_whole(kundur(*parting, end=3.0), times)
    drift = np.unwrap(found["bus_7.va"]) - np.unwrap(found["bus_8.va"])
    meeting = times[np.argmax(drift > 2 * np.pi - 0.3)]
    closing = [event(meeting, "branch_close", tie) for tie in TIES]
    *_, parts, whole = both(kundur(*parting, *closing, end=meeting + 0.1), tmp_path, **cut)
    expected = whole.summary()["stability"]
    assert meeting > 1 and expected["synchronous"]
    found = [part.simulation.summary()["stability"] for part in parts.values()]
    assert all(each["synchronous"] for each in found)
    # The parts look only every 20 ms, so they may miss the peak at the instant of meeting.
    assert max(each["angle_swing"] for each in found) < expected["angle_swing"] + 0.01


def test_a_dip_counts_from_the_clearing_of_a_fault_in_another_part(kundur, tmp_path):
    *_, parts, whole = both(kundur(*BOLTED), tmp_path, iterate=True, **BY_AREA)
    found = [part.simulation.summary()["stability"] for part in parts.values()]
    expected = whole.summary()["stability"]
    assert [each["cleared_at"] for each in found] == [0.15, 0.15]
    assert max(each["voltage_dip"] for each in found) == pytest.approx(
        expected["voltage_dip"], 1e-4
    )
    assert found[0]["angle_swing"] == pytest.approx(expected["angle_swing"], 0.01)


@pytest.mark.parametrize("link", [two_terminal, vsc])
def test_a_dc_link_may_be_all_that_crosses_the_cut(tmp_path, link):
    tables = {"event": fault("bus_4", 0.1, 0.2, x=0.1), "solver": {"end": 0.5}}
    study = gridoxide.Simulation(link(tmp_path, source="4 2", **tables)).study
    found, expected, parts, _ = both(study, tmp_path / "parts", iterate=True, lists=["a=1,2"])
    assert max(errors(found, expected).values()) < 1e-5
    assert not [text for p in parts.values() for text in p.simulation.warnings if "held" in text]


def test_a_long_exchange_is_iterated_and_reported(kundur, tmp_path):
    found, expected, parts, _ = both(kundur(*BOLTED, end=4.0), tmp_path, exchange=0.4, **BY_AREA)
    assert max(errors(found, expected, ".vm").values()) < 0.1
    assert any("Shorten exchange" in text for p in parts.values() for text in p.simulation.warnings)


def test_distance_relays_at_both_ends_of_a_tie(kundur, tmp_path):
    models = [
        {"element": "branch_7_8_1", "name": "DISTR1"},
        {"element": "branch_8_7_1", "name": "DISTR1"},
    ]
    study = kundur(event(0.1, "line_fault", TIES[0], at=0.9), model=models, end=0.6)
    found, expected, parts, whole = both(study, tmp_path, iterate=True, **BY_AREA)
    names = [
        [each["name"] for each in run.relay_actions] for run in (parts["area_1"].simulation, whole)
    ]
    assert names[0] == names[1] == ["branch_8_7_1.distr1.zone1"]
    assert max(errors(found, expected, ".vm").values()) < 1e-5


def test_a_controller_reads_its_area_across_the_cut(configs, tmp_path):
    changes = {"solver": {"end": 5.0}, "interface": {"outputs": ["area_1.ace", "gen_*.pm"]}}
    study = gridoxide.Simulation(configs / "own_model" / "devices.toml", changes).study
    times = grid_of(5.0, 0.02)
    found, _ = run_parts(split(study, tmp_path, iterate=True, **BY_AREA), times)
    assert share_of_swing(found, run_whole(study, times)[0]) < 1e-3


def test_parts_that_differ_in_their_settings_say_so(kundur, tmp_path):
    studies = split(kundur(), tmp_path, **BY_AREA)
    with pytest.raises(
        gridoxide.InputError, match=r"exchange is 0\.0\d+ in area_., but 0\.0\d+ in"
    ):
        run_parts(studies, grid_of(1), {"area_2": {"part": {"exchange": 0.01}}})


def test_parts_that_cannot_agree_stop(kundur, tmp_path):
    studies = split(kundur(*BOLTED), tmp_path, iterate=True, **BY_AREA)
    strict = {name: {"part": {"tolerance": 1e-30, "max_rounds": 3}} for name in studies}
    verdicts = []

    def drive(part):
        try:
            part.advance_to(1.0)
        finally:
            verdicts.append(part.simulation.summary()["stability"]["status"])

    with pytest.raises(gridoxide.SimulationError, match="do not agree in 3 rounds"):
        run_parts(studies, grid_of(1), strict, drive)
    assert verdicts[0] == "failed"
