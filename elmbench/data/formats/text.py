"""Delimited text: finding the separator, and splitting the lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import pandas as pd

from elmbench.data.cells import are_numbers
from elmbench.data.formats.header import SAMPLE_ROWS
from elmbench.data.formats.rows import Line, read_rows
from elmbench.data.table import Request, Table
from elmbench.errors import UserError

MAX_LINE = 10_000_000  # characters
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}


def read_delimited(lines: Iterator[str], request: Request) -> Iterator[Table]:
    head, given = list(islice(lines, SAMPLE_ROWS)) or [""], request.options.separator
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0]):  # for Excel
        head[0] = ""
    separator = _SPELLED.get(given, given) if given else hint[1] if hint else _separator(head)
    if not given and request.like and head[0].strip('" ') in request.like.names:
        separator = "\t"  # the file has this one column, whose cells may hold spaces and commas
    if given and separator != " " and not any(separator in line for line in head):
        raise UserError(f"it doesn't hold the separator {separator!r}. Correct separator=, or leave it out.")
    table = Table(pd.DataFrame(), "delimited text", decimal={",": ".", ";": ","}.get(separator))
    mark = separator if len(separator) == 1 else "\x1f"  # the parser takes only one character
    return read_rows(_split(chain(head, lines), separator, mark), table, request, mark)


def _separator(lines: list[str]) -> str:
    """Returns the character that cuts most of the first lines into equally many cells."""
    sample = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    sample = [line for line in sample if line.strip() and not line.startswith("# ")]
    # A tie goes to the earlier, since commas may be decimal marks.
    best = max("\t;|,", key=lambda mark: _n_even_lines(sample, mark))
    is_common = 2 * sum(best in line for line in sample) >= len(sample)
    return best if is_common and not _spaces_separate(sample, best) else " "


def _n_even_lines(lines: list[str], mark: str) -> int:
    """Returns the most lines that hold the mark equally often."""
    return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)


def _spaces_separate(lines: list[str], rival: str) -> bool:
    """Tells whether spaces cut all lines evenly, and the rival is only a decimal comma or a tab that aligns."""
    lengths = {len(line.split()) for line in lines}
    if len(lengths) != 1 or lengths == {1}:
        return False
    if rival == ",":
        return are_numbers(re.findall(r"\S*,\S*", " ".join(lines)))
    is_aligned = _n_even_lines(lines, rival) < len(lines) or re.search(r"\d  +[-.\d]", lines[-1])
    return rival == "\t" and bool(is_aligned)


def _split(lines: Iterator[str], separator: str, mark: str) -> Iterator[Line]:
    """Splits the lines into cells, without the padding that the parser would take for cells or for faults."""
    tidied = (" ".join(line.split()) if mark == " " else line.replace(separator, mark) for line in lines)
    padding = re.compile(rf'" +(?={re.escape(mark)}|$)')
    tidied = ((padding.sub('"', line) if '" ' in line else line) + "\n" for line in tidied)
    dialect = csv.reader([], delimiter=mark, skipinitialspace=True, strict=True).dialect
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))  # by default it refuses a long text
    for number, line in enumerate(tidied, 1):
        is_plain = '"' not in line and " " not in line and line != "\n"
        try:  # a quoted cell may go on in the next lines
            yield line[:-1] if is_plain else next(csv.reader(chain([line], tidied), dialect))
        except csv.Error as error:
            raise UserError(f"row {number}: a quote is out of place ({error}). Mend that row.") from None
