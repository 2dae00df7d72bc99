"""The parts of the grid of which the PMUs say little or nothing."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gridoxide.analysis.estimation.changes import Switching
from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.tracks import Belief
from gridoxide.devices.signals import Signal
from gridoxide.language.trace import Values
from gridoxide.simulation.elements import buses_of

_FURTHEST = 2  # branches from a PMU, beyond which one event may well pass for another


class Coverage:
    def __init__(self, model: Model, outputs: Sequence[Signal]):
        self._model, self._names = model, model.grid.buses.name
        elements = (each.name.partition(".")[0] for each in outputs)
        buses = (buses_of(model.simulation._system, each) for each in elements)
        # The last place stands for no bus.
        self._buses = np.array([own[0] if own else -1 for own in buses])
        self._found: dict[tuple[frozenset[Switching], frozenset[int]], Values] = {}

    def unseen(self, beliefs: Iterable[Belief], metered: frozenset[int]) -> NDArray[np.bool_]:
        """The outputs that one of these accounts cuts off from every PMU. No frame can bear it
        out there: a dead bus may be live, and an island may have another shape."""
        far = [np.append(self._distances(each, metered), 0.0) for each in beliefs]
        return np.asarray(np.isinf(np.max(far, axis=0)[self._buses]))

    def remote(self, belief: Belief, metered: frozenset[int]) -> list[str]:
        distances = self._distances(belief, metered)
        return [
            name
            for name, distance in zip(self._names, distances, strict=True)
            if _FURTHEST < distance < np.inf
        ]

    def _distances(self, belief: Belief, metered: frozenset[int]) -> Values:
        """From each bus to the nearest PMU, in branches."""
        key = belief.switchings, metered
        if key not in self._found:
            ends, count = self._model.closed_ends(belief.point), len(self._names)
            graph = csr_array((np.ones(len(ends)), ends.T.astype(np.int32)), (count, count))
            self._found[key] = dijkstra(
                graph, directed=False, indices=list(metered), unweighted=True, min_only=True
            )
        return self._found[key]
