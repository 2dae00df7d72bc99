"""What has happened in a run, and when, in plain words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from gridoxide.simulation.simulation import Simulation

_PHRASES = {
    "bus_fault": "fault at {}",
    "line_fault": "fault on {}",
    "clear_fault": "fault cleared at {}",
    "branch_trip": "{} opens",
    "branch_close": "{} closes",
    "unit_trip": "{} trips",
    "unit_close": "{} reconnects",
    "bus_trip": "{} trips",
    "bus_close": "{} reconnects",
    "shunt_trip": "{} trips",
    "shunt_close": "{} reconnects",
    "load_step": "load step at {}",
    "shed": "load shed at {}",
    "set": "{} set",
    "alarm": "alarm at {}",
}
_SETTINGS = {
    "p": "{:+g} MW",
    "q": "{:+g} Mvar",
    "share": "{:g}%",
    "at": "at {:g}% of its length",
    "end": "{} end",
    "unbalanced": "{}",
    **{key: f"{key} = {{:g}} pu" for key in "rxgb"},
}
_IN_PERCENT = "share", "at"


class Happening(NamedTuple):
    time: float  # s
    kind: str  # "event", "relay" or "block"; a host may add kinds of its own
    text: str  # holds names from the user's files, so escape it in a page


def timeline(simulation: "Simulation") -> list[Happening]:
    """The scheduled events that the run has reached, and what relays and blocks did, by time."""
    system = simulation._system
    schedule = system.engine.events
    # The engine's own count goes back with a rollback, and stops short of a withheld event.
    reached = (system.study.events[each] for each in schedule.order[: schedule.next].tolist())
    happenings = [
        Happening(max(event.t, 0.0), "event", describe_action(event.model_dump()))
        for event in reached
    ]
    tables = {relay.name: relay.action for relay in system.script.relays.relays}
    for fired in simulation.relay_actions:
        action = fired.get("action") or tables[fired["name"]].model_dump()
        text = f"relay {fired['name']}: {describe_action(action)}"
        happenings.append(Happening(fired["fired_at"], "relay", text))
    for each in simulation._blocks.actions if simulation._blocks else ():
        text = f"block {each['name']}: {describe_action(each['action'])}"
        happenings.append(Happening(each["t"], "block", text))
    # At one instant, blocks act first.
    return sorted(happenings, key=lambda each: (each.time, each.kind != "block"))


def describe_action(action: Mapping[str, Any]) -> str:
    """Takes the keys of an [[event]], which a relay's action and a partner's command share."""
    kind = action["type"]
    text = _PHRASES[kind].format(action["target"])
    if kind == "set":
        value = action["value"]
        return f"{text} to {str(value).lower() if isinstance(value, bool) else f'{value:g}'}"
    details = [
        form.format(100 * action[key] if key in _IN_PERCENT else action[key]).replace("_", " ")
        for key, form in _SETTINGS.items()
        if action.get(key) is not None and kind != "clear_fault"
    ]
    return f"{text} ({', '.join(details)})" if details else text
