"""Recordings of one device as the training sees them: changes from each one's start."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dtbtrs

from gridoxide.errors import InputError
from gridoxide.formats.recording import Recording
from gridoxide.language.trace import Values

_FEWEST_ROWS = 10
_LEAST_EVENT = 0.005, 0.01  # pu of voltage, and Hz
_LEAST_POWER = 0.01  # at the start, as a share of the highest apparent power
_STARTING_VOLTAGES = 0.5, 1.5
_LONGEST_START = 0.2  # s over which noise is averaged
_USUAL_VOLTAGES = 0.85, 1.15
_MOST_DRIFT = 0.03  # over `_LONGEST_START`, as a share of the whole movement


class Columns(NamedTuple):
    vm: str
    p: str
    q: str
    frequency: str | None = None


class Record(NamedTuple):
    """One device in one recording."""

    name: str
    times: Values
    inputs: Values  # a row for each time: pu of voltage, and perhaps Hz from the start
    powers: Values  # MW and Mvar
    hertz: float = 0.0  # at the start, if the frequency is an input

    def is_same(self, other: "Record") -> bool:
        return np.array_equal(self.inputs, other.inputs) and np.array_equal(
            self.powers, other.powers
        )

    @property
    def has_begun(self) -> NDArray[np.bool_]:
        """Which rows come after the event."""
        moved = np.abs(self.inputs - self.inputs[0])
        least = np.maximum(0.1 * moved.max(axis=0), _LEAST_EVENT[: moved.shape[1]])
        return np.asarray((moved > least).any(axis=1).cumsum() > 0)

    @property
    def at_rest(self) -> NDArray[np.bool_]:
        return np.asarray(~self.has_begun & (self.times <= self.times[0] + _LONGEST_START))

    @property
    def start_powers(self) -> Values:
        return np.asarray(self.powers[self.at_rest].mean(axis=0))

    @property
    def start_inputs(self) -> Values:
        return np.asarray(self.inputs[self.at_rest].mean(axis=0))


def record_of(
    recording: Recording, columns: Columns, base_kv: float, warn: Callable[[str], None]
) -> Record:
    name = f"{recording.source}, {columns.p}"
    read = [recording.column(columns.vm, "pu", base_kv=base_kv)]
    read += [recording.column(columns.frequency, "Hz")] if columns.frequency else []
    table = np.c_[*read, recording.column(columns.p, "MW"), recording.column(columns.q, "Mvar")]
    is_whole = np.isfinite(table).all(axis=1)
    if gaps := np.count_nonzero(~is_whole):
        warn(f"{name}: rows with a gap are left out ({gaps:,} of {len(table):,}).")
    if is_whole.sum() < _FEWEST_ROWS:
        raise InputError(f"{name} has under {_FEWEST_ROWS} whole rows.\nGive a longer recording.")
    record = Record(name, recording.times[is_whole], table[is_whole, :-2], table[is_whole, -2:])
    record = record._replace(hertz=float(record.start_inputs[1:].sum()))
    record.inputs[:, 1:] -= record.start_inputs[1:]
    if not _STARTING_VOLTAGES[0] < (vm := record.start_inputs[0]) < _STARTING_VOLTAGES[1]:
        raise InputError(
            f"{recording.source}, {columns.vm} starts at a voltage of {vm:.4g} pu.\n"
            "Begin the recording at rest, before the event. If the voltage is in kV, write (kV) "
            "after its name, and give --base-kv."
        )
    if abs(record.start_powers[0]) <= _LEAST_POWER * np.hypot(*record.powers.T).max():
        raise InputError(
            f"{name} starts with next to no active power, which is the model's measure of size.\n"
            "Give recordings in which the device draws or generates."
        )
    if _starts_moving(record):
        raise InputError(
            f"{name} does not start at rest: its first rows are already changing.\n"
            "Begin the recording 0.1 s or more before the event."
        )
    if not _USUAL_VOLTAGES[0] < vm < _USUAL_VOLTAGES[1]:
        warn(
            f"{recording.source}, {columns.vm} starts at {vm:.2f} pu, which is taken for rest. "
            "Begin before the event."
        )
    return record


def _starts_moving(record: Record) -> bool:
    """Whether the first rows have a trend that is neither small nor noise."""
    table = np.c_[record.inputs[:, 0], record.powers]
    # Only the first third, since a gradual event begins before it is noticed.
    count = max(2, np.count_nonzero(record.at_rest) // 3)
    times = record.times[:count] - record.times[:count].mean()
    if not times.any():
        return False
    slopes = np.abs(times @ table[:count]) / (times @ times)
    noise = np.median(np.abs(np.diff(table, 2, axis=0)), axis=0) / 1.65  # as a standard deviation
    swing = max(np.ptp(record.powers, axis=0).max(), 0.1 * np.hypot(*record.start_powers))
    moves = np.array([max(np.ptp(table[:, 0]), 0.05), swing, swing])
    allowed = _MOST_DRIFT * moves / _LONGEST_START + 5 * noise / np.linalg.norm(times)
    return bool((slopes > allowed).any())


def require_one_direction(records: Sequence[Record]) -> None:
    first, *others = records
    for other in others:
        if other.start_powers[0] * first.start_powers[0] < 0:
            raise InputError(
                f"{first.name} and {other.name} start with active powers of opposite signs.\n"
                "Count them alike, or train one model for each direction."
            )


def require_events(records: Sequence[Record], warn: Callable[[str], None]) -> None:
    quiet = [
        each.name
        for each in records
        if (np.ptp(each.inputs, axis=0) < _LEAST_EVENT[: each.inputs.shape[1]]).all()
    ]
    if len(quiet) == len(records):
        raise InputError(
            f"no recording holds an event: the voltage moves by less than {_LEAST_EVENT[0]:g} pu "
            "in each.\nRecord a fault or a step, from before it begins."
        )
    for name in quiet:
        warn(f"{name} holds no event, and so teaches nothing.")


class Samples:
    """The rows of several records, end to end. Powers are over each one's starting active power.

    Each row's inputs are taken to hold until the next, as they do after a fault at that instant.
    """

    def __init__(self, records: Sequence[Record]):
        self.records = records
        counts = [len(each.times) for each in records]
        ends = np.cumsum(counts)
        self.spans = [slice(end - count, end) for end, count in zip(ends, counts, strict=True)]
        self.owner = np.repeat(np.arange(len(records)), counts)
        self.inputs = np.vstack([each.inputs for each in records])
        self.start_inputs = np.array([each.start_inputs for each in records])
        # Until the next row. An endless one after the last lets the next record start from rest.
        self.steps = np.concatenate([np.diff(each.times, append=np.inf) for each in records])
        self.squares = (self.inputs[:, :1] / self.start_inputs[self.owner, :1]) ** 2
        self._starts = np.array([each.start_powers for each in records])[self.owner]

    @cached_property
    def target(self) -> Values:
        """What the device draws beyond an impedance with its starting power."""
        powers = np.vstack([each.powers for each in self.records])
        return np.asarray((powers - self._starts * self.squares) / self._starts[:, :1])

    def powers(self, beyond_impedance: Values) -> list[Values]:
        """The way back from `target` to each record's MW and Mvar."""
        whole = self._starts * self.squares + self._starts[:, :1] * beyond_impedance
        return [whole[span] for span in self.spans]

    def lagged(self, time: float, drives: Values) -> Values:
        """Each column through 1 / (1 + s·time), from rest. It is exact for held drives."""
        shares = -np.expm1(-self.steps / time) * np.isfinite(self.steps)
        return self.decaying(time, shares[:, None] * drives)

    def decaying(self, time: float, additions: Values) -> Values:
        """Each row is what is left of the one before, plus that one's addition."""
        bands = np.array([np.ones(len(self.steps)), -np.exp(-self.steps / time)])
        shifted = np.roll(additions, 1, axis=0)
        return np.asarray(dtbtrs(bands, shifted, uplo="L", diag="U")[0])


def longest_beyond(samples: Samples, side: float, level: float | Values) -> Values:
    """At each row, the longest time so far for which the voltage has stayed beyond the level.

    Each record may have its own level.
    """
    longest, starts = np.zeros(len(samples.owner)), samples.start_inputs[:, 0]
    levels = np.broadcast_to(level, len(starts))
    for record, span, start, own in zip(
        samples.records, samples.spans, starts, levels, strict=True
    ):
        is_beyond = side * (record.inputs[:-1, 0] - own) > 0
        if is_beyond.any() and side * (start - own) <= 0:
            began = np.maximum.accumulate(np.where(is_beyond, record.times[0], record.times[1:]))
            longest[span][1:] = np.maximum.accumulate(record.times[1:] - began)
    return longest
