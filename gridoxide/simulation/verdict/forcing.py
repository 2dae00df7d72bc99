"""Tells a swing of the grid's own from one that moving inputs have made or bent."""

import math

import numpy as np

from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import SKIPS, Swing, size_of
from gridoxide.simulation.verdict.samples import Stretch

# The error that a damping ratio may have: a share of itself, within these bounds.
_ERROR_SHARE, _SMALL_ERROR, _MOST_ERROR = 0.15, 0.0005, 0.003
_KICK = 1e-5  # pu of speed for each Hz of a swing; about what the least step adds to it
FEW_MOVES = 2  # cannot keep a swing up
_PATTERNS = (3, 4)  # moves after which the inputs repeat; 4 covers 1 and 2
_IN_TIME = 0.8  # 1 if every move falls at the same point of the cycle
_CLEAR_DECAY = 0.1  # the size at the end, over that at the start


def is_own(swing: Swing, stretch: Stretch, interval: float) -> bool:
    """Whether `swing`, as measured in `stretch`, can be believed."""
    skipped = max(round(SKIPS[0] * len(stretch.samples)), 1)
    samples, moves = stretch.samples[skipped:], stretch.moves[skipped:]
    phases: Values = math.tau * swing.hertz * interval * np.arange(len(samples), dtype=float)
    allowed = min(max(_ERROR_SHARE * abs(swing.damping), _SMALL_ERROR), _MOST_ERROR)
    # Even if they all pushed one way, the moves may be too slight beside what swung without them.
    unforced = min(size_of(samples), Stretch(samples, moves).first_size)
    if _KICK * swing.hertz * moves.sum() <= allowed * phases[-1] * unforced:
        return True
    cycle = round(1 / (swing.hertz * interval))
    if len(samples) < 4 * cycle:
        return False
    sizes = _sizes(samples, phases[: 2 * cycle + 1])
    before, after = sizes[:-cycle], sizes[cycle:]
    misses = after - before * math.exp(-swing.damping * phases[cycle])
    # Early misses also come of better damped swings nearby, which do the fit no harm.
    noise = size_of(misses[len(misses) // 2 :])
    # The ratio's standard error is that noise over 2π times the root of all cycles' energy.
    if not noise < allowed * math.tau * math.sqrt(np.sum(before**2) / cycle):
        return False
    left = max(math.exp(-swing.damping * phases[-1]), size_of(sizes[-cycle:]) / sizes.max())
    return left < _CLEAR_DECAY or not _keeps_time(phases, moves)


def _sizes(samples: Values, phases: Values) -> Values:
    """Of a wave, sample by sample. Over two cycles, the window passes no offset or harmonic."""
    wave = np.hanning(len(phases)) * np.exp(-1j * phases)
    windows = np.lib.stride_tricks.sliding_window_view(samples, len(wave), axis=0)
    return np.asarray(np.linalg.norm(windows @ wave, axis=1))


def _keeps_time(phases: Values, moves: Values) -> bool:
    """Even steps force a swing that is as regular as the grid's own, but in time with them."""
    together = np.abs(np.exp(1j * np.outer(_PATTERNS, phases)) @ moves).max()
    return bool(np.count_nonzero(moves) > FEW_MOVES and together > _IN_TIME * moves.sum())
