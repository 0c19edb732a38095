"""The tables of scores and times, with the corrected score first."""

import math

from elmbench.analysis.statistics import dataset_points, rank_models
from elmbench.report import method
from elmbench.report.tables.table import Cell, Column, Record, Table, from_records
from elmbench.report.view import Row, View, words
from elmbench.report.wording import (
    BEST_ON_TEST,
    NESTED,
    NOTHING,
    NumberFormat,
    duration,
    points,
    sentences,
    slug,
)

OPTIMISTIC_SCORES = {"best_on_test": "Best on test", "given_splits": "Published splits"}
FEWER_DATASETS = "Over only the datasets on which the model has a score."


def _model_record(view: View, row: Row, corrected: Cell, brief: bool) -> Record:
    number = view.number(row.case)

    def optional(score: str) -> str:
        return "" if math.isnan(value := getattr(row, score)) else number(value)

    record: Record = {
        Column("Model", words=True): view.title(row.model),
        Column("Corrected"): Cell(corrected.plain, notes=corrected.notes) if brief else corrected,
        Column("95% interval"): number.interval(row.low, row.high),
        Column("Nested"): optional("nested"),
        Column("Balanced accuracy"): optional("balanced_accuracy")
        if view.config["metric"] != "balanced_accuracy"
        else "",
        **{Column(title): optional(score) for score, title in OPTIMISTIC_SCORES.items()},
    }
    if brief:
        return record
    pair = view.pairs.get((row.case, row.model, view.best(row.case).model))
    return record | {
        Column("Against the best"): number.signed(pair.difference) if pair else "",
        Column("Paired interval"): number.interval(pair.low, pair.high, signed=True) if pair else "",
        Column("Best grid point", words=True): words(row.point),
        Column("On an edge in", words=True): words(row.on_edge),
    }


def case_table(view: View, case: str, brief: bool = False) -> Table:
    """Every model on one case, the best first. `brief` leaves out what a terminal has no room for."""
    rows = view.ranked(case)
    cells = view.score_cells(case, [row.model for row in rows], spread=True)
    records = [_model_record(view, row, cell, brief) for row, cell in zip(rows, cells, strict=True)]
    records += [
        {Column("Model", words=True): view.title(model), Column("Corrected"): view.missing(case, model)}
        for model in view.models
        if (case, model) in view.rows and view.rows[case, model].status != "ok"
    ]
    baseline, score = view.baseline(case)
    remark = sentences(
        ""
        if view.is_regression
        else f"The largest class holds {rows[0].majority_rate:.2f}% of the tested rows.",
        f"{baseline.capitalize()} scores {view.number(case)(score)}.",
    )
    caption = sentences(
        method.measured(view, case),
        method.corrected_meaning(view, case),
        method.spread_meaning(view, case),
        BEST_ON_TEST,
        NESTED if view.config["nested"] else "",
        "The paired interval compares a model with the best on the same resamples."
        if any(record.get(Column("Paired interval")) for record in records)
        else "",
    )
    remarks = [remark, *view.case_notes(case)]
    return from_records("scores", f"Scores on {view.label(case)}", caption, records, remarks, "the best")


def _summary_row(
    view: View, title: str, values: dict[str, float], number: NumberFormat, sign: int
) -> list[Cell]:
    """A figure over all datasets for each model. One that lacks a dataset gets a footnote, and is never bold."""
    ranking = rank_models(view.results)
    whole = [model for model in values if ranking.counts[model] == ranking.n_datasets]
    merits = {model: sign * round(values[model], number.digits) for model in whole}
    cells = [
        Cell(
            number(values[model]),
            strong=len(set(merits.values())) > 1 and merits.get(model) == max(merits.values()),
            notes=() if model in whole else (FEWER_DATASETS,),
        )
        if model in values
        else Cell(NOTHING, absent=True)
        for model in view.models
    ]
    return [Cell(title), *cells]


def _mean_and_rank(view: View, score: str) -> list[list[Cell]]:
    """Errors have a unit for each dataset, so they are averaged as shares of the baseline's error."""
    if len({view.cases[case].dataset for case in view.scored}) < 2:
        return []
    rows, case = [], view.scored[0]
    means = dataset_points(view.results, score).mean().dropna()
    if view.sign < 0:
        rows.append(_summary_row(view, "Mean, % of the baseline", (100 - means).to_dict(), points, -1))
    else:
        means = means / 100 if view.is_regression else means
        rows.append(_summary_row(view, "Mean", means.to_dict(), view.number(case), 1))
    if score == "corrected":
        rows.append(_summary_row(view, "Mean rank", rank_models(view.results).ranks.to_dict(), points, -1))
    return rows


def overview_table(view: View, score: str, title: str, meaning: str, spread: bool = False) -> Table:
    """One score of every model on every case, with the means. It is named after the score."""
    is_main = score == "corrected"
    has_baseline = score != "balanced_accuracy"
    rows = []
    for case, info in view.cases.items():
        row = [view.case_cell(case), *view.score_cells(case, view.models, score, spread)]
        if has_baseline:
            row.append(Cell(NOTHING if info.unavailable else view.number(case)(view.baseline(case)[1])))
        rows.append(row)
    columns = [Column("Dataset", words=True), *(Column(view.title(model)) for model in view.models)]
    columns += [Column("Baseline")] * has_baseline
    summary = [row + [Cell("")] * (len(columns) - len(row)) for row in _mean_and_rank(view, score)]
    baselines = " or ".join(dict.fromkeys(view.baseline(case)[0] for case in view.scored))
    caption = sentences(
        method.measured(view) if has_baseline else f"In percent ({method.protocol(view)}).",
        meaning,
        method.spread_meaning(view) if spread else "",
        f"The baseline is {baselines}." if baselines and has_baseline else "",
    )
    name = "scores" if is_main else score
    return Table(name, title, caption, columns, rows + summary, [], "the best of a row", len(summary))


def main_score_table(view: View, spread: bool = True) -> Table:
    if view.only_case:
        return case_table(view, view.only_case, brief=not spread)
    return overview_table(
        view, "corrected", f"Corrected {view.metric}", method.corrected_meaning(view), spread
    )


def other_score_tables(view: View) -> list[Table]:
    """The nested score and the balanced accuracy, for which the table of a single case has columns."""
    if view.only_case:
        return []
    tables = (
        [overview_table(view, "nested", f"Nested {view.metric}", NESTED)] if view.config["nested"] else []
    )
    if view.config["metric"] != "balanced_accuracy" and not view.is_regression:
        meaning = f"Balanced accuracy is the mean recall over the classes. {method.corrected_meaning(view)}"
        tables.append(overview_table(view, "balanced_accuracy", "Corrected balanced accuracy", meaning))
    return tables


def best_on_test_table(view: View) -> Table:
    return overview_table(view, "best_on_test", f"Best-on-test {view.metric}", BEST_ON_TEST)


def class_table(view: View, case: str) -> Table | None:
    """The best model's precision and recall for each class."""
    if view.is_regression:
        return None
    model = view.best(case).model
    scores = view.results.class_scores(case, model).assign(size=view.cases[case].class_counts)
    return Table(
        f"classes-{slug(case)}",
        f"Each class under {view.title(model)}",
        f"In percent, from the test predictions on {view.label(case)} at the chosen grid point. Precision "
        "is the share of a class's predictions that are right, and recall the share of its rows that are found.",
        [Column("Class", words=True), Column("Rows"), Column("Precision"), Column("Recall")],
        [
            [Cell(name), Cell(f"{size:,}", plain=str(size)), Cell(points(right)), Cell(points(found))]
            for name, right, found, size in scores.itertuples()
        ],
    )


def cost_table(view: View) -> Table:
    sizes = {row.model: f"{row.n_points:,.0f}" for row in view.rows.values() if row.status == "ok"}
    rows = [[Cell("Grid points"), *(Cell(sizes.get(model, NOTHING)) for model in view.models)]]
    for case in view.scored:
        times = [view.cell(case, model, lambda row: duration(row.seconds)) for model in view.models]
        rows.append([Cell(view.label(case)), *times])
    return Table(
        "cost",
        "Time to search a model's grid",
        "The mean over splits of what the whole grid costs on one core when the model runs alone, the hidden "
        "layer included. Grids differ in size, so this is not the time of one fit.",
        [Column("", words=True), *(Column(view.title(model)) for model in view.models)],
        rows,
    )
