"""Derivatives against central differences of whole runs, and against a closed form."""

import math

import numpy as np
import pytest

import gridoxide
from differences import assert_agree
from small_grids import GENROU, event, fault, one_machine, raw_text, write_study

OUTPUTS = ["bus_7.vm", "bus_9.va", "bus_7.freq", "gen_1_1.delta", "gen_3_1.omega", "gen_1_1.efd"]
FORMULAS = ["branch_7_8_1.p_from", "branch_7_8_1.i_to", "load_9_1.q", "system.freq", "bus_9.rocof"]
FORMULAS += ["system.rocof", "area_1.ace"]
SHORT = {"end": 3.0}


@pytest.mark.parametrize(
    "solver", [{}, {"method": "backward_euler"}, {"damping": "backward_euler", "step": 0.02}]
)
def test_through_a_bolted_fault_and_a_limit(configs, solver):
    tables = {"solver": SHORT | solver, "parameters": {"gen_1_1.sexs.emax": 2.1}}
    fields = ["sexs.k", "sexs.te", "sexs.emax", "genrou.h", "genrou.xd", "genrou.d", "tgov1.r"]
    parameters = [f"gen_1_1.{each}" for each in fields] + ["event_1.t", "event_2.t"]
    found = assert_agree(configs / "kundur/fault.toml", parameters, OUTPUTS + FORMULAS, tables)
    assert np.sum(found.result["gen_1_1.efd"] == 2.1) > 3


def test_stiff_states_whose_rates_are_filtered_and_events_between_steps(configs):
    tables = {"solver": SHORT, "parameters": {"gen_*.sexs.te": 0.001, "gen_*.sexs.emax": 50.0}}
    tables["event"] = [*fault("bus_8", 0.1013, 0.1827, x=0.02)]
    parameters = ["gen_1_1.sexs.te", "gen_1_1.sexs.k", "gen_2_1.genrou.xd", "event_*.t"]
    assert_agree(configs / "kundur/fault.toml", parameters, OUTPUTS, tables, 1e-4)


def test_inputs_of_every_kind(configs):
    tables = {"solver": SHORT, "port": [{"name": "a", "bus": 9, "p": 50.0, "q": 10.0}]}
    tables["event"] = [*fault("bus_8", 1.0, 1.1), event(2.0, "set", "port_a.q", value=40.0)]
    inputs = ["bus_7.dp", "bus_9.dq", "gen_1_1.vref", "gen_2_1.dpref", "load_7_1.size", "port_a.p"]
    outputs = [*OUTPUTS, "port_a.q_drawn", "load_7_1.p", "system.p_load"]
    assert_agree(configs / "kundur/fault.toml", [*inputs, "event_3.t"], outputs, tables)


@pytest.mark.parametrize("watch", [("bus_8.vm", 0.9), ("system.freq", -0.001)])
def test_through_a_relays_crossing_its_delay_and_its_breaker(configs, watch):
    relay = {"name": "shed", "watch": watch[0], "below": watch[1], "delay": 0.3, "breaker": 0.052}
    relay |= {"relative": watch[1] < 0}
    relay["action"] = {"type": "load_step", "target": "bus_9", "p": -150.0}
    tables = {"solver": {"end": 4.0}, "relay": [relay]}
    tables["event"] = [event(1.0, "branch_trip", "branch_8_9_1")]
    if watch[1] < 0:
        tables["event"] = [event(1.0, "load_step", "bus_9", p=5.0)]
    parameters = ["gen_1_1.genrou.h", "gen_3_1.sexs.k", "event_1.t"]
    found = assert_agree(configs / "kundur/relay.toml", parameters, OUTPUTS, tables, 1e-3)
    (action,) = found.result.summary["relay_actions"]
    assert action["crossed_at"] > 1.001


def test_a_unit_trips_by_its_own_relay_whose_threshold_and_times_are_parameters(configs, tmp_path):
    dyr = (configs / "kundur/case.dyr").read_text()
    (tmp_path / "case.dyr").write_text(dyr + "1 'FRQTPAT' 1 1 '1' 59.0 60.1 0.2013 0.0835 /\n")
    tables = {"grid": {"dynamics": tmp_path / "case.dyr"}, "solver": SHORT}
    tables["event"] = [event(0.5, "load_step", "bus_7", p=-400.0)]
    parameters = [f"gen_1_1.frqtpat.{each}" for each in ("fu", "tp", "tb")] + ["gen_2_1.genrou.h"]
    study = configs / "kundur/fault.toml"
    found = assert_agree(study, parameters[1:], OUTPUTS[:3], tables, 1e-4)
    assert len(found.result.summary["relay_actions"]) == 1
    assert_agree(study, parameters[:1], OUTPUTS[:3], tables, 1e-6)


def test_users_models_and_a_sampled_controller(configs):
    parameters = ["load_7_1.recoveringload.t", "shunt_7_1.compensator.droop", "load_9_1.size"]
    parameters += ["controller_area_1.agc.k", "gen_2_1.fieldlimiter.k", "gen_1_1.tgov1.r"]
    outputs = ["system.freq", "area_1.interchange", "shunt_7_1.q", "gen_2_1.genrou.ifd"]
    tables = {"solver": {"end": 20.0}, "parameters": {"gen_2_1.fieldlimiter.ifd_max": 2.14}}
    assert_agree(configs / "own_model/devices.toml", parameters, outputs, tables, 1e-4)


@pytest.mark.parametrize("delay", [0.0031, 0.0537])
def test_a_delay_and_a_profile(tmp_path, delay):
    (tmp_path / "orders.csv").write_text("t,gen_1_1.dvref,bus_2.dp\n0,0,0\n0.4,0.02,5\n1.5,0,20\n")
    dyr = f"1 'GENROU' 1 {GENROU} /\n1 'SEXS' 1 0.1 10 50 0.1 0 5 /\n"
    dyr += f"1 'DEGOV1' 1 0 0.2 0.03 0.02 15 0.3 0.01 0.04 {delay} 2 0 0.05 0.05 /"
    tables = {"event": fault("bus_2", 0.7013, 0.75, x=0.1), "profile": [{"file": "orders.csv"}]}
    study = one_machine(tmp_path, dyr, solver={"end": 2.0}, **tables)
    parameters = ["gen_1_1.degov1.td", "gen_1_1.degov1.k", "gen_1_1.genrou.h"]
    assert_agree(study, parameters, ["gen_1_1.pm", "gen_1_1.delta", "bus_2.vm"], share=1e-3)


def test_a_tie_and_a_bus_that_goes_dead_and_returns(tmp_path):
    raw = raw_text(
        buses=[(1, 2), (2, 1), (3, 3), (4, 1), (5, 1)],
        branches=[(1, 2, "1", 0, 0.1), (2, 4, "1", 0, 0), (4, 3, "1", 0, 0.2), (4, 5, "1", 0, 0.1)],
        units=[(1, "1", 80, 1.0, 100, 0.25), (3, "1", 0, 1.0, 100, 1e-5)],
        loads=[(5, 40, 10), (2, 10, 5)],
    )
    dyr = f"1 'GENROU' 1 {GENROU} /\n3 'GENCLS' 1 0 0 /\n"
    events = [event(0.2, "branch_trip", "branch_4_5_1"), event(0.8, "branch_close", "branch_4_5_1")]
    grid = {"load_model": "constant_power"}
    study = write_study(tmp_path, raw, dyr, grid, event=events, solver={"end": 2.0})
    outputs = ["branch_2_4_1.p_from", "branch_2_4_1.q_to", "bus_5.vm", "bus_5.va", "bus_5.freq"]
    assert_agree(study, ["gen_1_1.genrou.h", "bus_2.dp", "event_*.t"], outputs)


def test_a_gain_that_the_trace_had_dropped(configs):
    """With TA/TB = 1 the lead-lag is no part of the compiled equations."""
    tables = {"solver": SHORT, "parameters": {"gen_*.sexs.ta_tb": 1.0, "gen_*.sexs.k": 10.0}}
    assert_agree(configs / "kundur/fault.toml", ["gen_2_1.sexs.ta_tb"], OUTPUTS, tables)


def test_a_bound_whose_zero_means_none_is_left_out_and_leaves_the_run_alone(tmp_path):
    dyr = f"1 'GENROU' 1 {GENROU} /\n1 'SEXS' 1 0.2 10 100 0.05 -5 5 /\n"
    dyr += "1 'ST2CUT' 1 1 0 0 0 5 0 0.03 0.05 3 3 0.2 0.05 0.1 0.05 0.1 0.2 0.03 -0.03 0 0 /"
    study = one_machine(tmp_path, dyr, solver={"end": 1.0}, event=fault("bus_2", 0.1, 0.15))
    found = assert_agree(study, ["gen_1_1.st2cut.vc*", "gen_1_1.st2cut.k1"], ["bus_1.vm"])
    assert found.parameters == ("gen_1_1.st2cut.k1",)


def test_one_machine_has_the_closed_form(tmp_path):
    """With no power to deliver and a small step of it, δ = ΔP/K·(1 − cos Ωt), Ω² = K·ωs/2H."""
    h, step, reactance = 4.0, 1e-5, 0.25 + 0.1 + 0.2 + 1e-5
    events = [event(0.1, "set", "gen_1_1.pm_in", value=step)]
    tables = {"solver": {"end": 1.1, "step": 1e-4, "tolerance": 1e-13}, "event": events}
    study = one_machine(tmp_path, f"1 'GENCLS' 1 {h} 0 /", p=0.0, **tables)
    found = gridoxide.sensitivities(study, ["gen_1_1.gencls.h", "event_1.t"], ["gen_1_1.delta"])
    since, speed = np.maximum(found.t - 0.1, 0), math.sqrt(math.tau * 60 / (2 * h * reactance))
    rate = step * reactance * speed * np.sin(speed * since)
    for name, expected in ("gen_1_1.gencls.h", -rate * since / (2 * h)), ("event_1.t", -rate):
        assert found["gen_1_1.delta", name] == pytest.approx(
            expected, abs=1e-5 * abs(expected).max()
        )
