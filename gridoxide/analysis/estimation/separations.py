"""Ranks the pockets by how well their being cut off would explain the frames since an onset.

There are too many to try each on the engine, so this uses the onset's linear model.
"""

import numpy as np

from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.onsets import Onset
from gridoxide.analysis.estimation.tracks import Buses
from gridoxide.network.grid import IndexArray

_FLOW_DOUBT = 0.3  # the share by which a branch's flow may differ from its estimate


def separation_gain(model: Model, onset: Onset, pocket: Buses, cut: IndexArray) -> float:
    """The log likelihood that opening the branches of a pocket's cut would gain.

    The rest of the grid sees a known step at each branch's outer end: its flow has gone. It also
    loses the pocket's response to that step, which unknown steps at the inner ends stand for.
    """
    ends = model.end_buses[cut]
    buses = np.unique(ends)
    rows = np.ravel(2 * buses[:, None] + [0, 1])
    is_outer = np.repeat([bus not in pocket for bus in buses.tolist()], 2)
    flows = onset.openings[np.ix_(rows, cut)]
    step = flows.sum(axis=1) * is_outer
    size = np.sqrt((flows**2).sum() / 2) + 1e-3
    deviations = size * np.where(is_outer, _FLOW_DOUBT, 1.0)
    score, information = onset.score[rows], onset.information[np.ix_(rows, rows)]
    left, spread = score - information @ step, information + np.diag(deviations**-2.0)
    cost = np.linalg.slogdet(spread)[1] + 2 * np.log(deviations).sum()
    return float(step @ (score + left) + left @ np.linalg.solve(spread, left) - cost) / 2
