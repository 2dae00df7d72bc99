"""Reads any output at the present point, from its probe and an index.

These functions also run in Python, on numbers that carry their derivatives, which gives the linear
model its outputs. So they use only arithmetic, and never `float` or `math` on a value.
"""

import math
from typing import Any

from gridoxide.engine.codes import Probe, Total
from gridoxide.engine.grid.branches import tap_scale
from gridoxide.engine.grid.loads import drawn_share
from gridoxide.engine.grid.meters import frequency_deviation, frequency_rate, offered_deviation
from gridoxide.engine.grid.phasors import size_of
from gridoxide.engine.readout.flows import (
    end_bus,
    end_current,
    end_impedance,
    end_power,
    interchange,
    load_power,
    total_power,
)
from gridoxide.engine.readout.journal import refuse_code
from gridoxide.engine.readout.observing import observe
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, pairs


@compiled
def measure(engine: Engine, probe: int, index: int) -> Any:
    """The commonest probes are here, in a function small enough to be inlined."""
    x = engine.devices.x
    if probe == Probe.BUS_VM:
        return size_of(pairs(x)[index])
    if probe == Probe.BUS_VA:
        return engine.meters.angle[index] + engine.meters.frame
    if probe == Probe.UNKNOWN:
        return x[index]
    if probe == Probe.ANGLE:
        return x[index] + engine.meters.frame
    return _measure_element(engine, int(probe), int(index))


@compiled
def _measure_element(engine: Engine, probe: int, index: int) -> Any:
    if probe == Probe.OBSERVED:
        observe(engine)
        return engine.devices.observed[index]
    if probe == Probe.SETTING:
        return engine.devices.data[index]
    if probe == Probe.FIXED:
        return engine.fixed_outputs[index]
    if probe == Probe.ZERO:
        return 0.0
    if probe == Probe.BUS_FREQ:
        return engine.options.frequency + engine.meters.angle_rate[index] / math.tau
    if probe == Probe.BUS_ROCOF:
        return engine.meters.acceleration[index] / math.tau
    if probe == Probe.DRAWN or probe == Probe.GENERATED:
        drawn = load_power(engine, index // 2)[index % 2]
        return drawn if probe == Probe.DRAWN else 0.0 - drawn
    if probe == Probe.LOAD_ONLINE:
        return engine.loads.online[index]
    if probe == Probe.LOAD_CONNECTED:
        return drawn_share(engine.loads, index)
    if probe == Probe.OFFERED_FREQ:
        return engine.options.frequency + offered_deviation(engine, index)
    if probe == Probe.RELAY_TRIPPED:
        return 1.0 * engine.relays.tripped[index]
    if probe == Probe.ANY_TRIPPED:
        return 1.0 * engine.relays.any_tripped[engine.relays.table[index]]
    return _measure_branch(engine, probe, index)


@compiled
def _measure_branch(engine: Engine, probe: int, index: int) -> Any:
    if probe == Probe.END_P or probe == Probe.END_Q:
        return end_power(engine, index)[int(probe == Probe.END_Q)]
    if probe == Probe.END_CURRENT:
        base = engine.network.base_current[end_bus(engine, index)]
        return size_of(end_current(engine, index)) * base
    if probe == Probe.END_R or probe == Probe.END_X:
        return end_impedance(engine, index)[int(probe == Probe.END_X)]
    if probe == Probe.END_Z:
        return size_of(end_impedance(engine, index))
    if probe == Probe.BRANCH_CLOSED:
        return engine.branches.closed[index]
    if probe == Probe.BRANCH_RATIO:
        return engine.branches.ratio[index] * tap_scale(engine.branches, index)
    return _measure_area(engine, probe, index)


@compiled
def _measure_area(engine: Engine, probe: int, area: int) -> Any:
    if probe == Probe.FREQ:
        return engine.options.frequency + frequency_deviation(engine, area)
    if probe == Probe.ROCOF:
        return frequency_rate(engine, area)
    if probe == Probe.P_LOAD or probe == Probe.Q_LOAD:
        return total_power(engine, area, Total.LOAD.value)[int(probe == Probe.Q_LOAD)]
    if probe == Probe.P_GEN or probe == Probe.Q_GEN:
        return total_power(engine, area, Total.GENERATION.value)[int(probe == Probe.Q_GEN)]
    if probe == Probe.INTERCHANGE:
        return interchange(engine, area)
    if probe == Probe.ACE:
        error = interchange(engine, area) - engine.areas.scheduled[area]
        return error + engine.areas.bias[area] * frequency_deviation(engine, area)
    refuse_code(engine)
    return math.nan
