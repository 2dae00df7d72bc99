"""Most solves pass over the buses that have no device. Kirchhoff's law must hold there even so."""

import numpy as np
import pytest

import gridoxide
from gridoxide.system import layout
from small_grids import event, fault, sampled

# A bolted fault, a line that opens, a bus that goes dead and returns, and a load step.
EVENTS = [
    *fault("bus_8", 0.1, 0.15),
    event(0.15, "branch_trip", "branch_7_8_1"),
    event(0.6, "bus_trip", "bus_8"),
    event(0.65, "bus_close", "bus_8"),
    event(1.0, "load_step", "bus_9", p=-80.0),
]
SIGNALS = "bus_*.vm", "bus_*.freq", "gen_*.omega", "branch_*.p_from"


def both_ways(monkeypatch, study, overrides):
    """The second solves every bus's equations at every iteration."""
    skipping = gridoxide.Simulation(study, overrides)
    monkeypatch.setattr(layout, "_MOST_DRIVING", 0.0)
    plain = gridoxide.Simulation(study, overrides)
    assert skipping._engine.options.skips_passive and not plain._engine.options.skips_passive
    return skipping, plain


@pytest.mark.parametrize("method", ["trapezoidal", "backward_euler"])
def test_the_answer_is_that_of_solving_every_bus(configs, monkeypatch, method):
    tables = {"event": EVENTS, "solver": {"method": method, "tolerance": 1e-9}}
    times = np.arange(1, 400) / 133
    found, expected = (
        sampled(each, SIGNALS, times)
        for each in both_ways(monkeypatch, configs / "kundur/fault.toml", tables)
    )
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_on_a_large_grid_it_costs_no_accuracy_and_no_iterations(reference, monkeypatch):
    study, times = reference / "grids/activsg2000/study.toml", np.arange(1, 60) / 20
    exact = sampled(
        gridoxide.Simulation(study, {"solver": {"tolerance": 1e-10}}), SIGNALS[:1], times
    )
    runs = both_ways(monkeypatch, study, {})
    for each in runs:
        assert sampled(each, SIGNALS[:1], times) == pytest.approx(exact, abs=1e-6)
    skipping, plain = (each.summary()["newton_iterations"] for each in runs)
    assert skipping < 1.05 * plain


def test_the_powers_at_a_bus_with_nothing_on_it_sum_to_zero_for_minutes(configs):
    """Round-off must not gather there, however the predictions magnify it."""
    simulation = gridoxide.Simulation(configs / "kundur/fault.toml", {"event": EVENTS})
    ends = [f"branch_7_8_*.{x}_to" for x in "pq"], [f"branch_8_9_*.{x}_from" for x in "pq"]
    readers = [simulation.reader(*names) for names in zip(*ends, strict=True)]
    led = 0
    for time in np.arange(1.5, 300, 0.775):
        simulation.advance_to(time)
        led += simulation._engine.equations.has_currents
        assert [read().sum() for read in readers] == pytest.approx([0, 0], abs=1e-8)
    assert led > 300


def test_factors_renewed_along_a_path_have_the_bits_of_whole_ones(reference):
    study = reference / "grids/activsg2000/study.toml"
    partly, wholly = (gridoxide.Simulation(study, {"event": []}) for _ in range(2))
    chance, outer = np.random.default_rng(1), partly._engine.factors.outer
    buses, branches = (
        [each.name.split(".")[0] for each in partly.reader(pattern).signals]
        for pattern in ("bus_*.vm", "branch_*.p_from")
    )
    for turn in range(1, 25):
        bus, branch = (str(chance.choice(names)) for names in (buses, branches))
        action = [
            {"type": "load_step", "target": bus, "p": 5.0},
            {"type": "branch_trip", "target": branch},
            {"type": "bus_trip", "target": bus},
        ][turn % 3]
        for simulation in (partly, wholly):
            simulation.act(action)
        for step in (2 * turn - 1, 2 * turn):
            wholly._engine.factors.outer.outdated[:] = -1
            for simulation in (partly, wholly):
                simulation.advance_to(step * 0.005)
        assert np.array_equal(partly.read_outputs(), wholly.read_outputs()), action
    assert np.mean(outer.outdated & 1) < 0.5
