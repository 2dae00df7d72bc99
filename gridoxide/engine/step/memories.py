"""Latches, timers and delays. They learn only from accepted points."""

from gridoxide.engine.state import Engine, Memories
from gridoxide.native import call, compiled

# History keeps at most this many points for each step, however finely a host cuts the steps.
POINTS_PER_STEP = 4


@compiled
def points_needed(delay: float, step: float) -> float:
    """To remember a signal for that long."""
    return POINTS_PER_STEP * delay / step + 4


@compiled
def can_remember(engine: Engine, delay: float, step: float) -> bool:
    return points_needed(delay, step) <= len(engine.memories.times)


@compiled
def recall_delays(engine: Engine, length: float) -> None:
    """Give each delay its value for the end of a step of this length."""
    memories, data = engine.memories, engine.devices.data
    for delay in range(len(memories.delay_length)):
        reach = length - memories.delay_length[delay]
        share = 0.0 if reach < 0 else reach / length if length > 0 else 1.0
        past = _value_at(memories, delay, engine.clock.time + min(reach, 0.0))
        data[memories.delay_past[delay]] = (1.0 - share) * past
        data[memories.delay_share[delay]] = share


@compiled
def _value_at(memories: Memories, delay: int, time: float) -> float:
    size, count = len(memories.times), len(memories.delay_length)
    early, late = max(memories.newest - size + 1, 0), memories.newest
    if time >= memories.times[late % size]:
        early = late
    elif time < memories.times[early % size]:
        late = early
    while late - early > 1:
        middle = (early + late) // 2
        if memories.times[middle % size] <= time:
            early = middle
        else:
            late = middle
    value = memories.values[early % size * count + delay]
    if late > early:
        begin, end = memories.times[early % size], memories.times[late % size]
        following = memories.values[late % size * count + delay]
        value += (following - value) * (time - begin) / (end - begin)
    return float(value)


@compiled
def memorise(engine: Engine, length: float) -> bool:
    """Take in the point just accepted. True if a latch or a timer has changed."""
    memories, devices = engine.memories, engine.devices
    if len(memories.source) + len(memories.delay_source) == 0:
        return False
    devices.elapsed = length
    for each in range(len(memories.batch)):
        call(devices.observe[memories.batch[each]], devices, memories.batch[each])
    changed = False
    for memory in range(len(memories.source)):
        slot, value = memories.target[memory], devices.observed[memories.source[memory]]
        changed |= devices.data[slot] != value
        devices.data[slot] = value
    engine.journal.observed = 0

    size, count, newest = len(memories.times), len(memories.delay_source), memories.newest
    if newest < 1 or (
        memories.times[newest % size] - memories.times[(newest - 1) % size]
        >= engine.clock.step / POINTS_PER_STEP
    ):
        newest = memories.newest = newest + 1
    memories.times[newest % size] = engine.clock.time
    for delay in range(count):
        memories.values[newest % size * count + delay] = devices.observed[
            memories.delay_source[delay]
        ]
    return changed
