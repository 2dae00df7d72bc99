"""Carries recorded rows from the engine's buffer to a CSV or Parquet file, or to memory."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import orjson
from pydantic_core import to_json

from gridoxide.devices.signals import Signal
from gridoxide.errors import InputError
from gridoxide.language.trace import Values
from gridoxide.system.system import System
from gridoxide.writing import LineFile, whole_file, writing

StrPath = str | os.PathLike[str]
Sink = Callable[[Values], None]
"""Takes rows of `t` and then the outputs. The array is reused once it returns."""

MOST_VALUES_IN_FILE = 5e10
_BYTES_IN_CSV, _BYTES_IN_PARQUET = 20, 6  # of a value, roughly
_LEAST_WIDE_ROWS = 32  # in the buffer, where an overview widens them
_VALUES_IN_WRITE = 5000  # so little text that its memory is used again, and stays in the cache
_LONGEST_WAIT = 1.0  # s of wall time that a row may stay in the buffer between calls


class Recorder:
    """Each sink comes with the number of columns that it takes."""

    def __init__(self, system: System, sinks: Sequence[tuple[Sink, int]]):
        self._journal = journal = system.engine.journal
        self._memory, self._sinks, self._own_buffer = system.memory, sinks, journal.rows
        own = len(journal.readings)
        width = max([own, *(columns for _, columns in sinks)])
        if width > own:
            least = max(4 * system.engine.options.rows_per_step, _LEAST_WIDE_ROWS)
            rows = max(len(journal.rows) // width, least)
            self._memory.replace(journal, "rows", np.zeros(rows * width))
        self._rows, journal.overview_columns = journal.rows.reshape(-1, width), width - own
        self._flushed = time.monotonic()
        self._mark: int | None = None  # the first row of the buffer that is only tentative
        self._tentative: list[Values] = []
        journal.row_count, journal.row_capacity = 0, len(self._rows)

    def flush_if_due(self) -> None:
        crowded = 2 * self._journal.row_count >= len(self._rows)
        if crowded or time.monotonic() > self._flushed + _LONGEST_WAIT:
            self.flush()

    def flush(self) -> None:
        with _uninterrupted():
            count, self._journal.row_count = self._journal.row_count, 0
            self._emit(self._rows[: count if self._mark is None else self._mark])
            if self._mark is not None:
                self._tentative.append(self._rows[self._mark : count].copy())
                self._mark = 0
        self._flushed = time.monotonic()

    def checkpoint(self) -> None:
        self._mark = self._journal.row_count

    def rollback(self) -> None:
        if self._mark is not None:
            self._journal.row_count = self._mark
            self._tentative.clear()

    def commit(self) -> None:
        self._mark = None
        if self._tentative:
            with _uninterrupted():
                while self._tentative:
                    self._emit(self._tentative.pop(0))

    def _emit(self, rows: Values) -> None:
        for sink, columns in self._sinks if len(rows) else ():
            sink(rows[:, :columns])

    def close(self) -> None:
        self._journal.row_capacity = 0
        self._memory.replace(self._journal, "rows", self._own_buffer)
        self.commit()
        self.flush()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back to the end of the block, where it would lose rows on their way out."""
    arrived, held = [], []
    if threading.current_thread() is threading.main_thread():
        stops = signal.SIGINT, signal.SIGTERM
        held = [each for each in stops if signal.getsignal(each) is signal.default_int_handler]
    for each in held:
        signal.signal(each, lambda number, _: arrived.append(number))
    try:
        yield
    finally:
        for each in held:
            signal.signal(each, signal.default_int_handler)
    if arrived:
        raise KeyboardInterrupt


def file_sink(
    system: System, target: StrPath, outputs: Sequence[Signal]
) -> AbstractContextManager[Sink]:
    """Parquet if the file's name says so, and otherwise CSV."""
    path = Path(target)
    sink = _parquet_sink if path.suffix.lower() == ".parquet" else _csv_sink
    return sink(system, path, outputs)


@contextmanager
def _csv_sink(system: System, path: Path, outputs: Sequence[Signal]) -> Iterator[Sink]:
    def sink(rows: Values) -> None:
        for block in np.array_split(rows, min(len(rows), 1 + rows.size // _VALUES_IN_WRITE)):
            file.add(_csv_lines(block))

    _refuse_huge(system, path, len(outputs), _BYTES_IN_CSV)
    with closing(LineFile(path)) as file:
        file.add(",".join(["t", *(each.name for each in outputs)]).encode() + b"\n")
        yield sink


def _csv_lines(rows: Values) -> bytes:
    """With JSON's shortest round-trip digits, which come far faster than those of `repr`."""
    if np.isfinite(rows).all():
        lines = [orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] for row in rows]
    else:  # orjson would write null
        lines = [to_json(row)[1:-1] for row in rows.tolist()]
    return b"\n".join([*lines, b""])


@contextmanager
def _parquet_sink(system: System, path: Path, outputs: Sequence[Signal]) -> Iterator[Sink]:
    try:
        from gridoxide.simulation.results.parquet import ParquetRows
    except ImportError as error:
        raise InputError(
            f"cannot write {path}: Parquet needs pyarrow ({error}).\n"
            "Run `pip install pyarrow`, or name a .csv file."
        ) from None

    def sink(rows: Values) -> None:
        with writing(path):
            table.add(rows)

    _refuse_huge(system, path, len(outputs), _BYTES_IN_PARQUET)
    # An unfinished Parquet file cannot be read, so it takes its name only once it is finished.
    with ExitStack() as draft:
        table = ParquetRows(draft.enter_context(whole_file(path)), outputs)
        try:
            yield sink
        finally:
            # A run that has failed or been interrupted keeps its rows too.
            with _uninterrupted(), draft.pop_all():
                table.close()


def _refuse_huge(system: System, path: Path, outputs: int, value_bytes: int) -> None:
    study = system.study
    values = study.solver.rows * (1 + outputs)
    if values > MOST_VALUES_IN_FILE:
        raise InputError(
            f"{study.origin}: {path} would take about {value_bytes * values / 1e12:.1f} TB.\n"
            "List fewer [interface] outputs, set [solver] output_interval, or end sooner."
        )
