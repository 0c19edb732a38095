from dataclasses import replace

import pandas as pd
import pytest

from elmbench.analysis import baselines
from elmbench.analysis.results import FILE_NAME, save_results
from elmbench.analysis.scores import summarise
from elmbench.cli.compose import compose_config
from elmbench.data.suites import suite_members
from elmbench.driver import load_study
from elmbench.settings.config import Config, CrossValidationConfig, GridConfig
from elmbench.study.plan import plan_cases
from scripts.reference import as_baselines, merge
from tests.samples import closed_form, fit_all, run

RELM, DROP_RELM, MVELM = closed_form("relm", "drop_relm", "mvelm").values()
CONFIG = Config(
    model={"relm": RELM, "drop_relm": replace(DROP_RELM, base="relm"), "mvelm": MVELM},
    grid=GridConfig(c=[0.1, 10.0]),
    cv=CrossValidationConfig(repeats=1, resamples=100),
)
LENSES, BALLOONS = (suite_members("uci")[name]() for name in ("lenses", "balloons"))


@pytest.fixture(scope="module")
def fitted():
    return run(replace(CONFIG, stored_baselines=False), BALLOONS, LENSES)


@pytest.fixture
def shipped(fitted, tmp_path, monkeypatch):
    save_results(as_baselines(fitted), tmp_path / "field")
    monkeypatch.setattr(baselines, "shipped", lambda _: tmp_path)


@pytest.mark.usefixtures("shipped")
def test_only_the_new_model_is_fitted_and_the_others_get_the_scores_of_a_fit(fitted):
    config = replace(CONFIG, model=CONFIG.model | closed_form("mcvelm"))
    (case,) = plan_cases(config, [LENSES])
    new = replace(case, models=closed_form("mcvelm"))
    fits = fit_all([new])
    results = summarise(config, [case], lambda _, split, name: fits[new, split][name], {}, [], {})
    assert results.summary.stored.tolist() == [True, True, True, False]
    columns = ["model", "corrected", "low", "high", "best_on_test", "c", "point", "seconds"]
    expected = fitted.summary.query("case == 'lenses'")[columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(results.summary[columns][:3], expected)
    assert results.parameters("lenses", "drop_relm") == fitted.parameters("lenses", "drop_relm")
    assert results.pairs["first"].tolist() == ["relm", "drop_relm"]
    assert set(results.points.model) == {"mcvelm"}


@pytest.mark.usefixtures("shipped")
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"n_jobs": 7, "title": "Other", "cache": False, "metric": "accuracy"}, "relm drop_relm mvelm"),
        ({"model": {"ridge": replace(RELM, title="Ridge")}}, "ridge"),
        ({"grid": replace(CONFIG.grid, lam=[2.0])}, "relm mvelm"),
        ({"model": {"relm": replace(RELM, penalty="mcvelm")}}, ""),
        ({"stored_baselines": False}, ""),
        ({"seed": 1}, ""),
        ({"n_hidden": 5}, ""),
        ({"scale": "none"}, ""),
        ({"metric": "macro_f1", "class_weight": "none"}, ""),
        ({"class_weight": "balanced"}, ""),
        ({"nested": True}, ""),
        ({"solver": "direct"}, ""),
        ({"cv": replace(CONFIG.cv, repeats=2)}, ""),
        ({"cv": replace(CONFIG.cv, resamples=101)}, ""),
        ({"cv": replace(CONFIG.cv, given_splits=True)}, ""),
    ],
)
def test_a_stored_score_is_used_only_where_a_fit_would_give_it(changes, expected):
    config = replace(CONFIG, **changes)
    assert list(baselines.stored_rows(config, *plan_cases(config, [LENSES]))) == expected.split()


@pytest.mark.usefixtures("shipped")
def test_other_data_under_the_same_name_is_fitted():
    assert not baselines.stored_rows(
        CONFIG, *plan_cases(CONFIG, [replace(LENSES, features=-LENSES.features)])
    )


def test_a_partial_run_replaces_its_own_rows_and_keeps_the_others(fitted):
    part = run(replace(CONFIG, model={"mvelm": MVELM}, grid=GridConfig(c=[7.0])), LENSES)
    merged = merge(fitted, part)
    pd.testing.assert_series_equal(merged.summary.corrected[:5], fitted.summary.corrected[:5])
    assert (len(merged.summary), merged.parameters("lenses", "mvelm")["c"]) == (6, 7)
    assert merged.pairs.groupby("case").size().to_dict() == {"balloons": 6, "lenses": 2}
    assert list(merged.config["model"]) == list(CONFIG.model)


@pytest.mark.parametrize(
    ("experiment", "data"),
    [
        ("field", "uci/lenses"),
        ("field", "regression/servo"),
        ("delgado", "uci/lenses"),
        ("delgado", "uci/yeast"),
        ("noise", "uci/hepatitis"),
        ("imbalanced", "uci-imbalanced/zoo"),
        ("imbalanced", "uci-imbalanced/yeast"),
    ],
)
def test_the_shipped_baselines_are_those_of_todays_experiments(experiment, data):
    """If this fails, a model or a setting has changed. scripts/reference.py renews the experiment's scores."""
    config = compose_config([f"experiment={experiment}", f"data=suite:{data}"])
    for case in load_study(config).cases:
        assert sorted(baselines.stored_rows(config, case)) == sorted(case.models)


@pytest.mark.parametrize("model", ["rvfl", "rvfl_unweighted", "weighted_elm", "if_rvfl_unweighted", "svm"])
def test_a_typed_rival_on_imbalanced_data_is_the_stored_one(model):
    config = compose_config(["experiment=imbalanced", "data=suite:uci-imbalanced/zoo", f"model={model}"])
    assert list(baselines.stored_rows(config, *load_study(config).cases)) == [model]


def test_the_shipped_baselines_stay_under_two_megabytes():
    files = [
        baselines.shipped("results") / name / FILE_NAME
        for names in baselines.FOLDERS.values()
        for name in names
    ]
    assert sum(file.stat().st_size for file in files) < 2e6
