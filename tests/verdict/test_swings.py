"""The least damped swing against eigenvalues, in runs of any length and under a partner's steps."""

import numpy as np
import pytest
from scipy.signal import find_peaks

import gridoxide
import one_machine as classical
from gridoxide.simulation.verdict import describe
from small_grids import event, fault, grid_table, one_machine

METHODS = pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])


def case(folder, events, method="trapezoidal"):
    solver = {"end": 60.0, "method": method}
    return gridoxide.Simulation({"grid": grid_table(folder), "event": events, "solver": solver})


def least_mode(simulation):
    modes = gridoxide.modes(simulation, band=(0.2, 3), method="dense").modes
    return modes[0].frequency_hz, modes[0].damping_ratio


def stepped(simulation, signal, period, megawatts, end):
    """The verdict after a partner has set a random power in each period."""
    draws = np.random.default_rng(0)
    for time in np.arange(period, end + period / 2, period):
        simulation.set(signal, draws.uniform(0, megawatts))
        simulation.advance_to(time)
    return simulation.summary()["stability"]


@pytest.mark.parametrize(
    ("folder", "bus", "ends", "error"),
    [
        ("systems/hawaii40", "bus_35", (6, 10, 15, 20, 30, 60), 0.005),
        ("grids/ieee39", "bus_16", (10, 12, 20, 30), 0.01),
    ],
)
def test_a_weak_swing_that_soon_dies_is_found_at_any_end(reference, folder, bus, ends, error):
    simulation, found = case(reference / folder, fault(bus, 1.0, 1.1)), []
    for end in ends:
        simulation.advance_to(end)
        found.append(simulation.summary()["stability"])
    simulation.advance_to(60.0)
    hertz, damping = least_mode(simulation)
    for each in found:
        assert each["swing_frequency"] == pytest.approx(hertz, rel=0.02)
        assert each["swing_damping"] == pytest.approx(damping, abs=error)


@METHODS
@pytest.mark.parametrize(("period", "megawatts"), [(4.0, 40.0), (1.0, 40.0), (0.04, 17.0)])
def test_a_partners_steps_do_not_hide_a_growing_swing(reference, method, period, megawatts):
    simulation = case(reference / "systems/kundur_wind", fault("bus_11", 1.0, 1.02), method)
    hertz, damping = least_mode(simulation)
    found = stepped(simulation, "bus_9.dp", period, megawatts, 24.0)
    assert found["swing_frequency"] == pytest.approx(hertz, rel=0.02)
    assert found["swing_damping"] == pytest.approx(damping, abs=0.002)
    assert "a swing is growing" in describe(found)[0]


def test_a_partners_noise_does_not_hide_a_swing_that_dies(configs):
    simulation = case(configs / "kundur", fault("bus_8", 1.0, 1.1))
    _, damping = least_mode(simulation)
    found = stepped(simulation, "bus_7.dp", 0.04, 17.0, 12.0)
    assert found["swing_damping"] == pytest.approx(damping, abs=0.01)


def test_one_step_of_a_partners_leaves_the_faults_swing_to_be_measured(reference):
    simulation = case(reference / "systems/hawaii40", fault("bus_35", 1.0, 1.1))
    simulation.advance_to(5.0)
    simulation.set("bus_2.dp", 20.0)
    simulation.advance_to(10.0)
    found = simulation.summary()["stability"]
    simulation.advance_to(60.0)
    assert found["swing_damping"] == pytest.approx(least_mode(simulation)[1], abs=0.006)


def test_swings_that_a_partner_keeps_up_are_not_called_stable_or_growing(configs):
    found = stepped(case(configs / "kundur", []), "bus_7.dp", 0.5, 300.0, 20.0)
    assert found["swing_damping"] is None
    assert "it is not known whether the swings die away" in describe(found)[0]
    assert "an input keeps stepping" in describe(found)[-1]


@pytest.mark.parametrize(
    ("late", "says"),
    [
        ([event(18.0, "load_step", "bus_7", p=400.0)], "ends too soon after the last disturbance"),
        (fault("bus_8", 18.0, 18.1), "No damping could be measured"),
    ],
    ids=["step", "fault"],
)
def test_a_late_disturbance_is_not_taken_for_growth(configs, late, says):
    simulation = case(configs / "kundur", [event(1.0, "load_step", "bus_7", p=1.0), *late])
    simulation.advance_to(20.0)
    found = simulation.summary()["stability"]
    assert found["swing_damping"] is None
    assert says in describe(found)[-1]


def test_rodas5p_takes_the_top_of_a_swing_for_no_growing_mode(tmp_path):
    """Just inside the equal-area limit, the rotor lingers beside its unstable equilibrium."""
    limit = classical.critical_time(classical.BOTH_LINES)
    for margin in 1e-3, 3e-4, 1e-4:
        events, solver = fault("bus_2", 1.0, 1.0 + limit - margin), {"method": "rodas5p"}
        result = gridoxide.run(one_machine(tmp_path, classical.DYR, event=events, solver=solver))
        assert (result.stability["status"], result.summary["warnings"]) == ("stable", [])


@pytest.mark.parametrize("cleared", [0.15, 0.16, 0.17, 0.18])
def test_a_wide_undamped_swing_is_not_given_as_one_of_its_harmonics(tmp_path, cleared):
    result = gridoxide.run(one_machine(tmp_path, classical.DYR, event=fault("bus_2", 0.0, cleared)))
    peaks = result.t[find_peaks(result["gen_1_1.delta"])[0]]
    assert result.stability["swing_frequency"] == pytest.approx(1 / np.diff(peaks).mean(), rel=0.01)
