"""The verdict of a plain run, against closed forms and against the run's own rows."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

import gridoxide
import one_machine as classical
from gridoxide.simulation.verdict import describe
from small_grids import event, fault, one_machine, radial

METHODS = pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])


def stability(study, **overrides):
    simulation = gridoxide.Simulation(study, overrides)
    simulation.advance_to(simulation.end)
    return simulation.summary()["stability"]


@METHODS
def test_a_machine_under_a_lasting_fault_slips_when_its_parabola_says(tmp_path, method):
    study = one_machine(
        tmp_path,
        classical.DYR,
        event=[event(0.5, "bus_fault", "bus_2")],
        solver={"end": 2.0, "step": 0.001, "method": method},
        interface={"outputs": ["bus_3.vm"]},
    )
    found = stability(study)
    expected = 0.5 + math.sqrt(4 * classical.H * math.pi / classical.BASE_SPEED / classical.POWER)
    assert (found["synchronous"], found["ahead"], found["behind"]) == (False, "gen_1_1", "gen_3_1")
    assert 0 <= found["lost_at"] - expected <= 0.001
    assert describe(found)[0].startswith("UNSTABLE: synchronism is lost at t = 0.909 s, as")


@METHODS
def test_the_figures_are_those_of_the_rows_at_every_step(configs, method):
    outputs = {"outputs": ["bus_*.vm", "gen_*.delta", "system.freq"]}
    solver = {"method": method, "end": 4.0}
    found = stability(configs / "wscc9/fault.toml", solver=solver)
    dense = {"solver": solver | {"output_interval": 0.005}, "interface": outputs}
    simulation, parts = gridoxide.Simulation(configs / "wscc9/fault.toml", dense), []
    with simulation.record(lambda rows: parts.append(rows.copy())):
        simulation.advance_to(4.0)
    t, vm, delta, hertz = np.split(np.concatenate(parts), [1, 10, 13], axis=1)
    cleared = max(each["t"] for each in simulation.study["event"])
    after = np.flatnonzero(t == cleared)[-1]
    share, t = (vm / vm[0]).min(axis=1)[after:], t[after:, 0]
    assert found["angle_separation"] == pytest.approx(np.ptp(delta, axis=1).max(), abs=1e-4)
    assert found["frequency_nadir"] == pytest.approx(hertz.min(), abs=1e-5)
    assert found["voltage_dip"] == pytest.approx(1 - share.min(), abs=1e-4)
    assert found["voltage_recovery"] == pytest.approx(t[share < 0.9].max() + 0.005 - cleared)


@METHODS
def test_a_rollback_takes_back_a_loss_of_synchronism(configs, method):
    study, overrides = configs / "wscc9/fault.toml", {"solver": {"method": method, "end": 6.0}}
    straight, retried = (gridoxide.Simulation(study, overrides) for _ in range(2))
    for simulation in straight, retried:
        simulation.advance_to(1.5)
    retried.checkpoint()
    retried.set("bus_7.faulted", True)
    retried.advance_to(3.0)
    assert not retried.summary()["stability"]["synchronous"]
    retried.rollback()
    for simulation in straight, retried:
        simulation.advance_to(6.0)
    assert retried.summary()["stability"] == straight.summary()["stability"]
    retried.initialise()
    assert retried.summary()["stability"]["angle_swing"] == 0


def test_a_hosts_fault_is_judged_as_a_scheduled_one(configs):
    study = configs / "wscc9/fault.toml"
    scheduled = stability(study, event=fault("bus_7", 1.0, 1.15), solver={"end": 3.0})
    hosted = gridoxide.Simulation(study, {"event": []})
    for time, value in (1.0, True), (1.15, False):
        hosted.advance_to(time)
        hosted.set("bus_7.faulted", value)
    hosted.advance_to(3.0)
    assert scheduled["voltage_recovery"] > 0
    assert hosted.summary()["stability"] == scheduled


SHED_BY_RELAY = {"name": "r", "watch": "bus_3.vm", "below": 2.0, "delay": 0.2}


@pytest.mark.parametrize(
    ("tables", "share", "dead"),
    [
        ({"event": [event(0.1, "shed", "bus_3", share=0.3)]}, 0.3, 0),
        ({"event": [event(0.1, "branch_trip", "branch_1_2_1")]}, 1.0, 2),
        ({"event": [event(0.1, "load_step", "bus_3", p=-10.0)]}, 0.0, 0),
        (
            {
                "relay": [
                    SHED_BY_RELAY | {"action": {"type": "load_step", "target": "bus_3", "p": -10.0}}
                ]
            },
            0.2,
            0,
        ),
    ],
    ids=["shed", "cut_off", "scheduled_step", "relays_step"],
)
def test_load_shed_is_the_starting_demand_that_is_gone(tmp_path, tables, share, dead):
    found = stability(radial(tmp_path, solver={"end": 0.5}, **tables))
    assert (found["load_shed"], found["dead_buses"]) == (pytest.approx(50 * share), dead)


@METHODS
@pytest.mark.parametrize("damping", [-2.0, 0.0, 10.0])
def test_the_swing_of_one_machine_has_its_closed_form(tmp_path, method, damping):
    dyr, solver = f"1 'GENCLS' 1 {classical.H} {damping} /", {"end": 8.0, "method": method}
    found = stability(one_machine(tmp_path, dyr, event=fault("bus_2", 0.1, 0.11), solver=solver))
    angle = classical.START_ANGLE - classical.GRID_ANGLE
    stiffness = classical.peak_power(classical.BOTH_LINES) * math.cos(angle)
    natural = math.sqrt(classical.BASE_SPEED * stiffness / (2 * classical.H))
    ratio = damping / (4 * classical.H * natural)
    assert found["swing_damping"] == pytest.approx(ratio, abs=3e-4)
    assert found["swing_frequency"] == pytest.approx(natural / math.tau, rel=0.01)
    assert ("a swing is growing" in describe(found)[0]) == (damping < 0)


@pytest.mark.parametrize("system", ["nets_nyps68", "sd133_hvdc"])
def test_the_swing_of_many_machines_is_one_of_their_least_damped_modes(reference, system):
    study = reference / "systems" / system / "study.toml"
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(15.0)
    found = simulation.summary()["stability"]
    modes = gridoxide.modes(simulation, band=(0.1, 3)).modes[:2]
    swing = found["swing_frequency"], found["swing_damping"]
    assert any(swing == pytest.approx((m.frequency_hz, m.damping_ratio), abs=5e-3) for m in modes)


def test_no_swing_is_claimed_of_a_still_a_brief_or_a_shaken_grid(configs):
    study = configs / "kundur/fault.toml"
    assert stability(study, event=[])["swing_damping"] is None
    assert stability(study, solver={"end": 3.0})["swing_damping"] is None
    shaken, noise = gridoxide.Simulation(study, {"event": []}), np.random.default_rng(0)
    for time in np.arange(0.1, 15, 0.1):
        shaken.ramp("bus_7.dp", noise.normal(0, 5), time)
        shaken.advance_to(time)
    assert shaken.summary()["stability"]["swing_damping"] is None


def test_a_swing_that_slips_after_clearing_is_timed_as_scipy_says(tmp_path):
    events = [event(0.0, "branch_trip", "branch_2_3_2")]
    solver, screen = {"end": 2.0, "step": 0.001}, {"swing_limit": 0.2}
    found = stability(
        one_machine(tmp_path, classical.DYR, event=events, solver=solver, screen=screen)
    )

    def excess(time):
        return classical.swing(classical.ONE_LINE, [time])[0] - classical.START_ANGLE - 0.2

    assert 0 <= found["lost_at"] - brentq(excess, 0.01, 0.35) <= 0.001


@METHODS
@pytest.mark.parametrize("end", [16.0, 17.0, 18.0])
def test_a_swing_too_large_to_fit_is_still_seen_to_grow(tmp_path, method, end):
    dyr, solver = f"1 'GENCLS' 1 {classical.H} -2.0 /", {"end": end, "method": method}
    found = stability(one_machine(tmp_path, dyr, event=fault("bus_2", 0.1, 0.125), solver=solver))
    assert found["angle_swing"] > 0.8
    assert "a swing is growing" in describe(found)[0]


def test_the_swing_that_counts_is_the_one_that_the_run_ends_with(tmp_path):
    def damping(first, *events):
        dyr, kick = f"1 'GENCLS' 1 {classical.H} {first} /", fault("bus_2", 0.1, 0.11)
        study = one_machine(tmp_path, dyr, event=[*kick, *events], solver={"end": 30.0})
        return stability(study)["swing_damping"]

    assert damping(-0.5, event(28.5, "load_step", "bus_2", p=1.0)) < -0.002
    assert damping(-0.5, event(20.0, "set", "gen_1_1.gencls.d", value=5.0)) > 0.02
    # Long after it has died away, it is the first swing that is given.
    assert damping(20.0) > 0.1


@METHODS
def test_a_governor_that_swings_all_machines_together_is_seen(tmp_path, method):
    """Three lags in a loop: the swing equation, and the governor's valve and turbine."""
    governor = "1 'TGOV1' 1 0.02 2.0 9 -9 0 2.0 0 /"
    step, solver = [event(0.1, "load_step", "bus_3", p=0.1)], {"end": 16.0, "method": method}
    study = radial(tmp_path, governor, source="5.0 0", event=step, solver=solver)
    (pole,) = [root for root in np.roots([10 * 4, 10 * 4, 10, 50]) if root.imag > 0]
    found = stability(study)
    assert found["swing_frequency"] == pytest.approx(pole.imag / math.tau, rel=0.02)
    assert found["swing_damping"] == pytest.approx(-pole.real / abs(pole), abs=0.01)


def test_load_that_a_relay_shed_before_its_bus_died_counts_once(tmp_path):
    relay = SHED_BY_RELAY | {"action": {"type": "load_step", "target": "bus_3", "p": -10.0}}
    events = [event(0.4, "branch_trip", "branch_1_2_1")]
    found = stability(radial(tmp_path, solver={"end": 0.5}, relay=[relay], event=events))
    assert found["load_shed"] == pytest.approx(50)


def test_a_voltage_that_ends_high_is_in_the_headline(tmp_path):
    result = gridoxide.run(radial(tmp_path, event=[event(0.1, "load_step", "bus_3", q=-70.0)]))
    rise = result["bus_3.vm"][-1] / result["bus_3.vm"][0] - 1
    assert result.stability["voltage_rise"] == pytest.approx(rise)
    assert describe(result.stability)[0].endswith(f"but a voltage ends {rise:.0%} above its start.")


def test_a_swing_that_comes_back_is_told_from_a_slip(reference):
    study = reference / "systems/hawaii40/study.toml"
    for cleared, slips in (1.42, False), (1.5, True):
        overrides = {"event": fault("bus_35", 1.0, cleared), "solver": {"end": 8.0}}
        simulation = gridoxide.Simulation(study, overrides)
        read = simulation.reader("gen_*.delta")
        start = read()
        simulation.advance_to(8.0)
        travel, found = read() - start, simulation.summary()["stability"]
        turns = np.round((travel - np.median(travel)) / math.tau)
        names = {
            each.name.partition(".")[0] for each, n in zip(read.signals, turns, strict=True) if n
        }
        assert not found["synchronous"] and bool(names) == slips
        assert set(found["slipped"]) == names
        assert ("came back" in describe(found)[1]) != slips


@METHODS
@pytest.mark.parametrize(
    ("kind", "targets"),
    [("unit_trip", ["gen_3_1"]), ("branch_trip", ["branch_7_8_1", "branch_7_8_2"])],
)
def test_a_machine_that_slips_is_named_though_it_is_then_cut_off(configs, method, kind, targets):
    events = [*fault("bus_11", 1.0, 1.6), *(event(2.6, kind, target) for target in targets)]
    overrides = {"event": events, "solver": {"end": 3.0, "method": method}}
    simulation = gridoxide.Simulation(configs / "kundur/fault.toml", overrides)
    read = simulation.reader("gen_3_1.delta", "gen_1_1.delta")
    simulation.advance_to(2.5)
    assert np.ptp(read()) > math.tau
    simulation.advance_to(3.0)
    slipped = simulation.summary()["stability"]["slipped"]
    assert "gen_3_1" in slipped and "gen_1_1" not in slipped
