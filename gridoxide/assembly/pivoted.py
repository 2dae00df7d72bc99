"""Solves a block system through an `Assembly`, and so with any plug-ins."""

import ctypes
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gridoxide.assembly.elimination import Factors
from gridoxide.assembly.options import Options
from gridoxide.assembly.pattern import LinearSystem, Numbers
from gridoxide.assembly.plugins.ordering import remembered
from gridoxide.assembly.singular import SingularError
from gridoxide.native import LANES

if TYPE_CHECKING:
    from gridoxide.assembly.assembly import Assembly
    from gridoxide.assembly.factorization import Factorization

Vector = NDArray[np.float64]


class PivotedSolver:
    """Solves `system` for its present values, and factors it again only when they have changed."""

    def __init__(self, system: LinearSystem, options: Options | None = None):
        self._system, self._options = system, options or Options()
        if not len(system.inner):
            # With nothing to eliminate, the pattern that the ordering sees is always the same.
            ordering = remembered(self._options.plugins()[1])
            self._options = replace(self._options, ordering=ordering)
        self._factored: tuple[Vector, Factorization] | None = None

    def solve(self, rhs: Vector) -> Vector:
        """The solution for the segment right-hand side `rhs`, whose terminal rows are collected."""
        system = self._system
        values = np.concatenate(
            [system.segment, system.inner, system.boundary, system.kept, system.ties.root]
        )
        if not (self._factored and np.array_equal(self._factored[0], values)):
            self._factored = values, _assembled(system, self._options).factor()
        segment, imposed = np.zeros((2, system.size))
        segment[: len(rhs)], imposed[: len(system.kept)] = rhs, system.boundary_rhs
        # A joined member's row arrives transformed: it already belongs to x − x_root.
        members, _ = _joined_equations(system)
        imposed[members] += segment[members]
        segment[members] = 0.0
        solution: Vector = self._factored[1].solve(segment, imposed).x
        return solution[owners(system)[: len(rhs)]]


def owners(system: LinearSystem) -> Numbers:
    """For each position in a vector, the unknown that it holds or is a copy of."""
    owner = np.arange(system.size)
    for part in (0, 1):
        owner[system.terminal_copy + part * LANES] = 2 * system.terminal_point + part
    return owner


def segment_places(system: LinearSystem) -> tuple[Numbers, Numbers]:
    """The equation and the unknown of each number in `system.segment`."""
    rows = np.add.outer(2 * system.block_row.astype(np.int64), [0, 1, 0, 1])
    columns = np.add.outer(2 * system.block_column.astype(np.int64), [0, 0, 1, 1])
    return rows.ravel(), columns.ravel()


def join_equations(assembly: "Assembly", members: Numbers, roots: Numbers) -> None:
    """Add each member's segment equation to its root's, and put x − x_root in its place."""
    from scipy.sparse import coo_array

    everywhere, summed_at = np.arange(assembly.size), np.arange(assembly.size)
    summed_at[members] = roots
    shape = assembly.size, assembly.size
    assembly.set_row_transform(coo_array((np.ones(assembly.size), (summed_at, everywhere)), shape))
    assembly.add_boundary(members, [members, roots], [[1.0], [-1.0]])


def _assembled(system: LinearSystem, options: Options) -> "Assembly":
    from gridoxide.assembly.assembly import Assembly

    outer, everywhere, owner = len(system.kept), np.arange(system.size), owners(system)
    assembly = Assembly(system.size, options)
    assembly.add_segment(*segment_places(system), system.segment)
    by_lane = owner.reshape(-1, LANES)
    rows, columns = by_lane[system.inner_row].ravel(), by_lane[system.inner_column].ravel()
    assembly.add_segment(rows, columns, system.inner)
    assembly.add_boundary(system.boundary_row, system.boundary_column, system.boundary)
    join_equations(assembly, *_joined_equations(system))
    # A position that is only a copy or padding gets a 1 on the diagonal.
    idle = np.r_[everywhere[owner != everywhere], system.spare_copy, outer : outer + -outer % LANES]
    assembly.delete(np.r_[np.flatnonzero(system.kept == 0), idle])
    assembly.add_boundary(idle, idle, 1.0)
    if len(system.inner):
        assembly.eliminate(everywhere[outer:])
    return assembly


def _joined_equations(system: LinearSystem) -> tuple[Numbers, Numbers]:
    """The equations that closed ties replace, and those that they are added to."""
    ties = system.ties
    equations = np.add.outer(2 * ties.point.astype(np.int64), [0, 1])
    is_joined = ties.root != np.arange(len(ties.root))
    return equations[is_joined].ravel(), equations[ties.root[is_joined]].ravel()


class PivotedFallback:
    """Lets the compiled `solve` call on the plug-ins.

    It does so while its own fixed pivots are unsafe, and always if another solver is chosen.
    The answer depends on the system's values alone, so a snapshot need hold nothing of this.
    """

    def __init__(
        self, system: LinearSystem, factors: Factors, vector: Vector, options: Options | None = None
    ):
        # An exception cannot cross compiled code, so Ctrl-C waits here to be raised again.
        self.interruptions: list[BaseException] = []
        interruptions, solver = self.interruptions, PivotedSolver(system, options)

        def solve(*_: int) -> None:
            try:
                vector[:] = solver.solve(vector)
                return
            except SingularError as error:
                factors.weakest = error.equation
            except BaseException as error:
                interruptions.append(error)
            factors.singular = True

        self._callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(solve)
        factors.fallback = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        factors.prefers_fallback = int(options is not None and options.solver != "compiled")
