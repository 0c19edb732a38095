"""One model: against the paper's equations, the benchmark and its own batch answer."""

import pickle
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from elmbench import (
    ELMClassifier,
    ELMClassifierCV,
    ELMRegressor,
    ELMRegressorCV,
    Model,
    OrthogonalELMClassifier,
)
from elmbench.core import arrays, summary
from elmbench.core.penalties.scatters import GRAPH_VARIANTS
from elmbench.core.solvers.system import VARIANTS
from elmbench.core.threads import allowed_threads
from elmbench.engine import design
from elmbench.engine.fitters.closed_form import ClosedForm
from elmbench.engine.splits import Split
from elmbench.settings.config import GridConfig
from elmbench.study.records import FitSettings
from elmbench.study.task import fit_split, open_fold
from tests import literal
from tests.samples import blobs, dataset, twelve

STREAMING = [variant for variant in VARIANTS if variant not in GRAPH_VARIANTS]


@pytest.fixture
def small_blocks(monkeypatch):
    """A few hundred rows then take the paths that a million do."""
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", 500)
    monkeypatch.setattr(design, "MOST_HELD", 500)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("lam", [0.0, 0.7])
@pytest.mark.parametrize("n_hidden", [12, 90], ids=["tall", "wide"])
def test_weights_are_those_of_the_papers_equations(variant, lam, n_hidden, small_blocks):
    X, y = blobs(45, n_features=12)
    point = {"c": 3.0, "lam": lam, "p": 0.3, "r": 0.1}
    model = ELMClassifier(variant, **point, activation="tanh", n_hidden=n_hidden, random_state=0).fit(X, y)
    expected = literal.output_weights(variant, model.hidden_.transform(X).T, y, **point)
    assert_allclose(model.coef_, expected.T, atol=1e-8)
    assert_allclose(model.decision_function(X), model.hidden_.transform(X) @ expected, atol=1e-8)


@pytest.mark.parametrize("balanced", [False, True])
def test_estimators_predict_as_the_benchmark_does(balanced):
    X, y = blobs(300, n_classes=4)
    y = np.minimum(y, 2)
    data, split = dataset(X, y), Split(0, 0, np.arange(150), np.arange(150, 300))
    point = {"c": 10.0, "lam": 0.1, "p": 0.3, "width": 0.5, "r": 0.1}
    grid = GridConfig(**{name: [value] for name, value in point.items()})
    settings = FitSettings(grid, "standard", balanced, 60, 5, "auto", 0)
    fits = fit_split(data, split, settings, twelve() | {"oelm": Model(kind="oelm")})
    fold = open_fold(data, split, settings)
    train, test = fold.train.features, fold.test

    models = {"oelm": OrthogonalELMClassifier(random_state=fold.rng("sigmoid layer"))}
    for name, spec in twelve().items():
        arguments = point | {"lam": point["lam"] * spec.drop}
        models[name] = ELMClassifier(spec.penalty, **arguments, n_hidden=60, random_state=fold.rng("centres"))
    for name, model in models.items():
        model.set_params(class_weight="balanced" if balanced else None).fit(train, y[split.train])
        assert_array_equal(model.predict(test), fits[name].predictions[0], err_msg=name)


@pytest.mark.parametrize("variant", STREAMING)
@pytest.mark.parametrize("lam", [0.0, 0.5])
@pytest.mark.parametrize("activation", ["rbf", "sigmoid"])
def test_a_stream_gives_the_batch_answer(variant, lam, activation):
    X, y = blobs(200)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    settings = {
        "lam": lam,
        "activation": activation,
        "n_hidden": 40,
        "class_weight": {0: 2},
        "random_state": 0,
    }
    stream = ELMClassifier(variant, **settings)
    for rows in np.split(np.argsort(y), [35, 36, 45, 120]):  # the first batches hold one class
        stream = pickle.loads(pickle.dumps(stream.partial_fit(X[rows], y[rows], [0, 1, 2], weights[rows])))
    layer = stream.hidden_ if activation == "rbf" else None
    batch = ELMClassifier(variant, **settings, layer=layer).fit(X, y, weights)
    assert_allclose(stream.decision_function(X), batch.decision_function(X), atol=1e-7)
    assert_allclose(stream.predict_proba(X), batch.predict_proba(X), atol=1e-4)


def test_plain_elm_streams_where_the_gram_matrix_has_lost_the_answer():
    X, y = blobs(400, n_features=2)
    stream = ELMClassifier("elm", activation="sigmoid", n_hidden=40, width=5, random_state=0)
    for rows in np.split(np.arange(400), 8):
        stream.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    hidden = stream.hidden_.transform(X)
    assert np.linalg.cond(hidden) > 1e9
    expected = hidden @ literal.output_weights("elm", hidden.T, y)
    assert_allclose(stream.decision_function(X), expected, atol=1e-3)


def test_threads_that_take_whole_blocks_change_no_answer():
    X, y = blobs(8500)
    model = ELMClassifier(activation="tanh", n_hidden=1000, c=0.01, random_state=0)
    with threadpool_limits(2):
        before = threadpool_info()
        outputs = model.fit(X, y).decision_function(X)
        assert threadpool_info() == before
    hidden = model.hidden_.transform(X)
    assert_allclose(outputs, hidden @ literal.output_weights("relm", hidden.T, y, c=0.01), atol=1e-8)


@pytest.mark.parametrize(
    ("model", "n_rows", "is_shared_out"),
    [
        (ELMClassifierCV(n_hidden=320), 1400, True),
        (ELMClassifierCV("mcvelm", n_hidden=320, lam=[0.1, 1.0], c=[1.0, 100.0]), 500, True),
        (ELMRegressorCV(n_hidden=320), 500, True),
        (ELMClassifierCV(n_hidden=100), 500, False),
        (ELMClassifierCV(["elm", "drelm"], n_hidden=320), 500, True),
        (ELMClassifierCV(n_hidden=320, row_weights=lambda X, y: np.ones(len(y))), 500, False),
    ],
)
def test_layers_that_are_searched_side_by_side_score_as_they_do_in_turn(
    model, n_rows, is_shared_out, monkeypatch
):
    X, y = blobs(n_rows)
    model.set_params(width=[0.5, 1.0], random_state=0)
    with threadpool_limits(1):
        expected = model.fit(X, y).cv_results_["mean_test_score"]
    threads, outputs = set(), ClosedForm.outputs
    monkeypatch.setattr(
        ClosedForm, "outputs", lambda *given: threads.add(threading.get_ident()) or outputs(*given)
    )
    with threadpool_limits(2):
        before, has_two_threads = threadpool_info(), allowed_threads() > 1
        assert_allclose(model.fit(X, y).cv_results_["mean_test_score"], expected, atol=1e-7)
        assert threadpool_info() == before
    assert (threads != {threading.get_ident()}) == (is_shared_out and has_two_threads)


@pytest.mark.parametrize(("width", "needs_qr"), [(0.2, False), (0.5, False), (1.5, True), (10.0, True)])
def test_plain_elm_uses_the_gram_matrix_only_where_that_gives_the_pseudo_inverse(
    width, needs_qr, monkeypatch
):
    X, y = blobs(900)
    calls, compress = [], summary.compress
    monkeypatch.setattr(summary, "compress", lambda *given: calls.append(1) or compress(*given))
    model = ELMClassifier("elm", n_hidden=100, width=width, random_state=0).fit(X, y)
    hidden = model.hidden_.transform(X)
    expected = hidden @ np.linalg.lstsq(hidden, 2 * np.eye(3)[y] - 1)[0]
    assert_allclose(model.decision_function(X), expected, atol=1e-3 if width > 2 else 1e-6)
    assert bool(calls) == needs_qr


def test_partial_fit_goes_on_from_fit_and_a_refused_batch_changes_nothing():
    X, y = blobs(100)
    model = ELMClassifier(activation="relu", n_hidden=30, random_state=0).fit(X[:60], y[:60])
    with pytest.raises(ValueError, match="class 3"):
        model.partial_fit(X, y + 1)
    model.partial_fit(X, y, sample_weight=np.zeros(100)).partial_fit(X[60:], y[60:])
    assert_allclose(model.coef_, ELMClassifier(layer=model.hidden_).fit(X, y).coef_, atol=1e-10)


def test_streams_that_cannot_give_the_batch_answer_are_refused():
    X, y = blobs(60)
    assert not any(hasattr(ELMClassifier(variant), "partial_fit") for variant in GRAPH_VARIANTS)
    with pytest.raises(ValueError, match="balanced"):
        ELMClassifier(class_weight="balanced").partial_fit(X, y, [0, 1, 2])
    with pytest.raises(ValueError, match="start afresh"):
        ELMClassifier(n_hidden=20).fit(X, y).set_params(variant="elm").partial_fit(X, y)


@pytest.mark.parametrize("batch_size", [1, 7, 60])
def test_small_first_batches_do_not_limit_the_rbf_layer(batch_size):
    X, y = blobs(240)
    stream = ELMClassifier(n_hidden=100, random_state=0)
    for start in range(0, 240, batch_size):
        stream.partial_fit(X[start : start + batch_size], y[start : start + batch_size], [0, 1, 2])
        if start + batch_size in (60, 63):  # the layer still has room, so this is the batch model
            seen = slice(start + batch_size)
            assert_allclose(
                stream.coef_, ELMClassifier(random_state=0).fit(X[seen], y[seen]).coef_, atol=1e-9
            )
    assert stream.hidden_.shape[1] == 100
    assert_allclose(stream.coef_, ELMClassifier(layer=stream.hidden_).fit(X, y).coef_, atol=1e-7)


@pytest.mark.parametrize("activation", ["rbf", "tanh"])
def test_a_given_layer_has_its_own_width_or_the_one_asked_for(activation):
    X, y = blobs(60)
    narrow, wide = (ELMClassifier(activation=activation, width=w, random_state=0).fit(X, y) for w in (0.3, 2))
    for width, expected in [(None, narrow), (0.3, narrow), (2, wide)]:
        assert_allclose(
            ELMClassifier(layer=narrow.hidden_, width=width).fit(X, y).coef_, expected.coef_, atol=1e-7
        )


@pytest.mark.parametrize("kind", [ELMClassifier, ELMRegressor])
def test_a_compact_model_predicts_alike_without_its_sums(kind):
    X, y = blobs(600)
    model = kind(activation="tanh", n_hidden=200, random_state=0).fit(X, y)
    small = pickle.loads(pickle.dumps(model.compact()))
    method = "predict_proba" if kind is ELMClassifier else "predict"
    assert_array_equal(getattr(small, method)(X), getattr(model, method)(X))
    assert len(pickle.dumps(small)) < 20_000 < 320_000 < len(pickle.dumps(model))
    with pytest.raises(ValueError, match="compact"):
        small.partial_fit(X, y)


@pytest.mark.parametrize("variant", ["elm", "relm", "mvelm"])
@pytest.mark.parametrize("n_hidden", [15, 200])
def test_regression_on_signs_is_the_classifier(variant, n_hidden):
    X, y = blobs(60)
    settings = {"lam": 0.2, "activation": "tanh", "n_hidden": n_hidden, "random_state": 0}
    regressor = ELMRegressor(variant, **settings, fit_intercept=False).fit(X, 2 * np.eye(3)[y] - 1)
    assert_allclose(regressor.coef_, ELMClassifier(variant, **settings).fit(X, y).coef_, atol=1e-9)
    assert_array_equal(regressor.intercept_, 0)


def test_an_offset_in_y_only_moves_the_predictions_in_a_stream_too():
    X, _ = blobs(120)
    y = np.sort(np.sin(X[:, 0]) + X[:, 1])
    batch = ELMRegressor(activation="sine", n_hidden=50, random_state=0).fit(X, y)
    stream = ELMRegressor(layer=batch.hidden_)
    for rows in np.split(np.arange(120), 4):
        stream.partial_fit(X[rows], y[rows] + 1e9)
    assert_allclose(stream.predict(X) - 1e9, batch.predict(X), atol=1e-5)
    assert_allclose(batch.predict(X), batch.hidden_.transform(X) @ batch.coef_ + y.mean())


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_row_of_weight_zero_takes_no_part(variant):
    X, y = blobs(90)
    model = ELMClassifier(variant, lam=0.1, n_hidden=30, random_state=0)
    expected = model.fit(X[::2], y[::2]).coef_
    assert_allclose(model.fit(X, y, sample_weight=np.arange(90) % 2 == 0).coef_, expected, atol=1e-9)


@pytest.mark.parametrize("variant", ["relm", "elm"])
def test_a_fit_holds_no_matrix_of_a_row_per_sample(variant, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", 2**15)
    assert peak_bytes(ELMClassifier(variant, n_hidden=100, random_state=0), 40_000) < 8 * 40_000 * 100 / 2


def peak_bytes(model, n_rows):
    X, y = blobs(n_rows)
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_the_graphs_need_a_small_multiple_of_the_hidden_layer(monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", 2**15)
    hidden_bytes = 8 * 6000 * 100
    assert peak_bytes(ELMClassifier("geelm", n_hidden=100, random_state=0), 6000) < 4 * hidden_bytes


@pytest.mark.parametrize("n_rows", [30, 300], ids=["wide", "tall"])
def test_the_orthogonal_model_reports_a_feasible_optimum(n_rows):
    X, y = blobs(n_rows)
    model = OrthogonalELMClassifier(random_state=0).fit(X, y)
    hidden, completed = model.hidden_.transform(X), model.orthonormal_coef_
    assert_allclose(completed @ completed.T, np.eye(3), atol=1e-10)
    assert_allclose(hidden @ completed.T, model.decision_function(X), atol=1e-5)
    assert model.loss_ == pytest.approx(np.sum((hidden @ completed.T - np.eye(3)[y]) ** 2), abs=1e-4)
    assert model.gap_ < 1e-6

    stream = OrthogonalELMClassifier(random_state=0)
    for rows in np.split(np.arange(n_rows), 5):
        stream.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert_allclose(stream.decision_function(X), model.decision_function(X), atol=1e-3)
