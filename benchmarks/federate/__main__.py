"""Measure the HELICS federate. Exit status 1 means that a target is missed."""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.case import REFERENCE, ROOT
from benchmarks.federate.cost import exchange_costs, real_time_factor, workers
from benchmarks.federate.coupling import coupling_errors
from benchmarks.report import figures_parser, table, write_figures

_MOST_COST = 1.3  # times the empty federate's


def main() -> int:
    parser = figures_parser("benchmarks.federate", __doc__)
    write = parser.parse_args().write
    if not (large := REFERENCE / "grids" / "activsg2000" / "study.toml").is_file():
        parser.error(f"there is no {large}. Set GRIDOXIDE_REFERENCE to the reference folder.")
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as scratch, workers() as pool:
        header = "Coupling", "Exchange, ms", "`hold`", "Error, pu", "After 0.5 s", "Mean rounds"
        _show("reference/helics-ports.md", table(header, coupling_errors(Path(scratch))), write)
        costs = exchange_costs(pool, Path(scratch))
        factor = real_time_factor(pool, large, Path(scratch))
    rows = [[name, f"{1e6 * a:.0f}", f"{1e6 * b:.0f}", f"{a / b:.2f}"] for name, a, b in costs]
    text = table(("Interface", "gridoxide, µs", "Empty, µs", "Ratio"), rows)
    text += f"\n\n`activsg2000` runs at **{factor:.1f} times real time**."
    _show("reference/helics.md", text, write)
    return 0 if factor > 1 and all(a <= _MOST_COST * b for _, a, b in costs) else 1


def _show(name: str, text: str, write: bool) -> None:
    print(text, end="\n\n", flush=True)
    if write:
        write_figures(ROOT / "docs" / name, text)


if __name__ == "__main__":
    sys.exit(main())
