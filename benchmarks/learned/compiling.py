"""Times the set-up of a study whose load is a network of 5,000 weights, new to the cache."""

from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import gridoxide
from benchmarks.learned.feeder import EXAMPLE

WIDTHS = 6, 67, 67, 6  # the voltage, a trend of it and four states; to their rates and two powers
_MODEL = """
from gridoxide.modelling import ArrayParameter, LoadModel, dense, tanh

class Deep(LoadModel):
    w1, w2, w3 = (ArrayParameter("a layer", (f"n{k + 1}", f"n{k}")) for k in range(3))

    def equations(self, wires):
        change = wires.vt - wires.start_vm
        states = [self.variable(f"x{k}") for k in range(4)]
        hidden = [change, self.washout("trend", change, 0.1, 0.1), *states]
        for weights in (self.w1, self.w2):
            hidden = [tanh(each) for each in dense(weights, hidden)]
        *drives, p, q = dense(self.w3, hidden)
        for k, drive in enumerate(drives):
            self.integrate(f"x{k}", drive - states[k], 0.1)
        square = wires.start_vm**2
        wires.draw_admittance(wires.start_p * (1 + p) / square, -wires.start_q * (1 + q) / square)
"""


def set_up_seconds(folder: Path) -> tuple[int, float]:
    """The count of weights, and the time to trace, differentiate, compile and start them."""
    random = np.random.default_rng()  # unseeded, or the cache would have the kernels
    layers: dict[str, Any] = {
        f"w{k}": random.normal(0, 0.5 / np.sqrt(n), (m, n))
        for k, (n, m) in enumerate(pairwise(WIDTHS), 1)
    }
    np.savez(folder / "deep.npz", version=1, **layers)
    (folder / "deep.py").write_text(_MODEL)
    gridoxide.Simulation(EXAMPLE / "study.toml", {"model": []})  # the engine and the machines
    model = {"element": "load_*", "name": "Deep", "weights": str(folder / "deep.npz")}
    overrides = {"grid": {"model_files": [str(folder / "deep.py")]}, "model": [model]}
    began = perf_counter()
    simulation = gridoxide.Simulation(EXAMPLE / "study.toml", overrides)
    seconds = perf_counter() - began
    simulation.advance_to(simulation.end)
    return sum(each.size for each in layers.values()), seconds
