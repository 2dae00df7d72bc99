"""Learn the demo's OpenDSS feeder, and judge it on unseen faults. Exit status 1 if it misses."""

import argparse
import logging
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

from benchmarks.case import ROOT
from benchmarks.learned import feeder
from benchmarks.learned.compiling import set_up_seconds
from benchmarks.report import exit_status, machine, table, write_figures

_PAGE = ROOT / "docs" / "guides/learned-models.md"
MOST_ERROR, MOST_OF_ZIP, MOST_SECONDS = 0.05, 0.5, 10.0
_PLOTTED = 5, 0.03, 0.1  # the demo's own fault


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learned", description=__doc__)
    parser.add_argument("--faults", type=int, default=30, help="unseen ones, the demo's included")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the recordings between runs")
    parser.add_argument("--write", action="store_true", help="renew the docs and the example too")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    load, faults = os.getloadavg()[0], [_PLOTTED, *feeder.unseen_faults(options.faults - 1)]
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(exist_ok=True)
        weights, training = feeder.train(folder)
        truths = [feeder.of_opendss(feeder.recorded(each, folder)) for each in faults]
        learned = [feeder.of_learned(f, weights, t) for f, t in zip(faults, truths, strict=True)]
        runs = {"learned": learned, "ZIP": feeder.of_best_zip(truths)}
        count, compiling = set_up_seconds(folder)
        if options.write:
            shutil.copy(weights, feeder.EXAMPLE)
    rms, rows = {}, []
    for name, own in runs.items():
        errors = np.concatenate(list(map(feeder.errors, own, truths)))
        rms[name], largest = np.sqrt(np.mean(errors**2, axis=(0, 1))), errors.max(axis=1)
        shares = (f"{each:.1%}" for each in (*rms[name], *largest.max(axis=0)))
        near = (f"{each} of {len(errors)}" for each in np.sum(largest < MOST_ERROR, axis=0))
        rows.append([name, *shares, *near])
    figures = "RMS", "largest", f"always within {MOST_ERROR:.0%}"
    text = (
        f"{table(['Load', *(f'{power}, {each}' for each in figures for power in 'PQ')], rows)}\n\n"
        f"That is over {len(faults)} faults, with three feeders in each. `gridoxide learn` took "
        f"{training:.1f} s. A study with a network of {count:,} weights, in two hidden layers, "
        f"took {compiling:.1f} s to trace, compile and start. Both are {machine(load)}."
    )
    print(text)
    if options.write:
        write_figures(_PAGE, text)
        _plot({"OpenDSS": truths[0]} | {name: own[0] for name, own in runs.items()})
    return exit_status(
        {
            f"within {MOST_ERROR:.0%} of the swing, RMS": all(rms["learned"] < MOST_ERROR),
            "under half the ZIP load's error": all(rms["learned"] < MOST_OF_ZIP * rms["ZIP"]),
            f"5,000 weights within {MOST_SECONDS:g} s": count >= 5000 and compiling < MOST_SECONDS,
        }
    )


def _plot(curves: dict[str, feeder.Curves]) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    styles = ("0.75", 5, "-"), ("C0", 1.5, "-"), ("C3", 1.5, "--")
    for k, panel in enumerate(figure.subplots(1, 2)):
        for (name, own), (colour, width, dashes) in zip(curves.items(), styles, strict=True):
            times = np.r_[0.3, feeder.TIMES]
            powers = np.r_[own.start_powers[0, k], own.powers[0, :, k]]
            panel.step(times, powers, dashes, where="post", color=colour, lw=width, label=name)
        panel.set(xlabel="Time (s)", ylabel=f"West feeder's {('P (MW)', 'Q (Mvar)')[k]}")
    figure.axes[0].legend()
    figure.savefig(_PAGE.with_suffix(".png"), dpi=90)


if __name__ == "__main__":
    sys.exit(main())
