import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from elmbench.core.layers.rbf import radial_layer
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.solvers.system import VARIANTS, System
from elmbench.core.training import signs
from elmbench.engine.metrics import best_point
from tests import literal
from tests.samples import blobs, minimum_norm, moments, solve_point, training_set, variant_system


def test_the_layer_is_the_papers_with_a_unit_per_distinct_row():
    features, _ = blobs(30)
    train = np.vstack([features[:20], features[:4]])
    layer = radial_layer(train, 1000, np.random.default_rng(0))
    assert_allclose(layer.transform(features), literal.hidden_layer(train, features).T, rtol=1e-7)


def test_the_layer_ignores_row_order_and_a_huge_offset():
    features = blobs(60)[0].round(2)
    plain = radial_layer(features, 20, np.random.default_rng(0))
    moved = radial_layer(features[::-1] + 1.7e9, 20, np.random.default_rng(0))
    assert_allclose(moved.transform(features + 1.7e9), plain.transform(features), atol=1e-6)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("c", "lam", "p"), [(0.1, 10.0, 0.2), (30.0, 0.5, 0.9), (2.0, 0.0, 0.5)])
def test_each_variant_solves_the_papers_equation(variant, c, lam, p):
    train, _ = training_set(45, 12)
    weights = solve_point(
        variant_system(variant, train, 0.03), train.moments.class_sums @ signs(3), c, lam, p
    )
    expected = literal.output_weights(variant, train.hidden.T, train.labels, c, lam, p, 0.03)
    assert_allclose(weights, expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("keep", [0.1, 0.5, 0.8])
def test_the_drop_penalty_is_the_mean_over_every_mask(keep):
    hidden = np.random.default_rng(0).random((9, 5))
    mean = np.zeros((5, 5))
    for kept in map(np.array, itertools.product([0, 1], repeat=5)):
        dropped = hidden * (1 - kept)
        mean += np.prod(np.where(kept, keep, 1 - keep)) * dropped.T @ dropped
    gram = hidden.T @ hidden
    inverse = solve_point(System(gram, None, 0.0), np.eye(5), c=1.0, lam=1.0, p=keep)
    assert_allclose(np.linalg.inv(inverse) - gram, mean)


@pytest.mark.parametrize("variant", ["relm", "mvelm", "mcvelm"])
def test_a_weight_counts_a_row_that_many_times(variant):
    features, labels = blobs(30)
    counts = np.random.default_rng(1).integers(0, 4, 30)

    def outputs(rows, weights):
        layer = radial_layer(features[rows], 10, np.random.default_rng(0), weights)
        hidden = layer.transform(features[rows])
        train = TrainingSet(hidden, labels[rows], moments(hidden, labels[rows], 3, weights))
        cross = train.moments.class_sums @ signs(3)
        return layer.transform(features) @ solve_point(
            variant_system(variant, train, 0.1), cross, 3.0, 0.2, 0.6
        )

    assert_allclose(
        outputs(np.arange(30), counts * 1.0), outputs(np.repeat(np.arange(30), counts), None), atol=1e-7
    )


@pytest.mark.parametrize(
    ("n_rows", "n_hidden", "rank"), [(60, 20, 20), (20, 60, 20), (60, 20, 7), (25, 25, 25)]
)
def test_plain_elm_is_the_pseudo_inverse(n_rows, n_hidden, rank):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(n_rows, rank)) @ rng.normal(size=(rank, n_hidden))
    targets = rng.normal(size=(n_rows, 3))
    assert_allclose(minimum_norm(hidden, targets), np.linalg.pinv(hidden, rtol=None) @ targets, atol=1e-9)


def test_ties_go_to_the_first_point_whatever_the_rounding_and_nan_never_wins():
    assert best_point(np.array([np.nan, 0.2, 0.3, 0.1 + 0.2])) == 2
