"""`compare` with a researcher's own parts, on suites and on several datasets."""

import numpy as np
import pandas as pd
import pytest

from elmbench import Model, compare
from elmbench.errors import UserError
from tests.samples import blobs

QUIET = {"cache": False, "verbose": False}
SMALL = {"cv": {"repeats": 1, "resamples": 20}, **QUIET}


def test_a_function_from_a_notebook_runs_beside_the_stored_baselines():
    def even(X, y):
        return np.ones(len(y))

    sets = ["suite:uci/lenses", "suite:uci/balloons"]
    result = compare(sets, models={"Mine": Model(weights=even, base="relm"), "Linear": "ridge"}, **QUIET)
    summary = result.summary.set_index(["model", "dataset"])
    assert summary.stored.groupby("model").all().to_dict() == {"Mine": False, "Linear": True, "relm": True}
    assert summary.corrected["Mine"].to_list() == pytest.approx(summary.corrected["relm"].to_list())
    assert result.best_model in ("Mine", "Linear", "relm")
    assert result.estimator("Mine", "lenses").predict(np.zeros((1, 4))).shape == (1,)
    with pytest.raises(UserError, match="name the dataset"):
        _ = result.best_estimator


def test_each_dataset_of_a_dict_gets_the_scores_that_it_gets_alone(tmp_path):
    X, y = blobs(60, seed=1)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(tmp_path / "file.csv", index=False)
    models = [Model(title="Narrow", layer="rvfl", grid={"n_hidden": np.array([5, 20])})]
    together = compare({"first": blobs(50), "second": tmp_path / "file.csv"}, models=models, **SMALL).summary
    assert together.dataset.to_list() == ["first", "second"]
    alone = [compare(*blobs(50), models, **SMALL), compare(tmp_path / "file.csv", "label", models, **SMALL)]
    assert together.corrected.to_list() == [result.summary.corrected[0] for result in alone]
    listed = compare([blobs(50), (X, y)], models=models, **SMALL).summary
    assert listed.corrected.to_list() == pytest.approx(together.corrected.to_list())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("suite:uci/lenses", [0, 1]), "target can only be a name"),
        (({"one": 3},), "must be a pair"),
        (({"all": "suite:regression"},), "names several datasets"),
        (("suite:uci/lenses", None, [Model(base="rlem")]), "Did you mean 'relm'"),
    ],
)
def test_a_faulty_source_or_base_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        compare(*arguments, **QUIET)
