"""What one column holds: numbers, dates or categories. A later file's columns are read as the first's were."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.data.categories import as_text, categorise, known_codes
from elmbench.data.dates import ISO, date_readings, read_dates
from elmbench.data.numbers import decimal_mark, is_no_number, plain_reader, readings
from elmbench.data.schema import Reading
from elmbench.data.table import Column, Table, listed, plain
from elmbench.errors import UserError

FEW = 10  # distinct values: so many may be the levels of a scale
MAX_MAGNITUDE = 1e150  # beyond it a squared distance overflows


@dataclass
class ParsedColumn:
    index: int  # its position in the table
    values: Vector  # numbers, seconds since 1970 or the codes of categories; NaN where a value is missing
    reading: Reading
    remark: str = ""  # a sentence on how it was read, with {} for its name

    @property
    def is_category(self) -> bool:
        return self.reading.kind == "category"

    @cached_property
    def present(self) -> Vector:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def sizes(self) -> Indices:
        """The number of rows with each value."""
        return np.unique(self.present, return_counts=True)[1]

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.present == np.rint(self.present)).all())

    def on_rows(self, rows: Indices) -> "ParsedColumn":
        return self if len(rows) == len(self.values) else replace(self, values=self.values[rows])


def parse_categories(table: Table, index: int) -> ParsedColumn:
    exact = table.names[index] in table.nominal
    found = categorise(table.as_written(index), exact, table.gaps_declared)
    reading = Reading(table.distinct_names[index], "category", categories=list(found.names), exact=exact)
    return ParsedColumn(index, found.codes, reading, found.merged and f"in {{}}, read {found.merged}")


def parse_numbers(table: Table, index: int) -> ParsedColumn | None:
    """The column as numbers or dates, or None if it holds text."""
    cells, reading = table.columns[index], Reading(table.distinct_names[index], decimal=table.decimal or ".")
    with suppress(ValueError):
        return ParsedColumn(index, _bare_numbers(cells, table.decimal), reading)

    cells, counts = _filled_cells(as_text(cells))
    if not counts:
        return None
    if dates := date_readings(list(counts)):
        (form, seconds), *others = dates.items()
        _refuse_strays(table, index, cells, seconds, "is not a date like the others")
        if others:
            unclear = next(cell for cell in counts if seconds[cell] != others[0][1].get(cell))
            problem = "may have the day or the month first. Write dates as 2024-12-31"
            raise table.refuse(index, cells.index(unclear), problem)
        reading = replace(reading, kind="date", date_format=form)
        return ParsedColumn(index, _looked_up(cells, seconds), reading, "read {} as seconds since 1970")
    return _parse_quantities(table, index, cells, counts)


def read_as(table: Table, index: int, reading: Reading) -> Vector:
    """The column's values under the reading of an earlier file. Nothing about its kind is guessed."""
    if reading.kind == "category":
        return known_codes(table.as_written(index), reading.categories, reading.exact, table.gaps_declared)
    cells = table.columns[index]
    if reading.kind == "number":
        with suppress(ValueError):
            return _bare_numbers(cells, reading.decimal)

    cells, counts = _filled_cells(as_text(cells))
    if reading.kind == "date":
        value_of = read_dates(list(counts), reading.date_format)
        value_of |= read_dates([cell for cell in counts if cell not in value_of], ISO)
        # A spreadsheet may have saved them in another form. That will do if it leaves no doubt.
        if not value_of and counts and len(others := date_readings(list(counts))) == 1:
            [value_of] = others.values()
    else:
        parsed = {cell: readings(cell) for cell in counts}
        numbers = {
            cell: values for cell, (values, unit) in parsed.items() if values and unit in ("", reading.unit)
        }
        value_of = _under_mark(numbers, decimal_mark(numbers.values()) or reading.decimal)
    _refuse_strays(table, index, cells, value_of, f"is not a {reading.kind} like those in training")
    return _looked_up(cells, value_of)


def read_features(table: Table, features: list[Reading]) -> Matrix:
    """The features of a later file, matched by name, shape (n_rows, n_features)."""
    positions = find_columns(table, [reading.name for reading in features])
    if absent := [reading.name for reading in features if reading.name not in positions]:
        raise UserError(
            f"{table.place} lacks the column {listed(list(map(repr, absent)))} of the training data. "
            f"Its columns are: {listed(table.names, 30)}. Add the column, with empty cells if it is unknown."
        )
    matrix = np.empty((len(table.lines), len(features)))
    for column, reading in zip(matrix.T, features, strict=True):
        column[:] = read_as(table, positions[reading.name], reading)
        check_magnitude(table, positions[reading.name], column)
    return matrix


def find_columns(table: Table, names: Sequence[str]) -> dict[str, int]:
    """The positions of those of `names` that the table has, in any letter case."""
    exact = {name: index for index, name in enumerate(table.distinct_names)}
    found = {name: exact.pop(name) for name in names if name in exact}
    folded = {name.casefold(): index for name, index in exact.items()}
    return found | {
        name: folded.pop(name.casefold()) for name in names if name.casefold() in folded and name not in found
    }


def check_magnitude(table: Table, index: int, values: Vector) -> None:
    if (huge := np.abs(values) > MAX_MAGNITUDE).any():
        row = int(huge.argmax())
        size = "infinite" if np.isinf(values[row]) else "too large to square"
        raise table.refuse(index, row, f"is {size}. Mend or empty the cell")


def _bare_numbers(cells: Column, decimal: str | None) -> Vector:
    """The quick way to read a column. It raises ValueError unless each cell is a gap or a bare number."""
    return cells if isinstance(cells, np.ndarray) else np.fromiter(map(plain_reader(decimal), cells), float)


def _filled_cells(cells: Sequence[str]) -> tuple[list[str], Counter[str]]:
    """The cells in one spelling, and how often each occurs that isn't a gap."""
    text = {cell: plain(cell) for cell in set(cells)}
    spelled = [text[cell] for cell in cells]
    counts = {cell: count for cell, count in Counter(spelled).items() if not is_no_number(cell)}
    return spelled, Counter(counts)


def _looked_up(cells: list[str], value_of: dict[str, float]) -> Vector:
    return np.array([value_of.get(cell, np.nan) for cell in cells])


def _refuse_strays(
    table: Table, index: int, cells: list[str], value_of: dict[str, float], problem: str
) -> None:
    for row, cell in enumerate(cells):
        if cell not in value_of and not is_no_number(cell):
            raise table.refuse(index, row, f"{problem}. Mend or empty the cell")


def _under_mark(numbers: dict[str, dict[str, float]], mark: str) -> dict[str, float]:
    return {cell: values.get(mark, next(iter(values.values()))) for cell, values in numbers.items()}


def _parse_quantities(
    table: Table, index: int, cells: list[str], counts: Counter[str]
) -> ParsedColumn | None:
    parsed = {cell: found for cell in counts if (found := readings(cell))[0]}
    if not parsed:
        return None
    unit = Counter(unit for _, unit in parsed.values()).most_common(1)[0][0]
    numbers = {cell: values for cell, (values, own) in parsed.items() if own == unit}
    strays = [cell for cell in counts if cell not in numbers]
    if strays and _is_text(counts, list(numbers), strays):
        return None
    mark = decimal_mark(numbers.values()) or table.decimal
    value_of = _under_mark(numbers, mark or ".")
    _refuse_strays(table, index, cells, value_of, f"is not a number like {next(iter(numbers))!r}")

    ambiguous = [cell for cell, values in numbers.items() if len(set(values.values())) > 1]
    if not mark and (unclear := [cell for cell in ambiguous if "," in cell]):
        problem = "may have a decimal comma or a thousands comma. Pass decimal=comma or decimal=point"
        raise table.refuse(index, cells.index(unclear[0]), problem)
    remark = ""
    if unit:
        remark = f"read {{}} as numbers, without the {unit!r}"
    elif mark and any(mark not in cell for cell in ambiguous):
        remark = f"read {{}} with {'commas' if mark == '.' else 'points'} between thousands"
    reading = Reading(table.distinct_names[index], decimal=mark or ".", unit=unit)
    return ParsedColumn(index, _looked_up(cells, value_of), reading, remark)


def _is_text(counts: Counter[str], numbers: list[str], strays: list[str]) -> bool:
    """Whether a mix of numbers and other cells is a text column, and not a number column with slips."""
    stray_share = sum(counts[cell] for cell in strays) / counts.total()
    if len(strays) >= len(numbers) and stray_share > 0.5:
        return True
    if any(re.search(r"\d[.,]\d", cell) for cell in numbers):
        return False
    if len(numbers) <= FEW:  # a scale such as 2, 3, 4, more
        return all(counts[cell] >= max(3, 0.02 * counts.total()) for cell in strays)
    start_with_letters = all(re.match(r"[^\W\d]", cell) for cell in strays[:FEW])
    return len(strays) > FEW and stray_share > 0.1 and start_with_letters
