import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.metrics import accuracy_score, r2_score

from elmbench.analysis.results import load_results
from elmbench.data import table
from elmbench.winner import load_model, predictions
from tests.samples import messy_table

NEW = messy_table(30, seed=1).drop(columns=["churn", "spend"])


def predicted(lab, frame, *words, run="churn", name="new.csv", **saved_with):
    path = lab.folder / name
    save = {".parquet": frame.to_parquet, ".xlsx": frame.to_excel}.get(path.suffix, frame.to_csv)
    save(path, index=False, **saved_with)
    printed = lab.run("predict", run, name, *words).stdout
    return pd.read_csv(lab.folder / "predictions.csv", dtype={"customer_id": str}), printed


@pytest.mark.parametrize("target", ["churn", "spend"])
def test_the_score_on_fresh_rows_is_printed_and_lies_in_the_reported_interval(target, runs):
    fresh = messy_table(3000, seed=2)
    written, printed = predicted(runs, fresh, run=target)
    assert_array_equal(written.customer_id, fresh.customer_id)
    score = (
        100 * accuracy_score(fresh.churn, written.prediction)
        if target == "churn"
        else r2_score(fresh.spend, written.prediction)
    )
    assert (f"{score:.1f}%" if target == "churn" else f"{score:.4g}") in printed
    assert "fitted on" not in printed
    best = load_results(runs.folder / target).summary.sort_values("corrected").iloc[-1]
    assert best.low < score < best.high


def test_a_score_on_training_rows_is_called_too_good(runs):
    assert "fitted on" in runs.run("predict", "churn", "churn_training.csv").stdout


@pytest.mark.parametrize("model", ["elm", "relm"])
def test_the_file_holds_what_the_pipeline_says_of_the_raw_frame(model, runs):
    written, printed = predicted(runs, NEW, f"model={model}")
    pipeline = load_model(runs.folder / "churn", model)
    assert list(written) == ["customer_id", "prediction", "probability_no", "probability_yes", "note"]
    assert_array_equal(written.prediction, pipeline.predict(NEW))
    assert_allclose(written.iloc[:, 2:4], pipeline.predict_proba(NEW), atol=1e-7)
    assert (pipeline["model"].penalty, pipeline["model"].class_weight) == (model, "balanced_decisions")
    assert "labelled" not in printed


@pytest.mark.parametrize(
    ("change", "saved_with"),
    [
        (lambda frame: frame.iloc[:, ::-1].assign(note="new"), {}),
        (lambda frame: frame.rename(columns=str.upper).assign(PLAN=frame.plan.str.upper()), {}),
        (lambda frame: frame, {"sep": ";", "decimal": ",", "encoding": "utf-16"}),
        (lambda frame: frame, {"header": False}),
        (lambda frame: frame.assign(joined=pd.to_datetime(frame.joined)), {"name": "new.parquet"}),
        (lambda frame: frame, {"name": "new.xlsx"}),
        (lambda frame: frame.assign(spend="to come"), {}),
        (lambda frame: frame.assign(joined=pd.to_datetime(frame.joined).dt.strftime("%d.%m.%Y")), {}),
        (lambda frame: frame[:1], {}),
    ],
)
def test_new_rows_predict_alike_however_they_were_saved(change, saved_with, runs):
    written, _ = predicted(runs, change(NEW), run="spend", **saved_with)
    assert len(written) == len(change(NEW))
    assert_allclose(written.prediction, load_model(runs.folder / "spend").predict(NEW)[: len(written)])


def test_an_unseen_category_and_empty_cells_work_and_ids_stay_text(runs):
    ids = ["007", "=SUM(A1)", "-3", "1e5"]
    odd = NEW[:4].assign(customer_id=ids, plan=["gold", "7", None, "pro"], age=None, usage=None, joined=None)
    written, printed = predicted(runs, odd, run="spend")
    assert list(written.customer_id) == ["007", "'=SUM(A1)", "-3", "1e5"]
    assert list(written.note.fillna("")) == ["unknown category: plan"] * 2 + [""] * 2
    assert "apostrophe" in printed
    assert "2 row(s) lie far outside" in printed
    training = pd.read_csv(runs.folder / "spend_training.csv")
    filled = odd.assign(plan=["a", "b", None, "pro"], age=training.age.median())
    assert_allclose(written.prediction, load_model(runs.folder / "spend").predict(filled))


@pytest.mark.parametrize(
    ("frame", "words", "cause"),
    [
        (NEW.drop(columns="usage"), [], "lacks the column 'usage'"),
        (
            NEW.assign(age=[*range(29), "old"]),
            [],
            "'age' has 1 cell with no number (such as 'old' in row 31)",
        ),
        (NEW.assign(joined="01/02/2024"), [], "'joined' may have the day or the month first"),
        (NEW, ["model=svm"], "one of: "),
        (NEW, ["modle=elm"], "Did you mean 'model'"),
        (NEW, ["output=faulty.csv"], "is the input"),
        (NEW, ["output=churn/summary.csv"], "not an unedited file of earlier predictions"),
        (NEW, ["output=out.xlsx"], "written as CSV"),
        (NEW, ["sheet=first"], "sheet= has no meaning"),
        (NEW, ["coverage=0.8"], "coverage= is for a numeric target"),
        (NEW, ["threshold=80%"], "not a number between 0 and 1"),
        (NEW, ["-m"], "no meaning for predict"),
        (NEW, ["absent/*.csv"], "nothing matches"),
    ],
)
def test_a_fault_gets_one_line_and_changes_no_file(frame, words, cause, runs):
    frame.to_csv(runs.folder / "faulty.csv", index=False)
    before = {path: path.read_bytes() for path in runs.folder.rglob("*") if path.is_file()}
    [line] = runs.run("predict", "churn", "faulty.csv", *words, status=1).stderr.splitlines()
    assert cause in line
    assert before == {path: path.read_bytes() for path in runs.folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "named",
    [["months"], ["months/?.*"], ["data=[months/a.csv, months/b.tsv]"], ["months/a.csv", "months/b.tsv"]],
)
def test_several_tables_are_predicted_in_order_and_each_row_names_its_file(named, runs):
    (runs.folder / "months").mkdir(exist_ok=True)
    NEW[:10].drop(columns="customer_id").to_csv(runs.folder / "months/a.csv", index=False)
    NEW[10:].to_csv(runs.folder / "months/b.tsv", sep="\t", index=False)
    for _ in range(2):  # the second time, the folder holds the predictions too
        runs.run("predict", "spend", *named, "output=months/p.csv", "model=RELM")
    written = pd.read_csv(runs.folder / "months/p.csv", dtype={"customer_id": str})
    assert list(written.file) == ["months/a.csv"] * 10 + ["months/b.tsv"] * 20
    assert list(written.customer_id.fillna("")) == [""] * 10 + list(NEW.customer_id[10:])
    assert_allclose(written.prediction, load_model(runs.folder / "spend", "relm").predict(NEW))


def test_memory_does_not_grow_with_the_file(runs, monkeypatch):
    monkeypatch.setattr(table, "CHUNK_CELLS", 1500)
    peaks = []
    for n_copies in (30, 120):
        pd.concat([NEW] * n_copies).to_csv(runs.folder / "long.csv", index=False)
        tracemalloc.start()
        runs.run("predict", "spend", "long.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    values = pd.read_csv(runs.folder / "predictions.csv").prediction
    assert_allclose(values, np.tile(values[:30], 120))
    assert peaks[1] < 1.3 * peaks[0]


def test_a_folder_of_images_is_predicted_at_the_training_size(lab, small):
    rng = np.random.default_rng(0)
    for folder, count, size in (("fruit", 8, 4), ("new", 2, 12)):
        for label, colour in (("ripe", (200, 0, 0)), ("unripe", (0, 102, 0))):
            (lab.folder / folder / label).mkdir(parents=True)
            for index in range(count):
                pixels = colour + rng.integers(0, 30, (size, size, 3))
                Image.fromarray(pixels.astype(np.uint8)).save(lab.folder / folder / label / f"{index}.png")
    lab.run("data=fruit", "model=relm", "output_dir=run", *small)
    assert "4 labelled row(s): 100.0%" in lab.run("predict", "run", "new").stdout
    written = pd.read_csv(lab.folder / "predictions.csv")
    assert list(written.file) == ["ripe/0.png", "ripe/1.png", "unripe/0.png", "unripe/1.png"]
    assert list(written.prediction) == ["ripe", "ripe", "unripe", "unripe"]
    lab.run("predict", "run", "new/*/1.png")
    assert pd.read_csv(lab.folder / "predictions.csv").equals(written[1::2].reset_index(drop=True))


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_an_empty_row_keeps_its_place_unless_the_rows_have_ids(name, runs):
    gapped = NEW[:6].astype(object).mask(np.arange(6)[:, None] == np.full(5, 2))
    assert list(predicted(runs, gapped, name=name)[0].customer_id) == list(NEW.customer_id[[0, 1, 3, 4, 5]])
    written, _ = predicted(runs, gapped.drop(columns="customer_id"), name=name, run="spend")
    assert_allclose(written.prediction, load_model(runs.folder / "spend").predict(gapped))


@pytest.mark.parametrize(
    "edit",
    [lambda text: text + b"checked\n", lambda text: b"id,prediction\n1,mine\n", lambda text: b""],
    ids=["edited", "another program's", "emptied"],
)
def test_only_our_own_unedited_predictions_are_replaced(edit, runs, lab):
    NEW.to_csv(lab.folder / "new.csv", index=False)
    output = lab.folder / "predictions.csv"
    lab.run("predict", runs.folder / "spend", "new.csv")
    lab.run("predict", runs.folder / "churn", "new.csv")
    assert b"probability_yes" in output.read_bytes()
    shutil.copy(output, lab.folder / "kept.csv")
    lab.run("predict", runs.folder / "spend", "new.csv", "output=kept.csv", status=1)
    output.write_bytes(edited := edit(output.read_bytes()))
    assert "not an unedited file" in lab.run("predict", runs.folder / "spend", "new.csv", status=1).stderr
    assert output.read_bytes() == edited


def test_a_file_that_appears_during_the_prediction_stays(runs, lab, monkeypatch):
    NEW.to_csv(lab.folder / "new.csv", index=False)
    monkeypatch.setattr(predictions, "csv_text", lambda rows: lab.write("predictions.csv", "mine") or "")
    lab.run("predict", runs.folder / "spend", "new.csv", status=1)
    assert (lab.folder / "predictions.csv").read_text() == "mine"


def test_a_file_that_excel_holds_open_stays_whole_and_is_replaced_once_closed(runs, lab, monkeypatch):
    def deny(partial, path):
        raise PermissionError(13, "Access is denied")

    NEW.to_csv(lab.folder / "new.csv", index=False)
    lab.run("predict", runs.folder / "spend", "new.csv")
    before = {path: path.read_bytes() for path in lab.folder.iterdir() if path.is_file()}
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", deny)
        [line] = lab.run("predict", runs.folder / "churn", "new.csv", status=1).stderr.splitlines()
    assert "predictions.csv is open" in line
    assert line.endswith("Close it and run again.")
    assert before == {path: path.read_bytes() for path in lab.folder.iterdir() if path.is_file()}
    lab.run("predict", runs.folder / "churn", "new.csv")


def test_labels_are_written_exactly_and_excel_is_told_the_encoding(lab, small):
    labels = np.resize(["+", "-ve", "-3", "groß"], 60)
    level = np.arange(60) % 4 + np.random.default_rng(0).normal(0, 0.02, 60)
    table = pd.DataFrame({"level": level, "result": labels})
    table.to_csv(lab.folder / "my.csv", index=False)
    lab.run("data=my.csv", "target=result", "keep=[level]", "model=relm", "output_dir=run", *small)
    written, printed = predicted(lab, table, run="run")
    assert_array_equal(written.prediction, labels)
    assert "apostrophe" not in printed
    for name in ("predictions.csv", "run/summary.csv", "run/tables/scores.csv"):
        assert (lab.folder / name).read_text(encoding="utf-8").rindex("\ufeff") == 0


def houses(n_rows, seed, first_day="2020-01-01"):
    """Honest rows with a skewed column, a rare 0/1 column and a date."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp(first_day) + pd.to_timedelta(rng.integers(0, 700, n_rows), "D")
    return pd.DataFrame(
        {
            "area": rng.uniform(60, 260, n_rows).round(1),
            "plot": rng.lognormal(6, 1, n_rows).round(1),
            "pool": (np.arange(n_rows) % 300 == 7) * 1,
            "sold": days.strftime("%Y-%m-%d"),
            "heating": rng.choice(["gas", "oil"], n_rows),
        }
    )


@pytest.mark.parametrize("has_ranges", [True, False], ids=["today's", "as 0.2.0 saved it"])
def test_far_rows_get_a_note_and_honest_later_rows_rarely_do(has_ranges, lab):
    training = houses(300, seed=0)
    training["price"] = training.area + np.random.default_rng(1).normal(0, 30, 300)
    training.to_csv(lab.folder / "my.csv", index=False)
    lab.run("data=my.csv", "target=price", "model=ridge", "output_dir=run", "cv.repeats=1", "n_jobs=1")
    if not has_ranges:
        index = json.loads((lab.folder / "run/saved_models/index.json").read_text())
        del index["ranges"]
        lab.write("run/saved_models/index.json", json.dumps(index))

    later = houses(1000, seed=2, first_day="2021-06-01")
    written, _ = predicted(lab, later, run="run")
    assert written.note.notna().mean() < 0.01
    assert written.note[later.pool == 1].isna().all()

    odd = training[:5].assign(area=[150, 15000, -9999, None, 9999], heating=["gas"] * 3 + [None, "wood"])
    odd.loc[2, "sold"] = "2202-01-01"
    written, printed = predicted(lab, odd, run="run")
    far = "far outside the training data: area"
    assert list(written.note.fillna("")) == ["", far, f"{far}, sold", "", f"{far}; unknown category: heating"]
    assert "3 row(s) lie far outside" in printed


def test_a_model_of_format_1_predicts_and_gives_notes(lab):
    stored = Path(__file__).parent / "formats" / "1"
    rows = pd.read_csv(stored / "rows.csv")
    written, _ = predicted(lab, rows, "model=relm", run=stored / "spend")
    assert_allclose(written.prediction, pd.read_csv(stored / "spend/expected.csv").relm, rtol=1e-6)
    assert written.note.isna().all()
    written, _ = predicted(lab, rows[:1].assign(age=999, plan="gold"), run=stored / "spend")
    assert list(written.note) == ["far outside the training data: age; unknown category: plan"]


def test_a_class_keeps_its_plus_sign(lab, small):
    labels = np.resize(["+1", "-1"], 40)
    table = pd.DataFrame(
        {"level": np.arange(40) % 2 + np.random.default_rng(0).normal(0, 0.02, 40), "y": labels}
    )
    table.to_csv(lab.folder / "my.csv", index=False)
    lab.run("data=my.csv", "model=relm", "output_dir=run", *small)
    for new in (table, table.astype({"y": int})):
        assert "labelled row(s): 100.0%" in predicted(lab, new, run="run")[1]
        written = pd.read_csv(lab.folder / "predictions.csv", dtype=str)
        assert_array_equal(written.prediction, labels)
    assert list(written)[1:3] == ["probability_-1", "probability_+1"]
    assert_array_equal(
        load_model(lab.folder / "run").predict(table), labels.astype(int)
    )  # as pandas reads them


@pytest.mark.parametrize("spelling", ["Customer Id", "CustomerID", "customer-id"])
def test_ids_are_matched_as_features_are(spelling, runs):
    written, printed = predicted(runs, NEW.rename(columns={"customer_id": spelling, "usage": "Us age"}))
    assert_array_equal(written.customer_id, NEW.customer_id)
    assert "ID column" not in printed


def test_names_that_differ_in_a_sign_are_other_columns():
    rows = table.Table(pd.DataFrame(columns=["CD4-", "a b", "A_B", "x1.5"]))
    assert rows.own_names(["CD4+", "CD4", "ab", "a_b", "x15"]) == {"ab": "a b", "a_b": "A_B"}


def test_a_missing_id_column_is_named(runs):
    assert "ID column" not in predicted(runs, NEW)[1]
    written, printed = predicted(runs, NEW.drop(columns="customer_id"))
    assert "new.csv lacks the ID column 'customer_id'" in printed
    assert len(written) == len(NEW)


@pytest.mark.parametrize("least", [0.0, -0.1])
def test_predictions_and_scores_stop_at_zero_unless_a_target_is_negative(least, lab):
    x = np.linspace(0, 5, 40)
    table = pd.DataFrame({"x": x, "price": np.exp(x) - 1 + least})
    table["x"] += np.random.default_rng(0).normal(0, 0.3, 40)
    table.to_csv(lab.folder / "my.csv", index=False)
    lab.run("data=my.csv", "target=price", "model=ridge", "output_dir=run", "cv.repeats=1", "n_jobs=1")
    written, printed = predicted(lab, table, run="run")
    model, results = load_model(lab.folder / "run"), load_results(lab.folder / "run")
    assert_allclose(written.prediction, model.predict(table))
    assert model.score(table, table.price) == pytest.approx(r2_score(table.price, written.prediction))
    assert f"On new rows, expect {results.summary.expected[0]:.4g}." in printed
    scored = results.predicted
    assert results.summary.best_on_test[0] == pytest.approx(r2_score(scored.true, scored.predicted))
    for values in (written.prediction, scored.predicted):
        assert values.min() == 0 if least == 0 else values.min() < -10
    assert model.fit(table, table.price - 1).predict(table).min() < -10
