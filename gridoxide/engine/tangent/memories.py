"""The derivatives of latches and delays."""

import math

from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.engine.step.memories import points_around
from gridoxide.engine.tangent.columns import Follower, column
from gridoxide.native import call, call_with, compiled


@compiled
def recall_delays(engine: Engine, change: Engine, began: float, stretch: float) -> None:
    """For the end of the chosen step, whose length changes by `stretch`."""
    memories, length = engine.memories, engine.equations.length
    for delay in range(len(memories.delay_length)):
        reach = length - memories.delay_length[delay]
        more_reach = stretch - change.memories.delay_length[delay]
        shift = change.clock.time + (more_reach if reach < 0 else 0.0)
        past = _change_at(engine, change, delay, began + min(reach, 0.0), shift)
        share, more_share = engine.devices.data[memories.delay_share[delay]], 0.0
        if reach >= 0 and length > 0:
            more_share = (more_reach - share * stretch) / length
        newest = memories.newest % len(memories.times) * len(memories.delay_length) + delay
        past = (1.0 - share) * past - more_share * memories.values[newest]
        change.devices.data[memories.delay_past[delay]] = past
        change.devices.data[memories.delay_share[delay]] = more_share


@compiled
def _change_at(engine: Engine, change: Engine, delay: int, time: float, shift: float) -> float:
    memories, count = engine.memories, len(engine.memories.delay_length)
    early, late = points_around(memories, time)
    value, moved = change.memories.values[early * count + delay], change.memories.times[early]
    if late == early:
        return float(value)
    along = (time - memories.times[early]) / (memories.times[late] - memories.times[early])
    value += along * (change.memories.values[late * count + delay] - value)
    moved += along * (change.memories.times[late] - moved)
    # A delay of whole steps falls on a corner of the history, which has two slopes.
    slopes = _slope(engine, delay, time - SAME_INSTANT) + _slope(engine, delay, time + SAME_INSTANT)
    return float(value + 0.5 * slopes * (shift - moved))


@compiled
def _slope(engine: Engine, delay: int, time: float) -> float:
    memories, count = engine.memories, len(engine.memories.delay_length)
    early, late = points_around(memories, time)
    rise = memories.values[late * count + delay] - memories.values[early * count + delay]
    return float(rise / (memories.times[late] - memories.times[early])) if late != early else 0.0


@compiled
def memorise(engine: Engine, follower: Follower, number: int, point: int, stretch: float) -> None:
    """`point` is the one of the history that is being written."""
    memories, change = engine.memories, column(engine, follower, number)
    change.devices.elapsed, observed = stretch, change.devices.observed
    for each in range(len(memories.batch)):
        batch = memories.batch[each]
        call_with(follower.show[batch], engine.devices, batch, change.devices, change.devices)
    change.devices.elapsed = 0.0
    for memory in range(len(memories.source)):
        change.devices.data[memories.target[memory]] = observed[memories.source[memory]]
    place, count = max(point, 0) % len(memories.times), len(memories.delay_source)
    change.memories.times[place] = change.clock.time
    for delay in range(count):
        change.memories.values[place * count + delay] = observed[memories.delay_source[delay]]


@compiled
def watch_latches(engine: Engine, follower: Follower) -> None:
    """A latch switches at the end of a step, and so its time has no derivative."""
    memories, devices = engine.memories, engine.devices
    devices.elapsed = engine.equations.length
    if follower.flipped_slot >= 0:
        return
    for each in range(len(memories.batch) if len(memories.source) else 0):
        call(devices.observe[memories.batch[each]], devices, memories.batch[each])
    for memory in range(len(memories.source)):
        old, new = devices.data[memories.target[memory]], devices.observed[memories.source[memory]]
        # An idle timer holds −1.
        is_whole = old == math.floor(old) and new == math.floor(new) and min(old, new) >= 0
        if old != new and is_whole and devices.elapsed > 0:
            follower.flipped_slot, follower.flipped_at = memories.target[memory], engine.clock.time
