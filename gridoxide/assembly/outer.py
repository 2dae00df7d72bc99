"""Compiled: factors and solves the outer system, a 2×2 block at a time, with fixed pivots.

L and U are both kept by rows, so a solve sums each row in registers and writes it once. The pivots
are in three parts: two sets of subtrees that share nothing, and the top of the tree above both.

Each part has two sections. A pivot is "driven" if it or one below it has an inner block or a tie,
and otherwise "passive". A right-hand side that is zero at the passive pivots stays so through the
forward solve, so their columns of L are kept apart, and can be passed over. Their rows are
factored again only if they, or one below them, have changed.
"""

from typing import Any

from gridoxide.native import (
    Floats,
    Indices,
    Ints,
    Scratch,
    Struct,
    block,
    blocks,
    compiled,
    inverse,
    pair,
    part,
    spread,
)

CHAIN = 4
TOP = 2  # the part after the two halves
PASSIVE, DRIVEN, SECTIONS = range(3)
EVERY_SET = -1


class OuterPlan(Struct):
    """A set of `values` holds D⁻¹ by pivot, then the rows of L, then those of D⁻¹·U."""

    values: Floats
    place: Indices  # where each of the system's blocks goes in `values`
    pivot_point: Indices
    pivot_start: Indices  # by section of each part
    upper_start: Indices  # by pivot, and falling: the backward solve then reads memory forwards
    upper_column: Indices
    # The rows of L that have an entry come first, in an order of their own.
    row_point: Indices
    row_start: Indices  # by section of each part
    leaf_start: Indices  # likewise, of the empty rows
    row_pivot: Indices
    passive_start: Indices  # by row, of its entries in passive columns
    driven_start: Indices  # and of the others
    lower_column: Indices
    lower_pivot: Indices  # the same column, as a pivot
    begins_chain: Indices  # by pivot: one of `CHAIN` pivots, which follow each other in L
    parent: Indices  # by point; -1 for a root
    outdated: Ints  # by point: a bit for each set in which its row must be factored
    work: Scratch  # for each half, a block for each point


@compiled
def outdate_row(plan: OuterPlan, point: int) -> None:
    """The matrix has changed in that row."""
    while point >= 0 and plan.outdated[point] != EVERY_SET:
        plan.outdated[point] = EVERY_SET
        point = int(plan.parent[point])


@compiled
def clear_outdated(plan: OuterPlan, values: Any, bit: int) -> None:
    first_lower, zero = len(plan.pivot_point), spread(0.0, values)
    first_upper, rows = first_lower + len(plan.lower_column), len(plan.row_point)
    for pivot in range(len(plan.pivot_point)):
        if plan.outdated[plan.pivot_point[pivot]] & bit:
            values[pivot] = zero
            for entry in range(plan.upper_start[pivot + 1], plan.upper_start[pivot]):
                values[first_upper + entry] = zero
    for row in range(rows):
        if plan.outdated[plan.row_point[row]] & bit:
            for entry in range(plan.passive_start[row], plan.passive_start[row + 1]):
                values[first_lower + entry] = zero
    for entry in range(plan.driven_start[0], plan.driven_start[rows]):
        values[first_lower + entry] = zero


@compiled
def eliminate_outer(plan: OuterPlan, values: Any, section: int, bit: int) -> float:
    """Factor a section's outdated rows in place, and return the sum of their multipliers' sizes."""
    first_upper = len(plan.pivot_point) + len(plan.lower_column)
    work, growth = blocks(part(plan.work, section // SECTIONS % TOP, TOP)), spread(0.0, values)
    for row in range(plan.leaf_start[section], plan.leaf_start[section + 1]):
        if _is_due(plan, row, section, bit):
            pivot = plan.row_pivot[row]
            growth += _invert(values, pivot, values[pivot])
            for entry in range(plan.upper_start[pivot + 1], plan.upper_start[pivot]):
                values[first_upper + entry] = values[pivot] @ values[first_upper + entry]
    for row in range(plan.row_start[section], plan.row_start[section + 1]):
        if _is_due(plan, row, section, bit):
            growth += _eliminate_row(plan, values, work, row)
    return float(growth[0] + growth[1] + growth[2] + growth[3])


@compiled
def _is_due(plan: OuterPlan, row: int, section: int, bit: int) -> bool:
    """A passive row then counts as done. A driven one is always due."""
    point = plan.row_point[row]
    is_due = plan.outdated[point] & bit != 0
    if is_due and section % SECTIONS == PASSIVE:
        plan.outdated[point] &= ~bit
    return bool(is_due)


@compiled
def _eliminate_row(plan: OuterPlan, values: Any, work: Any, row: int) -> Any:
    first_lower, point, pivot = len(plan.pivot_point), plan.row_point[row], plan.row_pivot[row]
    first_upper, growth = first_lower + len(plan.lower_column), spread(0.0, values)
    passive = plan.passive_start[row], plan.passive_start[row + 1]
    driven = plan.driven_start[row], plan.driven_start[row + 1]
    upper = plan.upper_start[pivot + 1], plan.upper_start[pivot]
    work[point] = values[pivot]
    for section in range(SECTIONS):
        first, stop = passive if section == PASSIVE else driven
        for entry in range(first, stop):
            work[plan.lower_column[entry]] = values[first_lower + entry]
    for entry in range(upper[0], upper[1]):
        work[plan.upper_column[entry]] = values[first_upper + entry]
    for section in range(SECTIONS):
        first, stop = passive if section == PASSIVE else driven
        entry = first
        while entry < stop:
            entry += _subtract_rows(plan, values, work, entry, stop)
        for entry in range(first, stop):
            multiplier = work[plan.lower_column[entry]] @ values[plan.lower_pivot[entry]]
            values[first_lower + entry] = multiplier
            growth += abs(multiplier)
    growth += _invert(values, pivot, work[point])
    for entry in range(upper[0], upper[1]):
        values[first_upper + entry] = values[pivot] @ work[plan.upper_column[entry]]
    return growth


@compiled
def _invert(values: Any, pivot: int, diagonal: Any) -> Any:
    """Returns 0, or NaN if the pivot is zero or its determinant overflows, which the multipliers
    alone may hide."""
    values[pivot] = inverted = inverse(diagonal)
    return (inverted + diagonal * diagonal) * 0.0


@compiled
def _subtract_rows(plan: OuterPlan, values: Any, work: Any, entry: int, stop: int) -> int:
    """Take from `work` the row of U that an entry of L calls for. Returns how many entries it did.

    Along a chain, each row has the columns of the next and then that one's own. Four such rows
    are taken together, so that `work` is read and written once for them all.
    """
    starts, columns, pivots = plan.upper_start, plan.upper_column, plan.lower_pivot
    first_upper = len(plan.pivot_point) + len(plan.lower_column)
    count = CHAIN if entry + CHAIN <= stop and plan.begins_chain[pivots[entry]] else 1
    last = pivots[entry + count - 1]
    shared = starts[last] - starts[last + 1] if count == CHAIN else 0
    for each in range(entry, entry + count):
        left = work[plan.lower_column[each]]
        for above in range(starts[pivots[each] + 1] + shared, starts[pivots[each]]):
            work[columns[above]] -= left @ values[first_upper + above]
    if count == CHAIN:
        a, b = work[plan.lower_column[entry]], work[plan.lower_column[entry + 1]]
        c, d = work[plan.lower_column[entry + 2]], work[plan.lower_column[entry + 3]]
        at_a, at_b = (
            starts[pivots[entry] + 1] + first_upper,
            starts[pivots[entry + 1] + 1] + first_upper,
        )
        at_c, at_d = starts[pivots[entry + 2] + 1] + first_upper, starts[last + 1]
        for place in range(shared):
            near = a @ values[at_a + place] + b @ values[at_b + place]
            far = c @ values[at_c + place] + d @ values[first_upper + at_d + place]
            work[columns[at_d + place]] -= near + far
    return count


@compiled
def _by_columns(item: Any) -> Any:
    """A pair, laid out to multiply a block position by position."""
    return block(item[0], item[0], item[1], item[1])


@compiled
def _summed_columns(item: Any) -> Any:
    return pair(item[0], item[1]) + pair(item[2], item[3])


@compiled
def _row_sum(values: Any, offset: int, columns: Indices, first: int, stop: int, vector: Any) -> Any:
    """In two sums, since each addition waits for the one before it."""
    even = odd = block(0.0, 0.0, 0.0, 0.0)
    while first + 1 < stop:
        even += values[offset + first] * _by_columns(vector[columns[first]])
        odd += values[offset + first + 1] * _by_columns(vector[columns[first + 1]])
        first += 2
    if first < stop:
        even += values[offset + first] * _by_columns(vector[columns[first]])
    return even + odd


@compiled
def forward_outer(plan: OuterPlan, values: Any, vector: Any, which: int, is_sparse: bool) -> None:
    """If `is_sparse`, the vector is zero at every passive pivot."""
    section = SECTIONS * which
    first, middle = plan.row_start[section + PASSIVE], plan.row_start[section + DRIVEN]
    stop = plan.row_start[section + SECTIONS]
    if not is_sparse:
        _forward_rows(plan, values, vector, plan.passive_start, first, stop)
    _forward_rows(plan, values, vector, plan.driven_start, middle, stop)


@compiled
def _forward_rows(
    plan: OuterPlan, values: Any, vector: Any, starts: Indices, first: int, stop: int
) -> None:
    first_lower = len(plan.pivot_point)
    for row in range(first, stop if starts[stop] > starts[first] else first):
        total = _row_sum(
            values, first_lower, plan.lower_column, starts[row], starts[row + 1], vector
        )
        vector[plan.row_point[row]] -= _summed_columns(total)


@compiled
def backward_outer(plan: OuterPlan, values: Any, vector: Any, which: int, is_sparse: bool) -> None:
    first_upper, starts = len(plan.pivot_point) + len(plan.lower_column), plan.upper_start
    first = plan.pivot_start[SECTIONS * which]
    middle = plan.pivot_start[SECTIONS * which + DRIVEN] if is_sparse else first
    for pivot in range(plan.pivot_start[SECTIONS * (which + 1)] - 1, middle - 1, -1):
        point = plan.pivot_point[pivot]
        total = _row_sum(
            values, first_upper, plan.upper_column, starts[pivot + 1], starts[pivot], vector
        )
        vector[point] = _summed_columns(values[pivot] * _by_columns(vector[point]) - total)
    for pivot in range(middle - 1, first - 1, -1):
        total = _row_sum(
            values, first_upper, plan.upper_column, starts[pivot + 1], starts[pivot], vector
        )
        vector[plan.pivot_point[pivot]] = 0.0 - _summed_columns(total)
