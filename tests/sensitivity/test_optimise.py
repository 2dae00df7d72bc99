"""Optima against closed forms, and the two examples against fresh runs."""

import runpy

import numpy as np
import pytest

import gridoxide
from gridoxide.analysis.optimal import search
from gridoxide.study import load_study
from small_grids import event

GOVERNORS = {"gen_*.tgov1.r": (0.02, 0.2)}


@pytest.fixture
def study(configs):
    solver = {"end": 40.0, "step": 0.1}
    tables = {"solver": solver, "event": [event(1.0, "load_step", "bus_5", p=30.0)]}
    return load_study(configs / "wscc9/load_step.toml", tables)


def frequency_error(y):
    return (y["system.freq"] - 59.7) ** 2


def test_a_profile_that_can_follow_its_target_does_so_until_a_limit_stops_it(study, tmp_path):
    """With no lag between them, a load's connected share is its size."""
    times = np.array([10.0, 20.0, 30.0, 40.0])
    arguments = {"profiles": {"load_6_1.size": (0.5, 2.0)}, "times": times}

    def cost(y):
        return (y["load_6_1.connected"] - 1 - 0.01 * y["t"]) ** 2

    free = gridoxide.optimise(study, cost, **arguments)
    assert free.status == "converged" and free.cost < 1e-5 * free.first_cost
    assert free.profiles["load_6_1.size"] == pytest.approx(1 + 0.01 * free.times, abs=1e-3)

    held = gridoxide.optimise(study, cost, limits={"load_6_1.connected": (None, 1.2)}, **arguments)
    assert held.profiles["load_6_1.size"] == pytest.approx([1, 1.1, 1.2, 1.2, 1.2], abs=1e-3)
    held.write_profiles(tmp_path / "best.csv")
    tables = {
        "profile": [{"file": tmp_path / "best.csv"}],
        "interface": {"outputs": ["load_6_1.c*"]},
    }
    again = gridoxide.run(gridoxide.Simulation(study).study | tables)
    assert 1.199 < again["load_6_1.connected"].max() <= 1.2


def test_the_gradient_of_a_cost_that_jumps_when_a_relay_acts(configs):
    """The cost is the time until the relay acts."""
    relay, name = configs / "kundur/relay.toml", "gen_3_1.genrou.h"
    signals = gridoxide.Simulation(relay)._system.signals
    cost = search.Cost(lambda y: 1 - y["relay_shed.tripped"], signals)
    value, gradient = cost.of(gridoxide.sensitivities(relay, name, cost.outputs), {})

    def fired(h):
        simulation = gridoxide.Simulation(relay, {"parameters": {name: h}})
        simulation.advance_to(5.0)
        return simulation.relay_actions[0]["fired_at"]

    assert value == pytest.approx(fired(6.175), abs=1e-5)
    assert gradient[0] == pytest.approx((fired(6.2) - fired(6.15)) / 0.05, rel=1e-3)


def test_limits_that_cannot_be_kept_are_named(study, caplog):
    limits = {"system.freq": (59.99, None)}
    best = gridoxide.optimise(
        study, frequency_error, parameters=GOVERNORS, limits=limits, most_runs=8
    )
    assert best.status == "infeasible" and best.message in caplog.messages
    assert f"system.freq reaches {best.result['system.freq'].min():.6g}" in best.message


def test_a_limit_out_of_reach_gives_the_nearest_point(configs):
    study = load_study(configs / "kundur/fault.toml", {"solver": {"end": 3.0, "step": 0.02}})
    limits, bounds = {"gen_1_1.efd": (None, 1.0, 1.0)}, {"gen_1_1.sexs.k": (10, 400)}
    best = gridoxide.optimise(study, frequency_error, parameters=bounds, limits=limits)
    assert best.status == "infeasible" and best.parameters["gen_1_1.sexs.k"] == pytest.approx(10)


def test_a_name_wins_over_a_pattern_and_limits_hold_between_the_studys_rows(study):
    sparse = study.model_copy(
        update={"solver": study.solver.model_copy(update={"output_interval": 5})}
    )
    bounds, limits = {"gen_3_1.tgov1.r": (0.03, 0.05)} | GOVERNORS, {"system.freq": (59.6, None)}
    best = gridoxide.optimise(sparse, frequency_error, parameters=bounds, limits=limits)
    again = gridoxide.run(study.model_copy(update={"parameters": best.parameters}))
    assert (
        best.parameters["gen_3_1.tgov1.r"] <= 0.05 and 59.6 <= again["system.freq"].min() < 59.601
    )


def test_a_cost_may_read_a_planned_input(study):
    def cost(y):
        return (y["bus_6.dp"] - y["t"]) ** 2

    best = gridoxide.optimise(study, cost, profiles={"bus_6.dp": (0, 50)}, times=[15, 40])
    assert best.profiles["bus_6.dp"] == pytest.approx([0, 15, 40], abs=0.05)


def test_a_search_that_is_cut_short_keeps_its_best_point(study, monkeypatch):
    short = gridoxide.optimise(study, frequency_error, parameters=GOVERNORS, most_runs=5)
    assert short.status == "not_converged" and short.cost < short.first_cost
    run = search._Search._run

    def interrupted(self, values):
        if self.runs == 5:
            raise KeyboardInterrupt
        return run(self, values)

    monkeypatch.setattr(search._Search, "_run", interrupted)
    best = gridoxide.optimise(study, frequency_error, parameters=GOVERNORS)
    assert (best.status, best.parameters) == ("interrupted", short.parameters)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "nothing to choose"),
        ({"parameters": {"gen_1_1.tgov1.r": (0.2, 0.02)}}, "two rising numbers"),
        ({"parameters": {"gen_1_1.tgov1.r": (-1, 1)}}, "bound of -1"),
        ({"parameters": {"gen_1_1.dpref": (0, 1)}}, "inputs as profiles"),
        ({"profiles": {"gen_1_1.dpref": (0, 1)}, "times": [10, 50]}, "at most the study's end"),
        ({"profiles": {"gen_1_1.online": (0, 1)}, "times": [10]}, "moves in steps"),
        ({"parameters": GOVERNORS, "limits": {"system.freq": 59}}, "Write .low, high."),
        (
            {"parameters": GOVERNORS, "cost": lambda y: max(y["system.freq"], 60)},
            "cannot be traced",
        ),
        ({"parameters": GOVERNORS, "cost": lambda y: y["t"]}, "made of signals"),
        ({"parameters": GOVERNORS, "cost": lambda y: y["system.frq"]}, "Did you mean 'freq'"),
    ],
)
def test_bad_input_is_named(study, arguments, words):
    with pytest.raises(gridoxide.InputError, match=words):
        gridoxide.optimise(study, **{"cost": frequency_error} | arguments)


@pytest.mark.slow
def test_tuned_stabilisers_damp_every_swing_within_the_voltage_limit(configs):
    example = runpy.run_path(str(configs / "optimal/stabilisers.py"))
    best, before = example["tune"](), gridoxide.Simulation(example["STUDY"]).study
    after = before | {"parameters": best.parameters}
    assert best.status == "converged"
    assert 0.999 < gridoxide.run(after)["bus_7.vm"].max() <= 1.0
    least = [gridoxide.modes(each, band=(0.3, 2.0)).modes[0] for each in (before, after)]
    assert least[0].damping_ratio < 0.06 and least[1].damping_ratio > 0.2


@pytest.mark.slow
def test_the_plants_schedule_holds_its_limits_where_the_steady_one_does_not(configs):
    example = runpy.run_path(str(configs / "optimal/chp.py"))
    best = example["schedule"]()
    assert best.status == "converged"
    optimal, steady = map(example["simulated"], (best.profiles, example["steady_schedule"]()))
    for name, limits in (
        ("system.freq", "FREQUENCY"),
        ("*.*.store", "STORE"),
        ("*.*.pres*", "PRESSURE"),
    ):
        assert example[limits][0] <= optimal[name].min() < optimal[name].max() <= example[limits][1]
    assert optimal["gen_3_1.chp.store"][-1] >= 0.5
    assert steady["system.freq"].min() < example["FREQUENCY"][0] - 0.05
