"""What `--report` does when a command is refused or cut short."""

import signal
import subprocess
import sys
import time

import pytest

from in_process import command
from report_files import run_data, timeline_of, two_areas
from small_grids import fault


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run", "screen"])
def test_an_interrupted_command_writes_its_report(configs, tmp_path, name):
    events = fault("bus_8", 0.1, 0.2)
    solver = {"end": 1e6, "output_interval": 1.0}
    study, report = two_areas(configs, tmp_path, event=events, solver=solver), tmp_path / "r.html"
    words = sys.executable, "-m", "gridoxide", name, study, "--report", report, "--out", "t.csv"
    begun = tmp_path / ("t.csv" if name == "run" else "t.csv.resume")
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 150
            while not (begun.exists() and begun.read_text().count("\n") > 9 * (name == "run")):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130, process.stderr.read()
        finally:
            process.kill()
    if name == "run":
        *happened, (stopped_at, text) = timeline_of(report)
        assert ([t for t, _ in happened], text) == ([0.1, 0.2], "the run stops")
        assert run_data(report)["t"][-1] == pytest.approx(stopped_at)
    else:
        assert "The sweep was interrupted" in report.read_text("utf-8")


def test_a_wrong_path_is_refused_before_the_run(configs, tmp_path):
    study = two_areas(configs, tmp_path)
    (tmp_path / "alias.html").symlink_to(tmp_path / "case.raw")
    refusals = {
        "r.pdf": "End its name with .html",
        "no/r.html": "folder",
        "alias.html": "own files",
    }
    for name in "run", "screen", "federate":
        for path, cause in refusals.items():
            done = command(name, study, "--report", tmp_path / path, "--out", tmp_path / "t.csv")
            assert done.status == 2
            assert cause in done.stderr
    assert not (tmp_path / "t.csv").exists()
