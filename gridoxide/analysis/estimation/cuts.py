"""Finds the pockets: the parts of the grid that some openings would cut off from every PMU.

Take the buses with PMUs as one node. A set of corridors is then a cut if every loop crosses it an
even number of times. With a bit for each loop that a corridor is in, a cut's bits cancel.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from itertools import combinations
from operator import xor
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from gridoxide.analysis.estimation.tracks import Buses
from gridoxide.language.trace import Values
from gridoxide.network.grid import IndexArray

# Cuts multiply with their size. A region has all those of up to the first number of corridors,
_SURE_SIZE, _LARGEST_SIZE = 3, 6
# and larger ones until it has this many for each of its buses, or they take too long to find.
_CUTS_PER_BUS, _MOST_HALVES = 20, 20_000


class _Corridor(NamedTuple):
    """All the circuits between two buses."""

    loops: int  # a bit for each loop that it is in
    behind: int  # a bit for each bus whose shortest path to a PMU takes it


def distances(ends: IndexArray, count: int, metered: Buses) -> Values:
    """From each bus to the nearest PMU, in branches."""
    graph = _graph(ends, count)
    found = dijkstra(graph, directed=False, indices=list(metered), unweighted=True, min_only=True)
    return np.asarray(found)


def find_pockets(ends: IndexArray, count: int, metered: Buses) -> frozenset[Buses]:
    """Each region, which is a connected set of buses with no PMU; and its parts behind a cut."""
    ends, far = np.unique(np.sort(ends, axis=1), axis=0), distances(ends, count, metered)
    is_blind = np.isfinite(far) & (far > 0)
    _, regions = connected_components(_graph(ends[is_blind[ends].all(axis=1)], count), False)
    found = set()
    for region in np.unique(regions[is_blind]):
        is_inside = regions == region
        buses = np.flatnonzero(is_inside).tolist()
        found.add(frozenset(buses))
        corridors = _corridors(ends[is_inside[ends].any(axis=1)].tolist(), buses, far)
        found.update(_parts(tuple(corridors), tuple(buses)))
    return frozenset(found)


@lru_cache(maxsize=256)  # a switching leaves most regions as they were
def _parts(corridors: tuple[_Corridor, ...], buses: tuple[int, ...]) -> tuple[Buses, ...]:
    """A bus is behind a cut if its path crosses that an odd number of times."""
    cuts = _cuts(corridors, _CUTS_PER_BUS * len(buses))
    insides = (reduce(xor, (each.behind for each in cut)) for cut in cuts)
    return tuple(frozenset(bus for bus in buses if inside >> bus & 1) for inside in insides)


def _graph(ends: IndexArray, count: int) -> csr_array:
    return csr_array((np.ones(len(ends)), ends.T.astype(np.int32)), (count, count))


def _corridors(ends: list[list[int]], buses: list[int], far: Values) -> list[_Corridor]:
    """The shortest paths to the PMUs make a tree, and each other corridor closes a loop."""
    parents: dict[int, int] = {}
    loops, found = defaultdict[int, int](int), []
    for number, pair in enumerate(ends):
        nearer, further = sorted(pair, key=far.__getitem__)
        if far[nearer] < far[further] and further not in parents:
            parents[further] = nearer
        else:
            found.append(_Corridor(1 << number, 0))
            loops[nearer] ^= 1 << number
            loops[further] ^= 1 << number
    behind = defaultdict(int, {bus: 1 << bus for bus in buses})
    for bus in sorted(buses, key=far.__getitem__, reverse=True):
        found.append(_Corridor(loops[bus], behind[bus]))
        loops[parents[bus]] ^= loops[bus]
        behind[parents[bus]] |= behind[bus]
    return found


def _cuts(corridors: tuple[_Corridor, ...], enough: int) -> list[list[_Corridor]]:
    """Those that hold no smaller cut, the smallest first."""
    found = [[each] for each in corridors if not each.loops]
    meshed = [each for each in corridors if each.loops]
    loops = [each.loops for each in meshed]
    for size in range(2, _LARGEST_SIZE + 1):
        is_costly = len(found) > enough or math.comb(len(loops), (size + 1) // 2) > _MOST_HALVES
        if size > _SURE_SIZE and is_costly:
            break
        for places in _cancelling(loops, size):
            if _are_independent(loops[place] for place in places[1:]):
                found.append([meshed[place] for place in places])
    return found


def _cancelling(loops: list[int], size: int) -> Iterator[tuple[int, ...]]:
    """The sets of that size whose bits cancel, found as two halves with the same bits."""
    halves = defaultdict(list)
    for first in combinations(range(len(loops)), size // 2):
        if bits := reduce(xor, (loops[place] for place in first)):
            halves[bits].append(first)
    for second in combinations(range(len(loops)), size - size // 2):
        same = halves.get(reduce(xor, (loops[place] for place in second)), ())
        yield from (first + second for first in same if first[-1] < second[0])


def _are_independent(loops: Iterable[int]) -> bool:
    """No set of them cancels. This is Gaussian elimination on bits."""
    basis: list[int] = []
    for bits in loops:
        for other in basis:
            bits = min(bits, bits ^ other)
        if not bits:
            return False
        basis.append(bits)
    return True
