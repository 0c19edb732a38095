"""CSV, TSV and their relatives."""

import csv
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from elmbench.data.grid import SAMPLE_ROWS, Body, build_table, filled, is_remark, read_top
from elmbench.data.numbers import BLANK, plain_reader
from elmbench.data.table import Column, Table
from elmbench.errors import UserError

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas may be decimal marks
_DEFAULT_DECIMAL = {",": ".", ";": ","}
# Longer whole numbers are IDs, which float64 would merge.
_PLAIN_NUMBER = re.compile(r" *[-+]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][-+]?\d+)? *")


def read_text(path: Path) -> str:
    opener = lzma.open if path.suffix == ".xz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace") as file:
        return file.read()


def read_delimited(path: Path) -> Table:
    text = read_text(path)
    if text[:200].count("\0") > 4:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.")
    lines = text.rstrip("\n").split("\n")
    if re.fullmatch(r'"?sep=."?\s*', lines[0]):  # a hint for Excel
        lines[0] = ""
    separator = _separator(lines)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    elif '" ' in text:
        lines = [re.sub(rf'" +(?=[{separator}]|$)', '"', line) for line in lines]

    head = list(islice(_records(path.name, lines, separator, 0), SAMPLE_ROWS))
    top = read_top([row for _, row in head])
    if not top.decimal and ("," in text or "." in text):
        top.decimal = _DEFAULT_DECIMAL.get(separator)
    rows = [row for _, row in head[top.start :] if filled(row)]
    if not rows:
        return build_table(path.name, top, Body([], []))
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    if top.names and usual == len(top.names) + 1 and _has_row_names(rows):
        top.names.insert(0, "row")
    elif top.names and usual == len(top.names) - 1 and top.names[0] == "#":  # as numpy.savetxt writes it
        del top.names[0]
    start, width = head[top.start][0] - 1, len(top.names) if top.names else usual
    return build_table(path.name, top, read_body(path.name, lines, start, separator, width, top.decimal))


def read_body(
    place: str, lines: list[str], start: int, separator: str, width: int, decimal: str | None
) -> Body:
    """The table in `lines[start:]`."""
    if columns := _regular_columns(lines[start:], separator, width, decimal):
        return Body(columns, range(start + 1, len(lines) + 1))
    rows: list[list[str]] = []
    numbers, remarks = [], []
    for number, row in _records(place, lines, separator, start):
        if len(row) != width or not row[-1].strip():
            if not filled(row):
                continue
            if is_remark(row) and (width > 2 or len(row) < width):
                remarks.append(number)
                continue
            if filled(row[width:]) or (len(row) < width and not _only_lacks_last(row, rows, width)):
                raise UserError(
                    f"{place}, row {number} has {len(row)} cells where the table has {width}. "
                    f"Complete the row, and put quotes around any cell that holds a {separator!r}."
                )
            row = [*row, ""][:width]
        rows.append(row)
        numbers.append(number)
    return Body([column.tolist() for column in np.array(rows, object).T], numbers, remarks)


def _only_lacks_last(row: list[str], earlier: list[list[str]], width: int) -> bool:
    """A separator may close some lines and not others."""
    return len(row) == width - 1 and not (earlier and earlier[-1][-1].strip())


def _regular_columns(
    lines: list[str], separator: str, width: int, decimal: str | None
) -> list[Column] | None:
    """NumPy's parser, several times faster, for a table with a full row on each line. None for any other."""
    padding = f'{separator} "'  # NumPy also misreads a quote that follows a space
    if any(
        not line.strip(padding) or ('"' in line and (line.count('"') % 2 or padding in line))
        for line in lines
    ):
        return None
    first = next(csv.reader(lines, delimiter=separator), [])
    numeric = [index for index, cell in enumerate(first) if _PLAIN_NUMBER.fullmatch(cell)]
    if len(first) != width or not numeric:
        return None
    kinds = np.dtype([("", float if index in numeric else object) for index in range(width)])
    with_gaps: dict[int | str, Callable[[str], float]] = dict.fromkeys(numeric, plain_reader(decimal, BLANK))
    for converters in [with_gaps] if decimal == "," else [None, with_gaps]:
        try:
            rows = np.loadtxt(lines, kinds, None, separator, converters, quotechar='"', ndmin=1)
        except ValueError:
            continue
        columns = [rows[name] for name in kinds.names or ()]
        if len(rows) == len(lines):
            return [column.tolist() if column.dtype == object else column for column in columns]
    return None


def _records(place: str, lines: list[str], separator: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    reader = csv.reader(
        (line + "\n" for line in lines[start:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = start + 1
    try:
        for row in reader:
            yield number, row
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{place}, row {number}: a quote is out of place ({error}). Mend that row.") from None


def _separator(lines: list[str]) -> str:
    """The character that cuts most of the first lines into equally many cells."""
    sample = re.sub(r'"[^"]*"', "x", "\n".join(lines[:SAMPLE_ROWS])).split("\n")
    sample = [line for line in sample if line.strip() and not line.startswith("# ")]

    def agreement(separator: str) -> int:
        return max(Counter(line.count(separator) for line in sample if separator in line).values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    return best if 2 * sum(best in line for line in sample) >= len(sample) else " "


def _has_row_names(rows: list[list[str]]) -> bool:
    """R writes them without a name in the header."""
    return len({row[0] for row in rows}) == len(rows) and any(row[-1].strip() for row in rows)
