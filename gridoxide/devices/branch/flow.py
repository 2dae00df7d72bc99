"""The flow into a branch, for any model, as faults, breakers and taps leave it."""

from typing import NamedTuple

from gridoxide.language import Model
from gridoxide.language.declarations import Mirror
from gridoxide.language.maths import Expr, Pair


class Flow(NamedTuple):
    """The voltage at one end of a branch, and the current into it there, on the system base."""

    v_real: Expr
    v_imaginary: Expr
    i_real: Expr
    i_imaginary: Expr

    @property
    def p(self) -> Expr:
        return self.v_real * self.i_real + self.v_imaginary * self.i_imaginary

    @property
    def q(self) -> Expr:
        return self.v_imaginary * self.i_real - self.v_real * self.i_imaginary


def mirror(model: Model, name: str, branch: Expr, item: Expr) -> Expr:
    """One of the branch's numbers, which the engine keeps up to date."""
    model.trace.mirrors.append(declared := Mirror(model.scope + name, branch, item))
    return model.trace.copy(declared)


def flow_into(model: Model, name: str, branch: Expr, end: Expr, near: Pair, far: Pair) -> Flow:
    """`end` is 0 at the branch's `from` bus, and 1 at its `to` bus."""
    real = imaginary = 0.0
    # The two-port is stored as ff, ft, tf and tt, each as g and b.
    for side, first, (v_real, v_imaginary) in (("near", 6 * end, near), ("far", 2 + 2 * end, far)):
        g, b = (mirror(model, f"{name}_{side}{part}", branch, first + part) for part in (0, 1))
        real += g * v_real - b * v_imaginary
        imaginary += g * v_imaginary + b * v_real
    return Flow(*near, real, imaginary)
