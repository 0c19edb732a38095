"""Of the classes whose outputs tie, the first wins: on every processor, in a study and in an estimator."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from elmbench import ELMClassifier, ELMClassifierCV, ELMRegressor

SCORES = """
from elmbench.cli.compose import compose_config
from elmbench.driver import load_study

tied = "suite:uci/congressional-voting,suite:uci/led-display,suite:uci/post-operative,suite:uci/titanic"
for words in [
    ["experiment=dropelm_uci", "dataset=tae", "model=elm"],
    ["experiment=field", f"data=[{tied}]", "model=[elm,delgado_elm]", "cv.repeats=1", "cv.folds=2"],
]:
    config = compose_config([*words, "n_jobs=1", "cache=false", "stored_baselines=false", "cv.resamples=100"])
    print(load_study(config).run().points.to_csv())
"""


def evenly_split(seed, n_classes):
    """Returns 30 distinct rows, each with two classes, and the earlier of each row's two."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(30, 4))
    pairs = rng.permuted(np.tile(np.arange(n_classes), (30, 1)), axis=1)[:, :2]
    return rows.repeat(2, axis=0), pairs.ravel(), pairs.min(axis=1).repeat(2)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_an_estimator_gives_evenly_split_rows_the_earlier_class(seed, n_classes):
    X, y, earlier = evenly_split(seed, n_classes)
    model = ELMClassifier("elm", width=1.0, random_state=seed).fit(X, y)
    assert_array_equal(model.predict(X), earlier)
    assert_array_equal(model.compact().predict(X[:1]), earlier[:1])
    if n_classes == 2:
        assert_array_equal(model.decision_function(X), 0)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_search_gives_evenly_split_rows_the_earlier_class(n_classes):
    X, y, earlier = evenly_split(0, n_classes)
    split = np.arange(60), np.arange(60, 120)
    search = ELMClassifierCV("elm", activation="rbf", width=[1.0], cv=[split], random_state=0)
    assert search.fit(np.vstack([X, X]), np.concatenate([y, earlier])).best_score_ == 1


def test_a_row_far_from_every_unit_keeps_its_tiny_lead():
    X, y = np.array([[-1.0], [1.0]]), [0, 1]
    model = ELMClassifier("elm", width=0.2, random_state=0).fit(X, y)
    assert 0 < model.decision_function([[3.5]])[0] < 1e-6
    assert model.predict([[-3.5], [3.5]]).tolist() == [0, 1]


def test_numeric_targets_that_are_nearly_equal_stay_apart():
    X = np.random.default_rng(0).normal(size=(20, 3))
    model = ELMRegressor("elm", width=0.5, random_state=0).fit(X, X[:, :1] * [1, 1 + 1e-4])
    assert_array_equal(model.predict(X), model.hidden_.transform(X).dot(model.coef_.T) + model.intercept_)


@pytest.mark.slow
def test_plain_elm_scores_the_same_on_two_kernels_of_openblas():
    processor = Path("/proc/cpuinfo")
    if not processor.exists() or "avx512f" not in processor.read_text():
        pytest.skip("this processor can't run both kernels")
    haswell, skylake = (
        subprocess.check_output(
            [sys.executable, "-c", SCORES], env=os.environ | {"OPENBLAS_CORETYPE": kernel}
        )
        for kernel in ("Haswell", "SkylakeX")
    )
    assert b"titanic,delgado_elm" in haswell
    assert haswell.splitlines() == skylake.splitlines()
