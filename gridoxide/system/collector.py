"""Keeps Python's garbage collector out of the way of start-up."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """For work that makes very many lasting objects, which would be scanned over and over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def importing_for_good() -> Iterator[None]:
    """For a command's imports. Modules last to its end, so the collector need never scan them."""
    with collection_paused():
        before = len(sys.modules)
        yield
        if len(sys.modules) > before:
            gc.freeze()
