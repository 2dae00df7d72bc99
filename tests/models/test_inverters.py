"""Inverter models against closed forms, their transfer functions, and separate ODE solutions."""

import re

import numpy as np
import pytest
from scipy import signal
from scipy.integrate import solve_ivp

import gridoxide
from inverter_plants import (
    CONVERTER,
    GRID_X,
    OUTPUTS,
    PLANT,
    RECORDS,
    at,
    change,
    currents,
    fields,
    nudge,
    record,
    run,
    start_phasors,
)
from small_grids import event, fault, one_machine, raw_text, write_study

BASE_SPEED = 120 * np.pi
ELECTRICAL = pytest.mark.parametrize("model", ["REECA1", "REECB1"])


def off_nominal(folder, dyr, load_step):
    """The end of a run beside a machine with a governor, and the slip at which they settle."""
    raw = raw_text(
        buses=[(1, 2), (2, 3)],
        branches=[(1, 2, "1", 0, 0.1)],
        units=[(1, "1", 60, 1.0, 100, 0.25), (2, "1", 0, 1.0, 1000, 0.1)],
        loads=[(2, 600, 0)],
    )
    dyr += "2 'GENCLS' 1 3 0 /\n2 'TGOV1' 1 0.05 0.1 5 -5 0 0 0 /\n"
    events = [event(0.1, "load_step", "bus_2", p=load_step)]
    outputs = {"outputs": ["gen_1_1.p", "gen_2_1.omega"]}
    study = write_study(folder, raw, dyr, event=events, solver={"end": 15.0}, interface=outputs)
    result = gridoxide.run(study)
    return change(result, "p") / 100, result["gen_2_1.omega"][-1] - 1


# Records and inputs.


@pytest.mark.parametrize(
    ("model", "counts"), [("REECA1", "6 45 6 9"), ("REECB1", "5 25 6 4"), ("REECC1", "5 45 7 6")]
)
def test_user_model_records_run_as_plain_ones(tmp_path, model, counts):
    options = {"refflag": 1, "fflag": 1, "start": 2, "end": 3, "circuit": "'2 '"}
    plain = CONVERTER + record(model) + record("REPCA1", **options)
    user = f"""
        1 'USRMDL' 1 'REGCAU1' 101 1 1 14 3 4 {fields("REGCA1")} /
        1 'USRMDL' 1 '{model[:-1]}U1' 102 0 {counts} {fields(model)} /
        1 'USRMDL' 1 'REPCAU1' 107 0 7 27 7 9 {fields("REPCA1", **options)} /
    """
    first, second = (run(tmp_path, dyr, fault("bus_2", 0.1, 0.2), 1.0) for dyr in (plain, user))
    assert first.names == second.names
    assert np.array_equal(first["gen_1_1.q"], second["gen_1_1.q"])


@pytest.mark.parametrize(
    "dyr",
    [
        PLANT,
        CONVERTER + record("REECA1"),
        PLANT + record("REPCA1"),
        PLANT + record("REPCA1", fflag=1),
        record("GFLPLL"),
        record("REGFM_A1"),
        record("REGFM_A1", qvflag=0) + record("REPCA1", fflag=1, kp=0.1, ki=1, kig=2),
    ],
)
def test_a_step_of_dpref_gives_that_many_megawatts(tmp_path, dyr):
    result = run(tmp_path, dyr, [nudge("dpref", -15.0)], 10.0)
    assert change(result, "p") == pytest.approx(-15.0, abs=1e-3)


@pytest.mark.parametrize(("dyr", "name"), [(CONVERTER, "dpref"), (PLANT, "dvref")])
def test_an_input_with_no_effect_does_not_exist(tmp_path, dyr, name):
    with pytest.raises(gridoxide.GridoxideError, match=name):
        run(tmp_path, dyr, [nudge(name, 0.01)], 0.2)


@pytest.mark.parametrize(
    ("dyr", "text"),
    [
        (CONVERTER + record("REPCA1"), "no effect with no electrical controller"),
        (CONVERTER + record("REECB1", pfflag=1) + record("REPCA1"), "reactive order is ignored"),
        (CONVERTER + record("REECB1", bus=2), "remote bus is ignored"),
        (CONVERTER + record("REECB1", dbd1=0.1, dbd2=0.1), "dead band does not span zero"),
        (CONVERTER + record("REECA1", pflag=1), "PFLAG has no effect"),
        (CONVERTER + record("REECA1", vq1=1, iq1=1, vq2=0.5, iq2=1), "VQ ends early"),
        (record("REGCA1", tg=0), "TG is zero"),
        (record("REGFMA1", pmax=0.5), "widened"),
        (PLANT + record("REPCA1", fflag=1, femax=0, femin=0), "so power is held"),
    ],
)
def test_what_is_ignored_or_replaced_is_reported_and_starts_flat(tmp_path, dyr, text):
    result = run(tmp_path, dyr, [], 0.5)
    assert text in " ".join(result.summary["warnings"])
    assert np.ptp(result["bus_1.vm"]) < 1e-9


SWELL = [event(0.1, "load_step", "bus_1", q=-70.0), nudge("dqref", -50.0), nudge("dpref", -20.0)]


@pytest.mark.parametrize(
    ("model", "zeros", "text"),
    [
        ("REGCA1", {"iqrmax": 1e9, "iqrmin": -1e9}, "IQRMAX or IQRMIN is 0"),
        ("REGCA1", {"rrpwr": 1e9}, "RRPWR is 0"),
        ("REGCA1", {"volim": 99}, "VOLIM is 0"),
        ("REGCA1", {"iolim": -99}, "IOLIM is not negative"),
        ("REECB1", {"dpmax": 1e9, "dpmin": -1e9}, "DPMAX or DPMIN is 0"),
        ("REECB1", {"vup": 99}, "VUP is 0"),
    ],
)
def test_a_zero_that_means_no_limit_runs_as_none_with_one_warning(tmp_path, model, zeros, text):
    results = []
    for changes in (zeros, dict.fromkeys(zeros, 0)):
        own = {"REGCA1": {"khv": 0.7}, "REECB1": {}}
        own[model] |= changes
        dyr = "".join(record(name, **values) for name, values in own.items())
        results.append(run(tmp_path, dyr, [*SWELL, *fault("bus_2", 0.3, 0.4, x=0.2)], 0.6))
    wide, zero = results
    assert [text in each for each in zero.summary["warnings"]] == [True]
    for name in ("gen_1_1.p", "gen_1_1.q"):
        assert zero[name] == pytest.approx(wide[name], abs=1e-6)


def test_the_warning_gives_the_way_to_a_reactive_rate_limit_of_zero(tmp_path):
    dyr, events = record("REGCA1", iqrmax=0, iqrmin=0) + record("REECB1"), [nudge("dqref", 20.0)]
    free = run(tmp_path, dyr, events, 0.5)
    (warning,) = free.summary["warnings"]
    cure = {name: float(value) for name, value in re.findall(r'"(\S+)" = (\S+)', warning)}
    stuck = run(tmp_path, dyr, events, 0.5, parameters=cure)
    assert [change(free, "q"), change(stuck, "q")] == pytest.approx([20, 0], abs=0.01)
    assert not stuck.summary["warnings"]


def test_a_plant_with_no_room_for_its_error_passes_its_order_on(tmp_path):
    result = run(tmp_path, PLANT + record("REPCA1", emax=0, emin=0), [nudge("dqref", 10.0)], 1.0)
    assert change(result, "q") == pytest.approx(10.0, abs=1e-4)
    assert "EMAX and EMIN are 0" in result.summary["warnings"][0]


def test_a_grid_former_refuses_a_current_sources_impedance(tmp_path):
    with pytest.raises(gridoxide.GridoxideError, match="coupling reactance"):
        run(tmp_path, record("REGFM_A1"), [], 0.1, x_source=9999)


# REGCA1.


@pytest.mark.parametrize("x", [0.15, 0.25, 0.5])
def test_active_current_at_low_voltage(tmp_path, x):
    result = run(tmp_path, record("REGCA1", lvplsw=1), fault("bus_1", 0.1, 9, x=x), 1.0)
    vm, (active, reactive) = result["bus_1.vm"][-1], currents(result)
    assert 0.3 < vm < 0.7
    ceiling, gain = np.interp(vm, [0.4, 0.9], [0, 1.22]), np.interp(vm, [0.4, 0.7], [0, 1])
    assert active[-1] == pytest.approx(min(0.8, ceiling) * gain, abs=1e-5)
    assert reactive[-1] == pytest.approx(reactive[0], abs=1e-5)


def test_active_current_recovers_at_its_rate_limit(tmp_path):
    result = run(tmp_path, record("REGCA1", lvplsw=1, rrpwr=2), fault("bus_1", 0.1, 0.3), 0.6)
    assert at(result, "regca1.ip", 0.3) == pytest.approx(0, abs=1e-9)
    assert at(result, "regca1.ip", 0.55) - at(result, "regca1.ip", 0.4) == pytest.approx(0.3)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_a_ceiling_that_recedes_does_not_drag_the_current_with_it(tmp_path, method):
    dyr, events = record("REGCA1", lvplsw=1, rrpwr=1), fault("bus_2", 0.1, 0.25, x=0.05)
    study = one_machine(tmp_path, dyr, 70.0, event=events, solver={"method": method})
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.25)
    cleared = simulation.get("gen_1_1.regca1.ip")
    simulation.advance_to(0.55)
    assert simulation.get("gen_1_1.regca1.ip") - cleared == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("x", [0.05, 0.2], ids=["below_zerox", "above_zerox"])
@pytest.mark.parametrize(
    ("method", "step", "share"),
    [("trapezoidal", 5e-3, 1 / 2), ("trapezoidal", 2e-4, 1 / 2), ("rodas5p", 5e-3, 1 / 64)],
)
def test_the_recovery_ramp_begins_when_the_ceiling_lifts(tmp_path, x, method, step, share):
    """The ceiling lifts once the filtered voltage is past ZEROX, and RRPWR then sets the pace."""
    dyr, events = record("REGCA1", lvplsw=1, tfltr=0.02), fault("bus_2", 0.1, 0.25, x=x)
    solver = {"method": method, "step": step}
    simulation = gridoxide.Simulation(one_machine(tmp_path, dyr, 70.0, event=events, solver=solver))
    simulation.advance_to(0.25)
    names = "gen_1_1.regca1.ip", "gen_1_1.regca1.v_filtered", "bus_1.vm"
    current, filtered, vm = map(simulation.get, names)
    assert (filtered < 0.4) == (x == 0.05)
    wait = max(0.02 * np.log((vm - filtered) / (vm - 0.4)), 0)
    simulation.advance_to(0.265)
    lag = 0.015 - wait - (simulation.get(names[0]) - current) / 10
    assert abs(lag) <= share * step * (1 + 1e-6)


@pytest.mark.parametrize("cleared", [0.17, 0.2, 0.25])
def test_an_adaptive_step_does_not_overrun_the_hold_after_a_dip(tmp_path, cleared):
    dyr = record("REGCA1") + record("REECA1", thld2=0.5, vdip=0.85, imax=1.0, kqv=5, pqflag=0)
    solver = {"method": "rodas5p", "end": 1.0, "output_interval": 0.001}
    tables = {"solver": solver, "interface": {"outputs": ["gen_1_1.reeca1.*"]}}
    events = fault("bus_2", 0.1, cleared, x=0.05)
    result = gridoxide.run(one_machine(tmp_path, dyr, 70.0, event=events, **tables))
    over = result.t[result["gen_1_1.reeca1.dip"] > 0.5][-1]
    order = result["gen_1_1.reeca1.ip_command"]
    released = result.t[(result.t > over + 0.1) & (order > 0.3)][0]
    assert -0.001 <= released - over - 0.5 <= 0.005 + 0.002


@pytest.mark.parametrize("iolim", [-1.3, -0.05])
def test_reactive_current_at_high_voltage(tmp_path, iolim):
    dyr = record("REGCA1", volim=1.05, khv=2, iolim=iolim)
    result = run(tmp_path, dyr, [event(0.1, "load_step", "bus_1", q=-70.0)], 0.3)
    reactive = currents(result)[1]
    drawn_back = reactive[0] - 2 * (result["bus_1.vm"][-1] - 1.05)
    assert drawn_back < -0.05
    assert reactive[-1] == pytest.approx(max(drawn_back, iolim), abs=1e-5)


@pytest.mark.parametrize(("order", "limited"), [(0.08, True), (-0.08, False)])
def test_the_starting_sign_chooses_the_reactive_rate_limit(tmp_path, order, limited):
    dyr = record("REGCA1", iqrmax=0.5, iqrmin=-0.5) + record("REECB1", qflag=1, kvp=5)
    result = run(tmp_path, dyr, [nudge("dvref", order)], 0.3)
    moved = abs(at(result, "regca1.iq", 0.2) - at(result, "regca1.iq", 0.1))
    assert moved == pytest.approx(0.05) if limited else moved > 0.1


@pytest.mark.parametrize("dyr", [PLANT + record("REPCA1", refflag=1), record("GFLPLL")])
@pytest.mark.parametrize(
    "events",
    [
        fault("bus_1", 0.1, 0.25),
        fault("bus_2", 0.1, 0.25),
        [event(0.1, "branch_trip", "branch_1_2_1"), event(0.25, "branch_close", "branch_1_2_1")],
        [event(0.1, "unit_trip", "gen_1_1"), event(0.25, "unit_close", "gen_1_1")],
    ],
)
def test_grid_followers_come_back_from_no_voltage_or_no_current(tmp_path, dyr, events):
    result = run(tmp_path, dyr, events, 6.0)
    assert abs(at(result, "p", 0.2)) < 1
    assert change(result, "p") == pytest.approx(0, abs=1e-3)
    assert change(result, "bus_1.vm") == pytest.approx(0, abs=1e-5)


# REECA1 and REECB1.


@ELECTRICAL
def test_power_factor_is_held(tmp_path, model):
    result = run(tmp_path, CONVERTER + record(model, pfflag=1), [nudge("dpref", -40.0)], 2.0)
    assert result["gen_1_1.q"][-1] == pytest.approx(result["gen_1_1.q"][0] / 2)


@ELECTRICAL
@pytest.mark.parametrize(("bus", "regulated"), [(0, "bus_1.vm"), (2, "bus_2.vm")])
def test_local_voltage_control(tmp_path, model, bus, regulated):
    dyr = CONVERTER + record(model, qflag=1, bus=bus)
    assert change(run(tmp_path, dyr, [nudge("dvref", 0.02)], 5.0), regulated) == pytest.approx(0.02)


@ELECTRICAL
def test_power_order_ramps_to_its_limit(tmp_path, model):
    dyr = CONVERTER + record(model, dpmin=-0.5, pmin=0.3)
    result = run(tmp_path, dyr, [nudge("dpref", -70.0)], 2.0)
    assert at(result, f"{model.lower()}.p_order", 0.5) == pytest.approx(0.8 - 0.5 * 0.4)
    assert at(result, "p", 2.0) == pytest.approx(30.0)


@ELECTRICAL
@pytest.mark.parametrize("pqflag", [0, 1])
def test_a_dip_freezes_the_orders_and_shares_the_current(tmp_path, model, pqflag):
    dyr = CONVERTER + record(model, pqflag=pqflag, vdip=0.95, kqv=5, dbd1=-0.02, dbd2=0.02)
    result = run(tmp_path, dyr, [*fault("bus_1", 0.1, 9, x=0.85), nudge("dpref", -30, 0.2)], 3.0)
    vm, (active, reactive) = result["bus_1.vm"][-1], currents(result)
    wanted = [0.8 / vm, reactive[0] + 5 * (1 - vm - 0.02)]
    assert np.hypot(*wanted) > 1.1
    wanted[pqflag] = np.sqrt(1.1**2 - wanted[1 - pqflag] ** 2)
    assert [active[-1], reactive[-1]] == pytest.approx(wanted, abs=1e-5)


@ELECTRICAL
def test_a_dip_freezes_both_regulators(tmp_path, model):
    dyr = CONVERTER + record(model, vflag=1, qflag=1, vdip=0.9)
    result = run(tmp_path, dyr, fault("bus_2", 0.1, 0.3, x=0.3), 0.35)
    for state in ("v_order_integral", "iq_order_integral"):
        start, during, after = at(result, f"{model.lower()}.{state}", [0, 0.3, 0.35])
        assert during == pytest.approx(start, abs=1e-12)
        assert abs(after - start) > 1e-4


@pytest.mark.parametrize(("model", "gain"), [("REECA1", 0), ("REECB1", 2)])
def test_only_reecb1_injects_outside_a_dip(tmp_path, model, gain):
    result = run(tmp_path, CONVERTER + record(model, kqv=2), fault("bus_1", 0.1, 9, x=3), 1.0)
    vm, reactive = result["bus_1.vm"][-1], currents(result)[1]
    assert reactive[-1] == pytest.approx(reactive[0] / vm + gain * (1 - vm), abs=1e-6)


@pytest.mark.parametrize("thld", [0.2, -0.2])
def test_reeca1_holds_its_injection_after_a_dip(tmp_path, thld):
    dyr = CONVERTER + record("REECA1", vdip=0.8, kqv=1, vref0=1.1, iqfrz=0.15, thld=thld)
    result = run(tmp_path, dyr, fault("bus_2", 0.1, 0.2, x=0.1), 0.5)
    times = [0.05, 0.21, 0.4, 0.405]
    injected = at(result, "reeca1.iq_command", times) - at(result, "reeca1.iq_order", times)
    held = [0.15, 0.15] if thld > 0 else 1.1 - at(result, "reeca1.v_filtered", times[1:3])
    assert injected[:2] == pytest.approx([0, held[0]], abs=1e-9)
    assert injected[3] == pytest.approx(0, abs=1e-9)
    late = at(result, "reeca1.iq_command", 0.395) - at(result, "reeca1.iq_order", 0.395)
    assert late == pytest.approx(held[1], abs=1e-3)


def test_reeca1_limits_current_by_its_tables_and_holds_the_active_limit(tmp_path):
    tables = {"vq1": 0.2, "iq1": 0.1, "vq2": 1.0, "iq2": 0.5}
    tables |= {"vp1": 0.1, "vp2": 0.3, "ip2": 0.1, "vp3": 0.5, "ip3": 0.2, "vp4": 0.9, "ip4": 1}
    dyr = CONVERTER + record("REECA1", vdip=0.85, kqv=5, thld2=0.3, **tables)
    result = run(tmp_path, dyr, fault("bus_1", 0.1, 1.0, x=0.4), 1.5)
    vm = at(result, "bus_1.vm", 0.99)
    active = np.interp(vm, [0.1, 0.3, 0.5, 0.9], [0, 0.1, 0.2, 1])
    assert at(result, "reeca1.iq_command", 0.99) == pytest.approx(0.1 + (vm - 0.2) / 2, abs=1e-6)
    assert at(result, "reeca1.ip_command", [0.99, 1.295]) == pytest.approx(active, abs=1e-6)
    assert at(result, "reeca1.ip_command", 1.305) > 0.7 > active


# REECC1.


@pytest.mark.parametrize(("p", "limit"), [(80.0, 0.2), (-80.0, 0.8)])
def test_a_battery_runs_to_its_limit_stops_and_turns_back(tmp_path, p, limit):
    dyr = CONVERTER + record("REECC1", t=4)
    result = run(tmp_path, dyr, [nudge("pref", -p / 2, 2.5)], 3.5, p=p)
    assert at(result, "reecc1.soc", 1.0) == pytest.approx(0.5 - p / 100 / 4)
    assert at(result, "p", [1.49, 2.4, 3.5]) == pytest.approx([p, 0, -p / 2], abs=1e-4)
    # The current takes one TG, and at most one step, to die away.
    beyond = np.sign(p) * (limit - at(result, "reecc1.soc", 2.4))
    assert 0.8 * 0.02 / 4 < beyond < 0.8 * 0.026 / 4
    energy = np.trapezoid(result["gen_1_1.p"], result.t) / 100
    assert change(result, "reecc1.soc") == pytest.approx(-energy / 4, abs=1e-4)


def test_a_battery_that_starts_empty_stops_and_says_so(tmp_path):
    result = run(tmp_path, CONVERTER + record("REECC1", socini=0.2), [], 0.5)
    assert at(result, "p", 0.5) == pytest.approx(0, abs=1e-4)
    assert "SOCINI leaves no room" in result.summary["warnings"][0]


@pytest.mark.parametrize("zeros", [{"t": 0}, {"socmax": 0, "socmin": 0}])
def test_a_battery_with_no_size_is_endless_and_takes_its_added_order(tmp_path, zeros):
    dyr = CONVERTER + record("REECC1", **zeros)
    result = run(tmp_path, dyr, [nudge("reecc1.paux", -100.0)], 1.0)
    assert at(result, "p", 1.0) == pytest.approx(-20.0, abs=1e-4)
    assert "endless" in result.summary["warnings"][0]


def test_charging_grows_at_the_converters_rate_up_to_the_tables_limit(tmp_path):
    dyr = record("REGCA1", rrpwr=1) + record("REECC1", vp1=0.5, ip1=0.2, vp2=1.5, ip2=0.8)
    result = run(tmp_path, dyr, [nudge("pref", -90.0)], 1.5, p=10.0)
    assert np.diff(at(result, "regca1.ip", [0.2, 0.4])) == pytest.approx(-0.2)
    assert currents(result)[0][-1] == pytest.approx(-0.2 - 0.6 * (result["bus_1.vm"][-1] - 0.5))


# REPCA1.

LINE = {"start": 2, "end": 3, "circuit": "'1'"}


@pytest.mark.parametrize("vcflag", [0, 1])
def test_plant_regulates_the_compensated_remote_voltage(tmp_path, vcflag):
    options = {"bus": 2, "refflag": 1, "vcflag": vcflag, "rc": 0.02, "xc": 0.1, "kc": 0.05}
    dyr = PLANT + record("REPCA1", **options, **LINE, dbd1=-0.002, dbd2=0.005)
    result = run(tmp_path, dyr, [nudge("dvref", 0.025)], 12.0)
    vm = result["bus_2.vm"]
    power = (result["branch_2_3_1.p_from"] + 1j * result["branch_2_3_1.q_from"]) / 100
    seen = abs(vm - (0.02 + 0.1j) * power.conj() / vm) if vcflag else vm + 0.05 * power.imag
    assert seen[-1] - seen[0] == pytest.approx(0.02, abs=1e-6)


@pytest.mark.parametrize(("ends", "side"), [((2, 1), -1), ((1, 2), 1)])
def test_plant_reads_a_branch_at_its_first_bus_on_the_machines_base(tmp_path, ends, side):
    raw = raw_text(
        buses=[(1, 2), (2, 3)],
        branches=[(1, 2, "1", 0.02, 0.1)],
        units=[(1, "1", 80, 1.0, 250, 0.25), (2, "1", 0, 1.0, 100, 0.01)],
    )
    dyr = PLANT + record("REPCA1", start=ends[0], end=ends[1], circuit=1, fflag=1)
    study = write_study(tmp_path, raw, dyr + "2 'GENCLS' 1 0 0 /", interface=OUTPUTS)
    simulation = gridoxide.Simulation(study)
    for part in "pq":
        flow = simulation.get(f"branch_{ends[0]}_{ends[1]}_1.{part}_from")
        assert simulation.get(f"gen_1_1.repca1.{part}_filtered") == pytest.approx(flow / 250)
    assert side * simulation.get("gen_1_1.repca1.p_filtered") > 0


def test_plant_holds_the_monitored_flows_and_sees_none_once_the_branch_opens(tmp_path):
    dyr = PLANT + record("REPCA1", fflag=1, **LINE)
    events = [
        event(0.1, "load_step", "bus_2", p=10.0, q=10.0),
        event(12, "branch_trip", "branch_2_3_1"),
    ]
    result = run(tmp_path, dyr, events, 13.0)
    for name in ("branch_2_3_1.p_from", "branch_2_3_1.q_from"):
        assert at(result, name, 11.9) == pytest.approx(at(result, name, 0), abs=1e-4)
    assert at(result, "repca1.p_filtered", 13) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("model", ["REPCA1", "REPCTA1"])
def test_a_negative_bus_gives_the_flow_that_arrives_there(tmp_path, model):
    """Read with no sign, that flow would fall as the unit gives more, and the loops run away."""
    dyr = PLANT + f"1 '{model}' 1 {fields('REPCA1', fflag=1, start=-2, end=1, circuit=1)} /"
    result = run(tmp_path, dyr, [nudge("dpref", -10.0), nudge("dqref", 5.0)], 8.0)
    arriving = [-change(result, f"branch_1_2_1.{part}_to") for part in "pq"]
    assert arriving == pytest.approx([-10.0, 5.0], abs=1e-3)


def test_plant_integrator_freezes_at_low_voltage(tmp_path):
    dyr = PLANT + record("REPCA1", refflag=1, vfrz=0.9, kp=0)
    result = run(tmp_path, dyr, fault("bus_2", 0.1, 0.3, x=0.3), 0.35)
    start, during, after = at(result, "repca1.q_regulator_integral", [0, 0.3, 0.35])
    assert during == pytest.approx(start, abs=1e-12)
    assert after > start + 1e-3


def test_plant_integrator_does_not_wind_up(tmp_path):
    dyr = PLANT + record("REPCA1", refflag=1, qmax=0.2)
    result = run(tmp_path, dyr, [nudge("dvref", 0.05), nudge("dvref", 0.0, 5.0)], 5.1)
    assert at(result, "q", 4.9) == pytest.approx(20.0)
    assert at(result, "repca1.q_regulator", 5.005) < 0.2 - 0.04


@pytest.mark.parametrize(("load", "gain", "band"), [(60.0, 30, 0.001), (-60.0, 10, 0.0005)])
def test_plant_frequency_droop(tmp_path, load, gain, band):
    dyr = PLANT + record("REPCA1", fflag=1, ddn=10, dup=30, fdbd1=-0.0005, fdbd2=0.001)
    power, slip = off_nominal(tmp_path, dyr, load)
    assert power == pytest.approx(np.sign(load) * gain * (abs(slip) - band), rel=1e-4)


# GFLPLL.


def stiff_run(folder, dyr, events, end):
    """On an infinite bus, where the inverter cannot move its own voltage."""
    raw = raw_text(
        buses=[(1, 2), (2, 3)],
        branches=[(1, 2, "1", 0, 2e-4)],
        units=[(1, "1", 0.5, 1.0, 1, 0.25), (2, "1", 0, 1.0, 100, 1e-4)],
    )
    tables = {"solver": {"end": end, "step": 5e-5, "tolerance": 1e-9}, "interface": OUTPUTS}
    return gridoxide.run(
        write_study(folder, raw, dyr + "2 'GENCLS' 1 0 0 /", event=events, **tables)
    )


def test_current_loop_transfer_function(tmp_path):
    result = stiff_run(tmp_path, record("GFLPLL", ki_i=20), [nudge("dpref", 0.1, 0.01)], 0.06)
    times = np.linspace(0, 0.05, 101)
    _, expected = signal.step(([0.08, 20], [0.15 / BASE_SPEED, 0.085, 20]), T=times)
    assert at(result, "gflpll.ip", times + 0.01) == pytest.approx(0.5 + 0.1 * expected, abs=2e-5)


def test_phase_locked_loop_transfer_function(tmp_path):
    result = stiff_run(tmp_path, record("GFLPLL"), [event(0.01, "load_step", "bus_1", p=3e3)], 0.3)
    times, jump = np.linspace(0, 0.25, 101), change(result, "bus_1.va")
    _, expected = signal.step(([42, 900], [1, 42, 900]), T=times)
    angle = at(result, "gflpll.pll_angle", times + 0.01)
    assert (angle - angle[0]) / jump == pytest.approx(expected, abs=1e-3)


def test_grid_follower_against_a_solution_in_the_fixed_frame(tmp_path):
    voltage, current, source = start_phasors()
    q = (voltage * current.conj()).imag

    def outside(value, band):
        return np.sign(value) * max(abs(value) - band, 0)

    def rates(_, state):
        current, integral = state[:2]
        angle, drift, seen_slip, seen_vm = state[2:].real
        frame, voltage = np.exp(1j * angle), source + 1j * GRID_X * current
        across = (voltage / frame).imag
        speed = 42 * across + drift
        power = 0.5 - 20 * outside(seen_slip, 0.0006)
        error = (power - 1j * q) / seen_vm - 2j * outside(1.05 - seen_vm, 0.01) - current / frame
        made = voltage + 0.15j * (1 + speed / BASE_SPEED) * current
        made += (0.08 * error + integral) * frame
        return [
            (made - voltage - (0.005 + 0.15j) * current) * BASE_SPEED / 0.15,
            error,
            speed,
            900 * across,
            (speed / BASE_SPEED - seen_slip) / 0.2,
            (abs(voltage) - seen_vm) / 0.02,
        ]

    times = np.linspace(0, 0.5, 101)
    start = [current, 0.005 * current / voltage, np.angle(voltage), 0, 0, 1]
    current = solve_ivp(rates, (0, 0.5), start, t_eval=times, rtol=1e-9, atol=1e-11).y[0]
    power = 100 * (source + 1j * GRID_X * current) * current.conj()
    events = [nudge("dpref", -30.0), nudge("dvref", 0.05)]
    result = run(tmp_path, record("GFLPLL"), events, 0.6, step=5e-5)
    assert at(result, "p", times + 0.1) == pytest.approx(power.real, abs=0.01)
    assert at(result, "q", times + 0.1) == pytest.approx(power.imag, abs=0.01)


@pytest.mark.parametrize("load", [5.0, 60.0, -60.0])
def test_grid_follower_frequency_droop(tmp_path, load):
    power, slip = off_nominal(tmp_path, record("GFLPLL"), load)
    assert power == pytest.approx(-20 * (slip - np.clip(slip, -0.0006, 0.0006)), abs=1e-6)


def test_grid_follower_gives_its_whole_current_as_reactive_in_a_fault(tmp_path):
    active, reactive = currents(run(tmp_path, record("GFLPLL"), fault("bus_2", 0.1, 9, x=0.05), 3))
    assert [active[-1], reactive[-1]] == pytest.approx([0, 1.1], abs=1e-4)


def test_grid_follower_keeps_its_power_when_it_runs_out_of_voltage(tmp_path):
    result = run(tmp_path, record("GFLPLL", emax=1.1), [nudge("dvref", 0.3)], 5.0)
    (active, reactive), vm = currents(result), result["bus_1.vm"][-1]
    assert at(result, "p", 5.0) == pytest.approx(80.0, abs=1e-3)
    assert abs(vm + 0.15j * (active[-1] - 1j * reactive[-1])) == pytest.approx(0.98 * 1.1, abs=1e-5)


# REGFM_A1.


@pytest.mark.parametrize("vflag", [0, 1])
def test_grid_former_against_a_separate_solution(tmp_path, vflag):
    voltage, current, source = start_phasors()
    inner, q = voltage + 0.25j * current, (voltage * current.conj()).imag
    reference = (1 if vflag else abs(inner)) + 0.05 * q + 0.03

    def terminal(state):
        angle, _, seen_q, seen_vm, integral = state
        order = reference - 0.05 * seen_q
        size = 0.1 * (order - seen_vm) + integral if vflag else order
        current = (size * np.exp(1j * angle) - source) / (1j * (0.25 + GRID_X))
        voltage = source + 1j * GRID_X * current
        return voltage * current.conj(), abs(voltage), order

    def rates(_, state):
        (power, vm, order), (_, seen_p, seen_q, seen_vm, _) = terminal(state), state
        return [
            BASE_SPEED * 0.02 * (0.5 - seen_p),
            (power.real - seen_p) / 0.02,
            (power.imag - seen_q) / 0.03,
            (vm - seen_vm) / 0.01,
            6 * (order - seen_vm),
        ]

    times, start = np.linspace(0.005, 1, 200), [np.angle(inner), 0.8, q, 1, abs(inner)]
    power = (
        100 * terminal(solve_ivp(rates, (0, 1), start, t_eval=times, rtol=1e-9, atol=1e-11).y)[0]
    )
    dyr = record("REGFMA1", vflag=vflag, kppmax=0, kpqmax=0)
    result = run(tmp_path, dyr, [nudge("dpref", -30.0), nudge("dvref", 0.03)], 1.1, step=2e-4)
    assert at(result, "p", times + 0.1) == pytest.approx(power.real, abs=0.005)
    assert at(result, "q", times + 0.1) == pytest.approx(power.imag, abs=0.005)


def test_grid_former_keeps_its_steady_powers_within_limits(tmp_path):
    dyr = record("REGFMA1", pmax=0.9, qmin=0.0)
    result = run(tmp_path, dyr, [nudge("dpref", 40.0), nudge("dvref", -0.1)], 8.0)
    assert [at(result, "p", 8), at(result, "q", 8)] == pytest.approx([90, 0], abs=1e-3)


@pytest.mark.parametrize("bus", ["bus_1", "bus_2"])
def test_grid_former_holds_an_island_at_its_droops_and_its_current_limit(tmp_path, bus):
    raw = raw_text(
        buses=[(1, 2), (2, 1), (3, 3)],
        branches=[(1, 2, "1", 0, 0.1), (2, 3, "1", 0, 0.2)],
        units=[(1, "1", 40, 1.0, 100, 0.15), (3, "1", 0, 1.0, 100, 0.01)],
        loads=[(2, 70, 20)],
    )
    events = [event(0.1, "branch_trip", "branch_2_3_1"), *fault(bus, 3.0, 3.15)]
    dyr = record("REGFM_A1", imax=1.5) + "3 'GENCLS' 1 0 0 /"
    tables = {"event": events, "solver": {"end": 7.0}, "interface": OUTPUTS}
    result = gridoxide.run(write_study(tmp_path, raw, dyr, **tables))
    for time in (2.9, 7.0):
        p, q = at(result, "p", time) / 100, (at(result, "q", time) - at(result, "q", 0)) / 100
        assert p > 0.6
        assert at(result, "bus_2.freq", time) == pytest.approx(60 - 0.6 * (p - 0.4), abs=1e-5)
        assert at(result, "bus_1.vm", time) == pytest.approx(1 - 0.05 * q, abs=1e-5)
    size = np.hypot(*currents(result))
    assert size.max() < 1.5 + 1e-6
    assert size[(result.t > 3.001) & (result.t < 3.149)] == pytest.approx(1.5)


# PSS/E's results, and real grids.


def expected_of(case):
    return np.genfromtxt(case / "expected.csv", delimiter=",", names=True, deletechars="")


def plant_voltage(regulated, step, count):
    """`rena_ref_flag` after its trip, by PSS/E's rule: Adams-Bashforth from half the first rate."""
    start_vm, q = 1.015, 0.0995231
    iq = q / start_vm
    state = np.array([start_vm, q, q, start_vm, iq, start_vm, iq, 0.4 / start_vm, iq])
    before, voltages = 0.0, []
    for number in range(count):
        seen, integral, order, filtered, lagged, v_order, iq_integral, ip, iq = state
        drop = (0.01 + 0.12j) * (ip - 1j * iq)
        vm = drop.real + np.sqrt(1.01**2 - drop.imag**2)
        command = 10 * (v_order - filtered) + iq_integral if regulated else lagged
        rates = [
            (vm - seen) / 0.02,
            15 * (start_vm - seen),
            (25 * (start_vm - seen) + integral - order) / 0.05,
            (vm - filtered) / 0.02,
            (order / filtered - lagged) / 0.02,
            0.01 * (order - vm * iq),
            60 * (v_order - filtered),
            (0.4 / filtered - ip) / 0.02,
            (command - iq) / 0.02,
        ]
        rates = np.array(rates) * (1.0 if number else 0.5)
        state, before = state + step * (1.5 * rates - 0.5 * before), rates
        voltages.append(vm)
    return np.array(voltages)


@pytest.mark.parametrize("regulated", [False, True])
@pytest.mark.parametrize("as_reeca1", [False, True])
def test_the_equations_are_those_of_psse(reference, tmp_path, regulated, as_reeca1):
    """PSS/E's 5 ms step puts 2e-4 to 3e-4 pu into these cases, so take it out of the comparison."""
    case = reference / "trajectories" / ("rena_ref_flag" + "_qflag" * regulated)
    expected = expected_of(case)
    after_trip = expected["bus_103.vm"][expected["t"] >= 1][1:201]
    assert plant_voltage(regulated, 0.005, 200) == pytest.approx(after_trip, abs=1e-5)

    dyr = (case / "case.dyr").read_text()
    if as_reeca1:
        found = re.search(r"'REECB1' 1([^/]*)/", dyr)
        names = re.findall(r"(\w+)=", RECORDS["REECB1"])
        same = fields("REECA1", **dict(zip(names, found[1].split(), strict=True)))
        dyr = dyr.replace(found[0], f"'REECA1' 1 {same} /")
    trip, solver = event(0.01, "branch_trip", "branch_101_103_1"), {"end": 1.01, "step": 1e-4}
    raw = (case / "case.raw").read_text()
    result = gridoxide.run(write_study(tmp_path, raw, dyr, event=[trip], solver=solver))
    found = at(result, "bus_103.vm", 0.01 + 0.005 * np.arange(1, 200))
    assert found == pytest.approx(plant_voltage(regulated, 1e-4, 10000)[50::50], abs=1e-5)


def test_psse_loses_power_at_the_inverters_bus_in_multigen_line_trip(reference):
    """Why that case differs: its inverters' Norton currents lag the bus's angle by a step."""
    expected = expected_of(reference / "trajectories" / "multigen_line_trip")
    made = sum(expected[name] for name in expected.dtype.names if re.match(r"gen_102.*\.p", name))
    vm, angle = expected["bus_102.vm"], expected["bus_102.va"]
    sent = 100 * vm * expected["bus_103.vm"] * np.sin(angle - expected["bus_103.va"]) / 5e-4
    through_zsorce = (1146 + 3210) / 0.2 * vm**2 * np.diff(angle, prepend=0)
    later = expected["t"] > 1.05
    assert abs(made - sent)[later].max() > 1.8
    assert (made - sent)[later] == pytest.approx(through_zsorce[later], abs=0.07)


@pytest.mark.parametrize(("name", "stride"), [("wecc240", 1), ("activsg2000_gridpack", 8)])
def test_real_grids_start_flat_and_ride_through_bolted_faults(reference, tmp_path, name, stride):
    files = [(reference / "grids" / name / f"case.{kind}").read_text() for kind in ("raw", "dyr")]
    study = write_study(tmp_path, *files, interface={"outputs": ["bus_*.vm"]})
    simulation = gridoxide.Simulation(study)
    start, saved = simulation.read_outputs().copy(), simulation.snapshot()
    for time in np.arange(0.5, 10.1, 0.5):
        simulation.advance_to(time)
        assert abs(simulation.read_outputs() - start).max() < 1e-6

    grid = simulation._system.grid
    numbers = [int(number) for number in re.findall(r"(\d+)\s+'REGCA1'", files[1])]
    terminals = np.flatnonzero(np.isin(grid.buses.number, numbers))
    ends = np.stack([grid.branches.from_bus, grid.branches.to_bus])
    near = np.unique(ends[:, np.isin(ends, terminals).any(axis=0)])
    anywhere = np.random.default_rng(0).choice(len(start), 50, replace=False)
    assert len(near) > len(terminals) > 30
    for bus in np.r_[anywhere, near][::stride]:
        simulation.restore(saved)
        for faulted, until in ((True, 0.08), (False, 3.0)):
            simulation.set(f"{grid.buses.name[bus]}.faulted", faulted)
            simulation.advance_to(until)
        assert abs(simulation.read_outputs() - start).max() < 0.06, grid.buses.name[bus]
