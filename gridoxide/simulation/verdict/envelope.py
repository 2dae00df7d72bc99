"""Measures a large swing by its size, where bends or a partner's steps spoil a fit."""

import math

import numpy as np

from gridoxide.engine.watch.ring_down import LARGE_SLIP
from gridoxide.language.trace import Values
from gridoxide.simulation.verdict.damping import LEAST_CYCLES, SHORTEST, Swing, size_of

_SKIP = 0.15  # share of the samples
_BINS = 4096
_CLEAR_SHARE = 0.7  # of the energy, near one frequency
_NEAR = 0.08  # relative difference of frequency
_MOST_UNSTEADY = 0.15  # share by which a cycle's size may differ from the trend


def large_swing(samples: Values, interval: float) -> Swing | None:
    """The main swing, from its size early and late, for one that is too bent to be fitted."""
    samples = samples[round(_SKIP * len(samples)) :]
    if len(samples) * interval < SHORTEST or not samples.size:
        return None
    length = 2 * len(samples) // 3
    window, trends = np.hanning(length)[:, np.newaxis], np.vander(np.linspace(-1, 1, length), 2)
    blocks = samples[:length], samples[-length:]
    waves = [block - trends @ np.linalg.lstsq(trends, block)[0] for block in blocks]
    if not size_of(waves[1]) > LARGE_SLIP:
        return None
    early, late = (np.sum(np.abs(np.fft.rfft(w * window, _BINS, 0)) ** 2, axis=1) for w in waves)
    hertz = np.fft.rfftfreq(_BINS, interval)
    peak = float(hertz[np.argmax(late)])
    # The window spreads one frequency over this much to each side.
    near = np.abs(hertz - peak) <= max(2 / (length * interval), _NEAR * peak)
    is_clear = late[near].sum() > _CLEAR_SHARE * late.sum() and early[near].sum() > 0
    has_cycles = peak * length * interval >= LEAST_CYCLES
    if not (is_clear and has_cycles):
        return None
    shift = (len(samples) - length) * interval
    decay = math.log(early[near].sum() / late[near].sum()) / (2 * shift)
    return Swing(peak, decay / math.hypot(decay, math.tau * peak))


def steady_swing(samples: Values, interval: float) -> Swing | None:
    """A large swing whose size keeps to one rate, so that steps on the way have hardly moved it."""
    if not (swing := large_swing(samples, interval)):
        return None
    samples, cycle = samples[round(_SKIP * len(samples)) :], round(1 / (swing.hertz * interval))
    ends = np.arange(len(samples), cycle - 1, -cycle)
    sizes = np.array([size_of(samples[end - cycle : end]) for end in ends])
    if len(sizes) <= LEAST_CYCLES or not sizes.all():
        return None
    trend = np.exp(np.polyval(np.polyfit(ends, np.log(sizes), 1), ends))
    return swing if np.abs(sizes / trend - 1).max() <= _MOST_UNSTEADY else None
