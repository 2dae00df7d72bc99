"""The files that a federate writes: the CSV of its outputs, the log of its commands, its report."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridoxide import InputError, Simulation
from gridoxide.writing import LineFile

if TYPE_CHECKING:
    from gridoxide.cli.report import RunReport


class ResultFiles:
    """A wrong path is found by the time of entry, before the federation starts."""

    def __init__(
        self, simulation: Simulation, out: Path | None, log: Path | None, report: Path | None
    ):
        self._simulation, self._out, self._log_path = simulation, out, log
        self._recording = ExitStack()
        self._log: LineFile | None = None
        self.log = self._write_line if log else None
        self.report: RunReport | None = None
        if report:
            from gridoxide.cli import report as reports

            self.report = reports.RunReport(report, simulation)

    def __enter__(self) -> "ResultFiles":
        if path := self._log_path:
            if path.suffix.lower() != ".jsonl":
                raise InputError(f"--log {path} must end in .jsonl: it holds a JSON object a line.")
            self._log = LineFile(path)
        self._record()
        return self

    def __exit__(self, *failure: Any) -> None:
        try:
            self._recording.__exit__(*failure)
        finally:
            if self._log:
                self._log.close()

    def restart(self, initialise: Callable[[], None]) -> None:
        """Calls `initialise`, and begins the results anew, without the rows from before."""
        self._recording.close()
        try:
            initialise()
        finally:
            self._record()

    def _record(self) -> None:
        overview = self.report.target() if self.report else None
        if targets := [each for each in (self._out, overview) if each]:
            self._recording.enter_context(self._simulation.record(*targets))

    def _write_line(self, line: str) -> None:
        assert self._log
        self._log.add(line.encode() + b"\n")
