"""The report of any study: which answers, tables and figures it holds, and in what order."""

from dataclasses import replace

from elmbench.analysis.results import Results
from elmbench.analysis.statistics import rank_models
from elmbench.report import method
from elmbench.report.answer import recommendation
from elmbench.report.figures.comparisons import rank_picture, rival_picture, time_picture
from elmbench.report.figures.grids import heat_map_picture, sensitivity_picture
from elmbench.report.figures.one_dataset import interval_picture, prediction_picture
from elmbench.report.focus import focus_answer, focus_section, focus_table
from elmbench.report.parts import Answer, Code, Section, present, with_content
from elmbench.report.report import Report
from elmbench.report.tables.comparisons import base_table, rank_table
from elmbench.report.tables.datasets import size_table
from elmbench.report.tables.scores import (
    best_on_test_table,
    case_table,
    class_table,
    cost_table,
    main_score_table,
    other_score_tables,
)
from elmbench.report.tables.table import Table
from elmbench.report.view import View
from elmbench.report.wording import sentences, slug

MOST_DRAWN_DATASETS = (
    3  # a run on more gets no figures of single datasets, which take most of the drawing time
)
MOST_PRINTED_CASES = 20  # a run on more prints its ranks in place of its scores


def _use_section(view: View) -> Section:
    """How to predict with the winner, where the run saved it."""
    case = next((case for case in view.scored if view.cases[case].code), None)
    if case is None:
        return Section("use", "", [])
    items = present(
        f"The best score is that of {view.title(view.best(case).model)} on {view.label(case)}. The run refits that "
        "model on all rows and saves it. With the run's folder as RUN, this command predicts the rows of another file:",
        Code("elmbench predict RUN new.csv output=predictions.csv"),
        "These lines of Python rebuild it:",
        Code(view.cases[case].code),
    )
    return Section("use", "Using the model", items)


def _across_section(view: View) -> Section:
    ranks = rank_models(view.results).ranks
    if len(view.scored) < 2 or ranks.empty:
        return Section("statistics", "", [])
    first = ranks.index[0]
    items = present(rank_picture(view), rank_table(view), time_picture(view))
    if not view.focus:  # otherwise these two show the focus model, in its own section
        items += present(rival_picture(view, first), sensitivity_picture(view, first))
    items += present(base_table(view, drop=True), base_table(view, drop=False))
    return Section("statistics", "Across datasets", items)


def _detail_section(view: View) -> Section:
    """A part for each case. Of a dataset's split sizes and scalings, only the last gets figures."""
    drawn = {view.cases[case].dataset: case for case in view.scored}.values()
    parts = []
    for case in view.scored:
        items = present(None if view.only_case else case_table(view, case))
        if case in drawn and len(drawn) <= MOST_DRAWN_DATASETS:
            items += present(prediction_picture(view, case), heat_map_picture(view, case))
        items += present(class_table(view, case))
        parts.append(Section(f"case-{slug(case)}", view.label(case), items, filed=False))
    if len(parts) == 1 and not view.focus:
        parts[0].items.extend(present(sensitivity_picture(view, view.best(view.scored[0]).model)))
    if view.only_case:
        return Section("detail", "In detail", parts[0].items)
    return Section("detail", "Each dataset", [], parts)


def _sections(view: View) -> list[Section]:
    leads_with_best_on_test = view.config["headline"] == "best_on_test"
    scores = present(main_score_table(view))
    if len(view.scored) == 1:
        scores += present(interval_picture(view, view.scored[0]), time_picture(view) if view.focus else None)
    honest = [
        Section("scores", "Corrected scores", scores + present(*other_score_tables(view))),
        _across_section(view),
    ]
    if len(view.scored) > MOST_PRINTED_CASES:
        honest.reverse()
    has_own_table = leads_with_best_on_test or not view.only_case  # the table of one case has a column for it
    optimistic = (
        [Section("best-on-test", "Best on test", [best_on_test_table(view)])] if has_own_table else []
    )
    return with_content(
        [
            *([focus_section(view, view.focus)] if view.focus and view.scored else []),
            _use_section(view),
            *(optimistic + honest if leads_with_best_on_test else honest + optimistic),
            _detail_section(view),
            Section("timings", "Timings", [cost_table(view)] if view.scored else [], filed=False),
            Section("datasets", "Datasets", [size_table(view)] if view.datasets else []),
        ]
    )


def _answers(view: View) -> list[Answer]:
    """The verdict on the focus model leads. Across datasets it names the best model too, and so stands alone."""
    verdict = focus_answer(view, view.focus) if view.focus and view.scored else None
    advice = recommendation(view)
    if verdict and not verdict.warning and not advice.warning and len(view.datasets) > 1:
        return [verdict]
    return [verdict, advice] if verdict else [advice]


def _main_table(view: View) -> Table:
    """The one table that a terminal or a notebook shows."""
    if len(view.scored) > MOST_PRINTED_CASES and (
        table := (focus_table(view, view.focus) if view.focus else rank_table(view))
    ):
        return table
    optimistic = "picked on the test rows, which is optimistic."
    if view.config["headline"] == "best_on_test":
        return replace(best_on_test_table(view), caption=f"The grid point is {optimistic}")
    caption = sentences(
        method.measured(view),
        f"Corrected is the estimate; best on test is {optimistic}" if view.only_case else "",
    )
    return replace(main_score_table(view, spread=False), caption=caption)


def study_report(results: Results) -> Report:
    view = View(results)
    return Report(view, _main_table(view), _answers(view), _sections(view))
