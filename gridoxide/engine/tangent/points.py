"""Solves a column at the end of a step or at an instant, on the factors of that point."""

from gridoxide.assembly import collect
from gridoxide.engine.solve.equations import balance_buses, copy_vector, refactor, weigh_rows
from gridoxide.engine.solve.halves import solve_vector
from gridoxide.engine.solve.sweeps import old_rates
from gridoxide.engine.state import STATE_ROW, Engine
from gridoxide.engine.step import memories
from gridoxide.engine.tangent.columns import (
    NO_SOLUTION,
    SPARE,
    TIME,
    ZERO,
    Follower,
    call_all,
    clear_time,
    column,
    extra,
    give_up,
    rows_of,
)
from gridoxide.engine.tangent.inputs import follow_loads, follow_ramps
from gridoxide.engine.tangent.memories import memorise, recall_delays
from gridoxide.engine.tangent.meters import follow_meters
from gridoxide.native import (
    Floats,
    call_with,
    compiled,
    complex_product,
    lanes,
    larger,
    spread,
    where_below,
)


@compiled
def bring_inputs(
    engine: Engine, follower: Follower, number: int, began: float, shift: float
) -> float:
    """To the end of the chosen step, whose time changes by `shift`. Returns how its length does."""
    change = column(engine, follower, number)
    stretch = shift - change.clock.time
    follow_ramps(engine, follower, number, began + engine.equations.length, shift)
    recall_delays(engine, change, began, stretch)
    if follower.moves_loads[number]:
        follow_loads(engine, follower, number)
    return stretch


@compiled
def solve_rows(engine: Engine, follower: Follower, number: int, voltages: Floats) -> None:
    """Given the devices' rows of the vector. The admittances' change acts on `voltages`."""
    vector, admittance = engine.newton.vector, column(engine, follower, number).network.connected
    for row in range(engine.equations.first_device):
        lanes(vector)[row] = -1.0 * complex_product(lanes(admittance)[row], lanes(voltages)[row])
    collect(engine.system, vector)
    zero = extra(engine, follower, ZERO)
    balance_buses(zero, zero.devices.x)
    if not solve_vector(engine, not follower.moves_loads[number]):
        give_up(engine, follower, NO_SOLUTION, 0)


@compiled
def solve_column(engine: Engine, follower: Follower, number: int, shift: float) -> None:
    """Move it on to x, whose time changes by `shift`. The meters are left to the caller."""
    equations, change = engine.equations, column(engine, follower, number)
    stretch = bring_inputs(engine, follower, number, engine.clock.time - equations.length, shift)
    known, vector = lanes(extra(engine, follower, SPARE).devices.x), lanes(engine.newton.vector)
    _fill_known(engine, change, stretch, extra(engine, follower, SPARE).devices.x)
    zero, batches = extra(engine, follower, ZERO).devices, len(follower.carry)
    for batch in range(batches):
        if follower.moves_data[number * batches + batch]:
            call_with(follower.carry[batch], engine.devices, batch, change.devices, zero)
            for row in range(*rows_of(follower, batch)):
                vector[row] += lanes(equations.weight)[row] * lanes(zero.rates)[row]
    solve_rows(engine, follower, number, engine.devices.x)
    copy_vector(engine.newton.vector, change.devices.x)
    change.clock.time = shift
    # The step's own equation gives the rates. An unused lane has no weight to divide by.
    least = spread(min(equations.new_weight, 1.0), vector)
    for row in range(equations.first_device, len(vector) if equations.length > 0 else 0):
        if equations.row_kind[row] >= STATE_ROW:
            driven = lanes(equations.mass)[row] * vector[row] - known[row]
            lanes(change.devices.rates)[row] = driven / larger(lanes(equations.weight)[row], least)


@compiled
def _fill_known(engine: Engine, change: Engine, stretch: float, known: Floats) -> None:
    """The terms that need no kernel, into `known` and the vector. A latched row has none."""
    equations, vector = engine.equations, lanes(engine.newton.vector)
    zero, is_step = spread(0.0, vector), equations.length > 0
    share = equations.new_weight / equations.length if is_step else 1.0
    old = change.equations.damped_rates if equations.is_damped else change.devices.rates
    for row in range(equations.first_device, len(vector)):
        terms = zero
        if equations.row_kind[row] >= STATE_ROW:
            mass = lanes(equations.mass)[row]
            moved = lanes(engine.devices.x)[row] - lanes(equations.start)[row]
            terms = equations.old_weight * lanes(old)[row]
            terms -= lanes(change.equations.time_constant)[row] * moved
            if stretch:
                rates = (1.0 - share) * lanes(old_rates(equations))[row]
                terms += stretch * (rates + share * lanes(engine.devices.rates)[row])
            terms = lanes(equations.is_state)[row] * (terms + mass * lanes(change.devices.x)[row])
            terms = where_below(zero, mass, terms, zero)
        vector[row] = lanes(known)[row] = terms


@compiled
def move_column(engine: Engine, follower: Follower, number: int, shift: float) -> None:
    change = column(engine, follower, number)
    stretch = shift - change.clock.time
    solve_column(engine, follower, number, shift)
    if follower.has_meters:
        follow_meters(engine, change, stretch)


@compiled
def find_rates(engine: Engine, follower: Follower, number: int) -> None:
    change = column(engine, follower, number)
    call_all(follower.carry, engine, change, change)


@compiled
def factor_instant(engine: Engine) -> None:
    """At the accepted point."""
    memories.recall_delays(engine, 0.0)
    weigh_rows(engine, 0.0, 1.0, 0.0)
    refactor(engine)


@compiled
def find_drift(engine: Engine, follower: Follower) -> None:
    """Make TIME the rate of everything at the accepted point: a step of no length, stretched."""
    time = follower.count + TIME
    clear_time(follower)
    factor_instant(engine)
    move_column(engine, follower, time, 1.0)
    memorise(engine, follower, time, engine.memories.newest, 1.0)
    find_rates(engine, follower, time)
