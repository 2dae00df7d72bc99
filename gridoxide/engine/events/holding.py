"""Inputs that a host or a controller holds, and which act only when that value changes."""

from typing import Any

from gridoxide.engine.codes import FIRST_PARAMETER, Form
from gridoxide.engine.events.inputs import NO_ANSWER, apply_input, is_port, move_input
from gridoxide.engine.events.ramps import begin_ramp
from gridoxide.engine.ports.exchanges import answered_vm
from gridoxide.engine.shelves import INPUTS
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import is_due
from gridoxide.native import compiled


@compiled
def held_value(engine: Engine, input_: int) -> Any:
    if input_ >= FIRST_PARAMETER:
        return engine.devices.parameters[input_ - FIRST_PARAMETER]
    return engine.inputs.held[input_]


@compiled
def hold_input(engine: Engine, input_: int, value: float, reached_at: float) -> bool:
    """False if it is refused. An analogue input ramps if `reached_at` lies ahead."""
    inputs, vm = engine.inputs, NO_ANSWER
    # The same power at another voltage is a change to a port.
    if is_port(engine, input_):
        vm = answered_vm(engine, inputs.slot[input_] // 2)
    elif value == held_value(engine, input_):
        return True
    if input_ >= FIRST_PARAMETER:
        return apply_input(engine, input_, value, vm)
    if inputs.form[input_] != Form.ANALOGUE or is_due(engine.clock, reached_at):
        move_input(engine, input_, value, vm)
    elif not begin_ramp(engine, input_, value, vm, reached_at):
        return False
    engine.changed[INPUTS] = 1
    inputs.held[input_] = value
    return True
