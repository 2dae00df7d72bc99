"""GMRES, preconditioned by an incomplete LU factorisation."""

from typing import Protocol

import numpy as np

from gridoxide.assembly.kinds import Array, Sparse
from gridoxide.assembly.plugins.direct import SuperLU
from gridoxide.assembly.singular import ROUND_OFF
from gridoxide.errors import GridoxideError

_RESTART = 50
_MOST_FILL = 20
# An answer this many times its right-hand side is an artefact of round-off.
_ABSURD = 1e13


class Controls(Protocol):
    """What GMRES reads of the options."""

    @property
    def tolerance(self) -> float: ...
    @property
    def most_iterations(self) -> int: ...
    @property
    def drop_tolerance(self) -> float: ...


class Gmres:
    def __init__(self, matrix: Sparse, options: Controls):
        from scipy.sparse.linalg import spilu

        self._matrix, self._options = matrix, options
        try:
            self._ilu = spilu(matrix, options.drop_tolerance, _MOST_FILL, permc_spec="NATURAL")
        except RuntimeError:
            raise self._failure("its preconditioner is singular") from None
        # A singular system can meet one right-hand side, but not a random one.
        probe = np.random.default_rng(0).standard_normal(matrix.shape[0]).astype(matrix.dtype)
        if np.abs(self._iterate(probe, False)).max() * np.abs(matrix.data).max() > _ABSURD:
            SuperLU(matrix, options)

    def solve(self, rhs: Array, transposed: bool) -> Array:
        solution = np.empty_like(rhs)
        for column in range(rhs.shape[1]):
            solution[:, column] = self._iterate(rhs[:, column], transposed)
        return solution

    def _iterate(self, rhs: Array, transposed: bool) -> Array:
        from scipy.sparse.linalg import LinearOperator, gmres

        matrix, side = (self._matrix.T, "T") if transposed else (self._matrix, "N")
        inverse = LinearOperator(matrix.shape, lambda v: self._ilu.solve(v, side), dtype=rhs.dtype)
        most, tolerance = self._options.most_iterations, self._options.tolerance
        restart = min(_RESTART, most)
        with np.errstate(all="ignore"):
            solution, unfinished = gmres(
                matrix, rhs, rtol=tolerance, restart=restart, maxiter=most // restart, M=inverse
            )
        if unfinished:
            # Where the terms of an equation cancel, its residual cannot fall below their rounding.
            terms = np.linalg.norm(abs(matrix) @ np.abs(solution))
            if not np.linalg.norm(matrix @ solution - rhs) <= ROUND_OFF * terms:
                raise self._failure(f"it has not converged after {most} iterations")
        return np.asarray(solution)

    def _failure(self, reason: str) -> GridoxideError:
        SuperLU(self._matrix, self._options)  # raises if the system itself is to blame
        return GridoxideError(
            f"the solver ilu_gmres failed: {reason}.\n"
            "Lower drop_tolerance, raise most_iterations, or choose another solver."
        )
