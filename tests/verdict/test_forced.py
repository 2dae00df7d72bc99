"""A response that inputs force is not read as a free swing, and does not hide one."""

import math

import numpy as np
import pytest

import gridoxide
import one_machine as classical
from gridoxide.simulation.verdict import describe
from small_grids import event, fault, grid_table, one_machine

METHODS = pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
HUNTING = {"r": 0.005, "t1": 1.0, "t2": 0.5, "vmax": 2.0}  # of TGOV1
SLOW_HUNTING = {"r": 0.02, "t1": 2.0, "vmax": 2.0, "t2": 0.3, "t3": 3.0}
MILD_FAULT = [event(1.0, "bus_fault", "bus_8", x=0.1), event(1.05, "clear_fault", "bus_8")]
TENTHS = np.arange(0.1, 30, 0.1)


def kundur(configs, method="trapezoidal", **tables):
    grid = grid_table(configs / "kundur")
    return gridoxide.Simulation({"grid": grid, "solver": {"end": 30.0, "method": method}, **tables})


def least_damping(simulation):
    return gridoxide.modes(simulation, band=(0.1, 3), method="dense").modes[0].damping_ratio


def moved(simulation, signal, times, values, over=0.0, end=30.0):
    """The verdict after a host has moved an input at each time, in a step or a ramp."""
    for time, value in zip(times, values, strict=True):
        simulation.advance_to(time)
        simulation.ramp(signal, value, time + over) if over else simulation.set(signal, value)
    simulation.advance_to(end)
    return simulation.summary()["stability"]


def damped_machine(folder, ratio, method="trapezoidal", **tables):
    angle = classical.START_ANGLE - classical.GRID_ANGLE
    stiffness = classical.peak_power(classical.BOTH_LINES) * math.cos(angle)
    natural = math.sqrt(classical.BASE_SPEED * stiffness / (2 * classical.H))
    dyr = f"1 'GENCLS' 1 {classical.H} {4 * classical.H * natural * ratio} /"
    solver = {"end": 30.0, "method": method}
    return gridoxide.Simulation(one_machine(folder, dyr, solver=solver, **tables))


@METHODS
@pytest.mark.parametrize("over", [0.0, 0.1])
def test_load_steps_do_not_hide_governors_that_hunt(configs, method, over):
    simulation = kundur(
        configs,
        method,
        event=fault("bus_8", 1.0, 1.1),
        parameters={f"gen_*.tgov1.{name}": value for name, value in HUNTING.items()},
        criterion=[{"name": "damped", "min_damping": 0.03}],
    )
    assert least_damping(simulation) < -0.05
    found = moved(simulation, "bus_7.dp", [5, 10, 15, 20, 25], [1, 48, -42, 11, -12], over)
    assert found["swing_damping"] is None
    assert found["criteria"][0]["passed"] is None
    assert "it is not known whether the swings die away" in describe(found)[0]


@METHODS
@pytest.mark.parametrize("over", [0.0, 0.1])
def test_ever_larger_load_steps_are_no_growing_swing(configs, method, over):
    simulation = kundur(configs, method)
    expected = least_damping(simulation)
    found = moved(simulation, "bus_7.dp", [1, 8, 15, 22], [20, -40, 60, -80], over)
    assert found["swing_damping"] == pytest.approx(expected, abs=0.004)
    assert describe(found)[0].startswith("Stable")


def test_ever_larger_tap_moves_are_no_growing_swing(configs):
    times, taps = [12, 17, 22, 27, 32], [1, -1, 2, -2, 3]
    found = moved(kundur(configs), "branch_1_5_1.tap", times, taps, end=40.0)
    assert found["swing_damping"] is None or found["swing_damping"] > 0.06


def test_the_frequencys_return_after_one_step_hides_nothing(configs):
    simulation = kundur(configs, event=fault("bus_8", 1.0, 1.1))
    found = moved(simulation, "bus_7.dp", [20], [200])
    assert found["swing_damping"] == pytest.approx(least_damping(simulation), abs=0.004)


@METHODS
@pytest.mark.parametrize("start", [15.0, 20.0])
def test_a_profiles_ramp_counts_as_a_step(tmp_path, method, start):
    file = tmp_path / "ramp.csv"
    file.write_text(f"t,bus_2.dp\n0,0\n{start},0\n{start + 0.02},10\n")
    simulation = damped_machine(tmp_path, 0.05, method, profile=[{"file": str(file)}])
    assert moved(simulation, "", [], [])["swing_damping"] == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize("period", [0.5, 1.0, 2.0, 7.0])
def test_a_hosts_random_ramps_give_the_true_damping_or_none(tmp_path, period):
    times = np.arange(period, 29.9, period)
    for seed in range(4):
        values = np.random.default_rng(seed).uniform(-20, 20, len(times))
        found = moved(damped_machine(tmp_path, 0.05), "bus_2.dp", times, values, over=0.1)
        assert found["swing_damping"] in (None, pytest.approx(0.05, abs=0.005))


def test_a_ramp_that_is_rolled_back_leaves_no_mark(tmp_path):
    simulation = damped_machine(tmp_path, 0.01, event=fault("bus_2", 0.1, 0.11))
    before = moved(simulation, "", [], [], end=8.0)
    simulation.checkpoint()
    moved(simulation, "bus_2.dp", [8.0], [30.0], over=0.1, end=10.0)
    simulation.rollback()
    assert simulation.summary()["stability"] == before


@pytest.mark.parametrize("follows", [False, True], ids=["gentle", "following"])
def test_a_partner_that_ramps_at_every_exchange_keeps_the_figure(configs, follows):
    simulation = kundur(configs, event=fault("bus_8", 1.0, 1.1))
    expected = least_damping(simulation)
    for time in np.arange(1, 301) / 10:
        power = 3000 * (simulation.get("gen_1_1.omega") - 1) if follows else 20 * math.sin(time / 8)
        simulation.ramp("bus_7.dp", power, time)
        simulation.advance_to(time)
    assert simulation.summary()["stability"]["swing_damping"] == pytest.approx(expected, abs=0.004)


def test_jolts_between_a_slow_swings_turns_do_not_hide_it(configs):
    parameters = {f"gen_*.tgov1.{name}": value for name, value in SLOW_HUNTING.items()}
    times = np.arange(1.0, 30.0)
    for seed in range(4):
        simulation = kundur(configs, parameters=parameters, event=MILD_FAULT)
        assert least_damping(simulation) < -0.1
        values = 50 * np.random.default_rng(seed).normal(size=len(times))
        assert not describe(moved(simulation, "bus_7.dp", times, values))[0].startswith("Stable")


def growing(configs, method="trapezoidal"):
    """Fast exciters and D = -4 leave the inter-area mode at -0.9%."""
    exciters = {"ta_tb": 1.0, "k": 200, "te": 0.05, "emin": -5, "emax": 6}
    parameters = {f"gen_*.sexs.{name}": value for name, value in exciters.items()}
    parameters["gen_*.genrou.d"] = -4
    return kundur(configs, method, parameters=parameters, event=MILD_FAULT)


def noise(seed, megawatts, wanders):
    values = megawatts * np.random.default_rng(seed).normal(size=len(TENTHS))
    return np.cumsum(values) if wanders else values


@METHODS
@pytest.mark.parametrize(("megawatts", "wanders"), [(30, False), (2, True), (0.2, True)])
def test_a_swing_that_grows_under_noise_is_not_called_stable(configs, method, megawatts, wanders):
    expected = least_damping(growing(configs))
    assert expected < -0.005
    for seed in range(8):
        values = noise(seed, megawatts, wanders)
        found = moved(growing(configs, method), "bus_7.dp", TENTHS, values)
        assert not describe(found)[0].startswith("Stable")
        assert found["swing_damping"] in (None, pytest.approx(expected, abs=0.003))


@pytest.mark.parametrize("over", [0.0, 0.1])
def test_slight_noise_is_no_poorly_damped_swing(configs, over):
    expected = least_damping(kundur(configs))
    for seed in range(12):
        simulation = kundur(configs, event=MILD_FAULT)
        found = moved(simulation, "bus_7.dp", TENTHS, noise(seed, 2, wanders=True), over)
        assert found["swing_damping"] in (None, pytest.approx(expected, abs=0.01))


@pytest.mark.parametrize(("period", "megawatts"), [(2.0, 1.25), (1.6, 0.5), (1.6, 3.0)])
def test_even_steps_are_no_lasting_swing(configs, period, megawatts):
    times = np.arange(2, 30, period)
    found = moved(kundur(configs), "bus_7.dp", times, megawatts * np.arange(1, len(times) + 1))
    assert found["swing_damping"] is None


def test_a_load_that_is_switched_in_time_with_a_mode_is_no_growing_swing(configs):
    times = np.arange(2, 45, 0.8)
    values = (-1) ** np.arange(len(times)) * times
    found = moved(kundur(configs), "bus_7.dp", times, values, end=45.0)
    assert found["swing_damping"] is None
    assert "an input keeps stepping" in describe(found)[-1]


def test_slight_ramps_that_move_the_frequency_are_no_lasting_swing(configs):
    times, values = np.arange(0.0, 48.0, 8.0), [10, -10, 11, -19, 20, -19]
    found = moved(kundur(configs), "bus_7.dp", times, values, over=8.0, end=48.0)
    assert found["swing_damping"] is None


@METHODS
def test_a_partner_that_follows_the_grid_does_not_hide_governors_that_hunt(configs, method):
    parameters = {f"gen_*.tgov1.{name}": value for name, value in SLOW_HUNTING.items()}
    simulation = kundur(configs, method, parameters=parameters, event=MILD_FAULT)
    start = simulation.get("bus_7.vm")
    for time in TENTHS:
        simulation.advance_to(time)
        simulation.set("bus_7.dp", 5 * (simulation.get("bus_7.vm") - start))
    assert "a swing is growing" in describe(simulation.summary()["stability"])[0]


@METHODS
def test_ten_still_seconds_after_noise_give_the_figure(configs, method):
    simulation = growing(configs, method)
    values = noise(0, 0.7, wanders=True)
    assert moved(simulation, "bus_7.dp", TENTHS, values)["swing_damping"] is None
    found = moved(simulation, "", [], [], end=40.0)
    simulation.initialise(values={"bus_7.dp": values[-1]})
    assert found["swing_damping"] == pytest.approx(least_damping(simulation), abs=0.001)
