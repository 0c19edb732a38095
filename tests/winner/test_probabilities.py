"""Probabilities are those of the real classes, for new rows, new people and later times."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

from elmbench import ELMClassifier, ELMClassifierCV, Model, compare
from elmbench.engine import calibration
from elmbench.winner import load_model

QUIET = {"cv": {"repeats": 1, "resamples": 20}, "cache": False, "verbose": False, "n_jobs": 1}
TREES = ("boosting", {"max_leaf_nodes": [8], "max_iter": [30], "max_bins": [32]})
FLEXIBLE = ("relm", {"c": [1000], "width": [0.5]})


def rare_events(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, (rng.random(n_rows) < expit(1.2 * X[:, 0] - 3.4)).astype(int)


def people(n_people, seed):
    """A person's 15 rows are alike and have one class, which the first feature hints at."""
    rng = np.random.default_rng(seed)
    centres, person = rng.normal(size=(n_people, 6)), np.arange(n_people).repeat(15)
    y = (rng.random(n_people) < expit(centres[:, 0])).astype(int)
    return centres[person] + 0.1 * rng.normal(size=(len(person), 6)), y[person], person


def share_of_sure_mistakes(model, X, y):
    return np.mean(model.predict_proba(X)[np.arange(len(y)), y] < 0.05)


@pytest.mark.parametrize(
    ("model", "metric"),
    [("relm", "auto"), ("ridge", "roc_auc"), ("logistic", "auto"), (TREES, "auto"), ("svm", "auto")],
)
def test_a_studys_class_weights_leave_the_probabilities_and_stay_in_the_decision(model, metric):
    (X, y), (new, truth) = rare_events(600, 0), rare_events(4000, 1)
    best = compare(X, y, {"one": model}, metric=metric, **QUIET).best_estimator
    chances = best.predict_proba(new)[:, 1]
    assert chances.mean() == pytest.approx(y.mean(), abs=0.02)
    assert log_loss(truth, chances) < log_loss(truth, np.full(len(truth), y.mean()))
    weighted = clone(best).set_params(model__class_weight="balanced").fit(X, y)
    assert_array_equal(best.predict(new), weighted.predict(new))
    assert_allclose(clone(best).fit(X, y).predict_proba(new)[:, 1], chances, atol=1e-6)


def test_class_weights_that_a_user_passes_weight_the_probabilities_too():
    X, y = rare_events(600, 0)
    assert ELMClassifier(c=0.1, class_weight="balanced").fit(X, y).predict_proba(X)[:, 1].mean() > 0.3
    weighted_elm = ELMClassifier(row_weights="class_size").fit(X, y)
    assert weighted_elm.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.02)


def test_the_saved_model_has_the_probabilities_of_three_real_classes(tmp_path, monkeypatch):
    monkeypatch.setattr("elmbench.report.report.Report.write", lambda report, folder: [])
    X, y = rare_events(900, 0)
    y[(y == 0) & (X[:, 1] > 1.3)] = 2
    compare(X, y, ["relm", "mcvelm"], output_dir=tmp_path / "run", **QUIET)
    for name in ("relm", "mcvelm"):
        assert_allclose(
            load_model(tmp_path / "run", name).predict_proba(X).mean(axis=0), np.bincount(y) / 900, atol=0.02
        )


@pytest.mark.parametrize("model", [FLEXIBLE, TREES])
@pytest.mark.parametrize("structure", ["groups", "order"])
def test_a_studys_model_is_not_sure_of_new_people(model, structure):
    (X, y, person), (new, truth, _) = people(40, 0), people(200, 1)
    table = pd.DataFrame(X).add_prefix("x").assign(when=person)
    best = compare(table, y, {"one": model}, **{structure: "when"}, **QUIET).best_estimator
    new = pd.DataFrame(new).add_prefix("x").assign(when=40)
    assert share_of_sure_mistakes(best, new, truth) < 0.03
    assert share_of_sure_mistakes(clone(best).fit(table, y), new, truth) > 0.05  # without the structure


@pytest.mark.parametrize("how", ["groups", "cv with groups", "listed splits", "time"])
def test_estimators_calibrate_on_the_groups_or_splits_that_they_are_given(how):
    (X, y, person), (new, truth, _) = people(40, 0), people(200, 1)
    cv = {"listed splits": list(GroupKFold(4).split(X, y, person)), "time": TimeSeriesSplit(3)}.get(how)
    model = ELMClassifier(c=1000) if how == "groups" else ELMClassifierCV(c=1000, width=0.5, cv=cv)
    model.fit(X, y, groups=person if "groups" in how else None)
    assert share_of_sure_mistakes(model, new, truth) < 0.03


def test_copies_among_many_rows_do_not_make_a_model_sure(monkeypatch):
    monkeypatch.setattr(calibration, "KEPT_ROWS", 400)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)).repeat(5, axis=0), rng.integers(2, size=200).repeat(5)
    model = ELMClassifier(c=1000, n_hidden=100, random_state=0).fit(X, y)
    assert np.abs(model.predict_proba(rng.normal(size=(500, 5))) - 0.5).mean() < 0.1


def test_a_studys_refit_draws_the_layer_of_an_estimator_with_the_same_seed():
    X, y = rare_events(200, 0)
    arguments = {"c": 10.0, "n_hidden": 20, "activation": "relu", "width": 0.5}
    model = Model(layer="random", params=arguments | {"shrink_weights": True})
    best = compare(X, y, [model], seed=3, metric="accuracy", **QUIET).best_estimator
    alone = ELMClassifier(**arguments, random_state=3).fit(best[0].transform(X), y)
    assert_allclose(best[-1].coef_, alone.coef_)
