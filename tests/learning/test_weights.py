"""Weights files: damaged, wrong for their model, and carried along with their study."""

import re
import shutil
from contextlib import suppress

import numpy as np
import pytest

import gridoxide
from gridoxide.formats.weights import read_weights
from gridoxide.study import load_study
from gridoxide.study.bundle import bundle_study
from in_process import command
from small_grids import fault, radial


@pytest.fixture
def study(configs, tmp_path):
    shutil.copy(configs / "learned" / "feeder.npz", tmp_path)
    return radial(
        tmp_path,
        model=[{"element": "load_3_1", "name": "LEARNEDLOAD", "weights": "feeder.npz"}],
        event=fault("bus_2", 0.1, 0.2, x=0.05),
        solver={"end": 0.3},
    )


def rewrite(path, **changes):
    with np.load(path) as file:
        entries = dict(file) | changes
    np.savez(path, **{name: each for name, each in entries.items() if each is not None})


def test_a_damaged_file_is_refused_or_gives_the_same_numbers(configs, tmp_path):
    original, path = configs / "learned" / "feeder.npz", tmp_path / "damaged.npz"
    content, arrays = original.read_bytes(), read_weights(original).arrays
    for place in range(0, len(content), 7):
        path.write_bytes(content[:place])
        with pytest.raises(gridoxide.InputError, match=r"damaged\.npz"):
            read_weights(path)
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        with suppress(gridoxide.InputError):
            for name, array in read_weights(path).arrays.items():
                assert np.array_equal(array, arrays[name])


def test_the_command_names_the_table_the_file_and_the_cure(study):
    study.with_name("feeder.npz").write_text("version https://git-lfs.github.com/spec/v1\n")
    done = command("run", study)
    assert done.status == 2
    assert re.search(r"\[\[model\]\] 1: feeder.npz is damaged.*\n?.*Copy it again", done.stderr)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": None}, "has no version"),
        ({"version": 2}, "of version 2, but this gridoxide reads version 1"),
        ({"model": "LEARNEDPLANT"}, "holds weights for LEARNEDPLANT, not LEARNEDLOAD"),
        ({"lags": None}, "lacks lags"),
        ({"lags": [1.0, np.nan]}, "'lags' holds something other than finite numbers"),
        ({"lags": ["1", "2"]}, "'lags' holds something other than finite numbers"),
        ({"lags": np.array([print, 1], object)}, "holds Python objects"),
        ({"lags": [1.0, 0.0]}, "'lags' .*above 0. does not fit that description"),
        ({"ranges": [[1.0, 0.5]]}, "'ranges' .* does not fit"),
        ({"trips": [[0.0, 0.5, 0.1]]}, "'trips' .* does not fit"),
        ({"lags": 1.0}, "'lags' .* has 0 dimensions, but needs 1"),
        ({"power_in": np.ones((12, 9))}, r"'power_in' .* \(12, 9\), but needs \(12, 4\)"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(study, changes, words):
    rewrite(study.with_name("feeder.npz"), **changes)
    with pytest.raises(gridoxide.InputError, match=f"feeder.npz.* {words}"):
        gridoxide.Simulation(study)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"name": "LEARNEDLOAD"}, "needs its weights file"),
        ({"name": "LEARNEDLOAD", "weights": "feedr.npz"}, "Did you mean 'feeder.npz'"),
        ({"name": "RECOVERY", "weights": "feeder.npz"}, "has no array parameters"),
        ({"name": "LEARNEDLOAD", "weights": "feeder.npz", "remove": True}, "removed takes none"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(study, table, words):
    with pytest.raises(gridoxide.InputError, match=words):
        gridoxide.Simulation(study, {"model": [{"element": "load_3_1"} | table]})


def test_an_array_that_is_not_used_is_reported(study):
    rewrite(study.with_name("feeder.npz"), spare=[1.0])
    assert "feeder.npz: LEARNEDLOAD has no use for spare." in gridoxide.Simulation(study).warnings


def test_a_run_does_not_overwrite_the_weights(study):
    done = command("run", study, "--out", study.with_name("feeder.npz"))
    assert done.status == 2 and "one of the study's own files" in done.stderr


def test_a_snapshot_fits_a_bundle_but_not_other_weights(study, tmp_path):
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.14)  # while the trip's timer runs
    saved = simulation.snapshot()
    simulation.advance_to(0.3)
    bundle = bundle_study(load_study(study), tmp_path / "bundle")
    rewrite(study.with_name("feeder.npz"), lags=[1.0, 2.0])
    elsewhere = gridoxide.Simulation(bundle)
    elsewhere.restore(saved)
    elsewhere.advance_to(0.3)
    assert elsewhere.get("load_3_1.learnedload.trip_1") == 1
    assert np.array_equal(elsewhere.read_outputs(), simulation.read_outputs())
    with pytest.raises(gridoxide.InputError, match="snapshot"):
        gridoxide.Simulation(study).restore(saved)


CONTROLLER = """
from gridoxide.modelling import ArrayParameter, Controller, dense

class Mixer(Controller):
    gains = ArrayParameter("gains", (1, 2))

    def equations(self, wires):
        (order,) = dense(self.gains, [wires.read("a"), wires.read("b")])
        wires.drive("order", self.define("sum", order) - self.starting("at_rest", order))
"""


def test_a_controller_takes_weights_too(tmp_path):
    (tmp_path / "own.py").write_text(CONTROLLER)
    np.savez(tmp_path / "gains.npz", version=1, gains=[[2, -3]])
    table = {"name": "a", "model": "Mixer", "weights": "gains.npz"}
    table |= {"inputs": {"a": "bus_2.vm", "b": "bus_3.vm"}, "outputs": {"order": "bus_3.dq"}}
    study = radial(tmp_path, grid={"model_files": ["own.py"]}, controller=[table])
    bundle = bundle_study(load_study(study), tmp_path / "bundle")
    (tmp_path / "gains.npz").unlink()
    simulation = gridoxide.Simulation(bundle)
    expected = 2 * simulation.get("bus_2.vm") - 3 * simulation.get("bus_3.vm")
    assert simulation.get("controller_a.mixer.sum") == pytest.approx(expected)
