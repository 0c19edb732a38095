from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn import metrics

from elmbench.analysis.scores import score_case
from elmbench.data.suites import suite_members
from elmbench.errors import UserError
from elmbench.settings.config import Config
from elmbench.study.plan import plan_cases
from elmbench.study.protocols import choosing_splits
from elmbench.study.records import Fit
from tests.analysis.neighbours import SIZES, fit, numeric, plan, row, run
from tests.samples import blobs, closed_form, dataset


def curve(n_rows, seed=0, **more):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n_rows, 2))
    return numeric(features, np.sin(features[:, 0]) + 0.4 * rng.normal(size=n_rows), **more)


def test_a_given_split_is_scored_once_at_the_point_that_its_training_rows_choose():
    data = dataset(*blobs(150), test_rows=np.arange(100, 150))
    _, (case,) = plan(data, cv={"folds": 4, "repeats": 2})
    outer, *inner = case.splits
    assert_array_equal(outer.train, np.arange(100))
    assert len(inner) == 8
    assert max(max(split.train.max(), split.test.max()) for split in inner) == 99
    hits = [(fit(case, split).predictions == data.labels[split.test]).sum(axis=1) for split in case.splits]
    best = np.sum(hits[1:], axis=0).argmax()
    results = run(data, cv={"folds": 4, "repeats": 2})
    found = results.summary.iloc[0]
    assert results.parameters("made_up", "knn") == {"n_neighbors": SIZES[best]}
    assert_allclose([found.corrected, found.best_on_test], [2 * hits[0][best], 2 * hits[0].max()])
    share = found.corrected / 100
    assert_allclose(found.high - found.low, 392 * np.sqrt(share * (1 - share) / 50), rtol=0.25)
    assert results.confusion["count"].sum() == results.cases["made_up"].n_test == 50


def test_ten_right_answers_do_not_prove_a_perfect_model():
    features, labels = blobs(60)
    found = row(dataset(features + 100 * labels[:, None], labels, test_rows=np.arange(10)))
    assert_allclose([found.low, found.corrected], [100 * binomtest(10, 10).proportion_ci().low, 100])


def test_the_test_rows_of_a_given_split_have_no_say_in_the_point():
    data = curve(150, test_rows=np.arange(100, 150))
    copied = np.r_[np.arange(100), np.arange(50)]  # on these near copies one neighbour would be perfect
    leaky = row(
        replace(
            data, features=data.features[copied] + 1e-9 * np.arange(150)[:, None], labels=data.labels[copied]
        )
    )
    assert leaky.best_on_test == 1
    assert leaky.n_neighbors == row(data).n_neighbors > 1


@pytest.mark.parametrize("test_rows", [None, np.arange(150, 200)])
def test_under_an_order_only_the_past_fits_and_chooses(test_rows):
    times = np.random.default_rng(0).integers(12, size=200) ** 2.0
    times[150:] += 0 if test_rows is None else 1000
    _, (case,) = plan(curve(200, order=times, test_rows=test_rows, groups=np.arange(200) % 7))
    assert len(case.scored_splits) == (5 if test_rows is None else 1)
    for split in case.splits:
        assert times[split.train].max() < times[split.test].min()
    for outer in case.scored_splits:
        choosing = choosing_splits(outer, case.splits, case.protocol)
        assert max(times[split.test].max() for split in choosing) < times[outer.test].min()


def test_the_ordered_score_equals_a_loop_that_walks_forward():
    data = curve(210, order=np.arange(210.0))
    _, (case,) = plan(data, metric="mae")
    splits = sorted(case.splits, key=lambda split: split.test[0])
    errors = np.array(
        [np.abs(fit(case, at).predictions - data.labels[at.test]).mean(axis=1) for at in splits]
    )
    walked = [errors[step, errors[:step].sum(axis=0).argmin()] for step in range(1, 6)]
    assert_allclose(row(data, metric="mae").corrected, np.mean(walked))


def test_shuffled_folds_flatter_a_random_walk_and_an_order_does_not():
    for seed in range(5):
        walks = np.random.default_rng(seed).normal(size=(300, 4)).cumsum(axis=0)
        data = numeric(walks[:, 1:], walks[:, 0])
        assert row(data).corrected > 0.6
        assert row(replace(data, order=np.arange(300.0))).corrected < 0


def test_the_ordered_interval_covers_the_truth_where_neighbours_are_alike():
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        target = rng.choice([-1, 1], size=20).repeat(14) * rng.random(20).repeat(
            14
        )  # spells of 14 equal rows
        config, (case,) = plan(numeric(rng.random((280, 1)), target, order=np.arange(280.0)), metric="mae")
        found = score_case(config, case, lambda *_: Fit(np.zeros((4, 40))))["summary"][0]
        covered.append(found["low"] < 0.5 < found["high"])
    assert np.mean(covered) >= 0.85


def test_on_noise_the_corrected_r2_is_not_above_zero():
    rng = np.random.default_rng(0)
    scores = [row(numeric(rng.normal(size=(80, 3)), rng.normal(size=80))).corrected for _ in range(20)]
    assert np.mean(scores) < 0


@pytest.mark.parametrize(
    ("metric", "plain", "best"),
    [
        ("r2", metrics.r2_score, max),
        ("rmse", metrics.root_mean_squared_error, min),
        ("mae", metrics.mean_absolute_error, min),
    ],
)
def test_regression_scores_are_in_the_targets_unit_whatever_it_is(metric, plain, best):
    data = curve(120)
    _, (case,) = plan(data, metric=metric, cv={"repeats": 2})
    truth = np.concatenate([data.labels[split.test] for split in case.splits])
    predicted = np.hstack([fit(case, split).predictions for split in case.splits])
    results = run(data, metric=metric, cv={"repeats": 2})
    found = results.summary.iloc[0]
    assert_allclose(found.best_on_test, best(plain(truth, values) for values in predicted))
    at_best = predicted[SIZES.index(found.n_neighbors)]
    assert_allclose(found["std"], np.std([*map(plain, truth.reshape(2, -1), at_best.reshape(2, -1))], ddof=1))
    assert found.low < found.corrected < found.high
    assert_allclose(found.corrected, found.best_on_test, rtol=0.1)
    baseline = plain(data.labels, np.full(120, data.labels.mean()))
    assert_allclose(results.cases["made_up"].majority_score, baseline, atol=1e-12)
    assert_array_equal(results.predicted["true"], data.labels)
    tiny = row(replace(data, labels=1e-12 * data.labels), metric=metric, cv={"repeats": 2})
    assert_allclose(tiny.corrected, found.corrected * (1 if metric == "r2" else 1e-12))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "macro_f1", "g_mean"])
def test_large_groups_give_the_score_of_the_confusion_matrix(metric):
    """Each class has one large group that is easy, and a few stray rows that are not."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(10), 50)
    groups = np.where(np.arange(500) % 50 < 40, labels, rng.integers(40, size=500))
    features = np.where(groups == labels, labels, labels + 1) % 10
    config, (case,) = plan(
        dataset(features[:, None] * 1.0, labels, groups=groups), metric=metric, cv={"resamples": 1000}
    )
    found = score_case(config, case, lambda _, split, name: Fit(np.tile(features[split.test], (4, 1))))[
        "summary"
    ][0]
    truth = 100 * metrics.balanced_accuracy_score(labels, features)
    assert_allclose([found["corrected"], found["best_on_test"], found["balanced_accuracy"]], truth, atol=1.5)


def test_a_numeric_target_leaves_out_the_models_that_need_classes_by_name():
    (case,) = plan_cases(Config(model=closed_form("relm", "mcvelm")), [curve(60)])
    assert (list(case.models), case.notes[0][-8:]) == (["relm"], ": mcvelm")
    with pytest.raises(UserError, match="mcvelm can only predict classes"):
        plan_cases(Config(model=closed_form("mcvelm")), [curve(60)])


def test_roc_auc_is_the_mean_over_the_folds():
    data = dataset(*blobs(100, n_features=2, n_classes=2, seed=3))
    _, (case,) = plan(data, metric="roc_auc")
    assert case.settings.keep_outputs
    by_fold = [
        [metrics.roc_auc_score(data.labels[split.test], outputs[1]) for outputs in fit(case, split).outputs]
        for split in case.splits
    ]
    found = row(data, metric="roc_auc")
    assert_allclose(found.best_on_test, 100 * np.mean(by_fold, axis=0).max())
    assert found.low < found.corrected < found.high <= 100
    assert abs(found.corrected - found.best_on_test) < 3


def test_the_published_protocol_chooses_on_one_split_and_scores_on_four():
    data = suite_members("uci")["glass"]()
    _, (case,) = plan(data, cv={"given_splits": True})

    def accuracy(train, test):
        split = replace(case.splits[0], train=data.published_splits[train], test=data.published_splits[test])
        return 100 * (fit(case, split).predictions == data.labels[split.test]).mean(axis=1)

    best = accuracy("tune_train", "tune_val").argmax()
    found = row(data, cv={"given_splits": True})
    assert_allclose(found.given_splits, np.mean([accuracy(f"train{k}", f"test{k}")[best] for k in range(4)]))
    assert found.corrected == row(data).corrected


def test_every_set_of_the_suite_can_be_split_and_the_smallest_scored():
    datasets = [read() for read in suite_members("uci").values()]
    _, cases = plan(*datasets, cv={"repeats": 2, "one_repeat_above": 1000})
    assert [len(case.splits) for case in cases] == [5 if len(data.labels) > 1000 else 10 for data in datasets]
    summary = run(*(data for data in datasets if len(data.labels) < 40)).summary
    assert ((summary.low <= summary.corrected) & (summary.corrected <= summary.high)).all()


@pytest.mark.parametrize(
    ("n_small", "is_own", "metric", "expected"),
    [
        (19, True, "auto", ("balanced_accuracy", True)),
        (20, True, "auto", ("accuracy", False)),
        (19, False, "auto", ("accuracy", False)),
        (19, True, "accuracy", ("accuracy", False)),
    ],
)
def test_imbalanced_data_of_ones_own_gets_balanced_accuracy(n_small, is_own, metric, expected):
    results = run(dataset(blobs(100)[0], 1 * (np.arange(100) < n_small), is_own=is_own), metric=metric)
    assert (results.config["metric"], results.cases["made_up"].class_weights) == expected


CLASSES = dataset(*blobs(60))
GIVEN, ORDERED = replace(CLASSES, test_rows=np.arange(9)), replace(CLASSES, order=np.arange(60.0))


@pytest.mark.parametrize(
    ("datasets", "settings", "message"),
    [
        ([CLASSES], {"metric": "rmse"}, "metric=rmse doesn't suit"),
        ([curve(60)], {"metric": "accuracy"}, "r2, rmse, mae"),
        ([curve(60), CLASSES], {}, "Run them apart"),
        ([curve(60)], {"class_weight": "balanced"}, "class_weight would have no effect"),
        ([curve(60)], {"cv": {"train_per_class": [2]}}, "numeric target"),
        ([numeric(CLASSES.features, np.ones(60))], {}, "one value only"),
        ([GIVEN], {"nested": True}, "nested would have no effect"),
        ([GIVEN], {"cv": {"inner_folds": 3}}, "cv.folds sets"),
        ([ORDERED], {"cv": {"train_per_class": [2]}}, "split by time"),
        ([ORDERED], {"groups": "store"}, "groups would have no effect"),
        ([replace(CLASSES, order=np.arange(60.0) % 5)], {}, "5 distinct time.*cv.folds=3"),
        ([CLASSES], {"cv": {"inner_folds": 3}}, "nested is false"),
        ([CLASSES], {"cv": {"folds": 3, "train_per_class": [2]}}, "replaces the folds"),
        ([CLASSES], {"cv": {"given_splits": True}}, "has none"),
        ([replace(CLASSES, groups=CLASSES.labels)], {}, "has 1 group"),
        ([replace(CLASSES, groups=np.arange(60) // 20)], {}, "cv.folds=3"),
    ],
)
def test_what_cannot_apply_is_refused(datasets, settings, message):
    with pytest.raises(UserError, match=message):
        plan(*datasets, **settings)
