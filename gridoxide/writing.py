"""Writes files so that a full disk leaves nothing half done: a whole file, or whole lines.

A path that cannot be written is an InputError. Any other failure is a plain GridoxideError.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gridoxide.errors import GridoxideError, InputError

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_BAD_PATH = (
    *(errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ELOOP),
    *(errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG, errno.EINVAL),
)


class NoRoom(GridoxideError):
    """The disk is full."""


@contextmanager
def needing_room(place: Path | str, outcome: str = "") -> Iterator[None]:
    """Reports a full disk, with the `outcome` for the file, and lets any other error pass."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cause = f"cannot write {place}: {os.strerror(error.errno)}. {outcome}".rstrip()
        raise NoRoom(f"{cause}\nMake room, and run again.") from None


@contextmanager
def writing(path: Path, outcome: str = "") -> Iterator[None]:
    """Reports every failure to write `path`."""
    try:
        with needing_room(path, outcome):
            yield
    except OSError as error:
        cause = f"cannot write {path}: {error.strerror or error}."
        if error.errno in _BAD_PATH:
            raise InputError(f"{cause}\nName a file in a writable folder.") from None
        raise GridoxideError(f"{cause} {outcome}".rstrip()) from None


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that becomes `path` once the block has ended well. Until then the old one stays."""
    outcome = "The earlier file is kept." if os.path.isfile(path) else ""  # noqa: PTH113
    with writing(path, outcome), replacing(path) as file:
        yield file


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """As `whole_file`, for a caller that deals with OSError itself."""
    mode = None
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
    if mode is not None and not stat.S_ISREG(mode):
        # A device or a pipe has no content to keep, and must not be renamed over.
        with path.open("wb") as file:
            yield file
        return
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    target = path.resolve()
    draft = _name_beside(target, "part")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                with suppress(OSError):  # not every file system has modes
                    draft.chmod(stat.S_IMODE(mode))
            yield file
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


class EarlierFiles:
    """Moves files out of the way of work that may never begin, so that they can be put back."""

    def __init__(self) -> None:
        self._moved: dict[Path, Path] = {}

    def set_aside(self, path: Path) -> None:
        with writing(path):
            if path.is_file() and os.access(path, os.W_OK):
                target = path.resolve()
                self._moved[target] = target.replace(_name_beside(target, "earlier"))

    def drop(self) -> None:
        while self._moved:
            self._moved.popitem()[1].unlink(missing_ok=True)

    def put_back(self) -> list[Path]:
        moved, self._moved = self._moved, {}
        return [aside.replace(target) for target, aside in moved.items()]


def _name_beside(target: Path, suffix: str) -> Path:
    return target.with_name(f"{target.name[:40]}.{os.urandom(4).hex()}.{suffix}")


class LineFile:
    """A file that grows by lines. After a failed write it ends with its last whole line."""

    def __init__(self, path: Path, append: bool = False):
        self._path = path
        self._failure: OSError | None = None
        with writing(path):
            self._file = path.open("ab" if append else "wb", buffering=0)

    def add(self, lines: bytes) -> None:
        written = 0
        try:
            # After a failure a shorter line might still fit, and would hide the gap before it.
            while written < len(lines) and not self._failure:
                written += self._file.write(memoryview(lines)[written:])
        except OSError as error:
            self._failure = error
            partial = written - (lines.rfind(b"\n", 0, written) + 1)
            with suppress(OSError):  # a pipe cannot be cut
                self._file.truncate(self._file.seek(0, os.SEEK_END) - partial)
        if self._failure:
            has_rows = os.fstat(self._file.fileno()).st_size > 0
            with writing(self._path, "It keeps the rows written so far." if has_rows else ""):
                raise self._failure

    def close(self) -> None:
        # A network file system may report a full disk only now.
        with writing(self._path):
            self._file.close()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, which is gone after the block."""
    import tempfile

    try:
        scratch = tempfile.TemporaryDirectory(prefix="gridoxide-", ignore_cleanup_errors=True)
    except OSError as error:
        raise GridoxideError(
            f"cannot write temporary files: {error.strerror}.\n"
            "Make room, or set TMPDIR to a folder that has some."
        ) from None
    with scratch, needing_room(f"temporary files in {Path(scratch.name).parent}"):
        yield Path(scratch.name)
