"""From the rows of a text file or a worksheet to a table, without titles, remarks and repeated headers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmbench.data.cells import are_numbers, cast_to_floats
from elmbench.data.formats.header import SAMPLE_ROWS, FirstRows, Row, column_names, is_remark, n_filled
from elmbench.data.table import Request, Table, in_chunks, plain
from elmbench.errors import UserError
from elmbench.wording import listed

Line = Row | str  # a line without quotes or spaces stays whole, since Arrow splits many at once far faster


def read_rows(lines: Iterator[Line], table: Table, request: Request, mark: str = "") -> Iterator[Table]:
    """Yields the table that stands among the lines, in pieces. `mark` separates the cells of a whole line."""
    head = list(islice(lines, SAMPLE_ROWS))
    body = _find_body([_cells(line, mark) for line in head], request, mark)
    table.has_header, table.has_units = bool(body.heading), body.has_units
    if not body.heading and request.options.header is None:
        table.notes.append("found no header: the columns are named by their position (header=true reads one)")
    has_points = (request.options.decimal or table.decimal) != ","
    may_convert = has_points and not request.like and len(body.names) > SAMPLE_ROWS
    numbered = enumerate(chain(head[body.start :], lines), body.start + 1)
    for chunk in in_chunks(numbered, len(body.names)):
        frame = _frame(body.data_rows(chunk), body.names, mark, may_convert)
        notes = [f"skipped titles, units or remarks in row {listed(body.skipped)}"] if body.skipped else []
        yield replace(table, frame=frame, notes=[*table.notes, *notes])


@dataclass
class _Body:
    """What the first rows of a file say about the rows of data."""

    start: int  # the position of the first
    heading: Row  # as the file spells it, and empty if there is none
    names: Row
    has_units: bool
    fewest_cells: int  # one less than the names, if a separator closes only some of the lines
    skipped: list[str]  # the numbers of the rows with titles, units or remarks so far
    mark: str
    is_predicting: bool

    def data_rows(self, lines: Iterable[tuple[int, Line]]) -> dict[int, Line]:
        """Returns the lines that hold data, by their numbers, each with a cell for every column."""
        kept: dict[int, Line] = {}
        mark, n_marks, repeated = self.mark, len(self.names) - 1, self.mark.join(self.heading)
        for number, line in lines:
            is_even = isinstance(line, str) and line.count(mark) == n_marks and line != repeated
            if is_even and line[-1] != mark and not line[-1].isspace():
                kept[number] = line
            elif (row := self._completed(number, _cells(line, mark))) and (
                row != self.heading or are_numbers(row)
            ):
                kept[number] = row
        return kept

    def _completed(self, number: int, row: Row) -> Row | None:
        """Returns the row with a cell for every column, or None if it is empty or a remark."""
        width = len(self.names)
        if len(row) == width and row and row[-1].strip():
            return row
        if not n_filled(row):  # among rows to predict, one with a cell for every column keeps its place
            return [*row, ""][:width] if self.is_predicting and max(len(row), 1) == width else None
        if not self.is_predicting and is_remark(row) and (width > 2 or len(row) < width):
            self.skipped.append(str(number))
            return None
        if n_filled(row[width:]) or len(row) < self.fewest_cells:
            problem = f"row {number} has {len(row)} cells where the table has {width}"
            raise UserError(f"{problem}. Mend it, and quote any cell that holds the separator.")
        return [*row, ""][:width]


def _find_body(head: list[Row], request: Request, mark: str) -> _Body:
    sample = FirstRows(head)
    header, start = sample.find_header(request)
    heading = [] if header is None else head[header]
    has_units = bool(heading) and sample.is_units(start, not request.like or request.like.has_units)
    start += has_units
    skipped = [str(index + 1) for index in sample.rows if index < start and index != header]
    data = [row for index, row in sample.rows.items() if index >= start]
    names = column_names(list(map(plain, heading)), data)
    fewest_cells = len(names) - any(len(row) == len(names) and not row[-1] for row in data)
    return _Body(start, heading, names, has_units, fewest_cells, skipped, mark, request.is_predicting)


def _cells(line: Line, mark: str) -> Row:
    return line.split(mark) if isinstance(line, str) else line


def _frame(rows: dict[int, Line], names: Row, mark: str, may_convert: bool) -> pd.DataFrame:
    """Numbered inner columns, such as pixels, are converted at once if they can be, which is far faster."""
    if mark and all(isinstance(line, str) for line in rows.values()):
        lists = pc.split_pattern(pa.array(rows.values(), pa.large_string()), mark)
    else:
        lists = pa.array([_cells(line, mark) for line in rows.values()], pa.list_(pa.large_string()))
    cells, grid = lists.flatten(), np.arange(len(rows) * len(names)).reshape(len(rows), len(names))
    inner = [at for at, name in enumerate(names[1:-1], 1) if may_convert and name[-1].isdigit()]
    block = cast_to_floats(cells.take(grid[:, inner].ravel())) if inner and rows else None
    text = range(len(names)) if block is None else sorted(set(range(len(names))) - set(inner))
    frame = pd.DataFrame({names[at]: pd.array(cells.take(grid[:, at]), "str") for at in text}, list(rows))
    if block is None:
        return frame
    return frame.join(pd.DataFrame(block.reshape(len(rows), -1), frame.index, pd.Index(names)[inner]))[names]
