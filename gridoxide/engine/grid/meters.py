"""The frame that follows frequency, and each bus's unwrapped angle and frequency."""

import math
from typing import Any

from gridoxide.engine.state import Engine
from gridoxide.native import (
    LANES,
    Floats,
    all_below,
    compiled,
    evens,
    lanes,
    odds,
    pairs,
)

EVERYWHERE = -1  # in place of an area
FREQUENCY_LAG, ROCOF_LAG = 0.04, 0.1  # s
# Up to this tangent, five terms of its series give the arc to round-off.
SMALL_TANGENT = 0.03


@compiled
def _running_inertia(engine: Engine, source: int, area: int) -> Any:
    sources = engine.sources
    is_inside = area < 0 or area == engine.areas.of_bus[sources.bus[source]]
    is_running = is_inside and engine.devices.data[sources.online_slot[source]] != 0
    return sources.inertia[source] if is_running else 0.0


@compiled
def mean_slip(engine: Engine, x: Any, area: int) -> tuple[Any, bool]:
    """The speed above nominal of the running machines' centre of inertia, and whether any runs."""
    sources, data, momentum, total = engine.sources, engine.devices.data, 0.0, 0.0
    for row in range(len(sources.row_start) - 1):
        first = sources.row_start[row]
        online, speed = sources.online_slot[first], sources.speed_position[first]
        for lane in range(sources.row_start[row + 1] - first):
            inertia = sources.inertia[first + lane]
            is_inside = area < 0 or area == engine.areas.of_bus[sources.bus[first + lane]]
            if inertia > 0 and is_inside and data[online + lane] != 0:
                momentum += inertia * (x[speed + lane] - 1.0)
                total += inertia
    return (momentum / total if total > 0 else 0.0), total > 0


@compiled
def _mean_of_buses(engine: Engine, readings: Any, area: int) -> Any:
    total, count = 0.0, 0
    for bus in range(len(engine.network.live)):
        if engine.network.live[bus] and (area < 0 or area == engine.areas.of_bus[bus]):
            total, count = total + readings[bus], count + 1
    return total / max(count, 1) / math.tau


@compiled
def frequency_deviation(engine: Engine, area: int) -> Any:
    """In Hz: of the centre of inertia or, where no machine runs, the mean of the live buses."""
    slip, has_machines = mean_slip(engine, engine.devices.x, area)
    if has_machines:
        return engine.options.frequency * slip
    return _mean_of_buses(engine, engine.meters.angle_rate, area)


@compiled
def offered_deviation(engine: Engine, boundary: int) -> Any:
    """In Hz: of the centre of inertia of a boundary's island or, if that has none, of its bus."""
    machines, sources, momentum, total = engine.watch.machines, engine.sources, 0.0, 0.0
    for machine in range(len(machines.source)):
        source = machines.source[machine]
        inertia = sources.inertia[source]
        if inertia > 0 and machines.island[machine] == engine.boundaries.island[boundary]:
            momentum += inertia * (engine.devices.x[sources.speed_position[source]] - 1.0)
            total += inertia
    if total > 0:
        return engine.options.frequency * momentum / total
    return engine.meters.angle_rate[engine.boundaries.bus[boundary]] / math.tau


@compiled
def frequency_rate(engine: Engine, area: int) -> Any:
    """Of that frequency, in Hz/s."""
    torque = total = 0.0
    for source in range(len(engine.sources.bus)):
        inertia, position = (
            _running_inertia(engine, source, area),
            engine.sources.speed_position[source],
        )
        if inertia > 0:
            rate = engine.devices.rates[position] / engine.equations.time_constant[position]
            torque, total = torque + inertia * rate, total + inertia
    if total > 0:
        return engine.options.frequency * torque / total
    return _mean_of_buses(engine, engine.meters.acceleration, area)


@compiled
def frame_turn(engine: Engine, length: float) -> float:
    """Turning with the machines keeps voltages still off nominal, and so keeps factors fresh."""
    sources = engine.sources
    for row in range(len(sources.row_start) - 1):
        first = sources.row_start[row]
        for source in range(
            first, sources.row_start[row + 1] if sources.infinite[first] else first
        ):
            if engine.devices.data[sources.online_slot[source]]:
                return 0.0
    slip, _ = mean_slip(engine, engine.equations.start, EVERYWHERE)
    return float(math.tau * engine.options.frequency * slip * length)


@compiled
def hold_meters(engine: Engine) -> None:
    """Ahead of a trial that moves them."""
    if not engine.held.is_in_use:
        copy_meters(engine.meters, engine.held)
        engine.held.is_in_use = True


@compiled
def update_meters(engine: Engine, earlier: Any, old_x: Any, length: float, turn: float) -> None:
    """Move the meters on from an earlier point to x."""
    turn_frame(engine, earlier, turn)
    meter_buses(engine, earlier, old_x, length, turn, (0, engine.equations.first_device))


@compiled
def turn_frame(engine: Engine, earlier: Any, turn: float) -> None:
    """A compensated sum, since a day off nominal adds millions of nearly equal turns."""
    added = turn - earlier.frame_error
    frame = earlier.frame + added
    engine.meters.frame_error, engine.meters.frame = (frame - earlier.frame) - added, frame


@compiled
def meter_buses(
    engine: Engine, earlier: Any, old_x: Any, length: float, turn: float, rows: tuple[int, int]
) -> None:
    """For those rows of x. The lag is exact for an angle that moves evenly, or jumps at once."""
    meters, buses = engine.meters, len(engine.network.live)
    lost = -math.expm1(-length / FREQUENCY_LAG)
    gain = lost / length if length > 0 else 1.0 / FREQUENCY_LAG
    faded = -math.expm1(-length / ROCOF_LAG)
    rate_gain = faded / length if length > 0 else 1.0 / ROCOF_LAG
    for row in range(rows[0] // 2, (rows[1] + 1) // 2):
        if (row + 1) * LANES <= buses:
            old, new = _parts(old_x, row), _parts(engine.devices.x, row)
            along, across = old[0] * new[0] + old[1] * new[1], old[0] * new[1] - old[1] * new[0]
            if all_below(abs(across), SMALL_TANGENT * along):
                moved, rates = _small_arc(across / along), lanes(earlier.angle_rate)[row]
                gained = gain * (moved + turn) - lost * rates
                kept = (1.0 - faded) * lanes(earlier.acceleration)[row]
                lanes(meters.acceleration)[row] = kept + rate_gain * gained
                lanes(meters.angle)[row] = lanes(earlier.angle)[row] + moved
                lanes(meters.angle_rate)[row] = rates + gained
                continue
        for bus in range(row * LANES, min((row + 1) * LANES, buses)):
            rate = earlier.angle_rate[bus]
            move, counts = _angle_moved(engine, earlier.angle[bus], pairs(old_x)[bus], bus, turn)
            change = gain * (move + turn) - lost * rate if counts else 0.0
            meters.acceleration[bus] = (1.0 - faded) * earlier.acceleration[
                bus
            ] + rate_gain * change
            meters.angle[bus], meters.angle_rate[bus] = earlier.angle[bus] + move, rate + change


@compiled
def _parts(x: Floats, row: int) -> tuple[Any, Any]:
    """The real and the imaginary parts of a row of buses' voltages."""
    first, second = lanes(x)[2 * row], lanes(x)[2 * row + 1]
    return evens(first, second), odds(first, second)


@compiled
def _angle_moved(
    engine: Engine, angle: float, old: Any, bus: int, turn: float
) -> tuple[float, bool]:
    """How far a bus's angle has moved, and whether that counts as a frequency."""
    new = pairs(engine.devices.x)[bus]
    along, across = old[0] * new[0] + old[1] * new[1], old[0] * new[1] - old[1] * new[0]
    if abs(across) < SMALL_TANGENT * along:
        return _small_arc(across / along), True
    if not engine.network.live[bus]:
        return -turn, False  # a dead bus holds its readings
    moved = math.atan2(new[1], new[0]) - angle
    moved -= math.tau * math.floor(moved / math.tau + 0.5)
    # The jump on re-energising is no frequency.
    return moved, bool(old[0] != 0 or old[1] != 0)


@compiled
def _small_arc(tangent: Any) -> Any:
    square = tangent * tangent
    series = 1 / 3 - square * (1 / 5 - square * (1 / 7 - square * (1 / 9)))
    return tangent * (1.0 - square * series)


@compiled
def copy_meters(source: Any, target: Any) -> None:
    target.frame, target.frame_error = source.frame, source.frame_error
    _copy(source.angle, target.angle)
    _copy(source.angle_rate, target.angle_rate)
    _copy(source.acceleration, target.acceleration)


@compiled
def _copy(source: Floats, target: Floats) -> None:
    for row in range(len(lanes(source))):
        lanes(target)[row] = lanes(source)[row]
    for bus in range(len(lanes(source)) * LANES, len(source)):
        target[bus] = source[bus]
