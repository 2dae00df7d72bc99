"""Checks the name of a file that a command will write, before the work is done."""

import os
from pathlib import Path

from gridoxide.errors import InputError


def check_path(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}. End its name with {' or '.join(suffixes)}.")
    check_writable(path)


def check_writable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}. Name a file in a writable folder.")
