"""The adaptive ELM and the city-block units, against slow and obvious computations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss, r2_score

from elmbench import (
    AdaptiveELMClassifier,
    AdaptiveELMRegressor,
    ELMClassifier,
    ELMClassifierCV,
    ModelRegressor,
)
from elmbench.core.distances import city_block_distances
from elmbench.core.solvers.adaptive import (
    Sample,
    greedy_shares,
    left_out_residuals,
    mean_squared_slopes,
    relevance,
)
from elmbench.estimators.learner import fit_together


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def small_sample(rng, groups):
    features, targets = (rng.normal(size=(len(groups), n)).astype(np.float32) for n in (3, 2))
    return Sample(features, targets, rng.uniform(0.5, 2, len(groups)), groups)


@pytest.mark.parametrize("n_groups", [None, 4, 20])
def test_left_out_residuals_equal_those_of_refits(rng, n_groups):
    sample = small_sample(rng, np.arange(40) if n_groups is None else rng.integers(n_groups, size=40))
    kernel = np.exp(-cdist(sample.features, sample.features, "cityblock") / 4)
    expected = np.empty((40, 2))
    for out in (sample.groups == group for group in np.unique(sample.groups)):
        refit = KernelRidge(alpha=0.1, kernel="precomputed")
        refit.fit(kernel[~out][:, ~out], sample.targets[~out], sample.weights[~out])
        expected[out] = sample.targets[out] - refit.predict(kernel[out][:, ~out])
    assert_allclose(left_out_residuals(kernel.astype(np.float32), 0.1, sample), expected, atol=1e-4)


def test_slopes_and_relevance_equal_differences_of_the_fit_without_the_rows_own_group(rng):
    sample, scales = small_sample(rng, np.arange(30) // 3), np.float32([1, 0.5, 0.2])
    rows = sample.features.astype(float)
    radius = 2 * cdist(rows * scales, rows * scales).mean()

    def kernel(shift):
        return np.exp(-cdist((rows + shift) * scales, rows * scales) / radius)

    weights = np.linalg.solve(kernel(0) + np.diag(0.1 / sample.weights), sample.targets)
    others = sample.groups[:, None] != sample.groups
    slopes = np.array([(kernel(step) - kernel(-step)) * others @ weights for step in 1e-6 * np.eye(3)])
    expected, found = (slopes**2).sum(axis=2) @ sample.weights, mean_squared_slopes(sample, scales)
    assert_allclose(found / found.sum(), expected / expected.sum(), rtol=1e-3)
    swaps = [(np.roll(rows, 1, axis=0) - rows) * columns for columns in ([1, 0, 0], [0, 1, 1])]
    changes = np.array([(kernel(swap) - kernel(0)) * others @ weights for swap in swaps])
    expected = (changes**2).sum(axis=2) @ sample.weights
    first, *others = relevance(sample, scales, [slice(0, 1), slice(1, 3)])
    assert_allclose([first, sum(others)], expected / expected.sum(), rtol=1e-3)


@pytest.mark.parametrize("n_values", [2, 4])
def test_a_category_is_as_relevant_as_a_number_or_a_flag_that_explains_as_much(n_values):
    rng = np.random.default_rng(0)
    codes, flags, number = (
        rng.integers(n_values, size=600),
        rng.integers(2, size=(600, 2)),
        rng.normal(size=600),
    )
    X = np.column_stack([number, flags, np.eye(n_values)[codes]])
    shares = (
        AdaptiveELMRegressor(random_state=0).fit(X, number + 2 * flags[:, 0] + 2 * (codes % 2)).relevance_
    )
    assert_allclose([*shares[:3], shares[3:].sum()], [1 / 3, 1 / 3, 0, 1 / 3], atol=0.08)


def test_greedy_shares_cancel_opposite_errors_and_pass_over_a_poor_fit():
    assert_allclose(greedy_shares(np.array([[1.0, 0], [-3, 0], [5, 5]])), [0.75, 0.25, 0])


@pytest.mark.parametrize("n_hidden", [1500, 40])
def test_the_fit_is_weighted_kernel_ridge_among_the_functions_that_its_units_span(rng, n_hidden):
    X, y = make_friedman1(200, noise=1, random_state=0)
    weights = rng.uniform(0.5, 2, 200)
    model = AdaptiveELMRegressor(n_hidden=n_hidden, random_state=0).fit(X, y, weights)
    layer = model.hidden_
    assert layer.shape[1] == min(n_hidden, 200)
    values, vectors = np.linalg.eigh(layer.between(layer.centres, layer.centres))
    mapped = layer.transform(X) @ vectors / np.sqrt(values + 1e-3 * (n_hidden == 40))
    mean = np.average(y, weights=weights)
    ridge = KernelRidge(alpha=model._network.facts["ridge"]).fit(mapped, y - mean, weights / weights.mean())
    assert_allclose(model.predict(X), ridge.predict(mapped) + mean, atol=2e-3)


def test_relevance_finds_the_features_that_matter_whatever_their_units(rng):
    X, y = make_friedman1(400, n_features=20, random_state=0)
    X[:, 19] = 7.0
    model = AdaptiveELMRegressor(random_state=0).fit(X, y)
    assert model.relevance_[:5].sum() > 0.95 and model.relevance_[19] == 0
    assert model.relevance_.sum() == pytest.approx(1)
    units = 10.0 ** rng.integers(-6, 6, 20)
    other = AdaptiveELMRegressor(random_state=0).fit((X + 100) * units, y * 1e30)
    assert_allclose(other.predict((X + 100) * units) / 1e30, model.predict(X), atol=1e-2)


def test_a_small_target_counts_as_much_as_a_large_one(rng):
    X = rng.normal(size=(400, 8))
    y = np.column_stack([1e6 * np.sin(X[:, 0]), 1e-6 * np.abs(X[:, 1]), np.full(400, 3.0)])
    predicted = AdaptiveELMRegressor(random_state=0).fit(X[:300], y[:300]).predict(X[300:])
    assert r2_score(y[300:, :2], predicted[:, :2]) > 0.97
    assert_allclose(predicted[:, 2], 3)


def test_predictions_stay_bounded_far_from_the_data(rng):
    X = rng.normal(size=(200, 3))
    y = X @ [3, 2, 1]
    model = AdaptiveELMRegressor(random_state=0).fit(X, y)
    for distance in (1e2, 1e200):
        assert np.abs(model.predict(distance * X)).max() < 2 * np.abs(y).max()


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_probabilities_on_wide_noise_claim_nothing(rng, share):
    X, y = rng.normal(size=(600, 500)), rng.random(600) < share
    probabilities = AdaptiveELMClassifier(random_state=0).fit(X[:100], y[:100]).predict_proba(X[100:])
    assert log_loss(y[100:], probabilities) < log_loss(y[100:], np.full(500, share)) + 0.04


def test_many_classes(rng):
    y = np.arange(400) % 20
    X = np.hstack([3 * np.eye(20)[y] + rng.normal(0, 0.3, (400, 20)), rng.normal(size=(400, 20))])
    model = AdaptiveELMClassifier(random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.95 and model.relevance_[:20].sum() > 0.9


@pytest.mark.parametrize("structure", ["groups", "times"])
def test_what_only_identifies_a_group_or_a_time_is_not_learnt(rng, structure):
    person = np.arange(300) // 15
    X, y = rng.normal(size=(20, 10))[person] + rng.normal(0, 0.05, (300, 10)), rng.normal(size=20)[person]
    aware, naive = AdaptiveELMRegressor(random_state=0), AdaptiveELMRegressor(random_state=0).fit(X, y)
    fit_together([aware], X, y, **{structure: person})
    assert aware._network.facts["ridge"] > 30 * naive._network.facts["ridge"]


def test_copies_and_the_order_of_the_rows_change_nothing(rng):
    X, y = make_friedman1(100, noise=3, random_state=0)
    rows = rng.permutation(np.tile(np.arange(100), 3))
    once, thrice = (AdaptiveELMRegressor(random_state=0).fit(X[at], y[at]) for at in (slice(None), rows))
    assert_allclose(thrice.predict(X), once.predict(X), atol=1e-6)


@pytest.mark.parametrize("n_values", [1, 2, 5, 10_000])
def test_single_precision_copes_with_a_nearly_singular_kernel(rng, n_values):
    X = rng.integers(n_values, size=(1500, 1)) / n_values
    model = AdaptiveELMRegressor(random_state=0).fit(X, X[:, 0] ** 2, groups=np.arange(1500) // 2)
    assert_allclose(model.predict(X), X[:, 0] ** 2, atol=0.01)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_city_block_distances_equal_the_sum_of_absolute_differences(rng, form):
    rows = rng.normal(size=(7, 4))
    others = np.column_stack(
        [rng.normal(size=9), rng.integers(2, size=9), np.ones(9), rng.choice([-2, 5], 9)]
    )
    for columns in (slice(None), slice(1), slice(1, None)):
        found = city_block_distances(form(rows[:, columns]), form(others[:, columns]))
        assert_allclose(found, np.abs(rows[:, None, columns] - others[:, columns]).sum(axis=2))


@pytest.mark.parametrize("n_features", [4, 3000])
def test_laplace_units_follow_their_formula_on_dense_and_sparse_rows(rng, n_features):
    X, y = rng.normal(size=(30, n_features)) * (rng.random((30, n_features)) < 0.9), np.arange(30) % 2
    distances = cdist(X, X, "cityblock")
    expected = np.sort(np.exp(-distances / (2 * 0.7 * distances.mean())))
    for form in (np.asarray, sparse.csr_array):
        layer = ELMClassifier("mcvelm", lam=0.1, activation="laplace", width=0.7).fit(form(X), y).hidden_
        assert_allclose(np.sort(layer.transform(form(X))), expected)


def test_kernel_elm_with_laplace_units_is_scikit_learns_laplacian_kernel_ridge(rng):
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    ours = ModelRegressor("kernel", params={"activation": "laplace", "gamma": 0.3, "c": 10}).fit(X, y)
    theirs = KernelRidge(alpha=0.1, kernel="laplacian", gamma=0.3).fit(X, y - y.mean())
    assert_allclose(ours.predict(X + 1), theirs.predict(X + 1) + y.mean())


@pytest.mark.parametrize(("layer", "activation"), [("rbf", "tanh"), ("random", "laplace")])
def test_a_layer_refuses_the_other_kind_of_unit(layer, activation):
    with pytest.raises(ValueError, match=activation):
        ModelRegressor(layer=layer, params={"activation": activation, "n_hidden": 5}).fit(
            np.eye(3), [1, 2, 3]
        )


@pytest.mark.parametrize(
    ("n_features", "settings", "expected"),
    [(100, {}, "laplace"), (101, {}, "rbf"), (3, {"width": [1]}, "rbf"), (3, {"activation": "rbf"}, "rbf")],
)
def test_the_search_uses_laplace_units_on_narrow_tables_and_says_so(rng, n_features, settings, expected):
    X, y = rng.normal(size=(20, n_features)), np.arange(20) % 2
    search = ELMClassifierCV(random_state=0, **settings).fit(X, y)
    assert search.best_estimator_.activation == expected
    assert_allclose(ELMClassifier(**search.best_params_).fit(X, y).coef_, search.coef_, atol=1e-6)


def test_probabilities_follow_the_true_ones_of_a_rare_class(rng):
    X = rng.normal(size=(1500, 3))
    true = softmax(np.column_stack([X[:, 0], -X[:, 0], X[:, 1] - 3]), axis=1)
    y = (rng.random((1500, 1)) > true.cumsum(axis=1)).sum(axis=1)
    found = AdaptiveELMClassifier(random_state=0).fit(X[:700], y[:700]).predict_proba(X[700:])
    assert np.abs(found - true[700:]).mean() < 0.05
    assert found[:, 2].mean() == pytest.approx(true[700:, 2].mean(), abs=0.02)
