import tracemalloc

import numpy as np
import pymanopt
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.linalg import polar as scipy_polar

from elmbench.core.solvers.procrustes import (
    default_layer_size,
    iterate_spectrum,
    orthonormality_error,
    solve_spectrum,
)
from elmbench.core.solvers.procrustes_spectrum import gram_spectrum, layer_spectrum
from tests.samples import solve_orthogonal

SHAPES = {  # rows, units, classes, rank
    "long": (60, 12, 3, 12),
    "square weights": (30, 4, 4, 4),
    "wide": (10, 30, 4, 10),
    "barely wide": (10, 12, 4, 10),
    "long, rank-deficient": (40, 15, 3, 6),
    "wide, rank-deficient": (12, 25, 3, 5),
    "rank under the class count": (12, 25, 5, 2),
    "one null direction": (40, 9, 3, 8),
}
every_shape = pytest.mark.parametrize("shape", SHAPES)
every_size = pytest.mark.parametrize("size", [0.05, 0.4, 3.0])  # from a tight constraint to a slack one


def problem(shape, size):
    n_rows, n_hidden, n_classes, rank = SHAPES[shape]
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(n_rows, rank)) @ rng.normal(size=(rank, n_hidden)) * size / np.sqrt(rank)
    return hidden, np.eye(n_classes)[np.arange(n_rows) % n_classes]


def loss(hidden, targets, weights):
    return np.sum((hidden @ weights - targets) ** 2)


def pymanopt_optimum(hidden, targets):
    shape = hidden.shape[1], targets.shape[1]
    manifold = pymanopt.manifolds.Stiefel(*shape)
    on_manifold = pymanopt.function.numpy(manifold)
    task = pymanopt.Problem(
        manifold,
        on_manifold(lambda weights: loss(hidden, targets, weights)),
        euclidean_gradient=on_manifold(lambda weights: 2 * hidden.T @ (hidden @ weights - targets)),
        euclidean_hessian=on_manifold(lambda weights, step: 2 * hidden.T @ hidden @ step),
    )
    optimiser = pymanopt.optimizers.TrustRegions(verbosity=0, max_iterations=100)
    starts = np.linalg.qr(np.random.default_rng(1).normal(size=(2, *shape)))[0]
    starts = [*starts, *(starts * np.r_[-1, np.ones(shape[1] - 1)])]  # square ones come in two components
    return min((optimiser.run(task, initial_point=start) for start in starts), key=lambda run: run.cost)


@every_shape
@every_size
def test_the_optimum_is_pymanopts_and_the_bound_lies_below_it(shape, size):
    hidden, targets = problem(shape, size)
    fit, other = solve_orthogonal(hidden, targets), pymanopt_optimum(hidden, targets)
    assert fit.loss == pytest.approx(other.cost, abs=1e-6 * len(targets))
    assert fit.loss - fit.gap * len(targets) <= other.cost + 1e-10
    assert_allclose(hidden @ fit.weights, hidden @ other.point, atol=2e-3)


@every_shape
@every_size
def test_a_completion_is_orthonormal_and_changes_no_training_output(shape, size):
    hidden, targets = problem(shape, size)
    fit = solve_orthogonal(hidden, targets)
    completed = fit.completed(np.random.default_rng(0))
    assert_allclose(completed.T @ completed, np.eye(targets.shape[1]), atol=1e-12)
    assert_allclose(hidden @ completed, hidden @ fit.weights, atol=1e-9)
    assert_allclose(null_space(hidden).T @ fit.weights, 0, atol=1e-10)
    assert fit.loss == pytest.approx(loss(hidden, targets, completed), abs=1e-9)


def test_the_seed_decides_the_completion():
    fit = solve_orthogonal(*problem("wide", 3.0))
    first, again, other = (fit.completed(np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 0.1


def test_a_slack_constraint_leaves_the_minimum_norm_solution():
    hidden, targets = problem("wide", 30.0)
    assert_allclose(solve_orthogonal(hidden, targets).weights, np.linalg.pinv(hidden) @ targets, atol=1e-9)


@every_shape
def test_sums_and_row_weights_give_the_answer_of_repeated_rows(shape):
    hidden, targets = problem(shape, 0.4)
    counts = np.arange(len(hidden)) % 3
    rows, repeated = np.repeat(hidden, counts, axis=0), np.repeat(targets, counts, axis=0)
    expected = solve_orthogonal(rows, repeated)
    for fit in (
        solve_orthogonal(hidden, targets, counts.astype(float)),
        solve_spectrum(gram_spectrum(np.triu(rows.T @ rows), rows.T @ repeated, counts.sum())),
    ):
        assert fit.loss == pytest.approx(expected.loss, abs=1e-7)
        assert_allclose(rows @ fit.weights, rows @ expected.weights, atol=1e-4)


@pytest.mark.parametrize("seed", range(200))
def test_the_gap_closes_whenever_there_is_a_null_direction_per_class(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_classes, rank = rng.integers(1, 40), rng.integers(1, 9), rng.integers(1, 15)
    spread = 10 ** (rng.uniform(-2, 2) - rng.uniform(0, 6) * rng.random(rank))
    hidden = (rng.normal(size=(n_rows, rank)) * spread) @ rng.normal(size=(rank, rank + n_classes))
    targets = np.eye(n_classes)[rng.integers(n_classes, size=n_rows)]
    fit = solve_orthogonal(hidden, targets)
    assert fit.stopped == "optimal"
    assert fit.gap <= 1e-9
    assert loss(hidden, targets, fit.completed(rng)) == pytest.approx(fit.loss, abs=1e-5 * n_rows)


def test_an_open_gap_is_not_called_optimal():
    fit = solve_orthogonal(*problem("long", 3.0))
    assert fit.gap > 1e-6
    assert fit.stopped == "stalled"
    assert np.all(np.diff(fit.losses) <= 0)


def test_a_layer_of_zeros_has_any_orthonormal_weights_as_its_optimum():
    fit = solve_orthogonal(np.zeros((4, 6)), np.eye(2)[[0, 1, 0, 1]])
    assert (fit.loss, fit.stopped) == (4, "optimal")
    assert orthonormality_error(fit.completed(np.random.default_rng(0))) < 1e-12


def test_a_wide_layer_needs_no_square_matrix():
    rng = np.random.default_rng(0)
    hidden = rng.random((20, 4000))
    tracemalloc.start()
    solve_orthogonal(hidden, np.eye(4)[np.arange(20) % 4]).completed(rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * hidden.nbytes


def test_fewer_units_than_classes_is_refused():
    with pytest.raises(ValueError, match=r"has 2 for 3 classes.*n_hidden"):
        solve_orthogonal(np.ones((3, 2)), np.eye(3))
    with pytest.raises(ValueError, match="has 2 for 3 classes"):
        solve_spectrum(gram_spectrum(np.eye(2), np.ones((2, 3)), 3))


def test_orthonormality_error_is_the_worst_entry():
    assert orthonormality_error(np.diag([1.0, 0.5])) == 0.75


@pytest.mark.parametrize(("features", "classes", "units"), [(1024, 20, 3072), (4, 3, 100), (4, 80, 160)])
def test_the_layer_size(features, classes, units):
    assert default_layer_size(features, classes) == units


@pytest.mark.parametrize("shape", ["long", "square weights", "wide", "barely wide", "long, rank-deficient"])
def test_the_iteration_has_the_losses_of_full_balanced_steps(shape):
    hidden, targets = problem(shape, 0.4)
    n_classes = targets.shape[1]
    fit = iterate_spectrum(layer_spectrum(hidden, targets), max_steps=15)
    rotation, expected = np.eye(hidden.shape[1]), []
    for _ in fit.losses:
        rotation = scipy_polar(hidden.T @ np.hstack([targets, hidden @ rotation[:, n_classes:]]))[0]
        expected.append(loss(hidden, targets, rotation[:, :n_classes]))
    assert_allclose(fit.losses, expected, rtol=1e-9)
    assert_allclose(
        hidden @ fit.completed(np.random.default_rng(0)), hidden @ rotation[:, :n_classes], atol=1e-7
    )


def test_the_iteration_reaches_the_optimum_or_names_its_limit():
    hidden, targets = problem("wide", 0.4)
    optimum = solve_orthogonal(hidden, targets).loss
    fit = iterate_spectrum(layer_spectrum(hidden, targets), max_steps=10_000)
    assert fit.stopped == "optimal"
    assert fit.loss == pytest.approx(optimum, abs=1e-7)
    short = iterate_spectrum(layer_spectrum(hidden, targets), max_steps=2)
    assert (short.stopped, len(short.losses)) == ("step limit", 2)
    assert short.gap == pytest.approx((short.loss - optimum) / len(targets), abs=1e-8)
    assert (
        iterate_spectrum(layer_spectrum(hidden, targets), max_steps=9, max_seconds=0).stopped == "time limit"
    )
