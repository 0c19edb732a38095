import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsRegressor

from elmbench import compare
from elmbench.winner import load_model
from elmbench.winner.error_bars import ErrorBars
from tests.samples import messy_table
from tests.winner.test_predict import NEW, predicted

NOISE = {
    "even": lambda X, rng: rng.normal(size=len(X)),
    "growing": lambda X, rng: np.exp(X[:, 0] / 2) * rng.normal(size=len(X)),
    "by another column": lambda X, rng: np.where(X[:, 1] > 0, 4, 1) * rng.normal(size=len(X)),
    "skewed": lambda X, rng: rng.lognormal(size=len(X)) - np.exp(0.5),
    "mostly none": lambda X, rng: (X[:, 0] > 0.5) * rng.normal(size=len(X)),
}


def ends_and_truth(noise, coverage=0.9):
    """The first column is the prediction. Returns new rows, their low and high ends, and their true values."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 3))
    y = X[:, 0] + NOISE[noise](X, rng)
    bars = ErrorBars.fit(X[:2000], y[:2000], X[:2000, 0], np.arange(2000), False)
    return X[2000:], *bars.around(X[2000:, 0], X[2000:], coverage).T, y[2000:]


@pytest.mark.parametrize("coverage", [0.8, 0.9, 0.97])
@pytest.mark.parametrize("noise", NOISE)
def test_new_rows_are_covered_as_asked(noise, coverage):
    _, low, high, y = ends_and_truth(noise, coverage)
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(coverage, abs=0.025)


@pytest.mark.parametrize(("noise", "column"), [("growing", 0), ("by another column", 1)])
def test_the_bars_are_wider_where_the_errors_are_larger(noise, column):
    X, low, high, y = ends_and_truth(noise)
    noisy, calm = X[:, column] > 0.7, X[:, column] < -0.7
    assert np.mean((high - low)[noisy]) > 2.5 * np.mean((high - low)[calm])
    for rows in noisy, calm:
        assert np.mean(((low <= y) & (y <= high))[rows]) == pytest.approx(0.9, abs=0.04)


def test_even_errors_get_the_textbook_width_and_skewed_ones_a_lopsided_bar():
    _, low, high, _ = ends_and_truth("even")
    assert_allclose(high - low, 2 * 1.645, rtol=0.15)
    X, low, high, _ = ends_and_truth("skewed")
    assert np.mean(high - X[:, 0]) > 2 * np.mean(X[:, 0] - low)


def test_the_bars_hold_for_new_groups_though_the_model_knows_the_old_ones_by_heart():
    def patients(seed, n_patients):
        rng = np.random.default_rng(seed)
        own = rng.normal(size=(n_patients, 4)).repeat(5, axis=0)
        return own[:, :3] + 0.01 * rng.normal(size=(len(own), 3)), own[:, 0] + own[:, 3]

    result = compare(
        *patients(0, 150), [KNeighborsRegressor()], np.arange(750) // 5, cache=False, n_jobs=1, verbose=False
    )
    X, y = patients(1, 600)
    low, high = result.best_estimator.predict_interval(X).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.9, abs=0.05)


def test_a_few_test_rows_are_joined_by_the_training_folds_and_few_errors_get_a_warning():
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = X.sum(axis=1) + np.sin(99 * X[:, 0])
    result = compare(X[:35], y[:35], ["ridge"], test=(X[35:], y[35:]), cache=False, n_jobs=1, verbose=False)
    assert_array_equal(result.results.held_out.row, np.arange(40))
    with pytest.warns(UserWarning, match="40 held-out errors can promise a coverage of 95.1% at most"):
        result.best_estimator.predict_interval(X, 0.99)
    with pytest.raises(ValueError, match="between 0 and 1"):
        result.best_estimator.predict_interval(X, 90)
    with pytest.raises(ValueError, match="no error bars"):
        result.best_estimator.fit(X, y).predict_interval(X)


@pytest.mark.parametrize(("words", "coverage"), [([], 0.9), (["coverage=0.5"], 0.5)])
def test_the_file_has_the_bars_of_the_pipeline(words, coverage, runs):
    fresh = messy_table(1000, seed=2)
    written, printed = predicted(runs, fresh, *words, run="spend")
    assert list(written) == ["customer_id", "prediction", "low", "high", "note"]
    assert_allclose(
        written[["low", "high"]], load_model(runs.folder / "spend").predict_interval(fresh, coverage)
    )
    assert fresh.spend.between(written.low, written.high).mean() == pytest.approx(coverage, abs=0.07)
    assert written.prediction.between(written.low, written.high).all() and f"{coverage:.0%}" in printed


def test_a_model_that_was_saved_without_bars_says_so(runs):
    index = shutil.copytree(runs.folder / "spend", runs.folder / "earlier") / "saved_models/index.json"
    index.write_text(json.dumps(json.loads(index.read_text())).replace('"error_bars"', '"unknown"'))
    written, printed = predicted(runs, NEW, run="earlier")
    assert "low" not in written and "no error bars" in printed


def test_a_threshold_decides_by_the_probability_of_the_second_class(runs):
    written, printed = predicted(runs, messy_table(200, seed=2), "threshold=0.7")
    assert_array_equal(written.prediction, np.where(written.probability_yes >= 0.7, "yes", "no"))
    assert written.prediction.nunique() == 2 and "yes where its probability is at least 0.7" in printed
