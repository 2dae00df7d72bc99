"""CasADi's expressions, with a short way to the common operations.

CasADi's own operators first try each operand as a matrix of numbers, which takes five times as
long as the operation. These make the very same nodes. The two kinds of expression mix freely.
"""

from collections.abc import Callable
from typing import Any

import casadi
from casadi import SX


def traced(value: Any) -> Any:
    """A number, or an expression that is made a `Traced` where it stands."""
    expression = value if isinstance(value, SX) else SX(value)
    expression.__class__ = Traced
    return expression


def unary(code: int, general: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """CasADi's function `general`, whose operation has that `code`."""
    return lambda a: traced(SX.unary(code, a)) if isinstance(a, SX) else general(a)


def binary(code: int, general: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """As `unary`."""

    def operation(a: Any, b: Any) -> Any:
        if isinstance(a, SX) and isinstance(b, _PLAIN):
            return traced(SX.binary(code, a, b if isinstance(b, SX) else SX(b)))
        if isinstance(b, SX) and isinstance(a, _PLAIN):
            return traced(SX.binary(code, SX(a), b))
        return general(a, b)

    return operation


def _operators(code: int, name: str, mirrored: str) -> tuple[Any, Any]:
    """Python's method for an operation, and the one that has the operands the other way round."""
    reflected = binary(code, lambda a, b: getattr(SX, mirrored)(b, a))
    return binary(code, getattr(SX, name)), lambda b, a: reflected(a, b)


_PLAIN = SX, float, int


class Traced(SX):  # type: ignore[misc]
    __add__, __radd__ = _operators(casadi.OP_ADD, "__add__", "__radd__")
    __sub__, __rsub__ = _operators(casadi.OP_SUB, "__sub__", "__rsub__")
    __mul__, __rmul__ = _operators(casadi.OP_MUL, "__mul__", "__rmul__")
    __truediv__, __rtruediv__ = _operators(casadi.OP_DIV, "__truediv__", "__rtruediv__")
    __lt__, __gt__ = _operators(casadi.OP_LT, "__lt__", "__gt__")
    __le__, __ge__ = _operators(casadi.OP_LE, "__le__", "__ge__")
    __eq__ = binary(casadi.OP_EQ, SX.__eq__)
    __ne__ = binary(casadi.OP_NE, SX.__ne__)
    __neg__ = unary(casadi.OP_NEG, SX.__neg__)
    __hash__ = SX.__hash__
