"""Compiled: eliminates the inner blocks, a row of lanes at a time, by lists of indices."""

from typing import Any

from gridoxide.native import LANES, Floats, Indices, Struct, compiled, inverse, larger, spread


class InnerPlan(Struct):
    """One L·D·U elimination. A set of `values` holds D⁻¹, L, U and then what is uneliminated."""

    values: Floats
    rough: Floats  # the same sets in single precision, if they are wanted
    place: Indices  # where each of the system's entries goes in `values`
    vector_start: Indices  # by half, in rows of lanes
    pivot_row: Indices
    pivot_start: Indices  # by half; the two share no row
    upper_start: Indices  # by pivot, and falling: the backward solve then reads memory forwards
    upper_column: Indices
    # The rows of L that have an entry.
    row: Indices
    row_start: Indices  # by half
    lower_start: Indices  # by row
    lower_column: Indices
    lower_pivot: Indices  # the same column, as a pivot
    update_start: Indices  # by pivot
    update_target: Indices
    update_lower: Indices
    update_upper: Indices
    # The entries that are not eliminated, which link terminals to terminals.
    remainder_start: Indices  # by half
    remainder_row: Indices
    remainder_column: Indices


@compiled
def eliminate_inner(plan: InnerPlan, values: Any) -> float:
    """Factor in place, and return the size of the largest multiplier: NaN unless all is finite."""
    first_lower = len(plan.pivot_row)
    first_upper = first_lower + len(plan.lower_column)
    largest = poison = spread(0.0, values)
    for pivot in range(len(plan.pivot_row)):
        inverted = inverse(values[pivot])
        # Adds nothing unless the pivot is zero or overflows, which the multipliers alone may hide.
        poison += (inverted + values[pivot] * values[pivot]) * 0.0
        values[pivot] = inverted
        for entry in range(plan.upper_start[pivot + 1], plan.upper_start[pivot]):
            values[first_upper + entry] *= inverted
        for update in range(plan.update_start[pivot], plan.update_start[pivot + 1]):
            product = values[plan.update_lower[update]] * values[plan.update_upper[update]]
            values[plan.update_target[update]] -= product
    for entry in range(len(plan.lower_column)):
        multiplier = values[first_lower + entry] * values[plan.lower_pivot[entry]]
        values[first_lower + entry] = multiplier
        largest, poison = larger(abs(multiplier), largest), poison + multiplier * 0.0
    growth = 0.0
    for lane in range(LANES):
        growth = max(growth, largest[lane])
    for lane in range(LANES):
        growth += poison[lane]
    return growth


@compiled
def forward_inner(plan: InnerPlan, values: Any, vector: Any, half: int) -> None:
    first_lower = len(plan.pivot_row)
    for row in range(plan.row_start[half], plan.row_start[half + 1]):
        total = vector[plan.row[row]]
        for entry in range(plan.lower_start[row], plan.lower_start[row + 1]):
            total -= values[first_lower + entry] * vector[plan.lower_column[entry]]
        vector[plan.row[row]] = total


@compiled
def backward_inner(plan: InnerPlan, values: Any, vector: Any, half: int) -> None:
    first_upper = len(plan.pivot_row) + len(plan.lower_column)
    for pivot in range(plan.pivot_start[half + 1] - 1, plan.pivot_start[half] - 1, -1):
        total = values[pivot] * vector[plan.pivot_row[pivot]]
        for entry in range(plan.upper_start[pivot + 1], plan.upper_start[pivot]):
            total -= values[first_upper + entry] * vector[plan.upper_column[entry]]
        vector[plan.pivot_row[pivot]] = total
