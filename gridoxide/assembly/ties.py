"""Ties: switches that make two points one, with no huge entries.

Closed ties join points into groups. The root of a group gets the sum of its members' equations,
and every other member the equations x − x_root = 0. A cluster is what would be one group with
every tie closed; its members all get the same pattern, which so covers every switch position.
"""

import numpy as np
from numpy.typing import NDArray

from gridoxide.assembly.components import component_labels
from gridoxide.native import Floats, Indices, Ints, Scratch, Struct

NO_TIE = -1


class Ties(Struct):
    """The points that ties touch are members, and all but `point` refer to them by position."""

    closed: Ints  # for each tie; `join` puts a change into effect
    flow: Floats  # two numbers for each tie, from `find_tie_flows`
    first: Indices
    second: Indices
    point: Indices
    incident_start: Indices  # by member
    incident: Indices  # ties
    # The spanning forest of the closed ties
    root: Ints
    reached_by: Ints  # the tie that leads towards the root
    outwards: Ints  # the members, each after the one that it is reached from
    carried: Scratch  # two numbers for each member


class TieRows(Struct):
    """Where the members' rows are in the factors. A cluster's rows list the same columns."""

    last_first: Indices  # the members, against the order of elimination
    start: Indices  # by member
    slot: Indices
    own_column: Indices  # a member's position in the rows of its cluster


def open_ties(ends: NDArray[np.int64]) -> Ties:
    """Ties between the points in the two rows of `ends`."""
    point, member = np.unique(ends.ravel(), return_inverse=True)
    count = ends.shape[1]
    return Ties(
        closed=np.zeros(count, np.int32),
        flow=np.zeros(2 * count),
        first=member[:count].astype(np.int32),
        second=member[count:].astype(np.int32),
        point=point.astype(np.int32),
        incident_start=np.r_[0, np.cumsum(np.bincount(member))],
        incident=np.tile(np.arange(count, dtype=np.int32), 2)[np.argsort(member, kind="stable")],
        root=np.arange(len(point), dtype=np.int32),
        reached_by=np.full(len(point), NO_TIE, np.int32),
        outwards=np.arange(len(point), dtype=np.int32),
        carried=np.zeros(2 * len(point)),
    )


def member_columns(
    ties: Ties, rows: NDArray[np.int64], columns: NDArray[np.int64]
) -> list[list[int]]:
    """For each member, in rising order, every column that its cluster has among the blocks."""
    clusters = component_labels(len(ties.point), ties.first, ties.second).tolist()
    cluster_of = dict(zip(ties.point.tolist(), clusters, strict=True))
    tied = np.isin(rows, ties.point)
    found: dict[int, set[int]] = {}
    for row, column in np.c_[np.r_[ties.point, rows[tied]], np.r_[ties.point, columns[tied]]]:
        found.setdefault(cluster_of[row], set()).add(int(column))
    return [sorted(found[cluster]) for cluster in clusters]
