"""The tables of any scored run, with the corrected score as the headline."""

from operator import attrgetter

from elmbench.report.table import Cell, Column, Table
from elmbench.report.view import Row, View, words
from elmbench.report.wording import (
    BEST_ON_TEST,
    CORRECTED,
    NESTED,
    NOTHING,
    duration,
    interval,
    percent,
    signed,
)


def case_table(view: View, case: str, brief: bool = False) -> Table:
    """Every model on one case, the best first. `brief` leaves out what a terminal has no room for."""
    info, finished = view.cases[case], view.finished(case)
    best = view.best(case).model

    def behind(row: Row) -> list[str]:
        pair = view.pairs.get((case, row.model, best))
        return [signed(pair.difference), interval(pair.low, pair.high, True)] if pair else [""] * 2

    columns = {
        Column("95% interval"): lambda row: interval(row.low, row.high),
        Column("Nested"): lambda row: percent(row.nested),
        Column("Balanced accuracy"): lambda row: percent(row.balanced_accuracy),
        Column("Best on test"): lambda row: percent(row.best_on_test),
    }
    if not view.config["nested"]:
        del columns[Column("Nested")]
    caption = f"{CORRECTED} {BEST_ON_TEST}" + f" {NESTED}" * view.config["nested"]
    if not brief:
        columns[Column("Against the best")] = lambda row: behind(row)[0]
        columns[Column("Paired interval")] = lambda row: behind(row)[1]
        columns[Column("Best grid point", words=True)] = lambda row: words(row.point) or NOTHING
        columns[Column("On an edge in", words=True)] = lambda row: words(row.on_edge)
        caption += " The paired interval compares a model with the best on the same resamples."

    leaders, rows = view.leaders(case, view.models, "corrected"), []
    for model in sorted(finished, key=lambda model: -round(finished[model].corrected, 9)):
        corrected = view.cell(case, model, lambda row: percent(row.corrected), model in leaders, flag=True)
        others = [Cell(text(finished[model])) for text in columns.values()]
        rows.append([Cell(view.title(model)), corrected, *others])
    for model in view.models:
        if model not in finished and (case, model) in view.rows:
            rows.append([Cell(view.title(model)), view.missing(case, model), *[Cell("")] * len(columns)])
    majority = f"The largest class holds {view.best(case).majority_rate:.2f}% of the rows."
    if view.config["metric"] != "accuracy":
        majority += f" Always answering it scores a {view.metric} of {info.majority_score:.2f}."
    return Table(
        "scores",
        f"Scores on {view.label(case)}",
        f"The {view.metric} in percent ({view.protocol()}). {caption}",
        [Column("Model", words=True), Column("Corrected"), *columns],
        rows,
        [majority, *view.case_notes(case)],
        bold="the best",
    )


def _overview(view: View, score: str, name: str, title: str, caption: str) -> Table:
    """One score of every model on every case."""
    rows, value = [], attrgetter(score)
    for case, info in view.cases.items():
        leaders = view.leaders(case, view.models, score)
        cells = [
            view.cell(case, model, lambda row: percent(value(row)), model in leaders, flag=name == "scores")
            for model in view.models
        ]
        if info.unavailable:
            majority = NOTHING
        else:
            majority = percent(
                100 / len(info.classes) if score == "balanced_accuracy" else info.majority_score
            )
        rows.append([view.case_cell(case), *cells, Cell(majority)])
    return Table(
        name,
        title,
        f"In percent ({view.protocol()}). {caption} Majority is the score of always answering the largest "
        "class.",
        [Column("Dataset", words=True), *(Column(view.title(m)) for m in view.models), Column("Majority")],
        rows,
        bold="the best of a row",
    )


def score_tables(view: View) -> list[Table]:
    """The honest scores, the corrected one first."""
    if view.only_case:
        return [case_table(view, view.only_case)]
    tables = [_overview(view, "corrected", "scores", f"Corrected {view.metric}", CORRECTED)]
    if view.config["nested"]:
        tables.append(_overview(view, "nested", "nested", f"Nested {view.metric}", NESTED))
    if view.config["metric"] != "balanced_accuracy":
        caption = f"Balanced accuracy is the mean recall over the classes. {CORRECTED}"
        tables.append(
            _overview(view, "balanced_accuracy", "balanced_accuracy", "Corrected balanced accuracy", caption)
        )
    return tables


def best_on_test_table(view: View) -> Table:
    return _overview(view, "best_on_test", "best_on_test", f"Best-on-test {view.metric}", BEST_ON_TEST)


def cost_table(view: View) -> Table:
    sizes = {row.model: f"{row.n_points:,.0f}" for row in view.rows.values() if row.status == "ok"}
    rows = [[Cell("Grid points"), *(Cell(sizes.get(model, NOTHING)) for model in view.models)]]
    for case in view.scored:
        times = [view.cell(case, model, lambda row: duration(row.seconds)) for model in view.models]
        rows.append([Cell(view.label(case)), *times])
    return Table(
        "cost",
        "Time to search a model's grid",
        "The mean over folds of what the whole grid costs on one core when the model runs alone, the hidden "
        "layer included. Grids differ in size, so this is not the time of one fit.",
        [Column("", words=True), *(Column(view.title(model)) for model in view.models)],
        rows,
    )


def data_table(view: View) -> Table:
    rows = [
        [
            Cell(info.title),
            *(Cell(f"{n:,}") for n in (info.n_rows, info.n_features, len(info.classes), info.n_repeated)),
            Cell(percent(100 * max(info.class_counts) / info.n_rows)),
            Cell(info.origin),
            Cell(info.digest[:12]),
        ]
        for info in view.datasets.values()
    ]
    figures = ("Rows", "Features", "Classes", "Repeated rows", "Largest class, %")
    return Table(
        "data",
        "The data",
        "The hash covers the features, labels and groups, whichever file they came from.",
        [
            Column("Dataset", words=True),
            *map(Column, figures),
            Column("Origin", words=True),
            Column("SHA-256"),
        ],
        rows,
    )
