"""What a later run takes from the cache, and what it need not import."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridoxide
from gridoxide.devices import find_model, library
from gridoxide.language.blocks import Blocks
from gridoxide.native import recall
from gridoxide.native.recall import recalled
from gridoxide.system import solved_network

SHORT = {"solver": {"end": 1.2}}


@pytest.fixture
def cases(tmp_path, monkeypatch):
    """An empty folder of results, while the compiled code stays where it is."""
    monkeypatch.setattr(recall, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "cases"


@pytest.fixture
def reads(monkeypatch):
    paths, read = [], solved_network.read_network
    monkeypatch.setattr(
        solved_network, "read_network", lambda path, warn: paths.append(path) or read(path, warn)
    )
    return paths


@pytest.fixture
def study(configs, tmp_path):
    """Of a network that gives a warning."""
    folder = shutil.copytree(configs / "wscc9", tmp_path / "study")
    edit(folder / "case.raw", " 1, 'GEN 1 ',  16.5, 3,", " 1, 'GEN 1 ',  16.5, 2,")
    return folder / "fault.toml"


def edit(file, old, new):
    """Neither the file's size nor its time shows the change."""
    before, content = file.stat(), file.read_bytes()
    assert old.encode() in content
    file.write_bytes(content.replace(old.encode(), new.encode()))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


def outcome(study, overrides=None):
    simulation = gridoxide.Simulation(study, SHORT | (overrides or {}))
    simulation.advance_to(simulation.end)
    return simulation.read_outputs().tobytes(), simulation.warnings


def test_a_later_run_has_the_same_bits_and_warnings(study, cases, reads, caplog):
    first, logged = outcome(study), list(caplog.messages)
    assert any("the largest unit is the swing" in each for each in logged)
    assert outcome(study) == first
    assert (len(reads), caplog.messages) == (1, 2 * logged)


def test_an_edited_network_is_read_again(study, cases):
    gridoxide.Simulation(study)
    edit(study.with_name("case.raw"), "125.0,  50.0", "135.0,  50.0")
    assert gridoxide.Simulation(study).get("load_5_1.p") == pytest.approx(135.0)


def test_a_moved_file_is_known_but_not_a_renamed_one(study, cases, reads):
    first = outcome(study)
    moved = study.parent.rename(study.parent.with_name("moved"))
    assert (outcome(moved / study.name), len(reads)) == (first, 1)
    (moved / "case.raw").rename(moved / "other.raw")
    _, warnings = outcome(moved / study.name, {"grid": {"network": "other.raw"}})
    assert warnings == [each.replace("case.raw", "other.raw") for each in first[1]] != first[1]


def test_another_linear_solver_solves_the_power_flow_itself(study, cases, reads):
    gridoxide.Simulation(study)
    gridoxide.Simulation(study, {"linear": {"ordering": "natural"}})
    assert len(reads) == 2


def test_a_refused_network_warns_and_fails_every_time(study, cases, caplog):
    edit(study.with_name("case.raw"), " 125.0,  50.0", "9125.0,  50.0")
    for _ in range(2):
        caplog.clear()
        with pytest.raises(gridoxide.InputError, match="does not converge"):
            gridoxide.Simulation(study)
        assert "the largest unit is the swing" in caplog.text


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:-9], lambda b: b[:-9] + bytes(9)])
def test_a_damaged_entry_is_replaced(cases, damage):
    recalled(lambda: "key", lambda: np.arange(100.0))
    (entry,) = cases.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert recalled(lambda: "key", lambda: "new") == "new"
    assert recalled(lambda: "key", lambda: "newer") == "new"


def test_a_folder_that_cannot_be_written_costs_only_time(cases, caplog):
    cases.parent.write_text("a file is in the way")
    assert [recalled(lambda: "key", lambda each=each: each) for each in (1, 2)] == [1, 2]
    assert not caplog.messages


def test_nothing_is_kept_of_inputs_that_change_during_the_work(cases):
    assert recalled(iter(["old", "new"]).__next__, lambda: "mixed") == "mixed"
    assert recalled(lambda: "old", lambda: "right") == "right"


def test_another_build_keeps_its_own_results(cases, monkeypatch):
    recalled(lambda: "key", lambda: "old")
    monkeypatch.setattr(recall, "_SOURCE_DIGEST", "edited")
    monkeypatch.setattr(recall, "_build", recall._build.__wrapped__)
    assert recalled(lambda: "key", lambda: "new") == "new"


@pytest.mark.parametrize(("limit", "value"), [("MOST_ENTRIES", 3), ("MOST_BYTES", 3500)])
def test_the_longest_unused_results_go_first(cases, monkeypatch, limit, value):
    monkeypatch.setattr(recall, limit, value)
    cases.mkdir(parents=True)
    (cases / "notes.txt").write_text("someone else's")
    for key in "abcade":
        recalled(lambda key=key: key, lambda: bytes(1000))
        for entry in cases.iterdir():
            earlier = entry.stat().st_mtime - 10
            os.utime(entry, (earlier, earlier))
    assert len(list(cases.iterdir())) == 4
    assert (cases / "notes.txt").exists()
    assert all(recalled(lambda key=key: key, lambda: None) for key in "ade")


def test_writers_that_drop_each_others_entries_all_get_their_own(cases, monkeypatch):
    monkeypatch.setattr(recall, "MOST_ENTRIES", 2)
    keys = 40 * list("abcde")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda key: recalled(lambda: key, lambda: key * 50_000), keys))
    assert found == [key * 50_000 for key in keys]


def modules_after(code, *arguments, **environment):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_the_key_covers_every_source_that_the_work_imports(study, tmp_path):
    code = (
        "from gridoxide.system.solved_network import Options, Path, solved_network\n"
        "solved_network(Path(sys.argv[1]), Options(), print)"
    )
    loaded = modules_after(code, study.with_name("case.raw"), GRIDOXIDE_CACHE=str(tmp_path))
    covered = tuple(
        "gridoxide." + each.removesuffix(".py").replace("/", ".") for each in recall.SOURCES
    )
    others = {name for name in loaded if name.startswith("gridoxide.")} - {"gridoxide.system"}
    assert {name for name in others if not name.startswith(covered)} == {"gridoxide.writing"}


def test_a_later_run_imports_no_more_than_it_uses(configs, tmp_path):
    study = configs / "wscc9" / "fault.toml"
    gridoxide.Simulation(study)
    code = (
        "from gridoxide.cli import main\n"
        "try: main()\n"
        "except SystemExit as ending: assert not ending.code"
    )
    loaded = modules_after(code, "run", study, "--out", tmp_path / "out.csv")
    assert not loaded & {"scipy", "numba", "pandas", "matplotlib", "helics", "fmpy"}
    assert "rich.console" not in loaded  # an older typer imports the bare package
    models = {model.__module__ for model in library().values()}
    assert 3 <= len(loaded & models) < len(models) / 5


def test_each_model_is_found_by_its_name_alone():
    assert {name: find_model(name) for name in library()} == library()
    assert [find_model(name) for name in ("KIND", "__INIT__", "genrou", "")] == 4 * [None]


def test_a_model_changed_where_no_file_shows_it_gets_its_own_kernels(configs, cases, monkeypatch):
    study = configs / "wscc9" / "fault.toml"
    usual, lag = outcome(study), Blocks.lag
    with monkeypatch.context() as changed:
        changed.setattr(Blocks, "lag", lambda *given, **more: 1.01 * lag(*given, **more))
        assert outcome(study)[0] != usual[0]
    assert outcome(study) == usual
