"""A table of plain text, and its forms as Markdown and CSV. Whatever a cell holds stays text in every form."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase

from elmbench.files import csv_text
from elmbench.report.wording import one_line

NUMBER = re.compile(r"[-+−]?\d+(\.\d+)?(e[-+]?\d+)?%?")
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


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", one_line(text)).replace(r"\<", "&lt;")


def to_markdown(table: Table) -> str:
    def cell_text(cell: Cell) -> str:
        text = f"**{_markdown_text(cell.text)}**" if cell.strong else _markdown_text(cell.text)
        return f"{text} <sup>{table.mark(cell)}</sup>" if cell.notes else text

    heading = [map(_markdown_text, table.full_titles), (":--" if text else "--:" for text in table.is_text)]
    blocks = [
        f"**{_markdown_text(table.title)}.** {_markdown_text(table.caption)}{table.bold_meaning}",
        "\n".join(f"| {' | '.join(row)} |" for row in heading + [map(cell_text, row) for row in table.rows]),
        *(f"<sup>{mark}</sup> {_markdown_text(note)}" for note, mark in table.marks.items()),
        *map(_markdown_text, table.remarks),
    ]
    return "\n\n".join(blocks) + "\n"


def _spreadsheet_value(text: str) -> str:
    """A spreadsheet takes a number with a typographic minus for text."""
    return text.replace("−", "-") if NUMBER.fullmatch(text) else one_line(text)


def to_csv(table: Table) -> str:
    """Returns the cells, with the caption at the top of a last column. Without a byte-order mark, Excel garbles ±."""
    rows = [[*table.full_titles, "Caption"]]
    for index, row in enumerate(table.rows):
        rows.append([cell.plain or cell.text for cell in row] + ["" if index else table.caption])
    return "\ufeff" + csv_text(map(_spreadsheet_value, row) for row in rows)
