"""Orderings: the sequence in which to eliminate the unknowns, each with its own equation."""

import numpy as np

from gridoxide.assembly.kinds import Array, Ordering, Sparse


def _links(matrix: Sparse) -> Sparse:
    """The symmetric pattern, with stored zeros counted as entries."""
    from scipy.sparse import csc_array

    ones = csc_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)
    return ones + ones.T


def minimum_degree(matrix: Sparse) -> Array:
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import spilu

    links = _links(matrix)
    # SuperLU gives its ordering only with a factorisation, so ask for one that keeps nothing.
    dominant = (diags_array(links.sum(axis=1) + 1.0) - links).tocsc()
    lu = spilu(dominant, 1.0, 1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
    return np.argsort(lu.perm_c)


def narrow_band(matrix: Sparse) -> Array:
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    return np.asarray(reverse_cuthill_mckee(_links(matrix), symmetric_mode=True))


def natural(matrix: Sparse) -> Array:
    return np.arange(matrix.shape[0])


def remembered(ordering: Ordering) -> Ordering:
    """For a series of matrices with much the same pattern: the first one's order serves all."""
    by_size: dict[int, Array] = {}

    def order(matrix: Sparse) -> Array:
        if matrix.shape[0] not in by_size:
            by_size[matrix.shape[0]] = ordering(matrix)
        return by_size[matrix.shape[0]]

    return order


ORDERINGS: dict[str, Ordering] = {
    "minimum_degree": minimum_degree,
    "reverse_cuthill_mckee": narrow_band,
    "natural": natural,
}
