"""Makes this example's recordings: a PMU at bus 5 of the two-area system, through two events.

The plant behind it differs from its DYR records by `TRUE`. Run: python record.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid

import gridoxide

CASE = Path(__file__).resolve().parent.parent / "kundur"
TRUE = {
    "gen_1_1.genrou.h": 5.2,
    "gen_1_1.sexs.k": 70.0,
    "gen_1_1.sexs.ta_tb": 0.14,
    "gen_1_1.tgov1.r": 0.04,
}
EVENTS = {
    "fault.csv": [
        {"t": 2.004, "type": "bus_fault", "target": "bus_8", "x": 0.02},
        {"t": 2.104, "type": "clear_fault", "target": "bus_8"},
    ],
    "load_loss.csv": [{"t": 2.011, "type": "load_step", "target": "bus_7", "p": -250.0}],
}
# Each column's output, scale and noise.
COLUMNS = {
    "Voltage (kV)": ("bus_5.vm", 230.0, 0.02),
    "Angle (deg)": ("bus_5.va", 180 / np.pi, 0.005),
    "P (MW)": ("branch_1_5_1.p_to", -1.0, 0.5),
    "Q (Mvar)": ("branch_1_5_1.q_to", -1.0, 0.5),
}
RATE, SECONDS = 60, 12


def record(events, random):
    result = gridoxide.run(
        {
            "grid": {"network": CASE / "case.raw", "dynamics": CASE / "case.dyr"},
            "solver": {"end": SECONDS, "step": 0.001},
            "parameters": TRUE,
            "event": events,
            "interface": {"outputs": [output for output, _, _ in COLUMNS.values()]},
        }
    )
    edges = np.arange(RATE * SECONDS + 1) / RATE
    stamps = pd.Timestamp("2025-03-01 14:05:00") + pd.to_timedelta(edges[:-1], "s").round("us")
    frames = pd.DataFrame(index=pd.Index(stamps, name="Timestamp"))
    for column, (output, scale, noise) in COLUMNS.items():
        # Each frame is the mean over its own stretch of time.
        area = cumulative_trapezoid(scale * result[output], result.t, initial=0)
        means = np.diff(np.interp(edges, result.t, area)) * RATE
        frames[column] = means + random.normal(0, noise, len(means))
    frames["Angle (deg)"] = (frames["Angle (deg)"] + 150 + 180) % 360 - 180
    return frames[random.random(len(frames)) > 0.01].round(3)


if __name__ == "__main__":
    random = np.random.default_rng(1)
    for name, events in EVENTS.items():
        record(events, random).to_csv(Path(sys.argv[1]) / name)
