"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from elmbench.data.grid import SAMPLE_ROWS, build_table, filled, is_remark, read_top
from elmbench.data.table import Column, Table
from elmbench.errors import UserError

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas may be decimal marks
_DEFAULT_DECIMAL = {",": ".", ";": ","}
_PLAIN_NUMBER = re.compile(
    r" *[-+]?(\d{1,15}(\.\d*)?|\.\d+)([eE][-+]?\d+)? *"
)  # longer ones are IDs, to keep exact


def read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "backslashreplace")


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
    top.decimal = top.decimal or (_DEFAULT_DECIMAL.get(separator) if "," in text else None)
    body = [row for _, row in head[top.start :] if filled(row)]
    if not body:
        return build_table(path.name, top, [], [])
    usual = Counter(map(len, body)).most_common(1)[0][0]
    if top.names and usual == len(top.names) + 1 and _has_row_names(body):
        top.names.insert(0, "row")
    width = len(top.names) if top.names else usual
    return build_table(
        path.name, top, *read_body(path.name, lines, head[top.start][0] - 1, separator, width, top.decimal)
    )


def read_body(
    place: str, lines: list[str], start: int, separator: str, width: int, decimal: str | None
) -> tuple[list[Column], list[int]]:
    """The columns of `lines[start:]`, and the number of each row's line."""
    if decimal != "," and (columns := _clean_columns(lines[start:], separator, width)):
        return columns, list(range(start + 1, len(lines) + 1))
    rows, numbers = [], []
    for number, row in _records(place, lines, separator, start):
        if len(row) != width or not row[-1].strip():
            if not filled(row) or (width > 2 and is_remark(row)) or row[0].startswith("#"):
                continue
            if filled(row[width:]) or (len(row) < width and not _only_lacks_last(row, rows, width)):
                raise UserError(
                    f"{place}, row {number} has {len(row)} cells where the table has {width}. "
                    f"Complete the row, and put quotes around any cell that holds a {separator!r}."
                )
            row = [*row, ""][:width]
        rows.append(row)
        numbers.append(number)
    return [column.tolist() for column in np.array(rows, object).T], numbers


def _only_lacks_last(row: list[str], earlier: list[list[str]], width: int) -> bool:
    """A separator may close some lines and not others."""
    return len(row) == width - 1 and not (earlier and earlier[-1][-1].strip())


def _clean_columns(lines: list[str], separator: str, width: int) -> list[Column] | None:
    """NumPy's parser, several times faster, for a table without gaps, quotes or slips. None for any other."""
    first = lines[0].split(separator) if lines else []
    if len(first) != width or any('"' in line for line in lines):
        return None
    kinds = np.dtype([("", float if _PLAIN_NUMBER.fullmatch(cell) else object) for cell in first])
    try:
        rows = np.loadtxt(lines, kinds, comments=None, delimiter=separator, ndmin=1)
    except ValueError:
        return None
    columns = [rows[name] for name in kinds.names or ()]
    if len(rows) != len(lines) or all(column.dtype == object for column in columns):
        return None
    return [column.tolist() if column.dtype == object else column for column in columns]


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
