"""A model that scores best and then fails on all rows is not the one to use."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from elmbench import compare
from elmbench.analysis.results import load_results
from elmbench.errors import UserError
from elmbench.winner import load_model

N_ROWS = 80
X = pd.DataFrame(np.random.default_rng(0).normal(size=(N_ROWS, 2)), columns=["a", "b"])
Y = pd.Series(np.where(X.a + X.b > 0, "yes", "no"), name="y")


@pytest.fixture
def logistic_fails_on_all_rows(monkeypatch):
    fit = LogisticRegression.fit

    def fit_fewer_rows(model, X, y, sample_weight=None):
        if len(X) == N_ROWS:
            raise ValueError("too many rows")
        return fit(model, X, y, sample_weight)

    monkeypatch.setattr(LogisticRegression, "fit", fit_fewer_rows)


def test_the_command_recommends_and_predicts_with_the_runner_up(lab, logistic_fails_on_all_rows):
    X.assign(y=Y).to_csv(lab.folder / "my.csv", index=False)
    words = "data=my.csv", "model=[logistic,elm]", "cv.repeats=1", "cv.folds=2", "n_jobs=1"
    finished = lab.run(*words, "output_dir=run", status=1)
    assert "failed: my, logistic, refit on all rows: ValueError: too many rows" in finished.stderr
    results = load_results(lab.folder / "run")
    assert results.summary.set_index("model").corrected.idxmax() == "logistic"
    assert "penalty='elm'" in results.cases["my"].code
    lab.run("report", "run")
    for text in (finished.stdout, (lab.folder / "run/report.html").read_text(encoding="utf-8")):
        assert "Use ELM" in text and "Use Logistic" not in text
    printed = lab.run("predict", "run", "my.csv").stdout
    assert printed.startswith("ELM predicted") and "logistic couldn't be refitted" in printed


def test_compare_hands_over_the_runner_up(logistic_fails_on_all_rows):
    settings = {"cv": {"repeats": 1, "folds": 2}, "cache": False, "n_jobs": 1, "verbose": False}
    result = compare(X, Y, ["logistic", "elm"], **settings)
    with pytest.warns(UserWarning, match="logistic, refit on all rows"):
        assert result.best_estimator is result.estimator("elm")
    assert result.best_model == "elm" and "Use ELM" in repr(result)

    alone = compare(X, Y, ["logistic"], **settings)
    with pytest.warns(UserWarning, match="too many rows"):
        assert "No model could be refitted" in repr(alone)
    with pytest.raises(UserError, match="could be refitted"):
        _ = alone.best_estimator


class Crashing(LogisticRegression):
    def fit(self, X, y):
        return os._exit(1) if len(X) == N_ROWS else super().fit(X, y)


def test_a_refit_that_kills_its_process_leaves_the_others_saved(lab, monkeypatch):
    monkeypatch.setattr("elmbench.report.report.Report.write", lambda report, folder: [])
    monkeypatch.setattr(
        "elmbench.study.workers.can_fork", lambda models: True
    )  # which starts workers quickly
    models = {"crashing": Crashing(), "plain": LogisticRegression()}
    result = compare(X, Y, models, cv={"repeats": 1, "folds": 2}, cache=False, n_jobs=1, verbose=False)
    with pytest.warns(UserWarning, match="crashing, refit on all rows: its worker died"):
        result.report(lab.folder / "run")
    assert result.best_model == "plain"
    with pytest.warns(UserWarning, match="crashing couldn't be refitted"):
        assert load_model(lab.folder / "run").score(X, Y) > 0.9
