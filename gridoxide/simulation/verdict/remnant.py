"""Whether what is left of an event's swing, however small, gives cause for doubt."""

import numpy as np

from gridoxide.engine.watch.ring_down import MOST_SAMPLES
from gridoxide.engine.watch.tables import FROM_EVENT, Watch
from gridoxide.simulation.verdict.damping import LEAST_SLIP, size_of
from gridoxide.simulation.verdict.forcing import FEW_MOVES
from gridoxide.simulation.verdict.samples import Stretch, latest_and_kept

_LINGERING, _NOTICEABLE = 0.25, 0.03  # shares of the first swings' size
_GLANCE, _RISE = 40, 1.1  # samples; and the size in so many over that in those before


def has_had_event(watch: Watch) -> bool:
    """Without one, small swings are only the answer to the inputs."""
    return watch.ring_down.has_switched or watch.recovery.origin == FROM_EVENT


def lingers(watch: Watch) -> bool:
    """Whether moving inputs may hide that the swing has not died."""
    latest = latest_and_kept(watch.ring_down)[0]
    return latest.move_count > FEW_MOVES and _is_left(watch, _LINGERING)


def grows_again(watch: Watch) -> bool:
    return rises_under_moves(latest_and_kept(watch.ring_down)[0]) and _is_left(watch, _NOTICEABLE)


def rises_under_moves(stretch: Stretch) -> bool:
    end = stretch.last(3 * _GLANCE)
    if len(end.samples) < 3 * _GLANCE or end.move_count <= FEW_MOVES:
        return False
    first, second, third = map(size_of, np.split(end.samples, 3))
    return third > _RISE * second and second > _RISE * first


def _is_left(watch: Watch, share: float) -> bool:
    latest, kept = latest_and_kept(watch.ring_down)
    at_first = (kept if watch.ring_down.count > MOST_SAMPLES else latest).first_size
    return has_had_event(watch) and latest.last_size > max(share * at_first, LEAST_SLIP)
