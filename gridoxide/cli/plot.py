"""Plots as files."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridoxide import InputError
from gridoxide.cli.paths import check_writable
from gridoxide.writing import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gridoxide import Simulation

FORMATS = (".png", ".svg", ".pdf")


class Plot:
    """A run's plot. Record to its `targets`."""

    def __init__(self, path: Path, simulation: "Simulation"):
        from gridoxide.simulation.plots.motion import MotionPanels
        from gridoxide.simulation.plots.outputs import OutputPanels

        self._path, self._simulation, self._motion = path, simulation, MotionPanels(simulation)
        units = {signal.name: signal.unit for signal in simulation.outputs}
        self._outputs = OutputPanels(units, self._motion.names)
        self.targets = self._motion.overview, self._outputs

    def save(self, summary: Mapping[str, Any]) -> None:
        from gridoxide.system.collector import collection_paused, importing_for_good

        with importing_for_good():
            from matplotlib.figure import Figure

            from gridoxide.simulation.plots.drawing import draw
            from gridoxide.simulation.plots.sketch import sketch_run

        sketch = sketch_run(self._simulation, self._motion, summary)
        with collection_paused():
            save_figure(draw(sketch.with_outputs(self._outputs.panels()), Figure()), self._path)


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot plot to {path}. End its name with {', '.join(FORMATS)}.")
    check_writable(path)


def save_figure(figure: "Figure", path: Path) -> None:
    # Matplotlib's PDF writer crashes as it cleans up after a failed write.
    figure.savefig(drawn := BytesIO(), format=path.suffix[1:].lower(), dpi=120)
    with whole_file(path) as file:
        file.write(drawn.getbuffer())
