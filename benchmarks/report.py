"""Puts measurements into Markdown tables, and those into the docs."""

import argparse
import os
import platform
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Cells = Sequence[str]
MARK = "<!-- figures -->"


def figures_parser(module: str, description: str | None) -> argparse.ArgumentParser:
    """For a benchmark whose figures have a place in the docs."""
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument("--write", action="store_true", help="put the figures in the docs too")
    return parser


def write_figures(page: Path, text: str, mark: str = MARK) -> None:
    """Replace what stands between the page's two marks."""
    before, _, after = page.read_text(encoding="utf-8").split(mark)
    page.write_text(f"{before}{mark}\n\n{text}\n\n{mark}{after}", encoding="utf-8")


def exit_status(is_met: Mapping[str, bool]) -> int:
    """Name each missed target on standard error, since the tables show only the figures."""
    missed = [target for target, met in is_met.items() if not met]
    for target in missed:
        print(f"Missed: {target}", file=sys.stderr)
    return int(bool(missed))


def median_and_error(values: NDArray[np.float64], decimals: int = 3) -> str:
    """The standard error is by the bootstrap."""
    draws = np.random.default_rng(0).choice(values, (2000, np.size(values)))
    return f"{np.median(values):.{decimals}f} ± {np.median(draws, axis=1).std():.{decimals}f}"


def rounded(value: float) -> str:
    """Three significant digits."""
    if value < 1e-3:
        return f"{value:.1e}"
    return f"{value:.3g}" if value < 100 else f"{float(f'{value:.3g}'):,.0f}"


def table(header: Cells, rows: Sequence[Cells]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        f"| {' | '.join(map(str.ljust, row, widths))} |" for row in (header, rule, *rows)
    )


def conditions(packages: Sequence[str]) -> dict[str, Any]:
    """What a row was measured on, taken as it ends."""
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    processor = named[1] if named else platform.machine()
    return {
        "machine": f"{processor} with {os.cpu_count()} cores, {platform.system()}",
        "load": os.getloadavg()[0],
        "software": [
            f"Python {platform.python_version()}",
            *(f"{name} {version(name)}" for name in ("gridoxide-cosim", *packages)),
        ],
    }


def machine(load: float) -> str:
    """The end of a sentence on where a figure was measured. `load` is taken before the run."""
    return f"on {conditions(())['machine']}, at a load average of {load:.1f}"
