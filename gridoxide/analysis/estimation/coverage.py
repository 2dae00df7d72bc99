"""The parts of the grid of which the PMUs say little or nothing."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gridoxide.analysis.estimation.changes import Switching
from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.tracks import Belief
from gridoxide.devices.signals import Signal
from gridoxide.errors import listing
from gridoxide.language.trace import Values
from gridoxide.simulation.elements import buses_of

_FURTHEST = 2  # branches from a PMU, beyond which one event may well pass for another


class CutOff(Protocol):
    """Gives the buses that have no path to a PMU, in an account and after more switchings."""

    def __call__(self, belief: Belief, after: tuple[Switching, ...] = ()) -> frozenset[int]: ...


class Coverage:
    def __init__(self, model: Model, outputs: Sequence[Signal]):
        self._model, self._names = model, model.grid.buses.name
        elements = (each.name.partition(".")[0] for each in outputs)
        buses = (buses_of(model.simulation._system, each) for each in elements)
        # -1 stands for no bus.
        self._buses = np.array([own[0] if own else -1 for own in buses])
        self._found: dict[object, Values] = {}

    def cut_off(
        self, metered: frozenset[int], belief: Belief, after: tuple[Switching, ...] = ()
    ) -> frozenset[int]:
        return frozenset(np.flatnonzero(np.isinf(self._distances(metered, belief, after))).tolist())

    def outputs_at(self, buses: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(self._buses, list(buses))

    def warnings(self, metered: frozenset[int], best: Belief, unseen: Iterable[int]) -> list[str]:
        distances, found = self._distances(metered, best), []
        if remote := np.flatnonzero((distances > _FURTHEST) & (distances < np.inf)).tolist():
            found.append(
                f"No PMU is within two branches of {self._listing(remote)}. An event there may "
                "pass for another, with bounds that are too tight. Add PMUs."
            )
        if unseen:
            found.append(
                f"The estimates at {self._listing(unseen)} have no bounds: that part of the grid "
                "may be cut off from every PMU. Add a PMU there."
            )
        return found

    def _listing(self, buses: Iterable[int]) -> str:
        return listing([self._names[bus] for bus in sorted(buses)])

    def _distances(
        self, metered: frozenset[int], belief: Belief, after: tuple[Switching, ...] = ()
    ) -> Values:
        """From each bus to the nearest PMU, in branches."""
        key = metered, belief.switchings, after
        if key not in self._found:
            ends, count = self._model.closed_ends(belief.point, after), len(self._names)
            graph = csr_array((np.ones(len(ends)), ends.T.astype(np.int32)), (count, count))
            self._found[key] = dijkstra(
                graph, directed=False, indices=list(metered), unweighted=True, min_only=True
            )
        return self._found[key]
