"""The tables of a run's scores, times and datasets."""

import math
from functools import partial

import pandas as pd

from elmbench.analysis.frames import is_number
from elmbench.analysis.statistics import dataset_points, planned_rivals, rank_models
from elmbench.report import method
from elmbench.report.parts import Cell, Cells, Table, filled
from elmbench.report.view import SummaryRow, View, as_text, leaders
from elmbench.report.wording import (
    BEST_ON_TEST,
    NOTHING,
    NumberFormat,
    duration,
    in_prose,
    sentences,
    slug,
    two_places,
)

NESTED = "The nested score picks the candidate on inner folds of each training part."
BALANCED = "It is the mean recall over the classes."
OTHER_SCORES = {
    "nested": "Nested",
    "balanced_accuracy": "Balanced accuracy",
    "best_on_test": "Best on test",
    "given_splits": "Published splits",
}
MOST_IN_PAPER = 6  # models, which fit the width of a page
FEWER_DATASETS = "Over only the datasets on which the model has a score."


def case_table(view: View, case: str, brief: bool = False) -> Table:
    """Returns every model's scores on one case, the best first. `brief` leaves out what a terminal has no room for."""
    rows = view.ranked[case]
    number = view.number(case)
    cells = view.score_cells(case, [row.model for row in rows], "corrected", spread=True)
    records = []
    for row, cell in zip(rows, cells, strict=True):
        record: dict[str, Cell | str] = {"Model": view.title(row.model)}
        record["Corrected"] = Cell(cell.plain, notes=cell.notes) if brief else cell
        record["95% interval"] = number.interval(row.low, row.high)
        for score, title in OTHER_SCORES.items():
            is_shown = score != view.config["metric"] and not math.isnan(getattr(row, score))
            record[title] = number(getattr(row, score)) if is_shown else ""
        if not brief:
            best = rows[0].model
            record["Against the best"], record["Paired interval"] = view.difference(case, row.model, best)
            record["Best candidate"], record["On an edge in"] = as_text(row.point), as_text(row.on_edge)
        records.append(record)
    unscored = [
        model for model in view.models if (case, model) in view.rows and model not in view.finished(case)
    ]
    records += [{"Model": view.title(model), "Corrected": view.cell(case, model)} for model in unscored]
    baseline, bar = view.baseline(case)
    largest = f"The largest class holds {rows[0].majority_rate:.2f}% of the tested rows."
    trivial = sentences(
        "" if view.is_regression else largest, f"{baseline.capitalize()} scores {number(bar)}."
    )
    remarks = [trivial, *view.case_cell(case).notes]
    caption = sentences(
        method.measured(view, case),
        method.corrected_meaning(view),
        method.spread_meaning(view),
        BEST_ON_TEST,
        NESTED if view.config["nested"] else "",
        "A paired interval compares a model with the best on the same resamples." if len(rows) > 1 else "",
    )
    return Table("scores", f"Scores on {view.label(case)}", caption, *filled(records), remarks, "the best")


def _summary_rows(view: View, score: str, models: list[str]) -> list[Cells]:
    """Returns the means, medians and mean ranks. A model that lacks a dataset gets a footnote, and is never bold."""
    if len({view.cases[case].dataset for case in view.scored}) < 2:
        return []
    ranking = rank_models(view.results)
    points = dataset_points(view.results, score)
    whole = ranking.counts.index[ranking.counts == ranking.n_datasets]

    def row(title: str, values: pd.Series, number: NumberFormat, sign: int) -> Cells:
        best = leaders((sign * values.reindex(whole.intersection(models))).to_dict(), number)
        cells = []
        for model, value in values.reindex(models).items():
            notes = () if model in whole or math.isnan(value) else (FEWER_DATASETS,)
            cells.append(Cell(number(value), model in best, notes))
        return [title, *cells] if score == "balanced_accuracy" else [title, *cells, ""]  # under the baseline

    number, unit = (two_places, ", % of the baseline") if view.sign < 0 else (view.number(view.scored[0]), "")
    averages = {f"Mean{unit}": points.mean(), f"Median{unit}": points.median()}
    rows = [row(title, view.from_points(values), number, view.sign) for title, values in averages.items()]
    return [*rows, row("Mean rank", ranking.ranks, two_places, -1)] if score == "corrected" else rows


def overview_table(view: View, score: str, spread: bool = False, models: list[str] | None = None) -> Table:
    """Returns one score of every model, or of these `models`, on every case, with the means."""
    models = models or view.models
    corrected = method.corrected_meaning(view)
    title, meaning = {
        "corrected": (f"Corrected {view.metric}", corrected),
        "best_on_test": (f"Best-on-test {view.metric}", BEST_ON_TEST),
        "nested": (f"Nested {view.metric}", NESTED),
        "balanced_accuracy": ("Corrected balanced accuracy", f"{BALANCED} {corrected}"),
    }[score]
    columns = ["Dataset", *view.titles(models)]
    rows = [[view.case_cell(case), *view.score_cells(case, models, score, spread)] for case in view.cases]
    caption = f"In percent ({method.protocol(view)}). {meaning}"
    if score != "balanced_accuracy":  # the baseline is in the run's metric
        columns.append("Baseline")
        for row, (case, info) in zip(rows, view.cases.items(), strict=True):
            row.append(Cell(NOTHING if info.unavailable else view.number(case)(view.baseline(case)[1])))
        ways = " or ".join(dict.fromkeys(view.baseline(case)[0] for case in view.scored))
        baseline = ways and f"The baseline is {ways}."
        deviation = method.spread_meaning(view) if spread else ""
        caption = sentences(method.measured(view), meaning, deviation, baseline)
    name = "scores" if score == "corrected" else score
    summary = _summary_rows(view, score, models)
    return Table(name, title, caption, columns, rows + summary, [], "the best of a row", len(summary))


def table_of_means(view: View, name: str, title: str, caption: str, means: pd.DataFrame) -> Table:
    """Returns `means`, which has a row for each model, with the best of each column in bold."""
    best = {column: leaders(means[column].to_dict(), two_places) for column in means}
    rows: list[Cells] = [
        [view.title(model), *(Cell(two_places(mean), model in best[column]) for column, mean in own.items())]
        for model, own in means.iterrows()
    ]
    return Table(name, title, caption, ["Model", *means], rows, bold="the best of a column")


def paper_table(view: View) -> Table | None:
    """Returns the scores of the focus model, its base and its best rivals, where the run has too many to print."""
    if not view.focus or view.only_case or len(view.models) <= MOST_IN_PAPER:
        return None
    planned = [view.focus, *planned_rivals(view.results, view.focus)]
    ranked = [*planned, *rank_models(view.results).ranks.index, *view.models]
    table = overview_table(view, "corrected", True, list(dict.fromkeys(ranked))[:MOST_IN_PAPER])
    table.caption += (
        f" Shown are {MOST_IN_PAPER} of the {len(view.models)} models that are ranked together: "
        f"{in_prose(view.titles(planned))}, and the best of the others."
    )
    return table


def range_table(view: View) -> Table | None:
    """Returns the values that each model had for each of its parameters."""
    ranges = {model: view.results.searches.get(model, {}).get("ranges", {}) for model in view.models}
    rows = [[view.title(model), *item] for model in view.models for item in ranges[model].items()]
    caption = "A model's candidates are all combinations of its values. What is not listed has its default."
    table = Table("search_ranges", "Search ranges", caption, ["Model", "Parameter", "Values"], rows)
    table.is_text = [True] * len(table.columns)
    return table if rows else None


def _count(number: int) -> Cell | str:
    return Cell(f"{number:,}", plain=str(number)) if number else ""


def class_table(view: View, case: str) -> Table | None:
    """Returns the best model's precision and recall for each class."""
    if view.is_regression:
        return None
    model = view.best(case).model
    scores = view.results.class_scores(case, model)
    caption = (
        f"In percent, from the test predictions on {view.label(case)} at the chosen candidate. Precision "
        "is the share of a class's predictions that are right, and recall the share of its rows that are found."
    )
    classes = zip(scores.index, view.cases[case].class_counts, scores.to_numpy(), strict=True)
    rows = [[name, _count(size), *map(two_places, shares)] for name, size, shares in classes]
    columns = ["Class", "Rows", "Precision", "Recall"]
    return Table(f"classes-{slug(case)}", f"Each class under {view.title(model)}", caption, columns, rows)


def cost_table(view: View) -> Table | None:
    sizes = {row.model: f"{row.n_points:,.0f}" for row in view.rows.values() if row.status == "ok"}
    rows: list[Cells] = [["Candidates", *(sizes.get(model, NOTHING) for model in view.models)]]
    for case in view.scored:
        times = [view.cell(case, model, lambda row: duration(row.seconds)) for model in view.models]
        rows.append([view.label(case), *times])
    caption = (
        "The mean over splits of what the whole grid costs on one core when the model runs alone, the hidden "
        "layer included. Grids differ in size, so this is not the time of one fit."
    )
    columns = ["", *view.titles(view.models)]
    return Table("cost", "Time to search a model's grid", caption, columns, rows) if sizes else None


def parameter_table(view: View, models: list[str]) -> Table | None:
    """Returns the candidate that each of these models chose on each case."""
    axes = [(model, name) for model in models for name in view.results.axes(model)]

    def value(name: str, row: SummaryRow) -> str:
        chosen = view.results.summary[name][row.Index]
        return f"{chosen:g}" if is_number(chosen) else str(chosen)

    rows: list[Cells] = [
        [view.label(case), *(view.cell(case, model, partial(value, name)) for model, name in axes)]
        for case in view.scored
    ]
    columns: list[str | tuple[str, str]] = ["Dataset", *((view.title(model), name) for model, name in axes)]
    caption = "The best candidate on each dataset."
    return Table("parameters", "Chosen parameters", caption, columns, rows) if axes else None


def fit_time_table(view: View) -> Table | None:
    times = view.results.timings.pivot(index="case", columns="model", values="seconds")
    models = [model for model in view.models if model in times]
    cases = [case for case in view.scored if case in times.index]
    rows = [[view.label(case), *map(duration, times.loc[case, models])] for case in cases]
    rows.append(["Mean", *map(duration, times[models].mean())])
    caption = "One fit at the chosen candidate, with its predictions, on one split and one core."
    columns = ["Dataset", *view.titles(models)]
    return Table("fit_times", "Time of one fit", caption, columns, rows, n_summary_rows=1) if models else None


def size_table(view: View) -> Table:
    records = [
        {
            "Dataset": info.title,
            "Rows": _count(info.n_rows),
            "Features": _count(info.n_features),
            "Classes": _count(len(info.classes)),
            "Largest class, %": two_places(100 * max(info.class_counts) / info.n_rows)
            if info.classes
            else "",
        }
        for info in view.datasets.values()
    ]
    return Table("datasets", "The datasets", "Their sizes, as the models see them.", *filled(records))


def source_table(view: View) -> Table:
    records = [
        {
            "Dataset": info.title,
            "As read": method.as_read(info),
            "Repeated rows": _count(info.n_repeated),
            "Origin": info.origin,
            "SHA-256": info.digest[:12],
        }
        for info in view.datasets.values()
    ]
    caption = "The hash covers the features, labels and groups, whichever file they came from."
    return Table("sources", "The data as read", caption, *filled(records))
