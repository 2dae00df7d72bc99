"""Simulations of one study, for the threads of one process."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial

from gridoxide.analysis.screening.clearing import find_critical_clearing
from gridoxide.analysis.screening.outcome import Outcome
from gridoxide.analysis.screening.runner import Runner
from gridoxide.devices.warnings import log
from gridoxide.study.screen import Contingency

_thread = threading.local()
# One is built at a time, so that a thread which has waited may find another idle.
_building = threading.Lock()


def _is_heard(_: logging.LogRecord) -> bool:
    return not getattr(_thread, "muted", False)


log.addFilter(_is_heard)


@contextmanager
def _muted() -> Iterator[None]:
    """The study's warnings have been given once already, and a run's go into its row."""
    _thread.muted = True
    try:
        yield
    finally:
        _thread.muted = False


class Pool:
    """Builds another runner whenever a thread finds none idle."""

    def __init__(self, build: Callable[[], Runner], *idle: Runner):
        self._build, self._idle = build, list(idle)
        self._stopped = False

    def screen(self, contingency: Contingency, bisect: bool) -> Outcome:
        with _muted():
            runner = self._take()
            run = partial(runner.run, contingency.name, poll=self._poll)
            try:
                outcome = run(contingency.events)
                if bisect:
                    trial = partial(run, is_trial=True)
                    find_critical_clearing(outcome, contingency.events, runner, trial)
                return outcome
            finally:
                self._idle.append(runner)

    def screen_all(
        self,
        contingencies: Sequence[Contingency],
        bisect: bool,
        threads: int,
        deliver: Callable[[Outcome], None],
    ) -> None:
        executor = ThreadPoolExecutor(threads)
        try:
            futures = [executor.submit(self.screen, each, bisect) for each in contingencies]
            for future in as_completed(futures):
                deliver(future.result())
        finally:
            self._stopped = True
            executor.shutdown(cancel_futures=True)
            self._stopped = False

    def _take(self) -> Runner:
        with _building:
            self._poll()
            return self._idle.pop() if self._idle else self._build()

    def _poll(self) -> None:
        if self._stopped:
            raise CancelledError
