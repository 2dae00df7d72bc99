"""A program's error against its time, and the time that a given error takes."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple


class Point(NamedTuple):
    setting: float  # a step or a tolerance
    seconds: float
    error: float  # pu


def bracket(curve: Sequence[Point], error: float) -> list[Point]:
    """The points that give the least time within that error: one, or the two either side of it.

    There are none if the curve does not get there.
    """
    choices = [[point] for point in curve if point.error <= error]
    choices += [[a, b] for a, b in pairwise(curve) if b.error <= error < a.error]
    return min(choices, key=lambda points: seconds_at(points, error), default=[])


def seconds_at(points: Sequence[Point], error: float) -> float:
    """Between the points of a `bracket`, along a power law."""
    if len(points) == 1:
        return points[0].seconds
    coarse, fine = points
    share = math.log(coarse.error / error) / math.log(coarse.error / fine.error)
    return float(coarse.seconds * (fine.seconds / coarse.seconds) ** share)
