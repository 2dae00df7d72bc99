"""What the watch keeps. It is part of the saved state, so a rollback takes its figures back."""

import math

from gridoxide.native import Constants, Floats, Indices, Ints, Scratch, Struct

# Why the figures have stopped: nothing that follows either says anything about stability.
RUNNING, LOST_SYNCHRONISM, BLACKOUT = range(3)
# What the recovery is timed from, until a fault is cleared. A later kind replaces an earlier one.
FROM_START, FROM_DISTURBANCE, FROM_EVENT = range(3)


class Machines(Struct):
    """The units with a rotor angle, grid-forming inverters among them, in groups by island."""

    source: Indices
    angle_probe: Indices
    angle_index: Indices
    speed_probe: Indices
    speed_index: Indices
    is_plain: Indices  # both are unknowns, and can be read with no probe
    start_angle: Floats
    revolutions: Floats  # rad, taken off each angle
    island: Ints  # its first bus; a tripped machine has a negative number to itself
    weight: Floats  # in its island's frequency
    centre_weight: Floats  # in its island's angle, which an infinite bus holds still
    running: Ints  # group by group
    first: Ints  # where each group begins in `running`
    travel: Scratch  # of each angle since the start, as last tallied
    apart: Scratch  # that travel against its island's middle machine; 0 if it has tripped
    left_at: Floats  # the furthest apart that it was when a switching took it from that machine
    groups: int = 0
    separation: float = 0.0
    swing: float = 0.0
    present_swing: float = 0.0
    ahead: int = -1
    behind: int = -1
    slowest: float = math.inf  # slip of an island
    fastest: float = -math.inf
    mean_slip: float = 0.0  # of all islands, each by its number of machines


class Recovery(Struct):
    """The voltages since the last fault was cleared."""

    recovered_share: float
    start_vm: Floats  # 0 at a bus that starts dead; a part has none for its copies of far buses
    sound_two_port: Constants
    faults: int = 0  # that are fed
    origin: int = FROM_START
    began_at: float = 0.0
    is_low: bool = False
    recovered_at: float = 0.0
    lowest_share: float = 1.0
    lowest_bus: int = -1
    highest_square: float = 0.0  # of any voltage, in the whole run
    highest_bus: int = -1


class Envelopes(Struct):
    """Voltages that must be reached by given times after clearing, and how closely each was."""

    first_point: Indices
    after: Constants  # s
    level: Constants
    first_bus: Indices
    bus: Indices
    is_relative: Indices
    counts_dead: Indices  # its buses were chosen by name, and so must stay live
    margin: Floats  # the least so far; infinite until one is judged
    worst_time: Floats
    worst_bus: Ints
    worst_point: Ints


class RingDown(Struct):
    """Samples of the machines' relative speeds, in a few channels."""

    channels: int
    mixture: Constants  # for each machine, its part in each channel
    samples: Floats  # the latest, in a ring
    moves: Floats  # for each, the largest move of an input just before it; a step has 1 or more
    next_move: float = 0.0
    switched_at: float = -math.inf
    count: int = 0  # since the last switching
    free_count: int = 0  # since the last switching or step
    # The ring as it was when either count last filled it, or else at the last switching.
    kept: Floats
    kept_moves: Floats
    kept_count: int = 0  # what `count` was then


class Turns(Struct):
    """The last peaks and troughs of the machines' mean speed, oldest first."""

    slip: Floats
    time: Floats
    last_step: Floats  # what `stepped_at` was when each was found
    stepped_at: float = 0.0  # when an input last stepped, switched, or began or ended a ramp
    moved_at: float = 0.0  # the same, however slightly
    count: int = 0
    furthest: float = 0.0  # from the last of them
    furthest_at: float = 0.0


class Watch(Struct):
    swing_limit: float
    machines: Machines
    recovery: Recovery
    envelopes: Envelopes
    ring_down: RingDown
    turns: Turns
    ending: int = RUNNING
    time: float = 0.0  # of the last point that counts
    has_event: bool = False  # scheduled, or a host's
    is_switched: bool = False  # at this instant
    is_disturbed: bool = False
    islands: int = 0
    dead_buses: int = 0
    stepped_down: Floats  # pu at each bus, by relays' load steps
    load_shed: float = 0.0  # pu
