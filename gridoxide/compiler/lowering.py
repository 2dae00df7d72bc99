"""Translates a CasADi function, instruction by instruction, to LLVM IR over lanes."""

import math
from collections.abc import Callable

import casadi

from gridoxide.compiler.emitter import REALS, Emitter, number
from gridoxide.compiler.products import matrix_of, multiply
from gridoxide.errors import InputError
from gridoxide.language.arrays import PRODUCT
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values

ZERO, ONE = number(0.0), number(1.0)
_TRIGONOMETRIC = "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh"
_OTHERS = "asinh", "acosh", "atanh", "erf", "fmod", "hypot", "log1p", "expm1", "remainder"


def _true(out: Emitter, value: str) -> str:
    return out.compare("une", value, ZERO)


def _relation(name: str) -> Callable[..., str]:
    return lambda out, a, b: out.select(out.compare(name, a, b), ONE, ZERO)


def _logic(name: str) -> Callable[..., str]:
    return lambda out, a, b: out.select(out.logic(name, _true(out, a), _true(out, b)), ONE, ZERO)


def _call(method: Callable[..., str], name: str) -> Callable[..., str]:
    return lambda out, *operands: method(out, name, *operands)


def _power(out: Emitter, base: str, exponent: str) -> str:
    """C's `pow`, except that its rounding error grows with the logarithm of the result."""
    size = out.intrinsic("fabs", base)
    result = out.exp(out.arithmetic("fmul", exponent, out.log(size)))
    # These give 1 even if the other operand is infinite or NaN.
    is_one = out.logic("or", out.compare("oeq", exponent, ZERO), out.compare("oeq", size, ONE))
    result = out.select(is_one, ONE, result)
    whole_power = out.select(out.is_even(exponent), result, out.intrinsic("copysign", result, base))
    has_no_root = out.logic(
        "and", out.compare("olt", base, ZERO), out.compare("ogt", base, number(-math.inf))
    )
    root = out.select(has_no_root, number(math.nan), result)
    return out.select(out.is_whole(exponent), whole_power, root)


def _sign(out: Emitter, value: str) -> str:
    """A zero and a NaN are their own signs."""
    return out.select(out.compare("one", value, ZERO), out.intrinsic("copysign", ONE, value), value)


OPERATIONS: dict[str, Callable[..., str]] = {
    **{name: _call(Emitter.arithmetic, f"f{name}") for name in ("add", "sub", "mul", "div")},
    **{n: _call(Emitter.intrinsic, n) for n in ("sqrt", "fabs", "floor", "ceil", "copysign")},
    **{name: _call(Emitter.library, name) for name in (*_TRIGONOMETRIC, *_OTHERS)},
    "sin": lambda out, a: out.sin(a),
    "cos": lambda out, a: out.cos(a),
    "exp": Emitter.exp,
    "log": Emitter.log,
    "tanh": Emitter.tanh,
    "pow": _power,
    "constpow": _power,
    "sign": _sign,
    "assign": lambda out, a: a,
    "neg": lambda out, a: out.emit(f"fneg {REALS} {a}"),
    "sq": lambda out, a: out.arithmetic("fmul", a, a),
    "twice": lambda out, a: out.arithmetic("fadd", a, a),
    "inv": lambda out, a: out.arithmetic("fdiv", ONE, a),
    # Unlike C's, these pass on a NaN in `a`. A limiter would otherwise turn it into a bound,
    # and the engine would accept the step.
    "fmin": lambda out, a, b: out.select(out.compare("olt", b, a), b, a),
    "fmax": lambda out, a, b: out.select(out.compare("ogt", b, a), b, a),
    "lt": _relation("olt"),
    "le": _relation("ole"),
    "eq": _relation("oeq"),
    "ne": _relation("une"),
    "not": lambda out, a: out.select(_true(out, a), ZERO, ONE),
    "and": _logic("and"),
    "or": _logic("or"),
    "if_else_zero": lambda out, a, b: out.select(_true(out, a), b, ZERO),
}
_BY_CODE = {getattr(casadi, f"OP_{name.upper()}"): emit for name, emit in OPERATIONS.items()}
_NAMES = {getattr(casadi, name): name[3:].lower() for name in dir(casadi) if name.startswith("OP_")}


def lower(
    function: Expr,
    out: Emitter,
    load: Callable[[int, int], str],
    store: Callable[[int, int, str], None],
) -> None:
    """`load` and `store` are given the number of an argument or result, and a row in it."""
    work: dict[int, str] = {}
    matrices = _matrices(function)
    for step in range(function.n_instructions()):
        code = function.instruction_id(step)
        sources, targets = function.instruction_input(step), function.instruction_output(step)
        if code == casadi.OP_OUTPUT:
            store(targets[0], targets[1], work[sources[0]])
        elif code == casadi.OP_INPUT:
            work[targets[0]] = load(*sources)
        elif code == casadi.OP_CONST:
            work[targets[0]] = number(function.instruction_constant(step))
        elif code in _BY_CODE:
            work[targets[0]] = _BY_CODE[code](out, *(work[source] for source in sources))
        elif step in matrices:
            rows = multiply(out, matrices[step], [work[source] for source in sources])
            work.update(zip(targets, rows, strict=True))
        else:
            raise InputError(
                f"a model uses CasADi's operation '{_NAMES[code]}', which cannot be compiled.\n"
                "Write it with the functions of gridoxide.modelling."
            )


def _matrices(function: Expr) -> dict[int, Values]:
    """Of the instructions that call a dense layer's product, or one of its derivatives."""
    if not function.find_functions(0):
        return {}
    nodes = enumerate(function.instructions_sx().nonzeros())
    called = {step: node.which_function() for step, node in nodes if node.is_call()}
    return {step: matrix_of(each) for step, each in called.items() if PRODUCT in each.name()}
