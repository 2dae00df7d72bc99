"""The example federations, each with a real broker and its real partners."""

import json
import subprocess
import sys
import tomllib

import numpy as np
import opendssdirect
import pytest
import tomli_w

import gridoxide
from gridoxide.cli.demo import communication, distribution, estimator, market
from gridoxide.cli.demo.federation import federate


@pytest.mark.slow
def test_market_reaches_the_merit_order_and_agc_restores_frequency(configs, tmp_path):
    _, findings = market.run(configs / "market" / "study.toml", tmp_path)
    t, freq, export, *units = np.loadtxt(tmp_path / "grid.csv", delimiter=",", skiprows=1).T
    lines = (tmp_path / "dispatch.out").read_text().splitlines()
    cleared = [json.loads(line) for line in lines if line.startswith("{")]

    assert [each["t"] for each in cleared] == list(range(0, 3600, 300))
    # By hand: the cheap units run at 92% of their ratings and the tie is full, so each area's
    # dearest unit sets its price.
    for each, small_unit in ((cleared[5], 138), (cleared[-1], 0)):
        assert np.take(each["mw"], [0, 2, 3, 5]) == pytest.approx([828, small_unit, 828, 450])
        assert each["prices"] == pytest.approx([32, 45])
    at_target = [np.interp(1800, t, each) for each in (*units, export)]
    assert at_target == pytest.approx(cleared[5]["mw"], abs=15)

    # After the trip and before the next dispatch, only AGC can bring these back.
    assert freq[(t > 1930) & (t < 1950)].min() < 59.8
    assert np.interp(2095, t, freq) == pytest.approx(60, abs=0.005)
    assert np.interp(2095, t, export) == pytest.approx(450, abs=3)
    assert findings[0] == "The dispatch cleared 12 times."


def test_frames_behind_the_delay_filter_give_the_loop_closed_by_hand(configs, tmp_path):
    study = configs / "communication" / "study.toml"
    grid, _, printed = federate(study, {"controller": ["controller.py", "0.15", "0"]}, tmp_path)
    frames = printed["controller"]
    assert [frame["number"] for frame in frames] == list(range(237))
    assert [frame["t"] - frame["sent"] for frame in frames] == pytest.approx([0.15] * 237, abs=1e-8)

    simulation, slips = gridoxide.Simulation(study), [0.0] * 3
    for now in 0.05 * np.arange(241):
        simulation.advance_to(now)
        slips.append(simulation.get("bus_1.freq") - simulation.get("bus_3.freq"))
        transfer = 400 * slips.pop(0)
        simulation.ramp("bus_7.dp", transfer, now + 0.05)
        simulation.ramp("bus_9.dp", -transfer, now + 0.05)
    export = grid["area_1.interchange"][-1]
    assert export == pytest.approx(simulation.get("area_1.interchange"), abs=1e-4)
    assert abs(export - gridoxide.run(study)["area_1.interchange"][-1]) > 0.05


@pytest.mark.slow
def test_latency_turns_damping_into_instability(configs, tmp_path, monkeypatch):
    monkeypatch.setattr(communication, "LATENCIES", (0.02, 0.6))
    _, (_, quick, slow, _) = communication.run(configs / "communication" / "study.toml", tmp_path)
    assert float(quick.split()[-1].rstrip("%")) > 12
    assert slow.endswith("unstable")
    # About 23 of 468. The filter takes no seed, but 0 or 70 is a chance of under 1e-10.
    assert 0 < int(quick.split()[2]) + int(slow.split()[2]) < 70


@pytest.mark.parametrize("ratio", [0.17, 0.05, -0.02])
def test_the_fit_finds_a_known_damping_ratio(ratio):
    t = np.arange(0, 12, 0.005)
    swing = np.exp(-ratio * 3.6 * t) * np.sin(3.6 * np.sqrt(1 - ratio**2) * t + 1)
    swing += 0.3 * np.exp(-0.55 * t) * np.cos(7 * t) + 0.2 * np.exp(-0.35 * t) * np.sin(0.6 * t)
    assert communication.damping_ratio(t, swing) == pytest.approx(ratio, abs=1e-5)


def test_the_distribution_demo_from_the_command_line(tmp_path):
    command = [sys.executable, "-m", "gridoxide", "demo", "distribution"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=170)
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    west, east, north, *_ = done.stdout.splitlines()
    assert "solar trips at 0.56 s" in west
    assert "rides through" in east and "rides through" in north
    assert [path.name for path in tmp_path.iterdir()] == ["gridoxide-distribution.png"]


def test_the_distribution_demo_says_how_to_get_opendss(configs, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opendssdirect", None)
    with pytest.raises(gridoxide.InputError, match="pip install opendssdirect"):
        distribution.run(configs / "distribution" / "study.toml", tmp_path)


def with_feeders(configs, folder, case, buses, faulted):
    """The distribution example on another grid, with a port at each bus, for 0.8 s."""
    study = tomllib.loads((configs / "distribution" / "study.toml").read_text())
    study["grid"] = {"network": str(case / "case.raw"), "dynamics": str(case / "case.dyr")}
    study["solver"]["end"] = 0.8
    for event in study["event"]:
        event |= {"target": f"bus_{faulted}", "x": 0.002}
    study["port"] = [{"name": f"f{bus}", "bus": bus, "scale": 10.0} for bus in buses]
    study["helics"]["port"] = [
        {"name": f"f{bus}", "load": f"f{bus}/load", "base_kv": 115.0} for bus in buses
    ]
    (folder / "study.toml").write_text(tomli_w.dumps(study))
    return folder / "study.toml"


def drawn(grid, bus):
    """A port's voltage and one feeder's MVA: at the start, late in the fault, and at the end."""
    rows = [0, np.searchsorted(grid["t"], 0.579), -1]
    vm, p, q = (grid[f"port_f{bus}.{each}"] for each in ("vm", "p_drawn", "q_drawn"))
    assert np.ptp(vm[grid["t"] < 0.5]) < 1e-6, "the start is flat"
    return vm[rows], (p + 1j * q)[rows] / 10


@pytest.mark.slow
def test_twenty_opendss_feeders_on_wecc240(configs, reference, tmp_path):
    case = reference / "grids" / "wecc240"
    loads = gridoxide.Simulation(case / "study.toml").reader("load_*.p")
    large = [each.name for each, p in zip(loads.signals, loads(), strict=True) if p > 100]
    buses = sorted({int(name.split("_")[1]) for name in large}, key=lambda bus: abs(bus - 4203))[
        :20
    ]
    study = with_feeders(configs, tmp_path, case, buses, faulted=4203)
    script, ports = configs / "distribution" / "feeder.py", [f"f{bus}" for bus in buses]
    partners = {f"feeders{first}": [script, *ports[first::2]] for first in range(2)}
    grid, summary, printed = federate(study, partners, tmp_path)

    assert (summary["status"], summary["iteration"]["unconverged"]) == ("completed", 0)
    tripped = {trip["port"] for trips in printed.values() for trip in trips}
    assert len(ports) == 20 and 0 < len(tripped) < 20
    # Each port draws what OpenDSS, on its own, finds at the voltage that the grid recorded.
    dss = opendssdirect.NewContext()
    for bus in buses:
        dss.Commands("Clear\n" + script.with_suffix(".dss").read_text())
        for vm, power in zip(*drawn(grid, bus), strict=True):
            dss.Vsources.PU(vm)
            dss.Solution.Solve()
            assert power == pytest.approx(-complex(*dss.Circuit.TotalPower()) / 1000, abs=2e-4)
            if f"f{bus}" in tripped:
                dss.Command("Disable Generator.solar")


def test_a_gridlabd_feeder(configs, tmp_path):
    gridlabd = pytest.importorskip("gridlabd")
    study = with_feeders(configs, tmp_path, configs / "wscc9", [6], faulted=5)
    script = configs / "distribution" / "gridlabd_feeder.py"
    grid, summary, _ = federate(study, {"feeder": [script, "f6"]}, tmp_path)

    assert summary["warnings"] == []
    voltages, powers = drawn(grid, 6)
    assert voltages[1] < 0.7 and abs(powers[1]) < 0.8 * abs(powers[0])
    feeder = gridlabd.GridLabD()
    feeder.load(str(script.with_name("feeder.glm")))
    feeder.set_time_step(1)
    for vm, power in zip(voltages, powers, strict=True):
        feeder.set_property("grid", "positive_sequence_voltage", complex(vm * 115e3 / 3**0.5))
        feeder.step()
        alone = feeder.get_property("grid", "distribution_load")[1]
        assert power == pytest.approx(alone / 1e6, abs=2e-4)


@pytest.mark.slow
def test_the_estimator_follows_the_grid_behind_a_poor_network(configs, tmp_path):
    _, lines = estimator.run(configs / "estimator" / "study.toml", tmp_path)
    assert any("branch_trip, branch_8_9_1" in line for line in lines)
    grid, states = (gridoxide.read_result(tmp_path / f"{n}.csv") for n in ("grid", "estimator"))
    late = states.t > 2
    for name in grid.matching("gen_*.delta"):
        errors = states[name][late] - np.interp(states.t[late], grid.t, grid[name])
        assert np.degrees(np.sqrt(np.mean(errors**2))) < 0.5
