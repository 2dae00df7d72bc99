"""The state estimator's error, bounds and speed on 39 buses, through events it is not told of."""

import logging
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import gridoxide
from benchmarks.case import REFERENCE, ROOT
from benchmarks.report import exit_status, figures_parser, machine, table, write_figures
from gridoxide_federate.messages.pmu import Pmu

_PAGE, _MARK = ROOT / "docs" / "guides" / "estimator.md", "<!-- estimator -->"
GRIDS = "ieee39", "ieee39_gov"
BUSES = [f"bus_{number}" for number in (2, 4, 6, 8, 10, 14, 16, 17, 20, 22, 23, 25, 29)]
LINES = [f"branch_{ends}_1" for ends in ("2_3", "4_14", "6_7", "16_21", "17_27", "25_26", "29_28")]
RATE, NOISE, LOSS = 30, 0.01, 0.05
Event = dict[str, Any]


def event(t: float, kind: str, target: str, **settings: Any) -> Event:
    return {"t": t, "type": kind, "target": target, **settings}


EVENTS = {
    "none": [],
    "load step, 300 MW": [event(2.01, "load_step", "bus_15", p=300.0, q=50.0)],
    "load step, 40 MW": [event(2.02, "load_step", "bus_27", p=40.0)],
    "line trip": [event(2.0, "branch_trip", "branch_21_22_1")],
    "metered line's trip": [event(2.02, "branch_trip", "branch_2_3_1")],
    "unit trip": [event(2.01, "unit_trip", "gen_32_1")],
    "bus fault": [event(2.0, "bus_fault", "bus_16", x=0.01), event(2.08, "clear_fault", "bus_16")],
    "bolted fault": [event(2.01, "bus_fault", "bus_3"), event(2.11, "clear_fault", "bus_3")],
    "line fault and trip": [
        event(2.02, "line_fault", "branch_4_14_1", at=0.3),
        event(2.11, "clear_fault", "branch_4_14_1"),
        event(2.11, "branch_trip", "branch_4_14_1"),
    ],
}


class Frame(NamedTuple):
    t: float
    values: dict[str, float]
    truth: NDArray[np.float64]


class Outcome(NamedTuple):
    """Each array has a row for each frame, and a column for each output."""

    t: NDArray[np.float64]
    errors: NDArray[np.float64]
    bounds: NDArray[np.float64]
    seconds: float  # of CPU
    summary: dict[str, Any]

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))

    @property
    def lost(self) -> NDArray[np.bool_]:
        return np.asarray(np.isinf(self.bounds[:, 0]))

    @property
    def within(self) -> float:
        """Of the errors that have bounds."""
        return float((abs(self.errors) <= self.bounds)[~self.lost].mean())


def frames(
    study: Mapping[str, Any],
    pmus: Sequence[str],
    outputs: Sequence[str],
    seed: int,
    noise: float = NOISE,
) -> Iterator[Frame]:
    """What the grid's federate sends, with noise. A lost frame has no values."""
    grid, random = gridoxide.Simulation(study), np.random.default_rng(seed)
    pmu, read = Pmu(grid, list(pmus)), grid.reader(*outputs)
    is_current = np.array([name.endswith(".im") for name in pmu.names])
    for number in range(round(grid.end * RATE) + 1):
        grid.advance_to(number / RATE)
        values = pmu.measure()
        values += noise * np.where(is_current, values, 1.0) * random.standard_normal(len(values))
        values[pmu.angles] = (values[pmu.angles] + np.pi) % (2 * np.pi) - np.pi
        is_lost = number > 0 and random.random() < LOSS
        sent = {} if is_lost else dict(zip(pmu.names, values.tolist(), strict=True))
        yield Frame(grid.time, sent, read())


def follow(estimator: gridoxide.Estimator, sent: Sequence[Frame]) -> Outcome:
    """With an estimate at every frame's time, whether the frame came or not."""
    estimates, began = [], time.process_time()
    for frame in sent:
        estimator.add(frame.t, frame.values)
        estimates.append(estimator.estimate(frame.t))
    seconds = time.process_time() - began
    errors = np.array([each.values for each in estimates]) - [frame.truth for frame in sent]
    bounds = np.array([each.bounds for each in estimates])
    return Outcome(np.array([f.t for f in sent]), errors, bounds, seconds, estimator.summary())


def trial(grid: str, events: list[Event], pmus: list[str], seed: int, end: float) -> Outcome:
    """Of the rotor angles, in degrees, of the units that stay connected."""
    folder = (REFERENCE / "grids" / grid).resolve()
    study = {
        "grid": {"network": folder / "case.raw", "dynamics": folder / "case.dyr"},
        "solver": {"end": end},
    }
    estimator = gridoxide.Estimator(study)
    names = [each.name for each in estimator.outputs]
    outcome = follow(estimator, list(frames(study | {"event": events}, pmus, names, seed)))
    gone = [f"{each['target']}.delta" for each in events if each["type"] == "unit_trip"]
    angles = [k for k, name in enumerate(names) if name.endswith(".delta") and name not in gone]
    errors, bounds = (np.degrees(each[:, angles]) for each in (outcome.errors, outcome.bounds))
    return outcome._replace(errors=errors, bounds=bounds)


def main() -> int:
    parser = figures_parser("benchmarks.estimator", __doc__)
    parser.add_argument("--end", type=float, default=8.0, help="of each run, in seconds")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    rows, load, every = [], os.getloadavg()[0], []
    for number, (name, events) in enumerate(EVENTS.items()):
        # Each grid has one run with the buses' voltages alone, and one with currents too.
        setups = [(grid, pmus) for grid in GRIDS for pmus in (BUSES, BUSES + LINES)]
        runs = [
            trial(grid, events, pmus, 10 * number + seed, options.end)
            for seed, (grid, pmus) in enumerate(setups)
        ]
        every += runs
        rows.append(_row(name, runs))
        print(*rows[-1], sep="\t", flush=True)
    header = "Event", "Worst run's RMS error", "Within the bounds", "Time lost", "Times real time"
    text = f"{table(header, [*rows, _row('all', every)])}\n\nCPU time, {machine(load)}."
    print(text)
    if options.write:
        write_figures(_PAGE, text, _MARK)
    return exit_status(
        {
            "rotor angles within 1° RMS": max(each.rms for each in every) < 1,
            "about 95% within the bounds": 0.92 < sum(e.within for e in every) / len(every) < 0.98,
            "faster than real time": all(each.seconds < options.end for each in every),
        }
    )


def _row(name: str, runs: list[Outcome]) -> tuple[str, ...]:
    return (
        name,
        f"{max(each.rms for each in runs):.2f}°",
        f"{np.mean([each.within for each in runs]):.1%}",
        f"{np.mean([each.lost.mean() for each in runs]):.1%}",
        f"{min(each.t[-1] / each.seconds for each in runs):.1f}",
    )


if __name__ == "__main__":
    sys.exit(main())
