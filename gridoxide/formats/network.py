"""Picks the reader for a power-flow file, and loads it only then: a known case needs none."""

from collections.abc import Callable
from pathlib import Path

from gridoxide.network.grid import Grid


def read_raw(path: Path, warn: Callable[[str], None]) -> Grid:
    """The grid in a RAW or RAWX file."""
    from gridoxide.formats.raw import reader

    return reader.read_raw(path, warn)


def read_network(path: Path, warn: Callable[[str], None]) -> Grid:
    """The grid in a MATPOWER .m file or, with any other suffix, a RAW file."""
    if path.suffix.lower() != ".m":
        return read_raw(path, warn)
    from gridoxide.formats.matpower.reader import read_matpower

    return read_matpower(path, warn)
