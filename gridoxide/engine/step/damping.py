"""Keeps the trapezoidal rule from ringing after a discontinuity, at no cost in order.

The rule rings because it trusts the rates at a step's start, where a stiff state has not yet
settled. So those rates are passed through 2B − B², where B is a backward-Euler half step of the
linearised equations. B has the rule's own matrix, and costs one solve. The step then has the
stability function 3B² − B − B³, which is second order and L-stable, and it still meets the
equations only at its two ends.
"""

from gridoxide.engine.following import DAMPING, tell
from gridoxide.engine.grid.network import zero_dead_voltages
from gridoxide.engine.solve.equations import (
    balance_buses,
    copy_vector,
    refactor,
    refactor_devices,
)
from gridoxide.engine.solve.halves import solve_vector
from gridoxide.engine.solve.limits import restore_latches
from gridoxide.engine.solve.sweeps import fill_weights
from gridoxide.engine.state import Engine
from gridoxide.native import LANES, compiled, lanes, pairs

# A mode rings if h·λ < −2, and 1 − B then keeps over half of it each time that it is applied.
RINGING_SHARE = 0.5
NEGLIGIBLE = 0.02  # of a state's rate


@compiled
def begin_damped_step(engine: Engine) -> bool:
    """Weigh the rows of the chosen step, and predict its end. False if they are singular."""
    equations, x = engine.equations, lanes(engine.devices.x)
    copy_vector(equations.start, engine.devices.x)
    fill_weights(engine)
    restore_latches(engine)
    if engine.newton.stale:
        refactor(engine)
    else:
        # Kept factors may be from before a stiff state left its limit.
        refactor_devices(engine)
    tell(engine, DAMPING, 0)
    vector, once = lanes(engine.newton.vector), lanes(equations.damped_rates)
    load_rates(engine)
    if not _solve(engine, 0):
        return False
    for row in range(len(x)):
        # The first solve is also the step of the linearised equations.
        x[row] += equations.length * vector[row]
        vector[row] = once[row] = lanes(equations.mass)[row] * vector[row]
    if not _solve(engine, 1):
        return False
    zero_dead_voltages(engine)
    _take_away_ringing(engine)
    equations.is_damped = True
    return True


@compiled
def _solve(engine: Engine, number: int) -> bool:
    """In a part of a split grid, with the other parts' share of the same solve."""
    cut, vector = engine.cut_rates, pairs(engine.newton.vector)
    if not cut.is_held:
        return solve_vector(engine, True)
    first = number * len(cut.bus)
    for each in range(len(cut.bus)):
        vector[cut.bus[each]] += pairs(cut.source)[first + each]
    balance_buses(engine, engine.equations.start)
    if not solve_vector(engine, True):
        return False
    if not cut.is_noted:
        for each in range(len(cut.bus)):
            pairs(cut.voltage)[first + each] = vector[cut.bus[each]]
        cut.is_noted = number
    return True


@compiled
def load_rates(engine: Engine) -> None:
    """As seen from the turning frame. A latched or algebraic row has no mass, and no rate."""
    equations, vector = engine.equations, engine.newton.vector
    for position in range(len(vector)):
        vector[position] = rate_in_frame(engine, position) if equations.mass[position] else 0.0


@compiled
def rate_in_frame(engine: Engine, position: int) -> float:
    equations = engine.equations
    rate = equations.start_rates[position] * equations.is_state[position]
    return float(rate - equations.is_angle[position] * (equations.turn / equations.length))


@compiled
def _take_away_ringing(engine: Engine) -> None:
    """Turn `damped_rates` from B·rates into the filtered rates: (1 − B)² of a rate is lost.

    The other states keep the plain rule, so that they depend on no linearisation.
    """
    equations, twice = engine.equations, engine.newton.vector
    for position in range(equations.first_device * LANES, len(twice)):
        mass, once = equations.mass[position], equations.damped_rates[position]
        rate = rate_in_frame(engine, position) if mass else 0.0
        first = rate - once
        second = first - once + mass * twice[position]
        lost = second if rings(rate, first, second) else 0.0
        equations.damped_rates[position] = equations.start_rates[position] - lost


@compiled
def rings(rate: float, first: float, second: float) -> bool:
    """From a state's rate, and what 1 − B leaves of it once and twice."""
    return abs(second) > max(RINGING_SHARE * abs(first), NEGLIGIBLE * abs(rate))
