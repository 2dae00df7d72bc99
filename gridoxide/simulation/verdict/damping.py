"""Finds the least damped swing in samples of a ring-down, by the matrix pencil method."""

import math

import numpy as np

from gridoxide.language.trace import Values

LOWEST, HIGHEST = 0.1, 3.0  # Hz; the range of rotor swings
SHORTEST = 3.0  # s of samples
SKIPPED_SHARE = 0.15  # of them, at the start, where limits and large angles bend the swings
LEAST_CYCLES = 2.0
LEAST_SLIP = 1e-7  # pu; less may be the solver's own error
LEAST_ENERGY = 0.02  # share of all; a weaker swing cannot be told from the bends of the others
WORST_FIT = 0.1  # what is left over, as a share of the signal
_PAST_SAMPLES, _MOST_POLES, _LEAST_SINGULAR = 40, 20, 2e-3
_SAME_SWING = 0.08  # relative difference of frequency


def least_damped(samples: Values, interval: float) -> tuple[float, float] | None:
    """Its frequency in Hz and damping ratio. None unless the samples are a free, clear swing."""
    if len(samples) * interval < SHORTEST - interval or len(samples) < 16 or not samples.size:
        return None
    samples = samples[round(SKIPPED_SHARE * len(samples)) :]
    size = math.sqrt(np.sum(samples**2) / len(samples))
    if not size > LEAST_SLIP:
        return None
    samples, poles = samples / size, _poles(samples)
    # Each pole's powers, scaled from the end at which they are largest.
    steps = np.arange(len(samples))[:, np.newaxis]
    powers = poles ** (steps - (len(samples) - 1) * (np.abs(poles) > 1))
    shapes = np.linalg.lstsq(powers, samples.astype(complex), rcond=1e-10)[0]
    if np.linalg.norm(powers @ shapes - samples) > WORST_FIT * np.linalg.norm(samples):
        return None
    hertz, swings = np.angle(poles) / (math.tau * interval), []
    lowest = max(LOWEST, LEAST_CYCLES / (len(samples) * interval))
    for centre in hertz[(lowest <= hertz) & (hertz <= HIGHEST)]:
        # A large swing's frequency drifts as it decays, and several poles then share it.
        near = np.abs(hertz - centre) <= _SAME_SWING * centre
        wave = powers[:, near] @ shapes[near]
        if 2 * np.sum(np.abs(wave) ** 2) >= LEAST_ENERGY * len(samples):
            swings.append(_frequency_and_damping(wave, interval))
    return min(swings, key=lambda swing: swing[1], default=None)


def _poles(samples: Values) -> Values:
    past = min(_PAST_SAMPLES, len(samples) // 3)
    windows = np.lib.stride_tricks.sliding_window_view(samples, past + 1, axis=0)
    hankel = windows.reshape(-1, past + 1)
    energy, vectors = np.linalg.eigh(hankel.T @ hankel)
    count = min(np.sum(energy > _LEAST_SINGULAR**2 * energy[-1]), _MOST_POLES, past - 1)
    basis = vectors[:, -count:]
    poles = np.linalg.eigvals(np.linalg.lstsq(basis[:-1], basis[1:], rcond=None)[0])
    return np.asarray(poles[poles != 0], complex)


def _frequency_and_damping(wave: Values, interval: float) -> tuple[float, float]:
    """Of the one pole that best carries each sample of a complex wave to the next."""
    turn = np.angle(np.vdot(wave[:-1], wave[1:]))
    energy = np.sum(np.abs(wave) ** 2, axis=1)
    decay = 0.5 * math.log(energy[:-1].sum() / energy[1:].sum())
    return float(turn / (math.tau * interval)), float(decay / math.hypot(decay, turn))
