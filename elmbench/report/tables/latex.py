"""A table as LaTeX floats that fit a page of one column or of two."""

import math
import re
import textwrap
from dataclasses import replace
from itertools import groupby, product

import numpy as np

from elmbench.report.tables.table import Cell, Table
from elmbench.report.wording import one_line

MOST_ROWS = 45  # a float can't cross a page, so a longer table continues in another
COLUMN_CHARACTERS = 70  # a wider table spans both columns of the page
PAGE_CHARACTERS = 150  # a wider table continues in another float, which repeats its first column
SYMBOLS = str.maketrans(
    {
        **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
        **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # `\\` would take these as its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "−": "$-$",
        "×": r"$\times$",
        "²": r"\textsuperscript{2}",
        "λ": r"$\lambda$",
    }
)


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(SYMBOLS))


def _widths(table: Table) -> list[int]:
    """The characters that each column needs, where its title may break between words."""
    return [
        max(map(len, [*column.title.split(), *(row[index].text for row in table.rows), "-"]))
        for index, column in enumerate(table.columns)
    ]


def _column_blocks(table: Table) -> list[list[int]]:
    """The columns of each float, in nearly equal numbers. Columns under one heading stay together."""
    widths = np.array(_widths(table)) + 2
    later = range(1, len(widths))
    units = [list(run) for _, run in groupby(later, lambda index: table.columns[index].group or index)]
    room = max(PAGE_CHARACTERS - widths[0], PAGE_CHARACTERS // 2)
    count = max(min(math.ceil(widths[1:].sum() / room), len(units)), 1)
    shares = np.array_split(np.arange(len(units)), count)
    return [[0, *(index for unit in share for index in units[unit])] for share in shares]


def _heading(part: Table) -> list[str]:
    spans, rules, start = [], "", 1
    for group, width in part.groups:
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{_escaped(group)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" if group else ""
        start += width
    titles = []
    for column, width in zip(part.columns, _widths(part), strict=True):
        lines = [_escaped(line) for line in textwrap.wrap(column.title, width, break_on_hyphens=False)]
        stacked = rf"\begin{{tabular}}[b]{{@{{}}{'l' if column.words else 'r'}@{{}}}}"
        titles.append(stacked + r"\\".join(lines) + r"\end{tabular}" if len(lines) > 1 else "".join(lines))
    return [" & ".join(spans) + r" \\", rules] * bool(spans) + [" & ".join(titles) + r" \\"]


def _tabular(table: Table, columns: list[int], rows: list[int]) -> list[str]:
    def text(cell: Cell) -> str:
        text = rf"\textbf{{{_escaped(cell.text)}}}" if cell.strong else _escaped(cell.text)
        return rf"{text}\rlap{{\textsuperscript{{{table.mark(cell)}}}}}" if cell.notes else text

    cells = [[table.rows[row][column] for column in columns] for row in rows]
    part = replace(table, columns=[table.columns[column] for column in columns], rows=cells)
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('l' if column.words else 'r' for column in part.columns)}}}",
        r"\toprule",
        *_heading(part),
    ]
    for row, own in zip(rows, cells, strict=True):
        if row in (rows[0], len(table.rows) - table.n_summary_rows):
            lines.append(r"\midrule")
        lines.append(" & ".join(map(text, own)) + r" \\")
    lines += [r"\bottomrule", r"\end{tabular}}", r"\par\smallskip\raggedright"]
    notes = dict.fromkeys(note for row in cells for cell in row for note in cell.notes)
    return lines + [rf"\textsuperscript{{{table.marks[note]}}}~{_escaped(note)}\par" for note in notes]


def to_latex(table: Table) -> str:
    r"""The floats of a table. They share one number, which `\ref{tab:NAME}` gives."""
    title = _escaped(re.sub(r"^Table \d+\. ", "", table.title))  # LaTeX numbers its own
    is_wide = sum(width + 2 for width in _widths(table)) > COLUMN_CHARACTERS
    environment = "table*" if is_wide else "table"
    row_blocks = np.array_split(np.arange(len(table.rows)), max(math.ceil(len(table.rows) / MOST_ROWS), 1))
    floats = list(product(_column_blocks(table), row_blocks))
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for index, (columns, rows) in enumerate(floats):
        lines += [rf"\begin{{{environment}}}[tp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
        if index:
            lines.append(rf"\addtocounter{{table}}{{-1}}\caption[]{{{title}, continued.}}\smallskip")
        else:
            caption = f"{title}. {_escaped(table.printed_caption)}"
            lines.append(rf"\caption[{title}]{{{caption}}}\label{{tab:{table.name}}}\smallskip")
        lines += _tabular(table, columns, rows.tolist())
        if index == len(floats) - 1:
            lines += [rf"{_escaped(remark)}\par" for remark in table.remarks]
        lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines) + "\n"
