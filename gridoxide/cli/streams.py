"""Makes a full disk behind standard output or standard error a failure like any other."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO


class _Stream:
    """Notes a failed write and drops the rest, so that the command still finishes its files."""

    def __init__(self, stream: TextIO, label: str):
        self._stream, self._label = stream, label
        self.has_failed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self.has_failed = True
            # Python would otherwise try the buffered text again at exit, and end with 120.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            # A reader such as `head` closes the pipe on purpose.
            if not isinstance(error, BrokenPipeError):
                print(f"error: cannot write {self._label}: {error.strerror}.", file=sys.stderr)
        return len(text)


def divert_native_output() -> None:
    """In a command, send what C code prints to standard error, where it spoils no JSON."""
    own = sys.stdout
    if isinstance(own, _Stream) and sys.stderr and own._stream is sys.__stdout__:
        own._stream = os.fdopen(os.dup(1), "w", encoding=own.encoding, errors=own.errors)
        os.dup2(2, 1)


def has_lost_text() -> bool:
    return any(isinstance(each, _Stream) and each.has_failed for each in (sys.stdout, sys.stderr))


@contextmanager
def guarded_streams(status: int) -> Iterator[None]:
    """Ends with `status` in place of success if any text was lost."""
    original = sys.stdout, sys.stderr
    # Each is None if the process was started without it.
    sys.stdout = sys.stdout and _Stream(sys.stdout, "standard output")
    sys.stderr = sys.stderr and _Stream(sys.stderr, "standard error")
    try:
        yield
    except SystemExit as ending:
        if not ending.code and has_lost_text():
            raise SystemExit(status) from None
        raise
    finally:
        sys.stdout, sys.stderr = original
