"""The demos' plots. The plain demo's has both hosts' traces, one over the other."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridoxide.cli.demo.hosts import Command, Traces
from gridoxide.errors import InputError
from gridoxide.writing import needing_room, whole_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARK = "gridoxide demo"  # in the file's header, so that a later demo knows it for its own


def checked_target(folder: Path, name: str = "demo") -> Path:
    path = folder / f"gridoxide-{name}.png"
    try:
        with needing_room(folder):
            folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and f"Software\0{_MARK}".encode() not in path.read_bytes()[:200]:
            raise InputError(
                f"{path} exists, and the demo did not make it.\n"
                "Move it, or name another folder with --out-dir."
            )
    except OSError as error:
        raise _unwritable(path, error.strerror) from None
    if not os.access(folder, os.W_OK):
        raise _unwritable(path, "Permission denied")
    return path


def save(
    path: Path, commands: Sequence[Command], helics: Traces, other: Traces, host: str, title: str
) -> None:
    import numpy as np

    quantities = "Voltage at bus 7 (pu)", "Speed of G1 (pu)", "Angle, G1 less G3 (deg)"
    figure, axes = stacked(title, *quantities)
    dots: dict[str, Any] = {
        "linestyle": "",
        "marker": "o",
        "markersize": 3.5,
        "markevery": 5,
        "fillstyle": "none",
    }
    plain: dict[str, Any] = {}
    for label, traces, style in (("HELICS federate", helics, plain), (host, other, dots)):
        values = {name: np.array(list(trace.values())) for name, trace in traces.items()}
        apart = np.degrees(values["gen_1_1.delta"] - values["gen_3_1.delta"])
        curves = values["bus_7.vm"], values["gen_1_1.omega"], apart
        for panel, curve in zip(axes, curves, strict=True):
            panel.plot(list(traces["bus_7.vm"]), curve, label=label, **style)
    for panel in axes:
        for command in commands:
            panel.axvline(command.time, color="grey", linestyle="--", linewidth=0.8)
    for time, name, value in commands:
        place = axes[0].get_xaxis_transform()
        axes[0].text(time, 1.02, f"{name} = {value:g} at {time:g} s", transform=place, fontsize=9)
    axes[0].legend(loc="lower left")
    write(figure, path)


def stacked(title: str, *quantities: str) -> tuple["Figure", list["Axes"]]:
    """A panel for each quantity, over one axis of time."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 7.5), layout="constrained")
    figure.suptitle(title)
    axes = list(figure.subplots(len(quantities), sharex=True))
    for panel, quantity in zip(axes, quantities, strict=True):
        panel.set_ylabel(quantity)
        panel.ticklabel_format(axis="y", useOffset=False)
        panel.grid(alpha=0.3)
    axes[-1].set_xlabel("t (s)")
    return figure, axes


def write(figure: "Figure", path: Path) -> None:
    with whole_file(path) as file:
        figure.savefig(file, format="png", dpi=120, metadata={"Software": _MARK})


def _unwritable(path: Path, reason: str | None) -> InputError:
    return InputError(f"cannot write {path}: {reason}.\nName a writable folder with --out-dir.")
