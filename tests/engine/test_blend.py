from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import elmbench
from elmbench.core.adaptive.columns import Layout
from elmbench.engine.fitters import adaptive, blend, scikit_learn
from elmbench.engine.fitters.blend import TreeColumns
from elmbench.winner import load_model

QUICK = {"cv": {"repeats": 1, "folds": 2, "resamples": 20}, "cache": False, "n_jobs": 1, "verbose": False}
FEW_TREES = {name: {"params": {"max_iter": 5}} for name in ("boosting", "blend")}
rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"size": rng.normal(size=80), "town": rng.choice(["a", "b", "c"], 80)})
PRICE = TABLE["size"] + (TABLE.town == "a") + rng.normal(0, 0.1, 80)
TABLE.loc[:5, "size"] = np.nan


def test_a_fold_fits_each_member_once(monkeypatch):
    monkeypatch.setattr(adaptive, "fit_adaptive", Mock(wraps=adaptive.fit_adaptive))
    monkeypatch.setattr(scikit_learn, "fit_weighted", Mock(wraps=scikit_learn.fit_weighted))
    result = elmbench.compare(TABLE, PRICE, model=FEW_TREES, **QUICK)
    assert adaptive.fit_adaptive.call_count == 2
    assert scikit_learn.fit_weighted.call_count == 2 * (6 + 2)  # the candidates of ridge and boosting
    seconds = result.summary.set_index("model").seconds
    assert seconds["blend"] > 0.9 * seconds["adaptive_elm"]  # each is charged what it would cost alone


@pytest.mark.parametrize("y", [PRICE, np.where(PRICE > 0, "dear", "cheap")])
def test_the_blend_is_the_weighted_mean_of_its_members_and_is_saved(y, tmp_path, monkeypatch):
    monkeypatch.setattr("elmbench.report.report.Report.write", lambda report, folder: [])
    large_trees = {"boosting": {"params": {"max_iter": 5}, "grid": {"max_leaf_nodes": [31]}}}
    result = elmbench.compare(TABLE, y, model=FEW_TREES | large_trees, output_dir=tmp_path, **QUICK)
    method = "predict" if y is PRICE else "decision_function"
    elm, trees, both = (
        getattr(load_model(tmp_path, name), method)(TABLE) for name in ("adaptive_elm", "boosting", "blend")
    )
    assert_allclose(both, 0.7 * elm + 0.3 * trees)
    assert_allclose(getattr(result.estimator("blend"), method)(TABLE), both, atol=1e-4)  # fitted by itself
    if y is PRICE:
        held_out = result.results.held_out.pivot(index="row", columns="model", values="predicted")
        assert_allclose(held_out.blend, 0.7 * held_out.adaptive_elm + 0.3 * held_out.boosting)


def test_on_many_rows_the_blend_is_calibrated_as_by_folds_without_a_second_fit(monkeypatch):
    X = np.random.default_rng(1).normal(size=(1500, 2))
    y = X[:, 0] + np.random.default_rng(2).logistic(size=1500) / 2 > 0
    trees = HistGradientBoostingClassifier(max_iter=20, max_leaf_nodes=4)
    model = elmbench.ModelClassifier("blend", estimator=trees, random_state=0)
    by_folds = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr(blend, "MOST_WITHHELD", 0.4)
    for module in adaptive, blend:
        monkeypatch.setattr(module, "N_HELD_OUT", 500)
    monkeypatch.setattr(scikit_learn, "fit_weighted", Mock(wraps=scikit_learn.fit_weighted))
    assert np.abs(model.fit(X, y).predict_proba(X) - by_folds).mean() < 0.03
    assert [len(call.args[1]) for call in scikit_learn.fit_weighted.call_args_list] == [1000]


def test_trees_learn_from_the_bins_what_they_learn_from_the_numbers():
    X = rng.integers(40, size=(200, 3)) ** 2.0
    y = np.sin(X[:, 0]) + X[:, 1] / 1000
    X[::7, 1] = np.nan
    bins = TreeColumns.of(X, Layout()).transform(X)
    on_numbers, on_bins = (HistGradientBoostingRegressor(max_iter=5).fit(A, y).predict(A) for A in (X, bins))
    assert_allclose(on_bins, on_numbers)


def test_every_kind_of_column_gets_few_values_and_an_empty_one_is_constant():
    table = np.c_[rng.normal(size=400), np.full(400, np.nan), rng.integers(3, size=400)]
    features = sparse.hstack([table, sparse.random(400, 150, 0.1, random_state=0)], "csr")
    layer = TreeColumns.of(features, Layout((2,), (150,)))
    columns = layer.transform(features)
    assert columns.shape[1] == layer.shape[1] == 2 + 100 + 3
    assert max(len(np.unique(column)) for column in columns.T) == 255
    assert (np.diff(columns[np.argsort(table[:, 0]), 0]) >= 0).all()
    assert_array_equal(columns[:, 1], 0)
