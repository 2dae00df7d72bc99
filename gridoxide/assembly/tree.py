"""Arranges an elimination tree for speed. Any order that keeps children first has the same fill."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridoxide.assembly.outer import CHAIN, SECTIONS, TOP
from gridoxide.assembly.pattern import Numbers

# So many neighbouring pivots, with their entries, stay in the processor's nearest caches.
_NEIGHBOURS = 1024
_LEAST_TO_HALVE = 1024  # pivots
_IMBALANCE = 0.04  # of the halves' work
_PIVOT_WORK = 2  # in entries, for each way


class Tree(NamedTuple):
    """The pattern of a symmetric elimination. A pivot is a place in `pivot_point`."""

    pivot_point: Numbers
    parent: Numbers  # by point, and as a point
    section: Numbers  # of each pivot, counted through the parts, in rising order
    upper_pivot: Numbers  # U's entries, by row and then by column
    upper_column: Numbers  # as pivots
    postorder: Numbers  # each pivot's place in an order that keeps every chain together
    begins_chain: NDArray[np.bool_]  # by pivot
    row_pivot: Numbers  # the order of L's rows; the empty ones are last


def arranged(
    order: list[int], parents: list[int], rows: Numbers, columns: Numbers, driving: Numbers
) -> Tree:
    """From any order of the points, each one's parent or -1, and U's entries as points.

    `driving` are the points that have an inner block or a tie.
    """
    points = len(order)
    is_driven: list[bool] = np.isin(np.arange(points + 1), driving).tolist()
    for point in order:
        is_driven[parents[point]] |= is_driven[point]
    driven = np.array(is_driven[:points])
    upper_count, lower_count = (np.bincount(each, minlength=points) for each in (rows, columns))
    driven_count = np.bincount(columns[driven[rows]], minlength=points)
    # Of each subtree, as are the sizes. Most solves pass over the passive columns of L.
    work = (upper_count + driven_count + _PIVOT_WORK * (1 + driven)).tolist()
    sizes, heights = [1] * points, [0] * points
    children: list[list[int]] = [[] for _ in range(points + 1)]  # the roots are last
    for point in order:
        children[parent := parents[point]].append(point)
        if parent >= 0:
            work[parent] += work[point]
            sizes[parent] += sizes[point]
            heights[parent] = max(heights[parent], heights[point] + 1)
    half_of = _halves(children, work) if points >= _LEAST_TO_HALVE else {}
    # No chain runs on from a passive pivot to a driven one, since L keeps their columns apart.
    widths = (upper_count + 2 * points * driven).tolist()
    part, postorder, chained = _descend(order, children, sizes, widths, half_of)
    section = SECTIONS * part + driven
    # Pivots at one height are independent, so the processor can overlap their work. Like sizes
    # together make its loops predictable.
    levels = np.array(heights), postorder // _NEIGHBOURS, section
    pivot_point = np.lexsort((upper_count, *levels))
    row_point = np.lexsort((upper_count, lower_count, driven_count, *levels, lower_count == 0))
    pivot_of = np.argsort(pivot_point)
    by_row = np.argsort(pivot_of[rows] * points + pivot_of[columns])
    return Tree(
        pivot_point=pivot_point,
        parent=np.array(parents),
        section=section[pivot_point],
        upper_pivot=pivot_of[rows][by_row],
        upper_column=pivot_of[columns][by_row],
        postorder=postorder[pivot_point],
        begins_chain=chained[pivot_point] >= CHAIN,
        row_pivot=pivot_of[row_point],
    )


def _descend(
    order: list[int],
    children: list[list[int]],
    sizes: list[int],
    widths: list[int],
    half_of: dict[int, int],
) -> Numbers:
    """For each point: its part, its place in postorder, and the length of the chain above it."""
    points = len(order)
    parts, places, chained = [TOP] * (points + 1), [0] * points + [points], [1] * (points + 1)
    for parent in [-1, *reversed(order)]:
        place = places[parent] - 1
        # The widest child comes just before its parent, since only that one can be chained to it.
        for child in sorted(children[parent], key=widths.__getitem__, reverse=True):
            if parent >= 0 and place == places[parent] - 1 and widths[child] == widths[parent] + 1:
                chained[child] = chained[parent] + 1
            parts[child], places[child] = half_of.get(child, parts[parent]), place
            place -= sizes[child]
    return np.array([parts, places, chained], np.int64)[:, :points]


def _halves(children: list[list[int]], work: list[int]) -> dict[int, int]:
    """Subtrees, each with its half. The heaviest is split until they can be shared out evenly."""
    heap = [(-work[root], root) for root in children[-1]]
    heapq.heapify(heap)
    total = sum(work[root] for root in children[-1])
    while heap:
        if -heap[0][0] <= (1 + _IMBALANCE) * total / 2:
            half_of, loads = {}, [0, 0]
            for _, root in sorted(heap):
                half_of[root] = half = int(loads[1] < loads[0])
                loads[half] += work[root]
            if abs(loads[0] - loads[1]) <= _IMBALANCE * total:
                return half_of
        _, root = heapq.heappop(heap)
        total += sum(work[child] for child in children[root]) - work[root]
        for child in children[root]:
            heapq.heappush(heap, (-work[child], child))
    return {}
