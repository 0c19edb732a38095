"""A run's report, and the forms that it takes: a folder of files, terminal text and a notebook's table."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from elmbench.errors import UserError
from elmbench.files import CSV_ENCODING, csv_text, write_atomically
from elmbench.report import method, page, terminal
from elmbench.report.figures.canvas import Canvas, Picture
from elmbench.report.figures.comparisons import rank_picture
from elmbench.report.figures.one_dataset import interval_picture
from elmbench.report.folder import write_unless_edited
from elmbench.report.parts import Answer, Ruling, Section, present
from elmbench.report.tables.datasets import source_table
from elmbench.report.tables.formats import to_csv, to_markdown
from elmbench.report.tables.latex import to_latex
from elmbench.report.tables.table import Table
from elmbench.report.view import View
from elmbench.report.wording import counted, listed

TABLE_FORMATS = {"md": to_markdown, "tex": to_latex, "csv": to_csv}
MOST_NAMED_DATASETS = 2  # under the page's title


@dataclass(frozen=True)
class Report:
    view: View
    main_table: Table  # the one that a terminal or a notebook shows
    answers: list[Answer]
    sections: list[Section]
    rulings: list[Ruling] = field(default_factory=list)

    @property
    def scope(self) -> str:
        """The models, the data and the protocol in one line."""
        titles = [info.title for info in self.view.datasets.values()]
        data = listed(titles) if 0 < len(titles) <= MOST_NAMED_DATASETS else counted(len(titles), "dataset")
        protocol = "" if self.view.config["timing"] else method.protocol(self.view)
        return ", ".join(filter(None, [f"{counted(len(self.view.models), 'model')} on {data}", protocol]))

    @property
    def notices(self) -> list[str]:
        """Which models were not fitted, and why."""
        return list(filter(None, [method.stored_scores(self.view), method.left_out(self.view)]))

    @property
    def unavailable(self) -> dict[str, str]:
        """How to supply each dataset that the run lacked, by title."""
        return {info.title: info.unavailable for info in self.view.cases.values() if info.unavailable}

    def with_sections(self, sections: list[Section]) -> "Report":
        """The report with more sections, ahead of those on single datasets."""
        anchors = [section.anchor for section in self.sections]
        place = anchors.index("detail") if "detail" in anchors else len(anchors)
        return replace(self, sections=[*self.sections[:place], *sections, *self.sections[place:]])

    def led_by(self, sections: list[Section], answer: Answer | None = None) -> "Report":
        """The report with these sections first, and `answer` in place of its recommendation.

        The verdict on a focus model and its section stay ahead of both.
        """
        n_answers = int(bool(self.view.focus))
        n_sections = sum(section.anchor == "focus" for section in self.sections)
        return replace(
            self,
            answers=[*self.answers[:n_answers], *filter(None, [answer])],
            sections=[*self.sections[:n_sections], *sections, *self.sections[n_sections:]],
        )

    def terminal_summary(self) -> str:
        """What a run prints when it ends."""
        return terminal.summary(self.main_table, self.notices, self.rulings, self.answers)

    def table_html(self) -> str:
        """The headlines and the main table, for a notebook."""
        return page.render("notebook.html", report=self)

    def plot(self) -> Canvas:
        """A matplotlib figure: each model's score and interval on one dataset, or the ranks on several."""
        if not self.view.scored:
            raise UserError("no model has a score, so there is nothing to plot.")
        across = rank_picture(self.view) if len(self.view.scored) > 1 else None
        return (across or interval_picture(self.view, self.view.scored[0])).figure()

    def write(self, folder: Path) -> list[str]:
        """Write the report's files. Returns lines for the user on the files that were not replaced."""
        files = {"summary.csv": self._summary_csv().encode(CSV_ENCODING)}
        opening = present(*(answer.picture for answer in self.answers), *(r.evidence for r in self.rulings))
        for item in Section("", "", opening, self.sections).files():
            if isinstance(item, Picture):
                files |= {f"figures/{item.name}.{suffix}": content for suffix, content in item.files.items()}
            else:
                files |= {
                    f"tables/{item.name}.{end}": write(item).encode() for end, write in TABLE_FORMATS.items()
                }
        kept = write_unless_edited(folder, files)
        write_atomically(folder / "provenance.json", self._provenance_json().encode())
        write_atomically(folder / "report.html", self._page(kept).encode())
        return kept

    def _summary_csv(self) -> str:
        whole = dict.fromkeys(("n_points", "n_failed_points", "train_per_class"), "Int64")
        summary = self.view.results.summary.astype(whole)
        summary = summary.astype(object).where(summary.notna(), None)
        return csv_text([summary.columns, *summary.itertuples(index=False)])

    def _provenance_json(self) -> str:
        data = {
            name: {"sha256": info.digest, "origin": info.origin} for name, info in self.view.datasets.items()
        }
        content = {**self.view.results.provenance, "data": data, "config": self.view.config}
        return json.dumps(content, indent=2, ensure_ascii=False) + "\n"

    def _page(self, kept: list[str]) -> str:
        datasets = list(self.view.datasets.values())
        return page.render(
            "report.html",
            report=self,
            notices=[*self.notices, *kept],
            as_read=method.as_read(datasets[0]) if len(datasets) == 1 else "",
            sources=source_table(self.view),
            config=json.dumps(self.view.config, indent=2, ensure_ascii=False),
        )
