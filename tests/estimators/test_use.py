"""The estimators in a user's hands."""

import doctest
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_info, threadpool_limits

from elmbench import (
    ELMClassifier,
    ELMClassifierCV,
    ELMRegressor,
    ELMRegressorCV,
    ModelClassifier,
    OrthogonalELMClassifier,
    RVFLClassifier,
)
from elmbench.engine import calibration
from tests.samples import blobs

CLASSIFIERS = [ELMClassifier, ELMClassifierCV, OrthogonalELMClassifier, RVFLClassifier]


def noisy_blobs(n_classes):
    X, y = blobs(3400, n_features=12, n_classes=n_classes)
    return (X + 2 * np.random.default_rng(1).normal(size=X.shape)) / 2.4, y


def test_the_examples_in_the_manual_print_what_it_shows():
    page = Path(__file__).parents[2] / "docs" / "python.md"
    text = page.read_text(encoding="utf-8").replace("```", "")
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0))
    assert result.attempted and not result.failed


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import elmbench.core.solvers.sweep", {"sklearn", "pandas", "hydra", "openml", "matplotlib"}),
        ("from elmbench import ELMClassifier", {"hydra", "openml", "matplotlib"}),
    ],
)
def test_an_import_loads_only_what_it_needs(statement, absent):
    printed = subprocess.check_output([sys.executable, "-c", f"{statement}; import sys; print(*sys.modules)"])
    assert absent & set(printed.decode().split()) == set()


@pytest.mark.parametrize(
    "model",
    [
        ELMClassifier(),
        ELMClassifier(c=1e-3),
        ELMClassifier("mcvelm", lam=0.01),
        ELMClassifier(activation="tanh", random_state=0),
        OrthogonalELMClassifier(random_state=0),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_probabilities_are_near_the_best_that_any_sharpness_gives(model, n_classes):
    X, y = noisy_blobs(n_classes)
    probabilities = model.fit(X[:400], y[:400]).predict_proba(X[400:])
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X[400:]))
    assert probabilities.max(axis=1).mean() < model.score(X[400:], y[400:]) + 0.1
    rescaled = [softmax(power * np.log(probabilities), axis=1) for power in np.logspace(-2, 2, 25)]
    assert log_loss(y[400:], probabilities) < 1.1 * min(log_loss(y[400:], other) for other in rescaled)


@pytest.mark.parametrize(
    "model",
    [
        ELMClassifier("elm"),
        ELMClassifier("geelm"),
        ELMClassifier("mcvelm", width=0.2),
        ELMClassifier("elm", activation="tanh", n_hidden=300, random_state=0),
        RVFLClassifier(n_hidden=100, n_layers=3, c=10, random_state=0),
        ModelClassifier("kernel", params={"c": 1e3, "width": 0.5}),
    ],
    ids=str,
)
@pytest.mark.parametrize("copies", [1, 3])
def test_a_model_that_learns_noise_by_heart_claims_no_more_than_it_knows(model, copies):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 8)), rng.integers(2, size=600)
    model.fit(np.tile(X[:200], (copies, 1)), np.tile(y[:200], copies))
    assert model.score(X[:200], y[:200]) > 0.9
    assert model.predict_proba(X[200:]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("model", [ELMClassifier("elm"), RVFLClassifier(n_layers=2)], ids=str)
def test_probabilities_are_calibrated_on_more_rows_than_are_kept(model, monkeypatch):
    monkeypatch.setattr(calibration, "KEPT_ROWS", 600)
    X, y = noisy_blobs(3)
    model.set_params(n_hidden=150, random_state=0).fit(X[:700], y[:700])
    assert model.predict_proba(X[700:]).max(axis=1).mean() == pytest.approx(
        model.score(X[700:], y[700:]), abs=0.05
    )


def test_weights_that_sum_to_one_leave_the_probabilities_calibrated():
    X, y = blobs(600, n_features=20)
    model = ELMClassifierCV(width=1, random_state=0).fit(X[:200], y[:200], np.full(200, 1 / 200))
    assert model.predict_proba(X[200:]).max(axis=1).mean() == pytest.approx(
        model.score(X[200:], y[200:]), abs=0.05
    )


def test_several_labels_a_row_are_separate_problems_of_two_classes():
    X, _ = blobs(200)
    labels = X[:, :3] + np.random.default_rng(0).normal(size=(200, 3)) > X[:, :3].mean(axis=0)
    model = ELMClassifier().fit(X, labels)
    for column in range(3):
        alone = ELMClassifier().fit(X, labels[:, column])
        assert_array_equal(model.predict(X)[:, column], alone.predict(X))
        assert_allclose(
            model.predict_proba(X)[:, column], alone.predict_proba(X)[:, 1], atol=0.08
        )  # the folds differ


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_frames_and_text_labels(kind, dtype):
    X, y = blobs(60)
    frame, names = pd.DataFrame(X, columns=list("abcde"), index=range(60, 0, -1)), np.array(["é", "b", "a"])
    model = kind(random_state=0).fit(frame, pd.Series(names[y], frame.index, dtype))
    assert_array_equal(model.predict(frame), names[kind(random_state=0).fit(X, y).predict(X)])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("edcba")])


def members():
    return [(kind.__name__, kind(random_state=0)) for kind in CLASSIFIERS]


@pytest.mark.parametrize(
    "ensemble",
    [
        BaggingClassifier(ELMClassifier("drelm"), random_state=0),
        AdaBoostClassifier(ELMClassifier(c=1e3, n_hidden=10), n_estimators=5, random_state=0),
        VotingClassifier(members(), voting="soft"),
        StackingClassifier(members(), cv=2),
    ],
    ids=lambda ensemble: type(ensemble).__name__,
)
def test_ensembles(ensemble):
    X, y = blobs(300)
    assert ensemble.fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.8


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_fit_leaves_other_models_its_input_and_the_thread_pools_alone(kind):
    X, y = blobs(90)
    shared, original = np.random.default_rng(0), X.copy()
    first = kind(n_hidden=20, random_state=shared).fit(X, y)
    expected = first.predict_proba(X)
    with threadpool_limits(2):
        before = threadpool_info()
        fits = [delayed(kind(n_hidden=20, random_state=shared).fit)(X, labels) for labels in (y, y % 2) * 3]
        others = Parallel(3, prefer="threads")(fits)
        assert threadpool_info() == before
    assert_array_equal(X, original)
    X[:] = 0
    assert_array_equal(first.predict_proba(original), expected)
    assert_allclose(others[2].predict_proba(original), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ELMClassifier("drop_relm"), "variant must be one of elm, relm"),
        (ELMClassifier(c=0), "c must be a positive number, but is 0"),
        (ELMClassifier(c=[1, 10]), "c must be a positive number"),
        (ELMClassifier(lam=float("nan")), "lam must be"),
        (ELMClassifier(p=0), "p must be"),
        (ELMClassifier(activation="gelu"), "one of rbf, laplace, sigmoid"),
        (ELMClassifier(class_weight={"0": 2}), "class_weight names '0'"),
        (ELMClassifier(c=1e30, width=100), "smaller c"),
        (ELMRegressor("mcvelm"), "needs one class for each row"),
        (ELMRegressorCV(["relm", "geelm"]), "needs one class for each row"),
        (ELMClassifierCV(c=[]), "c is empty"),
        (ELMClassifierCV(p=[0.5, 2]), "p must be"),
        (ELMClassifierCV(scoring=["accuracy", "f1"]), "one name or function"),
        (OrthogonalELMClassifier(n_hidden=2), "Set n_hidden to 3 or more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_is_named(model, message):
    X, y = blobs(40)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_bad_data_is_refused_and_the_fitted_model_survives(kind):
    X, y = blobs(40)
    model = kind(random_state=0).fit(X, y)
    expected = model.predict(X)
    for features, labels, weights, message in [
        (np.where(X > 2, np.nan, X), y, None, "NaN"),
        (X[:, :2], 0 * y + 7, None, "only one class"),
        (X, y + 5, -np.ones(40), "Negative"),
        (X, y + 5, np.zeros(40), "zero"),
        (X, np.column_stack([y, y]), None, "MultiOutputClassifier"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(features, labels, weights)
        assert_array_equal(model.predict(X), expected)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(np.full((1, 5), np.nan))
