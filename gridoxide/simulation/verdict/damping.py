"""Finds the least damped swing in samples of a ring-down, by fitting damped waves to them."""

import math
from itertools import pairwise

import numpy as np

from gridoxide.language.trace import Values

LOWEST, HIGHEST = 0.1, 3.0  # Hz; the range of rotor swings
SHORTEST = 3.0  # s of samples
# Each fit skips a share of them, where limits and large angles bend the swings, and ignores detail
# below a share of the signal. One fit alone can find a swing that is not there.
FITS = (0.15, 5e-4), (0.25, 2e-3), (0.35, 5e-3)
AGREEMENT = 0.01  # of two fits' damping ratios; and a tenth of the ratio itself
LEAST_CYCLES = 2.0
LEAST_SLIP = 1e-7  # pu; less may be the solver's own error
LEAST_ENERGY = 0.02  # share of all; a weaker swing cannot be told from the bends of the others
WORST_FIT = 0.1  # what is left over, as a share of the signal
_PAST_SAMPLES, _MOST_POLES = 16, 40
_SAME_SWING = 0.08  # relative difference of frequency


def least_damped(samples: Values, interval: float) -> tuple[float, float] | None:
    """Its frequency in Hz and damping ratio. None unless the samples are a free, clear swing."""
    if len(samples) * interval < SHORTEST - interval or len(samples) < 16 or not samples.size:
        return None
    fits = (_fit(samples[round(skip * len(samples)) :], interval, detail) for skip, detail in FITS)
    for less, more in pairwise(sorted(filter(None, fits), key=lambda swing: swing[1])):
        if more[1] - less[1] <= AGREEMENT + 0.1 * abs(less[1]):
            return less
    return None


def _fit(samples: Values, interval: float, detail: float) -> tuple[float, float] | None:
    size = math.sqrt(np.sum(samples**2) / len(samples))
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
    least = min(swings, key=lambda swing: swing[1], default=None)
    return least if least and least[0] * len(samples) * interval >= LEAST_CYCLES else None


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


def _frequency_and_damping(wave: Values, interval: float) -> tuple[float, float]:
    """Of the one pole that best carries each sample of a complex wave to the next."""
    turn = np.angle(np.vdot(wave[:-1], wave[1:]))
    energy = np.sum(np.abs(wave) ** 2, axis=1)
    decay = 0.5 * math.log(energy[:-1].sum() / energy[1:].sum())
    return float(turn / (math.tau * interval)), float(decay / math.hypot(decay, turn))
