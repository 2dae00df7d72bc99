"""Solves for one point, at the end of a step or just after an event, and accepts or drops it."""

from gridoxide.assembly import distribute
from gridoxide.engine.events.ramps import follow_ramps
from gridoxide.engine.following import SOLVED, tell
from gridoxide.engine.grid.meters import copy_meters, frame_turn, hold_meters, turn_frame
from gridoxide.engine.grid.network import zero_dead_voltages
from gridoxide.engine.readout.journal import COLLAPSE, notify
from gridoxide.engine.solve.equations import choose_step, copy_vector, residual, weigh_rows
from gridoxide.engine.solve.halves import KEEP, METER, PREDICT, PREDICT_DEVICES, do_both
from gridoxide.engine.solve.lead import may_lead, may_start_balanced
from gridoxide.engine.solve.limits import accept_limits, converge_within_limits, release_turned
from gridoxide.engine.solve.predictor import make_room
from gridoxide.engine.solve.small_changes import guess_jump
from gridoxide.engine.solve.solutions import FAR, furthest_jump, is_reversed
from gridoxide.engine.state import DONE, NEWTON_FAILED, SWITCHING, Engine
from gridoxide.engine.step.damping import begin_damped_step
from gridoxide.engine.step.memories import memorise, recall_delays
from gridoxide.native import Floats, compiled, lanes

# Voltages that relax by less than this (pu) have passed a corner, and not collapsed.
LEAST_COLLAPSE = 0.05


@compiled
def try_step(engine: Engine, length: float, tolerance: float) -> int:
    """Solve from the accepted point, which stays as it is."""
    clock, options = engine.clock, engine.options
    damps = clock.time < clock.damped_until
    # Past a collapse, the rates at the start belong to a solution that is no longer there.
    by_euler = engine.newton.relaxes or (damps and options.damps_by_euler)
    implicit_share = 1.0 if by_euler else options.implicit_share
    turn = frame_turn(engine, length)
    follow_ramps(engine, clock.time + length)
    recall_delays(engine, length)
    choose_step(engine, length, implicit_share, turn)
    if not (damps and implicit_share < 1 and begin_damped_step(engine)):
        engine.newton.leads = may_lead(engine)
        do_both(engine, PREDICT_DEVICES if engine.newton.leads else PREDICT)
        engine.equations.is_weighed = 1
    status = _solve_near(engine, engine.equations.start, tolerance)
    # Only a relay reads the meters at a trial point. Otherwise they move once, on acceptance.
    if status == DONE and (len(engine.conditions.sign) > 0 or engine.held.is_in_use):
        hold_meters(engine)
        turn_frame(engine, engine.held, turn)
        do_both(engine, METER)
    return status


@compiled
def try_instant(engine: Engine) -> int:
    """Solve the algebraic rows, with every state pinned.

    Nonlinear loads have a second, low-voltage solution, which is the nearer one when a fault
    clears. So after switching the way leads from linear loads, whose solution is unique.
    """
    recall_delays(engine, 0.0)
    weigh_rows(engine, 0.0, 1.0, 0.0)
    eases = engine.options.eases
    status = -1
    if not (eases and engine.commands.pending == SWITCHING):
        _back_to_start(engine, True)
        engine.newton.starts_balanced = may_start_balanced(engine)
        status = _solve_near(engine, engine.equations.start, engine.options.tolerance)
    if eases and status != DONE:
        status = _ease_in(engine)
    if status == DONE:
        # A pivoting solver leaves round-off even in the rows that are pinned.
        equations = engine.equations
        x, start, is_state = (
            lanes(engine.devices.x),
            lanes(equations.start),
            lanes(equations.is_state),
        )
        for row in range(equations.first_device, len(x)):
            x[row] = is_state[row] * start[row] + (x[row] - is_state[row] * x[row])
        release_turned(engine)
    return status


@compiled
def _solve_near(engine: Engine, earlier: Floats, tolerance: float) -> int:
    """A solution that may be on another branch counts as none, unless relaxing reached it."""
    newton, factorizations = engine.newton, engine.counts.factorizations
    newton.has_passed_nose = False
    status = converge_within_limits(engine, tolerance)
    # The factors of one branch do not lead to another.
    if status != DONE or not engine.options.eases or engine.counts.factorizations == factorizations:
        return status
    bus, jump = furthest_jump(engine, earlier)
    if jump > FAR and not newton.relaxes:
        newton.worst, newton.stale = 2 * bus, True
        return NEWTON_FAILED
    newton.may_be_reversed = is_reversed(engine)
    if newton.has_passed_nose and jump > LEAST_COLLAPSE:
        notify(engine, COLLAPSE, bus, 0.0)
    return DONE


@compiled
def _back_to_start(engine: Engine, guesses: bool) -> None:
    copy_vector(engine.equations.start, engine.devices.x)
    if guesses and not may_start_balanced(engine):
        guess_jump(engine)
    zero_dead_voltages(engine)
    distribute(engine.system, engine.devices.x)


@compiled
def _ease_in(engine: Engine) -> int:
    devices, newton, tolerance = engine.devices, engine.newton, engine.options.tolerance
    _back_to_start(engine, False)
    devices.ease, newton.stale = 0.0, True
    if converge_within_limits(engine, tolerance) != DONE:
        _back_to_start(engine, False)
    copy_vector(devices.x, newton.eased)
    devices.ease, newton.stale, newton.may_be_reversed = 1.0, True, False
    status = _solve_near(engine, newton.eased, tolerance)
    if status != DONE:
        copy_vector(newton.eased, devices.x)
        newton.relaxes = True
        status = _solve_near(engine, newton.eased, tolerance)
        newton.relaxes = False
    return status


@compiled
def accept(engine: Engine, length: float) -> None:
    """The predictor learns from a step that `is_smooth` has been set for."""
    tell(engine, SOLVED, 0)
    past = engine.predictor
    past.is_smooth = past.is_smooth and make_room(engine, length)
    if not engine.held.is_in_use:
        turn_frame(engine, engine.meters, engine.equations.turn)
    do_both(engine, KEEP)
    past.is_smooth = engine.held.is_in_use = False
    engine.equations.is_balanced = engine.newton.is_balanced
    engine.equations.has_currents = engine.newton.has_currents
    accept_limits(engine)
    if memorise(engine, length) and length == 0:
        # The next step starts from the rates, which must know of a latch that an event has set.
        residual(engine)
        copy_vector(engine.devices.rates, engine.equations.start_rates)
        engine.equations.has_currents = False


@compiled
def abandon(engine: Engine) -> None:
    """Return to the accepted point, so that no trial value or NaN can be read."""
    copy_vector(engine.equations.start, engine.devices.x)
    if engine.held.is_in_use:
        copy_meters(engine.held, engine.meters)
        engine.held.is_in_use = False
    for limit in range(len(engine.limits.side)):
        engine.devices.data[engine.limits.side_slot[limit]] = engine.limits.side[limit]
    follow_ramps(engine, engine.clock.time)
    recall_delays(engine, 0.0)
    engine.equations.is_weighed = 0
    residual(engine)
    engine.newton.stale, engine.predictor.is_smooth = True, False
