"""Gathers what is wrong with a study's names, so that one error lists every wrong one."""

from collections.abc import Iterator
from contextlib import contextmanager

from gridoxide.errors import InputError, after_problems, refuse
from gridoxide.study.origin import Origin


class Problems:
    def __init__(self, origin: Origin):
        self._origin, self._found = origin, dict[str, None]()
        self.places: set[str] = set()

    @contextmanager
    def __call__(self, place: str, *key: str | int) -> Iterator[None]:
        """`key` leads to the place in the study's tables, in case --set has given it."""
        try:
            with after_problems(len(self._found)):
                yield
        except InputError as error:
            source = self._origin.of(*key) if key else self._origin
            self._found[f"{source}: {place}: {error}"] = None
            self.places.add(place)

    def refuse(self, error: type[InputError]) -> None:
        refuse(list(self._found), error)
