"""Which tracks to keep, and their joint estimate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gridoxide.analysis.estimation.coverage import Sight
from gridoxide.analysis.estimation.onsets import Track
from gridoxide.analysis.estimation.tracks import Belief
from gridoxide.language.trace import Values

_MOST_TRACKS = 4  # twice as many just after a change
_MARGIN = 10.0  # of log weight, by which a track may trail the best; later, by half of this
MERGING_AGE = 0.3  # s after a change, at which two tracks that agree become one
MOST_LOST = 0.025  # the weight of tracks with no bounds, at which 95% bounds no longer hold


def pruned(tracks: Iterable[Track], sight: Sight) -> tuple[Track, ...]:
    """The likeliest, and the best track for each island that the frames have not ruled out."""
    sound = (each for each in tracks if np.isfinite(each.belief.log_weight))
    ranked = sorted(sound, key=lambda each: -each.belief.log_weight)
    kept = _likeliest(ranked)
    unseen = frozenset[int]().union(*(sight.cut_off(each.belief) for each in kept))
    for track in ranked:
        is_near = track.belief.log_weight > ranked[0].belief.log_weight - _MARGIN
        if is_near and not sight.cut_off(track.belief) <= unseen:
            kept.append(track)
            unseen |= sight.cut_off(track.belief)
    return tuple(kept)


def _likeliest(ranked: Iterable[Track]) -> list[Track]:
    kept: list[Track] = []
    for track in ranked:
        belief = track.belief
        margin = _MARGIN / 2 if kept and _have_settled(belief, kept[0].belief) else _MARGIN
        if kept and belief.log_weight < kept[0].belief.log_weight - margin:
            continue
        for place, other in enumerate(kept):
            if _differ_only_in_numbers(other.belief, belief):
                kept[place] = replace(other, belief=_merged(other.belief, belief))
                break
            if _agree(other.belief, belief):
                break
        else:
            kept.append(track)
    is_early = bool(kept) and not _have_settled(kept[0].belief)
    return kept[: _MOST_TRACKS * (1 + is_early)]


def _have_settled(*beliefs: Belief) -> bool:
    return all(each.point.time > each.changed_at + MERGING_AGE for each in beliefs)


def _differ_only_in_numbers(one: Belief, other: Belief) -> bool:
    grids = {
        (
            each.switchings,
            frozenset(each.suspects),
            each.miscalibrated,
            each.point.time < each.lost_until,
        )
        for each in (one, other)
    }
    return (
        len(grids) == 1 and _have_settled(one, other) and not (one.point.fault or other.point.fault)
    )


def _merged(better: Belief, other: Belief) -> Belief:
    """With the mean and the covariance of the two together."""
    point, (kept, share) = better.point, shares([better, other])
    states = other.predicted + other.point.correction - better.predicted - point.correction
    steps = other.point.disturbances - point.disturbances
    errors = other.steady_errors - better.steady_errors
    gap, (outputs, variances) = np.concatenate([states, steps, errors]), mixture([better, other])
    counted = [better, other] if share > MOST_LOST else [better]
    proofs = [each.connected for each in counted if each.lost_until > -np.inf]
    return replace(
        better,
        point=point._replace(
            correction=point.correction + share * states,
            disturbances=point.disturbances + share * steps,
        ),
        covariance=kept * better.covariance
        + share * (other.covariance + kept * np.outer(gap, gap)),
        steady_errors=better.steady_errors + share * errors,
        doubted=frozenset[int]().union(*(each.doubted for each in counted)),
        connected=frozenset.intersection(*proofs) if proofs else frozenset(),
        lost_until=max(each.lost_until for each in counted),
        outputs=outputs,
        variances=variances,
        log_weight=float(np.logaddexp(better.log_weight, other.log_weight)),
    )


def _agree(better: Belief, other: Belief) -> bool:
    """The other would add next to nothing to any bound."""
    if not _have_settled(better, other):
        return False
    share = np.exp(other.log_weight - better.log_weight)
    added = (other.outputs - better.outputs) ** 2 + other.variances - better.variances
    return bool((share * added <= 0.05 * better.variances).all())


def shares(beliefs: Sequence[Belief]) -> Values:
    logs = np.array([each.log_weight for each in beliefs])
    return np.asarray(np.exp(logs - np.logaddexp.reduce(logs)))


def mixture(beliefs: Sequence[Belief]) -> tuple[Values, Values]:
    """The outputs' mean and variance. Tracks that disagree widen it."""
    weights, outputs = shares(beliefs), np.array([each.outputs for each in beliefs])
    mean = weights @ outputs
    return mean, weights @ ((outputs - mean) ** 2 + [each.variances for each in beliefs])
