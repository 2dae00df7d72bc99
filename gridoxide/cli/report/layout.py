"""Places buses on a plane, since network files have no coordinates.

Distances on the map approach those along the branches: pivot MDS gives the outline, and sparse
stress majorisation then spreads each neighbourhood. Nothing is random.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from gridoxide.network.grid import Grid, IndexArray, Phasors, Reals

_PIVOTS, _NEIGHBOURS, _ROUNDS = 60, 20, 120
_SHORTEST, _LONGEST = 0.4, 6.0  # on the map, where the median line is 1 long
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def branch_lengths(grid: Grid) -> Reals:
    """A line's ohms grow with its kilometres, so they give something like its real length."""
    branches, lengths = grid.branches, np.full(len(grid.branches.name), _SHORTEST)
    is_line = (branches.ratio == 0) & (branches.y_ft != 0)
    if is_line.any():
        kv = grid.buses.base_kv[branches.from_bus[is_line]]
        ohms = (kv**2 if kv.all() else 1.0) / abs(branches.y_ft[is_line])
        # The power leaves room for a city's short lines.
        lengths[is_line] = np.clip((ohms / np.median(ohms)) ** 0.6, _SHORTEST, _LONGEST)
    return lengths


def place(count: int, ends: IndexArray, lengths: Reals) -> Phasors:
    """Each bus's x + jy. `ends` has a row of two buses for each branch."""
    if count < 3:
        return np.arange(count, dtype=np.complex128)
    graph = _joined(count, ends, lengths)
    pivots, distances = _pivots(graph)
    # Buses that are alike in the graph would otherwise start on one spot, and stay there.
    places = _outline(pivots, distances) + 0.1 * np.exp(1j * _GOLDEN_ANGLE * np.arange(count))
    near, near_distances = _nearest(graph)
    others = np.c_[near, np.tile(pivots, (count, 1))]
    wanted = np.c_[near_distances, distances.T]
    weights = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    # A pivot speaks for the buses around it, but less so to those that are near it themselves.
    region = np.bincount(distances.argmin(axis=0), minlength=len(pivots))
    reach = np.sort(distances, axis=1)[np.arange(len(pivots)), region - 1] + _SHORTEST
    weights[:, near.shape[1] :] *= np.clip(region * (distances.T / reach / 2) ** 2, 1, region)
    weights /= weights.sum(axis=1, keepdims=True)
    return _level(_relax(places, others, wanted, weights))


def _joined(count: int, ends: IndexArray, lengths: Reals) -> csr_array:
    """The graph, with its separate parts hung on unseen branches so that they lie side by side."""
    # SciPy 1.13 finds paths only in a graph with 32-bit indices.
    ends, first = np.unique(np.sort(ends, axis=1).astype(np.int32), axis=0, return_index=True)
    graph = coo_array((lengths[first], tuple(ends.T)), shape=(count, count)).tocsr()
    label = connected_components(graph, directed=False)[1]
    roots = np.unique(label, return_index=True)[1]
    depth = dijkstra(graph, directed=False, indices=roots, min_only=True)
    by_depth = np.argsort(-depth, kind="stable")
    rims = by_depth[np.unique(label[by_depth], return_index=True)[1]]
    hook = rims[np.bincount(label).argmax()]
    loose = rims[rims != hook].astype(np.int32)
    gaps = np.full(len(loose), 2.0 + 0.3 * len(loose) ** 0.5)
    return graph + coo_array((gaps, (loose, np.full_like(loose, hook))), shape=graph.shape)


def _pivots(graph: csr_array) -> tuple[IndexArray, Reals]:
    """Buses that lie far from each other, and the distance from each of them to every bus."""
    pivots, rows, nearest = [], [], np.full(graph.shape[0], np.inf)
    for _ in range(min(_PIVOTS, len(nearest))):
        pivots.append(nearest.argmax())
        rows.append(dijkstra(graph, directed=False, indices=pivots[-1]))
        nearest = np.minimum(nearest, rows[-1])
    return np.array(pivots), np.array(rows)


def _outline(pivots: IndexArray, distances: Reals) -> Phasors:
    centred = distances**2 - (distances**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(centred @ centred.T)[1]
    places = (axes[:, -1] + 1j * axes[:, -2]) @ centred
    return np.asarray(places * distances.sum() / abs(places - places[pivots, None]).sum())


def _nearest(graph: csr_array) -> tuple[IndexArray, Reals]:
    """Each bus's nearest buses, and their distances: 0 where it has too few within reach."""
    count, buses, lengths = graph.shape[0], [], []
    most = min(_NEIGHBOURS, count - 1)
    for block in np.array_split(np.arange(count), 1 + count // 500):  # to bound the memory
        distances = dijkstra(graph, directed=False, indices=block, limit=_LONGEST)
        buses.append(np.argpartition(distances, most, axis=1)[:, : most + 1].copy())
        lengths.append(np.take_along_axis(distances, buses[-1], axis=1))
    return np.concatenate(buses), np.nan_to_num(np.concatenate(lengths), posinf=0.0)


def _relax(places: Phasors, others: IndexArray, wanted: Reals, weights: Reals) -> Phasors:
    """Moves each bus to the mean of the spots where the `others` would have it."""
    moving = places.astype(np.complex64)
    pull, push = weights.astype(np.float32), (weights * wanted).astype(np.float32)
    for _ in range(_ROUNDS):
        apart = moving[:, None] - moving[others]
        moving += np.einsum("ij,ij->i", apart, push / np.maximum(abs(apart), 1e-6) - pull) * 0.9
    return moving.astype(np.complex128)


def _level(places: Phasors) -> Phasors:
    """Centred, with the long axis across the page."""
    places = places - places.mean()
    return np.asarray(places * np.exp(-0.5j * np.angle((places**2).sum())))
