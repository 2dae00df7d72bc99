"""Free-standing controllers. At each sample, one reads its outputs and then drives its inputs."""

import math

from gridoxide.engine.codes import Probe
from gridoxide.engine.events.commands import as_taken
from gridoxide.engine.events.holding import hold_input
from gridoxide.engine.events.writes import call_for
from gridoxide.engine.following import DRIVE, READ, tell
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.state import ANALOGUE, NOTHING, Engine
from gridoxide.engine.step.clock import SAME_INSTANT, is_due, sooner
from gridoxide.native import compiled


@compiled
def start_samplers(engine: Engine) -> None:
    for each in range(len(engine.samplers.due)):
        _plan_next(engine, each)


@compiled
def _plan_next(engine: Engine, each: int) -> None:
    """Samples fall on whole multiples of the period."""
    period = engine.samplers.period[each] if engine.samplers.period[each] else engine.clock.step
    passed = math.floor((engine.clock.time + 2 * SAME_INSTANT) / period)
    engine.samplers.due[each] = (passed + 1) * period


@compiled
def stop_for_samplers(engine: Engine, stop: float) -> float:
    for each in range(len(engine.samplers.due)):
        stop = sooner(stop, engine.samplers.due[each])
    return stop


@compiled
def sample(engine: Engine) -> None:
    """At a solved point. It is called again once what it has changed has been solved for."""
    samplers, must_wait = engine.samplers, False
    if not len(samplers.due):
        return
    _read(engine)
    for each in range(len(samplers.due)):
        if is_due(engine.clock, samplers.due[each]):
            _plan_next(engine, each)
            samplers.is_driving[each] = 1
            must_wait |= samplers.must_solve[each] != 0
    if not (must_wait and engine.commands.pending != NOTHING):
        _drive(engine)


@compiled
def _read(engine: Engine) -> None:
    samplers, data, readings = engine.samplers, engine.devices.data, engine.samplers.readings
    for each in range(len(readings)):
        readings[each] = data[samplers.read_slot[each]]
        if is_due(engine.clock, samplers.due[samplers.reader[each]]):
            readings[each] = measure(engine, samplers.reads.kind[each], samplers.reads.index[each])
    tell(engine, READ, 0)
    # Only now, so that no controller sees another's new reading.
    for each in range(len(readings)):
        if readings[each] != data[samplers.read_slot[each]]:
            data[samplers.read_slot[each]], engine.journal.observed = readings[each], 0
            call_for(engine, ANALOGUE)


@compiled
def _drive(engine: Engine) -> None:
    samplers = engine.samplers
    for each in range(len(samplers.driver)):
        if samplers.is_driving[samplers.driver[each]]:
            value = measure(engine, Probe.OBSERVED.value, samplers.drive_slot[each])
            input_, notices = int(samplers.drive_input[each]), engine.journal.notice_count
            if not hold_input(engine, input_, as_taken(engine, input_, value), -math.inf):
                # Only the first refusal is told, or there would be one for every sample.
                if samplers.was_refused[each]:
                    engine.journal.notice_count = notices
                samplers.was_refused[each] = 1
    tell(engine, DRIVE, 0)
    for each in range(len(samplers.due)):
        samplers.is_driving[each] = 0
