"""Keeps on disk what was worked out from a case, so that a later run need not do it again.

Unlike compiled code, such a result is cheap to lose. So only the latest are kept, and nothing is
said if the folder cannot be written.
"""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from gridoxide.native.cache import cache_folder, digest, read_entry, write_entry
from gridoxide.native.machine import machine_identity

Result = TypeVar("Result")

MOST_ENTRIES, MOST_BYTES = 200, 250_000_000
# All that the work may import. Read at once, in case an upgrade lands while the process lives.
SOURCES = "formats", "network", "assembly", "native", "errors.py", "system/solved_network.py"
_PACKAGE = Path(__file__).parent.parent
_SOURCE_DIGEST = digest(
    *(
        file.read_bytes()
        for path in (_PACKAGE / name for name in SOURCES)
        for file in ([path] if path.suffix else sorted(path.rglob("*.py")))
    )
)


def recalled(inputs: Callable[[], str], work: Callable[[], Result]) -> Result:
    """What `work` returns. `inputs` gives a digest of all that it reads, apart from `SOURCES`.

    That is asked again after the work, and nothing is kept if a file has changed meanwhile.
    """
    before = inputs()
    path = cache_folder() / "cases" / f"{digest(before, _build())[:32]}.bin"
    if (content := read_entry(path)) is None:
        content = pickle.dumps(work(), pickle.HIGHEST_PROTOCOL)
        with suppress(OSError):
            if len(content) < MOST_BYTES / 2 and inputs() == before:
                # A grid's data may be confidential, even where the compiled code is shared.
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                write_entry(path, content)
                _drop_oldest(path.parent)
    else:
        with suppress(OSError):
            os.utime(path)
    # Also after the work itself, so that a first run has the very same arrays as a later one.
    return cast(Result, pickle.loads(content))


@cache
def _build() -> str:
    """The last digits of a result depend on the libraries and on the processor."""
    return digest(_SOURCE_DIGEST, sys.version, np.__version__, version("scipy"), machine_identity())


def _drop_oldest(folder: Path) -> None:
    entries = []
    # Only names that are made here. Another process may be dropping the same ones.
    for path in folder.glob(32 * "[0-9a-f]" + ".bin*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for count, (_, size, path) in enumerate(sorted(entries, reverse=True), start=1):
        total += size
        if count > MOST_ENTRIES or total > MOST_BYTES:
            path.unlink(missing_ok=True)
