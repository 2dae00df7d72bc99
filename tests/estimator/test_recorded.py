"""`gridoxide estimate`, and bad input."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import gridoxide
from gridoxide import InputError
from in_process import command


@pytest.fixture(scope="module")
def example(configs):
    return configs / "estimator" / "study.toml", configs / "estimator" / "frames.csv"


def test_the_example_follows_the_run_that_made_it(example, tmp_path):
    done = command("estimate", *example, "--out", tmp_path / "states.csv", "--json")
    assert done.status == 0, done.stderr
    found = [(each["type"], each["target"]) for each in json.loads(done.stdout)["findings"]]
    assert found[0] == ("bus_fault", "bus_8")
    assert found[2:] == [("branch_trip", "branch_8_9_1"), ("load_step", "bus_7")]
    estimates, truth = gridoxide.read_result(tmp_path / "states.csv"), gridoxide.run(example[0])
    for name in truth.matching("gen_*.delta"):
        errors = estimates[name] - np.interp(estimates.t, truth.t, truth[name])
        assert np.degrees(np.sqrt(np.mean(errors**2))) < 0.3
        assert np.mean(abs(errors) < estimates[f"{name}.bound"]) > 0.85


def test_time_stamps_other_units_and_other_columns_change_nothing(example, tmp_path):
    table = pd.read_csv(example[1]).head(10)
    table.to_csv(tmp_path / "plain.csv", index=False)
    table.insert(0, "Timestamp", pd.Timestamp("2024-05-01") + pd.to_timedelta(table.pop("t"), "s"))
    table["BUS_7.VM (kV)"] = 230 * table.pop("bus_7.vm (pu)")
    table["bus_7.va (rad)"] = np.radians(table.pop("bus_7.va (deg)"))
    table["branch_7_8_1.im (A)"] = 1000 * table.pop("branch_7_8_1.im (kA)")
    table["bus_7.freq"] = 60.0
    table.to_csv(tmp_path / "saved.csv", index=False, sep=";", decimal=",")
    plain, saved = (
        gridoxide.estimate(example[0], tmp_path / f) for f in ("plain.csv", "saved.csv")
    )
    assert saved["*.*"] == pytest.approx(plain["*.*"], abs=1e-7)
    assert "are not used: bus_7.freq." in saved.summary["warnings"][-1]


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("t,speed\n0,1\n", [], "f.csv has no phasors, but only speed"),
        ("t,bus_77.vm\n0,1\n", [], "f.csv, column 'bus_77.vm': there is no element 'bus_77'"),
        ("t,bus_7.im\n0,1\n", [], "'bus_7' is not a branch"),
        ("t,bus_7.vm (MW)\n0,1\n", [], "but pu is needed"),
        ("t,bus_7.vm\n0,1\n", ["--set", "estimator.noise={freq=0.1}"], "'freq' matches no value"),
        ("t,bus_7.vm\n0,1\n", ["--set", "estimator.drift=-1"], "a share of each load"),
        ("t,bus_7.vm\n0,1\n", ["--set", "estimator.outputs=['gen_9.p']"], "[estimator], key 'out"),
        ("t,bus_7.vm\n0,1\n", ["--out", "f.csv"], "--out"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(
    example, tmp_path, monkeypatch, text, words, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.csv").write_text(text)
    (tmp_path / "old.csv").write_text("kept")
    done = command("estimate", example[0], "f.csv", "--out", "old.csv", *words)
    assert done.status == 2
    assert message in re.sub(r"\s+", " ", done.stderr)
    assert [(tmp_path / name).read_text() for name in ("f.csv", "old.csv")] == [text, "kept"]


def test_a_bad_frame_or_time_is_refused(two_areas):
    estimator = gridoxide.Estimator(two_areas)
    with pytest.raises(InputError, match="a frame is a time in seconds"):
        estimator.add(float("nan"), {"bus_7.vm": 1.0})
    with pytest.raises(InputError, match="Give a number, or None"):
        estimator.add(0.0, {"bus_7.vm": "1.0"})
    assert not estimator.add(0.0, {"bus_7.vm": 1e30, "bus_9.vm": None, "bus_7.freq": 60.0})
    assert estimator.add(1.0, {"bus_7.vm": 0.96})
    with pytest.raises(InputError, match="there is a frame of 1 s"):
        estimator.estimate(0.5)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("t,bus_9.va\n0,-32.1\n0.04,-32.2\n", "name it 'bus_9.va (deg)'"),
        ("t,bus_9.va\n0,-0.56\n40,-0.56\n", "put (ms) after"),
    ],
)
def test_a_unit_that_is_likely_wrong_is_named(example, tmp_path, text, cure):
    (tmp_path / "frames.csv").write_text(text)
    assert cure in gridoxide.estimate(example[0], tmp_path / "frames.csv").summary["warnings"][-1]
