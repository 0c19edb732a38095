"""Hidden layers, and the kinds of input that they take."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import make_circles
from sklearn.preprocessing import scale

from elmbench import ELMClassifier
from elmbench.core import layers
from elmbench.core.distinct import distinct_rows
from elmbench.core.layers.activations import ACTIVATIONS
from elmbench.engine.coding import ClassCoding
from elmbench.engine.design import Design
from elmbench.engine.fold import Fold
from elmbench.engine.layers import LayerSpec
from elmbench.engine.problem import Problem
from elmbench.estimators.learner import seeds_of
from tests import literal
from tests.samples import blobs

FORMULAS = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda z: z * (z > 0),
    "sine": np.sin,
    "gaussian": lambda z: np.exp(-(z**2)),
    "selu": lambda z: 1.0507009873554805 * np.where(z > 0, z, 1.6732632423543772 * (np.exp(z) - 1)),
    "triangular": lambda z: np.clip(1 - abs(z), 0, 1),
    "sign": np.sign,
    "hardlim": lambda z: np.heaviside(z, 1),
}


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_random_units_follow_their_formula(activation):
    X, y = blobs(30)
    layer = ELMClassifier(activation=activation, n_hidden=9).fit(X, y).hidden_
    assert_allclose(layer.transform(X), FORMULAS[activation](X @ layer.weights + layer.biases), atol=1e-12)


def test_rbf_units_are_the_papers():
    X, y = blobs(30)
    layer = ELMClassifier(width=0.7).fit(X, y).hidden_
    assert_allclose(layer.transform(X + 1), literal.hidden_layer(X, X + 1, 0.7).T, rtol=1e-7)


@pytest.mark.parametrize("activation", ["rbf", *ACTIVATIONS])
@pytest.mark.parametrize("n_features", [2, 600])
def test_default_layers_learn_a_curved_boundary_at_any_input_width(activation, n_features):
    X, y = make_circles(500, noise=0.08, factor=0.4, random_state=0)
    X = scale(X @ np.linalg.qr(np.random.default_rng(0).normal(size=(n_features, 2)))[0].T)
    model = ELMClassifier(activation=activation, random_state=0).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.97


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(5))
def test_distinct_rows_are_those_of_numpy(form, seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([0.0, -0.0, 1.5, -2.0, -1e-300], (40, 15), p=[0.6, 0.3, 0.04, 0.03, 0.03])
    X, among = rows[rng.integers(40, size=200)], np.arange(20, 200)
    assert_array_equal(
        distinct_rows(form(X), among), among[np.unique(X[among], axis=0, return_index=True)[1]]
    )


@pytest.mark.parametrize("activation", ["rbf", "relu"])
@pytest.mark.parametrize("n_features", [20, layers.MOST_DENSE_COLUMNS + 1])
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, pd.DataFrame, np.ndarray.tolist])
def test_every_container_gives_the_dense_answer(activation, n_features, form):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, n_features)) * (rng.random((60, n_features)) < 0.2), np.arange(60) % 3
    X[:, 3] += 1e9 * (activation == "rbf")  # a timestamp
    expected = ELMClassifier(activation=activation, n_hidden=25, random_state=0).fit(X, y)
    model = ELMClassifier(activation=activation, n_hidden=25, random_state=0).fit(form(X), y)
    assert_allclose(model.hidden_.transform(form(X)), expected.hidden_.transform(X), atol=1e-7)
    assert_allclose(model.decision_function(form(X)), expected.decision_function(X), atol=1e-6)
    assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("activation", ["rbf", "tanh"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
def test_narrow_types_on_few_rows_are_computed_in_float64(activation, dtype):
    X, y = np.random.default_rng(0).integers(256, size=(600, 4)), np.arange(600) % 2
    model = ELMClassifier(activation=activation, n_hidden=20, random_state=0)
    expected = model.fit(X.astype(float), y).hidden_.transform(X) @ model.coef_[1]
    assert_allclose(model.fit(X.astype(dtype), y).decision_function(X.astype(dtype)), expected, atol=1e-10)


@pytest.mark.parametrize("activation", ["rbf", "tanh", "relu", "sigmoid"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_estimate_of_float32_rounding_bounds_the_real_error(activation, is_weighted):
    X, y = blobs(5000, n_features=16)
    weights = np.random.default_rng(0).exponential(size=5000) if is_weighted else np.ones(5000)
    fold = Fold(Problem(X.astype(np.float32), y, ClassCoding(3), weights), None, seeds_of(0))
    layer = ELMClassifier(activation=activation, n_hidden=200, random_state=0).fit(X[:300], y[:300]).hidden_
    exact = Design(fold, fold.train, LayerSpec(layer, {}))
    single = exact.for_penalty(np.inf)
    # The rounding of H itself only moves the rows a little. The error of the sums is what the penalty must cover.
    hidden = single.single_layer.transform(X.astype(np.float32)).astype(np.float64)
    error = np.linalg.norm(single.moments.gram - (weights * hidden.T) @ hidden, 2)
    assert error < single.rounding_error < 30 * error
    assert_allclose(single.moments.class_sums, exact.moments.class_sums, atol=1e-2)


@pytest.mark.parametrize(
    ("activation", "c", "offset", "is_single"),
    [("tanh", 1, 0, True), ("rbf", 10, 1e4, True), ("rbf", 1e6, 0, False), ("sine", 1, 1e4, False)],
)
def test_float32_products_are_used_only_where_they_change_nothing(activation, c, offset, is_single):
    X, y = blobs(3000, n_features=16)
    X = (X + offset).astype(np.float32)
    model = ELMClassifier(activation=activation, c=c, n_hidden=100, random_state=0)
    expected = model.fit(X.astype(np.float64), y).decision_function(X.astype(np.float64))
    difference = np.abs(model.fit(X, y).decision_function(X) - expected).max()
    assert (1e-9 < difference < 1e-3) if is_single else difference < 1e-9
