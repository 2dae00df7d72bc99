"""The derivatives of each bus's angle, its frequency and the rate of that.

Outputs do not depend on how the frame turns, so the frame is taken as given.
"""

import math

from gridoxide.engine.grid.meters import FREQUENCY_LAG, ROCOF_LAG
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, pairs


@compiled
def angle_change(engine: Engine, change: Engine, bus: int) -> float:
    """A dead bus holds its reading."""
    voltage, moved = pairs(engine.devices.x)[bus], pairs(change.devices.x)[bus]
    square = voltage[0] * voltage[0] + voltage[1] * voltage[1]
    if not square:
        return float(change.meters.angle[bus])
    return float((voltage[0] * moved[1] - voltage[1] * moved[0]) / square)


@compiled
def _lag(length: float, lag: float) -> tuple[float, float, float, float]:
    """What it loses over a step, its gain, and the slope of each with the step's length."""
    lost = -math.expm1(-length / lag)
    losing = (1.0 - lost) / lag
    if length > 0:
        return lost, lost / length, losing, (losing - lost / length) / length
    return lost, losing, losing, 0.0


@compiled
def follow_meters(engine: Engine, change: Engine, stretch: float) -> None:
    """From the accepted point to x, over a step whose length changes by `stretch`."""
    meters, equations, is_held = change.meters, engine.equations, engine.held.is_in_use
    rates = engine.held.angle_rate if is_held else engine.meters.angle_rate
    accelerations = engine.held.acceleration if is_held else engine.meters.acceleration
    lost, gain, losing, gaining = _lag(equations.length, FREQUENCY_LAG)
    faded, rate_gain, fading, rate_gaining = _lag(equations.length, ROCOF_LAG)
    for bus in range(len(rates)):
        old, new = pairs(equations.start)[bus], pairs(engine.devices.x)[bus]
        angle, gained, bent = angle_change(engine, change, bus), 0.0, 0.0
        counts = engine.network.live[bus] != 0 and (old[0] != 0 or old[1] != 0)
        if counts:
            gained = gain * (angle - meters.angle[bus]) - lost * meters.angle_rate[bus]
        if counts and stretch:
            along, across = old[0] * new[0] + old[1] * new[1], old[0] * new[1] - old[1] * new[0]
            move = math.atan2(across, along) + equations.turn
            gained += stretch * (gaining * move - losing * rates[bus])
            bent = rate_gaining * (gain * move - lost * rates[bus])
        bent = stretch * (bent - fading * accelerations[bus])
        kept = (1.0 - faded) * meters.acceleration[bus]
        meters.acceleration[bus] = kept + rate_gain * gained + bent
        meters.angle[bus], meters.angle_rate[bus] = angle, meters.angle_rate[bus] + gained
