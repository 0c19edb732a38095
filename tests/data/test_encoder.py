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
