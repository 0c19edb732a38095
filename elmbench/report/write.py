"""The files of a run's report, from its results alone."""

import json
from pathlib import Path

from elmbench.analysis.results import Results
from elmbench.files import write_atomically
from elmbench.report.formats import csv_text, to_csv, to_latex, to_markdown
from elmbench.report.paper_tables import accuracy_tables, published_tables, quoted_tables
from elmbench.report.score_tables import score_tables
from elmbench.report.timing_table import timing_table
from elmbench.report.view import View

TABLE_FORMATS = {"md": to_markdown, "tex": to_latex, "csv": to_csv}


def _summary(results: Results) -> str:
    summary = results.summary.astype(object).where(results.summary.notna(), None)
    return csv_text([summary.columns, *summary.itertuples(index=False)])


def _provenance(results: Results) -> str:
    data = {
        info.dataset: {"sha256": info.digest, "origin": info.origin}
        for info in results.cases.values()
        if not info.unavailable
    }
    content = {**results.provenance, "data": data, "config": results.config}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def write_report(results: Results, folder: Path) -> None:
    """Write summary.csv, provenance.json and tables/ into `folder`."""
    view = View(results)
    write_atomically(folder / "summary.csv", _summary(results).encode())
    write_atomically(folder / "provenance.json", _provenance(results).encode())
    tables = [*accuracy_tables(view), *published_tables(view), *quoted_tables(view), *score_tables(view)]
    for table in [timing_table(view)] if view.config["timing"] else tables:
        for suffix, render in TABLE_FORMATS.items():
            write_atomically(folder / "tables" / f"{table.name}.{suffix}", render(table).encode())
