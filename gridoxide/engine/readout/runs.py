"""Reads many outputs at once, a run of like ones at a time. Each has the bits of `measure`."""

from gridoxide.engine.codes import Probe
from gridoxide.engine.grid.phasors import squares_in
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.state import Engine, Probes
from gridoxide.native import LANES, Floats, after, compiled, lanes, square_root


@compiled
def write_outputs(engine: Engine, outputs: Probes, target: Floats, first: int) -> None:
    x, frame, output = engine.devices.x, engine.meters.frame, 0
    while output < len(outputs.kind):
        kind, stop = outputs.kind[output], min(output + outputs.run[output], len(outputs.kind))
        if kind == Probe.UNKNOWN:
            for each in range(output, stop):
                target[first + each] = x[outputs.index[each]]
        elif kind == Probe.ANGLE:
            for each in range(output, stop):
                target[first + each] = x[outputs.index[each]] + frame
        else:
            done = _in_lanes(
                engine, kind, outputs.index[output], after(target, first + output), stop - output
            )
            for each in range(output + done, stop):
                target[first + each] = measure(engine, kind, outputs.index[each])
        output = stop


@compiled
def _in_lanes(engine: Engine, kind: int, bus: int, target: Floats, count: int) -> int:
    """Returns how many of the run it has written."""
    rows = count // LANES
    if kind == Probe.BUS_VM:
        voltages = after(engine.devices.x, 2 * bus)
        for row in range(rows):
            lanes(target)[row] = square_root(squares_in(voltages, row))
    elif kind == Probe.BUS_VA:
        angles, frame = lanes(after(engine.meters.angle, bus)), engine.meters.frame
        for row in range(rows):
            lanes(target)[row] = angles[row] + frame
    else:
        return 0
    return rows * LANES
