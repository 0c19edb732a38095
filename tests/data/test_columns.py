import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from elmbench.data.load import describe

N = 60
RANDOM = np.random.default_rng(0)
SORTED = pd.DataFrame({"x": RANDOM.normal(size=N).round(3), "kind": np.repeat(["a", "b"], N // 2)})
ROW = np.arange(N)


@pytest.fixture
def load_frame(load_text):
    return lambda frame, **settings: load_text(frame.to_csv(index=False), **settings)


def beside(name, values):
    return pd.concat([pd.DataFrame({name: values}), SORTED], axis=1)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", ROW + 1),
        ("n", 5000 - ROW),
        ("", ROW * 977),
        ("PatientID", ROW // 3),
        ("subject", ROW // 2),
        ("id", [f"{row}b" if row == 7 else str(row) for row in ROW]),
        ("Sample code number", 10**6 + ROW**3),
        ("file", [f"scan_{row}.png" for row in ROW]),
        ("animal", [f"mouse {row // 3}" for row in ROW]),
    ],
)
def test_an_identifier_is_dropped(name, values, shuffled, load_frame):
    frame = beside(name, values).sample(frac=1, random_state=0) if shuffled else beside(name, values)
    dataset = load_frame(frame)
    assert_array_equal(dataset.features, frame[["x"]])
    assert f"dropped {name}" in describe(dataset)


@pytest.mark.parametrize(
    "values",
    [
        np.cumsum(RANDOM.integers(1, 900, N)),
        np.where(ROW < 30, 1000 + ROW, 200 + ROW),
        np.where(ROW == 5, np.nan, ROW),
        ROW * 0.25,
        1.7e9 + np.cumsum(RANDOM.random(N)),
        pd.date_range("2024-01-01", periods=N),
    ],
)
def test_a_column_that_follows_the_rows_of_a_sorted_file_is_dropped(values, load_frame):
    assert_array_equal(load_frame(beside("t", values)).features, SORTED[["x"]])
    assert load_frame(beside("t", values), keep=["t"]).features.shape == (N, 2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("body mass index", RANDOM.normal(25, 3, N).round(1)),
        ("Reynolds number", RANDOM.choice(10**6, N, replace=False)),
        ("acid", RANDOM.integers(0, 50, N)),
        ("stamp", 1_700_000_000_000 + RANDOM.integers(0, 10**5, N)),
        ("length", np.sort(RANDOM.normal(size=N)).round(4)),
        ("month", ROW % 12 + 1),
        ("constant", np.ones(N)),
    ],
)
def test_a_measurement_is_kept_exactly(name, values, load_frame):
    assert_array_equal(load_frame(beside(name, values)).features[:, 0], values)


def test_the_rows_of_a_repeated_id_stay_together(load_frame):
    assert_array_equal(load_frame(beside("patient_id", ROW // 3)).groups, ROW // 3)
    assert load_frame(beside("class_id", ROW // 30)).groups is None


def test_groups_are_no_feature_and_a_row_without_one_stands_alone(load_text):
    dataset = load_text("x,kind,site\n1,a,p\n2,b,\n3,a,p\n5,b,\n", groups="site")
    assert (dataset.target, dataset.features.shape) == ("kind", (4, 1))
    assert_array_equal(dataset.groups, [0, 1, 0, 2])


@pytest.mark.parametrize(
    "levels",
    [["2", "3", "4", "5more"], ["1st", "2nd", "3rd"], ["1_1", "1_2"], ["Aa", "AA"], ["None", "mild"]],
)
def test_levels_that_resemble_numbers_or_gaps_are_categories(levels, load_frame):
    dataset = load_frame(beside("level", np.resize(levels, N)))
    assert dataset.categorical == (0,)
    assert set(dataset.features[:, 0]) == set(range(len(levels)))


def test_rare_categories_are_pooled_beyond_the_limit(load_frame):
    towns = [f"town {town}" for town in range(150) for _ in range(4 if town < 99 else 2)]
    dataset = load_frame(pd.DataFrame({"town": towns, "kind": np.resize(["a", "b"], len(towns))}))
    assert_array_equal(np.bincount(dataset.features[:, 0].astype(int)), [4] * 99 + [2 * 51])


def test_target_forgives_case_and_ignore_leaves_out(load_text):
    dataset = load_text("Tumour Type,x,y\nb,1,7\na,2,8\n", target="tumour_type", ignore=["y"])
    assert_array_equal(dataset.features, [[1], [2]])
    assert_array_equal(dataset.labels, [1, 0])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2", "2.0", "-1"], ("-1", "2", "10")),
        (["s10", "s2", "s1"], ("s1", "s2", "s10")),
        (["Yes", "Yes", "yes ", "no", "no", "No", "yes."], ("no", "Yes")),
        (["caf\u00e9", "cafe\u0301", "tea"], ("café", "tea")),
        (["EU", "NA", "SA"], ("EU", "NA", "SA")),
        (["+", "-"], ("+", "-")),
        (["None", "mild"], ("mild", "None")),
    ],
)
def test_classes(labels, classes, load_frame):
    assert load_frame(SORTED.assign(kind=np.resize(labels, N))).classes == classes


@pytest.mark.parametrize("gap", ["", "?", "NA", "-"])
def test_rows_without_a_label_are_dropped_and_named(gap, load_frame):
    dataset = load_frame(SORTED.assign(kind=SORTED.kind.mask(ROW == 3, gap)))
    assert_array_equal(dataset.features, SORTED[["x"]].drop(3))
    assert "dropped 1 row with a missing label: 5" in dataset.notes


@pytest.mark.parametrize(
    ("frame", "settings", "cause"),
    [
        (SORTED, {"target": "diagnosis"}, "has no column 'diagnosis'. Its columns are: x, kind."),
        (SORTED, {"target": "kind", "groups": "kind"}, "both target and groups"),
        (SORTED, {"target": "x"}, "is continuous"),
        (SORTED.assign(kind=RANDOM.integers(0, 90, N)), {}, "is continuous"),
        (SORTED.assign(kind="a"), {}, "single class 'a'"),
        (SORTED.assign(kind=None), {}, "is empty in 60 of 60 rows"),
        (SORTED.assign(kind=np.resize([1, np.inf], N)), {}, "infinite"),
        (SORTED.assign(kind=[f"note {row}" for row in ROW]), {}, "too many to be classes"),
        (SORTED.assign(x=1.5), {}, "all its rows are identical"),
        (SORTED.assign(x=ROW), {}, "no column is left to learn from; dropped x"),
    ],
)
def test_a_table_that_is_no_classification_problem_is_refused(frame, settings, cause, load_frame, refusal):
    assert cause in refusal(load_frame, frame, **settings)
