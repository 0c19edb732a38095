"""No win by leaving things out, no true gain denied, and no surprise refit. Each case is one that an author tried."""

import html
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest
from matplotlib.text import Text

from elmbench.analysis.results import save_results
from elmbench.analysis.statistics import dataset_points
from elmbench.cli.compose import compose_config
from elmbench.data.suites import suite_members
from elmbench.driver import load_study
from elmbench.report import model_figures
from elmbench.report.canvas import Canvas, Picture
from elmbench.report.view import View
from elmbench.report.whole_field import WholeField
from elmbench.study.progress import Progress
from tests.lab import MINE, Lab
from tests.report.runs import build_report, cells, classes, invented, printed, stored, subset, tables

TINY_SETS = "data=[suite:uci/trains,suite:uci/balloons,suite:uci/lenses]"
FIELD = ["experiment=field", TINY_SETS, "n_jobs=1", "output_dir=run"]
WEAK = ["elm", "random_elm", "weighted_elm", "nf_rvfl"]
PARTS = """
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

class Units(TransformerMixin, BaseEstimator):
    def __init__(self, n_units=1000, activation="relu", switch=True):
        self.n_units, self.activation, self.switch = n_units, activation, switch

    def fit(self, X, y=None):
        assert self.activation == "relu"
        self.weights_ = np.random.default_rng(0).normal(size=(X.shape[1], self.n_units))
        return self

    def transform(self, X):
        return np.maximum(X @ self.weights_, 0) if self.switch else np.ones((len(X), 1))

def constant(X, y):
    return np.full(len(X), 1e-5)
"""
MODELS = {
    "relu": "{layer: parts.Units, base: rvfl_classic}",
    "light": "{layer: rvfl, weights: parts.constant, base: rvfl_classic, grid: {n_hidden: 23, activation: relu}}",
    "orphan": "{layer: parts.Units, grid: {c: 1}}",
    "plain": "{layer: parts.Units, params: {switch: false, n_units: 20}, grid: {c: 1}}",
    "switched": "{layer: parts.Units, params: {switch: true}, base: plain}",
}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setattr(Picture, "figure", lambda _: Canvas())
    monkeypatch.setattr("elmbench.driver.time_points", lambda *_: [])
    lab = Lab(tmp_path, saves_models=False)
    lab.write("mine/parts.py", PARTS)
    for name, model in MODELS.items():
        lab.write(f"mine/model/{name}.yaml", f"{name}: {model}\n")
    return lab


def forms(lab, terminal):
    """The opening of the page, what the terminal shows, and two LaTeX tables, each as one line of text."""
    page, *latex = (
        (lab.folder / "run" / name).read_text("utf-8")
        for name in ("report.html", "tables/focus.tex", "tables/scores.tex")
    )
    opening = html.unescape(re.sub("<[^>]+>", "", page[page.index("<header>") : page.index("<nav")]))
    return [" ".join(text.split()) for text in (opening, terminal, *latex)]


def in_field(own):
    """The place of these scores among the stored ones, and the record against the best on a random layer."""
    field = stored("field")
    points = dataset_points(field).loc[own.index].assign(mine=own)
    ranks = points.rank(axis=1, ascending=False).mean()
    models = field.config["model"]
    random = [name for name in models if models[name]["layer"] or models[name]["kind"] == "ensemble"]
    best = min(random, key=lambda name: (ranks[name], -points[name].mean()))
    gaps = own - points[best]
    record = f"wins {sum(gaps > 0)}, ties {sum(gaps == 0)} and loses {sum(gaps < 0)}"
    return f"{1 + sum(ranks < ranks['mine'])} of {len(ranks)}", field.model_title(best), record


@pytest.mark.parametrize(
    ("model", "rivals"),
    [("relu", ["rvfl_classic"]), ("light", ["rvfl_classic"]), ("orphan", WEAK), ("orphan", [])],
)
def test_every_form_says_what_was_cut_and_sets_the_model_in_the_whole_field(lab, model, rivals):
    terminal = lab.run(MINE, *FIELD, f"model=[{','.join([model, *rivals])}]").stdout
    own = {
        row["dataset"]: round(float(row["corrected"]), 2) for row in lab.rows("run") if row["model"] == model
    }
    place, best, record = in_field(pd.Series(own))
    n_stored = len(stored("field").config["model"])
    for text in forms(lab, terminal):
        assert "3 of the 85 sets of suite:uci" in text
        assert f"{n_stored - len(rivals)} of the {n_stored} stored models" in text
        assert place in text and best in text and record in text
    assert f"{model} searches c=[" in terminal


def test_a_report_on_a_losers_best_sets_recalls_the_whole_run_and_prints_its_own_command(lab):
    small = list(suite_members("uci-small"))
    run = stored("field").subset(["rvfl_classic", "rvfl", "relm", "elm"], small)
    (lab.folder / "run").mkdir()
    save_results(run, lab.folder / "run")
    points = dataset_points(run)
    best_sets = (points["rvfl_classic"] - points["rvfl"]).nlargest(20).index
    words = [f"data=[{','.join(best_sets)}]", "model=[rvfl,elm]", "focus=rvfl_classic"]
    terminal = lab.run("report", "run", *words).stdout
    for text in forms(lab, terminal):
        assert "20 of the 85 sets of suite:uci and 20 of the 63 datasets of the run" in text
        assert "not shown: RELM." in text
        assert re.search("In the whole run of 4 models on 63 datasets: Classic RVFL [^.]*loses to", text)
    page = (lab.folder / "run/report.html").read_text("utf-8")
    captions = re.findall("<figcaption>.*?</figcaption>", page, re.DOTALL)
    assert len(captions) > 10 and all("20 of the 85 sets" in caption for caption in captions)
    command = shlex.split(html.unescape(re.search("elmbench report RUN[^<]*", page)[0]))
    lab.run("report", "run", *command[3:])
    assert (lab.folder / "run/report.html").read_text("utf-8") == page


def test_beating_a_weak_base_but_not_the_best_random_layer_is_one_sentence():
    results = subset(stored("field"), models=["robust_rvfl", "random_elm"], focus="robust_rvfl")
    results.config["model"]["robust_rvfl"] = results.config["model"]["robust_rvfl"] | {"base": "random_elm"}
    assert re.search(
        r"It beats its base, [^.]*, but not [^.]*, the best stored model on a random", printed(results)
    )


def test_a_stored_model_that_the_run_weakened_is_still_left_out():
    results = subset(stored("field"), 3, focus="relm")
    assert "Left out" not in printed(results)
    results.config["model"]["rvfl"] = results.config["model"]["rvfl"] | {"grid": {"c": [1e-9]}}
    assert re.search(r"Left out are 1 of the \d+ stored models: RVFL\.", printed(results))


def test_a_model_that_needs_classes_is_no_stored_rival_in_regression():
    whole = stored("field_regression")
    n_scored, text = whole.summary["model"].nunique(), printed(subset(whole, models=["relm", "rvfl"]))
    assert "logistic" in whole.config["model"] and "Logistic" not in text
    assert f"Left out are {n_scored - 2} of the {n_scored} stored models" in text


@pytest.mark.parametrize("name", ["field", "field_regression", "delgado", "noise"])
def test_a_whole_stored_run_leaves_no_rival_out_and_a_part_of_one_has_a_field(name):
    assert not WholeField(View(stored(name))).rivals_left_out
    first, second = list(stored(name).config["model"])[:2]
    for part in subset(stored(name), 1, [first], focus=first), subset(stored(name), 2, [first, second]):
        assert "In the whole field of stored models" in tables(part)["scores"].remarks[-1]


def test_under_another_metric_there_is_no_place_and_the_page_says_why():
    results = invented({"a": 0.1, "b": 0.3}, suite_members("uci")["iris"](), metric="macro_f1", focus="a")
    assert "No stored score can be set beside these, since this run differs in metric" in printed(results)
    assert "its place among all" not in printed(results)


def test_class_weights_are_stated_and_own_data_has_no_field():
    weighted, plain = (
        invented({"a": 0.1, "b": 0.3}, classes(), class_weight=way) for way in ("balanced", "none")
    )
    assert build_report(weighted).cuts == "The models were fitted with balanced class weights."
    assert not build_report(plain).cuts and "field" not in printed(plain)


def test_a_switch_on_the_users_own_layer_gets_its_gain(lab):
    sets = ["zoo", "iris", "acute-inflammation", "acute-nephritis", "breast-tissue", "wine"]
    data = f"data=[{','.join(f'suite:uci/{name}' for name in sets)}]"
    words = [data, "model=[switched,plain]", "cv.repeats=1", "cv.folds=2", "cv.resamples=50"]
    terminal = lab.run(MINE, *words, "n_jobs=1", "output_dir=run").stdout
    assert {row["model"] for row in lab.rows("run")} == {"switched", "plain"}
    page, shown, latex, _ = forms(lab, terminal)
    for text in (page, shown, latex):
        assert re.search(
            r"switched is its base, plain, at other settings: switch \(True\). Their gain is \+\d", text
        )
    assert "switched beats plain." in page and "Its p is 0.031." in shown
    assert "differs from this one in cv.repeats, cv.folds" in latex
    assert "switched | switch | True" in (lab.folder / "run/tables/search_ranges.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        (["metric=macro_f1"], "in metric, class_weight. It will fit 2 models on 1 dataset."),
        (["seed=1"], "in seed. It will fit 2 models"),
        (["model.ridge.grid.alpha=[1]"], "in model.ridge. It will fit 1 model on"),
        ([], ""),
        (["seed=1", "stored_baselines=false"], ""),
    ],
)
def test_a_run_names_the_setting_that_costs_it_the_stored_scores(lab, changed, said):
    config = compose_config(
        ["experiment=field", "data=suite:uci/lenses", "model=[relm,ridge]", "cache=false", *changed]
    )
    lines = []

    def stop(*_):
        raise KeyboardInterrupt

    progress = Progress()
    progress.say, progress.start = lines.append, stop
    with suppress(KeyboardInterrupt):  # nothing that is said after the first fit counts
        load_study(replace(config, n_jobs=1)).run(progress=progress)
    assert said in " ".join(lines)
    assert ("can't be used" in " ".join(lines)) == bool(said)


def test_the_papers_table_has_few_models_and_the_full_one_stands_apart(lab):
    results = subset(stored("field"), 4, focus="mv_rvfl")
    (lab.folder / "run").mkdir()
    save_results(results, lab.folder / "run")
    lab.run("report", "run")
    few, full = (
        (lab.folder / f"run/tables/{name}.tex").read_text("utf-8") for name in ("scores", "scores_full")
    )
    table = tables(results)["scores"]
    assert table.for_paper.full_titles[1:3] == [results.model_title(name) for name in ("mv_rvfl", "rvfl")]
    assert cells(table.for_paper)["Mean rank"].items() < cells(table)["Mean rank"].items()
    assert few.count(r"\toprule") == 1 < full.count(r"\toprule")
    assert "{tab:run:scores}" in few and "{tab:run:scores_full}" in full


def test_a_scatter_says_why_its_rival_was_chosen():
    view = View(subset(stored("fair"), 3, ["relm", "drop_relm"]))
    assert "RELM is its base." in model_figures.against(view, "drop_relm", "relm", "against_base").caption
    assert "RELM is its best-ranked rival." in model_figures.best_rival(view, "drop_relm").caption


def test_the_labels_of_a_scatter_do_not_overprint():
    view = View(stored("field"))
    for picture in model_figures.against(view, "elm", "rvfl", "best_rival"), model_figures.times(view):
        (figure := picture.figure()).draw_without_rendering()
        boxes = [Text.get_window_extent(label) for label in figure.axes[0].texts]
        assert len(boxes) >= 4
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
