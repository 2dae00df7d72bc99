"""Gives each platform's library its folders in the archive."""

import logging
import struct
from collections.abc import Mapping, Sequence

from gridoxide_fmu.documentation import Binary
from gridoxide_fmu.native.linking import Linker

_log = logging.getLogger("gridoxide")
_PAGE_BITS = 14  # a page on Apple silicon is 16 kB


def place_binaries(
    libraries: Mapping[Linker, bytes], identifier: str, fmi: int, any_host: bool = True
) -> list[Binary]:
    """`libraries` has what each linker has linked. `fmi` is 2 or 3."""
    folders = {linker.platform.folder(fmi): [linker] for linker in libraries}
    for linker in libraries:
        own = linker.platform
        if not own.testing:
            _log.warning("The binary for %s is untested: none has been run on a Mac.", own.title)
        if fmi == 3 or not own.is_arm or not any_host:
            continue
        # FMPy, for one, looks for an FMI 2 binary only in x86-64's folder, even on Arm.
        if own.old_name not in folders or own.suffix == ".dylib":
            folders.setdefault(own.old_name, []).append(linker)
        else:
            _log.warning(
                "The binary for Arm is in binaries/%s, as FMI 2 asks, but some hosts, such as "
                "FMPy, look only in binaries/%s, which holds that for x86-64. For those, export "
                "with --fmi 3, or on an Arm computer without --platform linux64.",
                own.name,
                own.old_name,
            )
    return [
        Binary(
            path=f"binaries/{folder}/{identifier}{held[0].platform.suffix}",
            content=_joined([libraries[each] for each in held]),
            runs_on=", and ".join(each.platform.title for each in held),
            needs=held[0].needs,
            testing=held[0].platform.testing,
            licences=("numba", "ziglang") if held[0].uses_zig else ("numba",),
        )
        for folder, held in folders.items()
    ]


def _joined(libraries: Sequence[bytes]) -> bytes:
    """Several make a universal macOS library: a table, and then each on a page boundary."""
    if len(libraries) == 1:
        return libraries[0]
    page, table, body = 1 << _PAGE_BITS, struct.pack(">2I", 0xCAFEBABE, len(libraries)), b""
    for library in libraries:
        body += bytes(-len(body) % page)
        processor = struct.unpack_from("<2I", library, 4)
        table += struct.pack(">5I", *processor, page + len(body), len(library), _PAGE_BITS)
        body += library
    return table.ljust(page, b"\0") + body
