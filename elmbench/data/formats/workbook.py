"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from elmbench.data.formats.header import Body, build_table, filled, is_remark, read_top
from elmbench.data.formats.streams import SAMPLE_ROWS, Request
from elmbench.data.table import Column, Table, listed
from elmbench.errors import UserError

_SMALL_SHEET = 10  # rows: beside a longer sheet, this one holds notes


def read_workbook(path: Path, request: Request) -> Table:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, rows = _choose_sheet(book, request)
            several = len(book.sheet_names) > 1
    except CalamineError as error:
        raise ValueError(error) from error
    top = read_top([_text(row) for row in rows[:SAMPLE_ROWS]], request)
    if several:
        top.notes.append(f"read the sheet {name!r} (sheet=NAME picks another)")
    lines: list[int] = []
    remarks: list[int] = []
    for number, row in enumerate(rows[top.start :], top.start + 1):
        # A row to predict may hold one word or none.
        if row.count("") < len(row) - 1 or (request.like and len("".join(_text(row)).split()) <= 1):
            lines.append(number)
        elif filled(cells := _text(row)):
            (remarks if is_remark(cells) else lines).append(number)
    grid = np.array([rows[number - 1] for number in lines], object)
    body = Body([_column(cells.tolist()) for cells in grid.T], lines, remarks)
    return build_table(request, top, body, "workbook")


def _choose_sheet(book: CalamineWorkbook, request: Request) -> tuple[str, list[list[Any]]]:
    """The sheet asked for, or the only one that is large enough to be the data."""
    place, wanted = request.place, request.options.sheet
    if wanted is None or (request.like and len(book.sheet_names) == 1):
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
    if not names:
        raise UserError(
            f"{place} has no sheet {wanted!r}. Pass one as sheet=NAME: {listed(book.sheet_names, 30)}."
        )
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    largest, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    if rivals := [
        sheet.name
        for sheet in others
        if sheet.width > 2 and sheet.height > max(_SMALL_SHEET, largest.height / 10)
    ]:
        raise UserError(
            f"{place} has tables on the sheets {listed([largest.name, *rivals])}. Pass one as sheet=NAME."
        )
    return largest.name, largest.to_python(skip_empty_area=False)


def _column(cells: list[Any]) -> Column:
    return np.array(cells, float) if set(map(type, cells)) <= {float, int} else _text(cells)


def _text(cells: list[Any]) -> list[str]:
    return [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in cells]
