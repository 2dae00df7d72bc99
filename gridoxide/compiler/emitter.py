"""Writes LLVM IR for arithmetic on `LANES` numbers at once."""

import math
import struct
import sys
from collections.abc import Sequence

from gridoxide.native import LANES

REALS = f"<{LANES} x double>"
WORDS = f"<{LANES} x i64>"
FLAGS = f"<{LANES} x i1>"

# Each constant in two parts. The first is short, so that a whole multiple of it is exact.
_PI = 3.1415926218032837, 3.178650954705639e-08
_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
# Up to here a whole multiple of π's first part is exact, and sine and cosine are right to 1e-15.
_LARGEST_SERIES_ANGLE = 1e8
# The exponential is 0 below the first, and infinite above the second.
_EXP_ENDS = -746.0, 710.0


def _bits(value: float) -> int:
    return int(struct.unpack("<Q", struct.pack("<d", value))[0])


def number(value: float) -> str:
    return f"splat (double 0x{_bits(value):016X})"


class Emitter:
    """Operands and results are the names of values. `lines` is the body of one function."""

    def __init__(self, declarations: dict[str, None]):
        self.lines: list[str] = []
        self.out_of_range: str | None = None  # flags the lanes with wrong results, if any can be
        self._declarations = declarations
        self._known: dict[str, str] = {}

    def emit(self, instruction: str) -> str:
        """An instruction with no side effect. A repeat reuses the first result."""
        if instruction not in self._known:
            self._known[instruction] = f"%v{len(self._known)}"
            self.lines.append(f"{self._known[instruction]} = {instruction}")
        return self._known[instruction]

    def declare(self, text: str) -> None:
        """A function or a constant, which the module then has once."""
        self._declarations[text] = None

    def scratch(self, use: str, rows: int) -> str:
        """An array on the stack. It is reserved at the function's entry, ahead of any loop."""
        name = f"%{use}{rows}"
        if name not in self._known:
            self._known[name] = name
            self.lines.insert(0, f"{name} = alloca [{rows} x {REALS}], align 8")
        return name

    def load(self, place: str) -> str:
        """Unlike `emit`, it reads again each time."""
        name = f"%v{len(self._known)}"
        self._known[name] = name
        self.lines.append(f"{name} = load {REALS}, ptr {place}, align 8")
        return name

    def arithmetic(self, name: str, left: str, right: str) -> str:
        return self.emit(f"{name} contract {REALS} {left}, {right}")

    def times_plus(self, left: str, right: str, addend: str) -> str:
        return self.arithmetic("fadd", self.arithmetic("fmul", left, right), addend)

    def compare(self, relation: str, left: str, right: str) -> str:
        return self.emit(f"fcmp {relation} {REALS} {left}, {right}")

    def select(self, flags: str, then: str, otherwise: str) -> str:
        return self.emit(f"select {FLAGS} {flags}, {REALS} {then}, {REALS} {otherwise}")

    def logic(self, name: str, left: str, right: str) -> str:
        return self.emit(f"{name} {FLAGS} {left}, {right}")

    def is_whole(self, value: str) -> str:
        return self.compare("oeq", value, self.intrinsic("rint", value))

    def is_even(self, value: str) -> str:
        return self.is_whole(self.arithmetic("fmul", value, number(0.5)))

    def intrinsic(self, name: str, *operands: str) -> str:
        function = f"{REALS} @llvm.{name}.v{LANES}f64"
        self.declare(f"declare {function}({', '.join([REALS] * len(operands))})")
        return self.emit(f"call {function}({', '.join(f'{REALS} {each}' for each in operands)})")

    def library(self, name: str, *operands: str) -> str:
        """A function of the C library, one lane at a time."""
        self.declare(f"declare double @{name}({', '.join(['double'] * len(operands))})")
        result = "poison"
        for lane in range(LANES):
            parts = [self.emit(f"extractelement {REALS} {each}, i32 {lane}") for each in operands]
            value = self.emit(f"call double @{name}({', '.join(f'double {p}' for p in parts)})")
            result = self.emit(f"insertelement {REALS} {result}, double {value}, i32 {lane}")
        return result

    def sin(self, angle: str) -> str:
        return self.library("sin", angle)

    def cos(self, angle: str) -> str:
        return self.library("cos", angle)

    def tanh(self, value: str) -> str:
        """In a function of its own, since a network has hundreds, and each is slow to compile."""
        body = Emitter(self._declarations)
        result = body.library("tanh", "%value")
        head = f"define internal {REALS} @tanh_of_lanes({REALS} %value) nounwind noinline {{"
        self.declare("\n".join([head, *body.lines, f"ret {REALS} {result}", "}"]))
        return self.emit(f"call {REALS} @tanh_of_lanes({REALS} {value})")

    # The C library would take these lane by lane, and they would cost more than all the rest.

    def exp(self, power: str) -> str:
        for relation, end in zip(("olt", "ogt"), map(number, _EXP_ENDS), strict=True):
            power = self.select(self.compare(relation, power, end), end, power)
        doublings = self._nearest_count(power, _LN2)
        series = [1 / math.factorial(k) for k in range(14)]
        result = self._polynomial(self._remainder(power, doublings, _LN2), series)
        # Adding 2⁵² leaves the sum of two biased exponents in the lowest bits. A single power of
        # two could reach neither the subnormal numbers nor infinity.
        offset = number(2.0**_MANTISSA_BITS + 2 * _EXPONENT_BIAS)
        total = self._as_words(self.emit(f"fadd {REALS} {doublings}, {offset}"))
        half = self._integer("lshr", total, 1)
        for biased in (half, self.emit(f"sub {WORDS} {total}, {half}")):
            scale = self._as_reals(self._integer("shl", biased, _MANTISSA_BITS))
            result = self.arithmetic("fmul", scale, result)
        return result

    def log(self, value: str) -> str:
        # A subnormal number has no exponent to read, so it is first scaled into the normal range.
        is_subnormal = self.compare("olt", value, number(sys.float_info.min))
        scaled = self.arithmetic("fmul", value, number(2.0**_MANTISSA_BITS))
        words = self._as_words(self.select(is_subnormal, scaled, value))
        above_root = self._integer("sub", words, _bits(math.sqrt(0.5)))
        exponent = self._integer("ashr", above_root, _MANTISSA_BITS)
        shifted = self._integer("shl", exponent, _MANTISSA_BITS)
        mantissa = self._as_reals(self.emit(f"sub {WORDS} {words}, {shifted}"))
        below, above = (self.arithmetic(name, mantissa, number(1.0)) for name in ("fsub", "fadd"))
        tangent = self.arithmetic("fdiv", below, above)
        series = [2 / (2 * k + 1) for k in range(11)]
        rest = self._polynomial(self.arithmetic("fmul", tangent, tangent), series)
        # Exponents fit 32 bits, which processors without AVX-512 convert many at a time.
        narrow = self.emit(f"trunc {WORDS} {exponent} to <{LANES} x i32>")
        doublings = self.arithmetic(
            "fsub",
            self.emit(f"sitofp <{LANES} x i32> {narrow} to {REALS}"),
            self.select(is_subnormal, number(_MANTISSA_BITS), number(0.0)),
        )
        result = self.times_plus(
            doublings, number(sum(_LN2)), self.arithmetic("fmul", tangent, rest)
        )
        result = self.select(self.compare("oeq", value, number(math.inf)), value, result)
        is_zero = self.compare("oeq", value, number(0.0))
        outside = self.select(is_zero, number(-math.inf), number(math.nan))
        return self.select(self.compare("ogt", value, number(0.0)), result, outside)

    def _nearest_count(self, value: str, period: tuple[float, float]) -> str:
        """The nearest whole number of periods in `value`."""
        return self.intrinsic("rint", self.arithmetic("fmul", value, number(1 / sum(period))))

    def _remainder(self, value: str, count: str, period: tuple[float, float]) -> str:
        for part in period:
            value = self.times_plus(count, number(-part), value)
        return value

    def _polynomial(self, value: str, coefficients: Sequence[float]) -> str:
        result = number(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            result = self.times_plus(result, value, number(coefficient))
        return result

    def _integer(self, name: str, words: str, operand: int) -> str:
        return self.emit(f"{name} {WORDS} {words}, splat (i64 {operand})")

    def _as_words(self, reals: str) -> str:
        return self.emit(f"bitcast {REALS} {reals} to {WORDS}")

    def _as_reals(self, words: str) -> str:
        return self.emit(f"bitcast {WORDS} {words} to {REALS}")


class SeriesEmitter(Emitter):
    """Takes sine and cosine from their series, which is fast, but wrong for a huge angle."""

    def sin(self, angle: str) -> str:
        rest, square, sign = self._half_turns(angle)
        series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(11)]
        signed = self.arithmetic("fmul", sign, rest)
        return self.arithmetic("fmul", signed, self._polynomial(square, series))

    def cos(self, angle: str) -> str:
        _, square, sign = self._half_turns(angle)
        series = [(-1) ** k / math.factorial(2 * k) for k in range(11)]
        return self.arithmetic("fmul", sign, self._polynomial(square, series))

    def _half_turns(self, angle: str) -> tuple[str, str, str]:
        huge = self.compare("ogt", self.intrinsic("fabs", angle), number(_LARGEST_SERIES_ANGLE))
        self.out_of_range = self.logic("or", self.out_of_range or "zeroinitializer", huge)
        # Adding 0 turns a count of −0 into +0, so that an angle of −0 keeps its sign.
        count = self.arithmetic("fadd", self._nearest_count(angle, _PI), number(0.0))
        rest = self._remainder(angle, count, _PI)
        sign = self.select(self.is_even(count), number(1), number(-1))
        return rest, self.arithmetic("fmul", rest, rest), sign
