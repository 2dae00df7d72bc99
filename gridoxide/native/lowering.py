"""Teaches numba about structs, their arrays and the vector operations.

numba's own arrays count references and wrap negative indices, and a tuple of them is passed
by value. These types do none of that, which keeps the code fast and free of Python.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_cast, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy import dtype

from gridoxide.native import operations
from gridoxide.native.cache import checks_bounds
from gridoxide.native.structs import Storage, Struct

WORD = ir.IntType(64)
POSITION = ir.IntType(32)
PAIR, BLOCK = 2, 4
# Fusing a product into a sum is the only liberty taken with floating point.
FUSED = ("contract",)


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]):
        self.struct = struct
        super().__init__(f"{struct.__module__}.{struct.__name__}")


class Span(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any):
        self.item = item
        super().__init__(f"Span({item})")


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, width: int):
        self.width = width
        super().__init__(f"Vector({width})")


class Narrow(types.Type):  # type: ignore[misc]
    """A row of lanes as it is stored in single precision."""

    def __init__(self) -> None:
        super().__init__("Narrow")


def _represent(kind: type, layout: Callable[[Any, Any], Any]) -> None:
    def model(manager: Any, numba_type: Any) -> Any:
        return models.PrimitiveModel(manager, numba_type, layout(manager, numba_type))

    register_model(kind)(model)


_represent(StructType, lambda manager, _: WORD.as_pointer())
_represent(Vector, lambda manager, vector: ir.VectorType(ir.DoubleType(), vector.width))
_represent(Narrow, lambda manager, _: ir.VectorType(ir.FloatType(), operations.LANES))
_represent(Span, lambda manager, _: ir.LiteralStructType([cgutils.voidptr_t, WORD]))


def _field_type(owner: StructType, name: str) -> Any:
    kind = owner.struct.fields[name].kind
    if not isinstance(kind, Storage):
        return StructType(kind)
    item = from_dtype(dtype(kind.dtype))
    return item if kind.scalar else Span(item)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        return _field_type(owner, name) if name in owner.struct.fields else None


def load_word(builder: Any, table: Any, word: int, as_type: Any) -> Any:
    slot = builder.bitcast(builder.gep(table, [WORD(word)]), as_type.as_pointer())
    value = builder.load(slot)
    # The table never changes during a call, so LLVM may hoist this load out of any loop.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, owner: StructType, table: Any, name: str) -> Any:
    word, kind = owner.struct.fields[name].word, _field_type(owner, name)
    if isinstance(kind, StructType):
        return builder.gep(table, [WORD(word)])
    if isinstance(kind, Span):
        data = load_word(builder, table, word, cgutils.voidptr_t)
        size = load_word(builder, table, word + 1, WORD)
        return cgutils.make_anonymous_struct(builder, [data, size])
    address = load_word(builder, table, word, context.get_data_type(kind).as_pointer())
    return context.unpack_value(builder, kind, address)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    owner, given = signature.args
    kind = _field_type(owner, name)
    pointer = context.get_data_type(kind).as_pointer()
    address = load_word(builder, values[0], owner.struct.fields[name].word, pointer)
    context.pack_value(builder, kind, context.cast(builder, values[1], given, kind), address)


def _define(function: Any, *kinds: type, returns: Callable[..., Any]) -> Any:
    """Register the decorated emitter for `function` on arguments of the given kinds."""

    def result(*given: Any) -> Any:
        return returns(*given) if all(map(isinstance, given, kinds)) else None

    # numba reads the number of arguments from the typer's own signature.
    typer = {
        1: lambda a: result(a),
        2: lambda a, b: result(a, b),
        3: lambda a, b, c: result(a, b, c),
        4: lambda a, b, c, d: result(a, b, c, d),
        5: lambda a, b, c, d, e: result(a, b, c, d, e),
    }[len(kinds)]
    type_callable(function)(lambda _: typer)
    return lower_builtin(function, *kinds)


def _item_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    if checks_bounds():
        outside = builder.icmp_unsigned(">=", index, builder.extract_value(values[0], 1))
        with builder.if_then(outside, likely=False):
            trap = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, trap, "llvm.trap"), [])
    pointer = context.get_data_type(signature.args[0].item).as_pointer()
    return builder.gep(builder.bitcast(builder.extract_value(values[0], 0), pointer), [index])


def _widened(span: Span, _: Any) -> Any:
    """With one type of integer, numba compiles each function once and not for every mix."""
    if isinstance(span.item, Narrow):
        return Vector(operations.LANES)
    return types.int64 if isinstance(span.item, types.Integer) else span.item


@lower_cast(Narrow, Vector)
def _extended(context: Any, builder: Any, _: Narrow, wide: Vector, value: Any) -> Any:
    return builder.fpext(value, context.get_value_type(wide))


@lower_cast(Vector, Narrow)
def _rounded(context: Any, builder: Any, _: Vector, narrow: Narrow, value: Any) -> Any:
    return builder.fptrunc(value, context.get_value_type(narrow))


@_define(operator.getitem, Span, types.Integer, returns=_widened)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = builder.load(_item_address(context, builder, signature, values), align=4)
    return context.cast(builder, item, signature.args[0].item, signature.return_type)


@_define(operator.setitem, Span, types.Integer, types.Type, returns=lambda *_: types.none)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = context.cast(builder, values[2], signature.args[2], signature.args[0].item)
    builder.store(item, _item_address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


@_define(len, Span, returns=lambda _: types.int64)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


def _define_view(function: Any, item: Any, words: int) -> None:
    @_define(function, Span, returns=lambda _: Span(item))
    def view(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size = builder.udiv(builder.extract_value(values[0], 1), WORD(words))
        return builder.insert_value(values[0], size, 1)


_define_view(operations.lanes, Vector(operations.LANES), operations.LANES)
_define_view(operations.narrow_lanes, Narrow(), operations.LANES // 2)
_define_view(operations.pairs, Vector(PAIR), PAIR)
_define_view(operations.blocks, Vector(BLOCK), BLOCK)


@_define(operations.part, Span, types.Integer, types.Integer, returns=lambda span, *_: span)
def _part(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index, count = (
        context.cast(builder, values[k], signature.args[k], types.int64) for k in (1, 2)
    )
    size = builder.udiv(builder.extract_value(values[0], 1), count)
    pointer = context.get_data_type(signature.args[0].item).as_pointer()
    whole = builder.bitcast(builder.extract_value(values[0], 0), pointer)
    start = builder.bitcast(builder.gep(whole, [builder.mul(index, size)]), cgutils.voidptr_t)
    return cgutils.make_anonymous_struct(builder, [start, size])


@_define(operations.after, Span, types.Integer, returns=lambda span, _: span)
def _after(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = context.cast(builder, values[1], signature.args[1], types.int64)
    pointer = context.get_data_type(signature.args[0].item).as_pointer()
    whole = builder.bitcast(builder.extract_value(values[0], 0), pointer)
    start = builder.bitcast(builder.gep(whole, [count]), cgutils.voidptr_t)
    size = builder.sub(builder.extract_value(values[0], 1), count)
    return cgutils.make_anonymous_struct(builder, [start, size])


def shuffle(builder: Any, vector: Any, order: list[int], following: Any = None) -> Any:
    """Positions beyond the first vector's are in `following`."""
    mask = ir.Constant(ir.VectorType(POSITION, len(order)), order)
    return builder.shuffle_vector(vector, vector if following is None else following, mask)


def broadcast(builder: Any, number: Any, width: int) -> Any:
    single = ir.Constant(ir.VectorType(number.type, 1), None)
    return shuffle(builder, builder.insert_element(single, number, POSITION(0)), [0] * width)


def _define_arithmetic(function: Any, instruction: str) -> None:
    @_define(function, Vector, Vector, returns=lambda left, _: left)
    @_define(function, Vector, types.Float, returns=lambda left, _: left)
    @_define(function, types.Float, Vector, returns=lambda _, right: right)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = signature.return_type.width
        operands = [
            value if isinstance(kind, Vector) else broadcast(builder, value, width)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return getattr(builder, instruction)(*operands, flags=FUSED)


for _name in ("add", "sub", "mul", "truediv"):
    for _form in (_name, f"i{_name}"):
        _define_arithmetic(getattr(operator, _form), "f" + _name.removeprefix("true"))


@_define(operator.getitem, Vector, types.Integer, returns=lambda *_: types.float64)
def _get_position(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


def _define_intrinsic(function: Any, intrinsic: str) -> None:
    @_define(function, Vector, returns=lambda vector: vector)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        name, form = f"llvm.{intrinsic}.v{kind.count}f64", ir.FunctionType(kind, [kind])
        return builder.call(cgutils.get_or_insert_function(builder.module, form, name), values)


_define_intrinsic(abs, "fabs")
_define_intrinsic(operations.square_root, "sqrt")


@_define(operations.all_below, Vector, Vector, returns=lambda *_: types.boolean)
def _all_below(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = ir.IntType(values[0].type.count)
    return builder.icmp_signed(
        "==", builder.bitcast(builder.fcmp_ordered("<", *values), bits), bits(-1)
    )


@_define(operations.where_below, Vector, Vector, Vector, Vector, returns=lambda vector, *_: vector)
def _where_below(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])


def _define_every_other(function: Any, first: int) -> None:
    @_define(function, Vector, Vector, returns=lambda vector, _: vector)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = list(range(first, 2 * values[0].type.count, 2))
        return shuffle(builder, values[0], order, values[1])


_define_every_other(operations.evens, 0)
_define_every_other(operations.odds, 1)


@_define(operations.complex_product, Vector, Vector, returns=lambda vector, _: vector)
def _complex_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    left, right = values
    positions = range(left.type.count)
    real, imaginary = (shuffle(builder, left, [k - k % 2 + at for k in positions]) for at in (0, 1))
    straight = builder.fmul(real, right, flags=FUSED)
    crossed = builder.fmul(imaginary, shuffle(builder, right, [k ^ 1 for k in positions]))
    # In this form LLVM finds the one instruction that subtracts and adds by turns.
    less, more = (each(straight, crossed, flags=FUSED) for each in (builder.fsub, builder.fadd))
    return shuffle(builder, less, [k + k % 2 * len(positions) for k in positions], more)


@_define(operations.larger, Vector, Vector, returns=lambda vector, _: vector)
def _larger(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *values), *values)


@_define(operations.pair, *[types.Float] * PAIR, returns=lambda *_: Vector(PAIR))
@_define(operations.block, *[types.Float] * BLOCK, returns=lambda *_: Vector(BLOCK))
def _gathered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = ir.Constant(ir.VectorType(ir.DoubleType(), len(values)), None)
    for position, value in enumerate(values):
        vector = builder.insert_element(vector, value, POSITION(position))
    return vector


@_define(operations.spread, types.Float, Span, returns=lambda _, span: span.item)
def _spread(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return broadcast(builder, values[0], signature.return_type.width)


@_define(operator.matmul, Vector, Vector, returns=lambda _, right: right)
def _product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    left, right = values
    if left.type.count != BLOCK:
        return builder.fmul(left, right, flags=FUSED)
    positions = range(right.type.count)
    terms = [
        builder.fmul(
            shuffle(builder, left, [2 * inner + k % 2 for k in positions]),
            shuffle(builder, right, [k - k % 2 + inner for k in positions]),
            flags=FUSED,
        )
        for inner in (0, 1)
    ]
    return builder.fadd(*terms, flags=FUSED)


@_define(operations.inverse, Vector, returns=lambda vector: vector)
def _inverse(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (item,) = values
    if item.type.count != BLOCK:
        return builder.fdiv(item.type([1.0] * item.type.count), item)
    crossed = builder.fmul(item, shuffle(builder, item, [3, 2, 1, 0]))
    determinant = builder.fsub(*(shuffle(builder, crossed, [k] * BLOCK) for k in (0, 1)))
    adjugate = builder.fmul(shuffle(builder, item, [3, 1, 2, 0]), item.type([1.0, -1.0, -1.0, 1.0]))
    return builder.fdiv(adjugate, determinant)


_CALLED = types.Integer, StructType, types.Integer


@_define(operations.call, *_CALLED, returns=lambda *_: types.none)
@_define(operations.call_with, *_CALLED, types.Type, types.Type, returns=lambda *_: types.none)
def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    arguments = [
        value if isinstance(kind, StructType) else context.cast(builder, value, kind, types.int64)
        for kind, value in zip(signature.args[1:], values[1:], strict=True)
    ]
    function = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    builder.call(builder.inttoptr(values[0], function.as_pointer()), arguments)
    return context.get_dummy_value()


@_define(operations.struct_at, types.Integer, StructType, returns=lambda _, like: like)
def _struct_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.inttoptr(values[0], values[1].type)


@_define(operations.array_at, types.Integer, types.Integer, returns=lambda *_: Span(types.float64))
def _array_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start = builder.inttoptr(values[0], cgutils.voidptr_t)
    return cgutils.make_anonymous_struct(builder, [start, values[1]])


@_define(operations.exchange, Span, types.Integer, types.Integer, returns=lambda *_: types.int64)
def _exchange(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = context.cast(builder, values[2], signature.args[2], types.int32)
    address = _item_address(context, builder, signature, values)
    return builder.sext(builder.atomic_rmw("xchg", address, value, "acq_rel"), WORD)


@_define(operations.watch, Span, types.Integer, returns=lambda *_: types.int64)
def _watch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _item_address(context, builder, signature, values)
    return builder.sext(builder.load_atomic(address, "acquire", 4), WORD)
