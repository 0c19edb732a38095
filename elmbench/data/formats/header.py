"""Finding the table among the rows of a text file or a worksheet: titles, header, units and totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np

from elmbench.data.dates import looks_like_date
from elmbench.data.formats.streams import Request
from elmbench.data.numbers import is_no_number, readings, usual_decimal_mark
from elmbench.data.table import Column, Schema, Table, counted, listed, plain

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
    read_cells: Callable[[int], Sequence[str]] | None = None  # reads a column of numbers again, as text


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def is_number(cell: str) -> bool:
    return _kind(cell.strip()) == "number"


def read_top(rows: Sequence[Sequence[str]], request: Request) -> Top:
    """Where the data starts, from a file's first rows."""
    used = {index: [cell.strip() for cell in row] for index, row in enumerate(rows) if filled(row)}
    sample, like, wanted = _Sample(list(used.values())), request.like, request.options.header
    first = next(
        (index for index, row in used.items() if sample.usual_fill < 2 or not is_remark(row)),
        min(used, default=0),
    )
    header = _known_header(used, like) if like and like.has_header else None
    if header is None and wanted is not False:
        header = _likely_header(used, sample)
        if header is not None and like and not like.has_header and not sample.is_surely_header(used[header]):
            header = None
    if header is None and wanted and used:
        header = first
    if header is None:
        names, start = None, first
        notes = ["found no header: the columns are named by their position (header=true reads one)"]
        notes = notes if wanted is None else []
    else:
        names, start, notes = [plain(cell) for cell in used[header]], header + 1, []
        if start in used and sample.is_units(used[start]):
            start += 1
    if skipped := sum(index < start for index in used) - (names is not None):
        notes.append(f"skipped {counted(skipped, 'row')} of titles or units above the data")
    cells = {cell for index, row in used.items() if index >= start for cell in row[:200]}
    decimal = request.options.decimal or usual_decimal_mark(cells) or (like.decimal if like else None)
    return Top(names, start, decimal, notes)


def _known_header(rows: dict[int, list[str]], like: Schema) -> int | None:
    """The first row that mostly holds the training file's names."""
    names = {name.casefold() for name in like.names}
    for index, row in rows.items():
        if 2 * len(names & {plain(cell).casefold() for cell in row}) >= len(names) and "0" not in names:
            return index
    return None


def _likely_header(rows: dict[int, list[str]], sample: "_Sample") -> int | None:
    """Of the rows above the data that could be a header, the one with the most names."""
    candidates = []
    for index, row in rows.items():
        if sample.is_header(row):
            candidates.append(index)
        elif filled(row) >= sample.usual_fill and not row[0].startswith("#"):
            break
    header = max(candidates, key=lambda index: len(set(rows[index]) - {""}), default=None)
    return None if header is None or 2 * filled(rows[header]) < sample.usual_fill else header


def is_remark(row: Sequence[str]) -> bool:
    """A title, a footnote or a comment: words in one cell, or a line that opens with `# `."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return (len(cells) == 1 and not _NUMERIC.match(cells[0])) or row[0].startswith("# ")


def build_table(request: Request, top: Top, body: Body, kind: str, is_last: bool = True) -> Table:
    """Names the columns, and removes those of padding, repeated headers and closing rows of totals."""
    notes, like = list(top.notes), request.like
    if body.remarks:
        notes.append(f"skipped remarks among the data, in row {listed(list(map(str, body.remarks)))}")
    stem = "unnamed" if top.names else "column"
    headings = list(zip_longest((top.names or [])[: len(body.columns)], body.columns))
    every_name = [name or f"{stem}{index + 1}" for index, (name, _) in enumerate(headings)]
    used = [
        index
        for index, (name, column) in enumerate(headings)
        if name or not _is_empty(column) or (like and every_name[index] in like.names)
    ]
    # Only the margins go, so that a position counts the same columns as in the file.
    margin, end = min(used, default=0), max(used, default=-1) + 1
    names, read_cells = every_name[margin:end], body.read_cells
    is_named = top.names and (not like or like.has_header or set(names) <= set(like.names))
    table = Table(
        request.place,
        names if is_named else names_by_position(names, like),
        body.columns[margin:end],
        body.lines,
        decimal=top.decimal,
        notes=notes,
        has_header=bool(top.names),
        ends_in_empty_column=not top.names and end < len(body.columns),
        format=kind,
        read_cells=read_cells and (lambda index: read_cells(margin + index)),
    )
    if surplus := _surplus_rows(table, is_last):
        notes.append(f"skipped {counted(len(surplus), 'row')} of totals or repeated column names")
        return table.take(np.delete(np.arange(len(table.lines)), list(surplus)))
    return table


def names_by_position(made_up: list[str], like: Schema | None) -> list[str]:
    """A file without a header has the training file's columns, perhaps without the label."""
    if like:
        for names in (like.names, [name for name in like.names if name != like.target]):
            if len(names) == len(made_up):
                return list(names)
    return made_up


def _is_empty(column: Column) -> bool:
    return bool(np.isnan(column).all()) if isinstance(column, np.ndarray) else not any(map(str.strip, column))


def _surplus_rows(table: Table, is_last: bool) -> set[int]:
    """The rows that repeat the header, and the closing rows of totals and means."""
    columns = list(zip(table.names, table.columns, strict=True))
    words = [(name, column) for name, column in columns if not isinstance(column, np.ndarray)]
    if not words:
        return set()
    (first_name, first), (last_name, last) = words[0], words[-1]
    surplus = set()
    if len(words) == len(columns):
        surplus = {row for row, cell in enumerate(last) if cell == last_name and first[row] == first_name}
    for row in reversed(range(len(first) if is_last else 0)):
        if not _SUMMARY.fullmatch(first[row].strip()) or first.count(first[row]) > 1:
            break
        surplus.add(row)
    return surplus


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
        # A name may be one of its column's values, as `smoker` is, but then the other names are none.
        n_values = sum(self._recurs(row, index) for index in words)
        n_names = sum(self._recurs(self.rows[-1], index) for index in words if not self._recurs(row, index))
        if 4 * n_values > len(words) and n_values >= n_names:
            return False
        # Numbers can be names too, such as years or wavelengths, but then they run in order.
        numbers = [next(iter(values.values())) for cell in cells if (values := readings(cell)[0])]
        steps = {np.sign(later - earlier) for earlier, later in pairwise(numbers)}
        return bool(misplaced) or not numbers or (len(numbers) > 2 and steps in ({1}, {-1}))

    def is_surely_header(self, row: list[str]) -> bool:
        """Whether the row has words over all the columns of numbers, or pandas' 0, 1, 2 over fractions."""
        if all(map(str.isdecimal, row)):
            return any("." in cell for cell in self.rows[-1])
        return bool(self.numeric) and self.numeric <= {
            at for at, cell in enumerate(row) if _kind(cell) == "word"
        }

    def is_units(self, row: list[str]) -> bool:
        kinds = {_kind(cell) for index, cell in enumerate(row) if index in self.numeric}
        words = (index for index, cell in enumerate(row) if _kind(cell) == "word")
        has_units = "word" in kinds or set(row) <= {"-", ""}
        return has_units and "number" not in kinds and not any(self._recurs(row, index) for index in words)

    def _recurs(self, row: list[str], index: int) -> bool:
        cell = row[index : index + 1]
        return any(other[index : index + 1] == cell and other != row for other in self.rows)


def _kind(cell: str) -> str:
    if is_no_number(cell):
        return "empty"
    is_numeric = _NUMERIC.match(cell) or looks_like_date(cell) or cell.lower().lstrip("-") == "inf"
    return "number" if is_numeric else "word"
