"""A table as plain text in cells. Every output format is drawn from this one description."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from string import ascii_lowercase


@dataclass(frozen=True)
class Cell:
    text: str
    strong: bool = False
    notes: tuple[str, ...] = ()  # footnotes, in full; equal ones share a mark
    absent: bool = False  # the text says why there is no figure
    plain: str = ""  # the number for a spreadsheet, where the text is more than a number


@dataclass(frozen=True)
class Column:
    title: str
    group: str = ""  # a heading over neighbouring columns
    words: bool = False  # aligned left, where figures are aligned right

    @property
    def full_title(self) -> str:
        return f"{self.group} {self.title}".strip()


@dataclass(frozen=True)
class Table:
    name: str  # of its files; never a user's text
    title: str
    caption: str
    columns: list[Column]
    rows: list[list[Cell]]
    remarks: list[str] = field(default_factory=list)  # under the table, without a mark
    bold: str = ""  # what a strong cell means
    n_summary_rows: int = 0  # the last rows, such as the means, stand under a rule

    @property
    def printed_caption(self) -> str:
        """The caption for the formats that have bold type."""
        has_bold = any(cell.strong for row in self.rows for cell in row)
        return f"{self.caption} Bold marks {self.bold}." if has_bold else self.caption

    @cached_property
    def marks(self) -> dict[str, str]:
        """The letter of each footnote, in reading order: a to z, then aa, bb and so on."""
        notes = dict.fromkeys(note for row in self.rows for cell in row for note in cell.notes)
        return {note: ascii_lowercase[index % 26] * (index // 26 + 1) for index, note in enumerate(notes)}

    def mark(self, cell: Cell) -> str:
        return ",".join(self.marks[note] for note in cell.notes)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each upper heading with the number of columns under it. Empty if the table has none."""
        groups = [column.group for column in self.columns]
        return [(group, len(list(run))) for group, run in groupby(groups)] if any(groups) else []


Record = dict[Column, Cell | str]  # one row, by column


def from_records(
    name: str,
    title: str,
    caption: str,
    records: list[Record],
    remarks: list[str] | None = None,
    bold: str = "",
) -> Table:
    """A table with the columns that hold something in any of the records."""
    columns = dict.fromkeys(column for record in records for column in record)
    filled = [column for column in columns if any(record.get(column) for record in records)]
    values = [[record.get(column, "") for column in filled] for record in records]
    rows = [[value if isinstance(value, Cell) else Cell(value) for value in row] for row in values]
    return Table(name, title, caption, filled, rows, remarks or [], bold)
