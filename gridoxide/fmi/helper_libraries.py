"""Keeps apart the libraries that FMUs ship beside their binaries.

A process loads only one library of each name, from whichever folder. So where a name is taken,
the block's copy of that library gets a new one, and its other copies are made to ask for that.
"""

import ctypes
import os
import re
import struct
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

_LIBRARY = re.compile(r".+\.(so(\.\d+)*|dll|dylib)", re.IGNORECASE)
# A process must have only one of each of these.
_RUNTIME = re.compile(
    r"lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+|python[\d.]*)\.so.*|ld-linux.*"
    r"|(msvc[pr]|vcruntime|ucrtbase|api-ms-).*\.dll",
    re.IGNORECASE,
)
_CAN_RENAME = sys.platform == "linux"
_shipped: set[str] = set()  # by any block so far, since a library may outlast its block
_numbers = count()
# Of 64-bit, little-endian ELF: its mark, a section's type, a symbol's size, and two bindings.
_ELF, _DYNAMIC_SYMBOLS, _SYMBOL, _WEAK, _UNIQUE = b"\x7fELF\x02\x01", 11, 24, 2, 10


def keep_apart(folder: Path, binary: Path) -> list[str]:
    """For an unpacked FMU, before it is loaded. Returns the names that it may still share."""
    files = _libraries(folder, binary)
    names = {each.name for each in files} - {binary.name}
    taken = sorted(name for name in names if name in _shipped or _is_loaded(name))
    _shipped.update(names)
    if not (taken and _CAN_RENAME):
        return taken
    new_names = {name: _new_name(name) for name in taken}
    for file in files:
        content = before = file.read_bytes()
        for old, new in new_names.items():
            content = content.replace(b"\0%b\0" % os.fsencode(old), b"\0%b\0" % new)
        if content != before:
            file.write_bytes(content)
        if file.name in new_names:
            # The old name stays, for code that opens it by its path.
            file.with_name(os.fsdecode(new_names[file.name])).symlink_to(file.name)
    return []


def unshare_statics(folder: Path, binary: Path) -> None:
    """GCC marks some C++ statics as unique in a process, and their library then never unloads.

    This makes them weak symbols, as other compilers do.
    """
    for file in _libraries(folder, binary):
        if not (content := bytearray(file.read_bytes())).startswith(_ELF):
            continue
        with suppress(struct.error, IndexError):  # the loader names a damaged file
            table, size, sections = struct.unpack_from("<Q10xHH", content, 40)
            for number in range(sections):
                kind, first, length = struct.unpack_from(
                    "<4xI16xQQ", content, table + number * size
                )
                for at in (
                    range(first + 4, first + length, _SYMBOL) if kind == _DYNAMIC_SYMBOLS else ()
                ):
                    if content[at] >> 4 == _UNIQUE:
                        content[at] = _WEAK << 4 | content[at] & 15
            file.write_bytes(content)


def _libraries(folder: Path, binary: Path) -> list[Path]:
    """The FMU's own, with its binary, but for those of other platforms."""
    return [
        each
        for each in folder.rglob("*")
        if _LIBRARY.fullmatch(each.name) and not _RUNTIME.fullmatch(each.name) and each.is_file()
        if each.is_relative_to(binary.parent) or not each.is_relative_to(folder / "binaries")
    ]


def _is_loaded(name: str) -> bool:
    if not _CAN_RENAME:
        return False
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def _new_name(name: str) -> bytes:
    """It is as long as the old one, so that nothing in a binary moves."""
    old, tail = os.fsencode(name), b"~%x" % next(_numbers)
    return (old[: -len(tail)] + tail)[-len(old) :]
