"""The engine's tables that point into the devices' arrays."""

import math
from typing import Any

import numpy as np

from gridoxide.assembly import LinearSystem
from gridoxide.assembly.pattern import joined
from gridoxide.compiler import ARRAYS, KERNELS, DeviceArrays
from gridoxide.devices.group import Group
from gridoxide.devices.kind import Kind
from gridoxide.engine import state
from gridoxide.engine.codes import Derived, Total
from gridoxide.engine.step.memories import points_needed
from gridoxide.errors import InputError
from gridoxide.language import scope_of
from gridoxide.native import LANES

_MOST_DELAYED_VALUES = 20_000_000


def stack_groups(groups: list[Group], *arrays: str) -> None:
    """Give each group its first row in those of the devices' arrays."""
    for array in arrays:
        used = 0
        for group in groups:
            group.first_row[array], used = used, used + group.chunks * group.height(array)


def _pieces(groups: list[Group], middle_row: int) -> list[tuple[int, int, range]]:
    """The half, the batch and the chunks of each."""
    pieces = []
    for batch, group in enumerate(groups):
        cut = (middle_row - group.first_row["x"]) // group.height("x")
        cut = min(max(cut, 0), group.chunks)
        pieces += [(0, batch, range(cut)), (1, batch, range(cut, group.chunks))]
    return sorted((each for each in pieces if each[2]), key=lambda each: each[0])


def piece_table(groups: list[Group], middle_row: int) -> state.Pieces:
    halves, batches = np.reshape([each[:2] for each in _pieces(groups, middle_row)], (-1, 2)).T
    return state.Pieces(batch=batches, start=joined([np.searchsorted(halves, [0, 1, 2])]))


def device_arrays(groups: list[Group], system: LinearSystem, middle_row: int) -> DeviceArrays:
    """After the other tables, which say what is derived from parameters."""
    stack_groups(groups, "derived")
    own = ("data", "bounds", "observed", "parameters", "derived")
    zeros: dict[str, Any] = {kernel: np.zeros(len(groups), np.int64) for kernel in KERNELS}
    zeros |= {name: np.zeros(groups[-1].span(name).stop if groups else 0) for name in own}
    lines = [(group, range(group.chunks)) for group in groups]
    lines += [(groups[batch], chunks) for _, batch, chunks in _pieces(groups, middle_row)]
    arrays = DeviceArrays(
        x=np.zeros(system.size),
        rates=np.zeros(system.size),
        slopes=system.inner,
        layout=joined(
            [len(chunks), *(group.first_row[a] + chunks.start * group.height(a) for a in ARRAYS)]
            for group, chunks in lines
        ),
        **zeros,
    )
    for group in groups:
        arrays.data[group.switches] = 1.0
    return arrays


def equation_table(
    groups: list[Group], size: int, first_device: int, is_fixed: bool
) -> state.StepEquations:
    time_constant, is_state, is_algebraic, is_angle = (np.zeros(size) for _ in range(4))
    row_kind = np.full(size // LANES, state.ALGEBRAIC_ROW)
    for group in groups:
        unknowns, height = list(group.equations.unknowns.values()), group.kernels.heights["x"]
        # A spare lane's unknowns have a mass and no weight, and so stand still.
        time_constant[group.span("x")].reshape(-1, height, LANES)[:, : len(unknowns)] = 1.0
        for row, unknown in enumerate(unknowns):
            positions = group.slots("x", row)
            time_constant[positions] = group.tuning.derive(
                Derived.TIME_CONSTANT, positions, unknown.time
            )
            is_angle[positions] = unknown.angle
        row_kind[group.slots("x", range(len(unknowns), height)) // LANES] = state.TERMINAL_ROW
        positions = group.slots("x", range(height))
        is_state[positions] = time_constant[positions] != 0
        is_algebraic[positions] = time_constant[positions] == 0
    row_kind[np.flatnonzero(is_state) // LANES] = state.STATE_ROW
    row_kind[np.flatnonzero(is_angle) // LANES] = state.ANGLE_ROW
    return state.StepEquations(
        first_device=first_device,
        time_constant=time_constant,
        is_state=is_state,
        is_algebraic=is_algebraic,
        is_angle=is_angle,
        row_kind=row_kind,
        start=np.zeros(size),
        start_rates=np.zeros(size),
        damped_rates=np.zeros(size),
        mass=np.zeros(size),
        weight=np.zeros(size),
        history=np.zeros(0 if is_fixed else size),
    )


def limit_table(groups: list[Group]) -> state.Limits:
    limits = [(g, k, limit) for g in groups for k, limit in enumerate(g.equations.latching)]
    position = joined(group.position(limit.name) for group, _, limit in limits)
    firsts = np.flatnonzero(position % LANES == 0)
    return state.Limits(
        position=position,
        side_slot=joined(group.setting(limit.side) for group, _, limit in limits),
        bounds_slot=joined(group.slots("bounds", 3 * number) for group, number, _ in limits),
        side=np.zeros(len(position)),
        row_start=np.r_[firsts, len(position)],
        row_is_latched=np.zeros(len(firsts), np.int32),
        touched=np.zeros(len(firsts), np.int32),
    )


def load_table(kinds: list[Kind]) -> state.Loads:
    """With no device behind any row. Each kind fills in its own."""
    bus = joined(kind.admittance_buses() for kind in kinds)
    count = len(bus)
    return state.Loads(
        bus=bus,
        online=np.zeros(count),
        size=np.ones(count),
        shed=np.zeros(count),
        dropped=np.zeros(count),
        admittance=np.zeros(2 * count),
        in_shunt=np.zeros(2 * count),
        demand=np.zeros(count),
        total=np.full(count, Total.NEITHER),
        online_slot=np.full(count, -1),
        share_slot=np.full(count, -1),
        power_slot=np.full(2 * count, -1),
    )


def power_table(kinds: list[Kind]) -> state.Powers:
    bus, total, sign, slots = [], [], [], []
    for kind in kinds:
        for group in kind.groups if kind.power_wires else []:
            for element, rows in enumerate(group.rows.T):
                keys = [scope_of(element) + wire for wire in kind.power_wires or ()]
                if [group.trace.units.get(key) for key in keys] != ["MW", "Mvar"]:
                    raise ValueError(f"the power_wires of {kind.plural} must be in MW and Mvar")
                slots.append(np.column_stack([group.observed(key) for key in keys]))
                own_total, own_sign = kind.totals(rows)
                bus.append(kind.bus[rows])
                total.append(np.full(len(rows), own_total))
                sign.append(np.full(len(rows), own_sign))
    return state.Powers(
        bus=joined(bus),
        total=joined(total),
        sign=joined(sign).astype(float),
        power_slot=joined(slots),
    )


def mirror_table(groups: list[Group]) -> state.Mirrors:
    mirrors = [(group, mirror) for group in groups for mirror in group.trace.mirrors]
    return state.Mirrors(
        branch=joined(group.trace.evaluate(mirror.branch) for group, mirror in mirrors),
        item=joined(group.trace.evaluate(mirror.item) for group, mirror in mirrors),
        slot=joined(group.setting(mirror.setting) for group, mirror in mirrors),
    )


def source_table(groups: list[Group]) -> state.Sources:
    bus, online, speed, inertia, infinite, count = [], [], [], [np.zeros(0)], [], 0
    for group in groups:
        for source in group.trace.sources:
            places, count = count + np.arange(len(group.rows)), count + len(group.rows)
            bus.append(group.trace.values[source.scope + "bus"])
            online.append(group.setting(source.scope + "online"))
            unknown = group.equations.unknown_behind(source.scope + source.speed)
            speed.append(group.position(unknown) if unknown else np.full(len(places), -1))
            infinite.append(np.full(len(places), source.is_infinite))
            inertia.append(group.tuning.derive(Derived.INERTIA, places, source.inertia))
    return state.Sources(
        bus=joined(bus),
        online_slot=joined(online),
        speed_position=joined(speed),
        inertia=np.concatenate(inertia),
        infinite=joined(infinite),
        row_start=np.r_[np.flatnonzero(joined(online) % LANES == 0), count],
    )


def memory_table(groups: list[Group], step: float) -> state.Memories:
    latches = [(group, latch) for group in groups for latch in group.trace.latches]
    delays = [(group, delay) for group in groups for delay in group.trace.delays]
    lengths = np.zeros(0)
    for group, delay in delays:
        places = len(lengths) + np.arange(len(group.rows))
        lengths = np.r_[lengths, group.tuning.derive(Derived.DELAY, places, delay.length)]
    points = math.ceil(points_needed(lengths.max(initial=0.0), step))
    if points * len(lengths) > _MOST_DELAYED_VALUES:
        raise InputError(
            f"a model delays a signal by {lengths.max():g} s, which is too long to remember at a "
            f"step of {step:g} s.\nCorrect that record, or lengthen the step."
        )
    return state.Memories(
        batch=joined([np.flatnonzero([bool(g.trace.latches or g.trace.delays) for g in groups])]),
        source=joined(group.observed(latch.following) for group, latch in latches),
        target=joined(group.setting(latch.name) for group, latch in latches),
        delay_source=joined(group.observed(delay.source) for group, delay in delays),
        delay_past=joined(group.setting(delay.past) for group, delay in delays),
        delay_share=joined(group.setting(delay.share) for group, delay in delays),
        delay_length=lengths,
        times=np.zeros(points),
        values=np.zeros(points * len(lengths)),
    )


def tuning_table(groups: list[Group]) -> state.Tuning:
    """After `device_arrays`. Only devices that have fields are counted."""
    copies, source, array, index, first_device = [], [], [], [], [0]
    for group in groups:
        count, derived = len(group.rows) if group.tuning.fields else 0, group.tuning.derived
        first_device.append(first_device[-1] + count)
        if count:
            copies.append(np.full(count, 1 + len(derived)))
            source.append(group.slots("derived", range(1 + len(derived))))
            array.append(np.tile([0, *(each.array for each in derived)], count))
            index.append(np.column_stack([np.zeros(count), *(each.indices for each in derived)]))
    return state.Tuning(
        first_copy=joined([0, np.cumsum(joined(copies))]),
        first_device=joined([first_device]),
        source=joined(source),
        array=joined(array),
        index=joined(index),
    )
