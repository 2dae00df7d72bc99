"""A federation gives the same bits in every run: those of one loop over `Simulation`."""

import random
import re
import time

import helics as h
import numpy as np
import pytest

import gridoxide
from block_cases import last_at_each_time
from threaded_federation import FOR_EVER, alone, federate, impedance, sender

STEP = '[[event]]\nt = 0.04\ntype = "load_step"\ntarget = "bus_9"\np = 200.0\n'
BOLTED = (
    '[[event]]\nt = 0.1\ntype = "bus_fault"\ntarget = "bus_8"\n'
    '[[event]]\nt = 0.16\ntype = "clear_fault"\ntarget = "bus_8"\n'
)
DER = '[helics.subscribe]\n"bus_7.dp" = "der/p"\n'
SHORT = {"end": 0.3, "outputs": ["system.freq", "bus_7.vm", "branch_7_8_1.p_from"]}
FREQ, RESTRICTIVE = "grid/system.freq", "restrictive_time_policy"


def droop(freq):
    return 2000 * (freq - 60)


def answerer(
    key="der/p", to=FREQ, law=droop, flags=(), period=0, until=FOR_EVER, target=None, step=None
):
    """Answers each value, and dawdles at random, as it would on a busy machine."""
    stops = np.arange(step, 0.35, step) if step else [until]

    def script(partner):
        heard, answer = partner.subscription(to), partner.publication(key)
        if target:
            h.helicsPublicationAddTarget(answer, target)
        h.helicsFederateEnterInitializingMode(partner.federate)
        partner.flag(*flags)
        partner.period(period)
        partner.start()
        for _ in (now for stop in stops for now in partner.grants(stop)):
            if h.helicsInputIsUpdated(heard):
                time.sleep(random.choice([0, 0, 0, 1e-3]))
                h.helicsPublicationPublishDouble(answer, law(h.helicsInputGetDouble(heard)))

    return script


def relay(key="der/p", to="middle", **how):
    return answerer(key, to, float, **how)


def in_one_loop(study, loads=("bus_7.dp",), changes=()):
    """Each load follows the droop at every exchange. `changes` lie between exchanges."""
    simulation, parts = gridoxide.Simulation(study), []
    exchanges = [(round(0.02 * k, 9), None, 0) for k in range(round(simulation.end / 0.02))]
    with simulation.record(lambda rows: parts.append(rows.copy())):
        for now, name, value in sorted([*exchanges, *changes]):
            simulation.advance_to(now)
            power = droop(simulation.get("system.freq"))
            for load, wanted in [(name, value)] if name else [(each, power) for each in loads]:
                if simulation.get(load) != wanted:
                    simulation.set(load, wanted)
        simulation.advance_to(simulation.end)
    return np.concatenate(parts)


def test_twenty_runs_give_one_file(write_study):
    study, files = write_study(STEP + DER, **SHORT), set()
    for core in ["zmq", "tcp"] + ["inproc"] * 18:
        rows = federate(study, answerer(), core=core).rows
        files.add(study.with_name("grid.csv").read_bytes())
    assert len(files) == 1
    np.testing.assert_array_equal(rows, in_one_loop(study))


@pytest.mark.parametrize(
    ("partners", "broker"),
    [
        ([answerer(flags=[RESTRICTIVE])], ""),
        ([answerer(flags=["wait_for_current_time_update"])], ""),
        ([answerer(period=0.02)], ""),
        ([answerer(until=h.HELICS_TIME_MAXTIME)], ""),
        ([answerer("middle"), relay()], ""),
        ([answerer("middle", flags=[RESTRICTIVE]), relay()], ""),
        ([answerer("middle"), relay(flags=[RESTRICTIVE])], ""),
        ([answerer("first"), relay("middle", "first"), relay()], "--globaltime"),
    ],
    ids=["restrictive", "waits", "period", "maxtime", "chain", "strict head", "strict tail", "3"],
)
def test_however_the_partners_keep_time(write_study, partners, broker):
    study = write_study(STEP + BOLTED + DER, **SHORT)
    run = federate(study, *partners, broker_options=broker)
    np.testing.assert_array_equal(run.rows, in_one_loop(study))
    assert run.summary["warnings"] == []


@pytest.mark.parametrize("steps", [(0.01, None), (1 / 60, None), (0.05, 0.03), (None, 0.03)])
def test_a_chain_whose_partners_step_between_exchanges(write_study, steps):
    study = write_study(STEP + BOLTED + DER, **SHORT)
    run = federate(study, answerer("middle", step=steps[0]), relay(step=steps[1]))
    np.testing.assert_array_equal(run.rows, in_one_loop(study))


@pytest.mark.parametrize("step", [None, 0.01])
def test_a_chain_that_helics_cannot_time_is_named_with_its_cure(write_study, step):
    chain = answerer("first", step=step), relay("middle", "first", step=step), relay(step=step)
    warning = federate(write_study(STEP + DER, **SHORT), *chain).summary["warnings"][0]
    assert "others: partner2." in warning and warning.endswith("the broker with --globaltime.")


@pytest.mark.parametrize(("relays", "named"), [(2, []), (3, ["partner3"])])
def test_a_chain_that_only_feeds_the_grid(write_study, relays, named):
    def source(partner):
        power = partner.publication("link0")
        partner.start(), partner.go_to(0.11)
        h.helicsPublicationPublishDouble(power, 5.0)
        partner.go_to(FOR_EVER)

    study = write_study(f'[helics.subscribe]\n"bus_7.dp" = "link{relays}"', **SHORT)
    run = federate(study, source, *(relay(f"link{k + 1}", f"link{k}") for k in range(relays)))
    assert re.findall(r"two others: (\w+)\.", " ".join(run.summary["warnings"])) == named


@pytest.mark.parametrize(
    ("how", "method"),
    [
        ({}, "rodas5p"),
        ({"flags": [RESTRICTIVE]}, "trapezoidal"),
        ({"until": h.HELICS_TIME_MAXTIME}, "trapezoidal"),
    ],
)
def test_several_answers_and_a_value_between_exchanges(write_study, how, method):
    changes = [(0.073, "bus_8.dp", 30.0), (0.211, "bus_8.dp", -10.0)]
    tables = STEP + BOLTED + DER + '"bus_8.dp" = "load"'
    study = write_study(tables, inputs=["bus_9.dp"], solver=f'method = "{method}"', **SHORT)
    second = answerer("other", target="grid/bus_9.dp", **how)
    run = federate(study, answerer(**how), second, sender("load", [(t, v) for t, _, v in changes]))
    np.testing.assert_array_equal(run.rows, in_one_loop(study, ["bus_7.dp", "bus_9.dp"], changes))


@pytest.mark.parametrize("iteration", ["", "partners_iterate = false"])
def test_iterated_ports_beside_a_partner_that_does_not_iterate(write_study, iteration):
    port = (
        '"port_a.p" = "a/p"\n[[port]]\nname = "a"\nbus = 7\n[helics.iteration]\nwhen = "always"\n'
    )
    study = write_study(STEP + BOLTED + DER + port + iteration, **SHORT)
    first, *others = (federate(study, impedance("a/p", 300), answerer()).rows for _ in range(3))
    assert all(np.array_equal(first, rows) for rows in others)


def two_grids(write_study, signal, tables="", exchange=0.02):
    """Each draws a third of the other's tie flow."""

    def write(other, rest, **settings):
        feed = f'signal = "{signal}"\nkey = "{other}/branch_7_8_1.p_from"\nscale = 0.3\n'
        return write_study(f"{rest}{tables}[[helics.input]]\n{feed}", **SHORT | settings)

    east = write("grid", STEP, exchange=exchange)
    east = east.rename(east.with_name("east.toml"))
    return write("east", BOLTED), east


def test_two_grids_that_feed_each_other(write_study):
    studies = two_grids(write_study, "bus_7.dp")
    grids, rows = [gridoxide.Simulation(study) for study in studies], ([], [])

    def trade(flows=None):
        flows = flows or [grid.get("branch_7_8_1.p_from") for grid in grids]
        for grid, flow in zip(grids, reversed(flows), strict=True):
            if grid.get("bus_7.dp") != 0.3 * flow:
                grid.set("bus_7.dp", 0.3 * flow)

    with (
        grids[0].record(lambda part: rows[0].append(part.copy())),
        grids[1].record(lambda part: rows[1].append(part.copy())),
    ):
        for number in range(16):
            flows = [grid.get("branch_7_8_1.p_from") for grid in grids] if number == 0 else None
            for grid in grids:
                grid.advance_to(round(0.02 * number, 9))
            if flows:  # those of initialising mode
                trade(flows)
            if number < 15:  # the values of the instant, and then those published once more
                trade(), trade()

    for core in ("inproc", "zmq"):
        run = federate(*studies, core=core)
        np.testing.assert_array_equal(run.rows, np.concatenate(rows[0]))
        np.testing.assert_array_equal(run.partners[0].rows, np.concatenate(rows[1]))


@pytest.mark.parametrize(
    ("more", "exchange"),
    [
        ("", 0.03),
        ("[helics]\nrestrictive = true\n", 0.02),
        ('[helics.iteration]\nwhen = "always"\n', 0.02),
    ],
)
def test_two_grids_that_feed_each_others_ports(write_study, more, exchange):
    studies = two_grids(write_study, "port_a.p", f'{more}[[port]]\nname = "a"\nbus = 9\n', exchange)
    first, second = (federate(*studies) for _ in range(2))
    np.testing.assert_array_equal(first.rows, second.rows)
    np.testing.assert_array_equal(first.partners[0].rows, second.partners[0].rows)
    # The fault of one has reached the other.
    assert abs(first.partners[0].rows[-1, 3] - alone(studies[1])[-1, 3]) > 0.1


def test_a_partner_that_never_lets_time_pass(write_study, monkeypatch):
    monkeypatch.setattr("gridoxide_federate.exchange.loop.MOST_REPLIES", 50)

    def nagger(partner):
        endpoint = partner.endpoint("control")
        h.helicsEndpointAddDestinationTarget(endpoint, "grid/commands")
        partner.flag(RESTRICTIVE)
        partner.start()
        while partner.now < FOR_EVER:
            h.helicsEndpointSendBytes(
                endpoint, b'{"type": "clear_fault", "target": "bus_8", "id": 1}'
            )
            next(partner.grants())
            list(partner.messages(endpoint))

    with pytest.raises(gridoxide.GridoxideError, match="time stands still at t = 0 s"):
        federate(write_study('[[helics.endpoint]]\npartners = ["control"]'), nagger)


PLAIN_ROUNDS = '[helics.iteration]\nwhen = "always"\npartners_iterate = false\ntolerance = 1e-9\n'
LOAD_STEPS = [(round(0.02 * k + 0.0071, 9), 150.0 * (k % 2)) for k in range(1, 14)]


def stepping_feeder(name, steps):
    """It answers each voltage as an impedance, and sends each (time, MW) of `steps` too."""

    def play(partner):
        power, load = partner.publication(f"{name}/p"), partner.publication(f"{name}/dp")
        voltage = partner.subscription("grid/bus_7.vm")
        partner.start()
        for stop, mw in [*steps, (FOR_EVER, 0.0)]:
            while partner.now < stop - 1e-10:
                if h.helicsInputIsUpdated(voltage):
                    answer = 300 * h.helicsInputGetDouble(voltage) ** 2
                    h.helicsPublicationPublishDouble(power, answer)
                partner.now = h.helicsFederateRequestTime(partner.federate, stop)
            if stop < FOR_EVER:
                h.helicsPublicationPublishDouble(load, mw)

    return play


def feeders_tables(names):
    ports = "".join(f'[[port]]\nname = "{name}"\nbus = 7\n' for name in names)
    powers = "".join(f'"port_{name}.p" = "{name}/p"\n' for name in names)
    loads = [f"{name}/dp" for name in names]
    return f'{ports}[helics.subscribe]\n"bus_7.dp" = {loads}\n{powers}{PLAIN_ROUNDS}'


def test_rounds_wait_for_a_partner_that_has_brought_the_instant_forward(write_study):
    """Its forecast was then still the grid's next exchange, and rounds passed unanswered."""
    expected = alone(write_study(**SHORT), [(t, "bus_7.dp", mw) for t, mw in LOAD_STEPS])
    study, feeder = write_study(feeders_tables("a"), **SHORT), stepping_feeder("a", LOAD_STEPS)
    first, *others = (federate(study, feeder, core="zmq") for _ in range(4))
    found, right = (last_at_each_time(each)[:, 2] for each in (first.rows, expected))
    assert found == pytest.approx(right, abs=1e-5)
    for other in others:
        assert other.summary["iteration"] == first.summary["iteration"]
        assert np.array_equal(other.rows, first.rows)


def test_a_partner_that_helics_lets_past_anothers_instant_is_named(write_study):
    """Whether it does so is a race, which a broker that keeps the time does not have."""
    sooner = [(round(t - 0.001, 9), -mw) for t, mw in LOAD_STEPS]
    study = write_study(feeders_tables("ab"), **SHORT)
    feeders = stepping_feeder("a", LOAD_STEPS), stepping_feeder("b", sooner)
    right = federate(study, *feeders, core="zmq", broker_options="--globaltime")
    assert right.summary["warnings"] == []
    for _ in range(2):
        run = federate(study, *feeders, core="zmq")
        is_named = any("had already granted" in each for each in run.summary["warnings"])
        assert is_named or run.rows == pytest.approx(right.rows, abs=1e-5)
