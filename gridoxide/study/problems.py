"""Turns what is wrong with a study into messages in the file's own terms."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from gridoxide.errors import suggestion
from gridoxide.study.actions import Action, Event
from gridoxide.study.coupling import AreaTable, PortTable, Profile
from gridoxide.study.grid import GridTable
from gridoxide.study.helics import HelicsTable
from gridoxide.study.models import ModelChange
from gridoxide.study.relays import Relay, StagedAction
from gridoxide.study.schema import FmuTable, InterfaceTable, SolverTable, Study
from gridoxide.study.screen import ScreenTable
from gridoxide.study.table import Location, Problem, Table, Written, alternatives

# A misplaced key that several tables have is sent to the first: these, and then the study's others.
_USUAL_HOMES: tuple[type[Table], ...] = (
    Study,
    GridTable,
    SolverTable,
    Event,
    Relay,
    ModelChange,
    InterfaceTable,
    HelicsTable,
    PortTable,
    Profile,
    AreaTable,
    ScreenTable,
    FmuTable,
)
_LONGEST_QUOTE = 60


def describe_problems(
    written: Written, errors: Sequence[ErrorDetails], root: type[Table] = Study
) -> dict[str, Location]:
    """A line for each problem, with its key, table by table: pydantic's `errors`, and conflicts."""
    tables = {at: (table, keys) for at, table, keys in _tables(root, written, ())}
    found: dict[Location, list[Problem]] = {at: [] for at in tables}
    for error in errors:
        at = max((at for at in tables if error["loc"][:-1][: len(at)] == at), key=len)
        table, keys = tables[at]
        key = str(error["loc"][len(at)])
        found[at].append(Problem(key, _explain(table, keys, key, error)))
    for at, (table, keys) in tables.items():
        for problem in table.conflicts(keys):
            found[at + problem.within].append(problem)
    # One wrong value fails once for each member of a union, and makes one line.
    return {f"{_place(at, key)}: {text}": (*at, key) for at in found for key, text, _ in found[at]}


def _tables(
    table: type[Table], written: Any, at: Location
) -> Iterator[tuple[Location, type[Table], Written]]:
    """Every table of the file that stands where the schema has one."""
    if not isinstance(written, dict):
        return
    yield at, table, written
    fields = table.known_keys()
    for key, value in written.items():
        if key not in fields or (inner := _inner_table(fields[key])) is None:
            continue
        if inner in alternatives(fields[key].annotation):
            yield from _tables(inner, value, (*at, key))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from _tables(inner, item, (*at, key, index))


def _members(field: FieldInfo) -> Iterator[Any]:
    """The types of its value, or of a list's entries."""
    for each in alternatives(field.annotation):
        yield get_args(each)[0] if get_origin(each) is list else each


def _inner_table(field: FieldInfo) -> type[Table] | None:
    classes = (member for member in _members(field) if isinstance(member, type))
    return next((member for member in classes if issubclass(member, Table)), None)


def _words(field: FieldInfo) -> list[str]:
    choices = (member for member in _members(field) if get_origin(member) is Literal)
    return [word for choice in choices for word in get_args(choice)]


def _place(at: Location, key: str) -> str:
    inner: list[str | int]
    match at:
        case (name, int(index), part, int(number), *inner):
            table = f"[[{name}]] {index + 1}, [[{name}.{part}]] {number + 1}, "
        case (name, int(index), *inner):
            table = f"[[{name}]] {index + 1}, "
        case (group, name, int(index), part, int(number), *inner):
            table = f"[[{group}.{name}]] {index + 1}, [[{group}.{name}.{part}]] {number + 1}, "
        case (group, name, int(index), *inner):
            table = f"[[{group}.{name}]] {index + 1}, "
        case ("helics", name, *inner):
            table = f"[helics.{name}], "
        case (name, *inner):
            table = f"[{name}], "
        case _:
            table, inner = "", []
    return f"{table}key '{'.'.join(map(str, [*inner, key]))}'"


def _explain(table: type[Table], written: Written, key: str, error: ErrorDetails) -> str:
    field = table.known_keys().get(key)
    if field is None:
        return _unknown_key(table, key)
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    words = _words(field)
    wanted = field.description or "one of " + ", ".join(f'"{word}"' for word in words)
    if key not in written:
        return f"missing. Write {wanted}."
    value = written[key]
    nearest = suggestion(value.lower(), words) if isinstance(value, str) else ""
    return f"cannot be {_quoted(value)}.{nearest} Write {wanted}."


def _unknown_key(table: type[Table], key: str) -> str:
    if table in (Relay, Action, StagedAction) and key == "t":
        return "only an [[event]] has a time. Remove it; a relay waits for its 'delay'."
    if table is Relay and key in Action.known_keys():
        return "belongs to the relay's action. Move it into action = { ... }."
    if table.heading.lstrip("[").startswith("helics."):
        return f"unknown.{suggestion(key.lower(), table.known_keys())} {_keys_here(table)}"
    others = filter(None, map(_inner_table, Study.known_keys().values()))
    for home in (*_USUAL_HOMES, *others):
        if key in home.known_keys():
            return f"is in the wrong table. Move it to {home.heading}."
    if nearest := suggestion(key.lower(), table.known_keys()):
        return f"unknown.{nearest}"
    for home in _USUAL_HOMES:
        if nearest := suggestion(key.lower(), home.known_keys()):
            return f"unknown.{nearest} That goes in {home.heading}. {_keys_here(table)}"
    return f"unknown. Remove it. {_keys_here(table)}"


def _keys_here(table: type[Table]) -> str:
    return f"The keys here are {', '.join(table.known_keys())}."


def _quoted(value: Any) -> str:
    """A value about as TOML spells it."""
    if isinstance(value, float):
        return repr(value)
    text = json.dumps(value, ensure_ascii=False, default=str, separators=(", ", " = "))
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."
