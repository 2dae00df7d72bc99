"""Array parameters, and the dense layer that multiplies by them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any

import casadi
import numpy as np
from numpy.typing import ArrayLike

from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column
from gridoxide.language.traced import traced

PRODUCT = "matrix_product_"
"""In the name of a CasADi function that is linear. CasADi keeps it in those of the derivatives."""


@dataclass(frozen=True)
class ArrayParameter:
    """An array from the model's weights file. In `equations` it is a NumPy array.

    A size in `shape` is a number; or a name, which must be the same size wherever it stands; or a
    sum of names that earlier arrays have used, as in "inputs + states".
    """

    description: str
    shape: tuple[int | str, ...]
    check: Callable[[Values], Any] | None = None  # true, or all true, of an array that will do
    optional: bool = False  # a file may lack it, and it is then all zeros

    def __get__(self, model: object, owner: type) -> Any:
        """A model that has its weights is a subclass, in which the array hides this."""
        return self


def array_parameters(model: type) -> Mapping[str, ArrayParameter]:
    """In the order of declaration."""
    return _declared(model)


@lru_cache  # asked for every record of a DYR file
def _declared(model: Any) -> dict[str, ArrayParameter]:
    members = {name: item for base in model.__mro__[::-1] for name, item in vars(base).items()}
    return {name: item for name, item in members.items() if isinstance(item, ArrayParameter)}


def dense(weights: ArrayLike, inputs: Sequence[Expr], bias: ArrayLike = 0.0) -> list[Expr]:
    """`weights @ inputs + bias`. It compiles to a loop, however many weights there are."""
    matrix = np.asarray(weights, np.float64)
    if matrix.ndim != 2 or matrix.shape[1] != len(inputs):
        raise ValueError(f"weights of shape {matrix.shape} cannot multiply {len(inputs)} inputs")
    offsets = np.broadcast_to(np.asarray(bias, np.float64), len(matrix)).tolist()
    sums = _product(matrix)(column(inputs)).nonzeros() if matrix.any() else [0.0] * len(matrix)
    return [traced(each) + offset for each, offset in zip(sums, offsets, strict=True)]


def _product(matrix: Values) -> Expr:
    """A function that stays one node of the trace. Its name tells it from any other product."""
    name = PRODUCT + sha256(repr(matrix.shape).encode() + matrix.tobytes()).hexdigest()[:16]
    vector = casadi.MX.sym("vector", matrix.shape[1], 1)
    result = casadi.densify(casadi.mtimes(casadi.DM(matrix), vector))
    return casadi.Function(name, [vector], [result], ["i0"], ["o0"], {"never_inline": True})
