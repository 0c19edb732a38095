import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from elmbench import load_dataset
from elmbench.data.frames import dataset_from_arrays
from elmbench.settings.config import DataOptions
from elmbench.winner import refit
from tests.samples import messy_table


@pytest.mark.parametrize("target", ["churn", "spend"])
def test_a_frame_gives_the_dataset_of_its_file(target, load_text):
    text = messy_table(80, seed=0).to_csv(index=False)
    digest = load_text(text, target=target).digest
    plain = pd.read_csv(io.StringIO(text))
    typed = plain.convert_dtypes().astype({"plan": "category"}).assign(joined=pd.to_datetime(plain.joined))
    for frame in (plain, typed):
        assert dataset_from_arrays(frame.drop(columns=target), frame[target]).digest == digest
    assert dataset_from_arrays(plain, target).digest == digest


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, np.ndarray.tolist])
@pytest.mark.parametrize("classes", [[2, 10], ["10", "9"], [False, True], ["a", "b"]])
def test_arrays_keep_their_values_and_their_classes(form, classes):
    X, y = np.random.default_rng(0).normal(size=(12, 3)), np.resize(classes, 12)
    dataset = dataset_from_arrays(form(X), y, groups=np.arange(12) // 3)
    assert_array_equal(dataset.features, X)
    assert_array_equal(dataset.groups, np.arange(12) // 3)
    assert [dataset.schema.class_values[label] for label in dataset.labels] == y.tolist()


def test_faulty_arrays_are_refused(refusal):
    X = np.eye(4)
    assert "X has 4 rows" in refusal(dataset_from_arrays, X, [0, 1])
    assert "a column per feature" in refusal(dataset_from_arrays, X[0], [0, 1, 0, 1])
    assert "sheet=" in refusal(dataset_from_arrays, X, [0, 1, 0, 1], None, DataOptions(sheet="one"))


def test_classes_that_are_fractions_come_back_as_numbers():
    y = np.resize([0.5, 1.5], 20)
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (20, 2))
    model = refit(dataset_from_arrays(X, y), LogisticRegression())
    assert (model.predict(X).tolist(), model.classes_.tolist()) == (y.tolist(), [0.5, 1.5])
    assert clone(model).fit(X, y).score(X, y) == 1


def test_load_dataset_gives_arrays_for_anything_that_names_one_dataset(tmp_path, refusal):
    assert load_dataset("iris")[1][0] == "Iris-setosa"
    (tmp_path / "t.csv").write_text("town,size,patient,label\nOslo,1.5,7,2\nBern,,7,5\nOslo,3,8,5\n")
    with pytest.warns(UserWarning, match="has groups"):
        X, y = load_dataset(tmp_path / "t.csv")
    assert_array_equal(X, [[1.5, 0, 1], [np.nan, 1, 0], [3, 0, 1]])
    assert y.tolist() == [2, 5, 5]
    assert "several datasets" in refusal(load_dataset, "suite:uci-small")
