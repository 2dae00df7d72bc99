"""Splits a study, and runs its parts in threads of this process."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier, BrokenBarrierError

import numpy as np

import gridoxide
from gridoxide.split.planning.folder import Choices, write_split
from gridoxide.study import load_study


def split(study, folder, **choices):
    report = write_split(load_study(study), folder, Choices(**choices))
    return {part["name"]: folder / f"{part['name']}.toml" for part in report["parts"]}


def tables_of(path):
    return tomllib.loads(path.read_text())


class Recording:
    """The last row of each instant."""

    def __init__(self, simulation):
        self.names, self._blocks = [each.name for each in simulation.outputs], []

    def __call__(self, rows):
        self._blocks.append(np.array(rows))

    def columns(self, times):
        rows = np.concatenate(self._blocks)
        at = np.searchsorted(rows[:, 0], times + 1e-9) - 1
        assert np.abs(rows[at, 0] - times).max() < 1e-9
        return dict(zip(self.names, rows[at, 1:].T, strict=True))


def run_whole(study, times, overrides=None):
    simulation = gridoxide.Simulation(study, overrides)
    with simulation.record(recording := Recording(simulation)):
        simulation.advance_to(simulation.end)
    return recording.columns(times), simulation


def run_parts(studies, times, overrides=None, drive=None):
    """`overrides` are by part. `drive` takes a joined part to its end."""
    parts = [
        gridoxide.Part(gridoxide.Simulation(path, (overrides or {}).get(name)))
        for name, path in studies.items()
    ]
    board, barrier = [b""] * len(parts), Barrier(len(parts), timeout=120)

    def gather(number, message):
        board[number] = message
        barrier.wait()
        messages = list(board)
        barrier.wait()
        return messages

    def run(number, part):
        try:
            with part.simulation.record(recording := Recording(part.simulation)):
                part.join(partial(gather, number))
                drive(part) if drive else part.advance_to(part.simulation.end)
            return recording.columns(times)
        except BrokenBarrierError:
            return {}
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(len(parts)) as pool:
        results = list(pool.map(run, range(len(parts)), parts))
    return {name: own[name] for own in results for name in own}, {e.name: e for e in parts}


def errors(found, expected, ending=""):
    """The largest of each signal."""
    assert found.keys() == expected.keys()
    # An angle means little where a bolted fault leaves no voltage.
    counts = {n: expected.get(f"{n[:-3]}.vm", 1) > 1e-3 if n.endswith(".va") else 1 for n in found}
    apart = {n: np.abs(found[n] - expected[n]) * counts[n] for n in found if n.endswith(ending)}
    return {name: each.max() for name, each in apart.items()}
