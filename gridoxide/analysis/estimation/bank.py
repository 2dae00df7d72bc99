"""The tracks that compete to explain the frames, and their joint estimate."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from gridoxide.analysis.estimation.changes import Change
from gridoxide.analysis.estimation.coverage import CutOff
from gridoxide.analysis.estimation.onsets import Onset, Track
from gridoxide.analysis.estimation.phasors import Channels, Frame
from gridoxide.analysis.estimation.search import Search
from gridoxide.analysis.estimation.tracks import Belief, Filter
from gridoxide.errors import SimulationError
from gridoxide.language.trace import Values

_MOST_TRACKS = 4  # twice as many just after a change
_MARGIN = 10.0  # of log weight, by which a track may trail the best; later, by half of this
_ALARM = 0.0  # the log odds at which a change is sought
_SEARCHES_IN_FRAME = 7
# Frames that nothing explains must not hold the estimator up, so searches are rationed.
_MOST_SEARCHES, _SEARCHES_PER_SECOND = 12.0, 2.0
_CLEARING_SHARE = 0.2  # of a search, which is what one around a fault costs
_MERGING_AGE = 0.3  # s after a change, at which two tracks that agree become one
_DRIFT_AGE = 0.11  # s after a trip, within which an island has hardly moved
MOST_LOST = 0.025  # the weight of tracks with no bounds, at which 95% bounds no longer hold
FAILURES = SimulationError, np.linalg.LinAlgError


@dataclass(frozen=True)
class Bank:
    tracks: tuple[Track, ...]  # the best first; none if the engine could follow none
    time: float = 0.0
    searches: float = _MOST_SEARCHES

    def after(self, kalman: Filter, channels: Channels, frame: Frame, cut_off: CutOff) -> "Bank":
        model, tracks = kalman.model, []
        searches = self.searches + _SEARCHES_PER_SECOND * (frame.time - self.time)
        for track in self.tracks:
            with suppress(*FAILURES):
                tracks.append(track.after(kalman, frame))
        alarms = [track.alarm(model) for track in tracks]
        for _ in range(_SEARCHES_IN_FRAME if tracks and len(frame) else 0):
            weights = np.array([track.belief.log_weight for track in tracks])
            hopes = weights + [odds for odds, _ in alarms]
            chosen = int(hopes.argmax())
            if (onset := alarms[chosen][1]) is None or hopes[chosen] < weights.max() + _ALARM:
                break
            # A change that shows only slowly may yet prove to have begun at another time.
            others = (each for each in tracks[chosen].onsets if each is not onset)
            is_timed = onset.is_sudden or onset.before.point.fault
            tracks[chosen] = replace(tracks[chosen], onsets=() if is_timed else tuple(others))
            alarms[chosen] = tracks[chosen].alarm(model)
            onset = self._with_doubts(onset, cut_off)
            search, changes = Search(model, channels, onset, cut_off), []
            with suppress(*FAILURES):
                changes = search.changes() if searches >= 1 else search.vague_changes()
            for change in changes:
                with suppress(*FAILURES):
                    tracks.append(_replayed(kalman, onset, change))
                    alarms.append(tracks[-1].alarm(model))
            if searches < 1:
                break
            searches -= _CLEARING_SHARE if onset.before.point.fault else 1
        return Bank(_pruned(tracks, cut_off), frame.time, min(searches, _MOST_SEARCHES))

    def unseen(self, cut_off: CutOff) -> frozenset[int]:
        """The buses that may be cut off from every PMU. An island drifts away without limit, so
        even an unlikely one counts until the frames rule it out."""
        beliefs = [track.belief for track in self.tracks]
        likely = list(compress(beliefs, shares(beliefs) > MOST_LOST))
        lasting = [each for each in beliefs if each.changed_at + _DRIFT_AGE < self.time]
        islands = map(cut_off, likely + lasting)
        return frozenset[int]().union(*islands, *(each.doubted for each in likely))

    def _with_doubts(self, onset: Onset, cut_off: CutOff) -> Onset:
        """Only the best tracks are searched. The rest then fall behind for want of the new
        change, which is no evidence against the islands that they had before it."""
        before, rivals = onset.before, (track.belief for track in self.tracks)
        older = (each for each in rivals if each.changed_at + _MERGING_AGE < before.point.time)
        buses = frozenset[int]().union(*map(cut_off, older)) - cut_off(before)
        return replace(onset, before=replace(before, doubted=before.doubted | buses))


def _replayed(kalman: Filter, onset: Onset, change: Change) -> Track:
    first, *later = (update.gauge.frame for update in onset.updates)
    track = Track(onset.before, (), onset.number).after(kalman, first, change)
    for frame in later:
        track = track.after(kalman, frame)
    return track


def _pruned(tracks: Iterable[Track], cut_off: CutOff) -> tuple[Track, ...]:
    """The likeliest, and the best track for each island that the frames have not ruled out."""
    sound = (each for each in tracks if np.isfinite(each.belief.log_weight))
    ranked = sorted(sound, key=lambda each: -each.belief.log_weight)
    kept = _likeliest(ranked)
    unseen = frozenset[int]().union(*(cut_off(each.belief) for each in kept))
    for track in ranked:
        is_near = track.belief.log_weight > ranked[0].belief.log_weight - _MARGIN
        if is_near and not cut_off(track.belief) <= unseen:
            kept.append(track)
            unseen |= cut_off(track.belief)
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
    return all(each.point.time > each.changed_at + _MERGING_AGE for each in beliefs)


def _differ_only_in_numbers(one: Belief, other: Belief) -> bool:
    grids = {
        (each.switchings, frozenset(each.suspects), each.point.time < each.lost_until)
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
    gap, (outputs, variances) = np.concatenate([states, steps]), mixture([better, other])
    return replace(
        better,
        point=point._replace(
            correction=point.correction + share * states,
            disturbances=point.disturbances + share * steps,
        ),
        covariance=kept * better.covariance
        + share * (other.covariance + kept * np.outer(gap, gap)),
        doubted=better.doubted | other.doubted if share > MOST_LOST else better.doubted,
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
