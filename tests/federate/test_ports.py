"""Feeders on ports. Each is an impedance, so the same network can be solved as one case."""

import cmath
import math

import helics as h
import numpy as np
import pytest

import gridoxide
from threaded_federation import FOR_EVER, alone, federate, impedance

FAULT = """
[[event]]
t = 0.1
type = "bus_fault"
target = "bus_8"
x = 0.02
[[event]]
t = 0.1833
type = "clear_fault"
target = "bus_8"
"""
EXACT = {"end": 0.25, "exchange": 0.005, "solver": "tolerance = 1e-10"}
OUTPUTS = ["bus_*.vm", "bus_*.va", "gen_*.omega"]
VOLTS = 12470 / math.sqrt(3)
IF_NEEDED = h.HELICS_ITERATION_REQUEST_ITERATE_IF_NEEDED


def port(name, bus, own="", link=""):
    return (
        f'[[port]]\nname = "{name}"\nbus = {bus}\nscale = 100.0\n{own}\n'
        f'[[helics.port]]\nname = "{name}"\nload = "{name}/load"\nbase_kv = 12.47\n{link}\n'
    )


def iteration(when="always", tolerance=1e-9, more=""):
    return f'[helics.iteration]\nwhen = "{when}"\ntolerance = {tolerance}\n{more}\n'


def feeder(name, power=3e6 + 0.3e6j, iterates=True, exponent=2):
    """Draws `power` VA at 1 pu. Returns every voltage that it was told, with its time."""

    def script(partner):
        load = partner.publication(f"{name}/load", "complex", "VA")
        voltage, told = partner.subscription(f"grid/port_{name}.voltage"), []

        def answer():
            if h.helicsInputIsUpdated(voltage):
                told.append((partner.now, h.helicsInputGetComplex(voltage)))
                drawn = power * (abs(told[-1][1]) / VOLTS) ** exponent
                h.helicsPublicationPublishComplex(load, drawn)

        if iterates:
            h.helicsFederateEnterInitializingMode(partner.federate)
            enter = h.helicsFederateEnterExecutingModeIterative
            while enter(partner.federate, IF_NEEDED) == h.HELICS_ITERATION_RESULT_ITERATING:
                answer()
        else:
            partner.start()
        while partner.now < FOR_EVER:
            answer()
            if iterates:
                request = h.helicsFederateRequestTimeIterative
                partner.now, _ = request(partner.federate, FOR_EVER, IF_NEEDED)
            else:
                partner.now = h.helicsFederateRequestTime(partner.federate, FOR_EVER)
        return told

    return script


def as_one_case(study):
    """Ports that draw nothing leave the whole load with the grid."""
    return alone(study, port=[], helics={"port": []})


@pytest.mark.parametrize(
    ("core", "iterates", "more", "broker"),
    [
        ("inproc", True, "", ""),
        ("zmq", True, "", ""),
        ("tcp", True, "", ""),
        ("inproc", False, "partners_iterate = false", ""),
        ("inproc", False, "partners_iterate = false", "--globaltime"),
        ("inproc", True, "relaxation = 0.8", ""),
    ],
)
def test_iteration_gives_the_case_solved_as_one(write_study, core, iterates, more, broker):
    tables = port("a", 7) + port("b", 7, 'hold = "power"') + port("c", 9) + iteration(more=more)
    study = write_study(FAULT + tables, outputs=OUTPUTS, **EXACT)
    feeders = [feeder(name, iterates=iterates) for name in "abc"]
    run = federate(study, *feeders, core=core, broker_options=broker)

    expected = as_one_case(study)
    assert expected[:, 7].min() < 0.75
    np.testing.assert_allclose(run.rows, expected, rtol=0, atol=1e-7)
    assert run.summary["warnings"] == []
    assert run.summary["iteration"]["unconverged"] == 0
    # The rounds that were rolled back leave no trace in the verdict.
    voltages = run.rows[run.rows[:, 0] >= 0.1833][1:, 1:12] / run.rows[0, 1:12]
    assert run.summary["stability"]["voltage_dip"] == pytest.approx(1 - voltages.min(), abs=1e-12)


@pytest.mark.parametrize("delay", [0.0, 0.0312])
def test_iteration_through_a_relays_action(write_study, delay):
    relay = (
        f'[[relay]]\nname = "r"\nwatch = "gen_1_1.omega"\nabove = 1.001\ndelay = {delay}\n'
        'action = { type = "branch_trip", target = "branch_7_8_1" }\n'
    )
    study = write_study(FAULT + relay + port("a", 7) + iteration(), outputs=OUTPUTS, **EXACT)
    run, expected = federate(study, feeder("a")), as_one_case(study)

    [action] = run.summary["relay_actions"]
    assert 0.11 < action["fired_at"] < 0.25
    np.testing.assert_allclose(run.rows[-1], expected[-1], rtol=0, atol=1e-6)


@pytest.mark.parametrize("time", [0.1, 0.1373])
def test_iteration_through_a_partners_command(write_study, time):
    def breaker(partner):
        closed = partner.publication("breaker")
        partner.subscription("grid/bus_7.vm")
        partner.start()
        partner.go_to(time)
        h.helicsPublicationPublishDouble(closed, 0.0)
        partner.go_to(FOR_EVER)

    name, settings = "branch_7_8_1.closed", EXACT | {"end": 0.2, "outputs": OUTPUTS}
    expected = alone(write_study(**settings), [(time, name, 0)])
    tables = f'[helics.subscribe]\n"{name}" = "breaker"\n' + port("a", 7) + iteration()
    rows = federate(write_study(tables, **settings), feeder("a"), breaker).rows
    np.testing.assert_allclose(rows, expected, rtol=0, atol=1e-7)


def test_loose_coupling_errs_less_as_the_exchange_shortens(write_study):
    def error(exchange):
        study = write_study(FAULT + port("a", 7), outputs=OUTPUTS, end=1.0, exchange=exchange)
        rows = federate(study, feeder("a", iterates=False)).rows
        return np.abs(rows[-1] - as_one_case(study)[-1]).max()

    long, short = error(0.04), error(0.005)
    assert long == error(0.04), "no answer depends on which thread is the faster"
    assert 1e-6 < short < long / 3 < 1e-2


@pytest.mark.parametrize(
    ("when", "iterates"), [("start", True), ("start", False), ("never", False)]
)
def test_the_start_is_flat_at_the_loads_that_feeders_settle_on(write_study, when, iterates):
    tables = port("a", 7, "from_load = false") + iteration(when)
    study = write_study(tables, outputs=["bus_7.vm", "port_a.p_drawn", "gen_*.omega"])
    rows = federate(study, feeder("a", 1e6, iterates)).rows

    assert abs(rows[0, 1] - gridoxide.Simulation(study).get("bus_7.vm")) > 0.005
    assert rows[0, 2] == pytest.approx(100 * rows[0, 1] ** 2, abs=1e-6)
    assert rows[0, 0] == 0 and np.ptp(rows[:, 1:], axis=0).max() < 1e-5


def lock_step(period, power):
    """As GridLAB-D: at each of its own steps, it answers the voltage of the step before."""

    def script(partner):
        h.helicsFederateSetTimeProperty(partner.federate, h.HELICS_PROPERTY_TIME_PERIOD, period)
        load = partner.publication("a/load", "complex", "VA")
        voltage, told = partner.subscription("grid/port_a.voltage"), []
        partner.start()
        for number in range(1, round(1 / period) + 1):
            partner.go_to(number * period)
            told.append(h.helicsInputGetComplex(voltage))
            h.helicsPublicationPublishComplex(load, power(partner.now, abs(told[-1]) / VOLTS))
        return told

    return script


def test_settling_time_for_a_feeder_that_answers_late(write_study):
    tables = "[helics]\nsettle = 0.3\n" + port("a", 7, "from_load = false", "period = 0.1")
    study = write_study(tables, outputs=["port_a.p_drawn", "gen_*.omega"])
    rows = federate(study, lock_step(0.1, lambda t, vm: 1e6 if t > 0.25 else 2e6)).rows

    assert rows[0, :2] == pytest.approx([0.3, 100])
    assert np.ptp(rows[:, 1:], axis=0).max() < 1e-5


def test_a_lagging_partner_is_read_at_the_voltage_that_it_saw(write_study):
    vm = gridoxide.Simulation(write_study()).get("bus_7.vm")
    own = f'hold = "admittance"\np = {3 * vm**2}'
    study = write_study(FAULT + port("a", 7, own, "lagging = true"), outputs=OUTPUTS)
    rows = federate(study, lock_step(0.02, lambda t, vm: 3e6 * vm**2)).rows
    np.testing.assert_allclose(rows[-1], as_one_case(study)[-1], rtol=0, atol=1e-6)


def test_period_ramp_and_the_matpower_wrappers_units(write_study):
    tables = (
        '[[port]]\nname = "a"\nbus = 7\nhold = "power"\n[[helics.port]]\nname = "a"\n'
        'load = "pcc/pq"\nload_unit = "MW"\nvoltage = "pcc/v"\nvoltage_unit = "kV"\n'
        "line_to_neutral = false\nperiod = 0.25\nramp = true\n"
    )

    def wrapper(partner):
        load, voltage = partner.publication("pcc/pq", "complex"), partner.subscription("pcc/v")
        partner.start()
        told = {0: h.helicsInputGetComplex(voltage)}
        for until in (0.5, FOR_EVER):
            for now in partner.grants(until):
                if h.helicsInputIsUpdated(voltage):
                    told[round(now, 6)] = h.helicsInputGetComplex(voltage)
            if until == 0.5:
                h.helicsPublicationPublishComplex(load, 40 - 10j)
        return told

    study = write_study(tables, outputs=["bus_7.v*", "port_a.*_drawn"])
    run = federate(study, wrapper)
    t, vm, va, p, q = run.rows.T
    assert list(run.partners[0]) == [0, 0.25, 0.5, 0.75, 1.0]
    assert run.partners[0][1.0] == pytest.approx(cmath.rect(230 * vm[-1], va[-1]))
    share = np.clip((t - 0.5) / 0.25, 0, 1)
    np.testing.assert_allclose(p + 1j * q, share * (40 - 10j), atol=1e-6)


PLAIN = '[[port]]\nname = "a"\nbus = 7\n[helics.subscribe]\n"port_a.p" = "a/p"\n'


def test_plain_power_is_drawn_at_the_voltage_last_published(write_study):
    def plant(partner):
        power = partner.publication("a/p", unit="kW")
        partner.start()
        for time in (0.13, 0.33):
            partner.go_to(time)
            h.helicsPublicationPublishDouble(power, 5e4)

    study = write_study(FAULT + PLAIN, exchange=0.08, outputs=["port_a.vm", "port_a.p_drawn"])
    t, vm, p = federate(study, plant).rows.T
    for published, later in ((0.08, 0.15), (0.32, 0.5)):
        told, row = vm[np.isclose(t, published)][-1], np.isclose(t, later)
        assert p[row] == pytest.approx(50 * vm[row] / told, rel=1e-9)


def test_plain_inputs_iterate_too(write_study):
    expected = alone(write_study(FAULT, outputs=OUTPUTS, **EXACT))
    study = write_study(FAULT + PLAIN + iteration(), outputs=OUTPUTS, **EXACT)
    np.testing.assert_allclose(
        federate(study, impedance("a/p", 300)).rows, expected, rtol=0, atol=1e-7
    )


def test_no_convergence_may_be_a_warning(write_study):
    tables = port("a", 7) + iteration(more='max_rounds = 2\nunconverged = "warn"')
    summary = federate(write_study(FAULT + tables, end=0.2), feeder("a")).summary
    assert summary["status"] == "completed" and summary["iteration"]["most_rounds"] == 2
    assert summary["iteration"]["unconverged"] > len(summary["warnings"]) == 5
    assert "At t = 0.1 s the ports do not converge in 2 rounds" in summary["warnings"][0]


@pytest.mark.parametrize("more", ["", "partners_iterate = false"])
@pytest.mark.parametrize("period", [0, 0.02])
@pytest.mark.parametrize("exponent", [0, 2])
def test_a_partner_that_misses_every_round_is_reported(write_study, more, period, exponent):
    """It answers only at its own steps. A constant power loses nothing by that."""

    def stepping(partner):
        load = partner.publication("a/load", "complex", "VA")
        voltage = partner.subscription("grid/port_a.voltage")
        partner.period(period), partner.start()
        for step in range(1, 21):
            vm = abs(h.helicsInputGetComplex(voltage)) / VOLTS
            h.helicsPublicationPublishComplex(load, 3e6 * vm**exponent + 0j)
            partner.go_to(0.02 * step)

    study = write_study(FAULT + port("a", 7) + iteration(tolerance=1e-6, more=more), end=0.4)
    warnings = federate(study, stepping).summary["warnings"]
    assert any("'a/load' keeps changing port_a" in each for each in warnings) == bool(exponent)


@pytest.mark.parametrize(("gain", "settles"), [(500, True), (6000, False)])
def test_a_swing_there_and_back_within_each_exchange_is_reported(write_study, gain, settles):
    """The partner answers both of an exchange's voltages, and so leaves it as it found it."""

    def regulator(partner):
        power, voltage = partner.publication("q"), partner.subscription("grid/bus_7.vm")
        partner.start()
        start = h.helicsInputGetDouble(voltage)
        for _ in partner.grants():
            if h.helicsInputIsUpdated(voltage):
                error = h.helicsInputGetDouble(voltage) - start
                h.helicsPublicationPublishDouble(power, np.clip(gain * error, -300, 300))

    step = '[[event]]\nt = 0.1\ntype = "load_step"\ntarget = "bus_7"\nq = 100.0\n'
    tables = '[[port]]\nname = "a"\nbus = 7\n[helics.subscribe]\n"port_a.q" = "q"\n'
    warnings = federate(write_study(step + tables), regulator).summary["warnings"]
    assert any("the coupling at port_a oscillates" in each for each in warnings) != settles
