"""Turns a pattern into the lists of indices that the compiled elimination follows."""

import numpy as np

from gridoxide.assembly.elimination import Factors, Schedule
from gridoxide.assembly.ordering import Pivots, flattened, order_inner, order_outer
from gridoxide.assembly.pattern import InnerBlocks, LinearSystem, Numbers, Pattern, joined
from gridoxide.assembly.ties import TieRows, Ties, member_columns
from gridoxide.native import LANES

_KEY = 2**31


def _keys(rows: Numbers, columns: Numbers) -> Numbers:
    return rows.astype(np.int64) * _KEY + columns


def _starts(counts: Numbers) -> Numbers:
    return np.asarray(np.r_[0, np.cumsum(counts)], np.int64)


class _Elimination:
    """A sequence of pivots as flat arrays, with a slot for every entry that they touch."""

    def __init__(self, parts: list[tuple[Pivots, Numbers]], rows: Numbers, columns: Numbers):
        """Each part's pivots are taken once for each of its offsets, with every row shifted."""
        flat: list[list[Numbers]] = [[], [], [], [], []]
        for pivots, offsets in parts:
            shifted = pivots.pivot, pivots.below, pivots.right
            counts = pivots.lower_count, pivots.upper_count
            arrays = [np.add.outer(offsets, each) for each in shifted]
            arrays += [np.tile(count, len(offsets)) for count in counts]
            for collected, array in zip(flat, arrays, strict=True):
                collected.append(array)
        self.pivot, self.below, self.right, self.lower_count, self.upper_count = (
            joined(arrays).astype(np.int64) for arrays in flat
        )
        self.lower_column = np.repeat(self.pivot, self.lower_count)
        self.upper_row = np.repeat(self.pivot, self.upper_count)

        # Every lower entry of a pivot meets every upper entry of the same pivot.
        self.update_count = self.lower_count * self.upper_count
        meets = np.repeat(self.upper_count, self.lower_count)
        first_upper = np.repeat(_starts(self.upper_count)[:-1], self.lower_count)
        self.update_lower = np.repeat(np.arange(len(meets)), meets)
        self.update_upper = np.repeat(first_upper - _starts(meets)[:-1], meets)
        self.update_upper += np.arange(len(self.update_upper))
        self.targets = np.repeat(self.below * _KEY, meets) + self.right[self.update_upper]

        eliminated = np.r_[
            _keys(self.pivot, self.pivot),
            _keys(self.below, self.lower_column),
            _keys(self.upper_row, self.right),
        ]
        self.given = _keys(rows, columns)
        # As `setdiff1d` gives, in an eighth of its time.
        touched = np.sort(np.r_[self.given, self.targets])
        touched = touched[np.diff(touched, prepend=-1) != 0]
        self.remainder = touched[~np.isin(touched, eliminated, assume_unique=True)]
        self.keys = np.r_[eliminated, self.remainder]
        self._sorter = np.argsort(self.keys)

    def slots(self, keys: Numbers) -> Numbers:
        return self._sorter[np.searchsorted(self.keys[self._sorter], keys)]

    def schedule(self, numbers_per_slot: int) -> Schedule:
        first_lower = len(self.pivot)
        indices = {
            "place": self.slots(self.given),
            "pivot_row": self.pivot,
            "lower_start": _starts(self.lower_count),
            "lower_row": self.below,
            "upper_start": _starts(self.upper_count),
            "upper_column": self.right,
            "update_start": _starts(self.update_count),
            "update_target": self.slots(self.targets),
            "update_lower": first_lower + self.update_lower,
            "update_upper": first_lower + len(self.below) + self.update_upper,
        }
        narrow = {name: joined([array]) for name, array in indices.items()}
        return Schedule(values=np.zeros(len(self.keys) * numbers_per_slot), **narrow)

    def positions(self, equations: Numbers, unknowns: Numbers) -> Numbers:
        """Where single numbers are in the values of an elimination by 2×2 blocks."""
        slots = self.slots(_keys(equations // 2, unknowns // 2))
        return 4 * slots + 2 * (unknowns % 2) + equations % 2


def _inner_part(inner: InnerBlocks) -> tuple[Pivots, Numbers]:
    return order_inner(inner.unknowns, inner.rows, inner.columns), inner.chunk_rows([0]).ravel()


def _tie_rows(ties: Ties, columns: list[list[int]], outer: _Elimination) -> TieRows:
    counts, flat_columns = flattened(columns)
    rank = np.argsort(outer.pivot)
    own = [row.index(point) for row, point in zip(columns, ties.point.tolist(), strict=True)]
    return TieRows(
        last_first=joined([np.argsort(-rank[ties.point])]),
        start=joined([_starts(counts)]),
        slot=joined([outer.slots(_keys(np.repeat(ties.point, counts), flat_columns))]),
        own_column=joined([own]),
    )


def plan_factors(pattern: Pattern, system: LinearSystem, sets: int = 1) -> Factors:
    """The one symbolic analysis that every later factorisation of `system` follows."""
    inner_entries = system.inner_row.astype(np.int64), system.inner_column.astype(np.int64)
    inner = _Elimination([_inner_part(each) for each in pattern.inner], *inner_entries)

    outer_unknown = np.full(system.size, -1)
    for part in (0, 1):
        outer_unknown[system.terminal_copy + part * LANES] = 2 * system.terminal_point + part
    equations, unknowns = (
        outer_unknown.reshape(-1, LANES)[rows].ravel() for rows in np.divmod(inner.remainder, _KEY)
    )
    used = equations >= 0
    sources = np.add.outer(LANES * inner.slots(inner.remainder), np.arange(LANES)).ravel()[used]
    equations, unknowns = equations[used], unknowns[used]

    rows, columns = system.block_row.astype(np.int64), system.block_column.astype(np.int64)
    boundary = system.boundary_row.astype(np.int64), system.boundary_column.astype(np.int64)
    summed = np.r_[rows, equations // 2], np.r_[columns, unknowns // 2]
    tied_columns = member_columns(system.ties, *summed)
    counts, flat_columns = flattened(tied_columns)
    pivots = order_outer(
        pattern.points,
        np.r_[summed[0], boundary[0] // 2, np.repeat(system.ties.point, counts)],
        np.r_[summed[1], boundary[1] // 2, flat_columns],
    )
    outer = _Elimination([(pivots, np.zeros(1, np.int64))], rows, columns)
    return Factors(
        inner=inner.schedule(sets * LANES),
        outer=outer.schedule(sets * 4),
        sets=sets,
        remainder_source=joined([sources]),
        remainder_target=joined([outer.positions(equations, unknowns)]),
        remainder_equation=joined([equations]),
        boundary_target=joined([outer.positions(*boundary)]),
        tie_rows=_tie_rows(system.ties, tied_columns, outer),
    )
