"""The tables of a MATPOWER case file.

The file is a MATLAB program, and code in it could change its tables. So every statement is checked
to be plain data.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from pathlib import Path

import numpy as np

from gridoxide.errors import InputError
from gridoxide.formats import tokens
from gridoxide.network.grid import Flags, Reals

_BLOCK_MARK = re.compile(r"^[ \t]*%([{}])[ \t]*$", re.M)
_TEXT_OR_COMMENT = re.compile(r"""'(?:[^'\n]|'')*'|"(?:[^"\n]|"")*"|[%#].*""")
_SET_ASIDE = re.compile(r"'\0(\d+)'")  # no case file holds that character
_STATEMENT = re.compile(
    r"""[\s;]*(?:
        function\s+(?P<result>\w+)\s*=.* | (?:end|endfunction|(?P<stop>return))\b
        | (?P<variable>\w+)\.(?P<name>[\w.]+)\s*=\s*
          (?P<value>\[[^\]]*\]|\{[^}]*\}|[^\s;\[{]+)[ \t]*(?=[;\n]|\Z)
        | \Z
    )""",
    re.X,
)
_PLAIN_CASE = "Write plain tables with MATPOWER: savecase('plain.m', loadcase('{}'))."
_LARGEST = 1e12  # far beyond real data; infinite limits are cut to it


@dataclass(frozen=True)
class Table:
    path: Path
    name: str
    lines: list[int]  # of each row
    columns: dict[str, Reals]

    def __getitem__(self, column: str) -> Reals:
        return self.columns[column]

    def require(self, column: str, holds: Flags, expected: str) -> None:
        if not holds.all():
            row = int(np.argmin(holds))
            raise InputError(
                f"{tokens.place(self.path, self.lines[row])}: {column} in mpc.{self.name} is "
                f"{self[column][row]:g}, but must be {expected}.\nCorrect it, or remove the row."
            )

    def integers(self, column: str) -> list[int]:
        values = self[column]
        self.require(column, (values % 1 == 0) & (abs(values) < 2**31), "a whole number below 2^31")
        return list(map(int, values.tolist()))


class CaseFile:
    def __init__(self, path: Path):
        self.path = path
        self._texts: list[str] = []
        found = _assignments(path, self._set_aside)
        self._assignments = {name: (line, value) for name, line, value in found}

    def __contains__(self, name: str) -> bool:
        return name in self._assignments

    def positive(self, name: str) -> float:
        line, text = self._assignment(name)
        value = tokens.to_number(text)
        if value is None or not 1 / _LARGEST < value < _LARGEST:
            raise self._error(line, f"mpc.{name} is {tokens.shown(text)}, not a number above zero")
        return value

    def texts(self, name: str) -> list[str]:
        """The entries of a cell array of text."""
        quoted = (self._texts[int(n)] for n in _SET_ASIDE.findall(self._assignment(name)[1]))
        return [each[1:-1].replace(2 * each[0], each[0]).strip() for each in quoted]

    def _set_aside(self, found: re.Match[str]) -> str:
        """Text may hold any mark, so its number stands in for it. A comment is dropped."""
        if found[0][0] in "%#":
            return ""
        self._texts.append(found[0])
        return f"'\0{len(self._texts) - 1}'"

    def table(self, name: str, column_names: str) -> Table:
        """The first columns of a matrix, under MATPOWER's names."""
        start, text = self._assignment(name)
        if not text.startswith("["):
            raise self._error(start, f"mpc.{name} is not a matrix")
        rows = list(_rows(start, text[1:-1]))
        lines, names = [line for line, _ in rows], column_names.split()
        words = [row for _, row in rows]
        for line, row in zip(lines, words, strict=True):
            if len(row) != len(words[0]) or len(row) < len(names):
                expected = max(len(words[0]), len(names))
                raise InputError(
                    f"{tokens.place(self.path, line)}: this row of mpc.{name} has {len(row)} "
                    f"columns, not {expected}.\nGive every row all its columns."
                )
        used = {each: position for position, each in enumerate(names) if each != "-"}
        cells = list(chain.from_iterable(map(itemgetter(*used.values()), words)))
        columns = self._numbers(name, cells, lines, len(used)).clip(-_LARGEST, _LARGEST).T
        return Table(self.path, name, lines, dict(zip(used, columns, strict=True)))

    def _numbers(self, name: str, words: list[str], lines: list[int], width: int) -> Reals:
        try:
            values = np.fromiter(map(float, words), float, len(words))
        except ValueError:
            values = np.fromiter(map(_number_or_nan, words), float, len(words))
        if len(bad := np.flatnonzero(np.isnan(values))):
            word, line = words[bad[0]], lines[bad[0] // width]
            with suppress(ValueError):
                word = str(float(word))  # any spelling of NaN
            raise self._error(line, f"{tokens.shown(word)} is not a plain number")
        return np.asarray(values.reshape(-1, width) + 0.0)  # which makes -0 a plain 0

    def _assignment(self, name: str) -> tuple[int, str]:
        if name not in self:
            raise InputError(
                f"{self.path.name} has no mpc.{name}.\n"
                "Give a whole MATPOWER case, in version 2 of its format."
            )
        return self._assignments[name]

    def _error(self, line: int, problem: str) -> InputError:
        place = tokens.place(self.path, line)
        problem = _SET_ASIDE.sub("''", problem)
        return InputError(f"{place}: {problem}.\n{_PLAIN_CASE.format(self.path.stem)}")


def _number_or_nan(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan


def _assignments(
    path: Path, set_aside: Callable[[re.Match[str]], str]
) -> Iterator[tuple[str, int, str]]:
    """The field name, line and value of each assignment."""
    text = "\n".join(tokens.read_lines(path))
    text = _without_block_comments(text)
    text = _TEXT_OR_COMMENT.sub(set_aside, text)
    first = re.search(r"\b(\w+)\.bus\s*=", text)
    script_result = first[1] if first and not re.search(r"\bmpc\.bus\b", text) else "mpc"
    position, line, result = 0, 1, ""
    while position < len(text):
        statement = _STATEMENT.match(text, position)
        if statement is None:
            raise _not_data(path, text, position)
        if statement["stop"] or (result and statement["result"]):
            return  # MATLAB runs nothing after a return, nor a second function
        result = result or statement["result"] or ""
        if statement["name"] and statement["variable"] == (result or script_result):
            value_line = line + text.count("\n", position, statement.start("value"))
            yield statement["name"], value_line, statement["value"]
        line += text.count("\n", position, statement.end())
        position = statement.end()


def _not_data(path: Path, text: str, position: int) -> InputError:
    rest = text[position:].lstrip("; \t\n")
    place = tokens.place(path, 1 + text.count("\n", 0, len(text) - len(rest)))
    if rest.count("[") > rest.count("]") or rest.count("{") > rest.count("}"):
        return InputError(
            f"{place}: the table that starts here is never closed.\n"
            "End it with '];', or check whether the file was cut short."
        )
    statement = tokens.shown(_SET_ASIDE.sub("''", rest.partition("\n")[0].strip()))
    return InputError(
        f"{place}: {statement} is not plain data, and MATLAB code cannot be run here.\n"
        + _PLAIN_CASE.format(path.stem)
    )


def _rows(first_line: int, text: str) -> Iterator[tuple[int, list[str]]]:
    """The words of each row of a matrix, and the line on which it ends."""
    unfinished = ""
    for line, written in enumerate(text.replace(",", " ").split("\n"), start=first_line):
        data, continued, _ = written.partition("...")
        *rows, unfinished = (unfinished + data + (" " if continued else ";")).split(";")
        for row in rows:
            if words := row.split():
                yield line, words


def _without_block_comments(text: str) -> str:
    """They nest, and one left open runs to the end. Their lines stay, empty, for the numbering."""
    parts, depth = _BLOCK_MARK.split(text), 0
    for place in range(1, len(parts), 2):
        depth = max(depth + (1 if parts[place] == "{" else -1), 0)
        parts[place] = ""
        if depth:
            parts[place + 1] = "\n" * parts[place + 1].count("\n")
    return "".join(parts)
