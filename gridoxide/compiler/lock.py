"""CasADi's expressions share nodes, and crash the process if two threads work on them at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.RLock()


@contextmanager
def one_thread_traces() -> Iterator[None]:
    """Take it before a cached property that traces, which on Python 3.11 has a lock of its own."""
    with _lock:
        yield
