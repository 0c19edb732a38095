"""Models that get one repeat, and CatBoost, which need not be installed."""

import sys

import numpy as np
import pandas as pd
import pytest

from elmbench.analysis.check import check_scores
from elmbench.analysis.results import load_results
from elmbench.cli.compose import compose_config
from elmbench.driver import load_study
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.report import method
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.study.plan import plan_cases
from elmbench.winner.refitting import estimator_at
from scripts.reference import protocol_for
from tests.analysis import neighbours
from tests.samples import run

SMALL = ["data=suite:uci/lenses", "model=[relm,ridge]", "cv.resamples=50", "n_jobs=1", "cache=false"]
SERVO = ["experiment=field", "data=suite:regression/servo", "n_jobs=1", "cache=false"]


@pytest.fixture
def without_catboost(monkeypatch):
    """Importing it now fails, and looking for it finds nothing."""
    monkeypatch.setitem(sys.modules, "catboost", None)


def results_of(*words):
    return load_study(compose_config(list(words))).run()


def test_a_model_with_one_repeat_has_the_scores_and_the_signature_of_a_run_with_one():
    mixed = results_of(*SMALL, "cv.repeats=2", "cv.one_repeat_for=[ridge]")
    for place, repeats in enumerate([2, 1]):
        plain = results_of(*SMALL, f"cv.repeats={repeats}")
        columns = ["corrected", "low", "high", "std", "best_on_test", "point"]
        pd.testing.assert_series_equal(mixed.summary.loc[place, columns], plain.summary.loc[place, columns])
        assert mixed.choices.signature[place] == plain.choices.signature[place]
    assert Report(mixed).cuts.endswith("Scored on one repeat only: Linear ridge.")


def test_only_the_first_repeat_is_fitted_unless_repeats_are_typed():
    for typed, expected in ([], [25, 5]), (["cv.repeats=2"], [10, 10]):
        (case,) = load_study(compose_config([*SERVO, "model=[relm,mlp]", *typed])).cases
        assert [len(case.splits_of(name)) for name in case.models] == expected


def test_a_slow_model_that_is_not_in_the_run_is_refused():
    with pytest.raises(UserError, match="unknown model of this run 'rigde'"):
        compose_config([*SMALL, "cv.one_repeat_for=[rigde]"])


def test_a_run_is_stored_if_its_own_models_had_the_experiments_repeats():
    older, today = {"cv": {"repeats": 5}}, {"cv": {"repeats": 5, "one_repeat_for": ["mlp"]}}
    assert protocol_for(["relm"], older) == protocol_for(["relm"], today)
    assert protocol_for(["mlp"], older) != protocol_for(["mlp"], today)


@pytest.mark.usefixtures("without_catboost")
def test_catboosts_stored_scores_need_no_catboost():
    results = results_of(*SERVO, "model=[relm,catboost]")
    assert results.summary.stored.tolist() == [True, True]
    assert results.summary.corrected[1] > 0.9


@pytest.mark.usefixtures("without_catboost")
def test_without_catboost_a_run_leaves_it_out_and_a_check_skips_it_and_both_say_so():
    study = load_study(compose_config([*SERVO, "model=[ridge,catboost]", "stored_baselines=false"]))
    assert "needs `pip install catboost`, so it is left out" in study.notes()[0]
    fresh = study.run()
    assert not method.left_out(View(fresh))
    check = check_scores(fresh, load_results(shipped("results") / "field_regression"))
    assert (check.compared, check.moved) == (3, [])
    assert "catboost: it needs the package catboost, which isn't installed" in check.skipped


@pytest.mark.usefixtures("without_catboost")
@pytest.mark.parametrize("words", [["model=catboost"], ["model=[relm,catboost]", "focus=catboost"]])
def test_a_run_about_catboost_needs_it(words):
    with pytest.raises(UserError, match="pip install catboost"):
        load_study(compose_config(["dataset=iris", *words]))


def test_a_perceptron_learns_a_target_in_any_unit_and_is_refitted_so():
    features = np.random.default_rng(0).normal(size=(60, 2))
    config = compose_config(["model=mlp", "model.mlp.grid.alpha=[0.3]", "cv.repeats=1", "cv.folds=2"])
    small, large = (neighbours.numeric(features, unit * (features.sum(axis=1) + 9)) for unit in (1, 1e6))
    scores = [run(config, data).summary.corrected[0] for data in (small, large)]
    assert scores[0] > 0.9 and scores[1] == pytest.approx(scores[0])
    (case,) = plan_cases(config, [large])
    estimator = estimator_at(config.model["mlp"], {"alpha": 0.3}, case.settings, large)
    assert estimator.fit(features, large.labels).score(features, large.labels) > 0.9
