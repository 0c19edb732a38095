import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from elmbench.data.description import describe

N = 120
RANDOM = np.random.default_rng(0)
ROW = np.arange(N)
SORTED = pd.DataFrame({"x": RANDOM.normal(size=N).round(3), "label": np.repeat(["a", "b"], N // 2)})
KINDS = {
    "n": lambda rng: rng.normal(size=N).round(3),
    "c": lambda rng: rng.choice(["p", "q", "r"], N),
    "b": lambda rng: rng.integers(0, 2, N),
}


@pytest.fixture
def load_frame(load_text):
    return lambda frame, **settings: load_text(frame.to_csv(index=False), **settings)


def table(**kinds):
    """Columns of numbers (n), of three categories (c), or of zeros and ones (b)."""
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: KINDS[kind](rng) for name, kind in kinds.items()})


@pytest.mark.parametrize(
    ("frame", "target", "label"),
    [
        (table(Class="c", a="n", sex="b"), None, "Class"),
        (table(a="b", OUTCOME="n", sex="c"), None, "OUTCOME"),
        (table(kind="b", a="n", b="n"), None, "kind"),
        (table(a="n", b="n", kind="c").assign(patient=ROW % 6)[["patient", "a", "b", "kind"]], None, "kind"),
        (table(x="n", y="n", z="n", activity="c"), None, "activity"),
        (table(x="n", y="n"), None, "y"),
        (table(**{"# class": "b", "a": "n", "sex": "b"}), None, "# class"),
        (table(a="n").assign(lip=np.where(ROW < 4, 1, 0.48), site=table(c="c").c), None, "site"),
        (table(letter="c").assign(width=ROW % 16, height=ROW % 15), None, "letter"),
        (table(a="c", b="c", c="c"), "first", "a"),
        (table(a="c", b="c", c="c"), "2", "b"),
        (table(a="c", b="c", c="c"), "last", "c"),
        (table(last="c", b="c", c="c"), "last", "last"),
    ],
)
def test_the_label_is_found(frame, target, label, load_frame):
    assert load_frame(frame, target=target).target == label


@pytest.mark.parametrize(
    ("frame", "candidates"),
    [
        (table(a="n", arrived="b", b="n", port="c"), "arrived, port"),
        (table(label="b", a="n", target="b"), "label, target"),
        (table(a="n", kind="c", b="n"), "a, kind, b"),
        (table(a="n", b="n", c="n"), "a, c"),
        (table(sex="c", a="n").assign(rings=ROW % 25 + 1), "sex, rings"),
        (table(a="n").assign(dose=ROW % 3 + 0.5, sex=ROW % 2), "dose, sex"),
    ],
)
def test_a_label_in_doubt_stops_the_run(frame, candidates, load_frame, refusal):
    assert f"one of: {candidates}. Pass target=" in refusal(load_frame, frame)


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
        (["APAC", "NA", "LATAM"], ("APAC", "LATAM", "NA")),
        (["EU", "NA", "Other"], ("EU", "NA", "Other")),
        (["eu", "na", "sa"], ("eu", "na", "sa")),
        (["K", "Na", "Ca"], ("Ca", "K", "Na")),
        (["cat", "na", "dog"], ("cat", "dog")),
        (["AML", "NA", "healthy"], ("AML", "healthy")),
        (["TRUE", "NA", "FALSE"], ("FALSE", "TRUE")),
        (["1.10", "1.1", "1.2"], ("1.1", "1.10", "1.2")),
        (["01", "1", "1.000e+00"], ("01", "1")),
        (["+", "-"], ("+", "-")),
        (["None", "mild"], ("mild", "None")),
    ],
)
def test_classes(labels, classes, load_frame):
    assert load_frame(SORTED[["x"]].assign(kind=np.resize(labels, N)), target="kind").classes == classes


@pytest.mark.parametrize("gap", ["", "?", "NA", "-"])
def test_rows_without_a_label_are_dropped_and_named(gap, load_frame):
    dataset = load_frame(SORTED.assign(label=SORTED.label.mask(ROW == 3, gap)))
    assert_array_equal(dataset.features, SORTED[["x"]].drop(3))
    assert "dropped 1 row with a missing label: 5" in dataset.notes


CODES = RANDOM.integers(0, 15, N)
SIGNAL = RANDOM.normal(size=N)


@pytest.mark.parametrize(
    ("name", "values", "feature", "task", "is_regression"),
    [
        ("price", SIGNAL.round(2), None, "auto", True),
        ("price", [f"${value:.2f}" for value in 9 + SIGNAL], None, "auto", True),
        ("dose", np.resize([0.5, 1.5, 2.5], N), None, "auto", True),
        ("age", np.rint(45 + 8 * SIGNAL), None, "auto", True),
        ("score", CODES + (CODES > 7), None, "auto", True),
        ("letter", ROW % 15, None, "auto", False),
        ("label", CODES, CODES + SIGNAL, "auto", False),
        ("category_id", CODES**2, None, "auto", False),
        ("class", SIGNAL.round(1), None, "auto", True),
        ("class", np.rint(100 + 20 * SIGNAL), None, "auto", True),
        ("species_id", ROW % 60 * 7, None, "auto", False),
        ("species_id", np.maximum(ROW, 100) * 7, None, "auto", False),
        ("wait", [f"{row // 60}h {row % 60}m" for row in ROW], None, "auto", True),
        ("term", np.resize(["1 day", "2 days", "1 week"], N), None, "auto", False),
        ("lines of code", CODES**2, None, "auto", True),
        ("stars", CODES % 5, None, "auto", False),
        ("dose", np.resize([0.5, 1.5], N), None, "auto", False),
        ("stars", CODES % 5, None, "regression", True),
        ("score", CODES, CODES + SIGNAL, "classification", False),
    ],
)
def test_the_task_follows_the_label_and_is_printed(name, values, feature, task, is_regression, load_frame):
    frame = pd.DataFrame({"a": SORTED.x if feature is None else feature, name: values})
    dataset = load_frame(frame, target=name, task=task)
    assert dataset.is_regression == is_regression
    assert f"the task is {'regression' if is_regression else 'classification'}" in describe(dataset)


def test_a_declared_nominal_label_is_classes(load_text):
    header = "@relation r\n@attribute a real\n@attribute dose {0.5,1.5,2.5}\n@data\n"
    assert load_text(header + "1,0.5\n2,1.5\n4,2.5\n", "dose.arff").classes == ("0.5", "1.5", "2.5")


ONE_HOT = pd.get_dummies(ROW % 3, prefix="is", dtype=int)


@pytest.mark.parametrize(
    ("frame", "target", "copies"),
    [
        (SORTED.assign(code=ROW // 60), "label", ["code"]),
        (SORTED.assign(name=SORTED.label.map({"a": "ill", "b": "well"}).mask(ROW == 3)), "label", ["name"]),
        (SORTED.assign(cents=SORTED.x * 100), "x", ["cents"]),
        (SORTED[["x"]].join(ONE_HOT), "is_2", ["is_0", "is_1"]),
        (SORTED.assign(label=ROW % 3).join(ONE_HOT), "label", ["is_0", "is_1", "is_2"]),
    ],
)
def test_the_label_among_the_features_stops_the_run(frame, target, copies, load_frame, refusal):
    assert f'"ignore=[{",".join(copies)}]"' in refusal(load_frame, frame, target=target)
    assert load_frame(frame, target=target, ignore=copies).dropped == tuple(copies)
    assert load_frame(frame, target=target, keep=copies).dropped == ()


@pytest.mark.parametrize(
    ("frame", "target"),
    [
        (SORTED.assign(sign=(ROW // 60) ^ (ROW == 3)), "label"),
        (SORTED.assign(near=SORTED.x + SIGNAL / 10), "x"),
        (SORTED.assign(label=ROW % 3).join(ONE_HOT[["is_0"]]), "label"),
    ],
)
def test_a_strong_feature_is_kept(frame, target, load_frame):
    assert load_frame(frame, target=target).features.shape == (N, 2)


@pytest.mark.parametrize(
    ("frame", "settings", "cause"),
    [
        (SORTED, {"target": "diagnosis"}, "has no column 'diagnosis'. Its columns are: x, label."),
        (SORTED, {"target": "3"}, "has no column '3'"),
        (SORTED, {"target": "label", "groups": "label"}, "both target and groups"),
        (SORTED, {"task": "regression"}, "task=regression needs numbers"),
        (
            SORTED.assign(label=None, score=CODES),
            {"target": "score"},
            "task=regression or task=classification",
        ),
        (SORTED.assign(label=[*ROW[1:] % 3, "l"]), {}, "1 cell with no number (such as 'l' in row 121)"),
        (SORTED.assign(label=[*SIGNAL[1:], "ca. 2"]), {}, 'pass "missing=[ca. 2]"'),
        (SORTED.assign(label=SIGNAL), {"task": "classification"}, "pass task=regression"),
        (SORTED.assign(label="a"), {}, "single class 'a'"),
        (SORTED.assign(label=None), {}, "is empty in 120 of 120 rows"),
        (SORTED.assign(label=np.resize([1, np.inf], N)), {}, "infinite"),
        (SORTED.assign(label=[f"note {row}" for row in ROW]), {}, "too many to be classes"),
        (SORTED.assign(x=1.5), {}, "all its rows are identical"),
        (SORTED.assign(x=ROW), {}, "no column is left to learn from; dropped x"),
    ],
)
def test_a_table_that_poses_no_problem_is_refused(frame, settings, cause, load_frame, refusal):
    assert cause in refusal(load_frame, frame, **settings)


def test_a_blank_label_is_not_taken_for_padding_in_a_file_without_a_header(load_text, refusal):
    blank = table(a="n", b="n").assign(label="").to_csv(index=False, header=False)
    assert "its last column is empty" in refusal(load_text, blank, target="last")
    assert load_text(blank, target="column2").is_regression
    padded = SORTED.assign(padding="").to_csv(index=False, header=False)
    assert load_text(padded, target="last").classes == ("a", "b")


def test_a_position_counts_an_empty_column_too(load_text):
    text = table(a="n", gap="n", kind="c", sex="b").assign(gap="").to_csv(index=False, header=False)
    assert load_text(text, target="3").classes == ("p", "q", "r")
