"""Guards against others' binaries: pythonfmu's handling of memory, and HELICS's C++ runtime."""

import ctypes
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import casadi


def add_references(*objects: object) -> None:
    """For references that the binary releases once too often."""
    for each in objects:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(each))


@cache
def finalise_once_at_exit(resources: Path) -> None:
    """At exit the binary frees its hold on Python twice, which can abort the host.

    Its own finaliser leaves nothing to free, if it runs first, as a later exit handler does.
    """
    if sys.platform != "linux":
        return
    for path in resources.parent.glob("binaries/linux64/*.so"):
        # The host may have loaded a copy from elsewhere.
        with suppress(OSError):
            # ctypes never closes a library, so the handler stays in memory.
            finalise = ctypes.CDLL(str(path), os.RTLD_NOLOAD).finalizePythonInterpreter
            ctypes.CDLL(None).__cxa_atexit(finalise, None, None)


def needs_broken_runtime(folder: Path) -> bool:
    """Whether a library there uses the system's C++ runtime, which HELICS's has spoilt.

    That happens if `helics` is imported first. Streams then read and write no numbers.
    """
    if str(casadi.DM(1.5)):
        return False
    return any(b"libstdc++.so" in each.read_bytes() for each in folder.rglob("*.so*"))
