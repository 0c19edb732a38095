"""The DropELM paper's accuracy tables, in its own form and beside its own figures."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np
import pandas as pd

from elmbench.files import shipped
from elmbench.report import method
from elmbench.report.parts import Cell, Cells, Table
from elmbench.report.view import View
from elmbench.report.wording import BEST_ON_TEST, CORRECTED, in_prose, sentences, two_places
from elmbench.wording import counted

VARIANTS = ("elm", "relm", "mvelm", "mcvelm", "drelm", "geelm")
FIRST_TABLE = {"dropelm_uci": 2, "dropelm_faces": 6}  # each experiment has three, of two variants each
QUOTED_TABLES = {9: "Facial expressions", 10: "Face recognition"}
POWERS = 10.0 ** np.arange(-3, 4)
GRID = {"c": POWERS, "lam": POWERS, "p": np.arange(1, 10) / 10, "width": np.ones(1)}
PLAIN_ELM = (
    "Plain ELM is solved here by a true pseudo-inverse. The published column looks like the result of "
    "inverting a singular matrix, so the mean difference leaves it out."
)

Beside = tuple[str, float, float]  # a model, our best on test and the paper's


@cache
def published(name: str, column: str) -> dict[tuple[str, str], float]:
    """Returns a column of one of the paper's files, by dataset and model."""
    table = pd.read_csv(shipped("results") / "published" / f"dropelm_{name}.csv")
    return table.set_index(["dataset", "model"])[column].to_dict()


def is_comparable(view: View) -> bool:
    """Returns whether the run is one of the paper's experiments, on the paper's datasets and in its metric."""
    config = view.config
    return config["name"] in FIRST_TABLE and not config["data"] and config["metric"] == "accuracy"


def beside_ours(view: View, models: list[str]) -> list[Beside]:
    """Returns each score of these models for which the paper has one too."""
    theirs = published("accuracy", "accuracy") if is_comparable(view) else {}
    rows = [row for row in view.rows.values() if row.status == "ok" and (row.dataset, row.model) in theirs]
    return [(r.model, r.best_on_test, theirs[r.dataset, r.model]) for r in rows if r.model in models]


def distances(cells: list[Beside]) -> list[float]:
    return [abs(ours - theirs) for model, ours, theirs in cells if model != "elm"]


def departures(view: View) -> str:
    """Names the settings in which one of the paper's experiments was changed, if any."""
    config, cv = view.config, view.config["cv"]
    settings = {
        "cv.folds": (cv["folds"], 5),
        "cv.repeats": (cv["repeats"], 5),
        "cv.train_per_class": (cv["train_per_class"], []),
        "n_hidden": (config["n_hidden"], 1000),
        "scale": ("none" if config["scale"] == ["none"] else config["scale"], "none"),
        "metric": (config["metric"], "accuracy"),
        "class_weight": ("balanced" if config["class_weight"] == "balanced" else "none", "none"),
    }
    changed = [f"{name} is {ours}, not {paper}" for name, (ours, paper) in settings.items() if ours != paper]
    for name, values in GRID.items():
        if len(config["grid"][name]) != len(values) or not np.allclose(sorted(config["grid"][name]), values):
            changed.append(f"grid.{name} has other values")
    is_changed = changed and config["name"] in FIRST_TABLE
    return f"This run differs from the paper: {'; '.join(changed)}." if is_changed else ""


def _layout(view: View) -> dict[int, list[list[str]]]:
    """Returns, by table number, the pairs of a base model and its Drop version, as far as the run has them."""
    if view.is_regression or view.config["name"] not in FIRST_TABLE:
        return {}
    pairs = [[model for model in (base, f"drop_{base}") if model in view.models] for base in VARIANTS]
    tables = enumerate([pairs[:2], pairs[2:4], pairs[4:]], FIRST_TABLE[view.config["name"]])
    return {number: models for number, models in tables if any(models)}


def _paper_cells(view: View, case: str, pairs: list[list[str]]) -> Iterator[Cell]:
    """Yields a row's cells in the paper's form, with the keep probability."""
    for pair in pairs:
        for model, cell in zip(pair, view.score_cells(case, pair, "best_on_test", spread=True), strict=True):
            keep = view.rows[case, model].p if model in view.finished(case) else math.nan
            yield replace(cell, text=cell.text if math.isnan(keep) else f"{cell.text} ({keep:g})", plain="")


def accuracy_tables(view: View) -> Iterator[Table]:
    """Yields Tables 2 to 4, or 6 to 8."""
    caption = sentences(
        f"{method.measured(view)} As in the paper, each cell is the best on test. {BEST_ON_TEST}",
        method.spread_meaning(view),
        "The keep probability p stands in brackets.",
    )
    for number, pairs in _layout(view).items():
        titles = view.titles(model for pair in pairs for model in pair)
        rows = [[view.case_cell(case), *_paper_cells(view, case, pairs)] for case in view.cases]
        title, bold = f"Table {number}. {in_prose(titles)}", "the higher of a pair"
        yield Table(f"table{number}", title, caption, ["Dataset", *titles], rows, [departures(view)], bold)


def published_tables(view: View) -> Iterator[Table]:
    """Yields the second form of each accuracy table: ours, the paper's and the difference."""
    caption = f"Best-on-test accuracy in percent, and ours minus the paper's. {BEST_ON_TEST}"
    for number, pairs in _layout(view).items() if beside_ours(view, view.models) else ():
        models = [model for pair in pairs for model in pair]
        rows = []
        for case, info in view.cases.items():
            row: Cells = [view.case_cell(case)]
            for model in models:
                ours = view.rows[case, model].best_on_test if model in view.finished(case) else math.nan
                theirs = published("accuracy", "accuracy").get((info.dataset, model), math.nan)
                row.append(view.cell(case, model, lambda row: two_places(row.best_on_test)))
                row += [two_places(theirs), two_places.signed(ours - theirs)]
            rows.append(row)
        remarks = [PLAIN_ELM if "elm" in models else "", departures(view)]
        if sizes := distances(beside_ours(view, models)):
            mean = f"{fmean(sizes):.2f} points over {counted(len(sizes), 'cell')}"
            remarks.insert(0, f"The mean absolute difference from the paper is {mean}.")
        columns = [(title, part) for title in view.titles(models) for part in ("ours", "paper", "diff.")]
        title = f"Table {number}. Ours against the published figures"
        yield Table(f"table{number}_published", title, caption, ["Dataset", *columns], rows, remarks)


def _our_best(view: View, case: str) -> Cells:
    """Returns, of the model that is best on test, that score, its corrected score and its name."""
    if case not in view.scored:
        return [view.cell(case, view.models[0])] * 3
    best = max(view.finished(case).values(), key=lambda row: round(row.best_on_test, 9))
    return [two_places(best.best_on_test), two_places(best.corrected), view.title(best.model)]


def quoted_tables(view: View) -> Iterator[Table]:
    """Yields Tables 9 and 10, which set our best model beside the methods that the paper quotes."""
    quoted = pd.read_csv(shipped("results") / "published" / "dropelm_other_methods.csv")
    quoted = quoted.replace("Proposed method", "The DropELM paper's best")
    caption = (
        "Accuracy in percent. Quoted figures are copied from the DropELM paper, whose reference numbers they "
        f"carry. They were not rerun, and their protocols may differ. {BEST_ON_TEST} {CORRECTED}"
    )
    for number, task in QUOTED_TABLES.items() if is_comparable(view) else ():
        figures = quoted[quoted["table"] == number].pivot_table("accuracy", "method", "dataset", sort=False)
        if cases := [case for case, info in view.cases.items() if info.dataset in figures]:
            figures = figures[[view.cases[case].dataset for case in cases]].dropna(how="all")
            rows = [[name, "quoted", *map(two_places, values)] for name, *values in figures.itertuples()]
            names = ["Our best, best on test", "The same model, corrected", "That model"]
            rows += map(list, zip(names, ["this run"] * 3, *(_our_best(view, c) for c in cases), strict=True))
            title = f"Table {number}. {task}: our best beside published methods"
            columns = ["Method", "Source", *map(view.label, cases)]
            yield Table(f"table{number}", title, caption, columns, rows, [departures(view)])
