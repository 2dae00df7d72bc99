"""What the three-phase motors share: their load's torque, and what they can carry."""

from collections.abc import Callable

import numpy as np

from gridoxide.language.maths import Expr, absolute, clamp, maximum
from gridoxide.network.grid import Phasors, Reals

# Below this speed the load's torque fades, so that it stops the rotor and never reverses it.
_STANDSTILL = 0.005
_SLIPS = np.geomspace(1e-4, 1.0, 200)


def turning_speed(speed: Expr) -> Expr:
    """The speed as a load's torque curve takes it, which is never zero."""
    return maximum(absolute(speed), _STANDSTILL)


def opposing(speed: Expr) -> Expr:
    """The share of a load's torque that acts, and its direction."""
    return clamp(speed * (1 / _STANDSTILL), -1, 1)


def most_power(impedance: Callable[[Reals], Phasors], resistance: float) -> float:
    """What a motor with that stator resistance draws at 1 pu, at the first peak of its torque."""
    admittance = 1 / impedance(_SLIPS)
    torque = admittance.real - resistance * np.abs(admittance) ** 2
    return float(admittance.real[np.argmax(np.diff(torque, append=-np.inf) < 0)])
