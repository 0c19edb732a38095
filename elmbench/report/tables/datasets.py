"""The tables that describe a run's data."""

from elmbench.report.tables.table import Cell, Column, Record, Table, from_records
from elmbench.report.view import View
from elmbench.report.wording import points


def _count(number: int) -> Cell | str:
    return Cell(f"{number:,}", plain=str(number)) if number else ""


def size_table(view: View) -> Table:
    records: list[Record] = [
        {
            Column("Dataset", words=True): info.title,
            Column("Rows"): _count(info.n_rows),
            Column("Features"): _count(info.n_features),
            Column("Classes"): _count(len(info.classes)),
            Column("Largest class, %"): points(100 * max(info.class_counts) / info.n_rows)
            if info.classes
            else "",
        }
        for info in view.datasets.values()
    ]
    return from_records("datasets", "The datasets", "Their sizes, as the models see them.", records)


def source_table(view: View) -> Table:
    records: list[Record] = [
        {
            Column("Dataset", words=True): info.title,
            Column("Label", words=True): info.label,
            Column("Groups", words=True): info.groups,
            Column("Order", words=True): info.order,
            Column("Dropped columns", words=True): ", ".join(info.dropped),
            Column("Repeated rows"): _count(info.n_repeated),
            Column("Origin", words=True): info.origin,
            Column("SHA-256"): info.digest[:12],
        }
        for info in view.datasets.values()
    ]
    caption = "The hash covers the features, labels and groups, whichever file they came from."
    return from_records("sources", "The data as read", caption, records)
