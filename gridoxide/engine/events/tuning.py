"""Changes a model's parameter during a run, and all the numbers that are made of it."""

from gridoxide.compiler import LAYOUT_WIDTH, PARAMETERS_COLUMN
from gridoxide.engine.codes import Derived
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.readout.journal import PARAMETER_REFUSED, notify, refuse_code
from gridoxide.engine.shelves import GRID
from gridoxide.engine.state import SWITCHING, Engine
from gridoxide.engine.step.memories import can_remember
from gridoxide.native import LANES, call, compiled


@compiled
def tune(engine: Engine, slot: int, value: float) -> bool:
    """Whether the parameter has changed. A value that its model cannot take draws a notice."""
    devices, tuning = engine.devices, engine.tuning
    before, (batch, device) = devices.parameters[slot], _owner(engine, slot)
    if value == before:
        return False
    if not devices.tune[batch]:
        refuse_code(engine)
        return False
    engine.changed[GRID] = 1
    devices.parameters[slot] = value
    call(devices.tune[batch], devices, batch)
    if not _fits(engine, device):
        devices.parameters[slot] = before
        call(devices.tune[batch], devices, batch)
        notify(engine, PARAMETER_REFUSED, device, value)
        return False
    for copy in range(tuning.first_copy[device] + 1, tuning.first_copy[device + 1]):
        array, index = tuning.array[copy], tuning.index[copy]
        number = devices.derived[tuning.source[copy]]
        if array == Derived.TIME_CONSTANT:
            engine.equations.time_constant[index] = number
        elif array == Derived.INERTIA:
            engine.sources.inertia[index] = number
        elif array == Derived.DELAY:
            engine.memories.delay_length[index] = number
        elif array == Derived.RELAY_TIME:
            engine.relays.times[index] = number
        else:
            refuse_code(engine)
    call_for(engine, SWITCHING)
    return True


@compiled
def _owner(engine: Engine, slot: int) -> tuple[int, int]:
    """The batch, and the device as counted through all batches."""
    layout, row, batch = engine.devices.layout, slot // LANES, len(engine.devices.tune) - 1
    end = len(engine.devices.parameters) // LANES
    while layout[batch * LAYOUT_WIDTH + PARAMETERS_COLUMN] > row:
        batch, end = batch - 1, layout[batch * LAYOUT_WIDTH + PARAMETERS_COLUMN]
    first, chunks = layout[batch * LAYOUT_WIDTH + PARAMETERS_COLUMN], layout[batch * LAYOUT_WIDTH]
    chunk = (row - first) // ((end - first) // chunks)
    return batch, int(engine.tuning.first_device[batch] + chunk * LANES + slot % LANES)


@compiled
def _fits(engine: Engine, device: int) -> bool:
    """A device's first derived number says whether its model's own conditions hold."""
    tuning, derived = engine.tuning, engine.devices.derived
    fits = derived[tuning.source[tuning.first_copy[device]]] == 1
    for copy in range(tuning.first_copy[device] + 1, tuning.first_copy[device + 1]):
        number = derived[tuning.source[copy]]
        if tuning.array[copy] == Derived.TIME_CONSTANT:
            fits &= (number != 0) == (engine.equations.is_state[tuning.index[copy]] != 0)
        elif tuning.array[copy] == Derived.DELAY:
            fits &= can_remember(engine, number, engine.clock.step)
    return bool(fits)
