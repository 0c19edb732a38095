"""A run's report: what it holds, in what order, and its forms as files, terminal text and a notebook's table."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from elmbench.analysis.results import Results
from elmbench.analysis.statistics import planned_rivals, rank_models
from elmbench.errors import UserError
from elmbench.files import CSV_ENCODING, WrittenFiles, apostrophe_notes, csv_text, write_atomically
from elmbench.report import comparisons, fit_figures, method, model_figures, score_tables
from elmbench.report.answer import recommendation
from elmbench.report.canvas import Canvas, Picture
from elmbench.report.focus import field_facts, field_standing, focus_answer, focus_table
from elmbench.report.imbalance import rare_class_table
from elmbench.report.latex import to_latex
from elmbench.report.noise import under_noise
from elmbench.report.parts import Answer, Item, Ruling, Section, Table
from elmbench.report.plain_text import paragraph, to_csv, to_markdown, to_terminal
from elmbench.report.view import View
from elmbench.report.whole_field import WholeField
from elmbench.report.wording import in_prose, sentences, slug
from elmbench.wording import counted

MOST_NAMED_DATASETS = 2  # under the page's title
MOST_DRAWN_DATASETS = 3  # on more, single datasets get no figures, which take most of the drawing time
MOST_SURFACES = 3
MOST_NAMED_RIVALS = 100  # of those left out, where a page or a terminal names them once
MOST_PRINTED_CASES = 20  # a run on more prints its ranks in place of its scores
TEMPLATES = Environment(
    loader=PackageLoader("elmbench.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
HASHES = ".elmbench-files.json"  # of each file as we last wrote it


def render(template: str, **values: Any) -> str:
    """Returns an HTML page. It holds its own style and figures, and needs no network and no script."""
    return TEMPLATES.get_template(template).render(values)


class Report:
    """Builds the report of any run from its results. `elmbench.papers` may then add to it.

    Where `results` are a part of a run, `whole` is that run, and `command` is the one that chose the part.
    """

    def __init__(self, results: Results, whole: Results | None = None, command: str = "") -> None:
        self.view = view = View(results)
        self.command = command
        self.field = field = WholeField(view, View(whole) if whole else None)
        self.cuts = field.cuts()  # every caption ends with this
        self.verdict = focus_answer(field) if view.focus and view.scored else None
        self.advice = _advice(field, self.verdict)
        self.rulings: list[Ruling] = []
        sections = [] if view.config["timing"] else _sections(field)
        self.sections = [section for section in sections if section.items or section.parts]
        self.main_table = _main_table(view, self.sections)  # the one that a terminal or a notebook shows
        self.notices = list(filter(None, [method.stored_scores(view), method.left_out(view)]))
        self.unavailable = {info.title: info.unavailable for info in view.cases.values() if info.unavailable}
        self.saved_case = next((case for case in view.scored if view.cases[case].code), None)

    @property
    def answers(self) -> list[Answer]:
        return [answer for answer in (self.verdict, self.advice) if answer]

    @property
    def scope(self) -> str:
        """Names the models, the data and the protocol in one line."""
        titles = [info.title for info in self.view.datasets.values()]
        data = in_prose(titles) if 0 < len(titles) <= MOST_NAMED_DATASETS else counted(len(titles), "dataset")
        protocol = "" if self.view.config["timing"] else method.protocol(self.view)
        return ", ".join(filter(None, [f"{counted(len(self.view.models), 'model')} on {data}", protocol]))

    def add(self, section: Section, leads: bool = False) -> None:
        """Adds a section ahead of those on single datasets or, if it `leads`, ahead of all but the focus model's."""
        anchors = [other.anchor for other in self.sections]
        place = anchors.count("focus") if leads else [*anchors, "detail"].index("detail")
        if section.items:
            self.sections.insert(place, section)

    def open_with(self, table: Table | None, *rulings: Ruling, advice: Answer | None = None) -> None:
        """Puts a paper's table and verdicts in the place of the main table and of the recommendation."""
        self.main_table, self.rulings, self.advice = table or self.main_table, list(rulings), advice

    def take_figures_from(self, draft: "Report") -> None:
        """Saves drawing again what a report on the same scores has drawn."""
        drawn = {item: item for section in draft.sections for item in section.items}
        for section in self.sections:
            section.items = [drawn.get(item, item) for item in section.items]

    def terminal_summary(self) -> str:
        """Returns what a run prints when it ends. The answers come last, so that they stay on the screen."""
        blocks = [[notice] for notice in (*self.notices, self.field.cuts(MOST_NAMED_RIVALS)) if notice]
        blocks += [
            [f"{ruling.statement}: {ruling.verdict.upper()}.", f"  {ruling.summary}"]
            for ruling in self.rulings
        ]
        for answer in self.answers:
            facts = [f"  {fact.figure} {fact.text}" for fact in answer.facts]
            blocks.append([answer.headline, *facts, f"  {answer.explanation}"])
        texts = ["\n".join(map(paragraph, block)).rstrip() for block in blocks]
        return "\n\n".join([to_terminal(self.main_table), *texts])

    def table_html(self) -> str:
        """Returns the headlines and the main table, for a notebook."""
        return render("notebook.html", report=self)

    def plot(self) -> Canvas:
        """Draws each model's score and interval on one dataset, or the ranks on several."""
        if not self.view.scored:
            raise UserError("no model has a score, so there is nothing to plot.")
        across = model_figures.ranks(self.view) if len(self.view.scored) > 1 else None
        return (across or model_figures.intervals(self.view, self.view.scored[0])).figure()

    def write(self, folder: Path) -> list[str]:
        """Writes the report's files, and returns lines for the user on those that were not replaced."""
        view, run = self.view, re.sub(r"[^A-Za-z0-9_.-]+", "-", folder.resolve().name)
        whole = dict.fromkeys(("n_points", "n_failed_points", "train_per_class"), "Int64")
        summary = view.results.summary.astype(whole)
        rows = [summary.columns, *summary.to_numpy(object, na_value=None)]
        files = {"summary.csv": csv_text(rows).encode(CSV_ENCODING)}
        pictures = (answer.picture for answer in self.answers)
        opening = Section("", "", *pictures, *(ruling.evidence for ruling in self.rulings))
        for item in (item for section in (opening, *self.sections) for item in section.files()):
            if isinstance(item, Picture):
                files |= {f"figures/{item.name}.{suffix}": content for suffix, content in item.files.items()}
                if item.numbers:
                    files[f"figures/{item.name}.csv"] = csv_text(item.numbers).encode(CSV_ENCODING)
            else:
                files |= {f"tables/{name}": text.encode() for name, text in self._texts(item, run).items()}
        kept = write_unless_edited(folder, files)
        data = {name: {"sha256": info.digest, "origin": info.origin} for name, info in view.datasets.items()}
        provenance = {**view.results.provenance, "data": data, "config": view.config}
        provenance |= {"report_command": self.command} if self.command else {}
        write_atomically(folder / "provenance.json", f"{_as_json(provenance)}\n".encode())
        as_read = method.as_read(*view.datasets.values()) if len(view.datasets) == 1 else ""
        sources = score_tables.source_table(view)
        config = _as_json(view.config)
        shown = {"kept": kept, "as_read": as_read, "sources": sources, "config": config}
        page = render("report.html", report=self, all_cuts=self.field.cuts(MOST_NAMED_RIVALS), **shown)
        write_atomically(folder / "report.html", page.encode())
        return kept

    def _texts(self, table: Table, run: str) -> dict[str, str]:
        """Returns a table's files by name. Each may be passed on alone, so its caption says what is left out."""
        name, whole = table.name, table.captioned(self.cuts)
        texts = {f"{name}.md": to_markdown(whole), f"{name}.csv": to_csv(whole)}
        if table.for_paper:
            texts[f"{name}.tex"] = to_latex(table.for_paper.captioned(self.cuts), run)
            whole.name = f"{name}_full"
        return texts | {f"{whole.name}.tex": to_latex(whole, run)}


def write_index(reports: dict[str, Report], folder: Path, **added: Any) -> None:
    """Writes the page over several runs, by their subfolders. A `title`, an `opening` and `not_run` may be added."""
    values: dict[str, Any] = {"title": "Runs side by side", "opening": None, "not_run": []} | added
    write_atomically(folder / "index.html", render("index.html", runs=reports, **values).encode())


def _as_json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False)


def _advice(field: WholeField, verdict: Answer | None) -> Answer | None:
    """Returns the recommendation. Across datasets a verdict names the best model too, and so stands alone."""
    advice = recommendation(field.view)
    if verdict:
        return advice if len(field.view.datasets) == 1 or verdict.warning or advice.warning else None
    explanation = sentences(advice.explanation, field.caveat())
    return replace(advice, facts=[*field_facts(field), *advice.facts], explanation=explanation)


def _main_table(view: View, sections: list[Section]) -> Table:
    tables = {item.name: item for section in sections for item in section.items if isinstance(item, Table)}
    across = "focus" if view.focus else "ranks"
    is_overview = not (view.focus or view.only_case)  # the others' tables have intervals
    special = tables.get("noise") or (is_overview and tables.get("imbalanced"))
    if table := special or (len(view.scored) > MOST_PRINTED_CASES and tables.get(across)):
        return table
    score = view.config["headline"]
    case = view.only_case if score == "corrected" else None
    table = score_tables.case_table(view, case, True) if case else score_tables.overview_table(view, score)
    optimistic = "Best on test picks the candidate on the test rows, which is optimistic."
    table.caption = sentences(method.measured(view), optimistic if case or score != "corrected" else "")
    return table


def _score_section(view: View, standing: str) -> Section:
    if view.only_case:  # its table has a column for each of the other scores
        tables = [score_tables.case_table(view, view.only_case)]
    else:
        has_balanced = view.config["metric"] != "balanced_accuracy" and not view.is_regression
        is_shown = {"corrected": True, "nested": view.config["nested"], "balanced_accuracy": has_balanced}
        scores = [score for score in is_shown if is_shown[score]]
        tables = [score_tables.overview_table(view, score, spread=score == "corrected") for score in scores]
    tables[0].for_paper = score_tables.paper_table(view)
    for table in filter(None, (tables[0], tables[0].for_paper) if standing else ()):
        table.remarks.append(standing)
    items: list[Item] = [*tables]
    if len(view.scored) == 1:
        items.append(model_figures.intervals(view, view.scored[0]))
        items.append(model_figures.times(view) if view.focus else None)
    return Section("scores", "Corrected scores", *items)


def _about(view: View, model: str) -> list[Item]:
    """Returns the figures and the chosen parameters of the model that a page is about, and the surfaces."""
    base = view.config["model"][model]["base"]
    return [
        model_figures.against(view, model, base, "against_base"),
        model_figures.best_rival(view, model),
        fit_figures.sensitivity(view, model),
        *(fit_figures.surface(view, fitted) for fitted in view.fitted[:MOST_SURFACES]),
        score_tables.parameter_table(view, [model, *planned_rivals(view.results, model)]),
        score_tables.fit_time_table(view),
    ]


def _across_section(view: View) -> Section:
    items = []
    if len(view.scored) > 1 and len(ranks := rank_models(view.results).ranks):
        items = [model_figures.ranks(view), comparisons.rank_table(view), comparisons.friedman_table(view)]
        items.append(model_figures.times(view))
        if not view.focus:  # otherwise these show the focus model, in its own section
            items += _about(view, ranks.index[0])
        items += [comparisons.base_table(view, drop=True), comparisons.base_table(view, drop=False)]
    return Section("statistics", "Across datasets", *items)


def _detail_section(view: View) -> Section:
    """Has a part for each case. Of a dataset's split sizes and scalings, only the last gets figures."""
    drawn = {view.cases[case].dataset: case for case in view.scored}.values()
    section = Section("detail", "Each dataset")
    for case in view.scored:
        items: list[Item] = [None if view.only_case else score_tables.case_table(view, case)]
        if case in drawn and len(drawn) <= MOST_DRAWN_DATASETS:
            items += [fit_figures.relevance(view, case), fit_figures.effects(view, case)]
            items += [fit_figures.predictions(view, case), fit_figures.heat_map(view, case)]
        items.append(score_tables.class_table(view, case))
        if len(view.scored) == 1 and not view.focus:
            items.append(fit_figures.sensitivity(view, view.best(case).model))
        if view.only_case:
            return Section("detail", "In detail", *items)
        section.parts.append(Section(f"case-{slug(case)}", view.label(case), *items, filed=False))
    return section


def _sections(field: WholeField) -> list[Section]:
    view, standing = field.view, field_standing(field)
    sections = [_score_section(view, standing), _across_section(view)]
    if len(view.scored) > MOST_PRINTED_CASES:
        sections.reverse()
    sections.insert(0, Section("imbalanced", "The rare class", rare_class_table(view)))
    sections.insert(0, Section("noise", "Under noise", *under_noise(view)))
    optimistic = Section("best-on-test", "Best on test", score_tables.overview_table(view, "best_on_test"))
    if view.config["headline"] == "best_on_test":
        sections.insert(0, optimistic)
    elif not view.only_case:  # the table of one case has a column for it
        sections.append(optimistic)
    if (model := view.focus) and view.scored:
        items = [focus_table(field, standing), *_about(view, model)]
        sections.insert(0, Section("focus", f"{view.title(model)} against the rest", *items))
    timings = Section("timings", "Timings", score_tables.cost_table(view), filed=False)
    datasets = Section("datasets", "Datasets", score_tables.size_table(view) if view.datasets else None)
    ranges = Section("ranges", "Search ranges", score_tables.range_table(view))
    return [*sections, _detail_section(view), ranges, timings, datasets]


def write_unless_edited(folder: Path, files: dict[str, bytes]) -> list[str]:
    """Writes `files`, by path inside `folder`, and returns lines that name the edited and the outdated files.

    A file that is not as we last wrote it stays, and the new version goes beside it: `scores.new.tex`.
    """
    written, kept, lines, done = WrittenFiles(folder / HASHES), {}, [], []
    try:
        for name, content in files.items():
            free, fresh = name, hashlib.sha256(content).hexdigest()
            while (folder / free).exists() and not (written.is_unedited(free) or written.holds(free, fresh)):
                free = kept[name] = ".new.".join(free.rsplit(".", 1))
            write_atomically(folder / free, content)
            done.append(free)
            lines += apostrophe_notes(free, content.decode()) if name.endswith(".csv") else []
    finally:  # the files before one that can't be written are ours too
        written.add(*done)
    if kept:
        lines.append(
            f"Not replaced, since you may have edited it: {in_prose(list(kept))}. This run's version is beside it: "
            f"{in_prose(list(kept.values()))}. Delete your file to have it written again."
        )
    older = [name for name in written.hashes.keys() - files if (folder / name).exists()]
    if stems := sorted({name.rpartition(".")[0] for name in older if ".new." not in name}):
        lines.append(f"Left from an earlier run, and no part of this one: {in_prose(stems)}.")
    return lines
