"""Analogue inputs that move evenly to a value, instead of jumping."""

from gridoxide.engine.events.inputs import drop_ramp, scaled
from gridoxide.engine.events.writes import put, value_at
from gridoxide.engine.shelves import INPUTS
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import SAME_INSTANT, is_due, sooner
from gridoxide.engine.watch.moves import mark_corner
from gridoxide.native import compiled, pair, pairs


@compiled
def begin_ramp(engine: Engine, input_: int, value: float, vm: float, end: float) -> bool:
    """False if there is no room for another."""
    ramps = engine.ramps
    drop_ramp(engine, input_)
    ramp = ramps.count
    if ramp == len(ramps.input):
        return False
    engine.changed[INPUTS] = 1
    ramps.input[ramp], ramps.of_input[input_] = input_, ramp + 1
    pairs(ramps.times)[ramp] = pair(engine.clock.time, end)
    # First, since booking a port's answer restates what it holds.
    goal = scaled(engine, input_, value, vm)
    present = value_at(engine, engine.inputs.target[input_], engine.inputs.slot[input_])
    pairs(ramps.values)[ramp] = pair(present, goal)
    ramps.count += 1
    mark_corner(engine, ramp)
    return True


@compiled
def follow_ramps(engine: Engine, time: float) -> None:
    ramps = engine.ramps
    for ramp in range(ramps.count):
        times, values = pairs(ramps.times)[ramp], pairs(ramps.values)[ramp]
        value = values[1]
        if time < times[1] - SAME_INSTANT:
            value = values[0] + (time - times[0]) / (times[1] - times[0]) * (value - values[0])
        input_ = ramps.input[ramp]
        put(engine, engine.inputs.target[input_], engine.inputs.slot[input_], value)


@compiled
def drop_finished_ramps(engine: Engine) -> None:
    ramps = engine.ramps
    for ramp in range(ramps.count - 1, -1, -1):
        if is_due(engine.clock, pairs(ramps.times)[ramp][1]):
            drop_ramp(engine, ramps.input[ramp])


@compiled
def stop_for_ramps(engine: Engine, stop: float) -> float:
    for ramp in range(engine.ramps.count):
        stop = sooner(stop, pairs(engine.ramps.times)[ramp][1])
    return stop
