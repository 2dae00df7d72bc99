"""Fills the page's template, and writes it with its style and scripts as one file."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from gridoxide.cli.paths import check_writable
from gridoxide.cli.report.parting import Parting
from gridoxide.errors import InputError
from gridoxide.network.grid import Grid
from gridoxide.simulation.results.timeline import Happening
from gridoxide.study import Study
from gridoxide.writing import whole_file

_LARGEST_FILE = 15_000_000  # bytes
_BESIDE_CURVES = 2_000_000  # bytes, for the text and the maps
_MOST_LINES = 1000  # of warnings, and of each kind in the timeline
_SCRIPTS = "common", "unpack", "search", "time", "timeline", "curves", "map", "ranking", "main"


class Room(NamedTuple):
    """One run's share of the page."""

    bytes: int  # for its curves
    lines: int


class RunSection(NamedTuple):
    name: str  # of a contingency
    summary: Mapping[str, Any]
    verdict: Sequence[str]  # the headline first
    has_doubts: bool  # though the machines stay in step
    stopped: str  # why, if the run ended early
    parting: Parting | None
    happenings: Sequence[Happening]
    warnings: Sequence[str]
    notes: Sequence[str]  # on what is left out
    data: str  # packed
    points: str


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write the report to {path}. End its name with .html.")
    check_writable(path)


def room_for(runs: int, ranking_bytes: int = 0) -> Room:
    """A huge ranking takes half of the room at most, and then makes the file larger."""
    left = _LARGEST_FILE - _BESIDE_CURVES - len(_plotly())
    return Room(max(left - ranking_bytes, left // 2) // runs, _MOST_LINES // runs)


def write_page(
    path: Path,
    study: Study,
    grid: Grid,
    runs: Sequence[RunSection],
    sweep: Mapping[str, Any] | None = None,
) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__package__, "page")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    folder = files(__package__) / "page"
    own = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    scripts = [_plotly(), f'"use strict";\n{own}']
    page = templates.get_template("page.html").render(
        title=(study.path or grid.source).name,
        study=study,
        grid=grid,
        runs=runs,
        sweep=sweep,
        most_warnings=_MOST_LINES // max(len(runs), 1),
        version=version("gridoxide-cosim"),
        scripts=scripts,
        digests=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
    )
    with whole_file(path) as file:
        file.write(page.encode(errors="replace"))


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())
