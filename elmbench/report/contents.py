"""Which tables and figures a run's report holds, and in what order."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from elmbench.report.canvas import Picture, slug
from elmbench.report.comparison_tables import drop_table, rank_table
from elmbench.report.experiment_figures import convergence_picture, masks_pictures, split_size_picture
from elmbench.report.experiment_tables import masks_tables, oelm_tables
from elmbench.report.paper_tables import accuracy_tables, agreement, published_tables, quoted_tables
from elmbench.report.score_figures import confusion_picture, grid_picture, interval_picture, rank_picture
from elmbench.report.score_tables import best_on_test_table, case_table, cost_table, score_tables
from elmbench.report.table import Table
from elmbench.report.timing_table import timing_table
from elmbench.report.view import View

Item = Table | Picture | str  # text is a paragraph


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    items: list[Item]
    parts: list["Section"] = field(default_factory=list)  # folded away until a reader opens one
    filed: bool = True  # its tables are also written to tables/


def _present(items: Iterable[Item | None]) -> list[Item]:
    return [item for item in items if item is not None]


def _case_sections(view: View) -> list[Section]:
    """A section per case. Of a dataset's split sizes and scalings, only the last gets figures."""
    last_cases = {view.cases[case].dataset: case for case in view.scored}.values()
    sections = []
    for case in view.scored:
        table = None if view.only_case else case_table(view, case)
        figures = [grid_picture(view, case), confusion_picture(view, case)] if case in last_cases else []
        sections.append(
            Section(f"case-{slug(case)}", view.label(case), _present([table, *figures]), filed=False)
        )
    return sections


def _optimistic_sections(view: View) -> list[Section]:
    """Where the best-on-test scores stand. The table of a run's only case has a column for them."""
    if paper := accuracy_tables(view):
        return [
            Section("paper", "The paper's tables", [*paper, *quoted_tables(view)]),
            Section("published", "Ours against published", [*agreement(view), *published_tables(view)]),
        ]
    wanted = view.leads_with_best_on_test or not view.only_case
    return [Section("best-on-test", "Best on test", [best_on_test_table(view)])] if wanted else []


def _honest_sections(view: View) -> list[Section]:
    scores: list[Item] = list(score_tables(view))
    if len(view.scored) == 1:
        scores.insert(1, interval_picture(view, view.scored[0]))
    across = [drop_table(view), rank_picture(view), rank_table(view)] if len(view.datasets) > 1 else []
    general = [
        Section("scores", "Honest scores" if view.leads_with_best_on_test else "Scores", scores),
        Section("statistics", "Across datasets", _present(across)),
    ]
    orthogonal = [*oelm_tables(view), split_size_picture(view), convergence_picture(view)]
    particular = [
        Section("oelm", "Orthogonal ELM" if "oelm" in view.models else "Split sizes", _present(orthogonal)),
        Section("masks", "Finite masks", [*masks_pictures(view), *masks_tables(view)]),
    ]
    return particular + general if view.config["name"] in ("oelm", "masks") else general + particular


def sections(view: View) -> list[Section]:
    if view.config["timing"]:
        return [Section("timings", "Timings", [timing_table(view)])]
    optimistic, honest, cases = _optimistic_sections(view), _honest_sections(view), _case_sections(view)
    everything = [
        *(optimistic + honest if view.leads_with_best_on_test else honest + optimistic),
        Section("detail", "In detail", cases[0].items, filed=False)
        if len(cases) == 1
        else Section("detail", "Each dataset", [], cases),
        Section("timings", "Timings", [cost_table(view)] if view.scored else [], filed=False),
    ]
    return [section for section in everything if section.items or section.parts]
