"""The DropELM paper's accuracy tables, in its own form and beside its own figures."""

import math
from statistics import fmean

from elmbench.analysis import published
from elmbench.report.table import Cell, Column, Table
from elmbench.report.view import Row, View
from elmbench.report.wording import BEST_ON_TEST, CORRECTED, NOTHING, counted, listed, percent, signed

PLAIN_ELM = (
    "Plain ELM is solved here by a true pseudo-inverse. The published column looks like the result of "
    "inverting a singular matrix, so the mean difference leaves it out."
)


def _paper_form(row: Row) -> str:
    spread = "" if math.isnan(row.std) else f" ± {row.std:.2f}"
    keep = "" if math.isnan(row.p) else f" ({row.p:g})"
    return f"{row.best_on_test:.2f}{spread}{keep}"


def _layout(view: View) -> dict[int, list[list[str]]]:
    """By table number, the pairs of a base model and its Drop version, as far as the run has them."""
    if view.config["name"] not in published.FIRST_TABLE:
        return {}
    tables: dict[int, list[list[str]]] = {}
    for index, variant in enumerate(published.VARIANTS):
        if pair := [model for model in (variant, f"drop_{variant}") if model in view.models]:
            tables.setdefault(published.FIRST_TABLE[view.config["name"]] + index // 2, []).append(pair)
    return tables


def departures(view: View) -> list[str]:
    """A sentence on the settings in which one of the paper's experiments was changed, if any."""
    changed = published.departures(view.config) if view.config["name"] in published.FIRST_TABLE else []
    return [f"This run leaves the paper's protocol in {listed(changed, len(changed))}."] if changed else []


def accuracy_tables(view: View) -> list[Table]:
    """Tables 2 to 4, or 6 to 8."""
    return [_accuracy_table(view, number, pairs) for number, pairs in _layout(view).items()]


def _accuracy_table(view: View, number: int, pairs: list[list[str]]) -> Table:
    rows = [
        [view.case_cell(case)]
        + [
            view.cell(case, model, _paper_form, model in view.leaders(case, pair, "best_on_test"), flag=True)
            for pair in pairs
            for model in pair
        ]
        for case in view.cases
    ]
    titles = [view.title(model) for pair in pairs for model in pair]
    return Table(
        f"table{number}",
        f"Table {number}. {listed(titles)}",
        f"Best-on-test {view.metric} in percent ± its standard deviation over repeats, with the keep "
        f"probability p in brackets ({view.protocol()}). {BEST_ON_TEST}",
        [Column("Dataset", words=True), *map(Column, titles)],
        rows,
        departures(view),
        bold="the higher of a pair",
    )


def _mean_difference(differences: dict[tuple[str, str], float], models: list[str]) -> list[str]:
    sizes = [abs(value) for (_, model), value in differences.items() if model in models and model != "elm"]
    if not sizes:
        return []
    return [
        f"The mean absolute difference from the paper is {fmean(sizes):.2f} points over "
        f"{counted(len(sizes), 'cell')}, without plain ELM."
    ]


def agreement(view: View) -> list[str]:
    """A sentence on the distance from all the published tables, if the run is one of the paper's."""
    return _mean_difference(published.differences(view.results), view.models) if _layout(view) else []


def published_tables(view: View) -> list[Table]:
    """The second view of each accuracy table: ours, the paper's and the difference."""
    differences = published.differences(view.results)
    if not differences:
        return []
    return [
        _published_table(view, number, [model for pair in pairs for model in pair], differences)
        for number, pairs in _layout(view).items()
    ]


def _published_table(
    view: View, number: int, models: list[str], differences: dict[tuple[str, str], float]
) -> Table:
    theirs, rows = published.accuracies(), []
    for case, info in view.cases.items():
        row = [view.case_cell(case)]
        for model in models:
            row += [
                view.cell(case, model, lambda row: percent(row.best_on_test)),
                Cell(percent(theirs.get((info.dataset, model), math.nan))),
                Cell(signed(differences.get((case, model), math.nan))),
            ]
        rows.append(row)
    return Table(
        f"table{number}_published",
        f"Table {number}. Ours against the published figures",
        f"Best-on-test accuracy in percent, and ours minus the paper's. {BEST_ON_TEST}",
        [Column("Dataset", words=True)]
        + [Column(title, view.title(model)) for model in models for title in ("ours", "paper", "diff.")],
        rows,
        _mean_difference(differences, models) + [PLAIN_ELM] * ("elm" in models) + departures(view),
    )


def quoted_tables(view: View) -> list[Table]:
    """Tables 9 and 10: our best model beside the methods that the paper quotes."""
    if view.config["name"] != "dropelm_faces" or view.config["metric"] != "accuracy":
        return []
    tables = (_quoted_table(view, 9, "Facial expressions"), _quoted_table(view, 10, "Face recognition"))
    return [table for table in tables if table]


def _our_best(view: View, case: str) -> list[Cell]:
    """The model that is best on test: that score, its corrected score and its name."""
    if case not in view.scored:
        return [view.missing(case, view.models[0])] * 3
    best = max(view.finished(case).values(), key=lambda row: round(row.best_on_test, 9))
    return [Cell(percent(best.best_on_test)), Cell(percent(best.corrected)), Cell(view.title(best.model))]


def _quoted_table(view: View, number: int, task: str) -> Table | None:
    quoted = published.other_methods(number)
    cases = {case: info for case, info in view.cases.items() if info.dataset in {name for name, _ in quoted}}
    if not cases:
        return None
    rows = []
    for method in dict.fromkeys(method for _, method in quoted):
        figures = [percent(quoted.get((info.dataset, method), math.nan)) for info in cases.values()]
        if set(figures) != {NOTHING}:
            name = method.replace("Proposed method", "The DropELM paper's best")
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
