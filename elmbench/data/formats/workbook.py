"""Excel and OpenDocument workbooks: choosing the sheet, and spelling its cells as a text file would."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import pandas as pd

from elmbench.data.formats.rows import read_rows
from elmbench.data.table import Request, Table, check_size
from elmbench.errors import UserError
from elmbench.wording import listed

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>(?!\s*</c>)')


def read_workbook(file: IO[bytes], request: Request) -> Iterator[Table]:
    import python_calamine as calamine  # only here, so that all else runs where it can't load, as under Wine

    if is_zipfile(file):
        _check_extents(ZipFile(file))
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
    return read_rows(rows, table, request)


def _check_extents(archive: ZipFile) -> None:
    """A sheet is held as a full grid, so one cell in a far corner of a small file would fill the memory."""
    for name in archive.namelist():
        with archive.open(name) as member:
            declared = _LAST_CELL.findall(member.read(4096))
        try:
            _check_grid(declared)
        except UserError:  # the declared extent also counts empty cells that are formatted, which aren't read
            _check_grid(cell.groups() for cell in _FILLED_CELL.finditer(archive.read(name)))


def _check_grid(cells: Iterable[Sequence[bytes]]) -> None:
    """Checks the size of the grid that holds these cells, each given by its column's letters and its row."""
    height = width = 0
    for letters, row in cells:
        column = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
        height, width = max(height, int(row)), max(width, column)
    check_size(height, width, "Delete the cells outside the table, or save it as CSV.")


def _choose_sheet(book: Any, names: list[str], request: Request) -> Any:
    """Returns the sheet asked for, or the only one among `names` that is large enough to be the data."""
    if (wanted := request.options.sheet) and not (request.like and len(book.sheet_names) == 1):
        names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
    if not names:
        raise UserError(f"it has no sheet {wanted!r}. Pass one as sheet=NAME: {listed(book.sheet_names)}.")
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    largest, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    fewest_rows = max(10, largest.height / 10)
    if rivals := [sheet.name for sheet in others if sheet.width > 2 and sheet.height > fewest_rows]:
        raise UserError(f"the sheets {listed([largest.name, *rivals])} hold tables. Pass one as sheet=NAME.")
    return largest
