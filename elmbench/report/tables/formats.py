"""A table as Markdown, CSV and terminal text. Whatever a cell holds stays text in each."""

import re
import textwrap

from elmbench.files import csv_text
from elmbench.report.tables.table import Cell, Table
from elmbench.report.wording import one_line

NUMBER = re.compile(r"[-+−]?\d+(\.\d+)?(e[-+]?\d+)?%?")


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", one_line(text)).replace(r"\<", "&lt;")


def to_markdown(table: Table) -> str:
    def cell_text(cell: Cell) -> str:
        text = f"**{_markdown_text(cell.text)}**" if cell.strong else _markdown_text(cell.text)
        return f"{text} <sup>{table.mark(cell)}</sup>" if cell.notes else text

    rows = [
        [_markdown_text(column.full_title) for column in table.columns],
        [":--" if column.words else "--:" for column in table.columns],
        *([cell_text(cell) for cell in row] for row in table.rows),
    ]
    blocks = [
        f"**{_markdown_text(table.title)}.** {_markdown_text(table.printed_caption)}",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        *(f"<sup>{mark}</sup> {_markdown_text(note)}" for note, mark in table.marks.items()),
        *map(_markdown_text, table.remarks),
    ]
    return "\n\n".join(blocks) + "\n"


def _spreadsheet_value(text: str) -> str:
    """A spreadsheet takes a number with a typographic minus for text."""
    return text.replace("−", "-") if NUMBER.fullmatch(text) else one_line(text)


def to_csv(table: Table) -> str:
    """The cells, and the caption at the top of a last column. Without the byte-order mark, Excel garbles ±."""
    rows = [[column.full_title for column in table.columns] + ["Caption"]]
    for index, row in enumerate(table.rows):
        rows.append([cell.plain or cell.text for cell in row] + ["" if index else table.caption])
    return "\ufeff" + csv_text(map(_spreadsheet_value, row) for row in rows)


def paragraph(text: str, width: int, indent: str = "") -> str:
    return textwrap.fill(one_line(text), width, subsequent_indent=indent, break_long_words=False)


def _terminal_column(table: Table, index: int) -> tuple[list[str], list[str]]:
    """The lines of a column's heading and of its body, all of one width."""
    column, cells = table.columns[index], [row[index] for row in table.rows]
    texts, marks = [one_line(cell.text) for cell in cells], [f" {table.mark(c)}".rstrip() for c in cells]
    title = one_line(column.full_title)
    width = max(map(len, [*texts, *title.split(), "-"]))
    full = width + max(map(len, marks))

    def line(text: str, mark: str = "") -> str:
        return ((text if column.words else text.rjust(width)) + mark).ljust(full)

    return list(map(line, textwrap.wrap(title, width))), ["-" * full, *map(line, texts, marks)]


def to_terminal(table: Table, width: int) -> str:
    """Columns that don't fit in `width` continue below, beside the first column again."""
    parts = [_terminal_column(table, index) for index in range(len(table.columns))]
    height = max(len(heading) for heading, _ in parts)
    first, *others = ([" " * len(body[0])] * (height - len(head)) + head + body for head, body in parts)
    blocks = [first]
    for column in others:
        if blocks[-1] is not first and len(blocks[-1][0]) + 2 + len(column[0]) > width:
            blocks.append(first)
        blocks[-1] = [f"{left}  {right}" for left, right in zip(blocks[-1], column, strict=True)]
    notes = [f"{mark}: {note}" for note, mark in table.marks.items()] + table.remarks
    paragraphs = [
        paragraph(f"{table.title}. {table.caption}", width),
        *("\n".join(line.rstrip() for line in block if line.strip()) for block in blocks),
        "\n".join(paragraph(note, width, "   ") for note in notes),
    ]
    return "\n\n".join(filter(None, paragraphs))
