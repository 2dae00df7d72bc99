"""Looks for a mode that grows. A long step would damp it while it is still too small to see.

A disturbance is passed over and over through the trapezoidal rule of the linearised equations,
which lets a mode grow exactly if it really does, however long the step.
"""

import math

from gridoxide.assembly import solve
from gridoxide.engine.readout.journal import GROWING_MODE, notify
from gridoxide.engine.shelves import FACTORS
from gridoxide.engine.solve.equations import copy_vector, refactor, weigh_rows
from gridoxide.engine.solve.limits import restore_latches
from gridoxide.engine.solve.sweeps import largest_change
from gridoxide.engine.state import Engine
from gridoxide.engine.step.memories import recall_delays
from gridoxide.engine.watch.ring_down import is_in_mid_swing
from gridoxide.native import LANES, Floats, compiled, lanes, spread

RESOLVING_STEP = 0.125  # s; a shorter step follows any swing of the rotors
# The grid is looked at again once a voltage has moved this far (pu), but not too often (s).
DRIFT, SHORTEST_PAUSE, LONGEST_PAUSE = 0.01, 5.0, 600.0
HALF_STEP = 0.125  # s; the search is keenest for a mode of 1 / (2π·HALF_STEP) Hz
WINDOWS, PASSES = 8, 50
# In a window, a mode of the last three must gain this much energy: a rate of about 0.005/s.
LEAST_GAIN, GAINING_WINDOWS = 1.1, 3
# A frequency that nothing holds makes the angles drift, and a drift gains less in every window.
STEADY_GAIN = 0.95  # a power of the gain before
DIED_AWAY = 1e-9  # of the first window's energy


@compiled
def watch_for_growth(engine: Engine, length: float) -> None:
    """Ahead of a step of this length. Sets `growth.longest`, the longest that shows the mode."""
    growth, pause = engine.growth, engine.clock.time - engine.growth.checked_at
    if length < min(RESOLVING_STEP, growth.longest) or pause < SHORTEST_PAUSE:
        return
    has_changed = growth.has_switched or largest_change(engine, growth.voltages) > DRIFT
    if not has_changed and pause < LONGEST_PAUSE:
        return
    growth.is_told &= not growth.has_switched
    growth.checked_at, growth.has_switched, growth.longest = engine.clock.time, False, math.inf
    engine.changed[FACTORS] = 1
    for position in range(len(growth.voltages)):
        growth.voltages[position] = engine.equations.start[position]
    if _linearise(engine):
        _search(engine)
    engine.newton.stale = True


@compiled
def _linearise(engine: Engine) -> bool:
    copy_vector(engine.equations.start, engine.devices.x)
    weigh_rows(engine, 2 * HALF_STEP, 0.5, 0.0)
    restore_latches(engine)
    recall_delays(engine, 0.0)
    # The search has no history, so a delayed signal passes straight through.
    for delay in range(len(engine.memories.delay_share)):
        engine.devices.data[engine.memories.delay_share[delay]] = 1.0
        engine.devices.data[engine.memories.delay_past[delay]] = 0.0
    refactor(engine)
    recall_delays(engine, 0.0)
    return not engine.factors.unsafe or engine.factors.fallback != 0


@compiled
def _search(engine: Engine) -> None:
    now, before, after = engine.adaptive.end, engine.adaptive.drift, engine.newton.before
    _disturb(engine, now, after)
    energy = gain = last_gain = left = 1.0
    gaining, ahead, behind = 0, 0.0, 0.0
    for window in range(WINDOWS):
        last_energy, energy, ahead, behind = energy, 0.0, 0.0, 0.0
        for _ in range(PASSES):
            _pass(engine, now, after)
            energy += _dot(now, now)
            ahead, behind = ahead + _dot(now, after), behind + _dot(now, before)
            copy_vector(now, before)
            copy_vector(after, now)
        last_gain, gain = gain, energy / last_energy if window else 1.0
        gaining, left = gaining + 1 if gain > LEAST_GAIN else 0, left * gain
        if not DIED_AWAY < left < 1 / DIED_AWAY:
            break
    if gaining >= GAINING_WINDOWS or 1 / DIED_AWAY <= left < math.inf:
        # One pass multiplies the mode by size·e^(±jθ).
        size = gain ** (0.5 / PASSES)
        cosine = min(max((ahead / size + behind * size) / (2 * energy), -1.0), 1.0)
        _found(engine, size, cosine, gain < last_gain**STEADY_GAIN and left < 1 / DIED_AWAY)


@compiled
def _disturb(engine: Engine, now: Floats, later: Floats) -> None:
    """Every state at random, less the very slow and very fast modes, which neither grow nor die."""
    seed = 1
    for position in range(len(now)):
        seed = seed * 48271 % 2147483647
        is_free = engine.equations.is_state[position] * engine.equations.mass[position] != 0
        now[position] = seed / 2147483647 - 0.5 if is_free else 0.0
    for _ in range(2):
        _pass(engine, now, later)
        _pass(engine, later, later)
        for row in range(len(lanes(now))):
            lanes(now)[row] = lanes(later)[row] - lanes(now)[row]


@compiled
def _pass(engine: Engine, states: Floats, result: Floats) -> None:
    """One trapezoidal step, which is twice a backward-Euler half step less the start."""
    vector, equations = engine.newton.vector, engine.equations
    for row in range(len(lanes(vector))):
        lanes(vector)[row] = lanes(equations.mass)[row] * lanes(states)[row]
    solve(engine.system, engine.factors, vector)
    for row in range(len(lanes(vector))):
        stepped = 2.0 * lanes(vector)[row] - lanes(states)[row]
        lanes(result)[row] = lanes(equations.is_state)[row] * stepped


@compiled
def _dot(first: Floats, second: Floats) -> float:
    sums, total = spread(0.0, lanes(first)), 0.0
    for row in range(len(lanes(first))):
        sums += lanes(first)[row] * lanes(second)[row]
    for lane in range(LANES):
        total += sums[lane]
    return total


@compiled
def _found(engine: Engine, size: float, cosine: float, is_slowing: bool) -> None:
    growth, below = engine.growth, HALF_STEP * (size * size + 2 * size * cosine + 1)
    rate, speed = (size * size - 1) / below, 2 * size * math.sqrt(1 - cosine * cosine) / below
    if is_slowing and speed <= rate:
        return
    growth.longest = max(1 / math.sqrt(rate * rate + speed * speed), engine.clock.step)
    # A mode that the longest step follows is hidden by none.
    if growth.longest >= engine.adaptive.longest or growth.is_told:
        return
    if is_in_mid_swing(engine):
        # This point is no equilibrium, so its modes are not the grid's. Look again after the pause.
        growth.has_switched = True
    else:
        growth.is_told = True
        notify(
            engine, GROWING_MODE, _moving_most(engine), speed / math.tau if speed > rate else 0.0
        )


@compiled
def _moving_most(engine: Engine) -> int:
    """A rotor's angle, unless those hardly take part."""
    now, before, worst, largest = engine.adaptive.end, engine.adaptive.drift, 0, 0.0
    for position in range(len(now)):
        motion = abs(now[position]) + abs(before[position])
        motion *= 1 + 100 * engine.equations.is_angle[position]
        if motion > largest:
            worst, largest = position, motion
    return worst
