"""Each compiled operation against CasADi's own value, which comes from the C library."""

import ctypes
import sys

import casadi
import numpy as np
import pytest

from gridoxide import InputError
from gridoxide.compiler import ARRAYS, DeviceArrays, in_lanes
from gridoxide.compiler.code import kernel_source
from gridoxide.compiler.lowering import OPERATIONS
from gridoxide.language.arrays import dense
from gridoxide.language.maths import both, clamp, either, negated, tanh, where
from gridoxide.native import LANES, Memory, machine

X, Y = casadi.SX.sym("x"), casadi.SX.sym("y")
BINARY = {"add", "sub", "mul", "div", "pow", "constpow", "fmod", "remainder", "atan2", "hypot"}
BINARY |= {"copysign", "fmin", "fmax", "lt", "le", "eq", "ne", "and", "or", "if_else_zero"}
EPSILON, LARGEST, SMALLEST = sys.float_info.epsilon, sys.float_info.max, 5e-324


def operation(name):
    code = getattr(casadi, f"OP_{name.upper()}")
    return casadi.SX.binary(code, X, Y) if name in BINARY else casadi.SX.unary(code, X)


def function_of(formula):
    return casadi.Function("f", [casadi.vertcat(X, Y)], [casadi.densify(formula)], ["i"], ["o"])


def casadi_values(formula, x, y):
    return function_of(formula).map(len(x))(np.stack([x, y])).full().ravel()


def compiled_values(formula, x, y, chunks=1):
    """`formula` through a kernel, which is called on batches of that many chunks."""
    heights = dict.fromkeys(ARRAYS, 1) | {"x": 2}
    module = machine.parse(kernel_source({"observe": function_of(formula)}, heights))
    machine.optimise(module)
    loaded = machine.Loaded(machine.emit_object(module))
    kernel = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(loaded.address("observe"))
    arguments = in_lanes(np.stack([x, y], axis=1))
    starts = range(0, len(arguments) // (2 * LANES), chunks)
    layout = [[chunks, *(start * heights[name] for name in ARRAYS)] for start in starts]
    given = {"x": arguments, "observed": np.zeros(len(arguments) // 2), "layout": layout}
    arrays = DeviceArrays(**{name: given.get(name, [0]) for name in DeviceArrays.fields})
    memory = Memory(arrays)
    for batch in range(len(layout)):
        kernel(memory.address, batch)
    return arrays.observed[: len(x)].copy()


def spread(low, high):
    return np.random.default_rng(3).uniform(low, high, 64 * LANES)


def whole_domain():
    """Each pair of special numbers, and random pairs from each pair of ranges.

    They are sorted by size, so that a huge angle sends no small one to the C library with it.
    """
    edges = [0, SMALLEST, sys.float_info.min, 0.5, 1, 2, 3, np.pi / 2, np.pi, 1e8, 2**52, 2**53]
    edges += [*np.abs(np.log([LARGEST, sys.float_info.min, SMALLEST])), 1075 * np.log(2), np.inf]
    special = np.hstack([edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf), np.nan])
    special = np.hstack([special, -special])
    random, count = np.random.default_rng(7), 400
    ranges = [
        lambda: random.integers(0, 2**63, count).view(np.float64),  # any bits
        lambda: 2 ** random.uniform(-1074, -1020, count),
        lambda: 10 ** random.uniform(-20, 20, count),
        lambda: random.uniform(0, 4, count),
        lambda: random.uniform(700, 750, count),
        lambda: random.integers(0, 40, count) / 2,
        lambda: random.choice(special, count),
    ]
    pairs = [np.reshape(np.meshgrid(special, special), (2, -1))]
    for first in ranges:
        pairs += [np.copysign([first(), each()], random.normal(size=(2, count))) for each in ranges]
    x, y = np.hstack(pairs)
    order = np.argsort(np.abs(x))
    return x[order], y[order]


def allowed_error(name, expected):
    size = np.abs(expected)
    if name in ("sin", "cos"):
        return np.where(size == 0, 0, 1e-15)
    if name in ("exp", "log"):
        return 1e-15 * size + SMALLEST
    if name in ("pow", "constpow"):
        # exp(y·log x) turns the rounding of its argument into a relative error of the result.
        return (4 + 2 * np.abs(np.log(size + SMALLEST))) * EPSILON * size + SMALLEST
    return 0.0


@pytest.mark.parametrize("name", OPERATIONS)
@np.errstate(all="ignore")
def test_each_operation_has_casadis_value_over_its_whole_domain(name):
    x, y = whole_domain()
    found, expected = compiled_values(operation(name), x, y), casadi_values(operation(name), x, y)
    same_sign = np.signbit(found) == np.signbit(expected)
    if name in ("fmin", "fmax"):
        # The one departure: see `test_a_limiter_passes_on_a_nan`. C leaves +0 against −0 open.
        expected = np.where(np.isnan(x), x, expected)
        same_sign = (np.signbit(found) == np.signbit(expected)) | ((x == 0) & (y == 0))
    if name == "remainder":
        # With a subnormal divisor, glibc's own function can give a zero of either sign.
        same_sign |= (np.abs(y) < sys.float_info.min) & (expected == 0)
    error = allowed_error(name, expected)
    if name in ("sin", "cos"):
        same_sign |= (np.abs(x) > 1) & (np.abs(expected) < error)
    is_close = np.isfinite(expected) & (np.abs(found - expected) <= error)
    is_right = (same_sign & (is_close | (found == expected))) | np.isnan(found) & np.isnan(expected)
    wrong = np.stack([x, y, found, expected], axis=1)[~is_right]
    assert not len(wrong), f"x, y, found, expected: {wrong[:: 1 + len(wrong) // 8].tolist()}"


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_has_casadis_slopes(name):
    values = [-3.0, -2.0, -1.0, -0.7, 0.0, 0.3, 0.5, 1.0, 2.0, 2.5]
    x, y = np.reshape(np.meshgrid(values, values), (2, -1))
    for slope in (casadi.jacobian(operation(name), each) for each in (X, Y)):
        expected = pytest.approx(casadi_values(slope, x, y), rel=1e-14, abs=1e-15, nan_ok=True)
        assert compiled_values(slope, x, y) == expected


def test_a_whole_power_of_a_negative_base_has_its_value_and_slope():
    base, exponent = spread(-3, -0.1), np.round(spread(-5, 5))[::-1]
    assert compiled_values(X**Y, base, exponent) == pytest.approx(base**exponent, rel=1e-14)
    slope = compiled_values(casadi.jacobian(X**Y, X), base, exponent)
    assert slope == pytest.approx(exponent * base ** (exponent - 1), rel=1e-14)


@pytest.mark.parametrize("reach", [4.0, 1e6, 1e8, 1e9])
@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sine_and_cosine_are_right_to_round_off(name, reach):
    angles = spread(-reach, reach)
    found = compiled_values(operation(name), angles, angles)
    assert np.abs(found - getattr(np, name)(angles)).max() < 1e-15


@pytest.mark.parametrize("place", [0, LANES + 3, 3 * LANES - 1])
@pytest.mark.parametrize("argument", [0, 1])
def test_one_huge_angle_is_found_anywhere_in_a_batch(place, argument):
    x, y = angles = spread(-4, 4)[: 6 * LANES].reshape(2, -1)
    angles[argument, place] = -1e22
    found = compiled_values(casadi.sin(X) + casadi.cos(Y), x, y, chunks=3)
    assert np.abs(found - (np.sin(x) + np.cos(y))).max() < 2e-15


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("exp", spread(-700, 700)),
        ("exp", spread(-2, 2)),
        ("log", 10 ** spread(-300, 300)),
        ("log", spread(0.5, 2)),
        ("tanh", spread(-3, 3)),
        ("sign", np.round(spread(-2, 2))),
    ],
)
def test_other_functions_are_right_to_round_off(name, values):
    found = compiled_values(operation(name), values, values)
    assert found == pytest.approx(getattr(np, name)(values), rel=1e-15, abs=0)


def test_powers_take_a_zero_base_and_a_zero_exponent():
    base, exponent = np.round(spread(0, 3), 1), np.round(spread(0, 8))
    found = compiled_values(X**Y, base, exponent)
    assert found == pytest.approx(base**exponent, rel=1e-14, abs=1e-300)


def test_a_limiter_passes_on_a_nan():
    """CasADi gives a bound, which the engine would take for a sound value."""
    x = spread(-4, 4)
    found = compiled_values(clamp(casadi.sqrt(X), 0.5, Y), x, np.ones_like(x))
    expected = np.where(x < 0, np.nan, np.clip(np.sqrt(np.abs(x)), 0.5, 1))
    assert np.array_equal(found, expected, equal_nan=True)


def test_the_side_of_a_choice_that_is_not_taken_may_be_nan():
    chosen = both(X > 0, either(Y <= 0, negated(Y == 1)))
    formula = where(chosen, casadi.log(X), clamp(Y, -1, 0.5))
    x, y = spread(-1, 1), np.round(spread(-2, 2))[::-1]
    expected = np.where((x > 0) & (y != 1), np.log(np.abs(x)), np.clip(y, -1, 0.5))
    assert compiled_values(formula, x, y) == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("erfinv", casadi.erfinv(X)),
        ("printme", X.printme(Y)),
        ("call", casadi.interpolant("table", "linear", [[0, 1, 2]], [0, 1, 4])(X)),
    ],
)
def test_any_other_operation_is_refused_by_name(name, formula):
    with pytest.raises(InputError, match=f"'{name}', which cannot be compiled"):
        compiled_values(formula, [0.5], [0.5])


@pytest.mark.parametrize("order", ["value", "forward", "reverse", "second"])
def test_dense_layers_and_their_derivatives_match_the_closed_form(order):
    random, x, y = np.random.default_rng(4), spread(-2, 2), spread(-2, 2)[::-1]
    first, bias, last = (random.normal(size=shape) for shape in ((7, 2), 7, (3, 7)))
    found = dense(last, [tanh(each) for each in dense(first, [X, Y], bias)])[1]
    hidden, one = np.tanh(first @ [x, y] + bias[:, None]), casadi.SX(1)
    slope = first[:, :1] * (1 - hidden**2)
    formula, expected = {
        "value": (found, hidden),
        "forward": (casadi.jtimes(found, X, one), slope),
        "reverse": (casadi.jtimes(found, X, one, True), slope),
        "second": (
            casadi.jtimes(casadi.jtimes(found, X, one), Y, one),
            -2 * hidden * slope * first[:, 1:],
        ),
    }[order]
    assert compiled_values(formula, x, y, 4) == pytest.approx(last[1] @ expected, abs=1e-13)


def test_a_dense_layer_is_a_loop():
    weights = np.random.default_rng(5).normal(size=(70, 70))
    formula = sum(dense(weights, [X * (k + 2) for k in range(70)]))
    source = kernel_source({"observe": function_of(formula)}, dict.fromkeys(ARRAYS, 2))
    assert source.count("\n") < weights.size / 5


def test_a_call_of_any_other_function_is_refused():
    other = casadi.Function("other", [X], [X * X], ["i"], ["o"], {"never_inline": True})
    with pytest.raises(InputError, match="'call', which cannot be compiled"):
        compiled_values(other(Y), np.ones(LANES), np.ones(LANES))
