"""Estimators of other libraries, where they behave otherwise than one would assume."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from elmbench import Model, ModelClassifier, ModelRegressor
from elmbench.engine.splits import Split
from elmbench.settings.config import GridConfig
from elmbench.study.records import FitSettings
from elmbench.study.task import fit_split
from elmbench.winner.refitting import estimator_at
from tests.samples import blobs, dataset

SETTINGS = FitSettings(GridConfig(), "none", False, 40, 5, "auto", 0)


@pytest.mark.parametrize("n_rare", [1, 2])
def test_boosting_stops_early_only_where_every_class_can_be_split(n_rare):
    X = np.random.default_rng(0).standard_normal((10_100, 2))
    y = np.where(np.arange(len(X)) < n_rare, 2, X[:, 0] > 0)
    model, data = Model(estimator=HistGradientBoostingClassifier, params={"max_iter": 2}), dataset(X, y)
    split = Split(0, 0, np.arange(10_050), np.arange(10_050, 10_100))
    assert (
        fit_split(data, split, SETTINGS, {"trees": model})["trees"].predictions == y[10_050:]
    ).mean() > 0.9
    assert estimator_at(model, {}, SETTINGS, data).fit(X, y).do_early_stopping_ == (n_rare > 1)


@pytest.mark.filterwarnings("error::FutureWarning")
def test_logistic_regressions_c_means_the_same_under_every_scikit_learn():
    """At the optimum, the weights are C times the sum of the rows' errors."""
    X, y = blobs(90)
    model = Model(estimator=LogisticRegression, params={"tol": 1e-10}, grid={"C": [0.05, 2.0]})
    for c in model.grid["C"]:
        fitted = estimator_at(model, {"C": c}, SETTINGS, dataset(X, y)).fit(X, y)
        assert_allclose(fitted.coef_, c * (np.eye(3)[y] - fitted.predict_proba(X)).T @ X, atol=1e-4)


class ColumnClassifier(LogisticRegression):
    """Predicts a column, as CatBoost does for more than two classes."""

    def predict(self, X):
        return super().predict(X)[:, None]


class RegressorWithClasses(Ridge):
    classes_ = np.empty(0)  # as CatBoost's regressor has


def test_a_classifier_may_predict_a_column_and_a_regressor_have_empty_classes():
    X, y = blobs(160)
    expected = LogisticRegression().fit(X[:80], y[:80]).predict(X[80:])
    split, models = Split(0, 0, np.arange(80), np.arange(80, 160)), {"own": Model(estimator=ColumnClassifier)}
    assert_array_equal(fit_split(dataset(X, y), split, SETTINGS, models)["own"].predictions, [expected])
    assert_array_equal(
        ModelClassifier(estimator=ColumnClassifier).fit(X[:80], y[:80]).predict(X[80:]), expected
    )
    assert_allclose(
        ModelRegressor(estimator=RegressorWithClasses).fit(X, y).predict(X), Ridge().fit(X, y).predict(X)
    )
