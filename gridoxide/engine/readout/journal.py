"""Notices for the host, which words them."""

from gridoxide.engine.state import Engine
from gridoxide.native import compiled

RELAY_FIRED = 0  # index: the relay; detail: when its condition began
ISLAND_DEAD = 1  # index: its first bus; detail: how many buses
NO_EFFECT = 2  # index: the command
COLLAPSE = 3  # index: the bus whose voltage jumped most
HIGH_VOLTAGE = 4  # index: the bus; detail: its voltage
HIGH_SPEED = 5  # index: the position of a machine's speed; detail: that speed
NEGATIVE_LOAD = 6  # index: the bus; detail: the MW that it generates
ANSWER_BOUNDED = 7  # index: the port; detail: the voltage that was answered
COUPLING_SWINGS = 8  # index: the port; detail: how far its voltage moves at an exchange
GROWING_MODE = 9  # index: the position of the state that moves most; detail: Hz
STEPS_TOO_SHORT = 10  # detail: the length that the accuracy calls for
PAST_NOSE = 11  # the grid starts on an unstable branch
SWING_GROWS = 12  # index: the port; detail: the frequency of its power's swing
TAP_BOUNDED = 13  # index: the branch
SIZE_BOUNDED = 14  # index: the load
PARAMETER_REFUSED = 15  # index: the device; detail: the value
PARTNER_SLIPS = 16  # index: the bus of the boundary


@compiled
def refuse_code(engine: Engine) -> None:
    """A table holds a code that nothing decodes, so the run must stop."""
    engine.commands.met_unknown_code = True


@compiled
def notify(engine: Engine, kind: int, index: int, detail: float) -> None:
    journal = engine.journal
    entry = journal.notice_count
    if entry < len(journal.notice_kind):
        journal.notice_kind[entry] = kind
        journal.notice_index[entry] = index
        journal.notice_time[entry] = engine.clock.time
        journal.notice_detail[entry] = detail
        journal.notice_count = entry + 1
