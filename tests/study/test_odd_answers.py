"""A model that answers nonsense fails alone."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from elmbench import compare

X = np.random.default_rng(0).normal(size=(40, 2))
VALUES = X.sum(axis=1) + np.random.default_rng(1).normal(0, 0.3, 40)


@pytest.mark.parametrize(
    ("estimator", "spoil"),
    [
        (LogisticRegression, lambda answers: answers + 7),
        (LogisticRegression, lambda answers: answers[:-1]),
        (LogisticRegression, lambda answers: np.full(len(answers), "yes")),
        (Ridge, lambda answers: np.column_stack([answers, answers])),
        (Ridge, lambda answers: 1e300 * answers),
    ],
    ids=["unknown classes", "too few", "text", "two columns", "overflowing"],
)
def test_the_other_model_is_recommended(estimator, spoil, monkeypatch):
    predict = estimator.predict
    monkeypatch.setattr(estimator, "predict", lambda model, rows: spoil(predict(model, rows)))
    name, y = ("ridge", VALUES) if estimator is Ridge else ("logistic", VALUES > 0)
    with pytest.warns(UserWarning, match=f"fits failed.*{name}"):
        result = compare(
            X, y, [name, "relm"], cv={"repeats": 1, "folds": 2}, cache=False, n_jobs=1, verbose=False
        )
    assert result.summary.status.tolist() == ["failed", "ok"]
    assert result.best_model == "relm"
