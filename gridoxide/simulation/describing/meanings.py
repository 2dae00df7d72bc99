"""What an attribute means, whichever element has it. The words are in the two TOML files."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from gridoxide.devices import DeviceModel
from gridoxide.devices.signals import Direction
from gridoxide.language.model import Model, Part

Use = Direction | Literal["parameter"]
ENDS = "from", "to"


class Entry(NamedTuple):
    """One row of the docs' tables. `{end}` may stand in its attribute and its meaning."""

    direction: str
    table: str
    prefixes: list[str]
    attribute: str
    is_listed: bool
    unit: str
    meaning: str  # in Markdown


def entries() -> Iterator[Entry]:
    for direction, tables in _read("attributes").items():
        for table, kinds in tables.items():
            for prefixes, rows in kinds.items():
                for key, (unit, meaning) in rows.items():
                    name = key.removesuffix("°")
                    yield Entry(
                        direction, table, prefixes.split(", "), name, name == key, unit, meaning
                    )


@cache
def own_attributes() -> dict[tuple[str, str, str], Entry]:
    """Those of the elements themselves, by direction, prefix and attribute."""
    return {
        (entry.direction, prefix, entry.attribute.format(end=end)): entry._replace(
            meaning=_plain(entry.meaning.format(end=f"`{end}`"))
        )
        for entry in entries()
        for prefix in entry.prefixes
        for end in ENDS
    }


def of_model(model: type[DeviceModel], name: str, use: Use) -> str:
    """A field, a variable or an input, with the model that has it."""
    whose = f"the {model.role or 'model'} {model.__name__}"
    if use == "parameter":
        field = next(each for key, each in model.parameters.items() if key.lower() == name)
        return f"{_plain(field.description)} (parameter {name.upper()} of {whose})"
    noun = "variable" if use == "output" else "input"
    if meaning := of_variable(model, name, use):
        return f"{_plain(meaning)} ({noun} {name} of {whose})"
    summary = " ".join((model.__doc__ or "").strip().partition("\n\n")[0].split()).rstrip(".")
    return f"{noun} {name} of {whose}" + (f" ({summary})" if summary else "")


def of_variable(model: type[Model], name: str, direction: Direction) -> str:
    """In Markdown. It is empty where a user's model does not say."""
    tables = _read("model_variables")[direction]
    # A user's model may give a common name, such as `error`, a meaning of its own.
    bases = [each for each in model.__mro__ if each.__module__.startswith("gridoxide.devices.")]
    is_borrowed = not any(each.parameters for each in bases if issubclass(each, Model))
    places = [each.__name__ for each in bases] + [_folder(each) for each in bases]
    found = [getattr(model, "meanings", {})]
    found += [] if is_borrowed else [tables.get(place, {}) for place in places]
    for table in [*found, tables["any"] if name in _COMMON or not is_borrowed else {}]:
        if name in table:
            return str(table[name])
    for label, prefix, inner in _parts(model):
        if name.startswith(prefix) and (own := of_variable(inner, name[len(prefix) :], direction)):
            return f"{label}: {own}"
    return ""


_COMMON = "tripped", "blocked"  # every model that fires events has them


def _parts(model: type[Model]) -> Iterator[tuple[str, str, type[Model]]]:
    for base in model.__mro__:
        for item in vars(base).values():
            if isinstance(item, Part):
                yield item._label, item._prefix, item._model


def _folder(model: type) -> str:
    return model.__module__.split(".")[-2]


def _plain(markdown: str) -> str:
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown).replace("`", "'")


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))
