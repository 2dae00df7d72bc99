"""The rows. In each, the earlier release and the present build take turns at the same work."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.case import ROOT, Case, large_case, reference_case, write_study
from benchmarks.speed.build import Build
from benchmarks.speed.worker import FINE_TOLERANCE

_SLICE = 0.5  # s that a large grid runs before the next build does
_ROLLBACKS = 20  # in a turn
_FEDERATION_END = 4.0  # s


class Figure(NamedTuple):
    name: str
    before: Any  # the release's seconds in each turn
    now: Any
    covers: float = 0.0  # the simulated seconds that those are for
    errors: tuple[float, ...] = ()  # pu, of the two builds
    most: float = np.inf  # the bound on the present build's seconds


@dataclass
class Bench:
    release: Path
    scratch: Path
    cpu: bool
    turns: int | None  # in place of each row's own
    with_errors: bool
    builds: ExitStack
    sizes: dict[str, float]  # of the present build's case, once loaded

    def loaded(self, source: Path, case: Case) -> Build:
        build = self.builds.enter_context(Build(source, self.cpu, case.cores))
        size = build.ask("load", write_study(case.tables(), self.scratch))
        if source == ROOT:
            self.sizes = size
        return build

    def both(self, case: Case) -> list[Build]:
        return [self.loaded(source, case) for source in (self.release, ROOT)]

    def errors(self, builds: list[Build]) -> tuple[float, ...]:
        return tuple(build.ask("error") for build in builds if self.with_errors)


def _laps(builds: list[Build], slices: list[list[float]], turns: int) -> Any:
    """Seconds by build, turn and call. Slices share out any change in the machine's speed."""
    laps = []
    for _ in range(turns):
        for build in builds:
            build.ask("rewind")
        laps.append(np.hstack([[each.ask("advance", part) for each in builds] for part in slices]))
    return np.swapaxes(laps, 0, 1)


def _each_step(case: Case) -> list[list[float]]:
    times = case.step * np.arange(1, round(case.end / case.step) + 1)
    return [part.tolist() for part in np.array_split(times, round(case.end / _SLICE))]


def _mean_step(name: str, case: Case, laps: Any, errors: tuple[float, ...], gain: float) -> Figure:
    before, now = laps.sum(axis=2) * case.step / case.end
    return Figure(name, before, now, case.step, errors, np.median(before) / gain)


def _slowest(laps: Any) -> Any:
    """Every turn does the same work, so a median for each step leaves out the system's pauses."""
    return laps[:, np.median(laps, axis=0).argmax()]


def _whole_runs(name: str, turns: int, bench: Bench) -> Iterator[Figure]:
    builds = bench.both(case := reference_case(name))
    laps = _laps(builds, [[case.end]], bench.turns or turns)
    yield _mean_step(f"{name}: mean step", case, laps, bench.errors(builds), 1.5)


def _ten_thousand(bench: Bench) -> Iterator[Figure]:
    builds = bench.both(case := large_case("case_ACTIVSg10k"))
    laps = _laps(builds, _each_step(case), bench.turns or 5)
    yield _mean_step("case_ACTIVSg10k: mean step", case, laps, bench.errors(builds), 2)


def _seventy_thousand(bench: Bench) -> Iterator[Figure]:
    case = large_case("case_ACTIVSg70k")
    threaded = bench.loaded(ROOT, replace(case, solver={"threads": 2}))
    builds = bench.both(case)
    laps = _laps([*builds, threaded], _each_step(case), bench.turns or 3)
    if threaded.ask("bits") != builds[1].ask("bits"):
        raise RuntimeError("two cores do not give the bits of one")
    errors = bench.errors(builds)
    yield _mean_step("case_ACTIVSg70k: mean step", case, laps[:2], errors, 2)
    yield _mean_step("case_ACTIVSg70k: mean step, now on two cores", case, laps[::2], errors, 3)
    before, now = map(_slowest, laps[:2])
    yield Figure("case_ACTIVSg70k: slowest step", before, now, most=np.median(before) / 3)


def _rollback(bench: Bench) -> Iterator[Figure]:
    builds = bench.both(case := large_case("case_ACTIVSg10k"))
    for build in builds:
        build.ask("advance", [case.fault_times[1] + 0.1])
    turns = range(bench.turns or 15)
    laps = np.array([[build.ask("rollbacks", _ROLLBACKS) for build in builds] for _ in turns])
    step, around, bare = laps.T
    name, most = "case_ACTIVSg10k: checkpoint and rollback", np.median(step[1])
    yield Figure("case_ACTIVSg10k: a step, while swinging", step[0], step[1])
    yield Figure(f"{name}, round a step", around[0], around[1], most=most)
    yield Figure(f"{name}, round nothing", bare[0], bare[1], most=most)


def _federation(bench: Bench) -> Iterator[Figure]:
    from benchmarks.speed.federation import EXCHANGE, PORTS, Federation

    case = replace(large_case("case_ACTIVSg70k"), end=_FEDERATION_END)
    federation, sources = Federation(case, bench.scratch), (bench.release, ROOT)
    builds = [bench.builds.enter_context(Build(each, bench.cpu, 2)) for each in sources]
    runs = [[federation.run(build) for build in builds] for _ in range(bench.turns or 3)]
    before, now = np.array([[seconds for seconds, _ in turn] for turn in runs]).T
    errors = []
    if bench.with_errors:
        names = [f"{bus}.vm" for bus in federation.buses]
        times = [each for each in federation.times if each <= case.fault_times[0] + 1]
        fine = replace(case, step=case.fine().step, solver={"tolerance": FINE_TOLERANCE})
        for whole, (_, seen) in zip(bench.both(fine), runs[-1], strict=True):
            errors.append(federation.error(seen, whole.ask("values", names, times)))
    name = f"case_ACTIVSg70k: an exchange with {PORTS} ports"
    yield Figure(name, before, now, EXCHANGE, tuple(errors), EXCHANGE)


ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "wecc240": partial(_whole_runs, "wecc240", 21),
    "activsg2000": partial(_whole_runs, "activsg2000", 9),
    "case_ACTIVSg10k": _ten_thousand,
    "case_ACTIVSg70k": _seventy_thousand,
    "federation": _federation,
    "rollback": _rollback,
}
