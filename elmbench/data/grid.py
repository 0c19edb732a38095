"""Finding the table among the rows of a text file or a worksheet: titles, header, units and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np

from elmbench.data.dates import looks_like_date
from elmbench.data.numbers import is_no_number, readings, usual_decimal_mark
from elmbench.data.table import Column, Table, counted, listed, plain

SAMPLE_ROWS = 100  # that decide the separator, the header and the kind of each column
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+−(]?[$€£¥₹]? ?[.,]?\d")


@dataclass
class Top:
    """What stands above the data."""

    names: list[str] | None  # None if there is no header
    start: int  # the first row of data
    decimal: str | None
    notes: list[str]


@dataclass
class Body:
    """The rows of data."""

    columns: list[Column]
    lines: Sequence[int]  # where each row stands in the file
    remarks: Sequence[int] = ()  # the lines that were skipped although they aren't empty


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def read_top(rows: Sequence[Sequence[str]]) -> Top:
    """Where the data starts, from a file's first rows."""
    used = {index: [cell.strip() for cell in row] for index, row in enumerate(rows) if filled(row)}
    sample = _Sample(list(used.values()))
    candidates = []
    for index, row in used.items():
        if sample.is_header(row):
            candidates.append(index)
        elif filled(row) >= sample.usual_fill and not row[0].startswith("#"):
            break
    header = max(candidates, key=lambda index: len(set(used[index]) - {""}), default=None)
    if header is None or 2 * filled(used[header]) < sample.usual_fill:
        names = None
        start = next((index for index, row in used.items() if not is_remark(row)), min(used, default=0))
        notes = ["found no header: the columns are named by their position"]
    else:
        names, start, notes = [plain(cell) for cell in used[header]], header + 1, []
        if start in used and sample.is_units(used[start]):
            start += 1
    if skipped := sum(index < start for index in used) - (names is not None):
        notes.append(f"skipped {counted(skipped, 'row')} of titles or units above the data")
    cells = {cell for index, row in used.items() if index >= start for cell in row[:200]}
    return Top(names, start, usual_decimal_mark(cells), notes)


def is_remark(row: Sequence[str]) -> bool:
    """A title, a footnote or a comment: words in one cell, or a line that opens with `# `."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return (len(cells) == 1 and not _NUMERIC.match(cells[0])) or row[0].startswith("# ")


def build_table(place: str, top: Top, body: Body) -> Table:
    """Names the columns, and removes those of padding, repeated headers and a closing row of totals."""
    columns, lines = body.columns, body.lines
    if body.remarks:
        top.notes.append(f"skipped remarks among the data, in row {listed(list(map(str, body.remarks)))}")
    stem = "unnamed" if top.names else "column"
    named = [
        (name or f"{stem}{position}", column)
        for position, (name, column) in enumerate(zip_longest((top.names or [])[: len(columns)], columns), 1)
        if name
        or (not np.isnan(column).all() if isinstance(column, np.ndarray) else any(map(str.strip, column)))
    ]
    names, columns = [name for name, _ in named], [column for _, column in named]
    table = Table(place, names, columns, lines, decimal=top.decimal, notes=top.notes)
    words = [(name, column) for name, column in named if not isinstance(column, np.ndarray)]
    surplus = set()
    if len(words) == len(named):
        surplus = {
            row for row, cell in enumerate(words[-1][1]) if cell == names[-1] and words[0][1][row] == names[0]
        }
    if words and _SUMMARY.fullmatch(words[0][1][-1].strip()) and words[0][1].count(words[0][1][-1]) == 1:
        surplus.add(len(lines) - 1)
    if not surplus:
        return table
    table.notes.append(f"skipped {counted(len(surplus), 'row')} of totals or repeated column names")
    rows = [row for row in range(len(lines)) if row not in surplus]
    columns = [
        column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows]
        for column in columns
    ]
    return Table(place, names, columns, [lines[row] for row in rows], decimal=top.decimal, notes=table.notes)


class _Sample:
    """The first rows of a file, of which the later half is surely data."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        data = rows[len(rows) // 2 :]
        self.usual_fill = sorted(map(filled, data))[len(data) // 2] if data else 0
        self.numeric = set()
        for index, column in enumerate(zip_longest(*data[:20], fillvalue="")):
            kinds = Counter(map(_kind, column))
            if kinds["number"] > kinds["word"]:
                self.numeric.add(index)

    def is_header(self, row: list[str]) -> bool:
        cells = [cell for cell in row if cell]
        if len(cells) > 2 and cells == [str(index) for index in range(len(cells))]:  # as pandas names columns
            return True
        words = [index for index, cell in enumerate(row) if _kind(cell) == "word"]
        misplaced = self.numeric.intersection(words)
        if not words or 2 * len(misplaced) > len(self.numeric):
            return bool(words)
        if 4 * sum(self._recurs(row, index) for index in words) > len(words):
            return False
        # Numbers can be names too, such as years or wavelengths, but then they run in order.
        numbers = [next(iter(values.values())) for cell in cells if (values := readings(cell)[0])]
        steps = {np.sign(later - earlier) for earlier, later in pairwise(numbers)}
        return bool(misplaced) or not numbers or (len(numbers) > 2 and steps in ({1}, {-1}))

    def is_units(self, row: list[str]) -> bool:
        kinds = {_kind(cell) for index, cell in enumerate(row) if index in self.numeric}
        words = (index for index, cell in enumerate(row) if _kind(cell) == "word")
        has_units = "word" in kinds or set(row) <= {"-", ""}
        return has_units and "number" not in kinds and not any(self._recurs(row, index) for index in words)

    def _recurs(self, row: list[str], index: int) -> bool:
        return any(other[index : index + 1] == [row[index]] and other != row for other in self.rows)


def _kind(cell: str) -> str:
    if is_no_number(cell):
        return "empty"
    return (
        "number"
        if _NUMERIC.match(cell) or looks_like_date(cell) or cell.lower().lstrip("-") == "inf"
        else "word"
    )
