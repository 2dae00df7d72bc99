"""Text for a terminal."""

from collections.abc import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)]


def printable(text: str) -> str:
    """A name from a user's file, which then cannot break a line or steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
