"""Machine code for a batch's functions, and the arrays through which the engine calls it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import casadi
import numpy as np

from gridoxide.compiler.emitter import FLAGS, REALS, Emitter, SeriesEmitter
from gridoxide.compiler.lock import one_thread_traces
from gridoxide.compiler.lowering import lower
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values
from gridoxide.native import LANES, Addresses, Floats, Indices, Scratch, Struct, machine
from gridoxide.native.cache import cached, digest, source_digest


class DeviceArrays(Struct):
    """Each array holds a batch as chunks of `LANES` devices, with a row of lanes for each item."""

    x: Floats
    data: Floats  # settings, then constants
    rates: Floats
    bounds: Floats  # low, high and pull of each non-windup limit
    slopes: Floats
    observed: Scratch
    parameters: Floats  # which only the `tune` kernel reads
    derived: Scratch  # what that makes of them, besides the constants
    layout: Indices  # for each batch: its chunks, then its first row in each of `ARRAYS`
    evaluate: Addresses  # the kernels of each batch
    differentiate: Addresses
    observe: Addresses
    tune: Addresses  # 0 until one of the batch's parameters is named as an input
    ease: float = 1.0
    elapsed: float = 0.0


class Signature(NamedTuple):
    reads: tuple[str, ...]  # and then the scalars
    writes: tuple[str, ...]
    structs: tuple[str, ...] = ()  # further arguments, whose arrays are named STRUCT.ARRAY


ARRAYS = ("x", "data", "rates", "bounds", "slopes", "observed", "parameters", "derived")
LAYOUT_WIDTH, PARAMETERS_COLUMN = 1 + len(ARRAYS), 1 + ARRAYS.index("parameters")
KERNELS = {
    "evaluate": Signature(("x", "data"), ("rates", "bounds")),
    "differentiate": Signature(("x", "data"), ("slopes",)),
    "observe": Signature(("x", "data"), ("observed",)),
    "tune": Signature(("parameters", "data"), ("data", "derived")),
}
# Derivatives, as `tangent.py` makes them.
_TWO_MORE = "change", "other"
TANGENT_KERNELS = {
    "carry": Signature(("x", "data", "other.x", "change.data"), ("other.rates",), _TWO_MORE),
    "show": Signature(("x", "data", "change.x", "change.data"), ("change.observed",), _TWO_MORE),
    "bend": Signature(
        ("x", "data", "change.x", "change.data", "other.x"), ("other.rates",), _TWO_MORE
    ),
}
_SIGNATURES = KERNELS | TANGENT_KERNELS
_SCALARS = ("ease", "elapsed")
_UNOPTIMISED = "nounwind cold noinline optnone"

_loaded: dict[str, machine.Loaded] = {}


class Code:
    """Some of the `KERNELS`, serialised. `heights` has a chunk's rows in each of their arrays."""

    def __init__(self, serialised: dict[str, str], heights: dict[str, int]):
        self._serialised, self.heights = serialised, heights
        self.key = digest(
            *serialised.values(),
            source_digest(Path(__file__).parent),
            source_digest(Path(machine.__file__).parent),
            machine.machine_identity(),
        )

    @cached_property
    def functions(self) -> dict[str, Expr]:
        with one_thread_traces():
            return {
                name: casadi.Function.deserialize(text) for name, text in self._serialised.items()
            }

    def load(self, before_compiling: Callable[[], None]) -> dict[str, int]:
        """The address of each kernel. They stay loaded for as long as the process lives."""

        def build() -> bytes:
            before_compiling()
            return machine.emit_object(self._module())

        with one_thread_traces(), machine.llvm_lock:
            if self.key not in _loaded:
                _loaded[self.key] = machine.Loaded(cached(self.key, build))
        return {kernel: _loaded[self.key].address(kernel) for kernel in self._serialised}

    def portable_code(self, target: machine.Target, prefix: str) -> bytes:
        """The same code for another computer, with `prefix` before each kernel's name."""
        with one_thread_traces(), machine.llvm_lock:
            return cached(
                digest(self.key, *target, prefix),
                lambda: machine.emit_portable(self._module(), target, prefix),
            )

    def _module(self) -> Any:
        module = machine.parse(self.source())
        machine.optimise(module)
        return module

    def source(self) -> str:
        """LLVM IR for the kernels, each `void kernel(DeviceArrays *, int64 batch)`."""
        return kernel_source(self.functions, self.heights)


def kernel_source(functions: dict[str, Expr], heights: dict[str, int]) -> str:
    """LLVM IR for each of `KERNELS` in `functions`. `heights` has a chunk's rows in each array.

    A kernel that meets a huge angle ends by calling its fallback, which does the batch again with
    the C library's sine and cosine. A branch at each angle would split up and slow the loop.
    """
    declarations: dict[str, None] = {}
    lines = []
    for kernel, function in functions.items():
        out = SeriesEmitter(declarations)
        more = (f"ptr %{name}" for name in _SIGNATURES[kernel].structs)
        arguments = ", ".join(["ptr %arrays, i64 %batch", *more])
        loop = _loop_over_chunks(kernel, function, heights, out)
        lines += [f"define void @{kernel}({arguments}) nounwind {{", *loop]
        if out.out_of_range is None:
            lines += ["ret void", "}"]
            continue
        lines += [
            "br i1 %met, label %again, label %right",
            "again:",
            f"call void @{kernel}_fallback({arguments})",
            "ret void",
            "right:",
            "ret void",
            "}",
            # It hardly ever runs, so it is not worth the optimiser's time.
            f"define internal void @{kernel}_fallback({arguments}) {_UNOPTIMISED} {{",
            *_loop_over_chunks(kernel, function, heights, Emitter(declarations)),
            "ret void",
            "}",
        ]
    return "\n".join([*declarations, *lines])


def _loop_over_chunks(
    kernel: str, function: Expr, heights: dict[str, int], out: Emitter
) -> list[str]:
    """A kernel's body up to its last block. There, `%met` says if any lane was out of range."""

    reads, writes, structs = _SIGNATURES[kernel]

    def field(name: str) -> str:
        struct, _, name = name.rpartition(".")
        table, word = struct or "arrays", DeviceArrays.fields[name].word
        return out.emit(f"load ptr, ptr {out.emit(f'getelementptr i64, ptr %{table}, i64 {word}')}")

    def layout(item: int) -> str:
        line = f"[{LAYOUT_WIDTH} x i32]"
        place = out.emit(f"getelementptr {line}, ptr {field('layout')}, i64 %batch, i32 {item}")
        return out.emit(f"zext i32 {out.emit(f'load i32, ptr {place}')} to i64")

    def spread(name: str) -> str:
        value = out.emit(f"load double, ptr {field(name)}")
        first = out.emit(f"insertelement {REALS} poison, double {value}, i32 0")
        return out.emit(
            f"shufflevector {REALS} {first}, {REALS} poison, <{LANES} x i32> zeroinitializer"
        )

    chunks, scalars = layout(0), [spread(name) for name in _SCALARS]
    scalars += [spread("change.elapsed")] if structs else []
    arrays = {name: name.rpartition(".")[2] for name in (*reads, *writes)}
    firsts = {name: layout(1 + ARRAYS.index(array)) for name, array in arrays.items()}
    starts = {
        name: out.emit(f"getelementptr {REALS}, ptr {field(name)}, i64 {first}")
        for name, first in firsts.items()
    }
    out.lines += ["br label %loop", "loop:", "%chunk = phi i64 [0, %entry], [%next, %loop]"]
    out.lines.append("%met_before = phi i1 [false, %entry], [%met, %loop]")

    def place(name: str, row: int) -> str:
        chunk = f"[{heights[arrays[name]]} x {REALS}]"
        return out.emit(f"getelementptr {chunk}, ptr {starts[name]}, i64 %chunk, i32 {row}")

    def load(argument: int, row: int) -> str:
        if argument == len(reads):
            return scalars[row]
        return out.emit(f"load {REALS}, ptr {place(reads[argument], row)}, align 8")

    def store(result: int, row: int, value: str) -> None:
        target = place(writes[result], row)
        out.lines.append(f"store {REALS} {value}, ptr {target}, align 8")

    lower(function, out, load, store)
    return [
        "entry:",
        *out.lines,
        f"%flags = bitcast {FLAGS} {out.out_of_range or 'zeroinitializer'} to i{LANES}",
        f"%met_here = icmp ne i{LANES} %flags, 0",
        "%met = or i1 %met_before, %met_here",
        "%next = add i64 %chunk, 1",
        f"%more = icmp ult i64 %next, {chunks}",
        "br i1 %more, label %loop, label %done",
        "done:",
    ]


def in_lanes(table: Values) -> Values:
    """A row for each device, laid out in chunks. Spare lanes repeat the last device."""
    padded = np.pad(table, ((0, -len(table) % LANES), (0, 0)), mode="edge")
    return padded.reshape(len(padded) // LANES, LANES, table.shape[1]).transpose(0, 2, 1).ravel()
