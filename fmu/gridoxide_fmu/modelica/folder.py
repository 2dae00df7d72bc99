"""Writes a package's folder whole, and over nothing but an earlier export that is untouched.

Each export lists its files and their digests in `RECORD`. That is a stored format.
"""

import hashlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gridoxide import InputError
from gridoxide.writing import writing

RECORD = "Resources/exported.json"


class _Record(BaseModel):
    format: Literal[1]
    sha256: dict[str, str]


def check_replaceable(folder: Path) -> None:
    """An editor saves a user's models into a package, and a study's files may lie there too."""
    if not folder.resolve().parent.is_dir():
        raise InputError(f"--out {folder}: {folder.parent} is no folder.\nMake it first.")
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"--out {folder} is a file, and a package is a folder.\nName another.")
    try:
        exported = _Record.model_validate_json((folder / RECORD).read_bytes()).sha256
    except (OSError, ValidationError):
        exported = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if (path.is_dir() and not path.is_symlink()) or (exported and name == RECORD):
            continue
        if name not in exported or not path.is_file():
            reason = "which no export has written"
        elif _digest(path.read_bytes()) != exported[name]:
            reason = "which has been changed since its export"
        else:
            continue
        raise InputError(
            f"--out {folder} holds {name}, {reason}.\nMove that away, or name another folder."
        )


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Until the new folder is whole, the earlier one stays."""
    record = _Record(format=1, sha256={name: _digest(content) for name, content in files.items()})
    target = folder.resolve()
    draft = target.with_name(f"{target.name[:40]}.{os.urandom(4).hex()}.part")
    earlier = draft.with_suffix(".earlier")
    try:
        with writing(folder):
            for name, content in {
                **files,
                RECORD: record.model_dump_json(indent=1).encode(),
            }.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
            # The export has taken a while, and an editor may have saved meanwhile.
            check_replaceable(folder)
            if target.exists():
                target.rename(earlier)
            draft.rename(target)
            shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
