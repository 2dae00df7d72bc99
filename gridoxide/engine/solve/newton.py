"""Newton's method over states and voltages together, on factors kept from earlier steps."""

import math

from gridoxide.assembly import solve_inner
from gridoxide.engine.solve.equations import (
    copy_vector,
    correct,
    lead,
    refactor,
    refactor_devices,
    residual,
    residual_of,
)
from gridoxide.engine.solve.factors import begin_account, has_aged, holds_network
from gridoxide.engine.solve.halves import CORRECT, PREDICT_AGAIN, do_both, solve_vector
from gridoxide.engine.solve.relaxation import relax
from gridoxide.engine.solve.solutions import is_lost
from gridoxide.engine.solve.sweeps import largest_change
from gridoxide.engine.state import ANALOGUE, DONE, NEWTON_FAILED, SINGULAR, Engine, Newton
from gridoxide.native import compiled, lanes

MOST_ITERATIONS = 30
# Kept factors that shrink the residual by less than this are replaced at once.
SLOW = 0.1
NEARLY = 10  # times the tolerance
# A sound Newton step can raise the residual of a high-gain row, so the first are taken whole.
TRUSTED_STEPS = 3
MOST_BACKTRACKS = 6
MOST_LOCAL_TRIES = 3
# Where fresh factors stall with corrections this small, round-off is all that is left.
ROUND_OFF = 1e-10
# But beside a voltage that has run away by this much (pu), even a wrong correction is that small.
RUNAWAY = 1e6
# Over less than this share of a step, rates worked out from the step's equation are mostly noise.
SHORTEST_SHARE = 0.25


@compiled
def converge(engine: Engine, tolerance: float, is_retry: bool) -> int:
    """Solve the rows from the present x. There is always one correction.

    A retry starts from a solution, of rows that have since changed a little. Where only devices
    are to blame, as when a control passes a corner of its curve, the network is left out.
    """
    newton = engine.newton
    if newton.relaxes:
        relax(engine, tolerance)
    leads, factored, local_tries = newton.leads, 0, 0
    newton.is_balanced = (
        leads or newton.starts_balanced or (is_retry and newton.is_balanced and not newton.relaxes)
    )
    newton.leads = newton.starts_balanced = False
    before = lead(engine) if leads else residual_of(engine, newton.is_balanced)
    blames_devices = is_retry and _blames_devices(engine, tolerance)
    for iteration in range(1, MOST_ITERATIONS + 1):
        is_led, fresh = leads and iteration == 1, newton.stale
        if not (is_led or math.isfinite(before)):
            break
        is_local = blames_devices and newton.bus_residual <= tolerance and not fresh
        if fresh:
            refactor(engine)
            factored += 1
            if is_lost(engine):
                break
        if not (is_led or _solve(engine, before, is_local)):
            newton.worst, newton.stale = engine.factors.weakest, True
            return SINGULAR
        if _is_last(engine, before, tolerance, is_led):
            if not is_led:
                do_both(engine, CORRECT)
                engine.counts.newton_iterations += 1
            _keep_account(engine, iteration, blames_devices)
            return DONE
        if not is_led:
            correct(engine)
        after = residual_of(engine, newton.is_balanced)
        is_slow = not after <= SLOW * before  # a NaN is slow too
        is_done = after <= tolerance or (not is_slow and _is_close(engine, before, tolerance))
        if is_done or (fresh and is_slow and _is_round_off(engine)):
            _keep_account(engine, iteration, blames_devices)
            return DONE
        blames_devices = math.isfinite(after) and local_tries < MOST_LOCAL_TRIES
        blames_devices &= _blames_devices(engine, tolerance)
        # One correction may only pass a small error on, from a state to the current at its bus.
        is_passed_on = is_local or (iteration == 1 and after <= NEARLY * tolerance)
        if blames_devices:
            local_tries += 1
            if is_slow:
                refactor_devices(engine)
        elif not (is_passed_on and math.isfinite(after)):
            if not after < before:
                after = _go_back(engine, before, after, factored if fresh else 0, is_led)
            newton.stale = not after <= SLOW * before
        before = after
    newton.worst, newton.stale = _worst_position(newton), True
    return NEWTON_FAILED


@compiled
def _solve(engine: Engine, size: float, is_local: bool) -> bool:
    """For a residual of that size. False if the rows are singular."""
    newton = engine.newton
    if is_local:
        solve_inner(engine.system, engine.factors, newton.vector)
        return True
    is_solved = solve_vector(engine, newton.is_balanced)
    newton.is_balanced = engine.options.skips_passive and holds_network(engine, size)
    return is_solved


@compiled
def _is_last(engine: Engine, before: float, tolerance: float, is_led: bool) -> bool:
    """What was within the tolerance before a correction needs no second look after it.

    But the currents through ties come from a residual, and a lead has none.
    """
    is_long = engine.equations.length >= SHORTEST_SHARE * engine.clock.step
    return before <= tolerance and is_long and not (is_led and len(engine.system.ties.point) > 0)


@compiled
def _blames_devices(engine: Engine, tolerance: float) -> bool:
    newton = engine.newton
    is_balanced = newton.bus_residual <= max(SLOW * newton.device_residual, tolerance)
    return is_balanced and not engine.factors.unsafe


@compiled
def _is_close(engine: Engine, before: float, tolerance: float) -> bool:
    """Whether inputs have just changed, and a further correction would move no voltage by more
    than the tolerance. Unlike a step's error, what is then left is not carried on."""
    newton = engine.newton
    if engine.commands.pending != ANALOGUE or newton.device_residual > tolerance:
        return False
    return largest_change(engine, newton.before) * newton.bus_residual <= tolerance * before


@compiled
def _go_back(engine: Engine, before: float, after: float, fresh_steps: int, is_led: bool) -> float:
    """After a correction that has made the residual worse. Returns the residual then."""
    engine.newton.is_balanced = False
    if is_led:
        do_both(engine, PREDICT_AGAIN)
        return residual(engine)
    if fresh_steps == 0:
        copy_vector(engine.newton.before, engine.devices.x)
        return residual(engine)
    if fresh_steps > TRUSTED_STEPS or not math.isfinite(after):
        return _backtrack(engine, before)
    return after


@compiled
def _backtrack(engine: Engine, to_beat: float) -> float:
    x, before = lanes(engine.devices.x), lanes(engine.newton.before)
    after = math.inf
    for _ in range(MOST_BACKTRACKS):
        for row in range(len(x)):
            x[row] = before[row] + 0.5 * (x[row] - before[row])
        after = residual(engine)
        if after < to_beat:
            break
    return after


@compiled
def _is_round_off(engine: Engine) -> bool:
    x, before = engine.devices.x, engine.newton.before
    if not largest_change(engine, engine.equations.start) < RUNAWAY:
        return False
    for position in range(len(x)):
        if not abs(x[position] - before[position]) <= ROUND_OFF * (1.0 + abs(before[position])):
            return False
    return True


@compiled
def _keep_account(engine: Engine, iterations: int, blames_devices: bool) -> None:
    if not has_aged(engine, iterations):
        return
    if blames_devices:
        refactor_devices(engine)
        begin_account(engine)
    else:
        engine.newton.stale = True


@compiled
def _worst_position(newton: Newton) -> int:
    worst = 0
    for position in range(len(newton.vector)):
        if not math.isfinite(newton.vector[position]):
            return position
        if abs(newton.vector[position]) > abs(newton.vector[worst]):
            worst = position
    return worst
