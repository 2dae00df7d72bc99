import math

import numpy as np
import pytest

import gridoxide
import one_machine as classical
from gridoxide import InputError, Signal
from small_grids import GENROU, event, one_machine

CONTROLLED = f"""1 'GENROU' 1 {GENROU} /
1 'SEXS' 1 0.2 10 200 0.05 0 4 /
1 'TGOV1' 1 0.05 0.4 1.2 0 1 2 0 /"""


@pytest.fixture
def simulation(tmp_path):
    return gridoxide.Simulation(one_machine(tmp_path, CONTROLLED))


def test_signals_come_in_file_order_with_their_units(tmp_path):
    interface = {"outputs": ["gen_*.efd", "branch_3_2_1.*_from", "gen_1_1.efd", "*.in_service"]}
    interface["inputs"] = ["gen_*.pref", "bus_2.f*"]
    simulation = gridoxide.Simulation(one_machine(tmp_path, CONTROLLED, interface=interface))
    assert simulation.outputs[:5] == (
        Signal("gen_1_1.efd", "pu", False),
        Signal("gen_3_1.efd", "pu", False),
        Signal("branch_3_2_1.p_from", "MW", False),
        Signal("branch_3_2_1.q_from", "Mvar", False),
        Signal("gen_1_1.in_service", "", True),
    )
    assert len(simulation.outputs) == 4 + 2 + 3
    assert [each.name for each in simulation.inputs] == ["gen_1_1.pref", "bus_2.faulted"]
    assert simulation.read_outputs().tolist() == [
        simulation.get(s.name) for s in simulation.outputs
    ]
    assert simulation.get("branch_3_2_1.p_from") == pytest.approx(-40)
    assert simulation.get("branch_3_2_1.q_to") == simulation.get("branch_2_3_1.q_from")


def test_inputs_start_at_values_that_change_nothing(simulation):
    assert simulation.get("gen_1_1.pref") == pytest.approx(80)
    assert simulation.get("gen_1_1.vref") == pytest.approx(1 + simulation.get("gen_1_1.efd") / 200)
    before = simulation.snapshot()
    for name in ("pref", "vref", "dpref", "dvref", "online", "trip"):
        assert simulation.set(f"gen_1_1.{name}", simulation.get(f"gen_1_1.{name}"))
    assert simulation.snapshot() == before


def test_pref_is_the_steady_power_and_dpref_adds_to_it(simulation):
    simulation.set("gen_1_1.pref", 60.0)
    simulation.set("gen_1_1.dpref", 5.0)
    simulation.advance_to(60.0)
    assert simulation.get("gen_1_1.p") == pytest.approx(65, abs=1e-3)


def test_a_held_input_does_not_undo_a_trip(tmp_path):
    events = [event(0.1, "branch_trip", "branch_2_3_1")]
    simulation = gridoxide.Simulation(one_machine(tmp_path, classical.DYR, event=events))
    simulation.advance_to(0.2)
    for name, value, closed in [
        ("closed", True, 0),
        ("closed", False, 0),
        ("closed", True, 1),
        ("trip", True, 0),
        ("trip", False, 0),
    ]:
        simulation.set(f"branch_2_3_1.{name}", value)
        assert simulation.get("branch_2_3_1.in_service") == closed


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("bus_9.dp", 1.0, "no element 'bus_9'"),
        ("bus_2.vm", 1.0, "no input 'vm'"),
        ("bus_2.dp", math.nan, "finite"),
        ("bus_2.dp", 10**400, "finite"),
        ("bus_2.dp", "5", "finite"),
        ("branch_2_3_1.closed", 0.5, "switch"),
        ("gen_3_1.pref", 1.0, "Its models are GENCLS"),
        (None, 1.0, "text"),
    ],
)
def test_a_bad_command_is_skipped_with_a_warning(simulation, caplog, name, value, reason):
    before = simulation.snapshot()
    assert simulation.set(name, value) is False
    assert reason in simulation.warnings[-1]
    assert reason in caplog.text
    assert simulation.snapshot() == before


@pytest.mark.parametrize("time", [0.5, math.nan, math.inf, 1e30, "2"])
def test_a_bad_time_raises_and_changes_nothing(simulation, time):
    simulation.advance_to(1.0)
    simulation.set("bus_2.dp", 5.0)
    before = simulation.snapshot()
    with pytest.raises(InputError):
        simulation.advance_to(time)
    assert simulation.snapshot() == before


def test_writing_a_state_solves_the_network_again(tmp_path):
    simulation = gridoxide.Simulation(one_machine(tmp_path, classical.DYR))
    simulation.set_state("gen_1_1.delta", 0.6)
    assert simulation.get("gen_1_1.delta") == 0.6
    power = classical.peak_power(classical.BOTH_LINES) * math.sin(0.6 - classical.GRID_ANGLE)
    assert simulation.get("gen_1_1.p") == pytest.approx(100 * power)
    with pytest.raises(InputError, match="no state 'p'"):
        simulation.set_state("gen_1_1.p", 1.0)


def test_a_written_angle_is_in_the_nominal_frame(configs):
    simulation = gridoxide.Simulation(configs / "kundur" / "load_step.toml")
    simulation.advance_to(5.0)
    assert abs(simulation._engine.meters.frame) > 0.1
    power, angle = simulation.get("gen_1_1.p"), simulation.get("gen_1_1.delta")
    simulation.set_state("gen_1_1.delta", angle)
    assert simulation.get("gen_1_1.p") == pytest.approx(power, abs=1e-3)


def test_initialise_starts_flat_on_a_new_power_flow(tmp_path):
    simulation = gridoxide.Simulation(one_machine(tmp_path, CONTROLLED))
    fresh = simulation.snapshot()
    simulation.advance_to(1.0)
    values = {"bus_2.dp": 30.0, "branch_2_3_1.closed": False}
    simulation.initialise(100.0013, values | {"gen_1_1.vref": simulation.get("gen_1_1.vref")})
    start = simulation.read_outputs()
    assert simulation.time == 100.0013
    assert simulation.get("branch_2_3_2.p_from") == pytest.approx(50, abs=1e-8)
    simulation.advance_to(105.0)
    assert np.abs(simulation.read_outputs() - start).max() < 1e-9
    simulation.initialise()
    assert simulation.snapshot() == fresh


def test_initialise_can_start_a_unit_off_line(simulation):
    simulation.initialise(0.0, {"gen_1_1.online": False})
    simulation.advance_to(1.0)
    assert simulation.get("gen_1_1.omega") == pytest.approx(1, abs=1e-12)
    simulation.set("gen_1_1.online", True)
    assert simulation.get("gen_1_1.in_service") == 1
    assert simulation.get("gen_1_1.p") == pytest.approx(0, abs=1e-8)


def test_a_failed_initialise_changes_nothing(simulation):
    simulation.advance_to(0.3)
    before = simulation.snapshot()
    with pytest.raises(InputError, match="does not converge"):
        simulation.initialise(0.0, {"bus_2.dp": 1e5})
    assert simulation.snapshot() == before


def test_a_foreign_or_damaged_snapshot_is_refused(simulation, tmp_path):
    other = gridoxide.Simulation(one_machine(tmp_path / "b", CONTROLLED.replace("200", "201")))
    saved = simulation.snapshot()
    flipped = saved[:500] + bytes([saved[500] ^ 1]) + saved[501:]
    for wrong in (other.snapshot(), saved[:-9], saved[:70], flipped, b"", None):
        with pytest.raises(InputError, match="snapshot"):
            simulation.restore(wrong)
    assert simulation.snapshot() == saved


def test_a_csv_file_holds_the_rows_to_the_bit(configs, tmp_path):
    study = configs / "kundur" / "fault.toml"
    result, simulation = gridoxide.run(study), gridoxide.Simulation(study)
    with simulation.record(tmp_path / "out.csv"):
        simulation.advance_to(simulation.end)
    header, *lines = (tmp_path / "out.csv").read_text().splitlines()
    assert header.split(",") == ["t", *result.names]
    expected = np.stack([result.t, *(result[name] for name in result.names)], axis=1)
    assert np.array_equal(np.loadtxt(lines, delimiter=","), expected)
    with pytest.raises(InputError, match="not recorded"):
        result["bus_1.nothing"]
