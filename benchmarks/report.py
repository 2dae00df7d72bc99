"""Puts the measured rows into Markdown tables."""

import os
import platform
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.targets import targets

Cells = Sequence[str]
MARK = "<!-- figures -->"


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


def report(rows: dict[str, Any]) -> str:
    studies = fault_studies(rows)
    headlines = [(each.name, f"{_figure(each.value)} {each.unit}") for each in targets(rows)]
    sections = [table(("Figure", "Measured"), headlines)]
    if studies:
        steps = "Mean step, µs", "Slowest, µs", "Error, pu", "From gridoxide, pu"
        set_up = "Reading, s", "Power flow, s", "Building, s", "Peak, MB"
        parts = tuple(shares(next(iter(studies.values()))))
        sections += [
            table(("Case", "Program", "Tolerance", *steps), list(_step_lines(studies))),
            table(
                ("Case", "Buses", "Unknowns", "Outputs", *set_up),
                [(name, *_set_up_cells(row)) for name, row in studies.items()],
            ),
            table(
                ("Case", "Iterations a step", "Factorisations made", *parts),
                [(name, *_part_cells(row)) for name, row in studies.items()],
            ),
        ]
    if day := rows.get("day"):
        sections.append(
            f"rodas5p takes {_figure(day['day_seconds'])} s and {day['day_steps']:,} steps for the "
            f"whole day. The fixed step takes {_figure(day['fixed_seconds'])} s for "
            f"{day['hours']:g} h."
        )
    return "\n\n".join([*sections, _conditions(rows)])


def fault_studies(rows: dict[str, Any]) -> dict[str, Any]:
    return {name: row for name, row in rows.items() if "runs" in row}


def shares(row: dict[str, Any]) -> dict[str, float]:
    """Of gridoxide's time. The rest is what the measured parts leave over."""
    found = {part: seconds / row["runs"][0]["seconds"] for part, seconds in row["parts"].items()}
    return found | {"Rest": 1 - sum(found.values())}


def _step_lines(studies: dict[str, Any]) -> Iterator[Cells]:
    for name, row in studies.items():
        for run in row["runs"]:
            yield (
                name if run is row["runs"][0] else "",
                run["program"],
                f"{run['tolerance']:.0e}",
                _figure(1e6 * run["seconds"] / run["steps"]),
                _figure(1e6 * run["slowest"]) if run["slowest"] else "",
                f"{run['error']:.1e}",
                f"{row['apart']:.1e}" if "apart" in row and run is row["runs"][-1] else "",
            )


def _set_up_cells(row: dict[str, Any]) -> Cells:
    reading, flow = row["read_network"], row["solve_power_flow"]
    return (
        *(f"{row[key]:,}" for key in ("buses", "unknowns", "outputs")),
        *(f"{seconds:.2f}" for seconds in (reading, flow, row["setup_seconds"] - reading - flow)),
        _figure(row["megabytes"]),
    )


def _part_cells(row: dict[str, Any]) -> Cells:
    return (
        f"{row['newton_iterations'] / row['runs'][0]['steps']:.2f}",
        str(row["factorizations"]),
        *(f"{share:.0%}" for share in shares(row).values()),
    )


def _figure(value: float) -> str:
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


def _conditions(rows: dict[str, Any]) -> str:
    machines = dict.fromkeys(row["machine"] for row in rows.values())
    software = dict.fromkeys(each for row in rows.values() for each in row["software"])
    return (
        f"Measured on {' and '.join(machines)}, at a load average of up to "
        f"{max(row['load'] for row in rows.values()):.1f}; {', '.join(software)}."
    )
