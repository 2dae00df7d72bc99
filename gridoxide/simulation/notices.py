"""Puts what the engine reports into words. The native FMU is given the same texts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gridoxide.devices.boundary.ports import Ports
from gridoxide.engine import state
from gridoxide.engine.readout import journal
from gridoxide.engine.watch.tables import BLACKOUT, LOST_SYNCHRONISM
from gridoxide.errors import SimulationError
from gridoxide.system.script.relays import Armed
from gridoxide.system.system import System

SUBJECTS = "bus", "command", "port", "equation", "branch", "load", "device", "model_warning"


class Wording(NamedTuple):
    """`text` may hold a time, the name of a `subject` and a detail, in that order, as C would.

    One with no time is given once, however often its cause recurs.
    """

    subject: str
    text: str


AT = "At t = %.9g s, "
WARNINGS = {
    journal.RELAY_FIRED: Wording("model_warning", "At t = %.6g s, %s."),
    journal.ISLAND_DEAD: Wording(
        "bus",
        AT + "the island of %s (buses: %.0f) loses every source. The voltage there is zero until "
        "it is energised again.",
    ),
    journal.NO_EFFECT: Wording("command", "%s acted, but changed nothing."),
    journal.COLLAPSE: Wording(
        "bus",
        "Voltage collapse at %s: the loads had no solution nearby, so voltages jumped to another. "
        "More constant impedance in load_model, or a higher pqbrak, avoids that.",
    ),
    journal.HIGH_VOLTAGE: Wording(
        "bus",
        AT + "the voltage at %s is %.3g pu. Above 1.5 pu the models do not hold: loads are taken "
        "as impedances, and converters as conducting. Do not trust the results from here on. "
        "Look for inverters, capacitors or a port that feed too small an island. "
        "After a long fault, look at the exciters' ceilings.",
    ),
    journal.HIGH_SPEED: Wording(
        "equation",
        AT + "%s is %.3g pu, which no real machine survives. Do not trust the results from here "
        "on, or add a relay that trips it.",
    ),
    journal.NEGATIVE_LOAD: Wording(
        "bus",
        AT + "load steps have shed more than the load that %s still has, so it generates %.4g MW. "
        "A load_step stays when its load trips: shed less, or undo the step.",
    ),
    journal.ANSWER_BOUNDED: Wording(
        "port",
        AT + "%s is given more power than can flow at %.2g pu. In a dip it fades, as the grid's "
        "own constant-power loads do.",
    ),
    journal.COUPLING_SWINGS: Wording(
        "port",
        AT + "the coupling at %s oscillates or diverges: the partner's answers move its voltage by "
        "%.2g pu at an exchange, and do not settle. Do not trust the results. Give the port the "
        "hold that is most like the partner, set lagging if its answers are late, or iterate with "
        "relaxation. A partner that is stiffer than the grid cannot be coupled loosely.",
    ),
    journal.PARTNER_SLIPS: Wording(
        "bus", AT + "the grid slips a pole against the partner at %s: their sources are opposed."
    ),
    journal.GROWING_MODE: Wording(
        "equation",
        AT + "the grid is unstable: a mode grows, most of all in %s, at %.2f Hz. The steps are "
        "kept short enough to show it. `gridoxide modes` gives its damping.",
    ),
    journal.STEPS_TOO_SHORT: Wording(
        "bus",
        # "%.0s" passes over the name.
        AT + "rodas5p keeps needing steps as short as %.0s%.2g s. Where it would crawl, it takes "
        "fixed steps instead, which do not keep to the accuracy.",
    ),
    journal.PAST_NOSE: Wording(
        "bus",
        "%.0sThe grid starts past the nose of its voltage curve: the sources cannot hold up so "
        "much constant power from one instant to the next. More load raises the voltage, and any "
        "switching makes it jump. Use more constant impedance in load_model, or fewer "
        "grid-following inverters.",
    ),
    journal.SWING_GROWS: Wording(
        "port",
        AT + "the power at %s swings at %.2g Hz, and has grown for six cycles. The coupling's "
        "delay may be the cause, and not the grid. Run again with half the exchange, or iterate: "
        "if the swing then grows more slowly, it is the coupling.",
    ),
    journal.TAP_BOUNDED: Wording(
        "branch", "The tap of %s is ordered beyond its range, and stops at the end of it."
    ),
    journal.SIZE_BOUNDED: Wording(
        "load",
        "%s is given a size below 0, or a shed share outside 0 to 1, and takes the nearest that "
        "it can.",
    ),
    journal.PARAMETER_REFUSED: Wording(
        "device",
        AT + "a parameter of %s is not set to %.9g, since that breaks a rule of its model or "
        "changes the form of its equations. Set such a value under [parameters].",
    ),
}

LATE_PLAYBACK = (
    "The run starts at t = %.9g s, but the plant starts as it was at the recording's beginning, so "
    "the playback jumps. Do not trust the results. Start at 0, and set [playback] start instead."
)

_AT = "at t = %.9g s "
_CURE = (
    "; the worst equation is %s.\nCheck the data and the last commands near it, or try a smaller "
    "step or a load model with more constant impedance."
)
_DIVERGED = _AT + "the run has diverged: %s goes on to %.3g pu, beyond any physical range.\n"
# For a host that gets no verdict.
ENDINGS: dict[int, str] = {
    LOST_SYNCHRONISM: "Synchronism is lost at t = %.6g s. The grid is unstable, but runs on.",
    BLACKOUT: "The grid is blacked out at t = %.6g s: no source is left.",
}
# For each of the engine's failures: the status that a user sees, and the words.
FAILURES = {
    state.NEWTON_FAILED: (
        "newton_failed",
        Wording("equation", _AT + "Newton's method does not converge" + _CURE),
    ),
    state.SINGULAR: ("singular", Wording("equation", _AT + "the equations are singular" + _CURE)),
    state.CRAWLING: (
        "newton_failed",
        Wording("equation", _AT + "Newton's method does so badly that the run would crawl" + _CURE),
    ),
    state.VOLTAGE_DIVERGED: (
        "diverged",
        Wording(
            "bus",
            _DIVERGED.replace("%s", "the voltage at %s") + "Look for inverters, capacitors or a "
            "port that feed too small an island, or try a load model with more constant impedance.",
        ),
    ),
    state.SPEED_DIVERGED: (
        "diverged",
        Wording("equation", _DIVERGED + "Check that unit's data, or add a relay that trips it."),
    ),
    state.UNKNOWN_CODE: (
        "newton_failed",
        Wording("equation", _AT + "the engine meets a code that it does not know.\nReport this."),
    ),
}


def collect_notices(system: System, relay_actions: list[dict[str, Any]]) -> None:
    book = system.engine.journal
    count, book.notice_count = book.notice_count, 0
    columns = book.notice_kind, book.notice_index, book.notice_time, book.notice_detail
    for kind, index, time, detail in zip(*(each[:count].tolist() for each in columns), strict=True):
        if kind == journal.RELAY_FIRED:
            if warning := _model_warning(system.script.relays.relays[index]):
                system.warnings.warn(WARNINGS[kind].text % (time, warning))
            else:
                relay_actions.append(_relay_action(system, index, detail, time))
        elif kind == journal.ISLAND_DEAD:
            others = int(detail) - 1
            rest = f" and {others} more bus{'es' * (others > 1)} lose" if others else " loses"
            system.warnings.warn(
                f"At t = {time:.9g} s, {system.grid.buses.name[index]}{rest} every source. "
                "The voltage there is zero until it is energised again."
            )
        elif kind == journal.GROWING_MODE and system.study.part:
            system.warnings.warn(
                f"At t = {time:.6g} s, a mode would grow if the other parts' sources stood still, "
                "so the steps are kept short. `gridoxide modes` on the whole says if it does."
            )
        else:
            system.warnings.warn(_worded(system, WARNINGS[kind], time, index, detail))


def _model_warning(relay: Armed) -> str:
    """The words of a model's `warn_when`. They are empty for a relay that acts."""
    return relay.warning and f"{relay.name.partition('.')[0]}: {relay.warning}"


def _relay_action(system: System, index: int, crossed: float, fired: float) -> dict[str, Any]:
    relay, commands = system.script.relays.relays[index], system.engine.commands
    entry = {"name": relay.name, "crossed_at": crossed, "fired_at": fired}
    if relay.is_whole_table:
        return entry
    action = relay.action.model_dump(exclude_none=True)
    if relay.value_slot >= 0:
        write = commands.first_write[len(system.study.events) + index]
        action["value"] = float(commands.writes.value[write])
    return entry | {"action": action}


def failure(system: System, status: int) -> SimulationError:
    engine, (name, wording) = system.engine, FAILURES[status]
    time, worst = engine.clock.time, engine.newton.worst
    at = 2 * worst if wording.subject == "bus" else worst
    message = _worded(system, wording, time, worst, engine.ranges.reached)
    return SimulationError(message, name, time, system.equation_name(at))


def names_of(system: System, subject: str) -> Sequence[str]:
    if subject == "equation":
        return [system.equation_name(at) for at in range(system.engine.system.size)]
    if subject == "load":
        kinds = system.case.kinds
        return [name for kind in kinds for name in kind.names[: len(kind.admittance_buses())]]
    if subject == "model_warning":
        return [_model_warning(relay) for relay in system.script.relays.relays]
    if subject == "device":
        return [names[0] for group in system.groups if group.tuning.fields for names in group.names]
    return {
        "bus": system.grid.buses.name,
        "command": system.script.labels,
        "port": system.case.kind(Ports).names,
        "branch": system.grid.branches.name,
    }[subject]


def is_timed(wording: Wording) -> bool:
    return "t = %" in wording.text


def _worded(system: System, wording: Wording, time: float, index: int, detail: float) -> str:
    subject, text = wording
    name = (
        system.equation_name(index) if subject == "equation" else names_of(system, subject)[index]
    )
    values = (time, name, detail) if is_timed(wording) else (name, detail)
    return text % values[: text.count("%")]
