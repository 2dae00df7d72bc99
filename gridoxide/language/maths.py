"""The functions that a model's equations may use, besides arithmetic and comparisons."""

from typing import Any

import casadi

from gridoxide.language.traced import binary, traced, unary

Expr = Any
"""A traced expression or a plain number. Python's `if` cannot see its value: use `where`."""
Pair = tuple[Expr, Expr]
"""Such as a voltage's real and imaginary parts, or a value at each end of a line."""

exp, log, atan2 = casadi.exp, casadi.log, casadi.atan2
sqrt, absolute = unary(casadi.OP_SQRT, casadi.sqrt), unary(casadi.OP_FABS, casadi.fabs)
sin, cos = unary(casadi.OP_SIN, casadi.sin), unary(casadi.OP_COS, casadi.cos)
minimum, maximum = binary(casadi.OP_FMIN, casadi.fmin), binary(casadi.OP_FMAX, casadi.fmax)
both, either = binary(casadi.OP_AND, casadi.logic_and), binary(casadi.OP_OR, casadi.logic_or)
tanh = unary(casadi.OP_TANH, casadi.tanh)
negated = unary(casadi.OP_NOT, casadi.logic_not)

# Small enough to vanish beside any real voltage, and yet keeps slopes finite at zero.
_SMALLEST_MAGNITUDE = 1e-12
_STEEPEST = 0.01


def where(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """The side not taken may be infinite or NaN."""
    return traced(casadi.if_else(traced(condition), then, otherwise))


def clamp(value: Expr, low: Expr, high: Expr) -> Expr:
    """A plain bound. For a limiter that a record sets, use `Model.clip`."""
    return minimum(maximum(value, low), high)


def ramp(value: Expr, low: Expr, high: Expr) -> Expr:
    """0 up to the parameter `low`, and 1 from `high`. Where they meet it is steep, but no step."""
    return clamp((value - low) * (1 / maximum(high - low, _STEEPEST)), 0.0, 1.0)


def ratio(numerator: Expr, denominator: Expr, otherwise: Expr = 0.0) -> Expr:
    """A quotient of parameters, or `otherwise` where the denominator is zero."""
    return where(denominator == 0, otherwise, numerator / traced(denominator))


def magnitude(real: Expr, imaginary: Expr) -> Expr:
    return sqrt(real * real + imaginary * imaginary + _SMALLEST_MAGNITUDE**2)
