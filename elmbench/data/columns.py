"""What one column holds: numbers, dates, durations, categories or text. Later files are read as the first was."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.data import cells
from elmbench.data.schema import Reading
from elmbench.data.table import Table, distinct_cells, plain
from elmbench.data.texts import Texts, key_of
from elmbench.data.words import words_of
from elmbench.wording import counted, listed

FEW = 10  # distinct values: so many may be the levels of a scale
MOST_LEVELS = 20  # a mix of numbers and words with at most so many values is a set of categories
NEARLY_ALL = 0.9
MAX_MAGNITUDE = 1e150  # beyond it a squared distance overflows


@dataclass
class Column:
    """A column as numbers, seconds since 1970, the codes of categories or the keys of texts, with NaN for a gap."""

    reading: Reading
    values: Vector
    remark: str = ""  # a sentence on how it was read, with {} for its name
    problem: str = ""  # why it can't be used as it is, and the remedy
    strays: dict[int, str] = field(default_factory=dict)  # the cells that don't fit, by their row in the file
    parts: dict[str, "Column"] = field(default_factory=dict)  # the month, weekday and hour of a date
    words: dict[float, str] = field(default_factory=dict)  # of each text, by its key

    @property
    def name(self) -> str:
        return self.reading.name

    @property
    def is_category(self) -> bool:
        return self.reading.kind == "category"

    @property
    def is_text(self) -> bool:
        return self.reading.kind == "text"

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
    def is_plain_whole(self) -> bool:
        """Tells whether it holds whole numbers without a unit, which may be codes or counters."""
        return self.reading.kind == "number" and not self.reading.unit and self.is_whole

    @property
    def never_repeats(self) -> bool:
        return len(self.sizes) == len(self.present)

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

    def far_values(self) -> Vector:
        """Returns each end of many values whose gap to all the others is wider than the whole range of those."""
        if self.is_category or self.is_text or len(self.sizes) <= FEW:
            return np.empty(0)
        values = np.unique(self.present)
        ends, neighbours = values[[0, -1]], values[[1, -2]]
        gaps = np.abs(ends - neighbours)
        # An end that is far by itself is left out of the range, so that two far ends don't hide each other.
        others = np.where(gaps > np.ptp(neighbours), neighbours, ends)
        return ends[gaps > np.ptp(others)]

    def shown_strays(self) -> str:
        """Counts the stray cells, and quotes a few with their rows."""
        rows = pd.Series(self.strays).drop_duplicates().head(3)
        examples = ", ".join(f"{cell[:40]!r} in row {row}" for row, cell in rows.items())
        kind = self.reading.kind + (f" in {self.reading.unit}" if self.reading.unit else "")
        return f"{counted(len(self.strays), 'cell')} with no {kind} (such as {examples})"


def holds_padded_codes(table: Table, column: Column) -> bool:
    """Tells whether a column that was read as whole numbers is written as 001, 002, … are."""
    written = table.frame[column.name]
    if not column.is_plain_whole or written.dtype.kind == "f":
        return False
    # The first cells clear most columns at little cost.
    first_widths = {len(cell.strip()) for cell in written.array[:50] if cell.strip().isdecimal()}
    if len(first_widths) > 1 or first_widths == {1}:
        return False
    return cells.are_padded_codes(map(str.strip, written.unique().tolist()))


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


def parse_words(table: Table, name: str) -> Column:
    """Reads a column as text. Cells that differ only in letter case or punctuation get the same key."""
    positions, text = distinct_cells(table.frame[name])
    words = ["" if cell.lower() in cells.BLANK else words_of(cell) for cell in text]
    keys = [key_of(own) if own else np.nan for own in words]
    by_key = {key: own for key, own in zip(keys, words, strict=True) if own}
    remark = "read {} as text, by the TF-IDF weights of its words"
    return Column(Reading(name, "text"), np.array(keys, float)[positions], remark, words=by_key)


def parse_numbers(table: Table, name: str, like: Reading | None = None) -> Column:
    """Reads the cells that are numbers, dates or durations. `like` is the reading of an earlier file."""
    written, kind = table.frame[name], like.kind if like else "number"
    are_seconds = kind == "duration" and written.dtype.kind == "f"  # a data frame's durations arrive so
    if (kind == "number" or are_seconds) and (
        values := cells.bare_numbers(written, table.decimal)
    ) is not None:
        column = Column(Reading(name), values)
    else:
        column = _parse_text(table, name, like)
    if (is_huge := np.abs(column.values) > MAX_MAGNITUDE).any():
        size = "infinite" if np.isinf(column.values[is_huge.argmax()]) else "too large to square"
        column.problem = f"{name!r} is {size} in row {written.index[is_huge][0]}. Mend or empty the cell"
    return column


def _parse_text(table: Table, name: str, like: Reading | None) -> Column:
    """Reads cells that are more than bare numbers, and records those that don't fit."""
    written = table.frame[name]
    positions, text = distinct_cells(written)
    is_filled = np.array([cell.lower() not in cells.NO_NUMBER for cell in text])[positions]
    kind = like.kind if like else _likely_kind([text[position] for position in positions[is_filled][:200]])
    is_date = kind == "date"
    column = (
        _dates(name, text, positions, like) if is_date else _quantities(table, name, text, positions, like)
    )
    if kind == "duration":
        seconds = cells.read_durations(text)[positions]
        # Where one unit does as well, it may be no time: 5 m and 12 m stay the numbers 5 and 12.
        if like or np.count_nonzero(~np.isnan(seconds)) > len(column.present):
            column = Column(Reading(name, "duration"), seconds, "read {} as durations, in seconds")
    column.strays = {
        row: plain(str(cell)) for row, cell in written[np.isnan(column.values) & is_filled].items()
    }
    return column


def _likely_kind(sample: list[str]) -> str:
    """Returns the kind whose shape most of the filled cells have."""
    if 2 * sum(map(cells.has_unit_of_time, sample)) > len(sample):
        return "duration"
    n_dates = sum(bool(re.match(cells.DATE_SHAPE, cell)) for cell in sample)
    return "date" if 2 * n_dates > len(sample) else "number"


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
    parsed = list(map(cells.readings, text))
    unit = like.unit if like else _usual_unit(parsed, positions)
    numbers = [values if own_unit in ("", unit) else {} for values, own_unit in parsed]
    mark = table.decimal if table.is_decimal_given else cells.decimal_mark(numbers) or table.decimal
    first, other = (",", ".") if mark == "," else (".", ",")
    # Unless the user named the mark, a cell that only the other mark fits is read by that one.
    fallback = first if table.is_decimal_given else other
    values_read = np.array([values.get(first, values.get(fallback, np.nan)) for values in numbers])
    column = Column(Reading(name, unit=unit), values_read[positions])
    in_doubt = [cell for cell, values in zip(text, numbers, strict=True) if len(set(values.values())) > 1]
    column.remark = _remark_on_marks(unit, first, in_doubt)
    if not mark:
        column.problem = _unclear_comma(table, name, in_doubt)
    return column


def _usual_unit(parsed: list[tuple[dict[str, float], str]], positions: Indices) -> str:
    """Returns the unit of most of the cells that hold a number, if there is one."""
    counts = Counter[str]()
    for (values, unit), count in zip(parsed, np.bincount(positions).tolist(), strict=True):
        counts[unit] += count if values else 0
    return next((unit for unit in counts if 2 * counts[unit] > counts.total()), "")


def _remark_on_marks(unit: str, decimal: str, in_doubt: list[str]) -> str:
    """Says what was taken off the numbers. `in_doubt` has the cells whose value depends on the decimal mark."""
    if unit:
        return f"read {{}} as numbers, without the {unit!r}"
    if any(decimal not in cell for cell in in_doubt):
        return f"read {{}} with {'commas' if decimal == '.' else 'points'} between thousands"
    return ""


def _unclear_comma(table: Table, name: str, in_doubt: list[str]) -> str:
    """Returns the problem of a column with a cell such as 1,234 where nothing shows the decimal mark."""
    if not (unclear := [cell for cell in in_doubt if "," in cell]):
        return ""
    remedy = "Pass decimal=comma or decimal=point" if table.format else "Turn the column into numbers"
    return f"{unclear[0]!r} in {name!r} may have a decimal comma or a thousands comma. {remedy}"


def settle_dates(pieces: Iterable[Table], readings: list[Reading], notes: list[str]) -> list[Reading]:
    """Returns the readings with the order of day and month that a later file shows, and notes each reversal.

    One cell that fits only the training file's order keeps that order. `pieces` are read no further than needed.
    """
    known = {
        reading.name: cells.order_of(reading.date_format) for reading in readings if reading.kind == "date"
    }
    shown = {name: Counter[str]() for name in known}
    pieces = iter(pieces)
    while (unsettled := [name for name in known if not shown[name][known[name]]]) and (
        table := next(pieces, None)
    ):
        for name, own_name in table.own_names(unsettled).items():
            shown[name] += cells.orders_shown(distinct_cells(table.frame[own_name])[1])
    changed = {}
    for name in unsettled:
        del shown[name][cells.ISO]
        for order, _ in shown[name].most_common(1):
            changed[name] = order
            first = "day" if order == cells.DAY_FIRST else "month"
            notes.append(
                f"read {name} with the {first} first, unlike in training, since its dates fit only that order"
            )
    return [replace(own, date_format=changed[own.name]) if own.name in changed else own for own in readings]


def read_features(table: Table, features: list[Reading], is_piece: bool = False) -> Matrix:
    """Reads a later file's columns by name, as training read them, into shape (n_rows, n_features).

    For a piece of a file, `features` come from `settle_dates`, which has seen the whole file.
    """
    features = features if is_piece else settle_dates([table], features, table.notes)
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


def read_texts(tables: list[Table], features: list[Reading]) -> Texts:
    """Returns the words behind the keys that `read_features` gives for these tables."""
    names = [reading.name for reading in features if reading.kind == "text"]
    columns = [parse_words(table, name) for table in tables for name in table.own_names(names).values()]
    return Texts(len(names), {key: words for column in columns for key, words in column.words.items()})


def _read_as(table: Table, name: str, reading: Reading) -> Column:
    """Guesses nothing about the type. Stray cells of a form that training took as missing are missing again."""
    if reading.kind == "category":
        codes = cells.known_codes(table.frame[name], reading.categories, reading.exact, table.gaps_declared)
        return Column(reading, codes)
    if reading.kind == "text":
        return parse_words(table, name)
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
