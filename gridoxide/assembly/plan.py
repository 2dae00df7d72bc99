"""Turns a pattern into the lists of indices that the compiled elimination follows."""

import numpy as np

from gridoxide.assembly.elimination import Factors
from gridoxide.assembly.inner import InnerPlan
from gridoxide.assembly.ordering import flattened, order_inner, order_outer
from gridoxide.assembly.outer import DRIVEN, EVERY_SET, SECTIONS, TOP, OuterPlan
from gridoxide.assembly.pattern import InnerBlocks, LinearSystem, Numbers, Pattern, joined
from gridoxide.assembly.ties import TieRows, Ties, member_columns
from gridoxide.assembly.tree import Tree
from gridoxide.native import LANES

_KEY = 2**31
# One chunk's steps each wait for the last. So many chunks take turns, to fill those waits.
_CHUNKS_TOGETHER = 6


def _keys(rows: Numbers, columns: Numbers) -> Numbers:
    return rows.astype(np.int64) * _KEY + columns


def _starts(counts: Numbers) -> Numbers:
    return np.asarray(np.r_[0, np.cumsum(counts)], np.int64)


class _Slots:
    """Finds entries by their keys, which are given in the order of their slots."""

    def __init__(self, keys: Numbers):
        self.count, self._sorter = len(keys), np.argsort(keys)
        self._sorted = keys[self._sorter]

    def __call__(self, keys: Numbers) -> Numbers:
        return self._sorter[np.searchsorted(self._sorted, keys)]


class _Inner:
    """The inner blocks' pivots as flat arrays, with a slot for every entry that they touch."""

    def __init__(self, kinds: list[InnerBlocks], rows: Numbers, columns: Numbers):
        self._take_turns(kinds)
        self._lower_pivot = np.repeat(np.arange(len(self.pivot)), self.lower_count)
        self._lower_keys = _keys(self.below, self.pivot[self._lower_pivot])
        self._upper_keys = _keys(np.repeat(self.pivot, self.upper_count), self.right)
        # A row of L has its pivot's turn. A terminal's, which has none, comes after them all.
        turn = np.full(rows.max(initial=-1) + 1, len(self.pivot))
        turn[self.pivot] = np.arange(len(self.pivot))
        self._by_row = np.lexsort((self.below, turn[self.below], self._together[self._lower_pivot]))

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
            self._lower_keys[self._by_row],
            self._upper_keys[::-1],
        ]
        self.given = _keys(rows, columns)
        # As `setdiff1d` gives, in an eighth of its time.
        touched = np.sort(np.r_[self.given, self.targets])
        touched = touched[np.diff(touched, prepend=-1) != 0]
        self.remainder = touched[~np.isin(touched, eliminated, assume_unique=True)]
        self.slots = _Slots(np.r_[eliminated, self.remainder])

    def _take_turns(self, kinds: list[InnerBlocks]) -> None:
        flat: list[list[Numbers]] = [[] for _ in range(7)]
        chunks = 0
        for inner in kinds:
            pivots = order_inner(inner.unknowns, inner.rows, inner.columns)
            arrays = [inner.chunk_rows(each) for each in (pivots.pivot, pivots.below, pivots.right)]
            by_pivot = pivots.lower_count, pivots.upper_count, np.arange(inner.unknowns)
            arrays += [np.tile(each, inner.chunks) for each in by_pivot]
            arrays.append(np.repeat(chunks + np.arange(inner.chunks), inner.unknowns))
            for collected, array in zip(flat, arrays, strict=True):
                collected.append(array)
            chunks += inner.chunks
        pivot, below, right, lower_count, upper_count, turn, chunk = (
            joined(arrays).astype(np.int64) for arrays in flat
        )
        together = chunk // _CHUNKS_TOGETHER
        order = np.lexsort((turn, together))
        place = np.argsort(order)
        self.pivot, self._together = pivot[order], together[order]
        self.lower_count, self.upper_count = lower_count[order], upper_count[order]
        self.below = below[np.argsort(np.repeat(place, lower_count), kind="stable")]
        self.right = right[np.argsort(np.repeat(place, upper_count), kind="stable")]
        self.middle = np.searchsorted(together, together[len(order) // 2]) if len(order) else 0

    def plan(self, sets: int, first_row: int, stop_row: int, is_rough: bool) -> InnerPlan:
        """The inner blocks have those rows of lanes in a vector."""
        middle_row = self.pivot[self.middle :].min(initial=stop_row)
        remainder_row, remainder_column = np.divmod(self.remainder, _KEY)
        lower_row, lower_pivot = self.below[self._by_row], self._lower_pivot[self._by_row]
        firsts = np.flatnonzero(np.diff(lower_row, prepend=-1))
        indices = {
            "place": self.slots(self.given),
            "vector_start": np.array([first_row, middle_row, stop_row]),
            "remainder_start": np.searchsorted(remainder_row, [first_row, middle_row, stop_row]),
            "remainder_row": remainder_row,
            "remainder_column": remainder_column,
            "pivot_row": self.pivot,
            "pivot_start": np.array([0, self.middle, len(self.pivot)]),
            "upper_start": _starts(self.upper_count[::-1])[::-1],
            "upper_column": self.right[::-1],
            "row": lower_row[firsts],
            "row_start": np.array([0, np.sum(lower_pivot[firsts] < self.middle), len(firsts)]),
            "lower_start": np.r_[firsts, len(lower_row)],
            "lower_column": self.pivot[lower_pivot],
            "lower_pivot": lower_pivot,
            "update_start": _starts(self.update_count),
            "update_target": self.slots(self.targets),
            "update_lower": self.slots(self._lower_keys[self.update_lower]),
            "update_upper": self.slots(self._upper_keys[self.update_upper]),
        }
        narrow = {name: joined([array]) for name, array in indices.items()}
        size = self.slots.count * sets * LANES
        return InnerPlan(values=np.zeros(size), rough=np.zeros(size // 2 * is_rough), **narrow)


class _Outer:
    """The outer system's rows of L and U, with a slot for every entry."""

    def __init__(self, tree: Tree):
        self._tree, point = tree, tree.pivot_point
        self._row_of_pivot = np.argsort(tree.row_pivot)
        is_driven = tree.section[tree.upper_pivot] % SECTIONS == DRIVEN
        spans = self._row_of_pivot[tree.upper_column] + len(point) * is_driven
        by_row = np.argsort(_keys(spans, tree.postorder[tree.upper_pivot]))
        self._span_start = _starts(np.bincount(spans, minlength=2 * len(point)))
        self._lower_row, self._lower_pivot = tree.upper_column[by_row], tree.upper_pivot[by_row]
        lower = _keys(point[self._lower_row], point[self._lower_pivot])
        upper = _keys(point[tree.upper_pivot], point[tree.upper_column])[::-1]
        self.slots = _Slots(np.r_[_keys(point, point), lower, upper])

    def plan(self, rows: Numbers, columns: Numbers, sets: int) -> OuterPlan:
        tree, sections = self._tree, np.arange(SECTIONS * (TOP + 1) + 1)
        point, count = tree.pivot_point, len(tree.pivot_point)
        lower_count = np.bincount(self._lower_row, minlength=count)[tree.row_pivot]
        indices = {
            "place": self.slots(_keys(rows, columns)),
            "pivot_point": point,
            "parent": tree.parent,
            "outdated": np.full(count, EVERY_SET),
            "pivot_start": np.searchsorted(tree.section, sections),
            "leaf_start": np.count_nonzero(lower_count)
            + np.searchsorted(tree.section[tree.row_pivot[lower_count == 0]], sections),
            "upper_start": _starts(np.bincount(tree.upper_pivot, minlength=count)[::-1])[::-1],
            "upper_column": point[tree.upper_column[::-1]],
            "begins_chain": tree.begins_chain,
            "row_point": point[tree.row_pivot],
            "row_start": np.searchsorted(tree.section[tree.row_pivot[lower_count > 0]], sections),
            "row_pivot": tree.row_pivot,
            "passive_start": self._span_start[: count + 1],
            "driven_start": self._span_start[count:],
            "lower_column": point[self._lower_pivot],
            "lower_pivot": self._lower_pivot,
        }
        return OuterPlan(
            values=np.zeros(self.slots.count * sets * 4),
            work=np.zeros(TOP * count * 4),
            **{name: joined([array]) for name, array in indices.items()},
        )

    def positions(self, equations: Numbers, unknowns: Numbers) -> Numbers:
        """Where single numbers are in the values."""
        slots = self.slots(_keys(equations // 2, unknowns // 2))
        return 4 * slots + 2 * (unknowns % 2) + equations % 2

    def tie_rows(self, ties: Ties, columns: list[list[int]]) -> TieRows:
        counts, flat_columns = flattened(columns)
        rank = np.argsort(self._tree.pivot_point)
        own = [row.index(point) for row, point in zip(columns, ties.point.tolist(), strict=True)]
        return TieRows(
            last_first=joined([np.argsort(-rank[ties.point])]),
            start=joined([_starts(counts)]),
            slot=joined([self.slots(_keys(np.repeat(ties.point, counts), flat_columns))]),
            own_column=joined([own]),
        )


def plan_factors(
    pattern: Pattern, system: LinearSystem, sets: int = 1, is_rough: bool = False
) -> Factors:
    """The one symbolic analysis that every later factorisation of `system` follows.

    If `is_rough`, the inner blocks' factors are kept in single precision too.
    """
    inner_entries = system.inner_row.astype(np.int64), system.inner_column.astype(np.int64)
    inner = _Inner(pattern.inner, *inner_entries)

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
    tree = order_outer(
        pattern.points,
        np.r_[summed[0], boundary[0] // 2, np.repeat(system.ties.point, counts)],
        np.r_[summed[1], boundary[1] // 2, flat_columns],
        system.driving_points(),
    )
    outer = _Outer(tree)
    return Factors(
        inner=inner.plan(sets, -(-2 * pattern.points // LANES), system.size // LANES, is_rough),
        outer=outer.plan(rows, columns, sets),
        growth=np.zeros(SECTIONS * (TOP + 1)),
        passive_growth=np.zeros(sets),
        inner_growth=np.zeros(sets),
        sets=sets,
        handed=np.zeros(len(inner.remainder) * sets * LANES),
        remainder_source=joined([sources]),
        remainder_target=joined([outer.positions(equations, unknowns)]),
        remainder_equation=joined([equations]),
        boundary_target=joined([outer.positions(*boundary)]),
        tie_rows=outer.tie_rows(system.ties, tied_columns),
    )
