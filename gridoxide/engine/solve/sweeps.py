"""Passes over the vector of unknowns. Each half has some of the buses and some of the devices."""

from typing import Any

from gridoxide.engine.grid.network import first_bus_row
from gridoxide.engine.state import (
    ALGEBRAIC_ROW,
    ANGLE_ROW,
    STATE_ROW,
    TERMINAL_ROW,
    Engine,
    StepEquations,
)
from gridoxide.native import LANES, Floats, call, compiled, lanes, larger, spread, where_below


@compiled
def bus_rows(engine: Engine, half: int) -> tuple[int, int]:
    return first_bus_row(engine, half), first_bus_row(engine, half + 1)


@compiled
def device_rows(engine: Engine, half: int) -> tuple[int, int]:
    starts = engine.factors.inner.vector_start
    return int(starts[half]), int(starts[half + 1])


@compiled
def report_size(engine: Engine, half: int, size: float) -> None:
    engine.newton.sizes[half * LANES] = size


@compiled
def reported_size(engine: Engine, half: int) -> float:
    return float(engine.newton.sizes[half * LANES])


@compiled
def largest_reported(engine: Engine) -> float:
    """NaN unless both are finite."""
    first, second = reported_size(engine, 0), reported_size(engine, 1)
    return max(first, second) + 0.0 * (first + second)


@compiled
def largest_lane(sizes: Any) -> float:
    largest = 0.0
    for lane in range(LANES):
        largest = max(largest, sizes[lane])
    return largest


@compiled
def largest_or_nan(sizes: Any, poison: Any) -> float:
    """`poison` is a sum of zero times each number, and so is NaN unless all of them are finite."""
    result = largest_lane(sizes)
    for lane in range(LANES):
        result += poison[lane]
    return result


@compiled
def largest_change(engine: Engine, earlier: Floats) -> float:
    """From an earlier x, in the real or imaginary part of any bus's voltage."""
    x = lanes(engine.devices.x)
    largest = spread(0.0, x)
    for row in range(engine.equations.first_device):
        largest = larger(abs(x[row] - lanes(earlier)[row]), largest)
    return largest_lane(largest)


@compiled
def old_rates(equations: StepEquations) -> Floats:
    """The rates that the step takes for those at its start."""
    return equations.damped_rates if equations.is_damped else equations.start_rates


@compiled
def fill_weights(engine: Engine) -> None:
    equations = engine.equations
    equations.is_weighed = 0
    weigh_step(engine, (equations.first_device, len(lanes(equations.start))))


@compiled
def weigh_step(engine: Engine, rows: tuple[int, int]) -> None:
    """Unless the last step has left them right."""
    equations = engine.equations
    for row in range(rows[0], rows[0] if equations.is_weighed else rows[1]):
        lanes(equations.mass)[row] = lanes(equations.time_constant)[row]
        states = equations.new_weight * lanes(equations.is_state)[row]
        lanes(equations.weight)[row] = states + lanes(equations.is_algebraic)[row]


@compiled
def _old_share(equations: StepEquations) -> float:
    return equations.old_weight / equations.new_weight if equations.new_weight > 0 else 0.0


@compiled
def _history(equations: StepEquations, row: int, old_weights: Any, rates: Floats) -> Any:
    """Of a row with states. A latched one has no mass, and no history."""
    carried = old_weights * lanes(rates)[row]
    if equations.row_kind[row] == ANGLE_ROW:
        carried -= equations.turn * lanes(equations.is_angle)[row]
    zero = spread(0.0, lanes(rates))
    return where_below(zero, lanes(equations.mass)[row], carried, zero)


@compiled
def device_residuals(engine: Engine, half: int) -> None:
    """Reports the largest."""
    devices, equations, pieces = engine.devices, engine.equations, engine.pieces
    for piece in range(pieces.start[half], pieces.start[half + 1]):
        call(devices.evaluate[pieces.batch[piece]], devices, len(devices.evaluate) + piece)
    vector, x, start = lanes(engine.newton.vector), lanes(devices.x), lanes(equations.start)
    largest = poison = spread(0.0, x)
    first, stop = device_rows(engine, half)
    share, old, has_history = _old_share(equations), old_rates(equations), equations.has_history
    for row in range(first, stop):
        kind, weight = equations.row_kind[row], lanes(equations.weight)[row]
        if kind >= STATE_ROW:
            if has_history:
                history = lanes(equations.history)[row]
            else:
                history = _history(equations, row, share * weight, old)
            driven = weight * lanes(devices.rates)[row] + history
            left = driven - lanes(equations.mass)[row] * (x[row] - start[row])
        else:
            left = weight * lanes(devices.rates)[row]
        if kind >= ALGEBRAIC_ROW:
            largest, poison = larger(abs(left), largest), poison + left * 0.0
        vector[row] = left
    report_size(engine, half, largest_or_nan(largest, poison))


@compiled
def correct_buses(engine: Engine, half: int) -> None:
    first, stop = bus_rows(engine, half)
    for row in range(first, stop):
        lanes(engine.devices.x)[row] += lanes(engine.newton.vector)[row]


@compiled
def correct_devices(engine: Engine, half: int, with_terminals: bool) -> None:
    """Add Newton's last correction. The step's own equation gives the rates there."""
    equations, x, correction = (
        engine.equations,
        lanes(engine.devices.x),
        lanes(engine.newton.vector),
    )
    first, stop = device_rows(engine, half)
    # Unused SIMD lanes have weight 0: clamp it, so that 0/0 gives no NaN.
    least, rates = spread(min(equations.new_weight, 1.0), x), lanes(engine.devices.rates)
    share, old = _old_share(equations), old_rates(equations)
    for row in range(first, stop):
        kind = equations.row_kind[row]
        if kind == TERMINAL_ROW and not with_terminals:
            continue
        x[row] += correction[row]
        if kind >= STATE_ROW:
            change = lanes(equations.mass)[row] * (x[row] - lanes(equations.start)[row])
            weight = lanes(equations.weight)[row]
            change -= _history(equations, row, share * weight, old)
            rates[row] = change / larger(weight, least)
        else:
            rates[row] = spread(0.0, x)
