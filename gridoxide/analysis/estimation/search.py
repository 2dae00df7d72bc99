"""Finds the few changes that best explain the frames since an onset.

Each is tried on the engine, under the gains that the filter has already used. That costs far
less than a filter of its own, which only the best then get.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from gridoxide.analysis.estimation.calibration import error_gains
from gridoxide.analysis.estimation.changes import Change, Fault, Switching
from gridoxide.analysis.estimation.coverage import Sight
from gridoxide.analysis.estimation.model import Model, Point
from gridoxide.analysis.estimation.onsets import EVENT_RATE, Onset, Steps
from gridoxide.analysis.estimation.phasors import Channels
from gridoxide.analysis.estimation.separations import likeliest_cuts
from gridoxide.errors import InputError, SimulationError
from gridoxide.language.trace import Values

_MOST_SWITCHINGS, _MOST_FAULTS = 4, 5
_CLOSINGS = {"branch_trip": "branch_close", "bus_trip": "bus_close"}
_MOST_ODD = 4  # phasors that may be off because they are in an island
_MARGIN = 12.0  # of log likelihood, by which a change may trail the best of its kind
_RARE = -4.0  # the log odds of a rare kind of change, against a common one
_FITTED = -1.0  # the log odds that a number costs, if the frames have chosen its range
_FAULT_FRAMES = 2  # a fault shows within these, or else as well passes for a load
_TIME_DEVIATION = 0.35  # of a fault's start, as a share of its interval
_OLD_FRAMES = 12
_TRIAL_FAULT = 0.0, 0.02  # r and x
_TRIAL_PLACES = 0.25, 0.75
_SPREADS = np.geomspace(0.003, 3.0, 7)  # of steps of all the disturbances at once
_TWIST = 0.2
_ORDINARY_SPREAD = 0.1  # beyond this, they are more likely something that the model lacks


class Search:
    def __init__(self, model: Model, channels: Channels, onset: Onset, sight: Sight):
        self._sight, self._cut_off = sight, sight.cut_off
        self._model, self._channels, self._onset = model, channels, onset
        self._point, self._update = onset.before.point, onset.updates[0]
        self._base = replace(onset.change, width=onset.width)
        self._log_rate = math.log(EVENT_RATE * onset.width)
        # Every change is filtered again from its onset, so an old one is given fewer.
        self._is_old = onset.frames > _OLD_FRAMES
        self._margin = _MARGIN / (3 if self._is_old else 1)

    def changes(self) -> list[Change]:
        base, fault = self._base, self._point.fault
        if fault and not base.clears:
            found, misfit = self._clearings(fault)
            # If it has not been cleared, it may be elsewhere.
            moved = base.plus(_RARE, switchings=(Switching("clear_fault", fault.target),))
            found += self._faults(moved) if misfit > self._onset.misfit else []
            return found + self.vague_changes()
        options = [one for one in self._model.switchings(self._point) if one not in base.switchings]
        singles = self._with_each(base, options, self._log_rate)
        several = self._corridors(base, options, self._log_rate) + self._returns(base)
        found, _ = self._best(singles + several + self._separations(base, options, self._log_rate))
        if not base.fault:
            found += [*self._steps(), *self._faults(base)]
        return found + self._wrong_phasor() + self._steady_error() + self.vague_changes()

    def vague_changes(self) -> list[Change]:
        """Loads have changed everywhere; or something else has, which also moved the machines."""
        onset, base, prior = self._onset, self._base, self._log_rate + _RARE
        strengths, axes = np.linalg.eigh(onset.information)
        strengths, scores = np.maximum(strengths, 0.0), onset.score @ axes
        variances = _SPREADS[:, None] ** 2
        gains = scores**2 / (strengths + 1 / variances) - np.log1p(strengths * variances)
        spread = float(_SPREADS[gains.sum(axis=1).argmax()])
        everywhere, unknown = np.full(len(scores), spread**2), Switching("unexplained", "system")
        # A fault that came and went between two frames; any states; and any loads too.
        brief: dict[str, Any] = {"kick": 1.0, "is_unexplained": True}
        wide = brief | {"kick": 3 * max(1.0, spread), "twist": _TWIST}
        found = [base.plus(prior, unknown, **brief), base.plus(prior, unknown, **wide)]
        wide["variances"] = np.minimum(everywhere, 1.0)
        found.append(base.plus(prior + _RARE, unknown, **wide))
        if self._point.fault and not base.clears:
            cleared = Switching("clear_fault", self._point.fault.target)
            found.append(base.plus(_RARE, cleared, unknown, switchings=(cleared,), **wide))
        if self._is_old and onset.excess < 0:
            found = []
        if spread <= _ORDINARY_SPREAD:
            found.append(base.plus(prior, Switching("load_step", "system"), variances=everywhere))
        return found

    def _steps(self) -> Iterator[Change]:
        """Of a load or a set-point: at each of the likeliest sites, and at any of the rest."""
        model, steps = self._model, Steps(self._onset, self._model)
        order = np.argsort(-steps.log_odds)
        for sites in np.split(order, [1, 2]):
            odds = steps.log_odds[sites]
            if not len(odds) or np.logaddexp.reduce(odds) < steps.log_odds.max() - self._margin / 2:
                continue
            name, (mean, squares) = model.disturbances[steps.first[sites[0]]], steps.moments(sites)
            is_load = sites[0] < model.bus_count
            finding = ("load_step", name.partition(".")[0]) if is_load else ("set", name)
            prior = float(steps.log_priors[sites].max()) + _FITTED
            yield self._base.plus(prior, Switching(*finding), jump=mean, variances=2 * squares)

    def _clearings(self, fault: Fault) -> tuple[list[Change], float]:
        """A breaker nearby may end the fault. If that is its own line's, it is always tried."""
        cleared, own = (Switching(kind, fault.target) for kind in ("clear_fault", "branch_trip"))
        base = self._base.plus(-1.0, cleared, switchings=(cleared,))
        options = self._model.switchings(self._point, near=fault.target)
        usual = [base, *[base.plus(0.0, own, switchings=(own,))] * (own in options)]
        others = self._with_each(base, [each for each in options if each != own], -1.0)
        others += self._corridors(base, options, -1.0) + self._separations(base, options, -1.0)
        found, misfit = self._best(usual + others)
        return usual + [one for one in found if not any(one is each for each in usual)], misfit

    def _with_each(self, base: Change, options: list[Switching], log_rate: float) -> list[Change]:
        prior = log_rate - math.log(len(options) or 1)
        return [
            base.plus(prior + 1.5 * _RARE * (each.type == "bus_trip"), each, switchings=(each,))
            for each in options
        ]

    def _corridors(self, base: Change, options: list[Switching], log_rate: float) -> list[Change]:
        """All the circuits between two buses trip at once, as those on one tower do."""
        model, corridors = self._model, defaultdict(list)
        ends = dict(zip(model.grid.branches.name, model.end_buses.tolist(), strict=True))
        for each in options:
            if each.type == "branch_trip":
                corridors[frozenset(ends[each.target])].append(each)
        prior = log_rate - math.log(len(options) or 1) + _RARE
        return [
            base.plus(prior, *trips, switchings=tuple(trips))
            for trips in corridors.values()
            if len(trips) > 1
        ]

    def _returns(self, base: Change) -> list[Change]:
        """A bus that the account has tripped comes back, or all that it has opened does."""
        done = self._onset.before.switchings.union(base.switchings)
        # A switching that is repeated drops out of that set, so one of a pair is left while open.
        pairs = Counter(Switching(_CLOSINGS.get(kind, kind), name) for kind, name in sorted(done))
        left = tuple(e for e, count in pairs.items() if count == 1 and e.type in _CLOSINGS.values())
        sets = [(each,) for each in left if each.type == "bus_close"] + [left] * (len(left) > 1)
        return [base.plus(self._log_rate + _RARE, *each, switchings=each) for each in sets]

    def _separations(self, base: Change, options: list[Switching], log_rate: float) -> list[Change]:
        """Several corridors open at once, one of them among the options, and cut a pocket off."""
        model, onset, sight, offered = self._model, self._onset, self._sight, set(options)
        trips = [Switching("branch_trip", name) for name in model.grid.branches.name]
        is_closed = model.closed(self._point, base.switchings)
        is_offered = np.array([each in offered for each in trips])
        # A PMU in an island drifts away from the rest, and so would pass for a wrong one.
        odd = sight.without([*onset.before.suspects, *self._odd_phasors()[:_MOST_ODD]])
        blind = sight.pockets(onset.before, base.switchings)
        metered = (p for p in odd.pockets(onset.before, base.switchings) if p & sight.metered)
        prior = log_rate - math.log(len(options) or 1) + _RARE
        found = []
        for pockets in (blind, metered):
            for cut in likeliest_cuts(model, onset, pockets, is_closed, is_offered):
                opened = tuple(trips[branch] for branch in cut)
                found.append(base.plus(prior, *opened, switchings=opened))
        return found

    def _best(self, changes: list[Change]) -> tuple[list[Change], float]:
        """The few that fit best, with any that cuts off more buses; and the least misfit."""
        scored, best, least = [], -self._onset.misfit / 2, math.inf
        for change in changes:
            with suppress(SimulationError, InputError):
                prior = change.log_prior - self._base.log_prior
                misfit = self._misfit(change, 2 * (prior - best + _MARGIN))
                scored.append((prior - misfit / 2, change))
                best, least = max(best, scored[-1][0]), min(least, misfit)
        scored.sort(key=lambda pair: -pair[0])
        before, found = self._onset.before, list[Change]()
        unseen = self._cut_off(before)
        for one in (one for score, one in scored if score > best - self._margin):
            buses = self._cut_off(before, one.switchings)
            if len(found) < _MOST_SWITCHINGS or not buses <= unseen:
                found.append(one)
                unseen |= buses
        return found, least

    def _misfit(self, change: Change, most: float) -> float:
        """The sum of the squared innovations, had this happened. It stops on passing `most`."""
        model, point, total = self._model, self._point, 0.0
        for update in self._onset.updates:
            time = update.gauge.frame.time
            reached = model.run(point, time, change)
            innovation = update.whitener @ update.gauge.residual(reached.outputs)
            if (total := total + float(innovation @ innovation)) > most:
                break
            states, steps, _ = np.split(update.gain @ innovation, [model.state_count, model.count])
            steps += point.disturbances + (0.0 if change.jump is None else change.jump)
            fault = change.fault_after(point.fault)
            point, change = Point(time, reached.memory, states, steps, fault), Change()
        return total

    def _faults(self, base: Change) -> list[Change]:
        """The phasors move in proportion to a fault's current, so one trial ranks each place."""
        if len(self._onset.updates) > _FAULT_FRAMES or not len(self._update.innovation):
            return []
        model, update, grid = self._model, self._update, self._model.grid
        frame, lines = update.gauge.frame, grid.branches
        trials = [Fault(name, _TRIAL_FAULT) for name in grid.buses.name]
        for name, ratio, is_tie in zip(lines.name, lines.ratio, lines.tie, strict=True):
            if not (ratio or is_tie):
                trials += [Fault(name, (*_TRIAL_FAULT, at)) for at in _TRIAL_PLACES]
        sound, ranked = model.run(self._point, frame.time, base).outputs, []
        innovation = update.whitener @ update.gauge.residual(sound)
        for trial in trials:
            with suppress(SimulationError):
                outputs = model.run(self._point, frame.time, replace(base, fault=trial)).outputs
                moved = np.outer(frame.phasors(outputs) - frame.phasors(sound), [1, 1j])
                columns = update.whitener @ update.gauge.rows(moved)
                left = innovation - columns @ np.linalg.lstsq(columns, innovation, rcond=None)[0]
                ranked.append((float(left @ left), trial))
        places: dict[str, Fault] = {}
        for _, trial in sorted(ranked):
            places.setdefault(trial.target, trial)
        fitted = sorted(self._fitted(base, list(places.values())[: 2 * _MOST_FAULTS]))
        # A bus stands for the ends of its lines.
        fitted = [(cost, fault) for cost, fault in fitted if not fault.is_at_end] or fitted
        prior = self._log_rate - math.log(len(places) or 1) + 3 * _FITTED
        return [
            base.plus(prior, Switching(fault.action["type"], fault.target), fault=fault)
            for cost, fault in fitted[:_MOST_FAULTS]
            if cost < 1.5 * fitted[0][0] + _MARGIN
        ]

    def _fitted(self, base: Change, trials: list[Fault]) -> Iterator[tuple[float, Fault]]:
        """The last number that is fitted is the share of the interval before the fault."""
        update = self._update

        def misses(numbers: Values, trial: Fault) -> Values:
            change, share = replace(base, fault=trial.with_numbers(numbers[:-1])), numbers[-1]
            outputs = self._model.run(self._point, update.gauge.frame.time, change, share).outputs
            innovation = update.whitener @ update.gauge.residual(outputs)
            return np.append(innovation, (share - 0.5) / _TIME_DEVIATION)

        for trial in trials:
            (low, high), start = trial.bounds, [*np.maximum(trial.numbers, 1e-3), 0.5]
            with suppress(SimulationError):
                fit = least_squares(
                    misses,
                    start,
                    bounds=([*low, 0.01], [*high, 1.0]),
                    x_scale=[*trial.deviations, _TIME_DEVIATION],
                    diff_step=1e-2,
                    ftol=1e-2,
                    max_nfev=10,
                    args=(trial,),
                )
                yield fit.cost, trial.with_numbers(fit.x[:-1])

    def _wrong_phasor(self) -> list[Change]:
        """The one whose rows account for most of the misfit."""
        count = len({p for each in self._onset.updates for p in each.gauge.frame.phasor.tolist()})
        return [
            self._base.plus(
                self._log_rate - math.log(count),
                Switching("wrong_phasor", self._channels.names[worst]),
                suspects=(worst,),
            )
            for worst in self._odd_phasors()[:1]
        ]

    def _steady_error(self) -> list[Change]:
        """Of the likeliest phasor, unless a step or a trip fits far better."""
        if not (gains := error_gains(self._onset)):
            return []
        worst, prior = max(gains, key=gains.__getitem__), self._log_rate - math.log(len(gains))
        if prior + gains[worst] < self._onset.odds(self._model) - self._margin / 2:
            return []
        finding = Switching("steady_error", self._channels.names[worst])
        return [self._base.plus(prior, finding, miscalibrated=(worst,))]

    def _odd_phasors(self) -> list[int]:
        """Those whose own rows account for much of the misfit, the worst first."""
        gains: dict[int, float] = {}
        for update in self._onset.updates:
            rows, scores = update.gauge.frame.phasor, update.innovation @ update.whitener
            shares = scores**2 / (update.whitener**2).sum(axis=0)
            for phasor, share in zip(rows.tolist(), shares.tolist(), strict=True):
                gains[phasor] = gains.get(phasor, 0.0) + share - 1
        odd = (phasor for phasor, gain in gains.items() if gain >= _MARGIN)
        return sorted(odd, key=lambda phasor: -gains[phasor])
