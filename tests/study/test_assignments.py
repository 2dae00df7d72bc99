"""`--set KEY=VALUE`, and studies from dictionaries."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

import gridoxide
from gridoxide import InputError
from gridoxide.study import bundle_study, load_study, read_draft

FAULT = '[[event]]\nt = 1.0\ntype = "bus_fault"\ntarget = "bus_8"\n'
CLEAR = '[[event]]\nt = 1.1\ntype = "clear_fault"\ntarget = "bus_8"\n'


def tables(study):
    return study.model_dump(by_alias=True)


@pytest.mark.parametrize(
    ("before", "assignments", "after"),
    [
        ("", ["solver.step=.001", "solver.end = 2"], "[solver]\nstep = 0.001\nend = 2.0"),
        ("", ["solver.method=rodas5p"], '[solver]\nmethod = "rodas5p"'),
        ("", ['solver.method="rodas5p"'], '[solver]\nmethod = "rodas5p"'),
        ("", ["solver.end=1", "solver.end=3"], "[solver]\nend = 3.0"),
        (FAULT + CLEAR, ["event.2.t=1.2"], FAULT + CLEAR.replace("1.1", "1.2")),
        (
            FAULT,
            ["event.2.t=1.1", "event.2.type=clear_fault", "event.2.target=bus_8"],
            FAULT + CLEAR,
        ),
        ("", ['event.1={t=1.0, type="bus_fault", target="bus_8"}'], FAULT),
        (FAULT, ["event=[]"], ""),
        ("", ["port.1.name=7", "port.1.bus=7"], '[[port]]\nname = "7"\nbus = 7'),
        ("", ["interface.outputs=bus_*.vm"], '[interface]\noutputs = ["bus_*.vm"]'),
        ("", ["interface.outputs=[a.vm, b.vm]"], '[interface]\noutputs = ["a.vm", "b.vm"]'),
        ("", ["interface.outputs=a.vm,b.vm"], '[interface]\noutputs = ["a.vm", "b.vm"]'),
        ("", ["fmu.ramp=true"], "[fmu]\nramp = true"),
        ("", ["helics.subscribe.bus_7.dp=a/b=c"], '[helics.subscribe]\n"bus_7.dp" = "a/b=c"'),
        ("[parameters]\na.b.c = 1", ['parameters."a.b.c"=2'], '[parameters]\n"a.b.c" = 2'),
        (
            '[[model]]\nunit = "gen_*"\nname = "SEXS"\nfields = { k = 1, te = 2 }',
            ["model.1.fields.k=5"],
            '[[model]]\nunit = "gen_*"\nname = "SEXS"\nfields = { k = 5, te = 2 }',
        ),
    ],
)
def test_an_assignment_gives_the_study_that_an_edit_would(write, before, assignments, after):
    assigned = load_study(read_draft(write(before), assignments))
    assert tables(assigned) == tables(load_study(write(after)))


def test_a_parameter_that_is_set_wins_over_a_later_pattern(write):
    path = write('[parameters]\n"gen_1_1.sexs.k" = 1\n"gen_*.sexs.k" = 2')
    study = load_study(read_draft(path, ["parameters.gen_1_1.sexs.k=50"]))
    assert list(study.parameters.items()) == [("gen_*.sexs.k", 2), ("gen_1_1.sexs.k", 50)]


def test_a_path_is_from_the_study_or_else_the_present_folder(write, tmp_path, monkeypatch, caplog):
    path, here = write(""), tmp_path / "here"
    here.mkdir()
    monkeypatch.chdir(here)
    for file in (tmp_path / "1", here / "b c.dyr", tmp_path / "both.dyr", here / "both.dyr"):
        file.touch()
    for name, folder in (("1", tmp_path), ("b c.dyr", here), ("both.dyr", tmp_path)):
        assert not caplog.text
        assert (
            load_study(read_draft(path, [f"grid.dynamics={name}"])).grid.dynamics == folder / name
        )
    assert "beside the study" in caplog.text


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("solver.step", "KEY=VALUE"),
        ("solver.step=", "KEY=VALUE"),
        ("solver..step=1", "KEY=VALUE"),
        ("solver.stpe=1", "Did you mean 'step'?"),
        ("solvr.step=1", "Did you mean 'solver'?"),
        ("step=1", "Move it to [solver]"),
        ("solver.step=fast", 'cannot be "fast"'),
        ("solver.step=nan", "cannot be nan"),
        ("solver.end=1\nversion=1", "cannot be"),
        ("solver.step.x=1", "solver.step has no keys"),
        ("solver=3", "one [solver] table"),
        ("event.0.t=1", "from 1 to 1"),
        ("event.3.t=1", "no entry '3'"),
        ("event.t=1", "no entry 't'"),
        ("event.1.type=fault", "bus_fault"),
        ("grid.dynamics=gone.dyr", "there is no file"),
        ("grid.load_model.p=[1,1,1]", "Make them sum to 1"),
        ("parameters.a.b.c=high", "cannot be"),
        ("version=2", "Upgrade"),
    ],
)
def test_a_bad_assignment_is_blamed_and_not_the_file(write, assignment, expected):
    with pytest.raises(InputError) as caught:
        load_study(read_draft(write(FAULT), ["linear.eliminate=true", assignment]))
    assert str(caught.value).startswith(f"--set {assignment}")
    assert expected in str(caught.value)


def test_the_files_own_mistake_is_blamed_on_the_file(write):
    path = write("[solver]\nned = 1")
    with pytest.raises(InputError) as caught:
        load_study(read_draft(path, ["grid.strict=true"]))
    assert str(caught.value).startswith(f"{path} [solver], key 'ned'")


@pytest.mark.parametrize(
    "assignment", ["event.1.target=bus_99", "parameters.gen_9_1.sexs.k=5", "interface.outputs=x.y"]
)
def test_a_name_that_the_grid_lacks_is_blamed_on_the_assignment(configs, assignment):
    with pytest.raises(InputError) as caught:
        gridoxide.Simulation(read_draft(configs / "kundur" / "fault.toml", [assignment]))
    assert str(caught.value).startswith(f"--set {assignment}: ")


def test_a_bundle_carries_assignments_and_spares_the_study(write, tmp_path):
    (tmp_path / "other.dyr").write_text("other")
    path = write(FAULT)
    study = load_study(read_draft(path, ["event.1.t=2", "grid.dynamics=other.dyr"]))
    bundled = load_study(bundle_study(study, tmp_path / "bundle"))
    assert (bundled.events[0].t, bundled.grid.dynamics.read_text()) == (2, "other")
    with pytest.raises(InputError, match="own files"):
        bundle_study(study, tmp_path)
    assert path.read_text().startswith(FAULT)


def test_a_dictionary_runs_as_its_file_does(configs, tmp_path, monkeypatch):
    file = configs / "wscc9" / "fault.toml"
    study = tomllib.loads(file.read_text())
    monkeypatch.chdir(file.parent)
    study["grid"]["network"] = Path(study["grid"]["network"])
    study["event"] = tuple(each | {"t": np.float64(each["t"])} for each in study["event"])
    study["solver"] |= {"damping_steps": np.int64(2), "output_interval": None}
    study["grid"]["strict"] = np.False_
    study["interface"] = {
        "outputs": np.array(["bus_*.vm", "bus_*.va", "gen_*.delta", "gen_*.omega"])
    }
    expected, result = gridoxide.run(file), gridoxide.run(study)
    assert all(np.array_equal(result[name], expected[name]) for name in expected)
    assert isinstance(study["event"], tuple)
    assert gridoxide.thevenin(study, 5).impedance == gridoxide.thevenin(file, 5).impedance

    simulation = gridoxide.Simulation(study)
    monkeypatch.chdir(tmp_path)
    assert gridoxide.Simulation(simulation.study).study == simulation.study
    assert gridoxide.Simulation(simulation.bundle("bundle")).outputs == simulation.outputs


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ({}, "the study key 'grid': missing"),
        ({"grid": {"network": "gone.raw"}}, "Give its path from the present folder"),
        ({"parameters": {1: {2: "x"}}}, "the study key 'parameters'"),
        ([], "a file's path or a dictionary"),
    ],
)
def test_a_bad_dictionary_names_no_file(study, expected):
    with pytest.raises(InputError, match=expected):
        gridoxide.Simulation(study)
