"""What a report says: the recommendation, the verdict on a focus model, and the words around its tables."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from elmbench.report.view import MODEL_FAILED, ON_EDGE, SOME_POINTS_FAILED
from tests.report.runs import (
    build_report,
    cells,
    classes,
    invented,
    numbers,
    printed,
    rescored,
    stored,
    subset,
    tables,
    tree,
)

SCORES = {"elm": 60, "relm": 70, "drop_relm": 71, "svm": 71, "forest": 80}


def study(datasets=None, models=SCORES, **settings):
    return subset(stored("fair"), datasets, models, name="study", **settings)


def test_the_answer_names_the_best_its_equals_and_a_cheaper_one():
    big = tree("Big", max_depth=[1, 2, 3])
    (answer,) = build_report(invented({"bad": 0.6, "big": 0, "small": 0}, models={"big": big})).answers
    expect, sure, cost = answer.facts
    assert answer.headline == "Use Big with max_depth=1."
    assert (expect.figure, sure.figure, cost.figure) == ("100.0%", "1 of 2", "30 ms")
    assert "from small." in sure.text and "small takes 10 ms" in cost.text


@pytest.mark.parametrize("n_datasets", [1, 2])
@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "g_mean", "roc_auc", "r2", "rmse", "mae"])
def test_a_model_is_recommended_only_if_it_beats_the_baseline(metric, n_datasets):
    is_regression = metric in ("r2", "rmse", "mae")
    datasets = [(numbers if is_regression else classes)(name) for name in "ab"[:n_datasets]]
    useless = 1.1 if is_regression else 0.7
    text = printed(invented({"one": useless, "two": useless}, *datasets, metric=metric))
    assert "No model clearly beats" in text and "Use " not in text
    assert "Use two" in printed(invented({"one": useless, "two": 0.1}, *datasets, metric=metric))


@pytest.mark.parametrize("n_datasets", [1, 2])
@pytest.mark.parametrize(("metric", "is_weighted"), [("balanced_accuracy", True), ("accuracy", False)])
def test_the_recommendation_names_class_weights(metric, is_weighted, n_datasets):
    results = invented({"good": 0.1, "bad": 0.5}, *map(classes, "ab"[:n_datasets]), metric=metric)
    assert ("balanced class weights" in build_report(results).answers[0].headline) == is_weighted


def test_few_datasets_are_said_to_be_too_few():
    assert "Too few datasets to conclude anything" in printed(study(3))


def test_a_winner_that_failed_somewhere_is_recommended_with_its_gap():
    results = rescored(study(), lambda at, model: math.nan if (at, model) == (5, "forest") else SCORES[model])
    assert "Use Random forest. It ranks first. It has no score on Iris." in printed(results)
    *_, iris, _, _, _, _, mean, _, rank = tables(results)["scores"].rows
    assert (iris[5].text, iris[5].notes) == ("failed", (MODEL_FAILED,))
    assert (mean[5].text, rank[5].text) == ("80.00", "1.00") and mean[5].notes and not mean[1].notes


@pytest.mark.parametrize("base", ["relm", "elm"])
def test_the_focus_model_leads_with_its_verdict_and_its_ablation(base):
    results = rescored(study(focus="svm"), lambda at, m: math.nan if (at, m) == (0, "svm") else SCORES[m])
    results.config["model"]["svm"] = results.config["model"]["svm"] | {"base": base}
    report = build_report(results)
    (answer,) = report.answers
    assert (
        answer.headline == "RBF SVM beats 2 rivals, loses to Random forest and can't be told from DropRELM."
    )
    assert [fact.figure for fact in answer.facts[:3]] == ["3 of 5", f"+{71 - SCORES[base]}.00", "−9.00"]
    assert report.sections[0].anchor == "focus" and "against_base" in tables(results)
    rows = cells(tables(results)["focus"])
    assert list(rows) == ["Random forest", "DropRELM", "RELM", "ELM"]
    assert list(rows["RELM"].values())[1:] == [
        "9",
        "0",
        "0",
        "+1.00",
        "[+1.00, +1.00]",
        "0.004",
        "0.004" if base == "relm" else "0.012",  # only the other three rivals are corrected for
        "better",
    ]


def test_a_focus_on_too_few_datasets_gets_no_verdict():
    results = rescored(study(3, focus="svm"), lambda at, model: SCORES[model])
    assert "RBF SVM scores better than 2 of 4 rivals, but that can't be tested here." in printed(results)
    rows = cells(tables(results)["focus"]).values()
    assert {(row["Holm p"], row["Verdict"]) for row in rows} == {("", "not tested")}


@pytest.mark.parametrize(("metric", "sign"), [("r2", "+"), ("rmse", "−")])
def test_a_focus_on_one_dataset_is_judged_by_the_paired_interval(metric, sign):
    results = invented({"good": 0.1, "mine": 0.4, "bad": 0.9}, numbers(), focus="mine", metric=metric)
    good, bad = cells(tables(results)["focus"]).values()
    assert (good["Verdict"], bad["Verdict"], bad["Wins"], bad["Mean difference"][0]) == (
        "worse",
        "better",
        "1",
        sign,
    )
    headlines = [answer.headline for answer in build_report(results).answers]
    assert headlines == ["mine beats bad and loses to good.", "Use good."]


def test_a_focus_that_failed_everywhere_leaves_the_recommendation():
    text = printed(invented({"good": 0.1, "bad": 0.5, "mine": None}, focus="mine"))
    assert "mine has no score. Use good." in text


def test_a_focus_does_not_hide_that_nothing_beats_the_baseline():
    assert "No model clearly beats" in printed(
        invented({"one": 0.7, "mine": 0.7}, classes("a"), classes("b"), focus="mine")
    )


def test_stored_scores_are_named():
    results = study(2, ["relm", "svm", "forest"])
    assert "Stored" not in printed(results)
    is_stored = (results.summary.model == "relm") | (
        results.summary.model + results.summary.case == "svmabalone"
    )
    text = printed(replace(results, summary=results.summary.assign(stored=is_stored)))
    assert "stand in for RELM and RBF SVM." in text and "This run fitted RBF SVM and Random forest." in text


def test_models_that_need_classes_are_left_out_by_name():
    results = invented({"good": 0.1, "bad": 0.5}, numbers())
    assert "Left out" not in printed(results)
    results.config["model"]["mcvelm"] = stored("fair").config["model"]["mcvelm"]
    assert "Left out of regression, since they need classes: MCVELM." in printed(results)
    assert list(cells(tables(results)["scores"])) == ["good", "bad"]


@pytest.mark.parametrize(("unit", "pattern"), [(1e-4, "0.00001"), (1e5, "1")])
def test_errors_keep_their_digits_and_the_lowest_is_bold(unit, pattern):
    results = invented({"bad": 0.5, "good": 0.15}, numbers("a", unit), numbers("b"), metric="rmse")
    table = tables(results)["scores"]
    _, bad, good, _ = table.rows[0]
    assert good.strong and not bad.strong and "lower is better" in table.caption
    assert float(good.text) == pytest.approx(results.summary.corrected[1], rel=1e-3) and good.text.startswith(
        pattern
    )
    shares = [
        row.corrected / results.cases[row.case].majority_score for row in results.summary[1::2].itertuples()
    ]
    assert float(cells(table)["Mean, % of the baseline"]["good"]) == pytest.approx(
        100 * np.mean(shares), abs=0.011
    )


@pytest.mark.parametrize("repeats", [1, 2])
@pytest.mark.parametrize("n_datasets", [1, 2])
def test_a_standard_deviation_is_promised_only_with_several_repeats(repeats, n_datasets):
    results = invented({"elm": 0.2}, *map(classes, "ab"[:n_datasets]), repeats=repeats, name="dropelm_uci")
    for table in (tables(results)[name] for name in ("scores", "table2")):
        assert ("standard deviation" in table.caption) == ("±" in table.rows[0][1].text) == (repeats > 1)


@pytest.mark.parametrize(
    ("split", "phrase"),
    [
        ({"test_rows": np.arange(40, 60)}, "the given split"),
        ({"order": np.arange(60.0)}, "trained on the past"),
    ],
)
def test_a_held_out_score_is_not_called_cross_validated(split, phrase):
    results = invented({"good": 0.1, "bad": 0.5}, classes(**split))
    text = f"{build_report(results).scope} {tables(results)['scores'].caption} {printed(results)}"
    assert phrase in text and "chosen without them" in text and "of good on the test rows" in text
    assert not any(word in text for word in ("cross-validation", "bootstrap resample and", "repeat"))


def test_each_class_has_its_precision_and_recall():
    results = invented({"only": 0.3})
    truth, said = (
        np.repeat(results.confusion[side], results.confusion["count"]) for side in ("true", "predicted")
    )
    expected = np.transpose(precision_recall_fscore_support(truth, said, average=None)[:2])
    rows = cells(tables(results)["classes-data"]).values()
    np.testing.assert_allclose(
        [(float(r["Precision"]), float(r["Recall"])) for r in rows], 100 * expected, atol=0.005
    )


def test_one_dataset_is_sorted_by_corrected_score():
    results = invented({"bad": 0.5, "failed": None, "good": 0.1}, nested=True)
    good, bad, failed = cells(tables(results)["scores"]).values()
    row = results.summary.iloc[0]
    assert [bad[title] for title in ("Corrected", "Nested")] == [f"{row.corrected:.2f}", f"{row.nested:.2f}"]
    assert bad["Against the best"] == f"−{results.summary.corrected[2] - row.corrected:.2f}"
    assert (good["Model"], good["Against the best"], failed["Corrected"]) == ("good", "", "failed")


@pytest.mark.parametrize(("step", "notes"), [(0.01, ()), (20, (ON_EDGE,))])
def test_an_edge_gets_a_footnote_only_where_the_score_is_still_rising(step, notes):
    results = invented({"tree": 0.3}, models={"tree": tree(max_depth=[1, 2, 3])})
    results.points["score"], results.summary["on_edge"] = [50.0, 50.0, 50.0 + step], "max_depth"
    assert tables(results)["scores"].rows[0][1].notes == notes
    results.points.loc[0, "score"], results.summary["n_failed_points"] = math.nan, 1
    assert tables(results)["scores"].rows[0][1].notes == (*notes, SOME_POINTS_FAILED)


def test_repeated_rows_get_a_footnote_only_where_they_are_split_at_random():
    assert "45 repeat" in tables(stored("dropelm_uci"))["scores"].rows[9][0].notes[0]
    assert not any("repeat" in note for note in tables(stored("fair"))["scores"].rows[9][0].notes)


def test_several_scalings_of_one_dataset_recommend_the_model_that_is_saved():
    errors = {"steady": 0.2, "peaked": lambda case: 0.05 if case.endswith("unit") else 0.6}
    results = invented(errors, scale=["none", "standard", "unit"])
    assert "Use peaked with scale=unit." in printed(results)
