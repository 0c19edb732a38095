"""What a run prints when it ends."""

import re
import shutil
from dataclasses import replace

from elmbench.analysis.results import Results
from elmbench.report.answer import answer, rulings
from elmbench.report.experiment_tables import masks_tables, oelm_tables
from elmbench.report.formats import paragraph, to_terminal
from elmbench.report.paper_tables import agreement
from elmbench.report.score_tables import best_on_test_table, case_table, score_tables
from elmbench.report.table import Table
from elmbench.report.timing_table import timing_table
from elmbench.report.view import View

USUAL_WIDTH = 110  # columns, where the output is no terminal
ON_TEST = "picked on the test folds, which is optimistic"


def _main_table(view: View) -> Table:
    """One table, with a caption of one line."""
    if view.config["timing"]:
        return timing_table(view)
    if view.leads_with_best_on_test:
        return replace(best_on_test_table(view), caption=f"The grid point is {ON_TEST}.")
    particular = {"oelm": oelm_tables, "masks": masks_tables}.get(view.config["name"])
    tables = particular(view) if particular else []
    if view.only_case and not tables:
        caption = f"Corrected {view.metric} is the estimate; best on test is {ON_TEST}."
        return replace(case_table(view, view.only_case, brief=True), caption=caption)
    caption = f"The {view.metric} in percent, corrected for the choice of grid point."
    return replace((tables or score_tables(view))[0], caption=caption)


def _narrowed(table: Table) -> Table:
    """Lets a heading such as DropMCVELM wrap, so that twelve models fit side by side."""
    columns = [replace(c, title=re.sub(r"^Drop(?=[A-Z]*ELM)", "Drop ", c.title)) for c in table.columns]
    return replace(table, columns=columns)


def terminal_summary(results: Results) -> str:
    """The main table, then the answer or the verdicts, so that these stay on the screen."""
    view = View(results)
    width = shutil.get_terminal_size((USUAL_WIDTH, 24)).columns
    blocks = [[sentence] for sentence in agreement(view)]
    blocks += [[f"{r.statement}: {r.verdict.upper()}.", f"  {r.summary}"] for r in rulings(view)]
    if found := answer(view):
        blocks.append([found.headline, *(f"  {fact.figure} {fact.text}" for fact in found.facts)])
    texts = ["\n".join(paragraph(line, width, "  ") for line in block) for block in blocks]
    return "\n\n".join([to_terminal(_narrowed(_main_table(view)), width), *texts])
