"""Every part of the public module, with every choice of plug-ins, against a dense solve."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridoxide
from gridoxide.assembly import Assembly, Options, SingularError
from gridoxide.assembly.options import ORDERINGS, SCALINGS, SOLVERS

CHOICES = [
    Options(scaling=scaling, ordering=ordering, solver=solver, eliminate=eliminate)
    for scaling, ordering, solver, eliminate in itertools.product(
        SCALINGS, ORDERINGS, SOLVERS, (True, False)
    )
]
PARTS = ("complex", "deleted", "priorities", "row_transform", "variable_transform", "flags")


def label(options):
    return f"{options.scaling}-{options.ordering}-{options.solver}-{options.eliminate}"


class Problem:
    """A random system with the given parts, held densely and as calls in a shuffled order."""

    def __init__(self, seed, size, parts, options):
        random = np.random.default_rng(seed)

        def values(*shape):
            real, imaginary = random.uniform(-1, 1, (2, *shape))
            return real + 1j * imaginary if "complex" in parts else real

        def some(part):
            return np.flatnonzero((random.random(size) < 0.3) & (part in parts))

        def transform(part):
            extra = random.uniform(-0.5, 0.5, (size, size)) * (random.random((size, size)) < 0.1)
            return np.eye(size) + np.triu(extra, 1) * (part in parts)

        self.assembly = system = Assembly(size, options)
        rows, columns = random.integers(size, size=(2, 3 * size))
        entries, diagonal, own = values(3 * size), 6 + values(size), np.arange(size)
        self.segment, self.segment_rhs = np.diag(diagonal), values(size)
        np.add.at(self.segment, (rows, columns), entries)
        self.rows, self.variables = transform("row_transform"), transform("variable_transform")
        deleted, overruled = some("deleted"), some("priorities")
        self.boundary, self.boundary_rhs = np.zeros_like(self.segment), 0 * self.segment_rhs
        for claimed in (deleted, overruled):
            self.boundary[claimed], self.boundary_rhs[claimed] = 0, values(len(claimed))
            self.boundary[claimed, claimed] = 6 + values(len(claimed))

        def claim(claimed, priority, wins):
            value = np.where(wins, self.boundary[claimed, claimed], 99)
            system.add_boundary(claimed, np.where(wins, claimed, 0), value, priority)
            system.add_boundary_rhs(
                claimed, np.where(wins, self.boundary_rhs[claimed], 9), priority
            )

        calls = [
            lambda: system.add_segment(rows, columns, entries),
            lambda: setattr(self, "diagonal", system.add_segment(own, own, diagonal)),
            lambda: system.add_segment_rhs([own, own], self.segment_rhs / 2),
            lambda: system.set_row_transform(self.rows),
            lambda: system.set_variable_transform(self.variables),
            lambda: system.delete(deleted),
            lambda: system.eliminate(np.r_[some("flags"), some("flags")]),
            lambda: claim(deleted, 0, ~np.isin(deleted, overruled)),
            lambda: claim(overruled, -1, False),
            lambda: claim(overruled, 2, True),
        ]
        for call in random.permutation(calls):
            call()
        self.rows[:, deleted] = 0
        self.imaginary, self.many = diagonal.imag, values(size, 3)

    def inverse(self):
        """x for each entry of the whole right-hand side."""
        matrix = (self.boundary + self.rows @ self.segment) @ self.variables
        return self.variables @ np.linalg.inv(matrix)


def close(found, expected):
    return np.allclose(found, expected, rtol=0, atol=1e-9 * max(1, np.abs(expected).max()))


def check(problem):
    system, rhs = problem.assembly, problem.boundary_rhs + problem.rows @ problem.segment_rhs
    assert close(system.segment().toarray(), problem.segment)
    assert close(system.boundary().toarray(), problem.boundary)
    assert close(system.segment_rhs(), problem.segment_rhs)
    assert close(system.boundary_rhs(), problem.boundary_rhs)
    assert close(problem.inverse() @ system.matrix(), problem.variables)
    factors = system.factor()
    for refill in (None, 3.0, -40.0):
        if refill:
            factors.refill_imaginary(problem.diagonal, refill)
            problem.segment = problem.segment + 1j * np.diag(refill - problem.imaginary)
            problem.imaginary = np.full(system.size, refill)
        inverse, many = problem.inverse(), problem.many * (1 + 2j)
        solution = factors.solve()
        assert close(solution.rhs, rhs) and close(solution.x, inverse @ rhs)
        expected = inverse @ (problem.rows @ many + problem.boundary_rhs[:, None])
        assert close(factors.solve(many).x, expected)
        assert close(factors.solve_transposed(many), (inverse @ problem.rows).T @ many)


@pytest.mark.parametrize("options", CHOICES, ids=label)
@settings(max_examples=3)
@given(
    seed=st.integers(0, 2**32), size=st.integers(1, 25), left_out=st.sets(st.sampled_from(PARTS))
)
def test_every_choice_of_plugins_matches_a_dense_solve(options, seed, size, left_out):
    check(Problem(seed, 26 - size, set(PARTS) - left_out, options))


def test_every_combination_of_parts_matches_a_dense_solve():
    for seed, chosen in enumerate(itertools.product((False, True), repeat=len(PARTS))):
        parts = set(itertools.compress(PARTS, chosen))
        check(Problem(seed, 1 + seed % 17, parts, CHOICES[seed % len(CHOICES)]))


def from_dense(matrix, options=None):
    system = Assembly(len(matrix), options, lambda equation: f"the balance of node {equation}")
    system.add_segment(*np.nonzero(matrix), np.array(matrix)[np.nonzero(matrix)])
    return system


@pytest.mark.parametrize("options", CHOICES, ids=label)
@pytest.mark.parametrize(
    ("last_rows", "blamed"),
    [
        ([[0, 0, 0, 0], [0, 1, 0, 3]], {2}),
        ([[0, 0, 0.1, 0.3], [0, 0, 0.7 / 3, 0.7]], {2, 3}),  # singular only to round-off
        ([[0, 0, 1, 2], [0, 0, 1, np.nan]], {3}),
    ],
)
def test_a_singular_system_names_its_equation(options, last_rows, blamed):
    system = from_dense([[2, 1, 0, 0], [1, 3, 1, 0], *last_rows], options)
    system.eliminate([0, 3])
    with pytest.raises(SingularError) as caught:
        system.solve()
    assert caught.value.equation in blamed
    assert f"the balance of node {caught.value.equation}" in str(caught.value)


def test_a_refill_chooses_new_pivots_when_the_old_ones_fail():
    system = from_dense([[0, 1], [1, 1]])
    corner = system.add_segment(0, 0, 5j)
    factors = system.factor()
    for value in (4, 1e-13, 0, 2):
        factors.refill_imaginary(corner, value)
        assert close(factors.solve([1, 2]).x, np.linalg.solve([[1j * value, 1], [1, 1]], [1, 2]))


def test_a_singular_refill_is_an_error_that_the_next_one_mends():
    system = Assembly(1)
    place = system.add_segment(0, 0, 1j)
    factors = system.factor()
    with pytest.raises(SingularError):
        factors.refill_imaginary(place, 0)
    with pytest.raises(SingularError):
        factors.solve([1])
    factors.refill_imaginary(place, 2)
    assert factors.solve([1]).x == [-0.5j]


def test_plugins_of_your_own_see_only_what_elimination_leaves():
    seen = []

    class Dense:
        def __init__(self, matrix, options):
            self.matrix = matrix.toarray()
            seen.append(self.matrix)

        def solve(self, rhs, transposed):
            return np.linalg.solve(self.matrix.T if transposed else self.matrix, rhs)

    options = Options(solver=Dense, ordering=lambda _: [1, 0], scaling=lambda _: ([1, 10], [1, 1]))
    matrix = [[2, 1, 0, 0], [1, 3, 1, 0], [0, 0, 4, 1], [0, 0, 1, 0]]
    system = from_dense(matrix, options)
    system.eliminate([0])
    system.add_segment(3, 3, 1.0)
    system.eliminate([3])
    x = system.factor().solve([1, 2, 3, 4]).x
    assert close(system.matrix() @ x, [1, 2, 3, 4])
    assert close(seen, [[[30, 0], [1, 2.5]]])


def test_a_flagged_block_with_no_inverse_stays_in_the_system():
    system = from_dense([[0, 1], [1, 1]])
    system.eliminate([0])
    assert close(system.factor().solve([1, 3]).x, [2, 1])


def test_an_iteration_that_stalls_says_what_to_change():
    options = Options(solver="ilu_gmres", drop_tolerance=0.5, most_iterations=1)
    with pytest.raises(gridoxide.GridoxideError, match="Lower drop_tolerance"):
        Problem(0, 60, (), options).assembly.solve()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Options(solver="superlo"), "Did you mean 'superlu'"),
        (lambda: Options(tolerance=0), "between 0 and 1"),
        (lambda: Assembly(2).add_segment([2], [0], [1.0]), "0 to 1"),
        (lambda: Assembly(2).delete([-1]), "0 to 1"),
        (lambda: Assembly(3).add_segment([0, 1], [0, 1, 2], 1.0), "matching shapes"),
        (lambda: Assembly(2).set_row_transform(np.eye(3)), "2 by 2"),
        (lambda: from_dense(np.eye(2)).factor().solve([1, 2, 3]), "needs 2 rows"),
        (lambda: from_dense(np.eye(2), Options(ordering=lambda _: [0, 0])).solve(), "exactly once"),
    ],
)
def test_a_mistake_is_explained(mistake, words):
    with pytest.raises(gridoxide.InputError, match=words):
        mistake()


def test_the_example_in_the_manual_holds(configs):
    page = (configs.parent / "docs" / "reference/assembly.md").read_text(encoding="utf-8")
    example = page.split("```python")[1].split("```")[0]
    assert "assert" in example
    exec(example, {})
