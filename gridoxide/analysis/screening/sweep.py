"""One sweep: what there is to run, what is done, and who does the rest."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import gridoxide
from gridoxide.analysis.screening.clearing import cleared_after, first_clearing
from gridoxide.analysis.screening.contingencies import gather
from gridoxide.analysis.screening.ledger import Ledger
from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.analysis.screening.pool import Pool
from gridoxide.analysis.screening.ranking import Ranked, rank
from gridoxide.analysis.screening.remote import pack
from gridoxide.analysis.screening.runner import Runner, base_study
from gridoxide.devices.warnings import Warnings
from gridoxide.engine.entries import LIBRARY
from gridoxide.errors import InputError
from gridoxide.native.cache import digest, source_digest
from gridoxide.study import Event, Study
from gridoxide.study.screen import Contingency, Kind
from gridoxide.system.system import PATHS, System


class Sweep:
    """Rows reach the file `record` as they are done, and those that it holds are not run again."""

    def __init__(self, study: Study, record: Path, each: Sequence[Kind] = (), bisect: bool = False):
        self._base, self._bisect = base_study(study), bisect
        self._first = Runner(self._base)
        self.grid = self._first.system.grid
        self.warnings = Warnings()
        self.warnings.messages.update(self._first.system.warnings.messages)
        # With nothing else to search, a critical time can only be that of the study's own fault.
        has_others = each or study.screen.each or study.contingencies
        own_events = bisect and bool(study.events) and not has_others
        self.contingencies = gather(study, self._first.system, each, own_events)
        if study.events and not own_events:
            self.warnings.warn(
                "The study's own events are left out. To screen them, list them as a "
                "[[contingency]]."
            )
        if bisect:
            self._check_bisection()
        self._keys = {
            one.name: digest(one.model_dump_json(exclude_none=True), str(bisect))
            for one in self.contingencies
        }
        # Defaults stay out, so that a release that adds a key can still resume.
        settings = self._base.model_dump_json(exclude=PATHS, exclude_defaults=True)
        files = (file.read_bytes() for file in study.files)
        # FMPy changes the present folder while a thread loads a block.
        record = record.absolute() if study.blocks else record
        self._ledger = Ledger(record, digest(settings, *files), _own_models(self._first.system))
        self.resumed = self.done = sum(key in self._ledger.rows for key in self._keys.values())
        self._given_up: list[Outcome] = []

    def run(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        """On the Dask cluster at `scheduler`, or else on `workers` threads: one for each core."""

        def deliver(outcome: Outcome) -> None:
            self._ledger.add(self._keys[outcome.name], outcome)
            self.done += 1
            progress()

        left = [one for one in self.contingencies if self._keys[one.name] not in self._ledger.rows]
        if scheduler is None:
            pool = Pool(self._build, self._first)
            pool.screen_all(left, self._bisect, workers or _cores(), deliver)
        elif left:
            try:
                from gridoxide.analysis.screening.cluster import screen_on_cluster
            except ImportError as error:
                raise InputError(
                    f"a cluster needs Dask ({error}).\nRun `pip install distributed`."
                ) from None
            self._given_up = screen_on_cluster(
                scheduler, pack(self._first), left, self._bisect, deliver, self.warnings.warn
            )

    def ranked(self) -> list[Ranked]:
        """All that is done so far."""
        done = (self._ledger.rows.get(key) for key in self._keys.values())
        return rank([*self._given_up, *(outcome for outcome in done if outcome)])

    def events_of(self, name: str, fault_duration: float | None = None) -> list[Event]:
        """A contingency's: as written, or as the search tries them for a fault of that length."""
        events = next(one.events for one in self.contingencies if one.name == name)
        if fault_duration is None or not (span := first_clearing(self._first, events)):
            return events
        return cleared_after(fault_duration, span, events)

    def drop_record(self) -> None:
        """Delete it, unless it holds rows and there is more to run."""
        if self.done == len(self.contingencies) or not self._ledger.rows:
            with suppress(OSError):
                self._ledger.path.unlink()

    def _build(self) -> Runner:
        runner = Runner(self._base)
        runner.start = self._first.start
        return runner

    def _check_bisection(self) -> None:
        study = self._base
        latest_first = sorted(self.contingencies, key=_first_fault, reverse=True)
        spans = (first_clearing(self._first, one.events) for one in latest_first)
        if not (span := next(filter(None, spans), None)):
            raise InputError(
                f"{study.origin}: no contingency has a fault that is cleared, so there is no "
                "critical time.\nAdd `--each bus`, or list one with a bus_fault and a clear_fault."
            )
        latest = span.begin + study.screen.longest_clearing
        if latest >= study.solver.end:
            raise InputError(
                f"{study.origin}: the search would clear a fault as late as {latest:g} s, after "
                "the run has ended.\nRaise [solver] end, or lower [screen] longest_clearing."
            )


def _own_models(system: System) -> dict[str, str]:
    if not system.study.grid.model_files:
        return {}
    package = Path(gridoxide.__file__).parent
    folders = sorted({file.parent for file in package.rglob("*.py")})
    kernels = (group.kernels.key for group in system.groups)
    return {
        "build": digest(LIBRARY.key(), source_digest(*folders), version("casadi")),
        "models": digest(*kernels, system.engine.devices.parameters.tobytes()),
    }


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _first_fault(contingency: Contingency) -> float:
    times = (e.t for e in contingency.events if e.type in ("bus_fault", "line_fault"))
    return min(times, default=-1.0)
