"""PSS/E dynamic data: records of `BUS 'MODEL' ID fields... /`. The reader knows no model."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gridoxide.errors import InputError, listing
from gridoxide.formats import tokens

_BUS_NUMBER = re.compile(r"[+-]?([0-9]{1,9})")
_MODEL_NAME = re.compile(r"[A-Z]\w*", re.ASCII)
_RECORD_START = re.compile(r"""\s*[0-9]+[\s,]*['"] *[A-Za-z]\w{3,} *['"]""")
_SEPARATOR_LINE = re.compile(r"\s*[-=*_~+] ?[-=*_~+]")
_COMMENTED_RECORD = re.compile(r"\s*(?:/+|@!|#+|!+)" + _RECORD_START.pattern + r"[^/]*$")
_END_MARKS = ("0", "Q", "END")


@dataclass(frozen=True)
class DyrRecord:
    bus: int  # 0 where the record does not start with a bus number
    model: str  # upper case, no padding
    id: str  # as Units.id
    fields: tuple[str, ...]  # what follows the id, unquoted; "" for a field left empty
    line: int  # where the record starts
    path: Path
    first: str = ""  # what it starts with, unquoted: a bus, another number, or a DC line's name

    @property
    def place(self) -> str:
        return tokens.place(self.path, self.line)

    def numbers(self) -> list[float]:
        """Every field as a finite number."""
        return [self.number(position) for position in range(len(self.fields))]

    def number(self, position: int) -> float:
        token = self.fields[position]
        value = tokens.to_number(token)
        if value is None:
            found = f"{tokens.shown(token)}, which is not a finite number" if token else "empty"
            raise InputError(
                f"{self.place}: field {position + 1} after the id of {self.model} is {found}.\n"
                "Write a number there, such as 0.05 or 5E-2."
            )
        return value


def read_dyr(path: Path, warn: Callable[[str], None] = warnings.warn) -> list[DyrRecord]:
    """The records of a DYR file, in file order."""
    texts = tokens.read_lines(path)
    if strays := list(_stray_lines(texts)):
        warn(
            f"{path.name}: separator lines, and the rest of records whose first line is a "
            f"comment, are left out: {listing([f'line {row + 1}' for row in strays])}."
        )
    for row in strays:
        texts[row] = ""
    records = [
        _record(fields, line, path)
        for line, fields in _split_records(path, texts)
        if fields and not _is_end_mark(fields)
    ]
    if not records:
        raise InputError(
            f"{path.name} holds no records.\nGive a DYR file with a model for each running unit."
        )
    return records


def _is_end_mark(fields: list[str]) -> bool:
    return len(fields) == 1 and fields[0].upper() in _END_MARKS


def _stray_lines(texts: list[str]) -> Iterator[int]:
    is_inside, is_orphan = False, False  # a record; one whose first line is a comment
    for row, text in enumerate(texts):
        data, slash, _ = ("", "", "") if tokens.is_comment(text) else text.partition("/")
        fields = data.replace(",", " ").split()
        if _SEPARATOR_LINE.match(text) and not re.search("['\"].*['\"]", data):
            yield row
        elif not fields and not is_inside:
            is_orphan |= bool(_COMMENTED_RECORD.match(text))
        elif is_orphan and None not in map(tokens.to_number, fields):
            yield row
            is_orphan = not slash
        else:
            is_inside, is_orphan = not slash, False


def _split_records(path: Path, texts: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its fields."""
    start = 0
    parts: list[str] = []
    for line, text in enumerate(texts, start=1):
        if not text.strip() or tokens.is_comment(text):
            continue
        data, ended = tokens.cut_at_slash(text, path, line)
        if not parts:
            start = line
        # Only a user model's record names a second model, which may fall on a later line.
        elif _RECORD_START.match(data) and "USR" not in parts[0].upper():
            raise InputError(
                f"{tokens.place(path, start)}: no '/' ends this record before the next one, on "
                f"line {line}.\nAdd the '/'; if this line is a comment, start it with '/'."
            )
        parts.append(data)
        if ended:
            yield start, tokens.split_fields("\n".join(parts))
            parts = []
    if parts and not _is_end_mark(tokens.split_fields("\n".join(parts))):
        raise InputError(
            f"{tokens.place(path, start)}: the file ends inside the record that starts here.\n"
            "End the record with '/', or check whether the file was cut short."
        )


def _record(fields: list[str], line: int, path: Path) -> DyrRecord:
    first, model, unit = [*fields, "", ""][:3]
    model = tokens.unquoted(model).upper()
    if not _MODEL_NAME.match(model):
        raise InputError(
            f"{tokens.place(path, line)}: a record starts with a bus, a model name and an id, but "
            f"this one starts {tokens.shown(' '.join(fields[:3]))}.\n"
            "Correct it, or remove a '/' that ends the record above too early."
        )
    bus = _BUS_NUMBER.fullmatch(tokens.unquoted(first))
    return DyrRecord(
        bus=int(bus[1]) if bus else 0,
        model=model,
        id=tokens.identifier(unit),
        fields=tuple(map(tokens.unquoted, fields[3:])),
        line=line,
        path=path,
        first=tokens.unquoted(first),
    )
