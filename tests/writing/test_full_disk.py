"""A full disk ends each command with status 1, whole rows, the earlier files, and nothing else."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import gridoxide
from gridoxide.native.cache import cached
from in_process import command

SHORT = "--set", "solver.end=1.5"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files_in(folder):
    return {each.name: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        "run --out a.parquet",
        "run --plot a.png",
        "run --plot a.pdf",
        "run --report a.html",
        "response --input bus_7.dp --output bus_7.vm --out a.csv",
        "linearize --out a.npz",
        "linearize --out a.mat",
        "fmu --out a.fmu",
    ],
)
def test_the_earlier_file_is_kept(room, configs, tmp_path, monkeypatch, words):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    name, *flags = words.split()
    line = name, configs / "kundur" / "demo.toml", *SHORT, *flags
    assert command(*line).status == 0
    good = files_in(tmp_path)
    with room(len(good[flags[-1]]) // 2):
        status, _, errors = command(*line)
    assert (status, files_in(tmp_path)) == (1, good)
    assert f"error: cannot write {flags[-1]}: File too large." in errors


def test_temporary_files_that_do_not_fit_are_no_bad_input(room, configs, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    study = configs / "kundur" / "demo.toml"
    gridoxide.Simulation(study)
    with room(100):
        status, _, errors = command("fmu", study, "--out", "a.fmu")
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert "File too large" in errors


@pytest.mark.parametrize("size", [10, 5000])
def test_a_csv_file_keeps_every_whole_row_that_fits(room, configs, size):
    line = "run", configs / "kundur" / "fault.toml", *SHORT, "--out", "a.csv"
    assert command(*line).status == 0
    whole = Path("a.csv").read_bytes()
    with room(size):
        status, _, errors = command(*line)
    assert status == 1 and "error: cannot write a.csv" in errors
    assert Path("a.csv").read_bytes() == whole[: whole.rfind(b"\n", 0, size) + 1]


def test_a_parquet_file_that_lacks_a_group_never_takes_the_name(
    room, configs, tmp_path, monkeypatch
):
    monkeypatch.setattr("gridoxide.simulation.results.parquet.VALUES_IN_GROUP", 2000)
    simulation = gridoxide.Simulation(configs / "kundur" / "fault.toml")
    refusal = pytest.raises(gridoxide.GridoxideError, match="cannot write")
    # There is room again by the time that the file is closed.
    with refusal, simulation.record(tmp_path / "a.parquet"), room(100):
        simulation.advance_to(simulation.end)
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_resumes_once_there_is_room(room, configs, tmp_path):
    line = "screen", configs / "wscc9" / "fault.toml", *SHORT, "--each", "branch", "--out", "a.csv"
    assert command(*line).status == 0
    good = files_in(tmp_path)
    with room(10):
        assert command(*line).status == 1
    assert files_in(tmp_path) == good
    with room(1800):
        status, _, errors = command(*line)
    assert status == 1 and "a.csv.resume" in errors
    left = files_in(tmp_path)
    assert left.keys() == {*good, "a.csv.resume"} and left["a.png"] == good["a.png"]
    assert left["a.csv"] == good["a.csv"]
    _, *rows = map(json.loads, left["a.csv.resume"].splitlines())
    status, _, errors = command(*line)
    assert status == 0 and f"{len(rows)} of 9 are done" in errors and 0 < len(rows) < 9
    assert files_in(tmp_path).keys() == good.keys()


def test_init_writes_all_of_its_files_or_none(room, configs, tmp_path):
    case = configs / "wscc9"
    line = "init", case / "case.raw", case / "case.dyr", "--out", "a.toml", "--partner"
    assert command(*line).status == 0
    sizes = {name: len(content) for name, content in files_in(tmp_path).items()}
    for name in sizes:
        if "schema" not in name:
            Path(name).unlink()
    *_, largest, _ = sorted(sizes.values())
    before = files_in(tmp_path)
    with room(largest - 1):
        status, _, errors = command(*line)
    assert (status, files_in(tmp_path)) == (1, before) and "File too large" in errors


def test_the_cache_leaves_nothing_and_the_run_goes_on(room, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("GRIDOXIDE_CACHE", str(tmp_path))
    with room(5000):
        assert cached("key", lambda: bytes(9000)) == bytes(9000)
    assert list(tmp_path.iterdir()) == []
    assert "every run compiles again" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(("flag", "unbuffered"), [("--version", ""), ("--help", "1")])
def test_standard_output(flag, unbuffered):
    line, environment = [sys.executable, "-m", "gridoxide", flag], {"PYTHONUNBUFFERED": unbuffered}
    with Path("/dev/full").open("w") as full:
        options = {"stdout": full, "env": os.environ | environment, "timeout": 60}
        done = subprocess.run(line, stderr=subprocess.PIPE, text=True, **options)
        assert done.stderr == "error: cannot write standard output: No space left on device.\n"
        assert done.returncode == subprocess.run(line, stderr=full, **options).returncode == 1
