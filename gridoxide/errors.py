"""The errors that gridoxide raises, and the wording that their messages share."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import Any

_MOST_PROBLEMS = 20  # that one error shows
_MOST_COMPARED = 2000  # names; all those of a large grid would take seconds
_is_shown = ContextVar("is_shown", default=True)


class GridoxideError(Exception):
    """Base of every error that gridoxide raises."""


class InputError(GridoxideError):
    """A file, name or value is wrong. The message gives the place and the cure."""


class SimulationError(GridoxideError):
    """The equations have no solution that the engine can find at `time`."""

    def __init__(self, message: str, status: str = "", time: float = 0.0, equation: str = ""):
        super().__init__(message)
        self.status = status
        self.time = time
        self.equation = equation
        self.result: Any = None  # from `gridoxide.run`: the rows up to the failure


def suggestion(wrong: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence, with a leading space, that names the nearest known word; empty if none is."""
    if not _is_shown.get():
        return ""
    near, length = list(known), 0
    while len(near) > _MOST_COMPARED and length < len(wrong):
        length += 1
        near = [each for each in near if each.startswith(wrong[:length])]
    nearest = get_close_matches(wrong, near[:_MOST_COMPARED], n=1, cutoff=likeness)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


@contextmanager
def after_problems(count: int) -> Iterator[None]:
    """Spend no time on a suggestion for a problem that `refuse` will only count."""
    token = _is_shown.set(count < _MOST_PROBLEMS)
    try:
        yield
    finally:
        _is_shown.reset(token)


@contextmanager
def unwarned(shows_progress: bool = True) -> Iterator[None]:
    """Logs no warnings, for work that reports those in its own way."""

    def is_shown(record: logging.LogRecord) -> bool:
        return shows_progress and record.levelno < logging.WARNING

    log = logging.getLogger("gridoxide")
    log.addFilter(is_shown)
    try:
        yield
    finally:
        log.removeFilter(is_shown)


def listing(names: Sequence[str], most: int = 8) -> str:
    """The first few of `names` and a count of the rest, so that a message stays readable."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def printable(text: str) -> str:
    """Text from a user's file, which then cannot break a line, spoil XML or steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def refuse(problems: Sequence[str], error: Callable[[str], InputError] = InputError) -> None:
    """Raise one error for all of `problems`, if there are any."""
    if problems:
        most = _MOST_PROBLEMS
        more = [f"And {len(problems) - most} more."] if len(problems) > most else []
        raise error("\n".join([*problems[:most], *more]))
