"""Ports, and outputs that feed through."""

import shutil
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from fmpy.validation import validate_fmu

import gridoxide
from native_tools import need_libpython

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[[port]]
name = "plant"
bus = 7
p = 200.0
q = 50.0

[[event]]
t = 0.1
type = "load_step"
target = "bus_7"
q = 300.0

[[relay]]
name = "low"
watch = "bus_7.vm"
below = 0.5
action = { type = "unit_trip", target = "gen_1_1" }

[interface]
inputs = ["port_plant.p", "port_plant.q", "bus_7.faulted", "bus_9.dp"]
outputs = ["port_plant.vm", "port_plant.p_drawn", "port_plant.q_drawn", "relay_low.tripped"]
"""

SELF_LOOP = """
oms_newModel("m")
oms_addSystem("m.s", oms_system_wc)
oms_addSubModel("m.s.grid", "grid.fmu")
assert(oms_addConnection("m.s.grid.port_plant.p_drawn", "m.s.grid.bus_9.dp") == 0)
oms_setFixedStepSize("m.s", 0.02)
oms_setStopTime("m", 0.2)
oms_instantiate("m")
assert(oms_initialize("m") == 0 and oms_simulate("m") == 0)
oms_delete("m")
"""


@pytest.fixture(scope="module")
def study(write_study):
    return write_study(STUDY)


@pytest.fixture(scope="module")
def grid_fmu(exported, study):
    return exported(study)


@pytest.fixture(scope="module")
def feeding(exported, write_study):
    return exported(write_study(STUDY, "[fmu]\nfeed_through = true\n"))


def test_a_ports_power_is_drawn_at_each_new_voltage_though_it_is_never_set(host):
    first = host.start().get("port_plant.vm")
    host.step(0.02, 20)
    published = host.get("port_plant.vm")
    host.step(0.02)
    assert published < 0.97 * first
    # The current is held through the step, so the power follows only that step's voltage.
    ratio = host.get("port_plant.vm") / published
    assert host.get("port_plant.p_drawn") == pytest.approx(200 * ratio, rel=1e-9)
    assert host.get("port_plant.q_drawn") == pytest.approx(50 * ratio, rel=1e-9)


def test_feed_through_is_declared(feeding):
    assert validate_fmu(str(feeding)) == []
    structure = ElementTree.fromstring(ZipFile(feeding).read("modelDescription.xml"))[-1]
    assert {each.get("dependencies") for each in structure.find("Outputs")} == {None}


def test_with_feed_through_outputs_show_the_inputs_just_set(open_fmu, feeding, study):
    host, simulation = open_fmu(feeding).start(), gridoxide.Simulation(study)
    for count in range(10):
        before = host.read()
        host.set("bus_9.dp", 20.0 * (count + 1))
        simulation.set_port("plant", 200.0, 50.0)
        simulation.set("bus_9.dp", 20.0 * (count + 1))
        assert before != host.read() == simulation.read_outputs().tolist()
        host.step(0.02)
        simulation.advance_to(host.time)


def test_a_value_that_a_host_only_tries_leaves_no_trace(open_fmu, feeding):
    trying, plain = open_fmu(feeding).start(), open_fmu(feeding).start()
    for _ in range(10):
        trying.set("bus_7.faulted", True)
        assert trying.get("relay_low.tripped")
        trying.set("bus_7.faulted", False)
        assert not trying.get("relay_low.tripped")
        trying.step(0.02)
        plain.step(0.02)
    assert trying.read() == plain.read()


def test_omsimulator_iterates_while_stepping_only_with_feed_through(
    grid_fmu, feeding, openmodelica, python, tmp_path
):
    need_libpython()
    command = "host", "--", openmodelica("OMSimulator"), "--dumpAlgLoops=true", "loop.lua"
    (tmp_path / "loop.lua").write_text(SELF_LOOP)
    solves = []
    for fmu in (grid_fmu, feeding):
        shutil.copy(fmu, tmp_path)
        done = python("-m", "gridoxide", *command, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        solves.append(done.stdout.count("Solving system"))
    # The loop through the power flow is real, and is solved once.
    assert solves[0] == 1
    assert solves[1] > 10
