import math

import numpy as np
import pytest

import gridoxide
from small_grids import event, raw_text, write_study

UNITS = [f"gen_{bus}_1" for bus in (1, 2, 3)]


def test_wscc_starts_at_its_published_angles_and_field_voltages(configs):
    classical = gridoxide.Simulation(configs / "wscc9" / "classical_fault.toml")
    angles = [math.degrees(classical.get(f"{unit}.delta")) for unit in UNITS]
    assert angles == pytest.approx([2.2717, 19.7315, 13.1752], abs=0.01)
    detailed = gridoxide.Simulation(configs / "wscc9" / "fault.toml")
    angles = [math.degrees(detailed.get(f"{unit}.delta")) for unit in UNITS]
    # The book starts from a power flow rounded to 0.1°, as its angles are.
    assert angles == pytest.approx([3.58, 61.1, 54.2], abs=0.1)
    field = [detailed.get(f"{unit}.efd") for unit in UNITS]
    assert field == pytest.approx([1.082, 1.789, 1.403], abs=5e-4)


def test_every_example_runs_and_stays_in_step(configs):
    studies = sorted([*configs.glob("wscc9/*.toml"), *configs.glob("kundur/*.toml")])
    assert len(studies) >= 8
    for study in studies:
        simulation = gridoxide.Simulation(study)
        simulation.advance_to(simulation.end)
        assert simulation.warnings == [], study
        assert abs(simulation.get("bus_1.va") - simulation.get("bus_9.va")) < 2, study
        assert bool(simulation.summary()["relay_actions"]) == (study.stem in ("relay", "fmi3")), (
            study
        )


@pytest.mark.parametrize("load_model", ["constant_impedance", "constant_current", "constant_power"])
def test_npcc_holds_still(tmp_path, reference, load_model):
    folder = reference / "grids" / "npcc140"
    grid = {"network": str(folder / "case.raw"), "dynamics": str(folder / "case.dyr")}
    result = gridoxide.run(write_study(tmp_path, "", "", grid | {"load_model": load_model}))
    assert result.t[-1] == 10
    assert len(result.names) == 2 * 140 + 2 * 48
    assert max(np.ptp(result[name]) for name in result.names) < 1e-8


def stiff_load(folder, load_model, events, **grid):
    """A 100 MW, 50 Mvar load behind a reactance, from an infinite bus."""
    raw = raw_text(
        [(1, 3), (2, 1)], [(1, 2, "1", 0, 0.02)], [(1, "1", 0, 1, 100, 1e-5)], [(2, 100, 50)]
    )
    tables = {"solver": {"end": 1.0, "tolerance": 1e-10}, "event": events}
    outputs = {"outputs": ["bus_2.vm", "load_2_1.*", "branch_2_1_1.p_from", "branch_2_1_1.q_from"]}
    grid["load_model"] = load_model
    study = write_study(folder, raw, "1 'GENCLS' 1 0 0 /", grid, interface=outputs, **tables)
    return gridoxide.run(study)


def test_loads_follow_their_shares_and_fade_by_the_published_curves(tmp_path):
    reactances = np.geomspace(1e-4, 1, 30).tolist()
    events = [event(0.01 * k, "bus_fault", "bus_2", x=x) for k, x in enumerate(reactances, 1)]
    shares = {"p": [0.2, 0.3, 0.5], "q": [0.6, 0.0, 0.4]}
    result = stiff_load(tmp_path, shares, events, pqbrak=0.8)
    v, start = result["bus_2.vm"], result["bus_2.vm"][0]
    current = np.minimum(1, 1.502 * 1.769 * v**0.769 * np.exp(-1.502 * v**1.769))
    current = np.where(v < 0.5, current, 1) * v / start
    power = np.select([v < 0.4, v < 0.8], [2 * (v / 0.8) ** 2, 1 - 2 * (v / 0.8 - 1) ** 2], 1)
    impedance = (v / start) ** 2
    assert result["load_2_1.p"] == pytest.approx(20 * impedance + 30 * current + 50 * power, 1e-9)
    assert result["load_2_1.q"] == pytest.approx(30 * impedance + 20 * power, 1e-9)
    assert result["branch_2_1_1.p_from"] == pytest.approx(-result["load_2_1.p"], abs=1e-7)


def test_load_steps_are_admittances_at_the_starting_voltage(tmp_path):
    events = [
        event(0.1, "load_step", "bus_2", p=30.0, q=-10.0),
        event(0.2, "load_step", "bus_2", share=-0.1),
        event(0.3, "set", "bus_2.dp", value=7.0),
        event(0.4, "set", "bus_2.dp", value=5.0),
    ]
    result = stiff_load(tmp_path, "constant_power", events)
    scale = (result["bus_2.vm"][-1] / result["bus_2.vm"][0]) ** 2
    assert -result["branch_2_1_1.p_from"][-1] == pytest.approx(100 + (30 - 10 + 5) * scale)
    assert -result["branch_2_1_1.q_from"][-1] == pytest.approx(50 + (-10 - 5) * scale)
