"""Non-windup limits. The set that is latched stays fixed while Newton's method runs."""

from typing import Any

from gridoxide.engine.following import OVERTAKEN, SETTLED, tell
from gridoxide.engine.solve.newton import converge
from gridoxide.engine.solve.sweeps import old_rates
from gridoxide.engine.state import DONE, Engine
from gridoxide.native import LANES, all_below, compiled, lanes, larger, spread, where_below

# A state that starts on its limit must not latch and release on round-off.
MARGIN = 1e-9
# After this many rounds limits only latch, so two that undo each other cannot cycle.
RELEASING_ROUNDS = 3


@compiled
def converge_within_limits(engine: Engine, tolerance: float) -> int:
    """Solve the weighed rows, and solve again until the right limits are latched."""
    restore_latches(engine)
    rounds = 0
    while True:
        status = converge(engine, tolerance, rounds > 0)
        if status != DONE:
            return status
        # Units that rest on a limit cross it all the time, by too little to solve again for.
        if _switch(engine, rounds < RELEASING_ROUNDS) <= tolerance:
            break
        rounds += 1
    for each in range(engine.limits.touched_count if engine.equations.length > 0 else 0):
        _project_row(engine, engine.limits.touched[each])
    return DONE


@compiled
def restore_latches(engine: Engine) -> None:
    """Latch the weighed rows as they were at the accepted point."""
    limits = engine.limits
    for row in range(len(limits.row_is_latched)):
        if limits.row_is_latched[row] or _is_latched(engine, row):
            for limit in range(limits.row_start[row], limits.row_start[row + 1]):
                if limits.side[limit] or engine.devices.data[limits.side_slot[limit]]:
                    _latch(engine, limit, limits.side[limit])


@compiled
def _sides(engine: Engine, row: int) -> Any:
    return lanes(engine.devices.data)[
        engine.limits.side_slot[engine.limits.row_start[row]] // LANES
    ]


@compiled
def _is_latched(engine: Engine, row: int) -> bool:
    """Whether any limit of that row is, as the devices now have them."""
    return not all_below(abs(_sides(engine, row)), spread(0.5, lanes(engine.devices.data)))


@compiled
def release_turned(engine: Engine) -> None:
    """At an instant, free the states on a limit that are now pulled back inside it."""
    limits, devices = engine.limits, engine.devices
    limits.is_overtaken = False
    for limit in range(len(limits.side)):
        side = devices.data[limits.side_slot[limit]]
        if side:
            position, pull = limits.position[limit], _pull(engine, limit)
            excess = side * (devices.x[position] - _bound(engine, limit, side))
            limits.is_overtaken |= excess > engine.options.tolerance
            if side * pull < 0 and abs(excess) <= MARGIN:
                devices.data[limits.side_slot[limit]], devices.rates[position] = 0.0, pull


@compiled
def move_overtaken(engine: Engine) -> None:
    """Put each state whose bound has jumped past it on that bound, from which it may then leave.

    This waits until the next step begins. An instant may be solved several times, as a partner's
    answers come in, and only the last solution's bounds may leave a mark.
    """
    limits, devices, equations = engine.limits, engine.devices, engine.equations
    limits.is_overtaken = False
    for limit in range(len(limits.side)):
        side, position = limits.side[limit], limits.position[limit]
        bound, pull = _bound(engine, limit, side), _pull(engine, limit)
        if side * (devices.x[position] - bound) > engine.options.tolerance:
            tell(engine, OVERTAKEN, position)
            is_free = side * pull < 0
            devices.x[position] = equations.start[position] = bound
            devices.rates[position] = equations.start_rates[position] = pull if is_free else 0.0
            devices.data[limits.side_slot[limit]] = 0.0 if is_free else side
    accept_limits(engine)
    tell(engine, SETTLED, 0)


@compiled
def _bound(engine: Engine, limit: int, side: float) -> float:
    slot = engine.limits.bounds_slot[limit]
    return float(engine.devices.bounds[slot + LANES if side > 0 else slot])


@compiled
def _pull(engine: Engine, limit: int) -> float:
    """The rate that the state would have if it were free."""
    return float(engine.devices.bounds[engine.limits.bounds_slot[limit] + 2 * LANES])


@compiled
def accept_limits(engine: Engine) -> None:
    limits = engine.limits
    for row in range(len(limits.row_is_latched)):
        is_latched = _is_latched(engine, row)
        if is_latched or limits.row_is_latched[row]:
            for limit in range(limits.row_start[row], limits.row_start[row + 1]):
                limits.side[limit] = engine.devices.data[limits.side_slot[limit]]
            limits.row_is_latched[row] = is_latched


@compiled
def _latch(engine: Engine, limit: int, side: float) -> None:
    """A latched row is algebraic, state = bound; but an event leaves every state pinned.

    It is weighed to have the diagonal of a free lag, so that the same factors mostly serve both.
    """
    equations, data = engine.equations, engine.devices.data
    position, slot = engine.limits.position[limit], engine.limits.side_slot[limit]
    data[slot] = side
    if equations.length > 0:
        time = equations.time_constant[position]
        equations.mass[position] = 0.0 if side else time
        equations.weight[position] = time + equations.new_weight if side else equations.new_weight


@compiled
def _switch(engine: Engine, may_release: bool) -> float:
    """Latch and release, and list the rows that touch a limit.

    Returns the furthest that this would move a state.
    """
    limits, equations, devices = engine.limits, engine.equations, engine.devices
    bounds, furthest = lanes(devices.bounds), 0.0
    zero, margin = spread(0.0, bounds), spread(MARGIN, bounds)
    limits.touched_count = 0
    for row in range(len(limits.row_is_latched)):
        first = limits.row_start[row]
        at, slot = limits.position[first] // LANES, limits.bounds_slot[first] // LANES
        value, low, high = lanes(devices.x)[at], bounds[slot], bounds[slot + 1]
        distance = larger(value - high, low - value)
        is_latched = _is_latched(engine, row)
        if all_below(distance, zero) and not is_latched:
            continue
        limits.touched[limits.touched_count] = row
        limits.touched_count += 1
        if is_latched:
            # It stays latched only if the free equation would carry the state past the bound.
            side, pull = _sides(engine, row), equations.new_weight * bounds[slot + 2]
            pull += equations.old_weight * lanes(old_rates(equations))[at]
            travel = where_below(zero, side, high, low) - lanes(equations.start)[at]
            inwards = side * (travel - pull / lanes(equations.time_constant)[at])
            distance = where_below(zero, abs(side), inwards if may_release else zero, distance)
        if all_below(distance, margin):
            continue
        for lane in range(limits.row_start[row + 1] - first):
            if distance[lane] > MARGIN:
                beyond = 1.0 if value[lane] > high[lane] else -1.0
                is_held = devices.data[limits.side_slot[first + lane]] != 0
                _latch(engine, first + lane, 0.0 if is_held else beyond)
                furthest = max(furthest, distance[lane])
    return furthest


@compiled
def project(engine: Engine) -> None:
    for row in range(len(engine.limits.row_is_latched)):
        _project_row(engine, row)


@compiled
def _project_row(engine: Engine, row: int) -> None:
    limits, x, bounds = engine.limits, lanes(engine.devices.x), lanes(engine.devices.bounds)
    first, zero = limits.row_start[row], spread(0.0, x)
    at, slot = limits.position[first] // LANES, limits.bounds_slot[first] // LANES
    side, low, high = _sides(engine, row), bounds[slot], bounds[slot + 1]
    value = where_below(x[at], low, low, x[at])
    value = where_below(side, zero, low, where_below(high, value, high, value))
    value = where_below(zero, side, high, value)
    # A spare lane stands still.
    x[at] = where_below(zero, lanes(engine.equations.is_state)[at], value, x[at])
