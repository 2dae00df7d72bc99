"""Which parameters some data can tell apart, from their Fisher information."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridoxide.errors import listing
from gridoxide.language.trace import Values

# Derivatives are right to about this share, so a direction with less information has none.
_PRECISION = 1e-7
_LEAST_CORRELATION = 0.9


@dataclass(frozen=True)
class Identifiability:
    spread: dict[str, float]  # each one's standard error, as a share of its size
    identifiable: tuple[str, ...]
    reasons: dict[str, str]  # for each of the others


def identify(slopes: Values, names: Sequence[str], most_spread: float = 0.1) -> Identifiability:
    """`slopes` has a row for each sample, over its noise, and a column for each parameter, times
    its size. The spreads are the Cramér–Rao bounds with all the parameters unknown."""
    norms = np.linalg.norm(slopes, axis=0)
    acts = norms > _PRECISION * norms.max(initial=0.0)
    spread, correlation = np.full(len(names), np.inf), np.zeros((len(names), len(names)))
    if acts.any():
        # With fewer samples than parameters, the directions that they miss must still be there.
        scaled = np.vstack([slopes[:, acts] / norms[acts], np.zeros((acts.sum(), acts.sum()))])
        _, values, directions = np.linalg.svd(scaled, full_matrices=False)
        root = directions.T / np.maximum(values, _PRECISION)
        errors = np.linalg.norm(root, axis=1)
        is_blind = np.linalg.norm(directions[values < _PRECISION], axis=0) > np.sqrt(_PRECISION)
        spread[acts] = np.where(is_blind, np.inf, errors / norms[acts])
        correlation[np.ix_(acts, acts)] = np.abs(root @ root.T) / np.outer(errors, errors)
    np.fill_diagonal(correlation, 0.0)
    reasons = {}
    for number in np.flatnonzero(~(spread < most_spread)).tolist():
        least = min(_LEAST_CORRELATION, correlation[number].max())
        others = [
            names[k]
            for k in np.argsort(-correlation[number]).tolist()
            if correlation[number, k] >= least
        ]
        reasons[names[number]] = (
            "has no effect"
            if not acts[number]
            else "has too little effect"
            if norms[number] * most_spread <= 1
            else f"cannot be told from {listing(others, 3)}"
        )
    identifiable = tuple(name for name in names if name not in reasons)
    return Identifiability(dict(zip(names, spread.tolist(), strict=True)), identifiable, reasons)
