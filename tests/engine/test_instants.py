import numpy as np
import pytest

import gridoxide
import one_machine as classical
from small_grids import GENROU, event, fault, one_machine

CONTROLLED = f"""1 'GENROU' 1 {GENROU} /
1 'SEXS' 1 0.2 10 200 0.05 0 4 /
1 'TGOV1' 1 0.05 0.4 0.85 0 2 7 0 /"""
STATES = ["delta", "omega", "genrou.eq1", "genrou.psi_kq", "sexs.efd", "tgov1.valve"]
EVENTS = [
    *fault("bus_2", 0.1, 0.1833),
    event(0.1833, "branch_trip", "branch_3_2_2"),
    event(0.5, "load_step", "bus_2", p=20.0),
    event(0.7001, "set", "gen_1_1.dvref", value=0.03),
    event(0.9, "unit_trip", "gen_1_1"),
    event(0.95, "unit_close", "gen_1_1"),
    event(1.2, "branch_close", "branch_2_3_2"),
]


@pytest.fixture
def study(tmp_path):
    relay = {"name": "late", "watch": "gen_1_1.omega", "above": 1.002, "delay": 0.0123}
    relay["action"] = {"type": "load_step", "target": "bus_1", "q": 5.0}
    outputs = ["bus_*.*", *(f"gen_1_1.{name}" for name in STATES)]
    return one_machine(
        tmp_path,
        CONTROLLED,
        solver={"end": 2.0},
        event=EVENTS,
        relay=[relay],
        interface={"outputs": outputs},
    )


def recorded(simulation, times):
    parts = []
    with simulation.record(lambda rows: parts.append(rows.copy())):
        for time in times:
            simulation.advance_to(time)
            simulation.read_outputs()
    return np.concatenate(parts)


def test_states_are_continuous_to_the_bit_across_every_event(study):
    result = gridoxide.run(study)
    before = np.flatnonzero(np.diff(result.t) == 0)
    fired = [action["fired_at"] for action in result.summary["relay_actions"]]
    assert result.t[before].tolist() == sorted({each["t"] for each in EVENTS} | set(fired))
    for name in STATES:
        values = result[f"gen_1_1.{name}"]
        assert np.array_equal(values[before], values[before + 1]), name
    assert abs(np.diff(result["bus_2.vm"])[before[0]]) > 0.9
    assert result.summary["events_applied"] == len(EVENTS) + 1


def test_steps_return_to_the_grid_of_decimal_times(study):
    times = set(gridoxide.run(study).t.tolist())
    assert {float(f"{5 * count}e-3") for count in range(401)} <= times
    assert len(times) == 401 + 4


def test_exchanges_on_the_grid_give_the_bits_of_a_plain_run(study):
    plain = recorded(gridoxide.Simulation(study), [2.0])
    summed = np.cumsum(np.full(100, 0.02))
    assert (summed != np.arange(1, 101) / 50).any()
    assert np.array_equal(recorded(gridoxide.Simulation(study), summed), plain)
    assert np.array_equal(recorded(gridoxide.Simulation(study), summed + 1e-9), plain)


def test_a_restore_after_a_detour_gives_the_bits_of_a_plain_run(study):
    plain, simulation = gridoxide.Simulation(study), gridoxide.Simulation(study)
    plain.advance_to(0.15)
    simulation.advance_to(0.15)
    saved = simulation.snapshot()
    simulation.set("bus_1.dp", 40.0)
    simulation.ramp("gen_1_1.dpref", -10.0, 5.0)
    simulation.set("branch_2_3_1.trip", True)
    simulation.advance_to(1.2345)
    simulation.restore(saved)
    assert simulation.time == 0.15
    expected = recorded(plain, [2.0])
    assert np.array_equal(recorded(simulation, [2.0]), expected)
    assert simulation.summary()["relay_actions"] == plain.summary()["relay_actions"]

    other = gridoxide.Simulation(study)
    other.restore(saved)
    assert np.array_equal(recorded(other, [2.0]), expected)


def test_a_requested_time_is_landed_on(tmp_path):
    events = [event(-1.0, "branch_trip", "branch_2_3_2")]
    solver = {"step": 1e-4, "damping_steps": 0}
    simulation = gridoxide.Simulation(
        one_machine(tmp_path, classical.DYR, event=events, solver=solver)
    )
    assert simulation.get("branch_2_3_2.in_service") == 0
    times = [0.012345678, 0.0123457, 0.1 / 3, 0.2]
    for time, angle in zip(times, classical.swing(classical.ONE_LINE, times), strict=True):
        simulation.advance_to(time)
        assert simulation.time == time
        assert simulation.get("gen_1_1.delta") == pytest.approx(angle, abs=5e-8)


def test_all_that_is_due_has_fired_after_an_advance(study):
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.1 - 1e-8)
    assert simulation.get("bus_2.vm") > 0.9
    simulation.advance_to(0.1 - 1e-9)
    assert simulation.get("bus_2.vm") < 1e-4


def test_a_command_gives_the_bits_of_the_same_event(tmp_path):
    events = [event(0.1234, "load_step", "bus_2", p=20.0), event(0.3, "unit_trip", "gen_1_1")]
    scheduled = gridoxide.Simulation(one_machine(tmp_path / "a", CONTROLLED, event=events))
    commanded = gridoxide.Simulation(one_machine(tmp_path / "b", CONTROLLED))
    commanded.advance_to(0.1234)
    commanded.set("bus_2.dp", 20.0)
    commanded.advance_to(0.3)
    commanded.set("gen_1_1.trip", True)
    for simulation in (scheduled, commanded):
        simulation.advance_to(1.0)
    assert np.array_equal(scheduled.read_outputs(), commanded.read_outputs())


# Only the larger grid's factors are in two halves.
@pytest.mark.parametrize("grid", ["wecc240", "activsg2000"])
def test_a_second_thread_changes_no_bit(reference, grid):
    study, times = reference / "grids" / grid / "study.toml", np.arange(1, 16) / 10
    alone = recorded(gridoxide.Simulation(study), times)
    assisted = gridoxide.Simulation(study, {"solver": {"threads": 2}})
    assert np.array_equal(recorded(assisted, times), alone)
