"""How a current source keeps its angle to a voltage that may have collapsed."""

from gridoxide.language import Model
from gridoxide.language.maths import Expr, Pair, cos, maximum, ramp, sin

# The current follows the remembered angle below the first voltage, and the bus's above the second.
_REMEMBERED_BELOW, _FOLLOWED_ABOVE = 0.2, 0.6
_TRACKING_TIME = 0.01  # s
_LEAST_FOLLOWED_COSINE = 0.5  # of the voltage's angle from the remembered one

Direction = tuple[Expr, Expr]  # a cosine and a sine


def along(direction: Direction, active: Expr, reactive: Expr) -> Pair:
    """The real and imaginary current."""
    cosine, sine = direction
    return active * cosine + reactive * sine, active * sine - reactive * cosine


def directions(
    model: Model, voltage: Pair, vt: Expr, start_angle: Expr
) -> tuple[Direction, Direction]:
    """That along which active current flows, and that of the tracked angle."""
    scale = 1 / maximum(vt, _REMEMBERED_BELOW)
    real, imaginary = voltage[0] * scale, voltage[1] * scale
    angle = model.variable("tracked_angle")
    cosine, sine = cos(angle), sin(angle)
    model.angle("tracked_angle", (imaginary * cosine - real * sine) * (1 / _TRACKING_TIME))
    model.guess("tracked_angle", start_angle)
    trust = ramp(vt, _REMEMBERED_BELOW, _FOLLOWED_ABOVE)
    trust *= ramp(real * cosine + imaginary * sine, 0.0, _LEAST_FOLLOWED_COSINE)
    followed = trust * real + (1 - trust) * cosine, trust * imaginary + (1 - trust) * sine
    return followed, (cosine, sine)
