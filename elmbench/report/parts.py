"""What a report is made of: tables, answers, verdicts and sections."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import groupby
from string import ascii_lowercase

from elmbench.report.canvas import Picture
from elmbench.report.wording import sentences

FIGURE_START = re.compile(r"[\[<+−]*\d|–$|no data$|failed$")


@dataclass(frozen=True)
class Cell:
    text: str
    strong: bool = False
    notes: tuple[str, ...] = ()  # footnotes, in full; equal ones share a mark
    absent: bool = False  # the text says why there is no figure
    plain: str = ""  # the number for a spreadsheet, where the text is more than a number


def as_cell(content: Cell | str) -> Cell:
    return content if isinstance(content, Cell) else Cell(content)


Cells = list[Cell | str]
Record = Mapping[str, Cell | str]  # one row, by the columns' titles


class Table:
    """Every output format is drawn from this one description.

    `name` is that of the table's files, and never a user's text. A column is a title, or a pair of an upper heading
    and a title. `remarks` stand under the table, `bold` says what a strong cell means, and the last
    `n_summary_rows`, such as the means, stand under a rule.
    """

    def __init__(
        self,
        name: str,
        title: str,
        caption: str,
        columns: Sequence[str | tuple[str, str]],
        rows: Iterable[Iterable[Cell | str]],
        remarks: Iterable[str] = (),
        bold: str = "",
        n_summary_rows: int = 0,
    ) -> None:
        self.name, self.title, self.caption = name, title, caption
        self.columns = [column if isinstance(column, tuple) else ("", column) for column in columns]
        self.full_titles = [" ".join(column).strip() for column in self.columns]
        self.rows = [list(map(as_cell, row)) for row in rows]
        self.remarks = list(filter(None, remarks))
        self.n_summary_rows = n_summary_rows
        self.for_paper: Table | None = None  # a part of it, which takes its place in its LaTeX file
        cells = [cell for row in self.rows for cell in row]
        self.bold_meaning = f" Bold marks {bold}." if any(cell.strong for cell in cells) else ""
        notes = dict.fromkeys(note for cell in cells for note in cell.notes)
        # The footnotes' letters follow the reading order: a to z, then aa, bb and so on.
        self.marks = {note: ascii_lowercase[at % 26] * (at // 26 + 1) for at, note in enumerate(notes)}
        # The first column and those without figures are aligned left.
        self.is_text = [
            not at or not any(FIGURE_START.match(row[at].text) for row in self.rows)
            for at in range(len(columns))
        ]

    def captioned(self, ending: str) -> "Table":
        """Returns a copy whose caption ends with these sentences."""
        table = copy(self)
        table.caption = sentences(self.caption, ending)
        return table

    def mark(self, cell: Cell) -> str:
        return ",".join(self.marks[note] for note in cell.notes)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Lists each upper heading with the number of columns under it, if the table has any."""
        groups = [group for group, _ in self.columns]
        return [(group, len(list(run))) for group, run in groupby(groups)] if any(groups) else []


def filled(records: Sequence[Record]) -> tuple[list[str], list[Cells]]:
    """Returns the columns and rows of the records, without the columns in which all of them have an empty string."""
    titles = dict.fromkeys(title for record in records for title in record)
    columns = [title for title in titles if any(record.get(title) for record in records)]
    return columns, [[record.get(title, "") for title in columns] for record in records]


Item = Table | Picture | None  # None where the run doesn't have it


@dataclass(frozen=True)
class Fact:
    heading: str
    figure: str
    text: str  # continues from the figure


@dataclass(frozen=True)
class Answer:
    """A report opens with this headline, and with the facts that back it."""

    headline: str
    facts: list[Fact] = field(default_factory=list)
    warning: bool = False
    explanation: str = ""
    picture: Picture | None = None


@dataclass(frozen=True)
class Ruling:
    """A claim gets this verdict, on this evidence."""

    statement: str
    verdict: str
    summary: str
    evidence: Table | None = None


class Section:
    """Holds tables and figures under a title."""

    def __init__(self, anchor: str, title: str, *items: Item, filed: bool = True) -> None:
        self.anchor, self.title, self.items = anchor, title, [item for item in items if item]
        self.filed = filed  # whether its tables are also written to tables/
        self.parts: list[Section] = []  # these are folded away until a reader opens one

    def files(self) -> Iterator[Table | Picture]:
        """Yields the tables and figures that get files of their own."""
        yield from (item for item in self.items if self.filed or isinstance(item, Picture))
        for part in self.parts:
            yield from part.files()
