"""The score of the best model allows for its being chosen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from elmbench.analysis.scores import _draw_resamples, summarise
from elmbench.analysis.statistics import points_of_chosen
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.plan import plan_cases
from elmbench.study.records import Fit
from tests.report.runs import (
    build_report,
    classes,
    invented,
    numbers,
    printed,
    rescored,
    stored,
    subset,
    tree,
)

MODELS = {f"guess{number}": tree() for number in range(9)}
CV = CrossValidationConfig(repeats=1, folds=2, resamples=200)


def scored(dataset, answers, **settings):
    """Returns the results of models that give these answers, one for each row, on every split."""
    config = Config(model=dict(list(MODELS.items())[: len(answers)]), cv=CV, **settings)
    by_name = dict(zip(config.model, answers, strict=True))
    cases = plan_cases(config, [dataset])
    results = summarise(
        config, cases, lambda _, split, name: Fit(by_name[name][None, split.test]), {}, [], {}
    )
    return results, _draw_resamples(config, cases[0])


def best_row(results):
    return results.summary.loc[results.summary.corrected.idxmax()]


@pytest.mark.parametrize("split", [{}, {"test_rows": np.arange(20, 80)}], ids=["folds", "given"])
def test_the_best_of_nine_guessers_is_expected_to_be_right_half_the_time(split):
    dataset = classes(names="ab", n_rows=80, **split)
    guesses = np.random.default_rng(0).integers(2, size=(16, 9, 80))
    winners = pd.DataFrame([best_row(scored(dataset, answers)[0]) for answers in guesses])
    assert winners.corrected.mean() > 57
    assert winners.expected.mean() == pytest.approx(50, abs=2.5)


def test_the_figure_is_that_of_choosing_a_model_on_each_resample_and_the_report_gives_it():
    dataset, rng = classes(names="ab", n_rows=80), np.random.default_rng(1)
    is_right = rng.random((9, 80)) < 0.85
    results, draws = scored(dataset, np.where(is_right, dataset.labels, 1 - dataset.labels))
    best = best_row(results)
    expected = 100 * np.mean(
        [is_right[(is_right @ draw.astype(int)).argmax()][draw == 0].mean() for draw in draws]
    )
    assert best.expected == pytest.approx(expected) and expected < best.corrected - 1
    [answer] = build_report(results).answers
    assert answer.headline == f"Use {best.model}."
    assert answer.facts[0].figure == f"{expected:.1f}%"
    assert f"its score would be {best.corrected:.1f}." in answer.facts[0].text


@pytest.mark.parametrize(("metric", "sign"), [("r2", 1), ("rmse", -1)])
def test_close_rivals_cost_the_winner_and_one_that_explodes_on_a_row_does_not(metric, sign):
    dataset = numbers(n_rows=80)
    answers = dataset.labels + np.random.default_rng(1).normal(0, 0.5, (9, 80))
    summary = scored(dataset, answers, metric=metric)[0].summary
    best = summary.loc[(sign * summary.corrected).idxmax()]
    assert 0 < sign * (best.corrected - best.expected) < 0.1

    exploding = np.where(np.arange(80) == 5, 1e6, dataset.labels)
    steady = scored(dataset, [answers[0], exploding], metric=metric)[0].summary.iloc[0]
    assert steady.expected == steady.corrected


def test_the_choice_among_scalings_counts_too():
    summary = invented({"only": 0.3}, scale=["none", "standard", "unit", "range"]).summary
    best, worst = (summary.loc[place] for place in (summary.corrected.idxmax(), summary.corrected.idxmin()))
    assert best.expected < best.corrected and worst.expected == worst.corrected


def test_results_without_the_figure_give_the_corrected_score_and_call_it_optimistic():
    results = invented({"good": 0.1, "close": 0.15})
    text = printed(replace(results, summary=results.summary.assign(expected=np.nan)))
    assert f"{results.summary.corrected.max():.1f}% is" in text and "slightly optimistic" in text


def test_across_datasets_each_is_scored_by_the_model_that_the_others_choose():
    noise = np.random.default_rng(0).normal(50, 5, (100, 4, 9))
    assert np.mean([points_of_chosen(pd.DataFrame(table)).mean() for table in noise]) == pytest.approx(
        50, abs=1
    )
    scores = {"relm": [80, 80, 70], "svm": [70, 70, 75]}
    results = rescored(subset(stored("fair"), 3, scores, name="study"), lambda at, model: scores[model][at])
    assert "76.7% is the mean" in printed(results) and "choice among models" not in printed(results)
    scores = {"relm": [80, 80], "svm": [70, 86]}
    text = printed(rescored(subset(results, 2), lambda at, model: scores[model][at]))
    assert "75.0% is the mean" in text and "its score would be 80.0." in text
