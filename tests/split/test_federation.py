"""Parts on a real broker: in threads, under `helics run`, and on hosts of their own."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from uuid import uuid4

import helics as h
import numpy as np
import pytest

import gridoxide
import gridoxide_federate
from gridoxide_federate.broker import address
from native_tools import need
from small_grids import event, fault
from split_grids import errors, run_parts, run_whole, split
from threaded_federation import PATIENCE, Partner, free_ports

BOLTED = fault("bus_8", 0.1, 0.15)
TIMES = np.arange(101) * 0.005
WITH_SCRIPTS = {**os.environ, "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}  # noqa: PTH120


def recorded(folder, names, times=TIMES):
    columns = {}
    for name in names:
        result = gridoxide.read_result(folder / f"{name}.csv")
        at = np.searchsorted(result.t, times + 1e-9) - 1
        columns |= {each: result[each][at] for each in result.names}
    return columns


def in_threads(studies, *partners, flags="", reports=False):
    """Returns each part's summary, or its error."""
    name = uuid4().hex
    broker = h.helicsCreateBroker(
        "inproc", name, f"-f{len(studies) + len(partners)} --loglevel=no_print {flags}"
    )

    def run(path):
        place = {"core": "inproc", "broker": name, "timeout": 30}
        place |= {"report": path.with_suffix(".html")} if reports else {}
        return gridoxide_federate.run(path, out=path.with_suffix(".csv"), **place)

    def play(script):
        partner = Partner(script.__name__, "inproc", f"--broker={name}")
        script(partner)
        h.helicsFederateDisconnect(partner.federate)

    with ThreadPoolExecutor(len(studies) + len(partners)) as pool:
        runs = [pool.submit(run, path) for path in studies.values()]
        plays = [pool.submit(play, script) for script in partners]
        outcomes = [each.exception() or each.result() for each in runs]
        wait(plays, PATIENCE)  # a partner hangs if the broker goes while it leaves
        h.helicsBrokerDisconnect(broker)
    for each in plays:
        each.result()
    return outcomes


@pytest.mark.parametrize("iterate", [True, False])
def test_the_federates_give_the_numbers_of_parts_in_one_process(kundur, tmp_path, iterate):
    studies = split(kundur(*BOLTED, end=0.5), tmp_path, iterate=iterate, into=3)
    summaries = in_threads(studies)
    expected, parts = run_parts(studies, TIMES)
    assert [e["part"]["iterated"] for e in summaries] == [
        e.summary()["iterated"] for e in parts.values()
    ]
    assert max(errors(recorded(tmp_path, studies), expected).values()) < 1e-8  # as printed


@pytest.mark.parametrize("iterate", [True, False])
def test_a_partner_of_both_parts_uses_the_keys_of_the_whole(kundur, tmp_path, iterate):
    """It draws power in one part, by a machine's speed in the other."""

    def damper(partner):
        power, speed = partner.publication("damper/p"), partner.subscription("grid/gen_1_1.omega")
        partner.subscription("grid/bus_9.vm"), partner.subscription("area_2/system.freq")
        partner.start()
        for _ in partner.grants(0.49):
            if h.helicsInputIsUpdated(speed):
                h.helicsPublicationPublishDouble(power, 2e4 * (h.helicsInputGetDouble(speed) - 1))

    study = kundur(*BOLTED, end=0.5, helics={"subscribe": {"bus_9.dp": "damper/p"}})
    study["interface"] = {"exchange": 0.02, "outputs": ["bus_*.vm", "gen_*.omega", "system.freq"]}
    studies = split(study, tmp_path, iterate=iterate, column="area")
    assert [each["status"] for each in in_threads(studies, damper)] == ["completed"] * 2
    whole = gridoxide.Simulation(study)
    for now in TIMES[:-1:4]:
        whole.advance_to(now)
        whole.set("bus_9.dp", 2e4 * (whole.get("gen_1_1.omega") - 1))
    whole.advance_to(0.5)
    found = recorded(tmp_path, studies)
    assert whole.get("bus_9.dp") > 20
    for name in ("bus_7.vm", "bus_9.vm", "gen_3_1.omega"):
        assert found[name][-1] == pytest.approx(whole.get(name), abs=1e-6 if iterate else 1e-4)


def test_long_messages_go_in_pieces_at_an_exchange_of_no_whole_nanoseconds(
    kundur, tmp_path, monkeypatch
):
    monkeypatch.setitem(address._LARGEST_TRANSFERS, "inproc", 100)
    study = kundur(*BOLTED, end=0.503)
    studies = split(study, tmp_path, iterate=True, column="area", exchange=1 / 120)
    assert [each["t"] for each in in_threads(studies, flags="--globaltime")] == [0.503] * 2
    found, expected = recorded(tmp_path, studies), run_whole(study, TIMES)[0]
    assert max(errors(found, expected, ".vm").values()) < 1e-3


def test_a_command_goes_to_the_owner_of_a_tie_and_a_report_is_written(kundur, tmp_path):
    heard = []

    def operator(partner):
        own = partner.endpoint("operator/desk")
        h.helicsEndpointAddDestinationTarget(own, "area_1/commands")
        partner.start()
        partner.go_to(0.1)
        order = {"type": "branch_trip", "target": "branch_7_8_1"}
        h.helicsEndpointSendBytes(own, json.dumps(order).encode())
        partner.go_to(0.5)
        heard.extend(partner.messages(own))

    tables = {"endpoint": [{}], "notices": {"to": ["operator/desk"]}}
    relay = {"name": "r", "watch": "bus_9.vm", "below": 0.96, "delay": 0.0512}
    relay["action"] = {"type": "shed", "target": "load_9_1", "share": 0.05}
    studies = split(
        kundur(end=0.5, helics=tables, relay=[relay]), tmp_path, iterate=True, column="area"
    )
    summaries = in_threads(studies, operator, reports=True)
    assert [each["status"] for each in summaries] == ["completed"] * 2
    whole = kundur(event(0.1, "branch_trip", "branch_7_8_1"), end=0.5, relay=[relay])
    assert (
        max(errors(recorded(tmp_path, studies), run_whole(whole, TIMES)[0], ".vm").values()) < 1e-4
    )
    assert (tmp_path / "area_2.html").exists()
    assert len(summaries[1]["relay_actions"]) == 1
    assert "crossed_at" in str(heard)


@pytest.mark.parametrize("flags", ["", "--globaltime"])
def test_a_partner_may_read_one_part_and_feed_another(kundur, tmp_path, flags):
    """And the first part subscribes to the second directly."""

    def relay(partner):
        power, speed = partner.publication("relay/p"), partner.subscription("grid/gen_1_1.omega")
        if flags:
            partner.flag("restrictive_time_policy")
        partner.start()
        for _ in partner.grants(0.29):
            if h.helicsInputIsUpdated(speed):
                h.helicsPublicationPublishDouble(power, 2e4 * (h.helicsInputGetDouble(speed) - 1))

    direct = {"signal": "bus_7.dp", "key": "grid/gen_3_1.p", "scale": 0.01}
    study = kundur(
        *BOLTED, end=0.3, helics={"subscribe": {"bus_9.dp": "relay/p"}, "input": [direct]}
    )
    study["interface"] = {"exchange": 0.02, "outputs": ["gen_*.omega", "gen_*.p"]}
    summaries = in_threads(split(study, tmp_path, column="area"), relay, flags=flags)
    assert [each["status"] for each in summaries] == ["completed"] * 2


def test_a_value_between_exchanges_acts_at_the_next(kundur, tmp_path):
    def market(partner):
        power = partner.publication("market/p")
        partner.subscription("grid/bus_9.vm")
        partner.start()
        partner.go_to(0.1021)
        h.helicsPublicationPublishDouble(power, 100.0)
        partner.go_to(0.5)

    study = kundur(end=0.5, helics={"subscribe": {"bus_7.dp": "market/p"}})
    studies = split(study, tmp_path, iterate=True, column="area")
    assert [each["status"] for each in in_threads(studies, market)] == ["completed"] * 2
    expected, _ = run_whole(kundur(event(0.105, "set", "bus_7.dp", value=100.0), end=0.5), TIMES)
    assert max(errors(recorded(tmp_path, studies), expected, ".vm").values()) < 1e-5


def test_a_feeder_at_a_port_starts_flat_and_rides_through_a_fault_elsewhere(kundur, tmp_path):
    def feeder(partner):
        power = partner.publication("feeder/load", "complex", "MVA")
        voltage = partner.subscription("grid/port_a.voltage")
        partner.start()
        for _ in partner.grants(0.499):
            if h.helicsInputIsUpdated(voltage):
                size = abs(h.helicsInputGetComplex(voltage)) ** 2
                h.helicsPublicationPublishComplex(power, 200 * size, 0.0)

    link = {"name": "a", "load": "feeder/load", "voltage_unit": "pu"}
    port = {"name": "a", "bus": 7, "hold": "admittance"}
    study = kundur(*BOLTED, end=0.5, port=[port], helics={"port": [link]})
    studies = split(study, tmp_path, iterate=True, column="area")
    assert [each["status"] for each in in_threads(studies, feeder)] == ["completed"] * 2
    expected, _ = run_whole(kundur(*BOLTED, end=0.5), TIMES)
    assert max(errors(recorded(tmp_path, studies), expected, ".vm").values()) < 1e-5


def test_a_part_that_fails_ends_the_others_with_its_name(kundur, tmp_path):
    runaway = event(0.1, "set", "gen_3_1.dpref", value=1e9)
    studies = split(
        kundur(runaway, end=5.0, parameters={"gen_3_1.tgov1.vmax": 1e9}), tmp_path, column="area"
    )
    other, failed = in_threads(studies)
    assert isinstance(failed, gridoxide.SimulationError)
    assert "the part area_2 has stopped" in str(other)
    assert gridoxide.read_result(tmp_path / "area_1.csv").t[-1] >= 0.1


def commands(folder, port, host="127.0.0.1"):
    """The runner's, for a broker at another address."""
    runner = json.loads((folder / "runner.json").read_text())
    for each in runner["federates"]:
        place = f"--port={port}" if each["name"] == "broker" else f"--broker {host}:{port}"
        each["exec"] = f"{each['exec'].replace('127.0.0.1', host)} {place}"
    (folder / "runner.json").write_text(json.dumps(runner))
    return {each["name"]: shlex.split(each["exec"]) for each in runner["federates"]}


@pytest.fixture
def start(tmp_path):
    started = []

    def call(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        options = {"cwd": tmp_path, "env": WITH_SCRIPTS, "start_new_session": True}
        started.append(subprocess.Popen(command, **pipes, **options))
        return started[-1]

    yield call
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate(timeout=PATIENCE)


@pytest.mark.slow
def test_helics_runs_the_runner(kundur, tmp_path, start):
    study = kundur(*BOLTED, end=0.5)
    studies = split(study, tmp_path, iterate=True, column="area")
    commands(tmp_path, free_ports())
    runner = start("helics", "run", "--path", "runner.json")
    assert runner.wait(2 * PATIENCE) == 0, runner.stdout.read()
    assert (
        max(errors(recorded(tmp_path, studies), run_whole(study, TIMES)[0], ".vm").values()) < 1e-5
    )


@pytest.mark.slow
def test_a_part_that_is_killed_ends_the_others_with_its_name(kundur, tmp_path, start):
    split(kundur(*BOLTED, end=1000.0), tmp_path, column="area")
    own = commands(tmp_path, free_ports())
    start(*own["broker"], "--tick=500ms", "--timeout=4s")
    survivor, victim = start(*own["area_1"]), start(*own["area_2"])
    deadline, file = time.monotonic() + PATIENCE, tmp_path / "area_2.csv"
    while not (file.exists() and file.stat().st_size > 50_000):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    victim.kill()
    words, _ = survivor.communicate(timeout=PATIENCE)
    assert (survivor.returncode, "the part area_2 has died" in words) == (1, True), words
    assert gridoxide.read_result(tmp_path / "area_1.csv").t[-1] > 0.15


@pytest.fixture
def hosts():
    """Makes network namespaces, joined by a bridge in the first and to nothing else."""
    ip, names = need("ip"), []

    def run(*words):
        return subprocess.run([ip, *words], capture_output=True, text=True, timeout=PATIENCE)

    def make(count):
        for number in range(count):
            name = f"gridoxide_{uuid4().hex[:8]}"
            if (done := run("netns", "add", name)).returncode:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(done.stderr)
            stack.callback(run, "netns", "delete", name)
            names.append(name)
            steps = [(name, "link add lan type bridge")]
            if number:
                steps = [(name, f"link add lan type veth peer name to{number} netns {names[0]}")]
                steps.append((names[0], f"link set to{number} master lan up"))
            steps += [(name, f"address add 192.0.2.{number + 1}/24 dev lan")]
            for place, step in (*steps, (name, "link set lan up"), (name, "link set lo up")):
                done = run("-n", place, *step.split())
                assert not done.returncode, done.stderr
        return [(ip, "netns", "exec", name) for name in names]

    with ExitStack() as stack:
        yield make


@pytest.mark.slow
def test_wecc240_on_four_hosts_with_the_broker_on_a_fifth(reference, tmp_path, hosts, start):
    folder = reference / "grids" / "wecc240"
    study = {
        "grid": {"network": str(folder / "case.raw"), "dynamics": str(folder / "case.dyr")},
        "solver": {"end": 0.5},
        "event": fault("bus_4001", 0.1, 0.18, x=0.01),
    }
    studies = split(study, tmp_path, iterate=True, column="area")
    own = commands(tmp_path, 23404, "192.0.2.1").values()
    for process in [start(*host, *command) for host, command in zip(hosts(5), own, strict=True)][
        ::-1
    ]:
        words, _ = process.communicate(timeout=120)
        assert process.returncode == 0, words
    assert max(errors(recorded(tmp_path, studies), run_whole(study, TIMES)[0]).values()) < 1e-5
