import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import gridoxide
from gridoxide.simulation.verdict import describe
from small_grids import event, fault, radial

# The source's inner voltage is constant and the load an impedance, so each voltage is a staircase.
SAG = [event(0.5, "load_step", "bus_3", q=60.0), event(1.5, "load_step", "bus_3", q=-60.0)]


def judged(folder, criterion, events, end=3.0, **solver):
    tables = {"event": events, "solver": {"end": end} | solver}
    study = radial(folder, criterion=[{"name": "it"} | criterion], **tables)
    result = gridoxide.run(study)
    (found,) = result.summary["stability"]["criteria"]
    return found["passed"], found["detail"], result


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_an_envelope_is_timed_from_the_clearing(tmp_path, method):
    events = [*fault("bus_2", 0.5, 0.7), *SAG]
    passed, detail, result = judged(
        tmp_path, {"voltage_envelope": [[0.0, 0.5], [0.7, 0.9]]}, events, method=method
    )
    low = np.interp(1.0, result.t, result["bus_3.vm"])
    assert passed is False
    assert detail.startswith(f"bus_3 is at {low:.3f} pu at 1.4") and 0.5 < low < 0.9
    later = {"voltage_envelope": [[0.0, 0.5], [0.81, 0.9]]}
    assert judged(tmp_path, later, events, method=method)[0] is True


def test_an_envelope_may_be_for_some_buses_and_of_their_starting_voltage(tmp_path):
    result = judged(tmp_path, {"min_frequency": 59.0}, SAG)[2]
    vm = result["bus_2.vm"]
    for relative, lowest in (False, vm.min()), (True, vm.min() / vm[0]):
        for nudge, expected in (-1e-6, True), (1e-6, False):
            envelope = {"voltage_envelope": [[0, float(lowest) + nudge]], "relative": relative}
            assert judged(tmp_path, envelope | {"buses": ["bus_2"]}, SAG)[0] is expected


def test_a_passing_overvoltage_is_in_the_headline_and_can_be_bounded(tmp_path):
    surge = [event(0.5, "load_step", "bus_3", q=-100.0), event(0.6, "load_step", "bus_3", q=100.0)]
    passed, detail, result = judged(tmp_path, {"max_voltage": 1.2}, surge)
    peak = result["bus_3.vm"].max()
    assert passed is False and detail == f"bus_3 reaches {peak:.3f} pu, against 1.2"
    assert f"the voltage at bus_3 reaches {peak:.2f} pu" in describe(result.stability)[0]


def test_a_second_fault_does_not_wipe_out_a_failure(tmp_path):
    events = [*fault("bus_2", 0.2, 0.3), *SAG, *fault("bus_2", 2.0, 2.1)]
    assert judged(tmp_path, {"voltage_envelope": [[0.5, 0.9]]}, events)[0] is False
    del events[2:4]
    assert judged(tmp_path, {"voltage_envelope": [[0.5, 0.9]]}, events)[0] is True


def test_a_named_bus_must_stay_live_and_any_other_is_said_to_be_left_out(tmp_path):
    events, limit = [event(1.0, "branch_trip", "branch_2_3_1")], {"voltage_envelope": [[0.1, 0.8]]}
    passed, detail, _ = judged(tmp_path, limit | {"buses": ["bus_3"]}, events)
    assert passed is False and detail.startswith("bus_3 is at 0.000 pu")
    passed, detail, _ = judged(tmp_path, limit, events)
    assert passed is True and detail.endswith("dead buses are not judged")


@pytest.mark.parametrize(
    ("criterion", "events", "why"),
    [
        ({"voltage_envelope": [[5.0, 0.9]]}, fault("bus_2", 0.5, 0.6), "ends before"),
        ({"voltage_envelope": [[0.1, 0.9]]}, [event(0.5, "bus_fault", "bus_2")], "still on"),
        ({"min_damping": 0.03}, fault("bus_2", 0.5, 0.6), "no swing"),
    ],
)
def test_what_a_run_cannot_show_is_not_passed(tmp_path, criterion, events, why):
    passed, detail, _ = judged(tmp_path, criterion, events)
    assert passed is None and why in detail


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        ({}, "it has no limit"),
        ({"voltage_envelope": [[1.0, 0.7], [0.5, 0.9]]}, "the times do not rise"),
        ({"voltage_envelope": [[1.0, 70]]}, "a voltage is over 1.5"),
        ({"voltage_envelope": [0.5, 0.7]}, "pairs of seconds after clearing and pu"),
        ({"voltage_envelope": [[1, 0.7]], "buses": ["bus_9"]}, "there is no element 'bus_9'"),
        ({"voltage_envelope": [[1, 0.7]], "buses": ["bus_9*"]}, "matches no bus"),
        ({"voltage_envelope": [[1, 0.7]], "buses": ["gen_1_1"]}, "is not a bus"),
        ({"min_frequency": 0.99}, "a frequency in Hz"),
        ({"min_frequency": 61.0, "max_frequency": 59.0}, "Exchange them"),
        ({"min_frequency": 59.0, "buses": ["bus_1"]}, "only to a voltage_envelope"),
        ({"min_damping": 3}, "such as 0.03 for 3%"),
    ],
)
def test_a_wrong_criterion_is_refused(tmp_path, criterion, message):
    with pytest.raises(gridoxide.InputError, match=message):
        judged(tmp_path, criterion, [])


@pytest.mark.slow
def test_run_and_screen_give_one_verdict_and_exit_as_ever(configs, tmp_path):
    criteria = '[{name="hz", max_frequency=60.4}, {name="damped", min_damping=0.02}]'
    study = [configs / "wscc9/fault.toml", "--set", f"criterion={criteria}"]

    def command(*words):
        call = [sys.executable, "-m", "gridoxide", *words]
        options = {"capture_output": True, "text": True, "cwd": tmp_path, "timeout": 120}
        return subprocess.run(call, check=True, **options).stdout

    alone = json.loads(command("run", *study, "--json"))["stability"]
    (row,) = json.loads(command("screen", *study, "--critical-clearing", "--json"))["contingencies"]
    assert (alone.pop("slipped"), alone.pop("notes")) == (None, [])
    assert row["notes"][-1].startswith(f"With a fault of {row['unstable_clearing']:g} s: gen_")
    assert alone == {key: row[key] for key in alone}
    assert alone["frequency_peak"] > 60.4 and row["critical_clearing"] > 0.083
    (cells,) = csv.DictReader((tmp_path / "fault_screen.csv").read_text().splitlines())
    assert (cells["criterion_hz"], cells["criterion_damped"]) == ("fail", "pass")
    assert "Criterion hz FAILED: the highest frequency is 60." in command("run", *study)
