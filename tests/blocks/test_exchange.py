"""What a block sees and when, against loops written by hand and against closed forms."""

import math
import subprocess
import sys

import numpy as np
import pytest

import gridoxide
from block_cases import BOLTED, KUNDUR, block, grid, last_at_each_time, rows_of_run


def by_hand(simulation, rate=50):
    """The compensator as a host's loop, with no FMU."""
    centre, y = gridoxide.Simulation(grid()).get("port_svc.vm"), 0.0
    for k in range(1, round(simulation.end * rate) + 1):
        now, size = k / rate, k / rate - (k - 1) / rate
        while simulation.advance_towards(now) and simulation.time < now - 1e-8:
            pass
        y = (0.05 * y + size * (800 * (simulation.get("port_svc.vm") - centre))) / (0.05 + size)
        simulation.set("port_svc.q", y)
        simulation.read_outputs()


@pytest.mark.parametrize(
    ("version", "method", "rate"),
    [(2, "trapezoidal", 50), (3, "trapezoidal", 60), (3, "rodas5p", 50), (2, "rodas5p", 60)],
)
def test_a_block_is_the_same_loop_written_by_hand(lag, version, method, rate):
    tables = {"event": BOLTED, "solver": {"method": method}}
    result = gridoxide.run(grid(block=[block(lag(version), 1 / rate)], **tables))
    expected = last_at_each_time(rows_of_run(grid(**tables), lambda s: by_hand(s, rate)))

    rows = last_at_each_time(np.c_[result.t, *(result[name] for name in result.names)])
    assert np.array_equal(rows, expected)
    assert rows[:, 3].min() < -30
    assert result.summary["warnings"] == []


def test_a_port_waits_for_its_blocks_period_and_not_the_studys_exchange(lag):
    events = [BOLTED[0] | {"t": 0.0}, BOLTED[1] | {"t": 0.06}]
    hosted = grid(event=events)
    hosted["interface"]["exchange"] = 0.05

    rows = rows_of_run(grid(block=[block(lag(), 0.05)], event=events))
    expected = rows_of_run(hosted, lambda simulation: by_hand(simulation, 20))
    assert np.array_equal(last_at_each_time(rows), last_at_each_time(expected))


def test_a_period_beyond_the_end_is_reported(lag):
    (warning,) = gridoxide.run(grid(block=[block(lag(), 20.0)])).summary["warnings"]
    assert "never reaches the first exchange of [[block]] 'lag' at 20 s" in warning


def test_at_an_events_instant_a_block_sees_the_grid_before_it(lag):
    echo = block(lag(y="pu"), 0.05, {"u": "bus_8.vm"}, {})
    simulation = gridoxide.Simulation(grid(block=[echo], event=BOLTED))
    seen, before = [], simulation.get("bus_8.vm")
    for time in (0.1, 0.149, 0.15, 0.2, 0.25):
        simulation.advance_to(time)
        seen.append(simulation.get("block_lag.y"))

    assert seen[:2] == pytest.approx([before] * 2)
    assert max(seen[2:4]) < 0.01 < 0.7 < seen[4]


@pytest.mark.parametrize("period", [0.02, 0.005, 1 / 60])
def test_how_a_host_cuts_time_changes_no_bit(lag, period):
    relay = {"name": "r", "watch": "block_lag.y", "below": -100.0, "delay": 0.04}
    relay["action"] = {"type": "load_step", "target": "bus_9", "p": -50.0}
    study = grid(block=[block(lag(), period)], event=BOLTED, relay=[relay])

    def in_pieces(simulation):
        for steps in (1, 4, 4, 19, 20, 21, 33, 40, 77):
            simulation.advance_to(steps * 0.005 + 1e-9 * (steps % 2))
            simulation.get("bus_7.vm")

    def with_care(simulation):
        while simulation.advance_towards(simulation.end):
            simulation.read_outputs()
            stops.append(simulation.time)

    stops, whole = [], rows_of_run(study)
    assert np.array_equal(rows_of_run(study, in_pieces), whole)
    assert np.array_equal(rows_of_run(study, with_care), whole)
    (fired,) = gridoxide.run(study).summary["relay_actions"]
    assert stops == pytest.approx(sorted([0.1, 0.2, fired["fired_at"]]))
    assert math.remainder(fired["crossed_at"], period) == pytest.approx(0, abs=1e-9)


def test_a_relay_that_a_block_sets_off_stops_a_careful_host(lag):
    relay = {"name": "r", "watch": "block_lag.steps", "above": 2.5}
    relay["action"] = {"type": "branch_trip", "target": "branch_7_8_1"}
    simulation = gridoxide.Simulation(grid(block=[block(lag())], relay=[relay]))

    assert simulation.advance_towards(0.5)
    assert (simulation.time, simulation.get("branch_7_8_1.in_service")) == (0.06, 1)
    simulation.advance_to(0.06)
    assert simulation.get("branch_7_8_1.in_service") == 0


def test_a_sixtieth_of_a_second_does_not_drift(lag):
    table = block(lag(3), 1 / 60, {}, {})
    simulation = gridoxide.Simulation(grid(block=[table], solver={"step": 1 / 60}))
    simulation.advance_to(50.0)

    assert simulation.get("block_lag.steps") == simulation.summary()["steps"] == 3000
    assert simulation.get("block_lag.clock") == 50.0


def test_two_of_one_fmu_keep_apart_and_read_before_either_drives(lag):
    first = block(lag(y="pu"), 0.02, {"u": {"signal": "block_b.steps", "factor": 1.0}}, {}, "a")
    second = block(
        lag(y="pu"), 0.01, {"u": {"signal": "block_a.y", "factor": 1.0}}, {}, "b", gain=10.0
    )
    for blocks in ([first, second], [second, first]):
        simulation = gridoxide.Simulation(grid(block=blocks))
        simulation.advance_to(0.04)
        assert simulation.reader("block_a.y", "block_b.y")().tolist() == pytest.approx([3, 10])


@pytest.mark.parametrize("version", [2, 3])
def test_booleans_and_integers_go_both_ways(lag, version):
    inputs = {"u": "bus_8.vm", "flag": "branch_8_9_1.in_service", "n": "gen_3_1.area"}
    outputs = {"is_low": "branch_8_9_1.trip", "sum": {"signal": "bus_9.dp", "factor": 1e-9}}
    table = block(lag(version), 0.02, inputs, outputs, low=0.5)
    names = ["branch_8_9_1.in_service", "block_lag.sum", "block_lag.is_low"]
    result = gridoxide.run(grid(outputs=names, block=[table], event=BOLTED))

    assert result.t[result["branch_8_9_1.in_service"] == 0][0] == pytest.approx(0.12)
    assert result["block_lag.sum"][[0, -1]].tolist() == [102, 2]
    assert result["block_lag.is_low"][[0, -1]].tolist() == [0, 0]


def test_the_elements_of_an_array_are_variables(lag):
    inputs = {"v[1]": {"signal": "system.freq", "factor": 1.0}}
    outputs = {"w[2]": {"signal": "bus_9.dp", "factor": 1.0}}
    table = block(lag(3), 0.02, inputs, outputs, **{"v[2]": 0.0})
    simulation = gridoxide.Simulation(grid(block=[table]))
    simulation.advance_to(0.1)

    assert simulation.reader("block_lag.w_*")().tolist() == pytest.approx([60, 0, 27])
    assert simulation.warnings == [
        "[[block]] 'lag': these inputs of the FMU keep their own starting values: v[3]. Give each "
        "a signal under inputs, or a value under parameters."
    ]


def test_one_output_drives_many_inputs_and_a_parameter(lag):
    outputs = {"y": [{"signal": "gen_*.dvref", "factor": 1e-3, "offset": -0.05}, "gen_1_1.sexs.k"]}
    table = block(lag(y=""), 0.02, {}, outputs, bias=50.0, kick=10.0)
    simulation = gridoxide.Simulation(grid(block=[table]))
    simulation.advance_to(0.02)

    assert simulation.get("gen_1_1.sexs.k") == pytest.approx(60)
    assert [simulation.get(f"gen_{n}_1.dvref") for n in (1, 4)] == pytest.approx([0.01] * 2)


def test_a_study_with_no_block_does_not_load_fmpy():
    code = f"import sys, gridoxide; gridoxide.Simulation({str(KUNDUR / 'fault.toml')!r}); "
    code += "print([name for name in sys.modules if name.startswith(('fmpy', 'gridoxide.fmi'))])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=170)
    assert done.stdout == "[]\n", done.stderr
