"""Reports with what the papers add to them: their claims, published figures and tables.

This is the only package that looks at an experiment's name.
"""

from pathlib import Path

from elmbench.analysis.results import Results
from elmbench.files import write_atomically
from elmbench.papers import delgado, dropelm, oelm
from elmbench.report.page import render
from elmbench.report.report import Report
from elmbench.report.study import study_report
from elmbench.report.view import View

PAPERS = (dropelm, oelm, delgado)


def build_report(results: Results) -> Report:
    """The report of a run, ready to be written, printed or plotted."""
    if results.config["timing"]:
        return dropelm.timing_report(View(results))
    report = study_report(results)
    for paper in PAPERS:
        report = paper.extend(report)
    return report


def write_index(runs: dict[str, Results], folder: Path) -> None:
    """Write `folder`/index.html over `runs`, whose keys are the subfolders that hold their reports."""
    reports = {name: build_report(results) for name, results in runs.items()}
    views = [report.view for report in reports.values()]
    are_papers = all(any(paper.is_rerun(view) for paper in PAPERS) for view in views)
    page = render(
        "index.html",
        title="The papers, rerun" if are_papers else "Runs side by side",
        runs=reports,
        opening=dropelm.agreement(views) if are_papers else None,
        not_run=dropelm.not_run(views) if are_papers else [],
    )
    write_atomically(folder / "index.html", page.encode())
