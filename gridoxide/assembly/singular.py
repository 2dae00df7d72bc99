"""Finds the equation to blame when a system has no single solution."""

import numpy as np

from gridoxide.assembly.kinds import Sparse
from gridoxide.errors import GridoxideError

# A number this small beside those that it was made from is no more than their rounding.
ROUND_OFF = 1e-14


class SingularError(GridoxideError):
    """`equation` is empty, not finite, or a combination of other equations."""

    def __init__(self, equation: int, name: str = ""):
        super().__init__(
            f"the system is singular: {name or f'equation {equation}'} is empty, is not finite, "
            "or follows from other equations."
        )
        self.equation = equation


def weakest_equation(matrix: Sparse) -> int:
    """The equation that weighs most in the combination of rows that vanishes."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    scale = abs(matrix).sum(axis=1)
    if not (np.isfinite(scale) & (scale > 0)).all():
        return int(np.argmin(np.nan_to_num(scale, posinf=0.0)))
    # A nudge makes it regular, and a solve then returns little but the left null vector.
    nudged = diags_array(1 / scale) @ matrix + diags_array(np.full(len(scale), 1e-10))
    probe = np.random.default_rng(0).standard_normal(len(scale))
    return int(np.argmax(np.abs(splu(nudged.tocsc()).solve(probe, trans="T"))))
