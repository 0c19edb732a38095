"""Recent RVFL variants, against their equations written out row by row."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.base import clone
from sklearn.cluster import KMeans

from elmbench import ELMClassifierCV, ELMRegressor, Model
from elmbench.cli.compose import compose_config
from elmbench.core import arrays
from elmbench.engine.coding import ClassCoding, ValueCoding
from elmbench.engine.definition import define
from elmbench.engine.fold import Fold
from elmbench.engine.problem import Problem
from elmbench.engine.search import search
from elmbench.rivals import NeuroFuzzyLayer, correntropy, intuitionistic_fuzzy
from elmbench.study.models import completed_models
from tests import literal
from tests.samples import blobs

RIVALS = ["if_rvfl", "if_bls", "nf_rvfl", "robust_rvfl", "mv_rvfl", "mcv_rvfl"]


def fuzzy_scores(X, y, mu):
    kernel = np.array([[np.exp(-np.sum((x - z) ** 2) / mu**2) for z in X] for x in X])
    rows = range(len(y))
    to_mean = np.empty(len(y))
    for i in rows:
        own = y == y[i]
        to_mean[i] = np.sqrt(max(kernel[i, i] - 2 * kernel[i, own].mean() + kernel[own][:, own].mean(), 0))
    scores = []
    for i in rows:
        m = 1 - to_mean[i] / (to_mean[y == y[i]].max() + 1e-4)
        near = [j for j in rows if np.sqrt(kernel[i, i] + kernel[j, j] - 2 * kernel[i, j]) <= to_mean.max()]
        v = (1 - m) * np.mean(y[near] != y[i])
        scores.append(m if v == 0 else 0 if m <= v else (1 - v) / (2 - m - v))
    return np.array(scores)


@pytest.mark.parametrize("mu", [0.125, 2.0, 32.0])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_intuitionistic_fuzzy_weights_are_the_squared_scores(mu, n_classes, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", 200)
    X, y = blobs(60)
    y = np.roll(y, 1) % n_classes if mu == 2 else y % n_classes
    assert_allclose(intuitionistic_fuzzy(X, y, mu), fuzzy_scores(X, y, mu) ** 2, rtol=1e-6, atol=1e-14)


def test_rows_weigh_alike_where_every_fuzzy_score_is_zero():
    X, y = np.array([[0.0], [1.0], [0.0], [1.0]]), np.array([0, 0, 1, 1])
    assert not fuzzy_scores(X, y, 1.0).any()
    assert intuitionistic_fuzzy(X, y, 1.0).tolist() == [1, 1, 1, 1]


def neuro_fuzzy_columns(X, train, n_rules, n_hidden, width, seed):
    centres = KMeans(n_rules, n_init=1, random_state=seed).fit(train).cluster_centers_
    rng = np.random.default_rng(seed)
    slopes, weights = rng.random((X.shape[1], n_rules)), rng.random((n_rules + 1, n_hidden)) / width
    columns = []
    for x in X:
        firing = np.array([np.prod(np.exp(-((x - centre) ** 2))) for centre in centres])
        rules = firing / firing.sum() * (x @ slopes)
        columns.append([*rules, *expit(np.append(rules, 0.1) @ weights), *x])
    return np.array(columns)


def test_the_neuro_fuzzy_layer_is_rules_units_and_features():
    X, _ = blobs(50)
    layer = NeuroFuzzyLayer(n_rules=4, n_hidden=7, width=2.0, random_state=3).fit(X[:40])
    assert_allclose(layer.transform(X), neuro_fuzzy_columns(X, X[:40], 4, 7, 2.0, 3), atol=1e-12)


def test_the_neuro_fuzzy_layer_takes_few_distinct_rows_and_distant_ones():
    layer = NeuroFuzzyLayer(n_rules=10, n_hidden=2, random_state=0).fit(np.tile(np.eye(3), (4, 1)))
    columns = layer.transform(np.full((1, 3), 1e3))
    assert columns.shape == (1, 3 + 2 + 3) and np.isfinite(columns).all()


def built_in(name):
    """Returns the shipped model on a smaller layer, without the values of c that cost a plain solver its digits."""
    model = completed_models(compose_config([f"model={name}"]))[name]
    return replace(model, grid=model.grid | {"n_hidden": [40], "c": [0.1, 100.0]})


def expected_outputs(model, at, hidden, test_hidden, X, y):
    offset = 0.0 if y.dtype.kind == "i" else y.mean()
    targets = 2 * np.eye(3)[y] - 1 if y.dtype.kind == "i" else y[:, None] - offset
    weights = fuzzy_scores(X, y, at["mu"]) ** 2 if "mu" in at else np.ones(len(y))
    penalty = literal.penalty(model.penalty or "relm", hidden.T, y, at.get("r"))
    for _ in range(at.get("n_rounds", 3) if "sigma" in at else 1):
        if model.kind == "kernel":
            solution = np.linalg.solve(
                weights[:, None] * hidden + penalty / at["c"], weights[:, None] * targets
            )
        else:
            weighted = weights * hidden.T
            solution = np.linalg.solve(weighted @ hidden + penalty / at["c"], weighted @ targets)
        errors = np.linalg.norm(targets - hidden @ solution, axis=1)
        sigma = at.get("sigma", 1) * np.sqrt(np.mean(errors**2))
        weights = np.exp(-(errors**2) / (2 * sigma**2))
    return offset + test_hidden @ solution


ROUNDS = {"sigma": [2.0, 0.7], "n_rounds": [1, 2, 4], "c": [0.1, 100.0], "width": [0.5]}
OTHERS = {
    "robust kernel": Model(kind="kernel", weights=correntropy, params={"n_hidden": 20}, grid=ROUNDS),
    "robust on nested layers": Model(
        layer="random", weights=correntropy, grid=ROUNDS | {"n_hidden": [5, 40], "activation": ["tanh"]}
    ),
}


@pytest.mark.parametrize("name", [*RIVALS, *OTHERS])
@pytest.mark.parametrize("shape", ["tall", "wide", "numeric target"])
def test_every_point_solves_the_rivals_equation(name, shape):
    n_train = 25 if shape == "wide" else 70
    X, y = blobs(n_train + 30)
    model, coding, targets = OTHERS.get(name) or built_in(name), ClassCoding(3), y
    defined = define(model, {})
    assert defined.fitter.needs_classes == (name in ("if_rvfl", "if_bls", "mcv_rvfl"))
    if shape == "numeric target" and not defined.fitter.needs_classes:
        y = 50 + np.sin(X[:, 0])
        coding, targets = ValueCoding(np.array([49.0])), y[:, None]
    train = Problem(X[:n_train], targets[:n_train], coding, np.ones(n_train))
    fold = Fold(train, X[n_train:], lambda *names: np.random.default_rng(7))

    expected = []
    for number, at in enumerate(defined.searched.points()):
        design = defined.fitter.design(fold, defined.grid.at(number))
        columns = design.layer.transform(X)
        expected.append(
            expected_outputs(model, at, columns[:n_train], columns[n_train:], X[:n_train], y[:n_train])
        )

    def answers(fold, **options):
        found = {}
        for *_, numbers, each in search([fold], [(defined.fitter, defined.grid)], **options):
            found |= (
                {numbers: each.outputs(X[n_train:]).T} if options else dict(zip(numbers, each, strict=True))
            )
        return np.array([found[number] for number in range(len(expected))])

    for outputs in (answers(fold), answers(fold, networks=True)):
        assert_allclose(outputs.mT, expected, rtol=1e-5, atol=1e-9)
    if train.labels is not None:  # the route of a study, on which the variance penalties share one sweep
        assert (answers(replace(fold, wants_classes=True)) == np.argmax(expected, axis=2)).all()


def test_weights_on_the_residuals_resist_outliers():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (300, 1))
    y = np.sin(X[:, 0]) + 20 * (rng.random(300) < 0.1)
    plain = ELMRegressor(activation="tanh", n_hidden=20, random_state=0)
    robust = clone(plain).set_params(row_weights=correntropy)
    errors = [np.abs(model.fit(X, y).predict(X) - np.sin(X[:, 0])).mean() for model in (plain, robust)]
    assert errors[0] > 1 and errors[1] < 0.1


def test_the_estimators_search_such_weights_and_give_probabilities():
    X, y = blobs(90)
    found = ELMClassifierCV(row_weights=correntropy, params={"sigma": [2.0, 1.0]}, random_state=0).fit(X, y)
    assert found.best_params_["sigma"] in (1, 2)
    assert (found.predict_proba(X).argmax(axis=1) == y).mean() > 0.7


def test_what_cannot_take_residuals_says_so():
    with pytest.raises(ValueError, match="only under the kinds"):
        define(Model(kind="ensemble", weights=correntropy), {})
    with pytest.raises(ValueError, match="no argument 'n_rounds'"):
        define(Model(layer="rvfl", weights=intuitionistic_fuzzy, params={"c": 1, "n_rounds": 2}), {})
