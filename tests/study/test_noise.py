"""Noise trains the models and chooses their points, and never reaches a score."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from elmbench import Model, compare
from elmbench.analysis.bootstrap import resample
from elmbench.engine.seeds import named_rng
from elmbench.errors import UserError
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.noise import noisy_labels, with_noisy_features
from elmbench.study.plan import plan_cases
from elmbench.study.task import open_fold
from tests.samples import blobs, dataset, run

DATA = dataset(*blobs(90))
NEIGHBOURS = [1, 5, 25]
KNN = Model(estimator="sklearn.neighbors.KNeighborsClassifier", grid={"n_neighbors": NEIGHBOURS})
CV = CrossValidationConfig(folds=3, repeats=2, resamples=30)
QUIET = {"cache": False, "verbose": False, "cv": {"repeats": 1, "resamples": 20}}


def config(**settings):
    return Config(model={"knn": KNN}, cv=CV, scale="none", **settings)


def test_a_repeat_flips_its_share_of_the_labels_once_and_keeps_the_clean_folds():
    clean, low, high = plan_cases(config(label_noise=[0, 0.1, 0.4]), [DATA])
    flipped = [noisy_labels(DATA, case.settings, 0) != DATA.labels for case in (clean, low, high)]
    assert [rows.sum() for rows in flipped] == [0, 9, 36]
    assert flipped[2][flipped[1]].all()
    assert (noisy_labels(DATA, high.settings, 0) != noisy_labels(DATA, high.settings, 1)).any()
    for split, same in zip(high.splits, clean.splits, strict=True):
        assert_array_equal(split.test, same.test)
        fold = open_fold(DATA, split, replace(high.settings, balance_classes=True))
        assert_array_equal(fold.train.targets, noisy_labels(DATA, high.settings, split.repeat)[split.train])
        assert_allclose(np.bincount(fold.train.targets, fold.train.weights), 20)


def test_the_corrected_score_chooses_on_noisy_labels_and_scores_on_clean_ones():
    settings = config(label_noise=[0.4])
    [case], [row] = plan_cases(settings, [DATA]), run(settings, DATA).summary.itertuples()
    X, y = DATA.features, DATA.labels
    agrees, is_right = np.zeros((2, len(NEIGHBOURS), len(y)))
    for split in case.splits:
        noisy = noisy_labels(DATA, case.settings, split.repeat)
        for point, k in enumerate(NEIGHBOURS):
            predicted = KNeighborsClassifier(k).fit(X[split.train], noisy[split.train]).predict(X[split.test])
            agrees[point, split.test] += predicted == noisy[split.test]
            is_right[point, split.test] += predicted == y[split.test]
    draws = resample(y, case.units, CV.resamples, named_rng(0, "bootstrap"))
    expected = np.mean([is_right[(agrees @ draw).argmax(), draw == 0].mean() / 2 for draw in draws])
    assert row.corrected == pytest.approx(100 * expected)
    assert row.n_neighbors == NEIGHBOURS[agrees.sum(axis=1).argmax()]
    assert row.best_on_test == pytest.approx(100 * is_right.mean(axis=1).max() / 2)
    assert (row.label_noise, row.feature_noise) == (0.4, 0)


def test_feature_noise_has_each_features_spread_and_spares_test_rows_and_categories():
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(size=(2000, 2)) * [1, 50], rng.integers(3, size=2000)])
    data = dataset(features, np.arange(2000) % 2, categorical=(2,))
    [case] = plan_cases(config(feature_noise=[0.5]), [data])
    first, second = (
        with_noisy_features(data, case.settings, split).features - features for split in case.splits[:2]
    )
    assert not first[case.splits[0].test].any()
    assert first[case.splits[0].train].any(axis=1).mean() == pytest.approx(0.5, abs=0.03)
    assert_allclose(first[first.any(axis=1)].std(axis=0), [1, 50, 0], rtol=0.1)
    in_both = np.intersect1d(case.splits[0].train, case.splits[1].train)
    assert_array_equal(first[in_both], second[in_both])


def test_no_noise_is_the_plain_study_and_a_numeric_target_refuses_label_noise():
    X, y = blobs(60)
    levels = compare(X, y, "relm", label_noise=[0, 0.4], feature_noise=0, **QUIET).summary
    assert levels.corrected[0] == compare(X, y, "relm", **QUIET).summary.corrected[0] > levels.corrected[1]
    with pytest.raises(UserError, match=r"label_noise would have no effect, because .* numeric target"):
        compare(X[:, 1:], X[:, 0], "relm", label_noise=0.1, **QUIET)
    with pytest.raises(UserError, match="label_noise can't be 10"):
        compare(X, y, "relm", label_noise=10, **QUIET)
