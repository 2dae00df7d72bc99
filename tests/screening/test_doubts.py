"""What `screen` says of an answer that may not stand."""

import pytest

import gridoxide
import one_machine as classical
from in_process import command
from small_grids import event, fault, one_machine, write_study


def search(study, *words):
    done = command("screen", study, "--out", study.with_name("t.csv"), "--workers", 1, *words)
    assert done.status == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("end", "method"), [(0.35, "trapezoidal"), (0.35, "rodas5p"), (3.0, None)])
def test_a_short_run_is_noted_just_when_it_overstates(tmp_path, screened, end, method):
    equal_area = classical.critical_time(classical.BOTH_LINES)
    solver = {"end": end, "method": method or "trapezoidal"}
    tables = {"solver": solver, "screen": {"longest_clearing": 0.3}}
    study = one_machine(tmp_path, classical.DYR, event=fault("bus_2", 0, 0.05), **tables)
    (row,) = screened(study, bisect=True).values()
    is_overstated = row["critical_clearing"] > equal_area + 0.001
    assert is_overstated == (end < 1)
    assert any("is overstated" in note for note in row["notes"]) == is_overstated
    if method == "trapezoidal":
        printed = search(study, "--critical-clearing")
        assert "Raise [solver] end" in printed and "drew warnings" not in printed


def test_rows_with_warnings_are_counted(wscc9):
    idle, slips = [event(0, "branch_close", "branch_5_7_1")], fault("bus_7", 0, 0.5)
    listed = [{"name": "idle", "event": idle}, {"name": "slips", "event": slips}]
    assert "A run drew warnings in 1: idle." in search(wscc9(contingency=listed))


def test_an_answer_beyond_the_models_range_gives_the_bracket_that_stands(
    reference, tmp_path, screened
):
    case = reference / "systems" / "hawaii40"
    grid = {"network": str(case / "case.raw"), "dynamics": str(case / "case.dyr")}
    tables = {
        "solver": {"end": 2.0},
        "screen": {"longest_clearing": 0.8, "clearing_resolution": 0.03},
    }
    study = write_study(tmp_path, "", "", grid, event=fault("bus_35", 0, 0.2), **tables)
    (row,) = screened(study, bisect=True).values()
    assert row["voltage_peak"] < 1.5 and row["critical_clearing"] == 0.4
    assert "a fault of 0.2 s is stable, and that a fault of 0.425 s is too long" in row["notes"][-2]


@pytest.mark.parametrize(("limit", "cure"), [(180, "write 3.14"), (270, "write 4.71"), (6.28, "")])
def test_a_swing_limit_in_degrees_gets_a_warning(tmp_path, limit, cure):
    study = one_machine(tmp_path, classical.DYR, screen={"swing_limit": limit})
    found = [each for each in gridoxide.Simulation(study).warnings if "swing_limit" in each]
    assert [cure in each for each in found] == [True] * bool(cure)
