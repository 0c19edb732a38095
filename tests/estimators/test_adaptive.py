"""The adaptive ELM and the city-block units, against slow and obvious computations."""

import numpy as np
import pandas as pd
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
from elmbench.estimators.learner import fit_together


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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


@pytest.mark.parametrize("n_hidden", [1000, 40])
def test_the_outputs_are_the_layers_columns_times_the_weights(rng, n_hidden):
    X, y = make_friedman1(300, noise=1, random_state=0)
    model = AdaptiveELMRegressor(n_hidden=n_hidden, random_state=0).fit(
        X[:200], y[:200], rng.uniform(0.5, 2, 200)
    )
    assert_allclose(
        model.hidden_.transform(X[200:]) @ model.coef_ + model.intercept_, model.predict(X[200:]), atol=0.01
    )


def test_the_folds_that_calibrate_probabilities_measure_no_relevance(rng, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "elmbench.engine.fitters.adaptive.relevance", lambda *_: calls.append(1) or np.ones(4)
    )
    X = rng.normal(size=(60, 4))
    model = AdaptiveELMClassifier(random_state=0).fit(X, X[:, 0] > 0)
    model.predict_proba(X)
    assert not calls
    assert len(model.relevance_) == 4 and calls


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
    assert naive.score(X, y) > 0.99 and aware.score(X, y) < 0.7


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
    ("shape", "settings", "expected"),
    [
        ((20, 100), {}, {"rbf", "laplace"}),
        ((2000, 3), {"n_hidden": 10}, {"rbf", "laplace"}),
        ((2001, 3), {"n_hidden": 10}, {"laplace"}),
        ((20, 101), {}, {"rbf"}),
        ((20, 3), {"width": [1]}, {"rbf"}),
        ((20, 3), {"activation": "rbf"}, {"rbf"}),
    ],
)
def test_the_search_tries_both_radial_units_where_that_is_cheap_and_says_so(rng, shape, settings, expected):
    X, y = rng.normal(size=shape), np.arange(shape[0]) % 2
    search = ELMClassifierCV(random_state=0, **settings).fit(X, y)
    assert {candidate.get("activation", "rbf") for candidate in search.cv_results_["params"]} == expected
    single = ELMClassifier(random_state=0, **settings | search.best_params_)
    assert_allclose(single.fit(X, y).coef_, search.coef_, atol=1e-6)


def test_probabilities_follow_the_true_ones_of_a_rare_class(rng):
    X = rng.normal(size=(1500, 3))
    true = softmax(np.column_stack([X[:, 0], -X[:, 0], X[:, 1] - 3]), axis=1)
    y = (rng.random((1500, 1)) > true.cumsum(axis=1)).sum(axis=1)
    found = AdaptiveELMClassifier(random_state=0).fit(X[:700], y[:700]).predict_proba(X[700:])
    assert np.abs(found - true[700:]).mean() < 0.05
    assert found[:, 2].mean() == pytest.approx(true[700:, 2].mean(), abs=0.02)


def test_accuracy_does_not_fall_where_the_exact_solve_ends(rng):
    """Shop and item explain 96% of these prices."""
    shops, items = rng.integers(40, size=2600), rng.integers(400, size=2600)
    y = rng.normal(size=40)[shops] + 2 * rng.normal(size=400)[items] + rng.normal(0, 0.45, 2600)
    X = pd.DataFrame({"shop": pd.Categorical(shops), "item": [f"item {item}" for item in items]})
    models = (AdaptiveELMRegressor(n_hidden=n_hidden, random_state=0) for n_hidden in (700, 600))
    exact, in_leaves = (model.fit(X[:2100], y[:2100]).score(X[2100:], y[2100:]) for model in models)
    assert exact > 0.9 and in_leaves > exact - 0.01


def test_a_frame_is_taken_as_it_is_and_other_estimators_point_here(rng):
    colour, size = rng.choice(["red", "tan", None], 300), rng.normal(size=300)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=300), "D")
    X = pd.DataFrame({"colour": colour, "size": np.where(size > 1, np.nan, size), "day": days})
    X["wait"], X["is_new"] = days - days[::-1], pd.array(rng.choice([True, False, None], 300), "boolean")
    y = 2.0 * (colour == "red") + 2 * pd.isna(colour) + 3 * (size > 1) + days.day_of_year / 100
    model = AdaptiveELMRegressor(random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.98 and model.relevance_[:3].min() > 0.1
    assert list(model.feature_names_in_) == list(X)
    assert_allclose(model.predict(X[200:].astype({"colour": "category"})), model.predict(X[200:]))
    assert np.isfinite(model.predict(X.assign(colour="unseen", size=np.nan))).all()
    with pytest.raises(ValueError, match=r"'colour'.*AdaptiveELMClassifier.*compare"):
        ELMClassifier().fit(X[["size", "colour"]].fillna({"size": 0}), y > 3)


def test_a_rare_class_far_from_the_rest_is_found(rng):
    X, y = rng.normal(size=(6000, 10)), (rng.random(6000) < 0.5).astype(int)
    X[::200, 3], y[::200] = X[::200, 3] + 8, 2
    model = AdaptiveELMClassifier(random_state=0).fit(X[:4000], y[:4000])
    assert np.array_equal(model.predict(X[4000:]) == 2, y[4000:] == 2)


def test_a_rare_flag_with_a_large_effect_is_found(rng):
    X = np.column_stack([np.arange(12000) % 1000 == 0, rng.normal(size=(12000, 5))])
    y = 16 * X[:, 0] + 0.9 * X[:, 1] + rng.normal(0, 0.45, 12000)
    model = AdaptiveELMRegressor(n_hidden=200, random_state=0).fit(X[:10000], y[:10000])
    assert_allclose(model.predict(X[10000::1000]), y[10000::1000], atol=2)
    assert model.relevance_[0] == pytest.approx(0.24, abs=0.12)


@pytest.mark.parametrize("fault", ["one large group", "wild target", "wild weight"])
def test_one_odd_row_does_little_harm(fault):
    X, y = make_friedman1(1000, noise=0.5, random_state=0)
    is_odd = np.arange(500) == 0
    targets = np.where(is_odd & (fault == "wild target"), 1000, y[:500])
    settings = {"one large group": {"groups": is_odd}, "wild weight": {"sample_weight": 1 + 1e6 * is_odd}}
    model = AdaptiveELMRegressor(random_state=0).fit(X[:500], targets, **settings.get(fault, {}))
    assert model.score(X[500:], y[500:]) > (0.85 if fault == "wild target" else 0.97)


def test_on_new_groups_what_generalises_is_learnt_and_not_who_is_who(rng):
    """Each person has ten fixed traits and an effect of their own. A third of the variance is for new people too."""
    person = np.arange(3000) // 25
    X = np.column_stack([rng.normal(size=3000), rng.normal(size=(120, 10))[person]])
    y = X[:, 0] + 1.35 * rng.normal(size=120)[person] + rng.normal(0, 0.4, 3000)
    model = AdaptiveELMRegressor(random_state=0).fit(X[:1000], y[:1000], groups=person[:1000])
    assert model.score(X[1000:], y[1000:]) > r2_score(y[1000:], X[1000:, 0] + y[:1000].mean()) - 0.05


def test_copies_that_disagree_show_how_noisy_a_single_row_is():
    """Most of these patterns occur once. Left-out patterns alone can't tell that their labels are noisy."""
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(400, 9))[np.r_[:400, rng.integers(100, size=300)]]
    truth = np.sign(X[:, 0] - X[:, 1]) * (X[:, 2] > 0)
    y = truth + rng.normal(0, 0.3, 700)
    model = AdaptiveELMRegressor(random_state=0).fit(X, y)
    assert np.std((model.predict(X) - truth)[100:400]) < 0.2
