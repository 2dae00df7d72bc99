"""Marks where an input moved the grid, so that a forced response is not read as a free swing."""

from gridoxide.engine.codes import Target
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, pairs

# A ramp shakes the rotors where it starts and stops, about as a step of what it covers in this
# time (s), in which a swing turns by a radian or so. In between they swing freely.
RAMP_REACH = 0.2
SLIGHT_SETTING, SLIGHT_POWER = 1e-3, 1e-2  # pu; about the least steps that count


@compiled
def mark_step(engine: Engine) -> None:
    engine.watch.ring_down.free_count, engine.watch.turns.stepped_at = 0, engine.clock.time


@compiled
def mark_move(engine: Engine, size: float) -> None:
    """`size` is 1 for the least step. One slighter move does no harm, but many can."""
    ring_down = engine.watch.ring_down
    if size > 0:
        ring_down.next_move = max(ring_down.next_move, size)
        engine.watch.turns.moved_at = engine.clock.time


@compiled
def mark_corner(engine: Engine, ramp: int) -> None:
    """At either end of a ramp."""
    ramps = engine.ramps
    times, values = pairs(ramps.times)[ramp], pairs(ramps.values)[ramp]
    reach = abs(values[1] - values[0]) * RAMP_REACH / max(times[1] - times[0], RAMP_REACH)
    is_setting = engine.inputs.target[ramps.input[ramp]] == Target.SETTING
    size = reach / (SLIGHT_SETTING if is_setting else SLIGHT_POWER)
    mark_move(engine, size)
    if size >= 1:
        mark_step(engine)
