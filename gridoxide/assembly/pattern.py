"""Declares where a system has entries, and holds their values.

The outer system is made of points, each with two unknowns and two equations. Inner blocks
hang on points, and are eliminated before the outer system is factored.

A vector holds the outer unknowns first. Each kind of inner block follows in chunks of `LANES`
blocks, a row of lanes for each inner unknown and then two for each terminal. Those hold a
copy of the terminal's unknowns or, in a right-hand side, the block's share of its equations.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridoxide.assembly.ties import Ties, open_ties
from gridoxide.native import LANES, Floats, Indices, Struct

Numbers = NDArray[np.int64]


class LinearSystem(Struct):
    size: int  # of a vector
    segment: Floats
    block_row: Indices
    block_column: Indices
    kept: Floats  # 1 for a segment equation that holds, 0 for a deleted one
    boundary: Floats
    boundary_row: Indices
    boundary_column: Indices
    boundary_rhs: Floats  # 0 where the segment equation is kept
    inner: Floats
    inner_row: Indices  # in rows of lanes
    inner_column: Indices
    terminal_copy: Indices  # a terminal's first unknown in a vector; the second is LANES on
    terminal_point: Indices
    spare_copy: Indices  # terminal rows in lanes that hold no block
    ties: Ties

    def blocks(self) -> NDArray[np.float64]:
        """The segment blocks as a writable array of 2×2 matrices."""
        return self.segment.reshape(-1, 2, 2).transpose(0, 2, 1)

    def driving_points(self) -> Numbers:
        """Those that have an inner block or a tie."""
        return np.union1d(self.terminal_point, self.ties.point).astype(np.int64)


@dataclass(frozen=True)
class InnerBlocks:
    """Blocks that share one pattern. The last chunk's spare lanes must hold a regular block too."""

    unknowns: int
    rows: Numbers  # inner unknowns first, then two for each terminal
    columns: Numbers
    terminals: Numbers  # points, one row a block
    first_row: int  # in a vector, in rows of lanes
    first_entry: int  # in `LinearSystem.inner`, likewise

    @property
    def chunks(self) -> int:
        return -(-len(self.terminals) // LANES)

    @property
    def height(self) -> int:
        return self.unknowns + 2 * int(self.terminals.shape[1])

    def chunk_rows(self, local: ArrayLike) -> Numbers:
        """The rows of lanes that hold the `local` rows, one line for each chunk."""
        starts = self.first_row + self.height * np.arange(self.chunks)
        return np.add.outer(starts, np.asarray(local, np.int64))

    def positions(self, local: ArrayLike) -> Numbers:
        """Where the `local` rows are in a vector, one line for each block."""
        chunk, lane = np.divmod(np.arange(len(self.terminals)), LANES)
        return self.chunk_rows(local)[chunk] * LANES + lane[:, None]

    def spare_copies(self) -> Numbers:
        rows = self.chunk_rows(range(self.unknowns, self.height))[-1]
        spare = np.arange(len(self.terminals) % LANES or LANES, LANES)
        return np.asarray(np.add.outer(rows * LANES, spare), np.int64)


def joined(parts: Iterable[ArrayLike]) -> NDArray[np.int32]:
    """One flat array of indices, also when there are no parts."""
    return np.concatenate([np.empty(0), *map(np.ravel, parts)], dtype=np.int32, casting="unsafe")


class Pattern:
    def __init__(self, points: int):
        self.points = points
        self.inner: list[InnerBlocks] = []
        self._blocks = np.empty((2, 0), np.int64)
        self._boundary = np.empty((2, 0), np.int64)
        self._ties = np.empty((2, 0), np.int64)
        self._rows = -(-2 * points // LANES)
        self._inner_entries = 0

    def add_blocks(self, row_points: ArrayLike, column_points: ArrayLike) -> slice:
        """Declare 2×2 segment blocks, and return their place in `blocks()`. Repeats are summed."""
        first = self._blocks.shape[1]
        self._blocks = np.hstack([self._blocks, np.array([row_points, column_points], np.int64)])
        return slice(first, self._blocks.shape[1])

    def add_boundary(self, equations: ArrayLike, unknowns: ArrayLike) -> slice:
        """Declare single boundary entries, and return their place in `boundary`."""
        first = self._boundary.shape[1]
        self._boundary = np.hstack([self._boundary, np.array([equations, unknowns], np.int64)])
        return slice(first, self._boundary.shape[1])

    def add_ties(self, first_points: ArrayLike, second_points: ArrayLike) -> slice:
        """Declare ties, open at first, and return their place in `ties.closed`."""
        first = self._ties.shape[1]
        self._ties = np.hstack([self._ties, np.array([first_points, second_points], np.int64)])
        return slice(first, self._ties.shape[1])

    def add_inner(
        self, unknowns: int, rows: ArrayLike, columns: ArrayLike, terminals: ArrayLike
    ) -> InnerBlocks:
        """Declare inner blocks with entries at (`rows`, `columns`), none of them repeated."""
        rows, columns, terminals = (np.asarray(a, np.int64) for a in (rows, columns, terminals))
        inner = InnerBlocks(unknowns, rows, columns, terminals, self._rows, self._inner_entries)
        self.inner.append(inner)
        self._rows += inner.chunks * inner.height
        self._inner_entries += inner.chunks * len(rows)
        return inner

    def system(self) -> LinearSystem:
        """A system with this pattern, all zeros and with every segment equation kept."""
        return LinearSystem(
            size=self._rows * LANES,
            segment=np.zeros(4 * self._blocks.shape[1]),
            block_row=joined([self._blocks[0]]),
            block_column=joined([self._blocks[1]]),
            kept=np.ones(2 * self.points),
            boundary=np.zeros(self._boundary.shape[1]),
            boundary_row=joined([self._boundary[0]]),
            boundary_column=joined([self._boundary[1]]),
            boundary_rhs=np.zeros(2 * self.points),
            inner=np.zeros(self._inner_entries * LANES),
            inner_row=joined(inner.chunk_rows(inner.rows) for inner in self.inner),
            inner_column=joined(inner.chunk_rows(inner.columns) for inner in self.inner),
            terminal_copy=joined(
                inner.positions(range(inner.unknowns, inner.height, 2)) for inner in self.inner
            ),
            terminal_point=joined(inner.terminals for inner in self.inner),
            spare_copy=joined(inner.spare_copies() for inner in self.inner),
            ties=open_ties(self._ties),
        )
