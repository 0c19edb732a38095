from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler, normalize

from elmbench.data.dataset import Dataset
from elmbench.data.encoder import Encoder, prepare


@pytest.mark.parametrize("scale", ["none", "standard", "range", "unit"])
def test_the_encoder_agrees_with_scikit_learn_and_with_the_folds(scale):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=40), rng.integers(0, 3, 40), rng.normal(5, 3, 40)])
    rows[rng.random(rows.shape) < 0.1] = np.nan
    rows[-1, 1] = 7
    numbers = SimpleImputer(strategy="median").fit(rows[:30, ::2]).transform(rows[:, ::2])
    if scale == "standard":
        numbers = StandardScaler().fit(numbers[:30]).transform(numbers)
    elif scale != "none":
        numbers = (numbers - numbers[:30].min()) / np.ptp(numbers[:30])
    codes = np.nan_to_num(rows[:, [1]], nan=-1)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(codes[:30]).transform(codes)
    expected = np.hstack([numbers, one_hot])

    encoded = Encoder.fit(rows[:30], (1,), scale).transform(rows)
    assert_allclose(encoded, normalize(expected) if scale == "unit" else expected, atol=1e-12)
    dataset = Dataset("rows", rows, np.arange(40) % 2, ("a", "b"), categorical=(1,))
    split = SimpleNamespace(train=np.arange(30), test=np.arange(30, 40))
    assert_array_equal(np.vstack(prepare(dataset, split, scale)), encoded)


def test_own_data_gets_a_column_for_the_gaps_of_each_number_that_has_some_in_training():
    nan = np.nan
    rows = np.array([[1, nan, 5, nan], [nan, 0, 6, nan], [1, 1, 7, nan], [nan, 0, nan, 2], [1, 1, 8, nan]])
    split = SimpleNamespace(train=np.arange(3), test=np.arange(3, 5))
    named = Dataset("rows", rows, np.arange(5) % 2, ("a", "b"), categorical=(1,))
    own = replace(named, is_own=True)
    plain, marked = (np.vstack(prepare(dataset, split, "standard")) for dataset in (named, own))
    assert_array_equal(marked, np.column_stack([plain, [0, 1, 0, 1, 0]]))
    assert own.digest != named.digest


def test_only_the_commonest_values_of_a_category_get_a_column_and_a_table_keeps_them_all():
    codes = np.arange(150.0).repeat([2] * 50 + [4] * 100)[:, None]
    encoded = Encoder.fit(codes, (0,), "standard").transform(codes)
    assert_array_equal(encoded, codes == np.arange(50, 150))
    assert_array_equal(Encoder.fit(codes, (0,), "table").transform(codes), codes)


@pytest.mark.parametrize("scale", ["none", "standard", "range"])
def test_a_column_that_varies_only_by_rounding_in_a_training_part_is_silenced(scale):
    train = np.array([[0.3, 1e15, 1e-20], [0.1 + 0.2, 1e15 + 1, 2e-20]])
    encoded = Encoder.fit(train, (), scale).transform(np.array([[0.31, 1e15, 1e-20], [5, 1e15 + 1, 2e-20]]))
    assert_array_equal(encoded[0] != encoded[1], [False, True, True])
