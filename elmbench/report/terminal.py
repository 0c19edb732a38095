"""What a run prints when it ends."""

import shutil
from dataclasses import replace

from elmbench.analysis.results import Results
from elmbench.report.answer import answer, rulings
from elmbench.report.experiment_tables import masks_tables, oelm_tables
from elmbench.report.formats import paragraph, to_terminal
from elmbench.report.paper_tables import accuracy_tables, agreement
from elmbench.report.score_tables import best_on_test_table, case_table, score_tables
from elmbench.report.table import Table
from elmbench.report.timing_table import timing_table
from elmbench.report.view import View

WIDEST_TEXT = 110  # columns


def _main_tables(view: View) -> list[Table]:
    if view.config["timing"]:
        return [timing_table(view)]
    if view.leads_with_best_on_test:
        first, *others = accuracy_tables(view) or [best_on_test_table(view)]
        return [first, *(replace(table, caption="Best on test, as above.", remarks=[]) for table in others)]
    particular = {"oelm": oelm_tables, "masks": masks_tables}.get(view.config["name"])
    if particular and (tables := particular(view)):
        return tables[:1]
    return [case_table(view, view.only_case, brief=True)] if view.only_case else score_tables(view)[:1]


def terminal_summary(results: Results) -> str:
    """The main tables, then the answer or the verdicts, so that these stay on the screen."""
    view = View(results)
    width = shutil.get_terminal_size((WIDEST_TEXT, 24)).columns
    blocks = [[sentence] for sentence in agreement(view)]
    blocks += [[f"{r.statement}: {r.verdict.upper()}.", f"  {r.summary}"] for r in rulings(view)]
    if found := answer(view):
        blocks.append([found.headline, *(f"  {fact.figure} {fact.text}" for fact in found.facts)])
    texts = ["\n".join(paragraph(line, width, "  ") for line in block) for block in blocks]
    return "\n\n".join([*(to_terminal(table, width) for table in _main_tables(view)), *texts])
