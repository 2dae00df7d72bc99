"""Named groups of arrays and numbers that Python and compiled code share.

Compiled code receives a struct as one pointer to a table with an address and a length for each
field. A call therefore costs the same however many arrays the struct holds.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, dataclass_transform, get_type_hints

import numpy as np
from numpy.typing import NDArray

WORDS_PER_FIELD = 2


@dataclass(frozen=True)
class Storage:
    dtype: type
    saved: bool  # part of a snapshot
    scalar: bool = False


Floats = Annotated[NDArray[np.float64], Storage(np.float64, saved=True)]
Ints = Annotated[NDArray[np.int32], Storage(np.int32, saved=True)]
# Fixed once built.
Constants = Annotated[NDArray[np.float64], Storage(np.float64, saved=False)]
Indices = Annotated[NDArray[np.int32], Storage(np.int32, saved=False)]
Addresses = Annotated[NDArray[np.int64], Storage(np.int64, saved=False)]
# Written before it is read, so a snapshot can leave it out.
Scratch = Constants
IntScratch = Indices
Unsaved = Annotated[int, Storage(np.int64, saved=False, scalar=True)]

_PLAIN = {
    float: Storage(np.float64, saved=True, scalar=True),
    int: Storage(np.int64, saved=True, scalar=True),
    bool: Storage(np.bool_, saved=True, scalar=True),
}


@dataclass(frozen=True)
class Field:
    word: int  # where it starts in its struct's table
    kind: "Storage | type[Struct]"


class _Number:
    """Shows a one-element array as a plain number."""

    def __init__(self, name: str):
        self.name = name

    def __get__(self, struct: "Struct", owner: type) -> Any:
        return struct.__dict__[self.name].item()

    def __set__(self, struct: "Struct", value: float) -> None:
        struct.__dict__[self.name][0] = value


@dataclass_transform(kw_only_default=True)
class Struct:
    """Declare fields as for a dataclass. Plain `float`, `int` and `bool` fields are saved."""

    fields: ClassVar[dict[str, Field]]
    words: ClassVar[int]
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls.fields, cls.words, cls._defaults = {}, 0, {}
        hints = get_type_hints(cls, include_extras=True)
        for name in cls.__annotations__:
            hint = hints[name]
            kind = hint.__metadata__[0] if hasattr(hint, "__metadata__") else _PLAIN.get(hint, hint)
            cls.fields[name] = Field(cls.words, kind)
            cls.words += WORDS_PER_FIELD if isinstance(kind, Storage) else kind.words
            if name in cls.__dict__:
                cls._defaults[name] = cls.__dict__[name]
            if isinstance(kind, Storage) and kind.scalar:
                setattr(cls, name, _Number(name))

    def __init__(self, **given: Any):
        values = self._defaults | given
        if values.keys() != self.fields.keys():
            raise TypeError(f"{type(self).__name__}: check {values.keys() ^ self.fields.keys()}")
        for name, field in self.fields.items():
            value = values[name]
            if isinstance(field.kind, Storage):
                # An array of the right type stays the same object, so two structs can share it.
                value = np.ascontiguousarray(value, dtype=field.kind.dtype)
            self.__dict__[name] = value

    def leaves(self) -> Iterator[tuple["Struct", str, Storage]]:
        """Every array and number in table order, each with the struct that holds it."""
        for name, field in self.fields.items():
            if isinstance(field.kind, Storage):
                yield self, name, field.kind
            else:
                yield from self.__dict__[name].leaves()


def flat_fields(struct: type[Struct], path: str = "") -> Iterator[tuple[str, Storage]]:
    """Every array and number in table order, under a name such as `clock_time`."""
    for name, field in struct.fields.items():
        if isinstance(field.kind, Storage):
            yield path + name, field.kind
        else:
            yield from flat_fields(field.kind, f"{path}{name}_")
