"""Solvers by LU factors."""

from typing import Any

import numpy as np

from gridoxide.assembly.kinds import Array, Sparse
from gridoxide.assembly.plugins import replay
from gridoxide.assembly.singular import ROUND_OFF
from gridoxide.native import Memory

# The ordering's pivot stands unless another in its column is this many times larger.
_PIVOT_PREFERENCE = 1000
# Kept pivots may cost five digits before they are chosen again.
_LARGEST_MULTIPLIER = 1e5


class SuperLU:
    """SciPy's SuperLU, which chooses its pivots by value every time."""

    def __init__(self, matrix: Sparse, options: Any):
        from scipy.sparse.linalg import splu

        try:
            # Supernodes only cost time in matrices as sparse as a grid's.
            self._lu = splu(matrix, "NATURAL", 1 / _PIVOT_PREFERENCE, relax=1, panel_size=1)
        except RuntimeError as error:
            raise np.linalg.LinAlgError from error
        upper = self._lu.U
        sizes = np.maximum.reduceat(np.abs(upper.data), upper.indptr[:-1])
        if not (np.abs(upper.diagonal()) > ROUND_OFF * sizes).all():
            raise np.linalg.LinAlgError

    def solve(self, rhs: Array, transposed: bool) -> Array:
        return np.asarray(self._lu.solve(rhs, "T" if transposed else "N"))


class Compiled(SuperLU):
    """SuperLU chooses the pivots once, and compiled code follows them at each refill."""

    def __init__(self, matrix: Sparse, options: Any):
        super().__init__(matrix, options)
        self._matrix = matrix
        self._replay: replay.Replay | None = None

    def refill(self, values: Array) -> bool:
        if self._replay is None:
            self._replay = self._plan()
            self._memory = Memory(self._replay)
            self._smallest_pivot = ROUND_OFF * np.abs(self._matrix.data).max()
        self._replay.given.view(np.complex128)[:] = values
        refactor = replay.LIBRARY[replay.refactor]
        return bool(refactor(self._memory.address, _LARGEST_MULTIPLIER, self._smallest_pivot))

    def solve(self, rhs: Array, transposed: bool) -> Array:
        if self._replay is None:
            return super().solve(rhs, transposed)
        entry = replay.substitute_transposed if transposed else replay.substitute
        into, out_of = self._places[::-1] if transposed else self._places
        vector = self._replay.vector.view(np.complex128)
        solution = np.empty(rhs.shape, np.complex128, order="F")
        for column in range(rhs.shape[1]):
            vector[into] = rhs[:, column]
            replay.LIBRARY[entry](self._memory.address)
            solution[:, column] = vector[out_of]
        return solution if np.iscomplexobj(rhs) else solution.real

    def _plan(self) -> replay.Replay:
        from scipy.sparse import csc_array

        matrix, size = self._matrix, self._matrix.shape[0]
        rows, columns = self._places = self._lu.perm_r.astype(int), self._lu.perm_c.astype(int)
        numbered = np.arange(matrix.nnz), rows[matrix.indices], matrix.indptr
        given = csc_array(numbered, shape=matrix.shape)[:, np.argsort(columns)]
        filled = _filled(given, self._lu.nnz + 2 * size)
        owner = np.repeat(np.arange(size), np.diff(filled.indptr))
        diagonal = np.flatnonzero(filled.indices == owner).astype(np.int32)
        # Entries on both sides of the diagonal put all of a column's later rows in the next one.
        linked = filled.diagonal(1) & filled.diagonal(-1)
        has_twin = linked & (np.diff(filled.indptr[1:] - diagonal) == -1)
        return replay.Replay(
            given_start=given.indptr,
            given_row=given.indices,
            given_source=given.data,
            given=np.zeros(2 * matrix.nnz),
            start=filled.indptr,
            row=filled.indices,
            diagonal=diagonal,
            has_twin=np.r_[has_twin, False].astype(np.int32),
            values=np.zeros(2 * filled.nnz),
            column=np.zeros(2 * size),
            vector=np.zeros(2 * size),
        )


def _filled(given: Sparse, room: int) -> Sparse:
    """The pattern of L + U. SciPy's own lacks the entries that happened to be zero."""
    from scipy.sparse import csc_array

    size = given.shape[0]
    fill = replay.Fill(
        given_start=given.indptr,
        given_row=given.indices,
        start=np.zeros(size + 1, np.int32),
        row=np.zeros(room, np.int32),
        last_column=np.full(size, -1, np.int32),
    )
    memory = Memory(fill)
    if not replay.LIBRARY[replay.find_fill](memory.address):
        return _filled(given, 2 * room)
    rows = fill.row[: fill.start[-1]]
    return csc_array((np.ones(len(rows), bool), rows, fill.start), given.shape).sorted_indices()
