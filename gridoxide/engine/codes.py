"""What the engine's tables may ask for. Each set of codes is decoded in one place.

A code that is not listed here stops the run.
"""

from enum import IntEnum, auto


class Target(IntEnum):
    """What a write changes, and so what its slot counts. See `events/writes.py`."""

    SETTING = auto()  # a device's set-point
    SWITCH = auto()  # a device's `online`
    PORT = auto()  # 2·port for p, and one more for q
    HELD_LOAD = auto()  # 2·bus for p, and one more for q
    STEPPED_LOAD = auto()
    FAULT = auto()  # 2·bus for g, and one more for b
    FAULT_SWITCH = auto()  # the slot of b; it also clears g
    BRANCH_END = auto()  # 2·branch at `from`, and one more at `to`
    BRANCH = auto()  # the slot of its `from` end; both ends move
    TWO_PORT = auto()  # 8·branch, and more for each of its numbers
    TAP = auto()  # branch
    LOAD_ONLINE = auto()  # row of the table of loads
    LOAD_SIZE = auto()
    LOAD_SHED = auto()
    LOAD_DROPPED = auto()  # what `shed` events have taken, which adds to the input
    LOAD_ADMITTANCE = auto()  # 2·row for g, and one more for b
    RELAY_BLOCK = auto()


class Form(IntEnum):
    """How an input takes a host's value."""

    ANALOGUE = auto()  # any number; it can ramp
    STEPWISE = auto()  # any number, at once
    SWITCH = auto()  # 0 or 1
    TRIP = auto()  # 1 writes zero, and 0 does nothing


class Operation(IntEnum):
    """What one of a command's writes does with its number."""

    SET = auto()
    SET_INPUT = auto()  # the slot is an input, and the number is as a host would give it
    ADD = auto()
    ADD_SHARE = auto()  # times the bus's starting load
    ADD_IN_AREA = auto()  # times the bus's share of its area's starting load
    ADD_UP_TO_ONE = auto()


class Probe(IntEnum):
    """How an output is read, and so what its index counts. See `readout/probes.py`."""

    UNKNOWN = auto()  # position
    ANGLE = auto()
    OBSERVED = auto()  # slot
    SETTING = auto()
    FIXED = auto()  # place among the outputs that never change
    ZERO = auto()
    BUS_VM = auto()  # bus
    BUS_VA = auto()
    BUS_FREQ = auto()
    BUS_ROCOF = auto()
    END_P = auto()  # 2·branch at `from`, and one more at `to`
    END_Q = auto()
    END_CURRENT = auto()
    END_R = auto()
    END_X = auto()
    END_Z = auto()
    BRANCH_CLOSED = auto()  # branch
    BRANCH_RATIO = auto()
    DRAWN = auto()  # 2·load for p, and one more for q
    GENERATED = auto()
    LOAD_ONLINE = auto()  # load
    LOAD_CONNECTED = auto()
    FREQ = auto()  # area, or -1 for the whole grid
    ROCOF = auto()
    P_LOAD = auto()
    Q_LOAD = auto()
    P_GEN = auto()
    Q_GEN = auto()
    INTERCHANGE = auto()  # area
    ACE = auto()
    OFFERED_FREQ = auto()  # boundary
    RELAY_TRIPPED = auto()  # relay
    ANY_TRIPPED = auto()  # the first relay of a table that makes many


class Total(IntEnum):
    """Which of the grid's totals an element's power is part of."""

    NEITHER = auto()
    LOAD = auto()
    GENERATION = auto()
    EXPORT = auto()  # to the other parts of a split grid


class Derived(IntEnum):
    """The arrays, beside the devices' own, that hold numbers made of a model's parameters."""

    TIME_CONSTANT = auto()
    INERTIA = auto()
    DELAY = auto()
    RELAY_TIME = auto()


# An input from this number on is a model's parameter, and the rest of the number is its slot.
FIRST_PARAMETER = 1 << 30
