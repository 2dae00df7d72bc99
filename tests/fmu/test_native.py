"""The native FMU behaves as the pythonfmu one does, and as a study with the same values."""

import shutil
import sys
from zipfile import ZipFile

import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

import gridoxide
from gridoxide_fmu.native import linking
from gridoxide_fmu.native.export import export_native

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"
model_files = ["lagged_droop.py"]

[[model]]
unit = "gen_3_1"
name = "LaggedDroop"
fields = { r = 0.05, band = 0.0006, t = 1.0 }

[[model]]
unit = "gen_4_1"
name = "DEGOV"
fields = { t1 = 0.2, t2 = 0.1, t3 = 0.5, k = 10, t4 = 0.5, t5 = 0.01, t6 = 0.04, td = 0.024, \
tmax = 1.0, tmin = 0.0 }

[[port]]
name = "plant"
bus = 9
p = 100.0
q = 20.0

[[event]]
t = 0.1
type = "load_step"
target = "bus_7"
p = 150.0

[[event]]
t = 0.3
type = "branch_trip"
target = "branch_8_9_1"

[[relay]]
name = "low"
watch = "bus_7.vm"
below = 0.5
delay = 0.013
action = { type = "branch_trip", target = "branch_7_8_1" }

[interface]
outputs = ["bus_*.vm", "gen_*.delta", "gen_*.pm", "system.freq", "relay_low.tripped"]
inputs = ["bus_7.dp", "bus_7.faulted", "branch_7_8_1.closed", "gen_2_1.vref", "port_plant.p", \
"port_plant.q"]
"""
CHANGED = {
    "gen_1_1.genrou.h": 4.0,
    "gen_2_1.genrou.h": 9.0,
    "gen_2_1.sexs.te": 0.3,
    "gen_2_1.sexs.ta_tb": 0.3,
    "gen_1_1.tgov1.vmax": 0.785,
    "gen_3_1.laggeddroop.band": 0.0001,
    "gen_4_1.degov.td": 0.06,
}
CHOSEN = f"[fmu]\nparameters = {list(CHANGED)}\n"


@pytest.fixture(scope="module")
def write(write_study, configs):
    def write(more="", text=STUDY):
        study = write_study(text, more)
        shutil.copy(configs / "own_model" / "lagged_droop.py", study.parent)
        return study

    return write


def native(study):
    export_native(study, study.with_name("grid.fmu"))
    return study.with_name("grid.fmu")


@pytest.fixture(scope="module")
def study(write):
    return write(CHOSEN)


@pytest.fixture(scope="module")
def fmu(study):
    return native(study)


@pytest.fixture
def host(open_fmu, fmu):
    return open_fmu(fmu)


def drive(host):
    commands = {
        2: ("bus_7.dp", 40.0),
        8: ("bus_7.faulted", True),
        10: ("bus_7.faulted", False),
        14: ("gen_2_1.vref", 1.06),
        20: ("port_plant.p", 130.0),
    }
    rows = []
    for count in range(30):
        if count in commands:
            host.set(*commands[count])
        rows.append(host.read())
        host.step(0.02 if count % 3 else 0.0173)
    return rows


def assert_close(first, second):
    np.testing.assert_allclose(np.array(first, float), np.array(second, float), rtol=0, atol=1e-8)


def test_it_validates_and_holds_no_python(fmu):
    assert validate_fmu(str(fmu)) == []
    assert sorted(n for n in ZipFile(fmu).namelist() if not n.startswith("documentation/")) == [
        "binaries/linux64/grid.so",
        "modelDescription.xml",
        "resources/system.bin",
    ]
    assert b'needsExecutionTool="false"' in ZipFile(fmu).read("modelDescription.xml")


@pytest.mark.parametrize(
    ("more", "start"),
    [
        ("", 0.0),
        ("", 0.2012),
        ("feed_through = true\n", 0.0),
        ('[solver]\nmethod = "rodas5p"', 0.0),
    ],
)
def test_it_behaves_as_the_pythonfmu_one(more, start, write, exported, open_fmu):
    study = write(CHOSEN + more)
    ours, theirs = (open_fmu(each(study)).start(start) for each in (native, exported))
    assert list(ours.variables) == list(theirs.variables)
    assert_close(drive(ours), drive(theirs))
    assert ours.get("relay_low.tripped")


@pytest.mark.parametrize("step", [0.002, 1 / 120, 0.0123456789012])
def test_parameters_give_the_run_of_a_study_with_those_values(host, study, step):
    timing = {"solver.step": step, "event_1.t": 0.4, "event_2.t": 0.05}
    overrides = {"solver": {"step": step}, "parameters": CHANGED}
    overrides["event"] = [
        {"t": 0.4, "type": "load_step", "target": "bus_7", "p": 150.0},
        {"t": 0.05, "type": "branch_trip", "target": "branch_8_9_1"},
    ]
    simulation = gridoxide.Simulation(study, overrides)
    host.start(values=timing | CHANGED)
    for _ in range(30):
        host.step(0.1)
        simulation.set_port("plant", 100.0, 20.0)
        simulation.advance_to(host.time)
        assert_close(host.read(), simulation.read_outputs())
    assert host.get("gen_1_1.pm") == pytest.approx(0.785, abs=0.01)


def test_events_can_be_switched_off(host):
    first = host.start(values={"event_1.enabled": False, "event_2.enabled": False}).read()
    host.step(1.0)
    np.testing.assert_allclose(host.read(), first, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("gen_1_1.genrou.h", -1.0, "gen_1_1.genrou.h"),
        ("gen_2_1.sexs.te", 0.0, "gen_2_1.sexs.te changes the form"),
        ("gen_1_1.tgov1.vmax", 0.5, "vmax leaves the starting point beyond a limit"),
        ("gen_4_1.degov.td", 5.0, "too long to remember"),
        ("solver.step", 1e-5, "too long to remember"),
        ("solver.step", 0.0, "at least 1e-06"),
    ],
)
def test_a_value_that_it_cannot_carry_is_refused(host, name, value, reason):
    with pytest.raises(FMICallException):
        host.start(values={name: value})
    assert reason in host.messages[-1][1]
    host.fmu.reset()
    host.start().step(0.1)


def test_inputs_set_during_initialisation_are_steps_with_a_warning(host, study):
    simulation = gridoxide.Simulation(study)
    simulation.set("bus_7.dp", 50.0)
    assert_close(host.start(values={"bus_7.dp": 50.0}).read(), simulation.read_outputs())
    assert [text[:37] for _, text in host.messages] == ["bus_7.dp was set during initialisatio"]


def test_reset_forgets_parameters_and_inputs(host):
    first = drive(host.start())
    host.fmu.reset()
    assert drive(host.start(values=CHANGED)) != first
    host.fmu.reset()
    assert drive(host.start()) == first


def test_a_state_carries_its_parameters_to_another_instance(host, open_fmu, fmu):
    host.start(values=CHANGED | {"solver.step": 0.004}).step(0.02, 7)
    host.set("bus_7.dp", 10.0)
    other = open_fmu(fmu)
    other.set_state_bytes(host.state_bytes())
    other.time = host.time
    assert drive(other) == drive(host)


def test_notices_reach_the_logger(open_fmu, write):
    trips = "".join(
        f'[[event]]\nt = 0.5\ntype = "unit_trip"\ntarget = "gen_{unit}_1"\n' for unit in "11234"
    )
    host = open_fmu(native(write(trips)), logging_on=False).start()
    host.step(0.6)
    assert [text.partition(". ")[0] for _, text in host.messages] == [
        "[[event]] 4 (unit_trip of gen_1_1) acted, but changed nothing.",
        "At t = 0.5 s, the island of bus_1 (buses: 11) loses every source",
        "The grid is blacked out at t = 0.5 s: no source is left.",
    ]


def test_export_refuses_parameters_by_name(write):
    names = ["gen_1_1.genrou.xd", "gen_2_1.sexs.k", "gen_1_1.genrou.h"]
    study = write(f"[fmu]\nparameters = {names}")
    with pytest.raises(gridoxide.InputError) as refusal:
        native(study)
    assert "moves the starting point: gen_1_1.genrou.xd, gen_2_1.sexs.k." in str(refusal.value)
    assert "genrou.h" not in str(refusal.value)
    assert not list(study.parent.glob("*.fmu"))


def test_export_refuses_a_solver_that_needs_python(write):
    with pytest.raises(gridoxide.InputError, match='"superlu" runs in Python'):
        native(write('[linear]\nsolver = "superlu"'))


def test_export_names_the_tool_that_is_missing(study, tmp_path, monkeypatch):
    out = tmp_path / "grid.fmu"
    with pytest.raises(gridoxide.InputError, match="Name linux64 or win64"):
        export_native(study, out, ["linux32"])
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(gridoxide.InputError, match="Correct or unset CC"):
        export_native(study, out)
    monkeypatch.setenv("CC", f"{sys.executable} -c 'raise SystemExit(\"broken\")'")
    with pytest.raises(gridoxide.GridoxideError, match=r"(?s)compiler failed.*broken\n"):
        export_native(study, out)
    monkeypatch.delenv("CC")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(linking, "find_spec", lambda name: None)
    with pytest.raises(gridoxide.InputError, match="pip install ziglang"):
        export_native(study, out)
    assert not out.exists()
