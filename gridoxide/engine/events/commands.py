"""Commands: the runs of writes that events, relays and hosts ask for."""

from gridoxide.engine.codes import Operation, Target
from gridoxide.engine.events.inputs import NO_ANSWER, apply_input, is_port, is_switch
from gridoxide.engine.events.writes import call_for, value_at, write
from gridoxide.engine.following import WRITE, tell
from gridoxide.engine.ports.answers import present_vm
from gridoxide.engine.readout.journal import refuse_code
from gridoxide.engine.shelves import GRID
from gridoxide.engine.state import ROW_ONLY, Engine, Writes
from gridoxide.native import compiled


@compiled
def run_command(engine: Engine, command: int) -> bool:
    """One of the study's. Whether it changed anything."""
    commands = engine.commands
    first, last = int(commands.first_write[command]), int(commands.first_write[command + 1])
    # A relay's step down sheds load, where a scheduled one is the disturbance itself.
    if command >= len(engine.events.time):
        _count_steps_down(engine, first, last)
    return run_writes(engine, commands.writes, first, last, False)


@compiled
def _count_steps_down(engine: Engine, first: int, last: int) -> None:
    writes, stepped_down = engine.commands.writes, engine.watch.stepped_down
    for each in range(first, last):
        operation, target, slot = writes.operation[each], writes.target[each], writes.slot[each]
        if operation != Operation.SET_INPUT and target == Target.STEPPED_LOAD and slot % 2 == 0:
            after = _result(engine, operation, int(target), int(slot), writes.value[each])
            engine.changed[GRID] = 1
            fall = engine.network.stepped[slot] - after
            stepped_down[slot // 2] = max(stepped_down[slot // 2] + fall, 0.0)


@compiled
def run_writes(engine: Engine, writes: Writes, first: int, last: int, is_partners: bool) -> bool:
    """A partner's power for a port answers the present voltage."""
    call_for(engine, ROW_ONLY)
    engine.counts.events_applied += 1
    changed = False
    for each in range(first, last):
        operation, target = writes.operation[each], int(writes.target[each])
        slot, value = int(writes.slot[each]), writes.value[each]
        if operation != Operation.SET_INPUT:
            changed |= write(engine, target, slot, _result(engine, operation, target, slot, value))
            continue
        vm = NO_ANSWER
        if is_partners and is_port(engine, slot):
            vm = present_vm(engine, engine.inputs.slot[slot] // 2)
        changed |= apply_input(engine, slot, as_taken(engine, slot, value), vm)
        if not is_partners:
            tell(engine, WRITE, each)
    return changed


@compiled
def as_taken(engine: Engine, input_: int, value: float) -> float:
    """A model may give a switch any number. Above a half, that is true."""
    return 1.0 * (value > 0.5) if is_switch(engine, input_) else value


@compiled
def _result(engine: Engine, operation: int, target: int, slot: int, value: float) -> float:
    present, starting_load = value_at(engine, target, slot), engine.network.starting_load
    if operation == Operation.SET:
        return value
    if operation == Operation.ADD:
        return present + value
    if operation == Operation.ADD_UP_TO_ONE:
        return min(present + value, 1.0)
    if operation == Operation.ADD_SHARE:
        return float(present + value * starting_load[slot])
    if operation == Operation.ADD_IN_AREA:
        total = engine.areas.load[engine.areas.of_bus[slot // 2]]
        return float(present + value * (starting_load[slot // 2 * 2] / total)) if total else present
    refuse_code(engine)
    return present
