"""A study as it travels to a cluster's workers, and what they do with it."""

import threading
import zlib
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version

from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.analysis.screening.pool import Pool
from gridoxide.analysis.screening.runner import Runner
from gridoxide.errors import GridoxideError, InputError
from gridoxide.study import load_study
from gridoxide.study.screen import Contingency
from gridoxide.writing import scratch_folder

RELEASE = version("gridoxide-cosim")
_finding_pool = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """All that a worker needs, since it may not see the study's files. The bytes are compressed."""

    release: str
    study: str
    files: tuple[tuple[str, bytes], ...]
    start: bytes


def pack(runner: Runner) -> Parcel:
    with scratch_folder() as folder:
        study = runner.simulation.bundle(folder)
        files = [(file.name, zlib.compress(file.read_bytes())) for file in study.parent.iterdir()]
    return Parcel(RELEASE, study.name, tuple(sorted(files)), zlib.compress(runner.start))


class _Site:
    def __init__(self, parcel: Parcel):
        self._parcel, self.pool, self.shares_start = parcel, Pool(self._build), True

    def _build(self) -> Runner:
        with scratch_folder() as folder:
            for name, content in self._parcel.files:
                (folder / name).write_bytes(zlib.decompress(content))
            runner = Runner(load_study(folder / self._parcel.study))
        start = zlib.decompress(self._parcel.start)
        try:
            runner.simulation.restore(start)
            runner.start = start
        except InputError:
            self.shares_start = False
        return runner


_site = lru_cache(maxsize=2)(_Site)


def screen_on_worker(
    contingency: Contingency, parcel: Parcel, bisect: bool
) -> tuple[Outcome, bool]:
    """The outcome, and whether the parcel's snapshot fitted this build and processor."""
    if parcel.release != RELEASE:
        raise GridoxideError(f"it has gridoxide {RELEASE}, and not {parcel.release}")
    with _finding_pool:
        site = _site(parcel)
    return site.pool.screen(contingency, bisect), site.shares_start
