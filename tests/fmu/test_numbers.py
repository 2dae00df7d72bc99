"""The FMU gives the bits that the same calls to `Simulation` give."""

from concurrent.futures import ThreadPoolExecutor

import fmpy
import numpy as np
import pytest

import gridoxide


@pytest.fixture
def simulation(study):
    return gridoxide.Simulation(study)


def test_the_npcc_fault_study_equals_a_plain_run(reference, exported):
    study = reference / "grids" / "npcc140" / "study.toml"
    expected = gridoxide.run(study)

    result = fmpy.simulate_fmu(exported(study), output_interval=0.005)

    after_events = np.r_[np.diff(expected.t) > 0, True]
    assert result["time"] == pytest.approx(expected.t[after_events], abs=1e-12)
    assert result.dtype.names[1:] == expected.names
    for name in expected.names:
        assert np.array_equal(result[name], expected[name][after_events]), name
    assert result["bus_10.vm"].min() < 0.6


@pytest.mark.parametrize("size", [0.02, 1 / 60, 0.0013], ids=["on grid", "off grid", "short"])
def test_a_load_step_and_a_breaker_at_any_communication_step(host, simulation, size):
    commands = {0: ("gen_2_1.vref", 1.1), 20: ("bus_7.dp", 100.0), 50: ("branch_7_8_1.closed", 0)}
    host.start()
    first = host.read()
    assert first == simulation.read_outputs().tolist()
    for count in range(100):
        if count in commands:
            host.set(*commands[count])
            simulation.set(*commands[count])
        host.step(size)
        simulation.advance_to(host.time)
        assert host.read() == simulation.read_outputs().tolist()
    assert not host.get("branch_7_8_1.in_service")
    assert host.get("bus_7.vm") != pytest.approx(first[host.outputs.index("bus_7.vm")], abs=1e-3)


def test_summed_times_give_the_bits_of_exact_ones(host, simulation):
    host.start().set("bus_7.dp", 100.0)
    simulation.set("bus_7.dp", 100.0)
    host.step(0.01, 1000)
    simulation.advance_to(10.0)
    assert host.time != 10.0
    assert host.read() == simulation.read_outputs().tolist()


def test_an_input_reaches_no_output_before_the_next_step(host):
    host.start().step(0.1)
    before = host.read()
    host.set("branch_7_8_1.closed", False)
    host.set("bus_7.dp", 100.0)
    assert host.read() == before
    assert host.get("bus_7.dp") == 100.0
    host.step(1e-6)
    assert not host.get("branch_7_8_1.in_service")


def test_a_held_input_does_not_undo_an_event(open_fmu, exported, write_study):
    trip = '[[event]]\nt = 0.1\ntype = "branch_trip"\ntarget = "branch_7_8_1"\n'
    host = open_fmu(exported(write_study(more=trip))).start()
    for _ in range(10):
        host.set("branch_7_8_1.closed", True)
        host.step(0.02)
    assert not host.get("branch_7_8_1.in_service")


@pytest.mark.parametrize("start", [0.0, 100.0031, -2.0])
def test_inputs_set_during_initialisation_shape_a_flat_start(host, simulation, start):
    plain = simulation.get("bus_7.vm")
    # Hosts also repeat declared starts, though a set-point's is stale after the new power flow.
    values = {"bus_7.dp": 50.0, "gen_2_1.vref": simulation.get("gen_2_1.vref")}
    host.start(start, values)
    simulation.initialise(start, values)
    first = host.read()
    assert first == simulation.read_outputs().tolist()
    assert abs(host.get("bus_7.vm") - plain) > 1e-3
    for _ in range(10):
        host.set("gen_2_1.vref", values["gen_2_1.vref"])
        host.step(0.1)
    assert host.read() == pytest.approx(first, abs=1e-8)


def test_outputs_follow_inputs_while_initialising(host):
    host.set("bus_7.dp", 20.0)
    host.fmu.setupExperiment(startTime=0.0)
    host.fmu.enterInitializationMode()
    light = host.get("bus_7.vm")
    host.set("bus_7.dp", 200.0)
    assert abs(host.get("bus_7.vm") - light) > 1e-3
    host.set("bus_7.dp", 20.0)
    host.fmu.exitInitializationMode()
    assert host.get("bus_7.vm") == light


def test_events_keep_their_times_after_a_late_start(open_fmu, exported, write_study):
    trip = '[[event]]\nt = 2.5\ntype = "branch_trip"\ntarget = "branch_7_8_1"\n'
    host = open_fmu(exported(write_study(more=trip))).start(2.0)
    host.step(0.49)
    assert host.get("branch_7_8_1.in_service")
    host.step(0.01)
    assert not host.get("branch_7_8_1.in_service")


def test_reset_forgets_the_run_before(host, simulation):
    host.start(5.0, {"bus_7.dp": 50.0}).set("branch_7_8_1.closed", False)
    host.step(0.5)
    host.fmu.terminate()
    host.fmu.reset()
    host.start().step(0.5)
    simulation.advance_to(0.5)
    assert host.get("bus_7.dp") == 0
    assert host.read() == simulation.read_outputs().tolist()


def test_instances_on_two_threads_are_independent(host_of, unpack, grid_fmu, study):
    folder = unpack(grid_fmu)
    hosts = {load: host_of(folder).instantiate().start() for load in (30.0, 90.0)}

    def drive(load):
        hosts[load].set("bus_7.dp", load)
        hosts[load].step(0.02, 200)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(drive, hosts))

    for load, host in hosts.items():
        alone = gridoxide.Simulation(study)
        alone.set("bus_7.dp", load)
        alone.advance_to(4.0)
        assert host.read() == alone.read_outputs().tolist()


def test_different_fmus_of_one_name_run_side_by_side(open_fmu, exported, configs):
    studies = configs / "wscc9" / "relay.toml", configs / "kundur" / "fault.toml"
    hosts = [open_fmu(exported(study)).start() for study in studies]
    for _ in range(30):
        for host in hosts:
            host.step(0.1)
    for host, study in zip(hosts, studies, strict=True):
        alone = gridoxide.Simulation(study)
        alone.advance_to(3.0)
        assert host.read() == alone.read_outputs().tolist()
