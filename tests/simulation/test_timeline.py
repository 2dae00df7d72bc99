from typing import get_args

import pytest

import gridoxide
from gridoxide.simulation.results.timeline import describe_action, timeline
from gridoxide.study.actions import ActionType
from small_grids import event


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_it_holds_what_was_reached_and_goes_back_with_a_rollback(configs, method):
    events = [
        event(9.0, "unit_trip", "gen_2_1"),
        event(1.0, "branch_trip", "branch_8_9_1"),
        event(-1.0, "load_step", "bus_7", p=1.5),
    ]
    overrides = {"event": events, "solver": {"method": method}}
    simulation = gridoxide.Simulation(configs / "kundur" / "relay.toml", overrides)
    simulation.advance_to(0.5)
    simulation.checkpoint()
    assert simulation.advance_towards(5.0)
    assert (simulation.time, len(timeline(simulation))) == (1.0, 1)
    simulation.advance_to(5.0)
    (fired,) = simulation.relay_actions
    expected = [
        (0.0, "event", "load step at bus_7 (+1.5 MW)"),
        (1.0, "event", "branch_8_9_1 opens"),
        (fired["fired_at"], "relay", "relay shed: load step at bus_9 (-150 MW, -10 Mvar)"),
    ]
    assert timeline(simulation) == expected
    simulation.rollback()
    assert timeline(simulation) == expected[:1]


@pytest.mark.parametrize(
    ("kind", "settings", "text"),
    [
        ("bus_fault", {}, "fault at x_1"),
        ("line_fault", {"at": 0.3, "x": 0.01}, "fault on x_1 (at 30% of its length, x = 0.01 pu)"),
        ("bus_fault", {"unbalanced": "line_to_line"}, "fault at x_1 (line to line)"),
        ("clear_fault", {"x": 0.01}, "fault cleared at x_1"),
        ("branch_trip", {"end": "to"}, "x_1 opens (to end)"),
        ("shed", {"share": 0.07}, "load shed at x_1 (7%)"),
        ("set", {"value": False}, "x_1 set to false"),
        ("set", {"value": 1.02}, "x_1 set to 1.02"),
    ],
)
def test_an_action_is_told_with_its_settings(kind, settings, text):
    assert describe_action({"type": kind, "target": "x_1", **settings}) == text


@pytest.mark.parametrize("kind", [*get_args(ActionType), "alarm"])
def test_every_type_of_action_has_words(kind):
    assert "{odd}" in describe_action({"type": kind, "target": "{odd}", "value": 1.0})
