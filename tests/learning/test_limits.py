"""A learned model says when a run takes it beyond its recordings."""

import numpy as np
import pytest

import gridoxide
from small_grids import event, fault, radial


@pytest.fixture
def on_a_line(configs, tmp_path):
    """A study of the shipped feeder, with some of its arrays changed."""

    def study(arrays=(), fields=(), **tables):
        np.savez(tmp_path / "w.npz", **dict(np.load(configs / "learned/feeder.npz")) | dict(arrays))
        model = {"element": "load_3_1", "name": "LEARNEDLOAD", "weights": "w.npz"}
        return radial(tmp_path, model=[model | {"fields": dict(fields)}], **tables)

    return study


@pytest.mark.parametrize(
    ("arrays", "x", "length", "words"),
    [
        ({}, 0.01, 0.1, None),
        ({}, 0.01, 0.3, "lasted longer than any so deep"),
        ({}, 0.01, 0.05, "close to the edge of trip_1"),
        ({"edges": [[0.9, 0.01, 0.04, 0.06]]}, 0.3, 0.1, "close to the edge of trip_1"),
        ({"horizon": [0.2]}, 0.01, 0.1, "before they had settled"),
        ({"mixes": [[0.0]]}, 0.01, 0.1, "no recording had just these trips"),
        ({"reach": [[0, 0.01], [0, 0.01]]}, 0.01, 0.1, "power has gone far beyond"),
    ],
)
def test_a_run_that_goes_beyond_the_recordings_warns(on_a_line, arrays, x, length, words):
    events = fault("bus_2", 0.1, 0.1 + length, x=x)
    simulation = gridoxide.Simulation(on_a_line(arrays, event=events))
    simulation.advance_to(0.09)
    assert not simulation.warnings
    simulation.advance_to(0.5)
    assert [words in each for each in simulation.warnings] == [True] * bool(words)
    assert simulation.get("load_3_1.learnedload.outside") == bool(words)


def test_poor_weights_and_those_of_another_frequency_are_reported(on_a_line):
    said = " ".join(
        gridoxide.Simulation(on_a_line({"worst_error": [0.12], "hertz": [50]})).warnings
    )
    assert "miss a recording by 12%" in said and "trained at 50 Hz" in said
    assert not gridoxide.Simulation(on_a_line({"hertz": [59.98]})).warnings


def test_more_mw_than_the_load_has_is_a_repair(on_a_line):
    (warning,) = gridoxide.Simulation(on_a_line(fields={"mw": 60})).warnings
    assert "MW is more than its starting power" in warning
    with pytest.raises(gridoxide.InputError, match="MW is more than"):
        gridoxide.Simulation(on_a_line(fields={"mw": 60}, grid={"strict": True}))


def test_a_plant_that_flows_the_other_way_keeps_its_reactive_response(configs, tmp_path):
    """These weights are of a plant at 40 MW whose Q is 0.3·P0·V³."""
    weights = configs.parent / "tests/models/cases/plant.npz"
    for mw, words in ((40, ""), (-40, "flows the other way"), (10, "trained at 40 MW")):
        units = [(1, "1", 0, 1.0, 300, 0.1), (3, "1", mw, 1.0, 100, 0.2)]
        study = radial(
            tmp_path,
            source="4 2",
            raw={"buses": [(1, 3), (2, 1), (3, 2)], "units": units, "loads": [(2, 150, 20)]},
            model=[{"unit": "gen_3_1", "name": "LEARNEDPLANT", "weights": str(weights)}],
            event=fault("bus_2", 0.1, 0.2, x=0.3),
        )
        simulation = gridoxide.Simulation(study)
        read, said = simulation.reader("bus_3.vm", "gen_3_1.q"), " ".join(simulation.warnings)
        assert words in said if words else "LEARNEDPLANT" not in said
        start_vm, start_q = read()
        simulation.advance_to(0.15)
        vm, q = read()
        share = vm / start_vm
        assert q - start_q * share**2 == pytest.approx(
            0.3 * abs(mw) * (share**3 - share**2), rel=0.1
        )


@pytest.mark.parametrize(("opens", "closes"), [(0.0, 0.1), (0.1, 0.2), (0.1, 2.0)])
def test_behind_its_open_breaker_it_is_as_dead_as_on_a_dead_bus(on_a_line, opens, closes):
    def outage(target):
        events = [event(t, "set", target, value=t == closes) for t in (opens, closes)]
        simulation = gridoxide.Simulation(on_a_line(event=events))
        simulation.advance_to(closes + 0.1)
        return [simulation.get(f"load_3_1.{each}") for each in signals]

    signals = "learnedload.trip_1", "learnedload.outside", "p"
    by_breaker = outage("load_3_1.online")
    assert by_breaker[:2] == [1, closes > 1]
    assert by_breaker == pytest.approx(outage("branch_2_3_1.closed"), abs=1e-4)


def test_one_that_starts_off_is_untripped_when_it_is_connected(on_a_line):
    simulation = gridoxide.Simulation(on_a_line())
    simulation.initialise(values={"load_3_1.online": False})
    simulation.advance_to(0.5)
    simulation.set("load_3_1.online", True)
    simulation.advance_to(0.6)
    assert simulation.get("load_3_1.learnedload.trip_1") == 0
    assert simulation.get("load_3_1.p") > 30
