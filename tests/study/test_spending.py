"""What `choose` spares on a large table, and what it never spares."""

from functools import cache

import numpy as np
import pytest

import elmbench
from elmbench.cli.compose import compose_config
from elmbench.data.frames import dataset_from_arrays
from elmbench.driver import completed_config, plan_study
from elmbench.settings.keywords import config_from_keywords

LINE_UP = ["adaptive_elm", "ridge", "boosting", "blend"]
rng = np.random.default_rng(0)


@cache
def config_of(*typed):
    return completed_config(compose_config(["experiment=choose", "dataset=iris", *typed]))


def planned(y, *typed, n_features=2, groups=None, test=None):
    dataset = dataset_from_arrays(rng.normal(size=(len(y), n_features)), y, groups, test=test)
    [case] = plan_study(config_of(*typed), [dataset], {}).cases
    return case


@pytest.mark.parametrize(("n_rows", "n_folds"), [(4000, 5), (10_000, 2), (25_000, 1)])
def test_folds_stop_once_enough_rows_are_tested_and_train_on_as_many_as_ever(n_rows, n_folds):
    case = planned(rng.normal(size=n_rows))
    assert [len(split.train) for split in case.splits] == [0.8 * n_rows] * n_folds
    assert any(f"fits {n_folds} of the 5 folds" in note for note in case.notes) == (n_folds < 5)


def test_few_groups_and_a_rare_class_keep_the_folds_that_they_need():
    rows = np.arange(25_000)
    assert len(planned(rng.normal(size=25_000), groups=rows // 10).splits) == 5
    assert len(planned(rows < 250).splits) == 2  # 50 of the rare class in each
    assert len(planned(rows < 250, "metric=accuracy").splits) == 1


def test_under_a_given_split_a_model_with_one_candidate_is_not_cross_validated():
    test = rng.normal(size=(20, 2)), np.arange(20) % 2
    case = planned(np.arange(100) % 2, test=test)
    assert [len(case.splits_of(name)) for name in LINE_UP] == [2, 11, 11, 2]
    case = planned(np.arange(25_000) % 2, test=test)
    assert [(split.inner, len(split.train)) for split in case.splits] == [(None, 25_000), (0, 20_000)]


@pytest.mark.parametrize(
    ("n_features", "n_classes", "has_trees"),
    [(20, 10, True), (20, 100, False), (500, 2, True), (1000, 2, False)],
)
def test_trees_are_left_out_of_many_columns_or_classes(n_features, n_classes, has_trees):
    case = planned(np.repeat([f"c{label}" for label in range(n_classes)], 10), n_features=n_features)
    assert list(case.models) == (LINE_UP if has_trees else LINE_UP[:2])
    assert any("left out boosting and blend" in note for note in case.notes) != has_trees


@pytest.mark.parametrize(
    ("typed", "limits"),
    [
        (["cv.folds=5"], (1000, None)),
        (["cv.repeats=1", "cv.enough_tested=50"], (1000, 50)),
        (["model=[ridge,blend]"], (None, None)),
        (["model.boosting.params.max_iter=5"], (None, None)),
    ],
)
def test_what_was_typed_is_run_in_full(typed, limits):
    assert (config_of(*typed).most_tree_work, config_of(*typed).cv.enough_tested) == limits


def test_models_from_python_and_other_experiments_are_run_in_full():
    own = config_from_keywords([elmbench.Model()], {"experiment": "choose"}, None, ["data"])[0]
    for config in own, compose_config(["dataset=iris"]):
        assert (config.most_tree_work, config.cv.enough_tested) == (None, None)


def test_the_score_and_the_error_bars_come_from_the_tested_rows_alone():
    X = rng.normal(size=(1000, 2))
    y = X[:, 0] + rng.normal(size=1000)
    result = elmbench.compare(
        X, y, ["ridge"], cv={"enough_tested": 400}, cache=False, n_jobs=1, verbose=False
    )
    held_out = result.results.held_out
    assert len(held_out) == 400
    r2 = 1 - np.mean((held_out.true - held_out.predicted) ** 2) / np.var(held_out.true)
    assert result.summary.best_on_test[0] == pytest.approx(r2)
    assert result.summary.low[0] < r2 < result.summary.high[0]
    assert "stopped once enough rows were tested" in " ".join(repr(result).split())
