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
def points_around(memories: Memories, time: float) -> tuple[int, int]:
    """Their places in the ring. Beyond either end of it, both are the same."""
    size = len(memories.times)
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
    return early % size, late % size


@compiled
def _value_at(memories: Memories, delay: int, time: float) -> float:
    (early, late), count = points_around(memories, time), len(memories.delay_length)
    value = memories.values[early * count + delay]
    if late != early:
        begin, end = memories.times[early], memories.times[late]
        following = memories.values[late * count + delay]
        value += (following - value) * (time - begin) / (end - begin)
    return float(value)


@compiled
def next_point(engine: Engine) -> int:
    """The newest is written over if it lies close to the one before."""
    times, newest = engine.memories.times, engine.memories.newest
    if newest < 1:
        return newest + 1
    gap = times[newest % len(times)] - times[(newest - 1) % len(times)]
    return newest + int(gap >= engine.clock.step / POINTS_PER_STEP)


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

    size, count = len(memories.times), len(memories.delay_source)
    newest = memories.newest = next_point(engine)
    memories.times[newest % size] = engine.clock.time
    for delay in range(count):
        memories.values[newest % size * count + delay] = devices.observed[
            memories.delay_source[delay]
        ]
    return changed
