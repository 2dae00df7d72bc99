"""What all the tables of a study file share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic.fields import FieldInfo

SHORTEST_STEP = 1e-6

Written = Mapping[str, Any]
"""A table as TOML gives it. Nothing is known yet about its keys or their types."""

Location = tuple[str | int, ...]
"""The keys and list positions that lead to a table or a value."""

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_]+$")]
Switch = Annotated[bool, Field(description="true or false, without quotes")]


class Problem(NamedTuple):
    """What is wrong with one key, and its cure. `within` leads to the key's own table."""

    key: str
    text: str
    within: Location = ()


class Table(BaseModel):
    """A TOML table. Each field's description ends the sentence "Write ..." in messages."""

    model_config = ConfigDict(
        frozen=True,
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        protected_namespaces=(),
        defer_build=True,  # only a whole study is checked, so no table needs a checker of its own
    )

    heading: ClassVar[str]
    """How a message tells the user where this table's keys go."""

    @classmethod
    def known_keys(cls) -> dict[str, FieldInfo]:
        """The fields, by the names that they have in the file."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @classmethod
    def conflicts(cls, written: Written) -> Iterator[Problem]:
        """Problems that the type of no single field expresses.

        These are not pydantic model validators, which run only once every field is right: the
        user would meet the problems of one file in several rounds.
        """
        return iter(())


@dataclass(frozen=True)
class JoinDottedKeys:
    """For a table whose keys hold dots, which TOML nests unless they are quoted."""

    verb: str = "given"  # for a key that is repeated

    def __call__(self, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        pairs = list(flattened(written))
        for name, count in Counter(name for name, _ in pairs).items():
            if count > 1:
                raise ValueError(f"'{name}' is {self.verb} {count} times. Keep one.")
        return dict(pairs)


Value = TypeVar("Value")
Dotted = Annotated[dict[Name, Value], BeforeValidator(JoinDottedKeys())]
Noise = Annotated[
    Dotted[Annotated[float, Field(ge=0)]],
    Field(description='standard deviations, such as { "bus_*.vm" = 0.001 }'),
]


def flattened(table: Written, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo TOML's nesting of an unquoted `bus_7.dp`."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def alternatives(wanted: Any) -> Iterator[Any]:
    """The types of which a field's value may be one, apart from None."""
    if get_origin(wanted) is Annotated:
        yield from alternatives(get_args(wanted)[0])
    elif get_origin(wanted) in (Union, UnionType):
        for each in get_args(wanted):
            yield from alternatives(each)
    elif wanted is not type(None):
        yield wanted
