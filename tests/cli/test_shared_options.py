"""What every command does alike: `--set`, `--json` on bad input, and sparing its inputs."""

import json
import os
import shutil
import tomllib
import zipfile

import pytest

import gridoxide
from gridoxide_federate.config import Config
from in_process import command

COMMANDS = ["run", "check", "screen", "modes", "response", "linearize", "federate"]
WITH_JSON = [*([name] for name in COMMANDS), ["fit"], ["thevenin", "5"]]


@pytest.fixture
def study(configs, tmp_path, monkeypatch):
    shutil.copytree(configs / "wscc9", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "fault.toml"


@pytest.mark.parametrize("words", WITH_JSON, ids=lambda words: words[0])
@pytest.mark.parametrize(
    ("wrong", "expected"), [(["--set", "solver.ned=1"], "--set solver.ned=1"), (["--odd"], "--odd")]
)
def test_bad_input_prints_one_object(study, words, wrong, expected):
    done = command(words[0], study, *words[1:], *wrong, "--json")
    report = json.loads(done.stdout)
    assert (done.status, report["version"], report["status"]) == (2, 1, "bad_input")
    assert expected in report["error"]
    assert command(words[0], study, *words[1:], *wrong).stdout == ""


def test_a_run_takes_assignments(study):
    done = command("run", study, "--set", "solver.end=0.5", "--set", "solver.step=0.01", "--json")
    assert json.loads(done.stdout)["steps"] == 50


def test_an_fmu_carries_assignments(study):
    assert command("fmu", study, "--out", "grid.fmu", "--set", "event.2.t=1.25").status == 0
    with zipfile.ZipFile("grid.fmu") as archive:
        assert tomllib.loads(archive.read("resources/study.toml").decode())["event"][1]["t"] == 1.25


def test_a_sweep_does_not_resume_under_other_assignments(study, monkeypatch):
    monkeypatch.setattr("gridoxide.analysis.screening.Sweep.drop_record", lambda _: None)
    words = "screen", study, "--each", "unit", "--json", "--set"
    assert json.loads(command(*words, "solver.end=0.1").stdout)["resumed"] == 0
    assert json.loads(command(*words, "solver.end=0.1").stdout)["resumed"] == 3
    assert "another study" in json.loads(command(*words, "solver.end=0.2").stdout)["error"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    "words",
    [
        "run --out x.csv",
        "run --plot x.png",
        "screen --out x.csv",
        "screen --plot x.png",
        "modes --plot x.png",
        "response --out x.csv",
        "response --plot x.png",
        "linearize --out x.npz",
        "linearize --order 2 --plot x.png",
        "federate --out x.csv",
        "federate --log x.jsonl",
        "fmu --out x.fmu",
    ],
)
def test_no_command_overwrites_an_input(study, words, link):
    name, *flags = words.split()
    before = study.read_bytes()
    link(study, flags[-1])
    done = command(name, study, *flags)
    assert (done.status, study.read_bytes()) == (2, before)
    assert "own files" in done.stderr


def test_a_profile_and_a_helics_config_are_inputs_too(study):
    (profile := study.with_name("load.csv")).write_text("t,bus_5.dp\n0,0\n1,5\n")
    (config := study.with_name("grid.json")).write_text("{}")
    done = command("response", study, "--set", "profile.1.file=load.csv", "--out", profile)
    assert "own files" in done.stderr
    assert "own files" in command("federate", study, "--config", config, "--out", config).stderr
    assert (profile.read_text()[:2], config.read_text()) == ("t,", "{}")


@pytest.mark.parametrize("name", ["run", "response", "screen"])
def test_two_outputs_cannot_meet_through_a_link(study, name):
    study.with_name("plot.png").symlink_to("rows.csv")
    done = command(name, study, "--out", "rows.csv", "--plot", "plot.png")
    assert (done.status, study.with_name("rows.csv").exists()) == (2, False)
    assert "--out and --plot both name" in done.stderr


def test_an_assignment_overrides_a_helics_config(study):
    (config := study.with_name("grid.json")).write_text('{"period": 0.5}')
    assert Config(config, None).simulation(study).exchange == 0.5
    assert Config(config, None).simulation(study, ["interface.exchange=0.1"]).exchange == 0.1


@pytest.mark.parametrize("words", ["run --out", "federate --log"])
def test_a_file_that_set_displaces_stays_safe(study, words):
    name, flag = words.split()
    before = (dynamics := study.with_name("case.dyr")).read_bytes()
    done = command(name, study, "--set", "grid.dynamics=typical", flag, dynamics)
    assert (done.status, dynamics.read_bytes()) == (2, before)
    assert "own files" in done.stderr


def test_a_file_that_an_override_displaces_is_safe_but_not_read(study):
    simulation = gridoxide.Simulation(study, {"grid": {"dynamics": "typical"}})
    assert "case.dyr" not in [each.name for each in simulation.files]
    refusal = pytest.raises(gridoxide.InputError, match="own files")
    with refusal, simulation.record(study.with_name("case.dyr")):
        pass
