import csv
import io
import re
import shutil
import subprocess

import pytest

from elmbench.report.latex import to_latex
from elmbench.report.parts import Cell, Table
from elmbench.report.plain_text import to_csv, to_markdown, to_terminal
from tests.report.runs import stored, tables

NAMES = ["<b>", "a_b & 50%", "$x$", "=1+1", "[a]|*b*", r"\input{x}#~^", "@home", "-1+1", "two\nlines\x1b[2J"]
NAMED = Table(
    "names",
    "Names such as $x$ & <b>",
    "50% of a_b",
    [("a_b & 50%", "<b>"), "=1+1"],
    [[Cell(name, notes=(name,)), Cell("−0.50", strong=True)] for name in NAMES],
)


def csv_cells(table):
    """The table as its CSV file has it, by first cell and column."""
    header, *rows = csv.reader(io.StringIO(to_csv(table).removeprefix("\ufeff")))
    assert (header[-1], rows[0][-1]) == ("Caption", table.caption)
    return {row[0]: dict(zip(header[:-1], row[:-1], strict=True)) for row in rows}


def test_csv_keeps_names_and_writes_numbers_with_a_plain_minus():
    rows = csv_cells(NAMED)
    assert {"'=1+1", "@home", "-1+1", "a_b & 50%"} <= rows.keys()
    assert rows["<b>"]["'=1+1"] == "-0.50"


def test_markdown_keeps_names_as_text():
    text = to_markdown(NAMED)
    assert "<b>" not in text
    for escaped in (r"&lt;b\>", r"a\_b \& 50%", r"\$x\$", r"\[a\]\|\*b\*", "| two lines "):
        assert escaped in text


def test_csv_holds_the_score_without_its_spread():
    table = tables(stored("masks"))["scores"]
    score, spread = table.rows[0][1].text.split(" ± ")
    assert csv_cells(table)["Heart"]["RELM"] == score and float(spread) > 0


def test_the_terminal_wraps_wide_tables_and_drops_control_codes(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    assert "\x1b" not in to_terminal(NAMED)
    table = tables(stored("fair"))["scores"]
    text = to_terminal(table)
    assert max(map(len, text.splitlines())) <= 60
    assert all(cell.text in text for row in table.rows for cell in row)


def large_table():
    columns = ["Dataset", *(f"Model {model}" for model in range(23))]
    rows = [[Cell(f"set {row}"), *(Cell(f"{row}.{m:02} ± 0.25") for m in range(23))] for row in range(88)]
    return Table("large", "Scores", "In percent.", columns, rows, n_summary_rows=2)


def test_latex_splits_a_large_table_and_loses_no_cell():
    text = to_latex(large_table(), "run")
    assert len(set(re.findall(r"\d+\.\d\d(?= \$\\pm)", text))) == text.count(r"\pm") == 88 * 23
    assert text.count(r"\begin{table*}") > 2 and text.count(r"\label{tab:run:large}") == 1


def test_only_a_wide_table_spans_both_columns():
    fair = tables(stored("fair"))
    assert r"\begin{table}" in to_latex(fair["ranks"], "run") and r"\begin{table*}" in to_latex(
        fair["scores"], "run"
    )


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_latex_compiles_and_prints_names_as_text(layout, tmp_path):
    long = Table("names", NAMED.title, NAMED.caption, NAMED.columns, NAMED.rows * 8)
    shown = [large_table(), long, Table("fit", "R²", "", NAMED.columns, NAMED.rows)]
    shown += [*tables(stored("dropelm_faces")).values(), tables(stored("timing"))["table5"]]
    body = "\\clearpage\n".join(to_latex(table, "run") for table in shown)
    preamble = rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs,graphicx}}"
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert "Overfull" not in log.stdout and "too large" not in log.stdout
    assert r"\newlabel{tab:run:names}{{2}" in (tmp_path / "all.aux").read_text("utf-8")
    printed = subprocess.check_output(["pdftotext", "all.pdf", "-"], cwd=tmp_path, text=True)
    for name in ("<b>", "b & 50%", "$x$", "=1+1", "[a]|*b*", r"\input{x}#", "Table 1: Scores, continued"):
        assert name in printed
