"""Tables and paragraphs as text for a terminal."""

import re
import shutil
import textwrap

from elmbench.report.table import Table
from elmbench.report.wording import one_line

USUAL_SIZE = (110, 24)  # columns and lines, where the output is no terminal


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
