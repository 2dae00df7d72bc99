"""Fits to PSS/E's trajectories must give back the DYR records that made them."""

import json
import runpy
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomli_w

import gridoxide
from gridoxide.analysis.fit import Fit, estimates, search
from gridoxide.analysis.fit.estimates import persistence
from gridoxide.study import load_study
from in_process import command
from small_grids import fault

SEXS = {"sexs.ta_tb": 0.4, "sexs.tb": 5.0, "sexs.k": 20.0, "sexs.te": 1.0, "sexs.emax": 50.0}
TGOV1 = {"tgov1.r": 0.05, "tgov1.t1": 0.2, "tgov1.t2": 0.3, "tgov1.t3": 0.8, "genrou.h": 6.175}


def noisy_study(reference, folder, case, true, columns, share, seed=0):
    """With noise as a `share` of each signal's swing, and each parameter 30% off."""
    source, random = reference / "trajectories" / case, np.random.default_rng(seed)
    frame = pd.read_csv(source / "expected.csv", index_col="t")[columns]
    frame += random.normal(size=frame.shape) * share * np.ptp(frame.to_numpy(), axis=0)
    frame.to_csv(folder / "noisy.csv")
    study = tomllib.loads((source / "study.toml").read_text())
    study["grid"] |= {"network": source / "case.raw", "dynamics": source / "case.dyr"}
    names = [f"gen_102_1.{name}" for name in true]
    starts = np.array([*true.values()]) * (1 + 0.3 * (-1) ** (seed + np.arange(len(true))))
    study["parameters"] = dict(zip(names, starts, strict=True))
    recordings = [{"file": folder / "noisy.csv"}]
    return study | {"fit": {"parameters": {name: [] for name in names}, "recording": recordings}}


def fitted(study):
    fit = Fit(load_study(study))
    fit.run()
    return {each.name.partition(".")[2]: each for each in estimates(fit)}


def check(found, true, unidentified):
    assert {name for name, each in found.items() if each.reason} == unidentified
    for name in true.keys() - unidentified:
        assert found[name].value == pytest.approx(true[name], rel=0.03), name


def test_sexs_from_psse(reference, tmp_path):
    columns = ["bus_102.vm", "gen_102_1.efd"]
    found = fitted(noisy_study(reference, tmp_path, "sexs", SEXS, columns, 0.01))
    check(found, SEXS, {"sexs.emax"})
    assert found["sexs.emax"].interval is None


def test_sexs_from_psse_by_playback_of_the_voltage_alone(reference, tmp_path):
    study = noisy_study(reference, tmp_path, "sexs", SEXS, ["bus_102.vm", "gen_102_1.efd"], 0.01)
    table = {"file": tmp_path / "noisy.csv", "bus": 102, "plant": ["gen_102_1"], "vm": "bus_102.vm"}
    check(fitted(study | {"playback": table, "event": []}), SEXS, {"sexs.emax"})


def test_tgov1_from_psse(reference, tmp_path):
    found = fitted(noisy_study(reference, tmp_path, "tgov1", TGOV1, ["gen_102_1.delta"], 0.01))
    check(found, TGOV1, {"tgov1.r", "tgov1.t1", "tgov1.t2", "tgov1.t3"})


def test_errors_that_follow_each_other_count_for_less():
    white = np.random.default_rng(0).normal(size=100_000)
    assert persistence(white) == pytest.approx(1, abs=0.05)
    assert persistence(np.convolve(white, np.ones(8))) == pytest.approx(8, rel=0.1)


@pytest.fixture
def example(configs, tmp_path, monkeypatch):
    for folder in ("calibration", "kundur"):
        shutil.copytree(configs / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path / "calibration")
    return tmp_path / "calibration"


def written(folder):
    return tomllib.loads((folder / "study_fit.toml").read_text())["parameters"]


def test_the_example_finds_the_plant_that_was_recorded(example):
    done = command("fit", "study.toml", "--json")
    summary, true = json.loads(done.stdout), runpy.run_path("record.py")["TRUE"]
    assert (done.status, summary["status"], summary["warnings"]) == (0, "converged", [])
    assert {name: written(example)[name] for name in true} == pytest.approx(true, rel=0.03)
    assert [each["name"] for each in summary["parameters"] if not each["identified"]] == [
        "gen_1_1.sexs.emax"
    ]
    assert "not identified" in (example / "study_fit.toml").read_text()
    assert (example / "study_fit.png").stat().st_size > 10_000


@pytest.fixture
def small(example):
    """Two runs of the whole grid, each with its own event. Returns a function that fits them."""
    grid = {"network": "../kundur/case.raw", "dynamics": "../kundur/case.dyr"}
    recordings = []
    for name, event in (
        ("trip", {"t": 0.5, "type": "branch_trip", "target": "branch_8_9_1"}),
        ("step", {"t": 0.7, "type": "set", "target": "gen_1_1.dvref", "value": 0.02}),
    ):
        study = {"grid": grid, "solver": {"end": 2.0}, "event": [event]}
        study |= {"parameters": {"gen_1_1.sexs.k": 80.0}}
        result = gridoxide.run(study | {"interface": {"outputs": ["bus_1.vm", "gen_1_1.efd"]}})
        # The frame at the event shows the grid before it.
        frame = result.to_pandas()
        frame[~frame.index.duplicated()].iloc[::4].to_csv(f"{name}.csv")
        recordings.append({"file": f"{name}.csv", "event": [event]})
    table = {"parameters": {"gen_1_1.sexs.k": [10.0, 400.0]}, "recording": recordings}
    (example / "study.toml").write_text(tomli_w.dumps({"grid": grid, "fit": table}))
    return lambda *changes: command("fit", "study.toml", *(f"--set={each}" for each in changes))


def test_each_recording_has_its_own_events_and_a_frame_at_one_does_no_harm(small, example):
    assert small().status == 0
    assert written(example) == pytest.approx({"gen_1_1.sexs.k": 80.0}, rel=1e-4)


def test_a_parameter_may_start_at_zero_and_on_its_bound(small, example):
    start = 'parameters={"gen_1_1.sexs.k" = 80.0, "gen_1_1.sexs.ta_tb" = 0.0}'
    assert small(start, 'fit.parameters={"gen_1_1.sexs.ta_tb" = [0.0, 1.0]}').status == 0
    expected = {"gen_1_1.sexs.k": 80.0, "gen_1_1.sexs.ta_tb": 0.1}
    assert written(example) == pytest.approx(expected, rel=1e-3)


def test_a_bound_that_holds_the_fit_back_is_named(small, example):
    done = small('fit.parameters={"gen_1_1.sexs.k" = [10.0, 55.0]}')
    assert "rests on a bound" in done.stdout
    assert "gen_1_1.efd is still off" in done.stderr
    assert written(example) == pytest.approx({"gen_1_1.sexs.k": 55.0}, rel=1e-3)


def test_a_fit_that_does_not_converge_says_so_and_keeps_its_best_point(small, example):
    done = small("fit.max_trials=2")
    assert done.status == 1
    assert "has not converged in 2 trials" in done.stderr
    assert 60 < written(example)["gen_1_1.sexs.k"] < 100


def test_a_fit_that_is_stopped_by_failing_runs_has_not_converged(small, example, monkeypatch):
    real = search.Derivation

    def failing(study, *rest):
        if study.parameters.get("gen_1_1.sexs.k", 0) > 50:
            raise gridoxide.SimulationError("the grid collapses.")
        return real(study, *rest)

    monkeypatch.setattr(search, "Derivation", failing)
    done = small()
    assert done.status == 1
    assert "the run fails just beyond its best point: the grid collapses" in done.stderr
    assert written(example) == {"gen_1_1.sexs.k": 50.0}


def test_columns_under_other_names_and_on_another_clock(small, example):
    frame = pd.read_csv("step.csv")
    frame = pd.DataFrame({"Time": frame["t"] + 28, "Terminal": frame["bus_1.vm"] * 20})
    frame.to_csv("step.csv", index=False)
    signals = 'fit.recording.2.signals={"bus_1.vm" = "Terminal (kV)"}'
    done = small(signals, "fit.recording.2.start=28")
    assert (done.status, "still off" in done.stderr) == (0, False)
    assert written(example) == pytest.approx({"gen_1_1.sexs.k": 80.0}, rel=1e-4)


def test_an_interrupted_fit_keeps_its_best_point(small, example, monkeypatch):
    tried, real = [], search.Derivation

    def interrupted(study, *rest):
        tried.append(study.parameters.get("gen_1_1.sexs.k"))
        if len(tried) == 6:  # the second recording of the third trial
            raise KeyboardInterrupt
        return real(study, *rest)

    monkeypatch.setattr(search, "Derivation", interrupted)
    assert small().status == 130
    assert written(example) == pytest.approx({"gen_1_1.sexs.k": tried[3]})
    assert "Interrupted" in (table := (example / "study_fit.toml").read_text())
    assert "95%" not in table


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("fit.recording.1.end=0.45", "trip.csv misses the event at 0.5 s: it runs from 0 to 0.44"),
        ("fit.recording.1.event.1.t=1.5", "ahead of the first event, at 1.5 s"),
        ("fit.recording.1.event=[]", "nothing happens in the run"),
        ('fit.recording.1.signals={"bus_1.v" = "bus_1.vm"}', "bus_1 has no output 'v'"),
        ('fit.parameters={"gen_1_1.sexs.kk" = []}', "Did you mean 'sexs.k'"),
        ('fit.parameters={"gen_1_1.sexs.k" = [60, 90]}', "starts at 50, outside its bounds"),
        ('fit.parameters={"gen_1_1.sexs.k" = [90, 10]}', "Write [lowest, highest]"),
        ('fit.parameters={"gen_1_1.genrou.d" = []}', "starts at 0"),
        ('fit.parameters={"event_1.t" = []}', "must name unit, model and field"),
    ],
)
def test_bad_input(small, example, change, message):
    done = small(change)
    assert done.status == 2
    assert message in done.stderr
    assert not (example / "study_fit.toml").exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.r_[:100], "nothing in it moves beyond its noise"),
        (np.r_[140:600], "it is already moving as it starts"),
        (np.r_[:100, 160:600], "that begins in the gap"),
    ],
)
def test_a_playback_that_misses_the_event(example, rows, message):
    pd.read_csv("fault.csv").iloc[rows].to_csv("fault.csv", index=False)
    done = command("fit", "study.toml")
    assert done.status == 2
    assert f"fault.csv misses the event: {message}" in done.stderr


def test_the_study_is_not_overwritten(example):
    done = command("fit", "study.toml", "--out", "study.toml")
    assert done.status == 2
    assert "one of the study's own files" in done.stderr


def test_a_close_fault_between_frames_widens_the_intervals_to_hold_the_truth(configs, tmp_path):
    grid = {
        "network": str(configs / "kundur/case.raw"),
        "dynamics": str(configs / "kundur/case.dyr"),
    }
    names = ["bus_11.vm", "bus_11.va", "branch_3_11_1.p_to"]
    study = {"grid": grid, "solver": {"end": 3.0, "step": 0.002}, "interface": {"outputs": names}}
    whole, times = (
        gridoxide.run(study | {"event": fault("bus_10", 0.504, 0.587, x=0.002)}),
        np.arange(180) / 60,
    )
    vm, va, p = (np.interp(times, whole.t, whole[name]) for name in names)
    noise = np.random.default_rng(0).normal(0, 0.3, len(times))
    pd.DataFrame({"t": times, "V": vm, "A (rad)": va, "P": noise - p}).to_csv(
        tmp_path / "a.csv", index=False
    )
    playback = {"file": "a.csv", "bus": 11, "plant": ["gen_3_1"], "vm": "V", "va": "A", "p": "P"}
    tables = {
        "grid": grid,
        "playback": playback,
        "fit": {"parameters": {"gen_3_1.genrou.h": [3, 9]}},
    }
    (tmp_path / "study.toml").write_text(tomli_w.dumps(tables))
    done = command("fit", tmp_path / "study.toml", "--out", tmp_path / "fit.toml", "--json")
    (found,) = json.loads(done.stdout)["parameters"]
    assert found["interval"][0] < 6.175 < found["interval"][1] and "jump" in found["reason"]
