"""An FMI 3 host lands on each event and relay action, and can answer there."""

from functools import cache

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException

import gridoxide
from gridoxide_fmu.native.export import export_native
from small_grids import event, fault

FAULT_AT, CLEARED_AT, STEP_AT = 0.3337, 0.42, 1.0
STUDY = f"""\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[solver]
method = "METHOD"

[[port]]
name = "plant"
bus = 9
p = 100.0

[[event]]
t = {FAULT_AT}
type = "bus_fault"
target = "bus_8"

[[event]]
t = {CLEARED_AT}
type = "clear_fault"
target = "bus_8"

[[event]]
t = {STEP_AT}
type = "load_step"
target = "bus_7"
p = 400.0

[[relay]]
name = "shed"
watch = "system.freq"
below = 59.9
delay = 0.1
breaker = 0.0512
action = {{ type = "load_step", target = "bus_7", p = -100.0 }}

[[relay]]
name = "instant"
watch = "bus_6.vm"
below = 0.1
action = {{ type = "branch_trip", target = "branch_8_9_2" }}

[interface]
outputs = ["bus_*.vm", "gen_*.delta", "relay_shed.tripped", "relay_instant.tripped"]
inputs = ["bus_9.dp", "bus_6.faulted", "branch_7_8_1.closed", "gen_1_1.dvref"]
"""
SCHEDULE = [*fault("bus_8", FAULT_AT, CLEARED_AT), event(STEP_AT, "load_step", "bus_7", p=400.0)]
MODES = {
    "both": {},
    "early return": {"event_mode": False},
    "event mode": {"early_return": False},
}


@pytest.fixture(scope="module")
def make(write_study):
    @cache
    def make(method="trapezoidal", more="", port=False):
        text = STUDY.replace("METHOD", method)
        study = write_study(
            text.replace('["bus_9.dp"', '["port_*.p", "bus_9.dp"') if port else text, more
        )
        export_native(study, study.with_name("grid.fmu"), fmi=3)
        return study.with_name("grid.fmu")

    return make


def alone(fmu, **overrides):
    return gridoxide.Simulation(fmu.with_name("study.toml"), overrides)


def assert_shows(host, simulation):
    values = dict(
        zip([each.name for each in simulation.outputs], simulation.read_outputs(), strict=True)
    )
    expected = [values[name] for name in host.outputs]
    np.testing.assert_allclose(np.array(host.read(), float), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize("mode", ["both", "early return"])
def test_an_answer_to_a_relay_equals_that_event_on_a_schedule(make, open_fmu, method, mode):
    host, unanswered = open_fmu(make(method), **MODES[mode]).start(), alone(make(method))
    for count in range(1, 9):
        unanswered.advance_to(0.5 * count)
    (acts_at,) = [each["fired_at"] for each in unanswered.relay_actions]
    assert 1e-4 < acts_at % 0.005 < 0.0049
    answer = [
        event(acts_at, "branch_trip", "branch_7_8_1"),
        event(acts_at, "set", "bus_9.dp", value=-150.0),
    ]
    scheduled = alone(make(method), event=SCHEDULE + answer)

    def answering():
        if host.get("relay_shed.tripped"):
            host.set("branch_7_8_1.closed", False)
            host.set("bus_9.dp", -150.0)

    for count in range(1, 9):
        host.step(0.5, answer=answering)
        scheduled.advance_to(0.5 * count)
        assert_shows(host, scheduled)
    # The load steps where a step ends anyway. The relay tells its breaker first.
    expected = [FAULT_AT, CLEARED_AT, *[STEP_AT] * (mode == "both"), acts_at - 0.0512, acts_at]
    np.testing.assert_allclose(host.landings, expected, rtol=0, atol=1e-9)
    assert abs(scheduled.get("bus_8.vm") - unanswered.get("bus_8.vm")) > 1e-2


def test_outputs_show_the_grid_before_an_event_until_event_mode(make, open_fmu):
    host, simulation = open_fmu(make()).start(), alone(make())
    assert host.fmu.doStep(0.0, 0.5) == (True, False, True, FAULT_AT)
    assert host.get("bus_8.vm") > 0.9 and host.get("time") == FAULT_AT
    host.fmu.enterEventMode()
    simulation.advance_to(FAULT_AT)
    assert host.get("bus_8.vm") < 1e-3
    assert_shows(host, simulation)


def test_an_event_at_the_end_of_a_step_is_no_early_return(make, open_fmu):
    host = open_fmu(make()).start()
    host.step(0.5)
    assert host.fmu.doStep(0.5, 0.5) == (True, False, False, STEP_AT)


def test_a_host_that_cannot_return_early_lands_by_the_next_events_time(make, open_fmu):
    host, times = open_fmu(make(), **MODES["event mode"]).start(), []
    while not host.get("relay_shed.tripped"):
        times.append(host.next_time)
        host.step(min(host.next_time or np.inf, host.time + 0.04) - host.time)
    simulation = alone(make())
    simulation.advance_to(4.0)
    acts_at = simulation.relay_actions[0]["fired_at"]
    assert list(dict.fromkeys(times)) == [
        FAULT_AT,
        CLEARED_AT,
        STEP_AT,
        None,
        pytest.approx(acts_at, abs=1e-6),
    ]
    assert host.time == times[-1]


def test_events_that_the_host_has_moved_or_left_out_are_announced_so(make, open_fmu):
    values = {"event_1.enabled": False, "event_2.enabled": False, "event_3.t": 0.77}
    host = open_fmu(make()).start(values=values)
    assert host.next_time == 0.77
    host.step(0.8)
    assert (host.landings, host.next_time) == ([0.77], None)


@pytest.mark.parametrize("more", ["", "[fmu]\nramp = true"])
@pytest.mark.parametrize("mode", MODES)
def test_landings_that_get_no_answer_change_no_bit(make, open_fmu, mode, more):
    """A port's last power must not be taken for an answer to the fault's voltage."""
    fmu = make(more=more, port=True)
    watched, plain = (
        open_fmu(fmu, **MODES[mode]),
        open_fmu(fmu, event_mode=False, early_return=False),
    )
    for host in (watched.start(), plain.start()):
        for count in range(12):
            host.set("port_plant.p", 100.0 + count)
            host.set("bus_9.dp", 5.0 * count)
            host.step(0.25)
    assert watched.landings and not plain.landings
    assert watched.read() == plain.read()


def test_a_host_that_ignores_the_call_to_event_mode_misses_nothing(make, open_fmu):
    host, simulation, time = open_fmu(make()).start(), alone(make()), 0.0
    while time < 3.0:
        time = host.fmu.doStep(time, 3.0 - time)[3]
    simulation.advance_to(3.0)
    assert_shows(host, simulation)


def test_a_ports_answer_is_booked_once_against_the_voltage_that_it_saw(make, open_fmu):
    fmu = make(port=True)
    host, simulation = open_fmu(fmu).start(), alone(fmu)
    simulation.set("port_plant.p", 100.0)
    # One answer comes ahead of the fault, and one after it.
    host.time = host.fmu.doStep(0.0, 0.5)[3]
    assert simulation.advance_towards(0.5)
    host.set("port_plant.p", 300.0)
    simulation.set("port_plant.p", 300.0)
    host.fmu.enterEventMode()
    simulation.advance_to(FAULT_AT)
    assert_shows(host, simulation)
    host.set("port_plant.p", 200.0)
    simulation.set("port_plant.p", 200.0)
    host.finish_event()
    host.step(0.4 - FAULT_AT)
    simulation.advance_to(0.4)
    assert_shows(host, simulation)


@pytest.mark.parametrize("mode", ["both", "early return"])
def test_a_relay_that_the_hosts_input_sets_off_returns_at_once(make, open_fmu, mode):
    host = open_fmu(make(), **MODES[mode]).start()
    host.step(0.1)
    host.set("bus_6.faulted", True)
    assert host.fmu.doStep(0.1, 0.1) == (mode == "both", False, True, 0.1)
    assert host.get("relay_instant.tripped")


def test_only_a_switching_asks_for_another_round(make, open_fmu):
    host = open_fmu(make()).start()
    host.fmu.enterEventMode()
    before = host.get("bus_9.vm")
    host.set("bus_9.dp", 100.0)
    assert host.get("bus_9.vm") == before
    assert not host.fmu.updateDiscreteStates()[0]
    assert host.get("bus_9.vm") < before - 1e-3
    host.set("bus_6.faulted", True)
    assert host.fmu.updateDiscreteStates()[0] and host.get("relay_instant.tripped")
    assert not host.fmu.updateDiscreteStates()[0]


def test_logic_that_undoes_itself_ends_in_an_error(make, open_fmu):
    host = open_fmu(make()).start()
    host.fmu.enterEventMode()
    with pytest.raises(FMICallException):
        for count in range(1000):
            host.set("branch_7_8_1.closed", count % 2 == 1)
            assert host.fmu.updateDiscreteStates()[0]
    assert "changed a switch in 100 rounds in a row" in host.messages[-1][1]


def test_with_feed_through_a_value_may_be_tried_in_event_mode(make, open_fmu):
    fmu = make(more="[fmu]\nfeed_through = true\nramp = true")
    host, simulation = open_fmu(fmu).start(), alone(fmu)
    host.fmu.enterEventMode()
    host.set("bus_6.faulted", True)
    assert host.get("relay_instant.tripped")
    host.set("bus_6.faulted", False)
    host.set("bus_9.dp", 100.0)
    simulation.set("bus_9.dp", 100.0)
    assert_shows(host, simulation)
    host.finish_event()
    host.step(0.5)
    simulation.advance_to(0.5)
    assert_shows(host, simulation)


def test_a_state_from_any_stage_of_an_event_replays(make, open_fmu):
    host, other = open_fmu(make()).start(), open_fmu(make())
    host.fmu.doStep(0.0, 0.5)
    stages = [
        lambda each: each.fmu.enterEventMode(),
        lambda each: each.set("gen_1_1.dvref", 0.05),
        lambda each: each.finish_event(),
        lambda each: each.step(3.0),
    ]
    states, host.time = [], FAULT_AT
    for stage in stages:
        states.append(host.state_bytes())
        stage(host)
    for first, state in enumerate(states):
        other.set_state_bytes(state)
        other.time, other.landings = FAULT_AT, []
        for stage in stages[first:]:
            stage(other)
        assert (other.read(), other.landings) == (host.read(), host.landings)


def test_fmpy_records_both_sides_of_each_event(make):
    result = fmpy.simulate_fmu(
        make(), stop_time=1.5, output_interval=0.5, use_event_mode=True, early_return_allowed=True
    )
    twice = [FAULT_AT, FAULT_AT, CLEARED_AT, CLEARED_AT, 0.5, STEP_AT, STEP_AT]
    assert list(result["time"][:8]) == [0.0, *twice]
    run = gridoxide.run(make().with_name("study.toml"))
    rows = np.flatnonzero(np.isin(run.t, twice))
    np.testing.assert_allclose(result["bus_*.vm"][1:8, 7], run["bus_8.vm"][rows], rtol=0, atol=1e-8)
