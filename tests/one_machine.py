"""The classical machine of `small_grids.one_machine`, solved by hand and by SciPy."""

import cmath
import math

from scipy.integrate import solve_ivp

H, POWER, BASE_SPEED = 4.0, 0.8, math.tau * 60
DYR = f"1 'GENCLS' 1 {H} 0 /"
BOTH_LINES, ONE_LINE = (0.25 + 0.1 + lines + 1e-5 for lines in (0.2, 0.4))

_terminal = cmath.exp(1j * math.asin(POWER * 0.3))
_current = (_terminal - 1) / 0.3j
_inner, _infinite = _terminal + 0.25j * _current, 1 - 1e-5j * _current
START_ANGLE = cmath.phase(_inner)
GRID_ANGLE = cmath.phase(_infinite)


def peak_power(reactance):
    return abs(_inner) * abs(_infinite) / reactance


def critical_time(reactance):
    """By equal areas, of a bolted fault after which the machine is left behind `reactance`."""
    start, peak = START_ANGLE - GRID_ANGLE, peak_power(reactance)
    last = math.pi - math.asin(POWER / peak)
    angle = math.acos(POWER * (last - start) / peak + math.cos(last))
    return math.sqrt(4 * H * (angle - start) / BASE_SPEED / POWER)


def swing(reactance, times, start=START_ANGLE):
    """The rotor angle at `times` after the machine, at rest, is left behind `reactance`."""

    def rates(_, state):
        electrical = peak_power(reactance) * math.sin(state[0] - GRID_ANGLE)
        return BASE_SPEED * state[1], (POWER - electrical) / (2 * H)

    span = 0, times[-1]
    return solve_ivp(rates, span, (start, 0), "DOP853", times, rtol=1e-12, atol=1e-14).y[0]
