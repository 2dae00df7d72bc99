"""Keeps compiled objects on disk, under a digest of all that went into them."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

from gridoxide.writing import replacing

_log = logging.getLogger("gridoxide")


def checks_bounds() -> bool:
    """Whether compiled code traps on an index out of range; a slower build, for development."""
    return bool(os.environ.get("GRIDOXIDE_CHECK_BOUNDS"))


def digest(*parts: str | bytes) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()


@cache
def source_digest(*folders: Path) -> str:
    """A digest of the Python files in `folders`, so that any edit there compiles afresh."""
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    return digest(*(file.read_bytes() for file in files))


def cached(key: str, build: Callable[[], bytes]) -> bytes:
    """The bytes stored under `key`. They are built if missing or damaged."""
    path = cache_folder() / f"{key[:32]}.bin"
    if (content := read_entry(path)) is None:
        content = build()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_entry(path, content)
        except OSError as error:
            _warn_once(path.parent, error.strerror)
    return content


def cache_folder() -> Path:
    return Path(os.environ.get("GRIDOXIDE_CACHE") or platformdirs.user_cache_dir("gridoxide"))


def read_entry(path: Path) -> bytes | None:
    """None if it is missing or damaged."""
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if checksum == digest(content).encode() else None


def write_entry(path: Path, content: bytes) -> None:
    # Other processes may be reading or writing the same entry.
    with replacing(path) as file:
        file.write(digest(content).encode() + b"\n" + content)


@cache
def _warn_once(folder: Path, reason: str | None) -> None:
    _log.warning(
        "cannot write to %s (%s), so every run compiles again. "
        "Set GRIDOXIDE_CACHE to a writable folder.",
        folder,
        reason,
    )
