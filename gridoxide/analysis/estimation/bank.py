"""The tracks that compete to explain the frames."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from gridoxide.analysis.estimation.changes import NO_CHANGE, WRONG_FRAME, Change
from gridoxide.analysis.estimation.coverage import Sight
from gridoxide.analysis.estimation.mixing import MERGING_AGE, MOST_LOST, pruned, shares
from gridoxide.analysis.estimation.onsets import Onset, Track
from gridoxide.analysis.estimation.phasors import Channels, Frame
from gridoxide.analysis.estimation.search import Search
from gridoxide.analysis.estimation.tracks import Belief, Buses, Filter
from gridoxide.errors import InputError, SimulationError

_ALARM = 0.0  # the log odds at which a change is sought
_SEARCHES_IN_FRAME = 7
# Frames that nothing explains must not hold the estimator up, so searches are rationed.
_MOST_SEARCHES, _SEARCHES_PER_SECOND = 12.0, 2.0
_CLEARING_SHARE = 0.2  # of a search, which is what one around a fault costs
_MOST_TIMES, _TIME_SHARE = 10, 0.3  # further onsets in a gap, and the share that each is charged
_DRIFT_AGE = 0.11  # s after a trip, within which an island has hardly moved
_WRONG_FRAME_ODDS = -4.0  # a logarithm, against the best other account of that frame
FAILURES = SimulationError, np.linalg.LinAlgError


@dataclass(frozen=True)
class Bank:
    tracks: tuple[Track, ...]  # the best first; none if the engine could follow none
    time: float = 0.0
    searches: float = _MOST_SEARCHES
    # Has left out a frame that was far off. It competes only if the next frame bears it out.
    sceptic: Track | None = None

    def after(self, kalman: Filter, channels: Channels, frame: Frame, sight: Sight) -> "Bank":
        tracks, sceptic = [], None
        searches = self.searches + _SEARCHES_PER_SECOND * (frame.time - self.time)
        for track in self.tracks:
            with suppress(*FAILURES):
                tracks.append(track.after(kalman, frame))
        is_odd = bool(tracks) and all(each.is_surprised for each in tracks)
        with suppress(*FAILURES):
            sceptic = self.sceptic and self.sceptic.after(kalman, frame)
        if len(frame) and tracks:
            if sceptic and sceptic.alarm(kalman.model)[0] < _ALARM:
                tracks, is_odd = [*tracks, sceptic], False
            tracks, searches = self._searched(tracks, searches, kalman, channels, sight)
            sceptic = None
        kept = [
            replace(t, belief=sight.with_proofs(t.belief, frame)) for t in pruned(tracks, sight)
        ]
        if is_odd and kept:
            with suppress(*FAILURES):
                sceptic = self._without(kalman, Frame(frame.time, {}, channels), kept[0].belief)
        return Bank(tuple(kept), frame.time, min(searches, _MOST_SEARCHES), sceptic)

    def islands(self, sight: Sight) -> Buses:
        """The buses that may be cut off from every PMU. An island drifts away without limit, so
        even an unlikely one counts until the frames rule it out."""
        beliefs, likely = (track.belief for track in self.tracks), self._likely()
        lasting = [each for each in beliefs if each.switched_at + _DRIFT_AGE < self.time]
        islands = (sight.without(each.suspects).cut_off(each) for each in likely + lasting)
        return frozenset[int]().union(*islands, *(each.doubted for each in likely))

    def pockets(self, sight: Sight) -> Buses:
        """The buses that an event with no explanation may have cut off."""
        return frozenset[int]().union(*(p for each in self._likely() for p in sight.unproven(each)))

    def _likely(self) -> list[Belief]:
        beliefs = [track.belief for track in self.tracks]
        return list(compress(beliefs, shares(beliefs) > MOST_LOST))

    def _without(self, kalman: Filter, empty: Frame, best: Belief) -> Track:
        """The account that the frame was wrong as a whole, as one with a wrong stamp is."""
        track = self.tracks[0].after(kalman, empty)
        findings = *track.belief.findings, (empty.time, WRONG_FRAME)
        weight = best.log_weight + _WRONG_FRAME_ODDS
        # Its onsets would lead back to the weight that it had before.
        return Track(replace(track.belief, findings=findings, log_weight=weight), (), track.number)

    def _searched(
        self, tracks: list[Track], searches: float, kalman: Filter, channels: Channels, sight: Sight
    ) -> tuple[list[Track], float]:
        """With a track for each change that may have come; and the searches that are left."""
        model, tracks, old = kalman.model, list(tracks), len(tracks)
        alarms = [track.alarm(model) for track in tracks]
        rivals, tried = tracks[:old], list[tuple[float, Onset, Change]]()
        for _ in range(_SEARCHES_IN_FRAME):
            weights = np.array([track.belief.log_weight for track in tracks])
            hopes = weights + [odds for odds, _ in alarms]
            chosen = int(hopes.argmax())
            if (alarm := alarms[chosen][1]) is None or hopes[chosen] < weights.max() + _ALARM:
                break
            is_spent = searches < 1
            alarm, *times = tracks[chosen].times(alarm, model)
            # The linear model tells the time of a large change poorly, so each one is tried.
            times = times[: _MOST_TIMES if chosen < old and not is_spent else 0]
            onsets = [*_with_rivals(tracks[:old], chosen, alarm, searches, sight)]
            for place, onset in onsets + [(chosen, each) for each in times]:
                tracks[place] = tracks[place].without(onset)
                alarms[place] = tracks[place].alarm(model)
                onset = _unproven(onset) if is_spent else onset
                search, changes = Search(model, channels, onset, sight), []
                with suppress(*FAILURES):
                    changes = search.vague_changes() if is_spent else search.changes()
                for change in changes:
                    with suppress(*FAILURES):
                        tracks.append(_replayed(kalman, onset, change))
                        alarms.append(tracks[-1].alarm(model))
                        tried.append((tracks[-1].belief.log_weight, onset, change))
            costs = [_CLEARING_SHARE if each.before.point.fault else 1 for _, each in onsets]
            searches -= 0 if is_spent else sum(costs) + _TIME_SHARE * len(times)
            if is_spent:
                break
        for onset, change in _shared(rivals, tried):
            with suppress(*FAILURES, InputError):
                tracks.append(_replayed(kalman, onset, change))
        return tracks, searches


def _shared(
    tracks: list[Track], tried: list[tuple[float, Onset, Change]]
) -> Iterator[tuple[Onset, Change]]:
    """The best of the changes that were tried, if it is a switching, for the other topologies.

    Two trips that looked alike may cut off different buses once a further branch has opened.
    """
    if not tried:
        return
    _, best, change = max(tried, key=lambda each: each[0])
    searched = {onset.before.switchings for _, onset, _ in tried}
    if not change.switchings or change.fault or best.before.point.fault:
        return
    for onset in (each for track in tracks for each in track.onsets):
        done = onset.before.switchings
        is_same = onset.number == best.number and onset.change is NO_CHANGE
        if is_same and done not in searched and not onset.before.point.fault:
            searched.add(done)
            left = tuple(each for each in change.switchings if each not in done)
            findings = tuple(each for each in change.findings if each not in done)
            if left:
                yield onset, replace(change, switchings=left, findings=findings)


def _with_rivals(
    tracks: list[Track], chosen: int, onset: Onset, searches: float, sight: Sight
) -> Iterator[tuple[int, Onset]]:
    """The onset to search, and the same one in the best track for each other set of islands.

    A rival that is not searched falls behind for want of the new change. That is no evidence
    against its islands, so they stay in doubt.
    """
    onsets, doubted = {sight.cut_off(onset.before): (chosen, onset)}, frozenset[int]()
    for place, track in sorted(enumerate(tracks), key=lambda pair: -pair[1].belief.log_weight):
        is_older = track.belief.changed_at + MERGING_AGE < onset.before.point.time
        if is_older and (buses := sight.cut_off(track.belief)) not in onsets:
            same = next((each for each in track.onsets if each.number == onset.number), None)
            if same and searches >= len(onsets) + 1:
                onsets[buses] = place, same
            else:
                doubted |= buses
    for buses, (place, each) in onsets.items():
        before = replace(each.before, doubted=each.before.doubted | (doubted - buses))
        yield place, replace(each, before=before)


def _unproven(onset: Onset) -> Onset:
    """Where no trip is tried, any pocket may have been cut off, as if the track had been lost."""
    lost_until = max(onset.before.lost_until, onset.before.point.time)
    return replace(
        onset, before=replace(onset.before, lost_until=lost_until, connected=frozenset())
    )


def _replayed(kalman: Filter, onset: Onset, change: Change) -> Track:
    first, *later = (update.gauge.frame for update in onset.updates)
    track = Track(onset.before, (), onset.number).after(kalman, first, change)
    for frame in later:
        track = track.after(kalman, frame)
    return track
