"""The functions that the engine calls for a batch: its rates, their slopes, and its outputs."""

from collections.abc import Sequence
from itertools import accumulate

import casadi

from gridoxide.compiler.batches import Batch
from gridoxide.compiler.code import KERNELS, Code
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column, for_each, function_of


class Kernels(Code):
    """Whatever depends on parameters alone is worked out once, by `constants`."""

    def __init__(self, batch: Batch):
        self._batch = batch
        equations = batch.equations
        slopes = casadi.jacobian(equations.rates, equations.x)
        # Every unknown gets a diagonal entry, for the engine to add its time constant to.
        diagonal = list(range(len(equations.unknowns)))
        pattern = slopes.sparsity() + casadi.Sparsity.triplet(*slopes.shape, diagonal, diagonal)
        self.slope_rows, self.slope_columns = pattern.get_triplet()
        results = {
            "rates": equations.rates,
            "bounds": equations.bounds,
            "slopes": column(casadi.project(slopes, pattern).nonzeros()),
            "observed": equations.observations,
        }
        whole, symbols, constants = casadi.extract_parametric(
            casadi.cse(column(results.values())), equations.parameters, {"extract_trivial": True}
        )
        self.constants_of = function_of("constants", [equations.parameters], [column(constants)])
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
        super().__init__(functions, heights)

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
        return Code({"tune": function}, self.heights | heights)
