"""A network file and its power flow, which later runs of the same file take from the cache."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gridoxide.assembly import Options
from gridoxide.formats import read_network
from gridoxide.formats.tokens import LARGEST_FILE
from gridoxide.native.cache import digest
from gridoxide.native.recall import recalled
from gridoxide.network import Grid, PowerFlow, solve_power_flow

_log = logging.getLogger("gridoxide")


def solved_network(
    path: Path, linear: Options, warn: Callable[[str], None]
) -> tuple[Grid, PowerFlow]:
    """`linear` names built-in plug-ins, as a study does. `warn` hears the same in every run."""
    heard: list[str] = []

    def work() -> tuple[Grid, PowerFlow, list[str]]:
        grid = read_network(path, heard.append)
        _log.info("Solving the power flow")
        return grid, solve_power_flow(grid, heard.append, linear), heard

    def inputs() -> str:
        # Messages give the file's name but not its folder, which is new each time for an FMU.
        return digest(repr((path.name, linear)), digest_if_readable(path))

    _log.info("Reading %s", path.name)
    try:
        grid, flow, heard = recalled(inputs, work)
    finally:
        for message in heard:
            warn(message)
    return replace(grid, source=path), flow


def digest_if_readable(path: Path) -> bytes:
    """A digest; or nothing for a file that the reader will refuse."""
    with suppress(OSError, ValueError):
        if path.stat().st_size <= LARGEST_FILE:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return b""
