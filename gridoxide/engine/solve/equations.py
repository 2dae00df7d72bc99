"""The one residual of a step or an event, and its Jacobian."""

import math

from gridoxide.assembly import (
    INNER_BACKWARD,
    INNER_FORWARD,
    OUTER_FORWARD,
    balance,
    begin_factoring,
    collect,
    factor_inner,
    find_tie_flows,
    finish_factoring,
    join_halves,
)
from gridoxide.engine.shelves import FACTORS
from gridoxide.engine.solve.factors import begin_account, choose_factors
from gridoxide.engine.solve.halves import (
    BEGIN_LEAD,
    END_LEAD,
    EVALUATE,
    EVALUATE_DRIVING,
    FACTOR,
    do_both,
    solve_stages,
)
from gridoxide.engine.solve.sweeps import fill_weights, largest_or_nan, largest_reported
from gridoxide.engine.state import Engine
from gridoxide.native import Floats, call, compiled, lanes, larger, pairs, spread


@compiled
def copy_vector(source: Floats, target: Floats) -> None:
    given, taken = lanes(source), lanes(target)
    for row in range(len(given)):
        taken[row] = given[row]


@compiled
def correct(engine: Engine) -> None:
    """Add Newton's vector to x, and remember where x was."""
    x, before = lanes(engine.devices.x), lanes(engine.newton.before)
    correction = lanes(engine.newton.vector)
    for row in range(len(x)):
        before[row] = x[row]
        x[row] += correction[row]
    engine.counts.newton_iterations += 1


@compiled
def choose_step(engine: Engine, length: float, implicit_share: float, turn: float) -> None:
    """A step in which the frame turns by `turn`. A length of 0 pins every state."""
    equations = engine.equations
    equations.is_weighed &= equations.new_weight == implicit_share * length
    equations.length, equations.turn, equations.is_damped = length, turn, False
    equations.has_history = False
    equations.new_weight, equations.old_weight = (
        implicit_share * length,
        (1.0 - implicit_share) * length,
    )
    choose_factors(engine, equations.new_weight)


@compiled
def weigh_rows(engine: Engine, length: float, implicit_share: float, turn: float) -> None:
    choose_step(engine, length, implicit_share, turn)
    fill_weights(engine)


@compiled
def residual(engine: Engine) -> float:
    """Fill Newton's vector, and return its largest magnitude: NaN unless all of it is finite."""
    return residual_of(engine, False)


@compiled
def residual_of(engine: Engine, is_balanced: bool) -> float:
    """As `residual`. If `is_balanced`, that of each bus with no device or tie is known to be 0."""
    do_both(engine, EVALUATE_DRIVING if is_balanced else EVALUATE)
    engine.journal.observed = engine.newton.has_currents = False
    collect(engine.system, engine.newton.vector)
    balance_buses(engine, engine.devices.x)
    newton = engine.newton
    newton.device_residual = largest_reported(engine)
    newton.bus_residual = _largest_bus_residual(engine)
    poison = 0.0 * (newton.bus_residual + newton.device_residual)
    return max(newton.bus_residual, newton.device_residual) + poison


@compiled
def lead(engine: Engine) -> float:
    """Correct x, of which only the devices are predicted. Returns how far it was out: the largest
    of the devices' residuals, and of the corrections to their voltages and currents."""
    do_both(engine, BEGIN_LEAD)
    balance_buses(engine, engine.equations.start)
    join_halves(engine.system, engine.factors, engine.newton.vector, INNER_FORWARD)
    solve_stages(engine, OUTER_FORWARD, INNER_BACKWARD, True)
    do_both(engine, END_LEAD)
    engine.journal.observed, engine.newton.has_currents = 0, True
    engine.counts.newton_iterations += 1
    return largest_reported(engine)


@compiled
def _largest_bus_residual(engine: Engine) -> float:
    vector = lanes(engine.newton.vector)
    largest = poison = spread(0.0, vector)
    for row in range(engine.equations.first_device):
        largest = larger(abs(vector[row]), largest)
        poison += vector[row] * 0.0
    return largest_or_nan(largest, poison)


@compiled
def balance_buses(engine: Engine, x: Floats) -> None:
    system, vector = engine.system, engine.newton.vector
    balances, kept, ties = pairs(vector), pairs(system.kept), system.ties
    for bus in range(len(kept) if engine.network.dead_count else 0):
        balances[bus] *= kept[bus]
    if len(ties.point):
        find_tie_flows(system, vector)
        balance(system, vector, x)
        # The vector is what the correction must supply, which for x − x_root is its negative.
        for member in range(len(ties.point)):
            if ties.root[member] != member:
                balances[ties.point[member]] *= -1.0


@compiled
def _fill_jacobian(engine: Engine) -> None:
    devices, system, equations = engine.devices, engine.system, engine.equations
    engine.changed[FACTORS] = 1
    for batch in range(len(devices.differentiate)):
        call(devices.differentiate[batch], devices, batch)
    entries, weight, mass = lanes(system.inner), lanes(equations.weight), lanes(equations.mass)
    for entry in range(len(entries)):
        row = system.inner_row[entry]
        own = mass[row] if row == system.inner_column[entry] else spread(0.0, mass)
        entries[entry] = own - weight[row] * entries[entry]


@compiled
def refactor_devices(engine: Engine) -> None:
    """Keeps the network's factors, which a device's controls hardly reach within one step."""
    _fill_jacobian(engine)
    engine.newton.stale = not factor_inner(engine.system, engine.factors)


@compiled
def refactor(engine: Engine) -> None:
    _fill_jacobian(engine)
    growth = math.inf
    if begin_factoring(engine.system, engine.factors):
        do_both(engine, FACTOR)
        growth = finish_factoring(engine.factors)
    engine.newton.stale = False
    engine.kept.weight[engine.factors.chosen] = engine.equations.new_weight
    engine.kept.growth[engine.factors.chosen] = growth
    begin_account(engine)
    engine.counts.factorizations += 1
