"""Commands, their answers and log, telemetry and notices, through real HELICS filters."""

import heapq
import json
import math

import helics as h
import numpy as np
import pytest

import gridoxide
from threaded_federation import alone, federate

COMMANDS = '[[helics.endpoint]]\npartners = ["control"]\n'
TRIP = {"type": "branch_trip", "target": "branch_7_8_1"}
FAULT = '[[event]]\nt = 0.1\ntype = "bus_fault"\ntarget = "bus_8"\nx = 0.05\n'


def controller(*script, delay=0.0, plain=False, source="control"):
    """Sends (time, content[, destination]), and returns the messages that it receives."""

    targets = {to[0] if to else "grid/commands" for _, _, *to in script}

    def play(partner):
        endpoint, received = partner.endpoint("control", plain), []
        for target in targets if not plain else ():
            h.helicsEndpointAddDestinationTarget(endpoint, target)
        if delay:
            partner.delay(source, delay)
        partner.start()
        for time, content, *to in [*script, (1.1, None)]:
            for _ in partner.grants(time):
                received += partner.messages(endpoint)
            if content is not None:
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                h.helicsEndpointSendBytesTo(endpoint, data, to[0] if to else "grid/commands")
        return received

    return play


def scheduled(study, *events):
    return alone(study, event=[event | {"t": time} for time, event in events])


@pytest.mark.parametrize(
    ("core", "plain"), [("inproc", False), ("zmq", False), ("tcp", False), ("zmq", True)]
)
def test_a_delayed_command_gives_the_scheduled_event(write_study, tmp_path, core, plain):
    study, log = write_study(COMMANDS), tmp_path / "commands.jsonl"
    partner = controller((0.2, TRIP | {"id": 7}), delay=0.0373, plain=plain)
    run = federate(study, partner, core=core, log=log, broker_options="--globaltime" * plain)

    np.testing.assert_array_equal(run.rows, scheduled(study, (0.2373, TRIP)))
    [answer], moment = run.partners[0], pytest.approx(0.2373, abs=2e-9)
    assert (answer["id"], answer["outcome"], answer["t"]) == (7, "applied", 0.2373)
    assert answer["delivered"] == answer["granted"] == moment
    assert json.loads(log.read_text()) == {
        "version": 1,
        "endpoint": "grid/commands",
        "sender": "control",
        "id": 7,
        "received": moment,
        "due": None,
        "command": TRIP,
        "t": 0.2373,
        "outcome": "applied",
    }


def test_every_event_type_now_or_at_a_stated_time(write_study):
    events = [
        (0.1, {"type": "bus_fault", "target": "bus_8", "x": 0.05}),
        (0.1517, {"type": "clear_fault", "target": "bus_8"}),
        (0.2, TRIP),
        (0.3, TRIP | {"type": "branch_close"}),
        (0.4001, {"type": "unit_trip", "target": "gen_2_1"}),
        (0.41, {"type": "unit_close", "target": "gen_2_1"}),
        (0.5, {"type": "load_step", "target": "area_1", "share": -0.1}),
        (0.6, {"type": "set", "target": "gen_1_1.dvref", "value": 0.02}),
    ]
    study = write_study(COMMANDS)
    expected = scheduled(study, *events)
    np.testing.assert_array_equal(federate(study, controller(*events)).rows, expected)

    batch = [event | {"t": time, "id": f"at {time}"} for time, event in reversed(events)]
    run = federate(study, controller((0.0, batch)))
    np.testing.assert_array_equal(run.rows, expected)
    assert [each["outcome"] for each in run.partners[0]] == ["queued"] * 8 + ["applied"] * 8
    assert [each["t"] for each in run.partners[0][8:]] == [time for time, _ in events]


def test_bare_values_on_a_devices_own_endpoint(write_study):
    study = write_study(
        f'{COMMANDS}input = "branch_7_8_1.closed"\n'
        f'{COMMANDS}input = "bus_7.dp"\nkey = "battery"\nunit = "kW"\nscale = -1.0\n'
    )
    breaker = "grid/branch_7_8_1.closed"
    script = [
        (0.113, b"OPEN\0", breaker),
        (0.2, b"2.5e4", "battery"),
        (0.3, {"value": True, "t": 0.45, "id": "a"}, breaker),
        (0.5, b"ajar", breaker),
    ]
    run = federate(study, controller(*script))

    closed = "branch_7_8_1.closed"
    changes = [(0.113, closed, 0), (0.2, "bus_7.dp", -25), (0.45, closed, 1)]
    np.testing.assert_array_equal(run.rows, alone(study, changes))
    assert run.summary["commands"] == {"applied": 3, "unchanged": 0, "refused": 1}
    assert "and not 'ajar'" in run.summary["warnings"][0]


@pytest.mark.parametrize("core", ["zmq", "tcp"])
def test_bad_messages_are_refused_and_the_run_goes_on(write_study, tmp_path, core):
    marker, log = tmp_path / "evaluated", tmp_path / "commands.jsonl"
    bad = [
        (b"", "is not JSON"),
        (b"\xff\xfe", "not UTF-8"),
        (f"open({str(marker)!r}, 'w')".encode(), "is not JSON"),
        (b"[" * 9000, "is not JSON"),
        (b" " * 70_000, "70000 bytes"),
        (b'{"type": "load_step", "target": "bus_7", "p": NaN}', "finite"),
        (b'{"type": "load_step", "target": "bus_7", "p": 1e999}', "finite"),
        (b'{"type": "unit_trip", "target": "\\ud800"}', "is not JSON"),
        (3, "is an object"),
        ([], "is an object"),
        (TRIP | {"id": [1]}, "an id is"),
        (TRIP | {"t": "soon"}, "t is a time"),
        (TRIP | {"t": 10**400}, "t is a time"),
        (TRIP | {"t": 5}, "the run ends at 1 s"),
        (TRIP | {"version": 2}, "version 1"),
        (TRIP | {"type": ["melt"]}, "key 'type'"),
        (TRIP | {"tagret": "bus_7"}, "Did you mean 'target'?"),
        (TRIP | {"target": "branch_7_8_9", "t": 0.9, "id": "x"}, "no element 'branch_7_8_9'"),
    ]
    script = [(0.1, content) for content, _ in bad]
    script += [(0.5, TRIP | {"t": 0.3, "id": "late"}), (0.6, TRIP | {"id": "again"})]
    study = write_study(COMMANDS)
    run = federate(
        study, controller(*script), core=core, log=log, broker_options="--maxsize=100000"
    )

    np.testing.assert_array_equal(run.rows, scheduled(study, (0.5, TRIP), (0.6, TRIP)))
    reasons = [json.loads(line).get("reason", "") for line in log.read_text().splitlines()]
    assert [words for _, words in bad if not any(words in each for each in reasons)] == []
    assert run.summary["commands"] == {"applied": 1, "unchanged": 1, "refused": len(bad)}
    wrong, late, again = run.partners[0]
    assert (wrong["outcome"], wrong["t"], again["outcome"]) == ("refused", 0.1, "unchanged")
    assert "after its time" in late["reason"]
    assert not marker.exists()


def network(latency):
    """As the ns-3 bridge: reroutes messages to itself, and later sends each on its way."""

    def play(partner):
        endpoint, under_way = partner.endpoint("ns3", plain=True), []
        for source in ("control", "grid/commands", "grid/meter"):
            kind = h.HELICS_FILTER_TYPE_REROUTE
            reroute = h.helicsFederateRegisterFilter(partner.federate, kind, f"from_{source}")
            h.helicsFilterAddSourceTarget(reroute, source)
            h.helicsFilterSetString(reroute, "newdestination", "ns3")
        partner.start()
        while partner.now < 1.1:
            until = under_way[0][0] if under_way else 1.1
            partner.now = h.helicsFederateRequestTime(partner.federate, until)
            while h.helicsEndpointHasMessage(endpoint):
                message = h.helicsEndpointGetMessage(endpoint)
                heapq.heappush(under_way, (message.time + latency, id(message), message))
            while under_way and under_way[0][0] < partner.now + 1e-10:
                message = heapq.heappop(under_way)[2]
                message.source, message.destination = "ns3", message.original_destination
                message.time = partner.now
                h.helicsEndpointSendMessage(endpoint, message)

    return play


@pytest.mark.parametrize("core", ["inproc", "zmq"])
def test_a_network_federate_that_reroutes(write_study, core):
    meter = '[[helics.telemetry]]\nname = "meter"\nto = ["control"]\noutputs = ["bus_7.vm"]\n'
    study = write_study(COMMANDS + meter + "period = 0.25\n")
    partners = controller((0.2, TRIP | {"id": 1}), plain=True), network(0.0073)
    run = federate(study, *partners, core=core, broker_options="--globaltime", timeout=10)

    np.testing.assert_array_equal(run.rows, scheduled(study, (0.2073, TRIP)))
    assert run.summary["warnings"] == []
    delivered = [each["granted"] for each in run.partners[0]]
    assert delivered == pytest.approx([0.0073, 0.2146, 0.2573, 0.5073, 0.7573, 1.0073], abs=1e-8)


def test_relay_actions_and_warnings_go_out_at_their_instant(write_study):
    study = write_study(
        f'{FAULT}[[event]]\nt = 0.7001\ntype = "branch_trip"\ntarget = "branch_7_8_1"\n'
        '[[relay]]\nname = "fast"\nwatch = "gen_1_1.omega"\nabove = 1.001\ndelay = 0.0123\n'
        'action = { type = "branch_trip", target = "branch_7_8_1" }\n'
        '[helics.notices]\nto = ["control"]\n',
        exchange=0.5,
    )
    run, plain = federate(study, controller()), gridoxide.run(study)

    np.testing.assert_array_equal(run.rows, alone(study))
    [action], (relay, warning) = plain.summary["relay_actions"], run.partners[0]
    assert (relay["kind"], relay["name"], relay["action"]) == ("relay", "fast", TRIP)
    assert (relay["t"], relay["crossed_at"]) == (action["fired_at"], action["crossed_at"])
    assert relay["granted"] == pytest.approx(action["fired_at"], abs=2e-9)
    assert [warning["text"]] == plain.summary["warnings"]
    assert warning["granted"] == pytest.approx(0.7001, abs=2e-9)


def test_a_command_can_forestall_the_relay_that_the_grid_has_seen_coming(write_study):
    study = write_study(
        f'{FAULT}[[relay]]\nname = "low"\nwatch = "bus_8.vm"\nbelow = 0.8\ndelay = 0.2\n'
        'action = { type = "unit_trip", target = "gen_2_1" }\n'
        f'{COMMANDS}[helics.notices]\nto = ["control"]\n',
        exchange=0.5,
    )
    assert gridoxide.run(study).summary["relay_actions"]
    run = federate(study, controller((0.17, {"type": "clear_fault", "target": "bus_8"})))
    assert (run.summary["relay_actions"], run.partners) == ([], [[]])
    assert (np.diff(run.rows[:, 0]) >= 0).all()


def test_pmu_frames(write_study):
    study = write_study(
        '[[event]]\nt = 0.1\ntype = "unit_trip"\ntarget = "gen_2_1"\n[[helics.telemetry]]\n'
        'name = "pmu"\nto = ["control"]\npmu = ["bus_7", "branch_8_7_1"]\nperiod = 0.025\n',
        outputs=["bus_7.vm", "bus_7.va", "bus_7.freq", "bus_8.v*", "branch_8_7_1.*_from"],
    )
    run = federate(study, controller(delay=0.011, source="grid/pmu"))

    frames = run.partners[0]
    assert [frame["sequence"] for frame in frames] == list(range(41))
    assert [f["granted"] - f["t"] for f in frames] == pytest.approx([0.011] * 41, abs=2e-9)
    _, vm, va, freq, vm_8, va_8, p, q = run.rows[-1]
    current = np.conj((p + 1j * q) / (math.sqrt(3) * 230 * vm_8 * np.exp(1j * va_8)))
    assert frames[-1]["values"] == pytest.approx(
        {
            "bus_7.vm": vm,
            "bus_7.va": np.angle(np.exp(1j * va)),
            "bus_7.freq": freq,
            "bus_7.rocof": (freq - run.rows[-6, 3]) / 0.025,
            "branch_8_7_1.im": abs(current),
            "branch_8_7_1.ia": np.angle(current),
        }
    )


def test_noise_is_seeded_and_of_the_stated_size(write_study):
    def values(seed):
        study = write_study(
            '[[helics.telemetry]]\nname = "scada"\nto = ["control"]\nperiod = 0.005\n'
            'outputs = ["bus_*.vm", "area_1.ace", "gen_1_1.p_max"]\n'
            f'noise = {{ "bus_*.vm" = 0.01 }}\nseed = {seed}\n'
        )
        return np.array(
            [[*f["values"].values()] for f in federate(study, controller()).partners[0]]
        )

    first = values(1)
    np.testing.assert_array_equal(first, values(1))
    assert not np.array_equal(first, values(2))
    assert first[:, :-2].std(axis=0).mean() == pytest.approx(0.01, rel=0.05)
    assert np.ptp(first[:, -2:], axis=0).max() < 1e-4


def test_a_full_disk_leaves_whole_lines_in_the_log_and_the_partner_hears(
    write_study, tmp_path, room
):
    study, log = write_study(COMMANDS, outputs=["bus_7.vm"]), tmp_path / "commands.jsonl"
    partner, heard = controller(*[(0.1, TRIP | {"id": number}) for number in range(20)]), []

    def listener(*arguments):
        try:
            partner(*arguments)
        except h.HelicsException as error:
            heard.append(str(error))

    gridoxide.Simulation(study)
    with room(2000), pytest.raises(gridoxide.GridoxideError, match="jsonl: File too large"):
        federate(study, listener, log=log)
    numbers = [json.loads(line)["id"] for line in log.read_text().splitlines()]
    assert numbers == list(range(len(numbers))) and 0 < len(numbers) < 20
    assert "File too large" in heard[0]
