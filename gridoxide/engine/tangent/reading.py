"""The derivatives of outputs.

The commonest are a cell of the column. The rest are short formulas in such cells, and come from
the engine's own `measure`, a little to each side along the column. Most are at most quadratic, so
that this is exact.
"""

from gridoxide.assembly import collect, find_tie_flows
from gridoxide.engine.codes import Probe
from gridoxide.engine.grid.network import network_currents
from gridoxide.engine.grid.phasors import size_of
from gridoxide.engine.readout.observing import observe
from gridoxide.engine.readout.probes import measure
from gridoxide.engine.solve.equations import copy_vector
from gridoxide.engine.state import Engine, Probes
from gridoxide.engine.tangent.columns import SPARE, Follower, call_all, cells_of, column, extra
from gridoxide.native import Floats, array_at, compiled, complex_product, lanes, pairs, struct_at

# How far the voltages move (pu), and the most that a column's parameter does, as a share.
NUDGE, MOST_NUDGE = 1e-6, 1e-4


@compiled
def vm_change(engine: Engine, change: Engine, bus: int) -> float:
    voltage, moved = pairs(engine.devices.x)[bus], pairs(change.devices.x)[bus]
    vm = size_of(voltage)
    return float((voltage[0] * moved[0] + voltage[1] * moved[1]) / vm) if vm else 0.0


@compiled
def _is_cell(probe: int) -> bool:
    is_unknown = probe == Probe.UNKNOWN or probe == Probe.ANGLE
    is_kept = probe == Probe.OBSERVED or probe == Probe.SETTING or probe == Probe.FIXED
    return is_unknown or is_kept or probe == Probe.BUS_VM or probe == Probe.BUS_VA


@compiled
def _cell(engine: Engine, change: Engine, probe: int, index: int) -> float:
    if probe == Probe.BUS_VM:
        return vm_change(engine, change, index)
    if probe == Probe.BUS_VA:
        return float(change.meters.angle[index])
    if probe == Probe.OBSERVED:
        return float(change.devices.observed[index])
    if probe == Probe.SETTING:
        return float(change.devices.data[index])
    return float((change.fixed_outputs if probe == Probe.FIXED else change.devices.x)[index])


@compiled
def read_changes(
    engine: Engine,
    follower: Follower,
    number: int,
    probes: Probes,
    span: tuple[int, int],
    target: Floats,
) -> None:
    """Of the probes in `span`, into the first places of `target`."""
    change, (first, stop) = column(engine, follower, number), span
    has_formula = is_observed = False
    for each in range(first, stop):
        has_formula |= not _is_cell(probes.kind[each])
        is_observed |= probes.kind[each] == Probe.OBSERVED
    if has_formula or is_observed:
        call_all(follower.show, engine, change, change)
    for each in range(first, stop):
        kind, index = probes.kind[each], probes.index[each]
        target[each - first] = _cell(engine, change, kind, index) if _is_cell(kind) else 0.0
    if not has_formula:
        return
    observe(engine)
    if len(engine.system.ties.point):
        _find_tie_flows(engine, follower, change)
    largest = NUDGE / MOST_NUDGE
    for position in range(2 * len(engine.network.live)):
        largest = max(largest, abs(change.devices.x[position]))
    for side in range(2):
        step = (1 - 2 * side) * NUDGE / largest
        nudged = _nudged(engine, follower, number, step)
        for each in range(first, stop):
            if not _is_cell(probes.kind[each]):
                value = measure(nudged, probes.kind[each], probes.index[each])
                target[each - first] += value * (0.5 / step)


@compiled
def _nudged(engine: Engine, follower: Follower, number: int, step: float) -> Engine:
    cells, spare = cells_of(follower, number), cells_of(follower, follower.count + SPARE)
    for item in range(0, len(follower.measured), 3):
        values = array_at(follower.measured[item], follower.measured[item + 1])
        first = follower.measured[item + 2]
        for index in range(len(values)):
            spare[first + index] = values[index] + step * cells[first + index]
    return struct_at(follower.nudged[0], engine)


@compiled
def _find_tie_flows(engine: Engine, follower: Follower, change: Engine) -> None:
    spare, vector = extra(engine, follower, SPARE), lanes(engine.newton.vector)
    copy_vector(change.devices.x, spare.devices.x)
    call_all(follower.carry, engine, change, spare)
    copy_vector(spare.devices.rates, engine.newton.vector)
    network_currents(change)
    for row in range(engine.equations.first_device):
        admittance = lanes(change.network.connected)[row]
        vector[row] -= complex_product(admittance, lanes(engine.devices.x)[row])
    collect(engine.system, engine.newton.vector)
    find_tie_flows(change.system, engine.newton.vector)
