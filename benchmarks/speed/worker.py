"""Does the timed work, in whichever gridoxide is first on the path. `build.py` drives it.

An earlier release runs this file too, so it uses only what every release has.
"""

import hashlib
import logging
import pickle
import re
import resource
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from gridoxide import Simulation

_ERROR_SPAN, _FINE_STEPS, FINE_TOLERANCE = 2.0, 4, 1e-8
_LEAD_IN = 0.02  # s of flat running ahead of the fine solution's fault


class Worker:
    def __init__(self, cpu: bool):
        self._cpu = cpu
        # Only the calling thread counts, since a second one spins while it waits for work.
        self._clock = time.thread_time if cpu else time.perf_counter
        self._federate: Future[Any] = Future()

    def load(self, study: Path) -> dict[str, float]:
        self._study, self._simulation = study, Simulation(study)
        self._simulation.advance_to(0.0)
        size = {"unknowns": self._simulation.summary()["unknowns"], "megabytes": _peak_megabytes()}
        self._start, self._digest = self._simulation.snapshot(), hashlib.sha256()
        return size

    def rewind(self) -> None:
        self._simulation.restore(self._start)
        self._digest = hashlib.sha256()

    def advance(self, times: list[float]) -> Any:
        """The seconds of one call for each of `times`, with every row kept in memory."""
        rows: list[Any] = []
        with self._simulation.record(lambda part: rows.append(part.copy())):
            marks = [self._clock()]
            for each in times:
                self._simulation.advance_to(each)
                marks.append(self._clock())
        self._digest.update(np.concatenate(rows).tobytes())
        return np.diff(marks)

    def bits(self) -> str:
        """A digest of the rows so far, and of every voltage and rotor now."""
        state = self._simulation.reader("bus_*.vm", "bus_*.va", "gen_*.delta", "gen_*.omega")()
        return hashlib.sha256(self._digest.digest() + state.tobytes()).hexdigest()

    def error(self) -> float:
        """The largest in any bus voltage, at any step soon after the fault."""
        coarse, events = self._simulation, self._simulation.study["event"]
        began = events[0]["t"]
        solver = {"step": coarse.step / _FINE_STEPS, "tolerance": FINE_TOLERANCE}
        early = [each | {"t": round(each["t"] - began + _LEAD_IN, 9)} for each in events]
        given = [{key: value for key, value in each.items() if value is not None} for each in early]
        fine = Simulation(self._study, {"solver": solver, "event": given})
        self.rewind()
        ours, exact, largest = coarse.reader("bus_*.vm"), fine.reader("bus_*.vm"), 0.0
        for number in range(round(_ERROR_SPAN / coarse.step)):
            coarse.advance_to(began + number * coarse.step)
            fine.advance_to(_LEAD_IN + number * coarse.step)
            largest = np.maximum(largest, np.abs(ours() - exact()).max())
        return float(largest)

    def values(self, names: list[str], times: list[float]) -> Any:
        self.rewind()
        read, rows = self._simulation.reader(*names), []
        for each in times:
            self._simulation.advance_to(each)
            rows.append(read())
        return np.array(rows)

    def rollbacks(self, count: int) -> tuple[float, float, float]:
        """The mean seconds of a step, of a checkpoint and rollback round one, and round nothing."""
        simulation, laps = self._simulation, []
        for _ in range(count):
            until, began = simulation.time + simulation.step, self._clock()
            simulation.checkpoint()
            simulation.advance_to(until)
            simulation.rollback()
            laps.append(self._clock() - began)
            simulation.advance_to(until)
        simulation.commit()
        step = self.advance([simulation.time + n * simulation.step for n in range(1, count + 1)])
        began = self._clock()
        for _ in range(count):
            simulation.checkpoint()
            simulation.rollback()
        bare = (self._clock() - began) / count
        simulation.commit()
        # A build may put off its copying until the step, so all that exceeds a step is counted.
        return step.mean(), np.mean(laps) - step.mean(), bare

    def join(self, study: Path, broker: str) -> None:
        """Start the federate in a thread, so that `now` can be asked meanwhile."""
        from gridoxide_federate import run

        self._federate = ThreadPoolExecutor(1).submit(run, study, broker=broker, timeout=300.0)

    def now(self) -> float:
        return time.process_time() if self._cpu else time.perf_counter()

    def leave(self) -> None:
        self._federate.result(timeout=60)


def _peak_megabytes() -> float:
    if sys.platform == "linux":  # there, getrusage starts from the parent's peak
        status = Path("/proc/self/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024e-6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def serve(cpu: bool) -> None:
    logging.disable(logging.WARNING)  # remarks on the cases' data
    worker = Worker(cpu)
    while True:
        try:
            method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        pickle.dump(getattr(worker, method)(*arguments), sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    serve("--cpu" in sys.argv)
