"""Chooses the order of elimination, and finds the entries that it fills in."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from gridoxide.assembly.pattern import Numbers
from gridoxide.assembly.plugins.ordering import minimum_degree
from gridoxide.assembly.tree import Tree, arranged
from gridoxide.native.cache import digest
from gridoxide.native.recall import recalled


class Pivots(NamedTuple):
    """In their order. `below` and `right` hold each pivot's share, one after another."""

    pivot: Numbers
    lower_count: Numbers
    below: Numbers  # rows still to come with an entry in the pivot's column
    upper_count: Numbers
    right: Numbers  # columns still to come with an entry in its row


def flattened(lists: Sequence[Collection[int]]) -> tuple[Numbers, Numbers]:
    """The length of each list, and all their items."""
    counts = np.fromiter(map(len, lists), np.int64, len(lists))
    return counts, np.fromiter(chain.from_iterable(lists), np.int64)


def order_outer(points: int, rows: Numbers, columns: Numbers, driving: Numbers) -> Tree:
    """Minimum-degree order on the symmetric pattern."""
    entries = np.array([rows, columns], np.int64).tobytes()
    pattern = digest("order", str(points), entries, driving.astype(np.int64).tobytes())
    return recalled(lambda: pattern, lambda: _by_minimum_degree(points, rows, columns, driving))


def _by_minimum_degree(points: int, rows: Numbers, columns: Numbers, driving: Numbers) -> Tree:
    from scipy.sparse import coo_array

    off_diagonal = rows != columns
    ends = rows[off_diagonal], columns[off_diagonal]
    links = coo_array((np.ones(len(ends[0])), ends), shape=(points, points))
    links = (links + links.T).tocsr()
    rank = np.argsort(minimum_degree(links)).tolist()

    starts, neighbours = links.indptr.tolist(), links.indices.tolist()
    later = [
        {other for other in neighbours[starts[point] : starts[point + 1]] if rank[other] > position}
        for point, position in enumerate(rank)
    ]
    parents = [-1] * points
    order = sorted(range(points), key=rank.__getitem__)
    for point in order:
        if later[point]:
            parents[point] = parent = min(later[point], key=rank.__getitem__)
            later[parent] |= later[point] - {parent}
    counts, neighbouring = flattened(later)
    return arranged(order, parents, np.repeat(np.arange(points), counts), neighbouring, driving)


def order_inner(unknowns: int, rows: Numbers, columns: Numbers) -> Pivots:
    """Markowitz order on the diagonal of the first `unknowns` rows; the others remain."""
    # The entries that are left off the diagonal, by column and by row.
    below: defaultdict[int, set[int]] = defaultdict(set)
    right: defaultdict[int, set[int]] = defaultdict(set)
    for row, column in np.c_[rows, columns][rows != columns].tolist():
        below[column].add(row)
        right[row].add(column)
    order, waiting = [], list(range(unknowns))
    while waiting:
        pivot = min(waiting, key=lambda each: len(below[each]) * len(right[each]))
        for row in below[pivot]:
            right[row] = (right[row] | right[pivot]) - {row, pivot}
        for column in right[pivot]:
            below[column] = (below[column] | below[pivot]) - {column, pivot}
        waiting.remove(pivot)
        order.append(pivot)
    lower, upper = (flattened([sorted(of[pivot]) for pivot in order]) for of in (below, right))
    return Pivots(np.array(order, np.int64), *lower, *upper)
