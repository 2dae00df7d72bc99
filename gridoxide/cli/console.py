"""Progress, warnings and errors on standard error, and the exit status that goes with them."""

import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from gridoxide.cli.streams import has_lost_text
from gridoxide.errors import GridoxideError, InputError, SimulationError

if TYPE_CHECKING:
    from rich.console import Console

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_LINE_INTERVAL = 5.0  # s between lines of progress, where there is no terminal to redraw


def _rich_console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, soft_wrap=True, markup=False, highlight=False)


class Reporter(logging.Handler):
    """Shows gridoxide's log: stages as progress, and warnings as lines that stay."""

    def __init__(self) -> None:
        super().__init__()
        self._last_line = time.monotonic()
        self.has_printed_json = False
        self._live = sys.stderr.isatty()
        # rich takes long to load, and a pipe or a file has no use for it.
        self._console = _rich_console() if self._live or os.environ.get("FORCE_COLOR") else None
        if self._live:
            self._start_display()

    def _start_display(self) -> None:
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        text = TextColumn("{task.description}", markup=False)
        columns = SpinnerColumn(), text, BarColumn(), TimeElapsedColumn()
        self.display = Progress(
            *columns, console=self._console, transient=True, redirect_stdout=False
        )
        self._task = self.display.add_task("Starting", total=None)
        self.display.start()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self.line(f"warning: {record.getMessage()}", "yellow")
        elif self._live:
            self.display.update(self._task, description=record.getMessage())
        elif getattr(record, "slow", False):
            self.line(record.getMessage())
        else:
            self._now_and_then(record.getMessage())

    def advance(self, reached: float, end: float) -> None:
        """Show that simulated time has `reached` this far."""
        self.show(f"Simulating: {reached:.2f} of {end:g} s", reached, end)

    def show(self, text: str, reached: float, end: float) -> None:
        if self._live:
            self.display.update(self._task, description=text, completed=reached, total=end)
        else:
            self._now_and_then(text)

    def line(self, text: str, style: str | None = None) -> None:
        if self._console:
            self._console.print(text, style=style, emoji=False)
        else:
            print(text, file=sys.stderr, flush=True)
        self._last_line = time.monotonic()

    def finish(self) -> None:
        """Take the progress display down, ahead of anything printed to standard output."""
        if self._live:
            self.display.stop()
        self._live = False

    def print_json(self, summary: dict[str, Any], stop: BaseException | None = None) -> None:
        """For a command that prints its summary and then raises `stop`: one object tells both."""
        self.finish()
        if isinstance(stop, GridoxideError):
            summary = summary | {"error": str(stop)}
        print(json.dumps(summary))
        self.has_printed_json = True

    def _now_and_then(self, text: str) -> None:
        if time.monotonic() > self._last_line + _LINE_INTERVAL:
            self.line(text)


def print_json_error(status: str, message: str) -> None:
    print(json.dumps({"version": 1, "status": status, "error": message}))


def _status(error: GridoxideError) -> str:
    if isinstance(error, InputError):
        return "bad_input"
    return error.status if isinstance(error, SimulationError) and error.status else "failed"


@contextmanager
def reporting(as_json: bool = False) -> Iterator[Reporter]:
    """Wraps a command: shows its progress, and ends on an error with a message and a status.

    With `as_json`, an error is printed as an object too, unless the command has printed its own.
    """
    log, reporter = logging.getLogger("gridoxide"), Reporter()
    level, propagate = log.level, log.propagate
    log.setLevel(logging.INFO)
    log.addHandler(reporter)
    log.propagate = False
    try:
        yield reporter
        if has_lost_text():
            raise typer.Exit(FAILED)
    except GridoxideError as error:
        reporter.line(f"error: {error}", "red")
        reporter.finish()
        if as_json and not reporter.has_printed_json:
            print_json_error(_status(error), str(error))
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else FAILED) from None
    except KeyboardInterrupt:
        reporter.line("Interrupted.")
        reporter.finish()
        if as_json and not reporter.has_printed_json:
            print_json_error("interrupted", "Interrupted.")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        reporter.finish()
        log.removeHandler(reporter)
        log.setLevel(level)
        log.propagate = propagate


def verdict_lines(summary: dict[str, Any]) -> list[str]:
    """What a run's summary says of stability, headline first."""
    from gridoxide.simulation.verdict import describe

    return describe(summary["stability"]) if summary["steps"] else []
