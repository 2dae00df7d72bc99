"""Passes over the vector of unknowns, in two halves: the buses' rows, and the devices'."""

from typing import Any

from gridoxide.engine.state import ALGEBRAIC_ROW, ANGLE_ROW, STATE_ROW, Engine, StepEquations
from gridoxide.native import LANES, Floats, call, compiled, lanes, larger, spread

BUSES, DEVICES = 0, 1


@compiled
def rows_of(engine: Engine, half: int) -> tuple[int, int]:
    first_device = engine.equations.first_device
    return (0, first_device) if half == BUSES else (first_device, len(lanes(engine.devices.x)))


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
    new_weight, is_state = equations.new_weight, lanes(equations.is_state)
    for row in range(equations.first_device, len(is_state)):
        lanes(equations.mass)[row] = lanes(equations.time_constant)[row]
        lanes(equations.weight)[row] = (
            new_weight * is_state[row] + lanes(equations.is_algebraic)[row]
        )
        lanes(equations.history)[row] = spread(0.0, is_state)
    equations.is_weighed = 0
    _fill_history(equations)


@compiled
def weigh_step(engine: Engine) -> None:
    """As `fill_weights`, for a fixed step. After a like one, only the history is new."""
    if engine.equations.is_weighed:
        _fill_history(engine.equations)
    else:
        fill_weights(engine)
    engine.equations.is_weighed = 1


@compiled
def _fill_history(equations: StepEquations) -> None:
    old_weight, turn, rates = equations.old_weight, equations.turn, lanes(old_rates(equations))
    for row in range(equations.first_device, len(rates)):
        if equations.row_kind[row] >= STATE_ROW:
            carried = old_weight * lanes(equations.is_state)[row] * rates[row]
            if equations.row_kind[row] == ANGLE_ROW:
                carried -= turn * lanes(equations.is_angle)[row]
            lanes(equations.history)[row] = carried


@compiled
def device_residuals(engine: Engine) -> None:
    devices, equations = engine.devices, engine.equations
    for batch in range(len(devices.evaluate)):
        call(devices.evaluate[batch], devices, batch)
    vector, x, start = lanes(engine.newton.vector), lanes(devices.x), lanes(equations.start)
    largest = poison = spread(0.0, x)
    for row in range(equations.first_device, len(vector)):
        kind, weight = equations.row_kind[row], lanes(equations.weight)[row]
        if kind >= STATE_ROW:
            driven = weight * lanes(devices.rates)[row] + lanes(equations.history)[row]
            left = driven - lanes(equations.mass)[row] * (x[row] - start[row])
        else:
            left = weight * lanes(devices.rates)[row]
        if kind >= ALGEBRAIC_ROW:
            largest, poison = larger(abs(left), largest), poison + left * 0.0
        vector[row] = left
    engine.newton.device_residual = largest_or_nan(largest, poison)


@compiled
def correct_finally(engine: Engine, half: int) -> None:
    """Add Newton's last correction. The step's own equation gives the rates there."""
    equations, x, correction = (
        engine.equations,
        lanes(engine.devices.x),
        lanes(engine.newton.vector),
    )
    first, last = rows_of(engine, half)
    # Unused SIMD lanes have weight 0: clamp it, so that 0/0 gives no NaN.
    least, rates = spread(min(equations.new_weight, 1.0), x), lanes(engine.devices.rates)
    for row in range(first, last):
        x[row] += correction[row]
        if half == DEVICES and equations.row_kind[row] >= STATE_ROW:
            change = lanes(equations.mass)[row] * (x[row] - lanes(equations.start)[row])
            weight = larger(lanes(equations.weight)[row], least)
            rates[row] = (change - lanes(equations.history)[row]) / weight
        elif half == DEVICES:
            rates[row] = spread(0.0, x)


@compiled
def keep_point(engine: Engine, half: int) -> None:
    first, last = rows_of(engine, half)
    for row in range(first, last):
        lanes(engine.equations.start)[row] = lanes(engine.devices.x)[row]
        if half == DEVICES:
            lanes(engine.equations.start_rates)[row] = lanes(engine.devices.rates)[row]
