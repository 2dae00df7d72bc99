"""What can happen to the grid, at a set time or as a relay's action or a partner's command."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from gridoxide.study.table import Name, Problem, Table, Written

ActionType = Literal[
    "bus_fault",
    "line_fault",
    "clear_fault",
    "branch_trip",
    "branch_close",
    "unit_trip",
    "unit_close",
    "bus_trip",
    "bus_close",
    "shunt_trip",
    "shunt_close",
    "load_step",
    "shed",
    "set",
]
Unbalance = Literal["line_to_ground", "line_to_line", "double_line_to_ground"]

_NEGATIVE, _ZERO = ("r2", "x2"), ("r0", "x0")
_FAULT = ("r", "x", "g", "b", "unbalanced", *_NEGATIVE, *_ZERO)
SETTINGS_OF_TYPE: dict[ActionType, tuple[str, ...]] = {
    "bus_fault": _FAULT,
    "line_fault": ("at", *_FAULT),
    "clear_fault": ("r", "x"),
    "branch_trip": ("end",),
    "branch_close": ("end",),
    "unit_trip": (),
    "unit_close": (),
    "bus_trip": (),
    "bus_close": (),
    "shunt_trip": (),
    "shunt_close": (),
    "load_step": ("p", "q", "share"),
    "shed": ("share",),
    "set": ("value",),
}
SEQUENCE_KEYS: dict[Unbalance | None, tuple[str, ...]] = {
    None: (),
    "line_to_ground": _NEGATIVE + _ZERO,
    "line_to_line": _NEGATIVE,
    "double_line_to_ground": _NEGATIVE + _ZERO,
}
SETTINGS = frozenset(key for keys in SETTINGS_OF_TYPE.values() for key in keys)

Resistance = Annotated[float | None, Field(ge=0, description="a resistance in pu, 0 or more")]
SequenceReactance = Annotated[float | None, Field(gt=0, description="a reactance in pu, above 0")]


class Change(Table):
    """What every action has. A setting that the file does not give is None."""

    heading = "a relay's action"

    type: ActionType
    target: Name = Field(description='a name in quotes, such as "bus_8" or "branch_7_8_1"')
    r: Resistance = None
    x: float | None = Field(default=None, description="a reactance in pu, such as 0.01")
    g: float | None = Field(default=None, ge=0, description="a conductance in pu, 0 or more")
    b: float | None = Field(default=None, description="a susceptance in pu, such as -100.0")
    unbalanced: Unbalance | None = None
    r2: Resistance = None
    x2: SequenceReactance = None
    r0: Resistance = None
    x0: SequenceReactance = None
    at: float | None = Field(
        default=None, ge=0, le=1, description="a share of the line's length, from 0 to 1"
    )
    end: Literal["from", "to"] | None = None

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        kind = written.get("type")
        if not isinstance(kind, str) or kind not in SETTINGS_OF_TYPE:
            return
        yield from _foreign_settings(written)
        if kind in ("bus_fault", "line_fault"):
            yield from _fault_conflicts(written)
            yield from _unbalance_conflicts(written)
        if kind == "line_fault" and "at" not in written:
            yield Problem("at", "missing. Place the fault from 0, the bus named first, to 1.")
        if kind == "load_step":
            yield from _load_step_conflicts(written)
        if kind == "shed":
            yield from _shed_conflicts(written)
        if kind == "set" and "value" not in written:
            yield Problem("value", "missing. Write the input's new value: a number, true or false.")


ACTIVE, REACTIVE = "the added load in MW, such as 100.0", "the added load in Mvar, such as 20.0"
SHARE = "a fraction of the starting load, -1 or more (-0.1 sheds a tenth)"
VALUE = "a number, true or false"
Share = Annotated[float, Field(ge=-1)]


class Action(Change):
    """One change to the grid."""

    p: float | None = Field(default=None, description=ACTIVE)
    q: float | None = Field(default=None, description=REACTIVE)
    share: Share | None = Field(default=None, description=SHARE)
    value: bool | float | None = Field(default=None, description=VALUE)


class Event(Action):
    """An action at time `t`."""

    heading = "[[event]]"

    t: float = Field(description="a time in seconds, such as 1.0")


def _foreign_settings(written: Written) -> Iterator[Problem]:
    kind = written["type"]
    allowed = SETTINGS_OF_TYPE[kind]
    takes = f", which takes {', '.join(allowed)}" if allowed else ""
    for key in written:
        if key in SETTINGS and key not in allowed:
            yield Problem(key, f"does not apply to {kind}{takes}. Remove it, or change the type.")


def _fault_conflicts(written: Written) -> Iterator[Problem]:
    impedance, admittance = ([key for key in keys if key in written] for keys in ("rx", "gb"))
    if impedance and admittance:
        yield Problem(
            admittance[0], "the fault is also given as r or x. Keep one of the two forms."
        )
    if impedance and all(written[key] == 0 for key in impedance):
        text = "the fault has no impedance. For a bolted fault, leave both r and x out."
        yield Problem(impedance[-1], text)
    if admittance and all(written[key] == 0 for key in admittance):
        yield Problem(admittance[-1], "the fault would draw nothing. Give b, such as -100.0.")


def _unbalance_conflicts(written: Written) -> Iterator[Problem]:
    kind = written.get("unbalanced")
    # A kind that is misspelt, or is no text, has its own message.
    used = next((keys for each, keys in SEQUENCE_KEYS.items() if each == kind), _NEGATIVE + _ZERO)
    for key in (*_NEGATIVE, *_ZERO):
        if key in written and key not in used:
            cure = "Remove it." if kind else "Say which as 'unbalanced', or remove it."
            yield Problem(key, f"belongs to another kind of fault. {cure}")
        if key in used and key.startswith("x") and key not in written:
            sequence = "negative" if key in _NEGATIVE else "zero"
            yield Problem(
                key, f"missing. Give the grid's {sequence}-sequence reactance there, in pu."
            )


def _load_step_conflicts(written: Written) -> Iterator[Problem]:
    has_power = "p" in written or "q" in written
    if has_power and "share" in written:
        yield Problem("share", "the step is also given as p or q. Keep one of the two forms.")
    if not has_power and "share" not in written:
        yield Problem("p", "missing. Size the load_step with p (MW) and/or q (Mvar), or share.")


def _shed_conflicts(written: Written) -> Iterator[Problem]:
    given = written.get("share")
    shares = given if isinstance(given, list) else [given]
    if given is None or any(
        isinstance(each, int | float) and not 0 <= each <= 1 for each in shares
    ):
        yield Problem("share", "write the share to disconnect, from 0 to 1: 0.1 sheds a tenth.")
