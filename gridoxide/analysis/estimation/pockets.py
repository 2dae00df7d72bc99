"""Pockets: the parts of the grid that one corridor's opening would cut off from every PMU.

An event that the estimator cannot explain may have been such an opening. The filter then goes on
with the pocket connected, and cancels the power that it sends with false loads and set-points.
"""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.phasors import Frame
from gridoxide.analysis.estimation.tracks import Belief, Buses
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray

_LEAST_METERED = 0.05  # pu of power; less may be noise, or the loss of a line with one end open
_SAFETY = 1.5  # times what could cancel a pocket's power


def distances(ends: IndexArray, count: int, metered: Buses) -> Values:
    """From each bus to the nearest PMU, in branches."""
    graph = csr_array((np.ones(len(ends)), ends.T.astype(np.int32)), (count, count))
    found = dijkstra(graph, directed=False, indices=list(metered), unweighted=True, min_only=True)
    return np.asarray(found)


def find_pockets(ends: IndexArray, count: int, metered: Buses) -> frozenset[Buses]:
    ends = np.sort(ends, axis=1)
    is_seen, found = np.isfinite(distances(ends, count, metered)), set()
    for corridor in np.unique(ends, axis=0):
        left = distances(ends[(ends != corridor).any(axis=1)], count, metered)
        found.add(frozenset(np.flatnonzero(is_seen & np.isinf(left)).tolist()))
    return frozenset(found - {frozenset()})


class Exchanges:
    """Judges by the active power that a pocket exchanges with the rest whether it is connected."""

    def __init__(self, model: Model):
        self._model, units = model, model.grid.units
        buses = dict(zip(model.grid.buses.name, range(model.bus_count), strict=True))
        buses |= dict(zip(units.name, units.bus, strict=True))
        names = [each.partition(".") for each in model.disturbances]
        self._sites = np.array([buses[element] for element, _, _ in names])
        signs = {"dp": 1.0, "dpref": -1.0}
        self._draws = model.sizes * [signs.get(kind, 0.0) for _, _, kind in names]  # MW
        self._flat = self._injections(self._flows(model.start()[1]))

    def connected(self, belief: Belief, frame: Frame, pockets: Iterable[Buses]) -> set[Buses]:
        """Those whose power is measured, or is far more than all that may be false elsewhere."""
        model, found = self._model, set()
        flows = self._flows(model.outputs_at(belief.point))
        # What each bus draws beyond the power flow: by its disturbances, and by all causes.
        added = np.bincount(self._sites, self._draws * belief.point.disturbances)
        draws = np.array([added, self._flat - self._injections(flows)])
        trusted = np.setdiff1d(frame.phasor, list(belief.suspects))
        is_metered = np.isin(np.arange(len(flows)), (trusted - model.bus_count) // 2)
        for pocket in pockets:
            is_inside = np.isin(model.end_buses, list(pocket))
            powers = (flows * is_inside).sum(axis=1) * ~is_inside.all(axis=1)
            cancelling = (np.sign(powers.sum()) * draws).max(axis=0, initial=0.0)
            doubt = _SAFETY * np.delete(cancelling, list(pocket)).sum() + model.load_step
            is_measured = (abs(powers[is_metered]) > _LEAST_METERED * model.grid.base_mva).any()
            if is_measured or abs(powers.sum()) > doubt:
                found.add(pocket)
        return found

    def _flows(self, outputs: Values) -> Values:
        """In MW, into each branch at its two ends."""
        return np.asarray(outputs[self._model.power_places[0]].reshape(-1, 2))

    def _injections(self, flows: Values) -> Values:
        model = self._model
        return np.asarray(np.bincount(model.end_buses.ravel(), flows.ravel(), model.bus_count))
