"""What one column holds: numbers, dates or categories. A later file's columns are read as the first's were."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.data import cells
from elmbench.data.schema import Reading
from elmbench.data.table import Table, counted, distinct_cells, listed, plain

FEW = 10  # distinct values: so many may be the levels of a scale
MOST_LEVELS = 20  # a mix of numbers and words with at most so many values is a set of categories
NEARLY_ALL = 0.9
MAX_MAGNITUDE = 1e150  # beyond it a squared distance overflows


@dataclass
class Column:
    """A column as numbers, as seconds since 1970 or as the codes of categories, with NaN for a gap."""

    reading: Reading
    values: Vector
    remark: str = ""  # a sentence on how it was read, with {} for its name
    problem: str = ""  # why it can't be used as it is, and the remedy
    strays: dict[int, str] = field(default_factory=dict)  # the cells that don't fit, by their row in the file
    parts: dict[str, "Column"] = field(default_factory=dict)  # the month, weekday and hour of a date

    @property
    def name(self) -> str:
        return self.reading.name

    @property
    def is_category(self) -> bool:
        return self.reading.kind == "category"

    @cached_property
    def present(self) -> Vector:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def sizes(self) -> Indices:
        """Counts the rows with each value."""
        return np.unique(self.present, return_counts=True)[1]

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.present == np.rint(self.present)).all())

    @property
    def hardly_repeats(self) -> bool:
        return len(self.sizes) >= NEARLY_ALL * len(self.present)

    @property
    def is_free_text(self) -> bool:
        """Tells whether it holds many categories, and most of its cells occur once."""
        has_many = self.is_category and len(self.sizes) > MOST_LEVELS
        return has_many and 2 * int(np.sum(self.sizes == 1)) > len(self.present)

    @property
    def share_read(self) -> float:
        """Returns the share of the filled cells that fit the column's type."""
        return 1 - len(self.strays) / max(len(self.present) + len(self.strays), 1)

    def shown_strays(self) -> str:
        """Counts the stray cells, and quotes a few with their rows."""
        rows = pd.Series(self.strays).drop_duplicates().head(3)
        examples = ", ".join(f"{cell[:40]!r} in row {row}" for row, cell in rows.items())
        kind = self.reading.kind + (f" in {self.reading.unit}" if self.reading.unit else "")
        return f"{counted(len(self.strays), 'cell')} with no {kind} (such as {examples})"


def parse_column(table: Table, name: str, is_kept: bool = False) -> Column:
    """Gives a training column its type, which never depends on its name."""
    if name in table.nominal:
        return parse_categories(table, name)
    if not (numbers := parse_numbers(table, name)).strays:
        return numbers
    text, others = parse_categories(table, name), numbers.shown_strays()
    if numbers.share_read <= 0.5 or (len(text.sizes) <= MOST_LEVELS and numbers.share_read < NEARLY_ALL):
        return text
    if len(text.sizes) > MOST_LEVELS and (numbers.share_read >= NEARLY_ALL or is_kept):
        reading = replace(numbers.reading, strays=sorted(set(map(_form, numbers.strays.values()))))
        return replace(numbers, reading=reading, remark=f"in {{}}, took as missing {others}")
    # Tickets such as 113803 and PC 17599 are codes throughout, and no measurements with slips.
    n_codes = sum(bool(re.fullmatch(r"[^\W\d].*\d", cell)) for cell in set(numbers.strays.values()))
    if not text.is_free_text:
        text.remark = f"read {{}} as categories, since it has {others}"
    elif n_codes <= FEW or not numbers.is_whole:
        remedy = f"Mend them, or pass {table.setting('keep', [name])} to take them as missing"
        text.problem = f"{name!r} has {others}. {remedy}"
    return text


def parse_categories(table: Table, name: str) -> Column:
    exact = name in table.nominal
    found = cells.categorise(table.frame[name], exact, table.gaps_declared)
    reading = Reading(name, "category", categories=list(found.names), exact=exact)
    return Column(reading, found.codes, found.merged and f"in {{}}, read {found.merged}")


def parse_numbers(table: Table, name: str, like: Reading | None = None) -> Column:
    """Reads the cells that are numbers, or those that are dates. `like` is the reading of an earlier file."""
    written, is_date = table.frame[name], like is not None and like.kind == "date"
    if not is_date and (values := cells.bare_numbers(written, table.decimal)) is not None:
        column = Column(Reading(name), values)
    else:
        positions, text = distinct_cells(written)
        is_filled = np.array([cell.lower() not in cells.NO_NUMBER for cell in text])
        shapes = [bool(re.match(cells.DATE_SHAPE, text[at])) for at in positions[is_filled[positions]][:200]]
        if is_date or (not like and 2 * sum(shapes) > len(shapes)):
            column = _dates(name, text, positions, like)
        else:
            column = _quantities(table, name, text, positions, like)
        strays = written[np.isnan(column.values) & is_filled[positions]]
        column.strays = {row: plain(str(cell)) for row, cell in strays.items()}
    if (is_huge := np.abs(column.values) > MAX_MAGNITUDE).any():
        size = "infinite" if np.isinf(column.values[is_huge.argmax()]) else "too large to square"
        column.problem = f"{name!r} is {size} in row {written.index[is_huge][0]}. Mend or empty the cell"
    return column


def _dates(name: str, text: list[str], positions: Indices, like: Reading | None) -> Column:
    found, form = cells.read_dates(text, like.date_format if like else "")
    column = Column(Reading(name, "date", date_format=form), found[""][positions], "read {} as dates")
    for part, categories in cells.PARTS.items():
        reading = Reading(f"{name} ({part})", "category", categories=categories, part=part)
        column.parts[part] = Column(reading, found[part][positions])
    if not form:
        column.problem = f"{name!r} may have the day or the month first. Write its dates as 2024-12-31"
    return column


def _quantities(table: Table, name: str, text: list[str], positions: Indices, like: Reading | None) -> Column:
    """Reads numbers with marks between their thousands, and with the unit that most of them share."""
    parsed, units = list(map(cells.readings, text)), Counter[str]()
    for (values, own), count in zip(parsed, np.bincount(positions).tolist(), strict=True):
        units[own] += count if values else 0
    unit = like.unit if like else next((own for own in units if 2 * units[own] > units.total()), "")
    numbers = [values if own in ("", unit) else {} for values, own in parsed]
    mark = table.decimal if table.is_decimal_given else cells.decimal_mark(numbers) or table.decimal
    # Unless the user named the mark, a cell that only the other mark fits is read by that one.
    first, other = mark or ".", "" if table.is_decimal_given else "." if mark == "," else ","
    values_read = np.array([values.get(first, values.get(other, np.nan)) for values in numbers])
    column = Column(Reading(name, unit=unit), values_read[positions])
    in_doubt = [cell for cell, values in zip(text, numbers, strict=True) if len(set(values.values())) > 1]
    if not mark and (unclear := [cell for cell in in_doubt if "," in cell]):
        remedy = "Pass decimal=comma or decimal=point" if table.format else "Turn the column into numbers"
        column.problem = f"{unclear[0]!r} in {name!r} may have a decimal comma or a thousands comma. {remedy}"
    if unit:
        column.remark = f"read {{}} as numbers, without the {unit!r}"
    elif any(first not in cell for cell in in_doubt):
        column.remark = f"read {{}} with {'commas' if first == '.' else 'points'} between thousands"
    return column


def read_features(table: Table, features: list[Reading]) -> Matrix:
    """Reads a later file's columns by name, as training read them, into shape (n_rows, n_features)."""
    wanted = {reading.column: reading for reading in reversed(features)}  # a date comes before its parts
    own_names = table.own_names(list(wanted))
    if absent := listed([repr(name) for name in reversed(wanted) if name not in own_names], 30):
        problems = [f"it lacks the column {absent}", f"Its columns are: {listed(table.names, 30)}"]
        raise table.error(*problems, "Add what training had, with empty cells if it is unknown")
    columns = {name: _read_as(table, own_names[name], wanted[name]) for name in reversed(wanted)}
    problems = [column.problem for column in columns.values() if column.problem]
    if faulty := [column for column in columns.values() if column.strays]:
        problems.append(stray_problem(table, faulty))
    if problems:
        raise table.error(*problems)
    values = [columns[own.column].parts.get(own.part, columns[own.column]).values for own in features]
    return np.ascontiguousarray(np.transpose(values))


def _read_as(table: Table, name: str, reading: Reading) -> Column:
    """Guesses nothing about the type. Stray cells of a form that training took as missing are missing again."""
    if reading.kind == "category":
        codes = cells.known_codes(table.frame[name], reading.categories, reading.exact, table.gaps_declared)
        return Column(reading, codes)
    column = parse_numbers(table, name, reading)
    unknown = {row: cell for row, cell in column.strays.items() if _form(cell) not in reading.strays}
    if len(unknown) < len(column.strays):
        table.notes.append(f"in {name}, took as missing the cells with no {reading.kind}, as training did")
    return replace(column, reading=replace(reading, name=name), strays=unknown)


def stray_problem(table: Table, columns: list[Column]) -> str:
    """Names the cells that don't fit their columns and, where they are few, the setting that empties them."""
    found = "; ".join(f"{column.name!r} has {column.shown_strays()}" for column in columns)
    strays = sorted({cell for column in columns for cell in column.strays.values()})
    remedy = f", or pass {table.setting('missing', strays)}" if table.format and len(strays) <= FEW else ""
    return f"{found}. Mend or empty those cells{remedy}"


def _form(cell: str) -> str:
    """Gives `2100 - 2850` and `1.5 - 3` the same form."""
    return re.sub(r"\d[\d.,]*", "0", cell.casefold())[:40]
