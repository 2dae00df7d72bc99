"""The last resort, for when the equations have no solution nearby.

The voltages go where they would if each nonlinear current took a moment to follow them. That
motion is integrated by backward Euler, in steps that grow until they are Newton's. The Jacobian is
linear in `ease`, so a step of `reach` such moments has the matrix of ease = reach / (1 + reach).
"""

import math

from gridoxide.engine.solve.equations import copy_vector, correct, refactor, residual
from gridoxide.engine.solve.halves import solve_vector
from gridoxide.engine.solve.solutions import is_reversed
from gridoxide.engine.state import Engine
from gridoxide.native import compiled, lanes

MOST_ITERATIONS = 150  # a jump across a whole pu takes about 30
FIRST_REACH, SHORTEST_REACH, LONGEST_REACH = 4.0, 0.01, 1e6
GROWTH, SHRINKING = 3.0, 0.25
# No voltage moves further at once (pu), or it could leap over the solution that it is nearing.
# What is allowed halves when x turns back, as it does about a corner of a curve, and then regrows.
LONGEST_MOVE, REGROWTH = 0.1, 1.2


@compiled
def relax(engine: Engine, tolerance: float) -> None:
    """Move x to a solution, or as near to one as the iterations allow."""
    newton = engine.newton
    copy_vector(engine.devices.x, newton.origin)
    if not _settle(engine, tolerance):
        copy_vector(newton.origin, engine.devices.x)
        _cross_noses(engine, tolerance)
    newton.stale = True


@compiled
def _settle(engine: Engine, tolerance: float) -> bool:
    """Follow the motion. False if it does not come to rest."""
    reach, allowed = FIRST_REACH, LONGEST_MOVE
    for iteration in range(MOST_ITERATIONS):
        size = residual(engine)
        if not tolerance < size < math.inf:
            return size <= tolerance
        reach = _factor_stably(engine, reach)
        if not solve_vector(engine, False):
            break
        turns_back = iteration > 0 and _along_last_move(engine) < 0
        allowed = _move(engine, reach / (1 + reach), allowed, turns_back)
        reach = min(
            max(reach * (SHRINKING if turns_back else GROWTH), SHORTEST_REACH), LONGEST_REACH
        )
    return False


@compiled
def _cross_noses(engine: Engine, tolerance: float) -> None:
    """Branin's method, for where the motion circles, as inverters can that follow each other.

    It keeps the residual's direction, and so follows one curve to a solution. Between two noses of
    that curve, the way on is against Newton's correction.
    """
    allowed = LONGEST_MOVE
    for iteration in range(MOST_ITERATIONS):
        if not tolerance < residual(engine) < math.inf:
            break
        refactor(engine)
        if not solve_vector(engine, False):
            break
        sign = -1.0 if is_reversed(engine) else 1.0
        allowed = _move(
            engine, sign, allowed, iteration > 0 and sign * _along_last_move(engine) < 0
        )


@compiled
def _factor_stably(engine: Engine, reach: float) -> float:
    """Returns the reach that is factored. Past a nose, too long a one would lead backwards."""
    while True:
        engine.devices.ease = reach / (1 + reach)
        refactor(engine)
        engine.devices.ease = 1.0
        if reach <= SHORTEST_REACH or not is_reversed(engine):
            return reach
        engine.newton.has_passed_nose = True
        reach *= SHRINKING


@compiled
def _move(engine: Engine, share: float, allowed: float, turns_back: bool) -> float:
    """Add that share of the correction, or as much as is now allowed. Returns what that is."""
    allowed = allowed / 2 if turns_back else min(allowed * REGROWTH, LONGEST_MOVE)
    vector, x, largest = engine.newton.vector, engine.devices.x, allowed
    for position in range(2 * len(engine.network.live)):
        # Above 1 pu, a move is measured as a share of the voltage.
        largest = max(largest, abs(share * vector[position]) / max(abs(x[position]), 1.0))
    for row in range(len(lanes(vector))):
        lanes(vector)[row] *= share * allowed / largest
    correct(engine)
    return allowed


@compiled
def _along_last_move(engine: Engine) -> float:
    """Negative if the correction to the voltages opposes it."""
    newton, along = engine.newton, 0.0
    for position in range(2 * len(engine.network.live)):
        along += newton.vector[position] * (engine.devices.x[position] - newton.before[position])
    return along
