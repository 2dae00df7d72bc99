"""Ramps, untouched ports and the engine's messages, in every kind of FMU."""

from functools import partial

import numpy as np
import pytest
from fmpy.fmi1 import FMICallException

import gridoxide
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[[port]]
name = "a"
bus = 7
p = 10.0

[[event]]
t = 0.5
type = "bus_fault"
target = "bus_7"

[[event]]
t = 0.56
type = "clear_fault"
target = "bus_7"

[interface]
inputs = ["port_a.p", "bus_9.dp", "bus_9.dq", "branch_7_8_1.closed"]
outputs = ["bus_7.vm", "gen_1_1.delta", "gen_3_1.delta"]
"""
RAMPS = '[fmu]\nramp = ["bus_*.dp", "port_a.p"]\n'


@pytest.fixture(
    scope="module",
    params=[export, export_native, partial(export_native, fmi=3)],
    ids=["default", "native", "fmi3"],
)
def exporting(request, write_study):
    def make(more=""):
        study = write_study(STUDY, more)
        request.param(study, study.with_name("grid.fmu"))
        return study.with_name("grid.fmu")

    return make


@pytest.fixture(scope="module")
def grid_fmu(exporting):
    return exporting()


def test_a_port_that_nobody_touches_lets_a_fault_clear(host, grid_fmu):
    alone = gridoxide.Simulation(grid_fmu.with_name("study.toml"))
    host.start()
    for _ in range(150):
        host.step(0.02)
        alone.advance_to(host.time)
        assert host.get("bus_7.vm") == pytest.approx(alone.get("bus_7.vm"), abs=1e-3)
    ((_, warning),) = host.messages
    assert warning.startswith("At t = 0.5 s, port_a is given more power than can flow at 3.")


@pytest.mark.parametrize(
    ("more", "ramping"),
    [
        (RAMPS, {"bus_9.dp", "port_a.p"}),
        (RAMPS + "feed_through = true", {"bus_9.dp", "port_a.p"}),
        ("[fmu]\nramp = true", {"bus_9.dp", "bus_9.dq", "port_a.p"}),
    ],
)
def test_listed_inputs_ramp_over_the_hosts_step(exporting, open_fmu, more, ramping):
    fmu = exporting(more)
    host, simulation = open_fmu(fmu).start(), gridoxide.Simulation(fmu.with_name("study.toml"))
    for count, size in enumerate(np.tile([0.02, 0.013, 0.05], 9).tolist()):
        values = dict.fromkeys(["port_a.p", "bus_9.dp", "bus_9.dq"], 40 * np.sin(count))
        for name, value in (values | {"branch_7_8_1.closed": count < 5}).items():
            host.set(name, value)
            simulation.ramp(name, value, host.time + size * (name in ramping))
        if "feed_through" in more:
            assert host.read() == pytest.approx(simulation.read_outputs(), abs=1e-7)
        host.step(size)
        simulation.advance_to(host.time)
    assert host.read() == pytest.approx(simulation.read_outputs(), abs=1e-7)


def test_feed_through_shows_a_ports_power_only_once_it_is_set(exporting, open_fmu):
    """The last power answered another voltage. Set again, the same power is a new current."""
    fmu = exporting("[fmu]\nfeed_through = true")
    host, simulation = open_fmu(fmu).start(), gridoxide.Simulation(fmu.with_name("study.toml"))
    for _ in range(35):
        assert host.read() == pytest.approx(simulation.read_outputs(), abs=1e-7)
        host.set("port_a.p", 300.0)
        simulation.set("port_a.p", 300.0)
        assert host.read() == pytest.approx(simulation.read_outputs(), abs=1e-7)
        host.step(0.02)
        simulation.advance_to(host.time)


@pytest.mark.parametrize("name", ["branch_7_8_1.closed", "bus_7.dp", "bus_77.dp"])
def test_what_cannot_ramp_is_refused_at_export(exporting, name):
    with pytest.raises(gridoxide.InputError, match=rf"study.toml: \[fmu\] ramp: .*{name[:6]}"):
        exporting(f'[fmu]\nramp = ["{name}"]')


def test_a_run_that_diverges_says_what_python_does(exporting, open_fmu):
    # A machine that is left alone with a capacitor excites itself.
    fmu = exporting(
        '[[event]]\nt = 0.1\ntype = "branch_trip"\ntarget = "branch_1_5_1"\n'
        '[[event]]\nt = 0.1\ntype = "load_step"\ntarget = "bus_1"\nq = -2500.0\n'
    )
    host, simulation = open_fmu(fmu).start(), gridoxide.Simulation(fmu.with_name("study.toml"))
    with pytest.raises(gridoxide.SimulationError) as caught:
        simulation.advance_to(0.4)
    with pytest.raises(FMICallException):
        host.step(0.4)
    logged = " ".join(" ".join(text for _, text in host.messages).split())
    assert caught.value.status == "diverged" and simulation.warnings
    for text in (*simulation.warnings, str(caught.value)):
        assert " ".join(text.split()) in logged


def test_a_loss_of_synchronism_is_told_once_and_again_after_going_back(exporting, open_fmu):
    trips = "".join(
        f'[[event]]\nt = 3.0\ntype = "unit_trip"\ntarget = "gen_{n}_1"\n' for n in range(1, 5)
    )
    fmu = exporting(trips)
    host = open_fmu(fmu).start(values={"event_2.t": 1.5})

    def told(host):
        return [text for _, text in host.messages if "Synchronism" in text or "blacked" in text]

    events = gridoxide.Simulation(fmu.with_name("study.toml")).study["event"]
    events[1]["t"] = 1.5
    alone = gridoxide.Simulation(fmu.with_name("study.toml"), {"event": events})
    alone.advance_to(2.0)
    lost_at = alone.summary()["stability"]["lost_at"]
    words = f"Synchronism is lost at t = {lost_at:.6g} s. The grid is unstable, but runs on."

    before = host.state_bytes()
    host.step(0.5, 4)
    after = host.state_bytes()
    host.set_state_bytes(after)
    host.step(0.1, 2)
    assert told(host) == [words]
    host.set_state_bytes(before)
    host.time = 0.0
    host.step(2.0)
    assert told(host) == [words] * 2

    other = open_fmu(fmu).start()
    other.step(0.5, 8)
    assert told(other) == ["The grid is blacked out at t = 3 s: no source is left."]
    other.set_state_bytes(after)
    other.time = 2.0
    other.step(0.1, 2)
    assert told(other)[1:] == [words]


def test_an_event_that_the_hosts_port_power_undoes_is_reported(exporting, caplog):
    exporting('[[event]]\nt = 0.2\ntype = "set"\ntarget = "port_a.p"\nvalue = 5.0\n')
    assert "sets port_a.p, but the host's value replaces that" in caplog.text
