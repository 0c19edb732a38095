"""A researcher's penalty, layer and row weights, with arguments of their own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.kernel_approximation import RBFSampler
from sklearn.model_selection import GridSearchCV

from elmbench import ELMClassifier, ELMClassifierCV, Model
from elmbench.cli.compose import compose_config
from elmbench.data.encoder import prepare
from elmbench.engine.seeds import Seeds
from elmbench.engine.splits import Split
from elmbench.settings.config import GridConfig
from elmbench.study.models import grid_points, runs_on, scale_for
from elmbench.study.records import FitSettings
from elmbench.study.task import fit_split
from elmbench.winner.refitting import estimator_at
from tests.samples import blobs, dataset

SPLIT = Split(0, 0, np.arange(80), np.arange(80, 160))
SETTINGS = FitSettings(
    GridConfig(c=[0.1, 30], lam=[0.5], p=[0.3], r=[0.1]), "none", False, 1000, 5, "auto", 0
)
LAYER = {"n_components": 30, "random_state": 0}


def powers(train, r, power=1.0):
    return np.diag(train.moments.gram.diagonal() ** power)


def nearness(X, y, sharpness):
    return np.exp(-sharpness * np.abs(X[:, 0]))


def plain_outputs(X, y, c, gamma, power, sharpness):
    hidden = RBFSampler(gamma=gamma, **LAYER).fit_transform(X)
    weighted = nearness(X[:80], y[:80], sharpness) * hidden[:80].T
    gram = weighted @ hidden[:80]
    penalty = 0.5 * (0.49 * gram + 0.21 * np.diag(gram.diagonal())) + np.diag(gram.diagonal() ** power + 0.1)
    return hidden[80:] @ np.linalg.solve(gram + penalty / c, weighted @ (2 * np.eye(3)[y[:80]] - 1))


def test_all_three_parts_and_drop_combine_in_a_study_and_in_an_estimator():
    X, y = blobs(160)
    model = Model(
        penalty=f"{__name__}.powers",
        layer="sklearn.kernel_approximation.RBFSampler",
        weights=f"{__name__}:nearness",
        drop=True,
        params=LAYER,
        grid={"sharpness": [1.0, 0.0], "layer__gamma": [0.05, 0.5], "power": [0.5, 2.0]},
    )
    predictions = fit_split(dataset(X, y), SPLIT, SETTINGS, {"own": model})["own"].predictions
    points = grid_points(model, SETTINGS.grid)
    assert len(points) == 16
    for point, predicted in zip(points, predictions, strict=True):
        expected = plain_outputs(X, y, point["c"], point["layer__gamma"], point["power"], point["sharpness"])
        assert_array_equal(predicted, expected.argmax(axis=1))
        estimator = estimator_at(model, point, SETTINGS, dataset(X, y)).fit(X[:80], y[:80])
        assert_allclose(estimator.decision_function(X[80:]), expected, atol=1e-8)


def test_the_cv_class_searches_their_arguments_as_a_grid_search_does():
    X, y = blobs(90)
    parts = {"variant": powers, "layer": RBFSampler(**LAYER), "row_weights": nearness, "lam": 0.5}
    own = {"gamma": [0.05, 0.5], "power": [0.5, 2.0], "sharpness": 1.0}
    fast = ELMClassifierCV(**parts, c=[0.1, 30], params=own, cv=3).fit(X, y)
    each = [
        {"gamma": gamma, "power": power, "sharpness": 1.0} for gamma in own["gamma"] for power in own["power"]
    ]
    slow = GridSearchCV(ELMClassifier(**parts), {"c": [0.1, 30], "params": each}, cv=3).fit(X, y)
    assert_allclose(fast.cv_results_["mean_test_score"], slow.cv_results_["mean_test_score"])
    assert_allclose(clone(fast.best_estimator_).fit(X, y).coef_, fast.coef_)
    assert {"gamma", "power"} < fast.best_params_.keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"params": {"power": 2}}, "no argument 'power'"),
        ({"row_weights": nearness}, "weights needs a value for sharpness"),
        ({"row_weights": lambda X, y: -y}, "none negative"),
        ({"layer": RBFSampler(), "width": 2}, "takes the place of width"),
        ({"variant": lambda train, r, gamma: 0, "layer": RBFSampler(), "params": {"gamma": 1}}, "could mean"),
    ],
)
def test_a_fault_in_them_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ELMClassifier(**arguments).fit(*blobs(30))


@pytest.mark.parametrize("is_regression", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "drop_mvelm",
        "geelm",
        "kernel_elm",
        "svm",
        "ridge",
        "logistic",
        "rvfl",
        "drvfl",
        "edrvfl",
        "bls",
        "oelm",
    ],
)
def test_a_models_estimator_is_the_model_of_the_study(name, is_regression, monkeypatch):
    monkeypatch.setattr("elmbench.study.task.Seeds", lambda seed, split: Seeds(seed))
    X, y = blobs(160)
    data = dataset(X, y)
    if is_regression:
        data = type(data)("values", X, 100 + 20 * np.sin(X[:, 0]), ())
    model = compose_config([f"model={name}"]).model[name]
    model.grid.update({"n_hidden": [5, 9]} if "rvfl" in name or name == "bls" else {})
    if not runs_on(name, model, data, SETTINGS):
        assert is_regression and name in ("geelm", "logistic", "oelm")
        return
    fit, points = fit_split(data, SPLIT, SETTINGS, {name: model})[name], grid_points(model, SETTINGS.grid)
    number = 2 * len(points) // 3
    train, test = prepare(data, SPLIT, scale_for(model, SETTINGS, data))
    estimator = estimator_at(model, points[number], SETTINGS, data).fit(train, data.labels[:80])
    assert_allclose(estimator.predict(test), fit.predictions[number], rtol=1e-6)
    assert is_regression or estimator.predict_proba(X).shape == (160, 3)
