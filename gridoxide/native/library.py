"""A set of Python functions, compiled once into one object that calls no Python.

numba's own cache misses edits to a callee in another file, and loading from it needs numba.
The object is cached here instead, so a run that finds it never imports numba.
"""

import ctypes
import inspect
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from gridoxide.native import machine
from gridoxide.native.cache import cached, checks_bounds, digest, source_digest
from gridoxide.native.structs import Struct

Function = TypeVar("Function", bound=Callable[..., Any])

_marked: list[Callable[..., Any]] = []
_C_TYPES: dict[Any, Any] = {float: ctypes.c_double, int: ctypes.c_int64}


def compiled(function: Function) -> Function:
    """Mark a function as one that compiled code may call."""
    _marked.append(function)
    return function


class Library:
    """The `entries`, as C functions. They take structs, floats and ints, and return an int."""

    def __init__(self, *entries: Callable[..., int]):
        self._entries = entries
        self._functions: dict[Callable[..., int], Callable[..., int]] = {}
        self._loaded: machine.Loaded | None = None

    def key(self) -> str:
        """A digest of the build: sources, tools and processor."""
        return digest(
            source_digest(Path(__file__).parent),
            *_sources(self._entries),
            *(entry.__name__ for entry in self._entries),
            version("numba"),
            machine.machine_identity(),
            str(checks_bounds()),
        )

    def object_code(self, before_compiling: Callable[[], None] = lambda: None) -> bytes:
        def build() -> bytes:
            before_compiling()
            return machine.emit_object(self._cached_module())

        return cached(self.key(), build)

    def portable_code(self, target: machine.Target, prefix: str) -> bytes:
        """The same code for another computer, with `prefix` before each entry's symbol."""
        with machine.llvm_lock:
            return cached(
                digest(self.key(), *target, prefix),
                lambda: machine.emit_portable(self._cached_module(), target, prefix),
            )

    def c_parameters(self) -> dict[str, str]:
        """The parameter list in C of each entry, by its symbol."""
        names = {float: "double", int: "int64_t"}
        return {
            symbol(entry): ", ".join(names.get(hint, "void *") for hint in _arguments(entry))
            for entry in self._entries
        }

    def _cached_module(self) -> Any:
        bitcode = cached(digest(self.key(), "bitcode"), lambda: self.module().as_bitcode())
        return machine.from_bitcode(bitcode)

    def load(self, before_compiling: Callable[[], None] = lambda: None) -> None:
        with machine.llvm_lock:
            if self._loaded is None:
                loaded = machine.Loaded(self.object_code(before_compiling))
                for entry in self._entries:
                    c_types = [_C_TYPES.get(hint, ctypes.c_void_p) for hint in _arguments(entry)]
                    # A CFUNCTYPE call releases the GIL.
                    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *c_types)
                    self._functions[entry] = prototype(loaded.address(symbol(entry)))
                self._loaded = loaded

    def __getitem__(self, entry: Callable[..., int]) -> Callable[..., int]:
        """The compiled `entry`. Pass it `Memory.address` in place of a struct."""
        self.load()
        return self._functions[entry]

    def address(self, entry: Callable[..., int]) -> int:
        """For other compiled code to call."""
        return ctypes.cast(self[entry], ctypes.c_void_p).value or 0  # type: ignore[arg-type]

    def module(self) -> Any:
        """Optimised LLVM IR in which only the entries are visible."""
        from gridoxide.native.translation import link

        with machine.llvm_lock:
            exported = {symbol(entry): (entry, _arguments(entry)) for entry in self._entries}
            module = link(exported, _marked)
            for item in [*module.functions, *module.global_variables]:
                if not item.is_declaration and item.name not in exported:
                    item.linkage = "internal"
            machine.optimise(module)
            # From the cache, such code would crash: nothing there resolves numba's symbols.
            if any(item.name.startswith("numba_") for item in module.functions):
                raise TypeError("a compiled function may raise, as a loop over a tuple does")
            return module


def symbol(entry: Callable[..., int]) -> str:
    return f"gridoxide_{entry.__name__}"


@cache
def _sources(entries: tuple[Callable[..., int], ...]) -> list[str | bytes]:
    """The files whose compiled functions and structs the entries can reach, and their constants.

    Constants count by value, because one may be imported from a file that is not among these.
    """
    found: dict[str, list[str | bytes]] = {}
    waiting = [entry.__globals__ for entry in entries]
    while waiting:
        names = waiting.pop()
        if names["__name__"] in found:
            continue
        parts = found[names["__name__"]] = [Path(names["__file__"]).read_bytes()]
        for name, item in names.items():
            if inspect.isfunction(item) and item in _marked:
                waiting.append(item.__globals__)
            elif inspect.isclass(item) and issubclass(item, Struct | IntEnum) and item != IntEnum:
                waiting.append(vars(inspect.getmodule(item)))
            elif inspect.ismodule(item) and item.__name__.startswith("gridoxide."):
                waiting.append(vars(item))
            elif name.isupper() and isinstance(item, int | float):
                parts.append(f"{name} = {item!r}")
    return [part for module in sorted(found) for part in found[module]]


def _arguments(entry: Callable[..., int]) -> list[Any]:
    return [hint for name, hint in get_type_hints(entry).items() if name != "return"]
