"""`--report`, as far as it can be checked without a browser."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import gridoxide
from gridoxide.cli.report import document, run
from in_process import command
from report_files import run_data, timeline_of, two_areas
from small_grids import event, fault, one_machine


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run", "screen"])
def test_an_interrupted_command_writes_its_report(configs, tmp_path, name):
    events = fault("bus_8", 0.1, 0.2)
    solver = {"end": 1e6, "output_interval": 1.0}
    study, report = two_areas(configs, tmp_path, event=events, solver=solver), tmp_path / "r.html"
    words = sys.executable, "-m", "gridoxide", name, study, "--report", report, "--out", "t.csv"
    begun = tmp_path / ("t.csv" if name == "run" else "t.csv.resume")
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 150
            while not (begun.exists() and begun.read_text().count("\n") > 9 * (name == "run")):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130, process.stderr.read()
        finally:
            process.kill()
    if name == "run":
        *happened, (stopped_at, text) = timeline_of(report)
        assert ([t for t, _ in happened], text) == ([0.1, 0.2], "the run stops")
        assert run_data(report)["t"][-1] == pytest.approx(stopped_at)
    else:
        assert "The sweep was interrupted" in report.read_text("utf-8")


def test_a_run_that_fails_has_its_report(tmp_path):
    tables = {"solver": {"end": 5.0}, "event": [event(0.1, "bus_fault", "bus_2")]}
    study, report = one_machine(tmp_path, "1 'GENCLS' 1 0.1 0 /", **tables), tmp_path / "r.html"
    done = command("run", study, "--report", report, "--json")
    assert done.status == 1
    assert "the run has diverged" in report.read_text("utf-8")
    assert run_data(report)["t"][-1] == json.loads(done.stdout)["t"] < 5


def test_a_wrong_path_is_refused_before_the_run(configs, tmp_path):
    study = two_areas(configs, tmp_path)
    (tmp_path / "alias.html").symlink_to(tmp_path / "case.raw")
    refusals = {
        "r.pdf": "End its name with .html",
        "no/r.html": "folder",
        "alias.html": "own files",
    }
    for name in "run", "screen", "federate":
        for path, cause in refusals.items():
            done = command(name, study, "--report", tmp_path / path, "--out", tmp_path / "t.csv")
            assert done.status == 2
            assert cause in done.stderr
    assert not (tmp_path / "t.csv").exists()


def test_a_loss_in_a_later_swing_is_told_apart(tmp_path):
    # With negative damping each swing is wider than the last. Speed changes sign at each turn.
    tables = {"solver": {"end": 6.0}, "interface": {"outputs": ["gen_1_1.omega"]}}
    study = one_machine(tmp_path, "1 'GENCLS' 1 3 -6 /", event=fault("bus_2", 0, 0.05), **tables)
    assert command("run", study, "--report", tmp_path / "r.html").status == 0
    result = gridoxide.run(study)
    is_fast = result["gen_1_1.omega"][(result.t > 0) & (result.t < result.stability["lost_at"])] > 1
    turns = np.count_nonzero(is_fast[1:] != is_fast[:-1])
    assert turns > 2
    assert f"turned back {turns} times" in (tmp_path / "r.html").read_text("utf-8")


def test_a_long_run_keeps_every_row_around_its_first_event(configs, tmp_path):
    study = two_areas(configs, tmp_path, event=fault("bus_8", 50.0, 50.1), solver={"end": 200.0})
    assert command("run", study, "--report", tmp_path / "r.html").status == 0
    kept, every = np.array(run_data(tmp_path / "r.html")["t"]), gridoxide.run(study).t
    assert len(kept) < len(every) / 2
    np.testing.assert_array_equal(kept[abs(kept - 51) < 1.1], every[abs(every - 51) < 1.1])


def test_outputs_give_way_before_the_buses_of_the_map(configs, tmp_path, monkeypatch):
    outputs = {"outputs": ["bus_*.va", "branch_*.p_from", "branch_*.q_from"]}
    study = two_areas(configs, tmp_path, event=fault("bus_8", 0.1, 0.2), interface=outputs)
    simulation, report, stages = gridoxide.Simulation(study), tmp_path / "r.html", {}
    page = run.RunReport(report, simulation)
    with simulation.record(page.target()):
        simulation.advance_to(simulation.end)
    for size in range(12_000, 7000, -400):
        monkeypatch.setattr(run, "room_for", lambda _, size=size: document.Room(size, lines=1))
        page.write(simulation.summary(), None)
        counts = tuple(len(each["names"]) for each in run_data(report)["panels"][2:])
        stages[counts] = report.read_text("utf-8")
    assert list(stages) == [(11, 11, 12, 12), (11, 8, 8, 8), (8, 8, 8, 8)]
    assert "Output va (rad), 8 of 11" in stages[11, 8, 8, 8]
    assert "The timeline lists 1 of the 2 events." in stages[11, 8, 8, 8]
