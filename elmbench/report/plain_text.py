"""A table as Markdown, as CSV and for a terminal. Whatever a cell holds stays text in every form."""

import re
import shutil
import textwrap

from elmbench.files import csv_text
from elmbench.report.parts import Cell, Table
from elmbench.report.wording import one_line

NUMBER = re.compile(r"[-+−]?\d+(\.\d+)?(e[-+]?\d+)?%?")
USUAL_SIZE = (110, 24)  # columns and lines, where the output is no terminal


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", one_line(text)).replace(r"\<", "&lt;")


def to_markdown(table: Table) -> str:
    def cell_text(cell: Cell) -> str:
        text = f"**{_markdown_text(cell.text)}**" if cell.strong else _markdown_text(cell.text)
        return f"{text} <sup>{table.mark(cell)}</sup>" if cell.notes else text

    heading = [map(_markdown_text, table.full_titles), (":--" if text else "--:" for text in table.is_text)]
    blocks = [
        f"**{_markdown_text(table.title)}.** {_markdown_text(table.caption)}{table.bold_meaning}",
        "\n".join(f"| {' | '.join(row)} |" for row in heading + [map(cell_text, row) for row in table.rows]),
        *(f"<sup>{mark}</sup> {_markdown_text(note)}" for note, mark in table.marks.items()),
        *map(_markdown_text, table.remarks),
    ]
    return "\n\n".join(blocks) + "\n"


def _spreadsheet_value(text: str) -> str:
    """A spreadsheet takes a number with a typographic minus for text."""
    return text.replace("−", "-") if NUMBER.fullmatch(text) else one_line(text)


def to_csv(table: Table) -> str:
    """Returns the cells, with the caption at the top of a last column. Without a byte-order mark, Excel garbles ±."""
    rows = [[*table.full_titles, "Caption"]]
    for index, row in enumerate(table.rows):
        rows.append([cell.plain or cell.text for cell in row] + ["" if index else table.caption])
    return "\ufeff" + csv_text(map(_spreadsheet_value, row) for row in rows)


def paragraph(text: str, indent: str = "  ") -> str:
    width = shutil.get_terminal_size(USUAL_SIZE).columns
    return textwrap.fill(one_line(text), width, subsequent_indent=indent, break_long_words=False)


def _column(table: Table, index: int) -> tuple[list[str], list[str]]:
    """Returns the lines of a column's heading and of its body, all of one width."""
    texts = [one_line(row[index].text) for row in table.rows]
    marks = [f" {table.mark(row[index])}".rstrip() for row in table.rows]
    # A heading such as DropMCVELM may wrap, so that twelve models fit side by side.
    title = re.sub(r"^Drop(?=[A-Z]*ELM)", "Drop ", one_line(table.full_titles[index]))
    width = max(map(len, [*texts, *title.split(), "-"]))
    full = width + max(map(len, marks))

    def line(text: str, mark: str = "") -> str:
        return ((text if table.is_text[index] else text.rjust(width)) + mark).ljust(full)

    return list(map(line, textwrap.wrap(title, width))), ["-" * full, *map(line, texts, marks)]


def to_terminal(table: Table) -> str:
    """Returns the table as text. Columns that don't fit continue below, beside the first column again."""
    parts = [_column(table, index) for index in range(len(table.columns))]
    height = max(len(heading) for heading, _ in parts)
    width = shutil.get_terminal_size(USUAL_SIZE).columns
    first, *others = ([" " * len(body[0])] * (height - len(head)) + head + body for head, body in parts)
    blocks = [first]
    for column in others:
        if blocks[-1] is not first and len(blocks[-1][0]) + 2 + len(column[0]) > width:
            blocks.append(first)
        blocks[-1] = [f"{left}  {right}" for left, right in zip(blocks[-1], column, strict=True)]
    texts = ["\n".join(line.rstrip() for line in block if line.strip()) for block in blocks]
    notes = [f"{mark}: {note}" for note, mark in table.marks.items()] + table.remarks
    caption = paragraph(f"{table.title}. {table.caption}", indent="")
    return "\n\n".join([caption, *texts, "\n".join(map(paragraph, notes))]).rstrip()
