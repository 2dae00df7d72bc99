"""Ranks the pockets by how well their being cut off would explain the frames since an onset.

There are too many to try each on the engine, so this uses the onset's linear model.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gridoxide.analysis.estimation.model import Model
from gridoxide.analysis.estimation.onsets import Onset
from gridoxide.analysis.estimation.tracks import Buses
from gridoxide.network.grid import IndexArray

_FLOW_DOUBT = 0.3  # the share by which a branch's flow may differ from its estimate
_MOST_CUTS = 24


def likeliest_cuts(
    model: Model,
    onset: Onset,
    pockets: Iterable[Buses],
    is_closed: NDArray[np.bool_],
    is_offered: NDArray[np.bool_],
) -> list[list[int]]:
    """The branches of each, of which one at least is offered."""
    ranked = []
    for pocket in pockets:
        is_inside = np.zeros(model.bus_count, bool)
        is_inside[list(pocket)] = True
        cut = np.flatnonzero(is_closed & (is_inside[model.end_buses].sum(axis=1) == 1))
        # The trips of one bus and of one corridor are tried in any case.
        if len(pocket) > 1 and is_offered[cut].any() and len(np.unique(model.end_buses[cut])) > 2:
            ranked.append((-_gain(model, onset, pocket, cut), cut.tolist()))
    return [cut for _, cut in sorted(ranked)[:_MOST_CUTS]]


def _gain(model: Model, onset: Onset, pocket: Buses, cut: IndexArray) -> float:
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
