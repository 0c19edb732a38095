"""The adaptive ELM's kernel, gradient and solve, against slow and obvious computations."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import normalize

from elmbench.core.adaptive import solve as solving
from elmbench.core.adaptive.kernel import Kernel, factorise
from elmbench.core.adaptive.residuals import INTERCEPT_VARIANCE, LeftOut, error_and_gradient
from elmbench.core.adaptive.rows import Batches, Rows, Sample
from elmbench.core.adaptive.solve import CENTRES_RIDGE, Centres, solve
from elmbench.core.adaptive.tree import Tree


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn(rng, n_rows, n_groups=None, dtype=np.float64):
    """Returns a sample with three values, two codes and a text, and a kernel for it."""
    text = sparse.csr_array(normalize(rng.random((n_rows, 6)) ** 4))
    rows = Rows(rng.normal(size=(n_rows, 3)).astype(dtype), rng.integers(5, size=(n_rows, 2)), (text,))
    groups = np.arange(n_rows) if n_groups is None else rng.integers(n_groups, size=n_rows)
    sample = Sample(rows, rng.normal(size=(n_rows, 2)).astype(dtype), rng.uniform(0.5, 2, n_rows), groups)
    weights, heights = rng.uniform(0.1, 0.5, (3, 6)).astype(dtype), rng.uniform(0.3, 1, 3).astype(dtype)
    return sample, Kernel(weights, heights, 1e-3, 0.2, 0.125 if n_groups else 0.0)


def slow_kernel(kernel, rows, others):
    likeness = np.dstack([rows.codes[:, None] == others.codes, (rows.texts[0] @ others.texts[0].T).toarray()])
    squares = np.dstack([(rows.values[:, None] - others.values) ** 2, 1 - likeness])
    products = np.dstack([rows.values[:, None] * others.values, likeness])
    gaussian, laplace, linear = kernel.weights
    parts = (
        np.exp(-squares @ gaussian),
        np.exp(-np.sqrt(squares @ laplace + kernel.softness)),
        products @ linear,
    )
    return np.dstack(parts) @ kernel.heights


def refitted_residuals(system, sample):
    residuals = np.empty_like(sample.targets)
    for out in (sample.groups == group for group in np.unique(sample.groups)):
        weights = np.linalg.solve(system[~out][:, ~out], sample.targets[~out])
        residuals[out] = sample.targets[out] - system[out][:, ~out] @ weights
    return residuals


def test_the_tiles_of_the_kernel_follow_its_formula(rng):
    sample, kernel = drawn(rng, 300)
    expected = slow_kernel(kernel, sample.rows, sample.rows)
    assert_allclose(kernel.between(sample.rows[:270], sample.rows), expected[:270], atol=1e-6)
    assert_allclose(np.triu(kernel.between(sample.rows)), np.triu(expected), atol=1e-6)


@pytest.mark.parametrize("n_groups", [None, 4, 20])
def test_left_out_residuals_equal_those_of_refits(rng, n_groups):
    sample, kernel = drawn(rng, 40, n_groups)
    system = kernel.with_noise(slow_kernel(kernel, sample.rows, sample.rows), sample)
    expected = refitted_residuals(system + INTERCEPT_VARIANCE, sample)
    assert_allclose(LeftOut.of(system, sample).residuals, expected, atol=1e-9)


@pytest.mark.parametrize("n_groups", [None, 6])
def test_the_gradient_equals_finite_differences_of_the_error_of_refits(rng, n_groups):
    sample, kernel = drawn(rng, 24, n_groups)

    def error(shifts):
        weights, heights, (ridge, group_ridge) = np.split(np.exp(shifts), [18, 21])
        moved = Kernel(kernel.weights * weights.reshape(3, 6), kernel.heights * heights, 1e-3, 0.2 * ridge)
        system = moved.with_noise(slow_kernel(moved, sample.rows, sample.rows), sample)
        system += kernel.group_ridge * group_ridge * sample.same_group() + INTERCEPT_VARIANCE
        return (sample.weights @ refitted_residuals(system, sample) ** 2).sum() / 2

    found, gradient = error_and_gradient(kernel, sample)
    assert found == pytest.approx(error(np.zeros(23)), rel=1e-5)
    assert_allclose(gradient, [(error(step) - error(-step)) / 2e-5 for step in 1e-5 * np.eye(23)], atol=1e-4)


@pytest.mark.parametrize(("n_centres", "most_rows", "most_held"), [(0, 120, 0), (15, 30, 0), (15, 30, 10**6)])
def test_the_solve_by_leaves_equals_one_solve_with_its_kernel(
    rng, monkeypatch, n_centres, most_rows, most_held
):
    monkeypatch.setattr(solving, "MOST_HELD", most_held)
    sample, kernel = drawn(rng, 120, dtype=np.float32)
    tree, leaves = Tree.of(sample.rows, kernel, most_rows, rng)
    solution = solve(sample, Centres.of(kernel, sample.rows[:n_centres]), leaves, 60)

    exact, leaf_of = slow_kernel(kernel, sample.rows, sample.rows), tree.leaves(sample.rows)
    among = exact[:n_centres, :n_centres]
    among = among + CENTRES_RIDGE * among.trace() / max(n_centres, 1) * np.eye(n_centres)
    through_centres = exact[:, :n_centres] @ np.linalg.inv(among) @ exact[:n_centres]
    system = kernel.with_noise(np.where(leaf_of[:, None] == leaf_of, exact, through_centres), sample)
    assert_allclose(solution.weights, np.linalg.solve(system, sample.targets), atol=1e-3)
    is_found = ~np.isnan(solution.residuals[:, 0])
    assert is_found.sum() == 60
    assert_allclose(solution.residuals[is_found], refitted_residuals(system, sample)[is_found], atol=1e-3)
    for leaf, members in enumerate(leaves):
        assert_array_equal(members, np.flatnonzero(leaf_of == leaf))
        from_others = through_centres[members][:, leaf_of != leaf] @ solution.weights[leaf_of != leaf]
        assert_allclose(exact[members, :n_centres] @ solution.centre_weights[leaf], from_others, atol=2e-3)


def test_a_matrix_that_rounding_made_indefinite_is_factorised():
    matrix = np.ones((50, 50), np.float32) - 1e-4 * np.eye(50, dtype=np.float32)
    factor = factorise(matrix.copy())
    assert_allclose(factor @ factor.T, matrix, atol=2e-3)


def test_batches_favour_far_targets_and_their_weights_undo_that(rng):
    sample = replace(drawn(rng, 2000)[0], targets=10.0 * (np.arange(2000) < 20)[:, None])
    batches = Batches(sample, rng)
    found = [batches.draw(100) for _ in range(50)]
    assert np.mean([np.count_nonzero(batch.targets) for batch in found]) > 15
    estimate = np.mean([np.average(batch.targets[:, 0], weights=batch.weights) for batch in found])
    assert estimate == pytest.approx(np.average(sample.targets[:, 0], weights=sample.weights), rel=0.05)
