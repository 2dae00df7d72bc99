"""An FMI 3 FMU's arrays, tunable parameters, terminals and messages."""

import re
from ctypes import c_char_p, c_double, c_uint32
from importlib.resources import files
from zipfile import ZipFile

import fmpy
import numpy as np
import pytest
import tomli_w
from fmpy.fmi1 import FMICallException
from fmpy.fmi3 import fmi3Warning
from fmpy.validation import validate_fmu
from lxml import etree

import gridoxide
from gridoxide_fmu.native.export import export_native
from small_grids import event, fault

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[[port]]
name = "a"
bus = 7
p = 10.0

[[port]]
name = "b"
bus = 9

[[event]]
t = 0.1
type = "bus_fault"
target = "bus_8"

[[event]]
t = 0.15
type = "clear_fault"
target = "bus_8"

[interface]
outputs = ["bus_8.vm", "bus_*.vm", "gen_*.*", "gen_1_1.sexs.*", "port_*.vm", "port_a.p_drawn"]
inputs = ["bus_*.dp", "bus_7.dp", "branch_7_*.closed", "branch_*.closed", "port_b.*"]

[fmu]
parameters = ["gen_*.genrou.h", "gen_1_1.sexs.k", "gen_1_1.sexs.e*"]
"""
FAULT = fault("bus_8", 0.1, 0.15)


@pytest.fixture(scope="module")
def study(write_study):
    return write_study(STUDY)


@pytest.fixture(scope="module")
def grid_fmu(study, python):
    out = study.with_name("grid.fmu")
    done = python("-m", "gridoxide", "fmu", study, "--out", out, "--native", "--fmi", 3)
    assert done.returncode == 0, done.stderr
    return out


def assert_shows(host, simulation):
    expected = [simulation.get(name) for name in host.outputs]
    np.testing.assert_allclose(np.array(host.read(), float), expected, rtol=0, atol=1e-8)


def names_in(host, array):
    return list(host.whole(host.variables[f"{array}.names"]))


def test_it_validates_and_describes_every_variable(grid_fmu):
    assert validate_fmu(str(grid_fmu)) == []
    description = fmpy.read_model_description(grid_fmu)
    assert all(len(each.description) > 15 for each in description.modelVariables)
    assert {each.name for each in description.logCategories} == {
        "logStatusWarning",
        "logStatusError",
    }


def test_a_wildcard_among_elements_makes_an_array_for_each_attribute(host):
    shapes = {name: each.shape for name, each in host.variables.items()}
    assert shapes["bus_*.vm"] == (11,) and shapes["gen_*.omega"] == shapes["gen_*.genrou.h"] == (4,)
    assert host.variables["gen_*.in_service"].type == "Boolean"
    assert not any(
        shapes[name] for name in ("bus_8.vm", "gen_1_1.sexs.efd", "port_a.vm", "port_b.q")
    )
    assert names_in(host, "bus_*.vm") == [f"bus_{number}.vm" for number in range(1, 12)]
    # Each input has one variable.
    assert "bus_7.dp" in shapes and "bus_7.dp" not in names_in(host, "bus_*.dp")
    assert not set(names_in(host, "branch_*.closed")) & set(names_in(host, "branch_7_*.closed"))


def test_each_element_is_the_signal_that_its_place_names(host, study):
    simulation = gridoxide.Simulation(study)
    assert set(host.outputs) == {each.name for each in simulation.outputs}
    host.start()
    loads, switches = names_in(host, "bus_*.dp"), names_in(host, "branch_*.closed")
    references = [host.variables[name].valueReference for name in ("bus_7.dp", "bus_*.dp")]
    host.fmu.setFloat64(references, [-30.0, *range(len(loads))])
    host.set("branch_8_9_2.closed", False)
    simulation.writer("bus_7.dp", *loads)([-30.0, *range(len(loads))])
    simulation.set("branch_8_9_2.closed", False)
    host.step(0.5)
    simulation.advance_to(0.5)
    assert_shows(host, simulation)
    assert [name for name in switches if not host.get(name)] == ["branch_8_9_2.closed"]


def test_a_wrong_count_or_one_bad_element_sets_nothing(host):
    saved, fmu = host.start().state_bytes(), host.fmu
    loads, names = (host.variables[each].valueReference for each in ("bus_*.dp", "bus_*.dp.names"))
    room = (c_double * 10)()
    for call, words in [
        (lambda: fmu.setFloat64([loads], [1.0] * 9), "have 10 values, and not 9"),
        (lambda: fmu.setFloat64([loads], [1.0] * 9 + [np.nan]), "bus_11.dp takes a finite"),
        (lambda: fmu.fmi3GetFloat64(fmu.component, (c_uint32 * 1)(loads), 1, room, 1), "10 values"),
        (lambda: fmu.setFloat64([0], [1.0]), "only a step moves the time"),
        (lambda: fmu.setString([names], ["x"] * 10), "names are constants"),
        (lambda: fmu.getFloat32([loads], 10), "no Float32 variable"),
        (lambda: fmu.getClock([loads]), "no Clock variable"),
        (fmu.enterConfigurationMode, "does not offer fmi3EnterConfigurationMode"),
    ]:
        with pytest.raises(FMICallException):
            call()
        assert words in host.messages[-1][1]
    assert host.state_bytes() == saved and not any(room)


@pytest.mark.parametrize("in_event", [False, True])
def test_a_tuned_parameter_equals_a_set_event(host, study, in_event):
    changes = {"gen_2_1.genrou.h": 3.0, "gen_1_1.sexs.k": 40.0}
    sets = [event(0.12, "set", name, value=value) for name, value in changes.items()]
    scheduled, plain = (
        gridoxide.Simulation(study, {"event": FAULT + sets}),
        gridoxide.Simulation(study),
    )
    host.start().step(0.12)
    saved = host.state_bytes()
    if in_event:
        host.fmu.enterEventMode()
    for name, value in changes.items():
        host.set(name, value)
    if in_event:
        host.finish_event()
    for simulation in (scheduled, plain):
        # The host's port acts at each step.
        for time in (0.12, 1.12):
            simulation.set_port("b", 0.0, 0.0)
            simulation.advance_to(time)
        host.step(1.0)
        assert_shows(host, simulation)
        host.set_state_bytes(saved)
        host.time = 0.12
    assert abs(scheduled.get("gen_2_1.delta") - plain.get("gen_2_1.delta")) > 1e-2


def test_a_value_that_its_model_cannot_take_is_reported_and_read_back_as_it_stays(host):
    before = host.start().get("gen_2_1.genrou.h")
    host.set("gen_2_1.genrou.h", -1.0)
    flags = [fmpy.fmi3.fmi3Boolean() for _ in range(3)]
    status = host.fmu.fmi3DoStep(host.fmu.component, 0.0, 0.05, True, *flags, c_double())
    assert status == fmi3Warning and host.get("gen_2_1.genrou.h") == before
    ((_, warning),) = host.messages
    assert warning.startswith("At t = 0 s, gen_2_1.genrou.h cannot be -1, since that breaks a rule")


def test_a_parameter_reads_as_an_event_has_set_it_and_can_be_set_back(write_study, open_fmu):
    study = write_study(
        STUDY.replace('"bus_8.vm", ', '"*.p", "bus_8.vm", ').replace(
            "bus = 9", "bus = 9\nscale = -2"
        ),
        '[[event]]\nt = 0.12\ntype = "set"\ntarget = "gen_1_1.sexs.k"\nvalue = 100.0\n',
    )
    export_native(study, study.with_name("grid.fmu"), fmi=3)
    host, simulation = open_fmu(study.with_name("grid.fmu")).start(), gridoxide.Simulation(study)
    for time, gain in ((0.0, 50.0), (0.2, 100.0)):
        assert host.get("gen_1_1.sexs.k") == gain
        host.set("gen_1_1.sexs.k", 50.0)
        simulation.set("gen_1_1.sexs.k", 50.0)
        simulation.set_port("b", 0.0, 0.0)
        host.step(0.2)
        simulation.advance_to(time + 0.2)
    assert_shows(host, simulation)
    # Each description gives the sign that its own signals have.
    assert "positive when generated. The grid takes -2" in host.variables["port_b.p"].description
    mixed = host.variables["*.p"].description
    assert re.search("For gen.*generated", mixed) and re.search("For load.*drawn", mixed)


def test_a_limit_that_is_set_below_the_start_is_a_step_from_it(host):
    host.start(values={"gen_1_1.sexs.emax": 1.0}).step(0.05)
    assert host.get("gen_1_1.efd") == pytest.approx(1.0)
    assert host.messages[0][1].startswith("gen_1_1.sexs.emax was set during initialisation")


def test_a_name_that_two_variables_would_have_is_refused(write_study):
    fields = dict.fromkeys(["tr", "tb", "tc", "switch", "e1", "se1", "e2", "se2", "kf"], 0)
    fields |= {"ka": 40, "ta": 0.1, "vrmax": 9, "vrmin": -9, "ke": 0, "te": 0.5, "tf1": 1}
    model = tomli_w.dumps({"model": [{"unit": "gen_2_1", "name": "ESDC1A", "fields": fields}]})
    text = STUDY.replace('"bus_8.vm"', '"gen_2_1.esdc1a.ke"').replace(
        "gen_1_1.sexs.k", "*.esdc1a.ke"
    )
    study = write_study(text, model)
    with pytest.raises(gridoxide.InputError, match=r"ke is under both .*parameters and .*outputs"):
        export_native(study, study.with_name("grid.fmu"), fmi=3)


def test_both_limits_may_move_past_the_old_ones(host):
    top = host.start().get("gen_1_1.sexs.emax")
    host.set("gen_1_1.sexs.emin", top + 1)
    host.set("gen_1_1.sexs.emax", top + 2)
    host.step(0.05)
    assert host.get("gen_1_1.efd") == pytest.approx(top + 1) and not host.messages


def test_at_initialisation_a_parameter_shapes_the_start_or_else_is_a_step_from_it(host, study):
    tables = {
        "parameters": {"gen_2_1.genrou.h": 3.0},
        "event": [*FAULT, event(0.0, "set", "gen_1_1.sexs.k", value=40.0)],
    }
    simulation = gridoxide.Simulation(study, tables)
    host.start(values={"gen_2_1.genrou.h": 3.0, "gen_1_1.sexs.k": 40.0}).step(1.0)
    simulation.advance_to(1.0)
    assert_shows(host, simulation)
    assert host.messages[0][1].startswith("gen_1_1.sexs.k was set during initialisation, and acts")
    assert not any("genrou" in text for _, text in host.messages)
    host.fmu.reset()
    with pytest.raises(FMICallException):
        host.start(values={"gen_1_1.sexs.k": -1.0})
    assert "gen_1_1.sexs.k cannot be -1" in host.messages[-1][1]


def test_a_parameter_that_can_never_change_is_refused_at_export(write_study):
    study = write_study(STUDY.replace("sexs.k", "sexs.te"), "[parameters]\n'gen_1_1.sexs.te' = 0")
    with pytest.raises(
        gridoxide.InputError, match=r"cannot carry(?s:.*)changes the form.*gen_1_1.sexs.te"
    ):
        export_native(study, study.with_name("grid.fmu"), fmi=3)


def test_each_port_has_a_terminal(grid_fmu):
    root = etree.fromstring(ZipFile(grid_fmu).read("terminalsAndIcons/terminalsAndIcons.xml"))
    etree.XMLSchema(file=files("fmpy") / "schema/fmi3/fmi3TerminalsAndIcons.xsd").assertValid(root)
    members = {
        each.get("name"): {at.get("memberName"): at.get("variableName") for at in each}
        for each in root.iter("Terminal")
    }
    assert members["port_a"] == {"vm": "port_a.vm", "p_drawn": "port_a.p_drawn"}
    assert members["port_b"] == {"p": "port_b.p", "q": "port_b.q", "vm": "port_b.vm"}


def test_messages_go_to_standard_error_while_the_hosts_logging_is_off(open_fmu, grid_fmu, capfd):
    host = open_fmu(grid_fmu, logging_on=False)

    def refusal():
        host.messages.clear()
        with pytest.raises(FMICallException):
            host.fmu.doStep(0.0, 0.1)
        return bool(host.messages), "error: FMU grid: fmi3DoStep is not" in capfd.readouterr().err

    def set_logging(on, *names):
        categories = (c_char_p * len(names))(*names)
        host.fmu.fmi3SetDebugLogging(host.fmu.component, on, len(names), categories)

    assert refusal() == (False, True)
    set_logging(True)
    assert refusal() == (True, False)
    set_logging(False, b"logStatusWarning")
    assert refusal() == (True, False)
    set_logging(False, b"logStatusError")
    assert refusal() == (False, False)
    with pytest.raises(FMICallException):
        set_logging(True, b"logEverything")


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--fmi", "3"], "Add --native"), (["--native", "--fmi", "4"], "Give 2 or 3")],
)
def test_a_version_that_cannot_be_built_is_refused(python, study, flags, words):
    done = python("-m", "gridoxide", "fmu", study, "--out", study.with_name("no.fmu"), *flags)
    assert done.returncode == 2 and words in done.stderr
