"""Tests whether a phasor has had a steady error since an onset, as `onsets` does for a step."""

import numpy as np

from gridoxide.analysis.estimation.onsets import Onset
from gridoxide.analysis.estimation.tracks import STEADY_ERROR


def error_gains(onset: Onset) -> dict[int, float]:
    """For each phasor, the log likelihood that allowing for such an error would gain."""
    phasors = sorted({p for each in onset.updates for p in each.gauge.frame.phasor.tolist()})
    count = 2 * len(phasors)
    errors = np.zeros((len(onset.errors), count), np.float32)
    score, information = np.zeros(count), np.eye(count)
    for update in onset.updates:
        direct = STEADY_ERROR * update.whitener @ update.gauge.error_rows(phasors)
        seen, errors = update.follow(errors, direct)
        score += update.innovation @ seen
        information += seen.T @ seen
    gains = {}
    for place, phasor in enumerate(phasors):
        own = slice(2 * place, 2 * place + 2)
        fit = score[own] @ np.linalg.solve(information[own, own], score[own])
        gains[phasor] = float(fit - np.linalg.slogdet(information[own, own])[1]) / 2
    return gains
