"""`--set KEY=VALUE`: finds the key in a study's tables, and reads the value as that key needs."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from gridoxide.errors import InputError
from gridoxide.study.origin import Assignment
from gridoxide.study.schema import Study
from gridoxide.study.table import Table, alternatives, flattened


def assign(tables: dict[str, Any], text: str) -> Assignment:
    """Change `tables`. Whether the key exists and takes the value is checked later."""
    key, _, value = (part.strip() for part in text.partition("="))
    parts = re.sub(r"""["']""", "", key).split(".")
    if not value or not all(parts):
        raise InputError(f"--set {text}: write KEY=VALUE, such as --set solver.step=0.001.")
    location: list[str | int] = []
    holder: Any = tables
    step: Any
    wanted: Any = Study
    while True:
        step, wanted = _step(holder, wanted, parts, text)
        location.append(step)
        if not parts or wanted is None:
            holder[step] = _read(value, wanted)
            return Assignment(text, tuple(location), holder[step])
        kinds = _kinds(wanted)
        if list not in kinds and dict not in kinds and Table not in kinds:
            above = key.removesuffix("." + ".".join(parts))
            raise InputError(f"--set {text}: {above} has no keys of its own. Write {above}=VALUE.")
        shape = list if list in kinds else dict
        present = holder[step] if isinstance(holder, list) else holder.get(step)
        if not isinstance(present, shape):
            # A lone value, where a list may stand, is its first entry.
            holder[step] = [present] if shape is list and present is not None else shape()
        holder = holder[step]


def _step(holder: Any, wanted: Any, parts: list[str], text: str) -> tuple[str | int, Any]:
    """Take the next key or position off `parts`. Also returns its type; None if it is unknown."""
    kinds = _kinds(wanted)
    if list in kinds:
        number, count = parts.pop(0), len(holder)
        if not (re.fullmatch("[0-9]{1,9}", number) and 1 <= int(number) <= count + 1):
            existing = f"from 1 to {count}, or {count + 1}" if count else "1"
            raise InputError(
                f"--set {text}: this list has no entry '{number}'.\n"
                f"Give an entry's number there: {existing} to add one."
            )
        if int(number) > count:
            holder.append(None)
        return int(number) - 1, get_args(kinds[list])[0]
    if dict in kinds:
        # Such keys hold dots themselves. The new one goes last, since order counts in [parameters].
        name, parts[:] = ".".join(parts), []
        others = {key: value for key, value in flattened(holder) if key != name}
        holder.clear()
        holder.update(others)
        return name, get_args(kinds[dict])[1]
    field = kinds[Table].known_keys().get(name := parts.pop(0))
    return name, field.annotation if field else None


def _read(text: str, wanted: Any) -> Any:
    """As TOML; but a shell takes quotes away, so text needs none, alone or in a list."""
    kinds = _kinds(wanted)
    only_text = kinds.keys() <= {str, Path, Literal}
    with suppress(ValueError, RecursionError):
        (value,) = tomllib.loads(f"value = {text}").values()
        if isinstance(value, str) or not only_text:
            return [value] if kinds.keys() == {list} and not isinstance(value, list) else value
    if list in kinds and "{" not in text and (len(kinds) == 1 or text.startswith("[")):
        entries = text.removeprefix("[").removesuffix("]").split(",")
        return [_read(each.strip(), get_args(kinds[list])[0]) for each in entries]
    if float in kinds:
        with suppress(ValueError):
            return float(text)  # TOML has no .5
    return text


def _kinds(wanted: Any) -> dict[Any, Any]:
    """The types that a key takes, each under its general kind: list[str] under list."""
    return {
        Table
        if isinstance(each, type) and issubclass(each, Table)
        else get_origin(each) or each: each
        for each in alternatives(wanted)
    }
