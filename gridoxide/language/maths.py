"""The functions that a model's equations may use, besides arithmetic and comparisons."""

from typing import Any

import casadi

Expr = Any
"""A traced expression or a plain number. Python's `if` cannot see its value: use `where`."""

sqrt, exp, log = casadi.sqrt, casadi.exp, casadi.log
sin, cos, atan2 = casadi.sin, casadi.cos, casadi.atan2
minimum, maximum, absolute = casadi.fmin, casadi.fmax, casadi.fabs
both, either, negated = casadi.logic_and, casadi.logic_or, casadi.logic_not

# Small enough to vanish beside any real voltage, and yet keeps slopes finite at zero.
_SMALLEST_MAGNITUDE = 1e-12
_STEEPEST = 0.01


def as_traced(value: Expr) -> Expr:
    """CasADi's own conversion of what is traced already costs more than an operation does."""
    return value if isinstance(value, casadi.SX) else casadi.SX(value)


def where(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """The side not taken may be infinite or NaN."""
    return casadi.if_else(as_traced(condition), then, otherwise)


def clamp(value: Expr, low: Expr, high: Expr) -> Expr:
    """A plain bound. For a limiter that a record sets, use `Model.clip`."""
    return minimum(maximum(value, low), high)


def ramp(value: Expr, low: Expr, high: Expr) -> Expr:
    """0 up to the parameter `low`, and 1 from `high`. Where they meet it is steep, but no step."""
    return clamp((value - low) * (1 / maximum(high - low, _STEEPEST)), 0.0, 1.0)


def ratio(numerator: Expr, denominator: Expr, otherwise: Expr = 0.0) -> Expr:
    """A quotient of parameters, or `otherwise` where the denominator is zero."""
    return where(denominator == 0, otherwise, numerator / as_traced(denominator))


def magnitude(real: Expr, imaginary: Expr) -> Expr:
    return sqrt(real * real + imaginary * imaginary + _SMALLEST_MAGNITUDE**2)
