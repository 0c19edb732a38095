import sys

import hydra
import numpy as np
import pandas as pd
import pytest
from hydra.core.global_hydra import GlobalHydra
from numpy.testing import assert_allclose
from sklearn.ensemble import BaggingClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import elmbench
from elmbench.analysis.results import load_results
from elmbench.errors import UserError
from elmbench.settings.presets import VERSION
from tests.lab import save_one_pixel
from tests.samples import blobs, messy_table

QUICK = {"cv": {"folds": 3, "repeats": 1, "resamples": 50}, "cache": False, "n_jobs": 1, "verbose": False}
X, Y = blobs(60)
NOTEBOOK = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Centroids(ClassifierMixin, BaseEstimator):
    def __init__(self, power=2):
        self.power = power

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.centres_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        distances = (abs(X[:, None] - self.centres_) ** self.power).sum(axis=2)
        return self.classes_[(SIGN * distances).argmin(axis=1)]
"""


@pytest.fixture(scope="module")
def table():
    return messy_table(120, 0).drop(columns="spend")


@pytest.fixture(scope="module")
def compared(table):
    models = {"Ridge ELM": "relm", "With Drop": "drop_relm", "ridge": "ridge"}
    settings = QUICK | {"grid": {"width": 1}, "focus": "drop_relm"}
    return elmbench.compare(table.drop(columns="churn"), table.churn, models, **settings)


def test_a_data_frame_gets_the_scores_that_the_command_gives_its_file(table, compared, lab):
    table.to_csv(lab.folder / "my.csv", index=False)
    protocol = [
        "experiment=choose",
        "grid.width=1",
        "cv.folds=3",
        "cv.repeats=1",
        "cv.resamples=50",
        "n_jobs=1",
    ]
    results = lab.compute("data=my.csv", "target=churn", "model=[relm,drop_relm,ridge]", *protocol)
    columns = ["corrected", "low", "high", "best_on_test", "point"]
    pd.testing.assert_frame_equal(compared.summary[columns], results.summary[columns])
    assert list(compared.summary.model) == ["Ridge ELM", "With Drop", "ridge"]
    assert compared.results.config["model"]["With Drop"]["base"] == "Ridge ELM"
    assert compared.results.config["focus"] == "With Drop"
    assert compared.results.config["cv"] == results.config["cv"]


def test_the_result_shows_itself_as_a_table_and_a_plot(compared):
    best = f"{compared.summary.corrected.max():.1f}"
    assert "<table" in compared._repr_html_()
    assert all("With Drop" in shown for shown in (compared._repr_html_(), repr(compared)))
    assert best[:-1] in repr(compared)
    assert "With Drop" in [label.get_text() for label in compared.plot().axes[0].get_yticklabels()]


def test_the_winner_predicts_raw_rows(compared):
    fresh = messy_table(300, 1)
    best = compared.summary.set_index("model").corrected.idxmax()
    assert compared.best_estimator is compared.estimator(best)
    assert compared.estimator("relm") is compared.estimator("Ridge ELM")
    assert (
        np.mean(compared.best_estimator.predict(fresh.drop(columns=["churn", "spend"])) == fresh.churn) > 0.7
    )
    with pytest.raises(UserError, match="unknown model 'svm'"):
        compared.estimator("svm")


def test_a_report_goes_only_where_it_destroys_nothing(compared, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", save_one_pixel)
    assert "With Drop" in compared.report(tmp_path / "run").read_text(encoding="utf-8")
    assert list(load_results(tmp_path / "run").summary.corrected) == list(compared.summary.corrected)
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(UserError, match="already holds"):
        compared.report(tmp_path)


def test_a_class_from_a_notebook_runs_in_workers_and_its_edits_count(tmp_path, monkeypatch):
    notebook = {"__name__": "__main__", "SIGN": 1}
    exec(NOTEBOOK, notebook)
    monkeypatch.setattr(sys.modules["__main__"], "Centroids", notebook["Centroids"], raising=False)

    def run():
        models = {"ELM": "relm", "Mine": (notebook["Centroids"](), {"power": np.arange(1, 3)})}
        return elmbench.compare(X, Y, models, **QUICK | {"cache": True, "cache_dir": tmp_path}).results

    results = run()
    assert results.config["focus"] == "Mine"
    assert results.parameters("data", "Mine") in ({"power": 1}, {"power": 2})
    assert results.summary.corrected[1] > 70
    notebook["SIGN"] = -1
    assert run().summary.corrected[1] < 20


def test_groups_stay_together_and_another_hydra_application_is_left_alone():
    person = np.repeat(np.arange(30), 4)
    rng = np.random.default_rng(0)
    features = rng.normal(size=(30, 5))[person] + rng.normal(0, 0.01, (120, 5))
    with hydra.initialize(**VERSION):
        surrounding = GlobalHydra.instance().hydra
        apart, together = (
            elmbench.compare(features, person % 2, ["relm"], groups, **QUICK).summary.corrected[0]
            for groups in (None, person)
        )
        assert GlobalHydra.instance().hydra is surrounding
    assert apart > 90
    assert together < 70


def test_test_rows_in_any_form_get_the_score_that_the_command_gives_their_file(table, lab):
    test = messy_table(40, 1).drop(columns="spend")
    table.to_csv(lab.folder / "train.csv", index=False)
    test.to_csv(lab.folder / "test.csv", index=False)
    protocol = ["experiment=choose", "cv.folds=3", "cv.repeats=1", "cv.resamples=50", "n_jobs=1"]
    expected = lab.compute(
        "data=train.csv", "test=test.csv", "target=churn", "model=ridge", *protocol
    ).summary
    features = table.drop(columns="churn")
    for given in (test, (test.drop(columns="churn"), test.churn.to_numpy()), lab.folder / "test.csv"):
        result = elmbench.compare(features, table.churn, ["ridge"], test=given, **QUICK)
        assert result.results.cases["data"].n_test == 40
        assert result.summary.corrected[0] == expected.corrected[0]


def test_a_model_of_arrays_predicts_a_file_by_position_with_or_without_a_header(lab, monkeypatch):
    monkeypatch.setattr("elmbench.report.report.Report.write", lambda report, folder: [])
    result = elmbench.compare(X, Y, ["relm"], np.arange(len(Y)) // 2, **QUICK)
    result.report(lab.folder / "run")
    for header in (False, True, [f"sensor {column}" for column in range(X.shape[1])]):
        pd.DataFrame(X).to_csv(lab.folder / "new.csv", index=False, header=header)
        lab.run("predict", "run", "new.csv")
        written = pd.read_csv(lab.folder / "predictions.csv")
        assert list(written.prediction) == list(result.best_estimator.predict(X))


def test_an_estimator_without_sample_weights_is_balanced_by_repeats_and_gives_probabilities(monkeypatch):
    monkeypatch.setattr("elmbench.study.workers.LocalPool.run", run_in_this_process)
    features = np.random.default_rng(0).normal(size=(200, 2))
    rare = features[:, 0] > 1.1
    result = elmbench.compare(features, rare, ["lda"], keep=["x1"], **QUICK)
    assert result.results.config["metric"] == "balanced_accuracy"
    assert_allclose(result.best_estimator["model"]._network.estimator.priors_, 0.5, atol=0.01)
    bagged = BaggingClassifier(n_estimators=2), {"estimator": [tree := DecisionTreeClassifier()]}
    models = {"codes": OutputCodeClassifier(tree), "bagged": bagged}
    result = elmbench.compare(X, Y, models, **QUICK)
    assert_allclose(result.estimator("codes").predict_proba(X).sum(axis=1), 1)
    assert tree.random_state is None


def run_in_this_process(pool, tasks):
    return ((task, pool.work_item(task).run(task.case.dataset)) for task in tasks)


def test_an_order_chooses_the_point_for_a_given_split_and_refuses_groups(table):
    past, future = np.split(table.sort_values("joined").index, [90])
    result = elmbench.compare(
        table.loc[past], "churn", ["ridge"], test=table.loc[future], order="joined", **QUICK
    )
    case = result.results.cases["data"]
    assert (case.protocol, case.order, case.n_test) == ("given", "joined", 30)
    with pytest.raises(UserError, match="groups would have no effect"):
        elmbench.compare(table, "churn", ["ridge"], np.arange(120) // 4, order="joined", **QUICK)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metrik": "r2"}, "Did you mean 'metric'"),
        ({"metric": "r2"}, "doesn't suit"),
        ({"cv": {"repeat": 1}}, "Did you mean 'repeats'"),
        ({"cv": 5}, "holds other settings"),
        ({"grid": {"lam": [1]}}, "grid.lam would have no effect"),
        ({"model": {"svm": {"grid": {"C": [1]}}}}, "unknown model of this run 'svm'"),
        ({"data": "my.csv"}, "about other data"),
        ({"test": (np.hstack([X, X]), Y)}, "The X of test has"),
        ({"focus": "mine"}, "unknown focus"),
        ({"models": ["rlem"]}, "Did you mean 'relm'"),
        ({"models": []}, "at least one model"),
        ({"models": {"Mine": KNeighborsClassifier}}, "Each model must be"),
        ({"models": {"Mine": (KNeighborsClassifier(), {"k": [1]})}}, "model Mine: .*'?k'?"),
    ],
)
def test_a_fault_is_refused_as_the_command_refuses_it(arguments, message):
    with pytest.raises(UserError, match=message):
        elmbench.compare(X, Y, **{"models": ["relm"]} | QUICK | arguments)
