"""One Rosenbrock step, on the rows and factors of the fixed step, and points inside it."""

import math

from gridoxide.engine.events.ramps import follow_ramps
from gridoxide.engine.grid.meters import (
    FREQUENCY_LAG,
    copy_meters,
    frame_turn,
    hold_meters,
    update_meters,
)
from gridoxide.engine.solve.equations import copy_vector, refactor, residual, weigh_rows
from gridoxide.engine.solve.halves import solve_vector
from gridoxide.engine.solve.limits import restore_latches
from gridoxide.engine.solve.sweeps import largest_lane
from gridoxide.engine.state import DONE, NEWTON_FAILED, SINGULAR, Engine
from gridoxide.engine.step.memories import recall_delays
from gridoxide.engine.step.tableau import GAMMA, STAGES
from gridoxide.native import compiled, lanes, larger, spread

# A bus's frequency remembers only the last few lags, so only those need short pieces.
_LONGEST_PIECE, _SHORTEST_PIECE = 4 * FREQUENCY_LAG, FREQUENCY_LAG / 4


@compiled
def try_rodas(engine: Engine, length: float) -> int:
    """Step from the accepted point with its limits as they are latched, and estimate the error."""
    adaptive, newton = engine.adaptive, engine.newton
    adaptive.length, adaptive.turn = length, frame_turn(engine, length)
    weigh_rows(engine, length, GAMMA, 0.0)
    engine.equations.has_history = True
    restore_latches(engine)
    drifts = engine.ramps.count + len(engine.memories.delay_length) > 0
    if drifts:
        _find_drift(engine)
    vector, stages, drift = lanes(newton.vector), lanes(adaptive.stages), lanes(adaptive.drift)
    for stage in range(STAGES):
        _enter_stage(engine, stage)
        _set_time(engine, adaptive.tableau.nodes[stage] * length)
        if not math.isfinite(residual(engine)):
            return NEWTON_FAILED
        if stage == 0:
            refactor(engine)
            newton.stale = True
        # A step this long has no pivots to trust, and a shorter one will do.
        if engine.factors.unsafe and length > engine.clock.step:
            return SINGULAR
        for row in range(len(vector) if drifts else 0):
            vector[row] += adaptive.tableau.drift[stage] * drift[row]
        if not solve_vector(engine, False):
            return SINGULAR
        for row in range(len(vector)):
            stages[row * STAGES + stage] = vector[row]
    _finish(engine)
    return DONE if math.isfinite(place_within(engine, 1.0)) else NEWTON_FAILED


@compiled
def _set_time(engine: Engine, elapsed: float) -> None:
    follow_ramps(engine, engine.clock.time + elapsed)
    recall_delays(engine, elapsed)


@compiled
def _find_drift(engine: Engine) -> None:
    """How far the equations move by themselves over the step. A ramp's is exact."""
    vector, drift = lanes(engine.newton.vector), lanes(engine.adaptive.drift)
    _enter_stage(engine, 0)
    _set_time(engine, 0.0)
    residual(engine)
    copy_vector(engine.newton.vector, engine.adaptive.drift)
    _set_time(engine, engine.adaptive.length)
    residual(engine)
    for row in range(len(vector)):
        drift[row] = vector[row] - drift[row]


@compiled
def _enter_stage(engine: Engine, stage: int) -> None:
    """Move x to the stage's point, and make the residual its right-hand side."""
    adaptive, equations = engine.adaptive, engine.equations
    x, stages, tableau = lanes(engine.devices.x), lanes(adaptive.stages), adaptive.tableau
    turn = GAMMA * adaptive.turn
    for row in range(len(x)):
        moved = carried = spread(0.0, x)
        for earlier in range(stage):
            moved += tableau.a[stage * STAGES + earlier] * stages[row * STAGES + earlier]
            carried += tableau.c[stage * STAGES + earlier] * stages[row * STAGES + earlier]
        x[row] = lanes(equations.start)[row] + moved
        # The residual takes mass·(x − start) away, which has no place here.
        history = lanes(equations.mass)[row] * (
            x[row] - lanes(equations.start)[row] + GAMMA * carried
        )
        lanes(equations.history)[row] = history - turn * lanes(equations.is_angle)[row]


@compiled
def _finish(engine: Engine) -> None:
    """The last stage completes the step, and is its error estimate. Also sets up dense output."""
    adaptive = engine.adaptive
    x, stages, dense_terms = (
        lanes(engine.devices.x),
        lanes(adaptive.stages),
        lanes(adaptive.dense_terms),
    )
    largest = spread(0.0, x)
    for row in range(len(x)):
        last = stages[row * STAGES + STAGES - 1]
        lanes(adaptive.end)[row] = x[row] + last
        largest = larger(abs(last) / larger(abs(x[row]), spread(1.0, x)), largest)
        for order in range(3):
            term = spread(0.0, x)
            for stage in range(STAGES):
                term += (
                    adaptive.tableau.dense[order * STAGES + stage] * stages[row * STAGES + stage]
                )
            dense_terms[3 * row + order] = term
    adaptive.error = largest_lane(largest) / adaptive.accuracy


@compiled
def interpolate(engine: Engine, share: float, row_count: int) -> None:
    """Put the first rows of x at that share of the step."""
    x, dense_terms, rest = lanes(engine.devices.x), lanes(engine.adaptive.dense_terms), 1.0 - share
    for row in range(row_count):
        term = dense_terms[3 * row] + share * (
            dense_terms[3 * row + 1] + share * dense_terms[3 * row + 2]
        )
        ahead = lanes(engine.adaptive.end)[row] + rest * term
        x[row] = rest * lanes(engine.equations.start)[row] + share * ahead


@compiled
def place_within(engine: Engine, share: float) -> float:
    """Put x, the meters and all that follows from them at that share of the step.

    Returns a number that is finite if they all are.
    """
    adaptive, before = engine.adaptive, engine.newton.before
    buses, length = engine.equations.first_device, adaptive.length
    hold_meters(engine)
    copy_meters(engine.held, engine.meters)
    interpolate(engine, 0.0, buses)
    reached, short_of = 0.0, _LONGEST_PIECE
    while reached < share:
        following = share - short_of / length if short_of >= _SHORTEST_PIECE else share
        short_of /= 2
        if following > reached:
            for row in range(buses):
                lanes(before)[row] = lanes(engine.devices.x)[row]
            interpolate(engine, following, buses)
            part = following - reached
            update_meters(engine, engine.meters, before, part * length, part * adaptive.turn)
            reached = following
    interpolate(engine, share, len(lanes(before)))
    _set_time(engine, share * length)
    return residual(engine)
