"""The parts of the grid of which the PMUs say little or nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.changes import Switching
from gridoxide.analysis.estimation.cuts import distances, find_pockets
from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.phasors import Channels, Frame
from gridoxide.analysis.estimation.pockets import Exchanges
from gridoxide.analysis.estimation.tracks import Belief, Buses
from gridoxide.devices.signals import Signal
from gridoxide.errors import listing
from gridoxide.language.trace import Values
from gridoxide.simulation.elements import buses_of

_FURTHEST = 2  # branches from a PMU, beyond which one event may well pass for another


class Coverage:
    def __init__(self, model: Model, channels: Channels, outputs: Sequence[Signal]):
        self._model, self._names = model, model.grid.buses.name
        elements = (each.name.partition(".")[0] for each in outputs)
        buses = (buses_of(model.simulation._system, each) for each in elements)
        # -1 stands for no bus.
        self._buses = np.array([own[0] if own else -1 for own in buses])
        self._distances: dict[object, Values] = {}
        self._pockets: dict[object, frozenset[Buses]] = {}
        self.exchanges = Exchanges(model)
        self.phasor_buses = channels.bus

    def outputs_at(self, buses: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(self._buses, list(buses))

    def warnings(
        self, metered: Buses, beliefs: Sequence[Belief], islands: Buses, pockets: Buses
    ) -> list[str]:
        """The best belief comes first."""
        far, units = self.distances(metered, beliefs[0]), self._model.grid.units
        remote = np.flatnonzero((far > _FURTHEST) & (far < np.inf)).tolist()
        trips = {s.target for each in beliefs for s in each.switchings if s.type == "unit_trip"}
        tripped = islands & {b for n, b in zip(units.name, units.bus, strict=True) if n in trips}
        texts = {
            "No PMU is within two branches of {}. An event there may pass for another, with "
            "bounds that are too tight. Add PMUs.": remote,
            "The estimates at {} have no bounds: that part of the grid may be cut off from every "
            "PMU. Add a PMU there.": islands - tripped,
            "The estimates at {} have no bounds: a unit's trip there looks the same whether its "
            "own breaker opened or its branch's.": tripped,
            "The estimates at {} have no bounds: since the estimator was lost, the frames have "
            "not shown that part of the grid to be connected. A PMU there, or the current of a "
            "branch to it, would show that.": pockets - islands,
        }
        return [text.format(self._listing(buses)) for text, buses in texts.items() if buses]

    def _listing(self, buses: Iterable[int]) -> str:
        return listing([self._names[bus] for bus in sorted(buses)])

    def distances(
        self, metered: Buses, belief: Belief, after: tuple[Switching, ...] = ()
    ) -> Values:
        key = metered, belief.switchings, after
        if key not in self._distances:
            ends = self._model.closed_ends(belief.point, after)
            self._distances[key] = distances(ends, len(self._names), metered)
        return self._distances[key]

    def pockets(
        self, metered: Buses, belief: Belief, after: tuple[Switching, ...] = ()
    ) -> frozenset[Buses]:
        key = metered, belief.switchings, after
        if key not in self._pockets:
            ends = self._model.closed_ends(belief.point, after)
            self._pockets[key] = find_pockets(ends, len(self._names), metered)
        return self._pockets[key]


@dataclass(frozen=True)
class Sight:
    """What the PMUs at some buses can see of the grid, in each account of it."""

    coverage: Coverage
    metered: Buses

    def without(self, phasors: Iterable[int]) -> "Sight":
        """As if there were no PMU where those are measured, unless that would leave none."""
        left = self.metered - set(self.coverage.phasor_buses[list(phasors)].tolist())
        return Sight(self.coverage, left or self.metered)

    def cut_off(self, belief: Belief, after: tuple[Switching, ...] = ()) -> Buses:
        """The buses that have no path to a PMU, after any further switchings."""
        far = self.coverage.distances(self.metered, belief, after)
        return frozenset(np.flatnonzero(np.isinf(far)).tolist())

    def pockets(self, belief: Belief, after: tuple[Switching, ...] = ()) -> frozenset[Buses]:
        """The sets of buses that further openings could cut off."""
        return self.coverage.pockets(self.metered, belief, after)

    def unproven(self, belief: Belief) -> frozenset[Buses]:
        """The pockets that the frames have not shown connected since the account was lost."""
        if belief.lost_until == -np.inf:
            return frozenset()
        return self.without(belief.suspects).pockets(belief) - belief.connected

    def with_proofs(self, belief: Belief, frame: Frame) -> Belief:
        is_sound = len(frame) and frame.time >= belief.lost_until and not belief.is_far_off
        if not (is_sound and not belief.point.fault and (pockets := self.unproven(belief))):
            return belief
        shown = self.coverage.exchanges.connected(belief, frame, pockets)
        return replace(belief, connected=belief.connected | shown)
