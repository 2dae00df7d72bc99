"""Whether a pocket, a part of the grid with no PMU, is still connected to the rest.

An event that the estimator cannot explain may have cut it off. The filter then goes on with the
pocket connected, and cancels the power that it sends with false loads and set-points.
"""

from collections.abc import Iterable
from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.phasors import Frame
from gridoxide.analysis.estimation.tracks import Belief, Buses
from gridoxide.language.trace import Values

_LEAST_METERED = 0.05  # pu of power; less may be noise, or the loss of a line with one end open
_SAFETY = 1.5  # times what could cancel a pocket's power
# A real step of load may hide an opening. That is far less likely where it takes several, so the
# margin is then only this share of a large step.
_MESHED_SHARE = 0.2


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
        _, corridor = np.unique(np.sort(model.end_buses, axis=1), axis=0, return_inverse=True)
        # A row for each branch, with a 1 for its corridor.
        self._corridors = csr_array(
            (np.ones(corridor.size), (range(corridor.size), corridor.ravel()))
        )
        self._flat = self._injections(self._flows(model.start()[1]))

    def connected(self, belief: Belief, frame: Frame, pockets: Iterable[Buses]) -> set[Buses]:
        """Those whose power is measured, or is far more than all that may be false elsewhere."""
        model = self._model
        flows = self._flows(model.outputs_at(belief.point))
        # What each bus draws beyond the power flow: by its disturbances, and by all causes.
        added = np.bincount(self._sites, self._draws * belief.point.disturbances)
        draws = np.array([added, self._flat - self._injections(flows)])
        trusted = np.setdiff1d(frame.phasor, list(belief.suspects))
        is_metered = np.isin(np.arange(len(flows)), (trusted - model.bus_count) // 2)
        pockets = list(pockets)
        is_inside = np.zeros((len(pockets), model.bus_count), bool)
        for row, pocket in zip(is_inside, pockets, strict=True):
            row[list(pocket)] = True
        first, second = (is_inside[:, each] for each in model.end_buses.T)
        powers = flows[:, 0] * (first & ~second) + flows[:, 1] * (second & ~first)
        is_shown = (abs(powers[:, is_metered]) > _LEAST_METERED * model.grid.base_mva).any(axis=1)
        is_single = ((powers != 0) @ self._corridors > 0).sum(axis=1) == 1
        least = model.load_step * np.where(is_single, 1.0, _MESHED_SHARE)
        # Power that passes through counts too, since a cut would stop it on the way in and out. But
        # a false trip nearby can stand in for that.
        if belief.switchings:
            powers = powers.sum(axis=1, keepdims=True)
        for sign in (1.0, -1.0):
            cancelling = ~is_inside @ (sign * draws).max(axis=0, initial=0.0)
            carried = np.maximum(sign * powers, 0.0).sum(axis=1)
            is_shown |= carried > _SAFETY * cancelling + least
        return set(compress(pockets, np.ravel(is_shown)))

    def _flows(self, outputs: Values) -> Values:
        """In MW, into each branch at its two ends."""
        return np.asarray(outputs[self._model.power_places[0]].reshape(-1, 2))

    def _injections(self, flows: Values) -> Values:
        model = self._model
        return np.asarray(np.bincount(model.end_buses.ravel(), flows.ravel(), model.bus_count))
