"""Runs the federation of ../distribution through several faults, and keeps a recording of each.

Usage: python record.py FOLDER
"""

import subprocess
import sys
from pathlib import Path

import helics as h

FEEDERS = Path(__file__).resolve().parents[1] / "distribution"
END = 1.5  # s; the feeders have settled by then
# The bus, the fault's reactance in pu, and its length in s. Each feeder sees its own sag.
FAULTS = [
    *((5, 0.001, 0.1), (5, 0.04, 0.04), (5, 0.08, 0.12), (6, 0.01, 0.08), (6, 0.07, 0.14)),
    *((8, 0.02, 0.06), (8, 0.09, 0.1), (4, 0.04, 0.1), (7, 0.03, 0.12), (9, 0.2, 0.2)),
    *((4, 0.05, 0.14), (9, 0.025, 0.16), (7, 0.01, 0.16), (4, 0.2, 0.16)),
]


def changes(bus, x, length):
    """To the study's own fault."""
    keys = {"solver.end": END, "event.1.x": x, "event.2.t": round(0.5 + length, 6)}
    keys |= {"event.1.target": f"bus_{bus}", "event.2.target": f"bus_{bus}"}
    return [f"--set={key}={value}" for key, value in keys.items()]


def record(fault, path, port=23404):
    broker = h.helicsCreateBroker("zmq", "", f"-f2 --local_interface=127.0.0.1 --port={port}")
    address = f"127.0.0.1:{port}"
    feeders = [sys.executable, FEEDERS / "feeder.py", address, "west", "east", "north"]
    grid = [sys.executable, "-m", "gridoxide", "federate", FEEDERS / "study.toml", *changes(*fault)]
    with subprocess.Popen(feeders, stdout=subprocess.DEVNULL) as partner:
        try:
            subprocess.run([*grid, "--broker", address, "--out", path], check=True, timeout=300)
        finally:
            partner.kill()
            broker.disconnect()
            h.helicsCloseLibrary()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for number, fault in enumerate(FAULTS, start=1):
        record(fault, folder / f"fault_{number}.csv")
