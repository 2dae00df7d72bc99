"""Streams rows to a Parquet file."""

import json
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import pyarrow
from pyarrow.parquet import ParquetWriter

from gridoxide.devices.signals import Signal
from gridoxide.language.trace import Values

VERSION = 1
# Each row group costs a footer entry for every column, so groups are as long as 64 MB allows.
VALUES_IN_GROUP = 8_000_000


class ParquetRows:
    """A column of doubles for `t` and for each output. `close` makes the file readable."""

    def __init__(self, file: BinaryIO, outputs: Sequence[Signal]):
        units = {"t": "s"} | {signal.name: signal.unit for signal in outputs}
        self._schema = pyarrow.schema(
            [pyarrow.field(name, pyarrow.float64(), nullable=False) for name in units],
            metadata={"gridoxide": json.dumps({"version": VERSION, "units": units})},
        )
        self._writer = ParquetWriter(
            file,
            self._schema,
            compression="zstd",
            # Neighbours in a smooth signal share their leading bytes, which this puts together.
            use_byte_stream_split=True,
            use_dictionary=False,
            write_statistics=["t"],
        )
        self._columns = np.empty((len(units), max(1, VALUES_IN_GROUP // len(units))))
        self._count = 0
        self._failure: OSError | None = None

    def add(self, rows: Values) -> None:
        length = self._columns.shape[1]
        while len(rows):
            taken, rows = np.split(rows, [length - self._count])
            self._columns[:, self._count : self._count + len(taken)] = taken.T
            self._count += len(taken)
            if self._count == length:
                self._write_group()

    def close(self) -> None:
        with self._writer:
            # The footer may fit where a group did not, and would hide that rows are missing.
            if self._failure:
                raise self._failure
            if self._count:
                self._write_group()

    def _write_group(self) -> None:
        columns, self._count = list(self._columns[:, : self._count]), 0
        try:
            self._writer.write_table(pyarrow.Table.from_arrays(columns, schema=self._schema))
        except OSError as error:
            self._failure = error
            raise
