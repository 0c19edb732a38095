"""The CV classes, against refitting every point."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.datasets import load_wine, make_friedman1
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elmbench import (
    ELMClassifier,
    ELMClassifierCV,
    ELMRegressor,
    ELMRegressorCV,
    RVFLClassifier,
    RVFLClassifierCV,
    RVFLRegressor,
    RVFLRegressorCV,
)
from elmbench.core.penalties import training_set
from elmbench.core.solvers.system import VARIANTS
from elmbench.engine import design
from elmbench.engine.coding import ClassCoding
from elmbench.engine.problem import Problem
from elmbench.engine.splits import default_splits
from elmbench.estimators.learner import seeds_of
from tests.samples import blobs

GRID = {"c": [0.1, 30.0], "lam": [0.0, 0.5], "p": [0.3], "width": [0.5, 1.0]}


def assert_same_search(fast, single, X, y, grid=GRID, **fitting):
    slow = GridSearchCV(single, grid, cv=fast.cv, scoring=fast.scoring).fit(X, y, **fitting)
    fast.set_params(**grid).fit(X, y, **fitting)
    order = [slow.cv_results_["params"].index(point) for point in fast.cv_results_["params"]]
    for key in [key for key in slow.cv_results_ if key.endswith("_test_score") and "rank" not in key]:
        assert_allclose(fast.cv_results_[key], slow.cv_results_[key][order], atol=1e-5, err_msg=key)
    assert fast.best_score_ == pytest.approx(slow.best_score_, abs=1e-5)
    assert_allclose(fast.coef_, single.set_params(**fast.best_params_).fit(X, y).coef_, rtol=1e-6, atol=1e-7)


def pair(**settings):
    search = {name: settings.pop(name) for name in ("cv", "scoring") if name in settings}
    settings = {"n_hidden": 25, "random_state": 0} | settings
    return ELMClassifierCV(**{"cv": 3} | search, **settings), ELMClassifier(**settings)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("activation", "n_hidden"), [("rbf", 25), ("tanh", 25), ("relu", 100)])
def test_scores_equal_those_of_a_grid_search(variant, activation, n_hidden):
    assert_same_search(*pair(variant=variant, activation=activation, n_hidden=n_hidden), *blobs(75))


def test_a_grid_large_enough_for_the_fast_sweep_scores_as_refits_do():
    X, y = make_friedman1(300, noise=1.0, random_state=0)
    grid = {"c": list(np.logspace(-2, 3, 20)), "lam": [0.0], "p": [0.5], "width": [1.0]}
    settings = {"activation": "sine", "n_hidden": 120, "random_state": 0}
    assert_same_search(ELMRegressorCV(cv=3, **settings), ELMRegressor(**settings), X, y, grid)


def with_coefficients(model, X, y):
    return model.score(X, y) + X["a"].mean() - np.abs(model.coef_).mean() + model.c


@pytest.mark.parametrize("scoring", ["f1_macro", "neg_log_loss", "roc_auc", with_coefficients])
def test_any_scorer_gets_a_whole_model_and_the_users_own_columns(scoring):
    X, y = blobs(80, n_features=3, n_classes=2)
    X, y = pd.DataFrame(X, columns=list("abc")), pd.Series(np.array(["no", "yes"])[y])
    assert_same_search(*pair(scoring=scoring), X, y)


@pytest.mark.parametrize(
    "cv",
    [
        TimeSeriesSplit(3),
        RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        LeaveOneOut(),
        [(np.arange(40) % 25, np.arange(25, 36))],
    ],
    ids=["time series", "repeated", "leave one out", "repeated rows"],
)
def test_any_splitter(cv):
    grid = GRID | {"lam": [0.5], "width": [1.0]}
    assert_same_search(*pair(cv=cv, activation="tanh", n_hidden=10), *blobs(36), grid)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 5.0}])
def test_class_weights_follow_each_training_part(class_weight):
    X, y = blobs(90, n_classes=4)
    search, single = pair(class_weight=class_weight, activation="tanh", cv=KFold(3), scoring="neg_log_loss")
    assert_same_search(search, single, X, np.minimum(y, 2))


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_regression_with_several_outputs_and_an_offset(scoring):
    X, y = make_friedman1(80, random_state=0)
    search = ELMRegressorCV(cv=3, scoring=scoring, random_state=0)
    assert_same_search(search, ELMRegressor(random_state=0), X, np.column_stack([y + 1e6, X[:, 0]]))


def test_r2_is_never_taken_on_a_single_row():
    X, y = make_friedman1(7, random_state=0)
    assert ELMRegressorCV(random_state=0).fit(X, y).n_splits_ == 3
    with pytest.raises(ValueError, match="neg_mean_squared_error"):
        ELMRegressorCV(cv=LeaveOneOut()).fit(X, y)


def test_several_labels_a_row():
    X, _ = blobs(80)
    assert_same_search(*pair(), X, (X[:, :3] > X[:, :3].mean(axis=0)).astype(int))


def test_variants_and_layers_can_be_searched_too():
    more = {
        "variant": ["relm", "mcvelm"],
        "activation": ["tanh", "rbf"],
        "n_hidden": [8, 20],
        "r": [0.01, 1.0],
    }
    assert_same_search(*pair(), *blobs(60), {name: values[:1] for name, values in GRID.items()} | more)


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_sample_weights_count_in_the_fit_and_in_the_score(scoring):
    X, y = blobs(90)
    weights, train, test = np.random.default_rng(0).random(90), np.arange(50), np.arange(50, 90)
    search = ELMClassifierCV(c=1.0, lam=0, width=1, cv=[(train, test)], scoring=scoring).fit(X, y, weights)
    predicted = ELMClassifier(c=1.0, width=1).fit(X[train], y[train], weights[train]).predict(X[test])
    assert search.best_score_ == pytest.approx(
        accuracy_score(y[test], predicted, sample_weight=weights[test])
    )


def test_groups_stay_in_one_fold():
    X, y = blobs(60)
    groups = np.arange(180) % 60
    X, noise = (
        X[groups] + 1e-3 * np.random.default_rng(1).normal(size=(180, 5)),
        np.random.default_rng(0).permutation(y)[groups],
    )
    assert_same_search(*pair(cv=GroupKFold(3)), X, noise, groups=groups)
    search = ELMClassifierCV(random_state=0)
    assert search.fit(X, noise, groups=groups).best_score_ < 0.6 < search.fit(X, noise).best_score_


def test_copies_stay_in_one_fold_and_rows_that_are_equal_by_chance_do_not():
    rng = np.random.default_rng(0)
    X, noise = np.tile(rng.normal(size=(100, 5)), (3, 1)), np.tile(np.arange(100) % 2, 3)
    assert ELMClassifierCV(random_state=0).fit(X, noise).best_score_ < 0.65
    category = rng.integers(4, size=300)
    labels = np.where(rng.random(300) < 0.95, category % 2, 1 - category % 2)
    assert ELMClassifierCV(random_state=0).fit(np.eye(4)[category], labels).best_score_ > 0.9


def test_graphs_are_built_once_a_fold_and_once_for_the_refit(monkeypatch):
    built, search = [], training_set.NeighbourSearch
    monkeypatch.setattr(training_set, "NeighbourSearch", lambda *given: built.append(1) or search(*given))
    ELMClassifierCV(["drelm", "geelm"], c=[1, 10], r=[0.01, 0.1, 1], width=1, random_state=0).fit(*blobs(80))
    assert len(built) == 5 + 1


def test_on_many_rows_the_folds_share_one_rbf_layer():
    X, y = blobs(300)
    search = ELMClassifierCV(c=[0.1, 100], width=0.5, n_hidden=20, random_state=0).fit(X, y)
    problem = Problem(X, y, ClassCoding(3), np.ones(300))
    splits = [(split.train, split.test) for split in default_splits(problem, seeds_of(0)("splits"))]
    slow = GridSearchCV(ELMClassifier(layer=search.hidden_), {"c": [0.1, 100]}, cv=splits).fit(X, y)
    assert_allclose(search.cv_results_["mean_test_score"], slow.cv_results_["mean_test_score"])
    assert_allclose(
        search.coef_, ELMClassifier(**search.best_params_, n_hidden=20, random_state=0).fit(X, y).coef_
    )


@pytest.mark.parametrize("variant", ["elm", "relm", "mcvelm", "drelm"])
@pytest.mark.parametrize("n_rows", [40, 150], ids=["wide", "tall"])
def test_nested_sizes_score_as_refits_do(variant, n_rows):
    grid = GRID | {"width": [1.0], "n_hidden": [3, 20, 50]}
    assert_same_search(*pair(variant=variant, activation="relu"), *blobs(n_rows), grid)


@pytest.mark.parametrize("ensemble", [True, False])
@pytest.mark.parametrize("scoring", [None, "roc_auc_ovr"])
def test_rvfl_searches_score_as_refits_do(ensemble, scoring):
    grid = {"c": [0.1, 30.0], "n_hidden": [4, 40], "n_layers": [1, 2, 3], "activation": ["selu"]}
    settings = {"ensemble": ensemble, "random_state": 0}
    X, y = blobs(60)
    if scoring:
        grid |= {"n_hidden": [4], "n_layers": [1, 2]}
    else:
        assert_same_search(
            RVFLRegressorCV(cv=3, **settings), RVFLRegressor(**settings), X, X[:, 0] ** 2, grid
        )
    assert_same_search(
        RVFLClassifierCV(cv=3, scoring=scoring, **settings), RVFLClassifier(**settings), X, y, grid
    )


def test_test_rows_too_many_to_hold_are_read_in_blocks(monkeypatch):
    monkeypatch.setattr(design, "MOST_HELD", 50)
    assert_same_search(*pair(activation="tanh"), *blobs(75), GRID | {"n_hidden": [5, 25]})


def test_a_tie_goes_to_the_smallest_c_in_whatever_order_it_is_listed():
    X, y = blobs(60, n_classes=2)
    search = ELMClassifierCV(c=[100.0, 1.0, 10.0], lam=0, width=1).fit(X + 50 * y[:, None], y)
    assert_array_equal(search.cv_results_["rank_test_score"], 1)
    assert search.best_params_ == {"c": 1.0, "lam": 0, "p": 0.5, "width": 1}


def test_a_point_that_cannot_be_solved_scores_nan_and_never_wins():
    X, y = blobs(100, n_features=2)
    search = ELMClassifierCV(c=[1.0, 1e30], lam=0, width=1, random_state=0).fit(X, y)
    assert np.isnan(search.cv_results_["mean_test_score"][1])
    assert search.best_params_["c"] == 1
    with pytest.raises(ValueError, match="No candidate"):
        search.set_params(c=1e30).fit(X, y)


def test_the_defaults_do_well_on_sorted_rows():
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), ELMClassifierCV(random_state=0))
    assert cross_val_score(pipeline, X, y, cv=5).mean() > 0.95
    line = np.linspace(0, 10, 100)[:, None]
    assert ELMRegressorCV(random_state=0).fit(line, np.sin(line[:, 0])).best_score_ > 0.99


@pytest.mark.parametrize("is_requested", [True, False])
def test_a_scorer_that_declines_sample_weight_gets_none(is_requested):
    X, y = blobs(90)
    weights = np.random.default_rng(0).uniform(0.1, 5, 90)
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(accuracy_score).set_score_request(sample_weight=is_requested)
        single = ELMClassifier().set_fit_request(sample_weight=True)
        slow = GridSearchCV(single, {"c": [0.01, 10]}, scoring=scorer, cv=3).fit(X, y, sample_weight=weights)
        fast = ELMClassifierCV(c=[0.01, 10], width=0.5, scoring=scorer, cv=3).fit(X, y, sample_weight=weights)
    assert_allclose(fast.cv_results_["mean_test_score"], slow.cv_results_["mean_test_score"])
