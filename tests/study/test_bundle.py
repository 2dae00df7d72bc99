import tomllib

import pytest

import gridoxide
from gridoxide.errors import InputError
from gridoxide.study import bundle_study, load_study
from small_grids import radial

CASE_FILES = {"grid": {"network", "dynamics"}}


@pytest.mark.parametrize("full", [True, False])
def test_a_moved_bundle_is_the_same_study(write, every_key, tmp_path, full):
    study = load_study(write(every_key if full else ""))
    path = bundle_study(study, tmp_path / "new" / "bundle")
    assert tomllib.loads(path.read_text())["version"] == 1
    moved = path.parent.rename(tmp_path / "moved")
    study.grid.network.unlink()
    study.grid.dynamics.unlink()
    again = load_study(moved / "study.toml")
    assert again.model_dump(exclude=CASE_FILES) == study.model_dump(exclude=CASE_FILES)
    assert again.grid.network.read_text() == "the network"
    assert again.grid.dynamics.read_text() == "the dynamics"


def test_odd_and_equal_file_names_become_safe_and_distinct(write, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "réseau #1.txt").write_text(folder)
    text = '[grid]\nnetwork = "a/réseau #1.txt"\ndynamics = "b/réseau #1.txt"'
    grid = load_study(bundle_study(load_study(write(text)), tmp_path / "bundle")).grid
    assert (grid.network.name, grid.network.read_text()) == ("network.txt", "a")
    assert (grid.dynamics.name, grid.dynamics.read_text()) == ("dynamics.txt", "b")


def test_a_bundle_can_be_written_over_itself(write, tmp_path):
    bundled = load_study(bundle_study(load_study(write("")), tmp_path / "bundle"))
    assert load_study(bundle_study(bundled, tmp_path / "bundle")) == bundled


def test_a_folder_that_cannot_be_made(write, tmp_path):
    with pytest.raises(InputError, match="cannot copy the study"):
        bundle_study(load_study(write("")), tmp_path / "case.raw")


def test_a_file_that_changed_since_it_was_read_is_reported(tmp_path):
    simulation = gridoxide.Simulation(radial(tmp_path))
    simulation.bundle(tmp_path / "same")
    assert not [text for text in simulation.warnings if "has changed" in text]
    (tmp_path / "case.dyr").write_text("1 'GENCLS' 1 5 0 /")
    simulation.bundle(tmp_path / "other")
    assert "has changed since it was read" in simulation.warnings[-1]
