"""Writes the C declarations of the engine's memory and code, from their Python definitions."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gridoxide.compiler import KERNELS
from gridoxide.engine import state
from gridoxide.engine.codes import FIRST_PARAMETER
from gridoxide.engine.step.clock import SAME_INSTANT
from gridoxide.native import Library, Struct
from gridoxide.native.structs import flat_fields
from gridoxide.study.table import SHORTEST_STEP
from gridoxide.times import LATEST_TIME

Batch = Mapping[str, str]
"""The prefix of each kernel that a batch has."""

_C_TYPES: dict[type, str] = {
    np.float64: "double",
    np.int32: "int32_t",
    np.int64: "int64_t",
    np.bool_: "uint8_t",
}
_CONSTANTS = {
    "ENGINE_DONE": state.DONE,
    "ENGINE_PAUSED": state.PAUSED,
    "ENGINE_WITHHELD": state.WITHHELD,
    "ENGINE_FIRST_FAILURE": state.NEWTON_FAILED,
    "FIRST_PARAMETER_INPUT": FIRST_PARAMETER,
    "SAME_INSTANT": SAME_INSTANT,
    "LATEST_TIME": LATEST_TIME,
    "SHORTEST_STEP": SHORTEST_STEP,
}


def header(libraries: Sequence[Library], batches: Sequence[Batch], builds: Sequence[str]) -> str:
    """`builds` and then `batches` give the prefixes of the symbols."""
    entries = {name: c for library in libraries for name, c in library.c_parameters().items()}
    lines = [
        "#include <stdint.h>",
        *(f"#define {name} {value!r}" for name, value in _CONSTANTS.items()),
        *_struct(state.Engine),
        *_struct(state.Readout),
        "typedef void Kernel(void *, int64_t);",
        "typedef struct {",
        *(f"    int64_t (*{name.removeprefix('gridoxide_')})({c});" for name, c in entries.items()),
        *(f"    Kernel *{kernel}[{len(batches) + 1}];" for kernel in KERNELS),
        "} Code;",
        "int64_t gridoxide_tune(Engine *, const double *parameters);",
        *(line for build in builds for line in _code(build, entries, batches)),
    ]
    return "\n".join([*lines, ""])


def _struct(struct: type[Struct]) -> Iterator[str]:
    yield "typedef struct {"
    for name, kind in flat_fields(struct):
        yield f"    struct {{ {_C_TYPES[kind.dtype]} *at; int64_t size; }} {name};"
    yield f"}} {struct.__name__};"


def _code(build: str, entries: Mapping[str, str], batches: Sequence[Batch]) -> Iterator[str]:
    yield from (f"int64_t {build}_{name}({c});" for name, c in entries.items())
    values = [f"{build}_{name}" for name in entries]
    for kernel in KERNELS:
        symbols = [
            f"{build}_{each[kernel]}_{kernel}" if kernel in each else "0" for each in batches
        ]
        yield from (f"Kernel {symbol};" for symbol in symbols if symbol != "0")
        values.append("{" + ", ".join([*symbols, "0"]) + "}")
    yield f"#define {build.upper()}_CODE {{{', '.join(values)}}}"
