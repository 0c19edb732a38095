"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise

import numpy as np

from elmbench.data.formats.header import Body, Top, build_table, filled, is_number, is_remark, read_top
from elmbench.data.formats.streams import SAMPLE_ROWS, Request, line_chunks
from elmbench.data.numbers import BLANK, plain_reader
from elmbench.data.table import Column, Table
from elmbench.errors import UserError

_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
_STAND_IN = "\x1f"  # for a separator of several characters, which the parsers don't take
_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas may be decimal marks
_DEFAULT_DECIMAL = {",": ".", ";": ","}
# Longer whole numbers are IDs, which float64 would merge.
_PLAIN_NUMBER = re.compile(r" *[-+]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][-+]?\d+)? *")


def read_delimited(text: Iterable[str], request: Request) -> Iterator[Table]:
    stream, place = iter(text), request.place
    head = next(line_chunks(stream, 2 * SAMPLE_ROWS, '"'), [""])
    hint = re.fullmatch(r'"?sep=(.)"?\s*', head[0])  # for Excel
    head[0] = "" if hint else head[0]
    given = request.options.separator
    written = _SPELLED.get(given, given) if given else hint[1] if hint else _separator(head)
    separator = written if len(written) == 1 else _STAND_IN
    if given and separator != " " and not any(written in line for line in head):
        raise UserError(
            f"{place} doesn't hold the separator {written!r}. Correct separator=, or leave it out."
        )

    records = list(islice(_records(place, _tidied(head, written), separator, 0), SAMPLE_ROWS))
    top = read_top([row for _, row in records], request)
    top.decimal = top.decimal or _DEFAULT_DECIMAL.get(separator)
    width = _width(top, [row for _, row in records[top.start :] if filled(row)])
    done = records[top.start][0] - 1 if top.start < len(records) else len(head)
    chunks = line_chunks(chain(head[done:], stream), request.chunk_rows(width), '"')
    is_empty = True
    for lines, following in pairwise(chain(chunks, [[]])):
        body = read_body(
            place, _tidied(lines, written), done, separator, width, top.decimal, bool(request.like)
        )
        done += len(lines)
        if body.columns:
            is_empty = False
            yield build_table(request, top, body, "delimited text", is_last=not any(following))
    if is_empty:
        yield build_table(request, top, Body([], []), "delimited text")


def _tidied(lines: list[str], separator: str) -> list[str]:
    """The lines without the padding that the parsers would take for cells, and without empty last lines."""
    end = next((index for index in range(len(lines), 0, -1) if lines[index - 1].strip()), 0)
    if separator == " ":
        return [" ".join(line.split()) for line in lines[:end]]
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    lines = [padding.sub('"', line) if '" ' in line else line for line in lines[:end]]
    return lines if len(separator) == 1 else [line.replace(separator, _STAND_IN) for line in lines]


def _width(top: Top, rows: list[list[str]]) -> int:
    """The number of columns. A header that is one name short or long is mended."""
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if not top.names:
        return usual
    if usual == len(top.names) + 1 and any(row[-1].strip() for row in rows):
        first = [row[0] for row in rows]
        if len(set(first)) == len(first):  # R writes row names without a name in the header
            top.names.insert(0, "row")
        elif not any(map(is_number, first)):  # so do some UCI files with their classes
            top.names.insert(0, "unnamed1")
    elif usual == len(top.names) - 1 and top.names[0] == "#":  # as numpy.savetxt writes it
        del top.names[0]
    return len(top.names)


def read_body(
    place: str,
    lines: list[str],
    done: int,
    separator: str,
    width: int,
    decimal: str | None,
    keep_sparse_rows: bool = False,
) -> Body:
    """The table in `lines`, which follow `done` earlier lines of the file.

    With `keep_sparse_rows`, a full row with one word or none in it is data, as a row to predict may be.
    """
    if columns := _regular_columns(lines, separator, width, decimal):

        def read_cells(index: int) -> list[str]:
            return np.loadtxt(lines, object, None, separator, usecols=index, quotechar='"', ndmin=1).tolist()

        return Body(columns, range(done + 1, done + len(lines) + 1), read_cells=read_cells)
    rows: list[list[str]] = []
    numbers, remarks = [], []
    for number, row in _records(place, lines, separator, done):
        if len(row) != width or not row[-1].strip():
            is_sparse = keep_sparse_rows and max(len(row), 1) == width and len("".join(row).split()) <= 1
            if not filled(row) and not is_sparse:
                continue
            if not is_sparse and is_remark(row) and (width > 2 or len(row) < width):
                remarks.append(number)
                continue
            if filled(row[width:]) or (0 < len(row) < width and not _only_lacks_last(row, rows, width)):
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


def _records(place: str, lines: list[str], separator: str, done: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = done + 1
    try:
        for row in reader:
            yield number, row
            number = done + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{place}, row {number}: a quote is out of place ({error}). Mend that row.") from None


def _separator(lines: list[str]) -> str:
    """The character that cuts most of the first lines into equally many cells."""
    sample = re.sub(r'"[^"]*"', "x", "\n".join(lines[:SAMPLE_ROWS])).split("\n")
    sample = [line for line in sample if line.strip() and not line.startswith("# ")]

    def agreement(separator: str) -> int:
        return max(Counter(line.count(separator) for line in sample if separator in line).values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    rows = [line.split() for line in sample]
    if len(set(map(len, rows))) == 1 and len(rows[0]) > 1:  # white space cuts every line alike
        cells_with_commas = (cell for row in rows for cell in row if "," in cell)
        if best == "," and all(map(_PLAIN_NUMBER.fullmatch, cells_with_commas)):
            return " "
        is_aligned = all(re.search(r"\d  +[-.\d]", line) for line in sample[len(sample) // 2 :])
        if best == "\t" and (is_aligned or agreement(best) < len(sample)):
            return " "
    return best if 2 * sum(best in line for line in sample) >= len(sample) else " "
