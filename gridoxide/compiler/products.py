"""A dense layer's product as a loop over a constant array, since thousands of weights that are
written out one by one take minutes to compile.

A product is linear, and so is each of its derivatives, of any order. So all are lowered alike.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from gridoxide.compiler.emitter import REALS, Emitter, number
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, for_each
from gridoxide.native import LANES
from gridoxide.native.cache import digest

_TOGETHER = 4  # rows that are summed at once, so that no addition waits for the one before


def matrix_of(product: Expr) -> Values:
    """Of a linear function: from the nonzeros of all its arguments to those of its results."""
    ends = list(accumulate(product.nnz_in(k) for k in range(product.n_in())))
    return np.hstack(for_each(product, *np.hsplit(np.eye(ends[-1]), ends[:-1]))).T


def multiply(out: Emitter, matrix: Values, operands: Sequence[str]) -> list[str]:
    """The value of each row."""
    # A derivative is also given the point at which it is taken, and has no use for it.
    used = np.flatnonzero(matrix.any(axis=0)).tolist()
    if all(operands[k] == number(0.0) for k in used):
        return [number(0.0)] * len(matrix)
    padded = np.pad(matrix[:, used], ((0, -len(matrix) % _TOGETHER), (0, 0)))
    rows, columns = padded.shape
    weights = _constant(out, padded.reshape(-1, _TOGETHER, columns).transpose(0, 2, 1).ravel())
    given, found = out.scratch("given", columns), out.scratch("found", rows)
    for place, k in enumerate(used):
        out.lines.append(f"store {REALS} {operands[k]}, ptr {_at(out, given, place)}, align 8")
    out.declare(_LOOP)
    sizes = f"i64 {rows}, i64 {columns}"
    out.lines.append(f"call void @multiply(ptr {weights}, {sizes}, ptr {given}, ptr {found})")
    return [out.load(_at(out, found, row)) for row in range(len(matrix))]


def _at(out: Emitter, array: str, row: int) -> str:
    return out.emit(f"getelementptr {REALS}, ptr {array}, i64 {row}")


def _constant(out: Emitter, values: Values) -> str:
    name = f"@weights_{digest(values.tobytes())[:16]}"
    items = ", ".join(f"double 0x{bits:016X}" for bits in values.view(np.uint64).tolist())
    out.declare(f"{name} = private constant [{len(values)} x double] [{items}]")
    return name


def _for_each_row(lines: str) -> str:
    return "".join(lines.replace("#", str(row)) for row in range(_TOGETHER))


_SUMS = f"%sum# = phi {REALS} [zeroinitializer, %rows], [%more#, %columns]\n"
_ADD = f"""%at# = getelementptr [{_TOGETHER} x double], ptr %weights, i64 %group, i64 #
%weight# = load double, ptr %at#
%first# = insertelement {REALS} poison, double %weight#, i32 0
%spread# = shufflevector {REALS} %first#, {REALS} poison, <{LANES} x i32> zeroinitializer
%term# = fmul contract {REALS} %spread#, %operand
%more# = fadd contract {REALS} %sum#, %term#
"""
_STORE = f"""%to# = getelementptr {REALS}, ptr %results, i64 #
store {REALS} %more#, ptr %to#, align 8
"""
_LOOP = f"""define internal void @multiply(
  ptr %weights, i64 %height, i64 %width, ptr noalias %given, ptr noalias %found
) nounwind noinline {{
entry:
br label %rows
rows:
%row = phi i64 [0, %entry], [%next_row, %summed]
%first_group = phi i64 [0, %entry], [%next_group, %summed]
br label %columns
columns:
%column = phi i64 [0, %rows], [%next_column, %columns]
%group = phi i64 [%first_group, %rows], [%next_group, %columns]
{_for_each_row(_SUMS)}
%from = getelementptr {REALS}, ptr %given, i64 %column
%operand = load {REALS}, ptr %from, align 8
{_for_each_row(_ADD)}
%next_group = add i64 %group, 1
%next_column = add i64 %column, 1
%has_columns = icmp ult i64 %next_column, %width
br i1 %has_columns, label %columns, label %summed
summed:
%results = getelementptr {REALS}, ptr %found, i64 %row
{_for_each_row(_STORE)}
%next_row = add i64 %row, {_TOGETHER}
%has_rows = icmp ult i64 %next_row, %height
br i1 %has_rows, label %rows, label %done
done:
ret void
}}"""
