import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from elmbench import compare
from elmbench.analysis.results import load_results
from elmbench.data.frames import dataset_from_arrays
from elmbench.report import fit_figures
from elmbench.report.view import View
from elmbench.winner import effects, load_model, refit
from tests.samples import messy_table

RNG = np.random.default_rng(0)
HOUSES = pd.DataFrame(
    {
        "area": RNG.uniform(50, 250, 150),
        "town": RNG.choice(["Upper Slaughter", "Lower Slaughter", "=Bath"], 150),
        "plot": np.where(RNG.random(150) < 0.1, np.nan, RNG.uniform(1e5, 9e5, 150)),
    }
)
PRICE = 3000 * HOUSES.area + 1e5 * (HOUSES.town == "=Bath") + RNG.normal(0, 2e4, 150)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_an_effect_is_the_mean_prediction_with_the_column_set_to_the_value(n_classes, monkeypatch):
    monkeypatch.setattr(effects, "N_ROWS", len(HOUSES))
    y = pd.qcut(PRICE, n_classes, ["10", "9", "a"][:n_classes]).astype(str) if n_classes else PRICE
    dataset = dataset_from_arrays(HOUSES, y)
    model = refit(dataset, LogisticRegression() if n_classes else LinearRegression())
    found = effects.explain(model, dataset, [0, 1, 2]).effects
    assert {row["column"] for row in found} == set(HOUSES)
    for row in found[::4]:
        changed = HOUSES.assign(**{row["column"]: row["label"] or row["value"]})
        if n_classes:
            expected = model.predict_proba(changed)[:, list(map(str, model.classes_)).index(row["of_class"])]
        else:
            expected = model.predict(changed)
        assert row["prediction"] == pytest.approx(expected.mean())


def test_the_stated_threshold_is_where_the_saved_model_turns(runs):
    [(name, threshold)] = next(iter(load_results(runs.folder / "churn").cases.values())).thresholds.items()
    model, fresh = load_model(runs.folder / "churn", name), messy_table(1000, seed=2)
    assert_array_equal(model.predict(fresh) == "yes", model.predict_proba(fresh)[:, 1] > threshold)
    assert abs(threshold - 0.5) > 0.02 and f"{threshold:.3g}" in (
        runs.folder / "churn/report.html"
    ).read_text("utf-8")


def test_a_foreign_model_turns_at_a_half_unless_its_predictions_say_otherwise():
    dataset = dataset_from_arrays(HOUSES, PRICE.median() < PRICE)
    models = LogisticRegression(), FixedThresholdClassifier(LogisticRegression(), threshold=0.95)
    assert [effects.explain(refit(dataset, model), dataset, []).threshold for model in models] == [0.5, None]


def test_the_report_of_prices_has_their_typical_error_and_effects_with_labels_apart(tmp_path):
    result = compare(
        HOUSES, PRICE, ["adaptive_elm"], cv={"repeats": 1, "folds": 3}, cache=False, n_jobs=1, verbose=False
    )
    with pytest.warns(UserWarning, match="apostrophe"):
        page = result.report(tmp_path).read_text("utf-8")
    held_out = result.results.held_out
    assert f"{(PRICE - held_out.predicted).abs().mean():.0f}</span> is the mean absolute error" in page
    assert list(pd.read_csv(tmp_path / "figures/relevance-data.csv").column) == ["area", "town", "plot"]
    table = pd.read_csv(tmp_path / "figures/effects-data.csv")
    area = table[table.column == "area"]
    assert_allclose(np.polyfit(area.value.astype(float), area.prediction, 1)[0], 3000, rtol=0.1)
    assert "'=Bath" in set(table.value) and "effects-data.csv" in page

    view = View(load_results(tmp_path))
    for picture in fit_figures.predictions(view, "data"), fit_figures.effects(view, "data"):
        figure = picture.figure()
        for axes in figure.axes:
            upright = [label for label in axes.get_xticklabels() if not label.get_rotation()]
            boxes = [label.get_window_extent() for label in upright]
            assert all(box.count_overlaps(boxes) == 1 for box in boxes)
