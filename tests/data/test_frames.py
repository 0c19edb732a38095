import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from elmbench import ELMClassifier, ELMClassifierCV, ELMRegressor, load_dataset
from elmbench.data.frames import dataset_from_arrays
from elmbench.settings.config import DataOptions
from elmbench.winner import read_dataset, refit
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


def test_a_frame_loses_the_totals_and_the_margin_that_its_file_loses(load_text):
    rows = "".join(f"{n % 7},{n % 5},{'ab'[n % 2]},{9 if n == 3 else ''}\n" for n in range(35))
    text = f"shops,farms,kind,\n{rows}105,70,Totale,\n"
    dataset = dataset_from_arrays(pd.read_csv(io.StringIO(text)), "kind")
    assert (dataset.features.shape, dataset.schema.class_values) == ((35, 2), ["a", "b"])
    assert dataset.digest == load_text(text, target="kind").digest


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


def test_the_readers_check_their_settings_as_the_command_does(tmp_path, refusal):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), columns=["a", "b", "ab"])
    frame.assign(grade=np.resize([1, 2, 3], 12)).to_csv(path := tmp_path / "t.csv", index=False)
    assert read_dataset(path, ignore="ab", target=4).dropped == ("ab",)
    assert load_dataset("iris", offline=True)[0].shape == (150, 4)
    for source in (path, "iris"):
        assert "Did you mean 'regression'" in refusal(load_dataset, source, task="Regression")
        assert "Did you mean 'target'" in refusal(load_dataset, source, traget="a")
        assert "true or false" in refusal(load_dataset, source, header="no")
        assert "'n_jobs'" in refusal(load_dataset, source, n_jobs=2)
    assert "unknown task" in refusal(dataset_from_arrays, frame, "a", spec=DataOptions(task="Regression"))


def visits(n_patients=20):
    """Three rows for each patient, whose labels have nothing to do with the features."""
    random = np.random.default_rng(0)
    patients = pd.Index(np.repeat(np.arange(n_patients), 3) + 100, name="patient_id")
    X = pd.DataFrame(random.normal(size=(len(patients), 2)), patients, ["a", "b"])
    return X, pd.Series(np.repeat(random.integers(0, 2, n_patients), 3), patients, name="ill")


MIXED_ORDER = np.random.default_rng(1).permutation(60)  # so that no date gives the label away
INDEXES = {
    "patient_id": visits()[0].index,
    "day": pd.date_range("2024-01-01", periods=60, name="day")[MIXED_ORDER],
    "index": pd.date_range("2024-01-01", periods=60)[MIXED_ORDER],
    "index of months": pd.period_range("2020-01", periods=60, freq="M")[MIXED_ORDER],
    "index of text": pd.date_range("2024-01-01", periods=60).astype(str)[MIXED_ORDER],
    "row": pd.RangeIndex(5, 125, 2, name="row"),
    "patient_id and visit": pd.MultiIndex.from_product([range(20), [*"abc"]], names=["patient_id", "visit"]),
}


@pytest.mark.parametrize("kind", INDEXES)
def test_a_named_or_dated_index_is_a_column_in_a_frame_and_in_parquet(kind, tmp_path, load):
    X, y = visits()
    frame = X.assign(ill=y.to_numpy()).set_axis(INDEXES[kind])
    frame.to_parquet(tmp_path / "t.parquet")
    expected = dataset_from_arrays(frame.reset_index(), "ill")
    assert expected.schema.file.names[0] == kind.split()[0]
    for dataset in (dataset_from_arrays(frame, "ill"), load(tmp_path / "t.parquet", target="ill")):
        assert (dataset.digest, dataset.schema.file.names) == (expected.digest, expected.schema.file.names)
        assert dataset.schema.class_values == [0, 1]


def test_patients_in_the_index_are_the_groups_even_without_column_names():
    X, y = visits()
    for frame in (X, X.set_axis([0, 1], axis=1), X.assign(patient_id=X.index)):
        dataset = dataset_from_arrays(frame, y)
        assert_array_equal(dataset.groups, np.arange(60) // 3)
        assert_array_equal(dataset.features, X)


@pytest.mark.parametrize("index", [np.arange(60)[::-1] * 7, [f"2024-{row:04}" for row in range(60)]])
def test_an_index_without_a_name_or_dates_is_no_column(index):
    X, y = visits()
    assert dataset_from_arrays(X.set_axis(index), y.to_numpy()).schema.file.names == ["a", "b", "y"]


def test_the_index_is_a_column_of_the_rows_to_predict():
    X, y = visits()
    dated = X.set_axis(INDEXES["day"])
    model = refit(dataset_from_arrays(dated, y.to_numpy()), LogisticRegression())
    assert_array_equal(model.predict_proba(dated), model.predict_proba(dated.reset_index()))
    model = refit(dataset_from_arrays(X.to_numpy(), y), LogisticRegression())
    assert_array_equal(model.predict_proba(dated), model.predict_proba(X.to_numpy()))


@pytest.mark.parametrize("index", [pd.RangeIndex(60), *INDEXES.values()])
def test_rows_in_another_order_than_their_labels_are_refused(index, refusal):
    X, y = (values.set_axis(index) for values in visits())
    other = X.sort_values("a")
    assert "X and y have the same index labels" in refusal(dataset_from_arrays, other, y)
    assert "X and groups have" in refusal(dataset_from_arrays, other, y.to_numpy(), y)
    assert "X and the y of test have" in refusal(dataset_from_arrays, X, y, test=(other, y))


def test_rows_match_by_position_where_the_indexes_agree_or_differ_in_their_labels():
    X, y = (values.reset_index(drop=True) for values in visits())
    X = X.sort_values("a")
    y = y.loc[X.index]
    for labels in (y, y.tolist(), y.set_axis(range(100, 160))):
        assert_array_equal(dataset_from_arrays(X, labels).labels, y)


@pytest.mark.parametrize("estimator", [ELMClassifier(), ELMClassifierCV(), ELMRegressor()], ids=repr)
def test_estimators_refuse_rows_in_another_order_than_their_labels(estimator):
    X, y = visits()
    fitted = clone(estimator).fit(X, y)
    assert fitted.score(X, y) == fitted.score(X, y.to_numpy())
    for call in (fitted.fit, fitted.score):
        with pytest.raises(ValueError, match="X and y have the same index labels"):
            call(X.sort_values("a"), y)


def test_a_refitted_pipeline_refuses_rows_in_another_order_than_their_labels():
    X, y = visits()
    model = refit(dataset_from_arrays(X, y), LogisticRegression())
    with pytest.raises(ValueError, match="X and y have the same index labels"):
        clone(model).fit(X.sort_values("a"), y)
