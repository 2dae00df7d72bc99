"""The derivative of the rates that a damped step starts from. See `step/damping.py`.

The filter B = M·J⁻¹ itself changes with a parameter, which takes the devices' second derivatives.
"""

from gridoxide.engine.solve.equations import copy_vector
from gridoxide.engine.solve.halves import solve_vector
from gridoxide.engine.state import Engine
from gridoxide.engine.step.damping import load_rates, rate_in_frame, rings
from gridoxide.engine.tangent.columns import (
    OTHER_SPARE,
    SPARE,
    TIME,
    Follower,
    call_all,
    clear_time,
    column,
    extra,
)
from gridoxide.engine.tangent.points import bring_inputs, solve_rows
from gridoxide.native import LANES, Floats, compiled

# A state at rest rings or not as its derivative does, so each is judged this far along a column.
ALONG = 1e-6


@compiled
def follow_damping(engine: Engine, follower: Follower) -> None:
    load_rates(engine)
    _filter_vector(engine, extra(engine, follower, SPARE))
    _filter_vector(engine, extra(engine, follower, OTHER_SPARE))
    clear_time(follower)
    for number in range(follower.count + TIME + 1):
        shift = 1.0 * (number == follower.count + TIME)
        stretch = bring_inputs(engine, follower, number, engine.clock.time, shift)
        _filter_rates(engine, follower, number, stretch)


@compiled
def _filter_vector(engine: Engine, solved: Engine) -> None:
    """Replace r with B·r. `solved` keeps r in place of the filtered rates, and J⁻¹·r as x."""
    vector = engine.newton.vector
    copy_vector(vector, solved.equations.damped_rates)
    solve_vector(engine, True)
    copy_vector(vector, solved.devices.x)
    for position in range(len(vector)):
        vector[position] *= engine.equations.mass[position]


@compiled
def _filter_rates(engine: Engine, follower: Follower, number: int, stretch: float) -> None:
    equations, change = engine.equations, column(engine, follower, number)
    once, twice = extra(engine, follower, SPARE), extra(engine, follower, OTHER_SPARE)
    vector, kept = engine.newton.vector, change.equations.damped_rates
    _apply(engine, follower, number, once, change.devices.rates, stretch)
    copy_vector(vector, kept)
    _apply(engine, follower, number, twice, kept, stretch)
    for position in range(equations.first_device * LANES, len(vector)):
        mass, own = equations.mass[position], change.devices.rates[position]
        rate = rate_in_frame(engine, position) if mass else 0.0
        first = rate - mass * once.devices.x[position]
        second = 2 * first - rate + mass * twice.devices.x[position]
        more_rate = own * equations.is_state[position] if mass else 0.0
        more_first = more_rate - kept[position]
        more_second = more_first - kept[position] + vector[position]
        is_stiff = rings(
            rate + ALONG * more_rate, first + ALONG * more_first, second + ALONG * more_second
        )
        kept[position] = own - more_second if is_stiff else own


@compiled
def _apply(
    engine: Engine, follower: Follower, number: int, solved: Engine, more: Floats, stretch: float
) -> None:
    """Leave in the vector the derivative of B·r. `solved` has r and J⁻¹·r; `more` is r's own."""
    equations, change, vector = (
        engine.equations,
        column(engine, follower, number),
        engine.newton.vector,
    )
    call_all(follower.bend, engine, change, solved)
    solution, times = solved.devices.x, change.equations.time_constant
    for position in range(equations.first_device * LANES, len(vector)):
        mass = equations.mass[position] * equations.is_state[position]
        vector[position] = equations.weight[position] * solved.devices.rates[position]
        if mass:
            driven = mass * solution[position] - solved.equations.damped_rates[position]
            vector[position] += more[position] - times[position] * solution[position]
            vector[position] += driven * stretch / equations.length
    solve_rows(engine, follower, number, solution)
    for position in range(len(vector)):
        mass = equations.mass[position] * equations.is_state[position]
        filtered = mass * vector[position] + times[position] * solution[position]
        vector[position] = filtered if mass else 0.0
