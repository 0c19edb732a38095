"""A table as LaTeX floats that fit a page of one column or of two."""

import math
import re
import textwrap
from collections.abc import Iterable
from itertools import groupby, product

import numpy as np

from elmbench.report.parts import Cell, Table
from elmbench.report.wording import one_line

MOST_ROWS = 45  # a float can't cross a page, so a longer table continues in another
COLUMN_CHARACTERS = 70  # a wider table spans both columns of the page
PAGE_CHARACTERS = 150  # a wider table continues in another float, which repeats its first column
GAP = 2  # characters between two columns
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
        "χ": r"$\chi$",
        "λ": r"$\lambda$",
    }
)


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(SYMBOLS))


def _column_blocks(table: Table, widths: list[int]) -> list[list[int]]:
    """Returns the columns of each float, in nearly equal numbers. Columns under one heading stay together."""
    units = [list(run) for _, run in groupby(range(1, len(widths)), lambda at: table.columns[at][0] or at)]
    count = math.ceil(sum(widths[1:]) / max(PAGE_CHARACTERS - widths[0], PAGE_CHARACTERS // 2))
    shares = np.array_split(np.arange(len(units)), max(min(count, len(units)), 1))
    return [[0, *(index for unit in share for index in units[unit])] for share in shares]


def _tabular(table: Table, widths: list[int], columns: list[int], rows: Iterable[int]) -> list[str]:
    def text(cell: Cell) -> str:
        text = rf"\textbf{{{_escaped(cell.text)}}}" if cell.strong else _escaped(cell.text)
        return rf"{text}\rlap{{\textsuperscript{{{table.mark(cell)}}}}}" if cell.notes else text

    def title(at: int) -> str:
        lines = [_escaped(line) for line in textwrap.wrap(table.columns[at][1], widths[at] - GAP)]
        stack = rf"\shortstack[{sides[at]}]{{" + r"\\".join(lines) + "}"
        return stack if len(lines) > 1 else "".join(lines)

    sides = ["l" if is_text else "r" for is_text in table.is_text]
    lines = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
    lines += [rf"\begin{{tabular}}{{{''.join(sides[at] for at in columns)}}}", r"\toprule"]
    if table.groups:
        spans, rules = [], ""
        for group, run in groupby(enumerate(columns, 1), lambda column: table.columns[column[1]][0]):
            places = [place for place, _ in run]
            spans.append(rf"\multicolumn{{{len(places)}}}{{c}}{{{_escaped(group)}}}")
            rules += rf"\cmidrule(lr){{{places[0]}-{places[-1]}}}" if group else ""
        lines += [" & ".join(spans) + r" \\", rules]
    lines += [" & ".join(map(title, columns)) + r" \\", r"\midrule"]
    for row in rows:
        if row == len(table.rows) - table.n_summary_rows:
            lines.append(r"\midrule")
        lines.append(" & ".join(text(table.rows[row][at]) for at in columns) + r" \\")
    return [*lines, r"\bottomrule", r"\end{tabular}}", r"\par\smallskip\raggedright"]


def to_latex(table: Table, run: str) -> str:
    r"""Returns the floats of a table. They share one number, which `\ref{tab:RUN:NAME}` gives."""
    title = _escaped(re.sub(r"^Table \d+\. ", "", table.title))  # LaTeX numbers its own
    widths = [  # a title may break between its words
        GAP + max(map(len, [*heading.split(), *(row[at].text for row in table.rows), "-"]))
        for at, (_, heading) in enumerate(table.columns)
    ]
    environment = "table*" if sum(widths) > COLUMN_CHARACTERS else "table"
    row_blocks = np.array_split(np.arange(len(table.rows)), max(math.ceil(len(table.rows) / MOST_ROWS), 1))
    caption = rf"\caption[{title}]{{{title}. {_escaped(table.caption)}{table.bold_meaning}}}"
    caption += rf"\label{{tab:{run}:{table.name}}}"
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for columns, rows in product(_column_blocks(table, widths), row_blocks):
        lines += [rf"\begin{{{environment}}}[tp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
        lines += [caption + r"\smallskip", *_tabular(table, widths, columns, rows)]
        notes = dict.fromkeys(note for row in rows for at in columns for note in table.rows[row][at].notes)
        lines += [rf"\textsuperscript{{{table.marks[note]}}}~{_escaped(note)}\par" for note in notes]
        lines.append(rf"\end{{{environment}}}")
        caption = rf"\addtocounter{{table}}{{-1}}\caption[]{{{title}, continued.}}"
    lines[-1:-1] = [rf"{_escaped(remark)}\par" for remark in table.remarks]
    return "\n".join(lines) + "\n"
