import numpy as np
import pytest

import gridoxide
import one_machine as classical
from small_grids import event, one_machine, raw_text, write_study


def test_a_singular_network_names_its_time_and_equation_and_keeps_the_rows(tmp_path):
    # The capacitor cancels the machine's reactance exactly, which no voltage can balance.
    raw = raw_text([(1, 3)], [], [(1, "1", 0, 1.0, 100, 0.25)])
    events = [event(0.25, "load_step", "bus_1", q=-400.0)]
    with pytest.raises(gridoxide.SimulationError) as caught:
        gridoxide.run(write_study(tmp_path, raw, "1 'GENCLS' 1 3 0 /", event=events))
    error = caught.value
    assert (error.status, error.time) == ("singular", 0.25)
    assert "bus_1" in error.equation
    assert error.result.t[-1] == 0.25
    assert error.result.summary["status"] == "singular"
    assert (error.result["bus_1.vm"] == 1).all()


# Near an overflow, rounding decides whether Newton's method finds the absurd solution.
@pytest.mark.parametrize(
    ("order", "endings"), [(1e15, ["diverged"]), (1e308, ["diverged", "newton_failed"])]
)
def test_an_overflow_leaves_the_last_good_point_and_a_restore_recovers(tmp_path, order, endings):
    dyr = f"{classical.DYR}\n1 'TGOV1' 1 0.05 0.5 1.7e308 0 0 0 0 /"
    simulation = gridoxide.Simulation(one_machine(tmp_path, dyr))
    saved, parts = simulation.snapshot(), []
    simulation.set("gen_1_1.pref", order)
    with (
        pytest.raises(gridoxide.SimulationError) as caught,
        simulation.record(lambda rows: parts.append(rows.copy())),
    ):
        simulation.advance_to(10.0)
    assert caught.value.status in endings
    assert simulation.time == caught.value.time < 10
    assert np.isfinite(np.concatenate(parts)).all()
    assert np.isfinite(simulation.read_outputs()).all()

    simulation.restore(saved)
    simulation.advance_to(1.0)
    assert simulation.summary()["status"] == "completed"
    assert simulation.get("gen_1_1.delta") == pytest.approx(classical.START_ANGLE, abs=1e-10)


def test_a_zero_pivot_falls_back_on_a_solver_that_pivots(tmp_path):
    # The series capacitor cancels the line, so bus 2 has no diagonal entry to pivot on.
    raw = raw_text(
        buses=[(1, 2), (2, 1), (3, 1), (4, 3)],
        branches=[
            (1, 2, "1", 0, 0.25),
            (2, 3, "1", 0, -0.25),
            (3, 4, "1", 0, 0.3),
            (1, 3, "1", 0, 5.0),
            (1, 4, "1", 0, 1e12),
        ],
        units=[(1, "1", 80, 1.0, 100, 0.25), (4, "1", 0, 1.0, 100, 1e-5)],
    )
    dyr = f"{classical.DYR}\n4 'GENCLS' 1 0 0 /"
    simulation = gridoxide.Simulation(write_study(tmp_path, raw, dyr, solver={"step": 0.001}))
    simulation.set_state("gen_1_1.delta", 0.6)
    simulation.advance_to(0.1)
    assert simulation._system.engine.factors.unsafe
    (expected,) = classical.swing(classical.BOTH_LINES, [0.1], start=0.6)
    assert simulation.get("gen_1_1.delta") == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("step", [0.005, 0.001])
def test_past_the_nose_of_the_voltage_curve_the_run_goes_on_at_the_faded_solution(tmp_path, step):
    raw = raw_text(
        [(1, 3), (2, 1)], [(1, 2, "1", 0, 0.4)], [(1, "1", 0, 1, 100, 1e-5)], [(2, 100, 0)]
    )
    grid = {"load_model": "constant_power", "pqbrak": 0.4}
    study = write_study(tmp_path, raw, "1 'GENCLS' 1 0 0 /", grid, solver={"step": step})
    simulation = gridoxide.Simulation(study)
    reactive = 60 / (100 * simulation.get("bus_2.vm") ** 2)
    simulation.ramp("bus_2.dq", 60.0, 1.0)
    simulation.advance_to(1.0)
    vm = simulation.get("bus_2.vm")
    conductance = simulation.get("load_2_1.p") / 100 / vm**2
    assert vm < 0.4
    assert vm == pytest.approx(1 / abs(1 + 0.4j * (conductance - 1j * reactive)), rel=1e-4)


def test_an_absurd_load_is_a_short_circuit_and_not_ignored(tmp_path):
    simulation = gridoxide.Simulation(one_machine(tmp_path, classical.DYR))
    simulation.set("bus_2.dp", 1e200)
    assert simulation.get("bus_2.vm") < 1e-9
