"""The files of a run's report, from its results alone."""

import json
from pathlib import Path

from elmbench.analysis.results import Results
from elmbench.files import write_atomically
from elmbench.report.canvas import Picture
from elmbench.report.contents import Section, sections
from elmbench.report.formats import csv_text, to_csv, to_latex, to_markdown
from elmbench.report.page import index_page, report_page
from elmbench.report.table import Table
from elmbench.report.view import View

TABLE_FORMATS = {"md": to_markdown, "tex": to_latex, "csv": to_csv}


def _summary(results: Results) -> str:
    summary = results.summary.astype(
        dict.fromkeys(("n_points", "n_failed_points", "train_per_class"), "Int64")
    )
    summary = summary.astype(object).where(summary.notna(), None)
    return csv_text([summary.columns, *summary.itertuples(index=False)])


def _provenance(results: Results) -> str:
    data = {
        info.dataset: {"sha256": info.digest, "origin": info.origin}
        for info in results.cases.values()
        if not info.unavailable
    }
    content = {**results.provenance, "data": data, "config": results.config}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _write_section(section: Section, folder: Path) -> None:
    for item in section.items:
        if isinstance(item, Picture):
            for suffix, content in item.files.items():
                write_atomically(folder / "figures" / f"{item.name}.{suffix}", content)
        elif isinstance(item, Table) and section.filed:
            for suffix, render in TABLE_FORMATS.items():
                write_atomically(folder / "tables" / f"{item.name}.{suffix}", render(item).encode())
    for part in section.parts:
        _write_section(part, folder)


def write_report(results: Results, folder: Path) -> None:
    """Write summary.csv, provenance.json, tables/, figures/ and report.html into `folder`."""
    write_atomically(folder / "summary.csv", _summary(results).encode())
    write_atomically(folder / "provenance.json", _provenance(results).encode())
    view = View(results)
    contents = sections(view)
    for section in contents:
        _write_section(section, folder)
    write_atomically(folder / "report.html", report_page(view, contents).encode())


def write_index(runs: dict[str, Results], folder: Path) -> None:
    """Write `folder`/index.html over `runs`, whose keys are the subfolders that hold their reports."""
    page = index_page({name: View(results) for name, results in runs.items()})
    write_atomically(folder / "index.html", page.encode())
