import operator
from itertools import product

import casadi
import numpy as np
import pytest

from gridoxide.language import maths
from gridoxide.language.trace import Trace
from gridoxide.language.traced import traced

OPERATORS = "add sub mul truediv lt le gt ge eq ne"
PAIRS = [(getattr(operator, name),) * 2 for name in OPERATORS.split()]
PAIRS += [(maths.minimum, casadi.fmin), (maths.maximum, casadi.fmax)]
PAIRS += [(maths.both, casadi.logic_and), (maths.either, casadi.logic_or)]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
@pytest.mark.parametrize("other", [0, 2, -1.5, True, np.float64(3), np.int64(4), casadi.DM(5)])
def test_an_operation_with_a_number_is_casadis_own(ours, theirs, other):
    quick, plain = traced(casadi.SX.sym("x")), casadi.SX.sym("x")
    assert str(ours(quick, other)) == str(theirs(plain, other))
    assert str(ours(other, quick)) == str(theirs(other, plain))


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_the_two_kinds_of_expression_mix(ours, theirs):
    for first, second in product((traced, casadi.SX), repeat=2):
        x, y = first(casadi.SX.sym("x")), second(casadi.SX.sym("y"))
        function = casadi.Function("f", [x, y], [ours(x, y)], ["x", "y"], ["z"])
        for values in ((1.0, 2.0), (2.0, 1.0), (2.0, 2.0), (0.0, 2.0)):
            assert float(function(*values)) == theirs(*values)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (operator.neg, operator.neg),
        (maths.sqrt, casadi.sqrt),
        (maths.absolute, casadi.fabs),
        (maths.sin, casadi.sin),
        (maths.cos, casadi.cos),
        (maths.negated, casadi.logic_not),
    ],
)
def test_a_function_is_casadis_own(ours, theirs):
    assert str(ours(traced(casadi.SX.sym("x")))) == str(theirs(casadi.SX.sym("x")))
    assert ours(0.25) == theirs(0.25)


@pytest.mark.parametrize(("operation", "_"), PAIRS)
def test_parameters_are_evaluated_to_casadis_bits(operation, _):
    first, second = np.array(list(product([0.0, -0.0, 0.1, -3.0, np.inf, 1e-310], repeat=2))).T
    trace = Trace({"a": first, "b": second})
    a, b = trace.parameter("a"), trace.parameter("b")
    for expression in (operation(a, b), operation(a * 3 - b, (a < b) - (b == 0))):
        expected = trace.evaluate_column(expression)[:, 0]
        assert list(map(repr, trace.evaluate(expression))) == list(map(repr, expected))
