import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pytest

from elmbench.analysis import published
from elmbench.report.formats import to_csv, to_latex, to_markdown, to_terminal
from elmbench.report.paper_tables import accuracy_tables, agreement, published_tables, quoted_tables
from elmbench.report.score_tables import score_tables
from elmbench.report.table import Cell, Column, Table
from elmbench.report.timing_table import timing_table
from elmbench.report.view import MODEL_FAILED, ON_EDGE, View
from tests.report.made_up import FACES, TWELVE, UCI, made_up, made_up_timing

NAMES = ["<b>", "a_b & 50%", "$x$", "=1+1", "[a]|*b*", r"\input{x}#~^", "@home", "-1+1", "two\nlines\x1b[2J"]
NAMED = Table(
    "names",
    "Names such as $x$ & <b>",
    "50% of a_b",
    [Column("<b>", "a_b & 50%", words=True), Column("=1+1")],
    [[Cell(name, notes=(name,)), Cell("−0.50", strong=True)] for name in NAMES],
)


def cells(table):
    """The table as its CSV file has it, by first cell and column."""
    header, *rows = csv.reader(io.StringIO(to_csv(table).removeprefix("\ufeff")))
    assert (header[-1], rows[0][-1]) == ("Caption", table.caption)
    return {row[0]: dict(zip(header[:-1], row[:-1], strict=True)) for row in rows}


def test_cells_have_the_papers_form():
    tables = accuracy_tables(View(made_up("dropelm_uci", ["abalone"], score=lambda d, m: 54.38)))
    assert [table.name for table in tables] == ["table2", "table3", "table4"]
    assert list(cells(tables[0])["Abalone"].values())[1:] == ["55.38 ± 0.22", "55.38 ± 0.22 (0.5)"] * 2
    assert list(cells(tables[2])["Abalone"])[1:] == ["DRELM", "DropDRELM", "GEELM", "DropGEELM"]
    assert all("test folds" in table.caption and not table.remarks for table in tables)


def test_a_subset_of_models_gets_only_its_tables():
    (table,) = accuracy_tables(View(made_up("dropelm_faces", ["orl"], ["drop_mcvelm", "svm"])))
    assert (table.name, [column.title for column in table.columns]) == ("table7", ["Dataset", "DropMCVELM"])


def test_a_changed_protocol_is_named():
    (table,) = accuracy_tables(View(made_up("dropelm_uci", models=["elm"], scales=["standard"], n_hidden=50)))
    assert table.remarks == ["This run leaves the paper's protocol in n_hidden and scale."]


def test_gaps_edges_and_repeated_rows_are_marked():
    results = made_up(
        "dropelm_uci", ["tae", "madelon"], unavailable=["madelon"], failed=[("tae", "elm")], repeated=45
    )
    tae, madelon = accuracy_tables(View(results))[0].rows
    assert "45 repeat" in tae[0].notes[0]
    assert [cell.notes for cell in tae[1:]] == [(MODEL_FAILED,), (), (ON_EDGE,), ()]
    assert tae[1].text == "failed" and {cell.text for cell in madelon[1:]} == {"no data"}


def test_copies_that_are_kept_together_need_no_footnote():
    assert View(made_up("study", repeated=45)).case_notes("iris") == ()


def test_the_mean_difference_leaves_out_plain_elm():
    paper = published.accuracies()
    offsets = {model: 30 if model == "elm" else (-0.5, 0.5)[index % 2] for index, model in enumerate(TWELVE)}
    view = View(made_up("dropelm_uci", UCI, score=lambda d, m: paper[d, m] - 1 + offsets[m]))
    assert "0.50 points over 110 cells" in agreement(view)[0]
    abalone = cells(published_tables(view)[0])["Abalone"]
    assert [abalone[f"RELM {part}"] for part in ("ours", "paper", "diff.")] == ["53.77", "54.27", "-0.50"]


def test_another_metric_is_not_compared_with_published_accuracy():
    view = View(made_up("dropelm_faces", ["orl"], metric="macro_f1"))
    assert published_tables(view) == quoted_tables(view) == agreement(view) == []


def test_quoted_methods_are_marked_beside_our_best():
    results = made_up("dropelm_faces", FACES, score=lambda d, m: 90 + (m == "mvelm"), unavailable=["ar"])
    rows = cells(quoted_tables(View(results))[1])
    assert list(rows["Method [47]"].values())[1:] == ["quoted", "–", "94.35", "94.76"]
    assert list(rows["Our best, best on test"].values())[1:] == ["this run", "no data", "92.00", "92.00"]
    assert rows["That model"]["Orl"] == "MVELM"


def test_timings_give_the_overhead_and_name_the_grid_point():
    table = timing_table(View(made_up_timing(overhead=0.25, unavailable=["optdigits"])))
    row = cells(table)["DropMVELM"]
    assert list(row.values())[1:7] == ["1.2500", "+25.0%", "1.1897", "+1.0%", "no data", ""]
    assert "c = 1, λ = 1 and p = 0.5" in table.caption and "i7-4790" in table.remarks[-1]
    assert [row[0].text for row in table.rows if row[0].notes] == ["DropELM"]


def test_one_dataset_is_sorted_by_corrected_score():
    (table,) = score_tables(View(made_up(score=lambda d, m: 50 + TWELVE.index(m), nested=True)))
    first, second, *_ = cells(table).values()
    assert list(first.values())[:6] == ["DropGEELM", "61.00", "[59.00, 63.00]", "60.50", "60.00", "62.00"]
    assert (second["Against the best"], second["Paired interval"]) == ("-1.00", "[−2.00, 0.00]")


def test_csv_disarms_formulas_but_not_numbers():
    rows = cells(NAMED)
    assert {"'=1+1", "'@home", "'-1+1", "a_b & 50%"} <= rows.keys()
    assert rows["<b>"]["'=1+1"] == "-0.50"


def test_markdown_keeps_names_as_text():
    text = to_markdown(NAMED)
    assert "<b>" not in text
    for escaped in (r"&lt;b\>", r"a\_b \& 50%", r"\$x\$", r"\[a\]\|\*b\*", "| two lines "):
        assert escaped in text


def test_the_terminal_wraps_wide_tables_and_drops_control_codes():
    assert "\x1b" not in to_terminal(NAMED, 80)
    table = score_tables(View(made_up("study", UCI[:2])))[0]
    text = to_terminal(table, 60)
    assert max(map(len, text.splitlines())) <= 60
    assert all(cell.text in text for row in table.rows for cell in row)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX")
def test_latex_compiles_and_prints_names_as_text(tmp_path):
    view = View(made_up("dropelm_faces", FACES, unavailable=["ar"], repeated=45))
    tables = [*accuracy_tables(view), *published_tables(view), *quoted_tables(view), *score_tables(view)]
    tables += [timing_table(View(made_up_timing())), replace(NAMED, rows=NAMED.rows * 8)]
    body = "\\clearpage\n".join(map(to_latex, tables))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert "Overfull" not in log.stdout and "too large" not in log.stdout
    printed = subprocess.check_output(["pdftotext", "all.pdf", "-"], cwd=tmp_path, text=True)
    for name in ("<b>", "b & 50%", "$x$", "=1+1", "[a]|*b*", r"\input{x}#", "continued"):
        assert name in printed
