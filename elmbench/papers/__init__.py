"""What the papers add to a report: their claims, published figures and tables.

This is the only package that looks at an experiment's name.
"""

from collections.abc import Iterable
from typing import Any

from elmbench.papers import delgado, dropelm, masks, oelm, timing
from elmbench.report.report import Report
from elmbench.report.view import View

NAMED_DATA_EXPERIMENTS = ("dropelm_uci", "dropelm_faces", "timing", "masks", "fair", "oelm")


def with_papers(report: Report) -> Report:
    """Adds to the report whatever each paper has to say of its run, and returns it."""
    for paper in (timing,) if report.view.config["timing"] else (masks, dropelm, oelm, delgado):
        paper.add_to(report)
    return report


def _is_rerun(view: View) -> bool:
    if view.config["name"] == "delgado":
        return not delgado.given_scores(view).empty
    return view.config["name"] in NAMED_DATA_EXPERIMENTS and not view.config["data"]


def for_index(reports: Iterable[Report]) -> dict[str, Any]:
    """Returns what the papers add to the page over several runs, as arguments of `write_index`."""
    views = [report.view for report in reports]
    if not all(map(_is_rerun, views)):
        return {}
    not_run = [] if any(view.config["name"] == "fair" for view in views) else [dropelm.FAIR_NOT_RUN]
    return {"title": "The papers, rerun", "opening": dropelm.agreement(views), "not_run": not_run}
