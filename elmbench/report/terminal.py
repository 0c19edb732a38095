"""What a run prints when it ends."""

import shutil

from elmbench.analysis.results import Results
from elmbench.report.formats import paragraph, to_terminal
from elmbench.report.paper_tables import accuracy_tables, agreement
from elmbench.report.score_tables import case_table, score_tables
from elmbench.report.timing_table import timing_table
from elmbench.report.view import View


def terminal_summary(results: Results) -> str:
    view = View(results)
    width = min(shutil.get_terminal_size((110, 24)).columns, 160)
    if view.config["timing"]:
        tables = [timing_table(view)]
    elif len(view.cases) == 1 and view.scored:
        tables = accuracy_tables(view) or [case_table(view, view.scored[0], brief=True)]
    else:
        tables = accuracy_tables(view) or score_tables(view)[:1]
    return "\n\n".join(
        [*(to_terminal(t, width) for t in tables), *(paragraph(s, width) for s in agreement(view))]
    )
