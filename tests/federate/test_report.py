"""A federate's report: its timeline, and that it is written however the run ends."""

import html
import re

import helics as h
import numpy as np
import pytest

import gridoxide
from report_files import run_data, timeline_of
from threaded_federation import federate, impedance, sender


def subscribed(signal, key, more=""):
    return f'[[helics.input]]\nsignal = "{signal}"\nkey = "{key}"\n{more}\n'


def commander(partner):
    endpoint = partner.endpoint("<b>control")
    h.helicsEndpointAddDestinationTarget(endpoint, "grid/commands")
    partner.start()
    partner.go_to(0.1)
    trip = b'"type": "branch_trip", "target": "branch_8_9_1"'
    for message in b"{%b}" % trip, b'{"t": 0.3, %b}' % trip, b'{"type": "<i>"}':
        h.helicsEndpointSendBytesTo(endpoint, message, "grid/commands")
    partner.go_to(1.0)


def test_the_timeline_has_messages_switches_and_steps(write_study, tmp_path):
    tables = subscribed("branch_7_8_1.trip", "breaker") + subscribed("bus_9.dp", "plant")
    tables += subscribed("gen_1_1.dpref", "agc", "ramp = true")
    study = write_study(tables + '[[helics.endpoint]]\npartners = ["<b>control"]\n', end=0.6)
    steady = [(0.02 * k, 0.0) for k in range(5)]
    varying = [(0.3 + 0.02 * k, 1.0 + k) for k in range(10)]
    partners = [
        sender("breaker", [*steady, (0.4, 1.0), (0.42, 1.0)]),
        sender("plant", [*steady, (0.2, 50.0), (0.22, 50.0), *varying]),
        sender("agc", [*steady, (0.5, -10.0)]),
    ]
    federate(study, commander, *partners, report=tmp_path / "r.html")
    timeline = timeline_of(tmp_path / "r.html")
    assert timeline.pop(1)[1].startswith("<b>control: a command is refused: ")
    assert timeline == [
        (0.1, "<b>control: branch_8_9_1 opens"),
        (0.2, "plant: bus_9.dp set to 50"),
        (0.3, "plant: bus_9.dp set to 1, and 9 more until 0.48 s (the last: 10)"),
        (0.3, "<b>control: branch_8_9_1 opens, which changes nothing"),
        (0.4, "breaker: branch_7_8_1.closed set to false"),
        (0.5, "agc: gen_1_1.dpref set to -10"),
    ]
    network = run_data(tmp_path / "r.html")["network"]
    opened = [(round(t, 6), network["branches"][k][0]) for t, k, _ in network["switchings"]]
    assert opened == [(0.1, "branch_8_9_1"), (0.4, "branch_7_8_1")]


def test_iterations_and_new_starts_leave_no_trace(write_study, tmp_path):
    tables = """
        [[port]]
        name = "town"
        bus = 7
        [[helics.input]]
        signal = "port_town.p"
        key = "town"
        [helics.iteration]
        when = "always"
        [[event]]
        t = 0.1
        type = "bus_fault"
        target = "bus_8"
        [[relay]]
        name = "low"
        watch = "bus_8.vm"
        below = 0.5
        delay = 0.05
        action = { type = "clear_fault", target = "bus_8" }
    """
    report = tmp_path / "r.html"
    run = federate(write_study(tables, end=0.3), impedance("town", 80.0), report=report)
    assert run.summary["iteration"]["rounds"] > run.summary["iteration"]["instants"] > 0
    assert timeline_of(report) == [
        (0.1, "fault at bus_8"),
        (0.15, "relay low: fault cleared at bus_8"),
    ]
    np.testing.assert_array_equal(run_data(report)["t"], run.rows[:, 0])


def test_a_federation_that_fails_has_its_report(write_study, tmp_path):
    def failing(partner):
        sender("plant", [(0.1, 5.0)], until=0.2)(partner)
        h.helicsFederateGlobalError(partner.federate, 7, "the <market> did not clear")

    report = tmp_path / "r.html"
    with pytest.raises((gridoxide.GridoxideError, h.HelicsException)):
        federate(write_study(subscribed("bus_9.dp", "plant")), failing, report=report)
    [stopped] = re.findall(r'<p class="stopped">(.*?)</p>', report.read_text("utf-8"), re.S)
    assert "federation_failed" in stopped
    assert html.escape("the <market> did not clear") in stopped
    assert [text for _, text in timeline_of(report)] == [
        "plant: bus_9.dp set to 5",
        "the run stops",
    ]


@pytest.mark.slow
def test_the_command_writes_its_report_when_no_broker_answers(federation):
    grid = federation.grid(federation.study(), "--timeout", "0.5", "--report", "r.html")
    assert federation.outcome(grid).summary["status"] == "federation_failed"
    assert timeline_of(federation.folder / "r.html") == [(0, "the run stops")]
