import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from elmbench.engine.splits import assign_folds, class_counts, sample_units


def noise(rng, n_rows, n_features, levels=None):
    shape = n_rows, n_features
    features = rng.normal(size=shape) if levels is None else rng.integers(levels, size=shape) * 1.0
    return features, rng.integers(2, size=n_rows)


def flipped(rng, labels, share):
    return np.where(rng.random(len(labels)) < share, 1 - labels, labels)


COPIED = {
    "tripled": lambda rng: (*noise(rng, 100, 5), np.tile(np.arange(100), 3)),
    "tripled, one column": lambda rng: (*noise(rng, 100, 1), np.tile(np.arange(100), 3)),
    "tripled bits": lambda rng: (*noise(rng, 100, 7, 2), np.tile(np.arange(100), 3)),
    "a single copy": lambda rng: (*noise(rng, 100, 3), np.arange(101) % 100),
    "a third copied, bits": lambda rng: (*noise(rng, 300, 11, 2), np.arange(400) % 300),
    "resampled ratings": lambda rng: (*noise(rng, 200, 5, 5), rng.integers(200, size=600)),
    "twenty copies": lambda rng: (*noise(rng, 20, 3), np.tile(np.arange(20), 20)),
    "oversampled": lambda rng: (*noise(rng, 300, 2), np.r_[np.arange(300), rng.integers(5, size=300)]),
    "wide": lambda rng: (*noise(rng, 30, 500), rng.integers(30, size=90)),
}


@pytest.mark.parametrize("kind", COPIED)
@pytest.mark.parametrize("seed", range(3))
def test_a_copy_finds_no_original_in_another_unit(kind, seed):
    features, labels, originals = COPIED[kind](np.random.default_rng(seed))
    units = sample_units(features[originals], labels[originals], None)
    patterns = np.unique(features, axis=0, return_inverse=True)[1][originals]
    is_only_original = np.array([len(set(originals[patterns == pattern])) == 1 for pattern in patterns])
    assert is_only_original.mean() > 0.3
    for original in np.unique(originals[is_only_original]):
        assert np.ptp(units[originals == original]) == 0


def category(rng, label_noise, columns):
    values = rng.integers(20, size=400)
    return columns(values) * 1.0, flipped(rng, values % 2, label_noise)


def display(rng, n_rows):
    """Seven lights that show one of ten digits, each light wrong one time in ten."""
    digits, lights = (
        rng.integers(10, size=n_rows),
        np.unpackbits(np.uint8([[119, 36, 93, 109, 46, 107, 123, 37, 127, 111]]).T, axis=1),
    )
    return 1.0 * (lights[digits, 1:] ^ (rng.random((n_rows, 7)) < 0.1)), digits


CHANCE = {
    "one category": lambda rng: category(rng, 0.05, lambda values: values[:, None]),
    "one category without noise": lambda rng: category(rng, 0, lambda values: values[:, None]),
    "one-hot": lambda rng: category(rng, 0, lambda values: np.eye(20)[values]),
    "a category and its price": lambda rng: category(
        rng, 0.1, lambda values: np.column_stack([values, values**2])
    ),
    "a category and its price without noise": lambda rng: category(
        rng, 0, lambda values: np.column_stack([values, values**2])
    ),
    "one-hot and its price": lambda rng: category(
        rng, 0, lambda values: np.column_stack([np.eye(20)[values], values**2])
    ),
    "a balanced design": lambda rng: (
        np.repeat(np.arange(20.0), 20)[:, None],
        np.repeat(np.arange(20) % 2, 20),
    ),
    "ratings": lambda rng: noise(rng, 500, 4, 4),
    "bits": lambda rng: noise(rng, 300, 7, 2),
    "correlated bits": lambda rng: display(rng, 400),
}


@pytest.mark.parametrize("kind", CHANCE)
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_equal_by_chance_are_separate_samples(kind, seed):
    features, labels = CHANCE[kind](np.random.default_rng(seed))
    assert len(np.unique(features, axis=0)) < 0.7 * len(labels)
    assert_array_equal(sample_units(features, labels, None), np.arange(len(labels)))


def test_a_block_of_empty_rows_is_no_excuse_for_the_copies_beside_it():
    features, labels = noise(np.random.default_rng(0), 300, 4)
    features[:100], features[250:], labels[250:] = 0, features[200:250], labels[200:250]
    assert_array_equal(sample_units(features, labels, None), np.r_[np.arange(250), np.arange(200, 250)])


@pytest.mark.parametrize("levels", [3, 30])
def test_sparse_rows_and_gaps_give_the_same_units(levels):
    features, labels = noise(np.random.default_rng(0), 200, 3, levels)
    features, labels = features[np.arange(251) % 200], labels[np.arange(251) % 200]
    units = sample_units(features, labels, None)
    assert (units[200] == 0) == (levels == 30)
    for other in sparse.csr_array(features), sparse.csr_matrix(features), -features.astype(np.float32):
        assert_array_equal(sample_units(other, labels, None), units)
    assert_array_equal(sample_units(np.where(features == 1, np.nan, features), labels, None), units)


@pytest.mark.parametrize("seed", range(10))
def test_folds_equal_those_of_placing_one_unit_at_a_time(seed):
    rng = np.random.default_rng(seed)
    units = np.unique(rng.integers(150, size=200), return_inverse=True)[1]
    labels = np.where(rng.random(200) < 0.1, 3, units % 3)
    counts = class_counts(labels, units)
    held, expected = np.zeros((4, 4)), np.empty(len(counts), int)
    shuffled = np.random.default_rng(0).permutation(len(counts))
    for unit in np.lexsort((shuffled, counts.argmax(axis=1), -counts.sum(axis=1))):
        expected[unit] = (held @ (counts[unit] / counts.sum(axis=0) + 0.1 / 200**2)).round(14).argmin()
        held[expected[unit]] += counts[unit]
    assert_array_equal(assign_folds(labels, units, 4, np.random.default_rng(0)), expected[units])
