"""The file from which an interrupted sweep resumes: a header, then a JSON line for each row."""

import json
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.errors import GridoxideError, InputError
from gridoxide.writing import LineFile, writing

FORMAT, VERSION = "gridoxide screen", 1


class Ledger:
    """`study` is a digest of what all rows depend on, and a row's key one of all the rest.

    `models` has digests of the build and of users' models as traced, since a model's file may read
    others. The second says nothing under another build.
    """

    def __init__(self, path: Path, study: str, models: dict[str, str]):
        self.path = path
        self.rows: dict[str, Outcome] = {}
        with writing(path):
            content = path.read_bytes() if path.is_file() else b""
        if content:
            self._read(content, study, models)
            # A process killed as it wrote leaves part of a line.
            self._append(b"" if content.endswith(b"\n") else b"\n")
            return
        try:
            self._append(_line({"format": FORMAT, "version": VERSION, "study": study} | models))
        except GridoxideError:
            with suppress(OSError):
                path.unlink()
            raise

    def add(self, key: str, outcome: Outcome) -> None:
        self._append(_line({"key": key, "row": asdict(outcome)}))
        self.rows[key] = outcome

    def _append(self, line: bytes) -> None:
        with closing(LineFile(self.path, append=True)) as file:
            file.add(line)

    def _read(self, content: bytes, study: str, models: dict[str, str]) -> None:
        first, *lines = content.splitlines()
        header = None
        with suppress(ValueError):
            header = json.loads(first)
        cure = "Delete it to start afresh, or give --out another name."
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise InputError(f"{self.path} is not the record of a sweep.\n{cure}")
        if header.get("version") != VERSION:
            raise InputError(
                f"{self.path} is version {header.get('version')}, but this release reads only "
                f"version {VERSION}.\nUpgrade gridoxide. Or: {cure}"
            )
        if header.get("study") != study:
            raise InputError(
                f"{self.path} holds a sweep of another study, or of this one before its grid, "
                f"relays or settings changed.\n{cure}"
            )
        if models and header.get("build") == models["build"] and header | models != header:
            raise InputError(
                f"{self.path} holds a sweep from before one of your models changed.\n{cure}"
            )
        for line in lines:
            # The contingency of a damaged line is simply run again.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self.rows[entry["key"]] = Outcome(**entry["row"])


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry).encode() + b"\n"
