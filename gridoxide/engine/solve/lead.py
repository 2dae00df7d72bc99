"""A step's first correction, for a grid in which most buses have no device.

The equations of those buses are linear, and the factors hold them exactly. So they need neither a
prediction nor a residual. Only the devices are predicted, each with its own copy of its voltage,
and the network is solved for its whole change over the step. With Y for the network, R for what
the devices add to it, and p for the predicted change of the copies, that change w is given by

    (Y + R)·w = devices' currents − Y·start + R·p

This is Newton's correction to the predicted point, but its right side is zero at all other buses.
It takes the devices' factors in single precision: a correction that is not tiny is checked anyway.

The equation also gives Y·(start + w), terminal by terminal. That is kept in their rows of the
rates, so that a step which follows a lead need not read Y at all.
"""

from gridoxide.assembly import backward_inner, forward_inner, handed_values, rough_values
from gridoxide.engine.grid.network import clear_currents, driving_currents
from gridoxide.engine.solve.factors import holds_network
from gridoxide.engine.solve.sweeps import (
    bus_rows,
    correct_devices,
    device_residuals,
    device_rows,
    largest_or_nan,
    report_size,
    reported_size,
)
from gridoxide.engine.state import TERMINAL_ROW, Engine
from gridoxide.native import compiled, lanes, larger, spread

# Steps from one whole residual to the next, which clears the round-off that has gathered.
WHOLE_EVERY = 256
# Factors that a load step has outdated are renewed once loads have rested for this many steps.
RESTING_STEPS = 64
# A device's multiplier beyond this could cost all the digits of single precision.
MOST_ROUGH_GROWTH = 1e7


@compiled
def may_lead(engine: Engine) -> bool:
    """With the step's factors chosen. It may call for new ones, so that later steps can."""
    newton, tick = engine.newton, engine.clock.tick
    if not engine.options.skips_passive or newton.stale or newton.relaxes:
        return False
    if tick == engine.network.changed_at + RESTING_STEPS and not holds_network(engine, 0.0):
        newton.stale = True
        return False
    is_tame = engine.factors.inner_growth[engine.factors.chosen] < MOST_ROUGH_GROWTH
    is_exact = engine.equations.is_balanced and holds_network(engine, 1.0)
    return bool(is_tame and is_exact and tick % WHOLE_EVERY != 0)


@compiled
def may_start_balanced(engine: Engine) -> bool:
    """Whether an instant can pass over the same buses. That saves more than a guess of its jump."""
    return engine.equations.is_balanced


@compiled
def begin_lead(engine: Engine, half: int) -> None:
    """Up to the right side that the devices hand to the network."""
    equations, inner, handed = engine.equations, engine.factors.inner, handed_values(engine.factors)
    vector, x, start = lanes(engine.newton.vector), lanes(engine.devices.x), lanes(equations.start)
    device_residuals(engine, half)
    forward_inner(inner, rough_values(engine.factors), vector, half)
    for entry in range(inner.remainder_start[half], inner.remainder_start[half + 1]):
        column = inner.remainder_column[entry]
        vector[inner.remainder_row[entry]] += handed[entry] * (x[column] - start[column])
    for row in range(*device_rows(engine, half)):
        if equations.row_kind[row] == TERMINAL_ROW:
            lanes(engine.devices.rates)[row] = vector[row]
            if equations.has_currents:
                vector[row] -= lanes(equations.start_rates)[row]
    clear_currents(engine, half)
    if not equations.has_currents:
        driving_currents(engine, equations.start, half)


@compiled
def end_lead(engine: Engine, half: int) -> None:
    """From the network's change, which each terminal has been given, to the corrected point."""
    equations, inner, handed = engine.equations, engine.factors.inner, handed_values(engine.factors)
    vector, x, start = lanes(engine.newton.vector), lanes(engine.devices.x), lanes(equations.start)
    largest = poison = spread(0.0, x)
    for entry in range(inner.remainder_start[half], inner.remainder_start[half + 1]):
        column = inner.remainder_column[entry]
        lanes(engine.devices.rates)[inner.remainder_row[entry]] -= handed[entry] * vector[column]
        missed = vector[column] - (x[column] - start[column])
        largest = larger(abs(handed[entry] * missed), largest)
    for row in range(*device_rows(engine, half)):
        if equations.row_kind[row] == TERMINAL_ROW:
            # The same sum as at the bus, since nothing would ever correct a copy that differed.
            voltage = start[row] + vector[row]
            vector[row], x[row] = voltage - x[row], voltage
            largest, poison = larger(abs(vector[row]), largest), poison + 0.0 * vector[row]
    own, earlier = largest_or_nan(largest, poison), reported_size(engine, half)
    report_size(engine, half, max(own, earlier) + 0.0 * (own + earlier))
    backward_inner(inner, rough_values(engine.factors), vector, half)
    correct_devices(engine, half, False)
    for row in range(*bus_rows(engine, half)):
        x[row] = start[row] + vector[row]
