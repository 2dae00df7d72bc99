"""Inputs: a value in a host's terms, turned into a write."""

from gridoxide.engine.codes import FIRST_PARAMETER, Form, Target
from gridoxide.engine.events.tuning import tune
from gridoxide.engine.events.writes import call_for, in_range, value_at, write
from gridoxide.engine.ports.answers import book, book_order, is_dip
from gridoxide.engine.shelves import INPUTS
from gridoxide.engine.state import ANALOGUE, SWITCHING, Engine
from gridoxide.engine.watch.moves import mark_corner, mark_step
from gridoxide.native import compiled, pairs

# In place of the voltage that a port's power answers: an order of the study's, or no port at all.
NO_ANSWER = -1.0


@compiled
def is_port(engine: Engine, input_: int) -> bool:
    return input_ < FIRST_PARAMETER and engine.inputs.target[input_] == Target.PORT


@compiled
def is_switch(engine: Engine, input_: int) -> bool:
    if input_ >= FIRST_PARAMETER:
        return False
    form = engine.inputs.form[input_]
    return bool(form == Form.SWITCH or form == Form.TRIP)


@compiled
def apply_input(engine: Engine, input_: int, value: float, vm: float) -> bool:
    """Whether that changed anything. A port's power answers the voltage `vm`."""
    if input_ >= FIRST_PARAMETER:
        return tune(engine, input_ - FIRST_PARAMETER, value)
    target, slot = int(engine.inputs.target[input_]), int(engine.inputs.slot[input_])
    drop_ramp(engine, input_)
    if engine.inputs.form[input_] == Form.TRIP and not value:
        return False
    if target != Target.PORT:
        return write(engine, target, slot, scaled(engine, input_, value, vm))
    # Booking restates what a port holds, and its curve may change although that does not.
    before = value_at(engine, target, slot)
    value = scaled(engine, input_, value, vm)
    changed = write(engine, target, slot, value) or abs(value - before) > 0
    if changed or is_dip(engine.ports.latest, slot):
        call_for(engine, ANALOGUE)
        return True
    return False


@compiled
def move_input(engine: Engine, input_: int, value: float, vm: float) -> None:
    """For a host or a profile. A step is marked for the watch later, once its size is known."""
    if apply_input(engine, input_, value, vm) and engine.commands.pending == SWITCHING:
        mark_step(engine)


@compiled
def scaled(engine: Engine, input_: int, value: float, vm: float) -> float:
    """A host's value in the engine's terms. A port's power is booked as its latest answer."""
    target, slot = int(engine.inputs.target[input_]), int(engine.inputs.slot[input_])
    value *= engine.inputs.scale[input_]
    if target != Target.PORT:
        return in_range(engine, target, slot, value)
    return book_order(engine, slot, value) if vm == NO_ANSWER else book(engine, slot, value, vm)


@compiled
def drop_ramp(engine: Engine, input_: int) -> None:
    ramps, ramp = engine.ramps, engine.ramps.of_input[input_] - 1
    if ramp >= 0:
        mark_corner(engine, ramp)
        last = ramps.count = ramps.count - 1
        ramps.input[ramp] = ramps.input[last]
        pairs(ramps.times)[ramp] = pairs(ramps.times)[last]
        pairs(ramps.values)[ramp] = pairs(ramps.values)[last]
        engine.changed[INPUTS] = 1
        ramps.of_input[ramps.input[ramp]] = ramp + 1
        ramps.of_input[input_] = 0
