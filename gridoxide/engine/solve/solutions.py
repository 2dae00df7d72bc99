"""Tells the solution that the grid is on from the others that nonlinear currents have.

Constant power has a stable solution at high voltage and another where it has faded. An unstable one
lies between them, and Newton's method finds any of the three as readily.
"""

from gridoxide.engine.grid.phasors import size_of
from gridoxide.engine.readout.journal import PAST_NOSE, notify
from gridoxide.engine.solve.equations import refactor
from gridoxide.engine.state import Engine
from gridoxide.native import Floats, compiled, pairs, part

# A voltage that changes more in one solve may have left its branch: pu, or a share above 1 pu.
FAR = 0.2


@compiled
def is_reversed(engine: Engine) -> bool:
    """Whether the network's determinant is negative, in the chosen factors.

    A linear network's is positive, and the sign changes at each nose of a voltage curve. Newton's
    method does not converge on factors of the wrong sign, so this is also its solution's sign.
    """
    factors, is_negative = engine.factors, False
    pivots = part(factors.outer.values, factors.chosen, factors.sets)
    for pivot in range(0 if factors.unsafe else len(factors.outer.pivot_point)):
        at = 4 * pivot
        is_negative ^= pivots[at] * pivots[at + 3] < pivots[at + 1] * pivots[at + 2]
    return is_negative


@compiled
def check_start(engine: Engine) -> None:
    """With the rows of an instant. A sound power flow, in which units hold their voltage, can be
    past the nose for the fluxes and currents that they really hold."""
    if engine.options.eases:
        refactor(engine)
        if is_reversed(engine):
            notify(engine, PAST_NOSE, 0, 0.0)


@compiled
def furthest_jump(engine: Engine, earlier: Floats) -> tuple[int, float]:
    """The bus whose voltage has changed most in size, and by how much."""
    before, after, worst, largest = pairs(earlier), pairs(engine.devices.x), 0, 0.0
    for bus in range(len(engine.network.live)):
        vm = size_of(before[bus])
        jump = abs(size_of(after[bus]) - vm) / max(vm, 1.0)
        if jump > largest:
            worst, largest = bus, jump
    return worst, largest


@compiled
def is_lost(engine: Engine) -> bool:
    """Whether new factors show that Newton's method has crossed a nose, and is best given up."""
    newton = engine.newton
    is_watched = engine.options.eases and not (newton.may_be_reversed or newton.relaxes)
    return is_watched and is_reversed(engine)
