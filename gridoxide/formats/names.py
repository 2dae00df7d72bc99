"""Signal names for the elements of a case file."""

import re
from pathlib import Path

from gridoxide.errors import listing

_ODD_CHARACTER = re.compile(r"[^A-Za-z0-9_]")


def joined_name(*parts: object) -> str:
    name = "_".join(map(str, parts))
    return name if name.isascii() and name.isidentifier() else _ODD_CHARACTER.sub("_", name)


def note_text(source: Path, what_was_done: str, elements: list[str]) -> str:
    return f"{source.name}: {what_was_done}: {listing(elements)}."


class Names:
    """Gives out names that are unique and valid in FMI. Repeats get `_2`, `_3` and so on."""

    def __init__(self) -> None:
        self.repeats: list[str] = []
        self._taken: set[str] = set()
        self._last_count: dict[str, int] = {}

    def is_taken(self, *parts: object) -> bool:
        return joined_name(*parts) in self._taken

    def element(self, *parts: object) -> str:
        stem = joined_name(*parts)
        return stem if self._claim_unused(stem) else self._claim(stem + "{}")[0]

    def branch(self, from_number: int, to_number: int, circuit: str) -> tuple[str, str]:
        """A branch's name and its reverse. Either finds the branch, so it claims both."""
        name = joined_name(f"branch_{from_number}_{to_number}_{circuit}")
        reverse = joined_name(f"branch_{to_number}_{from_number}_{circuit}")
        if not self._claim_unused(name, reverse):
            name, reverse = self._claim(name + "{}", reverse + "{}")
        return name, reverse

    def star(self, numbers: list[int], circuit: str) -> list[str]:
        """The names of a three-winding transformer's star bus and of its three legs."""
        stem = joined_name(*numbers, circuit) + "{}"
        return self._claim(f"bus_{stem}_star", *(f"branch_{stem}_w{leg}" for leg in (1, 2, 3)))

    def _claim_unused(self, *names: str) -> bool:
        """The quick way for nearly every name: take them as they are, if none is in use."""
        if unused := self._taken.isdisjoint(names):
            self._taken.update(names)
        return unused

    def _claim(self, *templates: str) -> list[str]:
        """Fill each template's `{}` with the first suffix that leaves all of them unused."""
        names = [template.format("") for template in templates]
        count = self._last_count.get(templates[0], 1)
        while not self._taken.isdisjoint(names):
            count += 1
            names = [template.format(f"_{count}") for template in templates]
        if count > 1:
            self._last_count[templates[0]] = count
            self.repeats.append(names[0])
        self._taken.update(names)
        return names
