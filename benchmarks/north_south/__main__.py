"""Time the north-south example in gridoxide and in RAMSES, and compare their results."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.case import ROOT
from benchmarks.isolation import isolated
from benchmarks.north_south.runs import run_ours, run_peer
from benchmarks.report import figures_parser, machine, table, write_figures
from benchmarks.trace import Trace

STUDY = ROOT / "configs" / "north_south" / "study.toml"
WEAKEST, COLLAPSED = "bus_41.vm", 0.7
_SWITCHING = 0.05  # s around an event, where the programs keep the value before or the one after
_TOLERANCES = 5e-4, 1e-6  # RAMSES diverges at its default, 1e-3; the second is gridoxide's
_PAGE = ROOT / "docs" / "examples/north-south.md"
_PLOTTED = {
    "Voltage, pu": ["bus_14.vm", "bus_23.vm", WEAKEST, "bus_241.vm"],
    "Field current, pu": [f"gen_{bus}_1.genrou.ifd" for bus in (122, 126, 124, 142)],
}


def compared_rows(peer: Trace) -> Trace:
    """Those of the peer's that lie clear of the events, one for each time."""
    keep = np.r_[np.diff(peer.t) > 0, False]
    for instant in peer.switched:
        keep &= np.abs(peer.t - instant) > _SWITCHING
    signals = {name: values[keep] for name, values in peer.signals.items()}
    return replace(peer, t=peer.t[keep], signals=signals)


def _row(label: str, run: Trace, peer: Trace | None) -> list[str]:
    low = int(np.argmax(run.signals[WEAKEST] < COLLAPSED))
    around = [low, low - 1]
    crossing = np.interp(COLLAPSED, run.signals[WEAKEST][around], run.t[around])
    cells = [label, f"{run.seconds:.3f}", f"{run.steps:,}", f"{crossing:.1f}" if low else "never"]
    for quantity in (".vm", ".ifd") if peer else ():
        names = [name for name in run.signals if name.endswith(quantity)]
        gaps = np.abs([run.signals[name] - peer.signals[name] for name in names if peer])
        cells += [f"{np.sqrt(np.mean(gaps**2)):.1e}", f"{gaps.max():.1e}"]
    return cells + [""] * (8 - len(cells))


def _plot(ours: Trace, peer: Trace, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 6), layout="constrained")
    panels = figure.subplots(len(_PLOTTED), sharex=True)
    for panel, (label, names) in zip(panels, _PLOTTED.items(), strict=True):
        for name in names:
            panel.plot(ours.t, ours.signals[name], label=name.partition(".")[0])
        theirs = np.transpose([peer.signals[name] for name in names])
        panel.plot(peer.t, theirs, "k--", linewidth=0.7)[0].set_label("RAMSES")
        panel.set_ylabel(label)
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1))
        panel.grid(alpha=0.3)
    panels[-1].set_xlabel("Time, s")
    figure.savefig(path, dpi=100)


def main() -> int:
    parser = figures_parser("benchmarks.north_south", __doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of each run; the least time counts")
    arguments = parser.parse_args()
    repeats, peers, load = max(arguments.repeats, 1), {}, os.getloadavg()[0]
    try:
        for tolerance in _TOLERANCES:
            runs = [isolated(run_peer, STUDY, tolerance) for _ in range(repeats)]
            peers[tolerance] = compared_rows(min(runs, key=lambda run: run.seconds))
    except ImportError as error:
        parser.error(
            f"{error}\nRun: python -m pip install -e '.[benchmark]'. "
            "On Debian, RAMSES also needs: apt install libopenblas0 libgfortran5 libgomp1"
        )
    peer = peers[min(_TOLERANCES)]
    header: tuple[str, ...] = (
        "Program",
        "Seconds",
        "Steps",
        f"{COLLAPSED} pu at, s",
        "Voltage: RMS gap, pu",
    )
    header += ("largest", "Field current: RMS gap, pu", "largest")
    rows = [_row(f"RAMSES, tolerance {each:.0e}", run, None) for each, run in peers.items()]
    for method in ("rodas5p", "trapezoidal"):
        ours = isolated(run_ours, STUDY, method, peer.t, repeats)
        rows.append(_row(f"gridoxide, {method}", ours, peer))
    text = f"{table(header, rows)}\n\nThe best of {repeats}, {machine(load)}."
    print(text)
    if arguments.write:
        write_figures(_PAGE, text)
        _plot(ours, peer, _PAGE.with_suffix(".png"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
