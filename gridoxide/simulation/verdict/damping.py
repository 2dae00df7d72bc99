"""Finds the least damped swing in samples of a ring-down, by fitting damped waves to them."""

import math
from typing import NamedTuple

import numpy as np

from gridoxide.language.trace import Values

LOWEST, HIGHEST = 0.1, 6.0  # Hz; rotor swings, and the controls' modes that move rotors
SHORTEST = 3.0  # s of samples
# Each fit skips a share of the time for which the swings last, since limits and large angles bend
# the first ones. One fit alone can find a swing that is not there.
SKIPS, AGREEING_FITS = (0.1, 0.17, 0.24, 0.31, 0.38), 3
AGREEMENT = 0.005  # of two fits' damping ratios; and a twentieth of the ratio itself
DIED_AWAY = 0.01  # share of the first swings' size
LEAST_CYCLES = 2.0
LEAST_SLIP = 1e-7  # pu; less may be the solver's own error
LEAST_ENERGY = 0.005  # share of all; a weaker swing cannot be told from the bends of the others
WORST_FIT = 0.1  # what is left over, as a share of the signal
_PAST_SAMPLES, _MOST_POLES = 16, 40
_FINEST_DETAIL = 3e-4  # share of the signal
_MOST_BOOST = 10.0  # of small samples against the largest
_CLEAR_OF_NOISE = 10.0  # a swing's energy over that of what is left over
_MAIN_SHARE = 0.2  # of the strongest swing's energy
_TIE = 0.001  # between two damping ratios
_SAME_SWING = 0.04  # relative difference of frequency


class Swing(NamedTuple):
    hertz: float
    damping: float  # ratio


Fit = dict[Swing, float]
"""Each swing that one fit has found, with its share of the energy."""


def size_of(samples: Values) -> float:
    return math.sqrt(np.sum(samples**2) / max(len(samples), 1))


def least_damped(samples: Values, interval: float) -> Swing | None:
    """None unless the samples are a free, clear swing."""
    if len(samples) * interval < SHORTEST - interval or len(samples) < 16:
        return None
    if not size_of(samples) > LEAST_SLIP:
        return None
    # By the change between samples, so that a slow drift does not pass for swings that go on.
    motion = np.linalg.norm(np.diff(samples, axis=0), axis=1)
    lasting = np.flatnonzero(motion >= DIED_AWAY * motion.max())[-1] + 2
    fits = [fit for skip in SKIPS if (fit := _fit(samples[round(skip * lasting) :], interval))]
    slowest = LEAST_CYCLES / ((len(samples) - np.median(SKIPS) * lasting) * interval)
    energies = {swing: fit[swing] for fit in fits for swing in fit if swing.hertz >= slowest}
    if not (least := _first_agreed(sorted(energies, key=lambda swing: swing.damping), fits)):
        return None
    # A large swing's harmonics have its damping ratio, so the strongest wins a tie.
    tied = [swing for swing in energies if abs(swing.damping - least.damping) < _TIE]
    least = _first_agreed(sorted(tied, key=lambda swing: -energies[swing]), fits) or least
    # A well damped side swing must not stand in for a main one that is slow or unclear.
    main = float(np.median([_least_main_damping(fit) for fit in fits]))
    return least if least.damping <= main + 2 * _tolerance(main) else None


def _least_main_damping(fit: Fit) -> float:
    return min(swing.damping for swing in fit if fit[swing] >= _MAIN_SHARE * max(fit.values()))


def _tolerance(damping: float) -> float:
    return AGREEMENT + 0.05 * abs(damping)


def _first_agreed(swings: list[Swing], fits: list[Fit]) -> Swing | None:
    return next(filter(None, (_agreed(swing, fits) for swing in swings)), None)


def _agreed(swing: Swing, fits: list[Fit]) -> Swing | None:
    """The median of the fits' figures for this swing, if enough of them have found it."""
    found = []
    for fit in fits:
        alike = [each for each in fit if abs(each.hertz / swing.hertz - 1) < _SAME_SWING]
        nearest = min(alike, key=lambda each: abs(each.damping - swing.damping), default=None)
        if nearest and abs(nearest.damping - swing.damping) <= _tolerance(swing.damping):
            found.append(nearest)
    return Swing(*np.median(found, axis=0).tolist()) if len(found) >= AGREEING_FITS else None


def _fit(samples: Values, interval: float) -> Fit:
    size = size_of(samples)
    if not size > LEAST_SLIP:
        return {}
    samples, poles = samples / size, _poles(samples)
    # Each pole's powers, scaled from the end at which they are largest.
    steps = np.arange(len(samples))[:, np.newaxis]
    powers = np.exp(np.log(poles) * (steps - (len(samples) - 1) * (np.abs(poles) > 1)))
    shapes = np.linalg.lstsq(powers, samples.astype(complex), rcond=1e-10)[0]
    if (left_over := size_of(np.abs(powers @ shapes - samples))) > WORST_FIT:
        return {}
    hertz, swings = np.angle(poles) / (math.tau * interval), {}
    for centre in hertz[(hertz >= LOWEST) & (hertz <= HIGHEST)]:
        # A large swing's frequency drifts as it decays, and several poles then share it.
        near = np.abs(hertz - centre) <= _SAME_SWING * centre
        wave = powers[:, near] @ shapes[near]
        energy = 2 * size_of(np.abs(wave)) ** 2
        if energy >= max(LEAST_ENERGY, _CLEAR_OF_NOISE * left_over**2):
            swings[_frequency_and_damping(wave, interval)] = energy
    return swings


def _poles(samples: Values) -> Values:
    """The channels and their recent past make a state, whose main directions move linearly."""
    past = min(_PAST_SAMPLES, len(samples) // 3)
    windows = np.lib.stride_tricks.sliding_window_view(samples, past, axis=0)
    hankel = windows.reshape(len(windows), -1)
    # Small swings are the least bent, so they are given as much say as large ones.
    sizes = np.linalg.norm(hankel, axis=1, keepdims=True)
    weights = 1 / np.maximum(sizes, sizes.max() / _MOST_BOOST)
    weighted = hankel * weights
    energy, directions = np.linalg.eigh(weighted.T @ weighted)
    count = min(np.sum(energy > _FINEST_DETAIL**2 * energy[-1]), _MOST_POLES, len(hankel) // 2)
    states = hankel @ directions[:, -count:]
    before, after = states[:-1] * weights[:-1], states[1:] * weights[:-1]
    poles = np.linalg.eigvals(np.linalg.lstsq(before, after, rcond=None)[0])
    return np.asarray(poles[poles != 0], complex)


def _frequency_and_damping(wave: Values, interval: float) -> Swing:
    """Of the one pole that best carries each sample of a complex wave to the next."""
    turn = np.angle(np.vdot(wave[:-1], wave[1:]))
    energy = np.sum(np.abs(wave) ** 2, axis=1)
    decay = 0.5 * math.log(energy[:-1].sum() / energy[1:].sum())
    return Swing(float(turn / (math.tau * interval)), float(decay / math.hypot(decay, turn)))
