"""Keeps samples of the swings that follow a disturbance, for their damping to be fitted."""

import math

from gridoxide.engine.state import Engine
from gridoxide.engine.watch.machines import slip_of
from gridoxide.engine.watch.moves import mark_step
from gridoxide.native import compiled

SAMPLE_INTERVAL = 0.05  # s, to the nearest whole number of steps
LEAST_SAMPLES, MOST_SAMPLES, MOST_CHANNELS = 59, 400, 8
QUIET_STEP = 2.0  # s; an adaptive step this long holds no swing
LARGE_SLIP = 2e-4  # pu, as the size of a sample; a partner's noise stays below it
RECENT_SAMPLES = 100


@compiled
def steps_per_sample(step: float) -> int:
    return max(math.floor(SAMPLE_INTERVAL / step + 0.5), 1)


@compiled
def needs_samples(engine: Engine, length: float) -> bool:
    """For an adaptive step. One that needs none leaves a quiet grid's zeros in their place."""
    ring_down = engine.watch.ring_down
    if length < QUIET_STEP or ring_down.free_count < MOST_SAMPLES:
        return True
    for place in range(len(ring_down.samples)):
        ring_down.samples[place] = 0.0
    return False


@compiled
def disturb_samples(engine: Engine) -> None:
    """A switching starts them again. An input's step is only marked, since it may be slight."""
    ring_down = engine.watch.ring_down
    if engine.watch.is_switched:
        if ring_down.count >= LEAST_SAMPLES:
            _keep(engine)
        ring_down.count = ring_down.free_count = 0
        ring_down.switched_at = engine.clock.time
    else:
        mark_step(engine)


@compiled
def is_in_mid_swing(engine: Engine) -> bool:
    """By the last seconds, since a rotor at the top of its swing is at rest too."""
    ring_down = engine.watch.ring_down
    for number in range(max(ring_down.count - RECENT_SAMPLES, 0), ring_down.count):
        row = number % MOST_SAMPLES * ring_down.channels
        for channel in range(ring_down.channels):
            if abs(ring_down.samples[row + channel]) > LARGE_SLIP:
                return True
    return False


@compiled
def _keep(engine: Engine) -> None:
    ring_down = engine.watch.ring_down
    ring_down.kept_count = ring_down.count
    for place in range(len(ring_down.samples)):
        ring_down.kept[place] = ring_down.samples[place]
    for place in range(MOST_SAMPLES):
        ring_down.kept_moves[place] = ring_down.moves[place]


@compiled
def take_sample(engine: Engine) -> None:
    """Each speed counts by the root of its inertia, so that a sum of squares is kinetic energy."""
    machines, ring_down = engine.watch.machines, engine.watch.ring_down
    channels, samples = ring_down.channels, ring_down.samples
    row = ring_down.count % MOST_SAMPLES * channels
    for channel in range(channels):
        samples[row + channel] = 0.0
    for group in range(machines.groups):
        centre = 0.0
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            if machines.centre_weight[machine] > 0:
                centre += machines.centre_weight[machine] * slip_of(engine, machine)
        for place in range(machines.first[group], machines.first[group + 1]):
            machine = int(machines.running[place])
            if machines.weight[machine] > 0:
                slip = slip_of(engine, machine) - centre
                for channel in range(channels):
                    samples[row + channel] += slip * ring_down.mixture[machine * channels + channel]
    move = ring_down.next_move if ring_down.free_count else max(ring_down.next_move, 1.0)
    ring_down.moves[ring_down.count % MOST_SAMPLES], ring_down.next_move = move, 0.0
    ring_down.count, ring_down.free_count = ring_down.count + 1, ring_down.free_count + 1
    if ring_down.count == MOST_SAMPLES or ring_down.free_count == MOST_SAMPLES:
        _keep(engine)
