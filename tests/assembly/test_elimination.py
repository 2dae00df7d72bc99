"""The compiled elimination and SuperLU, each against a dense solve built here."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridoxide.assembly import (
    Factors,
    LinearSystem,
    Pattern,
    PivotedFallback,
    PivotedSolver,
    SingularError,
    factor,
    plan_factors,
    solve,
)
from gridoxide.assembly.outer import SECTIONS
from gridoxide.native import LANES, Library, Memory, Scratch, Struct


class Problem(Struct):
    system: LinearSystem
    factors: Factors
    vector: Scratch


def factor_and_solve(problem: Problem) -> int:
    factor(problem.system, problem.factors)
    return 1 if solve(problem.system, problem.factors, problem.vector) else 0


LIBRARY = Library(factor_and_solve)


def solve_compiled(pattern, system, rhs, fallback=False):
    problem = Problem(system=system, factors=plan_factors(pattern, system), vector=rhs)
    memory = Memory(problem)
    helper = PivotedFallback(system, problem.factors, problem.vector) if fallback else None
    solved = LIBRARY[factor_and_solve](memory.address)
    assert helper is None or not helper.interruptions
    return (problem.vector.copy() if solved else None), problem.factors


def random_problem(seed, points, kinds):
    """A system, a right-hand side, the positions of the true unknowns and their dense solution."""
    random = np.random.default_rng(seed)
    pattern = Pattern(points)
    rows = np.r_[np.arange(points), random.integers(points, size=3 * points)]
    columns = np.r_[np.arange(points), random.integers(points, size=3 * points)]
    pattern.add_blocks(rows, columns)
    deleted = np.flatnonzero(random.random(2 * points) < 0.2)
    others = random.integers(2 * points, size=len(deleted))
    pattern.add_boundary(np.r_[deleted, deleted], np.r_[deleted, others])
    for unknowns, terminals, count in kinds:
        present = random.random((unknowns + 2 * terminals,) * 2) < 0.4
        np.fill_diagonal(present, True)
        hung_on = random.integers(points, size=(count, terminals))
        pattern.add_inner(unknowns, *np.nonzero(present), hung_on)

    system = pattern.system()
    system.blocks()[:] = random.uniform(-1, 1, (len(rows), 2, 2))
    system.blocks()[:points] += 80 * np.eye(2)
    system.inner[:] = random.uniform(-1, 1, len(system.inner))
    system.inner.reshape(-1, LANES)[system.inner_row == system.inner_column] += 12
    system.boundary[:] = np.repeat([3.0, 1.0], len(deleted))
    system.kept[deleted] = 0
    system.boundary_rhs[deleted] = random.uniform(-1, 1, len(deleted))

    dense = np.zeros((system.size, system.size))
    real = list(range(2 * points))
    for block, row, column in zip(system.blocks(), rows, columns, strict=True):
        dense[2 * row : 2 * row + 2, 2 * column : 2 * column + 2] += block
    for inner in pattern.inner:
        values = system.inner.reshape(-1, LANES)[inner.first_entry :]
        for block, own in enumerate(inner.positions(range(inner.unknowns))):
            where = np.r_[own, (2 * inner.terminals[block][:, None] + [0, 1]).ravel()]
            entries = values[block // LANES * len(inner.rows) :][: len(inner.rows), block % LANES]
            np.add.at(dense, (where[inner.rows], where[inner.columns]), entries)
            real += list(own)
    dense[deleted] = 0
    np.add.at(dense, (system.boundary_row, system.boundary_column), system.boundary)
    rhs = np.zeros(system.size)
    rhs[real] = random.uniform(-1, 1, len(real))
    whole = rhs.copy()
    whole[deleted] = system.boundary_rhs[deleted]
    return pattern, system, rhs, real, np.linalg.solve(dense[np.ix_(real, real)], whole[real])


kinds = st.lists(st.tuples(st.integers(0, 6), st.integers(1, 3), st.integers(1, 19)), max_size=3)


@given(st.integers(0, 2**32), st.integers(1, 30), kinds)
def test_both_solvers_match_a_dense_solve(seed, points, kinds):
    pattern, system, rhs, real, expected = random_problem(seed, points, kinds)
    assert PivotedSolver(system).solve(rhs)[real] == pytest.approx(expected, abs=1e-12)
    solution, factors = solve_compiled(pattern, system, rhs)
    assert not factors.unsafe
    assert solution[real] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("islands", [1, 3])
def test_a_mesh_with_two_halves_and_long_chains(islands):
    random, side = np.random.default_rng(islands), 42
    grid = np.arange(side * side).reshape(islands, -1, side)
    pairs = [(grid[:, 1:], grid[:, :-1]), (grid[:, :, 1:], grid[:, :, :-1])]
    first, second = (np.concatenate([pair[end].ravel() for pair in pairs]) for end in (0, 1))
    pattern, own = Pattern(grid.size), grid.ravel()
    pattern.add_blocks(np.r_[own, first, second], np.r_[own, second, first])
    pattern.add_inner(2, *np.nonzero(np.ones((4, 4))), random.choice(own, (150, 1)))
    system = pattern.system()
    system.segment[:], system.inner[:] = (
        random.uniform(-1, 1, len(each)) for each in (system.segment, system.inner)
    )
    system.blocks()[: grid.size] += 6 * np.eye(2)
    system.inner.reshape(-1, LANES)[system.inner_row == system.inner_column] += 4
    rhs = np.zeros(system.size)
    rhs[: 2 * grid.size] = random.uniform(-1, 1, 2 * grid.size)

    expected = PivotedSolver(system).solve(rhs)
    solution, factors = solve_compiled(pattern, system, rhs)

    assert solution == pytest.approx(expected, abs=1e-12)
    assert factors.outer.begins_chain.any() and not factors.unsafe
    assert all(np.diff(factors.outer.pivot_start[::SECTIONS])[:2] > grid.size / 3)
    assert all(np.diff(factors.inner.pivot_start))


def two_points(diagonal, coupling):
    pattern = Pattern(2)
    pattern.add_blocks([0, 1, 0, 1], [0, 1, 1, 0])
    system = pattern.system()
    system.blocks()[:] = np.multiply.outer([diagonal, diagonal, coupling, coupling], np.eye(2))
    return pattern, system, np.r_[1.0, 2.0, 3.0, 4.0, np.zeros(4)]


@pytest.mark.parametrize("diagonal", [0.0, 1e-15])
def test_unsafe_pivots_go_to_the_fallback_or_fail(diagonal):
    assert solve_compiled(*two_points(diagonal, 1.0))[0] is None
    solution, factors = solve_compiled(*two_points(diagonal, 1.0), fallback=True)
    assert factors.unsafe
    assert solution[:4] == pytest.approx([3, 4, 1, 2])


def test_a_singular_system_fails_in_the_fallback_too():
    assert solve_compiled(*two_points(1.0, 1.0), fallback=True)[0] is None


@pytest.mark.parametrize(("block", "blamed"), [([[1, 0], [0, 0]], {3}), ([[1, 2], [2, 4]], {2, 3})])
def test_a_singular_system_names_an_equation_at_fault(block, blamed):
    pattern = Pattern(3)
    pattern.add_blocks(range(3), range(3))
    system = pattern.system()
    system.blocks()[:] = [np.eye(2), block, np.eye(2)]
    with pytest.raises(SingularError) as caught:
        PivotedSolver(system).solve(np.ones(6))
    assert caught.value.equation in blamed
