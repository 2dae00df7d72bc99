"""The derivatives of a batch's kernels along a change of its unknowns and data."""

import casadi

from gridoxide.compiler.code import Code
from gridoxide.compiler.lock import one_thread_traces
from gridoxide.language.maths import Expr
from gridoxide.language.trace import function_of
from gridoxide.native.recall import recalled


def tangent_code(kernels: Code) -> Code:
    """`carry` gives the change of the rates, and `show` that of what is observed. `bend` gives the
    change of the rates' slope along another direction."""
    return Code(
        recalled(lambda: f"tangent {kernels.key}", lambda: _derive(kernels)), kernels.heights
    )


@one_thread_traces()
def _derive(kernels: Code) -> dict[str, str]:
    x, dx, direction = (casadi.SX.sym(name, kernels.heights["x"], 1) for name in "xvu")
    data, ddata = (casadi.SX.sym(name, kernels.heights["data"], 1) for name in "de")
    scalars = casadi.SX.sym("scalars", 3, 1)  # ease, the time elapsed, and its change
    point, change = casadi.vertcat(x, data, scalars[1]), casadi.vertcat(dx, ddata, scalars[2])

    def changed(values: Expr) -> list[Expr]:
        return [casadi.cse(casadi.densify(casadi.jtimes(values, point, change)))]

    rates = kernels.functions["evaluate"](x, data, scalars[:2])[0]
    observed = kernels.functions["observe"](x, data, scalars[:2])
    inputs, slope = [x, data, dx, ddata], casadi.jtimes(rates, x, direction)
    functions = (
        function_of("carry", [*inputs, scalars], changed(rates)),
        function_of("show", [*inputs, scalars], changed(observed)),
        function_of("bend", [*inputs, direction, scalars], changed(slope)),
    )
    return {each.name(): each.serialize() for each in functions}
