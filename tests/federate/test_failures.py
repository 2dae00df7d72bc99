"""Every way in which a federation goes wrong ends, with its cause named and results kept."""

import json
import math
import signal
import sys
import threading
import time
from pathlib import Path

import helics as h
import pytest
import typer
from typer.testing import CliRunner

import gridoxide
import threaded_federation as threaded
from gridoxide_federate.broker.partners import Partners
from gridoxide_federate.command import federate

SUBSCRIBE = '[helics.subscribe]\n"bus_7.dp" = "partner/load"'
COUPLED = {"publish": {"partner/load": ("double", "MW")}, "watch": {"grid/bus_7.vm": ""}}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stalled_federation(federation, *options):
    """Broker, grid and partner, once the partner has stopped asking for time at 0.5 s."""
    broker, grid = federation.broker(), federation.grid(federation.study(SUBSCRIBE), *options)
    partner = federation.partner(**COUPLED, until=0.5, then="stall")
    assert partner.stderr.readline() == "stalled\n"
    return broker, grid, partner


def assert_stopped_halfway(grid, status="federation_failed"):
    assert grid.summary["status"] == status
    assert 0.46 <= grid.summary["t"] <= 0.52
    assert grid.rows[-1, 0] == pytest.approx(grid.summary["t"])


@pytest.mark.parametrize(
    ("options", "rest", "words"),
    [
        ([], '[helics.subscribe]\n"bus_77.dp" = "a/b"', "there is no element 'bus_77'"),
        (["--core", "smoke"], "", "Use one of zmq"),
        (["--broker", "127.0.0.1:port"], "", "is not an address"),
        (["--timeout", "0"], "", "above 0"),
        (["--name", ""], "", "--name"),
        (["--realtime", "0"], "", "a speed above 0"),
        (["--log", "log.txt"], "", "must end in .jsonl"),
        (["--out", "missing/grid.csv"], "", "cannot write"),
    ],
)
def test_bad_input_is_refused_before_joining(federation, monkeypatch, options, rest, words):
    monkeypatch.chdir(federation.folder)
    place = "--broker", f"127.0.0.1:{federation.port}", "--out", "grid.csv", "--json"
    app = typer.Typer()
    app.command()(federate)
    result = CliRunner().invoke(app, [str(federation.study(rest)), *place, *options])
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (2, "bad_input")
    assert words in " ".join(result.stderr.split())
    assert not (federation.folder / "grid.csv").exists()


@pytest.mark.parametrize("core", ["zmq", "tcp"])
def test_no_broker(federation, core):
    federation.core = core
    grid = federation.outcome(federation.grid(federation.study(), "--timeout", "1"))
    assert (grid.status, grid.summary["status"]) == (1, "federation_failed")
    assert f"127.0.0.1:{federation.port}, no {core} broker answered within 1 s" in grid.errors


def test_a_federation_that_never_starts_leaves_the_last_results(federation):
    study, result = federation.study(), federation.folder / "grid.csv"
    result.write_text("t,bus_7.vm\n0,1\n1,0.5\n")
    grid = federation.outcome(federation.grid(study, "--timeout", "0.5"))
    assert grid.status == 1 and grid.rows.tolist() == [[0, 1], [1, 0.5]]
    federation.broker(1)
    assert federation.outcome(federation.grid(study)).rows.shape[0] > 2
    assert not list(federation.folder.glob("*.earlier"))


@pytest.mark.parametrize("core", ["zmq", "tcp"])
def test_broker_may_start_after_the_grid(federation, core):
    federation.core = core
    grid = federation.grid(federation.study())
    wait_until((federation.folder / "grid.csv").exists)
    time.sleep(1)
    federation.broker(1)
    assert federation.outcome(grid).summary["status"] == "completed"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("core", ["zmq", "tcp"])
def test_listens_on_loopback_only(federation, core):
    federation.core = core
    _, grid, _ = stalled_federation(federation)
    own = {str(each.readlink()) for each in Path(f"/proc/{grid.pid}/fd").iterdir()}
    tables = [table.read_text() for table in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]
    assert {address.partition(":")[0] for address in listening} == {"0100007F"}


def test_partner_never_joins(federation):
    broker = federation.broker()
    grid = federation.outcome(federation.grid(federation.study(SUBSCRIBE), "--timeout", "2"))
    assert grid.status == 1
    assert "did not start within 2 s" in grid.errors and "Joined so far: grid." in grid.errors
    broker.wait(timeout=20)


def test_name_is_taken(federation):
    federation.broker(3)
    grids = [federation.grid(federation.study()) for _ in range(2)]
    wait_until(lambda: any(grid.poll() is not None for grid in grids))
    refused = federation.outcome(next(grid for grid in grids if grid.poll() is not None))
    assert refused.status == 1
    assert "cannot join as 'grid'" in refused.errors and "duplicate" in refused.errors


def test_partner_is_killed(federation):
    _, grid, partner = stalled_federation(federation, "--timeout", "3")
    partner.kill()
    grid = federation.outcome(grid)
    assert grid.status == 1
    assert "no time was granted for 3 s" in grid.errors and "waits for: partner." in grid.errors
    assert_stopped_halfway(grid)


def test_broker_notices_the_killed_partner_first(federation):
    federation.broker(2, "--tick=500ms", "--timeout=2s")
    grid = federation.grid(federation.study(SUBSCRIBE), "--timeout", "inf")
    federation.partner(**COUPLED, until=0.5, then="die")
    grid = federation.outcome(grid)
    assert grid.status == 1
    assert "has died" in grid.errors
    assert_stopped_halfway(grid)


def test_broker_is_killed(federation):
    broker, grid, _ = stalled_federation(federation, "--timeout", "3")
    broker.kill()
    grid = federation.outcome(grid)
    assert grid.status == 1
    assert "has stopped answering" in grid.errors
    assert_stopped_halfway(grid)


@pytest.mark.parametrize("watch", [COUPLED["watch"], {}], ids=["coupled", "one way"])
def test_partner_leaves_early(federation, watch):
    plan = COUPLED | {"watch": watch, "send": [(0.3, "partner/load", 10.0)], "until": 0.5}
    grid, _ = federation.run(federation.study(SUBSCRIBE), **plan)
    assert (grid.status, grid.rows[-1, 0]) == (0, 1.0)
    [warning] = grid.summary["warnings"]
    assert "'partner' left before" in warning and "after t = 0.3 s" in warning
    assert "bus_7.dp" in warning and warning in grid.errors


def test_partner_raises_a_global_error(federation):
    grid, _ = federation.run(federation.study(SUBSCRIBE), **COUPLED, until=0.5, then="global_error")
    assert grid.status == 1
    assert "the market did not clear" in grid.errors
    assert_stopped_halfway(grid)


@pytest.mark.parametrize(("at", "broker"), [(None, ""), (0.5, ""), (0.5, "--globaltime")])
def test_partner_raises_a_local_error(write_study, at, broker):
    def market(partner):
        partner.publication("partner/load"), partner.subscription("grid/bus_7.vm")
        if at is None:
            h.helicsFederateEnterInitializingMode(partner.federate)
        else:
            partner.start(), partner.go_to(at)
        h.helicsFederateLocalError(partner.federate, 7, "no clearing price")

    words = "the partner 'partner0' has raised an error: 'no clearing price'"
    with pytest.raises(gridoxide.GridoxideError, match=words):
        threaded.federate(write_study(SUBSCRIBE), market, broker_options=broker, timeout=math.inf)


def test_local_error_is_quoted_if_it_comes_while_the_grid_asks_for_errors(write_study, monkeypatch):
    is_asking, ask = threading.Event(), Partners.failed

    def ask_slowly(partners):
        is_asking.set()
        wait_until(lambda: ask(partners))
        return ask(partners)

    def market(partner):
        partner.publication("partner/load"), partner.subscription("grid/bus_7.vm")
        partner.start()
        assert is_asking.wait(60)
        h.helicsFederateLocalError(partner.federate, 7, "no clearing price")

    monkeypatch.setattr(Partners, "failed", ask_slowly)
    with pytest.raises(gridoxide.GridoxideError, match="an error: 'no clearing price'"):
        threaded.federate(write_study(SUBSCRIBE), market, timeout=20)


def test_local_error_of_a_mere_listener_stops_nothing(write_study):
    def recorder(partner):
        partner.subscription("grid/bus_7.vm")
        partner.start(), partner.go_to(0.1)
        h.helicsFederateLocalError(partner.federate, 7, "the disk is full")

    run = threaded.federate(write_study(SUBSCRIBE), recorder, threaded.sender("partner/load", []))
    assert (run.summary["status"], run.rows[-1, 0]) == ("completed", 1.0)


def test_leaving_early_may_be_fatal(write_study):
    study = write_study(f'[helics]\npartner_leaves = "stop"\n{SUBSCRIBE}')
    with pytest.raises(gridoxide.GridoxideError, match="'partner0' left before"):
        threaded.federate(study, threaded.sender("partner/load", [], until=0.5))
    assert 0.48 <= threaded.rows_of(study.with_name("grid.csv"))[-1, 0] <= 0.52

    def deaf(partner):
        partner.publication("partner/load"), partner.start(), partner.go_to(0.5)

    with pytest.raises(gridoxide.GridoxideError, match=r"'partner0' left before.* nothing at all"):
        threaded.federate(study, deaf)
    run = threaded.federate(study, threaded.sender("partner/load", [], until=0.98))
    assert run.summary["warnings"] == []


def test_a_wait_among_plain_endpoints_names_the_cure(write_study):
    def stalled(partner):
        partner.publication("partner/load"), partner.subscription("grid/bus_7.vm")
        partner.endpoint("mail", plain=True), partner.start()
        while h.helicsCoreIsConnected(h.helicsFederateGetCore(partner.federate)):
            time.sleep(0.05)

    with pytest.raises(gridoxide.GridoxideError, match=r"as at partner0: .* with --globaltime"):
        threaded.federate(write_study(SUBSCRIBE), stalled, timeout=2)


@pytest.mark.parametrize(
    ("publish", "words"),
    [
        ({"partner/loads": ("double", "MW")}, "publishes. Did you mean 'partner/loads'?"),
        ({"partner/load": ("double", "kvar")}, "is in 'kvar', which does not convert for bus_7.dp"),
        ({"partner/load": ("complex", "MW")}, "has the type complex"),
    ],
)
def test_wrong_wiring_is_refused_and_the_partner_told(federation, publish, words):
    grid, partner = federation.run(federation.study(SUBSCRIBE), **COUPLED | {"publish": publish})
    assert grid.status == 2
    assert words in grid.errors
    # HELICS gives a partner that is still initialising a vague error; the broker logs ours.
    assert partner["error"]
    assert words in federation.processes[0].communicate(timeout=20)[0]


def test_mistyped_endpoint(federation):
    study = federation.study('[[helics.endpoint]]\npartners = ["controll"]')
    grid, _ = federation.run(study, endpoints=["control"])
    assert grid.status == 2
    assert "'controll', which no federate has. Did you mean 'control'?" in grid.errors


def test_sender_of_commands_leaves_early(federation):
    study = federation.study('[[helics.endpoint]]\npartners = ["control"]')
    grid, _ = federation.run(study, endpoints=["control"], until=0.5)
    [warning] = grid.summary["warnings"]
    assert grid.status == 0 and "'partner' left before" in warning


def test_ports_do_not_converge(federation):
    study = federation.study(
        '[[event]]\nt = 0.5\ntype = "bus_fault"\ntarget = "bus_8"\nx = 0.05\n'
        '[[port]]\nname = "a"\nbus = 7\nhold = "power"\n[helics.subscribe]\n"port_a.p" = "p"\n'
        '[helics.iteration]\nwhen = "always"\nmax_rounds = 2\npartners_iterate = false'
    )
    answer = {"grid/bus_7.vm": ("p", 300.0)}
    plan = COUPLED | {"publish": {"p": ("double", "")}, "answer": answer}
    grid, partner = federation.run(study, **plan)
    assert grid.status == 1
    assert_stopped_halfway(grid, "not_converged")
    assert "port_a still moves" in grid.errors and "do not converge" in partner["error"]


def test_solver_failure_reaches_the_partner(federation):
    # No voltage can carry a constant power that does not fade through a bolted fault.
    study = federation.study(
        '[[event]]\nt = 0.5\ntype = "bus_fault"\ntarget = "bus_6"\n' + SUBSCRIBE,
        grid='load_model = "constant_power"\npqbrak = 1e-9',
    )
    grid, partner = federation.run(study, **COUPLED)
    assert grid.status == 1
    assert_stopped_halfway(grid, "newton_failed")
    assert grid.errors.partition("error: ")[2].splitlines()[0] in partner["error"]


def test_interrupt_while_waiting(federation):
    _, grid, _ = stalled_federation(federation, "--timeout", "inf")
    grid.send_signal(signal.SIGINT)
    grid = federation.outcome(grid)
    assert grid.status == 130
    assert_stopped_halfway(grid, "interrupted")


def test_termination_while_computing_reaches_the_partner(federation):
    federation.broker()
    grid = federation.grid(federation.study(SUBSCRIBE, end=1e6, exchange=1e6))
    partner, csv = federation.partner(**COUPLED, until=2e6), federation.folder / "grid.csv"
    wait_until(lambda: csv.exists() and csv.stat().st_size > 10_000)
    grid.terminate()
    grid = federation.outcome(grid)
    assert (grid.status, grid.summary["status"]) == (130, "interrupted")
    assert 0 < grid.rows[-1, 0] == pytest.approx(grid.summary["t"])
    assert "grid: interrupted" in federation.report(partner)["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_a_full_disk_stops_the_federation_and_leaves_whole_rows(federation, monkeypatch):
    import resource

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or Python would keep files cut short
    federation.broker()
    grid, rows = federation.grid(federation.study(SUBSCRIBE)), federation.folder / "grid.csv"
    wait_until(rows.exists)
    resource.prlimit(grid.pid, resource.RLIMIT_FSIZE, (3000, 3000))
    federation.report(federation.partner(**COUPLED))
    grid = federation.outcome(grid)
    assert grid.status == 1 and "error: cannot write grid.csv: File too large" in grid.errors
    assert len(grid.rows) > 5 and rows.read_bytes().endswith(b"\n")
