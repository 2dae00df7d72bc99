"""Time the sensitivities of wecc240 to 32 parameters, beside central differences."""

import logging
import os
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gridoxide
from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import (
    exit_status,
    figures_parser,
    machine,
    median_and_error,
    table,
    write_figures,
)

_PAGE = ROOT / "docs" / "reference/sensitivities.md"
_STUDY = REFERENCE / "grids" / "wecc240" / "study.toml"
_FIELDS, _UNITS = ("genrou.h", "genrou.xd", "sexs.k", "sexs.te"), 8
_TURNS, _SHARE, _TIGHT = 3, 1e-3, 1e-10
LEAST_GAIN, MOST_DIFFERENCE = 3, 1e-4

Table = NDArray[np.float64]


def main() -> int:
    parser = figures_parser("benchmarks.sensitivities", __doc__)
    write = parser.parse_args().write
    if not _STUDY.is_file():
        parser.error(f"there is no {_STUDY}. Set GRIDOXIDE_REFERENCE to the reference folder.")
    logging.disable(logging.WARNING)
    load, (values, outputs) = os.getloadavg()[0], _choose()
    solving: list[float] = []
    ways: dict[str, Callable[[], Table]] = {
        "`sensitivities`": lambda: _derivatives(values, outputs, solving),
        "Central differences": lambda: _differences(values, outputs, {}, solving),
        f"The same, at a tolerance of {_TIGHT:g}": lambda: _differences(
            values, outputs, {"tolerance": _TIGHT}, solving
        ),
    }
    gridoxide.sensitivities(_STUDY, list(values)[:1], outputs)  # compiles
    seconds, found = np.zeros((_TURNS, len(ways))), []
    for turn in range(_TURNS):
        for number, way in enumerate(ways.values()):
            began = perf_counter()
            found.append(way())
            seconds[turn, number] = perf_counter() - began
    stepping = np.reshape(solving, seconds.shape)
    sizes = np.abs(found[0]).max(axis=(0, 1))
    apart = [
        (np.abs(each - found[0]).max(axis=(0, 1)) / sizes).max() for each in found[: len(ways)]
    ]
    rows = [
        (
            name,
            median_and_error(seconds[:, k], 2),
            median_and_error(seconds[:, k] / seconds[:, 0], 1),
            median_and_error(stepping[:, k], 2),
            f"{apart[k]:.0e}" if k else "",
        )
        for k, name in enumerate(ways)
    ]
    header = "Way", "Time, s", "Times as long", "Of that, stepping, s", "Apart by"
    text = f"{table(header, rows)}\n\nWall-clock time, {machine(load)}."
    print(text)
    if write:
        write_figures(_PAGE, text)
    gain = float(np.median(seconds[:, 1] / seconds[:, 0]))
    return exit_status(
        {
            f"{LEAST_GAIN} times as fast as central differences": gain >= LEAST_GAIN,
            f"within {MOST_DIFFERENCE:.0e} of the differences": apart[2] < MOST_DIFFERENCE,
        }
    )


def _choose() -> tuple[dict[str, float], list[str]]:
    """Four fields of each of the largest machines, and those machines' voltages and speeds."""
    simulation = gridoxide.Simulation(_STUDY)
    units = [each.name.partition(".")[0] for each in simulation.parameters("gen_*.sexs.k")]
    units = sorted(units, key=lambda unit: -simulation.get(f"{unit}.p"))[:_UNITS]
    found = (simulation.parameters(f"{unit}.{field}") for unit in units for field in _FIELDS)
    outputs = [name for unit in units for name in (f"bus_{unit.split('_')[1]}.vm", f"{unit}.omega")]
    return {k.name: v for each in found for k, v in each.items()}, list(dict.fromkeys(outputs))


def _derivatives(values: dict[str, float], outputs: list[str], solving: list[float]) -> Table:
    found = gridoxide.sensitivities(_STUDY, list(values), outputs)
    solving.append(found.result.summary["solve_seconds"])
    return found.derivatives


def _differences(
    values: dict[str, float], outputs: list[str], solver: dict[str, float], solving: list[float]
) -> Table:
    """Adds to `solving` the time that the runs have taken without their set-up."""
    solving.append(0.0)

    def rows(parameters: dict[str, float]) -> Table:
        tables: Any = {
            "parameters": parameters,
            "solver": solver,
            "interface": {"outputs": outputs},
        }
        simulation, parts = gridoxide.Simulation(_STUDY, tables), []
        with simulation.record(lambda block: parts.append(block[:, 1:].copy())):
            simulation.advance_to(simulation.end)
        solving[-1] += simulation.summary()["solve_seconds"]
        return np.concatenate(parts)

    slopes = [
        (rows({name: value * (1 + _SHARE)}) - rows({name: value * (1 - _SHARE)}))
        / (2 * _SHARE * value)
        for name, value in values.items()
    ]
    return np.stack(slopes, axis=2)


if __name__ == "__main__":
    sys.exit(main())
