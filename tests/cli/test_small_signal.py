import json

import control
import numpy as np
import pytest
import typer
from scipy.io import loadmat
from typer.testing import CliRunner

import gridoxide
from gridoxide.cli import small_signal
from small_grids import raw_text, write_study

SIGNALS = "--input", "bus_7.dp", "--output", "bus_7.vm", "--output", "bus_9.va"


@pytest.fixture
def study(configs):
    return configs / "kundur" / "fault.toml"


@pytest.fixture
def model(study):
    return gridoxide.linearize(study, "bus_7.dp", ["bus_7.vm", "bus_9.va"])


def command(name, *words):
    app = typer.Typer()
    app.command()(getattr(small_signal, name))
    return CliRunner().invoke(app, list(map(str, words)))


def report(*words):
    done = command(*words, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def test_modes_prints_and_plots_what_python_finds(study, tmp_path):
    printed = report("modes", study, "--plot", tmp_path / "m.svg")
    assert printed == gridoxide.modes(study).summary()
    assert printed["modes"][0].keys() >= {"real", "imag", "frequency_hz", "damping_ratio"}
    assert "speeds at 0.560 Hz" in (tmp_path / "m.svg").read_text()
    done = command("modes", study, "--at", 1.5, "--band", 0.4, 0.7, "--method", "sparse")
    assert len(done.stdout.splitlines()) == 3 and "no steady state" in done.stderr


def test_response_agrees_with_python_control(study, model, tmp_path):
    out, plot = tmp_path / "r.csv", tmp_path / "r.svg"
    printed = report("response", study, *SIGNALS, "--points", 9, "--out", out, "--plot", plot)
    plant = control.ss(*model.state_space())
    expected = plant(2j * np.pi * np.array(printed["frequency_hz"])).transpose(2, 0, 1)
    assert np.array(printed["real"]) + 1j * np.array(printed["imag"]) == pytest.approx(expected)
    table = np.loadtxt(out, delimiter=",", skiprows=1)
    assert table[:, 3] * np.exp(1j * np.radians(table[:, 4])) == pytest.approx(expected[:, 1, 0])
    assert "bus_9.va / bus_7.dp (rad/MW)" in plot.read_text()


def test_thevenin_prints_the_matrix(study):
    printed, found = report("thevenin", study, 7, "bus_9"), gridoxide.thevenin(study, [7, 9])
    assert np.array(printed["r"]) + 1j * np.array(printed["x"]) == pytest.approx(found.impedance)
    assert f"{found.short_circuit_mva[1]:.1f}" in command("thevenin", study, 9).stdout


def test_linearize_writes_each_form(study, model, tmp_path):
    report("linearize", study, *SIGNALS, "--out", tmp_path / "whole.npz")
    whole = np.load(tmp_path / "whole.npz")
    assert whole["version"] == 1 and tuple(whole["states"]) == model.states
    assert all(map(np.array_equal, (whole[name] for name in "ABCD"), model.state_space()))

    report("linearize", study, *SIGNALS, "--descriptor", "--out", tmp_path / "sparse.mat")
    sparse = loadmat(tmp_path / "sparse.mat")
    assert not any((sparse[name] != getattr(model, name)).nnz for name in "EABCD")

    files = "--out", tmp_path / "small.mat", "--plot", tmp_path / "error.svg"
    reduced = report("linearize", study, *SIGNALS, "--order", 16, *files)["reduced"]
    assert len(loadmat(tmp_path / "small.mat")["A"]) == reduced["order"] <= 16
    assert reduced["stable"] and max(reduced["error"]) < 0.02


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        (("modes", "--plot", "modes.gif"), ".png"),
        (("modes", "--band", 2, 1), "two rising frequencies"),
        (("response",), "has no input"),
        (("response", *SIGNALS, "--out", "missing/r.csv"), "writable folder"),
        (("linearize", "--descriptor", "--out", "model.npz"), ".mat"),
        (("linearize", "--plot", "error.png"), "Add --order"),
        (("thevenin", 12), "no element 'bus_12'"),
    ],
)
def test_bad_input_ends_with_status_2(study, words, cure):
    done = command(words[0], study, *words[1:])
    assert done.exit_code == 2 and cure in done.stderr


def test_the_table_counts_eigenvalues_of_zero_and_lists_the_others(tmp_path):
    # With no damping, governor or infinite bus, nothing holds the common speed.
    units = [(bus, "1", 0, 1.0, 100, 0.2) for bus in (1, 2)]
    raw = raw_text(buses=[(1, 3), (2, 2)], branches=[(1, 2, "1", 0, 0.1)], units=units)
    study = write_study(tmp_path, raw, "1 'GENCLS' 1 3 0 /\n2 'GENCLS' 1 3 0 /\n")
    _, _, swing, zeros = command("modes", study, "--count", 1).stdout.splitlines()
    hertz = np.sqrt(2 * np.pi * 60 / 0.5 / 3) / (2 * np.pi)
    assert float(swing.split()[0]) == pytest.approx(hertz, abs=1e-4)
    assert zeros.startswith("1 eigenvalue is zero")
    assert 0 in [each["frequency_hz"] for each in report("modes", study)["modes"]]
    assert len(report("modes", study, "--count", 1)["modes"]) == 1
