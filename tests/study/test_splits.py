import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmbench.data.encoder import prepare
from elmbench.engine.splits import Split
from elmbench.errors import UserError
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.plan import plan_cases
from tests.samples import blobs, closed_form, dataset, run


def splits_of(data, nested=False, **cv):
    (case,) = plan_cases(Config(cv=CrossValidationConfig(**cv), nested=nested), [data])
    return case.splits


@pytest.mark.parametrize("seed", range(10))
def test_folds_partition_the_rows_evenly_in_every_class(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(4), rng.integers(5, 60, 4)))
    splits = splits_of(dataset(rng.random((len(labels), 2)), labels), repeats=2)
    assert_array_equal(np.sort(np.concatenate([split.test for split in splits[:5]])), np.arange(len(labels)))
    counts = np.array([np.bincount(labels[split.test]) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1
    assert not np.array_equal(splits[0].test, splits[5].test)


@pytest.mark.parametrize("train_per_class", [[], [4]])
def test_no_split_parts_a_group_or_identical_rows(train_per_class):
    features, labels = blobs(120)
    features[100:] = features[:20]
    groups = np.arange(120) // 3
    splits = splits_of(dataset(features, labels, groups=groups), nested=True, train_per_class=train_per_class)
    outer = {(split.repeat, split.fold): split for split in splits if split.inner is None}
    assert len(splits) == 6 * len(outer)
    for split in splits:
        assert not set(groups[split.train]) & set(groups[split.test])
        assert not set(features[split.train, 0]) & set(features[split.test, 0])
        if split.inner is not None:
            assert_array_equal(np.union1d(split.train, split.test), outer[split.repeat, split.fold].train)


def test_few_per_class_trains_on_exactly_that_many():
    data = dataset(*blobs(60))
    for split in splits_of(data, train_per_class=[2]):
        assert (np.bincount(data.labels[split.train]).tolist(), len(split.test)) == ([2, 2, 2], 54)


def test_a_class_smaller_than_the_fold_count_is_named_and_runs():
    labels = np.repeat([0, 1, 2, 3], [10, 10, 3, 1])
    results = run(Config(model=closed_form("relm")), dataset(blobs(24)[0], labels))
    assert "'2' (3), '3' (1)" in results.cases["made_up"].notes[0]
    assert results.summary.low[0] <= results.summary.corrected[0] < 100 * 23 / 24
    assert results.class_scores("made_up", "relm").recall["3"] == 0


def test_rows_that_are_all_the_same_are_refused():
    with pytest.raises(UserError, match="1 distinct row"):
        splits_of(dataset(np.ones((20, 3)), np.arange(20) % 2))


@pytest.mark.parametrize("scale", ["none", "standard", "range", "unit"])
def test_test_rows_have_no_say_in_encoding_imputing_or_scaling(scale):
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(size=(30, 2)), rng.integers(0, 3, 30)])
    features[[1, 20], 0] = np.nan
    changed = features.copy()
    changed[21:] = [1e6, -1e6, 7]
    split = Split(0, 0, np.arange(20), np.arange(20, 30))
    plain, other = (
        prepare(dataset(x, np.arange(30) % 2, categorical=(2,)), split, scale) for x in (features, changed)
    )
    assert plain[0].shape == (20, 5)
    assert np.isfinite(plain[0]).all()
    assert_array_equal(plain[0], other[0])
    assert_array_equal(plain[1][0], other[1][0])
    assert not other[1][1:, 2:].any()


def test_standardising_survives_timestamps_and_constant_columns():
    seconds = np.arange(30.0)
    features = np.column_stack([seconds, seconds + 1.7e15, np.full(30, 0.1)])
    train, _ = prepare(
        dataset(features, np.arange(30) % 2), Split(0, 0, np.arange(21), np.arange(21, 30)), "auto"
    )
    assert_allclose(train.std(axis=0), [1, 1, 0])
    assert_allclose(train[:, 0], train[:, 1])
