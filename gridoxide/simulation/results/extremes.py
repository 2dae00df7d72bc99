"""Thins a run of any length to a bounded number of rows, and loses no extreme."""

import numpy as np

from gridoxide.language.trace import Values


class Extremes:
    """A recording's sink. A short run is kept whole.

    A longer one is cut into at most `most_spans` spans of equally many rows. Each span becomes two
    rows, at its first and last time, with each column's least and greatest value in the order in
    which they came. A column is NaN there only if it is NaN throughout the span.
    """

    def __init__(self, most_spans: int):
        self._most_rows = 4 * max(most_spans // 2, 1)
        self._length = 2  # of a span, in rows
        self._kept = np.empty((0, 0))
        self._count = 0  # of the rows kept for whole spans
        self._open = np.empty((0, 0))  # at most two rows, for the span that is not yet whole
        self._in_open = 0

    def __call__(self, rows: Values) -> None:
        if not self._kept.size:
            self._kept, self._open = np.empty((self._most_rows, rows.shape[1])), rows[:0].copy()
        while len(rows):
            if self._count == self._most_rows:
                self._count, self._length = self._count // 2, 2 * self._length
                self._kept[: self._count] = _thinned(self._kept, 4)
            spans = min(len(rows) // self._length, (self._most_rows - self._count) // 2)
            if spans and not self._in_open:
                whole, rows = np.split(rows, [spans * self._length])
                self._keep(_thinned(whole, self._length))
                continue
            part, rows = np.split(rows, [self._length - self._in_open])
            joined = np.concatenate([self._open, part])
            self._open, self._in_open = _thinned(joined, len(joined)), self._in_open + len(part)
            if self._in_open == self._length:
                self._keep(self._open)
                self._open, self._in_open = self._open[:0], 0

    def rows(self) -> Values:
        return np.concatenate([self._kept[: self._count], self._open])

    def _keep(self, rows: Values) -> None:
        self._kept[self._count : self._count + len(rows)] = rows
        self._count += len(rows)


def _thinned(rows: Values, length: int) -> Values:
    """Two rows for each run of `length`."""
    if length <= 2:
        return rows
    spans = rows.reshape(-1, length, rows.shape[1])
    least, most = np.fmin.reduce(spans, axis=1), np.fmax.reduce(spans, axis=1)
    least_at, most_at = ((spans == each[:, np.newaxis]).argmax(axis=1) for each in (least, most))
    ends = np.where(least_at <= most_at, [least, most], [most, least])
    return np.asarray(ends.swapaxes(0, 1).reshape(-1, rows.shape[1]), np.float64)
