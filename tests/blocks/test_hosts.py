"""A study with a block, in every host and command."""

import json
import shutil
import subprocess
import sys

import fmpy
import helics as h
import numpy as np
import pytest
import tomli_w

import gridoxide
from block_cases import BOLTED, OUTPUTS, Fault, block, grid, last_at_each_time, rows_of_run
from fmu_host import Host
from gridoxide.analysis.screening import Sweep, remote
from gridoxide.analysis.screening.runner import Runner, base_study
from gridoxide.study import load_study
from gridoxide_fmu.export import export
from in_process import command
from threaded_federation import PATIENCE, alone, federate, free_ports, impedance, sender


@pytest.fixture
def write(tmp_path):
    def write_study(*blocks, **tables):
        path = tmp_path / "study.toml"
        path.write_text(tomli_w.dumps(grid(block=list(blocks), **tables)))
        return path

    return write_study


@pytest.mark.parametrize(("period", "exchange"), [(0.02, 0.015), (1 / 60, 0.05)])
def test_the_federate_gives_the_bits_of_run(lag, write, period, exchange):
    tables = {
        "event": BOLTED,
        "interface": {"outputs": [*OUTPUTS, "block_lag.y"], "exchange": exchange},
    }
    study = write(block(lag(3), period), helics={"subscribe": {"bus_9.dp": "load"}}, **tables)
    run = federate(study, sender("load", [(0.3, 40.0)]))

    assert np.array_equal(run.rows, alone(study, [(0.3, "bus_9.dp", 40.0)]))
    assert run.summary["warnings"] == []


@pytest.mark.parametrize(("state", "period"), [(True, 0.01), (False, 0.03)])
def test_an_iterating_partner_gives_the_case_solved_as_one(lag, write, state, period):
    tables = {"event": [BOLTED[0] | {"x": 0.05}, BOLTED[1]], "end": 0.3}
    tables["solver"] = {"tolerance": 1e-10, "damping_steps": 0}
    expected = alone(write(block(lag(state=state), period), **tables))
    ports = [*grid()["port"], {"name": "a", "bus": 7, "hold": "admittance"}]
    iteration = {"when": "always", "tolerance": 1e-9, "partners_iterate": False}
    helics = {"subscribe": {"port_a.p": "load"}, "iteration": iteration}
    run = federate(
        write(block(lag(state=state), period), port=ports, helics=helics, **tables),
        impedance("load", 30.0),
    )

    assert run.summary["iteration"]["rounds"] >= run.summary["iteration"]["instants"] > 50
    np.testing.assert_allclose(
        last_at_each_time(run.rows), last_at_each_time(expected), rtol=0, atol=1e-5
    )
    assert run.summary["warnings"] == []


def test_a_partners_first_answer_starts_the_block_afresh(lag, write):
    ports = [*grid()["port"], {"name": "a", "bus": 7, "from_load": False}]
    helics = {"subscribe": {"port_a.p": "load"}}
    run = federate(write(block(lag()), port=ports, helics=helics), sender("load", [(0.0, 40.0)]))

    ports[1]["p"] = 40.0
    expected = gridoxide.Simulation(grid(port=ports)).get("bus_7.vm")
    assert run.rows[:, 1] == pytest.approx(expected, abs=1e-8)
    assert run.rows[:, 3] == pytest.approx(0, abs=1e-5)


def test_a_block_that_fails_stops_the_federation(lag, write):
    study = write(block(lag(), fault=Fault.ERROR, **{"from": 0.3}))
    with pytest.raises(gridoxide.SimulationError, match=r"valve stuck at 0\.3 s"):
        federate(study)
    assert np.loadtxt(study.with_name("grid.csv"), delimiter=",", skiprows=1)[-1, 0] == 0.3


def test_the_federates_command_prints_clean_json_and_leaves_no_folder(
    lag, write, tmp_path, monkeypatch
):
    study, port = write(block(lag(), fault=Fault.ERROR, **{"from": 0.3})), free_ports()
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    options = f"-f1 --loglevel=no_print --local_interface=127.0.0.1 --port={port}"
    broker = h.helicsCreateBroker("zmq", "", options)
    words = "federate", study, "--json", "--broker", f"tcp://127.0.0.1:{port}"
    words = [sys.executable, "-m", "gridoxide", *words]
    try:
        done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)
    finally:
        h.helicsBrokerDisconnect(broker)

    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "block_failed")
    assert "printed, and not logged" in done.stderr
    assert not list(scratch.iterdir())


def contingencies():
    def at(bus):
        return [event | {"target": f"bus_{bus}"} for event in BOLTED]

    return [{"name": f"at_{bus}", "event": at(bus)} for bus in (6, 7, 8, 9)]


def test_a_sweep_gives_each_runs_figures_on_threads_and_on_a_worker(lag, write, tmp_path):
    table, listed = block(lag()), contingencies()
    study = load_study(write(table, contingency=listed, end=1.0))
    sweep = Sweep(study, tmp_path / "record")
    sweep.run(3)
    rows = {row["name"]: row for row in sweep.ranked()}

    parcel = remote.pack(Runner(base_study(study)))
    for each, contingency in zip(listed, study.contingencies, strict=True):
        expected = gridoxide.run(grid(1.0, block=[table], event=each["event"])).summary["stability"]
        outcome, shares_start = remote.screen_on_worker(contingency, parcel, False)
        assert rows[each["name"]]["angle_swing"] == outcome.angle_swing == expected["angle_swing"]
        assert shares_start
    without = gridoxide.run(grid(1.0, event=each["event"])).summary["stability"]
    assert abs(without["angle_swing"] - expected["angle_swing"]) > 1e-3


def test_a_sweep_resumes_only_with_the_same_fmu_and_outlives_a_failure(lag, write, tmp_path):
    fmu = shutil.copy(lag(), tmp_path)
    table = block(fmu, fault=Fault.FATAL, **{"from": 0.3})
    study = load_study(write(table, contingency=contingencies()))
    Sweep(study, tmp_path / "record").run(1)

    sweep = Sweep(study, tmp_path / "record")
    assert sweep.resumed == 4
    for row in sweep.ranked():
        assert row["status"] == "failed"
        assert "at t = 0.3 s, [[block]] 'lag'" in row["notes"][0]
        assert "valve stuck" in row["notes"][0]
    shutil.copy(lag(3), fmu)
    with pytest.raises(gridoxide.InputError, match="holds a sweep of another study"):
        Sweep(study, tmp_path / "record")


def test_the_python_export_carries_a_block(lag, write, tmp_path):
    interface = {"outputs": [*OUTPUTS, "block_lag.y", "block_lag.is_low"], "inputs": ["bus_9.dp"]}
    study = write(block(lag(3, state=False)), event=BOLTED, interface=interface)
    export(study, tmp_path / "grid.fmu")
    host = Host(fmpy.extract(tmp_path / "grid.fmu", tmp_path / "unpacked")).instantiate().start()
    assert (
        host.variables["block_lag.y"].description == "The output y of its FMU. Block lag: lag.fmu."
    )
    assert "as a copy of lag.fmu" in (tmp_path / "unpacked/documentation/index.html").read_text()
    host.step(0.05, 3)
    saved = host.state_bytes()
    host.step(0.05, 2)
    host.set_state_bytes(saved)
    host.time = 0.15
    host.set("bus_9.dp", 40.0)
    host.step(0.05, 7)

    assert host.read() == alone(study, [(0.15, "bus_9.dp", 40.0)])[-1, 1:].tolist()
    host.fmu.freeInstance()


def test_an_export_passes_on_a_blocks_units_and_needs(lag, write, tmp_path):
    horses = '<Unit name="hp"><BaseUnit kg="1" m="2" s="-3" factor="745.7"/></Unit>'
    table = block(lag(y="hp", definitions=horses), 0.02, {"u": "bus_7.vm"}, {"y": "port_svc.p"})
    export(write(table, interface={"outputs": ["block_lag.y"]}), tmp_path / "grid.fmu")
    folder = fmpy.extract(tmp_path / "grid.fmu", tmp_path / "unpacked")
    units = {
        each.name: each.baseUnit for each in fmpy.read_model_description(folder).unitDefinitions
    }
    assert (units["hp"].kg, units["hp"].m, units["hp"].s, units["hp"].factor) == (1, 2, -3, 745.7)
    documentation = tmp_path / "unpacked/documentation"
    assert "a copy of lag.fmu" in (documentation / "externalDependencies.txt").read_text()
    assert "lag (lag.fmu)" in (documentation / "index.html").read_text()


def test_a_native_export_refuses_it(lag, write, tmp_path):
    done = command("fmu", write(block(lag())), "--native", "--out", tmp_path / "grid.fmu")
    assert done.status == 2
    assert "[[block]] 'lag' runs through Python, which a native export lacks" in done.stderr
    assert not (tmp_path / "grid.fmu").exists()


def test_a_bundle_has_the_fmu_and_no_result_overwrites_it(lag, write, tmp_path):
    fmu = shutil.copy(lag(), tmp_path / "lag.csv")
    study = write(block(fmu, centre={"signal": "bus_7.vm", "factor": 1.01}), event=BOLTED)
    simulation, expected = gridoxide.Simulation(study), rows_of_run(study)

    assert command("run", study, "--out", fmu).status == 2
    assert fmu.read_bytes() == lag().read_bytes()
    bundled = simulation.bundle(tmp_path / "bundle")
    fmu.unlink()
    assert np.array_equal(rows_of_run(bundled), expected)


def test_check_list_and_schema(lag, write):
    import jsonschema

    table = block(lag(), centre={"signal": "bus_7.vm", "factor": 1.0})
    study = write(table)
    assert json.loads(command("check", study, "--json").stdout)["blocks"] == ["lag"]
    schema = json.loads(command("schema").stdout)
    jsonschema.validate(grid(block=[table]), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(grid(block=[table | {"inputs": {"u": 3}}]), schema)

    # A wrong name may be the reason for the search.
    study = write(block(lag(), inputs={"u": "bus_77.vm"}))
    (found,) = json.loads(command("list", study, "--kind", "block", "--signals", "--json").stdout)[
        "elements"
    ]
    assert {"name": "block_lag.y", "unit": "Mvar"} in found["outputs"]


def test_the_linear_analyses_say_that_they_cannot_see_it(lag, write):
    study = write(block(lag()))
    for words in (
        ["modes"],
        ["linearize", "--input", "bus_7.dp", "--out", study.with_suffix(".npz")],
        ["thevenin", "7"],
    ):
        done = command(words[0], study, *words[1:])
        assert done.status == 0
        assert "cannot see into blocks" in done.stderr
