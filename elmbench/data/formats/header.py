"""Telling the header from the titles, the units and the data in the first rows of a text file or a worksheet."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from elmbench.data.cells import DATE_SHAPE, NO_NUMBER, readings
from elmbench.data.schema import Schema
from elmbench.data.table import Request, distinct, plain

Row = list[str]

SAMPLE_ROWS = 100  # that decide the format, the separator and the header
_NUMERIC = re.compile(rf"[-+−(]?[$€£¥₹]? ?[.,]?\d|-?[Ii]nf$|{DATE_SHAPE}")


def n_filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def is_remark(row: Row) -> bool:
    """Tells whether it is a title, a footnote or a comment: words in one cell, or a line that opens with `# `."""
    return (n_filled(row) == 1 and not _NUMERIC.match("".join(row).strip())) or row[0].startswith("# ")


def is_word(cell: str) -> bool:
    """Tells whether the cell is neither a number, a date nor a gap."""
    return not _NUMERIC.match(cell) and cell.lower() not in NO_NUMBER


def _columns_of_words(row: Row) -> set[int]:
    return {index for index, cell in enumerate(row) if is_word(cell)}


class FirstRows:
    """The first rows of a file that aren't empty, by position. The later half of them is surely data."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = {at: list(map(str.strip, row)) for at, row in enumerate(rows) if n_filled(row)}
        self.data = list(self.rows.values())[len(self.rows) // 2 :][:20]
        self.usual_fill = sorted(map(n_filled, self.data))[len(self.data) // 2] if self.data else 0
        columns = zip_longest(*self.data, fillvalue="")
        filled = [[cell for cell in cells if cell.lower() not in NO_NUMBER] for cells in columns]
        self.numeric = {at for at, cells in enumerate(filled) if 2 * sum(map(is_word, cells)) < len(cells)}

    def find_header(self, request: Request) -> tuple[int | None, int]:
        """Returns the position of the header, if there is one, and that of the first row of data."""
        first = next((at for at, row in self.rows.items() if self.usual_fill < 2 or not is_remark(row)), 0)
        if request.options.header is False or not self.rows:
            return None, first
        is_expected = not request.like or request.like.has_header
        headers = chain(
            self._rows_with_known_names(request.like),
            self._rows_with_target(request.options.target if is_expected else None),
            self._rows_of_headings(is_expected),
        )
        header = next(headers, first if request.options.header else None)
        return header, first if header is None else header + 1

    def _rows_with_known_names(self, like: Schema | None) -> Iterator[int]:
        """Yields the rows with most of the training file's names. Names that count from 0 could be data."""
        known = {name.casefold() for name in like.names} if like and "0" not in like.names else set()
        for index, row in self.rows.items():
            if known and 2 * len(known & {plain(cell).casefold() for cell in row}) >= len(known):
                yield index

    def _rows_with_target(self, target: str | None) -> Iterator[int]:
        """Yields the rows that hold the label's name. One that recurs in its column is a value, not a name."""
        positions = map(str, range(1, len(self.data[-1]) + 1))
        if not target or target.lower() in ("first", "last", *positions):
            return
        for index, row in islice(self.rows.items(), len(self.rows) // 2):
            columns = [at for at, cell in enumerate(row) if cell.casefold() == target.strip().casefold()]
            if columns and self._is_over_half_full(row) and self._is_unique(row[columns[0]], columns[0]):
                yield index

    def _is_unique(self, cell: str, column: int) -> bool:
        return sum(row[column : column + 1] == [cell] for row in self.rows.values()) == 1

    def _rows_of_headings(self, is_expected: bool) -> Iterator[int]:
        """Yields the rows above the data that look like a header, with the one of the most names first."""
        n_names = {}
        for index, row in self.rows.items():
            if self._is_header(row, is_expected):
                if self._is_over_half_full(row):
                    n_names[index] = len(set(filter(is_word, row)))
            elif n_filled(row) >= self.usual_fill and not row[0].startswith("#"):
                break
        yield from sorted(n_names, key=lambda index: -n_names[index])

    def _is_over_half_full(self, row: Row) -> bool:
        return 2 * n_filled(row) > self.usual_fill

    def _is_header(self, row: Row, is_expected: bool) -> bool:
        """A header has words above numbers, words that its columns never repeat, or consecutive numbers."""
        words = _columns_of_words(row)
        steps = np.diff([max(values.values()) for cell in row if (values := readings(cell)[0])])
        if not words:
            return len(steps) > 1 and set(steps) == {1} and (is_expected or "." in "".join(self.data[-1]))
        if 2 * len(words & self.numeric) > len(self.numeric) or not is_expected:
            return is_expected or set() < self.numeric <= words
        # A name may be one of its column's values, as `smoker` is, but then the other names are none.
        values_of_others = self._recurring(row, words)
        n_names = len(self._recurring(self.data[-1], words - values_of_others))
        if 4 * len(values_of_others) > len(words) and len(values_of_others) >= n_names:
            return False
        # Numbers can be names too, such as years or wavelengths, but then they run in order.
        are_in_order = len(steps) > 1 and set(np.sign(steps)) in ({1}, {-1})
        return bool(words & self.numeric) or not any(map(_NUMERIC.match, row)) or are_in_order

    def is_units(self, position: int, may_have_words: bool) -> bool:
        """A row of units has only dashes, or words and no numbers above the numbers."""
        row = self.rows.get(position, ["0"])
        words = _columns_of_words(row)
        has_numbers = any(_NUMERIC.match(cell) for index, cell in enumerate(row) if index in self.numeric)
        has_units = may_have_words and words & self.numeric and not has_numbers
        return set(row) <= {"-", ""} or bool(has_units and not self._recurring(row, words))

    def _recurring(self, row: Row, columns: set[int]) -> set[int]:
        """Returns those of the columns in which another row has the same cell."""
        others = [other for other in self.rows.values() if other != row]
        return {at for at in columns if any(other[at : at + 1] == row[at : at + 1] for other in others)}


def column_names(header: Row, data: list[Row]) -> Row:
    """Names every column. A header may lack the first name, or open with `#` as numpy.savetxt writes it."""
    width, first = Counter(map(len, data or [header])).most_common(1)[0][0], [row[0] for row in data]
    if not header:
        return [f"column{index + 1}" for index in range(width)]
    # R writes row names without a heading, and some UCI files their classes.
    are_names = len(set(first)) == len(first)
    if width == len(header) + 1 and any(row[-1] for row in data) and (are_names or all(map(is_word, first))):
        header = ["row" if are_names else "", *header]
    header = header[1:] if width == len(header) - 1 and header[0] == "#" else header
    return distinct([name or f"unnamed{index + 1}" for index, name in enumerate(header)])
