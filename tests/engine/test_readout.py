"""A researcher's own way to find the output weights."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import HuberRegressor, Lars, Lasso, LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from elmbench import Model, ModelClassifier, ModelRegressor
from elmbench.engine.splits import Split
from elmbench.settings.config import GridConfig
from elmbench.study.fingerprint import fingerprint, forget_own_code, is_own, own_code, own_modules
from elmbench.study.models import grid_points, runs_on
from elmbench.study.records import FAILED, FitSettings
from elmbench.study.task import fit_split
from tests.samples import blobs, dataset

SPLIT = Split(0, 0, np.arange(80), np.arange(80, 160))
SETTINGS = FitSettings(GridConfig(c=[0.1, 30], width=[0.5, 2.0]), "none", False, 40, 5, "auto", 0)
X, LABELS = blobs(160)
VALUES = 100 + 20 * np.sin(X[:, 0])
CLASSES = dataset(X, LABELS)
NUMBERS = type(CLASSES)("values", X, VALUES, ())


def ridge(train, c):
    return np.linalg.solve(train.moments.gram + np.eye(len(train.cross)) / c, train.cross)


def ridge_from_rows(train, c):
    weighted = train.hidden.T * train.weights
    return np.linalg.solve(weighted @ train.hidden + np.eye(len(weighted)) / c, weighted @ train.targets)


def nearness(X, y):
    return np.exp(-np.abs(X[:, 0]))


def by_residuals(X, y, residuals):
    return np.ones(len(X))


@pytest.mark.parametrize("data", [CLASSES, NUMBERS], ids=["classes", "numbers"])
@pytest.mark.parametrize("weights", [None, nearness])
@pytest.mark.parametrize("layer", [None, "rvfl"])
def test_a_ridge_solve_as_a_readout_gives_relms_predictions(data, weights, layer):
    grid = {"n_hidden": [5, 100], "activation": ["sigmoid"]} if layer else {}
    relm = Model(layer=layer, weights=weights, grid=grid)
    models = {
        "sums": Model(
            layer=layer, weights=weights, readout=f"{__name__}.ridge", grid=grid | {"c": [0.1, 30]}
        ),
        "rows": Model(layer=layer, weights=weights, readout=ridge_from_rows, grid=grid | {"c": [0.1, 30]}),
        "regressor": Model(
            layer=layer,
            weights=weights,
            readout="sklearn.linear_model.Ridge",
            params={"fit_intercept": False},
            grid=grid | {"alpha": [10, 1 / 30]},
        ),
    }
    settings = replace(SETTINGS, balance_classes=data is CLASSES)
    fits = fit_split(data, SPLIT, settings, models | {"relm": relm})
    relm_points = grid_points(relm, settings.grid)
    for name, model in models.items():
        points = grid_points(model, settings.grid)
        assert len(points) == len(relm_points) == 4
        for point, predicted in zip(points, fits[name].predictions, strict=True):
            point["c"] = point.get("c") or 1 / point.pop("alpha")
            assert_allclose(predicted, fits["relm"].predictions[relm_points.index(point)], rtol=1e-7)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (ModelClassifier, LABELS),
        (ModelClassifier, LABELS > 0),
        (ModelClassifier, np.column_stack([LABELS == 0, X[:, 0] > 0])),
        (ModelRegressor, VALUES),
        (ModelRegressor, np.column_stack([VALUES, X[:, 1]])),
    ],
)
def test_it_gives_relms_weights_and_probabilities_in_an_estimator(estimator, y):
    arguments = {"params": {"c": 3.0, "n_hidden": 30}, "random_state": 0}
    counts = np.random.default_rng(0).integers(3, size=len(X))
    own = estimator(readout=ridge_from_rows, **arguments).fit(X, y, counts)
    relm = estimator(**arguments).fit(X, y, counts)
    assert_allclose(own.coef_, relm.coef_, atol=1e-7)
    method = "predict_proba" if estimator is ModelClassifier else "predict"
    assert_allclose(getattr(own, method)(X), getattr(relm, method)(X), atol=1e-6)


@pytest.mark.parametrize("regressor", [Lasso(0.01), HuberRegressor(alpha=1, max_iter=500), PLSRegression(3)])
def test_a_regressor_predicts_as_it_would_on_the_layer_with_its_intercept(regressor):
    model = ModelRegressor(readout=regressor, params={"n_hidden": 10}, random_state=0).fit(X, VALUES)
    assert not hasattr(regressor, "coef_")
    hidden = model.hidden_.transform(X)
    expected = regressor.fit(hidden, VALUES - VALUES.mean()).predict(hidden) + VALUES.mean()
    assert_allclose(model.predict(X), expected, rtol=1e-4)


def test_a_regressor_of_one_target_is_fitted_to_each_class():
    huber = HuberRegressor(alpha=1, max_iter=500)
    model = ModelClassifier(readout=huber, params={"n_hidden": 10}, random_state=0).fit(X, LABELS)
    hidden = model.hidden_.transform(X)
    expected = [huber.fit(hidden, 2.0 * (label == LABELS) - 1).predict(hidden) for label in range(3)]
    assert_allclose(model.decision_function(X).T, expected, atol=1e-8)


def test_points_and_models_share_one_training_set_that_none_can_change():
    seen = []

    def watching(train, c):
        seen.append(train)
        return ridge(train, c) * (np.nan if c == 2 else 1)

    def changing(train):
        train.moments.gram[:] = 0

    models = {
        "changing": Model(readout=changing, params={"width": 1}),
        "first": Model(readout=watching, params={"width": 1}, grid={"c": [1, 2]}),
        "second": Model(readout=watching, params={"width": 1, "c": 1}),
        "relm": Model(params={"width": 1, "c": 1}),
    }
    fits = fit_split(CLASSES, SPLIT, SETTINGS, models)
    assert "read-only" in fits["changing"]
    assert len(seen) == 3 and len(set(map(id, seen))) == 1
    assert_array_equal(seen[0].targets, 2 * np.eye(3)[LABELS[:80]] - 1)
    assert seen[0].own_class_scatter.shape == (40, 40)
    assert_array_equal(fits["first"].predictions, [fits["relm"].predictions[0], [FAILED] * 80])


def test_a_readout_that_needs_classes_is_left_out_on_numbers():
    def on_classes(train):
        return train.cross

    on_classes.needs_classes = True
    assert not runs_on("own", Model(readout=on_classes), NUMBERS, SETTINGS)
    assert runs_on("own", Model(readout=on_classes), CLASSES, SETTINGS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"readout": Lasso, "penalty": "mvelm"}, "takes no penalty"),
        ({"readout": Lasso, "drop": True}, "takes no drop"),
        ({"readout": Lasso, "params": {"c": 1}}, "no argument 'c'"),
        ({"readout": Lasso, "params": {"n_neighbors": 3}}, "no argument 'n_neighbors'"),
        ({"readout": Lasso, "kind": "kernel"}, "takes no readout"),
        ({"readout": Lasso, "estimator": Ridge}, "takes no readout"),
        ({"readout": Lasso, "weights": by_residuals}, "residuals only under"),
        ({"readout": Lars, "weights": nearness}, "takes no sample_weight"),
        ({"kind": "readout"}, "needs a readout"),
        ({"readout": "lasso"}, "must be a function or a linear regressor"),
        ({"readout": LogisticRegression}, "is no regressor"),
        ({"readout": DecisionTreeRegressor}, "must be linear"),
        ({"readout": ridge}, "readout needs a value for c"),
        ({"readout": lambda train: train.cross.T}, r"shape \(30, 3\), but this one returned \(3, 30\)"),
        ({"readout": lambda train: train.cross * np.nan}, "not finite"),
    ],
)
def test_what_a_readout_cannot_use_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ModelClassifier(**arguments).fit(*blobs(30))


def test_a_regressor_with_coefficients_that_are_not_its_predictions_is_refused():
    class Squared(Ridge):
        def predict(self, X):
            return super().predict(X) ** 2

    with pytest.raises(ValueError, match="must be linear"):
        ModelRegressor(readout=Squared()).fit(X, VALUES)


def test_a_readouts_code_is_part_of_the_models_fingerprint_and_signature(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    model, hashes = Model(readout="own_solver.solve"), set()
    for source in ("factor = 1", "factor = 25"):
        (tmp_path / "own_solver.py").write_text(source, encoding="utf-8")
        forget_own_code()
        hashes |= {fingerprint(model), own_code(model)}
    assert len(hashes) == 4
    assert is_own(model) and list(own_modules([model])) == [tmp_path / "own_solver.py"]
    assert own_code(Model(readout=Lasso(0.1))) != own_code(Model(readout=Lasso(0.2)))


def test_a_model_without_a_readout_keeps_the_hash_that_version_0_3_0_stored():
    assert own_code(Model(penalty="absent.penalty")).startswith("881e466318a49e25")
