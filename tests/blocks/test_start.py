"""A block starts on the grid's values, and its port's power shapes the power flow."""

import numpy as np
import pytest
from scipy.optimize import brentq

import gridoxide
from block_cases import block, grid


def test_a_steep_droop_starts_flat_where_its_line_meets_the_grids(lag):
    plain = gridoxide.Simulation(grid())

    def gap(q):
        plain.initialise(0.0, {"port_svc.q": q})
        return 20_000 * (plain.get("bus_7.vm") - 0.98) - q

    q = brentq(gap, -400, 0, xtol=1e-9)
    # Each Mvar moves the answer by more than one, so plain repetition would diverge.
    assert gap(q + 1) < -2
    result = gridoxide.run(grid(block=[block(lag(), gain=20_000.0, centre=0.98, lag=2.0)]))

    assert result["port_svc.q_drawn"] == pytest.approx(q, abs=1e-5)
    assert np.ptp(result["bus_7.vm"]) < 1e-8
    assert result.summary["warnings"] == []


def test_a_block_stands_for_a_unit(lag):
    port = [{"name": "plant", "unit": "gen_2_1", "scale": -1.0}]
    start = {"bias": {"signal": "port_plant.p_drawn", "factor": -1e6}}
    table = block(lag(y="W"), 0.02, {}, {"y": "port_plant.p"}, **start)
    result = gridoxide.run(grid(outputs=["block_lag.y", "bus_7.vm"], port=port, block=[table]))

    assert result["block_lag.y"] == pytest.approx(700e6)
    assert result["bus_7.vm"] == pytest.approx(gridoxide.Simulation(grid()).get("bus_7.vm"))
    assert result.summary["warnings"] == []


def test_another_starting_power_than_the_studys_is_reported(lag):
    port = [{"name": "svc", "bus": 7, "q": 30.0}]
    simulation = gridoxide.Simulation(grid(port=port, block=[block(lag(), bias=20.0)]))

    assert simulation.get("port_svc.q_drawn") == pytest.approx(20)
    assert "starts port_svc.q at 20 Mvar, in place of the study's 30." in simulation.warnings[0]


def test_a_first_output_that_steps_the_grid_is_reported_and_acts_at_once(lag):
    table = block(lag(y="MW"), 0.02, {}, {"y": "gen_1_1.pref"}, bias=650.0)
    result = gridoxide.run(grid(block=[table]))
    event = {"t": 0.0, "type": "set", "target": "gen_1_1.pref", "value": 650.0}

    (warning,) = result.summary["warnings"]
    assert "'lag' does not start where the grid does, and so steps gen_1_1.pref from 70" in warning
    assert "to 650 MW" in warning
    expected = gridoxide.run(grid(event=[event]))["gen_1_1.delta"][-1]
    assert result["gen_1_1.delta"][-1] == pytest.approx(expected, abs=1e-12)


def test_a_jump_at_the_first_step_is_reported(lag):
    (warning,) = gridoxide.run(grid(block=[block(lag(), kick=35.0)])).summary["warnings"]
    assert "does not start at rest" in warning
    assert "port_svc.q from 0 to 10 Mvar" in warning


def test_a_starting_power_with_no_power_flow_names_the_block(lag):
    with pytest.raises(
        gridoxide.InputError, match=r"port_svc.q = 1e\+06, from \[\[block\]\] 'lag'"
    ):
        gridoxide.Simulation(grid(block=[block(lag(), bias=1e6)]))


def test_initialise_starts_the_block_afresh_on_the_new_grid(lag):
    simulation = gridoxide.Simulation(grid(block=[block(lag())]))
    simulation.advance_to(0.1)
    simulation.initialise(3.01, {"bus_7.dq": 80.0})
    start = simulation.get("bus_7.vm")
    simulation.advance_to(3.1)

    assert simulation.get("bus_7.vm") == pytest.approx(start, abs=1e-9)
    assert simulation.reader("block_lag.steps", "block_lag.clock")() == pytest.approx([4, 3.09])


def test_blocks_in_a_loop_that_does_not_settle_are_named(lag):
    def warnings(gain):
        first = block(lag(y="pu"), 0.02, {"u": "block_b.y"}, {}, "a", gain=gain, bias=1.0)
        second = block(lag(y="pu"), 0.02, {"u": "block_a.y"}, {}, "b")
        return gridoxide.Simulation(grid(block=[first, second])).warnings

    (warning,) = warnings(0.9)
    assert "[[block]] 'a'" in warning or "[[block]] 'b'" in warning
    assert "still change after 30 rounds" in warning
    assert warnings(0.01) == []


def test_a_port_for_the_swing_unit_has_one_warning(lag):
    port = [{"name": "plant", "unit": "gen_3_1", "scale": -1.0}]
    table = block(lag(y="MW"), 0.02, {}, {"y": "port_plant.p"}, bias=650.0)
    simulation = gridoxide.Simulation(grid(outputs=["bus_7.vm"], port=port, block=[table]))

    (warning,) = simulation.warnings
    assert "start at the power flow's power, and then step to their own" in warning
    assert simulation.get("port_plant.p_drawn") == pytest.approx(-650, rel=0.02)
