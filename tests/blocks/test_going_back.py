"""Rollbacks and snapshots give the bits of a run that never went back."""

import gc
import tempfile
from collections import Counter

import fmpy
import numpy as np
import pytest

import gridoxide
from block_cases import BOLTED, Fault, block, description, grid, recorded, rows_of_run, write_fmu


def stumble(simulation):
    """Before each real advance, a trial that goes further, and astray."""
    for time in (0.05, 0.1, 0.135, 0.2, 0.3, 0.4):
        simulation.checkpoint()
        simulation.set("bus_7.dq", 200.0)
        simulation.advance_to(time + 0.07)
        simulation.rollback()
        simulation.advance_to(time)
    simulation.commit()


def cut_alike(simulation):
    for time in (0.05, 0.1, 0.135, 0.2, 0.3, 0.4):
        simulation.advance_to(time)


@pytest.mark.parametrize(
    ("version", "state", "method"),
    [
        (2, True, "trapezoidal"),
        (3, True, "rodas5p"),
        (2, False, "rodas5p"),
        (3, False, "trapezoidal"),
    ],
)
def test_a_rollback_leaves_no_trace(lag, tmp_path, version, state, method):
    diary = tmp_path / "diary"
    table = block(lag(version, state=state), diary=str(diary))
    study = grid(block=[table], event=BOLTED, solver={"method": method})
    simulation = gridoxide.Simulation(study)
    rows, starts = recorded(simulation, stumble), diary.read_text().count("start")

    assert np.array_equal(rows, rows_of_run(study, cut_alike))
    assert simulation.warnings == []
    assert starts == (2 if state else 7)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Fault.FORGETS, "gives other outputs than before"),
        (Fault.NO_STATE, "'error' from fmi2GetFMUstate"),
    ],
)
def test_a_state_that_is_not_whole_is_found_out(lag, fault, reason):
    study = grid(block=[block(lag(), fault=fault)], event=BOLTED)
    simulation = gridoxide.Simulation(study)

    assert np.array_equal(recorded(simulation, stumble), rows_of_run(study))
    (warning,) = simulation.warnings
    assert reason in warning
    assert warning.endswith("it is run again from the start.")


def test_a_block_that_does_not_repeat_itself_cannot_go_back(lag):
    simulation = gridoxide.Simulation(grid(block=[block(lag(state=False), fault=Fault.RANDOM)]))
    with pytest.raises(gridoxide.SimulationError, match=r"'lag'.* cannot go back.* t = 0.02 s"):
        stumble(simulation)


def test_many_long_replays_draw_a_warning(lag):
    simulation = gridoxide.Simulation(grid(block=[block(lag(state=False), 0.005, {}, {})]))
    simulation.advance_to(4.0)
    simulation.checkpoint()
    for _ in range(27):
        simulation.rollback()
        simulation.advance_to(4.005)
    assert "grows ever slower" in simulation.warnings[0]


@pytest.mark.parametrize("state", [True, False])
def test_a_snapshot_goes_back_forward_and_to_another_simulation(lag, state):
    study = grid(block=[block(lag(3, state=state))], event=BOLTED)
    simulation, saved = gridoxide.Simulation(study), []
    for time in (0.0, 0.15, 0.31, 0.5):
        simulation.advance_to(time)
        saved.append(simulation.snapshot())
    expected = simulation.read_outputs()

    for target, at in [(simulation, 1), (simulation, 0), (gridoxide.Simulation(study), 2)]:
        target.restore(saved[0])
        target.restore(saved[at])
        target.advance_to(0.5)
        assert np.array_equal(target.read_outputs(), expected)


def test_an_initialise_that_fails_leaves_the_block_as_it_was(lag):
    inputs = {"u": "port_svc.vm", "n": {"signal": "port_svc.vm", "factor": -1e3, "offset": 1210.0}}
    study = grid(block=[block(lag(3), inputs=inputs)])

    def interrupted(simulation):
        simulation.advance_to(0.1)
        simulation.set("bus_9.dp", 20.0)
        if is_tried:
            with pytest.raises(gridoxide.SimulationError, match="which is of type UInt8"):
                simulation.initialise(0.0, {"bus_7.dq": 80.0})

    is_tried = False
    expected = rows_of_run(study, interrupted)
    is_tried = True
    assert np.array_equal(rows_of_run(study, interrupted), expected)


@pytest.mark.parametrize("version", [2, 3])
def test_instances_states_and_folders_are_freed(lag, tmp_path, monkeypatch, version):
    fmu, diary, scratch = lag(version), tmp_path / "diary", tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    simulation = gridoxide.Simulation(grid(block=[block(fmu, diary=str(diary))]))
    stumble(simulation)
    for step in range(21, 35):
        simulation.snapshot()
        simulation.advance_to(step * 0.02)
    assert len(list(scratch.iterdir())) == 1
    del simulation
    gc.collect()

    calls = Counter(diary.read_text().split())
    assert calls["start"] == calls["terminate"] == calls["free"] == 2
    assert calls["save"] == calls["drop"] > 8
    assert not list(scratch.iterdir())


def test_close_frees_at_once(lag, tmp_path):
    diary = tmp_path / "diary"
    simulation = gridoxide.Simulation(grid(block=[block(lag(), diary=str(diary))]))
    simulation.close()

    assert diary.read_text().split() == ["start", "terminate", "free"]
    with pytest.raises(gridoxide.InputError, match="has been closed"):
        simulation.advance_to(0.1)


def test_an_fmu_that_starts_once_in_a_process_is_loaded_again(binary, tmp_path):
    once = '<CoSimulation canBeInstantiatedOnlyOncePerProcess="true"'
    xml = description(2, state=False).replace("<CoSimulation", once)
    fmu = write_fmu(tmp_path / "once.fmu", xml, {fmpy.platform: binary(2)})
    # With this fault, its output tells how often the binary has been started.
    study = grid(block=[block(fmu, fault=Fault.RANDOM)], event=BOLTED)

    assert np.array_equal(rows_of_run(study, stumble), rows_of_run(study))
