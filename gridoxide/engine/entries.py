"""The engine's C functions. Each returns a status, unless it says otherwise."""

import math

from gridoxide.engine.events.commands import run_writes
from gridoxide.engine.events.holding import hold_input
from gridoxide.engine.events.inputs import is_switch
from gridoxide.engine.events.relays import hasten_relays, start_relays
from gridoxide.engine.events.samplers import start_samplers
from gridoxide.engine.events.schedule import order_events
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.grid.meters import hold_meters
from gridoxide.engine.grid.network import rebuild
from gridoxide.engine.ports.answers import start_answers
from gridoxide.engine.ports.exchanges import blame_ports, start_exchanges
from gridoxide.engine.ports.thevenin import measure_impedances
from gridoxide.engine.readout.flows import interchange
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.readout.rows import record_row
from gridoxide.engine.readout.runs import write_outputs
from gridoxide.engine.solve.equations import copy_vector, residual, weigh_rows
from gridoxide.engine.solve.halves import take_offers
from gridoxide.engine.solve.point import accept
from gridoxide.engine.solve.solutions import check_start
from gridoxide.engine.state import (
    DONE,
    NEWTON_FAILED,
    PAUSED,
    SWITCHING,
    Engine,
    Readout,
    Writeout,
    Writes,
)
from gridoxide.engine.step.advance import run_until
from gridoxide.engine.step.clock import begin_damping, move_to
from gridoxide.engine.watch.points import start_watch, tally_shedding
from gridoxide.engine.watch.slips import tally_travel
from gridoxide.native import Library, compiled


@compiled
def _evaluate_start(engine: Engine) -> None:
    rebuild(engine)
    copy_vector(engine.devices.x, engine.equations.start)
    weigh_rows(engine, 0.0, 1.0, 0.0)
    residual(engine)


@compiled
def _schedule_interchange(engine: Engine) -> None:
    for area in range(len(engine.areas.scheduled)):
        engine.areas.scheduled[area] = interchange(engine, area)


def begin(engine: Engine, time: float) -> int:
    """Accept x and the meters, which the caller has filled, as the point at `time`."""
    move_to(engine.clock, time)
    move_to(engine.row_clock, time)
    engine.adaptive.next_length = engine.clock.step
    begin_damping(engine.clock, engine.options.damping_steps)
    _evaluate_start(engine)
    start_watch(engine)
    engine.memories.newest = -1
    hold_meters(engine)
    accept(engine, 0.0)
    check_start(engine)
    measure_impedances(engine)
    _schedule_interchange(engine)
    start_answers(engine)
    start_exchanges(engine)
    order_events(engine.events)
    start_relays(engine)
    start_samplers(engine)
    # The power flow takes a unit for a source, even where a port or a load stands for it.
    for position in range(2 * len(engine.network.live)):
        if engine.devices.x[position] and not engine.network.live[position // 2]:
            call_for(engine, SWITCHING)
    return DONE


def evaluate_start(engine: Engine) -> int:
    """Only as much of `begin` as makes the outputs readable."""
    _evaluate_start(engine)
    _schedule_interchange(engine)
    return DONE


def advance(engine: Engine, target: float, most_steps: int, cautious: int) -> int:
    """With no steps allowed, this only solves for the changes made, ahead of a reading."""
    status = run_until(engine, target, most_steps, cautious)
    if status >= NEWTON_FAILED:
        blame_ports(engine)
    return status


def assist(engine: Engine) -> int:
    """For a second thread to call while the first advances."""
    take_offers(engine)
    return DONE


def act(engine: Engine, writes: Writes) -> int:
    """Run a host's command. 1 if it changed anything."""
    engine.watch.has_event = True
    return int(run_writes(engine, writes, 0, len(writes.slot), True))


def hasten(engine: Engine, window: float) -> int:
    hasten_relays(engine, window)
    return DONE


def set_input(engine: Engine, input_: int, value: float, reached_at: float) -> int:
    """Acts only on a change. An analogue input ramps if `reached_at` lies ahead."""
    return DONE if hold_input(engine, input_, value, reached_at) else PAUSED


def set_chosen(engine: Engine, writeout: Writeout, reached_at: float) -> int:
    """As `set_input` for each. It stops ahead of the first that cannot be set."""
    for each in range(len(writeout.inputs)):
        input_, value = writeout.inputs[each], writeout.values[each]
        is_sound = (value == 0 or value == 1) if is_switch(engine, input_) else math.isfinite(value)
        if not (is_sound and hold_input(engine, input_, value, reached_at)):
            return PAUSED
    return DONE


def read_outputs(engine: Engine) -> int:
    write_outputs(engine, engine.outputs, engine.journal.readings, 0)
    return DONE


def read_chosen(engine: Engine, readout: Readout) -> int:
    write_outputs(engine, readout.probes, readout.values, 0)
    return DONE


def read_signal(engine: Engine, kind: int, index: int) -> int:
    engine.journal.readings[len(engine.outputs.kind)] = measure(engine, kind, index)
    return DONE


def record(engine: Engine) -> int:
    record_row(engine, engine.clock.time)
    return DONE


def tally(engine: Engine) -> int:
    """Complete the watch's figures, ahead of a verdict."""
    tally_shedding(engine)
    tally_travel(engine)
    return DONE


LIBRARY = Library(
    begin,
    evaluate_start,
    advance,
    assist,
    act,
    hasten,
    set_input,
    set_chosen,
    read_outputs,
    read_chosen,
    read_signal,
    record,
    tally,
)
