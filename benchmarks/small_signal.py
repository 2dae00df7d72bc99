"""Time the modes and a frequency sweep of activsg2000. Exit status 1 means a missed target."""

import json
import logging
import os
import subprocess
import sys
from time import perf_counter
from typing import Any

from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import conditions, exit_status, figures_parser, table, write_figures

_PAGE = ROOT / "docs" / "reference/small-signal.md"
_STUDY = REFERENCE / "grids" / "activsg2000" / "study.toml"
MOST_SECONDS, LEAST_GAIN, MOST_DIFFERENCE = 20, 5, 1e-8
_SWEEPS = 3


def main() -> int:
    parser = figures_parser("benchmarks.small_signal", __doc__)
    write = parser.parse_args().write
    if not _STUDY.is_file():
        parser.error(f"there is no {_STUDY}. Set GRIDOXIDE_REFERENCE to the reference folder.")
    logging.disable(logging.WARNING)

    ours, scipy, difference = _sweeps()  # first, since it fills the cache of compiled code
    seconds, report = _modes()
    gain, found = scipy / ours, len(report["modes"])
    rows = [
        (
            f"{found} least-damped modes of {report['states']} states, whole command",
            f"{seconds:.1f} s",
        ),
        ("200-point sweep", f"{ours:.2f} s against SciPy's {scipy:.2f} s: {gain:.1f} times"),
        ("Largest relative difference between the sweeps", f"{difference:.0e}"),
    ]
    where = conditions(["scipy"])
    text = (
        f"{table(('Figure', 'Measured'), rows)}\n\n"
        f"Measured on {where['machine']}, at a load average of {where['load']:.1f}; "
        f"{', '.join(where['software'])}."
    )
    print(text)
    if write:
        write_figures(_PAGE, text)
    return exit_status(
        {
            f"20 modes in under {MOST_SECONDS} s": seconds < MOST_SECONDS and found == 20,
            f"a sweep {LEAST_GAIN} times as fast as SciPy's": gain >= LEAST_GAIN,
            f"sweeps within {MOST_DIFFERENCE:.0e} of each other": difference < MOST_DIFFERENCE,
        }
    )


def _modes() -> tuple[float, dict[str, Any]]:
    words = "modes", _STUDY, "--band", "0.1", "2", "--count", "20", "--json"
    began = perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "gridoxide", *words], capture_output=True, check=True
    )
    return perf_counter() - began, json.loads(done.stdout)


def _sweeps() -> tuple[float, float, float]:
    """The fastest of a few runs each, taken in turn, and how far their answers differ."""
    # Ahead of importing numpy, which sizes its thread pool once.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy as np
    from scipy.sparse.linalg import splu

    import gridoxide

    model = gridoxide.linearize(_STUDY, "bus_7001.dp", ["bus_7001.vm", "system.freq"])
    frequencies = np.geomspace(0.01, 10, 200)
    e, a, b = model.E.tocsc(), model.A.tocsc(), model.B.toarray().astype(complex)
    ours, scipy = [], []
    for _ in range(_SWEEPS):
        began = perf_counter()
        gains = model.frequency_response(frequencies)
        between = perf_counter()
        afresh = [model.C @ splu(2j * np.pi * f * e - a).solve(b) + model.D for f in frequencies]
        ours.append(between - began)
        scipy.append(perf_counter() - between)
    return min(ours), min(scipy), np.abs(gains / np.array(afresh) - 1).max()


if __name__ == "__main__":
    sys.exit(main())
