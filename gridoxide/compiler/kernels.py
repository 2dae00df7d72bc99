"""The functions that the engine calls for a batch: its rates, their slopes, and its outputs."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import casadi

from gridoxide.compiler.batches import Batch
from gridoxide.compiler.code import KERNELS, Code
from gridoxide.compiler.equations import Equations
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column, for_each, function_of
from gridoxide.native.cache import digest, source_digest
from gridoxide.native.recall import recalled

_SOURCES = source_digest(Path(__file__).parent, Path(__file__).parents[1] / "language")


class _Derived(NamedTuple):
    """Its functions are as CasADi serialises them."""

    kernels: dict[str, str]
    constants_of: str
    heights: dict[str, int]
    slope_rows: list[int]
    slope_columns: list[int]


class Kernels(Code):
    """Whatever depends on parameters alone is worked out once, by `constants`."""

    def __init__(self, batch: Batch):
        self._batch = batch
        key = _digest_of(batch.equations)
        derived = recalled(lambda: key, lambda: _derive(batch.equations))
        self.slope_rows, self.slope_columns = derived.slope_rows, derived.slope_columns
        self.constants_of = casadi.Function.deserialize(derived.constants_of)
        super().__init__(derived.kernels, derived.heights)

    def constants(self) -> Values:
        """The rows of `data` that follow the settings, for each member."""
        return for_each(self.constants_of, self._batch.parameter_table())[0]

    def tuning(self, derived: Sequence[Expr]) -> Code:
        """The kernel that works the constants out again during a run, and `derived` with them."""
        equations = self._batch.equations
        data = casadi.SX.sym("data", self.heights["data"], 1)
        renewed = [data[: equations.settings.numel()], self.constants_of(equations.parameters)]
        inputs = [equations.parameters, data, equations.scalars]
        function = function_of("tune", inputs, [column(renewed), column(derived)])
        heights = {"parameters": equations.parameters.numel(), "derived": len(derived)}
        return Code({"tune": function.serialize()}, self.heights | heights)


def _digest_of(equations: Equations) -> str:
    """Of all that `_derive` reads. It is of the traced graph, so any change to a model shows."""
    inputs = [equations.x, equations.settings, equations.parameters, equations.scalars]
    outputs = [equations.rates, equations.bounds, equations.observations]
    graph = function_of("equations", inputs, outputs).serialize()
    return digest(graph, str(len(equations.unknowns)), _SOURCES, casadi.__version__)


def _derive(equations: Equations) -> _Derived:
    slopes = casadi.jacobian(equations.rates, equations.x)
    # Every unknown gets a diagonal entry, for the engine to add its time constant to.
    diagonal = list(range(len(equations.unknowns)))
    pattern = slopes.sparsity() + casadi.Sparsity.triplet(*slopes.shape, diagonal, diagonal)
    rows, columns = pattern.get_triplet()
    results = {
        "rates": equations.rates,
        "bounds": equations.bounds,
        "slopes": column(casadi.project(slopes, pattern).nonzeros()),
        "observed": equations.observations,
    }
    whole, symbols, constants = _set_apart(casadi.cse(column(results.values())), equations)
    constants_of = function_of("constants", [equations.parameters], [column(constants)])
    data = column([equations.settings, *symbols])
    heights = {"x": equations.x.numel(), "data": data.numel()}
    heights |= {name: result.numel() for name, result in results.items()}
    ends = [0, *accumulate(result.numel() for result in results.values())]
    parts = dict(zip(results, casadi.vertsplit(whole, ends), strict=True))
    inputs = [equations.x, data, equations.scalars]
    functions = {
        kernel: function_of(kernel, inputs, [parts[name] for name in KERNELS[kernel].writes])
        for kernel in ("evaluate", "differentiate", "observe")
    }
    kernels = {kernel: function.serialize() for kernel, function in functions.items()}
    return _Derived(kernels, constants_of.serialize(), heights, rows, columns)


def _set_apart(whole: Expr, equations: Equations) -> tuple[Expr, list[Expr], list[Expr]]:
    """`whole` with symbols for what depends on parameters alone; those; and what they stand for."""
    inputs = [equations.x, equations.settings, equations.parameters, equations.scalars]
    if function_of("whole", inputs, [whole]).find_functions(0):
        # CasADi's extraction loses track of a call's arguments, so a model with a dense layer
        # keeps its parameters as they are.
        parameters = equations.parameters.nonzeros()
        return whole, parameters, parameters
    whole, symbols, constants = casadi.extract_parametric(
        whole, equations.parameters, {"extract_trivial": True}
    )
    return whole, symbols, constants
