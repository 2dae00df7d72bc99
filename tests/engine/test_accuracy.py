import math

import numpy as np
import pytest
from scipy.optimize import curve_fit

import gridoxide
import one_machine as classical
from small_grids import GENROU, event, fault, one_machine, raw_text, write_study

LINE_TRIP = [event(0.0, "branch_trip", "branch_2_3_2")]


def observed_orders(errors):
    return np.log2(np.array(errors[:-1]) / errors[1:])


@pytest.mark.parametrize(("method", "order"), [("trapezoidal", 2), ("backward_euler", 1)])
def test_order_of_each_rule(tmp_path, method, order):
    errors = []
    for step in (0.002, 0.001, 0.0005):
        solver = {"end": 1.0, "step": step, "method": method, "tolerance": 1e-11}
        result = gridoxide.run(one_machine(tmp_path, classical.DYR, solver=solver, event=LINE_TRIP))
        exact = classical.swing(classical.ONE_LINE, result.t[1:])
        errors.append(np.abs(result["gen_1_1.delta"][1:] - exact).max())
    assert observed_orders(errors) == pytest.approx([order, order], abs=0.05)


@pytest.mark.parametrize(("damping_steps", "rings"), [(0, True), (2, False)])
def test_a_stiff_exciter_rings_only_without_damping_steps(tmp_path, damping_steps, rings):
    study = one_machine(
        tmp_path,
        f"1 'GENROU' 1 {GENROU} /\n1 'SEXS' 1 1 0 50 1e-5 -50 50 /",
        solver={"end": 0.3, "damping_steps": damping_steps},
        event=[event(0.1, "set", "gen_1_1.dvref", value=0.02)],
        interface={"outputs": ["gen_1_1.efd"]},
    )
    result = gridoxide.run(study)
    # The step is worth 1 pu of field voltage, which a 10 µs lag reaches at once.
    efd = result["gen_1_1.efd"][result.t > 0.107]
    zigzag = np.abs(np.diff(efd, 2)).max()
    assert zigzag > 3 if rings else zigzag < 1e-3


def test_critical_clearing_time_is_the_equal_area_value(tmp_path):
    expected = classical.critical_time(classical.BOTH_LINES)

    simulation = gridoxide.Simulation(one_machine(tmp_path, classical.DYR, solver={"step": 2e-4}))
    simulation.set("bus_2.faulted", True)
    faulted = simulation.snapshot()
    stable, unstable = 0.05, 0.5
    while unstable - stable > 1e-6:
        clearing = (stable + unstable) / 2
        simulation.restore(faulted)
        simulation.advance_to(clearing)
        simulation.set("bus_2.faulted", False)
        simulation.advance_to(3.0)
        slipped = simulation.get("gen_1_1.delta") > math.pi
        stable, unstable = (stable, clearing) if slipped else (clearing, unstable)
    assert stable == pytest.approx(expected, abs=5e-6)


def decay_rate(study, drift):
    simulation = gridoxide.Simulation(study)
    simulation.set_state("gen_1_1.delta", classical.START_ANGLE + 0.02)
    times, speeds = np.arange(1, 501) * 0.02, []
    for time in times:
        simulation.advance_to(time)
        simulation.set("bus_2.dp", drift * time)
        speeds.append(simulation.get("gen_1_1.omega") - 1)

    def ring_down(t, size, rate, speed, phase):
        return size * np.exp(-rate * t) * np.sin(speed * t + phase)

    return curve_fit(ring_down, times, speeds, (-5e-4, 0.1, 9.0, 0.0))[0][1]


def test_a_drifting_input_leaves_a_swing_its_decay(tmp_path):
    study = one_machine(tmp_path, f"1 'GENCLS' 1 {classical.H} 2.0 /")
    still, drifting = decay_rate(study, 0.0), decay_rate(study, 0.05)
    assert still == pytest.approx(2.0 / (4 * classical.H), rel=0.01)
    assert drifting == pytest.approx(still, rel=0.01)


@pytest.mark.parametrize(("ramped", "order"), [(True, 2), (False, 1)])
def test_ramping_keeps_the_coupling_second_order(tmp_path, ramped, order):
    def final_angle(exchange):
        solver = {"step": exchange, "tolerance": 1e-11, "damping_steps": 0}
        simulation = gridoxide.Simulation(one_machine(tmp_path, classical.DYR, solver=solver))
        for count in range(round(0.5 / exchange)):
            now, then = count * exchange, (count + 1) * exchange
            if ramped:
                simulation.ramp("bus_2.dp", 30 * math.sin(5 * then), then)
            else:
                simulation.set("bus_2.dp", 30 * math.sin(5 * now))
            simulation.advance_to(then)
        return simulation.get("gen_1_1.delta")

    changes = np.abs(np.diff([final_angle(0.002 / 2**k) for k in range(4)]))
    assert observed_orders(changes) == pytest.approx([order, order], abs=0.1)


def test_off_nominal_frequency_keeps_factors_and_unwraps_angles(tmp_path):
    raw = raw_text(
        [(1, 3), (2, 1)], [(1, 2, "1", 0, 0.1)], [(1, "1", 50, 1, 100, 0.2)], [(2, 50, 0)]
    )
    study = write_study(
        tmp_path,
        raw,
        "1 'GENCLS' 1 3.0 20.0 /",
        grid={"load_model": "constant_power"},
        solver={"end": 20.0},
        event=[event(0.0, "set", "load_2_1.online", value=False)],
        interface={"outputs": ["bus_2.*", "gen_1_1.delta", "system.freq"]},
    )
    result = gridoxide.run(study)
    # With no load, the speed settles 0.5 / D above nominal, with a time constant of 2H / D.
    slip, lag = 0.5 / 20, 6 / 20
    gained = math.tau * 60 * slip * (20 - lag)
    assert result["gen_1_1.delta"][-1] - result["gen_1_1.delta"][0] == pytest.approx(gained, 1e-5)
    assert result["bus_2.va"][-1] == pytest.approx(result["gen_1_1.delta"][-1], abs=1e-7)
    assert result["bus_2.freq"][-1] == pytest.approx(60 * (1 + slip), abs=1e-6)
    assert result["system.freq"][-1] == pytest.approx(60 * (1 + slip), abs=1e-6)
    assert result.summary["factorizations"] < 20


def test_bus_frequency_is_the_angles_rate_through_a_lag(tmp_path):
    outputs = {"outputs": ["bus_1.va", "bus_1.freq"]}
    events = fault("bus_2", 0.1, 0.2, x=0.2)
    solver = {"end": 1.0, "step": 0.001}
    study = one_machine(tmp_path, classical.DYR, solver=solver, event=events, interface=outputs)
    result = gridoxide.run(study)
    moves, middles = np.diff(result["bus_1.va"]), (result.t[1:] + result.t[:-1]) / 2
    for row in (150, 230, 900):
        weights = np.exp((middles[:row] - result.t[row]) / 0.04) / 0.04
        expected = 60 + weights @ moves[:row] / math.tau
        assert result["bus_1.freq"][row] == pytest.approx(expected, abs=2e-5)
