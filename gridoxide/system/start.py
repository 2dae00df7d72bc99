"""Fills the engine with a flat start: a power flow, and then each device at rest on it."""

from collections.abc import Mapping

import numpy as np

from gridoxide.compiler import Start, in_lanes, one_thread_traces
from gridoxide.devices.group import Group
from gridoxide.devices.kind import Kind
from gridoxide.devices.operating import Draft, OperatingPoint
from gridoxide.engine import entries
from gridoxide.engine.codes import FIRST_PARAMETER, Form, Target
from gridoxide.engine.events.holding import held_value
from gridoxide.engine.events.writes import in_range, place_of, store
from gridoxide.engine.grid.branches import branch_item
from gridoxide.engine.state import Engine
from gridoxide.errors import InputError, listing
from gridoxide.language import attribute_of, scope_of
from gridoxide.network import PowerFlow, solve_power_flow
from gridoxide.network.admittance import as_pairs
from gridoxide.network.grid import with_loads
from gridoxide.system.areas import start_areas
from gridoxide.system.fitting.grouping import report_start_checks
from gridoxide.system.script.samplers import Link
from gridoxide.system.system import System

# The others act as steps from the flat start.
_SHAPING = {
    Target.HELD_LOAD,
    Target.PORT,
    Target.BRANCH,
    Target.TAP,
    Target.SWITCH,
    Target.LOAD_ONLINE,
    Target.LOAD_SIZE,
    Target.LOAD_SHED,
    Target.LOAD_ADMITTANCE,
}
_FLAT, _BALANCED = 1e-7, 1e-4


def shapes_start(engine: Engine, input_: int) -> bool:
    """Whether the power flow takes that input in."""
    return input_ < FIRST_PARAMETER and engine.inputs.target[input_] in _SHAPING


@one_thread_traces()
def fill_start(system: System, shaping: Mapping[int, float]) -> tuple[PowerFlow, float]:
    """From the engine as it was laid out. `shaping` gives inputs that shape it, by their index.

    Returns the power flow, and the largest residual that any device starts with.
    """
    engine, kinds = system.engine, system.case.kinds
    point = _operating_point(system, shaping)
    engine.devices.x[: 2 * len(point.vm)] = as_pairs(point.flow.voltage)
    engine.meters.angle[:] = point.flow.angle
    engine.network.inverse_start_vm_squared[:] = 1 / point.vm**2
    engine.network.live[:] = point.flow.voltage != 0
    starts = {}
    for kind in kinds:
        kind.start(point)
        for group in kind.groups:
            _give_start_values(kind, group, point)
            starts[group] = start_group(group, point)
            report_start_checks(kind, group, starts[group].settings)
    start_areas(system.study, point.grid, engine)
    _hold_inputs(system, point, shaping)
    # One controller may read another, so each round starts one more of a chain.
    for _ in system.script.samplers.names:
        starts |= {group: start_group(group, point) for group in _connect_samplers(system)}
        _hold_inputs(system, point, shaping)
    for group, start in starts.items():
        _report(system, group, start)
    system.warnings.flush(last=True)
    residuals = (np.abs(start.residuals).max(initial=0.0) for start in starts.values())
    return point.flow, float(max(residuals, default=0.0))


def report_imbalance(system: System) -> None:
    """Once the engine has taken the start in."""
    buses = system.grid.buses.name
    mismatch = np.abs(system.engine.newton.vector[: 2 * len(buses)].view(np.complex128))
    for bus in np.flatnonzero(mismatch * system.engine.network.live > _BALANCED).tolist():
        system.warnings.about(
            f"{buses[bus]} ({mismatch[bus]:.2g} pu)",
            "The devices start with another current than the power flow has, so these will jump",
        )
    system.warnings.flush()


def _operating_point(system: System, shaping: Mapping[int, float]) -> OperatingPoint:
    engine, inputs, buses = system.engine, system.engine.inputs, len(system.grid.buses.name)
    # Trips come last, so that one wins over a switch that is merely held closed.
    for index in sorted(shaping, key=lambda index: inputs.form[index] == Form.TRIP):
        target, slot, value = inputs.target[index], inputs.slot[index], shaping[index]
        inputs.held[index] = value
        if target != Target.PORT and (value or inputs.form[index] != Form.TRIP):
            store(engine, target, slot, in_range(engine, target, slot, inputs.scale[index] * value))
    held = engine.network.held.view(np.complex128).copy()
    draft = Draft(engine, system.grid, added=held, taken=np.zeros(buses, np.complex128))
    for kind in system.case.kinds:
        kind.shape(draft)
    if draft.added.any():
        draft.grid = with_loads(draft.grid, draft.added)
    # A part has no power flow of its own, so whatever would shape one is a step from the whole's.
    flow = system.case.split_flow or system.case.flow
    if draft.grid is not system.grid and not system.case.split_flow:
        flow = solve_power_flow(draft.grid, system.warnings.warn, system.linear)
    system.start_flow, system.start_point = flow, OperatingPoint(**vars(draft), flow=flow)
    return system.start_point


def _give_start_values(kind: Kind, group: Group, point: OperatingPoint) -> None:
    trace = group.trace
    for element, rows in enumerate(group.rows.T):
        for name, values in kind.start_values(rows, point).items():
            trace.values[scope_of(element) + name] = np.full(len(rows), values, np.float64)
    for key in trace.parameters:
        if np.isnan(trace.values[key]).all() and "." not in key:
            raise ValueError(f"the kind of {kind.plural} gives no value for '{attribute_of(key)}'")
    for mirror in trace.mirrors:
        items = np.c_[trace.evaluate(mirror.branch), trace.evaluate(mirror.item)].astype(np.int64)
        numbers = [branch_item(point.engine.branches, *each) for each in items.tolist()]
        trace.values[mirror.start] = np.array(numbers)


def start_group(group: Group, point: OperatingPoint) -> Start:
    """An element that starts off line is started idling on its bus, and then disconnected."""
    count, devices = len(group.rows), point.engine.devices
    start = group.starter.solve(as_pairs(point.voltage[group.terminals]).reshape(count, -1))
    actual = as_pairs(point.flow.voltage[group.terminals]).reshape(count, -1)
    devices.x[group.span("x")] = in_lanes(np.hstack([start.states, actual]))
    online = devices.data[group.switches]
    data = np.hstack([start.settings, group.kernels.constants()])
    devices.data[group.span("data")] = in_lanes(data)
    devices.data[group.switches] = online
    if group.height("parameters"):
        devices.parameters[group.span("parameters")] = in_lanes(group.batch.parameter_table())
    return start


def _hold_inputs(system: System, point: OperatingPoint, shaping: Mapping[int, float]) -> None:
    """Each input starts at the value that leaves the grid as it is. A port's is its kind's."""
    inputs = system.engine.inputs
    for target in set(Target) - {Target.PORT}:
        chosen = (inputs.target == target) & (inputs.form != Form.TRIP)
        values = place_of(system.engine, target, 0)[0][inputs.slot[chosen]]
        inputs.held[chosen] = values / inputs.scale[chosen] + 0.0
    given = [index for index in shaping if inputs.target[index] != Target.PORT]
    inputs.held[given] = [shaping[index] for index in given]
    system.tables.fill_constants(point)


def _connect_samplers(system: System) -> set[Group]:
    """Give the controllers their signals' starting values. Returns their groups."""
    engine, address, samplers = system.engine, system.memory.address, system.script.samplers
    system.load_machine_code()
    engine.journal.observed = 0
    entries.LIBRARY[entries.evaluate_start](address)
    for link in samplers.reads:
        entries.LIBRARY[entries.read_signal](address, link.signal.code, link.signal.index_)
        link.group.trace.values[link.start][link.member] = engine.journal.readings[-1]
    engine.journal.observed = 0
    alike: dict[int, list[Link]] = {}
    for link in samplers.drives:
        alike.setdefault(link.slot, []).append(link)
    for first, *others in alike.values():
        value = held_value(engine, first.signal.index_)
        if unlike := [each for each in others if held_value(engine, each.signal.index_) != value]:
            names = listing([each.signal.signal.name for each in (first, *unlike)])
            raise InputError(
                f"{system.study.origin}: {samplers.names[first.controller]} gives one value to "
                f"inputs that start apart: {names}.\nDrive those that start at 0, such as dpref."
            )
        first.group.trace.values[first.start][first.member] = value
    return {link.group for link in (*samplers.reads, *samplers.drives)}


def _report(system: System, group: Group, start: Start) -> None:
    for widening in start.widenings:
        element, _, variable = group.signal_name(widening.member, widening.limit).partition(".")
        system.warnings.repair(
            f"{element} ({widening.bound:.4g} to {widening.value:.4g})",
            f"The start lies beyond a limit on {variable}, which is widened to it",
        )
    for key, message in group.trace.start_warnings.items():
        is_met = start.settings[:, group.trace.settings.index(key)] > 0.5
        for member in np.flatnonzero(~is_met).tolist():
            element, model, _ = group.signal_name(member, key).rsplit(".", 2)
            system.warnings.about(element, f"{model.upper()}: {message}")
    unknowns, terminal = list(group.equations.unknowns), scope_of(0) + "(terminal)"
    for member, row in np.argwhere(~(np.abs(start.residuals) <= _FLAT)).tolist():
        residual = start.residuals[member, row]
        name = group.signal_name(member, unknowns[row] if row < len(unknowns) else terminal)
        if not np.isfinite(residual):
            raise InputError(
                f"{system.study.origin}: the equation of {name} has no finite value "
                "at the start.\nCheck that element's records for a zero or absurd field."
            )
        system.warnings.repair(f"{name} ({residual:.2g})", "These equations do not start flat")
