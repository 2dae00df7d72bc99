"""What `gridoxide fmu --modelica` refuses, and what it replaces."""

import re
import shutil

import pytest

from gridoxide import GridoxideError, Simulation
from gridoxide_fmu.manifest import Manifest, Variable
from gridoxide_fmu.modelica.folder import write_folder
from gridoxide_fmu.modelica.source import modelica_source
from in_process import command

FILES = {"package.mo": b"old", "Resources/FMU/stale": b"old"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def refusal(study, out, *flags):
    before = contents(out.parent)
    done = command("fmu", study, "--modelica", "--out", out, *flags)
    assert done.status == 2, done.stderr
    assert contents(out.parent) == before
    return " ".join(done.stderr.split())


def test_starts_come_before_an_event_at_0_and_a_hash_in_the_path_is_reported(
    study, write_study, tmp_path
):
    faulted = write_study(more='[[event]]\nt = 0.0\ntype = "bus_fault"\ntarget = "bus_7"\n')
    out = tmp_path / "a #1" / "Mine"
    out.parent.mkdir()
    done = command("fmu", faulted, "--modelica", "--out", out)
    assert done.status == 0 and "path holds a #" in " ".join(done.stderr.split())
    starts = dict(re.findall(r"constant Real (\w+) = (\S+)", (out / "package.mo").read_text()))
    for name in ("bus_7.vm", "gen_3_1.delta", "system.freq"):
        flat = Simulation(study).get(name)
        assert float(starts[name.replace(".", "_")]) == pytest.approx(flat, abs=1e-12)


def test_an_earlier_export_is_replaced_whole(study, tmp_path):
    write_folder(tmp_path / "Mine", FILES)
    done = command("fmu", study, "--modelica", "--out", tmp_path / "Mine")
    assert done.status == 0, done.stderr
    written = contents(tmp_path)
    assert b"package Mine" in written["Mine/package.mo"]
    assert all(name.startswith("Mine/") and "stale" not in name for name in written)


@pytest.mark.parametrize(
    ("name", "reason"), [("package.mo", "has been changed"), ("Plant.mo", "no export has written")]
)
def test_work_saved_into_the_package_is_kept(study, tmp_path, name, reason):
    write_folder(tmp_path / "Mine", FILES)
    (tmp_path / "Mine" / name).write_text("a user's")
    assert f"{name}, which {reason}" in refusal(study, tmp_path / "Mine")


def test_the_folder_of_the_study_is_kept(study, tmp_path):
    folder = shutil.copytree(study.parent, tmp_path / "Mine")
    assert "no export has written" in refusal(folder / study.name, folder)


def test_a_file_is_kept(study, tmp_path):
    (tmp_path / "Mine").write_text("a user's")
    assert "is a file" in refusal(study, tmp_path / "Mine")


@pytest.mark.parametrize(
    ("name", "flags", "words"),
    [
        ("grid.fmu", [], "Modelica does not allow it"),
        ("9bus", [], "Modelica does not allow it"),
        ("model", [], "a meaning of its own"),
        ("missing/Mine", [], "is no folder"),
        ("Mine", ["--set", "fmu.feed_through=true"], "--set fmu.feed_through=false"),
        ("Mine", ["--fmi", "3"], "Leave out --fmi 3"),
        ("Mine", ["--platform", "vax"], "no such build"),
    ],
)
def test_bad_input_names_its_cure(study, tmp_path, name, flags, words):
    assert words in refusal(study, tmp_path / name, *flags)


def test_a_full_disk_keeps_the_earlier_package(tmp_path, room):
    write_folder(tmp_path / "Mine", FILES)
    before = contents(tmp_path)
    with room(1000), pytest.raises(GridoxideError, match="Make room"):
        write_folder(tmp_path / "Mine", {"package.mo": bytes(5000)})
    assert contents(tmp_path) == before


def test_names_that_become_one_are_numbered(caplog):
    outputs = [Variable(name=name, unit="", boolean=True) for name in ("a_b.c", "a.b_c")]
    manifest = Manifest.model_construct(
        exported_by="1", guid="", inputs=[], outputs=outputs, parameters=[]
    )
    text = modelica_source(
        "Mine", manifest, {"a_b.c": 0, "a.b_c": 1}, "study.toml", 0.1, 1.0
    ).decode()
    assert "a_b_c = readings[1]" in text and "a_b_c_2 = readings[2]" in text
    assert "a.b_c is a_b_c_2 in Modelica" in caplog.text
