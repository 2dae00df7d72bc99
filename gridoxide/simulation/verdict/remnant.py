"""Whether what is left of an event's swing, however small, gives cause for doubt."""

import numpy as np

from gridoxide.engine.watch.ring_down import LEAST_SAMPLES, MOST_SAMPLES
from gridoxide.engine.watch.tables import FROM_EVENT, Watch
from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import LEAST_SLIP, size_of
from gridoxide.simulation.verdict.forcing import FEW_MOVES
from gridoxide.simulation.verdict.samples import Stretch, latest_and_kept

_LINGERING, _NOTICEABLE, _FAINT = 0.25, 0.03, 0.001  # shares of the first swings' size
_GLANCE = 40  # samples
_RISE, _STEEP_RISE = 1.1, 1.5  # the size in one glance over that in the one before


def has_had_event(watch: Watch) -> bool:
    """Without one, small swings are only the answer to the inputs."""
    return watch.ring_down.switched_at > -np.inf or watch.recovery.origin == FROM_EVENT


def lingers(watch: Watch) -> bool:
    """Whether moving inputs may hide that the swing has not died."""
    latest, kept = latest_and_kept(watch.ring_down)
    return latest.move_count > FEW_MOVES and _is_left(watch, latest, kept, _LINGERING)


def grows_again(watch: Watch) -> bool:
    latest, kept = latest_and_kept(watch.ring_down)
    least = _FAINT if rises_under_moves(latest, _STEEP_RISE) else _NOTICEABLE
    return rises_under_moves(latest) and _is_left(watch, latest, kept, least)


def rises_under_moves(stretch: Stretch, rise: float = _RISE) -> bool:
    end = stretch.last(3 * _GLANCE)
    if len(end.samples) < 3 * _GLANCE or end.move_count <= FEW_MOVES:
        return False
    first, second, third = map(_sway, np.split(end.samples, 3))
    return third > rise * second and second > rise * first


def _is_left(watch: Watch, latest: Stretch, kept: Stretch, share: float) -> bool:
    at_first = (kept if watch.ring_down.count > MOST_SAMPLES else latest).first_size
    left = _sway(latest.samples[-LEAST_SAMPLES:])
    return has_had_event(watch) and left > max(share * at_first, LEAST_SLIP)


def _sway(samples: Values) -> float:
    """About their mean, since speeds also differ steadily while the frequency drifts."""
    return size_of(samples - samples.mean(axis=0)) if len(samples) else 0.0
