"""Delimited text and worksheets: finding the table among their titles, header, units and totals."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmbench.data.cells import DATE_SHAPE, NO_NUMBER, are_numbers, cast_to_floats, readings
from elmbench.data.table import Request, Table, as_text, check_size, distinct, in_chunks, listed, plain
from elmbench.errors import UserError

Row = list[str]
Line = Row | str  # a line without quotes or spaces stays whole, since Arrow splits many at once far faster

SAMPLE_ROWS = 100  # that decide the format, the separator and the header
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
_SUMMARY = re.compile(r"(?i)\s*(grand |sub)?(totals?|sum|summe|gesamt|mean|average):?\s*")
_NUMERIC = re.compile(rf"[-+−(]?[$€£¥₹]? ?[.,]?\d|-?[Ii]nf$|{DATE_SHAPE}")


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
    return _read_rows(_split(chain(head, lines), separator, mark), table, request, mark)


def _separator(lines: list[str]) -> str:
    """Returns the character that cuts most of the first lines into equally many cells."""
    sample = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    sample = [line for line in sample if line.strip() and not line.startswith("# ")]
    counts = {mark: Counter(line.count(mark) for line in sample if mark in line) for mark in "\t;|,"}
    # A tie goes to the earlier, since commas may be decimal marks.
    best = max(counts, key=lambda mark: max(counts[mark].values(), default=0))
    if len(lengths := {len(line.split()) for line in sample}) == 1 and lengths != {1}:
        has_decimals = best == "," and are_numbers(re.findall(r"\S*,\S*", " ".join(sample)))
        is_aligned = len(sample) not in counts[best].values() or re.search(r"\d  +[-.\d]", sample[-1])
        if has_decimals or (best == "\t" and is_aligned):
            return " "
    return best if 2 * sum(best in line for line in sample) >= len(sample) else " "


def _split(lines: Iterator[str], separator: str, mark: str) -> Iterator[Line]:
    """Splits the lines into cells, without the padding that the parser would take for cells or for faults."""
    tidied = (" ".join(line.split()) if mark == " " else line.replace(separator, mark) for line in lines)
    padding = re.compile(rf'" +(?={re.escape(mark)}|$)')
    tidied = ((padding.sub('"', line) if '" ' in line else line) + "\n" for line in tidied)
    dialect = csv.reader([], delimiter=mark, skipinitialspace=True, strict=True).dialect
    for number, line in enumerate(tidied, 1):
        is_plain = '"' not in line and " " not in line and line != "\n"
        try:  # a quoted cell may go on in the next lines
            yield line[:-1] if is_plain else next(csv.reader(chain([line], tidied), dialect))
        except csv.Error as error:
            raise UserError(f"row {number}: a quote is out of place ({error}). Mend that row.") from None


def read_workbook(file: IO[bytes], request: Request) -> Iterator[Table]:
    import python_calamine as calamine  # only here, so that all else runs where it can't load, as under Wine

    # A sheet is held as a full grid, so one cell in a far corner of a small file would fill the memory.
    for name in ZipFile(file).namelist() if is_zipfile(file) else ():
        with ZipFile(file).open(name) as member:
            extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
        if extent:
            width = sum((letter - 64) * 26**power for power, letter in enumerate(extent[1][::-1]))
            check_size(int(extent[2]), width, "Delete the cells outside the table, or save it as CSV.")
    file.seek(0)
    try:
        with calamine.CalamineWorkbook.from_filelike(file) as book:
            visible = calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            sheet, table = _choose_sheet(book, names, request), Table(pd.DataFrame(), "workbook")
    except calamine.CalamineError as error:
        raise ValueError(error) from error
    if len(book.sheet_names) > 1:
        table.notes.append(f"read the sheet {sheet.name!r} (sheet=NAME picks another)")

    def spelled(cell: Any, mark: str = request.options.decimal or ".") -> str:
        return repr(cell).removesuffix(".0").replace(".", mark) if isinstance(cell, float) else str(cell)

    rows = (list(map(spelled, row)) for row in sheet.to_python(skip_empty_area=False))
    return _read_rows(rows, table, request)


def _choose_sheet(book: Any, names: list[str], request: Request) -> Any:
    """Returns the sheet asked for, or the only one among `names` that is large enough to be the data."""
    if (wanted := request.options.sheet) and not (request.like and len(book.sheet_names) == 1):
        names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
    if not names:
        raise UserError(f"it has no sheet {wanted!r}. Pass one as sheet=NAME: {listed(book.sheet_names)}.")
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    largest, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    if rivals := [own.name for own in others if own.width > 2 and own.height > max(10, largest.height / 10)]:
        raise UserError(f"the sheets {listed([largest.name, *rivals])} hold tables. Pass one as sheet=NAME.")
    return largest


def _read_rows(rows: Iterator[Line], table: Table, request: Request, mark: str = "") -> Iterator[Table]:
    """Yields the table that stands among the rows, in pieces."""
    head = list(islice(rows, SAMPLE_ROWS))
    sample = _Sample([_cells(line, mark) for line in head])
    header, start = sample.find_header(request)
    heading = [] if header is None else _cells(head[header], mark)
    if not heading and request.options.header is None:
        table.notes.append("found no header: the columns are named by their position (header=true reads one)")
    table.has_header = bool(heading)
    table.has_units = table.has_header and sample.is_units(start, not request.like or request.like.has_units)
    start += table.has_units
    skipped = [str(index + 1) for index in sample.rows if index < start and index != header]
    data = [row for index, row in sample.rows.items() if index >= start]
    names = _names(list(map(plain, heading)), data)
    width, repeated = len(names), mark.join(heading)
    shortest = width - any(len(row) == width and not row[-1] for row in data)  # a separator may close a line
    for chunk in in_chunks(enumerate(chain(head[start:], rows), start + 1), width):
        kept: dict[int, Line] = {}
        for number, line in chunk:
            is_even = isinstance(line, str) and line.count(mark) == width - 1 and line != repeated
            if is_even and line[-1] != mark and not line[-1].isspace():
                kept[number] = line
                continue
            if not (row := _cells(line, mark)) or len(row) != width or not row[-1].strip():
                if not _filled(row) and (max(len(row), 1) != width or not request.is_predicting):
                    continue
                if not request.is_predicting and _is_remark(row) and (width > 2 or len(row) < width):
                    skipped.append(str(number))
                    continue
                if _filled(row[width:]) or 0 < len(row) < shortest:
                    problem = f"row {number} has {len(row)} cells where the table has {width}"
                    raise UserError(f"{problem}. Mend it, and quote any cell that holds the separator.")
                row = [*row, ""][:width]
            if row != heading or are_numbers(row):
                kept[number] = row
        notes = [f"skipped titles, units or remarks in row {listed(skipped)}"] if skipped else []
        has_points = (request.options.decimal or table.decimal) != ","
        frame = _frame(kept, names, mark, may_convert=has_points and not request.like and width > SAMPLE_ROWS)
        yield replace(table, frame=frame, notes=[*table.notes, *notes])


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


def _names(header: Row, data: list[Row]) -> Row:
    """Names every column. A header may lack the first name, or open with `#` as numpy.savetxt writes it."""
    width, first = Counter(map(len, data or [header])).most_common(1)[0][0], [row[0] for row in data]
    if not header:
        return [f"column{index + 1}" for index in range(width)]
    # R writes row names without a heading, and some UCI files their classes.
    are_names = len(set(first)) == len(first)
    if width == len(header) + 1 and any(row[-1] for row in data) and (are_names or all(map(_is_word, first))):
        header = ["row" if are_names else "", *header]
    header = header[1:] if width == len(header) - 1 and header[0] == "#" else header
    return distinct([name or f"unnamed{index + 1}" for index, name in enumerate(header)])


def trimmed(table: Table, request: Request) -> Table:
    """Removes closing totals and empty margins, and names a later file's columns by position if need be."""
    frame, like, names = table.frame, request.like, table.names
    while len(frame) > 1 and not request.is_predicting:
        name, word = next((pair for pair in frame.iloc[-1].items() if _is_word(str(pair[1]))), ("", ""))
        if not _SUMMARY.fullmatch(word) or frame[name].eq(word).sum() > 1:
            break
        table.notes.append(f"skipped the totals in row {frame.index[-1]}")
        frame = frame.iloc[:-1]

    def is_used(name: str) -> bool:
        return not re.fullmatch(r"(unnamed|column)\d+", name) or "".join(as_text(frame[name])).strip() != ""

    if like and table.has_header and (like.has_header or set(names) <= set(like.names)):
        return replace(table, frame=frame)
    if not (like and like.names_for(len(names))):
        first, last = (next(filter(is_used, order), names[0]) for order in (names, names[::-1]))
        # Without a header, an empty last column may be a label left blank, so finding the label sees it.
        frame = frame.loc[:, first : last if table.has_header or like else None]
    known = like and like.names_for(frame.shape[1])
    return replace(table, frame=frame.set_axis(distinct(known), axis=1) if known else frame)


def _filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def _is_remark(row: Row) -> bool:
    """Tells whether it is a title, a footnote or a comment: words in one cell, or a line that opens with `# `."""
    return (_filled(row) == 1 and not _NUMERIC.match("".join(row).strip())) or row[0].startswith("# ")


def _is_word(cell: str) -> bool:
    return not _NUMERIC.match(cell) and cell.lower() not in NO_NUMBER


class _Sample:
    """The first rows of a file that aren't empty, by position. The later half of them is surely data."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = {at: list(map(str.strip, row)) for at, row in enumerate(rows) if _filled(row)}
        self.data = list(self.rows.values())[len(self.rows) // 2 :][:20]
        self.usual_fill = sorted(map(_filled, self.data))[len(self.data) // 2] if self.data else 0
        columns = zip_longest(*self.data, fillvalue="")
        filled = [[cell for cell in cells if cell.lower() not in NO_NUMBER] for cells in columns]
        self.numeric = {at for at, cells in enumerate(filled) if 2 * sum(map(_is_word, cells)) < len(cells)}

    def find_header(self, request: Request) -> tuple[int | None, int]:
        """Returns the position of the header, if there is one, and that of the first row of data."""
        like, wanted = request.like, request.options.header
        known = {name.casefold() for name in like.names} if like and "0" not in like.names else set()
        n_names = {}
        for index, row in self.rows.items() if wanted is not False else ():
            if known and 2 * len(known & {plain(cell).casefold() for cell in row}) >= len(known):
                return index, index + 1
            if self._is_header(row, is_expected=not like or like.has_header):
                if 2 * _filled(row) > self.usual_fill:
                    n_names[index] = len(set(filter(_is_word, row)))
            elif _filled(row) >= self.usual_fill and not row[0].startswith("#"):
                break
        first = next((at for at, row in self.rows.items() if self.usual_fill < 2 or not _is_remark(row)), 0)
        # Of several rows of headings, the one with the most names is the header.
        header = max(n_names, key=n_names.__getitem__, default=first if wanted and self.rows else None)
        return header, first if header is None else header + 1

    def _is_header(self, row: Row, is_expected: bool) -> bool:
        """A header has words above numbers, words that its columns never repeat, or consecutive numbers."""
        words = {index for index, cell in enumerate(row) if _is_word(cell)}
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
        words = {index for index, cell in enumerate(row) if _is_word(cell)}
        has_numbers = any(_NUMERIC.match(cell) for index, cell in enumerate(row) if index in self.numeric)
        has_units = may_have_words and words & self.numeric and not has_numbers
        return set(row) <= {"-", ""} or bool(has_units and not self._recurring(row, words))

    def _recurring(self, row: Row, columns: set[int]) -> set[int]:
        """Returns those of the columns in which another row has the same cell."""
        others = [other for other in self.rows.values() if other != row]
        return {at for at in columns if any(other[at : at + 1] == row[at : at + 1] for other in others)}
