"""A plant under playback must do what it did in the whole grid."""

import numpy as np
import pandas as pd
import pytest

import gridoxide
from gridoxide import InputError, Simulation

OWN = ["gen_1_1.omega", "gen_1_1.efd", "gen_1_1.pm"]
FAULT = [
    {"t": 0.5, "type": "bus_fault", "target": "bus_5"},
    {"t": 0.55, "type": "clear_fault", "target": "bus_5"},
]


@pytest.fixture(scope="module")
def grid(configs):
    return {"network": configs / "kundur/case.raw", "dynamics": configs / "kundur/case.dyr"}


def whole_run(grid, events, outputs):
    study = {"grid": grid, "solver": {"end": 3.0, "step": 0.001}, "event": events}
    return gridoxide.run(study | {"interface": {"outputs": outputs}})


@pytest.fixture(scope="module")
def faulted(grid, tmp_path_factory):
    whole = whole_run(grid, FAULT, ["bus_5.vm", "bus_5.va", "branch_1_5_1.*_to", *OWN])
    whole.to_pandas().to_csv(file := tmp_path_factory.mktemp("playback") / "whole.csv")
    table = {"file": file, "bus": 5, "plant": ["gen_1_1"], "vm": "bus_5.vm", "va": "bus_5.va"}
    outputs = {"outputs": ["playback.p", "playback.q", *OWN]}
    return whole, {"grid": grid, "solver": {"end": 3.0}, "playback": table, "interface": outputs}


def recorded(folder, grid, columns, times=None, **keys):
    times = np.arange(91) / 30 if times is None else times
    frame = pd.DataFrame({"t": times} | columns)
    frame.to_csv(folder / "pmu.csv", index=False)
    table = {"file": folder / "pmu.csv", "bus": 5, "plant": ["gen_1_1"], "vm": "V", "freq": "F"}
    return {"grid": grid, "solver": {"end": float(times[-1])}, "playback": table | keys}


def at_end_of_each_instant(result, name, times):
    return result[name][np.searchsorted(result.t, times + 1e-8) - 1]


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_through_a_bolted_fault_at_its_own_bus(faulted, method):
    whole, study = faulted
    played, times = gridoxide.run(study | {"solver": {"end": 3.0, "method": method}}), whole.t
    pairs = [(name, name, 1) for name in OWN]
    pairs += [(f"playback.{axis}", f"branch_1_5_1.{axis}_to", -1) for axis in "pq"]
    for name, original, sign in pairs:
        expected = sign * at_end_of_each_instant(whole, original, times)
        error = at_end_of_each_instant(played, name, times) - expected
        assert np.abs(error).max() < 5e-4 * np.ptp(expected), name


def test_a_rollback_and_a_bundle_give_the_same_bits(faulted, tmp_path):
    simulation = Simulation(faulted[1])
    simulation.advance_to(0.52)
    simulation.checkpoint()
    simulation.advance_to(1.0)
    first = simulation.get("playback.p")
    simulation.rollback()
    simulation.advance_to(1.0)
    bundled = Simulation(simulation.bundle(tmp_path))
    bundled.advance_to(0.52)
    bundled.advance_to(1.0)
    assert simulation.get("playback.p") == first == bundled.get("playback.p")
    assert tmp_path / "playback.csv" in bundled.files


def test_it_starts_flat_at_the_recorded_point_and_follows_the_droop(grid, tmp_path):
    times = np.arange(601) / 10
    frequency = np.interp(times, [1, 2], [59.97, 59.91])
    columns = {"V (kV)": 235.0, "F": frequency, "P (kW)": 450e3, "Q": -20.0}
    study = recorded(tmp_path, grid, columns, times, p="P", q="Q")
    outputs = ["playback.p", "playback.q", "bus_5.vm", "gen_1_1.pm"]
    result = gridoxide.run(study | {"interface": {"outputs": outputs}})
    for name, value in zip(outputs, (450, -20, 235 / 230), strict=False):
        assert result[name][result.t < 1] == pytest.approx(value, rel=1e-5)
    pm = result["gen_1_1.pm"]
    assert pm[-1] - pm[0] == pytest.approx(0.06 / 60 / 0.05, rel=1e-3)


def test_a_plant_of_two_units_leaves_out_the_load_at_its_bus(grid, tmp_path):
    trip = [{"t": 0.5, "type": "branch_trip", "target": "branch_8_9_1"}]
    whole = whole_run(grid, trip, ["bus_7.vm", "bus_7.va", "branch_6_7_1.p_to"])
    whole.to_pandas().to_csv(tmp_path / "whole.csv")
    table = {"file": tmp_path / "whole.csv", "bus": 7, "vm": "bus_7.vm", "va": "bus_7.va"}
    study = {"grid": grid, "solver": {"end": 3.0}, "interface": {"outputs": ["playback.p"]}}
    played = gridoxide.run(study | {"playback": table | {"plant": ["gen_1_1", "gen_2_*"]}})
    power = at_end_of_each_instant(whole, "branch_6_7_1.p_to", whole.t)
    assert at_end_of_each_instant(played, "playback.p", whole.t) == pytest.approx(-power, abs=0.2)
    assert not played.summary["warnings"]


@pytest.mark.parametrize(("fault", "is_in_step"), [(0.1, True), (0.8, False)])
def test_the_verdict_is_against_the_recorded_angle(grid, tmp_path, fault, is_in_step):
    times = np.arange(301) / 30
    vm = np.where((times > 1) & (times <= 1 + fault), 0.05, 1.0)
    columns = {"V": vm, "F": np.interp(times, [1, 3], [60, 59.8])}  # which loses over a turn
    result = gridoxide.run(recorded(tmp_path, grid, columns, times))
    assert result.stability["synchronous"] == is_in_step


def test_frames_filled_with_zeros_are_gaps(grid, tmp_path):
    is_sound = ~np.isin(np.arange(91), [40, 41])
    study = recorded(tmp_path, grid, {"V": 1.0 * is_sound, "F": 60.0 * is_sound})
    result = gridoxide.run(study)
    assert result["gen_1_1.omega"] == pytest.approx(1, abs=1e-9)
    assert "are taken as gaps (2 in all" in result.summary["warnings"][0]


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({}, {"bus": 55}, "has no bus 55"),
        ({}, {"bus": 7}, "reaches gen_2_1 without passing bus_7"),
        ({}, {"plant": ["gen_1_2"]}, "no running unit 'gen_1_2'. Did you mean 'gen_1_1'"),
        ({}, {"va": "F"}, "Keep va, or freq"),
        ({}, {"start": 9.0}, "runs from 0 to 3 s, but is read from 9 s"),
        ({"V": 230.0}, {}, "starts at 230 pu"),
        ({"F": 0.01}, {}, "not its deviation"),
        ({"P": 7e5}, {"p": "P"}, "no power flow gives the plant"),
    ],
)
def test_bad_input(grid, tmp_path, columns, keys, message):
    with pytest.raises(InputError, match=message):
        Simulation(recorded(tmp_path, grid, {"V": 1.0, "F": 60.0} | columns, **keys))


DIP = 1 - 0.05 * np.sin(np.maximum(np.arange(91) / 30 - 1, 0)) ** 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"t": np.arange(91) / 30 + 50700}, "start to 50700"),
        ({"V": np.r_[DIP[:-1], -9999]}, "at 3 s"),
    ],
)
def test_a_late_clock_and_a_historians_mark_are_refused(tmp_path, grid, change, words):
    with pytest.raises(InputError, match=words):
        Simulation(recorded(tmp_path, grid, {"V": DIP, "F": 60.0} | change))


def test_a_bad_frame_is_named_and_does_not_move_the_start(tmp_path, grid):
    power = np.r_[0.0, 650 + np.random.default_rng(0).normal(0, 0.1, 90)]
    simulation = Simulation(recorded(tmp_path, grid, {"V": DIP, "F": 60.0, "P": power}, p="P"))
    assert simulation.get("playback.p") == pytest.approx(650, abs=0.1)
    assert any(
        "'P': samples lie far from both neighbours, at 0 s" in w for w in simulation.warnings
    )


@pytest.mark.parametrize("hertz", [60.0, 60.02])
def test_a_dead_band_that_an_offset_moves_is_named(tmp_path, grid, hertz):
    study = recorded(tmp_path, grid, {"V": DIP, "F": hertz})
    fields = {"r": 0.05, "band": 0.0006, "t": 1.0}
    study["model"] = [{"unit": "gen_1_1", "name": "LaggedDroop", "fields": fields}]
    study["grid"] = grid | {
        "model_files": [grid["network"].parent / "../own_model/lagged_droop.py"]
    }
    said = any("too late: gen_1_1.laggeddroop" in each for each in Simulation(study).warnings)
    assert said == (hertz > 60)


def test_a_recording_that_starts_at_the_files_own_power(grid, tmp_path):
    names = ["bus_11.vm", "bus_11.va", "branch_3_11_1.p_to", "branch_3_11_1.q_to"]
    whole = whole_run(grid, FAULT, names).to_pandas()
    whole[names[2:]] *= -1
    whole[::20].to_csv(tmp_path / "own.csv")
    table = {"file": tmp_path / "own.csv", "bus": 11, "plant": ["gen_3_1"]}
    table |= dict(zip(("vm", "va", "p", "q"), names, strict=True))
    simulation = Simulation({"grid": grid, "playback": table})
    assert simulation.get("playback.q") == pytest.approx(whole[names[3]].iloc[0], abs=1e-6)


def test_the_noise_that_is_a_bolted_faults_angle_slips_no_pole(faulted, tmp_path):
    whole, study = faulted
    frame = whole.to_pandas("bus_5.*")
    is_shorted = frame["bus_5.vm"] < 0.01
    # A whole turn, which a random angle may well make.
    frame.loc[is_shorted, "bus_5.va"] += np.linspace(0, 2 * np.pi, is_shorted.sum())
    frame["bus_5.va"] = np.angle(np.exp(1j * frame["bus_5.va"]))
    frame.to_csv(file := tmp_path / "turning.csv")
    played = gridoxide.run(study | {"playback": study["playback"] | {"file": file}})
    assert played.stability["synchronous"]
    assert played["gen_1_1.omega"][-1] == pytest.approx(whole["gen_1_1.omega"][-1], abs=1e-6)
