"""How far the voltages sag once a fault has gone, and when they are back."""

from gridoxide.engine.grid.phasors import size_of, squares_in
from gridoxide.engine.state import Engine
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.native import LANES, all_below, compiled, lanes, pairs, spread


@compiled
def count_faults(engine: Engine) -> int:
    """Those that are fed. A breaker or a dead bus ends a fault as a clearing does."""
    network, branches, count = engine.network, engine.branches, 0
    for bus in range(len(network.live)):
        is_faulted = network.fault[2 * bus] != 0 or network.fault[2 * bus + 1] != 0
        count += is_faulted and network.live[bus] != 0
    for branch in range(len(branches.closed)):
        is_faulted = False
        for item in range(8 * branch, 8 * branch + 8):
            is_faulted |= branches.two_port[item] != engine.watch.recovery.sound_two_port[item]
        if is_faulted:
            near = branches.end_closed[2 * branch] * network.live[branches.from_bus[branch]]
            far = branches.end_closed[2 * branch + 1] * network.live[branches.to_bus[branch]]
            count += near + far > 0
    return count + engine.boundaries.far_faults


@compiled
def begin_recovery(engine: Engine, time: float) -> None:
    """Only the voltages from here on count."""
    recovery = engine.watch.recovery
    recovery.began_at = recovery.recovered_at = time
    recovery.is_low, recovery.lowest_share, recovery.lowest_bus = False, 1.0, -1


@compiled
def extreme_buses(engine: Engine, share: float) -> tuple[int, int]:
    """The live bus with the least share of its starting voltage, if that is under `share`; and
    the bus with the highest voltage, if that is the highest yet. Otherwise -1."""
    voltage, start_vm = pairs(engine.devices.x), engine.watch.recovery.start_vm
    least, most = share * share, engine.watch.recovery.highest_square
    lowest = highest = -1
    for first in range(0, len(start_vm), LANES):
        if first + LANES <= len(start_vm):
            squares, starts = (
                squares_in(engine.devices.x, first // LANES),
                lanes(start_vm)[first // LANES],
            )
            is_above = all_below(least * (starts * starts), squares)
            if is_above and all_below(squares, spread(most, lanes(start_vm))):
                continue
        for bus in range(first, min(first + LANES, len(start_vm))):
            parts = voltage[bus] * voltage[bus]
            square = parts[0] + parts[1]
            start_square = start_vm[bus] * start_vm[bus]
            if square < least * start_square and engine.network.live[bus]:
                least, lowest = square / start_square, bus
            if square > most:
                most, highest = square, bus
    return lowest, highest


@compiled
def take_voltages(engine: Engine, time: float) -> None:
    recovery = engine.watch.recovery
    bus, highest = extreme_buses(engine, max(recovery.lowest_share, recovery.recovered_share))
    if highest >= 0:
        peak = size_of(pairs(engine.devices.x)[highest])
        recovery.highest_square, recovery.highest_bus = peak * peak, highest
    share = size_of(pairs(engine.devices.x)[bus]) / recovery.start_vm[bus] if bus >= 0 else 1.0
    if share < recovery.lowest_share:
        recovery.lowest_share, recovery.lowest_bus = share, bus
    if recovery.is_low:
        recovery.recovered_at = time
    recovery.is_low = share < recovery.recovered_share
    if recovery.faults == 0:
        for envelope in range(len(engine.watch.envelopes.margin)):
            _hold_against(engine, envelope, time)


@compiled
def _hold_against(engine: Engine, envelope: int, time: float) -> None:
    """A later fault starts the envelope again, but wipes out no earlier failure."""
    envelopes, recovery, point = engine.watch.envelopes, engine.watch.recovery, -1
    for each in range(envelopes.first_point[envelope], envelopes.first_point[envelope + 1]):
        if recovery.began_at + envelopes.after[each] <= time + SAME_INSTANT:
            point = each
    if point < 0:
        return
    for place in range(envelopes.first_bus[envelope], envelopes.first_bus[envelope + 1]):
        bus = envelopes.bus[place]
        counts = engine.network.live[bus] or envelopes.counts_dead[envelope]
        if not (counts and recovery.start_vm[bus]):
            continue
        scale = recovery.start_vm[bus] if envelopes.is_relative[envelope] else 1.0
        margin = size_of(pairs(engine.devices.x)[bus]) / scale - envelopes.level[point]
        if margin < envelopes.margin[envelope]:
            envelopes.margin[envelope], envelopes.worst_time[envelope] = margin, time
            envelopes.worst_bus[envelope], envelopes.worst_point[envelope] = bus, point
