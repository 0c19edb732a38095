"""The DropELM paper's accuracy tables, in its own form and beside its own figures."""

import math
from dataclasses import replace
from functools import partial
from statistics import fmean

from elmbench.papers.dropelm import published
from elmbench.papers.dropelm.published import departures
from elmbench.report import method
from elmbench.report.figures.canvas import Picture, draw_against_diagonal
from elmbench.report.parts import Answer, Fact
from elmbench.report.tables.table import Cell, Column, Table
from elmbench.report.view import Row, View
from elmbench.report.wording import BEST_ON_TEST, CORRECTED, NOTHING, counted, listed, points, sentences

PLAIN_ELM = (
    "Plain ELM is solved here by a true pseudo-inverse. The published column looks like the result of "
    "inverting a singular matrix, so the mean difference leaves it out."
)


def _paper_cells(view: View, case: str, pair: list[str]) -> list[Cell]:
    """A base model's and its Drop version's cells in the paper's form, with the keep probability."""
    cells, rows = view.score_cells(case, pair, "best_on_test", spread=True), view.finished(case)
    keeps = [rows[model].p if model in rows else math.nan for model in pair]
    return [
        replace(cell, text=cell.text + (f" ({keep:g})" if not math.isnan(keep) else ""), plain="")
        for cell, keep in zip(cells, keeps, strict=True)
    ]


def _layout(view: View) -> dict[int, list[list[str]]]:
    """By table number, the pairs of a base model and its Drop version, as far as the run has them."""
    if view.config["name"] not in published.FIRST_TABLE or view.is_regression:
        return {}
    tables: dict[int, list[list[str]]] = {}
    for index, variant in enumerate(published.VARIANTS):
        if pair := [model for model in (variant, f"drop_{variant}") if model in view.models]:
            tables.setdefault(published.FIRST_TABLE[view.config["name"]] + index // 2, []).append(pair)
    return tables


def accuracy_tables(view: View) -> list[Table]:
    """Tables 2 to 4, or 6 to 8."""
    return [_accuracy_table(view, number, pairs) for number, pairs in _layout(view).items()]


def _accuracy_table(view: View, number: int, pairs: list[list[str]]) -> Table:
    rows = [
        [view.case_cell(case), *(cell for pair in pairs for cell in _paper_cells(view, case, pair))]
        for case in view.cases
    ]
    titles = [view.title(model) for pair in pairs for model in pair]
    return Table(
        f"table{number}",
        f"Table {number}. {listed(titles)}",
        sentences(
            method.measured(view),
            "As in the paper, each cell is the best on test.",
            BEST_ON_TEST,
            method.spread_meaning(view),
            "The keep probability p stands in brackets.",
        ),
        [Column("Dataset", words=True), *map(Column, titles)],
        rows,
        departures(view),
        bold="the higher of a pair",
    )


def _distances(cells: list[tuple[Row, float]]) -> list[float]:
    return [abs(row.best_on_test - theirs) for row, theirs in cells if row.model != "elm"]


def closeness(views: list[View]) -> Answer | None:
    """How closely the runs match the published tables, with a plot of ours against theirs."""
    cells = [cell for view in views for cell in published.beside_ours(view)]
    if not (distances := _distances(cells)):
        return None
    has_plain_elm = len(distances) < len(cells)
    groups = {}
    for name, is_plain in {"the other models": False, "plain ELM": True}.items():
        if own := [(theirs, row.best_on_test) for row, theirs in cells if (row.model == "elm") == is_plain]:
            groups[name] = ([theirs for theirs, _ in own], [ours for _, ours in own])
    draw = partial(draw_against_diagonal, groups, "published accuracy (%)", "our best on test (%)")
    caption = sentences("Each mark is a cell of the paper's tables.", PLAIN_ELM if has_plain_elm else "")
    text = (
        f"cells lie within one point of the paper's. The largest difference is {max(distances):.1f} points."
    )
    return Answer(
        f"Our tables differ from the DropELM paper's by {fmean(distances):.2f} points on average"
        f"{', without plain ELM' if has_plain_elm else ''}.",
        [Fact("How close", f"{sum(round(size, 2) <= 1 for size in distances)} of {len(distances)}", text)],
        picture=Picture("ours_against_published", caption, draw),
    )


def published_tables(view: View) -> list[Table]:
    """The second view of each accuracy table: ours, the paper's and the difference."""
    if not published.beside_ours(view):
        return []
    return [
        _published_table(view, number, [model for pair in pairs for model in pair])
        for number, pairs in _layout(view).items()
    ]


def _published_table(view: View, number: int, models: list[str]) -> Table:
    accuracies, rows = published.accuracies(), []
    for case, info in view.cases.items():
        row, finished = [view.case_cell(case)], view.finished(case)
        for model in models:
            ours = finished[model].best_on_test if model in finished else math.nan
            theirs = accuracies.get((info.dataset, model), math.nan)
            row.append(view.cell(case, model, lambda row: points(row.best_on_test)))
            row += [Cell(points(theirs)), Cell(points.signed(ours - theirs))]
        rows.append(row)
    remarks = [PLAIN_ELM] * ("elm" in models) + departures(view)
    if distances := _distances([cell for cell in published.beside_ours(view) if cell[0].model in models]):
        cells = counted(len(distances), "cell")
        remarks.insert(
            0, f"The mean absolute difference from the paper is {fmean(distances):.2f} points over {cells}."
        )
    return Table(
        f"table{number}_published",
        f"Table {number}. Ours against the published figures",
        f"Best-on-test accuracy in percent, and ours minus the paper's. {BEST_ON_TEST}",
        [Column("Dataset", words=True)]
        + [Column(title, view.title(model)) for model in models for title in ("ours", "paper", "diff.")],
        rows,
        remarks,
    )


def quoted_tables(view: View) -> list[Table]:
    """Tables 9 and 10: our best model beside the methods that the paper quotes."""
    if view.config["name"] != "dropelm_faces" or not published.is_comparable(view):
        return []
    tables = (_quoted_table(view, 9, "Facial expressions"), _quoted_table(view, 10, "Face recognition"))
    return [table for table in tables if table]


def _our_best(view: View, case: str) -> list[Cell]:
    """The model that is best on test: that score, its corrected score and its name."""
    if case not in view.scored:
        return [view.missing(case, view.models[0])] * 3
    best = max(view.finished(case).values(), key=lambda row: round(row.best_on_test, 9))
    return [Cell(points(best.best_on_test)), Cell(points(best.corrected)), Cell(view.title(best.model))]


def _quoted_table(view: View, number: int, task: str) -> Table | None:
    quoted = published.other_methods(number)
    cases = {case: info for case, info in view.cases.items() if info.dataset in {name for name, _ in quoted}}
    if not cases:
        return None
    rows = []
    for other in dict.fromkeys(other for _, other in quoted):
        figures = [points(quoted.get((info.dataset, other), math.nan)) for info in cases.values()]
        if set(figures) != {NOTHING}:
            name = other.replace("Proposed method", "The DropELM paper's best")
            rows.append([Cell(name), Cell("quoted"), *map(Cell, figures)])
    ours = [_our_best(view, case) for case in cases]
    for index, name in enumerate(("Our best, best on test", "The same model, corrected", "That model")):
        rows.append([Cell(name), Cell("this run"), *(cells[index] for cells in ours)])
    return Table(
        f"table{number}",
        f"Table {number}. {task}: our best beside published methods",
        "Accuracy in percent. Quoted figures are copied from the DropELM paper, whose reference numbers they "
        f"carry. They were not rerun, and their protocols may differ. {BEST_ON_TEST} {CORRECTED}",
        [Column("Method", words=True), Column("Source", words=True), *(Column(view.label(c)) for c in cases)],
        rows,
        departures(view),
    )
