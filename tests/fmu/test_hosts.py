"""Each kind of FMU, in three independent hosts, gives the numbers of `gridoxide run`.

So does the Modelica block.
"""

import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.validation import validate_fmu

import gridoxide
from fmu_host import array_names
from gridoxide_fmu.modelica.export import export_modelica
from gridoxide_fmu.native.export import export_native
from modelica_tools import Program, rows_at
from native_tools import need_libpython

EXCHANGE, STEPS = 0.02, 150
COMMANDS = [(1.0, "bus_4203.dp", 300.0), (2.0, "branch_4203_4204_1.closed", False)]

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[solver]
end = 3.0

[interface]
inputs = ["bus_4203.dp", "branch_4203_4204_1.closed"]
"""

EVENTS = """
[[event]]
t = 1.0
type = "load_step"
target = "bus_4203"
p = 300.0

[[event]]
t = 2.0
type = "branch_trip"
target = "branch_4203_4204_1"
"""

OMSIMULATOR = """\
oms_newModel("m")
oms_addSystem("m.s", oms_system_wc)
oms_addSubModel("m.s.grid", "{fmu}")
oms_setFixedStepSize("m.s", {exchange})
oms_setStopTime("m", {end})
oms_setResultFile("m", "result.csv")
oms_instantiate("m")
oms_initialize("m")
{commands}
assert(oms_simulate("m") == 0)
oms_terminate("m")
oms_delete("m")
"""

MODELICA = """\
model Commanded
  Wecc.Grid grid(
    exchange = 0.02, bus_4203_dp = if time < 1 then 0 else 300,
    branch_4203_4204_1_closed = time < 2);
  annotation(experiment(StopTime = 3, Interval = 0.02));
end Commanded;
"""


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wecc240")
    for name in ("case.raw", "case.dyr"):
        (folder / name).symlink_to(reference / "grids" / "wecc240" / name)
    (folder / "commanded.toml").write_text(STUDY)
    (folder / "scheduled.toml").write_text(STUDY + EVENTS)
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    """By name, after each exchange: at a command's own instant, the row before it."""
    result = gridoxide.run(folder / "scheduled.toml")
    rows = np.searchsorted(result.t, EXCHANGE * np.arange(1, STEPS + 1) - 1e-9)
    voltage = result["bus_4203.vm"][rows]
    assert min(abs(voltage[50] - voltage[49]), abs(voltage[100] - voltage[99])) > 1e-3
    return {name: result[name][rows] for name in result.names}


@pytest.fixture(scope="module", params=["pythonfmu", "native"])
def fmu(request, folder, python):
    out, flags = folder / f"{request.param}.fmu", ["--native"] * (request.param == "native")
    done = python("-m", "gridoxide", "fmu", folder / "commanded.toml", "--out", out, *flags)
    assert done.returncode == 0, done.stderr
    return out


def assert_equal(columns, expected):
    np.testing.assert_allclose(columns, list(expected.values()), rtol=0, atol=1e-8)


def test_it_validates(fmu):
    assert validate_fmu(str(fmu)) == []


def commands():
    rows = [(0, 0, True), (1, 0, True), (1, 300, True), (2, 300, True), (2, 300, False)]
    types = [("time", float), *((name, type(value)) for _, name, value in COMMANDS)]
    return np.array([*rows, (3, 300, False)], dtype=types)


def test_in_fmpy(fmu, expected):
    result = fmpy.simulate_fmu(fmu, input=commands(), output_interval=EXCHANGE)
    assert_equal([result[name][1:] for name in expected], expected)


def test_fmi_3_validates_and_runs_in_fmpy(folder, expected):
    export_native(folder / "commanded.toml", fmu := folder / "fmi3.fmu", fmi=3)
    assert validate_fmu(str(fmu)) == []
    options = {"use_event_mode": True, "early_return_allowed": True}
    result = fmpy.simulate_fmu(fmu, input=commands(), output_interval=EXCHANGE, **options)
    before_commands = result[np.unique(result["time"], return_index=True)[1][1:]]
    columns = {}
    for array, names in array_names(fmpy.extract(fmu, folder / "fmi3")).items():
        columns.update(zip(names, before_commands[array].T, strict=True))
    assert_equal([columns[name] for name in expected], expected)


def test_in_a_host_that_has_imported_helics(fmu, expected, python):
    # The order that docs/guides/fmu.md asks for. The native FMU is given the one that breaks the
    # other.
    imports = "helics" if fmu.stem == "native" else "casadi, helics"
    run = f"fmpy.simulate_fmu(sys.argv[1], stop_time={EXCHANGE})['bus_4203.vm'][-1]"
    done = python("-c", f"import sys, {imports}, fmpy; print({run})", fmu)
    assert float(done.stdout) == pytest.approx(expected["bus_4203.vm"][0], abs=1e-8), done.stderr


@pytest.mark.skipif(not find_spec("libcosimpy"), reason="libcosimpy is not installed")
def test_in_libcosim(fmu, expected, python, tmp_path):
    plan = {"exchange": EXCHANGE, "steps": STEPS, "commands": COMMANDS, "outputs": list(expected)}
    script, out = Path(__file__).with_name("in_libcosim.py"), tmp_path / "rows.npy"
    done = python(script, fmu, json.dumps(plan), out, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    assert_equal(np.load(out).T, expected)


def test_in_omsimulator(fmu, expected, python, openmodelica, read_omsimulator, tmp_path):
    command = [openmodelica("OMSimulator"), "run.lua"]
    commands = "\n".join(
        f'oms_stepUntil("m", {time})\n'
        f'oms_set{"Boolean" if value is False else "Real"}("m.s.grid.{name}", {json.dumps(value)})'
        for time, name, value in COMMANDS
    )
    shutil.copy(fmu, tmp_path)
    script = OMSIMULATOR.format(
        fmu=fmu.name, exchange=EXCHANGE, end=STEPS * EXCHANGE, commands=commands
    )
    (tmp_path / "run.lua").write_text(script)

    if fmu.stem == "native":
        done = subprocess.run(
            command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=170
        )
    else:
        need_libpython()
        done = python("-m", "gridoxide", "host", "--", *command, cwd=tmp_path)

    assert done.returncode == 0, done.stdout + done.stderr
    result = read_omsimulator(tmp_path / "result.csv")
    assert result["time"] == pytest.approx(EXCHANGE * np.arange(STEPS + 1))
    assert_equal([result[f"grid.{name}"][1:] for name in expected], expected)


@pytest.mark.slow
def test_as_a_block_in_omc(folder, expected, tmp_path):
    export_modelica(folder / "commanded.toml", tmp_path / "Wecc")
    _, result = Program.build(tmp_path, "Commanded", MODELICA, ["Wecc"]).run("-noEventEmit")
    rows = rows_at(result, EXCHANGE * np.arange(1, STEPS + 1))
    assert_equal([rows[f"grid.{name.replace('.', '_')}"] for name in expected], expected)
