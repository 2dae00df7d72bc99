"""A config's text as sections, which remember what has not been read from them."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gridoxide import InputError
from gridoxide_federate.broker.library import lib

_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
Kind = type | tuple[type, ...]


def normalised(key: str) -> str:
    """One form for a key that HELICS spells `core_type`, `coreType` or `coretype`."""
    return key.replace("_", "").lower()


class Section:
    def __init__(self, written: Any, place: str, family: list["Section"] | None = None):
        if not isinstance(written, dict):
            raise InputError(f"{place} must be a JSON object, in braces, or a TOML table.")
        self.written, self.place = written, place
        self._unread = dict.fromkeys(written)
        self._family = [] if family is None else family
        self._family.append(self)

    def inner(self, written: Any, name: str) -> "Section":
        return Section(written, f"{self.place}, {name}", self._family)

    def take(self, kind: Kind, *names: str) -> Any:
        """The value of the first of these keys that is there."""
        found = [key for name in names for key in self.written if normalised(key) == name]
        for key in found:
            if not isinstance(value := self.written[key], kind):
                raise self._bad_value(key, value)
        if not found:
            return None
        self._unread.pop(found[0], None)
        return self.written[found[0]]

    def peek(self, name: str) -> Any:
        return next((value for key, value in self.written.items() if normalised(key) == name), None)

    def take_section(self, name: str) -> "Section | None":
        """The section under this key, or None if the key holds something else."""
        is_section = isinstance(self.peek(name), dict)
        return self.inner(self.take(dict, name), name) if is_section else None

    def names(self, *plurals: str) -> list[str]:
        """The names under these keys. Each may be singular or plural, and hold a name or a list."""
        names: list[Any] = []
        for key in dict.fromkeys(k for each in plurals for k in (each, each.removesuffix("s"))):
            given = self.take((str, list), key) or []
            names += [given] if isinstance(given, str) else given
            if not all(isinstance(name, str) and name for name in names):
                raise InputError(f"{self.place}: '{key}' must hold names, in quotes. Correct it.")
        return list(dict.fromkeys(names))

    def entries(self, name: str) -> Iterator["Section"]:
        given = self.take((list, dict), name) or []
        for number, written in enumerate(given.values() if isinstance(given, dict) else given, 1):
            yield self.inner(written, f"{name} {number}")

    def switches(self, index_of: Callable[[bytes], int], wanted: set[int]) -> dict[int, int]:
        """The `wanted` flags or options by HELICS's own numbers, as keys or listed in `flags`."""
        found = {}
        for key in [key for key in self._unread if index_of(_encoded(key)) in wanted]:
            value = self.take((bool, int, str), normalised(key))
            number = lib.helicsGetOptionValue(_encoded(value)) if isinstance(value, str) else value
            if not 0 <= number < 2**31:
                raise self._bad_value(key, value)
            found[index_of(_encoded(key))] = int(number)
        for flag in (each.strip() for listed in self.names("flags") for each in listed.split(",")):
            if (index := index_of(_encoded(flag.removeprefix("-")))) in wanted:
                found[index] = int(not flag.startswith("-"))
            else:
                self.ignore(flag)
        return found

    def ignore(self, what: str) -> None:
        self._unread[what] = None

    def unread(self) -> list[str]:
        """The keys that nothing has read, in any section of the file."""
        return list(dict.fromkeys(key for each in self._family for key in each._unread))

    def _bad_value(self, key: str, value: Any) -> InputError:
        return InputError(f"{self.place}: '{key}' cannot be {value!r:.40}. Correct it.")


def layers(path: Path | None) -> list[Section]:
    """The file's top, and each `helics` section within, which overrides what is outside it."""
    sections = [Section(_load(path) if path else {}, str(path))]
    while inner := sections[-1].take_section("helics"):
        sections.append(inner)
    return sections


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _load(path: Path) -> Any:
    is_toml = path.suffix.lower() in (".toml", ".ini")  # as HELICS tells them apart
    try:
        text = path.read_text(encoding="utf-8-sig")
        if is_toml:
            return tomllib.loads(text)
        return json.loads(_JSON_COMMENT.sub(lambda m: m[1] or "\n" * m[0].count("\n"), text))
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}.\nGive a JSON or TOML file."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.\nSave it with the UTF-8 encoding.") from None
    except (ValueError, RecursionError) as error:
        cure = "Correct it." if is_toml else "Correct it, or end its name in .toml if it is TOML."
        kind = "TOML" if is_toml else "JSON"
        raise InputError(f"{path} is not valid {kind}: {error}.\n{cure}") from None
