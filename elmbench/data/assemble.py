"""From a table to a dataset: the label, the groups, the order and the features."""

from dataclasses import replace
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Vector
from elmbench.data.categories import as_text, categorise
from elmbench.data.columns import check_magnitude, find_columns, read_as, read_features
from elmbench.data.dataset import Dataset
from elmbench.data.groups import numbered
from elmbench.data.roles import ColumnRoles, labelled_rows
from elmbench.data.schema import InputSchema, Reading, class_values, given_options
from elmbench.data.table import Table, check_size, listed
from elmbench.errors import UserError
from elmbench.settings.config import DatasetConfig


def assemble(table: Table, name: str, spec: DatasetConfig, test: Table | None = None) -> Dataset:
    """The training rows decide what each column is. The rows of `test` are read likewise, and follow them."""
    check_size(table.place, len(table.lines) + (len(test.lines) if test else 0), len(table.names))
    if (held_out := table.test_rows) is not None:
        if test:
            raise UserError(f"{table.place} holds test rows of its own. Leave out test=.")
        train_rows = np.setdiff1d(np.arange(len(table.lines)), held_out)
        table, test = table.take(train_rows), table.take(held_out)
    if spec.colour is not None:
        raise UserError(f"colour= is for a folder of images, and {table.place} is a table. Leave it out.")
    # A typed `null` arrives as text, since a column may have that name. Otherwise it unsets the setting.
    typed = [key for key in ("target", "groups", "order") if getattr(spec, key) == "null"]
    unset: dict[str, Any] = {} if "null" in table.names else dict.fromkeys(typed)
    spec = replace(spec, **unset)
    columns = ColumnRoles(table, spec, is_shuffled=not (test or spec.order))
    label = columns.label
    features = np.ascontiguousarray(np.array([column.values for column in columns.features]).T)
    labels, classes = label.values, tuple(label.reading.categories)
    readings = [column.reading for column in columns.features]
    order = columns.order.values if columns.order else None
    parts, test_rows = [(table, columns.rows)], None
    if test:
        test_labels, classes = read_labels(test, label.reading)
        rows = labelled_rows(test, test_labels, columns.notes)
        test_rows = len(labels) + np.arange(len(rows))
        features = np.vstack([features, read_features(test, readings)[rows]])
        labels = np.concatenate([labels, test_labels[rows]])
        parts.append((test, rows))
        if columns.order:
            order = np.concatenate(
                [columns.order.values, read_features(test, [columns.order.reading])[rows, 0]]
            )
            if not np.isfinite(order).all():
                raise UserError(
                    f"{test.place}: order={spec.order} has an empty cell. Fill it in, or remove the row."
                )

    group_names = [column.reading.name for column in columns.groups]
    categorical = tuple(index for index, column in enumerate(columns.features) if column.is_category)
    label_reading = replace(label.reading, categories=list(classes))
    return Dataset(
        name=name,
        features=features,
        labels=labels.astype(np.intp) if classes else labels,
        classes=classes,
        groups=numbered(*(_joined_codes(parts, name) for name in group_names)) if group_names else None,
        categorical=categorical,
        images=(table.images or spec.images) and not categorical,
        target=label.reading.name,
        notes=columns.all_notes(),
        test_rows=test_rows,
        order=order,
        dropped=tuple(columns.dropped),
        group_column=", ".join(group_names),
        order_column=columns.order.reading.name if columns.order else "",
        schema=InputSchema(
            replace(table.schema, target=label.reading.name),
            readings,
            label_reading,
            class_values(classes),
            columns.identifiers,
            given_options(spec),
        ),
    )


def read_labels(table: Table, reading: Reading) -> tuple[Vector, tuple[str, ...]]:
    """The labels of a test file, and the training classes followed by any that only this file has."""
    index = find_columns(table, [reading.name]).get(reading.name)
    labels = np.array([np.nan]) if index is None else read_as(table, index, reading)
    if index is None or np.isnan(labels).all():
        raise UserError(
            f"{table.place} has no labels in a column {reading.name!r}, so it can't be scored. "
            "Leave out test=, and pass the file to `elmbench predict` after the run."
        )
    check_magnitude(table, index, labels)
    if reading.kind != "category" or not (is_new := labels == len(reading.categories)).any():
        return labels, tuple(reading.categories)
    new = categorise(np.array(as_text(table.as_written(index)), object)[is_new].tolist(), reading.exact, True)
    if not (labels < len(reading.categories)).any():
        raise UserError(
            f"{table.place} has the classes {listed(new.names)}, but training has "
            f"{listed(reading.categories)}. Spell them alike in both."
        )
    labels[is_new] += new.codes
    return labels, (*reading.categories, *new.names)


def _joined_codes(parts: list[tuple[Table, Indices]], name: str) -> Vector:
    """One column of the training and the test table as codes. A table without the column gives gaps."""
    cells: list[str] = []
    for table, rows in parts:
        index = find_columns(table, [name]).get(name)
        text = [""] * len(table.lines) if index is None else as_text(table.as_written(index))
        cells += [text[row] for row in rows.tolist()]
    training = parts[0][0]
    return categorise(cells, name in training.nominal, training.gaps_declared).codes
