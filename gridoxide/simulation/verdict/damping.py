"""Finds the least damped swing in samples of a ring-down, by fitting damped waves to them."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gridoxide.language.trace import Values

LOWEST, HIGHEST = 0.1, 6.0  # Hz; rotor swings, and the controls' modes that move rotors
SHORTEST = 3.0  # s of samples
# Each fit skips a share of them, where limits and large angles bend the swings, and ignores detail
# below a share of the signal. One fit alone can find a swing that is not there.
FITS = (0.15, 5e-4), (0.25, 2e-3), (0.35, 5e-3)
AGREEMENT = 0.01  # of two fits' damping ratios; and a tenth of the ratio itself
LEAST_CYCLES = 2.0
LEAST_SLIP = 1e-7  # pu; less may be the solver's own error
LARGE_SLIP = 2e-4  # pu; a partner's noise stays below it
LEAST_ENERGY = 0.02  # share of all; a weaker swing cannot be told from the bends of the others
WORST_FIT = 0.1  # what is left over, as a share of the signal
_PAST_SAMPLES, _MOST_POLES = 16, 40
_BINS = 4096
_CLEAR_SHARE = 0.7  # of the energy, near one frequency
_SAME_SWING = 0.08  # relative difference of frequency


class Swing(NamedTuple):
    hertz: float
    damping: float  # ratio


def size_of(samples: Values) -> float:
    return math.sqrt(np.sum(samples**2) / max(len(samples), 1))


def least_damped(samples: Values, interval: float) -> Swing | None:
    """None unless the samples are a free, clear swing."""
    if len(samples) * interval < SHORTEST - interval or len(samples) < 16 or not samples.size:
        return None
    fits = (_fit(samples[round(skip * len(samples)) :], interval, detail) for skip, detail in FITS)
    for less, more in pairwise(sorted(filter(None, fits), key=lambda swing: swing.damping)):
        if more.damping - less.damping <= AGREEMENT + 0.1 * abs(less.damping):
            return less
    return None


def _fit(samples: Values, interval: float, detail: float) -> Swing | None:
    size = size_of(samples)
    if not size > LEAST_SLIP:
        return None
    samples, poles = samples / size, _poles(samples, detail)
    # Each pole's powers, scaled from the end at which they are largest.
    steps = np.arange(len(samples))[:, np.newaxis]
    powers = poles ** (steps - (len(samples) - 1) * (np.abs(poles) > 1))
    shapes = np.linalg.lstsq(powers, samples.astype(complex), rcond=1e-10)[0]
    if np.linalg.norm(powers @ shapes - samples) > WORST_FIT * np.linalg.norm(samples):
        return None
    hertz, swings = np.angle(poles) / (math.tau * interval), []
    for centre in hertz[(hertz >= LOWEST) & (hertz <= HIGHEST)]:
        # A large swing's frequency drifts as it decays, and several poles then share it.
        near = np.abs(hertz - centre) <= _SAME_SWING * centre
        wave = powers[:, near] @ shapes[near]
        if 2 * np.sum(np.abs(wave) ** 2) >= LEAST_ENERGY * len(samples):
            swings.append(_frequency_and_damping(wave, interval))
    least = min(swings, key=lambda swing: swing.damping, default=None)
    return least if least and least.hertz * len(samples) * interval >= LEAST_CYCLES else None


def _poles(samples: Values, detail: float) -> Values:
    """The channels and their recent past make a state, whose main directions move linearly."""
    past = min(_PAST_SAMPLES, len(samples) // 4)
    windows = np.lib.stride_tricks.sliding_window_view(samples, past, axis=0)
    hankel = windows.reshape(len(windows), -1)
    energy, directions = np.linalg.eigh(hankel.T @ hankel)
    count = min(np.sum(energy > detail**2 * energy[-1]), _MOST_POLES, len(hankel) // 3)
    states = hankel @ directions[:, -count:]
    poles = np.linalg.eigvals(np.linalg.lstsq(states[:-1], states[1:], rcond=None)[0])
    return np.asarray(poles[poles != 0], complex)


def _frequency_and_damping(wave: Values, interval: float) -> Swing:
    """Of the one pole that best carries each sample of a complex wave to the next."""
    turn = np.angle(np.vdot(wave[:-1], wave[1:]))
    energy = np.sum(np.abs(wave) ** 2, axis=1)
    decay = 0.5 * math.log(energy[:-1].sum() / energy[1:].sum())
    return Swing(float(turn / (math.tau * interval)), float(decay / math.hypot(decay, turn)))


def large_swing(samples: Values, interval: float) -> Swing | None:
    """The main swing, from its size early and late, for one that is too bent to be fitted."""
    samples = samples[round(FITS[0][0] * len(samples)) :]
    if len(samples) * interval < SHORTEST or not samples.size:
        return None
    length = 2 * len(samples) // 3
    window, trends = np.hanning(length)[:, np.newaxis], np.vander(np.linspace(-1, 1, length), 2)
    blocks = samples[:length], samples[-length:]
    waves = [block - trends @ np.linalg.lstsq(trends, block)[0] for block in blocks]
    early, late = (np.sum(np.abs(np.fft.rfft(w * window, _BINS, 0)) ** 2, axis=1) for w in waves)
    hertz = np.fft.rfftfreq(_BINS, interval)
    peak = float(hertz[np.argmax(late)])
    # The window spreads one frequency over this much to each side.
    near = np.abs(hertz - peak) <= max(2 / (length * interval), _SAME_SWING * peak)
    is_clear = late[near].sum() > _CLEAR_SHARE * late.sum() and early[near].sum() > 0
    has_cycles = peak * length * interval >= LEAST_CYCLES
    if not (is_clear and has_cycles and size_of(waves[1]) > LARGE_SLIP):
        return None
    shift = (len(samples) - length) * interval
    decay = math.log(early[near].sum() / late[near].sum()) / (2 * shift)
    return Swing(peak, decay / math.hypot(decay, math.tau * peak))
