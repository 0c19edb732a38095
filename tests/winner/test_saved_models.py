import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
import yaml
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from elmbench import Model, compare
from elmbench.analysis.results import load_results
from elmbench.data.frames import dataset_from_arrays
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.settings.config import GridConfig
from elmbench.study.models import grid_points
from elmbench.study.records import FitSettings
from elmbench.winner import load_model, refit
from elmbench.winner.code import rebuild_code
from elmbench.winner.loading import TRUSTED
from elmbench.winner.refitting import estimator_at
from elmbench.winner.saving import Refit
from tests.samples import messy_table

STORED = Path(__file__).parent / "formats" / "1"
TABLE = messy_table(40, seed=0)
X, NEW = TABLE.drop(columns=["churn", "spend"]), messy_table(10, seed=1)
FEWER_TREES = {"boosting": {"max_iter": 2}, "forest": {"n_estimators": 2}}


def rebuilt(code, **names):
    exec(code, names)
    return names["model"]


@pytest.mark.parametrize("target", ["churn", "spend"])
def test_the_printed_python_rebuilds_the_saved_winner(target, runs, lab):
    shutil.copy(runs.folder / f"{target}_training.csv", lab.folder / "my data.csv")
    [case] = load_results(runs.folder / target).cases.values()
    with lab.entered():
        model = rebuilt(case.code)
    assert_array_equal(model.predict(NEW), load_model(runs.folder / target).predict(NEW))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *((name, "churn") for name in ("drop_geelm", "edrvfl", "bls", "oelm", "svm", "forest", "boosting")),
        *((name, "spend") for name in ("rvfl", "drvfl", "kernel_elm", "svm", "boosting")),
        *(("adaptive_elm", target) for target in ("churn", "spend")),
    ],
)
def test_each_kind_of_model_is_trusted_and_rebuilt(name, target):
    model = Model(**yaml.safe_load((shipped("conf") / "model" / f"{name}.yaml").read_text())[name])
    model.params.update(
        {key: value for key, value in FEWER_TREES.get(name, {}).items() if key not in model.grid}
    )
    dataset = dataset_from_arrays(X, TABLE[target])
    settings = FitSettings(GridConfig(), "standard", target == "churn", 20, 3, "auto", 0)
    point = grid_points(model, settings.grid)[0]
    estimator = estimator_at(model, point, settings, dataset)
    expected = refit(dataset, estimator).predict(NEW)

    content = Refit({name: estimator}, "standard", False).run(dataset)[name].file
    assert set(skops.io.get_untrusted_types(data=content)) <= set(TRUSTED)
    code = rebuild_code(dataset, estimator, "standard", {})
    again = rebuilt(code, X=X, y=TABLE[target])
    assert_array_equal(again.predict(NEW), expected)
    assert_array_equal(
        skops.io.loads(content, trusted=list(TRUSTED))[1].predict(again[0].transform(NEW)), expected
    )


def test_a_pipeline_can_be_cloned_and_takes_arrays_by_position():
    y = (TABLE.churn == "yes").astype(int)
    pipeline = refit(dataset_from_arrays(X, y), LogisticRegression())
    expected = pipeline.predict_proba(X)
    assert_allclose(clone(pipeline).fit(X, y).predict_proba(X), expected)
    assert_allclose(pipeline.predict_proba(X.to_numpy()), expected)
    assert pipeline.score(X, y) > 0.7
    assert list(pipeline[0].get_feature_names_out()[:4]) == ["joined", "age", "usage", "joined (month)=1"]
    with pytest.raises(ValueError, match="lacks the column 'age'"):
        pipeline.predict(X.drop(columns="age"))


def test_own_code_loads_only_if_trusted_and_a_lambda_is_named(lab, monkeypatch):
    monkeypatch.setattr("elmbench.report.report.Report.write", lambda report, folder: [])
    models = {
        "named": make_pipeline(FunctionTransformer(doubled), LogisticRegression()),
        "lambda": make_pipeline(FunctionTransformer(lambda rows: 0 * rows), LogisticRegression()),
    }
    monkeypatch.setattr("elmbench.study.runner.LocalPool.run", run_in_this_process)
    monkeypatch.setattr("elmbench.study.workers.can_fork", lambda models: True)  # the refits start sooner
    result = compare(
        X, TABLE.churn, models, cv={"repeats": 1, "folds": 2}, cache=False, n_jobs=1, verbose=False
    )
    with pytest.warns(UserWarning, match="lambda couldn't be refitted and saved"):
        result.report(lab.folder / "run")
    with pytest.raises(UserError, match=r"trust=\[.*\.doubled\]"):
        load_model(lab.folder / "run")
    model = load_model(lab.folder / "run", trust=[f"{__name__}.doubled"])
    assert_allclose(model.predict_proba(NEW), result.best_estimator.predict_proba(NEW))


@pytest.mark.parametrize(
    "part",
    [
        {"penalty": "gram"},
        {"penalty": "gram", "layer": "rvfl"},
        {"weights": "rising"},
        {"readout": "class_means"},
        {"readout": "OWN_RIDGE"},
    ],
)
def test_a_penalty_row_weights_or_a_readout_of_ones_own_are_not_needed_for_predicting(part):
    model = Model(**part | {key: globals()[name] for key, name in part.items() if key != "layer"})
    dataset = dataset_from_arrays(X, TABLE.churn)
    settings = FitSettings(GridConfig(), "standard", False, 20, 3, "auto", 0)
    point = grid_points(model, settings.grid)[0]
    estimator = estimator_at(model, point, settings, dataset)
    pipeline = refit(dataset, estimator)
    content = Refit({"own": estimator}, "standard", True).run(dataset)["own"].file
    _, saved = skops.io.loads(content, trusted=list(TRUSTED))
    features = pipeline[0].transform(X)
    assert_allclose(saved.predict_proba(features), pipeline.predict_proba(X))
    with pytest.raises(ValueError, match=r"gram|rising|class_means|OwnRidge"):
        saved.fit(features, TABLE.churn)


def gram(train, r):
    return train.moments.gram


def class_means(train):
    return train.cross / len(train.targets)


class OwnRidge(Ridge):
    pass


OWN_RIDGE = OwnRidge()


def rising(X, y):
    return 1.0 + np.arange(len(y))


def doubled(rows):
    return 2 * rows


def run_in_this_process(pool, tasks):
    return ((task, pool.work_item(task).run(task.case.dataset)) for task in tasks)


def test_a_saved_model_holds_little_but_its_weights(runs):
    [path] = (runs.folder / "churn" / "saved_models").glob("relm.*")
    training = pd.read_csv(runs.folder / "churn_training.csv")
    whole = clone(load_model(runs.folder / "churn", "relm")).fit(training, training.churn)["model"]
    assert path.stat().st_size < len(skops.io.dumps(whole)) / 2


@pytest.mark.parametrize("target", ["churn", "spend"])
@pytest.mark.parametrize("stored", [STORED, STORED.with_name("1_adaptive")], ids=["0.2.0", "0.3.0"])
@pytest.mark.filterwarnings("ignore:The model ridge was saved with scikit-learn")
def test_models_of_earlier_releases_still_predict_what_they_did(stored, target):
    rows, expected = pd.read_csv(stored / "rows.csv"), pd.read_csv(stored / target / "expected.csv")
    for name in expected:
        model = load_model(stored / target, name)
        answers = model.predict_proba(rows)[:, 1] if target == "churn" else model.predict(rows)
        assert_allclose(answers, expected[name], rtol=1e-6)


def test_under_another_scikit_learn_a_model_works_with_a_warning_or_is_refused_in_one_line(lab, monkeypatch):
    X, y = TABLE[["age"]], TABLE.churn
    compare(X, y, ["logistic"], cv={"repeats": 1}, cache=False, n_jobs=1, verbose=False).report(
        lab.folder / "run"
    )
    version = sklearn.__version__
    assert json.loads((lab.folder / "run/saved_models/index.json").read_text())["scikit-learn"] == version
    expected = load_model(lab.folder / "run").predict(X)

    monkeypatch.setattr(sklearn, "__version__", "9.0")
    with pytest.warns(UserWarning, match=f"saved with scikit-learn {version}, and this is 9.0. It works"):
        assert_array_equal(load_model(lab.folder / "run").predict(X), expected)
    monkeypatch.setattr(LogisticRegression, "predict_proba", lambda model, X: model.added_in_9_)
    with pytest.raises(UserError, match=f"can't be used here.*under scikit-learn {version}, which may need"):
        load_model(lab.folder / "run")


def test_a_damaged_or_newer_model_is_refused(lab):
    shutil.copytree(STORED / "spend", lab.folder / "run")
    folder = lab.folder / "run" / "saved_models"
    for path in folder.glob("*.skops"):
        path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match="can't be read"):
        load_model(folder.parent)
    (folder / "index.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="newer elmbench"):
        load_model(folder.parent)
    with pytest.raises(UserError, match="holds no saved model"):
        load_model(lab.folder)
