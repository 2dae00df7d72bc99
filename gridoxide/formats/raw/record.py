"""One line of a RAW file, whose fields are read by name and checked as they are read."""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from gridoxide.errors import InputError
from gridoxide.formats import tokens
from gridoxide.formats.raw.quotes import with_inner_quotes

# Far outside real data, and near enough that no conversion to per unit can overflow.
_LARGEST = 1e40
_SMALLEST_POSITIVE = 1e-9
_LARGEST_INTEGER = 2**31 - 1


@cache
def positions_of(field_names: str) -> dict[str, int]:
    return {name: position for position, name in enumerate(field_names.split())}


@dataclass(slots=True)
class Record:
    """A getter's `default` stands in for a field left out; with none, the field is required."""

    path: Path
    line: int
    kind: str
    positions: dict[str, int]
    fields: list[str]
    following: list["Record"] = field(default_factory=list)  # a long record's other lines

    @property
    def where(self) -> str:
        return f"line {self.line}"

    @property
    def place(self) -> str:
        return f"{self.path.name} {self.where}"

    def field_label(self, name: str) -> str:
        return f"field {self.positions[name] + 1}"

    def error(self, problem: str, cure: str) -> InputError:
        return InputError(f"{self.place}: {problem}.\n{cure}.")

    def without(self, *names: str) -> "Record":
        """With these fields at their defaults, since nothing will use them."""
        kept = {name: at for name, at in self.positions.items() if name not in names}
        return replace(self, positions=kept)

    def has_extra_fields(self) -> bool:
        return len(self.fields) > len(self.positions) and "..." not in self.positions

    def text(self, name: str) -> str:
        position = self.positions.get(name, len(self.fields))
        return tokens.unquoted(self.fields[position]) if position < len(self.fields) else ""

    def label(self, name: str) -> str:
        """A name for people, with the quote marks that the file has inside it."""
        return with_inner_quotes(self.text(name))

    def id(self, name: str) -> str:
        return tokens.identifier(self.text(name))

    def real(self, name: str, default: float | None = None) -> float:
        token = self.text(name)
        if not token:
            if default is None:
                raise self.error(
                    f"the {self.kind} record has no {name}, which has no default",
                    f"Give it as {self.field_label(name)}",
                )
            return default
        value = tokens.to_number(token)
        if value is None:
            raise self.wrong(name, "a number")
        if abs(value) > _LARGEST:
            raise self.wrong(name, f"no larger than {_LARGEST:g}")
        return value

    def pair(self, real_name: str, imaginary_name: str) -> complex:
        return complex(self.real(real_name, 0.0), self.real(imaginary_name, 0.0))

    def positive(self, name: str, default: float) -> float:
        """A base or ratio. Programs write 0 for one that is not set, so 0 is the default too."""
        value = self.real(name, 0.0)
        if value == 0.0:
            return default
        if value < _SMALLEST_POSITIVE:
            raise self.wrong(name, "above zero")
        return value

    def reactive_power(self, factor_name: str, active_power: float) -> float:
        """At the power factor in that field."""
        factor = self.real(factor_name, 1.0)
        if not 1e-6 < abs(factor) <= 1:
            raise self.wrong(factor_name, "a power factor from -1 to 1, other than 0")
        return active_power * math.sqrt(1 - factor**2) / factor

    def integer(self, name: str, default: int | None = None) -> int:
        value = self.real(name, default)
        if value != int(value) or abs(value) > _LARGEST_INTEGER:
            raise self.wrong(name, "a whole number below 2^31")
        return int(value)

    def tag(self, name: str, default: int) -> int:
        """The number of an owner or the like, which few studies use, and so is not checked."""
        value = tokens.to_number(self.text(name))
        return default if value is None or abs(value) > _LARGEST_INTEGER else int(value)

    def code(self, name: str, default: int, allowed: range) -> int:
        value = self.integer(name, default)
        if value not in allowed:
            raise self.wrong(name, f"{', '.join(map(str, allowed[:-1]))} or {allowed[-1]}")
        return value

    def status(self, name: str) -> bool:
        return self.code(name, 1, range(2)) == 1

    def wrong(self, name: str, expected: str) -> InputError:
        return self.error(
            f"{name} ({self.field_label(name)}) of the {self.kind} record is "
            f"{tokens.shown(self.text(name))}, but must be {expected}",
            self.cure,
        )

    @property
    def cure(self) -> str:
        return (
            f"Correct it; if this is no {self.kind} record, check the version in the header and "
            "the 0 that ends each section above"
        )
