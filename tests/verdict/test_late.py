"""What happens only in a run's last seconds is neither missed nor taken for a swing."""

import numpy as np
import pytest

import gridoxide
from gridoxide.simulation.verdict import describe
from small_grids import event, fault, grid_table

DAMPED = [{"name": "damped", "min_damping": 0.03}]


def grid_in(folder, **tables):
    return gridoxide.Simulation({"grid": grid_table(folder), "criterion": DAMPED, **tables})


def verdict_at(simulation, time):
    simulation.advance_to(time)
    return simulation.summary()["stability"]


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize(("gain", "ends"), [(50e3, (26, 28, 32)), (90e3, (24, 26, 30))])
def test_a_partner_that_begins_to_feed_the_swing_ends_its_damping(configs, method, gain, ends):
    events, solver = fault("bus_7", 1.0, 1.06), {"method": method}
    simulation = grid_in(configs / "kundur", event=events, solver=solver)
    assert verdict_at(simulation, 20.0)["criteria"][0]["passed"]
    slips = []
    for tick in range(1001, 50 * ends[-1] + 1):
        simulation.advance_to(tick / 50)
        slips.append(simulation.get("gen_1_1.omega") - simulation.get("gen_3_1.omega"))
        simulation.set("bus_7.dp", -gain * slips[-1])
        if tick / 50 in ends:
            assert np.ptp(slips[-100:]) > 1.3 * np.ptp(slips[-200:-100])
            found = simulation.summary()["stability"]
            assert not found["criteria"][0]["passed"]
            assert not describe(found)[0].startswith("Stable")


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_governors_that_hunt_slowly_do_not_pass_before_their_third_half_cycle(configs, method):
    governors = {"gen_*.tgov1.t1": 2.0, "gen_*.tgov1.t2": 0.0, "gen_*.tgov1.r": 0.02}
    events, solver = fault("bus_7", 1.0, 1.06), {"method": method}
    simulation = grid_in(configs / "wscc9", event=events, parameters=governors, solver=solver)
    mode = gridoxide.modes(simulation, band=(0.03, 3), method="dense").modes[0]
    assert mode.damping_ratio < -0.1
    found = verdict_at(simulation, 20.0)
    assert found["criteria"][0]["passed"] is None
    assert "have not shrunk yet" in found["notes"][0]
    assert verdict_at(simulation, 30.0)["swing_damping"] < -0.1


def test_a_frequency_that_swings_back_past_its_first_peak_is_doubted(configs):
    governors = {"t1": 2.91, "t2": -0.5, "r": 0.037, "t3": 5.2}
    parameters = {f"gen_*.tgov1.{name}": value for name, value in governors.items()}
    step = [event(1.0, "load_step", "bus_5", p=-17.0)]
    simulation = grid_in(configs / "wscc9", event=step, parameters=parameters)
    assert gridoxide.modes(simulation, band=(0.03, 3), method="dense").modes[0].damping_ratio < -0.1
    assert "have not shrunk yet" in verdict_at(simulation, 20.0)["notes"][0]


def test_a_second_event_explains_a_wider_swing_of_the_frequency(reference):
    events = [event(1.0, "load_step", "bus_4", p=57.4), *fault("bus_16", 9.23, 9.29)]
    simulation = grid_in(reference / "grids/ieee39_gov", event=events, solver={"step": 0.01})
    assert verdict_at(simulation, 30.0)["criteria"][0]["passed"]


def test_the_frequencys_drift_after_a_trip_is_no_swing_that_grows(reference):
    trip = [event(1.0, "unit_trip", "gen_34_1")]
    simulation = grid_in(reference / "systems/hawaii40", event=trip, solver={"step": 0.02})
    start = simulation.get("bus_2.vm")
    for tenth in range(1, 201):
        simulation.advance_to(tenth / 10)
        simulation.set("bus_2.dp", 5 * (simulation.get("bus_2.vm") - start))
    assert simulation.summary()["stability"]["notes"] == []


@pytest.mark.parametrize("start", [17.0, 17.5, 18.0, 19.0, 19.5])
def test_a_gentle_ramp_at_the_end_of_a_flat_run_is_no_swing(configs, start):
    simulation = grid_in(configs / "kundur")
    simulation.advance_to(start)
    simulation.ramp("bus_7.dp", 10.0, start + 5)
    assert verdict_at(simulation, 20.0)["swing_damping"] is None


def test_a_drift_at_the_end_is_no_growing_swing(reference):
    simulation = grid_in(reference / "systems/hawaii40", solver={"step": 0.01})
    simulation.advance_to(17.6)
    simulation.ramp("gen_23_6.dvref", 0.0024, 22.5)
    assert verdict_at(simulation, 20.0)["swing_damping"] is None


def test_even_steps_that_outlast_a_faults_swing_are_no_mode(reference):
    simulation = grid_in(reference / "systems/hawaii40", event=fault("bus_1", 1.0, 1.06))
    least = gridoxide.modes(simulation, band=(0.2, 3), method="dense").modes[0]
    for half in range(1, 60):
        simulation.advance_to(half / 2)
        simulation.set("gen_23_1.dpref", 2.4 * (half % 2))
    found = verdict_at(simulation, 30.0)["swing_damping"]
    assert found in (None, pytest.approx(least.damping_ratio, abs=0.01))
