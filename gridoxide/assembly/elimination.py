"""Compiled: factors and solves a whole system: first its inner blocks, and then the outer system.

Each stage is in two halves that share nothing, so a caller may give one to another thread.
"""

import math
from typing import Any

from gridoxide.assembly.inner import InnerPlan, backward_inner, eliminate_inner, forward_inner
from gridoxide.assembly.outer import (
    DRIVEN,
    PASSIVE,
    SECTIONS,
    TOP,
    OuterPlan,
    backward_outer,
    clear_outdated,
    eliminate_outer,
    forward_outer,
    outdate_row,
)
from gridoxide.assembly.pattern import LinearSystem
from gridoxide.assembly.ties import TieRows
from gridoxide.native import (
    LANES,
    Floats,
    Indices,
    Scratch,
    Struct,
    Unsaved,
    blocks,
    call,
    compiled,
    lanes,
    narrow_lanes,
    pair,
    pairs,
    part,
    spread,
)

# Multipliers this large cost ten of sixteen digits. Newton's method tolerates that, no more.
LARGEST_GROWTH = 1e10
SOLVE_STAGES = 4
INNER_FORWARD, OUTER_FORWARD, OUTER_BACKWARD, INNER_BACKWARD = range(SOLVE_STAGES)


class Factors(Struct):
    inner: InnerPlan
    outer: OuterPlan
    # For each set, what the inner blocks left when the outer system was factored. They may have
    # been factored again since.
    handed: Floats
    # What the inner blocks leave, and where it adds to the outer system, number by number.
    remainder_source: Indices
    remainder_target: Indices
    remainder_equation: Indices
    boundary_target: Indices
    tie_rows: TieRows
    growth: Scratch  # of each section of the outer system
    passive_growth: Floats  # by set: the most that any factoring of its passive rows has met
    inner_growth: Floats  # by set
    deletes: bool = False  # some equation of the last matrix factored was deleted
    is_sparse: Unsaved = 0  # 1 while a right-hand side is solved that has only driving points
    sets: Unsaved = 1  # of values, so that factors of several matrices can be kept
    chosen: int = 0  # the set that `factor` fills and `solve` uses
    unsafe: bool = False  # the fixed pivots failed, so `solve` goes to the fallback
    singular: bool = False
    weakest: int = 0  # the equation to blame if so
    fallback: Unsaved = 0  # address of a solver that pivots; 0 where there is none
    prefers_fallback: Unsaved = 0  # 1 if a plug-in solver is to serve every solve


@compiled
def _chosen_values(factors: Factors, plan: Any) -> Floats:
    return part(plan.values, factors.chosen, factors.sets)


@compiled
def rough_values(factors: Factors) -> Any:
    return narrow_lanes(part(factors.inner.rough, factors.chosen, factors.sets))


@compiled
def handed_values(factors: Factors) -> Any:
    return lanes(part(factors.handed, factors.chosen, factors.sets))


@compiled
def collect(system: LinearSystem, vector: Scratch) -> None:
    """Move the inner blocks' shares of a right-hand side onto their terminals' equations."""
    points = pairs(vector)
    for terminal in range(len(system.terminal_copy)):
        copy = system.terminal_copy[terminal]
        points[system.terminal_point[terminal]] += pair(vector[copy], vector[copy + LANES])
        vector[copy] = 0.0
        vector[copy + LANES] = 0.0


@compiled
def distribute(system: LinearSystem, vector: Scratch) -> None:
    """Copy the terminals' unknowns to the inner blocks that hang on them."""
    points = pairs(vector)
    for terminal in range(len(system.terminal_copy)):
        copy, value = system.terminal_copy[terminal], points[system.terminal_point[terminal]]
        vector[copy] = value[0]
        vector[copy + LANES] = value[1]


@compiled
def _clear(values: Any) -> None:
    for slot in range(len(values)):
        values[slot] = spread(0.0, values)


@compiled
def _join_rows(system: LinearSystem, factors: Factors) -> None:
    """Move each joined member's row onto its root's, and put x − x_root in its place."""
    rows, numbers = factors.tie_rows, _chosen_values(factors, factors.outer)
    values = blocks(numbers)
    for member in range(len(system.ties.root)):
        root, start = system.ties.root[member], rows.start[member]
        if root == member:
            continue
        for column in range(rows.start[member + 1] - start):
            source = rows.slot[start + column]
            values[rows.slot[rows.start[root] + column]] += values[source]
            values[source] = spread(0.0, values)
        own = 4 * rows.slot[start + rows.own_column[member]]
        at_root = 4 * rows.slot[start + rows.own_column[root]]
        numbers[own], numbers[own + 3] = 1.0, 1.0
        numbers[at_root], numbers[at_root + 3] = -1.0, -1.0


@compiled
def _assemble_outer(system: LinearSystem, factors: Factors) -> None:
    outer = _chosen_values(factors, factors.outer)
    left_over = _chosen_values(factors, factors.inner)
    handed = handed_values(factors)
    first = len(lanes(left_over)) - len(handed)
    for entry in range(len(handed)):
        handed[entry] = lanes(left_over)[first + entry]
    outdated, bit = factors.outer.outdated, 1 << factors.chosen
    clear_outdated(factors.outer, blocks(outer), bit)
    factors.deletes = False
    for equation in range(len(system.kept)):
        factors.deletes |= system.kept[equation] == 0
    columns, segment, kept = pairs(outer), pairs(system.segment), pairs(system.kept)
    for each in range(len(system.block_row)):
        if outdated[system.block_row[each]] & bit:
            slot, weight = factors.outer.place[each], kept[system.block_row[each]]
            columns[2 * slot] += weight * segment[2 * each]
            columns[2 * slot + 1] += weight * segment[2 * each + 1]
    for entry in range(len(factors.remainder_source)):
        value = left_over[factors.remainder_source[entry]]
        if system.kept[factors.remainder_equation[entry]]:
            outer[factors.remainder_target[entry]] += value
    _join_rows(system, factors)
    for entry in range(len(system.boundary)):
        if system.boundary[entry] != 0 and outdated[system.boundary_row[entry] // 2] & bit:
            outer[factors.boundary_target[entry]] += system.boundary[entry]


@compiled
def _weakest_pivot(factors: Factors, plan: Any, pivots: int, width: int) -> int:
    """The position in its values of the first inverted pivot to overflow, or the largest."""
    values, weakest = _chosen_values(factors, plan), 0
    for position in range(pivots * width):
        if not math.isfinite(values[position]):
            return position
        if abs(values[position]) > abs(values[weakest]):
            weakest = position
    return weakest


@compiled
def factor_inner(system: LinearSystem, factors: Factors) -> bool:
    """Factor the inner blocks alone. False if their pivots are unsafe."""
    inner = factors.inner
    values, entries = lanes(_chosen_values(factors, inner)), lanes(system.inner)
    _clear(values)
    for entry in range(len(entries)):
        values[inner.place[entry]] = entries[entry]
    factors.inner_growth[factors.chosen] = growth = eliminate_inner(inner, values)
    # Written with "not" so that a NaN fails too.
    if not growth < LARGEST_GROWTH:
        position = _weakest_pivot(factors, inner, len(inner.pivot_row), LANES)
        factors.weakest = inner.pivot_row[position // LANES] * LANES + position % LANES
        return False
    rough = rough_values(factors)
    for slot in range(len(rough)):
        rough[slot] = values[slot]
    return True


@compiled
def begin_factoring(system: LinearSystem, factors: Factors) -> bool:
    """If True, `factor_half` must follow for each half, and then `finish_factoring`.

    `outdate_row` must have been told of each change to the segment, the boundary or `kept`.
    """
    factors.unsafe = True
    if (factors.prefers_fallback and factors.fallback) or not factor_inner(system, factors):
        return False
    _assemble_outer(system, factors)
    return True


@compiled
def factor_half(factors: Factors, half: int) -> None:
    values = blocks(_chosen_values(factors, factors.outer))
    for section in range(SECTIONS * half, SECTIONS * (half + 1)):
        factors.growth[section] = eliminate_outer(
            factors.outer, values, section, 1 << factors.chosen
        )


@compiled
def finish_factoring(factors: Factors) -> float:
    """Returns the sum of the multipliers' sizes, or near it."""
    outer, chosen = factors.outer, factors.chosen
    factor_half(factors, TOP)
    passive = driven = 0.0
    for first in range(0, len(factors.growth), SECTIONS):
        passive += factors.growth[first + PASSIVE]
        driven += factors.growth[first + DRIVEN]
    if passive + driven < LARGEST_GROWTH:
        factors.unsafe = False
        factors.passive_growth[chosen] = max(factors.passive_growth[chosen], passive)
        return float(factors.passive_growth[chosen] + driven)
    position = _weakest_pivot(factors, outer, len(outer.pivot_point), 4)
    factors.weakest = 2 * outer.pivot_point[position // 4]
    factors.passive_growth[chosen] = 0.0
    _outdate_rows(outer)
    return math.inf


@compiled
def _outdate_rows(outer: OuterPlan) -> None:
    for point in range(len(outer.outdated)):
        outdate_row(outer, point)


@compiled
def factor(system: LinearSystem, factors: Factors) -> None:
    _outdate_rows(factors.outer)
    if begin_factoring(system, factors):
        for half in range(2):
            factor_half(factors, half)
        finish_factoring(factors)


@compiled
def _collect_at_roots(system: LinearSystem, vector: Scratch) -> None:
    """As `collect`, where the joined members' rows already hold their own right-hand sides."""
    ties, points = system.ties, pairs(vector)
    aside = pairs(ties.carried)
    for member in range(len(aside)):
        if ties.root[member] != member:
            aside[member] = points[ties.point[member]]
            points[ties.point[member]] = pair(0.0, 0.0)
    collect(system, vector)
    for member in range(len(aside)):
        if ties.root[member] != member:
            points[ties.point[ties.root[member]]] += points[ties.point[member]]
            points[ties.point[member]] = aside[member]


@compiled
def solve_inner(system: LinearSystem, factors: Factors, vector: Scratch) -> None:
    """As `solve` with safe factors, but for the inner blocks alone: no outer unknown moves."""
    points = pairs(vector)
    for half in range(2):
        solve_half(factors, vector, INNER_FORWARD, half)
    for point in range(len(pairs(system.kept))):
        points[point] = pair(0.0, 0.0)
    distribute(system, vector)
    for half in range(2):
        solve_half(factors, vector, INNER_BACKWARD, half)


@compiled
def solve_half(factors: Factors, vector: Scratch, stage: int, half: int) -> None:
    """With safe factors."""
    inner = lanes(_chosen_values(factors, factors.inner))
    outer = blocks(_chosen_values(factors, factors.outer))
    if stage == INNER_FORWARD:
        forward_inner(factors.inner, inner, lanes(vector), half)
    elif stage == OUTER_FORWARD:
        forward_outer(factors.outer, outer, pairs(vector), half, factors.is_sparse != 0)
    elif stage == OUTER_BACKWARD:
        backward_outer(factors.outer, outer, pairs(vector), half, factors.is_sparse != 0)
    else:
        backward_inner(factors.inner, inner, lanes(vector), half)


@compiled
def join_halves(system: LinearSystem, factors: Factors, vector: Scratch, stage: int) -> None:
    """What follows both halves of a stage."""
    if stage == INNER_FORWARD:
        _collect_at_roots(system, vector)
        points, kept, imposed = pairs(vector), pairs(system.kept), pairs(system.boundary_rhs)
        for point in range(len(kept) if factors.deletes else 0):
            points[point] = kept[point] * points[point] + imposed[point]
    elif stage == OUTER_FORWARD:
        solve_half(factors, vector, OUTER_FORWARD, TOP)
        solve_half(factors, vector, OUTER_BACKWARD, TOP)
    elif stage == OUTER_BACKWARD:
        distribute(system, vector)


@compiled
def solve(system: LinearSystem, factors: Factors, vector: Scratch) -> bool:
    """Replace a collected right-hand side with the solution. False if the system is singular."""
    if factors.unsafe:
        factors.singular = factors.fallback == 0
        if not factors.singular:
            call(factors.fallback, factors, 0)
        return not factors.singular
    for stage in range(SOLVE_STAGES):
        for half in range(2):
            solve_half(factors, vector, stage, half)
        join_halves(system, factors, vector, stage)
    return True
