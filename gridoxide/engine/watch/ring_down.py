"""Keeps samples of the swings that follow a disturbance, for their damping to be fitted."""

import math

from gridoxide.engine.state import Engine
from gridoxide.engine.watch.machines import slip_of
from gridoxide.native import compiled

SAMPLE_INTERVAL = 0.05  # s, to the nearest whole number of steps
MOST_SAMPLES, MOST_CHANNELS = 400, 8


@compiled
def steps_per_sample(step: float) -> int:
    return max(math.floor(SAMPLE_INTERVAL / step + 0.5), 1)


@compiled
def is_sampling(engine: Engine) -> bool:
    return engine.watch.ring_down.count < MOST_SAMPLES


@compiled
def take_sample(engine: Engine) -> None:
    """Each speed counts by the root of its inertia, so that a sum of squares is kinetic energy."""
    machines, ring_down = engine.watch.machines, engine.watch.ring_down
    channels, samples = ring_down.channels, ring_down.samples
    row = ring_down.count * channels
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
    ring_down.count += 1
