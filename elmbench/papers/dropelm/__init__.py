"""Iosifidis, Tefas and Pitas's DropELM paper: what it adds to the report of each of its experiments."""

from dataclasses import replace

from elmbench.papers.dropelm.accuracy import accuracy_tables, closeness, published_tables, quoted_tables
from elmbench.papers.dropelm.improves import (
    WHY_SCORES_DISAGREE,
    improvement_rulings,
    records_by_both_scores,
)
from elmbench.papers.dropelm.masks import masks_picture, masks_rulings, masks_tables
from elmbench.papers.dropelm.published import FIRST_TABLE, departures, is_comparable
from elmbench.papers.dropelm.timing import timing_report
from elmbench.report import method
from elmbench.report.figures.grids import sensitivity_picture
from elmbench.report.parts import Answer, Ruling, Section, present, with_content
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.report.wording import sentences

__all__ = ["agreement", "extend", "is_rerun", "not_run", "timing_report"]


def is_rerun(view: View) -> bool:
    return view.config["name"] in (*FIRST_TABLE, "timing", "masks", "fair") and not view.config["data"]


def agreement(views: list[View]) -> Answer | None:
    """What the paper's pages open with: how closely the tables match, and Drop's record by both scores."""
    views = [view for view in views if is_comparable(view)]
    if not (answer := closeness(views)):
        return None
    records = records_by_both_scores(views)
    changes = dict.fromkeys(sentence for view in views for sentence in departures(view))
    explanation = sentences(WHY_SCORES_DISAGREE if records else "", *changes)
    return replace(answer, facts=answer.facts + records, explanation=explanation)


def not_run(views: list[View]) -> list[Ruling]:
    """Points a page of the paper's experiments to the fair comparison, if it lacks that."""
    if any(view.config["name"] == "fair" for view in views):
        return []
    remedy = "“make fair” gives this verdict, with scaled features and wider grids for every model."
    return [Ruling("Drop improves each variant, under the fair protocol", "not run", remedy)]


def _with_masks(report: Report) -> Report:
    view = report.view
    tables = masks_tables(view)
    sections = with_content([Section("masks", "Finite masks", present(masks_picture(view), *tables))])
    if view.config["name"] != "masks":
        return report.with_sections(sections)
    table = replace(tables[0], caption=method.measured(view)) if tables else report.main_table
    return replace(report.led_by(sections), main_table=table, rulings=masks_rulings(view))


def _with_accuracy_tables(report: Report) -> Report:
    """The paper's tables take the place of the study's table of best-on-test scores."""
    view = report.view
    if not (tables := accuracy_tables(view)):
        return report
    sensitivity = sensitivity_picture(view, "drop_relm") if len(view.scored) > 1 else None
    figure = sensitivity and replace(sensitivity, name="sensitivity_drop")
    sections = [
        Section("paper", "The paper's tables", present(*tables, *quoted_tables(view), figure)),
        Section("published", "Ours against published", [*published_tables(view)]),
    ]
    report = replace(
        report, sections=[section for section in report.sections if section.anchor != "best-on-test"]
    )
    return report.led_by(with_content(sections), agreement([view]))


def extend(report: Report) -> Report:
    """Adds the masks' tables to any run that has such models, and the paper's own to its experiments."""
    report = _with_accuracy_tables(_with_masks(report))
    return replace(report, rulings=report.rulings + improvement_rulings(report.view))
