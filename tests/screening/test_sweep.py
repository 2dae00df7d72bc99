import csv
import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

import gridoxide
from gridoxide.analysis.screening import Sweep
from gridoxide.study import load_study
from small_grids import event, fault

ALL = "branch", "unit", "bus"


def test_the_rows_do_not_depend_on_the_number_of_workers(wscc9, screened):
    alone = screened(wscc9(), *ALL)
    assert len(alone) == 9 + 3 + 9
    assert list(screened(wscc9(), *ALL, workers=4).items()) == list(alone.items())


def interrupted(study, record, after):
    sweep = Sweep(load_study(study), record, ALL)

    def progress():
        if sweep.done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep.run(2, progress=progress)
    sweep.drop_record()
    return sweep


def test_a_sweep_resumes_past_a_torn_line(wscc9, screened, tmp_path):
    study, record = wscc9(), tmp_path / "r"
    interrupted(study, record, after=5)
    record.write_bytes(record.read_bytes()[:-30])
    assert interrupted(study, record, after=9).resumed == 4
    sweep, delivered = Sweep(load_study(study), record, ALL), []
    sweep.run(progress=lambda: delivered.append(sweep.done))
    assert delivered == list(range(10, 22))
    assert sweep.ranked() == list(screened(study, *ALL).values())
    assert Sweep(load_study(study), record, ALL, bisect=True).resumed == 0


def test_a_sweep_is_not_resumed_once_a_model_reads_another_number(configs, tmp_path):
    for folder in "own_model", "kundur", "wscc9":
        shutil.copytree(configs / folder, tmp_path / folder)
    study, model = tmp_path / "own_model/study.toml", tmp_path / "own_model/lagged_droop.py"
    gain, record = tmp_path / "gain.txt", tmp_path / "r"
    reading = f"float(open({str(gain)!r}).read()) * wires.slip"
    model.write_text(model.read_text().replace("wires.slip", reading))
    gain.write_text("1.0")
    interrupted(study, record, after=1)
    assert Sweep(load_study(study), record, ALL).resumed >= 1
    gain.write_text("0.5")
    with pytest.raises(gridoxide.InputError, match="one of your models changed"):
        Sweep(load_study(study), record, ALL)


def test_a_record_of_anything_else_is_refused_and_kept(wscc9, tmp_path):
    study, record = wscc9(), tmp_path / "r"
    interrupted(study, record, after=1)
    written = record.read_text()

    def refuses(study, text, message):
        record.write_text(text)
        with pytest.raises(gridoxide.InputError, match=message):
            Sweep(load_study(study), record, ALL)
        assert record.read_text() == text

    refuses(study, written.replace('"version": 1', '"version": 2'), "Upgrade")
    refuses(study, "notes", "not the record of a sweep")
    refuses(wscc9(screen={"swing_limit": 2.0}), written, "another study")
    study, dynamics = wscc9(), study.with_name("case.dyr")
    dynamics.write_text(dynamics.read_text() + "\n")
    refuses(study, written, "another study")


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([event(0, "unit_trip", "gen_11_1")], "'it', event 1, target: .* Did you mean 'gen_1_1'"),
        ([event(3, "unit_trip", "gen_1_1")], "t = 3 s is outside the run"),
        ([event(0, "unit_trip", "gen_1_1", x=1.0)], r"\[\[contingency.event\]\] 1, key 'x'"),
        ([event(0, "unit_trip", "gen_1_1")], "no contingency has a fault that is cleared"),
        (fault("bus_7", 2.5, 2.6), "as late as 3.5 s"),
        ([], "key 'event'"),
    ],
)
def test_a_wrong_contingency_is_refused_before_any_is_run(wscc9, tmp_path, events, message):
    study = wscc9(contingency=[{"name": "it", "event": events}])
    with pytest.raises(gridoxide.InputError, match=message):
        Sweep(load_study(study), tmp_path / "r", bisect=True)
    assert not (tmp_path / "r").exists()


def test_the_command_stops_on_a_signal_and_then_finishes(wscc9, tmp_path):
    study = wscc9(solver={"end": 3.0, "step": 0.001}, event=fault("bus_7", 1.0, 1.1))
    words = ["screen", study, "--each", "bus", "--critical-clearing", "--workers", "1"]
    command = [sys.executable, "-m", "gridoxide", *words, "--json"]
    table, record = tmp_path / "study_screen.csv", tmp_path / "study_screen.csv.resume"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as first:
        try:
            while first.poll() is None and not (
                record.exists() and b'"row"' in record.read_bytes()
            ):
                time.sleep(0.01)
            first.send_signal(signal.SIGTERM)
            before = json.loads(first.communicate(timeout=60)[0])
        finally:
            first.kill()
    assert (first.returncode, before["status"]) == (130, "interrupted")
    kept = record.read_text().count('"row"')

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    after = json.loads(done.stdout)
    assert (after["status"], after["resumed"]) == ("completed", kept)
    assert "own events are left out" in after["warnings"][-1]
    written = csv.DictReader(table.read_text().splitlines())
    assert [(row["name"], float(row["critical_clearing"])) for row in written] == [
        (row["name"], row["critical_clearing"]) for row in after["contingencies"]
    ]
    assert table.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert after["total"] == 9
    assert not record.exists()
